//! An index of the labels that one scope has declared, for resolving the terms of limits.

use rustc_hash::FxHashMap;

use crate::assembly::{LimitField, MatchLabel, Name, is_near_miss};

const MAX_CACHED_TERMS: usize = 4_000;

#[derive(Default)]
pub(crate) struct Vocabulary {
    entries: FxHashMap<(LimitField, u64), Entry>,
    /// Kept up to date as labels come and go, so that each unmatched term costs one scan of `entries`.
    near_miss_cache: FxHashMap<(LimitField, Name), Vec<Name>>,
}

struct Entry {
    label: MatchLabel,
    /// The user or component that was last declared with the label.
    subject: Name,
    reference_count: u32,
}

impl Vocabulary {
    pub(super) fn add(&mut self, label: MatchLabel, subject: Name) {
        let entry = self.entries.entry((label.field, label.key)).or_insert(Entry {
            label,
            subject,
            reference_count: 0,
        });
        (entry.subject, entry.reference_count) = (subject, entry.reference_count + 1);
        let Some(name) = label.name.filter(|_| entry.reference_count == 1) else { return };
        for (&(field, term), names) in &mut self.near_miss_cache {
            names.extend((field == label.field && is_near_miss(term, name)).then_some(name));
        }
    }

    pub(super) fn remove(&mut self, MatchLabel { field, key, .. }: MatchLabel) {
        let Some(entry) = self.entries.get_mut(&(field, key)) else { return };
        entry.reference_count -= 1;
        if entry.reference_count == 0 {
            self.entries.remove(&(field, key));
            for (_, names) in self.near_miss_cache.iter_mut().filter(|((cached, _), _)| *cached == field) {
                names.retain(|name| name.match_key() != key);
            }
        }
    }

    /// A user or component that `term` matches.
    pub(super) fn find_subject(&self, field: LimitField, term: Name) -> Option<Name> {
        self.entries.get(&(field, term.match_key())).map(|entry| entry.subject)
    }

    /// The names that `term` is a near miss of, in no fixed order.
    pub(super) fn find_near_misses(&mut self, field: LimitField, term: Name) -> &[Name] {
        if self.near_miss_cache.len() >= MAX_CACHED_TERMS
            && !self.near_miss_cache.contains_key(&(field, term))
        {
            self.near_miss_cache.clear();
        }
        self.near_miss_cache.entry((field, term)).or_insert_with(|| {
            let labels = self.entries.values().map(|entry| entry.label).filter(|label| label.field == field);
            labels.filter_map(|label| label.name).filter(|&name| is_near_miss(term, name)).collect()
        })
    }

    /// Each label with its reference count, in no fixed order.
    pub(super) fn iter(&self) -> impl Iterator<Item = (MatchLabel, u32)> {
        self.entries.values().map(|entry| (entry.label, entry.reference_count))
    }
}
