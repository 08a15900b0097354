//! One piece of feedback, and what it can tell of a challenger against the live model.

use super::limits::ForbiddenLinks;
use crate::LearnerError;
use crate::assembly::{Assembly, Feedback, Situation};
use crate::learn::{Learner, Proposal};
use crate::monitor::Judgement;
use crate::stats::Mean;

pub(crate) struct Evidence {
    pub(crate) judgement: Judgement,
    pub(crate) cycle: u64,
    /// The seed that the live model proposed with.
    pub(crate) seed: u64,
    /// What it proposed, before it learned from this. One that proposed the impossible counts as proposing nothing.
    pub(crate) own: Option<Assembly>,
    /// The loss that the monitors watch, if the feedback tells of any.
    pub(crate) loss: Option<f64>,
    pub(crate) toss: Option<Box<Toss>>,
    /// Whether the feedback concerns what a recording served, whatever was decided here.
    pub(crate) is_recorded: bool,
    pub(crate) restriction: Restriction,
}

/// How limits applied to the decision. A challenger is scored under the same ones, or it would win by breaking them.
#[derive(Default)]
pub(crate) struct Restriction {
    pub(crate) forbidden: ForbiddenLinks,
    /// Whether they applied to the live model. They always apply to the fixed rules.
    pub(crate) is_enforced: bool,
    /// Whether the live model was offered only the allowed links.
    pub(crate) was_narrowed: bool,
}

/// A coin picked between the live model's proposal and a challenger's.
#[derive(Clone)]
pub(crate) struct Toss {
    pub(crate) challenger: Assembly,
    /// The chance that the challenger had.
    pub(crate) chance: f64,
    pub(crate) challenger_served: bool,
}

/// How two models can be compared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Method {
    /// People nearly always say what they wanted, so both are scored on that.
    Paired,
    /// They speak only of what was served, so a coin picks who serves.
    Experiment,
    /// The same, but no coin can be tossed. Whatever they leave unsaid is counted against the challenger.
    WorstCase,
}

impl Evidence {
    pub(super) fn situation(&self) -> &Situation {
        &self.judgement.lesson.situation
    }

    /// What `learner` proposes for this cycle, under the limits that applied to the live model.
    pub(super) fn query_learner(&self, learner: &dyn Learner) -> Result<Proposal, LearnerError> {
        let Restriction { forbidden, is_enforced, was_narrowed } = &self.restriction;
        if !was_narrowed {
            let proposal = learner.propose(self.situation(), self.seed)?;
            if !is_enforced || !forbidden.intersects(&proposal.assembly) {
                return Ok(proposal);
            }
        }
        let mut proposal = learner.propose(&forbidden.narrow(self.situation()), self.seed)?;
        proposal.assembly.retain(|link| !forbidden.contains(link));
        Ok(proposal)
    }

    /// What the resident said that they wanted. Silence says nothing, since it may be putting up with an error.
    pub(super) fn ideal(&self) -> Option<&Assembly> {
        self.judgement.wanted().filter(|_| self.judgement.lesson.feedback != Feedback::Silence)
    }

    /// Whether it is a correction, a rejection, or a rating below four stars of five.
    pub(super) fn is_an_objection(&self) -> bool {
        const MIN_SATISFIED_REWARD: f64 = 0.75;
        self.judgement.lesson.reward().is_some_and(|reward| reward < MIN_SATISFIED_REWARD)
    }

    /// The live model's loss, if the feedback tells.
    pub(super) fn own_loss(&self) -> Option<f64> {
        self.judgement.loss(self.own.as_ref()?)
    }

    /// Adds the loss of `proposal` to a fading `mean`, if the feedback tells. After a toss only the one that was served is
    /// heard of, and it stands for the times that it was not.
    pub(super) fn add_loss(&self, proposal: &Assembly, mean: &mut Mean, memory: f64) {
        mean.fade_over(memory);
        let is_seen = *proposal == self.judgement.lesson.proposal;
        let weight = match &self.toss {
            Some(toss) if is_seen && toss.challenger_served => 1.0 / toss.chance,
            Some(toss) if is_seen => 1.0 / (1.0 - toss.chance),
            None if is_seen || self.ideal().is_some() => 1.0,
            _ => return,
        };
        if let Some(loss) = self.judgement.loss(proposal) {
            mean.add_weighted(loss, weight * self.judgement.weight);
        }
    }

    /// How far they objected to what was served, from 0 to 1, given that they might have had the `other`.
    ///
    /// A correction shows whether the other would have been any better. If it would not, the coin was not at fault.
    pub(super) fn objection(&self, other: &Assembly) -> Option<f64> {
        let lesson = &self.judgement.lesson;
        match &lesson.feedback {
            Feedback::Modify(ideal) => {
                let regret = ideal.jaccard(other) - ideal.jaccard(&lesson.proposal);
                (regret != 0.0).then_some(f64::from(regret > 0.0))
            }
            Feedback::Silence => (self.judgement.weight > 0.0).then_some(0.0),
            _ => lesson.reward().map(|reward| 1.0 - reward),
        }
    }
}
