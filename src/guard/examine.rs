//! What the guard finds out about the live model itself: whether it has forgotten or stalled, and how it usually
//! compares with its snapshots.

use super::briefing::{Briefing, Ruling};
use super::decide::HomeGuard;
use super::evidence::{Evidence, Method};
use super::{Action, Policy, Snapshot};
use crate::LearnerError;
use crate::monitor::AlertKind;

impl HomeGuard {
    pub(super) fn follow_the_usual_lead(&mut self, brief: &Briefing) {
        let (policy, quality) = (brief.policy, &brief.monitors.quality);
        let is_settled =
            self.trial.contenders().is_some_and(|it| it.feedbacks >= policy.cause.settling_feedbacks);
        let is_well = is_settled && quality.is_calm() && !self.trial.has_forgotten();
        let Some(lead) = self.trial.lead_of_the_last_before_trouble().filter(|_| is_well) else { return };
        self.usual_lead.fade_over(policy.cause.lead_memory_feedbacks);
        self.usual_lead.add(lead);
        let usual_lead = self.usual_lead(policy);
        if let Some(cause) = self.trial.cause_mut() {
            cause.usual_lead = usual_lead;
        }
    }

    /// It is taken to be none until there has been a good deal of feedback to show otherwise.
    pub(super) fn usual_lead(&self, policy: &Policy) -> f64 {
        self.usual_lead.sum / (self.usual_lead.count + policy.cause.settling_feedbacks as f64)
    }

    /// Adds `evidence` to the backlog, and looks at the live model itself. Returns whether it has forgotten what it knew.
    pub(super) fn examine_the_model(
        &mut self,
        evidence: Evidence,
        method: Method,
        brief: &mut Briefing,
    ) -> Result<bool, LearnerError> {
        let (policy, quality) = (brief.policy, &brief.monitors.quality);
        let is_in_trouble = quality.has_dropped() || quality.sudden.is_unusual(&policy.monitors.loss);
        if self.stall.hear(&evidence, is_in_trouble, &policy.stall) {
            // A model that cannot be saved is reported when a snapshot is due.
            if let Ok(saved) = Snapshot::of(brief.live, brief.now) {
                self.check_for_a_stall(&saved, brief)?;
            }
        }
        self.backlog.push_back(evidence);
        let oldest = if self.backlog.len() > policy.trial.backlog { self.backlog.pop_front() } else { None };
        let learner = brief.live.learner.as_ref();
        if let Some(cause) = self.trial.cause_mut() {
            cause.note_repetition(&self.backlog, &policy.cause);
            let is_its_error = |it: &Evidence| it.is_an_objection() && it.own_loss() > Some(0.0);
            if let Some(error) =
                oldest.filter(|it| quality.has_dropped() && self.stall.has_ever_changed && is_its_error(it))
            {
                let is_heeded = Some(error.query_learner(learner)?.assembly) != error.own;
                cause.heeded.fade_over(policy.cause.memory_feedbacks);
                cause.heeded.add(is_heeded.into());
            }
        }
        // A sound model changes its answers too: while it is young, after many objections, and after any not yet heard of.
        let is_unprompted = quality.sudden.is_watching(&policy.monitors.loss)
            && !brief.is_behind
            && !quality.has_dropped()
            && quality.sudden.surge < policy.recall.most_surge;
        if is_unprompted && !self.trial.has_forgotten() && !self.snapshots.kept.is_empty() {
            let bar = if brief.is_an_experiment_dear(method) {
                policy.recall.dear_nats
            } else {
                policy.recall.forgotten_nats
            };
            return self.recall.has_forgotten(learner, &self.backlog, bar, &policy.recall);
        }
        Ok(false)
    }

    /// Looks at the model as it has just been `saved`. One that has stalled is loaded into a new learner, which loses
    /// nothing, and cures a process that is stuck.
    pub(super) fn check_for_a_stall(
        &mut self,
        saved: &Snapshot,
        brief: &mut Briefing,
    ) -> Result<(), LearnerError> {
        let was_stalled = self.stall.is_stalled;
        if let Some(finding) = self.stall.look(&saved.info, &brief.policy.stall) {
            brief.rulings.push(Ruling::Raise(finding));
            if let Some(cause) = self.trial.cause_mut() {
                cause.has_stalled = true;
            }
            if brief.acts {
                brief.live.restore(saved)?;
            }
            brief.rulings.push(Ruling::Act(Action::Reload));
        } else if was_stalled && !self.stall.is_stalled {
            brief.rulings.push(Ruling::Resolve(AlertKind::StalledLearner));
        }
        Ok(())
    }
}
