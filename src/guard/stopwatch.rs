//! Times the calls to a learner, or a sample of them where reading the clock would cost too much.

use std::time::{Duration, Instant};

/// After this many calls in a row that are quicker than this, one call in so many is timed.
const QUICK_CALLS: u32 = 256;
const QUICK: Duration = Duration::from_micros(50);
const ONE_IN: u32 = 13;

/// For one kind of call.
#[derive(Default)]
pub(super) struct Stopwatch {
    quick_calls: u32,
    untimed: u32,
}

/// How long a call took.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timing {
    pub(crate) time: Duration,
    /// How many calls it stands for: itself, and the untimed ones before it.
    pub(crate) calls: u32,
}

impl Stopwatch {
    /// Nothing, if this call is not to be timed.
    pub(super) fn start(&mut self) -> Option<Instant> {
        if self.quick_calls >= QUICK_CALLS && self.untimed + 1 < ONE_IN {
            self.untimed += 1;
            return None;
        }
        Some(Instant::now())
    }

    /// Takes the `time` of a call that was timed.
    pub(super) fn stop(&mut self, time: Duration) -> Timing {
        self.quick_calls = if time < QUICK { self.quick_calls.saturating_add(1) } else { 0 };
        Timing { time, calls: std::mem::take(&mut self.untimed) + 1 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of 10,000 calls are timed, how many those stand for, and the seconds that they come to.
    fn time(microseconds: impl Fn(u32) -> u64) -> (usize, u32, f64) {
        let mut stopwatch = Stopwatch::default();
        let time =
            |call| stopwatch.start().map(|_| stopwatch.stop(Duration::from_micros(microseconds(call))));
        let timings: Vec<_> = (0..10_000).filter_map(time).collect();
        let seconds = timings.iter().map(|it| (it.time * it.calls).as_secs_f64()).sum();
        (timings.len(), timings.iter().map(|it| it.calls).sum(), seconds)
    }

    #[test]
    fn a_slow_learners_every_call_is_timed() {
        let (timed, calls, _) = time(|_| 200);
        assert_eq!((timed, calls), (10_000, 10_000));
    }

    #[test]
    fn a_sample_of_a_quick_learners_calls_stands_for_them_all() {
        let (timed, calls, seconds) = time(|call| if call.is_multiple_of(4) { 5 } else { 1 });
        assert!(timed < 1_100 && (10_000 - ONE_IN..=10_000).contains(&calls), "{timed} for {calls}");
        assert!((seconds - 0.02).abs() < 0.0002, "{seconds}");
    }

    #[test]
    fn one_that_turns_slow_is_timed_in_full_again() {
        assert!(time(|call| if call < 5_000 { 1 } else { 200 }).0 > 5_000);
    }
}
