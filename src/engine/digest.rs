//! A hash of all that a guarded learner decided and was told, so that two runs can be told to be the same.
//!
//! It covers no text, so rewording a message changes no digest.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use xxhash_rust::xxh3::Xxh3Default;

use super::{Answer, Happening, LateAnswer, Observer, Served};
use crate::assembly::{Feedback, Moment, mix};
use crate::guard::{DecisionId, GuardEvent};

#[derive(Clone, Copy, Default)]
pub(crate) struct Digest {
    /// A chain over the decisions and the events.
    pub(crate) chain: u64,
    /// A sum over the answers, so that an answer counts the same on its cycle's line as on a line of its own.
    pub(crate) feedback_sum: u64,
}

impl Digest {
    pub(crate) fn value(self) -> u64 {
        self.chain.wrapping_add(self.feedback_sum)
    }

    fn add_feedback(&mut self, id: DecisionId, feedback: &Feedback) {
        let content = match feedback {
            Feedback::Silence => return,
            Feedback::Modify(ideal) => ideal.key(),
            Feedback::Reward(reward) => reward.to_bits(),
            Feedback::Accept | Feedback::Reject => 0,
        };
        self.feedback_sum = self.feedback_sum.wrapping_add(mix(mix(id.0, feedback.index() as u64), content));
    }
}

impl Observer for Digest {
    fn served(&mut self, Served { decision, answer, .. }: &Served) {
        self.chain =
            mix(self.chain, decision.proposal_key.unwrap_or(1).rotate_left(1) ^ decision.served.key());
        if let Answer::Now(feedback) = answer {
            self.add_feedback(decision.id(), feedback);
        }
    }

    fn answered(&mut self, id: DecisionId, answer: &LateAnswer) {
        self.add_feedback(id, &answer.feedback);
    }

    fn happened(&mut self, _: Moment, what: &Happening) {
        let Happening::Guard(event) = what else { return };
        let mut hasher = Xxh3Default::new();
        discriminant(event).hash(&mut hasher);
        match event {
            GuardEvent::AlertOpened(alert)
            | GuardEvent::AlertUpdated(alert)
            | GuardEvent::AlertResolved(alert) => {
                (alert.kind, alert.severity, alert.diagnosis, &alert.subjects).hash(&mut hasher);
            }
            GuardEvent::Acted(action) | GuardEvent::Advised(action) => {
                (discriminant(action), action.version()).hash(&mut hasher);
            }
        }
        self.chain = mix(self.chain, hasher.finish());
    }
}
