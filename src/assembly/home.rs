//! Which home a situation is in.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A home, as its trace names it or as its fleet numbers it. Where there is only one, it is number 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum HomeId {
    /// Its number.
    Number(u64),
    /// Its name. Homes come and go without end, so this is not an interned [`Name`](super::Name).
    Name(Arc<str>),
}

impl HomeId {
    pub(crate) fn new(number: u64, name: Option<&str>) -> Self {
        name.map_or(Self::Number(number), |name| Self::Name(name.into()))
    }

    /// What metrics and folders know it by. A numbered home keeps its number, so that it is seeded as it was when it was
    /// simulated, and a named one's is small enough for a metric's value to hold exactly.
    pub(crate) fn number(&self) -> u64 {
        match self {
            &Self::Number(number) => number,
            Self::Name(name) => xxhash_rust::xxh3::xxh3_64(name.as_bytes()) >> 12,
        }
    }

    pub(crate) fn name(&self) -> Option<&str> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }
}

impl From<u64> for HomeId {
    fn from(number: u64) -> Self {
        Self::Number(number)
    }
}

/// A whole number is the same home in quotes as without.
impl From<&str> for HomeId {
    fn from(text: &str) -> Self {
        let number = text.parse::<u64>().ok().filter(|number| number.to_string() == text);
        number.map_or_else(|| Self::Name(text.into()), Self::Number)
    }
}

impl Default for HomeId {
    fn default() -> Self {
        Self::Number(0)
    }
}

impl fmt::Display for HomeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}
