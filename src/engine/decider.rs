//! What the loop asks of a learner, guarded or bare.

use super::{Happening, LateAnswer, Observer};
use crate::LearnerError;
use crate::assembly::{Feedback, Notice, RunClock, Time};
use crate::guard::{Decision, DecisionId, GuardedLearner, Request};
use crate::sim::ModelFault;

/// A [`GuardedLearner`] or, where a learner is judged or timed alone, a [`BareLearner`](super::BareLearner).
pub(crate) trait Decider {
    fn propose(&mut self, request: Request) -> Result<Decision, LearnerError>;
    fn feedback(&mut self, id: DecisionId, feedback: Feedback) -> Result<(), LearnerError>;
    /// Feedback that came late, and that may take back an earlier answer.
    fn late_feedback(&mut self, id: DecisionId, answer: LateAnswer) -> Result<(), LearnerError>;
    /// Forgets a decision, and learns nothing from it.
    fn withdraw(&mut self, id: DecisionId);
    fn can_be_answered(&self, id: DecisionId) -> bool;
    /// Moves the clock on, and takes overdue feedback for silence.
    fn advance(&mut self, time: Option<Time>) -> Result<(), LearnerError>;
    fn clock(&self) -> &RunClock;
    fn take_notice(&mut self, notice: &Notice) -> Result<(), LearnerError>;
    fn suffer(&mut self, fault: &ModelFault) -> Result<(), LearnerError>;
    /// Tells `observer` what has happened since the last call.
    fn report(&mut self, observer: &mut impl Observer);
}

impl Decider for GuardedLearner {
    fn propose(&mut self, request: Request) -> Result<Decision, LearnerError> {
        GuardedLearner::propose(self, request)
    }

    fn feedback(&mut self, id: DecisionId, feedback: Feedback) -> Result<(), LearnerError> {
        GuardedLearner::feedback(self, id, feedback)
    }

    fn late_feedback(&mut self, id: DecisionId, answer: LateAnswer) -> Result<(), LearnerError> {
        GuardedLearner::late_feedback(self, id, answer.feedback, answer.probability)
    }

    fn withdraw(&mut self, id: DecisionId) {
        self.waiting.take(id);
    }

    fn can_be_answered(&self, id: DecisionId) -> bool {
        self.waiting.can_be_answered(id)
    }

    fn advance(&mut self, time: Option<Time>) -> Result<(), LearnerError> {
        GuardedLearner::advance(self, time)
    }

    fn clock(&self) -> &RunClock {
        &self.clock
    }

    fn take_notice(&mut self, notice: &Notice) -> Result<(), LearnerError> {
        GuardedLearner::take_notice(self, notice)
    }

    fn suffer(&mut self, fault: &ModelFault) -> Result<(), LearnerError> {
        self.alter_model(|live, seed| match fault {
            ModelFault::Damage(damage) => live.suffer(damage, seed),
            ModelFault::Settings(changes) => live.change_settings(changes),
            ModelFault::HiddenSettings(changes) => live.suffer_hidden_settings(changes),
        })
    }

    fn report(&mut self, observer: &mut impl Observer) {
        let now = self.clock.now;
        for call in self.take_calls() {
            observer.called(now, &call);
        }
        for event in self.take_events() {
            observer.happened(now, &Happening::Guard(event));
        }
        observer.waiting_since(self.waiting.oldest());
    }
}
