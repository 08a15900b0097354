//! The mean over parts of unequal size, such as periods or homes, with the spread that they have between them.

use super::Mean;

/// Each part counts in the mean by its size.
pub(crate) struct Parts(Vec<Part>);

struct Part {
    value: f64,
    size: f64,
}

impl Parts {
    pub(crate) fn of(means: &[Mean]) -> Self {
        Self(means.iter().filter_map(|mean| Some(Part { value: mean.get()?, size: mean.count })).collect())
    }

    /// The difference of `own` from `base`, paired part by part.
    pub(crate) fn of_differences(own: &[Mean], base: &[Mean]) -> Self {
        let difference =
            |(own, base): (&Mean, &Mean)| Some(Part { value: own.get()? - base.get()?, size: base.count });
        Self(own.iter().zip(base).filter_map(difference).collect())
    }

    /// For parts of much the same size, like the periods of one run.
    pub(crate) fn mean(&self) -> Mean {
        let (whole, count) = (self.whole(), self.0.len() as f64);
        self.shares().map(|(value, share)| whole + (value - whole) * share * count).collect()
    }

    /// For a sample of parts whose sizes may differ a hundredfold, like drawn homes.
    ///
    /// A few large parts then decide the mean, and a sample that has missed the odd ones among them looks precise. So the
    /// small parts get an equal say in how much parts differ, unless leaving out a large one shows more. And the parts are
    /// counted as the number of equal ones that they are worth (Kish, 1965). With equal sizes this is the same as `mean`.
    pub(crate) fn mean_of_sample(&self) -> Mean {
        let (whole, count) = (self.whole(), self.0.len() as f64);
        if count < 2.0 {
            return self.mean();
        }
        let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
            self.shares().map(|(value, share)| term(value - whole, share).powi(2)).sum()
        };
        let worth = 1.0 / sum(&|_, share| share);
        let by_equal_say = sum(&|gap, _| gap) / (count - 1.0) / worth;
        let by_leaving_out = sum(&|gap, share| gap * share / (1.0 - share)) * (count - 1.0) / count;
        let count = worth.max(2.0);
        let variance = count * by_equal_say.max(by_leaving_out);
        Mean { count, sum: count * whole, squares: count * whole * whole + (count - 1.0) * variance }
    }

    fn whole(&self) -> f64 {
        self.shares().map(|(value, share)| value * share).sum()
    }

    /// Each part's value, and its share of the whole size.
    fn shares(&self) -> impl Iterator<Item = (f64, f64)> {
        let size: f64 = self.0.iter().map(|part| part.size).sum();
        self.0.iter().map(move |part| (part.value, part.size / size))
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::assembly::{Rng, stream};

    /// One home in five goes far worse than the rest, and sizes run from tens of cycles to tens of thousands.
    fn drawn_home(rng: &mut Rng) -> Part {
        let usual = if rng.random_bool(0.2) { -0.2 } else { 0.05 };
        let [noise, scale]: [f64; 2] = [(); 2].map(|()| rng.sample(StandardNormal));
        Part { value: usual + 0.06 * noise, size: 800.0 * (1.3 * scale).exp() }
    }

    #[test]
    fn a_sample_of_unequal_homes_seldom_misses_their_true_mean_on_either_side() {
        let rng = &mut stream(1, "parts");
        for homes in [2, 3, 10, 30, 100] {
            let (mut above, mut below) = (0, 0);
            for _ in 0..1_000 {
                let sample = Parts((0..homes).map(|_| drawn_home(rng)).collect());
                let [low, high] = sample.mean_of_sample().interval_from(-1.0).unwrap();
                above += usize::from(low > 0.0);
                below += usize::from(high < 0.0);
            }
            assert!(above <= 50 && below <= 50, "{above} and {below} of 1,000, with {homes} homes");
        }
    }

    #[test]
    fn equal_parts_have_the_plain_interval() {
        let values = [0.1, 0.4, 0.35, 0.9];
        let plain = Mean::from_iter(values).interval_from(-1.0).unwrap();
        let parts = Parts(values.map(|value| Part { value, size: 7.0 }).into());
        for mean in [parts.mean(), parts.mean_of_sample()] {
            let [low, high] = mean.interval_from(-1.0).unwrap();
            assert!((low - plain[0]).abs() < 1e-9 && (high - plain[1]).abs() < 1e-9);
        }
    }

    #[test]
    fn one_part_has_no_interval_and_none_have_no_mean() {
        let one = Parts::of(&[Mean::from_iter([0.5, 1.0]), Mean::default()]).mean_of_sample();
        assert_eq!((one.get(), one.margin()), (Some(0.75), None));
        assert_eq!(Parts::of(&[]).mean_of_sample().get(), None);
    }
}
