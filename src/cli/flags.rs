//! The flags that many commands share.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytesize::ByteSize;
use clap::Args;

use super::terminal;
use crate::Error;
use crate::format::{Calendar, DateOrder};
use crate::guard::{Budget, GuardMode, Setup};
use crate::learn::{LearnerSpec, Runtime};
use crate::logs::{Hints, Naming, RoomMap};
use crate::monitor::Threshold;
use crate::store::StoredModels;
use crate::words::tame;

/// Picks one learner.
#[derive(Args)]
#[command(next_help_heading = "Learner")]
pub(super) struct LearnerFlags {
    /// default, oce, frequent, last-used, home-assistant, bandit, random, uniform or rules, with :key=value,... if need be; py:module:Class; 'exec:COMMAND ARGS'; or, on a trace, recorded
    #[arg(long, value_name = "LEARNER")]
    pub(super) learner: Option<String>,
    /// Begin from a snapshot, the last model in a run directory, or a model file of your learner's own
    #[arg(long, value_name = "PATH")]
    pub(super) from: Option<PathBuf>,
    #[command(flatten)]
    pub(super) setup: SetupFlags,
}

/// All that makes a setup but the choice of learner.
#[derive(Args, Clone)]
pub(super) struct SetupFlags {
    /// Give the learner a setting
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Seconds that a learner in another process may take over one reply [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The same seed gives the same result
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// on, watch (only report) or off [default: on for homes and traces, off where a learner is judged alone]
    #[arg(long, value_name = "MODE", help_heading = "Guard")]
    guard: Option<GuardMode>,
    /// The budget of false warnings for each home-year; that of false rollbacks is a hundredth of it
    #[arg(long, default_value_t = 1.0, value_name = "N", value_parser = positive, help_heading = "Guard")]
    false_alarms: f64,
    /// Also warn when a recent measure passes a level, as in 'jaccard<0.7' or 'group-gap>0.1'
    #[arg(long, value_name = "THRESHOLD", help_heading = "Guard")]
    alert_if: Vec<Threshold>,
}

/// Says how to read a log or a trace, where it does not speak for itself.
#[derive(Args)]
#[command(next_help_heading = "Logs and traces")]
pub(super) struct HintFlags {
    /// Name a CSV's columns by heading or number: time, date, end, device, state, room, kind, user; or for decisions action, reward, probability, context
    #[arg(long, value_name = "WHAT=HEADING,...", value_delimiter = ',')]
    columns: Vec<Naming>,
    /// A map of devices to rooms: a line for each, such as M001,kitchen or light.den_*,den
    #[arg(long, value_name = "FILE")]
    pub(super) rooms: Option<PathBuf>,
    /// day-first, month-first or year-first, where dates such as 01/02/2026 do not show it
    #[arg(long, value_name = "ORDER")]
    dates: Option<DateOrder>,
    /// The home's time zone, such as Europe/Oslo or +01:00 [default: Home Assistant's own, or else times as they are written]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    zone: Option<String>,
    /// How soon a person must undo an automation's act for that to be a correction [default: 2m]
    #[arg(long, value_name = "TIME", value_parser = undo_window)]
    undo_within: Option<Duration>,
    /// Read it as a Vowpal Wabbit decision log, even if its first lines do not show that
    #[arg(long)]
    dsjson: bool,
    /// The worst reward and the best in a log of decisions [default: 0,1]
    #[arg(long, value_name = "WORST,BEST", value_parser = range, allow_hyphen_values = true)]
    reward_range: Option<[f64; 2]>,
    /// Count a trace's bad lines and go on, as a live stream does
    #[arg(long)]
    skip_bad_lines: bool,
}

impl LearnerFlags {
    pub(super) fn setup(&self) -> Result<Setup, Error> {
        self.setup.with(self.learner.as_deref(), self.from.as_deref())
    }

    /// For a job on a recording, where the learner may be `recorded`.
    pub(super) fn setup_for_a_recording(&self) -> Result<Setup, Error> {
        self.setup.with_any(self.learner.as_deref(), self.from.as_deref())
    }
}

impl HintFlags {
    pub(super) fn hints(&self) -> Result<Hints, Error> {
        let zone = |name: &String| {
            Calendar::zone(name).ok_or_else(|| {
                Error::Usage(format!("there is no time zone `{name}`; write it as in Europe/Oslo or +01:00"))
            })
        };
        let columns: Vec<String> = self.columns.iter().map(Naming::to_string).collect();
        let given = [
            ("--columns", Some(columns.join(",")).filter(|it| !it.is_empty())),
            ("--rooms", self.rooms.as_ref().map(|path| path.display().to_string())),
            ("--dates", self.dates.map(|order| order.to_string())),
            ("--zone", self.zone.clone()),
            ("--undo-within", self.undo_within.map(|it| format!("{}s", it.as_secs_f64()))),
            ("--reward-range", self.reward_range.map(|[worst, best]| format!("{worst},{best}"))),
        ];
        Ok(Hints {
            columns: self.columns.clone(),
            rooms: self.rooms.as_deref().map(RoomMap::read).transpose()?.unwrap_or_default(),
            dates: self.dates,
            skips_bad_lines: self.skip_bad_lines,
            is_dsjson: self.dsjson,
            undo_within: self.undo_within,
            reward_range: self.reward_range,
            zone: self.zone.as_ref().map(zone).transpose()?,
            arguments: given
                .into_iter()
                .filter_map(|(flag, value)| Some([flag.to_owned(), value?]))
                .flatten()
                .chain(self.skip_bad_lines.then(|| "--skip-bad-lines".to_owned()))
                .chain(self.dsjson.then(|| "--dsjson".to_owned()))
                .collect(),
        })
    }
}

impl SetupFlags {
    /// These flags with one more `--set`, which overrides the others.
    pub(super) fn add_setting(&self, assignment: String) -> Self {
        Self { set: [&self.set[..], &[assignment]].concat(), ..self.clone() }
    }

    /// A setup for this learner, or else for the one whose model it begins `from`, or else for the default.
    pub(super) fn with(&self, learner: Option<&str>, from: Option<&Path>) -> Result<Setup, Error> {
        let setup = self.with_any(learner, from)?;
        let refusal = || {
            Error::Usage(
                "`recorded` is what a trace says was served, so it is for `replay` and `compare` on one"
                    .to_owned(),
            )
        };
        if setup.learner.is_recorded() { Err(refusal()) } else { Ok(setup) }
    }

    /// The same, but it may be `recorded`.
    pub(super) fn with_any(&self, learner: Option<&str>, from: Option<&Path>) -> Result<Setup, Error> {
        let stored = from.map(|path| StoredModels::pick(path, learner)).transpose()?;
        let name = match (learner, &stored) {
            (Some(name), _) => name,
            // A file must never decide which program is run, or have itself unpickled.
            (None, Some((file, snapshot))) if Runtime::of(&snapshot.info.learner) != Runtime::Rust => {
                let (file, learner) = (file.display(), tame(&snapshot.info.learner));
                return Err(Error::Usage(format!(
                    "{file} is the model of `{learner}`; if you trust that learner and this file, give it with --learner"
                )));
            }
            (None, Some((_, snapshot))) => &snapshot.info.learner,
            (None, None) => "default",
        };
        let learner = LearnerSpec::parse(name, self.timeout.unwrap_or(LearnerSpec::TIMEOUT))?;
        let mut learner = self.set.iter().try_fold(learner, |learner, assignment| learner.set(assignment))?;
        if let Some((file, snapshot)) = &stored {
            if learner.runtime() != Runtime::of(&snapshot.info.learner) {
                let (file, owner) = (file.display(), tame(&snapshot.info.learner));
                return Err(Error::Usage(format!("{file} is the model of another learner, `{owner}`")));
            }
            learner = learner.beginning_from(snapshot.bytes()?, &snapshot.info.settings);
        }
        if self.timeout.is_some() && learner.runtime() == Runtime::Python {
            terminal::warn(
                "--timeout cannot stop a learner in this process; for that, \
                 use 'exec:python3 -m dollhouse.serve module:Class'",
            );
        }
        learner.try_out()?;
        let budget = Budget { false_alarms: self.false_alarms, thresholds: self.alert_if.clone() };
        Ok(Setup {
            learner,
            seed: self.seed,
            guard: self.guard,
            budget,
            origin: stored.map(|(file, _)| file),
        })
    }
}

pub(super) fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|number| (1e-6..=1e6).contains(number))
        .ok_or("give a number from a millionth to a million")
}

/// Seconds, with or without a unit such as `ms` or `m`.
pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let with_unit = || {
        text.parse::<jiff::SignedDuration>().ok().filter(|it| it.is_positive()).map(|it| it.unsigned_abs())
    };
    positive(text)
        .map(Duration::from_secs_f64)
        .or_else(|_| with_unit().ok_or("give seconds above 0, or a time such as 500ms or 2m"))
}

/// A time with its unit, since a night cut to eight seconds is a night lost.
pub(super) fn period(text: &str) -> Result<Duration, &'static str> {
    seconds(text)
        .ok()
        .filter(|_| text.parse::<f64>().is_err())
        .ok_or("give a time with its unit, such as 8h, 30m or 90s")
}

fn undo_window(text: &str) -> Result<Duration, &'static str> {
    let window = period(text).ok().filter(|it| (1..=3_600).contains(&it.as_secs()));
    window.ok_or("give a time from 1s to 1h, such as 30s or 10m")
}

/// Bytes. A bare 500 was surely not meant as so few.
pub(crate) fn memory(text: &str) -> Result<usize, &'static str> {
    let size = text.parse::<ByteSize>().ok().filter(|&size| size >= ByteSize::mb(1));
    size.map(|it| it.as_u64().try_into().unwrap_or(usize::MAX))
        .ok_or("give 1MB or more, with its unit, as in 500MB or 2GB")
}

/// An address, or a port alone for one on this machine.
pub(crate) fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let local = || {
        text.strip_prefix("localhost")
            .unwrap_or(text)
            .trim_start_matches(':')
            .parse()
            .map(|port| (Ipv4Addr::LOCALHOST, port).into())
    };
    text.parse().or_else(|_| local()).map_err(|_| "give an address such as 127.0.0.1:9464, or a port")
}

pub(super) fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number| (0.0..=1.0).contains(number)).ok_or("give a number from 0 to 1")
}

fn range(text: &str) -> Result<[f64; 2], &'static str> {
    let number = |text: &str| text.trim().parse().ok().filter(|it: &f64| it.is_finite());
    let ends = text.split_once(',').and_then(|(worst, best)| Some([number(worst)?, number(best)?]));
    ends.filter(|[worst, best]| worst != best).ok_or("give two different numbers, as in 1,5")
}
