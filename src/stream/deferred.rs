//! Gathers the input of homes that are on disk, so that each is read once for many lines.
//!
//! Homes that take turns would otherwise each push another out of memory at every line.

use std::time::{Duration, Instant};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Homes;

/// Its percentage of the limit on memory.
const MEMORY_PERCENT: usize = 8;
const LEAST_WAIT: Duration = Duration::from_secs(1);
/// A backlog is worked through faster the longer its lines wait, so they wait this many times as long as the last took.
const WAIT_FACTOR: u32 = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(20);

pub(super) struct Deferred<T> {
    by_home: IndexMap<u64, Vec<T>, FxBuildHasher>,
    bytes: usize,
    /// When the last were handed on, and until when the present ones may wait.
    taken: Option<Instant>,
    due: Option<Instant>,
}

impl<T> Default for Deferred<T> {
    fn default() -> Self {
        Self { by_home: IndexMap::default(), bytes: 0, taken: None, due: None }
    }
}

impl<T> Deferred<T> {
    /// Whether the next input of this `home` should wait here.
    pub(super) fn wants(&self, home: u64, homes: &Homes) -> bool {
        homes.is_crowded && (!homes.is_in_memory(home) || self.by_home.contains_key(&home))
    }

    pub(super) fn push(&mut self, home: u64, input: T, bytes: usize) {
        if self.due.is_none() {
            let took = self.taken.map_or(Duration::ZERO, |taken| taken.elapsed());
            self.due = Some(Instant::now() + (WAIT_FACTOR * took).clamp(LEAST_WAIT, LONGEST_WAIT));
        }
        self.by_home.entry(home).or_default().push(input);
        self.bytes += bytes;
    }

    pub(super) fn is_due(&self, homes: &Homes) -> bool {
        self.due.is_some_and(|due| self.bytes > homes.memory / 100 * MEMORY_PERCENT || Instant::now() >= due)
    }

    /// That of one home. Its bytes stay counted until all is taken.
    pub(super) fn take_home(&mut self, home: u64) -> Vec<T> {
        self.by_home.swap_remove(&home).unwrap_or_default()
    }

    /// All of it, one home after another.
    pub(super) fn take(&mut self) -> impl Iterator<Item = T> + use<T> {
        if self.due.take().is_some() {
            (self.bytes, self.taken) = (0, Some(Instant::now()));
        }
        std::mem::take(&mut self.by_home).into_values().flatten()
    }
}
