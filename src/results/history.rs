//! Every metric over the homes' own time, at a bounded resolution.

use std::sync::Arc;

use crate::assembly::Time;
use crate::engine::{HomeRun, Tally};

const MAX_POINTS: usize = 128;

/// Point `n` holds the tally after `n` steps of 2 to the power of `doublings` days.
#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    pub(crate) start: Option<Time>,
    pub(super) doublings: u32,
    /// Shared, since the live view is sent all of them many times a second.
    pub(crate) points: Vec<Arc<Tally>>,
}

impl History {
    pub(crate) fn step_days(&self) -> u64 {
        1 << self.doublings
    }

    /// Adds the points that fall due by the start of `day`.
    pub(super) fn record(&mut self, home: &HomeRun, day: u64) {
        while self.points.len() as u64 * self.step_days() <= day {
            if self.points.len() == MAX_POINTS {
                self.points.pop();
                self.coarsen();
            }
            self.push(home);
        }
    }

    /// Adds the points up to the end of a life of `days`, and one for its end if that falls between two.
    pub(super) fn finish(&mut self, home: &HomeRun, days: u64) {
        self.record(home, days);
        if !days.is_multiple_of(self.step_days()) {
            self.push(home);
        }
    }

    /// A home whose life was shorter keeps its last totals from then on.
    pub(super) fn absorb(&mut self, mut other: Self) {
        self.start = self.start.into_iter().chain(other.start).min_by_key(|time| time.unix());
        while self.doublings != other.doublings {
            if self.doublings < other.doublings { self.coarsen() } else { other.coarsen() }
        }
        let length = self.points.len().max(other.points.len());
        for points in [&mut self.points, &mut other.points] {
            let ended = points.last().map(|last| Tally::clone(last).without_gauges()).unwrap_or_default();
            points.resize(length, Arc::new(ended));
        }
        for (all, more) in self.points.iter_mut().zip(&other.points) {
            Arc::make_mut(all).absorb(more);
        }
    }

    fn push(&mut self, home: &HomeRun) {
        self.start = home.learner.clock.start;
        self.points.push(Arc::new(Tally { unplanted_failure: None, ..home.tally().without_curves() }));
    }

    /// Drops every other point, which loses no count, since the totals only grow.
    fn coarsen(&mut self) {
        let last = self.points.len().saturating_sub(1);
        let kept = self.points.drain(..).enumerate().filter(|&(at, _)| at % 2 == 0 || at == last);
        self.points = kept.map(|(_, point)| point).collect();
        self.doublings += 1;
    }
}
