//! What a resident is like, as a world's file says it: how they choose, how they answer and how they react.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::preset::PresetOr;
use super::world::is_default;
use crate::words::words;

pub(crate) type ChoicesSpec = PresetOr<ChoicesPreset, Choices>;
pub(crate) type MannerSpec = PresetOr<MannerPreset, Manner>;
pub(crate) type ReactionsSpec = PresetOr<ReactionsPreset, Reactions>;

/// The traits of whoever has none of their own, guests included.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Traits {
    pub(crate) choices: Option<ChoicesSpec>,
    pub(crate) feedback: Option<MannerSpec>,
    pub(crate) reactions: Option<ReactionsSpec>,
    /// How often they ask, as a multiple of the usual 25 or so times a day.
    pub(crate) usage: Option<f64>,
}

/// What moves a resident off their settled taste. Each number is a share of the wishes that those above it leave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Choices {
    /// Soon after a wish, in the same room, they want the same again.
    pub(crate) sessions: f64,
    /// They follow a mood, which lasts for days and may be weak or strong.
    pub(crate) moods: f64,
    /// Their last wish leads to this one.
    pub(crate) sequences: f64,
    /// They follow a habit of this time of day.
    pub(crate) hours: f64,
    /// They want something else, for no reason.
    pub(crate) whims: f64,
    /// The share of their tastes that differ at weekends.
    pub(crate) weekends: f64,
}

words! {
    pub(crate) enum ChoicesPreset {
        Calm,
        Habitual,
        Moody,
        Unpredictable,
        Wild,
    }
}

/// How a resident answers. Each number but `bad_enough` is a share of cycles.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    SmartDefault,
    Serialize,
    Deserialize,
    JsonSchema,
    bevy_ecs::component::Component,
)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Manner {
    /// They ask for one link that they did not mean.
    #[default(0.02)]
    pub(crate) slips: f64,
    /// They say nothing, right or wrong.
    #[default(0.1)]
    pub(crate) silence: f64,
    /// They reject a wrong proposal without saying what they want.
    #[default(0.05)]
    pub(crate) rejections: f64,
    /// They answer minutes or hours afterwards.
    #[default(0.03)]
    pub(crate) late: f64,
    pub(crate) only_corrects: bool,
    /// They give a rating in place of any other answer.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) ratings: f64,
    /// They put up with a wrong proposal in silence.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) tolerance: f64,
    /// They say nothing of an error less than this, where 1 is wholly wrong.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) bad_enough: f64,
    /// They reject a proposal even though it is right.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) turns_down: f64,
    /// They correct or reject late, though they would have accepted at once.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) late_objections: f64,
    /// The day's late answers all come together in the evening.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) in_the_evening: bool,
    /// They first say the opposite of what they mean, and take it back later.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) second_thoughts: f64,
}

words! {
    pub(crate) enum MannerPreset {
        Corrects,
        Thumbs,
        Ratings,
        Clicks,
        Tolerant,
        Quiet,
        Afterwards,
    }
}

/// What the service does to a resident.
#[derive(Clone, Copy, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Reactions {
    /// How many wholly wrong proposals in a row would make them stop. With none, they are never annoyed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) patience: Option<f64>,
    /// Quality below this annoys them, and quality above it soothes them.
    #[default(0.6)]
    pub(crate) expects: f64,
    /// About how many days they stay away. Getting back to their old use takes as long again.
    #[default(30.0)]
    pub(crate) returns_after: f64,
    /// The share of wrong proposals that they are content with, of those that are good enough.
    pub(crate) settles: f64,
    /// The least similarity to their wish that is good enough.
    #[default(0.5)]
    pub(crate) good_enough: f64,
    /// How much they come to prefer what they settle for. At 0.1 it takes about five times.
    #[default(0.1)]
    pub(crate) grows_used: f64,
}

words! {
    pub(crate) enum ReactionsPreset {
        None,
        Touchy,
        Pliable,
    }
}

impl Traits {
    /// These, with those that are left unsaid taken from `other`.
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            choices: self.choices.or(other.choices),
            feedback: self.feedback.or(other.feedback),
            reactions: self.reactions.or(other.reactions),
            usage: self.usage.or(other.usage),
        }
    }
}

impl From<ChoicesPreset> for Choices {
    fn from(preset: ChoicesPreset) -> Self {
        let [sessions, moods, sequences, hours, whims, weekends] = match preset {
            ChoicesPreset::Calm => [0.0; 6],
            ChoicesPreset::Habitual => [0.3, 0.0, 0.2, 0.6, 0.0, 0.3],
            ChoicesPreset::Moody => [0.0, 0.3, 0.0, 0.0, 0.1, 0.0],
            ChoicesPreset::Unpredictable => [0.6, 0.15, 0.15, 0.3, 0.05, 0.2],
            ChoicesPreset::Wild => [0.4, 0.45, 0.3, 0.4, 0.3, 0.4],
        };
        Self { sessions, moods, sequences, hours, whims, weekends }
    }
}

impl From<MannerPreset> for Manner {
    fn from(preset: MannerPreset) -> Self {
        let usual = Self::default();
        match preset {
            MannerPreset::Corrects => usual,
            MannerPreset::Thumbs => Self { rejections: 1.0, ..usual },
            MannerPreset::Ratings => Self { ratings: 1.0, ..usual },
            MannerPreset::Clicks => Self { rejections: 1.0, turns_down: 0.9, silence: 0.0, ..usual },
            MannerPreset::Tolerant => Self { only_corrects: true, tolerance: 0.8, ..usual },
            MannerPreset::Quiet => Self { only_corrects: true, bad_enough: 0.6, ..usual },
            MannerPreset::Afterwards => {
                Self { late_objections: 0.8, in_the_evening: true, second_thoughts: 0.05, ..usual }
            }
        }
    }
}

impl From<ReactionsPreset> for Reactions {
    fn from(preset: ReactionsPreset) -> Self {
        match preset {
            ReactionsPreset::None => Self::default(),
            ReactionsPreset::Touchy => Self { patience: Some(40.0), ..Self::default() },
            ReactionsPreset::Pliable => Self { settles: 0.5, ..Self::default() },
        }
    }
}

impl Reactions {
    pub(crate) fn can_be_annoyed(&self) -> bool {
        self.patience.is_some()
    }

    pub(crate) fn can_be_trained(&self) -> bool {
        self.settles > 0.0 && self.good_enough < 1.0 && self.grows_used > 0.0
    }
}
