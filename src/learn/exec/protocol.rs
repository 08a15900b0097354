//! The requests and replies of the learner protocol, version 1.

use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};

use crate::LearnerError;
use crate::assembly::{Assembly, Lesson, Link, Memo, Name, Scene, Situation};
use crate::learn::{Proposal, Reason, Settings};

/// A request, with the model that it is for.
#[derive(Serialize)]
pub(super) struct Addressed<'a> {
    #[serde(flatten)]
    pub(super) request: &'a Request<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) model: Option<u64>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub(super) enum Request<'a> {
    Start {
        protocol: u32,
        seed: u64,
        settings: &'a Settings,
    },
    Propose {
        seed: u64,
        situation: Spelled<'a>,
    },
    Learn {
        seed: u64,
        situation: Spelled<'a>,
        proposal: &'a Assembly,
        feedback: &'static str,
        ideal: Option<&'a Assembly>,
        reward: Option<f64>,
        probability: Option<f64>,
        memo: Option<&'a Memo>,
    },
    Explain {
        seed: u64,
        situation: Spelled<'a>,
    },
    Save,
    Load {
        state: &'a str,
    },
    Drop,
}

/// A situation with everything spelled out, so that a learner needs no memory of earlier requests.
pub(super) struct Spelled<'a>(&'a Situation);

/// What any reply may hold.
#[derive(Deserialize)]
pub(super) struct Outcome {
    pub(super) error: Option<serde_json::Value>,
}

#[derive(Deserialize)]
pub(super) struct Started {
    #[serde(default)]
    pub(super) features: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub(super) struct Proposed {
    links: Vec<Link>,
    confidence: Option<f64>,
    #[serde(alias = "propensity")]
    probability: Option<f64>,
    memo: Option<Memo>,
}

#[derive(Deserialize)]
pub(super) struct Explained {
    pub(super) reasons: Vec<Reason>,
}

#[derive(Deserialize)]
pub(super) struct Saved {
    pub(super) state: String,
}

#[derive(Deserialize)]
pub(super) struct Empty {}

impl<'a> Request<'a> {
    pub(super) fn start(settings: &'a Settings, seed: u64) -> Self {
        Self::Start { protocol: 1, seed: portable(seed), settings }
    }

    pub(super) fn propose(situation: &'a Situation, seed: u64) -> Self {
        Self::Propose { seed: portable(seed), situation: Spelled(situation) }
    }

    pub(super) fn explain(situation: &'a Situation, seed: u64) -> Self {
        Self::Explain { seed: portable(seed), situation: Spelled(situation) }
    }

    pub(super) fn learn(lesson: &'a Lesson, seed: u64) -> Self {
        Self::Learn {
            seed: portable(seed),
            situation: Spelled(&lesson.situation),
            proposal: &lesson.proposal,
            feedback: lesson.feedback.word(),
            ideal: lesson.ideal(),
            reward: lesson.reward(),
            probability: lesson.probability,
            memo: lesson.memo.as_ref(),
        }
    }

    pub(super) fn op(&self) -> &'static str {
        match self {
            Self::Start { .. } => "start",
            Self::Propose { .. } => "propose",
            Self::Learn { .. } => "learn",
            Self::Explain { .. } => "explain",
            Self::Save => "save",
            Self::Load { .. } => "load",
            Self::Drop => "drop",
        }
    }
}

impl Proposed {
    pub(super) fn into_proposal(self, scene: &Scene) -> Result<Proposal, LearnerError> {
        let Self { links, confidence, probability, memo } = self;
        let proposal = Proposal { assembly: links.into_iter().collect(), confidence, probability, memo };
        proposal.validate(scene).map(|()| proposal)
    }
}

impl Serialize for Spelled<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Situation { time, home, user, context, scene } = self.0;
        let present: Vec<Name> = scene.components().map(|component| component.name).collect();
        let components: indexmap::IndexMap<_, _> =
            scene.components().map(|it| (it.name, &it.declaration)).collect();
        let mut object = serializer.serialize_struct("Situation", 7)?;
        object.serialize_field("time", time)?;
        object.serialize_field("home", home)?;
        object.serialize_field("user", user)?;
        object.serialize_field("context", context)?;
        object.serialize_field("present", &present)?;
        object.serialize_field("components", &components)?;
        object.serialize_field("candidates", &scene.candidates().collect::<Vec<_>>())?;
        object.end()
    }
}

/// Keeps a seed below 2^53, which every JSON library reads exactly.
pub(crate) fn portable(seed: u64) -> u64 {
    seed & ((1 << 53) - 1)
}
