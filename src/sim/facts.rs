//! How things really are when someone has a wish. Tastes depend on this, and sensors report it.

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::ambient::Ambient;
use super::own_field::OwnFact;
use super::routine::Activity;
use crate::assembly::{Name, Time, Value};
use crate::words::{Word, words};

static ACTIVITIES: LazyLock<Vec<Name>> =
    LazyLock::new(|| Activity::ALL.iter().map(|activity| Name::new(activity.as_str())).collect());
static PARTS: LazyLock<[Name; 4]> = LazyLock::new(|| Time::PARTS.map(Name::new));

words! {
    /// The context fields that every simulated home has. Each has a sensor that can fail.
    #[schemars(rename = "Field")]
    pub(crate) enum SensorField {
        Room,
        Activity,
        Part,
        Weekend,
        Daylight,
        Temperature,
        Noise,
    }
}

/// Something that a taste can depend on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Field {
    BuiltIn(SensorField),
    /// It has no sensor, since a situation has its time.
    Hour,
    /// By its place among the world's own.
    Own(usize),
}

pub(super) struct Facts {
    pub(super) time: Time,
    pub(super) room: Name,
    pub(super) activity: Activity,
    pub(super) ambient: Ambient,
    /// The world's own fields, in its order.
    pub(super) own: SmallVec<OwnFact, 4>,
}

/// What a field must be for a written taste to apply.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = r#"expected a value, or a range such as {"at_least": 18, "at_most": 21}"#)]
pub(crate) enum Condition {
    Is(Value),
    Within(Bounds),
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Bounds {
    pub(crate) at_least: Option<f64>,
    pub(crate) at_most: Option<f64>,
}

impl SensorField {
    pub(crate) const QUANTITIES: [Self; 3] = [Self::Temperature, Self::Daylight, Self::Noise];
}

impl Field {
    pub(crate) const HOUR: &str = "hour";
}

impl Facts {
    pub(super) fn get(&self, field: Field) -> Value {
        match field {
            Field::BuiltIn(SensorField::Room) => Value::Text(self.room),
            Field::BuiltIn(SensorField::Activity) => Value::Text(ACTIVITIES[self.activity as usize]),
            Field::BuiltIn(SensorField::Part) => Value::Text(PARTS[self.time.part()]),
            Field::BuiltIn(SensorField::Weekend) => Value::Flag(self.time.is_weekend()),
            Field::BuiltIn(SensorField::Daylight) => Value::Number(self.ambient.daylight),
            Field::BuiltIn(SensorField::Temperature) => Value::Number(self.ambient.temperature),
            Field::BuiltIn(SensorField::Noise) => Value::Number(self.ambient.noise),
            Field::Hour => Value::Number(self.time.hour()),
            Field::Own(at) => self.own[at].value,
        }
    }
}

impl Condition {
    pub(super) fn holds_of(self, value: Value) -> bool {
        match (self, value) {
            (Self::Is(wanted), _) => value == wanted,
            (Self::Within(Bounds { at_least, at_most }), Value::Number(number)) => {
                at_least.is_none_or(|least| least <= number) && at_most.is_none_or(|most| number <= most)
            }
            (Self::Within(_), _) => false,
        }
    }
}
