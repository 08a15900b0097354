//! What a guarded learner does with feedback: the learner, the monitors and the guard each hear it.

use super::evidence::{Evidence, Restriction};
use super::guarded::Unanswered;
use super::{Call, GuardedLearner};
use crate::LearnerError;
use crate::assembly::{Assembly, Context, Feedback, Lesson, Moment, Situation};
use crate::learn::Proposal;
use crate::monitor::{AlertKind, OwnProposal};

impl GuardedLearner {
    pub(super) fn hear(
        &mut self,
        at: Moment,
        decision: Unanswered,
        feedback: Feedback,
    ) -> Result<(), LearnerError> {
        let Unanswered {
            situation,
            own,
            served,
            recorded,
            probability,
            toss,
            other_context,
            was_paused,
            forbidden,
        } = decision;
        let restriction = Restriction {
            forbidden,
            is_enforced: self.acts(),
            was_narrowed: situation.scene.whole().is_some(),
        };
        let (seed, is_recorded) = (self.seeds.propose(at.cycle), recorded.is_some());
        // It is asked before it learns the answer.
        let the_other_way =
            other_context.map(|it| self.ask_with(it, &situation, seed)).transpose()?.flatten();
        let seen = recorded.unwrap_or_else(|| served.clone());
        let memo = own.proposal().and_then(|own| own.memo_if_served(&seen));
        let lesson = Lesson { probability, memo, ..lesson(situation, seen, feedback) };
        let mut judgement = self.monitors.judge(lesson, &self.policy.monitors);
        // It is counted, but neither the learner nor any test of it is to take a party for everyday life.
        if was_paused || self.orders.is_paused {
            self.monitors.hear(&judgement, &served, &own, &self.policy.monitors);
            return Ok(());
        }
        // Silence may be putting up with a snapshot's error, and the live model must not take that up as a habit.
        let was_overruled = toss.as_ref().is_some_and(|toss| toss.challenger_served);
        if !(was_overruled && judgement.lesson.feedback == Feedback::Silence) {
            self.teach(&judgement.lesson, at.cycle)?;
        }
        // The guard keeps many judgements, and a memo is of no use to it.
        judgement.lesson.memo = None;
        self.monitors.hear(&judgement, &served, &own, &self.policy.monitors);
        self.monitors.hear_reward(&judgement);

        let loss = self.monitors.loss(&judgement, &own, toss.is_some()).filter(|_| judgement.weight > 0.0);
        let own = match own {
            OwnProposal::Proposed(Proposal { mut assembly, .. }) => {
                if restriction.is_enforced {
                    assembly.retain(|link| !restriction.forbidden.contains(link));
                }
                Some(assembly)
            }
            OwnProposal::Invalid => Some(Assembly::default()),
            OwnProposal::Absent => None,
        };
        let evidence =
            Evidence { judgement, cycle: at.cycle, seed, own, loss, toss, is_recorded, restriction };
        if self.health.is_running() && self.health.failed_lesson_count == 0 {
            self.guard.stall.count_a_lesson(&evidence);
        }
        if let Some(other) = the_other_way {
            let method = self.guard.manner.method(false, &self.policy.manner);
            self.masking.hear(&evidence, &other, method, &self.policy);
        }
        if !self.in_order.must_hold(&evidence, self.clock.now.cycle, &self.policy.manner) {
            return self.weigh(evidence);
        }
        self.in_order.hold(evidence);
        while let Some(evidence) = self.in_order.next(self.waiting.oldest(), &self.policy.manner) {
            self.weigh(evidence)?;
        }
        Ok(())
    }

    /// Passes feedback to the sequential tests.
    fn weigh(&mut self, evidence: Evidence) -> Result<(), LearnerError> {
        if let Some(loss) = evidence.loss {
            let signal = self.monitors.hear_loss(&evidence.judgement, loss, &self.policy.monitors);
            self.heed(signal);
        }
        if !self.is_guarded() {
            if self.monitors.quality.is_calm() {
                self.alerts.resolve(AlertKind::QualityDrop, self.clock.now);
            }
        } else if self.health.is_running() {
            self.consult_the_guard(|guard, brief| guard.hear(evidence, brief))?;
        }
        Ok(())
    }

    /// What the learner would propose in `situation`, had it this `context`.
    fn ask_with(
        &mut self,
        context: Context,
        situation: &Situation,
        seed: u64,
    ) -> Result<Option<Assembly>, LearnerError> {
        let own = self.ask(&Situation { context, ..situation.clone() }, seed)?;
        Ok(own.proposal().map(|it| it.assembly.clone()))
    }

    /// Teaches the `lesson` on the decision of this `cycle`.
    fn teach(&mut self, lesson: &Lesson, cycle: u64) -> Result<(), LearnerError> {
        if !self.health.is_running() || self.live.is_recorded() {
            return Ok(());
        }
        let began = self.learning.start();
        let learned = self.live.learner.learn(lesson, self.seeds.learn(cycle));
        self.calls.extend(began.map(|it| Call::Learned(self.learning.stop(it.elapsed()))));
        if let Err(error) = learned {
            self.health.failed_lesson_count = self.health.failed_lesson_count.saturating_add(1);
            return self.handle_failure(error, Some(&lesson.situation));
        }
        (self.last_lesson, self.live.has_unsaved_lessons) = (self.clock.now.time, true);
        (self.health.failed_lesson_count, self.health.last_learned_cycle) = (0, cycle);
        Ok(())
    }
}

/// A resident may ask for a forbidden link, or a recording have served one. A lesson's scene must offer all that it names.
fn lesson(mut situation: Situation, proposal: Assembly, feedback: Feedback) -> Lesson {
    if let Some(whole) = situation.scene.whole() {
        let mut named = feedback.ideal(&proposal).into_iter().chain([&proposal]).flat_map(Assembly::links);
        if named.any(|link| situation.scene.withheld().contains(link)) {
            situation.scene = whole.clone();
        }
    }
    Lesson::new(situation, proposal, feedback)
}
