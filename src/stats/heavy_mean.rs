//! The mean of values among which a few may be huge, as they are when each is divided by a small probability.
//!
//! A normal interval fails on such values: a sample that has missed the huge ones looks precise. So each end is found as
//! Wilson's is. It asks how far off the truth could be, if the gap were made of the most extreme values that can occur,
//! with the variance that those would add. With none of them seen, that allows for about four.

use super::Mean;

/// The values need not be independent, so long as none can be foreseen from those before it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct HeavyMean {
    pub(crate) mean: Mean,
    extremes: Option<[f64; 2]>,
}

/// How far below and above the mean one value might lie. Those that have been seen count anyway.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extent {
    pub(crate) down: f64,
    pub(crate) up: f64,
}

impl HeavyMean {
    pub(crate) fn add(&mut self, value: f64) {
        self.mean.add(value);
        let [least, most] = self.extremes.unwrap_or([value; 2]);
        self.extremes = Some([least.min(value), most.max(value)]);
    }

    pub(crate) fn largest(self) -> Option<f64> {
        self.extremes.map(|[_, most]| most)
    }

    /// The interval that is as sure as one of `z` standard errors is for a normal estimate.
    pub(crate) fn interval(self, reach: Extent, z: f64) -> Option<[f64; 2]> {
        let (mean, [least, most]) = (self.mean.get()?, self.extremes?);
        let (variance, pull) = (self.mean.variance().unwrap_or(0.0), z * z / self.mean.count);
        // The root of gap² = pull × (variance + gap × reach).
        let gap = |reach: f64| pull * reach / 2.0 + (pull * variance + (pull * reach / 2.0).powi(2)).sqrt();
        Some([mean - gap(reach.down.max(mean - least)), mean + gap(reach.up.max(most - mean))])
    }
}
