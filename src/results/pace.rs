//! Holds a home's clock to a pace, so that people can watch it.

use std::time::{Duration, Instant};

use crate::assembly::Time;

pub(super) struct Pace {
    days_a_second: f64,
    /// When the home's clock started, by ours and by its own.
    began: Option<(Instant, Time)>,
}

impl Pace {
    pub(super) fn new(days_a_second: f64) -> Self {
        Self { days_a_second, began: None }
    }

    /// How long it is until the home's `time` is due, unless it is already.
    pub(super) fn wait_until(&mut self, time: Time) -> Option<Duration> {
        let (start, first) = *self.began.get_or_insert((Instant::now(), time));
        let days = (time.unix() - first.unix()) as f64 / Time::DAY as f64;
        Duration::try_from_secs_f64(days / self.days_a_second)
            .unwrap_or_default()
            .checked_sub(start.elapsed())
    }
}
