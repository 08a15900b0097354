//! `run`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, value_parser};

use super::flags::{LearnerFlags, period};
use super::outputs::OutputFlags;
use super::{Output, progress, terminal};
use crate::Error;
use crate::fleet::{FleetOptions, simulate};
use crate::format::{Timeline, VERSION, to_readable_json};
use crate::guard::Setup;
use crate::learn::{LearnerSpec, Runtime};
use crate::results::{Job, Tables, command_line};
use crate::sim::World;
use crate::store::{Plan, RELEASE, RunDirectory, Shard, TABLES};
use crate::words::tame;

const FIXED_BY_A_PLAN: [&str; 17] = [
    "file",
    "days",
    "homes",
    "home",
    "time_limit",
    "shard",
    "write_world",
    "log",
    "trace",
    "out",
    "from",
    "set",
    "timeout",
    "seed",
    "guard",
    "false_alarms",
    "alert_if",
];

/// Simulate a home, or a fleet of homes
#[derive(Args)]
#[command(after_help = "Examples:
  dollhouse run
  dollhouse run worlds/family.json --days 90 --seed 7 --json
  dollhouse run worlds/population.json --homes 200 --days 730 --for 8h --out night
  dollhouse run --resume night
  dollhouse run --listen 127.0.0.1:9464 --pace 2")]
pub(super) struct Run {
    /// A world, or a scenario with a timeline [default: a year in the family house, with a fault]
    file: Option<PathBuf>,
    /// Days for each home to live [default: the scenario's, or 365]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(Timeline::MAX_DAYS)))]
    days: Option<u32>,
    /// Homes in the fleet, each with a learner of its own [default: the scenario's, or 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=Timeline::MAX_HOMES))]
    homes: Option<u64>,
    /// Run only this home of the fleet, counting from 0; with --homes, begin at it
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(..Timeline::MAX_HOMES))]
    home: Option<u64>,
    /// Run one batch of --homes after another until this time is up, as in 8h or 30m
    #[arg(long = "for", value_name = "TIME", value_parser = period, conflicts_with_all = ["shard", "trace", "log"])]
    time_limit: Option<Duration>,
    /// Run only this slice of the fleet, for `merge` to join to the others
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Go on with the run in this folder, with the learner and all else as it was begun
    #[arg(long, value_name = "DIR", conflicts_with_all = FIXED_BY_A_PLAN)]
    resume: Option<PathBuf>,
    /// If --out holds this very run, go on with it
    #[arg(long, requires = "out", conflicts_with_all = ["resume", "trace", "log", "write_world"])]
    again: bool,
    /// With --again, only check that --out holds no other run
    #[arg(long, requires = "again")]
    dry_run: bool,
    /// Write the home as a world that can be edited, and do not run it
    #[arg(long, value_name = "FILE")]
    write_world: Option<PathBuf>,
    /// Write the residents' movements as CSV, to set beside real homes' motion sensors
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    #[command(flatten)]
    outputs: OutputFlags,
    #[command(flatten)]
    learner: LearnerFlags,
}

impl Run {
    pub(super) fn execute(mut self) -> Result<Output, Error> {
        // Tables in the run directory go on with the run. It may go back to another folder first.
        let run = self.resume.as_ref().or(self.outputs.out.as_ref().filter(|_| self.again));
        let tables = self
            .outputs
            .tables
            .take()
            .or(run.map(|it| it.join(TABLES)).filter(|it| Tables::is_a_table(&it.join("days.csv"))));
        self.outputs.tables = tables.map(|it| std::path::absolute(&it).unwrap_or(it));
        self.outputs.check_tables(self.file.as_deref().as_slice())?;
        if let Some(directory) = &self.resume {
            return self.resume(directory);
        }
        let timeline = self.timeline()?;
        let single = [("--log", &self.log), ("--write-world", &self.write_world)];
        if let Some((flag, _)) = single.iter().find(|(_, path)| path.is_some() && timeline.homes > 1) {
            return Err(Error::Usage(format!("{flag} is for one home; pick one of the fleet with --home N")));
        }
        terminal::check_outputs(
            [&self.outputs.trace, &self.log, &self.write_world],
            self.file.iter().chain(&self.learner.from).map(PathBuf::as_path),
        )?;
        let setup = self.learner.setup()?;
        if let Some(path) = &self.write_world {
            return write_world(&timeline.world, &setup.offset_by(timeline.seed), timeline.first_home, path);
        }
        let options =
            FleetOptions { time_limit: self.time_limit, shard: self.shard, movement_log: self.log.clone() };
        let plan = Plan::simulation(&setup, self.file.as_deref(), self.time_limit, self.shard)?;
        if let Some(path) = self.outputs.out.as_ref().filter(|_| self.again) {
            let has_begun = RunDirectory::holds(path, &plan, &timeline)?;
            if self.dry_run {
                let line =
                    format!("{} holds {}", path.display(), if has_begun { "this run" } else { "no run" });
                return Ok(Output::done(vec![line], serde_json::json!({"has_begun": has_begun})));
            }
            if has_begun {
                terminal::note(format!("Resuming {}", path.display()));
                return self.resume(path);
            }
        }
        let create = || {
            let Some(path) = &self.outputs.out else { return Ok(None) };
            RunDirectory::create(path, &plan, &setup, Some(&timeline)).map(Some)
        };
        self.simulate(&setup, &timeline, &options, create)
    }

    fn timeline(&self) -> Result<Timeline, Error> {
        let mut timeline =
            self.file.as_deref().map_or_else(|| Ok(Timeline::demonstration()), Timeline::read)?;
        timeline.days = self.days.unwrap_or(timeline.days);
        timeline.homes = self.homes.or(self.home.map(|_| 1)).unwrap_or(timeline.homes);
        timeline.first_home = self.home.unwrap_or(timeline.first_home);
        let is_cut = timeline.expectations.iter().any(|it| it.last_day() >= Some(timeline.days));
        if self.file.is_none() && is_cut {
            // Too short for the demonstration's story, so it must not be judged as if it had told it.
            (timeline.name, timeline.expectations) = (Timeline::family(timeline.days).name, Vec::new());
        }
        Ok(timeline)
    }

    fn resume(&self, path: &Path) -> Result<Output, Error> {
        let path = std::path::absolute(path).map_err(Error::file("find", path))?;
        let plan = Plan::read(&path)?;
        let (setup, Some(timeline)) = (plan.setup(&path)?, plan.timeline(&path)?) else {
            return Err(Error::Usage(format!(
                "{} holds a replay; a stream goes on when `replay -` is given the same --out again",
                path.display()
            )));
        };
        self.check_the_learner_of(&plan, &path)?;
        let (directory, notes) = RunDirectory::resume(&path, &timeline)?;
        for it in &notes {
            terminal::warn(it);
        }
        if plan.program != RELEASE && !directory.had_finished() {
            let numbers = |release: &str| Vec::from_iter(release.split('.').map(|it| it.parse::<u64>().ok()));
            let age = if numbers(&plan.program) < numbers(RELEASE) { "a newer" } else { "an older" };
            terminal::warn(format!(
                "Dollhouse {} began this run. Its remaining homes run on {age} build, {RELEASE}, \
                 so its digest will differ from an unbroken run's",
                tame(&plan.program)
            ));
        }
        let is_at_hand = self.learner.learner.is_some() && setup.learner.runtime() == Runtime::Python;
        if let Some(folder) = plan.working_directory.as_ref().filter(|_| !is_at_hand) {
            terminal::note(format!("Resuming with {}, in {}", tame(&plan.learner), folder.display()));
            std::env::set_current_dir(folder).map_err(Error::file("go back to", folder))?;
        }
        setup.learner.try_out()?;
        let options = FleetOptions { time_limit: plan.time_limit, shard: plan.shard, movement_log: None };
        self.simulate(&setup, &timeline, &options, || Ok(Some(directory)))
    }

    /// A resumed run need not name its learner, unless that was handed over as an object, or would unpickle a model.
    fn check_the_learner_of(&self, plan: &Plan, path: &Path) -> Result<(), Error> {
        let (path, learner) = (path.display(), tame(&plan.learner));
        let must_be_given = Runtime::of(&plan.learner) == Runtime::Python
            && (plan.begins_from_a_model() || plan.working_directory.is_none());
        match &self.learner.learner {
            Some(given) if LearnerSpec::parse(given, LearnerSpec::TIMEOUT)?.name() != plan.learner => {
                Err(Error::Usage(format!("{path} was begun with `{learner}`, and can go on only with that")))
            }
            None if must_be_given => Err(Error::Usage(format!(
                "{path} was begun with `{learner}`; if you trust that learner and this folder, give it with --learner"
            ))),
            _ => Ok(()),
        }
    }

    fn simulate(
        &self,
        setup: &Setup,
        timeline: &Timeline,
        options: &FleetOptions,
        open: impl FnOnce() -> Result<Option<RunDirectory>, Error>,
    ) -> Result<Output, Error> {
        let homes = options.shard.map_or(timeline.homes, |shard| shard.of(timeline.homes).count() as u64);
        let bar = progress::bar(options.time_limit.is_none().then(|| homes * u64::from(timeline.days)));
        let job = Job::Simulation { timeline: Box::new(timeline.clone()), shard: options.shard };
        let is_long = options.time_limit.is_some();
        self.outputs.carry_out(setup, &job, is_long, &bar, open, |outputs| {
            simulate(setup, timeline, options, outputs)
        })
    }
}

fn write_world(world: &World, setup: &Setup, home: u64, path: &Path) -> Result<Output, Error> {
    let drawn = World {
        version: Some(VERSION),
        name: Some(format!("Home {home}").as_str().into()),
        ..world.draw(setup.home_seed(home)).without_strangers()
    };
    terminal::write_file(path, &to_readable_json(&drawn))?;
    let command = command_line(setup, "run", Some(path), &["--home".to_owned(), home.to_string()]);
    let text = vec![
        format!("Wrote {}. Unedited, it lives as it did in the fleet with:", path.display()),
        format!("  {command}"),
    ];
    Ok(Output::done(text, serde_json::json!({"file": path.to_string_lossy(), "command": command})))
}
