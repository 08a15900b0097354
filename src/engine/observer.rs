//! Whoever watches a home run: graders, recorders and trace writers.

use super::{Answer, Happening, LateAnswer};
use crate::assembly::{Assembly, Moment, Notice};
use crate::guard::{Call, Decision, DecisionId, Request};
use crate::sim::{Insight, Unasked};

/// Watches a home run. Nothing that it does can change the run.
pub(crate) trait Observer {
    fn noticed(&mut self, _notice: &Notice) {}
    fn served(&mut self, _cycle: &Served) {}
    /// A simulated resident had a wish, and did not ask for it.
    fn went_unasked(&mut self, _at: Moment, _wish: &Unasked) {}
    /// Late feedback came for a decision that was waiting, or that had been answered otherwise.
    fn answered(&mut self, _id: DecisionId, _answer: &LateAnswer) {}
    /// Late feedback came, and no decision was waiting for it.
    fn answered_nothing(&mut self) {}
    /// No decision before `oldest` is waiting any more. With `None`, none is.
    fn waiting_since(&mut self, _oldest: Option<DecisionId>) {}
    fn happened(&mut self, _at: Moment, _what: &Happening) {}
    fn called(&mut self, _at: Moment, _call: &Call) {}
}

/// One cycle as it was served.
pub(crate) struct Served<'a> {
    pub(crate) request: Request<'a>,
    pub(crate) decision: &'a Decision,
    pub(crate) truth: Option<&'a Assembly>,
    pub(crate) insight: Option<&'a Insight>,
    pub(crate) answer: &'a Answer<'a>,
}

impl Served<'_> {
    /// The Jaccard similarity of the decision to the truth, where there is one.
    pub(crate) fn score(&self) -> Option<f64> {
        self.truth.map(|truth| truth.jaccard(&self.decision.served))
    }

    /// What the resident saw.
    pub(crate) fn seen(&self) -> &Assembly {
        self.request.seen(self.decision)
    }
}

impl Observer for () {}

/// Both watch.
impl<A: Observer, B: Observer> Observer for (&mut A, &mut B) {
    fn noticed(&mut self, notice: &Notice) {
        self.0.noticed(notice);
        self.1.noticed(notice);
    }

    fn served(&mut self, cycle: &Served) {
        self.0.served(cycle);
        self.1.served(cycle);
    }

    fn went_unasked(&mut self, at: Moment, wish: &Unasked) {
        self.0.went_unasked(at, wish);
        self.1.went_unasked(at, wish);
    }

    fn answered(&mut self, id: DecisionId, answer: &LateAnswer) {
        self.0.answered(id, answer);
        self.1.answered(id, answer);
    }

    fn answered_nothing(&mut self) {
        self.0.answered_nothing();
        self.1.answered_nothing();
    }

    fn waiting_since(&mut self, oldest: Option<DecisionId>) {
        self.0.waiting_since(oldest);
        self.1.waiting_since(oldest);
    }

    fn happened(&mut self, at: Moment, what: &Happening) {
        self.0.happened(at, what);
        self.1.happened(at, what);
    }

    fn called(&mut self, at: Moment, call: &Call) {
        self.0.called(at, call);
        self.1.called(at, call);
    }
}

/// It watches if it is there.
impl<T: Observer> Observer for Option<T> {
    fn noticed(&mut self, notice: &Notice) {
        if let Some(observer) = self {
            observer.noticed(notice);
        }
    }

    fn served(&mut self, cycle: &Served) {
        if let Some(observer) = self {
            observer.served(cycle);
        }
    }

    fn went_unasked(&mut self, at: Moment, wish: &Unasked) {
        if let Some(observer) = self {
            observer.went_unasked(at, wish);
        }
    }

    fn answered(&mut self, id: DecisionId, answer: &LateAnswer) {
        if let Some(observer) = self {
            observer.answered(id, answer);
        }
    }

    fn answered_nothing(&mut self) {
        if let Some(observer) = self {
            observer.answered_nothing();
        }
    }

    fn waiting_since(&mut self, oldest: Option<DecisionId>) {
        if let Some(observer) = self {
            observer.waiting_since(oldest);
        }
    }

    fn happened(&mut self, at: Moment, what: &Happening) {
        if let Some(observer) = self {
            observer.happened(at, what);
        }
    }

    fn called(&mut self, at: Moment, call: &Call) {
        if let Some(observer) = self {
            observer.called(at, call);
        }
    }
}
