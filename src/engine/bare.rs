//! A learner with no monitors, guard or limits, for the laws and for timing it alone.

use std::time::Instant;

use super::{Decider, LateAnswer, Observer};
use crate::LearnerError;
use crate::assembly::{Assembly, Feedback, Lesson, Memo, Moment, Notice, RunClock, Situation, Time};
use crate::guard::{Call, Chooser, Decision, DecisionId, Request, Seeds, Setup, Timing, Waiting};
use crate::learn::Learner;
use crate::sim::ModelFault;

/// It gets the calls and the seeds that it would get with the guard off. Any failure ends its run.
pub(crate) struct BareLearner {
    pub(crate) learner: Box<dyn Learner>,
    seeds: Seeds,
    clock: RunClock,
    waiting: Waiting<Unanswered>,
    /// Whether each proposal is checked and each call is timed. That takes time too.
    is_checked: bool,
    calls: Vec<Call>,
}

/// All of a lesson but its feedback.
#[derive(Clone)]
struct Unanswered {
    situation: Situation,
    seen: Assembly,
    probability: Option<f64>,
    memo: Option<Memo>,
}

impl BareLearner {
    pub(crate) fn start(setup: &Setup, home: u64) -> Result<Self, LearnerError> {
        let seeds = setup.learner_seeds(home);
        Ok(Self {
            learner: setup.learner.start(seeds.start())?,
            seeds,
            clock: RunClock::default(),
            waiting: Waiting::default(),
            is_checked: true,
            calls: Vec::new(),
        })
    }

    /// The same, with nothing done but the calls to the learner.
    pub(crate) fn unchecked(self) -> Self {
        Self { is_checked: false, ..self }
    }

    #[inline]
    fn teach(
        &mut self,
        at: Moment,
        Unanswered { situation, seen, probability, memo }: Unanswered,
        feedback: Feedback,
    ) -> Result<(), LearnerError> {
        let began = self.is_checked.then(Instant::now);
        let lesson = Lesson { probability, memo, ..Lesson::new(situation, seen, feedback) };
        self.learner.learn(&lesson, self.seeds.learn(at.cycle))?;
        if let Some(began) = began {
            self.calls.push(Call::Learned(Timing { time: began.elapsed(), calls: 1 }));
        }
        Ok(())
    }
}

impl Decider for BareLearner {
    #[inline]
    fn propose(&mut self, request: Request) -> Result<Decision, LearnerError> {
        self.advance(request.situation.time)?;
        self.clock.now.cycle += 1;
        let began = self.is_checked.then(Instant::now);
        let proposal = self.learner.propose(request.situation, self.seeds.propose(self.clock.now.cycle))?;
        if let Some(began) = began {
            self.calls.push(Call::Proposed(Timing { time: began.elapsed(), calls: 1 }));
            proposal.validate(&request.situation.scene)?;
        }
        let memo = proposal.memo_if_served(request.recorded.map_or(&proposal.assembly, |it| it.served));
        let decision = Decision {
            at: self.clock.now,
            served: proposal.assembly,
            chosen_by: Chooser::Learner,
            confidence: proposal.confidence,
            probability: proposal.probability,
            proposal_key: None,
            blocked_links: 0,
            forbidden_links: 0,
            rules_within_limits: None,
        };
        let (situation, seen) = (request.situation.clone(), request.seen(&decision).clone());
        self.waiting.push(
            decision.at,
            Unanswered { situation, seen, probability: request.probability(&decision), memo },
        );
        Ok(decision)
    }

    #[inline]
    fn feedback(&mut self, id: DecisionId, feedback: Feedback) -> Result<(), LearnerError> {
        self.waiting.take(id).map_or(Ok(()), |(at, seen)| self.teach(at, seen, feedback))
    }

    fn late_feedback(&mut self, id: DecisionId, answer: LateAnswer) -> Result<(), LearnerError> {
        let Some((at, decision)) = self.waiting.take_for_now(id) else { return Ok(()) };
        decision.probability = answer.probability.or(decision.probability);
        let (at, decision) = (*at, decision.clone());
        self.teach(at, decision, answer.feedback)
    }

    fn withdraw(&mut self, id: DecisionId) {
        self.waiting.take(id);
    }

    fn can_be_answered(&self, id: DecisionId) -> bool {
        self.waiting.can_be_answered(id)
    }

    #[inline]
    fn advance(&mut self, time: Option<Time>) -> Result<(), LearnerError> {
        self.clock.advance(time);
        while let Some(id) = self.waiting.overdue(self.clock.now.time) {
            self.feedback(id, Feedback::Silence)?;
        }
        Ok(())
    }

    fn clock(&self) -> &RunClock {
        &self.clock
    }

    /// Users, limits and sensors' reports are for the monitors and the guard.
    fn take_notice(&mut self, _: &Notice) -> Result<(), LearnerError> {
        Ok(())
    }

    /// A planted fault tests the guard, so with none it is left out.
    fn suffer(&mut self, _: &ModelFault) -> Result<(), LearnerError> {
        Ok(())
    }

    fn report(&mut self, observer: &mut impl Observer) {
        for call in self.calls.drain(..) {
            observer.called(self.clock.now, &call);
        }
        observer.waiting_since(self.waiting.oldest());
    }
}
