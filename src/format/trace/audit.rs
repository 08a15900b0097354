//! The fleet-wide record behind the `unmatched-limit` and `limit-lifted` alerts. Enforcement never depends on it.

use std::collections::{BTreeMap, VecDeque};

use super::Scope;
use crate::assembly::{Groups, LiftedLimits, Limit, LimitField, MatchLabel, Name, is_near_miss, mix};

const MAX_COUNTED_LABELS: usize = 50_000;
const MAX_REDECLARATIONS: usize = 1_000;

#[derive(Default)]
pub(crate) struct LimitAudit {
    /// How many of the homes' own declarations have each label, by [`hash_label`].
    pub(crate) label_counts: BTreeMap<u32, u32>,
    /// For each term of the fleet's list that nothing in the fleet matches, the home that reports it.
    pub(crate) reporting_homes: BTreeMap<u32, u64>,
    /// The latest in the fleet's scope, each with its serial number. A home checks them against its own list.
    pub(crate) redeclarations: VecDeque<(u64, Redeclaration)>,
    /// What those have lifted from the fleet's list, until it is reported.
    pub(crate) unreported_lifts: Vec<LiftedLimits>,
    /// Counts the changes to `reporting_homes` that must make homes resolve their limits again.
    pub(crate) revision: u64,
}

/// A change to a user's groups, or to a device's kind as its group `kind`.
#[derive(Clone)]
pub(crate) struct Redeclaration {
    pub(crate) subject: Name,
    pub(crate) is_user: bool,
    pub(crate) old_groups: Groups,
    pub(crate) new_groups: Groups,
}

impl LimitAudit {
    pub(super) fn add_label(&mut self, field: LimitField, key: u64) {
        let hash = hash_label(field, key);
        let was_reported = self.reporting_homes.remove(&hash).is_some();
        self.revision += u64::from(was_reported);
        if was_reported
            || self.label_counts.len() < MAX_COUNTED_LABELS
            || self.label_counts.contains_key(&hash)
        {
            *self.label_counts.entry(hash).or_default() += 1;
        }
    }

    pub(super) fn remove_label(&mut self, label: MatchLabel, reference_count: u32) {
        let hash = hash_label(label.field, label.key);
        match self.label_counts.get_mut(&hash) {
            Some(count) if *count > reference_count => *count -= reference_count,
            _ => drop(self.label_counts.remove(&hash)),
        }
    }

    pub(super) fn is_counted(&self, field: LimitField, term: Name) -> bool {
        self.label_counts.contains_key(&hash_label(field, term.match_key()))
    }

    /// Whether `home` reports this term. The first home to ask does.
    pub(super) fn claim_report(&mut self, field: LimitField, term: Name, home: u64) -> bool {
        *self.reporting_homes.entry(hash_label(field, term.match_key())).or_insert(home) == home
    }

    /// Drops the claims on terms that are not in the fleet's new `limits`.
    pub(super) fn retain_reports(&mut self, limits: &[Limit]) {
        let terms = limits.iter().flat_map(Limit::terms);
        let hashes: Vec<u32> = terms.map(|(field, term)| hash_label(field, term.match_key())).collect();
        self.reporting_homes.retain(|hash, _| hashes.contains(hash));
    }

    /// `scope` is the home's own, unless its record could not be read.
    pub(crate) fn forget_home(&mut self, home: u64, scope: Option<&Scope>) {
        for (label, reference_count) in scope.into_iter().flat_map(|scope| scope.vocabulary.iter()) {
            self.remove_label(label, reference_count);
        }
        self.reporting_homes.retain(|_, reporter| *reporter != home);
        self.revision += 1;
    }

    pub(super) fn record_redeclaration(&mut self, serial: u64, change: Redeclaration, shared: &Scope) {
        if self.unreported_lifts.len() < MAX_REDECLARATIONS {
            self.unreported_lifts.extend(change.find_lifted_limits(shared.limits(), &[shared]));
        }
        if self.redeclarations.len() == MAX_REDECLARATIONS {
            self.redeclarations.pop_front();
        }
        self.redeclarations.push_back((serial, change));
    }
}

impl Redeclaration {
    /// `None` if the subject keeps every group that it had.
    pub(super) fn new(subject: Name, is_user: bool, old_groups: Groups, new_groups: Groups) -> Option<Self> {
        let has_lost_group =
            old_groups.iter().any(|(attribute, group)| new_groups.get(attribute) != Some(group));
        has_lost_group.then_some(Self { subject, is_user, old_groups, new_groups })
    }

    /// Those of `limits` that applied to the subject and no longer do. `scopes` have the change applied.
    pub(super) fn find_lifted_limits<'a>(
        &self,
        limits: impl IntoIterator<Item = &'a Limit>,
        scopes: &[&Scope],
    ) -> Option<LiftedLimits> {
        const MAX_LISTED: usize = 8;
        let is_match = |field, term, groups| {
            let is_unmatched =
                scopes.iter().all(|scope| scope.vocabulary.find_subject(field, term).is_none());
            MatchLabel::from_user(self.subject, groups).any(|label| {
                label.matches(term) || is_unmatched && label.name.is_some_and(|name| is_near_miss(term, name))
            })
        };
        let is_lifted = |(field, term): (LimitField, Name)| {
            field != LimitField::Service
                && (field == LimitField::Who) == self.is_user
                && is_match(field, term, &self.old_groups)
                && !is_match(field, term, &self.new_groups)
        };
        let lifted = limits.into_iter().filter(|limit| limit.terms().any(is_lifted));
        let lifted: Vec<String> = lifted.take(MAX_LISTED).map(Limit::to_string).collect();
        let (subject, attribute) = (self.subject, if self.is_user { "groups" } else { "kind" });
        let detail = format!(
            "the limit {} no longer applies to `{subject}`, whose {attribute} a declaration changed",
            lifted.join(" and the limit ")
        );
        (!lifted.is_empty()).then_some(LiftedLimits { subject, detail })
    }
}

/// It is short so that the stored counts are small and reveal no name. A collision can only suppress an alert.
fn hash_label(field: LimitField, key: u64) -> u32 {
    mix(key, field as u64) as u32
}
