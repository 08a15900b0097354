//! ADWIN (Bifet and Gavaldà, 2007) at its usual settings, for the naive guard that drills compare with.

use super::Mean;

const CONFIDENCE: f64 = 0.002;
const BUCKETS_OF_EACH_SIZE: usize = 5;
const CHECK_EVERY: u64 = 32;
const LEAST_SIDE: f64 = 5.0;

/// A window that drops its older part once that differs from the newer.
#[derive(Default)]
pub(crate) struct Adwin {
    /// The oldest and largest first. Sizes are powers of two.
    buckets: Vec<Mean>,
    seen: u64,
}

impl Adwin {
    pub(crate) fn width(&self) -> u64 {
        self.all().count as u64
    }

    pub(crate) fn sees_a_rise(&mut self, value: f64) -> bool {
        self.buckets.push(Mean::from_iter([value]));
        self.seen += 1;
        while let Some(at) = self
            .buckets
            .windows(BUCKETS_OF_EACH_SIZE + 1)
            .position(|run| run[0].count == run[BUCKETS_OF_EACH_SIZE].count)
        {
            let next = self.buckets.remove(at + 1);
            self.buckets[at].add_all(next);
        }
        let before = self.all().get();
        while self.seen.is_multiple_of(CHECK_EVERY) && self.has_a_cut() {
            self.buckets.remove(0);
        }
        self.all().get() > before
    }

    fn all(&self) -> Mean {
        self.buckets.iter().copied().sum()
    }

    fn has_a_cut(&self) -> bool {
        let (all, mut older) = (self.all(), Mean::default());
        let (variance, risk) = (all.variance().unwrap_or(0.0), (2.0 * all.count.ln() / CONFIDENCE).ln());
        self.buckets.iter().any(|&bucket| {
            older.add_all(bucket);
            let newer = all.count - older.count;
            let scale = risk * (1.0 / (older.count - LEAST_SIDE + 1.0) + 1.0 / (newer - LEAST_SIDE + 1.0));
            let difference = older.sum / older.count - (all.sum - older.sum) / newer;
            older.count.min(newer) >= LEAST_SIDE
                && difference.abs() > (2.0 * variance * scale).sqrt() + scale / 1.5
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assembly::{mix, unit};

    fn first_rise(before: f64, after: f64) -> Option<u64> {
        let mut adwin = Adwin::default();
        (0..4_000).find(|&at| {
            adwin.sees_a_rise(f64::from(unit(mix(1, at)) < if at < 2_000 { before } else { after }))
        })
    }

    #[test]
    fn it_sees_a_rise_soon_and_neither_a_fall_nor_a_steady_stream() {
        assert!(first_rise(0.05, 0.5).is_some_and(|at| (2_000..2_100).contains(&at)));
        assert_eq!([first_rise(0.5, 0.05), first_rise(0.2, 0.2)], [None; 2]);
    }
}
