//! Writes a run as a trace.

use std::borrow::Cow;

use super::{Answer, LateAnswer, Observer, Served};
use crate::assembly::{Feedback, Notice};
use crate::format::{TraceWriter, TracedCycle};
use crate::guard::DecisionId;

impl Observer for TraceWriter {
    fn noticed(&mut self, notice: &Notice) {
        self.notice(notice);
    }

    fn served(&mut self, cycle: &Served) {
        let (feedback, id) = match cycle.answer {
            Answer::Now(feedback) => (feedback, None),
            Answer::Later { label } => (&Feedback::Silence, Some(trace_id(*label, cycle.decision.id()))),
            Answer::Never => (&Feedback::Silence, None),
        };
        self.cycle(&TracedCycle {
            situation: cycle.request.situation,
            served: cycle.seen(),
            confidence: cycle.request.recorded.map_or(cycle.decision.confidence, |it| it.confidence),
            probability: cycle.request.probability(cycle.decision),
            truth: cycle.truth,
            feedback,
            id: id.as_deref(),
        });
    }

    fn answered(&mut self, id: DecisionId, answer: &LateAnswer) {
        self.answer(&trace_id(answer.label, id), answer.time, &answer.feedback, answer.probability);
    }
}

/// A recording's own id for a cycle, or else one made from its number.
fn trace_id(label: Option<&str>, id: DecisionId) -> Cow<'_, str> {
    label.map_or_else(|| format!("c{}", id.0).into(), Cow::Borrowed)
}
