//! `run.json`: all that a run was asked to do, so that it can be resumed, merged and repeated.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use super::{
    FIRST_MODEL, PLAN, RELEASE, SCENARIO, Storable, field_by_field, read_model, read_snapshot, v1,
    write_whole,
};
use crate::format::{Document, Timeline, VERSION, to_readable_json};
use crate::guard::{Budget, GuardMode, Setup};
use crate::learn::{LearnerSpec, Runtime, Settings};
use crate::{Error, Problem, host};

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    version: u32,
    /// The release that began it.
    pub(crate) program: String,
    /// The file that was run, as it was named then. A simulation's is copied into the directory.
    pub(crate) source: Option<PathBuf>,
    is_a_replay: bool,
    pub(crate) learner: String,
    settings: Settings,
    /// The checksum of the model that it began from.
    from: Option<String>,
    seed: u64,
    guard: Option<GuardMode>,
    budget: Budget,
    timeout: Duration,
    /// Where a learner's command was run from, or its module was found.
    pub(crate) working_directory: Option<PathBuf>,
    pub(crate) time_limit: Option<Duration>,
    pub(crate) shard: Option<Shard>,
}

/// One of several equal slices of a fleet, counting from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Shard {
    pub(crate) index: u64,
    pub(crate) count: u64,
}

field_by_field!(Plan => v1::Plan { version, program, source, is_a_replay, learner, settings, from, seed, guard, budget, timeout, working_directory, time_limit, shard });
field_by_field!(Shard => v1::Shard { index, count });

impl Plan {
    /// The plan for a simulation of `source`, or of the built-in demonstration.
    pub(crate) fn simulation(
        setup: &Setup,
        source: Option<&Path>,
        time_limit: Option<Duration>,
        shard: Option<Shard>,
    ) -> Result<Self, Error> {
        Ok(Self { is_a_replay: false, time_limit, shard, ..Self::new(setup, source)? })
    }

    /// The plan for a replay of `source`, which is `-` for a stream.
    pub(crate) fn replay(setup: &Setup, source: &Path) -> Result<Self, Error> {
        Self::new(setup, Some(source))
    }

    fn new(setup: &Setup, source: Option<&Path>) -> Result<Self, Error> {
        let from = setup.origin.as_deref().map(|path| read_model(path, setup.learner.name())).transpose()?;
        let was_given = host::current().is_some_and(|host| host.was_given(setup.learner.name()));
        let is_found_from_here = setup.learner.runtime() != Runtime::Rust && !was_given;
        Ok(Self {
            version: VERSION,
            program: RELEASE.to_owned(),
            source: source.map(|path| path.to_string_lossy().as_ref().into()),
            is_a_replay: true,
            learner: setup.learner.name().to_owned(),
            settings: setup.learner.settings().clone(),
            from: from.map(|it| it.info.checksum),
            seed: setup.seed,
            guard: setup.guard,
            budget: setup.budget.clone(),
            timeout: setup.learner.timeout,
            working_directory: std::env::current_dir()
                .ok()
                .filter(|it| is_found_from_here && it.to_str().is_some()),
            time_limit: None,
            shard: None,
        })
    }

    pub(super) fn write(&self, directory: &Path) -> Result<(), Error> {
        write_whole(&directory.join(PLAN), &[to_readable_json(&self.store()).as_bytes()])
    }

    pub(crate) fn read(directory: &Path) -> Result<Self, Error> {
        if !directory.join(PLAN).is_file() {
            return Err(Problem::new(
                directory,
                None,
                "there is no run here",
                "name a folder that `--out` made",
            )
            .into());
        }
        Document::read(&directory.join(PLAN))?.typed_exactly().map(Storable::restore)
    }

    /// The setup that it ran with. Nothing is started.
    pub(crate) fn setup(&self, directory: &Path) -> Result<Setup, Error> {
        let mut learner =
            LearnerSpec::parse(&self.learner, self.timeout)?.with_settings(self.settings.clone());
        let origin = self.from.as_ref().map(|_| directory.join(FIRST_MODEL));
        if let Some(snapshot) = origin.as_deref().map(read_snapshot).transpose()? {
            learner = learner.beginning_from(snapshot.bytes()?, &snapshot.info.settings);
        }
        Ok(Setup { learner, seed: self.seed, guard: self.guard, budget: self.budget.clone(), origin })
    }

    /// What was simulated, unless it was a replay.
    pub(crate) fn timeline(&self, directory: &Path) -> Result<Option<Timeline>, Error> {
        (!self.is_a_replay).then(|| Timeline::read(&directory.join(SCENARIO))).transpose()
    }

    pub(crate) fn begins_from_a_model(&self) -> bool {
        self.from.is_some()
    }

    pub(crate) fn is_a_stream(&self) -> bool {
        self.is_a_replay && self.source.as_deref() == Some(Path::new("-"))
    }

    /// The first way in which `other` is not a shard of the same run.
    pub(crate) fn difference(&self, other: &Self) -> Option<&'static str> {
        let counts = [self, other].map(|plan| plan.shard.map(|shard| shard.count));
        let release = (self.program != other.program).then_some("release of Dollhouse");
        release.or(self.other_setup(other)).or((counts[0] != counts[1]).then_some("number of shards"))
    }

    /// The first way in which `other`'s setup would give other results for the same home.
    pub(super) fn other_setup(&self, other: &Self) -> Option<&'static str> {
        let differences = [
            (
                "learner",
                (&self.learner, &self.settings, &self.from) != (&other.learner, &other.settings, &other.from),
            ),
            ("seed", self.seed != other.seed),
            ("guard", (self.guard, &self.budget) != (other.guard, &other.budget)),
        ];
        differences.into_iter().find(|&(_, differs)| differs).map(|(what, _)| what)
    }
}

impl Shard {
    /// Its places in a fleet of this many homes.
    pub(crate) fn of(self, homes: u64) -> Range<u64> {
        let end = |index: u64| (u128::from(homes) * u128::from(index) / u128::from(self.count.max(1))) as u64;
        end(self.index.saturating_sub(1))..end(self.index)
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = || {
            text.split_once('/').and_then(|(index, count)| {
                Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
            })
        };
        shard().filter(|it| (1..=it.count).contains(&it.index)).ok_or("write it as I/N, with I from 1 to N")
    }
}
