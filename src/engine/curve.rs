//! Quality over time, in a bounded number of equal steps.

use crate::assembly::Moment;
use crate::stats::Mean;

#[derive(Clone, Debug, Default)]
pub(crate) struct Curve {
    /// Each step covers 2 to this power of days, or of cycles if there is no clock.
    pub(super) doublings: u32,
    pub(crate) is_by_day: bool,
    pub(crate) steps: Vec<Mean>,
}

impl Curve {
    const MAX_STEPS: u64 = 400;

    /// Neighbouring cycles go well or badly together, so two curves are paired by a few long periods.
    pub(crate) fn periods(&self) -> Vec<Mean> {
        self.columns(20).collect()
    }

    /// The steps, joined into at most `most` equal columns.
    pub(crate) fn columns(&self, most: usize) -> impl Iterator<Item = Mean> {
        self.steps.chunks(self.steps.len().div_ceil(most).max(1)).map(|steps| steps.iter().copied().sum())
    }

    pub(crate) fn unit(&self) -> &'static str {
        if self.is_by_day { "day" } else { "cycle" }
    }

    /// The days, or cycles, that each step covers.
    pub(crate) fn step_length(&self) -> u64 {
        1 << self.doublings
    }

    pub(crate) fn add(&mut self, at: Moment, score: f64) {
        self.add_weighted(at, score, 1.0);
    }

    /// Makes it reach as far as `at`, with nothing there.
    pub(super) fn extend_to(&mut self, at: Moment) {
        self.add_weighted(at, 0.0, 0.0);
    }

    pub(super) fn add_weighted(&mut self, at: Moment, score: f64, weight: f64) {
        self.is_by_day |= self.steps.is_empty() && at.day.is_some();
        let place = if self.is_by_day { at.day.unwrap_or(0).into() } else { at.cycle };
        while place >> self.doublings >= Self::MAX_STEPS {
            self.coarsen();
        }
        self.step((place >> self.doublings) as usize).add_weighted(score, weight);
    }

    pub(crate) fn absorb(&mut self, mut other: Self) {
        while self.doublings != other.doublings {
            if self.doublings < other.doublings { self.coarsen() } else { other.coarsen() }
        }
        self.is_by_day |= other.is_by_day;
        for (at, step) in other.steps.into_iter().enumerate() {
            self.step(at).merge(step);
        }
    }

    /// Undoes [`Curve::absorb`].
    pub(super) fn take_away(&mut self, mut other: Self) {
        for step in &mut other.steps {
            step.fade(-1.0);
        }
        self.absorb(other);
    }

    fn step(&mut self, at: usize) -> &mut Mean {
        if at >= self.steps.len() {
            self.steps.resize(at + 1, Mean::default());
        }
        &mut self.steps[at]
    }

    fn coarsen(&mut self) {
        self.doublings += 1;
        for (at, step) in std::mem::take(&mut self.steps).into_iter().enumerate() {
            self.step(at / 2).merge(step);
        }
    }
}
