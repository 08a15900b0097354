//! Notices a learner that has stopped learning: it is told that it is wrong, and its saved bytes stay the same.

use super::SnapshotInfo;
use super::evidence::Evidence;
use super::policy::StallPolicy;
use crate::monitor::{AlertKind, Certainty, Diagnosis, Finding, Severity};

#[derive(Default)]
pub(crate) struct StallCheck {
    /// Of the model as it was last saved.
    pub(crate) checksum: Option<String>,
    /// One that never did, like the fixed rules, has not stopped.
    pub(crate) has_ever_changed: bool,
    /// What it has been told since it last changed. Some learners heed only lessons that say what was wanted.
    pub(crate) objections: u64,
    pub(crate) ideals: u64,
    /// The objections since the trouble began, if there is any, and at how many the model is saved next.
    pub(crate) in_trouble: u64,
    pub(crate) next_look: u64,
    pub(crate) is_stalled: bool,
}

impl StallCheck {
    /// Counts a lesson as it is taught. The guard may hear of it much later.
    pub(super) fn count_a_lesson(&mut self, evidence: &Evidence) {
        self.objections += u64::from(evidence.is_an_objection());
        self.ideals += u64::from(evidence.ideal().is_some());
    }

    /// Returns whether it is time to save the model and look. Saving is dear, so that is only in trouble, and ever less often.
    pub(super) fn hear(&mut self, evidence: &Evidence, is_in_trouble: bool, policy: &StallPolicy) -> bool {
        if !is_in_trouble {
            (self.in_trouble, self.next_look) = (0, 0);
            return false;
        }
        self.in_trouble += u64::from(evidence.is_an_objection());
        let is_due = self.in_trouble >= self.next_look;
        if is_due {
            self.next_look = self.in_trouble + policy.least_objections.max(self.in_trouble / 2);
        }
        is_due
    }

    /// Takes the model as it has just been `saved`, and returns a finding if it has now stalled.
    pub(super) fn look(&mut self, saved: &SnapshotInfo, policy: &StallPolicy) -> Option<Finding> {
        if self.checksum.as_ref() != Some(&saved.checksum) {
            self.has_ever_changed |= self.checksum.replace(saved.checksum.clone()).is_some();
            (self.objections, self.ideals, self.is_stalled) = (0, 0, false);
            return None;
        }
        let has_been_told = self.objections >= policy.least_objections && self.ideals >= policy.least_ideals;
        if self.is_stalled || !self.has_ever_changed || !has_been_told {
            return None;
        }
        self.is_stalled = true;
        let detail = format!("the learner's saved model has not changed in {} objections", self.objections);
        let finding =
            Finding::new(AlertKind::StalledLearner, Severity::Warning, Diagnosis::StoppedLearning, detail);
        Some(finding.with_certainty(Certainty::Sure))
    }
}
