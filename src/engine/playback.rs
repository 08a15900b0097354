//! A trace, a log or a stream as a source. Its feedback was given long ago, and concerns what was recorded.

use std::collections::VecDeque;

use super::source::{Input, Response};
use super::{Answer, LateAnswer, Source};
use crate::assembly::{Assembly, Cycle, Entry, Feedback, Reply, Time};
use crate::guard::{Answered, Decision, DecisionId, MAX_WAITING_CYCLES, Recorded, Request};

/// Plays some of one home's entries.
pub(crate) struct Playback<'a> {
    entries: &'a [Entry],
    asked: Option<&'a Cycle>,
    labels: &'a mut Labels,
}

/// The cycles that a later entry may answer, the oldest first. It outlives each [`Playback`] of its home.
#[derive(Default)]
pub(crate) struct Labels {
    pub(crate) waiting: VecDeque<Labelled>,
    /// Each with its last answer.
    pub(crate) answered: Answered<(Labelled, Feedback)>,
}

pub(crate) struct Labelled {
    /// The recording's own id.
    pub(super) label: String,
    pub(super) decision: DecisionId,
    pub(super) seen: Assembly,
}

impl<'a> Playback<'a> {
    pub(crate) fn new(entries: &'a [Entry], labels: &'a mut Labels) -> Self {
        Self { entries, asked: None, labels }
    }
}

impl Source for Playback<'_> {
    #[inline]
    fn next_input(&mut self) -> Option<Input<'_>> {
        loop {
            match self.entries.split_off_first()? {
                Entry::Cycle(cycle) => {
                    self.asked = Some(cycle);
                    return Some(Input::Request(request(cycle)));
                }
                Entry::Answer { id, time, reply, probability, was_early } => {
                    let (decision, feedback) = self.labels.answer(id, reply).unzip();
                    let feedback = feedback.unwrap_or(Feedback::Silence);
                    return Some(Input::Answer(LateAnswer {
                        decision,
                        label: Some(id),
                        time: *time,
                        feedback,
                        probability: *probability,
                        was_early: *was_early,
                    }));
                }
                Entry::Notice(notice) => return Some(Input::Notice(notice)),
                // These are for whoever keeps the homes.
                Entry::Named(_) | Entry::Left => {}
            }
        }
    }

    #[inline]
    fn respond(&mut self, decision: &Decision) -> Response<'_> {
        let cycle = self.asked.expect("a response follows a request");
        let request = request(cycle);
        let seen = request.seen(decision);
        let answer = match &cycle.reply {
            Reply::Later(label) => {
                self.labels.push(Labelled {
                    label: label.clone(),
                    decision: decision.id(),
                    seen: seen.clone(),
                });
                Answer::Later { label: Some(label) }
            }
            reply => Answer::Now(reply.on(seen)),
        };
        Response { request, truth: cycle.truth.as_ref(), insight: None, answer }
    }

    fn next_time(&mut self) -> Option<Time> {
        self.entries.first()?.time()
    }
}

impl Labels {
    fn push(&mut self, cycle: Labelled) {
        // The learner has given up on any before these.
        if self.waiting.len() > MAX_WAITING_CYCLES {
            self.waiting.pop_front();
        }
        self.waiting.push_back(cycle);
    }

    /// The latest cycle with this label, and what `reply` says of it. Nothing, if that adds nothing to an earlier answer.
    fn answer(&mut self, label: &str, reply: &Reply) -> Option<(DecisionId, Feedback)> {
        let (cycle, earlier) = match self.waiting.iter().rposition(|cycle| cycle.label == label) {
            Some(at) => (self.waiting.remove(at)?, None),
            None => self
                .answered
                .take(|(cycle, _)| cycle.label == label)
                .map(|(cycle, said)| (cycle, Some(said)))?,
        };
        let (decision, feedback) = (cycle.decision, reply.on(&cycle.seen));
        if let Some(earlier) = earlier.filter(|earlier| feedback == *earlier || feedback == Feedback::Silence)
        {
            self.answered.keep((cycle, earlier));
            return None;
        }
        self.answered.keep((cycle, feedback.clone()));
        Some((decision, feedback))
    }
}

fn request(cycle: &Cycle) -> Request<'_> {
    let recorded = cycle.served.as_ref().map(|served| Recorded {
        served,
        confidence: cycle.confidence,
        probability: cycle.probability,
    });
    Request { situation: &cycle.situation, recorded }
}
