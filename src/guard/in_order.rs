//! Puts feedback back in the order of its requests, in a home where objections come later than accepts.
//!
//! A day's accepts and then all its corrections would look to any sequential test like a collapse each evening.

use std::collections::VecDeque;

use super::DecisionId;
use super::evidence::Evidence;
use super::policy::MannerPolicy;

const MAX_HELD: usize = 1_024;

#[derive(Default)]
pub(crate) struct InOrder {
    /// By cycle.
    pub(crate) held: VecDeque<Evidence>,
    /// The recent shares that came after a later request had been made.
    pub(crate) late_objections: f64,
    pub(crate) late_accepts: f64,
}

impl InOrder {
    /// Takes note of feedback that has come during cycle `now`, and returns whether it is to be held.
    pub(super) fn must_hold(&mut self, evidence: &Evidence, now: u64, policy: &MannerPolicy) -> bool {
        if evidence.judgement.lesson.reward().is_some() {
            let share =
                if evidence.is_an_objection() { &mut self.late_objections } else { &mut self.late_accepts };
            *share += policy.lateness_rate * (f64::from(evidence.cycle < now) - *share);
        }
        !self.held.is_empty() || self.objections_lag(policy)
    }

    /// A second answer replaces a first that is still held.
    pub(super) fn hold(&mut self, evidence: Evidence) {
        match self.held.binary_search_by_key(&evidence.cycle, |it| it.cycle) {
            Ok(at) => self.held[at] = evidence,
            Err(at) => self.held.insert(at, evidence),
        }
    }

    /// The next that need not wait for the `oldest` decision that has no answer yet.
    pub(super) fn next(&mut self, oldest: Option<DecisionId>, policy: &MannerPolicy) -> Option<Evidence> {
        let must_wait = self.objections_lag(policy) && self.held.len() < MAX_HELD;
        self.held.pop_front_if(|it| !must_wait || oldest.is_none_or(|oldest| it.cycle < oldest.0))
    }

    fn objections_lag(&self, policy: &MannerPolicy) -> bool {
        self.late_objections - self.late_accepts > policy.most_lateness
    }
}
