//! The mean outcome that one policy would have had, from the log of another.
//!
//! Each logged outcome is weighted by the policy's chance of that choice over the log's. The estimate is doubly robust
//! (Dudík, Langford and Li, 2011): a prediction for the policy's own choice, corrected by the weighted error of the
//! prediction for the logged one. It is unbiased however bad the predictions, if the logged probabilities are true.

use super::{Extent, HeavyMean, Mean};

/// Where two intervals are laid over each other, either may miss. So each reaches further than a normal 1.96.
pub(crate) const STANDARD_ERRORS: f64 = 2.1;

/// One logged cycle. Its outcome is from 0 to 1, and the predictions were made without knowing it.
#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub(crate) weight: f64,
    pub(crate) outcome: f64,
    pub(crate) predicted_for_logged: f64,
    pub(crate) predicted_for_own: f64,
}

/// How well a log covers what a policy does.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Support {
    /// The largest weight that could have occurred.
    pub(crate) heaviest: f64,
    /// The share of cycles in which the policy is known to choose what the log never did.
    pub(crate) untried: f64,
    /// Whether the weights show that more is missing than that.
    pub(crate) is_short: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct OffPolicyMean {
    /// Inverse propensity scores of the outcome, and of one minus it.
    pub(crate) weighted: HeavyMean,
    weighted_rest: HeavyMean,
    pub(crate) robust: HeavyMean,
    predicted: Mean,
}

impl Sample {
    pub(crate) fn doubly_robust(self) -> f64 {
        self.predicted_for_own + self.weight * (self.outcome - self.predicted_for_logged)
    }
}

impl OffPolicyMean {
    pub(crate) fn add(&mut self, sample: Sample) {
        self.weighted.add(sample.weight * sample.outcome);
        self.weighted_rest.add(sample.weight * (1.0 - sample.outcome));
        self.robust.add(sample.doubly_robust());
        self.predicted.add(sample.predicted_for_own);
    }

    /// How far one doubly robust value could lie from the rest.
    pub(crate) fn reach(&self, support: Support) -> Extent {
        let predicted = self.predicted.get().unwrap_or(0.5);
        Extent { down: support.heaviest * predicted, up: support.heaviest * (1.0 - predicted) }
    }

    /// The 95% interval: what two intervals have in common, of which each is far the narrower in its own case.
    pub(crate) fn interval(&self, support: Support) -> [f64; 2] {
        // The weights add up to at most 1 on average. So what was seen bounds the outcome, whatever was not.
        let least = |mean: HeavyMean| {
            let to_zero = Extent { down: mean.mean.get().unwrap_or(0.0), up: 0.0 };
            mean.interval(to_zero, STANDARD_ERRORS).map_or(0.0, |[low, _]| low.clamp(0.0, 1.0))
        };
        let by_what_was_seen = [least(self.weighted), 1.0 - least(self.weighted_rest)];
        let robust = self.robust.interval(self.reach(support), STANDARD_ERRORS).filter(|_| !support.is_short);
        let robust = robust.map_or([0.0, 1.0], |[low, high]| [low - support.untried, high + support.untried]);
        overlap(robust, by_what_was_seen).map(|end| end.clamp(0.0, 1.0))
    }
}

/// What two intervals have in common. If that is nothing then one is wrong, and both together are the safe answer.
pub(crate) fn overlap(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    let [low, high] = [a[0].max(b[0]), a[1].min(b[1])];
    if low <= high { [low, high] } else { [a[0].min(b[0]).min(high), a[1].max(b[1]).max(low)] }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::assembly::stream;

    /// Of 500 logs, how many have an interval that holds the truth, and its mean width.
    ///
    /// The log gives the policy's choice one of two `chances`, and that choice then pays at one of two `rates`.
    fn coverage(chances: [f64; 2], rates: [f64; 2]) -> (usize, f64) {
        let (mut rng, mut covered, mut width) = (stream(1, "logs"), 0, 0.0);
        let support = Support { heaviest: 1.0 / chances[1], untried: 0.0, is_short: false };
        for _ in 0..500 {
            let mut mean = OffPolicyMean::default();
            for cycle in 0..2_000 {
                let (chance, rate) = (chances[cycle % 2], rates[cycle % 2]);
                let (weight, outcome) =
                    (f64::from(rng.random_bool(chance)) / chance, f64::from(rng.random_bool(rate)));
                mean.add(Sample {
                    weight,
                    outcome,
                    predicted_for_logged: rates[0],
                    predicted_for_own: rates[0],
                });
            }
            let [low, high] = mean.interval(support);
            covered += usize::from((low..=high).contains(&((rates[0] + rates[1]) / 2.0)));
            width += (high - low) / 500.0;
        }
        (covered, width)
    }

    #[test]
    fn the_interval_holds_the_truth_whatever_the_weights() {
        for chances in [[0.9, 0.9], [0.5, 0.1], [0.9, 0.01], [0.9, 0.002], [0.5, 0.0002]] {
            for rates in [[0.5, 0.5], [0.1, 0.9], [0.9, 0.1], [0.005, 0.02]] {
                let (covered, _) = coverage(chances, rates);
                assert!(covered >= 465, "{covered} of 500, with {chances:?} and {rates:?}");
            }
        }
    }

    #[test]
    fn with_mild_weights_it_is_about_as_narrow_as_a_normal_interval() {
        let normal = 2.0 * crate::stats::NORMAL_95 * (0.25 * (2.0 + 10.0) / 2.0 / 2_000.0f64).sqrt();
        let (_, width) = coverage([0.5, 0.1], [0.5, 0.5]);
        assert!(width < 1.2 * normal, "{width} against {normal}");
    }
}
