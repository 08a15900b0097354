//! Where requests come from: a simulation, a scenario, a trace or a stream.

use crate::assembly::{Assembly, Feedback, Name, Notice, Time};
use crate::guard::{Decision, DecisionId, Request};
use crate::sim::{Insight, Planted, Reaction, Unasked};

/// A home, as the loop sees it. It lends what it yields, so that no cycle is copied.
pub(crate) trait Source {
    /// The next thing that happens. After a request, [`Source::respond`] must be called.
    fn next_input(&mut self) -> Option<Input<'_>>;

    /// Is told what was served for the last request, and responds.
    fn respond(&mut self, decision: &Decision) -> Response<'_>;

    /// When the next request, answer or report comes, if that is known. It is for pacing a run.
    fn next_time(&mut self) -> Option<Time>;
}

pub(crate) enum Input<'a> {
    Request(Request<'a>),
    Answer(LateAnswer<'a>),
    Notice(&'a Notice),
    /// Something that a simulation did, of which the learner is not told.
    Planted(Time, &'a Planted),
    /// Nor is it told of these two.
    Unasked(&'a Unasked),
    Reacted(Time, Name, Reaction),
}

pub(crate) struct Response<'a> {
    /// What is being responded to.
    pub(crate) request: Request<'a>,
    /// What the resident really wanted. It goes to observers, and never to a learner.
    pub(crate) truth: Option<&'a Assembly>,
    pub(crate) insight: Option<&'a Insight>,
    pub(crate) answer: Answer<'a>,
}

pub(crate) enum Answer<'a> {
    Now(Feedback),
    /// A [`LateAnswer`] may follow. The label is a recording's own id for the cycle.
    Later {
        label: Option<&'a str>,
    },
    /// It was an exam, from which nothing may be learned.
    Never,
}

pub(crate) struct LateAnswer<'a> {
    /// `None` if the source knows of no such cycle.
    pub(crate) decision: Option<DecisionId>,
    pub(crate) label: Option<&'a str>,
    pub(crate) time: Option<Time>,
    pub(crate) feedback: Feedback,
    /// The chance that what was served had of that, if a recording gives it only now.
    pub(crate) probability: Option<f64>,
    /// Whether it came before its cycle, and was then counted as an answer to nothing.
    pub(crate) was_early: bool,
}
