//! What a guarded learner is asked, and what it answers.

use super::Timing;
use crate::LearnerError;
use crate::assembly::{Assembly, Moment, Situation, mix};

/// A request for a decision.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) situation: &'a Situation,
    /// What a recording says was served at the time. Feedback then concerns that, never the new decision.
    pub(crate) recorded: Option<Recorded<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Recorded<'a> {
    pub(crate) served: &'a Assembly,
    pub(crate) confidence: Option<f64>,
    pub(crate) probability: Option<f64>,
}

/// What is to be served, and who chose it.
#[derive(Clone, Debug)]
pub(crate) struct Decision {
    pub(crate) at: Moment,
    pub(crate) served: Assembly,
    pub(crate) chosen_by: Chooser,
    /// The live learner's confidence, if what is served is what it proposed.
    pub(crate) confidence: Option<f64>,
    /// The chance that it had of being served, if whoever chose it says.
    pub(crate) probability: Option<f64>,
    /// A hash of what the live learner proposed, served or not, if it proposed anything.
    pub(crate) proposal_key: Option<u64>,
    /// How many links a limit kept from being served.
    pub(crate) blocked_links: u64,
    /// How many forbidden links the resident was served, by a recording or by a learner that the guard does not control.
    pub(crate) forbidden_links: u64,
    /// What the fixed rules would have served, if a limit keeps them from their first choice.
    pub(crate) rules_within_limits: Option<Assembly>,
}

/// What feedback names a decision by: the number of its cycle in its home.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct DecisionId(pub(crate) u64);

/// Who chose what is served.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Chooser {
    /// The live model.
    Learner,
    /// A saved model: it is pinned, or the live one is on trial or cannot be kept.
    Snapshot,
    /// The fixed rules.
    Rules,
    /// Nothing is served, since nothing is known to be possible and allowed.
    Nobody,
}

/// How a call to the live learner went. Times and logs depend on the machine, so these are not events.
#[derive(Clone, Debug)]
pub(crate) enum Call {
    Proposed(Timing),
    Learned(Timing),
    Failed(LearnerError),
}

/// The seeds of one home's learner. Each call gets its own, which depends only on its cycle.
#[derive(Clone, Copy)]
pub(crate) struct Seeds(u64);

impl Request<'_> {
    /// The assembly that the resident saw, and so the one that their feedback concerns.
    pub(crate) fn seen<'a>(&'a self, decision: &'a Decision) -> &'a Assembly {
        self.recorded.map_or(&decision.served, |recorded| recorded.served)
    }

    /// The chance that what they saw had of being served.
    pub(crate) fn probability(&self, decision: &Decision) -> Option<f64> {
        self.recorded.map_or(decision.probability, |recorded| recorded.probability)
    }
}

impl Chooser {
    /// As tables and Python spell it.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Learner => "learner",
            Self::Snapshot => "snapshot",
            Self::Rules => "rules",
            Self::Nobody => "nobody",
        }
    }
}

impl Decision {
    pub(crate) fn id(&self) -> DecisionId {
        DecisionId(self.at.cycle)
    }
}

impl Seeds {
    /// They tell the learner nothing of what the home holds.
    pub(super) fn of_home(run_seed: u64, home: u64) -> Self {
        Self(mix(!run_seed, home))
    }

    pub(crate) fn start(self) -> u64 {
        self.0
    }

    pub(crate) fn propose(self, cycle: u64) -> u64 {
        mix(self.0, cycle)
    }

    pub(crate) fn learn(self, cycle: u64) -> u64 {
        mix(!self.0, cycle)
    }

    /// For anything else that is done to the model after this cycle.
    pub(crate) fn between(self, cycle: u64) -> u64 {
        mix(self.0, !cycle)
    }
}
