//! `drill`.

use std::path::PathBuf;

use clap::{Args, value_parser};

use super::flags::SetupFlags;
use super::{Output, progress};
use crate::Error;
use crate::engine::Verdict;
use crate::export::{drills_json, drills_text};
use crate::format::Timeline;
use crate::guard::Setup;
use crate::learn::Settings;
use crate::sim::{ChoicesPreset, MannerPreset, PresetOr, Traits};
use crate::suite::{Drill, DrillCell, DrillPlan, run_drills};
use crate::words::{Word, tame};

/// Plant each kind of trouble, and grade the monitors and the guard
#[derive(Args)]
#[command(after_help = "Examples:
  dollhouse drill
  dollhouse drill --learner default --learner bandit --choices unpredictable --feedback thumbs,clicks
  dollhouse drill --only healthy --years 1000 --feedback corrects
  dollhouse drill --only scramble,wipe --seeds 3 --learner 'exec:python3 my_learner.py'")]
pub(super) struct Drills {
    /// The world to drill in; only its everyday life is kept [default: the family house]
    world: Option<PathBuf>,
    /// Homes for each drill
    #[arg(long, default_value_t = 10, value_name = "N", value_parser = value_parser!(u64).range(1..=100_000))]
    seeds: u64,
    /// Home-years for the rate of false rollbacks, if that is more than the seeds give
    #[arg(long, default_value_t = 0, value_name = "N", value_parser = value_parser!(u64).range(..=1_000_000))]
    years: u64,
    /// Run these drills alone
    #[arg(long, value_name = "DRILL,...", value_delimiter = ',')]
    only: Vec<Drill>,
    /// How residents answer: corrects, thumbs, ratings, clicks, tolerant, quiet or afterwards [default: as the world says, then thumbs and tolerant]
    #[arg(long, value_name = "MANNER,...", value_delimiter = ',')]
    feedback: Vec<MannerPreset>,
    /// How they choose: calm, habitual, moody, unpredictable or wild [default: as the world says]
    #[arg(long, value_name = "PRESET")]
    choices: Option<ChoicesPreset>,
    /// How often each asks, as a multiple of 25 or so times a day [default: as the world says]
    #[arg(long, value_name = "N", value_parser = usage)]
    usage: Option<f64>,
    /// A setting that harms the learner, for the drills `bad-settings` and `hidden-settings`
    #[arg(long, default_value = "rate=-1", value_name = "KEY=VALUE")]
    bad: Vec<String>,
    /// A learner, as for `run`; give it once for each
    #[arg(long, value_name = "LEARNER", help_heading = "Learner")]
    learner: Vec<String>,
    /// Begin from a snapshot, the last model in a run directory, or a model file of your learner's own
    #[arg(long, value_name = "PATH", help_heading = "Learner")]
    from: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Learner")]
    setup: SetupFlags,
}

impl Drills {
    pub(super) fn execute(self) -> Result<Output, Error> {
        let (plan, setups) = (self.plan()?, self.setups()?);
        let manners = match &self.feedback[..] {
            [] => vec![None, Some(MannerPreset::Thumbs), Some(MannerPreset::Tolerant)],
            given => given.iter().copied().map(Some).collect(),
        };
        let bar = progress::bar(Some(plan.count() * (setups.len() * manners.len()) as u64));
        let mut cells = Vec::new();
        for setup in &setups {
            for &manner in &manners {
                bar.set_message(manner.map_or("", Word::as_str));
                cells.push(run_drills(setup, manner, &plan, || bar.inc(1))?);
            }
        }
        bar.finish_and_clear();
        let mut text = drills_text(&cells);
        text.extend(cells.iter().step_by(manners.len()).flat_map(|cell| skipped(cell, &plan)));
        let has_run = cells.iter().any(|cell| !cell.results.is_empty());
        let verdict = if has_run { Verdict::Pass } else { Verdict::Inconclusive };
        Ok(Output::judged(text, drills_json(&cells, &plan.drills), verdict))
    }

    fn plan(&self) -> Result<DrillPlan, Error> {
        let world = self.world.as_deref().map_or_else(|| Ok(Timeline::family(1)), Timeline::read)?.world;
        let mut bad_settings = Settings::default();
        self.bad.iter().try_for_each(|assignment| bad_settings.assign(assignment)).map_err(Error::Usage)?;
        let is_chosen = |drill: &Drill| self.only.is_empty() || self.only.contains(drill);
        Ok(DrillPlan {
            world,
            traits: Traits {
                choices: self.choices.map(PresetOr::Preset),
                usage: self.usage,
                ..Traits::default()
            },
            drills: Drill::ALL.iter().copied().filter(is_chosen).collect(),
            seeds: self.seeds,
            years: self.years,
            bad_settings,
        })
    }

    fn setups(&self) -> Result<Vec<Setup>, Error> {
        let setup = |learner: Option<&str>| match self.setup.with(learner, self.from.as_deref())? {
            Setup { guard: Some(_), .. } => Err(Error::Usage(
                "a drill runs twins with and without the guard, so it takes no --guard".to_owned(),
            )),
            setup => Ok(setup),
        };
        match &self.learner[..] {
            [] => Ok(vec![setup(None)?]),
            given => given.iter().map(|learner| setup(Some(learner))).collect(),
        }
    }
}

fn skipped(cell: &DrillCell, plan: &DrillPlan) -> impl Iterator<Item = String> {
    plan.drills.iter().filter(|drill| !cell.results.contains_key(drill)).map(|&drill| {
        let why = match drill {
            Drill::BadSettings | Drill::HiddenSettings => {
                format!(
                    "{} refuses {}; give one that it takes with --bad",
                    tame(&cell.learner),
                    plan.bad_settings
                )
            }
            Drill::HarderWishes => {
                format!("{} errs too often for its loss to rise by 0.3", tame(&cell.learner))
            }
            Drill::GroupGap => "the world has no two groups to tell apart".to_owned(),
            _ => "the world has no such resident or room".to_owned(),
        };
        format!("Skipped {drill}: {why}.")
    })
}

fn usage(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number| (0.01..=100.0).contains(number)).ok_or("give a number from 0.01 to 100")
}
