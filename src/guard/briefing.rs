//! What passes between a guarded learner and its guard.

use super::evidence::Method;
use super::{Action, LiveModel, Policy};
use crate::assembly::Moment;
use crate::monitor::{AlertKind, Certainty, Diagnosis, Finding, Monitors, Severity};

/// What the guard is given to decide with. It can change the live model, and only read the rest.
pub(super) struct Briefing<'a> {
    pub(super) live: &'a mut LiveModel,
    pub(super) monitors: &'a Monitors,
    pub(super) policy: &'a Policy,
    pub(super) now: Moment,
    /// Whether it acts, or only says what it would do.
    pub(super) acts: bool,
    /// The severity of the `quality-drop` alert, if one is open. Nothing is rolled back unannounced.
    pub(super) reported_drop: Option<Severity>,
    /// Whether the learner has had lessons that the guard is yet to hear of.
    pub(super) is_behind: bool,
    /// Where its rulings go, in order. Those before a failure stand.
    pub(super) rulings: &'a mut Vec<Ruling>,
}

/// What the guard has decided, for the owner of the alerts to act on.
pub(super) enum Ruling {
    Raise(Finding),
    /// The cause of the drop in quality.
    Diagnose(Diagnosis, Certainty),
    /// Something that the alert of that drop should say too.
    Remark(&'static str),
    Resolve(AlertKind),
    Act(Action),
}

impl Briefing<'_> {
    /// If the loss seems to have risen, how many feedbacks ago that began.
    pub(super) fn suspicion(&self) -> Option<u64> {
        let quality = &self.monitors.quality;
        quality.sudden.suspicion(&self.policy.monitors.loss).max(quality.drop_feedbacks)
    }

    /// Whether a trial would be an experiment on a learner that is often objected to. Runs of objections then come by
    /// chance each week, and each experiment changes what the learner goes on to find, so one needs a better reason.
    pub(super) fn is_an_experiment_dear(&self, method: Method) -> bool {
        method == Method::Experiment
            && self.monitors.quality.usual_loss() >= Some(self.policy.trial.common_objections)
    }

    /// The evidence, in nats, that a test needs for an action, if it has settled this many `bets` so far.
    pub(super) fn proof(&self, bets: u64) -> f64 {
        let sudden = &self.monitors.quality.sudden;
        self.policy.proof(bets, sudden.days, sudden.record)
    }

    pub(super) fn quality(&self) -> Option<f64> {
        self.monitors.recent_quality(&self.policy.monitors)
    }
}
