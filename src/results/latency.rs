//! How long calls to a learner took.

use std::time::Duration;

use hdrhistogram::Histogram;

use crate::assembly::Moment;
use crate::engine::Observer;
use crate::guard::{Call, Timing};

#[derive(Clone, Debug, Default)]
pub(crate) struct Latencies {
    pub(crate) propose: Latency,
    pub(crate) learn: Latency,
}

/// To two significant digits, from a nanosecond to an hour.
#[derive(Clone, Debug)]
pub(crate) struct Latency {
    pub(super) nanoseconds: Histogram<u64>,
    pub(crate) total: Duration,
}

impl Default for Latency {
    fn default() -> Self {
        const HOUR_NANOSECONDS: u64 = 3_600_000_000_000;
        Self {
            nanoseconds: Histogram::new_with_bounds(1, HOUR_NANOSECONDS, 2).expect("the bounds are valid"),
            total: Duration::ZERO,
        }
    }
}

impl Latency {
    fn record(&mut self, Timing { time, calls }: Timing) {
        self.nanoseconds.saturating_record_n(time.as_nanos() as u64, calls.into());
        self.total += time * calls;
    }

    pub(crate) fn count(&self) -> u64 {
        self.nanoseconds.len()
    }

    /// In seconds, if anything has been timed.
    pub(crate) fn mean(&self) -> Option<f64> {
        (self.count() > 0).then(|| self.total.as_secs_f64() / self.count() as f64)
    }

    /// The same.
    pub(crate) fn quantile(&self, quantile: f64) -> Option<f64> {
        (self.count() > 0).then(|| self.nanoseconds.value_at_quantile(quantile) as f64 / 1e9)
    }

    fn take_from(&mut self, other: &mut Self) {
        self.nanoseconds.add(&other.nanoseconds).expect("all have the same bounds");
        self.total += std::mem::take(&mut other.total);
        other.nanoseconds.reset();
    }
}

impl Latencies {
    /// Each, with the name of its call.
    pub(crate) fn by_call(&self) -> [(&'static str, &Latency); 2] {
        [("propose", &self.propose), ("learn", &self.learn)]
    }

    pub(crate) fn total(&self) -> Duration {
        self.propose.total + self.learn.total
    }

    /// Adds `other`'s times, and leaves it empty.
    pub(super) fn take_from(&mut self, other: &mut Self) {
        self.propose.take_from(&mut other.propose);
        self.learn.take_from(&mut other.learn);
    }
}

impl Observer for Latencies {
    fn called(&mut self, _: Moment, call: &Call) {
        match *call {
            Call::Proposed(time) => self.propose.record(time),
            Call::Learned(time) => self.learn.record(time),
            Call::Failed(_) => {}
        }
    }
}
