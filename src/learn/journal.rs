//! Rebuilds a model that was lost to a crash, from its last save and the lessons since.
//!
//! The call that crashes still fails. The model is rebuilt at the next one.

use std::cell::RefCell;

use super::exec::MAX_CHILDREN;
use super::{Learner, LearnerSpec, Proposal, Reason, Settings};
use crate::LearnerError;
use crate::assembly::{Lesson, Situation};
use crate::error::FailureKind;

/// With this many lessons kept, the model is saved so that they can be dropped.
const MAX_LESSONS: usize = 1_000;

pub(super) struct Journaled {
    spec: LearnerSpec,
    settings: Settings,
    seed: u64,
    learner: RefCell<Box<dyn Learner>>,
    /// `None` if it grew too long while the model could not be saved.
    journal: RefCell<Option<Journal>>,
}

/// All that it takes to build the model again.
#[derive(Default)]
struct Journal {
    saved: Option<Vec<u8>>,
    /// Each since then, with its seed.
    lessons: Vec<(Lesson, u64)>,
}

impl Journaled {
    pub(super) fn start(spec: &LearnerSpec, settings: &Settings, seed: u64) -> Result<Self, LearnerError> {
        let learner = RefCell::new(retry_if_stopped(spec, || spec.start_with(settings, None, seed))?);
        Ok(Self {
            spec: spec.clone(),
            settings: settings.clone(),
            seed,
            learner,
            journal: RefCell::new(Some(Journal::default())),
        })
    }

    /// Makes `call`, and makes it again on a rebuilt model if the model was lost before this call.
    fn call<T>(&self, call: impl Fn(&mut dyn Learner) -> Result<T, LearnerError>) -> Result<T, LearnerError> {
        let mut learner = self.learner.borrow_mut();
        let loss = match call(learner.as_mut()) {
            Err(error) if error.kind == FailureKind::Lost || was_stopped(&self.spec, &error) => error,
            answer => return answer,
        };
        retry_if_stopped(&self.spec, || {
            let journal = self.journal.borrow();
            let Journal { saved, lessons } = journal.as_ref().ok_or_else(|| loss.clone())?;
            let rebuild = || {
                let mut rebuilt = self.spec.start_with(&self.settings, saved.as_deref(), self.seed)?;
                lessons.iter().try_for_each(|(lesson, seed)| rebuilt.learn(lesson, *seed)).map(|()| rebuilt)
            };
            *learner = rebuild().map_err(|error: LearnerError| match error.is_fatal() {
                true => error,
                false => error.with_kind(FailureKind::Crashed),
            })?;
            call(learner.as_mut())
        })
    }

    fn begin_again_from(&self, model: &[u8]) {
        self.journal.replace(Some(Journal { saved: Some(model.to_vec()), lessons: Vec::new() }));
    }
}

/// Whether the process was stopped by a signal that `spec` is to outlive. A simulated home is simply run again, but a
/// stream's lessons do not come twice. An embedding product handles signals itself, so there only the exit status tells.
fn was_stopped(spec: &LearnerSpec, error: &LearnerError) -> bool {
    spec.outlives_stop && (error.kind == FailureKind::Stopped || error.was_signalled)
}

/// Each of the old processes may turn out to have been stopped before a new one is started. After that it is a failure.
fn retry_if_stopped<T>(
    spec: &LearnerSpec,
    mut operation: impl FnMut() -> Result<T, LearnerError>,
) -> Result<T, LearnerError> {
    for _ in 0..MAX_CHILDREN {
        match operation() {
            Err(error) if was_stopped(spec, &error) => {}
            result => return result,
        }
    }
    operation().map_err(|error| match error.kind {
        FailureKind::Stopped => error.with_kind(FailureKind::Crashed),
        _ => error,
    })
}

impl Learner for Journaled {
    fn propose(&self, situation: &Situation, seed: u64) -> Result<Proposal, LearnerError> {
        self.call(|learner| learner.propose(situation, seed))
    }

    fn learn(&mut self, lesson: &Lesson, seed: u64) -> Result<(), LearnerError> {
        self.call(|learner| learner.learn(lesson, seed))?;
        let Some(journal) = self.journal.get_mut() else { return Ok(()) };
        journal.lessons.push((lesson.clone(), seed));
        // A failure to save is for the next checkpoint to report.
        if journal.lessons.len() >= MAX_LESSONS && self.save().is_err() {
            self.journal.replace(None);
        }
        Ok(())
    }

    fn save(&self) -> Result<Vec<u8>, LearnerError> {
        self.call(|learner| learner.save()).inspect(|model| self.begin_again_from(model))
    }

    fn load(&mut self, model: &[u8]) -> Result<(), LearnerError> {
        self.call(|learner| learner.load(model)).inspect(|()| self.begin_again_from(model))
    }

    fn explain(&self, situation: &Situation, seed: u64) -> Result<Vec<Reason>, LearnerError> {
        self.call(|learner| learner.explain(situation, seed))
    }

    fn learns_from_rewards(&self) -> bool {
        self.learner.borrow().learns_from_rewards()
    }

    fn log(&self) -> String {
        self.learner.borrow().log()
    }

    fn process_memory_bytes(&self) -> Option<u64> {
        self.learner.borrow().process_memory_bytes()
    }
}
