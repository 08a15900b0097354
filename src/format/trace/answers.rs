//! Matches answers to their cycles, in whatever order the lines come. Of several to one cycle, the latest stands.

use std::hash::Hash;
use std::sync::Arc;

use super::HomeLedger;
use crate::assembly::{Assembly, Entry, Reply, Scene, Situation, Time};
use crate::format::LinkSpec;
use crate::format::fault::{Fault, at};
use crate::format::links::resolve_assembly;
use crate::format::reply::{self, FeedbackWord, checked_probability};
use crate::guard::MAX_WAITING_CYCLES;

/// More than the engine waits for, so that the window is the engine's alone.
const MAX_ANSWERABLE: usize = MAX_WAITING_CYCLES + 2;
const MAX_EARLY: usize = 64;
const MAX_EARLY_LINKS: usize = 64;
/// An answer that is dated longer than this before a cycle was for another with the same id.
const MOST_SKEW_SECONDS: i64 = 60;
/// So was one with no time that came this many cycles before it.
const MOST_CYCLES_EARLY: u64 = 32;

/// A cycle with an id.
pub(crate) struct Answerable {
    pub(crate) id: String,
    pub(crate) scene: Arc<Scene>,
    pub(crate) has_served: bool,
    /// The time of the answer that stands.
    pub(crate) answered_at: Option<Time>,
}

/// An answer to no cycle that has come so far.
pub(crate) struct EarlyAnswer {
    pub(crate) id: String,
    pub(crate) time: Option<Time>,
    /// How many cycles its home had had.
    pub(crate) cycles: u64,
    pub(crate) said: Said,
}

/// The keys of a line that make an answer, as they are written.
#[derive(Clone)]
pub(crate) struct Said {
    pub(crate) feedback: Option<FeedbackWord>,
    pub(crate) ideal: Option<Vec<LinkSpec>>,
    pub(crate) reward: Option<f64>,
    pub(crate) probability: Option<f64>,
}

impl Said {
    pub(super) fn is_an_answer(&self) -> bool {
        self.ideal.is_some() || self.feedback.is_some() || self.reward.is_some()
    }

    pub(super) fn key(&self) -> impl Hash {
        (self.feedback, &self.ideal, [self.reward, self.probability].map(|it| it.map(f64::to_bits)))
    }

    /// The reply, and the probability of what was served.
    pub(super) fn read(&self, scene: &Scene, has_served: bool) -> Result<(Reply, Option<f64>), Fault> {
        let reply = reply::of_keys(self.feedback, assembly("ideal", &self.ideal, scene)?, self.reward)?;
        if !has_served && matches!(reply, Reply::Accept | Reply::Reject | Reply::Reward(_)) {
            let key = if self.reward.is_some() { "reward" } else { "feedback" };
            let cause = format!("there is `{key}` but nothing `served` for it to concern");
            return Err(Fault::new(at![], cause, "add what was proposed at the time to the cycle"));
        }
        Ok((reply, checked_probability(self.probability, has_served)?))
    }
}

impl HomeLedger {
    /// Lets a cycle be answered by its `id`. Returns its own `reply`, and any answers that came before it.
    pub(super) fn await_answers(
        &mut self,
        id: String,
        situation: &Situation,
        has_served: bool,
        reply: Option<Reply>,
    ) -> Vec<Entry> {
        let scene = Arc::clone(&situation.scene);
        let answerable = Answerable { id: id.clone(), scene, has_served, answered_at: None };
        let mut entries = Vec::new();
        if let Some(reply) = reply {
            self.answered.keep(answerable);
            entries.push(Entry::Answer {
                id: id.clone(),
                time: None,
                reply,
                probability: None,
                was_early: false,
            });
        } else {
            self.answerable.truncate(MAX_ANSWERABLE - 1);
            self.answerable.push_front(answerable);
        }
        while let Some(at) = self.early.iter().position(|early| early.id == id) {
            let EarlyAnswer { id, time, cycles, said } =
                self.early.remove(at).expect("it has just been found");
            let is_for_it = match time.zip(situation.time) {
                Some((answered, asked)) => answered.unix() >= asked.unix() - MOST_SKEW_SECONDS,
                None => self.cycles <= cycles + MOST_CYCLES_EARLY,
            };
            if is_for_it && let Some(Ok((reply, probability))) = self.read_answer(&id, time, &said) {
                entries.push(Entry::Answer { id, time, reply, probability, was_early: true });
            }
        }
        entries
    }

    /// An answer to no cycle is passed on as silence, to be counted, and is kept in case the cycle follows.
    pub(super) fn answer(&mut self, id: String, time: Option<Time>, said: Said) -> Result<Entry, Fault> {
        let read = self.read_answer(&id, time, &said).transpose()?;
        if read.is_none() && said.ideal.as_ref().is_none_or(|links| links.len() <= MAX_EARLY_LINKS) {
            if self.early.len() == MAX_EARLY {
                self.early.pop_front();
            }
            self.early.push_back(EarlyAnswer { id: id.clone(), time, cycles: self.cycles, said });
        }
        let (reply, probability) = read.unwrap_or((Reply::Silence, None));
        Ok(Entry::Answer { id, time, reply, probability, was_early: false })
    }

    /// Nothing, if there is no such cycle. A second answer is read as silence if it is the older, or does not fit.
    fn read_answer(
        &mut self,
        id: &str,
        time: Option<Time>,
        said: &Said,
    ) -> Option<Result<(Reply, Option<f64>), Fault>> {
        let waiting = self.answerable.iter().position(|cycle| cycle.id == id);
        let again = || self.answered.0.iter().rfind(|cycle| cycle.id == id);
        let cycle = waiting.map(|at| &self.answerable[at]).or_else(again)?;
        // An answer that was dated days ahead must not shut out all that follow it.
        let is_overtaken = time
            .zip(cycle.answered_at)
            .is_some_and(|(it, last)| (1..Time::LEAP).contains(&(last.unix() - it.unix())));
        let answer = match said.read(&cycle.scene, cycle.has_served) {
            Err(fault) if waiting.is_some() => return Some(Err(fault)),
            Ok(answer) if !is_overtaken => answer,
            _ => (Reply::Silence, None),
        };
        let first = waiting.and_then(|at| self.answerable.remove(at));
        let mut cycle = first.or_else(|| self.answered.take(|cycle| cycle.id == id))?;
        if answer.0 != Reply::Silence {
            cycle.answered_at = time.or(cycle.answered_at);
        }
        self.answered.keep(cycle);
        Some(Ok(answer))
    }
}

pub(super) fn assembly(
    key: &str,
    links: &Option<Vec<LinkSpec>>,
    scene: &Scene,
) -> Result<Option<Assembly>, Fault> {
    let assembly = links.as_ref().map(|links| resolve_assembly(links, scene)).transpose();
    assembly.map_err(|fault| Fault { cause: format!("in `{key}`: {}", fault.cause), ..fault })
}
