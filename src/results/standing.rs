//! Whether a learner is all right: how it stands against a baseline, and against the best that is possible.

use super::Baseline;
use crate::engine::{Curve, Tally, Verdict};
use crate::stats::{Mean, Parts};
use crate::words::words;

/// Neighbouring cycles go well or badly together, so scores are paired by this many long periods.
const PERIODS: usize = 20;
/// The fixed rules know nobody's tastes, so a learner that has come less far than this from them is not yet all right.
const LEAST_PROGRESS: f64 = 0.5;

#[derive(Clone, Debug)]
pub(crate) struct Standing {
    /// As `--learner` takes it.
    pub(crate) baseline: String,
    pub(crate) whole: Stretch,
    /// A learner may begin badly, or end badly. Only the fixed rules are followed over time.
    pub(crate) last_quarter: Option<Stretch>,
}

/// Mean scores over some part of a run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stretch {
    pub(crate) learner: f64,
    pub(crate) baseline: f64,
    pub(crate) best: Option<f64>,
    /// The 95% interval of the learner's lead over the baseline.
    pub(crate) lead: Option<[f64; 2]>,
}

words! {
    /// What a lead shows.
    pub(crate) enum Showing {
        Behind,
        /// Neither is shown to be the better.
        Level,
        Ahead,
    }
}

impl Showing {
    /// By the `interval` of a lead.
    pub(crate) fn of(interval: Option<[f64; 2]>) -> Self {
        match interval {
            Some([low, _]) if low > 0.0 => Self::Ahead,
            Some([_, high]) if high < 0.0 => Self::Behind,
            _ => Self::Level,
        }
    }
}

impl Standing {
    /// Against the best of the `baselines` that ran beside it, or else the fixed rules. There is none without scores.
    pub(crate) fn of(tally: &Tally, baselines: &[Baseline]) -> Option<Self> {
        let learner = tally.quality()?;
        let scored = baselines.iter().filter_map(|it| Some((it, it.jaccard.get()?)));
        if let Some((rival, baseline)) = scored.max_by(|a, b| a.1.total_cmp(&b.1)) {
            let lead = rival.difference.interval_from(-1.0).map(|[low, high]| [-high, -low]);
            let whole = Stretch { learner, baseline, best: None, lead };
            return Some(Self { baseline: rival.learner.clone(), whole, last_quarter: None });
        }
        if !tally.has_a_baseline() {
            return None;
        }
        let steps = tally.curve.steps.len();
        Some(Self {
            baseline: "rules".to_owned(),
            whole: Stretch::from_step(tally, 0)?,
            last_quarter: Stretch::from_step(tally, steps - steps / 4).filter(|it| it.lead.is_some()),
        })
    }

    /// It goes by how the run ended, where that is known. It only colours a report, and decides no exit code.
    pub(crate) fn verdict(&self) -> Verdict {
        self.last_quarter.unwrap_or(self.whole).verdict()
    }
}

impl Stretch {
    fn from_step(tally: &Tally, first: usize) -> Option<Self> {
        let length = tally.curve.steps.len().saturating_sub(first).div_ceil(PERIODS).max(1);
        let periods = |curve: &Curve| -> Vec<Mean> {
            let steps = curve.steps.get(first..).unwrap_or_default();
            steps.chunks(length).map(|steps| steps.iter().copied().sum()).collect()
        };
        let [own, rules, best] = [&tally.curve, &tally.rules_curve, &tally.best_curve].map(periods);
        let mean = |periods: &[Mean]| periods.iter().copied().sum::<Mean>().get();
        Some(Self {
            learner: mean(&own)?,
            baseline: mean(&rules)?,
            best: mean(&best),
            lead: Parts::of_differences(&own, &rules).mean().interval_from(-1.0),
        })
    }

    pub(crate) fn showing(self) -> Showing {
        Showing::of(self.lead)
    }

    pub(crate) fn verdict(self) -> Verdict {
        match self.showing() {
            Showing::Behind => Verdict::Fail,
            Showing::Ahead if self.progress().is_none_or(|it| it >= LEAST_PROGRESS) => Verdict::Pass,
            Showing::Ahead | Showing::Level => Verdict::Inconclusive,
        }
    }

    /// How far it has come from the baseline to the best possible.
    pub(crate) fn progress(self) -> Option<f64> {
        let room = self.best? - self.baseline;
        (room > 0.0).then(|| ((self.learner - self.baseline) / room).clamp(0.0, 1.0))
    }
}
