//! Who may serve in place of the live model, and the seeded coin that picks between them in an experiment.

use statrs::distribution::{ContinuousCDF, Normal};

use super::Chooser;
use super::decide::HomeGuard;
use super::evidence::{Method, Toss};
use super::policy::{Policy, TrialPolicy};
use crate::assembly::{Assembly, Situation, mix, unit};
use crate::learn::{Proposal, by_rules};

/// Another proposal than the live model's, and whose it is.
pub(super) struct Challenge {
    pub(super) by: Chooser,
    pub(super) proposal: Proposal,
    /// With none, it is served for certain.
    pub(super) toss: Option<Toss>,
}

impl Challenge {
    pub(super) fn from_rules(situation: &Situation) -> Self {
        let proposal = Proposal::new(by_rules(&situation.scene).clone()).with_probability(1.0);
        Self { by: Chooser::Rules, proposal, toss: None }
    }
}

impl HomeGuard {
    /// What may be served instead of the live model's `own` proposal, if it has none or is not to be trusted now.
    pub(super) fn challenge(
        &mut self,
        own: Option<&Proposal>,
        situation: &Situation,
        seed: u64,
        is_recorded: bool,
        policy: &Policy,
    ) -> Option<Challenge> {
        let to_toss = own.filter(|_| self.manner.method(!is_recorded, &policy.manner) == Method::Experiment);
        if self.fallback.is_on {
            let proposal = Challenge::from_rules(situation).proposal;
            let toss = to_toss.filter(|own| own.assembly != proposal.assembly).map(|_| {
                let lead = self.fallback.contest.lead_in_errors(&policy.contest) + policy.trial.clear_lead;
                Toss::new(proposal.assembly.clone(), lead, seed, &policy.trial)
            });
            return Some(Challenge { by: Chooser::Rules, proposal, toss });
        }
        let (by, contenders) = (Chooser::Snapshot, self.trial.contenders_mut());
        if let Some(own) = to_toss {
            let (toss, proposal) =
                contenders?.toss(&own.assembly, situation, seed, policy, &mut self.failures)?;
            return Some(Challenge { by, proposal, toss: Some(toss) });
        }
        match contenders.and_then(|it| it.serve(situation, seed, &mut self.failures)) {
            Some(proposal) => Some(Challenge { by, proposal, toss: None }),
            None => own.is_none().then(|| Challenge::from_rules(situation)),
        }
    }
}

impl Toss {
    /// Tosses it, for a challenger that is `lead` standard errors ahead. It leans to the leader, and never all the way.
    pub(super) fn new(challenger: Assembly, lead: f64, seed: u64, policy: &TrialPolicy) -> Self {
        /// So that the coin has nothing to do with what the models draw from the same seed.
        const SALT: u64 = 0xC01 << 40;
        let chance = Normal::standard().cdf(lead).clamp(policy.least_chance, 1.0 - policy.least_chance);
        Self { challenger, chance, challenger_served: unit(mix(!seed, SALT)) < chance }
    }

    /// The chance of what was served, given the `probabilities` that the live model and the challenger stated.
    ///
    /// One that explores might have drawn the other's proposal too, with a chance that it does not tell. So then it is
    /// the chooser's own probability, as in a log that several policies have written.
    pub(super) fn probability(&self, [live, challenger]: [Option<f64>; 2]) -> Option<f64> {
        let (chance, own) =
            if self.challenger_served { (self.chance, challenger) } else { (1.0 - self.chance, live) };
        if live == Some(1.0) && challenger == Some(1.0) { Some(chance) } else { own }
    }
}
