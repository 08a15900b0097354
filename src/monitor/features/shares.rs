//! Drift in how often each word of a field, or each component, turns up.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::assembly::Value;
use crate::monitor::policy::MonitorPolicy;
use crate::monitor::shift::{DayEnd, Shift};

pub(crate) struct Shares {
    pub(crate) capacity: usize,
    pub(crate) words: IndexMap<u64, WordShare, FxBuildHasher>,
    /// How many words there have ever been.
    pub(crate) met: u32,
}

pub(crate) struct WordShare {
    pub(crate) value: Value,
    pub(crate) code: Option<u8>,
    pub(crate) today: u32,
    pub(crate) share: Shift,
}

impl Shares {
    pub(super) fn new(capacity: usize) -> Self {
        Self { capacity, words: IndexMap::default(), met: 0 }
    }

    /// Counts `value`, after `days` without it if it is new. Returns its code, and whether it is new.
    #[inline]
    pub(super) fn count(&mut self, value: Value, days: u32, policy: &MonitorPolicy) -> (Option<u8>, bool) {
        if let Some(word) = self.words.get_mut(&value.key()) {
            word.today += 1;
            return (word.code, false);
        }
        self.meet(value, days, policy);
        (None, true)
    }

    #[cold]
    fn meet(&mut self, value: Value, days: u32, policy: &MonitorPolicy) {
        let code = u8::try_from(self.met).ok();
        if self.words.len() < self.capacity {
            self.met = self.met.saturating_add(1);
            self.words.insert(
                value.key(),
                WordShare { value, code, today: 1, share: Shift::at_zero_for(days, policy) },
            );
        }
    }

    pub(super) fn has(&self, value: Value) -> bool {
        self.words.contains_key(&value.key())
    }

    pub(super) fn rename(&mut self, old: Value, new: Value) {
        if let Some(word) = self.words.shift_remove(&old.key()) {
            self.words.insert(new.key(), WordShare { value: new, ..word });
        }
    }

    pub(super) fn score(&self) -> f64 {
        self.words.values().map(|word| word.share.score()).fold(0.0, f64::max)
    }

    pub(super) fn skip_day(&mut self) {
        for word in self.words.values_mut() {
            word.today = 0;
        }
    }

    pub(super) fn close_day(&mut self, cycles: u32, day: DayEnd) {
        if cycles == 0 {
            return;
        }
        let is_crowded = self.words.len() > self.capacity / 2;
        self.words.retain(|_, word| {
            let today = std::mem::take(&mut word.today);
            word.share.observe(f64::from(today) / f64::from(cycles), day.policy.field.word_shift, day);
            !(is_crowded && today == 0 && word.share.has_faded(&day.policy.shift))
        });
    }

    /// The word that has shifted most, with its usual and its new share in percent.
    pub(super) fn largest_shift(&self) -> Option<(Value, f64, f64)> {
        let shifted = self.words.values().filter_map(|word| {
            let [from, to] = word.share.episode?.percentages();
            Some((word.value, from, to))
        });
        shifted.max_by(|a, b| (a.2 - a.1).abs().total_cmp(&(b.2 - b.1).abs()))
    }
}
