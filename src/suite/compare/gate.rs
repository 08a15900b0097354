//! A learner's lead over the baseline, and the verdict of a margin on it.

use crate::engine::Verdict;
use crate::stats::{Mean, NORMAL_95, students_t};

/// Two learners that have not differed once in this many cycles are taken to be the same.
pub(super) const CYCLES_TO_BE_THE_SAME: f64 = 100.0;
/// Just enough data for the interval to reach the margin would settle it only half the time. Twice that does four times in five.
const SAFETY: f64 = 2.0;
const MOST_TIMES_AS_MUCH: f64 = 10_000.0;

/// A learner's figure minus the baseline's.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Lead {
    /// On the cycles that can be scored.
    pub(crate) estimate: Option<f64>,
    pub(crate) interval: Option<[f64; 2]>,
    /// On all cycles.
    pub(crate) bounds: Option<Bounds>,
    /// People are shown to answer the one more often than the other.
    pub(crate) does_silence_tell: bool,
    /// The two have the same learner, settings and model.
    pub(crate) is_the_baseline: bool,
}

/// Where a lead lies, with 95% confidence.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    /// These may reach past what is possible.
    pub(super) ends: [f64; 2],
    /// What they would close in on with more data. Cycles that tell nothing keep these apart.
    pub(super) limits: [f64; 2],
}

pub(crate) enum Gate {
    Pass,
    Fail,
    /// It would probably be settled with this many homes, repeats or cycles in all.
    Needs(u64),
    /// The lead is so near the margin that there is no telling how much data would settle it.
    TooClose,
    /// More cycles like these would not settle it.
    CannotTell,
    NoEvidence,
}

impl Lead {
    /// From the `difference` in each of some independent units, which hold so many `cycles` if those are a sample too.
    pub(super) fn of_units(difference: Mean, cycles: Option<f64>) -> Self {
        let bounds = Bounds::of_units(difference, difference, cycles);
        Self { estimate: difference.get(), interval: bounds.map(Bounds::possible), bounds, ..Self::default() }
    }

    /// It passes only if its bounds clear the margin, and fails only if they are wholly past it.
    ///
    /// They come from `have` units. If those `are_few`, more of them also bring a smaller Student's t.
    pub(super) fn gate(self, margin: f64, have: u64, are_few: bool) -> Gate {
        let floor = -margin - 1e-9;
        let (ends, limits) = match self.bounds {
            _ if self.is_the_baseline => return Gate::Pass,
            None => return Gate::NoEvidence,
            Some(bounds) if bounds.possible()[0] >= floor => return Gate::Pass,
            Some(bounds) if bounds.ends[1] < floor => return Gate::Fail,
            Some(Bounds { ends, limits }) => (ends, limits),
        };
        let Some(end) = [limits[0] >= floor, limits[1] < floor].iter().position(|&is_clear| is_clear) else {
            return Gate::CannotTell;
        };
        let times = SAFETY * ((ends[end] - limits[end]) / (limits[end] - floor)).powi(2);
        let t = |count: f64| if are_few { students_t(count) } else { NORMAL_95 };
        let have = have as f64;
        let is_enough = |&count: &f64| count >= have * times * (t(count) / t(have)).powi(2);
        let counts = std::iter::successors(Some(have), |count| Some((1.05 * count).ceil())).skip(1);
        counts
            .take_while(|&count| count < MOST_TIMES_AS_MUCH * have)
            .find(is_enough)
            .map_or(Gate::TooClose, |count| Gate::Needs(rounded_up(count)))
    }
}

impl Bounds {
    /// From the least and the most that the lead can be in each unit.
    pub(super) fn of_units(least: Mean, most: Mean, cycles: Option<f64>) -> Option<Self> {
        // Units that happen to agree have no spread. But so many cycles cannot rule out a few more that go otherwise.
        let is_level = least.squares == 0.0 && most.squares == 0.0;
        let doubt = cycles
            .filter(|&it| !is_level || it < CYCLES_TO_BE_THE_SAME)
            .map_or(0.0, |it| NORMAL_95.powi(2) / it);
        let limits = [least.get()?, most.get()?];
        Some(Self {
            ends: [limits[0] - least.margin()?.max(doubt), limits[1] + most.margin()?.max(doubt)],
            limits,
        })
    }

    pub(crate) fn possible(self) -> [f64; 2] {
        self.ends.map(|end| end.clamp(-1.0, 1.0))
    }
}

impl Gate {
    pub(crate) fn verdict(&self) -> Verdict {
        match self {
            Self::Pass => Verdict::Pass,
            Self::Fail => Verdict::Fail,
            Self::Needs(_) | Self::TooClose | Self::CannotTell | Self::NoEvidence => Verdict::Inconclusive,
        }
    }
}

/// To two significant digits, which is all that such an estimate has.
fn rounded_up(count: f64) -> u64 {
    let step = 10u64.pow((count as u64).ilog10().saturating_sub(1));
    (count as u64).next_multiple_of(step)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::assembly::{Rng, stream};

    fn gate(rng: &mut Rng, lead: f64, homes: u64) -> Gate {
        let differences = (0..homes).map(|_| lead + 0.05 * rng.sample::<f64, _>(StandardNormal)).collect();
        Lead::of_units(differences, Some(1e4)).gate(0.01, homes, true)
    }

    #[test]
    fn it_seldom_passes_a_learner_just_past_the_margin_or_fails_one_just_within_it() {
        let rng = &mut stream(1, "gates");
        for homes in [2, 5, 30] {
            let passes = (0..1_000).filter(|_| gate(rng, -0.0101, homes).verdict() == Verdict::Pass).count();
            let fails = (0..1_000).filter(|_| gate(rng, -0.0099, homes).verdict() == Verdict::Fail).count();
            assert!(passes <= 40 && fails <= 40, "{passes} and {fails} of 1,000, with {homes} homes");
        }
    }

    #[test]
    fn the_data_that_it_asks_for_usually_settles_it() {
        let (rng, mut asked, mut settled) = (&mut stream(2, "gates"), 0, 0);
        for _ in 0..300 {
            if let Gate::Needs(homes @ ..2_000) = gate(rng, 0.01, 10) {
                asked += 1;
                settled += usize::from(gate(rng, 0.01, homes).verdict() == Verdict::Pass);
            }
        }
        assert!(asked > 150 && 10 * settled > 7 * asked, "{settled} of {asked}");
    }
}
