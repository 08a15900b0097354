//! Recorded and scripted cycles, as traces, logs and scenarios hold them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Assembly, Feedback, LimitSet, Name, Situation, Time, unit};

/// A resident's declared groups: `age` is `over 65`, say.
pub(crate) type Groups = BTreeMap<Name, Name>;

/// One thing that a recording says of a home.
#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "nearly every entry is a cycle; a box would allocate for each")]
pub(crate) enum Entry {
    Cycle(Cycle),
    /// Late feedback for the cycle with this id.
    Answer {
        id: String,
        time: Option<Time>,
        reply: Reply,
        /// It takes the place of the cycle's own.
        probability: Option<f64>,
        /// Whether it came before its cycle, and has been given once already as an answer to nothing.
        was_early: bool,
    },
    Notice(Notice),
    /// What the home is called, where it is not known by its number.
    Named(String),
    /// The home is forgotten, to make room for another.
    Left,
}

/// What a home says that is neither a request nor feedback.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Notice {
    /// A resident's groups, or `None` when they have left.
    User(Name, Option<Groups>),
    /// The links that are forbidden from now on.
    Limits(Arc<LimitSet>),
    LimitsLifted(LiftedLimits),
    /// The home has brought too many different words, so new ones in this context were taken as missing.
    WordsLost,
    /// A device takes the place of an `old` one, or of one of that kind.
    Replaced {
        heir: Name,
        old: Name,
    },
    /// These sensors or devices were heard from. With none, only the clock moves.
    Heard {
        time: Time,
        from: Vec<Name>,
    },
    Deployed(Deployment),
    /// Nothing was recorded from `since` until `time`, whether or not people were in.
    Outage {
        since: Time,
        time: Time,
    },
}

/// A user or a device was declared again, and some limits no longer apply to it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LiftedLimits {
    pub(crate) subject: Name,
    /// A sentence that names those limits.
    pub(crate) detail: String,
}

/// A new version of the learner, or new settings, going into service.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Deployment {
    pub(crate) name: String,
    pub(crate) time: Time,
}

/// A situation, and the reply that goes with it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Cycle {
    pub(crate) situation: Situation,
    /// What the resident really wanted. Only grading may look.
    pub(crate) truth: Option<Assembly>,
    /// What was proposed at the time, in a recording. The reply concerns that, never a replayed learner's proposal.
    pub(crate) served: Option<Assembly>,
    /// The confidence that came with that.
    pub(crate) confidence: Option<f64>,
    /// The chance that it had of being served.
    pub(crate) probability: Option<f64>,
    pub(crate) reply: Reply,
}

/// What a file says that a resident replies.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Reply {
    /// They accept this, and correct anything else to it.
    Ideal(Assembly),
    /// They accept this, and reject anything else without saying why.
    Only(Assembly),
    /// They accept each of these with its chance, and reject anything else.
    ByChance(Vec<(Assembly, f64)>),
    Accept,
    Reject,
    Reward(f64),
    Silence,
    /// An [`Entry::Answer`] with this id may follow.
    Later(String),
}

impl Entry {
    pub(crate) fn time(&self) -> Option<Time> {
        match *self {
            Self::Cycle(ref cycle) => cycle.situation.time,
            Self::Answer { time, .. } => time,
            Self::Notice(
                Notice::Heard { time, .. }
                | Notice::Outage { time, .. }
                | Notice::Deployed(Deployment { time, .. }),
            ) => Some(time),
            Self::Notice(_) | Self::Named(_) | Self::Left => None,
        }
    }
}

impl Cycle {
    /// A cycle that says nothing of what was served.
    pub(crate) fn new(situation: Situation, reply: Reply) -> Self {
        Self { situation, truth: None, served: None, confidence: None, probability: None, reply }
    }

    /// A cycle in which the resident accepts `ideal` and corrects anything else.
    pub(crate) fn teaching(situation: Situation, ideal: Assembly) -> Self {
        Self::new(situation, Reply::Ideal(ideal))
    }
}

impl Reply {
    /// The reply that gives `feedback` again, when the same is served again.
    pub(crate) fn giving(feedback: &Feedback) -> Self {
        match feedback {
            Feedback::Accept => Self::Accept,
            Feedback::Modify(ideal) => Self::Ideal(ideal.clone()),
            Feedback::Reject => Self::Reject,
            &Feedback::Reward(reward) => Self::Reward(reward),
            Feedback::Silence => Self::Silence,
        }
    }

    /// The assembly that they have in mind: the one that the reply names or likes best, or what was `served` if it
    /// accepts that.
    pub(crate) fn ideal<'a>(&'a self, served: Option<&'a Assembly>) -> Option<&'a Assembly> {
        match self {
            Self::Ideal(ideal) | Self::Only(ideal) => Some(ideal),
            Self::ByChance(chances) => {
                chances.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(best, _)| best)
            }
            Self::Accept | Self::Reward(1.0) => served,
            Self::Reject | Self::Reward(_) | Self::Silence | Self::Later(_) => None,
        }
    }

    /// The feedback on `seen`, with `dice` to settle a chance.
    pub(crate) fn on_a_roll(&self, seen: &Assembly, dice: u64) -> Feedback {
        match (self, self.on(seen)) {
            (Self::ByChance(_), Feedback::Reward(chance)) if unit(dice) < chance => Feedback::Accept,
            (Self::ByChance(_), _) => Feedback::Reject,
            (_, feedback) => feedback,
        }
    }

    /// The feedback on `seen`. A chance is given as a reward.
    #[inline]
    pub(crate) fn on(&self, seen: &Assembly) -> Feedback {
        match self {
            Self::Ideal(ideal) | Self::Only(ideal) if ideal == seen => Feedback::Accept,
            Self::Ideal(ideal) => Feedback::Modify(ideal.clone()),
            Self::Accept => Feedback::Accept,
            Self::Only(_) | Self::Reject => Feedback::Reject,
            &Self::Reward(reward) => Feedback::Reward(reward),
            Self::ByChance(chances) => {
                Feedback::Reward(chances.iter().find(|(it, _)| it == seen).map_or(0.0, |&(_, chance)| chance))
            }
            Self::Silence | Self::Later(_) => Feedback::Silence,
        }
    }
}
