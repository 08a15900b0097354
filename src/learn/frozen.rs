//! A model that goes on proposing, and learns nothing more.

use super::{Learner, Proposal};
use crate::LearnerError;
use crate::assembly::{Lesson, Situation};

pub(super) struct Frozen(pub(super) Box<dyn Learner>);

impl Learner for Frozen {
    fn propose(&self, situation: &Situation, seed: u64) -> Result<Proposal, LearnerError> {
        self.0.propose(situation, seed)
    }

    fn learn(&mut self, _: &Lesson, _seed: u64) -> Result<(), LearnerError> {
        Ok(())
    }

    fn save(&self) -> Result<Vec<u8>, LearnerError> {
        self.0.save()
    }

    fn load(&mut self, model: &[u8]) -> Result<(), LearnerError> {
        self.0.load(model)
    }
}
