//! Makes a panic in a learner the same as a crash of its process: a failure, after which its model is gone.

use std::any::Any;
use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Learner, Proposal, Reason};
use crate::LearnerError;
use crate::assembly::{Lesson, Situation};
use crate::error::FailureKind;

pub(super) struct CatchPanics<L> {
    /// `None` only while it is being dropped.
    learner: Option<L>,
    /// A panic may leave the model half changed, so it is never used or saved again.
    panic: OnceCell<LearnerError>,
}

impl<L> CatchPanics<L> {
    pub(super) fn start(start: impl FnOnce() -> Result<L, LearnerError>) -> Result<Self, LearnerError> {
        let panic = OnceCell::new();
        let learner = catch("start", &panic, start)?;
        Ok(Self { learner: Some(learner), panic })
    }

    fn ask<T>(
        &self,
        name: &str,
        call: impl FnOnce(&L) -> Result<T, LearnerError>,
    ) -> Result<T, LearnerError> {
        catch(name, &self.panic, || call(self.learner.as_ref().expect("it has not been dropped")))
    }

    fn tell(
        &mut self,
        name: &str,
        call: impl FnOnce(&mut L) -> Result<(), LearnerError>,
    ) -> Result<(), LearnerError> {
        catch(name, &self.panic, || call(self.learner.as_mut().expect("it has not been dropped")))
    }
}

fn catch<T>(
    name: &str,
    panic: &OnceCell<LearnerError>,
    call: impl FnOnce() -> Result<T, LearnerError>,
) -> Result<T, LearnerError> {
    if let Some(error) = panic.get() {
        return Err(error.clone().with_kind(FailureKind::Lost));
    }
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|payload| {
        Err(panic
            .get_or_init(|| {
                LearnerError::new(format!("it panicked in `{name}`: {:.400}", message(&*payload)))
                    .with_kind(FailureKind::Crashed)
            })
            .clone())
    })
}

fn message(payload: &(dyn Any + Send)) -> &str {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message")
}

impl<L: Learner> Learner for CatchPanics<L> {
    fn propose(&self, situation: &Situation, seed: u64) -> Result<Proposal, LearnerError> {
        self.ask("propose", |learner| learner.propose(situation, seed))
    }

    fn learn(&mut self, lesson: &Lesson, seed: u64) -> Result<(), LearnerError> {
        self.tell("learn", |learner| learner.learn(lesson, seed))
    }

    fn save(&self) -> Result<Vec<u8>, LearnerError> {
        self.ask("save", L::save)
    }

    fn load(&mut self, model: &[u8]) -> Result<(), LearnerError> {
        self.tell("load", |learner| learner.load(model))
    }

    fn explain(&self, situation: &Situation, seed: u64) -> Result<Vec<Reason>, LearnerError> {
        self.ask("explain", |learner| learner.explain(situation, seed))
    }

    fn learns_from_rewards(&self) -> bool {
        self.ask("learns_from_rewards", |learner| Ok(learner.learns_from_rewards())).unwrap_or(false)
    }

    fn log(&self) -> String {
        self.ask("log", |learner| Ok(learner.log())).unwrap_or_default()
    }

    fn process_memory_bytes(&self) -> Option<u64> {
        self.ask("process_memory_bytes", |learner| Ok(learner.process_memory_bytes())).ok()?
    }
}

/// A model that is half changed may well panic again as it goes.
impl<L> Drop for CatchPanics<L> {
    fn drop(&mut self) {
        let _ = catch_unwind(AssertUnwindSafe(|| drop(self.learner.take())));
    }
}
