//! Interned names: one word wide, compared as integers, and the same in every run.

use std::cell::Cell;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{LazyLock, PoisonError, RwLock};

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::label::compute_match_key;

const MAX_NAME_BYTES: usize = 256;

/// The name of a component, service, resident, context field or context value.
///
/// Names order by a hash of their text: the same order everywhere, but not the alphabet's.
#[derive(Clone, Copy)]
pub struct Name(&'static Interned);

struct Interned {
    key: u64,
    text: Box<str>,
    match_key: u64,
}

/// Which text that has not been met before input may intern.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Allowance {
    #[default]
    Any,
    /// A new word in a context is taken as missing.
    NoWords,
    /// Any other new name is refused too.
    Nothing,
}

/// What some input has interned, and what it might.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spending {
    allowance: Allowance,
    pub(crate) names: u64,
    pub(crate) has_lost_words: bool,
}

static NAMES: LazyLock<RwLock<FxHashMap<&'static str, Name>>> = LazyLock::new(RwLock::default);

thread_local! {
    /// A trace has dozens of names on each line, and taking the lock for each is a tenth of reading it.
    static RECENT: [Cell<Option<Name>>; 2_048] = const { [const { Cell::new(None) }; _] };
    /// Names are read deep inside `serde`, where no argument reaches.
    static SPENDING: Cell<Spending> = Cell::default();
}

impl Name {
    /// Interns `text` for the life of the process.
    pub fn new(text: &str) -> Self {
        Self::known(text).unwrap_or_else(|| {
            let mut names = NAMES.write().unwrap_or_else(PoisonError::into_inner);
            if let Some(&name) = names.get(text) {
                return name;
            }
            let key = xxhash_rust::xxh3::xxh3_64(text.as_bytes());
            let interned = Interned { key, text: text.into(), match_key: compute_match_key(text) };
            let interned: &'static Interned = Box::leak(Box::new(interned));
            names.insert(&interned.text, Name(interned));
            Name(interned)
        })
    }

    /// Interns text that came from outside, within the limit on length and the current [`Allowance`].
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        if let Some(name) = Self::known(text) {
            return Ok(name);
        }
        Self::check_length(text)?;
        let spending = SPENDING.get();
        if spending.allowance == Allowance::Nothing {
            return Err(format!("`{text:.40}` is one new name too many; keep ids out of names"));
        }
        SPENDING.set(Spending { names: spending.names + 1, ..spending });
        Ok(Self::new(text))
    }

    /// The same for a word in a context. Nothing, if it is new and there is no allowance for that.
    pub(crate) fn parse_word(text: &str) -> Result<Option<Self>, String> {
        let spending = SPENDING.get();
        if spending.allowance != Allowance::Any && Self::known(text).is_none() {
            SPENDING.set(Spending { has_lost_words: true, ..spending });
            return Ok(None);
        }
        Self::parse(text).map(Some)
    }

    pub(crate) fn check_length(text: &str) -> Result<(), String> {
        if text.len() > MAX_NAME_BYTES {
            return Err(format!("a name of {} bytes is over the limit of {MAX_NAME_BYTES}", text.len()));
        }
        Ok(())
    }

    /// How many names the process holds.
    pub(crate) fn count() -> usize {
        NAMES.read().unwrap_or_else(PoisonError::into_inner).len()
    }

    /// Interns text that was put together from other names, cut to what can be read back from a file.
    pub(crate) fn joined(text: &str) -> Self {
        Self::new(&text[..text.floor_char_boundary(MAX_NAME_BYTES)])
    }

    /// The name with this text, if anything has used it.
    pub(crate) fn known(text: &str) -> Option<Self> {
        RECENT.with(|recent| {
            let slot = &recent[FxBuildHasher.hash_one(text) as usize % recent.len()];
            slot.get().filter(|name| name.as_str() == text).or_else(|| {
                let name = NAMES.read().unwrap_or_else(PoisonError::into_inner).get(text).copied();
                name.inspect(|&name| slot.set(Some(name)))
            })
        })
    }

    /// The text.
    pub fn as_str(self) -> &'static str {
        &self.0.text
    }

    /// A hash of the text that is the same in every run and release, so a model may store it.
    #[inline]
    pub fn key(self) -> u64 {
        self.0.key
    }

    /// A hash that ignores case, padding and Unicode form. Limits compare names by it.
    #[inline]
    pub(crate) fn match_key(self) -> u64 {
        self.0.match_key
    }
}

impl Allowance {
    /// Does some `reading` within this allowance, and says what it interned.
    pub(crate) fn spend<T>(self, reading: impl FnOnce() -> T) -> (T, Spending) {
        let outer = SPENDING.replace(Spending { allowance: self, ..Spending::default() });
        (reading(), SPENDING.replace(outer))
    }
}

impl PartialEq for Name {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Name {}

impl Ord for Name {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other {
            return Ordering::Equal;
        }
        self.key().cmp(&other.key()).then_with(|| self.as_str().cmp(other.as_str()))
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.key());
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

/// Control characters are escaped, so that a name cannot drive a terminal or forge a line.
impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.as_str().contains(char::is_control) {
            f.pad(&self.as_str().escape_debug().to_string())
        } else {
            f.pad(self.as_str())
        }
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Text;
        impl de::Visitor<'_> for Text {
            type Value = Name;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a name in quotes")
            }
            fn visit_str<E: de::Error>(self, text: &str) -> Result<Name, E> {
                Name::parse(text).map_err(E::custom)
            }
        }
        deserializer.deserialize_str(Text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_never_change_because_stored_models_hold_them() {
        assert_eq!(Name::new("").key(), 0x2D06_8005_38D3_94C2);
    }

    #[test]
    fn a_name_cannot_drive_the_terminal() {
        assert_eq!(Name::new("a\u{1b}[2J\nb").to_string(), "a\\u{1b}[2J\\nb");
    }

    #[test]
    fn an_overlong_name_is_refused() {
        assert!(Name::parse(&"x".repeat(MAX_NAME_BYTES + 1)).unwrap_err().contains("limit"));
    }
}
