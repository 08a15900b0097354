//! Whether a series rises or falls, by its correlation with its own order.
//!
//! If the values could have come in any order, that correlation has a variance of 1 / (n - 1), whatever they are (Pitman,
//! 1937). So one wild value never shows a trend.

use super::Mean;
use crate::words::words;

/// Chance passes this about once in a hundred, on each side.
const STANDARD_ERRORS: f64 = 2.33;

words! {
    pub(crate) enum Trend {
        Rising,
        Falling,
        NoneShown,
    }
}

impl Trend {
    /// Nothing, if there are too few values for any order of them to show one.
    pub(crate) fn of(values: &[f64]) -> Option<Self> {
        let most = (values.len() as f64 - 1.0).sqrt();
        if values.is_empty() || most < STANDARD_ERRORS {
            return None;
        }
        let places: Mean = (0..values.len()).map(|at| at as f64).collect();
        let series: Mean = values.iter().copied().collect();
        let middle = places.get()?;
        let products: f64 = values.iter().enumerate().map(|(at, value)| (at as f64 - middle) * value).sum();
        let spread = (places.variance()? * series.variance()?).sqrt();
        // Rounding leaves equal values a little spread.
        let errors = if spread > 1e-6 { products / (most * spread) } else { 0.0 };
        Some(match errors {
            STANDARD_ERRORS.. => Self::Rising,
            _ if errors <= -STANDARD_ERRORS => Self::Falling,
            _ => Self::NoneShown,
        })
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::assembly::stream;

    /// The share of trials that show a rise, with `acts` a day of which each is overridden by its day's `chance`.
    fn rises(days: usize, acts: usize, chance: impl Fn(usize) -> f64) -> f64 {
        let rng = &mut stream(1, "trend");
        let mut is_rising = || {
            let share = |day| (0..acts).filter(|_| rng.random_bool(chance(day))).count() as f64 / acts as f64;
            Trend::of(&(0..days).map(share).collect::<Vec<_>>()) == Some(Trend::Rising)
        };
        (0..4_000).filter(|_| is_rising()).count() as f64 / 4_000.0
    }

    #[test]
    fn chance_seldom_shows_a_trend_and_a_real_rise_is_shown() {
        for (days, acts, chance) in [(10, 1, 0.1), (10, 1, 0.5), (10, 20, 0.05), (90, 1, 0.02), (90, 20, 0.3)]
        {
            let share = rises(days, acts, |_| chance);
            assert!(share < 0.016, "{share} for {days} days of {acts} at {chance}");
        }
        assert!(rises(30, 5, |day| if day < 15 { 0.05 } else { 0.4 }) > 0.95);
    }

    #[test]
    fn one_bad_day_equal_days_and_too_few_show_none() {
        assert_eq!(Trend::of(&[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]), Some(Trend::NoneShown));
        assert_eq!(Trend::of(&[0.1; 30]), Some(Trend::NoneShown));
        assert_eq!(Trend::of(&[0.0, 0.2, 0.4, 0.6, 0.8, 1.0]), None);
        assert_eq!(Trend::of(&[1.0, 0.9, 0.7, 0.6, 0.4, 0.2, 0.0]), Some(Trend::Falling));
    }
}
