//! Resolves the fleet's limits and a home's own against the names that are declared for that home.

use indexmap::IndexMap;

use super::{HomeLedger, Ledger, Line};
use crate::assembly::{Entry, Limit, LimitField, LimitSet, Name, Notice, UnmatchedTerm};

impl Ledger {
    /// Whether entering `line` for one home can change which home reports a term or a lift of the fleet's list.
    pub(crate) fn affects_other_homes(&self, line: &Line) -> bool {
        let is_first_since_change = self.last_resolved_change != Some(self.change_count);
        !self.shared.limits().is_empty()
            && (line.users.is_some() || line.components.is_some() || is_first_since_change)
    }

    /// Brings the home's limits up to date. It runs just before a cycle, so declarations may come in any order.
    pub(super) fn resolve_limits(&mut self, home_number: u64, home: &mut HomeLedger) {
        self.last_resolved_change = Some(self.change_count);
        let lifts = self.audit.unreported_lifts.drain(..);
        self.ready.extend(lifts.map(|lifted| Entry::Notice(Notice::LimitsLifted(lifted))));
        let revision = (self.serial, self.audit.revision);
        let has_limits = self.shared.limits.is_some() || home.own.limits.is_some();
        if has_limits && home.resolved_revision.replace(revision) != Some(revision) {
            let set = self.build_limit_set(home_number, home);
            self.ready.push_back(Entry::Notice(Notice::Limits(set.into())));
        }
    }

    fn build_limit_set(&mut self, home_number: u64, HomeLedger { own, .. }: &mut HomeLedger) -> LimitSet {
        let (fleet_limits, home_limits) = (self.shared.limits.clone(), own.limits.clone());
        let mut set = LimitSet { fleet_limits, home_limits, ..LimitSet::default() };
        // Each term, with whether it is in the fleet's list alone.
        let mut terms = IndexMap::<(LimitField, Name), bool>::new();
        terms.extend(self.shared.limits().iter().flat_map(Limit::terms).map(|term| (term, true)));
        terms.extend(own.limits().iter().flat_map(Limit::terms).map(|term| (term, false)));

        for ((field, term), is_fleet_term) in terms {
            let own_subject = own.vocabulary.find_subject(field, term);
            if own_subject.is_some() && is_fleet_term && !self.audit.is_counted(field, term) {
                self.audit.add_label(field, term.match_key());
            }
            let Some(subject) = own_subject.or_else(|| self.shared.vocabulary.find_subject(field, term))
            else {
                let mut near_misses = own.vocabulary.find_near_misses(field, term).to_vec();
                near_misses.extend(self.shared.vocabulary.find_near_misses(field, term));
                near_misses.sort_unstable_by_key(|name| name.as_str());
                near_misses.dedup();
                let is_reported = match is_fleet_term {
                    // Another home has what it names, so it is correct here unless it now covers something else.
                    true if self.audit.is_counted(field, term) => !near_misses.is_empty(),
                    true => self.audit.claim_report(field, term, home_number),
                    false => true,
                };
                set.unmatched_terms.push(UnmatchedTerm { field, term, near_misses, is_reported });
                continue;
            };
            if field == LimitField::Who {
                let groups = own.find_user(subject, Some(&self.shared));
                set.matched_users.extend(groups.map(|groups| (subject, groups.clone())));
            } else {
                set.matched_components.extend(own.find_component(subject, Some(&self.shared)).cloned());
            }
        }
        set
    }
}
