//! The guard that people write for themselves: it rolls back whenever ADWIN sees the loss rise.

use crate::Error;
use crate::guard::{GuardedLearner, Snapshots};
use crate::stats::Adwin;

#[derive(Default)]
pub(super) struct NaiveGuard {
    adwin: Adwin,
    snapshots: Snapshots,
    feedbacks: u64,
}

impl NaiveGuard {
    /// Returns whether it rolled back. It keeps snapshots as the real guard does.
    pub(super) fn hear(&mut self, loss: f64, learner: &mut GuardedLearner) -> Result<bool, Error> {
        let GuardedLearner { live, clock, policy, .. } = learner;
        self.feedbacks += 1;
        if self.adwin.sees_a_rise(loss) {
            let onset = self.feedbacks.saturating_sub(self.adwin.width());
            if let Some(snapshot) = self.snapshots.kept.iter().rfind(|it| it.info.feedbacks <= onset) {
                live.restore(snapshot)?;
                self.adwin = Adwin::default();
                return Ok(true);
            }
        } else if self.snapshots.is_due(self.feedbacks, &policy.snapshots) {
            self.snapshots.take(live, self.feedbacks, clock.now, &policy.snapshots)?;
        }
        Ok(false)
    }
}
