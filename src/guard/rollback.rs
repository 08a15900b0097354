//! How the guard replaces the live model: with a snapshot that has won, or that an operator names.

use super::briefing::{Briefing, Ruling};
use super::contenders::{Announced, Contenders, Winner};
use super::contest::Contest;
use super::decide::HomeGuard;
use super::policy::TrialPolicy;
use super::snapshots::SnapshotFailure;
use super::trial::Trial;
use super::{Action, Snapshot};
use crate::learn::Learner;

impl HomeGuard {
    pub(super) fn roll_back(&mut self, Winner { version, lead }: Winner, brief: &mut Briefing) {
        let Some(snapshot) = self.snapshots.get(version).cloned() else { return };
        self.cool_down = self.next_cool_down(&brief.policy.trial);
        let action = if snapshot.info.demoted {
            Action::Undo { version, lead }
        } else {
            Action::Rollback { version, lead }
        };
        if !brief.acts {
            if self.trial.contenders_mut().is_some_and(|it| it.announce(Announced::Winner)) {
                brief.rulings.push(Ruling::Act(action));
            }
            return;
        }
        // It is loaded first, so that nothing has changed if it cannot be.
        let learner = match brief.live.load(&snapshot) {
            Ok(learner) => learner,
            Err(error) => {
                let failure = SnapshotFailure::of(version, SnapshotFailure::NOT_RESTORED, error);
                let contenders = self.trial.contenders_mut().expect("a winner comes from a trial");
                return contenders.remove(failure, &mut self.failures);
            }
        };
        self.snapshots.discard_the_demoted();
        let demoted = self.replace_the_model(learner, &snapshot, action, brief);
        // The restored snapshot is tried too, in case whatever harmed the model is still at work.
        let beaten = Contest::behind_by(brief.policy.trial.beaten_lead, &brief.policy.contest);
        let contests =
            [(version, Contest::default())].into_iter().chain(demoted.map(|version| (version, beaten)));
        self.trial = Trial::Probation { contenders: Contenders::new(contests) };
        self.load_contenders(brief.live);
    }

    /// Puts `learner`, which holds `snapshot`, in service. Returns the version as which the old model is kept.
    pub(super) fn replace_the_model(
        &mut self,
        learner: Box<dyn Learner>,
        snapshot: &Snapshot,
        action: Action,
        brief: &mut Briefing,
    ) -> Option<u32> {
        let demoted =
            match self.snapshots.demote(brief.live, self.feedbacks, brief.now, &brief.policy.snapshots) {
                Ok(demoted) => Some(demoted),
                Err(error) => {
                    let what = "could not be saved, so the rollback cannot be undone";
                    self.failures.push(SnapshotFailure { version: None, what, error });
                    None
                }
            };
        // Making room for the replaced model may have dropped this very one.
        self.snapshots.keep(snapshot);
        brief.live.adopt(learner, snapshot);
        brief.rulings.push(Ruling::Act(action));
        self.next_rollback = self.feedbacks + self.cool_down;
        self.snapshots.note(snapshot.info.version, format!("restored on {}", brief.now));
        self.snapshots.discard_other_settings_after(snapshot);
        self.replaced_at = brief.now.cycle;
        self.backlog.clear();
        self.leave_the_rules(brief);
        demoted
    }

    /// The wait after this rollback, which is longer if it has come soon after the last.
    fn next_cool_down(&self, policy: &TrialPolicy) -> u64 {
        let soon = self.next_rollback.saturating_add(self.cool_down.saturating_mul(policy.soon_cool_downs));
        if self.next_rollback > 0 && self.feedbacks < soon {
            self.cool_down.saturating_mul(policy.cool_down_factor)
        } else {
            policy.cool_down_feedbacks
        }
    }
}
