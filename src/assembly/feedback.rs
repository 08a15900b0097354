//! What a resident says about a proposal.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Assembly, Memo, Situation};
use crate::LearnerError;

/// A resident's answer to what was served.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Feedback {
    /// It was right.
    Accept,
    /// It was wrong, and this is the ideal.
    Modify(Assembly),
    /// It was wrong, and that is all that they said.
    Reject,
    /// They said nothing.
    Silence,
    /// They rated it, from 0 to 1. A [`Lesson`] never has this kind: see [`Lesson::reward`].
    Reward(f64),
}

/// One cycle to learn from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Lesson {
    /// The situation at the time of the proposal, which may be long past.
    pub situation: Situation,
    /// What was served, perhaps by another model.
    pub proposal: Assembly,
    /// What the resident said about it. A rating of a half or more is an accept, and a lower one a rejection.
    pub feedback: Feedback,
    /// The rating itself, if they gave one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) rating: Option<f64>,
    /// The chance that `proposal` had of being served there, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub probability: Option<f64>,
    /// It is for this one call, so a lesson that a model keeps goes without it.
    #[serde(skip)]
    pub(crate) memo: Option<Memo>,
}

impl Feedback {
    pub(crate) const WORDS: [&str; 4] = ["accept", "modify", "reject", "silence"];

    /// The ideal that this feedback on `proposal` gives, if any.
    pub(crate) fn ideal<'a>(&'a self, proposal: &'a Assembly) -> Option<&'a Assembly> {
        match self {
            Self::Accept | Self::Reward(1.0) => Some(proposal),
            Self::Modify(ideal) => Some(ideal),
            Self::Reject | Self::Silence | Self::Reward(_) => None,
        }
    }

    /// What it is worth, from 0 to 1. Silence is worth nothing, not even 0.
    pub(crate) fn reward(&self) -> Option<f64> {
        match *self {
            Self::Accept => Some(1.0),
            Self::Modify(_) | Self::Reject => Some(0.0),
            Self::Reward(reward) => Some(reward),
            Self::Silence => None,
        }
    }

    pub(crate) fn word(&self) -> &'static str {
        Self::WORDS[self.index()]
    }

    /// The place of this kind of feedback in [`Feedback::WORDS`].
    pub(crate) fn index(&self) -> usize {
        match self {
            Self::Accept => 0,
            Self::Modify(_) => 1,
            Self::Reject => 2,
            Self::Silence => 3,
            &Self::Reward(reward) => Self::nearest_to(reward).index(),
        }
    }

    /// What a reward is to those who know only accepts and rejections.
    fn nearest_to(reward: f64) -> Self {
        if reward >= 0.5 { Self::Accept } else { Self::Reject }
    }
}

impl Lesson {
    /// A lesson with this feedback on `proposal`.
    pub fn new(situation: Situation, proposal: Assembly, feedback: Feedback) -> Self {
        let rating = if let Feedback::Reward(reward) = feedback { Some(reward) } else { None };
        Self {
            situation,
            proposal,
            feedback: rating.map_or(feedback, Feedback::nearest_to),
            rating,
            probability: None,
            memo: None,
        }
    }

    /// What this learner noted with [`Proposal::with_memo`](crate::Proposal::with_memo), if its own proposal was served.
    pub fn memo<T: DeserializeOwned>(&self) -> Result<Option<T>, LearnerError> {
        let read = self.memo.as_ref().map(|memo| serde_json::from_str(memo.json())).transpose();
        read.map_err(|error| LearnerError::new(format!("its memo cannot be read: {error}")))
    }

    /// What the feedback is worth, from 0 to 1: a rating itself, 1 for an accept, and 0 for a rejection or a
    /// correction. Silence has no reward.
    pub fn reward(&self) -> Option<f64> {
        self.rating.or(self.feedback.reward())
    }

    /// What the resident asked for: their correction, or the proposal that they accepted.
    pub fn ideal(&self) -> Option<&Assembly> {
        self.feedback.ideal(&self.proposal)
    }
}

/// Whether `number` can be the chance of something that has happened. Single precision may round a sure thing to above 1.
pub(crate) fn is_a_probability(number: f64) -> bool {
    number > 0.0 && number <= 1.0 + 1e-6
}
