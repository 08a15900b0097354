//! Weighted means, their intervals, and sums that do not depend on their order.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::NORMAL_95;

/// A weighted mean, with what its interval needs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Mean {
    pub(crate) count: f64,
    pub(crate) sum: f64,
    pub(crate) squares: f64,
}

impl Mean {
    pub(crate) fn add(&mut self, value: f64) {
        self.add_weighted(value, 1.0);
    }

    pub(crate) fn add_weighted(&mut self, value: f64, weight: f64) {
        self.count += weight;
        self.sum += weight * value;
        self.squares += weight * value * value;
    }

    pub(crate) fn add_all(&mut self, other: Self) {
        *self = Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
            squares: self.squares + other.squares,
        };
    }

    /// Like `add_all`, but with the same result however a fleet's homes are grouped.
    pub(crate) fn merge(&mut self, other: Self) {
        [self.count, self.sum, self.squares] =
            exact_sums([self.count, self.sum, self.squares], [other.count, other.sum, other.squares]);
    }

    /// Undoes [`Mean::merge`].
    pub(crate) fn take_away(&mut self, mut other: Self) {
        other.fade(-1.0);
        self.merge(other);
    }

    /// Makes all that came before count `keep` times as much.
    pub(crate) fn fade(&mut self, keep: f64) {
        *self = Self { count: self.count * keep, sum: self.sum * keep, squares: self.squares * keep };
    }

    /// Fades by one step, so that the mean covers about this many `steps`.
    pub(crate) fn fade_over(&mut self, steps: f64) {
        self.fade(1.0 - 1.0 / steps);
    }

    pub(crate) fn get(self) -> Option<f64> {
        (self.count > 0.0).then(|| self.sum / self.count)
    }

    pub(crate) fn variance(self) -> Option<f64> {
        (self.count > 1.0)
            .then(|| (self.squares - self.sum * self.sum / self.count).max(0.0) / (self.count - 1.0))
    }

    /// Half the width of the 95% interval, by Student's t, if the values are independent and not far from normal.
    pub(crate) fn margin(self) -> Option<f64> {
        Some(students_t(self.count) * (self.variance()? / self.count).sqrt())
    }

    /// That interval, cut to what is possible: from `least` to 1.
    pub(crate) fn interval_from(self, least: f64) -> Option<[f64; 2]> {
        let (mean, margin) = (self.get()?, self.margin()?);
        Some([mean - margin, mean + margin].map(|end| end.clamp(least, 1.0)))
    }

    /// The 95% interval of independent values from 0 to 1, which holds even if nearly all are 0 (Wilson, 1927).
    pub(crate) fn share_interval(self) -> Option<[f64; 2]> {
        let (mean, pull) = (self.get()?, NORMAL_95.powi(2) / self.count);
        let variance = (self.squares / self.count - mean * mean).max(0.0);
        let margin = (pull * variance + pull * pull / 4.0).sqrt();
        Some([-margin, margin].map(|margin| ((mean + pull / 2.0 + margin) / (1.0 + pull)).clamp(0.0, 1.0)))
    }
}

/// How many standard errors a 95% interval reaches, for a mean of two or more values.
pub(crate) fn students_t(count: f64) -> f64 {
    // Beyond this, t is within 0.02% of its limit, and working it out loses precision.
    StudentsT::new(0.0, 1.0, (count - 1.0).min(10_000.0)).map_or(f64::INFINITY, |t| t.inverse_cdf(0.975))
}

impl std::iter::Sum for Mean {
    fn sum<I: Iterator<Item = Self>>(means: I) -> Self {
        let mut all = Self::default();
        for mean in means {
            all.add_all(mean);
        }
        all
    }
}

impl FromIterator<f64> for Mean {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut mean = Self::default();
        for value in values {
            mean.add(value);
        }
        mean
    }
}

/// Adds on a grid of about a millionth, where sums below 2^33 are exact and so do not depend on their order.
pub(crate) fn exact_sums(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    const GRID: f64 = (1 << 20) as f64;
    let on_grid = |it: f64| if a == [0.0; 3] || b == [0.0; 3] { it } else { (it * GRID).round() / GRID };
    std::array::from_fn(|at| on_grid(a[at]) + on_grid(b[at]))
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::assembly::stream;

    #[test]
    fn the_interval_matches_the_tables_of_students_t() {
        for (count, t) in
            [(2, 12.706), (3, 4.303), (5, 2.776), (31, 2.042), (1_001, 1.962), (5_000_000, 1.960)]
        {
            let mean: Mean = (0..count).map(|at| f64::from(at % 2)).collect();
            let error = (mean.variance().unwrap() / mean.count).sqrt();
            assert!((mean.margin().unwrap() / error - t).abs() < 0.001, "{count}");
        }
        assert_eq!(Mean::from_iter([1.0]).margin(), None);
    }

    #[test]
    fn the_interval_of_a_share_holds_where_the_share_is_tiny() {
        let mut rng = stream(1, "shares");
        for (share, count) in [(0.005, 1_000), (0.05, 60), (0.5, 30)] {
            let misses = |_: &u32| {
                let mean: Mean = (0..count).map(|_| f64::from(rng.random_bool(share))).collect();
                let [low, high] = mean.share_interval().unwrap();
                !(low..=high).contains(&share)
            };
            let misses = (0..2_000).filter(misses).count();
            assert!((40..130).contains(&misses), "{misses} of 2,000 with a share of {share}");
        }
    }

    #[test]
    fn the_interval_misses_the_true_mean_one_time_in_twenty() {
        let mut rng = stream(1, "intervals");
        for count in [2, 4, 30] {
            let misses = |_: &u32| {
                let mean: Mean = (0..count).map(|_| rng.sample::<f64, _>(StandardNormal)).collect();
                mean.get().unwrap().abs() > mean.margin().unwrap()
            };
            let misses = (0..4_000).filter(misses).count();
            assert!((160..240).contains(&misses), "{misses} of 4,000 with {count} values");
        }
    }
}
