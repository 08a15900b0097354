//! Runs several learners on the same situations with the same seeds, and pairs their scores.

mod chance;
mod gate;
mod lockstep;
mod off_policy;
mod reward_model;
mod scoreboard;

use std::path::{Path, PathBuf};
use std::time::Instant;

pub(crate) use self::gate::{Gate, Lead};
use self::lockstep::Lockstep;
pub(crate) use self::off_policy::OffPolicy;
use super::marks::{run_once, score};
use super::read_suite;
use crate::engine::Tally;
use crate::fleet::{Fleet, in_order, try_planted_settings};
use crate::format::{Account, Input, Scenario, Timeline};
use crate::guard::{GuardMode, Setup};
use crate::interrupt::check_interrupt;
use crate::logs::{Hints, Recording};
use crate::results::Outputs;
use crate::stats::{Mean, Parts};
use crate::words::tame;
use crate::words::words;
use crate::{Error, LearnerError, Problem};

/// What the learners are compared on.
pub(crate) enum CompareOn {
    Suite { scenarios: Vec<Scenario>, repeats: u64 },
    Fleet(Box<Timeline>),
    Recording(PathBuf, Box<Hints>),
}

/// A learner to compare.
pub(crate) struct Entrant {
    pub(crate) name: String,
    pub(crate) setup: Setup,
    pub(crate) is_frozen: bool,
}

pub(crate) struct Comparison {
    /// The first is the baseline.
    pub(crate) competitors: Vec<Competitor>,
    pub(crate) measure: Measure,
    /// What the scores are paired by, in the singular.
    pub(crate) unit: &'static str,
    /// How much evidence there is, and what more of it is counted in.
    pub(crate) size: (u64, &'static str),
    /// What was read, if it was a recording.
    pub(crate) account: Option<Account>,
}

words! {
    /// What the learners are judged by.
    pub(crate) enum Measure {
        Jaccard,
        Reward,
    }
}

#[derive(Default)]
pub(crate) struct Competitor {
    pub(crate) name: String,
    pub(crate) is_frozen: bool,
    pub(crate) is_recorded: bool,
    /// The scores in each home, repeat or period.
    pub(crate) units: Vec<Mean>,
    /// Of all its homes. For scenarios it has only the cycles.
    pub(crate) tally: Tally,
    pub(crate) scenarios: Vec<(String, Mean)>,
    pub(crate) reward: Option<Reward>,
    pub(crate) off_policy: Option<OffPolicy>,
    /// The baseline has none.
    pub(crate) lead: Option<Lead>,
    seconds: f64,
}

/// A learner's own mean reward, with its 95% interval.
#[derive(Clone, Copy)]
pub(crate) struct Reward {
    pub(crate) estimate: f64,
    pub(crate) low: f64,
    pub(crate) high: f64,
}

impl CompareOn {
    /// Reads a recording, a world, a timeline, or the scenarios of cycles under `path`.
    pub(crate) fn read(path: &Path, hints: Hints, repeats: u64) -> Result<Self, Error> {
        if hints.is_dsjson && !path.is_dir() || Recording::is_likely(path) {
            return Ok(Self::Recording(path.to_owned(), Box::new(hints)));
        }
        let suite = if path.is_dir() { read_suite(&[path])? } else { vec![Input::read(path)?] };
        let mut scenarios = Vec::new();
        for input in suite {
            match input {
                Input::Cycles(scenario) => scenarios.push(scenario),
                Input::Timeline(timeline) | Input::World(timeline) if !path.is_dir() => {
                    return Ok(Self::Fleet(Box::new(timeline)));
                }
                _ => {}
            }
        }
        if scenarios.is_empty() {
            return Err(Problem::new(
                path,
                None,
                "there is no scenario of cycles here",
                "compare on one timeline at a time",
            )
            .into());
        }
        Ok(Self::Suite { scenarios, repeats })
    }

    /// Whether it is a recording that gives the probability of anything that it served.
    pub(crate) fn has_probabilities(&self) -> Result<bool, Error> {
        match self {
            Self::Recording(path, hints) => Recording::open(path, hints)?.has_probabilities(),
            Self::Suite { .. } | Self::Fleet(_) => Ok(false),
        }
    }

    /// Calls `progress` as each learner is done, unless they all go together.
    pub(crate) fn compare(&self, entrants: &[Entrant], progress: impl Fn()) -> Result<Comparison, Error> {
        let setups: Vec<Setup> = entrants.iter().map(Entrant::setup).collect();
        let each = |run: &dyn Fn(&Setup) -> Result<Competitor, Error>| {
            let run = |setup| match run(setup) {
                Err(Error::Learner(error)) => Err(naming(setup)(error).into()),
                outcome => outcome.inspect(|_| progress()),
            };
            setups.iter().map(run).collect::<Result<Vec<_>, _>>()
        };
        let mut comparison = match self {
            Self::Suite { scenarios, repeats } => Comparison::of_units(
                each(&|setup| Competitor::on_suite(setup, scenarios, *repeats))?,
                "repeat",
                (*repeats, "repeat"),
            ),
            Self::Fleet(timeline) => {
                let competitors = each(&|setup| Competitor::on_fleet(setup, timeline))?;
                match timeline.homes {
                    1 => Comparison::of_units(competitors, "period", (timeline.days.into(), "day")),
                    homes => Comparison::of_units(competitors, "home", (homes, "home")),
                }
            }
            Self::Recording(path, hints) => Comparison::on_recording(&setups, path, hints)?,
        };
        for (competitor, entrant) in comparison.competitors.iter_mut().zip(entrants) {
            competitor.name.clone_from(&entrant.name);
            (competitor.is_frozen, competitor.is_recorded) =
                (entrant.is_frozen, entrant.setup.learner.is_recorded());
            if let Some(lead) = &mut competitor.lead {
                lead.is_the_baseline = entrant.name == entrants[0].name;
            }
        }
        Ok(comparison)
    }
}

impl Entrant {
    fn setup(&self) -> Setup {
        let learner = if self.is_frozen { self.setup.learner.frozen() } else { self.setup.learner.clone() };
        Setup { learner, guard: self.setup.guard.or(Some(GuardMode::Off)), ..self.setup.clone() }
    }
}

impl Comparison {
    /// Nothing, for the baseline.
    pub(crate) fn gate(&self, competitor: &Competitor, margin: f64) -> Option<Gate> {
        Some(competitor.lead?.gate(margin, self.size.0, self.size.1 == self.unit))
    }

    /// Of learners that were each run alone, on the same homes or repeats.
    fn of_units(mut competitors: Vec<Competitor>, unit: &'static str, size: (u64, &'static str)) -> Self {
        let (base, others) = competitors.split_first_mut().expect("there are two at least");
        // A scenario's cycles are no sample of anything, and its tally scores none.
        let cycles = Some(base.tally.jaccard.count).filter(|&it| it > 0.0);
        for competitor in others {
            let differences = Parts::of_differences(&competitor.units, &base.units);
            let difference = if unit == "home" { differences.mean_of_sample() } else { differences.mean() };
            competitor.lead = Some(Lead::of_units(difference, cycles));
        }
        Self { competitors, measure: Measure::Jaccard, unit, size, account: None }
    }

    fn on_recording(setups: &[Setup], path: &Path, hints: &Hints) -> Result<Self, Error> {
        let mut recording = Recording::open(path, hints)?;
        if setups.iter().any(|setup| setup.learner.is_recorded()) {
            recording.insist_on_served(path)?;
        }
        if let Recording::Trace(reader) = &mut recording {
            reader.hold_at_most(Lockstep::MAX_HOMES);
        }
        let mut lockstep = Lockstep::new(setups);
        recording.feed(|record| check_interrupt().and_then(|()| Ok(lockstep.take(record)?)))?;
        lockstep.finish();
        let Lockstep { scoreboard, tallies, latencies, .. } = lockstep;
        for (tally, setup) in tallies.iter().zip(setups) {
            tally.check_learner().map_err(naming(setup))?;
        }
        let measure = scoreboard.measure(tallies[0].has_only_acceptance());
        let competitor = |(at, tally): (usize, Tally)| Competitor {
            units: scoreboard.periods(at),
            tally,
            reward: scoreboard.reward(at),
            off_policy: scoreboard.off_policy(at),
            lead: (at > 0).then(|| scoreboard.lead(at, measure)),
            seconds: latencies[at].total().as_secs_f64(),
            ..Competitor::default()
        };
        Ok(Self {
            competitors: tallies.into_iter().enumerate().map(competitor).collect(),
            measure,
            unit: if measure == Measure::Reward { "cycle" } else { "period" },
            size: (scoreboard.cycles(), "cycle"),
            account: Some(recording.account().clone()),
        })
    }
}

impl Competitor {
    /// Its mean Jaccard similarity, unless too many answers gave none.
    pub(crate) fn score(&self) -> Option<f64> {
        self.units.iter().copied().sum::<Mean>().get().filter(|_| !self.tally.has_only_acceptance())
    }

    pub(crate) fn cycles_per_second(&self) -> Option<f64> {
        (self.seconds > 0.0 && !self.is_recorded).then(|| self.tally.cycles as f64 / self.seconds)
    }

    fn on_fleet(setup: &Setup, timeline: &Timeline) -> Result<Self, Error> {
        let (mut competitor, mut rewards) = (Self::default(), Vec::new());
        let outputs = &Outputs::default();
        try_planted_settings(setup, timeline)?;
        let fleet = Fleet { setup, timeline, outputs, movement_log: None };
        fleet.run(
            timeline.first_home,
            |id| id < timeline.first_home + timeline.homes,
            |home| {
                check_interrupt()?;
                let (tally, is_alone) = (&home.totals.tally, timeline.homes == 1);
                tally.check_learner()?;
                competitor.units.extend(if is_alone { tally.curve.periods() } else { vec![tally.jaccard] });
                rewards.extend(if is_alone {
                    tally.acceptance_curve.periods()
                } else {
                    vec![tally.answers.rewards]
                });
                competitor.tally.absorb(tally);
                Ok(())
            },
        )?;
        competitor.seconds = outputs.live.latency().total().as_secs_f64();
        let parts = Parts::of(&rewards);
        let rewards = if timeline.homes == 1 { parts.mean() } else { parts.mean_of_sample() };
        Ok(Self { reward: Reward::of(rewards, rewards.interval_from(0.0)), ..competitor })
    }

    fn on_suite(setup: &Setup, scenarios: &[Scenario], repeats: u64) -> Result<Self, Error> {
        let mut competitor = Self { units: vec![Mean::default(); repeats as usize], ..Self::default() };
        for Scenario { name, steps, .. } in scenarios {
            let mut scores = Mean::default();
            let timed = |repeat| {
                let began = Instant::now();
                run_once(setup, steps, repeat).map(|attempt| (attempt, began.elapsed()))
            };
            in_order(0..repeats, timed, |repeat, (attempt, time)| {
                for it in [&mut scores, &mut competitor.units[repeat as usize]] {
                    it.add_all(score(steps, &attempt.answers).into_iter().collect());
                }
                competitor.tally.cycles += attempt.cycles;
                competitor.seconds += time.as_secs_f64();
                Ok(())
            })?;
            competitor.scenarios.push((name.clone(), scores));
        }
        Ok(competitor)
    }
}

impl Reward {
    fn of(rewards: Mean, interval: Option<[f64; 2]>) -> Option<Self> {
        let [low, high] = interval?;
        Some(Self { estimate: rewards.get()?, low, high })
    }
}

/// For `map_err`. Of several learners, the reader must be told which one failed.
fn naming(setup: &Setup) -> impl Fn(LearnerError) -> LearnerError {
    |error| LearnerError {
        cause: format!("`{}`, {}", tame(&setup.learner.to_string()), error.cause),
        ..error
    }
}
