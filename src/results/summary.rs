//! What came of a run or a replay.

use std::path::{Path, PathBuf};

use super::{Standing, Totals, command_line};
use crate::Error;
use crate::engine::{ExpectationResult, Verdict};
use crate::format::Timeline;
use crate::guard::Setup;
use crate::monitor::Severity;
use crate::store::{Checkpoint, Plan, Shard, Storable};

/// What came of a run or a replay.
#[derive(Debug)]
pub struct Summary {
    pub(crate) setup: Setup,
    pub(crate) job: Job,
    /// Where it is kept.
    pub(crate) directory: Option<PathBuf>,
    pub(crate) totals: Totals,
    pub(crate) is_interrupted: bool,
}

/// What was run.
#[derive(Debug)]
pub(crate) enum Job {
    Simulation {
        timeline: Box<Timeline>,
        shard: Option<Shard>,
    },
    /// Of this file, or of standard input for `-`.
    Replay(PathBuf),
}

impl Job {
    pub(crate) fn title(&self) -> String {
        match self {
            Self::Simulation { timeline, shard: Some(shard) } => format!("{}, shard {shard}", timeline.name),
            Self::Simulation { timeline, shard: None } => timeline.name.clone(),
            Self::Replay(_) if self.is_a_stream() => "The stream on standard input".to_owned(),
            Self::Replay(path) => path.display().to_string(),
        }
    }

    pub(crate) fn is_a_stream(&self) -> bool {
        matches!(self, Self::Replay(path) if path == Path::new("-"))
    }

    pub(crate) fn timeline(&self) -> Option<&Timeline> {
        match self {
            Self::Simulation { timeline, .. } => Some(timeline),
            Self::Replay(_) => None,
        }
    }

    /// How long each home was to be simulated for. A replay has no such plan.
    pub(crate) fn days(&self) -> Option<u32> {
        self.timeline().map(|timeline| timeline.days)
    }

    pub(crate) fn first_home(&self) -> u64 {
        match self {
            Self::Simulation { timeline, shard } => {
                timeline.first_home + shard.map_or(0, |it| it.of(timeline.homes).start)
            }
            Self::Replay(_) => 0,
        }
    }
}

impl Summary {
    /// How many cycles there were, in all homes.
    pub fn cycles(&self) -> u64 {
        self.totals.tally.cycles
    }

    /// The mean Jaccard similarity of what was served to the truth, or else to the ideal.
    ///
    /// There is none where people mostly reject or rate without saying what they wanted. [`Summary::acceptance`] is
    /// then the figure to go by.
    pub fn jaccard(&self) -> Option<f64> {
        self.totals.tally.quality()
    }

    /// The mean reward of the cycles that have one. An accept is worth 1, and a rejection or a correction 0.
    pub fn acceptance(&self) -> Option<f64> {
        self.totals.tally.acceptance()
    }

    /// How many alerts opened, of any severity.
    pub fn alerts(&self) -> u64 {
        self.totals.tally.alert_count(Severity::Info)
    }

    /// How many times the guard restored a snapshot because it did better.
    pub fn rollbacks(&self) -> u64 {
        self.totals.tally.rollbacks
    }

    /// A hash of every proposal and decision.
    pub fn digest(&self) -> String {
        format!("{:016x}", self.totals.digest)
    }

    /// The worst of the expectations' verdicts, if anything was expected.
    pub fn verdict(&self) -> Option<Verdict> {
        self.totals.outcomes.iter().map(ExpectationResult::verdict).max()
    }

    /// Fails if the learner did in a way that no script planted, even though the run went on.
    pub fn check_learner(&self) -> Result<(), Error> {
        Ok(self.totals.tally.check_learner()?)
    }

    pub(crate) fn standing(&self) -> Option<Standing> {
        Standing::of(&self.totals.tally, self.totals.replayed.as_ref().map_or(&[], |it| &it.baselines))
    }

    /// Whether the same command gives the same digest. Nothing, for a learner that only the laws could vouch for.
    pub(crate) fn is_repeatable(&self) -> Option<bool> {
        if self.totals.tally.timed_out {
            Some(false)
        } else {
            self.setup.learner.is_built_in().then_some(true)
        }
    }

    /// Reads the finished run in `path`, and changes nothing there.
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let plan = Plan::read(path)?;
        Self::of_stored(path, &plan, Checkpoint::of_finished_run(path, &plan)?)
    }

    pub(crate) fn of_stored(path: &Path, plan: &Plan, checkpoint: Checkpoint) -> Result<Self, Error> {
        let job = match plan.timeline(path)? {
            Some(timeline) => Job::Simulation { timeline: Box::new(timeline), shard: plan.shard },
            None => Job::Replay(plan.source.as_deref().unwrap_or(path).to_owned()),
        };
        let (setup, totals) = (plan.setup(path)?, Totals::restore(checkpoint.totals));
        Ok(Self { setup, job, directory: Some(path.to_owned()), totals, is_interrupted: false })
    }

    /// Where the evidence of the incident with this rank is, counting from 1.
    pub(crate) fn evidence_folder(&self, rank: usize) -> Option<PathBuf> {
        Some(self.directory.as_ref()?.join("incidents").join(rank.to_string()))
    }

    /// The command that runs this again, or one `home` of it alone.
    pub(crate) fn command(&self, home: Option<u64>) -> String {
        let timeline = match &self.job {
            Job::Simulation { timeline, .. } => timeline,
            Job::Replay(path) => {
                let arguments = self.totals.replayed.as_ref().map_or(&[][..], |it| &it.arguments);
                return command_line(&self.setup, "replay", Some(path), arguments);
            }
        };
        let mut flags = vec!["--days".to_owned(), timeline.days.to_string()];
        if let Some(first) = home.or(Some(self.job.first_home()).filter(|&first| first > 0)) {
            flags.extend(["--home".to_owned(), first.to_string()]);
        }
        if home.is_none() {
            flags.extend(["--homes".to_owned(), self.totals.homes.to_string()]);
        }
        command_line(&self.setup, "run", timeline.path.as_deref(), &flags)
    }
}
