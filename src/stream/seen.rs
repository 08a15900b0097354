//! Tells which lines of a stream were taken before a restart, whether all of them come again, some or none.
//!
//! A line with a time is known by its text, and by how many times that text has come. One with no time may well say the
//! same as an earlier one, so it is known by its place: its text, and what the line before it is known by.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::Error;
use crate::assembly::{Time, mix};
use crate::store::{LineKey, REMEMBERED_LINES, State, v2};

/// Copies of a line are counted while they come within this many lines of each other.
const COPIES_WINDOW: usize = 32_768;
/// Of the lines that are too old to be remembered, one in 1,024 is. Each vouches for this many after it.
const LINES_AFTER_A_LANDMARK: u64 = 32_768;
/// Stands for the time in the key of a line's text alone.
const TEXT_ALONE: i64 = i64::MAX;

pub(super) struct Seen {
    /// How far it had been read when this run began, and has been now.
    earlier: v2::Input,
    pub(super) now: v2::Input,
    /// The keys that are yet to be saved, each with its place.
    pub(super) unsaved: Vec<(LineKey, u64)>,
    previous: LineKey,
    /// What that would be, had this run's input followed the last run's. It may yet be sent again that way.
    previous_if_joined: Option<LineKey>,
    /// The newer and the older half of the window.
    copies: [FxHashMap<u64, u64>; 2],
    vouched_for: u64,
    has_met_a_time: bool,
    first_release: Option<FirstRelease>,
}

/// The first release knew lines by their times. That is relied on for each home until it has had a new line.
struct FirstRelease {
    bookmarks: v2::Bookmarks,
    caught_up: BTreeSet<u64>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Novelty {
    Old,
    New,
    /// It has no time, and stood in this very place at the top of an input. A new input may begin in the same way.
    LikelyOld,
    /// It has no time, and its text has come before in another place.
    LikelyNew,
}

/// All that one line may be known by later. The first is what the next line follows.
#[derive(Default)]
pub(super) struct Keys([Option<LineKey>; 3]);

impl Seen {
    pub(super) fn after(earlier: v2::Input, bookmarks: Option<v2::Bookmarks>) -> Self {
        Self {
            earlier,
            now: earlier,
            unsaved: Vec::new(),
            previous: LineKey::default(),
            previous_if_joined: (earlier.lines > 0).then_some(earlier.last),
            copies: Default::default(),
            vouched_for: 0,
            has_met_a_time: false,
            first_release: bookmarks.map(|bookmarks| FirstRelease { bookmarks, caught_up: BTreeSet::new() }),
        }
    }

    /// Judges the next line of the input, which has this `time` and is about this `home`.
    pub(super) fn judge_timed(
        &mut self,
        text: &[u8],
        time: Time,
        home: u64,
        state: &State,
    ) -> Result<(Novelty, Keys), Error> {
        let (hash, time) = (xxh3_64(text), time.unix());
        let key = (time, mix(hash, self.count_a_copy(hash)));
        (self.previous, self.previous_if_joined, self.has_met_a_time) = (key, None, true);
        let is_old = Some(time) <= self.earlier.latest_time && self.was_taken(key, state)?
            || self.first_release.as_mut().is_some_and(|it| it.has_seen(home, time, hash));
        Ok((if is_old { Novelty::Old } else { Novelty::New }, Keys([Some(key), None, None])))
    }

    /// The same for one that has no time, or that cannot be read.
    pub(super) fn judge_timeless(&mut self, text: &[u8], state: &State) -> Result<(Novelty, Keys), Error> {
        let after = |(time, hash): LineKey| (time, xxh3_64_with_seed(text, hash));
        let (key, alone) = (after(self.previous), (TEXT_ALONE, xxh3_64(text)));
        let is_in_place = self.was_taken(key, state)?;
        (self.previous, self.previous_if_joined) =
            (key, self.previous_if_joined.filter(|_| !is_in_place).map(after));
        let may_be_from_the_first_release =
            self.first_release.as_ref().is_some_and(|it| it.caught_up.is_empty());
        let novelty = match is_in_place {
            true if self.has_met_a_time => Novelty::Old,
            true => Novelty::LikelyOld,
            false if may_be_from_the_first_release || self.was_taken(alone, state)? => Novelty::LikelyNew,
            false => Novelty::New,
        };
        Ok((novelty, Keys([self.previous_if_joined, Some(key), Some(alone)])))
    }

    /// Takes note that a line has been taken.
    pub(super) fn note(&mut self, Keys(keys): Keys) {
        let (place, mut keys) = (self.now.lines, keys.into_iter().flatten().peekable());
        self.now.lines += 1;
        if let Some(&last) = keys.peek() {
            self.now.last = last;
            self.now.latest_time = self.now.latest_time.max(Some(last.0));
        }
        self.unsaved.extend(keys.map(|key| (key, place)));
    }

    /// Whether an earlier run took the line with this key.
    fn was_taken(&mut self, key: LineKey, state: &State) -> Result<bool, Error> {
        if self.earlier.lines == 0 {
            return Ok(false);
        }
        let is_vouched_for = self.vouched_for > 0;
        let Some(place) = state.place_of(key)?.filter(|&place| place < self.earlier.lines) else {
            self.vouched_for = self.vouched_for.saturating_sub(1);
            return Ok(is_vouched_for);
        };
        if key.0 != TEXT_ALONE && self.has_met_a_time {
            let is_a_landmark = place + REMEMBERED_LINES < self.earlier.lines;
            self.vouched_for = if is_a_landmark { LINES_AFTER_A_LANDMARK } else { 0 };
        }
        Ok(true)
    }

    /// How many times this text has come, now included.
    fn count_a_copy(&mut self, hash: u64) -> u64 {
        if self.copies[0].len() >= COPIES_WINDOW {
            self.copies.swap(0, 1);
            self.copies[0].clear();
        }
        let [newer, older] = &mut self.copies;
        let copies = newer.entry(hash).or_insert_with(|| older.get(&hash).copied().unwrap_or(0));
        *copies += 1;
        *copies
    }
}

impl FirstRelease {
    fn has_seen(&mut self, home: u64, time: i64, hash: u64) -> bool {
        let is_old = !self.caught_up.contains(&home)
            && match self.bookmarks.homes.get(&home) {
                Some(bookmark) => Some(time) < bookmark.floor || bookmark.lines.contains(&(time, hash)),
                None => Some(time) <= self.bookmarks.forgotten_until,
            };
        if !is_old {
            self.caught_up.insert(home);
        }
        is_old
    }
}
