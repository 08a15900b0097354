//! How a guard is set up.

use std::net::SocketAddr;
use std::path::PathBuf;

use super::Guard;
use crate::Error;
use crate::guard::{Budget, Setup};
use crate::learn::LearnerSpec;
use crate::stream::USUAL_MEMORY;

/// Sets up a [`Guard`]. [`Guard::builder`] makes one.
#[derive(Clone, Debug)]
#[must_use]
pub struct GuardBuilder {
    pub(super) setup: Setup,
    pub(super) state: Option<PathBuf>,
    pub(super) memory: usize,
    pub(super) trace: Option<PathBuf>,
    pub(super) address: Option<SocketAddr>,
}

impl GuardBuilder {
    pub(super) fn new(learner: LearnerSpec) -> Self {
        Self { setup: Setup::new(learner), state: None, memory: USUAL_MEMORY, trace: None, address: None }
    }

    /// Keeps the homes and the declarations in this folder, and goes on from what it holds. Otherwise nothing is kept.
    ///
    /// It must be opened with a learner of the same name each time. New settings are tried in each home as a deployment.
    pub fn state(self, folder: impl Into<PathBuf>) -> Self {
        Self { state: Some(folder.into()), ..self }
    }

    /// Keeps to this many bytes of memory, in place of 500 MB. Past it, idle homes wait on disk.
    pub fn memory(self, bytes: usize) -> Self {
        Self { memory: bytes, ..self }
    }

    /// Adds every decision and all feedback to the trace in this file, for `replay` and `compare`. It may be rotated at any time.
    pub fn trace(self, file: impl Into<PathBuf>) -> Self {
        Self { trace: Some(file.into()), ..self }
    }

    /// Serves `/metrics` and the live view at this address.
    pub fn listen(self, address: SocketAddr) -> Self {
        Self { address: Some(address), ..self }
    }

    /// Seeds the learners and the guard's coin, in place of 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { setup: Setup { seed, ..self.setup }, ..self }
    }

    /// Allows this many false warnings for each home-year, in place of 1, and a hundredth as many false rollbacks.
    pub fn false_alarms(self, false_alarms: f64) -> Self {
        Self {
            setup: Setup { budget: Budget { false_alarms, thresholds: Vec::new() }, ..self.setup },
            ..self
        }
    }

    /// Starts the guard. It fails if the learner cannot start, or if another guard has the same state.
    pub fn open(self) -> Result<Guard, Error> {
        const LEAST_MEMORY: usize = 1_000_000;
        let refuse = |why: String| Err(Error::Usage(why));
        let false_alarms = self.setup.budget.false_alarms;
        if self.setup.learner.is_recorded() {
            return refuse("`recorded` is what a trace says was served, so it can serve nothing".to_owned());
        }
        if self.memory < LEAST_MEMORY {
            return refuse(format!(
                "a limit of {} bytes on memory is too low; give {LEAST_MEMORY} or more",
                self.memory
            ));
        }
        if !(1e-6..=1e6).contains(&false_alarms) {
            return refuse(format!(
                "{false_alarms} false alarms is no budget; give a number from a millionth to a million"
            ));
        }
        Guard::start(self)
    }
}
