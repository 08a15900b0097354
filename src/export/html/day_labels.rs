//! What a page calls days: by their dates in a real home, and by their numbers in a simulated one or a fleet.

use crate::assembly::{Moment, Time};
use crate::results::Summary;

/// When day 0 began, if days go by their dates.
#[derive(Clone, Copy, Default)]
pub(super) struct DayLabels(pub(super) Option<Time>);

impl DayLabels {
    pub(super) fn of(summary: &Summary) -> Self {
        let is_one_real_home = summary.totals.homes == 1 && summary.job.timeline().is_none();
        Self(summary.totals.history.start.filter(|_| is_one_real_home))
    }

    /// In days since 1970 began.
    pub(super) fn first_day(self) -> Option<i64> {
        self.0.map(Time::day)
    }
}

pub(super) fn when(at: Moment, is_dated: bool) -> String {
    at.time.filter(|_| is_dated).map_or_else(|| at.to_string(), |time| format!("{time:.10}"))
}
