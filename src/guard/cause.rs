//! What a trial shows of why quality fell: the model, the residents' tastes, or their feedback.
//!
//! The signs are recent means, and the diagnosis is read from them afresh each time, so it can be revised.

use std::collections::VecDeque;

use super::contenders::{Contender, Contenders};
use super::evidence::Evidence;
use super::policy::{CausePolicy, Policy};
use crate::monitor::{Certainty, Diagnosis};
use crate::stats::{Mean, angle};

#[derive(Default)]
pub(crate) struct Cause {
    /// The live model's loss before the trouble, and since.
    pub(crate) usual: f64,
    pub(crate) live: Mean,
    /// How much better a snapshot does here when nothing is wrong. That is above 0 for a learner that chases whims,
    /// and below for one that follows moods.
    pub(crate) usual_lead: f64,
    /// Whether a correction was asked for again, the next time that it could be. New tastes are, and noise is not.
    pub(crate) repeated: Mean,
    /// Whether the live model had changed a proposal, a while after it was objected to.
    pub(crate) heeded: Mean,
    /// How many feedbacks into the trial the live model was found to have forgotten what it knew.
    pub(crate) forgot_at: Option<u64>,
    pub(crate) has_stalled: bool,
    /// Whether the trial is of a deployment.
    pub(crate) is_deployed: bool,
    pub(crate) diagnosis: Option<(Diagnosis, Certainty)>,
}

impl Cause {
    /// Takes the last of the `backlog` as a sign of whether corrections repeat.
    pub(super) fn note_repetition(&mut self, backlog: &VecDeque<Evidence>, policy: &CausePolicy) {
        let mut latest_first = backlog.iter().rev();
        let Some(last) = latest_first.next().filter(|it| it.ideal().is_some()) else { return };
        let topic = |it: &Evidence| (it.situation().user, it.situation().scene.key());
        let earlier = latest_first.find(|it| topic(it) == topic(last) && it.ideal().is_some());
        if let Some(correction) = earlier.filter(|it| it.is_an_objection()) {
            self.repeated.fade_over(policy.memory_corrections);
            self.repeated.add(f64::from(correction.ideal() == last.ideal()));
        }
    }

    /// Reads the signs again. If they are unclear, the last diagnosis stands.
    pub(super) fn revise(&mut self, contenders: &Contenders, sure_nats: f64, policy: &Policy) {
        self.diagnosis = self.diagnose(contenders, sure_nats, policy).or(self.diagnosis);
    }

    /// Whether the live model does worse than it used to, and `snapshot` does not.
    pub(super) fn is_cured_by(&self, snapshot: &Contender, policy: &CausePolicy) -> bool {
        let (Some(live), Some(own)) = (self.live.get(), snapshot.loss.get()) else { return false };
        angle(live) - angle(self.usual) >= policy.least_fall
            && own - self.usual_of_a_snapshot() < policy.fitting_share * (live - self.usual)
    }

    /// Whether the live model has fallen so far that no spell of bad luck explains it.
    pub(super) fn has_collapsed(&self, policy: &CausePolicy) -> bool {
        self.live.count >= policy.least_feedbacks
            && self.live.get().is_some_and(|live| angle(live) - angle(self.usual) >= policy.least_collapse)
    }

    fn usual_of_a_snapshot(&self) -> f64 {
        self.usual - self.usual_lead
    }

    fn diagnose(
        &self,
        contenders: &Contenders,
        sure_nats: f64,
        policy: &Policy,
    ) -> Option<(Diagnosis, Certainty)> {
        if self.has_stalled {
            return Some((Diagnosis::StoppedLearning, Certainty::Sure));
        }
        let sure_if = |is_sure| if is_sure { Certainty::Sure } else { Certainty::Likely };
        let lead_in_errors = |it: &Contender| it.contest.lead_in_errors(&policy.contest);
        let policy = &policy.cause;
        let is_ahead = |it: &Contender| {
            it.contest.evidence() >= policy.likely_nats
                || self.forgot_at.is_some() && lead_in_errors(it) > policy.forgetful_lead
        };
        if let Some(cure) = contenders.list.iter().find(|it| is_ahead(it) && self.is_cured_by(it, policy)) {
            return Some((Diagnosis::ModelDegraded, sure_if(cure.contest.evidence() >= sure_nats)));
        }
        // Nothing more can be said unless the last snapshot from before the trouble does badly too.
        let earlier = contenders.list.first().filter(|it| it.loss.count >= policy.least_feedbacks)?;
        let (loss, usual) = (earlier.loss.get()?, self.usual_of_a_snapshot());
        if angle(loss) - angle(usual) < policy.least_change {
            return None;
        }
        if self.repeated.count >= policy.least_corrections && self.repeated.get() < Some(policy.noise_repeats)
        {
            return Some((Diagnosis::NoisyFeedback, Certainty::Likely));
        }
        if self.heeded.count >= policy.least_unheeded && self.heeded.get() < Some(policy.heeded_share) {
            return Some((Diagnosis::StoppedLearning, Certainty::Likely));
        }
        let caught_up = 1.0 - (self.live.get()? - self.usual) / (loss - usual);
        let nats = earlier.contest.counter_evidence();
        let is_sure = caught_up > 1.0 - policy.fitting_share && nats >= sure_nats;
        (nats >= policy.likely_nats && caught_up > policy.least_caught_up)
            .then(|| (Diagnosis::TastesChanged, sure_if(is_sure)))
    }
}
