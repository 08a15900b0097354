//! Scores decisions against the truth, or else against what the resident asked for, and counts what happened.

use std::collections::VecDeque;

use super::engagement::EngagementLog;
use super::loss_log::LossLog;
use super::losses::Setting;
use super::{Answer, Happening, LateAnswer, Loss, Observer, Served, Tally};
use crate::assembly::{Assembly, Feedback, Moment};
use crate::error::FailureKind;
use crate::guard::{Answered, Call, Chooser, DecisionId, GuardEvent, Setup};
use crate::learn::by_rules;
use crate::monitor::Answers;
use crate::sim::Unasked;

pub(crate) struct Grader {
    pub(super) home: u64,
    /// Whether the learner is set beside what a recording served. One that stands for the recording is not.
    is_a_candidate: bool,
    pub(crate) tally: Tally,
    pub(super) engagement: EngagementLog,
    pub(crate) losses: LossLog,
    /// The decisions whose feedback is yet to come, the oldest first.
    pub(super) ungraded: VecDeque<Ungraded>,
    /// Those whose feedback came late, each with the answer that a second one would replace.
    pub(super) answered: Answered<(Ungraded, Feedback)>,
}

pub(crate) struct Ungraded {
    pub(super) at: Moment,
    pub(super) served: Assembly,
    /// What a recording says was served instead.
    pub(super) recorded: Option<Assembly>,
    /// Whether it has been scored against the truth, so that only its reward is missing.
    pub(super) had_a_truth: bool,
    /// The most that it can score if it is rejected.
    pub(super) if_rejected: f64,
    pub(super) setting: Setting,
    /// What the fixed rules would have served. A cycle from a first-release stream does not have it.
    pub(super) by_rules: Option<Assembly>,
}

/// A decision as it is graded, be its answer prompt or late.
#[derive(Clone, Copy)]
struct Graded<'a> {
    at: Moment,
    setting: Setting,
    served: &'a Assembly,
    /// What the resident saw.
    seen: &'a Assembly,
    by_rules: Option<&'a Assembly>,
    /// What an oracle scores, or 1 if that is not known.
    best: f64,
}

/// What one answer adds to the tally.
#[derive(Clone, Copy)]
pub(crate) struct Grade {
    pub(crate) score: Option<f64>,
    pub(crate) answer: Answers,
}

impl Grader {
    pub(crate) fn new(setup: &Setup, home: u64) -> Self {
        let is_a_candidate = !setup.learner.is_recorded();
        Self {
            home,
            is_a_candidate,
            tally: Tally::default(),
            engagement: EngagementLog::default(),
            losses: LossLog::default(),
            ungraded: VecDeque::new(),
            answered: Answered::default(),
        }
    }

    /// Sets a candidate's proposal beside what was `recorded`, if it is one.
    fn shadow(&mut self, served: &Assembly, recorded: Option<&Assembly>, wanted: Option<&Assembly>) {
        if let Some(recorded) = recorded {
            self.tally.shadow.add(served, recorded, wanted);
        }
    }

    /// Scores a decision against what was `wanted`. Here and below, a `weight` of -1 takes that back.
    fn count_score(&mut self, cycle: Graded, wanted: &Assembly, weight: f64) {
        let (tally, score) = (&mut self.tally, wanted.jaccard(cycle.served));
        tally.jaccard.add_weighted(score, weight);
        tally.exact.add_weighted(f64::from(score == 1.0), weight);
        tally.curve.add_weighted(cycle.at, score, weight);
        if let Some(by_rules) = cycle.by_rules {
            tally.rules_curve.add_weighted(cycle.at, wanted.jaccard(by_rules), weight);
        }
        let loss =
            Loss { cycles: weight, lost: weight * (1.0 - score), unavoidable: weight * (1.0 - cycle.best) };
        self.losses.block().add_scored(cycle.setting, loss, cycle.served, wanted);
    }

    /// Grades a decision that has no truth by its `feedback`.
    fn count_feedback(
        &mut self,
        cycle: Graded,
        feedback: &Feedback,
        if_rejected: impl FnOnce() -> f64,
        weight: f64,
    ) {
        self.count_answer(
            cycle.at,
            Grade::of(cycle.served, cycle.seen, feedback, if_rejected).answer,
            weight,
        );
        if let Some(wanted) = feedback.ideal(cycle.seen) {
            self.count_score(cycle, wanted, weight);
        } else if let Some(reward) = feedback.reward().filter(|_| cycle.served == cycle.seen) {
            let loss = Loss { cycles: weight, lost: weight * (1.0 - reward), unavoidable: 0.0 };
            self.losses.block().add_rated(cycle.setting, loss, cycle.served);
        }
    }

    fn count_late_feedback(&mut self, late: &Ungraded, feedback: &Feedback, weight: f64) {
        let Ungraded { at, setting, ref served, .. } = *late;
        if late.had_a_truth {
            self.count_answer(at, Answers::scored(feedback), weight);
        } else {
            let by_rules = late.by_rules.as_ref();
            let cycle = Graded { at, setting, served, seen: late.seen(), by_rules, best: 1.0 };
            self.count_feedback(cycle, feedback, || late.if_rejected, weight);
        }
    }

    fn count_answer(&mut self, at: Moment, answer: Answers, weight: f64) {
        if let Some(reward) = answer.rewards.get() {
            self.tally.answers.add_all(answer.weighted(weight));
            self.tally.acceptance_curve.add_weighted(at, reward, weight);
        }
    }
}

impl Ungraded {
    fn seen(&self) -> &Assembly {
        self.recorded.as_ref().unwrap_or(&self.served)
    }
}

impl Grade {
    /// Of `served`, by the `feedback` on what was `seen`.
    pub(crate) fn of(
        served: &Assembly,
        seen: &Assembly,
        feedback: &Feedback,
        if_rejected: impl FnOnce() -> f64,
    ) -> Self {
        match feedback.ideal(seen) {
            Some(wanted) => Self { score: Some(wanted.jaccard(served)), answer: Answers::scored(feedback) },
            None => Self { score: None, answer: Answers::unscored(feedback.reward(), if_rejected()) },
        }
    }

    /// Of a cycle that the truth has scored.
    pub(crate) fn reward_alone(feedback: &Feedback) -> Self {
        Self { score: None, answer: Answers::scored(feedback) }
    }
}

impl Observer for Grader {
    fn served(&mut self, cycle: &Served) {
        let (decision, tally) = (cycle.decision, &mut self.tally);
        tally.trial_cycles += u64::from(decision.chosen_by == Chooser::Snapshot);
        tally.fallback_cycles += u64::from(decision.chosen_by == Chooser::Rules);
        tally.blocked_links += decision.blocked_links;
        tally.forbidden_links += decision.forbidden_links;

        let (at, served) = (decision.at, &decision.served);
        if let Some(insight) = cycle.insight {
            tally.best.add(insight.best_score);
            tally.best_curve.add(at, insight.best_score);
            tally.acceptance_curve.extend_to(at);
            tally.engagement_curve.add_weighted(at, 1.0, f64::from(!insight.who.is_a_guest));
            self.engagement.served(cycle);
        }
        let recorded = cycle.request.recorded.filter(|_| self.is_a_candidate).map(|it| it.served);
        let (situation, seen) = (cycle.request.situation, cycle.seen());
        let by_rules = decision.rules_within_limits.as_ref().or_else(|| Some(by_rules(&situation.scene)));
        let setting = Setting::of(situation);
        let best = cycle.insight.map_or(1.0, |it| it.best_score);
        let graded = Graded { at, setting, served, seen, by_rules, best };
        if let Some(truth) = cycle.truth {
            self.shadow(served, recorded, Some(truth));
            self.count_score(graded, truth, 1.0);
            self.tally.true_jaccard.add(truth.jaccard(served));
            self.losses.classify(cycle);
        }
        let if_rejected = || Answers::if_rejected(served, seen, &situation.scene);
        match cycle.answer {
            Answer::Now(feedback) if cycle.truth.is_some() => {
                self.count_answer(at, Answers::scored(feedback), 1.0)
            }
            Answer::Now(feedback) => {
                self.shadow(served, recorded, feedback.ideal(seen));
                self.count_feedback(graded, feedback, if_rejected, 1.0);
            }
            Answer::Later { .. } => self.ungraded.push_back(Ungraded {
                at,
                served: served.clone(),
                recorded: recorded.filter(|_| cycle.truth.is_none()).cloned(),
                had_a_truth: cycle.truth.is_some(),
                if_rejected: if_rejected(),
                setting,
                by_rules: by_rules.cloned(),
            }),
            Answer::Never => {}
        }
    }

    fn went_unasked(&mut self, at: Moment, wish: &Unasked) {
        self.engagement.went_unasked(at, wish);
        self.tally.engagement_curve.add(at, 0.0);
        // So that the curves of one home have the same steps, whichever learner serves it.
        self.tally.curve.extend_to(at);
        self.tally.rules_curve.extend_to(at);
        self.tally.best_curve.extend_to(at);
        self.tally.acceptance_curve.extend_to(at);
    }

    fn answered(&mut self, id: DecisionId, answer: &LateAnswer) {
        self.tally.early_answers += u64::from(answer.was_early);
        let place = self.ungraded.iter().rposition(|it| it.at.cycle == id.0);
        let first = place.and_then(|place| self.ungraded.remove(place)).map(|it| (it, None));
        let again = || self.answered.take(|(it, _)| it.at.cycle == id.0).map(|(it, said)| (it, Some(said)));
        let Some((cycle, earlier)) = first.or_else(again) else { return };
        match earlier {
            Some(said) => self.count_late_feedback(&cycle, &said, -1.0),
            // The shadow's counts are exported, and so must not fall. It keeps the first answer.
            None => self.shadow(&cycle.served, cycle.recorded.as_ref(), answer.feedback.ideal(cycle.seen())),
        }
        self.count_late_feedback(&cycle, &answer.feedback, 1.0);
        self.answered.keep((cycle, answer.feedback.clone()));
    }

    fn answered_nothing(&mut self) {
        self.tally.stray_answers += 1;
    }

    fn waiting_since(&mut self, oldest: Option<DecisionId>) {
        let was_met_with_silence = |it: &mut Ungraded| oldest.is_none_or(|oldest| it.at.cycle < oldest.0);
        while let Some(Ungraded { served, recorded, .. }) = self.ungraded.pop_front_if(was_met_with_silence) {
            self.shadow(&served, recorded.as_ref(), None);
        }
    }

    fn happened(&mut self, _: Moment, what: &Happening) {
        let (Happening::Guard(event), tally) = (what, &mut self.tally) else { return };
        self.losses.follow(event);
        match event {
            GuardEvent::AlertOpened(alert) => {
                *tally.alerts.entry((alert.kind, alert.severity)).or_default() += 1
            }
            GuardEvent::AlertResolved(alert) => *tally.diagnoses.entry(alert.diagnosis).or_default() += 1,
            GuardEvent::Acted(action) if action.is_restart() => tally.restarts += 1,
            GuardEvent::Acted(action) => tally.rollbacks += u64::from(action.is_rollback()),
            GuardEvent::AlertUpdated(_) | GuardEvent::Advised(_) => {}
        }
    }

    fn called(&mut self, at: Moment, call: &Call) {
        let (Call::Failed(error), tally) = (call, &mut self.tally) else { return };
        tally.learner_failures += 1;
        tally.invalid_proposals += u64::from(error.kind == FailureKind::Invalid);
        tally.timed_out |= error.kind == FailureKind::TimedOut;
        if tally.unplanted_failure.is_none() && !error.is_planted {
            tally.unplanted_failure = Some(format!("in home {}, at cycle {}: {error}", self.home, at.cycle));
        }
    }
}
