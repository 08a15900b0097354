//! The guard decides what to do about the live model: keep a snapshot, try it, roll back, or fall back to the rules.
//!
//! It never asks whether quality fell, since that happens when tastes change too. It asks whether
//! a snapshot would be doing better: on the same feedback, or else in an experiment.

use std::collections::VecDeque;

use super::briefing::{Briefing, Ruling};
use super::cause::Cause;
use super::contenders::{Announced, Contenders, Winner};
use super::contest::Contest;
use super::evidence::{Evidence, Method};
use super::fallback::Fallback;
use super::manner::Manner;
use super::recall::Recall;
use super::snapshots::SnapshotFailure;
use super::stall::StallCheck;
use super::trial::{Facts, Transition, Trial};
use super::{Action, LiveModel, Policy, Snapshots};
use crate::LearnerError;
use crate::monitor::{AlertKind, Certainty, Diagnosis, Finding, Severity};
use crate::stats::Mean;

/// One home's guard.
#[derive(Default)]
pub(crate) struct HomeGuard {
    pub(crate) feedbacks: u64,
    pub(crate) manner: Manner,
    /// The latest feedback, so that a trial can start from where the trouble did.
    pub(crate) backlog: VecDeque<Evidence>,
    pub(crate) trial: Trial,
    /// How many bets all its trials have settled.
    pub(crate) trial_bets: u64,
    /// Those of a model that had forgotten are counted apart. They are far fewer, so they need less proof.
    pub(crate) forgetful_bets: u64,
    /// How much better snapshots have done than the live model, in trials that found nothing wrong.
    pub(crate) usual_lead: Mean,
    pub(crate) fallback: Fallback,
    pub(crate) recall: Recall,
    pub(crate) stall: StallCheck,
    /// Whether a deployment has been announced, and is yet to be tried.
    pub(crate) is_newly_deployed: bool,
    /// The cycle of the last rollback. Feedback on earlier ones is about another model.
    pub(crate) replaced_at: u64,
    /// Feedbacks after a rollback in which another must wait.
    pub(crate) cool_down: u64,
    /// The feedback from which the next is allowed.
    pub(crate) next_rollback: u64,
    pub(crate) snapshots: Snapshots,
    /// Kept until they have been reported.
    pub(crate) failures: Vec<SnapshotFailure>,
}

impl HomeGuard {
    /// Starts the learners of a trial that has just opened, or that was stored.
    pub(super) fn load_contenders(&mut self, live: &LiveModel) {
        if let Some(contenders) = self.trial.contenders_mut() {
            contenders.load(&self.snapshots, live, &mut self.failures);
        }
    }

    /// Weighs one piece of feedback, after the live model has learned from it. Fails if the live model does.
    pub(super) fn hear(&mut self, evidence: Evidence, brief: &mut Briefing) -> Result<(), LearnerError> {
        let (policy, quality) = (brief.policy, &brief.monitors.quality);
        // The method is fixed before this feedback is known, or it could be picked to suit it.
        let method = self.manner.method(brief.acts && !evidence.is_recorded, &policy.manner);
        self.manner.hear(&evidence.judgement.lesson, &policy.manner);
        if evidence.own.is_none() || evidence.cycle <= self.replaced_at {
            return Ok(());
        }
        self.feedbacks += u64::from(evidence.judgement.weight > 0.0);
        self.fallback.hear(&evidence, method, policy);
        // With no model there is no snapshot to try, and only the rules to hold it against.
        let has_a_model = !brief.live.is_recorded();
        if has_a_model {
            let bets =
                if self.trial.has_forgotten() { &mut self.forgetful_bets } else { &mut self.trial_bets };
            self.trial.hear(&evidence, method, bets, policy, &mut self.failures);
            self.follow_the_usual_lead(brief);
            let has_forgotten = self.examine_the_model(evidence, method, brief)?;
            self.judge_trial(has_forgotten, method, brief)?;
        }
        self.judge_rules(method, brief);
        if let Trial::Closed = self.trial {
            if quality.is_calm() && brief.reported_drop.is_some() {
                brief.rulings.push(Ruling::Resolve(AlertKind::QualityDrop));
            }
            if has_a_model && self.is_snapshot_due(policy) && brief.suspicion().is_none() {
                self.take_snapshot(brief)?;
            }
        }
        Ok(())
    }

    /// Keeps the model as it is, if it is in good standing, and has what replaces it tried.
    pub(super) fn expect_a_deployment(&mut self, brief: &mut Briefing) -> Result<(), LearnerError> {
        self.is_newly_deployed = true;
        let has_news = self.feedbacks > self.snapshots.last_feedbacks;
        if has_news && matches!(self.trial, Trial::Closed) { self.take_snapshot(brief) } else { Ok(()) }
    }

    /// Gives the live model a clean slate against the rules, and its place back if they had it.
    pub(super) fn leave_the_rules(&mut self, brief: &mut Briefing) {
        if self.fallback.is_on {
            brief.rulings.extend([Ruling::Act(Action::Return), Ruling::Resolve(AlertKind::WorseThanRules)]);
        }
        self.fallback.switch(false);
    }

    fn judge_trial(
        &mut self,
        has_forgotten: bool,
        method: Method,
        brief: &mut Briefing,
    ) -> Result<(), LearnerError> {
        if has_forgotten {
            self.trial.note_forgetting();
        }
        // A winner is one that was standing in before this feedback.
        let proof =
            brief.proof(if self.trial.has_forgotten() { self.forgetful_bets } else { self.trial_bets });
        let winner = self.trial.winner(proof, brief.monitors.quality.has_dropped(), brief.policy);
        self.review_trial(proof, method, brief);
        match self.trial.next(&self.facts(has_forgotten, winner, method, brief), brief.policy) {
            Transition::Stay => {}
            Transition::Open { look_back, least_feedbacks } => {
                self.open_trial(look_back, least_feedbacks, method, brief);
                // The feedback that it looks back on may already decide it.
                self.judge_trial(has_forgotten, method, brief)?;
            }
            Transition::RollBack(winner) => self.roll_back(winner, brief),
            Transition::Close => self.close_trial(brief)?,
        }
        Ok(())
    }

    /// Picks who serves, and tells what the trial has shown so far.
    fn review_trial(&mut self, proof: f64, method: Method, brief: &mut Briefing) {
        let (monitors, policy) = (brief.monitors, brief.policy);
        let warning_nats = proof - policy.trial.warning_discount;
        self.trial.review(method, warning_nats, monitors, policy);
        let Some(contenders) = self.trial.contenders() else { return };
        let finding = self.trial.finding(warning_nats, monitors.quality.has_dropped(), policy);
        let is_news = |it: &Finding| Some(it.severity.min(Severity::Warning)) > brief.reported_drop;
        if let Some(finding) = finding.filter(is_news) {
            let usual = monitors.quality.usual_loss().unwrap_or(0.0);
            let hotspots = monitors.quality.hotspots.of_the_last(contenders.feedbacks, usual);
            brief.reported_drop = Some(finding.severity);
            brief.rulings.push(Ruling::Raise(finding.with_hotspots(hotspots)));
        }
        if brief.reported_drop.is_none() {
            return;
        }
        match self.trial.diagnosis() {
            // To a model, a sensor that has gone wrong looks just like residents who have changed.
            Some((Diagnosis::TastesChanged | Diagnosis::NoisyFeedback, _))
                if monitors.has_a_new_sensor_fault(&policy.monitors) =>
            {
                brief.rulings.push(Ruling::Diagnose(Diagnosis::SensorFault, Certainty::Likely));
            }
            Some((diagnosis, certainty)) => brief.rulings.push(Ruling::Diagnose(diagnosis, certainty)),
            None if method == Method::WorstCase => brief.rulings.push(Ruling::Remark(
                "the feedback concerns only what was served, and with no experiment it cannot tell whether a snapshot would do better",
            )),
            None => {}
        }
        if let Some(contenders) = self.trial.contenders_mut()
            && let Some(version) = contenders.stand_in
            && contenders.announce(Announced::StandIn)
        {
            brief.rulings.push(Ruling::Act(Action::StandIn { version }));
        }
    }

    fn facts(&self, has_forgotten: bool, winner: Option<Winner>, method: Method, brief: &Briefing) -> Facts {
        let policy = brief.policy;
        let has_slipped = self.is_snapshot_due(policy)
            && (brief.quality().zip(self.snapshots.recent_best(&policy.snapshots)))
                .is_some_and(|(now, best)| now < best - policy.trial.slip);
        let is_too_dear = brief.is_an_experiment_dear(method) && !brief.monitors.quality.has_dropped();
        Facts {
            rise_began: brief.suspicion().filter(|_| !is_too_dear),
            is_calm: brief.monitors.quality.is_calm(),
            has_forgotten,
            is_deployed: self.is_deployed(brief),
            has_slipped: has_slipped && !is_too_dear,
            is_behind_rules: self
                .fallback
                .leads(policy.doubt_share * brief.proof(self.fallback.bets), policy),
            has_fallen_back: self.fallback.is_on,
            winner: winner.filter(|_| brief.reported_drop.is_some() && self.feedbacks >= self.next_rollback),
        }
    }

    fn open_trial(&mut self, look_back: u64, least_feedbacks: u64, method: Method, brief: &mut Briefing) {
        let onset = self.feedbacks.saturating_sub(look_back);
        let versions = self.snapshots.contenders(onset, brief.live, &brief.policy.snapshots);
        self.trial = Trial::Suspicion {
            contenders: Contenders::new(versions.into_iter().map(|version| (version, Contest::default()))),
            cause: Cause {
                usual: brief.monitors.quality.usual_loss().unwrap_or(1.0),
                usual_lead: self.usual_lead(brief.policy),
                is_deployed: self.is_deployed(brief),
                ..Cause::default()
            },
            least_feedbacks,
        };
        self.is_newly_deployed = false;
        self.load_contenders(brief.live);
        // No coin was tossed for that feedback, so an experiment can learn nothing from it.
        let looked_back = if method == Method::Experiment { 0 } else { look_back as usize };
        for evidence in self.backlog.iter().skip(self.backlog.len().saturating_sub(looked_back)) {
            self.trial.hear(evidence, method, &mut self.trial_bets, brief.policy, &mut self.failures);
        }
    }

    fn close_trial(&mut self, brief: &mut Briefing) -> Result<(), LearnerError> {
        let trial = std::mem::take(&mut self.trial);
        if let (Some(version), Some((Diagnosis::TastesChanged, _))) =
            (trial.last_before_trouble(), trial.diagnosis())
            && brief.reported_drop.is_some()
        {
            self.snapshots.note(version, format!("the last model before tastes changed, by {}", brief.now));
            brief.rulings.push(Ruling::Act(Action::KeepLearning));
        }
        // The model has been cleared, and must not be tried again for the same reason.
        let is_cleared = brief.suspicion().is_none() || trial.has_run_its_course(brief.policy);
        if self.snapshots.has_new_settings(brief.live) || is_cleared && self.is_snapshot_due(brief.policy) {
            self.take_snapshot(brief)?;
        }
        Ok(())
    }

    fn judge_rules(&mut self, method: Method, brief: &mut Briefing) {
        let (contest, proof) = (&self.fallback.contest, brief.proof(self.fallback.bets));
        if self.fallback.is_on {
            if self.fallback.is_over(method, brief.policy.doubt_share * proof, brief.policy) {
                self.leave_the_rules(brief);
            }
            return;
        }
        let lead = contest.mean_lead();
        let does_better = |contenders: &Contenders| contenders.contests().any(|it| it.mean_lead() >= lead);
        if self.fallback.leads(proof, brief.policy) && !self.trial.contenders().is_some_and(does_better) {
            let detail =
                format!("the fixed rules score {lead:.2} more than the learner, and no snapshot does better");
            let finding =
                Finding::new(AlertKind::WorseThanRules, Severity::Critical, Diagnosis::ModelDegraded, detail);
            brief.rulings.extend([
                Ruling::Raise(finding.with_certainty(Certainty::Sure)),
                Ruling::Act(Action::Fallback),
            ]);
            self.fallback.switch(true);
        }
    }

    fn is_deployed(&self, brief: &Briefing) -> bool {
        self.is_newly_deployed || self.snapshots.has_new_settings(brief.live)
    }

    fn is_snapshot_due(&self, policy: &Policy) -> bool {
        self.snapshots.is_due(self.feedbacks, &policy.snapshots)
    }

    fn take_snapshot(&mut self, brief: &mut Briefing) -> Result<(), LearnerError> {
        let quality = brief.quality();
        let snapshot = self.snapshots.take(brief.live, self.feedbacks, brief.now, &brief.policy.snapshots)?;
        snapshot.info.quality = quality;
        let snapshot = snapshot.clone();
        brief.rulings.push(Ruling::Resolve(AlertKind::SnapshotFailure));
        self.check_for_a_stall(&snapshot, brief)
    }
}
