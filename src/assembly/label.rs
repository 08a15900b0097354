//! How the terms of a limit are compared with declared names.

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::{Component, Groups, Name, mix};

/// The field of a limit that a term is in.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum LimitField {
    Who,
    From,
    To,
    Service,
}

/// Something declared that a term in `field` can match: a name, a group, a kind or a service.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MatchLabel {
    pub(crate) field: LimitField,
    /// Equal to the [`Name::match_key`] of each term that matches it.
    pub(crate) key: u64,
    /// `None` for an `attribute=group` pair, whose group is also a label by itself.
    pub(crate) name: Option<Name>,
}

impl MatchLabel {
    pub(crate) fn new(field: LimitField, name: Name) -> Self {
        Self { field, key: name.match_key(), name: Some(name) }
    }

    /// The user's name, each group, and each `attribute=group` pair.
    pub(crate) fn from_user(user: Name, groups: &Groups) -> impl Iterator<Item = Self> {
        [Self::new(LimitField::Who, user)].into_iter().chain(Self::from_groups(groups))
    }

    pub(crate) fn from_groups(groups: &Groups) -> impl Iterator<Item = Self> {
        groups.iter().flat_map(|(attribute, &group)| {
            let key = mix(attribute.match_key(), group.match_key());
            [Self::new(LimitField::Who, group), Self { field: LimitField::Who, key, name: None }]
        })
    }

    /// The component's name and kind, at each end of a link that it can be on, and its services.
    pub(crate) fn from_component(component: &Component) -> impl Iterator<Item = Self> {
        let declaration = &component.declaration;
        let ends = [(LimitField::From, &declaration.requires), (LimitField::To, &declaration.provides)];
        ends.into_iter().filter(|(_, services)| !services.is_empty()).flat_map(|(field, services)| {
            let names = [component.name].into_iter().chain(declaration.kind);
            let services = services.iter().map(|&service| Self::new(LimitField::Service, service));
            names.map(move |name| Self::new(field, name)).chain(services)
        })
    }

    /// The name or kind of a replaced device, which its replacements still match.
    pub(crate) fn from_replaced(old: Name) -> [Self; 2] {
        [LimitField::From, LimitField::To].map(|field| Self::new(field, old))
    }

    pub(crate) fn matches(self, term: Name) -> bool {
        self.key == term.match_key()
    }
}

/// Hashes the normalized `text`. The key of `attribute=group` is derived from the keys of its two parts.
pub(super) fn compute_match_key(text: &str) -> u64 {
    let hash = |text: &str| xxhash_rust::xxh3::xxh3_64(text.trim().as_bytes());
    let text = normalize(text);
    text.split_once('=').map_or_else(|| hash(&text), |(attribute, group)| mix(hash(attribute), hash(group)))
}

/// Whether `term` is probably a misspelling of `name`.
///
/// Punctuation, spaces and an `attribute=` prefix are ignored. The Damerau-Levenshtein distance may be 1 from three
/// letters and 2 from six, or one may extend the other by a suffix, as in `children`. Different numbers identify
/// different things, so `lamp 1` is no near miss of `lamp 2`.
pub(crate) fn is_near_miss(term: Name, name: Name) -> bool {
    const MIN_STEM_LENGTH: usize = 4;
    const MAX_SUFFIX_LENGTH: usize = 3;
    let keep_alphanumeric = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let (term, name) = (normalize(term.as_str()), keep_alphanumeric(&normalize(name.as_str())));
    let name_digits: String = name.chars().filter(|c| c.is_numeric()).collect();
    let is_near = |term: String| {
        let term_digits: String = term.chars().filter(|c| c.is_numeric()).collect();
        if !term_digits.is_empty() && !name_digits.is_empty() && term_digits != name_digits {
            return false;
        }
        let mut by_length = [(term.chars().count(), &term), (name.chars().count(), &name)];
        by_length.sort_unstable();
        let [(short_length, short), (long_length, long)] = by_length;
        let max_distance = if short_length >= 6 { 2 } else { usize::from(long_length >= 3) };
        let has_suffix = short_length >= MIN_STEM_LENGTH
            && long_length - short_length <= MAX_SUFFIX_LENGTH
            && long.starts_with(short.as_str());
        short_length > 0 && (has_suffix || strsim::osa_distance(short, long) <= max_distance)
    };
    is_near(keep_alphanumeric(&term))
        || term.split_once(['=', ':']).is_some_and(|(_, group)| is_near(keep_alphanumeric(group)))
}

/// Applies NFKC and case folding, drops zero-width characters, and collapses whitespace.
fn normalize(text: &str) -> String {
    let is_zero_width = |c: &char| matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
    let visible: String = text.chars().filter(|c| !is_zero_width(c)).nfkc().collect();
    // Lowering alone would keep `ß` apart from `SS`.
    let folded: String = visible.to_lowercase().to_uppercase().to_lowercase().nfkc().collect();
    folded.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terms_match_regardless_of_case_padding_and_unicode_form() {
        for (term, name) in [
            ("Child", "child"),
            (" over\u{a0} 65\t", "over 65"),
            ("cafe\u{301}", "CAF\u{c9}"),
            ("ｈｅａｔｅｒ", "heater"),
            ("STRASSE", "Straße"),
            ("\u{feff}hea\u{200b}ter", "heater"),
        ] {
            assert_eq!(compute_match_key(term), compute_match_key(name), "{term:?}");
        }
        assert_ne!(compute_match_key("heater"), compute_match_key("heaters"));
    }

    #[test]
    fn a_pair_matches_only_its_own_attribute() {
        let groups = Groups::from([("Age".into(), "child".into())]);
        let matches =
            |term: &str| MatchLabel::from_user("kit".into(), &groups).any(|it| it.matches(term.into()));
        assert_eq!(["age=child", "AGE = Child ", "child", "Kit"].map(matches), [true; 4]);
        assert_eq!(["role=child", "age=adult", "age"].map(matches), [false; 3]);
    }

    #[test]
    fn near_misses_are_typos_and_not_other_things() {
        let check = |expected, pairs: &[(&str, &str)]| {
            for &(term, name) in pairs {
                assert_eq!(is_near_miss(term.into(), name.into()), expected, "{term} and {name}");
            }
        };
        check(true, &[("heatr", "heater"), ("haeter", "Heater"), ("fna", "fan"), ("children", "child")]);
        check(
            true,
            &[("age=chld", "child"), ("role=child", "child"), ("hot_plate", "hot plate"), ("lamp", "lamp 2")],
        );
        check(
            false,
            &[("lamp 1", "lamp 2"), ("male", "female"), ("sex=m", "f"), ("heater", "kettle"), ("", "a")],
        );
    }
}
