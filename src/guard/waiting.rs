//! Decisions that wait for feedback, and those whose feedback may yet be taken back.

use std::collections::VecDeque;

use super::DecisionId;
use crate::assembly::{Moment, Time};

/// A decision that has waited this long, or behind this many others, was met with silence.
const WINDOW_SECONDS: i64 = Time::DAY;
pub(crate) const MAX_WAITING_CYCLES: usize = 256;
/// A late answer can be taken back until this many more have come.
const MAX_ANSWERED: usize = 256;

/// Each decision's moment, with the `T` that it takes to learn from it. The oldest is first.
pub(crate) struct Waiting<T> {
    pub(crate) decisions: VecDeque<(Moment, T)>,
    pub(crate) answered: Answered<(Moment, T)>,
}

/// What is kept of the last cycles to be answered late, in case one is answered again. The oldest is first.
pub(crate) struct Answered<T>(pub(crate) VecDeque<T>);

impl<T> Default for Waiting<T> {
    fn default() -> Self {
        Self { decisions: VecDeque::new(), answered: Answered::default() }
    }
}

impl<T> Waiting<T> {
    pub(crate) fn push(&mut self, at: Moment, decision: T) {
        self.decisions.push_back((at, decision));
    }

    pub(crate) fn can_be_answered(&self, id: DecisionId) -> bool {
        self.position(id).is_some() || self.answered.0.iter().any(|(at, _)| at.cycle == id.0)
    }

    pub(crate) fn take(&mut self, id: DecisionId) -> Option<(Moment, T)> {
        // Most feedback comes at once.
        self.decisions
            .pop_back_if(|(at, _)| at.cycle == id.0)
            .or_else(|| self.decisions.remove(self.position(id)?))
    }

    /// Like `take`, but for feedback that another may follow, or that itself follows another.
    pub(crate) fn take_for_now(&mut self, id: DecisionId) -> Option<&mut (Moment, T)> {
        let decision = self.take(id).or_else(|| self.answered.take(|(at, _)| at.cycle == id.0))?;
        self.answered.keep(decision);
        self.answered.0.back_mut()
    }

    pub(crate) fn oldest(&self) -> Option<DecisionId> {
        self.decisions.front().map(|(at, _)| DecisionId(at.cycle))
    }

    /// The oldest, if it has waited too long by `now`.
    pub(crate) fn overdue(&self, now: Option<Time>) -> Option<DecisionId> {
        let asked = self.decisions.front()?.0.time;
        let is_stale = asked.zip(now).is_some_and(|(asked, now)| now.unix() - asked.unix() > WINDOW_SECONDS);
        self.oldest().filter(|_| is_stale || self.len() > MAX_WAITING_CYCLES)
    }

    /// Otherwise a decision that was made by a wrong clock would wait until that time came.
    pub(super) fn set_the_clock_back(&mut self, now: Moment) {
        let unix = |at: &Moment| at.time.map(Time::unix);
        for (at, _) in self.decisions.iter_mut().filter(|(at, _)| unix(at) > unix(&now)) {
            *at = Moment { cycle: at.cycle, ..now };
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.decisions.len()
    }

    fn position(&self, id: DecisionId) -> Option<usize> {
        self.decisions.iter().rposition(|(at, _)| at.cycle == id.0)
    }
}

impl<T> Default for Answered<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> Answered<T> {
    /// Returns the one that makes room for it, whose answer is now final.
    pub(crate) fn keep(&mut self, cycle: T) -> Option<T> {
        let oldest = if self.0.len() >= MAX_ANSWERED { self.0.pop_front() } else { None };
        self.0.push_back(cycle);
        oldest
    }

    /// The latest that passes `test`.
    pub(crate) fn take(&mut self, test: impl Fn(&T) -> bool) -> Option<T> {
        self.0.remove(self.0.iter().rposition(test)?)
    }
}
