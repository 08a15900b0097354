//! How far a home's run has come.

use std::fmt;

use super::Time;

/// A point in a home's run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Moment {
    /// Cycles so far.
    pub(crate) cycle: u64,
    /// Days since the run began, from 0, if the cycles have times.
    pub(crate) day: Option<u32>,
    pub(crate) time: Option<Time>,
}

/// Counts a home's cycles and days. A line that is merely late does not move it back.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RunClock {
    /// The midnight at which day 0 began. Unless it is given, it is that of the first time.
    pub(crate) start: Option<Time>,
    pub(crate) now: Moment,
    /// What had been lived when it was last set back. That is exported as a counter, and so must not fall.
    pub(crate) least_seconds: u64,
}

impl RunClock {
    /// Moves on to `time`, if there is one and it is later.
    #[inline]
    pub(crate) fn advance(&mut self, time: Option<Time>) {
        if self.start.is_none() {
            self.start = time.map(Time::midnight);
        }
        self.now = self.moment_at(time);
    }

    /// Goes back to `time`, since the times that brought it here were wrong.
    pub(crate) fn set_back(&mut self, time: Time) {
        self.least_seconds = self.seconds_lived();
        self.start = self.start.filter(|start| start.unix() <= time.unix());
        self.now.time = None;
        self.advance(Some(time));
    }

    /// What the clock would read if it moved on to `time`.
    #[inline]
    pub(crate) fn moment_at(&self, time: Option<Time>) -> Moment {
        let time = match (self.now.time, time) {
            (Some(now), Some(time)) if time.unix() <= now.unix() => Some(now),
            (now, time) => time.or(now),
        };
        Moment { cycle: self.now.cycle, day: time.and_then(|time| self.day_of(time)), time }
    }

    /// The day of the run on which `time` falls.
    #[inline]
    pub(crate) fn day_of(&self, time: Time) -> Option<u32> {
        Some((time.day() - self.start?.day()).max(0) as u32)
    }

    pub(crate) fn seconds_lived(&self) -> u64 {
        let seconds = self.start.zip(self.now.time).map_or(0, |(start, now)| now.unix() - start.unix());
        self.least_seconds.max(seconds.max(0) as u64)
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.day {
            Some(day) => f.pad(&format!("day {day}")),
            None => f.pad(&format!("cycle {}", self.cycle)),
        }
    }
}
