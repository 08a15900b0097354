//! A sequential test of one challenger against the live model, on the cycles where they disagree.
//!
//! Each such cycle is a bet on the challenger, which loses on average unless the challenger is better by a margin.
//! [`Bets`] says what follows from that.

use super::evidence::{Evidence, Method, Toss};
use super::policy::ContestPolicy;
use crate::assembly::{Assembly, Feedback};
use crate::stats::{Bets, Mean};

#[derive(Clone, Debug, Default)]
pub(crate) struct Contest {
    pub(crate) for_challenger: Bets,
    pub(crate) for_live: Bets,
    /// The challenger's recent lead, and the variance that this would have between equals.
    pub(crate) score: f64,
    pub(crate) variance: f64,
    /// How each has done of late where they disagreed.
    pub(crate) live_loss: Mean,
    pub(crate) challenger_loss: Mean,
    pub(crate) disagreement: Mean,
}

impl Contest {
    /// One in which the challenger begins so many standard errors behind.
    pub(super) fn behind_by(errors: f64, policy: &ContestPolicy) -> Self {
        Self { score: -errors * policy.least_variance.sqrt(), ..Self::default() }
    }

    /// Scores the challenger's `proposal`, and returns whether that settled a bet.
    pub(super) fn hear(
        &mut self,
        evidence: &Evidence,
        proposal: &Assembly,
        method: Method,
        policy: &ContestPolicy,
    ) -> bool {
        let Some(own) = &evidence.own else { return false };
        self.disagreement.fade_over(policy.recent_feedbacks);
        self.disagreement.add(f64::from(proposal != own));
        // Or a lead would stand for ever once the two agree.
        self.score *= 1.0 - 1.0 / policy.stale_feedbacks;
        match &evidence.toss {
            _ if proposal == own => false,
            Some(toss) if toss.challenger == *proposal => {
                let other = if toss.challenger_served { own } else { proposal };
                evidence.objection(other).map(|objection| self.hear_a_toss(objection, toss, policy)).is_some()
            }
            _ if method == Method::Experiment => false,
            _ => self.hear_both(evidence, [own, proposal], method, policy),
        }
    }

    /// The evidence, in nats, that the challenger has become better.
    pub(super) fn evidence(&self) -> f64 {
        self.for_challenger.nats()
    }

    /// The evidence, in nats, that the live model has. It guides a diagnosis, and no error rate is claimed for it.
    pub(super) fn counter_evidence(&self) -> f64 {
        self.for_live.nats()
    }

    /// How much more the challenger has scored of late, over all feedback.
    pub(super) fn mean_lead(&self) -> f64 {
        let [live, challenger, share] =
            [self.live_loss, self.challenger_loss, self.disagreement].map(|mean| mean.get().unwrap_or(0.0));
        share * (live - challenger)
    }

    /// The challenger's recent lead, in standard errors.
    pub(super) fn lead_in_errors(&self, policy: &ContestPolicy) -> f64 {
        self.score / (self.variance + policy.least_variance).sqrt()
    }

    /// Scores both on what was wanted. Where that went unsaid, the bet is settled as if the live model was right, so
    /// that no manner of keeping silent can favour the challenger.
    fn hear_both(
        &mut self,
        evidence: &Evidence,
        [own, proposal]: [&Assembly; 2],
        method: Method,
        policy: &ContestPolicy,
    ) -> bool {
        let (lesson, ideal) = (&evidence.judgement.lesson, evidence.ideal());
        if ideal.is_none() && lesson.feedback != Feedback::Silence && lesson.proposal == *own {
            // They have said that the live model was not right, and no more.
            return false;
        }
        let [live_loss, challenger_loss] = [own, proposal].map(|it| 1.0 - ideal.unwrap_or(own).jaccard(it));
        let lead = live_loss - challenger_loss;
        self.for_challenger.settle((lead - policy.margin) / (1.0 + policy.margin));
        if method == Method::Paired {
            if ideal.is_none() {
                return true;
            }
            self.for_live.settle(-lead);
        }
        self.note(lead, lead * lead, policy.recent_pairs);
        self.live_loss.add(live_loss);
        self.challenger_loss.add(challenger_loss);
        true
    }

    /// Bets on the coin. If neither is better, an objection is independent of it, whatever the residents' manner or mood.
    fn hear_a_toss(&mut self, objection: f64, toss: &Toss, policy: &ContestPolicy) {
        let &Toss { chance, challenger_served, .. } = toss;
        let usual = self.usual_objection(chance, policy);
        let gain = (objection - usual) * (chance - f64::from(challenger_served));
        let variance = usual * (1.0 - usual) * chance * (1.0 - chance);
        let margin = policy.toss_margin * variance;
        let most_lost = ((1.0 - usual) * (1.0 - chance)).max(usual * chance);
        let most_won = ((1.0 - usual) * chance).max(usual * (1.0 - chance));
        self.for_challenger.settle((gain - margin) / (most_lost + margin));
        self.for_live.settle(-gain / most_won);
        self.note(gain, variance, policy.recent_tosses);
        if challenger_served { &mut self.challenger_loss } else { &mut self.live_loss }.add(objection);
    }

    /// What to expect before the coin falls. Any guess gives a fair bet, and a good one gives a quick result.
    fn usual_objection(&self, chance: f64, policy: &ContestPolicy) -> f64 {
        let (live, challenger) = (self.live_loss, self.challenger_loss);
        let both = (live.sum + challenger.sum + 0.5) / (live.count + challenger.count + 1.0);
        let guess = |own: Mean| (own.sum + both) / (own.count + 1.0);
        (chance * guess(challenger) + (1.0 - chance) * guess(live)).clamp(policy.rarest, 1.0 - policy.rarest)
    }

    fn note(&mut self, gain: f64, variance: f64, memory: f64) {
        let keep = 1.0 - 1.0 / memory;
        self.score = keep * self.score + gain;
        self.variance = keep * keep * self.variance + variance;
        self.live_loss.fade(keep);
        self.challenger_loss.fade(keep);
    }
}

#[cfg(test)]
mod tests;
