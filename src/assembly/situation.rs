//! All that a learner is told when it is asked to propose.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use smallvec::SmallVec;

use super::{HomeId, Name, Scene, Time, mix};
use crate::words::words;

/// Time, home, user, context and the components present.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Situation {
    /// When, if known.
    pub time: Option<Time>,
    /// Where.
    #[serde(default)]
    pub home: HomeId,
    /// Who is asking, if known.
    pub user: Option<Name>,
    /// What the sensors say.
    pub context: Context,
    /// The components present. Many situations share one scene.
    pub scene: Arc<Scene>,
}

words! {
    /// What cycles can be broken down by. Groups and kinds stand for residents and devices across a fleet.
    pub(crate) enum Aspect {
        Time,
        Group,
        Kind,
        Room,
        Resident,
        Device,
    }
}

/// Named values, such as the room and the temperature.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Context {
    /// Sorted by name, so that the order in a file changes nothing. Shared, since a cycle passes through many hands.
    fields: Arc<[(Name, Value)]>,
}

/// The value of one context field.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// The sensor gave nothing.
    Missing,
    /// True or false.
    Flag(bool),
    /// A finite number.
    Number(f64),
    /// One of a set of words.
    Text(Name),
}

impl Situation {
    /// A situation with no time, user or context.
    pub fn new(scene: impl Into<Arc<Scene>>) -> Self {
        Self {
            time: None,
            home: HomeId::default(),
            user: None,
            context: Context::default(),
            scene: scene.into(),
        }
    }

    /// A hash of all of it but the home, whatever the order of its components.
    pub(crate) fn key(&self) -> u64 {
        let place = mix(
            self.scene.key() ^ self.user_key().rotate_left(1),
            self.time.map_or(0, |it| it.unix() as u64),
        );
        self.context.iter().fold(place, |key, (field, value)| mix(key ^ field.key(), value.key()))
    }

    pub(crate) fn user_key(&self) -> u64 {
        self.user.map_or(0, Name::key)
    }
}

impl Context {
    /// The most fields that input may put in one context.
    pub(crate) const MAX_FIELDS: usize = 64;

    /// The value of `field`, which is [`Value::Missing`] if there is none.
    #[inline]
    pub fn get(&self, field: Name) -> Value {
        self.iter().find(|&(name, _)| name == field).map_or(Value::Missing, |(_, value)| value)
    }

    /// Sets `field`. A number that is not finite is stored as missing.
    pub fn set(&mut self, field: Name, value: Value) {
        *self = self.iter().chain([(field, value)]).collect();
    }

    /// Every field and its value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Name, Value)> {
        self.fields.iter().copied()
    }

    /// Whether they are copies of one context, which is quicker to tell than equality.
    pub(crate) fn is_copy_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.fields, &other.fields)
    }

    pub(crate) fn to_json(&self) -> String {
        serde_json::to_string(self).expect("it has only text for keys")
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }
}

impl Value {
    /// A word that came from outside. It is missing if it is new and its home has brought too many.
    pub(crate) fn parse_word(text: &str) -> Result<Self, String> {
        Ok(Name::parse_word(text)?.map_or(Self::Missing, Self::Text))
    }

    /// A hash that is the same in every run.
    pub(crate) fn key(self) -> u64 {
        match self {
            Self::Missing => 0,
            Self::Flag(flag) => 1 + u64::from(flag),
            // Adding zero makes -0 and 0 one value.
            Self::Number(number) => !(number + 0.0).to_bits(),
            Self::Text(name) => name.key(),
        }
    }
}

/// A field that comes twice keeps its last value.
impl FromIterator<(Name, Value)> for Context {
    fn from_iter<I: IntoIterator<Item = (Name, Value)>>(given: I) -> Self {
        let mut fields = SmallVec::<(Name, Value), 8>::new();
        for (field, value) in given {
            let value =
                if matches!(value, Value::Number(it) if !it.is_finite()) { Value::Missing } else { value };
            match fields.iter().rposition(|&(name, _)| name <= field) {
                Some(at) if fields[at].0 == field => fields[at].1 = value,
                Some(at) if at + 1 == fields.len() => fields.push((field, value)),
                before => fields.insert(before.map_or(0, |at| at + 1), (field, value)),
            }
        }
        Self { fields: fields[..].into() }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("missing"),
            Self::Flag(flag) => flag.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Text(name) => name.fmt(f),
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Missing => serializer.serialize_none(),
            Self::Flag(flag) => serializer.serialize_bool(flag),
            Self::Number(number) => serializer.serialize_f64(number),
            Self::Text(name) => name.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Scalar;
        impl de::Visitor<'_> for Scalar {
            type Value = Value;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("text, a number, true, false or null")
            }
            fn visit_unit<E>(self) -> Result<Value, E> {
                Ok(Value::Missing)
            }
            fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
                Ok(Value::Flag(flag))
            }
            fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
                Ok(Value::Number(number as f64))
            }
            fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
                Ok(Value::Number(number as f64))
            }
            fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
                Ok(Value::Number(number))
            }
            fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
                Value::parse_word(text).map_err(E::custom)
            }
        }
        deserializer.deserialize_any(Scalar)
    }
}

impl Serialize for Context {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Context {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields;
        impl<'de> de::Visitor<'de> for Fields {
            type Value = Context;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object of values by name")
            }
            fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Context, A::Error> {
                let mut fields = SmallVec::<_, 8>::new();
                while let Some(field) = map.next_entry()? {
                    fields.push(field);
                    if fields.len() > Context::MAX_FIELDS {
                        let limit = Context::MAX_FIELDS;
                        return Err(de::Error::custom(format!("the context has more than {limit} fields")));
                    }
                }
                Ok(fields.into_iter().collect())
            }
        }
        deserializer.deserialize_map(Fields)
    }
}
