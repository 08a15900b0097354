//! What every job has in common: the learner, the seed, and how it is watched and guarded.

use std::path::PathBuf;

use super::{Budget, Seeds};
use crate::assembly::mix;
use crate::learn::LearnerSpec;
use crate::words::words;

words! {
    /// What the guard may do.
    #[non_exhaustive]
    pub enum GuardMode {
        /// It acts.
        On,
        /// It only reports what it would do.
        Watch,
        /// The learner is on its own.
        Off,
    }
}

/// All that the guarded learners of one job are started with.
#[derive(Clone, Debug, Default)]
pub(crate) struct Setup {
    pub(crate) learner: LearnerSpec,
    pub(crate) seed: u64,
    /// `None` leaves it to the job: on for homes and traces, and off for scenarios of cycles.
    pub(crate) guard: Option<GuardMode>,
    pub(crate) budget: Budget,
    /// The snapshot that the learner begins from, for repeating the command.
    pub(crate) origin: Option<PathBuf>,
}

impl Setup {
    pub(crate) fn new(learner: LearnerSpec) -> Self {
        Self { learner, ..Self::default() }
    }

    /// The guard's mode, in a job where it is `usual`ly so. Production is watched, and never acted on.
    pub(crate) fn guard_mode(&self, usual: GuardMode) -> GuardMode {
        match self.guard.unwrap_or(usual) {
            GuardMode::On if self.learner.is_recorded() => GuardMode::Watch,
            mode => mode,
        }
    }

    /// The same, with a scenario's own seed added.
    pub(crate) fn offset_by(&self, seed: u64) -> Self {
        Self { seed: self.seed.wrapping_add(seed), ..self.clone() }
    }

    /// The seed of a home, which depends on nothing but its number.
    pub(crate) fn home_seed(&self, home: u64) -> u64 {
        mix(self.seed, home)
    }

    /// The seeds of the learner in a home, or in a repeat of a scenario.
    pub(crate) fn learner_seeds(&self, home: u64) -> Seeds {
        Seeds::of_home(self.seed, home)
    }
}
