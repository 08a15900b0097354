//! Alerts about limits: a forbidden link that was served, a term that matches nothing, and a limit that was lifted.

use super::GuardedLearner;
use super::limits::ForbiddenLinks;
use crate::assembly::{Assembly, LiftedLimits, LimitSet, Situation};
use crate::monitor::{AlertKind, Diagnosis, Finding, Severity};

const MAX_UNMATCHED_TERM_ALERTS: usize = 20;

impl GuardedLearner {
    /// Returns the number of forbidden links in `served`, which a recording or an unguarded learner may have chosen.
    pub(super) fn report_violations(
        &mut self,
        served: &Assembly,
        forbidden: &ForbiddenLinks,
        situation: &Situation,
    ) -> u64 {
        let (now, policy) = (self.clock.now, &self.policy.alerts);
        let Some(link) = forbidden.intersect(served).next() else {
            if self.last_violation.take_if(|last| !policy.is_same_episode(*last, now)).is_some() {
                self.alerts.resolve(AlertKind::ForbiddenLink, now);
            }
            return 0;
        };
        if self.last_violation.replace(now).is_none() {
            let detail = self.limits.describe_violation(link, situation);
            let finding =
                Finding::new(AlertKind::ForbiddenLink, Severity::Critical, Diagnosis::Inconclusive, detail);
            self.alerts.raise(finding.about(link.to), now, policy);
        }
        forbidden.intersect(served).count() as u64
    }

    /// Makes the open `unmatched-limit` alerts agree with `set`.
    pub(super) fn report_unmatched_terms(&mut self, set: &LimitSet) {
        let terms = set.unmatched_terms.iter().filter(|it| it.is_reported).take(MAX_UNMATCHED_TERM_ALERTS);
        let findings: Vec<Finding> = terms
            .map(|it| create_warning(AlertKind::UnmatchedLimit, it.to_string()).about(it.term))
            .collect();
        let is_current = |detail: &str| findings.iter().any(|finding| finding.detail == detail);
        self.alerts.resolve_if(
            |alert| alert.kind == AlertKind::UnmatchedLimit && !is_current(&alert.detail),
            self.clock.now,
        );
        for finding in findings {
            self.alerts.raise(finding, self.clock.now, &self.policy.alerts);
        }
    }

    /// The alert resolves when the day ends, or when the next one about the same subject opens.
    pub(super) fn report_lifted_limits(&mut self, LiftedLimits { subject, detail }: &LiftedLimits) {
        self.alerts.resolve_about(AlertKind::LimitLifted, *subject, self.clock.now);
        let finding = create_warning(AlertKind::LimitLifted, detail.clone()).about(*subject);
        self.alerts.raise(finding, self.clock.now, &self.policy.alerts);
    }
}

fn create_warning(kind: AlertKind, detail: String) -> Finding {
    Finding::new(kind, Severity::Warning, Diagnosis::Inconclusive, detail)
}
