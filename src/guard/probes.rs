//! Requests that the live model has answered. Asking them again tells a bad request from a broken model.

use rustc_hash::FxHashSet;

use super::GuardedLearner;
use crate::LearnerError;
use crate::assembly::{Lesson, Situation, Value};
use crate::error::FailureKind;
use crate::learn::Learner;

const RECENT_PROBE_COUNT: usize = 3;
const VARIED_PROBE_COUNT: usize = 64;
/// How often one probe is asked, so that a learner that fails at random is not taken for a broken one.
const ATTEMPT_COUNT: usize = 5;

#[derive(Default)]
pub(super) struct Probes {
    requests: Vec<Probe>,
    /// A lesson that it has learned, with its cycle and seed. It is included only while lessons are failing.
    lesson: Option<(Lesson, u64, u64)>,
}

struct Probe {
    situation: Situation,
    cycle: u64,
    seed: u64,
}

/// How many of its attempts a probe must pass.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Required {
    /// For the current model, which is presumed sound.
    AnyAttempt,
    /// For a model that would replace it.
    EveryAttempt,
}

#[derive(Default)]
pub(super) struct ProbeResult {
    pub(super) passed_count: usize,
    /// The latest cycle among the probes that failed, with that probe's error.
    pub(super) regression: Option<(u64, LearnerError)>,
    /// The error that destroyed the learner, if any did.
    pub(super) fatal_error: Option<LearnerError>,
}

impl GuardedLearner {
    /// The latest requests that were answered, with no two alike in user, components and words.
    pub(super) fn select_varied_probes(&self) -> Probes {
        let mut seen = FxHashSet::default();
        let is_new = |(_, situation): &(u64, &Situation)| {
            let words = situation.context.iter().filter_map(|(_, value)| match value {
                Value::Text(word) => Some(word),
                _ => None,
            });
            seen.insert((situation.user, situation.scene.key(), Vec::from_iter(words)))
        };
        let varied = self.list_answered().into_iter().rev().filter(is_new).take(VARIED_PROBE_COUNT);
        Probes { requests: varied.map(|it| self.create_probe(it)).collect(), lesson: None }
    }

    /// The latest requests that were answered, and the one most like the request that has just `failed`.
    pub(super) fn select_probes(&self, failed: Option<&Situation>) -> Probes {
        let mut answered = self.list_answered();
        let recent = answered.split_off(answered.len().saturating_sub(RECENT_PROBE_COUNT));
        let similar = failed
            .and_then(|failed| answered.into_iter().max_by_key(|(_, it)| count_equal_parts(it, failed)));
        let cycle = self.health.last_learned_cycle;
        let learned =
            self.guard.backlog.iter().find(|it| self.health.failed_lesson_count > 1 && it.cycle == cycle);
        Probes {
            requests: recent.into_iter().chain(similar).map(|it| self.create_probe(it)).collect(),
            lesson: learned.map(|it| (it.judgement.lesson.clone(), cycle, self.seeds.learn(cycle))),
        }
    }

    fn list_answered(&self) -> Vec<(u64, &Situation)> {
        let decisions = self.waiting.decisions.iter().chain(&self.waiting.answered.0);
        let decisions =
            decisions.filter(|(_, it)| it.own.proposal().is_some()).map(|(at, it)| (at.cycle, &it.situation));
        let backlog =
            self.guard.backlog.iter().filter(|it| it.own.is_some()).map(|it| (it.cycle, it.situation()));
        let mut answered: Vec<(u64, &Situation)> = decisions.chain(backlog).collect();
        answered.sort_by_key(|&(cycle, _)| cycle);
        answered.dedup_by_key(|&mut (cycle, _)| cycle);
        answered
    }

    fn create_probe(&self, (cycle, situation): (u64, &Situation)) -> Probe {
        Probe { situation: situation.clone(), cycle, seed: self.seeds.propose(cycle) }
    }
}

impl Probes {
    /// Whether there are requests, and none is from after `cycle`.
    pub(super) fn is_before(&self, cycle: u64) -> bool {
        self.requests.iter().map(|probe| probe.cycle).max().is_some_and(|latest| latest <= cycle)
    }

    /// Asks `learner` each request. Proposing changes no model, so it may be the live one.
    pub(super) fn run_requests(&self, learner: &dyn Learner, required: Required) -> ProbeResult {
        let mut result = ProbeResult::default();
        for Probe { situation, cycle, seed } in &self.requests {
            result.run_probe(*cycle, required, || learner.propose(situation, *seed).map(drop));
        }
        result
    }

    /// Teaches the lesson, if there is one, to a throwaway copy that `load` makes.
    pub(super) fn run_lesson(
        &self,
        result: &mut ProbeResult,
        required: Required,
        load: impl FnOnce() -> Result<Box<dyn Learner>, LearnerError>,
    ) {
        if let Some((lesson, cycle, seed)) = &self.lesson
            && let Ok(mut copy) = load()
        {
            result.run_probe(*cycle, required, || copy.learn(lesson, *seed));
        }
    }
}

impl ProbeResult {
    fn run_probe(
        &mut self,
        cycle: u64,
        required: Required,
        mut call: impl FnMut() -> Result<(), LearnerError>,
    ) {
        if self.fatal_error.is_some() {
            return;
        }
        let mut failure = None;
        for _ in 0..ATTEMPT_COUNT {
            // An invalid proposal is an answer. The trials judge a model that makes those.
            failure = call().err().filter(|error| error.kind != FailureKind::Invalid);
            self.fatal_error = failure.clone().filter(LearnerError::is_fatal);
            if self.fatal_error.is_some() || failure.is_none() == (required == Required::AnyAttempt) {
                break;
            }
        }
        match failure {
            None => self.passed_count += 1,
            Some(error) if self.regression.as_ref().is_none_or(|(latest, _)| *latest < cycle) => {
                self.regression = Some((cycle, error));
            }
            Some(_) => {}
        }
    }
}

fn count_equal_parts(left: &Situation, right: &Situation) -> usize {
    let equal_fields = left.context.iter().filter(|field| right.context.iter().any(|other| other == *field));
    usize::from(left.user == right.user)
        + usize::from(left.scene.key() == right.scene.key())
        + equal_fields.count()
}
