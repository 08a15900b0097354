//! The library's front door.

use std::path::Path;

use crate::format::Timeline;
use crate::guard::{GuardMode, Setup};
use crate::interrupt::check_interrupt;
use crate::learn::LearnerSpec;
use crate::results::{Outputs, Summary};
use crate::stream::ReplayOptions;
use crate::suite::{Breach, Counterexample, Law, Property, Search, Strictness, TestResult};
use crate::words::Word;
use crate::{Error, fleet, stream, suite};

/// A learner, set up to be run, replayed or tested.
#[derive(Clone, Debug, Default)]
pub struct Rig {
    setup: Setup,
}

impl Rig {
    /// A rig for `learner`, with seed 0.
    pub fn new(learner: LearnerSpec) -> Self {
        Self { setup: Setup::new(learner) }
    }

    /// The same rig with another seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { setup: Setup { seed, ..self.setup } }
    }

    /// The same rig with the guard in this mode, whatever the job.
    pub fn guard(self, mode: GuardMode) -> Self {
        Self { setup: Setup { guard: Some(mode), ..self.setup } }
    }

    /// Simulates the world, or the scenario with a timeline, in `path`: for `days`, or as long as it says.
    pub fn run(&self, path: impl AsRef<Path>, days: Option<u32>) -> Result<Summary, Error> {
        fleet::simulate_plainly(&self.setup, &Timeline::read(path.as_ref())?.lasting(days)?)
    }

    /// Replays the trace, or the real home's log, in `path`.
    pub fn replay(&self, path: impl AsRef<Path>) -> Result<Summary, Error> {
        stream::replay(&self.setup, path.as_ref(), &ReplayOptions::default(), &Outputs::default())
    }

    /// Runs the scenario in `path`, or every scenario under it, with 100 repeats each.
    pub fn test(&self, path: impl AsRef<Path>) -> Result<Vec<TestResult>, Error> {
        let inputs = suite::read_suite(&[path])?;
        inputs.iter().map(|input| suite::test_one(&self.setup, input, Strictness::default())).collect()
    }

    /// Tries 200 cases of `property`, and returns the first that fails, shrunk.
    pub fn falsify(&self, property: &Property) -> Result<Option<Counterexample>, Error> {
        suite::falsify(&self.setup, property, Search::default())?.finished()
    }

    /// Holds the learner to every law, and returns those that it breaks.
    ///
    /// One that cannot get through an ordinary run breaks the first, and is not tried on the rest.
    pub fn check_laws(&self) -> Result<Vec<Breach>, Error> {
        let results = suite::check_laws(&self.setup, Law::ALL, None)?;
        check_interrupt()?;
        Ok(results.into_iter().filter_map(|(_, result)| result.into_breach()).collect())
    }
}
