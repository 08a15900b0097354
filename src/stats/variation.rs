//! How much a daily share varies in one home, by chance and by mood, and so how unusual a run of days is.
//!
//! Shares are taken on the arcsine scale, where chance moves them as much at 2% as at 50%. Moods are taken to fade as an
//! AR(1) does. That is a model, so it promises no error rate: the tests of its users measure theirs.

use super::Mean;

/// A day further out than this many deviations counts as that far, so that no one day decides anything.
const MOST_DEVIATIONS: f64 = 3.0;
/// In a stretch of the past, at most one day in this many is taken to be such an odd one.
const ODD_DAY_IN: usize = 20;
const MOST_CORRELATION: f64 = 0.85;
/// Moods are taken to be this lasting until the days show otherwise. It counts as [`PRIOR_DAYS`] of them.
const PRIOR_CORRELATION: f64 = 0.6;
const PRIOR_DAYS: f64 = 15.0;

/// What a stretch of days was like, on the arcsine scale.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variation {
    pub(crate) level: f64,
    /// The angle of the mean, less the mean of the angles.
    skew: f64,
    days: f64,
    /// The variance of a day with one value, by chance alone.
    chance: f64,
    /// The mean of one over a day's count of values.
    sparseness: f64,
    /// The variance between days beyond chance, and how much of that lasts to the next day.
    mood: f64,
    correlation: f64,
}

/// The arcsine transform. A difference on this scale is Cohen's h.
pub(crate) fn angle(share: f64) -> f64 {
    2.0 * share.clamp(0.0, 1.0).sqrt().asin()
}

impl Variation {
    /// Of at least three `days`, each the mean of some values from 0 to 1. A steady trend is not taken for variation.
    pub(crate) fn of(days: &[Mean]) -> Self {
        let (count, all) = (days.len() as f64, days.iter().copied().sum::<Mean>());
        let mut angles: Vec<f64> = days.iter().map(|&day| angle_of(day)).collect();
        let sparseness = days.iter().map(|day| 1.0 / day.count).sum::<f64>() / count;
        let most_variance = all.get().map_or(0.0, |mean| mean * (1.0 - mean));
        // Values that have never varied show nothing, and may yet be all or nothing.
        let chance = all.variance().filter(|&it| it > 1e-9).map_or(1.0, |it| (it / most_variance).min(1.0));

        let middle = median(angles.clone());
        let mut distances: Vec<f64> = angles.iter().map(|it| (it - middle).abs()).collect();
        distances.sort_by(f64::total_cmp);
        let deviation = (1.48 * distances[days.len() / 2]).max((chance * sparseness).sqrt());
        // Bad days that keep coming, such as weekends, are part of what is usual however bad they are.
        let reach = (MOST_DEVIATIONS * deviation).max(distances[days.len() - 1 - days.len() / ODD_DAY_IN]);
        for angle in &mut angles {
            *angle = angle.clamp(middle - reach, middle + reach);
        }
        let level = angles.iter().sum::<f64>() / count;
        let residuals = without_trend(&angles, level);
        let variance = residuals.iter().map(|it| it * it).sum::<f64>() / (count - 2.0);
        let covariance =
            residuals.array_windows().map(|[previous, next]| previous * next).sum::<f64>() / (count - 2.0);
        // From few days the variance may be well short of the truth, so one standard error is added.
        let mood = (variance * (1.0 + (2.0 / count).sqrt()) - chance * sparseness).max(0.0);
        let seen = if mood > 0.0 { (covariance / mood).clamp(0.0, 1.0) } else { 0.0 };
        let correlation = (count * seen + PRIOR_DAYS * PRIOR_CORRELATION) / (count + PRIOR_DAYS);
        Self {
            level,
            skew: angle_of(all) - level,
            days: count,
            chance,
            sparseness,
            mood,
            correlation: correlation.min(MOST_CORRELATION),
        }
    }

    /// How many standard errors the `recent` days are above a `level` that is known as well as this one.
    pub(crate) fn errors_above(&self, level: f64, recent: &[Mean]) -> f64 {
        let count = recent.len() as f64;
        let rise = |&day: &Mean| {
            let reach = MOST_DEVIATIONS * (self.mood + self.chance / day.count).sqrt();
            (angle_of(day) - level).min(reach)
        };
        let sparseness = recent.iter().map(|day| 1.0 / day.count).sum::<f64>() / count;
        let variance =
            self.variance_of_a_mean(count, sparseness) + self.variance_of_a_mean(self.days, self.sparseness);
        recent.iter().map(rise).sum::<f64>() / count / variance.sqrt()
    }

    /// The mean share of days that vary as these do, about this `level`.
    pub(crate) fn share_at(&self, level: f64) -> f64 {
        ((level + self.skew) / 2.0).sin().powi(2)
    }

    fn variance_of_a_mean(&self, days: f64, sparseness: f64) -> f64 {
        let r = self.correlation;
        let inflation = (1.0 + r) / (1.0 - r) - 2.0 * r * (1.0 - r.powf(days)) / (days * (1.0 - r).powi(2));
        (self.mood * inflation + self.chance * sparseness) / days
    }
}

/// The angle of the middle one of `days`, or of the lower of the two.
pub(crate) fn median_angle(days: &[Mean]) -> f64 {
    median(days.iter().map(|&day| angle_of(day)).collect())
}

fn angle_of(day: Mean) -> f64 {
    angle(day.get().unwrap_or(0.0))
}

fn median(mut values: Vec<f64>) -> f64 {
    let middle = (values.len() - 1) / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}

/// Distances from the line of least squares.
fn without_trend(values: &[f64], mean: f64) -> Vec<f64> {
    let place = |at: usize| at as f64 - (values.len() - 1) as f64 / 2.0;
    let spread: f64 = (0..values.len()).map(|at| place(at).powi(2)).sum();
    let slope = values.iter().enumerate().map(|(at, value)| place(at) * value).sum::<f64>() / spread;
    values.iter().enumerate().map(|(at, value)| value - mean - slope * place(at)).collect()
}
