//! A context field that a world declares for itself, and its true value at any moment.

use std::f64::consts::TAU;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ambient::Weather;
use super::world::is_default;
use crate::assembly::{Name, Time, Value, mix, unit};
use crate::words::words;

const USUAL_DAYS: f64 = 3.0;
const USUAL_PEAK_HOUR: f64 = 18.0;
/// The part of a number that wanders, so that no two days or rooms are quite alike.
const WANDERING_SHARE: f64 = 0.2;

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OwnField {
    pub(crate) kind: FieldKind,
    /// The least and the most that a number can be.
    pub(crate) range: Option<[f64; 2]>,
    /// What a code or a word can be, from the rhythm's low to its high.
    pub(crate) values: Option<Vec<Value>>,
    /// `wander` for a number unless given, and `spells` for the rest.
    pub(crate) rhythm: Option<Rhythm>,
    /// How long a spell lasts, or how long it takes to wander far.
    pub(crate) days: Option<f64>,
    /// The hour at which a daily rhythm is highest.
    pub(crate) peak: Option<f64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) per: Reach,
    /// The rooms in which it is known, if that is not all.
    pub(crate) rooms: Option<Vec<Name>>,
}

words! {
    pub(crate) enum FieldKind {
        /// A quantity.
        Number,
        /// A number that only names something.
        Code,
        Word,
        Flag,
    }
}

words! {
    /// What a field rises and falls with.
    pub(crate) enum Rhythm {
        Daily,
        Seasonal,
        Weather,
        Rain,
        Occupancy,
        Wander,
        Spells,
    }
}

words! {
    /// How much of the home has one value.
    #[derive(Default)]
    pub(crate) enum Reach {
        #[default]
        House,
        Room,
    }
}

/// All that a field can follow.
pub(super) struct Circumstances<'a> {
    pub(super) time: Time,
    pub(super) room: Name,
    pub(super) weather: &'a Weather,
    pub(super) people_in_the_room: usize,
    pub(super) people_at_home: usize,
}

/// The truth about one field.
#[derive(Clone, Copy)]
pub(super) struct OwnFact {
    pub(super) value: Value,
    /// For a quantity, where it stands in its range, from 0 to 1.
    pub(super) level: Option<f64>,
}

impl OwnField {
    /// The keys that mean something for its kind and its rhythm.
    pub(crate) fn keys(&self) -> Vec<&'static str> {
        let of_kind = match self.kind {
            FieldKind::Number => Some("range"),
            FieldKind::Code | FieldKind::Word => Some("values"),
            FieldKind::Flag => None,
        };
        let of_rhythm = match self.rhythm() {
            Rhythm::Daily => Some("peak"),
            Rhythm::Wander | Rhythm::Spells => Some("days"),
            Rhythm::Seasonal | Rhythm::Weather | Rhythm::Rain | Rhythm::Occupancy => None,
        };
        ["kind", "rhythm", "per", "rooms"].into_iter().chain(of_kind).chain(of_rhythm).collect()
    }

    pub(crate) fn rhythm(&self) -> Rhythm {
        self.rhythm.unwrap_or(if self.kind == FieldKind::Number { Rhythm::Wander } else { Rhythm::Spells })
    }

    /// Its truth in these circumstances. `seed` is the field's own.
    pub(super) fn fact(&self, seed: u64, around: &Circumstances) -> OwnFact {
        if self.rooms.as_ref().is_some_and(|rooms| !rooms.contains(&around.room)) {
            return OwnFact { value: Value::Missing, level: None };
        }
        let level =
            self.level(if self.per == Reach::Room { mix(seed, around.room.key()) } else { seed }, around);
        let value = match (self.range, &self.values) {
            (Some([least, most]), _) => Value::Number(least + level * (most - least)),
            (_, Some(values)) => values[((level * values.len() as f64) as usize).min(values.len() - 1)],
            (None, None) => Value::Flag(level > if self.rhythm() == Rhythm::Rain { 0.0 } else { 0.5 }),
        };
        OwnFact { value, level: self.range.map(|_| level) }
    }

    /// From 0 to 1.
    fn level(&self, seed: u64, around: &Circumstances) -> f64 {
        // Each field's periods begin at a time of their own.
        let periods =
            around.time.unix() as f64 / Time::DAY as f64 / self.days.unwrap_or(USUAL_DAYS) + unit(seed);
        let in_period = |later: i64| unit(mix(seed, (periods.floor() as i64 + later) as u64));
        let wandering = in_period(0) + (in_period(1) - in_period(0)) * periods.rem_euclid(1.0);
        let level = match self.rhythm() {
            Rhythm::Wander => return wandering,
            Rhythm::Spells => return in_period(0),
            Rhythm::Rain => return around.weather.rain(around.time),
            Rhythm::Daily => {
                0.5 + 0.5 * (TAU * (around.time.hour() - self.peak.unwrap_or(USUAL_PEAK_HOUR)) / 24.0).cos()
            }
            Rhythm::Seasonal => 0.5 + 0.5 * around.weather.summer,
            Rhythm::Weather => around.weather.cloud,
            Rhythm::Occupancy => {
                let people =
                    if self.per == Reach::Room { around.people_in_the_room } else { around.people_at_home };
                1.0 - 0.7f64.powi(people as i32)
            }
        };
        if self.kind == FieldKind::Number { level + WANDERING_SHARE * (wandering - level) } else { level }
    }
}
