//! `compare`.

use std::path::{Path, PathBuf};

use clap::{Args, value_parser};

use super::flags::{HintFlags, SetupFlags, share};
use super::{Output, progress, terminal};
use crate::Error;
use crate::export::{comparison, html};
use crate::format::Timeline;
use crate::guard::Setup;
use crate::learn::Runtime;
use crate::suite::{CompareOn, Entrant, Strictness};

/// Run learners, settings or stored models on the same situations, and pair their scores
#[derive(Args)]
#[command(
    after_help = "The first learner is the baseline. One alone on a trace is set against `recorded`: what production served.
Where that has probabilities, each learner's own reward is estimated.

Examples:
  dollhouse compare worlds/family.json --days 60 --learner default --learner frequent
  dollhouse compare scenarios --learner oce --sweep epsilon=0,0.1,0.3
  dollhouse compare production.jsonl --learner 'exec:python3 candidate.py'
  dollhouse compare clicks.csv --columns action=item,reward=click,probability=p --learner uniform
  dollhouse compare week.jsonl --from monday-run --from friday-run --margin 0.01"
)]
pub(super) struct Compare {
    /// A world, a timeline, a trace, a log of a home or of decisions, or scenarios of cycles
    input: PathBuf,
    /// A learner; give it once for each
    #[arg(long, value_name = "LEARNER")]
    learner: Vec<String>,
    /// A stored model; give it once for each. They come after the learners
    #[arg(long, value_name = "PATH")]
    from: Vec<PathBuf>,
    /// Let stored models go on learning from a recording with probabilities, where they are otherwise frozen
    #[arg(long, requires = "from")]
    keep_learning: bool,
    /// Try each value of a setting in the last learner, in its place
    #[arg(long, value_name = "KEY=A,B,...")]
    sweep: Option<String>,
    /// Pass only if each is shown to score no more than this below the baseline
    #[arg(long, value_name = "SCORE", value_parser = share)]
    margin: Option<f64>,
    /// Repeats of each scenario of cycles
    #[arg(long, default_value_t = Strictness::default().repeats, value_name = "N", value_parser = value_parser!(u64).range(1..=1_000_000))]
    repeat: u64,
    /// Homes to simulate [default: the timeline's if it has several, or 10]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=1_000_000))]
    homes: Option<u64>,
    /// Days for each to live [default: the timeline's, or 365]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(Timeline::MAX_DAYS)))]
    days: Option<u32>,
    /// Write the results as a web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    setup: SetupFlags,
    #[command(flatten)]
    hints: HintFlags,
}

impl Compare {
    pub(super) fn execute(self) -> Result<Output, Error> {
        if self.input == Path::new("-") {
            return Err(Error::Usage("a comparison has an end, so its input must be a file".to_owned()));
        }
        terminal::check_outputs(
            [&self.html],
            self.from.iter().chain(&self.hints.rooms).chain([&self.input]).map(PathBuf::as_path),
        )?;
        let mut input = CompareOn::read(&self.input, self.hints.hints()?, self.repeat)?;
        if let CompareOn::Fleet(timeline) = &mut input {
            timeline.homes = self.homes.unwrap_or(if timeline.homes > 1 { timeline.homes } else { 10 });
            timeline.days = self.days.unwrap_or(timeline.days);
        } else if self.homes.is_some() || self.days.is_some() {
            return Err(Error::Usage(format!(
                "--homes and --days are for a world, and {} is not one",
                self.input.display()
            )));
        }
        let setups = self.setups(matches!(input, CompareOn::Recording(..)))?;
        let freezes = !self.from.is_empty() && !self.keep_learning && input.has_probabilities()?;
        let enter = |setup: Setup| match &setup.origin {
            Some(file) => Entrant {
                name: format!("{} from {}", setup.learner, file.display()),
                is_frozen: freezes,
                setup,
            },
            None => Entrant { name: setup.learner.to_string(), is_frozen: false, setup },
        };
        let entrants: Vec<Entrant> = setups.into_iter().map(enter).collect();
        let bar = progress::bar(Some(entrants.len() as u64));
        let compared = input.compare(&entrants, || bar.inc(1))?;
        bar.finish_and_clear();
        let (text, json, verdict) = comparison(&compared, self.margin);
        let page = || html::comparison(&compared, &self.input, self.margin, verdict);
        self.html.map_or(Ok(()), |path| terminal::write_file(&path, &page()))?;
        Ok(Output::judged(text, json, verdict).with_page(page))
    }

    fn setups(&self, is_on_a_recording: bool) -> Result<Vec<Setup>, Error> {
        // The model of a user's own learner needs that learner, which is the last that was given.
        let command = self.learner.last().map(String::as_str).filter(|it| Runtime::of(it) != Runtime::Rust);
        let setup = if is_on_a_recording { SetupFlags::with_any } else { SetupFlags::with };
        let create_setup = |flags: &SetupFlags, (learner, model): (Option<&str>, Option<&Path>)| {
            setup(flags, learner, model).or_else(|error| match (model, command) {
                (Some(_), Some(_)) => flags.with(command, model),
                _ => Err(error),
            })
        };
        let learners = self.learner.iter().map(|learner| (Some(learner.as_str()), None));
        let mut sources: Vec<_> =
            learners.chain(self.from.iter().map(|path| (None, Some(&**path)))).collect();
        let sweep = self.sweep.as_ref().map(|sweep| (sweep, sources.pop().unwrap_or_default()));
        let mut setups = sources
            .into_iter()
            .map(|source| create_setup(&self.setup, source))
            .collect::<Result<Vec<_>, _>>()?;
        if let Some((sweep, source)) = sweep {
            let malformed =
                || Error::Usage(format!("the sweep `{sweep}` has no values; write it as key=a,b,c"));
            let (key, values) = sweep.split_once('=').ok_or_else(malformed)?;
            for value in crate::learn::split_values(values) {
                setups.push(create_setup(&self.setup.add_setting(format!("{key}={value}")), source)?);
            }
        }
        if is_on_a_recording && matches!(&setups[..], [alone] if !alone.learner.is_recorded()) {
            setups.insert(0, Setup { learner: "recorded".parse()?, origin: None, ..setups[0].clone() });
        }
        if setups.len() < 2 {
            return Err(Error::Usage(
                "there is nothing to compare; give two of --learner and --from, or a --sweep".to_owned(),
            ));
        }
        Ok(setups)
    }
}
