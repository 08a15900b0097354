//! Asks the live model again about requests that it has just got right, to see whether it has forgotten them.
//!
//! A model that changes its answers with no objection to prompt it has changed by itself. That shows after one error, in
//! any manner of feedback. It proves nothing, so it only opens a trial and gives the snapshots a head start.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::evidence::Evidence;
use super::policy::RecallPolicy;
use crate::LearnerError;
use crate::learn::Learner;
use crate::stats::Mean;

#[derive(Default)]
pub(crate) struct Recall {
    /// Whether each answer had changed. A learner that follows moods or the clock changes many.
    pub(crate) changed: Mean,
    /// How many questions may be asked. Each feedback adds a little, which bounds the cost.
    pub(crate) allowance: f64,
}

impl Recall {
    /// Whether `learner` has forgotten the `backlog`, whose last feedback is new. It is a sequential probability ratio test,
    /// and `bar` is in nats.
    pub(super) fn has_forgotten(
        &mut self,
        learner: &dyn Learner,
        backlog: &VecDeque<Evidence>,
        bar: f64,
        policy: &RecallPolicy,
    ) -> Result<bool, LearnerError> {
        self.allowance = (self.allowance + policy.questions_a_feedback).min(policy.most_allowance);
        let Some(last) = backlog.back().filter(|it| it.is_an_objection() && self.allowance > 0.0) else {
            return Ok(false);
        };
        let usual = (self.changed.sum + 1.0) / (self.changed.count + 2.0);
        let usual = usual.clamp(policy.least_usual, policy.forgotten_share);
        // The resident who objected comes first, in case the damage is theirs alone.
        let is_theirs = |it: &&Evidence| it.situation().user == last.situation().user;
        let theirs_first =
            backlog.iter().rev().filter(is_theirs).chain(backlog.iter().rev().filter(|it| !is_theirs(it)));
        let (mut met, mut nats, mut asked) = (SmallVec::<u64, 32>::new(), 0.0, 0);
        for earlier in theirs_first {
            // Only the last of each resident and scene counts, since a later lesson may have overruled the others.
            let key = earlier.situation().scene.key() ^ earlier.situation().user_key();
            if met.contains(&key) {
                continue;
            }
            met.push(key);
            if earlier.own_loss() != Some(0.0) {
                continue;
            }
            let has_changed = Some(earlier.query_learner(learner)?.assembly) != earlier.own;
            self.changed.fade_over(policy.memory_questions);
            self.changed.add(has_changed.into());
            (self.allowance, asked) = (self.allowance - 1.0, asked + 1);
            nats += match has_changed {
                true => (policy.forgotten_share / usual).ln(),
                false => ((1.0 - policy.forgotten_share) / (1.0 - usual)).ln(),
            };
            if nats >= bar || nats <= -policy.sound_nats || asked == policy.most_questions {
                break;
            }
        }
        Ok(nats >= bar)
    }
}
