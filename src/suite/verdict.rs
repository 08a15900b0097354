//! Runs scenarios to verdicts, and says of a failure where it came from.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::marks::{Marks, exams, mark, run_once};
use super::settled_by_rewards::settled_by_rewards;
use crate::assembly::Assembly;
use crate::engine::Verdict;
use crate::fleet::{in_order, simulate_plainly};
use crate::format::{Expect, Input, Role, Scenario, Timeline, find_files};
use crate::guard::Setup;
use crate::interrupt::check_interrupt;
use crate::results::{Summary, command_line};
use crate::stats::Mean;
use crate::words::tame;
use crate::{Error, LearnerError, Problem};

/// Leaving out each of a long scenario's lessons would take too long, so only the last are tried.
const MAX_SUSPECTS: usize = 40;
const MAX_REPEATS_PER_SUSPECT: u64 = 30;
const MAX_MISSES_SHOWN: usize = 5;

/// How one scenario came out.
#[derive(Debug)]
#[non_exhaustive]
pub struct TestResult {
    /// The scenario's name.
    pub name: String,
    /// Its file.
    pub path: PathBuf,
    /// Pass, fail or inconclusive.
    pub verdict: Verdict,
    /// The mean score over the repeats. For a timeline, the share of its expectations that held.
    pub score: Option<f64>,
    pub(crate) details: Details,
    /// The command that runs it again.
    pub(crate) command: String,
    pub(crate) elapsed: Duration,
}

#[derive(Debug)]
pub(crate) enum Details {
    Cycles { marks: Box<Marks>, pass: f64, misses: Vec<Miss> },
    Timeline(Box<Summary>),
}

/// An exam that went wrong.
#[derive(Debug)]
pub(crate) struct Miss {
    /// Its place among the cycles, from 1, and its line.
    pub(crate) cycle: (usize, Option<usize>),
    pub(crate) wanted: Expect,
    /// The wrong proposals, the commonest first.
    pub(crate) proposed: Vec<(Assembly, u64)>,
    /// The lesson without which the score rises most, and by how much.
    pub(crate) blame: Option<((usize, Option<usize>), f64)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Strictness {
    pub(crate) repeats: u64,
    /// Whether one wrong proposal fails a scenario.
    pub(crate) is_strict: bool,
}

impl Default for Strictness {
    fn default() -> Self {
        Self { repeats: 100, is_strict: false }
    }
}

pub(crate) fn test_one(setup: &Setup, input: &Input, strictness: Strictness) -> Result<TestResult, Error> {
    let (name, result) = match input {
        Input::Cycles(scenario) => (&scenario.name, test_cycles(setup, scenario, strictness)),
        Input::Timeline(timeline) | Input::World(timeline) => {
            (&timeline.name, test_timeline(setup, timeline))
        }
    };
    result.map_err(|error| match error {
        Error::Learner(it) => {
            LearnerError { cause: format!("in `{}`: {}", tame(name), it.cause), ..it }.into()
        }
        other => other,
    })
}

fn test_timeline(setup: &Setup, timeline: &Timeline) -> Result<TestResult, Error> {
    let summary = simulate_plainly(setup, timeline)?;
    summary.check_learner()?;
    check_interrupt()?;
    Ok(TestResult::of_timeline(timeline, summary))
}

pub(crate) fn test_cycles(
    setup: &Setup,
    scenario: &Scenario,
    strictness: Strictness,
) -> Result<TestResult, Error> {
    let began = Instant::now();
    let marks = mark(setup, &scenario.steps, 0..strictness.repeats)?;
    let mut verdict = strictness.verdict(&marks, scenario.pass);
    if verdict == Verdict::Fail
        && setup.learner.learns_from_rewards()?
        && !is_to_blame(setup, scenario, strictness)?
    {
        verdict = Verdict::Inconclusive;
    }
    let misses = if verdict == Verdict::Fail { misses(setup, scenario, &marks)? } else { Vec::new() };
    let mut flags = vec!["--repeat".to_owned(), strictness.repeats.to_string()];
    flags.extend(strictness.is_strict.then(|| "--strict".to_owned()));
    Ok(TestResult {
        name: scenario.name.clone(),
        path: scenario.path.clone(),
        verdict,
        score: marks.score.get(),
        details: Details::Cycles { marks: Box::new(marks), pass: scenario.pass, misses },
        command: command_line(setup, "test", Some(&scenario.path), &flags),
        elapsed: began.elapsed(),
    })
}

/// Whether a learner that has failed `scenario` on rewards alone also fails those of its exams that rewards settle.
fn is_to_blame(setup: &Setup, scenario: &Scenario, strictness: Strictness) -> Result<bool, Error> {
    let fair = settled_by_rewards(&scenario.steps);
    if fair.len() == scenario.steps.len() || exams(&fair).next().is_none() {
        return Ok(fair.len() == scenario.steps.len());
    }
    Ok(strictness.verdict(&mark(setup, &fair, 0..strictness.repeats)?, scenario.pass) == Verdict::Fail)
}

fn misses(setup: &Setup, scenario: &Scenario, marks: &Marks) -> Result<Vec<Miss>, Error> {
    let mut missed: Vec<_> = exams(&scenario.steps).filter(|(at, ..)| marks.exams[at].misses > 0).collect();
    missed.sort_by_key(|(at, ..)| std::cmp::Reverse(marks.exams[at].misses));
    let place = |at: usize| (at + 1, scenario.steps[at].line);
    let miss = |(at, _, wanted): (usize, _, &Expect)| {
        let mut proposed: Vec<_> = marks.exams[&at].wrong.clone().into_iter().collect();
        proposed.sort_by_key(|&(_, times)| std::cmp::Reverse(times));
        let blame =
            blame(setup, scenario, at, wanted, (marks.score.count as u64).min(MAX_REPEATS_PER_SUSPECT))?;
        Ok(Miss {
            cycle: place(at),
            wanted: wanted.clone(),
            proposed,
            blame: blame.map(|(at, gain)| (place(at), gain)),
        })
    };
    missed.into_iter().take(MAX_MISSES_SHOWN).map(miss).collect()
}

/// Leaves out each lesson before exam `exam` in turn, on the same seeds, and finds the one that it does best without.
fn blame(
    setup: &Setup,
    scenario: &Scenario,
    exam: usize,
    wanted: &Expect,
    repeats: u64,
) -> Result<Option<(usize, f64)>, Error> {
    const LEAST_GAIN: f64 = 0.1;
    let lessons: Vec<usize> =
        (0..exam).filter(|&at| matches!(scenario.steps[at].role, Role::Lesson { .. })).collect();
    let score_without = |left_out: Option<usize>| -> Result<f64, Error> {
        let steps = || {
            lessons.iter().chain([&exam]).filter(|&&at| Some(at) != left_out).map(|&at| &scenario.steps[at])
        };
        let mut score = Mean::default();
        in_order(
            0..repeats,
            |repeat| run_once(setup, steps(), repeat),
            |_, attempt| {
                for answer in &attempt.answers {
                    score.add(wanted.score(&answer.assembly));
                }
                Ok(())
            },
        )?;
        Ok(score.get().unwrap_or(0.0))
    };
    let whole = score_without(None)?;
    let suspects =
        lessons.iter().rev().take(MAX_SUSPECTS).map(|&at| Ok((at, score_without(Some(at))? - whole)));
    let gains = suspects.collect::<Result<Vec<_>, Error>>()?;
    Ok(gains.into_iter().filter(|&(_, gain)| gain >= LEAST_GAIN).max_by(|a, b| a.1.total_cmp(&b.1)))
}

impl TestResult {
    pub(crate) fn of_timeline(timeline: &Timeline, summary: Summary) -> Self {
        let verdicts = summary.totals.outcomes.iter().map(|outcome| outcome.verdict());
        let judged = verdicts.filter(|&it| it != Verdict::Inconclusive);
        Self {
            name: timeline.name.clone(),
            path: timeline.path.clone().unwrap_or_default(),
            verdict: summary.verdict().unwrap_or(Verdict::Inconclusive),
            score: judged.map(|verdict| f64::from(verdict == Verdict::Pass)).collect::<Mean>().get(),
            command: summary.command(None),
            elapsed: summary.totals.elapsed,
            details: Details::Timeline(Box::new(summary)),
        }
    }
}

impl Marks {
    /// The links, confusions and confidences of all these scenarios together.
    pub(crate) fn of_all(results: &[TestResult]) -> Self {
        let mut all = Self::default();
        for result in results {
            if let Details::Cycles { marks, .. } = &result.details {
                all.absorb(marks);
            }
        }
        all
    }
}

impl Strictness {
    pub(super) fn verdict(self, marks: &Marks, pass: f64) -> Verdict {
        match marks.score.get() {
            None => Verdict::Inconclusive,
            Some(_) if self.is_strict && marks.misses() > 0 => Verdict::Fail,
            // A mean of thirds and fifths can fall a rounding error short of what it equals.
            Some(score) if score >= pass - 1e-9 => Verdict::Pass,
            Some(_) => Verdict::Fail,
        }
    }
}

/// Reads every scenario under `paths`, and reports the faults of all of them at once.
pub(crate) fn read_suite(paths: &[impl AsRef<Path>]) -> Result<Vec<Input>, Error> {
    let (mut suite, mut problems) = (Vec::new(), Vec::new());
    for file in find_files(paths, &["json", "jsonc"])? {
        match Input::read(&file) {
            Ok(Input::World(_)) if paths.iter().any(|path| path.as_ref() == file) => {
                problems.push(Problem::new(
                    &file,
                    None,
                    "this is a world, which expects nothing",
                    "use `dollhouse run`",
                ));
            }
            Ok(Input::World(_)) => {}
            Ok(scenario) => suite.push(scenario),
            Err(Error::Input(found)) => problems.extend(found),
            Err(error) => return Err(error),
        }
    }
    if suite.is_empty() && problems.is_empty() {
        let empty = |path: &_| {
            Problem::new(
                AsRef::as_ref(path),
                None,
                "there is no scenario here",
                "name .json scenarios, or a folder of them",
            )
        };
        problems.extend(paths.iter().map(empty));
    }
    if problems.is_empty() { Ok(suite) } else { Err(Error::Input(problems)) }
}
