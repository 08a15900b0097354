//! The fixed rules against the live model, which is a contest that never stops.

use super::contest::Contest;
use super::evidence::{Evidence, Method};
use super::policy::Policy;
use crate::learn::by_rules;
use crate::stats::Mean;

#[derive(Default)]
pub(crate) struct Fallback {
    pub(crate) contest: Contest,
    /// The rules' lead over many feedbacks. One session may happen to suit them.
    pub(crate) lasting_lead: Mean,
    /// How many bets it has ever settled.
    pub(crate) bets: u64,
    /// Whether the rules serve.
    pub(crate) is_on: bool,
}

impl Fallback {
    pub(super) fn hear(&mut self, evidence: &Evidence, method: Method, policy: &Policy) {
        // Nobody is served the rules just to see how they do.
        let method = if method == Method::Experiment && !self.is_on { Method::WorstCase } else { method };
        let scene = &evidence.situation().scene;
        let restricted = evidence.restriction.forbidden.restrict_rules(scene);
        let rules = restricted.as_ref().unwrap_or_else(|| by_rules(scene));
        if let Some(own) = evidence.own_loss() {
            self.lasting_lead.fade_over(policy.trial.rules_memory_feedbacks);
            self.lasting_lead.add(own - evidence.judgement.loss(rules).unwrap_or(own));
        }
        self.bets += u64::from(self.contest.hear(evidence, rules, method, &policy.contest));
    }

    /// Whether the rules have this much `evidence` for them, and still lead by enough to matter.
    pub(super) fn leads(&self, evidence: f64, policy: &Policy) -> bool {
        self.lasting_lead.sum > 0.0
            && self.contest.mean_lead() >= policy.trial.least_rules_lead
            && self.contest.evidence() > evidence
    }

    /// Whether the live model has earned its place back: it has beaten the rules, or come to agree with them. If the
    /// feedback cannot show that it does better, a lapse in their lead is enough.
    pub(super) fn is_over(&self, method: Method, doubt: f64, policy: &Policy) -> bool {
        let disagreement = self.contest.disagreement;
        let agrees = disagreement.count >= policy.contest.recent_feedbacks / 2.0
            && disagreement.get() < Some(policy.trial.least_rules_lead);
        let has_lapsed = self.contest.lead_in_errors(&policy.contest) < -policy.trial.clear_lead;
        agrees || self.contest.counter_evidence() > doubt || method == Method::WorstCase && has_lapsed
    }

    /// Begins the contest afresh, with the rules serving or not.
    pub(super) fn switch(&mut self, is_on: bool) {
        (self.contest, self.is_on) = (Contest::default(), is_on);
    }
}
