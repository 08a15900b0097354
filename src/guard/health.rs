//! The live learner's record of failures, and the exponential backoff between attempts at recovery.

use super::policy::RestartPolicy;
use crate::LearnerError;
use crate::error::FailureKind;

#[derive(Clone, Default)]
pub(crate) struct Health {
    pub(crate) status: Status,
    /// The cycle of the last failure, while its alert is open.
    pub(crate) last_failure_cycle: Option<u64>,
    /// The cause of that failure.
    pub(crate) cause: Option<String>,
    /// No recovery is attempted before this cycle.
    pub(crate) retry_cycle: u64,
    /// The recoveries that have been scheduled since the learner last worked.
    pub(crate) attempt_count: u32,
    /// Consecutive lessons that have failed.
    pub(crate) failed_lesson_count: u32,
    /// The cycle of the decision whose lesson last succeeded.
    pub(crate) last_learned_cycle: u64,
    /// The home's cycle when its state was last opened. Earlier requests may have been answered by other code.
    pub(crate) opened_cycle: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Status {
    #[default]
    Running,
    /// It answers none of the requests that it used to, and nor does any older model. It is still asked, but not taught.
    Unresponsive,
    /// It has no model in memory.
    Down,
}

impl Health {
    pub(crate) fn is_down(&self) -> bool {
        self.status == Status::Down
    }

    pub(crate) fn is_running(&self) -> bool {
        self.status == Status::Running
    }

    pub(super) fn record_proposal(&mut self) {
        self.status = Status::Running;
        if self.failed_lesson_count == 0 {
            self.attempt_count = 0;
        }
    }

    /// Counts an attempt, and sets when the next may be. A timeout is costly, so it backs off sooner than a crash.
    pub(super) fn schedule_retry(&mut self, cycle: u64, error: &LearnerError, policy: &RestartPolicy) {
        let immediate_count = if error.kind == FailureKind::TimedOut { 1 } else { policy.immediate_retries };
        let delay = policy.wait_factor.saturating_pow(self.attempt_count.saturating_sub(immediate_count));
        self.retry_cycle = cycle.saturating_add(delay.min(policy.longest_wait_cycles));
        self.attempt_count = self.attempt_count.saturating_add(1);
    }

    /// Clears the last failure once the learner has run for long enough. Returns whether it did.
    pub(super) fn expire_failure(&mut self, cycle: u64, policy: &RestartPolicy) -> bool {
        let is_running = self.is_running();
        let has_expired = self
            .last_failure_cycle
            .take_if(|last| is_running && cycle >= *last + policy.well_after_cycles)
            .is_some();
        if has_expired {
            self.cause = None;
        }
        has_expired
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_delays(kind: FailureKind) -> Vec<u64> {
        let (mut health, error) = (Health::default(), LearnerError::new("failed").with_kind(kind));
        let mut schedule = || {
            health.schedule_retry(0, &error, &RestartPolicy::default());
            health.retry_cycle
        };
        std::iter::repeat_with(&mut schedule).take(10).collect()
    }

    #[test]
    fn consecutive_failures_back_off_up_to_the_maximum() {
        assert_eq!(list_delays(FailureKind::Crashed), [1, 1, 1, 1, 4, 16, 64, 256, 1_024, 1_024]);
        assert_eq!(list_delays(FailureKind::TimedOut)[..4], [1, 1, 4, 16]);
    }

    #[test]
    fn a_proposal_resets_the_backoff_unless_lessons_are_failing() {
        let attempts_after_proposal = |failed_lesson_count| {
            let mut health = Health { attempt_count: 5, failed_lesson_count, ..Health::default() };
            health.record_proposal();
            health.attempt_count
        };
        assert_eq!([0, 1].map(attempts_after_proposal), [0, 5]);
    }
}
