//! Takes a learner through a scenario of cycles, once or many times, and marks its answers.

use std::collections::{BTreeMap, BTreeSet};

use crate::Error;
use crate::assembly::{Assembly, Name, Situation};
use crate::engine::{Grader, Observer, Scripted, Tries};
use crate::fleet::in_order;
use crate::format::{Expect, Role, Step};
use crate::guard::{GuardMode, GuardedLearner, Setup};
use crate::interrupt::check_interrupt;
use crate::learn::Proposal;
use crate::monitor::LinkCounts;
use crate::stats::Mean;

/// The most different wrong proposals that are kept for one cycle.
const MAX_WRONG: usize = 64;
/// A learner that lives on rewards has to explore, so its answer in an exam is the commonest of this many.
const PROPOSALS_OF_AN_EXPLORER: usize = 15;

/// The marks of many repeats.
#[derive(Clone, Debug, Default)]
pub(crate) struct Marks {
    /// Each repeat's mean score.
    pub(crate) score: Mean,
    /// By the exam's place among the cycles.
    pub(crate) exams: BTreeMap<usize, ExamMarks>,
    pub(crate) links: LinkCounts,
    /// How often each provider was proposed where each was wanted. `None` is unbound.
    pub(crate) confusion: BTreeMap<(Option<&'static str>, Option<&'static str>), u64>,
    /// Wrong and right proposals, in tenths of confidence.
    pub(crate) confidence: [[u64; 2]; 10],
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ExamMarks {
    pub(crate) score: Mean,
    pub(crate) wrong: BTreeMap<Assembly, u64>,
    pub(crate) misses: u64,
}

/// One repeat of a scenario.
pub(super) struct Attempt {
    /// What was served in each exam, in order.
    pub(super) answers: Vec<Proposal>,
    pub(super) cycles: u64,
}

pub(super) fn run_once<'a>(
    setup: &Setup,
    steps: impl IntoIterator<Item = &'a Step>,
    repeat: u64,
) -> Result<Attempt, Error> {
    let mut learner = GuardedLearner::start(setup, repeat, GuardMode::Off)?;
    let (mut grader, mut answers) = (Grader::new(setup, repeat), Vec::new());
    for step in steps {
        let proposal = take_step(step, setup.home_seed(repeat), &mut learner, &mut grader)?;
        if let Role::Exam(_) = step.role {
            answers.push(proposal);
        }
    }
    grader.tally.check_learner()?;
    Ok(Attempt { answers, cycles: learner.clock.now.cycle })
}

/// Takes `learner` through `step` in the way that is fair to it. Returns its answer to an exam, or what it proposed
/// before a lesson.
pub(super) fn take_step(
    step: &Step,
    dice: u64,
    learner: &mut GuardedLearner,
    observer: &mut impl Observer,
) -> Result<Proposal, Error> {
    check_interrupt()?;
    if learner.live.learner.learns_from_rewards() {
        if let Role::Exam(_) = step.role {
            let proposals =
                (0..PROPOSALS_OF_AN_EXPLORER).map(|_| Scripted::play(step, dice, learner, observer));
            return Ok(commonest(proposals.collect::<Result<_, _>>()?));
        }
        if let Some(tries) = Tries::of(step, dice) {
            return Ok(tries.play(learner, observer)?);
        }
    }
    Ok(Scripted::play(step, dice, learner, observer)?)
}

fn commonest(proposals: Vec<Proposal>) -> Proposal {
    let times = |one: &&Proposal| proposals.iter().filter(|it| it.assembly == one.assembly).count();
    proposals.iter().max_by_key(times).cloned().unwrap_or_default()
}

pub(super) fn mark(setup: &Setup, steps: &[Step], repeats: std::ops::Range<u64>) -> Result<Marks, Error> {
    let mut marks = Marks::default();
    in_order(
        repeats,
        |repeat| run_once(setup, steps, repeat),
        |_, attempt| {
            marks.add(steps, &attempt.answers);
            Ok(())
        },
    )?;
    Ok(marks)
}

/// The exams among `steps`, each with its place.
pub(super) fn exams(steps: &[Step]) -> impl Iterator<Item = (usize, &Situation, &Expect)> {
    steps.iter().enumerate().filter_map(|(at, step)| match &step.role {
        Role::Exam(expect) => Some((at, &step.situation, expect)),
        Role::Lesson { .. } => None,
    })
}

/// One repeat's mean score, if it had any exam.
pub(super) fn score(steps: &[Step], answers: &[Proposal]) -> Option<f64> {
    exams(steps)
        .zip(answers)
        .map(|((_, _, expect), answer)| expect.score(&answer.assembly))
        .collect::<Mean>()
        .get()
}

impl Marks {
    pub(crate) fn misses(&self) -> u64 {
        self.exams.values().map(|exam| exam.misses).sum()
    }

    /// The share of proposals that were right.
    pub(crate) fn exact(&self) -> Option<f64> {
        let proposals = self.score.count * self.exams.len() as f64;
        (proposals > 0.0).then(|| 1.0 - self.misses() as f64 / proposals)
    }

    /// The rows of the confusion matrix: every provider, or past `most` only those that were confused.
    pub(crate) fn providers(&self, most: usize) -> BTreeSet<Option<&'static str>> {
        let ends = |only_confused: bool| -> BTreeSet<_> {
            let pairs =
                self.confusion.keys().filter(|(wanted, proposed)| !only_confused || wanted != proposed);
            pairs.flat_map(|&(wanted, proposed)| [wanted, proposed]).collect()
        };
        Some(ends(false)).filter(|all| all.len() <= most).unwrap_or_else(|| ends(true))
    }

    /// Adds another scenario's links, confusions and confidences.
    pub(super) fn absorb(&mut self, other: &Self) {
        self.links.add_all(other.links);
        for (&pair, count) in &other.confusion {
            *self.confusion.entry(pair).or_default() += count;
        }
        for (all, more) in self.confidence.as_flattened_mut().iter_mut().zip(other.confidence.as_flattened())
        {
            *all += more;
        }
    }

    fn add(&mut self, steps: &[Step], answers: &[Proposal]) {
        self.score.add_all(score(steps, answers).into_iter().collect());
        for ((at, situation, expect), Proposal { assembly: proposal, confidence, .. }) in
            exams(steps).zip(answers)
        {
            let (exam, is_right) = (self.exams.entry(at).or_default(), expect.is_met(proposal));
            exam.score.add(expect.score(proposal));
            exam.misses += u64::from(!is_right);
            if !is_right && (exam.wrong.len() < MAX_WRONG || exam.wrong.contains_key(proposal)) {
                *exam.wrong.entry(proposal.clone()).or_default() += 1;
            }
            if let Some(confidence) = confidence {
                self.confidence[((confidence * 10.0) as usize).min(9)][usize::from(is_right)] += 1;
            }
            let Some(wanted) = expect.nearest(proposal) else { continue };
            self.links.add_all(LinkCounts::of(proposal, wanted, 1.0));
            for need in situation.scene.needs() {
                let provider = |of: &Assembly| {
                    of.links().iter().find(|&&link| need.is_met_by(link)).map(|link| Name::as_str(link.to))
                };
                *self.confusion.entry((provider(wanted), provider(proposal))).or_default() += 1;
            }
        }
    }
}
