//! A learner that answers requests under its monitors, its guard and its limits.

use super::alerts::Alerts;
use super::briefing::{Briefing, Ruling};
use super::choose::Choice;
use super::clock_check::ClockCheck;
use super::decide::HomeGuard;
use super::evidence::Toss;
use super::health::Health;
use super::in_order::InOrder;
use super::limits::{ForbiddenLinks, Limits};
use super::masking::Masking;
use super::orders::Orders;
use super::stopwatch::Stopwatch;
use super::{
    Action, Call, Decision, DecisionId, GuardEvent, GuardMode, LiveModel, Policy, Request, Seeds, Setup,
    Waiting,
};
use crate::LearnerError;
use crate::assembly::{Assembly, Context, Feedback, Moment, Notice, RunClock, Situation, Time};
use crate::monitor::{AlertKind, Monitors, OwnProposal, Signal};

/// One home's learner. Every command drives this type, so what is drilled is what is run.
///
/// Data flows one way inside it: the monitors return signals, the guard returns rulings, and it alone
/// keeps the alerts. A method fails only if the learner does and the guard is not there to carry on.
pub(crate) struct GuardedLearner {
    pub(crate) policy: Policy,
    pub(super) mode: GuardMode,
    pub(super) seeds: Seeds,
    pub(crate) clock: RunClock,
    pub(crate) clock_check: ClockCheck,
    pub(crate) live: LiveModel,
    pub(crate) health: Health,
    pub(crate) monitors: Monitors,
    pub(crate) guard: HomeGuard,
    pub(crate) orders: Orders,
    pub(crate) masking: Masking,
    pub(crate) limits: Limits,
    /// When a forbidden link was last served, while its alert is open.
    pub(crate) last_violation: Option<Moment>,
    pub(crate) alerts: Alerts,
    pub(crate) waiting: Waiting<Unanswered>,
    pub(crate) in_order: InOrder,
    /// When the learner last had a lesson, by the home's clock.
    pub(crate) last_lesson: Option<Time>,
    pub(super) proposing: Stopwatch,
    pub(super) learning: Stopwatch,
    /// These two are kept until they are taken.
    pub(super) actions: Vec<Action>,
    pub(super) calls: Vec<Call>,
}

/// A decision, with what it takes to learn from its feedback.
#[derive(Clone)]
pub(crate) struct Unanswered {
    /// As the learner saw it.
    pub(crate) situation: Situation,
    pub(crate) own: OwnProposal,
    pub(crate) served: Assembly,
    /// What a recording says was served.
    pub(crate) recorded: Option<Assembly>,
    /// The chance that what the resident saw had of being served.
    pub(crate) probability: Option<f64>,
    pub(crate) toss: Option<Box<Toss>>,
    /// While a sensor is at fault: the context with its field if the learner had none, and the reverse.
    pub(crate) other_context: Option<Context>,
    /// Whether learning was paused when it was made.
    pub(crate) was_paused: bool,
    pub(crate) forbidden: ForbiddenLinks,
}

impl GuardedLearner {
    /// The learner of home number `home`, with the guard in the setup's mode, or else in the job's `usual` one.
    pub(crate) fn start(setup: &Setup, home: u64, usual: GuardMode) -> Result<Self, LearnerError> {
        let spec = setup.learner.with_journal(setup.guard_mode(usual) == GuardMode::On);
        let live = LiveModel::start(&spec, setup.learner_seeds(home).start())?;
        Ok(Self::around(live, setup, home, usual))
    }

    pub(super) fn around(live: LiveModel, setup: &Setup, home: u64, usual: GuardMode) -> Self {
        Self {
            policy: Policy::new(&setup.budget),
            mode: setup.guard_mode(usual),
            seeds: setup.learner_seeds(home),
            clock: RunClock::default(),
            clock_check: ClockCheck::default(),
            live,
            orders: Orders::default(),
            health: Health::default(),
            monitors: Monitors::default(),
            guard: HomeGuard::default(),
            masking: Masking::default(),
            in_order: InOrder::default(),
            limits: Limits::default(),
            last_violation: None,
            alerts: Alerts::default(),
            waiting: Waiting::default(),
            last_lesson: None,
            proposing: Stopwatch::default(),
            learning: Stopwatch::default(),
            actions: Vec::new(),
            calls: Vec::new(),
        }
    }

    /// Decides what to serve. The decision then waits for its feedback.
    pub(crate) fn propose(&mut self, request: Request) -> Result<Decision, LearnerError> {
        self.advance(request.situation.time)?;
        self.clock.now.cycle += 1;
        let signal = self.monitors.hear_from(&[], self.clock.now.time, &self.policy.monitors);
        self.heed(signal);
        let signal = self.monitors.see(request.situation, &self.policy.monitors);
        self.heed(signal);
        let forbidden = self.limits.find_forbidden_links(request.situation);
        self.restart_if_due()?;

        let mut situation = request.situation.clone();
        let other_context = self.mask(&mut situation);
        let mut choice = self.choose(&situation, request.recorded)?;
        let blocked_links = if self.acts() {
            self.keep_within_limits(&mut choice, &mut situation, &forbidden, request.recorded)?
        } else {
            0
        };

        let Choice { own, chosen_by, served, probability, toss } = choice;
        let recorded = request.recorded.map(|it| it.served.clone());
        let seen = recorded.as_ref().unwrap_or(&served);
        let forbidden_links = self.report_violations(seen, &forbidden, request.situation);
        let decision = Decision {
            at: self.clock.now,
            served: served.clone(),
            chosen_by,
            confidence: own.proposal().filter(|it| it.assembly == served).and_then(|it| it.confidence),
            probability,
            proposal_key: own.proposal().map(|it| it.assembly.key()),
            blocked_links,
            forbidden_links,
            rules_within_limits: forbidden.restrict_rules(&request.situation.scene),
        };
        let probability = request.probability(&decision);
        let was_paused = self.orders.is_paused;
        self.waiting.push(
            decision.at,
            Unanswered {
                situation,
                own,
                served,
                recorded,
                probability,
                toss,
                other_context,
                was_paused,
                forbidden,
            },
        );
        Ok(decision)
    }

    /// Passes feedback to the learner, the monitors and the guard, if its decision is still waiting.
    pub(crate) fn feedback(&mut self, id: DecisionId, feedback: Feedback) -> Result<(), LearnerError> {
        self.waiting.take(id).map_or(Ok(()), |(at, decision)| self.hear(at, decision, feedback))
    }

    /// The same for feedback that came late. It may take back an earlier answer, and is then one more lesson.
    ///
    /// A recording may give the `probability` of what it served only now.
    pub(crate) fn late_feedback(
        &mut self,
        id: DecisionId,
        feedback: Feedback,
        probability: Option<f64>,
    ) -> Result<(), LearnerError> {
        let Some((at, decision)) = self.waiting.take_for_now(id) else { return Ok(()) };
        decision.probability = probability.or(decision.probability);
        let (at, decision) = (*at, decision.clone());
        self.hear(at, decision, feedback)
    }

    /// Takes in what is neither a request nor feedback.
    pub(crate) fn take_notice(&mut self, notice: &Notice) -> Result<(), LearnerError> {
        self.limits.apply_notice(notice);
        match notice {
            Notice::Replaced { .. } => {}
            Notice::Limits(set) => self.report_unmatched_terms(set),
            Notice::LimitsLifted(lifted) => self.report_lifted_limits(lifted),
            Notice::User(user, groups) => self.monitors.declare(*user, groups.clone()),
            Notice::WordsLost => {
                let signal = self.monitors.hear_of_lost_words();
                self.heed(signal);
            }
            Notice::Deployed(deployment) => {
                let has_a_model = !self.live.is_recorded() && self.health.is_running();
                if self.monitors.hear_of_a_deployment(deployment) && has_a_model && self.is_guarded() {
                    self.consult_the_guard(HomeGuard::expect_a_deployment)?;
                }
            }
            Notice::Heard { time, from } => {
                self.advance(Some(*time))?;
                let signal = self.monitors.hear_from(from, self.clock.now.time, &self.policy.monitors);
                self.heed(signal);
            }
            &Notice::Outage { since, time } => {
                self.advance(Some(time))?;
                let signal = self.monitors.hear_of_an_outage(since, time, &self.policy.monitors);
                self.heed(signal);
            }
        }
        Ok(())
    }

    /// Moves the clock on. Decisions whose feedback is overdue by then were met with silence.
    pub(crate) fn advance(&mut self, time: Option<Time>) -> Result<(), LearnerError> {
        if let Some((now, time)) = self.clock.now.time.zip(time)
            && self.clock_check.shows_it_wrong(now, time)
        {
            self.clock.set_back(time);
            self.waiting.set_the_clock_back(self.clock.now);
            let signal = self.monitors.set_the_clock_back(now, time);
            self.heed(Some(signal));
        }
        self.clock.advance(time);
        while let Some(id) = self.waiting.overdue(self.clock.now.time) {
            self.feedback(id, Feedback::Silence)?;
        }
        Ok(())
    }

    /// What has happened to the alerts, and what the guard has done, since the last call.
    pub(crate) fn take_events(&mut self) -> Vec<GuardEvent> {
        let mut events = self.alerts.take_changes();
        let is_masking = self.masking.hidden_for.is_some();
        if events.is_empty() && self.actions.is_empty() && !is_masking {
            return events;
        }
        let acts = self.acts();
        for action in self.actions.drain(..) {
            let note = if acts { action.to_string() } else { format!("would have {action}") };
            self.alerts.note(action.answers().as_slice(), &note);
            events.push(if acts { GuardEvent::Acted(action) } else { GuardEvent::Advised(action) });
        }
        if is_masking {
            self.alerts
                .note(&[AlertKind::StuckValue, AlertKind::OutOfRange], "hid the field from the learner");
        }
        events.extend(self.alerts.take_changes());
        events
    }

    /// How the calls to the learner have gone since the last call.
    pub(crate) fn take_calls(&mut self) -> impl Iterator<Item = Call> {
        self.calls.drain(..)
    }

    /// Whether an alert of this `kind` could open now.
    pub(crate) fn could_raise(&self, kind: AlertKind) -> bool {
        let is_the_guards = matches!(
            kind,
            AlertKind::WorseThanRules | AlertKind::SnapshotFailure | AlertKind::StalledLearner
        );
        self.monitors.is_watching(kind, &self.policy.monitors)
            && !(is_the_guards && self.mode == GuardMode::Off)
    }

    pub(crate) fn acts(&self) -> bool {
        self.mode == GuardMode::On
    }

    /// Whether the guard hears of feedback. A pin takes the decisions out of its hands.
    pub(super) fn is_guarded(&self) -> bool {
        self.mode != GuardMode::Off && self.orders.pin.is_none()
    }

    pub(super) fn heed(&mut self, signal: Option<Signal>) {
        match signal {
            Some(Signal::Found(finding)) => self.alerts.raise(finding, self.clock.now, &self.policy.alerts),
            Some(Signal::Reviewed(round, findings)) => {
                self.alerts.reconcile(round, findings, self.clock.now, &self.policy.alerts)
            }
            None => {}
        }
    }

    /// Puts `question` to the guard, and carries out its rulings.
    pub(super) fn consult_the_guard(
        &mut self,
        question: impl FnOnce(&mut HomeGuard, &mut Briefing) -> Result<(), LearnerError>,
    ) -> Result<(), LearnerError> {
        let (now, acts, mut rulings) = (self.clock.now, self.acts(), Vec::new());
        let mut brief = Briefing {
            live: &mut self.live,
            monitors: &self.monitors,
            policy: &self.policy,
            now,
            acts,
            reported_drop: self.alerts.severity_of(AlertKind::QualityDrop),
            is_behind: !self.in_order.held.is_empty(),
            rulings: &mut rulings,
        };
        let answered = question(&mut self.guard, &mut brief);
        self.report_failed_snapshots();
        for ruling in rulings {
            match ruling {
                Ruling::Raise(finding) => self.alerts.raise(finding, now, &self.policy.alerts),
                Ruling::Diagnose(diagnosis, certainty) => {
                    self.alerts.diagnose(AlertKind::QualityDrop, diagnosis, certainty)
                }
                Ruling::Remark(remark) => self.alerts.remark(AlertKind::QualityDrop, remark),
                Ruling::Resolve(kind) => self.alerts.resolve(kind, now),
                Ruling::Act(action) => {
                    if acts && action.is_rollback() {
                        self.monitors.quality.sudden.give_a_fresh_start(&self.policy.monitors.loss);
                    }
                    self.actions.push(action);
                }
            }
        }
        answered.or_else(|error| self.handle_failure(error, None))
    }
}
