//! How a guarded learner decides what to serve: the learner proposes, and the guard and the limits have the last word.

use super::challenge::Challenge;
use super::evidence::Toss;
use super::limits::ForbiddenLinks;
use super::{Call, Chooser, GuardedLearner, Recorded};
use crate::LearnerError;
use crate::assembly::{Assembly, Context, Situation};
use crate::error::FailureKind;
use crate::learn::Proposal;
use crate::monitor::OwnProposal;

/// What the live learner proposed, and what is to be served.
pub(super) struct Choice {
    pub(super) own: OwnProposal,
    pub(super) chosen_by: Chooser,
    pub(super) served: Assembly,
    pub(super) probability: Option<f64>,
    pub(super) toss: Option<Box<Toss>>,
}

impl GuardedLearner {
    /// Hides the fields of faulty sensors, if that helps. Returns the context as it would be the other way.
    pub(super) fn mask(&mut self, situation: &mut Situation) -> Option<Context> {
        let faulty = if self.acts() { self.monitors.faulty_fields() } else { &[] };
        let [given, other] = self.masking.contexts(&situation.context, faulty)?;
        situation.context = given;
        Some(other)
    }

    pub(super) fn ask(&mut self, situation: &Situation, seed: u64) -> Result<OwnProposal, LearnerError> {
        if self.health.is_down() {
            return Ok(OwnProposal::Absent);
        }
        let began = self.proposing.start();
        let proposal = self.live.learner.propose(situation, seed);
        self.calls.extend(began.map(|it| Call::Proposed(self.proposing.stop(it.elapsed()))));
        match proposal.and_then(|proposal| proposal.validate(&situation.scene).map(|()| proposal)) {
            Ok(proposal) => {
                self.health.record_proposal();
                Ok(OwnProposal::Proposed(proposal))
            }
            Err(error) => {
                let own = if error.kind == FailureKind::Invalid {
                    OwnProposal::Invalid
                } else {
                    OwnProposal::Absent
                };
                self.handle_failure(error, Some(situation)).map(|()| own)
            }
        }
    }

    /// Asks the learner, and lets the guard have the last word. One that stands for a recording proposes what that served.
    pub(super) fn choose(
        &mut self,
        situation: &Situation,
        recorded: Option<Recorded>,
    ) -> Result<Choice, LearnerError> {
        let (seed, was_running) = (self.seeds.propose(self.clock.now.cycle), self.health.is_running());
        let own = match recorded.filter(|_| self.live.is_recorded()) {
            Some(Recorded { served, confidence, probability }) => OwnProposal::Proposed(Proposal {
                assembly: served.clone(),
                confidence,
                probability,
                memo: None,
            }),
            None => self.ask(situation, seed)?,
        };
        let (proposal, acts) = (own.proposal(), self.acts());
        let challenge = match self.ask_the_pin(situation, seed) {
            // A snapshot would most likely fail on the same request, and be out of its trial for that.
            None if acts && was_running && matches!(own, OwnProposal::Absent) => {
                Some(Challenge::from_rules(situation))
            }
            None if acts => self.guard.challenge(proposal, situation, seed, recorded.is_some(), &self.policy),
            pinned => pinned,
        };
        self.report_failed_snapshots();
        let (mut chosen_by, mut served, mut probability) = match proposal {
            Some(proposal) => (Chooser::Learner, proposal.assembly.clone(), proposal.probability),
            None => (Chooser::Nobody, Assembly::default(), None),
        };
        let mut toss = None;
        if let Some(Challenge { by, proposal: other, toss: coin }) = challenge {
            probability = coin
                .as_ref()
                .map_or(other.probability, |it| it.probability([probability, other.probability]));
            let is_on_trial = by == Chooser::Snapshot && self.orders.pin.is_none();
            let agrees = is_on_trial && proposal.is_some_and(|it| it.assembly == other.assembly);
            if !agrees && coin.as_ref().is_none_or(|it| it.challenger_served) {
                (chosen_by, served) = (by, other.assembly);
            }
            toss = coin.map(Box::new);
        }
        Ok(Choice { own, chosen_by, served, probability: probability.map(|it| it.min(1.0)), toss })
    }

    /// If `choice` has a forbidden link, narrows `situation` to the allowed ones and chooses again.
    /// Returns how many links that kept from being served.
    ///
    /// Merely cutting the link would serve what no model proposed. The learner would hear feedback
    /// on that, never on its next best choice, and so go on proposing the forbidden one for good.
    pub(super) fn keep_within_limits(
        &mut self,
        choice: &mut Choice,
        situation: &mut Situation,
        forbidden: &ForbiddenLinks,
        recorded: Option<Recorded>,
    ) -> Result<u64, LearnerError> {
        let blocked = forbidden.intersect(&choice.served).count() as u64;
        let overruled = choice.own.proposal().filter(|_| choice.chosen_by != Chooser::Learner);
        // A probability holds only if the second choice is always the one served, and not just after a forbidden first.
        let is_by_chance = choice.probability.is_some_and(|it| it < 1.0);
        if blocked > 0
            || overruled.is_some_and(|own| forbidden.intersects(&own.assembly))
            || choice.toss.as_ref().is_some_and(|toss| forbidden.intersects(&toss.challenger))
            || is_by_chance && !forbidden.0.is_empty()
        {
            *situation = forbidden.narrow(situation);
            *choice = self.choose(situation, recorded)?;
            // A learner need not keep to what is on offer.
            if forbidden.intersects(&choice.served) {
                choice.served.retain(|link| !forbidden.contains(link));
                (choice.probability, choice.toss) = (None, None);
            }
        }
        Ok(blocked)
    }
}
