//! One step of a scenario as a source: a lesson, given as often as it says, or an exam.

use super::source::{Input, Response};
use super::{Answer, Decider, Observer, Source};
use crate::LearnerError;
use crate::assembly::{Time, mix};
use crate::format::{Role, Step};
use crate::guard::{Decision, Recorded, Request};
use crate::learn::Proposal;

pub(crate) struct Scripted<'a> {
    step: &'a Step,
    /// Settles the answers that come by chance.
    dice: u64,
    asked: usize,
    /// What was served the first time.
    first: Proposal,
}

impl<'a> Scripted<'a> {
    /// Takes `learner` through `step`, and returns what was served when it was first asked.
    pub(crate) fn play(
        step: &'a Step,
        dice: u64,
        learner: &mut impl Decider,
        observer: &mut impl Observer,
    ) -> Result<Proposal, LearnerError> {
        let mut source = Self { step, dice, asked: 0, first: Proposal::default() };
        while super::step(&mut source, learner, observer)? {}
        Ok(source.first)
    }

    fn request(&self) -> Request<'a> {
        let recorded = match &self.step.role {
            &Role::Lesson { served: Some(ref served), probability, .. } => {
                Some(Recorded { served, confidence: None, probability })
            }
            Role::Lesson { .. } | Role::Exam(_) => None,
        };
        Request { situation: &self.step.situation, recorded }
    }
}

impl Source for Scripted<'_> {
    fn next_input(&mut self) -> Option<Input<'_>> {
        self.asked += 1;
        (self.asked <= self.step.lessons().max(1)).then(|| Input::Request(self.request()))
    }

    fn respond(&mut self, decision: &Decision) -> Response<'_> {
        if self.asked == 1 {
            self.first =
                Proposal { confidence: decision.confidence, ..Proposal::new(decision.served.clone()) };
        }
        let request = self.request();
        let answer = match &self.step.role {
            Role::Lesson { reply, .. } => {
                Answer::Now(reply.on_a_roll(request.seen(decision), mix(self.dice, decision.at.cycle)))
            }
            Role::Exam(_) => Answer::Never,
        };
        Response { request, truth: None, insight: None, answer }
    }

    fn next_time(&mut self) -> Option<Time> {
        self.step.situation.time
    }
}
