//! Holds back a line whose time is days ahead of its home's clock, until that home's next shows whether it is right.
//!
//! Another home's line can vouch for a leap, but never condemn it. If several wrong times in a row are believed, the
//! home's clock is set back later.

use std::collections::BTreeMap;

use crate::assembly::Time;
use crate::store::{field_by_field, v2};

const MAX_HOMES: usize = 1_000;
const MAX_LINES_A_HOME: usize = 100;
const MAX_BYTES_A_HOME: usize = 64 << 10;

/// A line's number and its text.
pub(super) type Line = (usize, String);

#[derive(Default)]
pub(super) struct Leaps {
    /// By home: the time that leapt, with its line and then those with no time, which must not overtake it.
    held: BTreeMap<u64, (Time, Vec<Line>)>,
    /// Of the last line that was taken, in any home.
    last_time: Option<Time>,
}

field_by_field!(Leaps => v2::Leaps { held, last_time });

/// What is to be done before, or in place of, taking a line.
#[derive(Default)]
pub(super) struct LeapOutcome {
    /// A held line that has turned out to be wrong, and any copies of it.
    pub(super) misdated: Vec<Line>,
    /// The held lines to take first.
    pub(super) released: Vec<Line>,
    /// Whether the line itself is now held.
    pub(super) is_held: bool,
}

impl Leaps {
    /// Takes note of a line that needs no ruling, whatever its home's clock reads. Returns whether it is such a one.
    pub(super) fn let_pass(&mut self, home: u64, time: Option<Time>) -> bool {
        let needs_a_ruling = |time| {
            self.last_time.is_some_and(|last| is_a_leap(last, time))
                || self.held.values().any(|&(leap, _)| is_near(leap, time))
        };
        let passes = !self.held.contains_key(&home) && !time.is_some_and(needs_a_ruling);
        if passes {
            self.last_time = time.or(self.last_time);
        }
        passes
    }

    /// Rules on a line of this `home`, whose `clock` reads so.
    pub(super) fn rule(
        &mut self,
        home: u64,
        clock: Option<Time>,
        time: Option<Time>,
        (number, text): (usize, &str),
    ) -> LeapOutcome {
        // A copy of the line that leapt says nothing new of the time.
        let is_a_copy = self.held.get(&home).is_some_and(|(_, lines)| lines[0].1 == text);
        let time = time.filter(|_| !is_a_copy);
        let is_ahead_of = |it: Option<Time>| it.zip(time).is_some_and(|(it, time)| is_a_leap(it, time));
        let mut outcome = LeapOutcome::default();
        match (self.held.remove(&home), time) {
            (Some((leap, mut lines)), None) => {
                outcome.is_held = lines.len() < MAX_LINES_A_HOME && fits(&lines, text);
                if outcome.is_held {
                    lines.push((number, text.to_owned()));
                    self.held.insert(home, (leap, lines));
                } else {
                    outcome.released = lines;
                }
            }
            (Some((leap, lines)), Some(time)) if is_ahead_of(clock) && !is_a_leap(time, leap) => {
                outcome.released = lines
            }
            (Some((_, lines)), Some(_)) => {
                let wrong = lines[0].1.clone();
                (outcome.misdated, outcome.released) =
                    lines.into_iter().partition(|(_, text)| *text == wrong);
            }
            (None, Some(time)) if is_ahead_of(clock) && is_ahead_of(self.last_time) => {
                outcome.is_held = self.held.len() < MAX_HOMES && fits(&[], text);
                self.held.extend(outcome.is_held.then(|| (home, (time, vec![(number, text.to_owned())]))));
            }
            (None, _) => {}
        }
        if let Some(time) = time {
            let vouched_for =
                Vec::from_iter(self.held.extract_if(.., |&id, (leap, _)| id != home && is_near(*leap, time)));
            // Two homes that leap together vouch for each other.
            if outcome.is_held && !vouched_for.is_empty() {
                self.held.remove(&home);
                outcome.is_held = false;
            }
            outcome.released.extend(vouched_for.into_iter().flat_map(|(_, (_, lines))| lines));
            if !outcome.is_held {
                self.last_time = Some(time);
            }
        }
        outcome
    }

    pub(super) fn held(&self) -> impl Iterator<Item = &Line> {
        self.held.values().flat_map(|(_, lines)| lines)
    }

    /// Believes every leap. A line for all homes must not overtake any, and after the last line nothing can show them wrong.
    pub(super) fn release_all(&mut self) -> Vec<Line> {
        std::mem::take(&mut self.held).into_values().flat_map(|(_, lines)| lines).collect()
    }
}

fn is_a_leap(from: Time, to: Time) -> bool {
    to.unix() - from.unix() > Time::LEAP
}

fn is_near(one: Time, other: Time) -> bool {
    !is_a_leap(one, other) && !is_a_leap(other, one)
}

fn fits(lines: &[Line], text: &str) -> bool {
    lines.iter().map(|(_, text)| text.len()).sum::<usize>() + text.len() <= MAX_BYTES_A_HOME
}
