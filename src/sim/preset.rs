//! A part of a world that is given either by the name of a preset or by its own numbers.

use std::fmt;
use std::marker::PhantomData;

use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize};

/// What a preset stands for is part of the format, so its numbers never change once it is released.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub(crate) enum PresetOr<P, T> {
    Preset(P),
    Own(T),
}

impl<P: Copy, T: Copy + From<P>> PresetOr<P, T> {
    pub(crate) fn get(self) -> T {
        match self {
            Self::Preset(preset) => preset.into(),
            Self::Own(own) => own,
        }
    }
}

/// By hand, since a derived one cannot say which key or word was wrong.
impl<'de, P: Deserialize<'de>, T: Deserialize<'de>> Deserialize<'de> for PresetOr<P, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<P, T>(PhantomData<(P, T)>);
        impl<'de, P: Deserialize<'de>, T: Deserialize<'de>> de::Visitor<'de> for Either<P, T> {
            type Value = PresetOr<P, T>;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("the name of a preset, or an object")
            }
            fn visit_str<E: de::Error>(self, name: &str) -> Result<Self::Value, E> {
                P::deserialize(name.into_deserializer()).map(PresetOr::Preset)
            }
            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map)).map(PresetOr::Own)
            }
        }
        deserializer.deserialize_any(Either(PhantomData))
    }
}
