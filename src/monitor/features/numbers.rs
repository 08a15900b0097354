//! Drift in a numeric field, with each part of the day compared with itself.

use smart_default::SmartDefault;

use crate::monitor::policy::{FieldPolicy, MonitorPolicy, NumberPolicy};
use crate::monitor::shift::{DayEnd, Shift};
use crate::stats::Mean;

const MAX_UNSIFTED: usize = 128;

#[derive(SmartDefault)]
pub(crate) struct Numbers {
    pub(crate) days: u32,
    /// Values are kept as distances from the first, so that large ones lose no precision.
    pub(crate) origin: Option<f64>,
    pub(crate) today: [Mean; 4],
    /// How far each part of the day usually lies from the day's level.
    pub(crate) rhythm: [Mean; 4],
    /// The variance within each part of a day.
    pub(crate) calm: [Mean; 4],
    pub(crate) all: Mean,
    pub(crate) range: (f64, f64),
    /// The range that counts as sane, and the cuts between codes, as of the last day's end.
    pub(crate) sane: Option<(f64, f64)>,
    pub(crate) cuts: Option<[f64; 2]>,
    pub(crate) last_outlier: f64,
    pub(crate) wild_days: u32,
    pub(crate) level: Shift,
    pub(crate) spread: Shift,
    /// Until there is a sane range, the latest values with their parts of the day, to be sifted for spikes.
    pub(crate) unsifted: Vec<(f64, usize)>,
    /// Its different values, while they are a few whole numbers. `None` once they are not.
    #[default(Some(Vec::new()))]
    pub(crate) codes: Option<Vec<f64>>,
}

impl Numbers {
    /// Whether `number` could be a true reading. Among codes, one more is no wilder for being large.
    pub(super) fn admits(&self, number: f64, policy: &FieldPolicy) -> bool {
        let is_a_code = |codes: &Vec<f64>| {
            (0.0..policy.largest_code).contains(&number)
                && number.fract() == 0.0
                && (codes.len() < policy.most_codes || codes.contains(&number))
        };
        // The outer bound keeps squares finite.
        number.abs() < 1e100
            && (self.sane.is_none_or(|(low, high)| (low..=high).contains(&number))
                || self.codes.as_ref().is_some_and(is_a_code))
    }

    pub(super) fn see_outlier(&mut self, number: f64) {
        self.last_outlier = number;
    }

    /// Sees a value, and returns whether it is low, middling or high, once that is known.
    pub(super) fn see(&mut self, number: f64, part: usize, policy: &MonitorPolicy) -> Option<u8> {
        if let Some(codes) = self.codes.as_mut().filter(|codes| !codes.contains(&number)) {
            codes.push(number);
            if number.fract() != 0.0 || codes.len() > policy.field.most_codes {
                self.codes = None;
            }
        }
        if self.sane.is_none() {
            self.unsifted.push((number, part));
            if self.unsifted.len() == MAX_UNSIFTED {
                self.sift(&policy.number);
            }
            return None;
        }
        let distance = self.add(number, part);
        self.cuts.map(|cuts| cuts.iter().map(|&cut| u8::from(distance > cut)).sum())
    }

    pub(super) fn score(&self) -> f64 {
        self.level.score().max(self.spread.score())
    }

    pub(super) fn describe_outliers(&self) -> String {
        format!(
            "read {}, far outside its range of {} to {}",
            short(self.last_outlier),
            self.range.0,
            self.range.1
        )
    }

    pub(super) fn skip_day(&mut self, was_wild: bool, policy: &NumberPolicy) {
        (self.today, self.unsifted) = Default::default();
        self.wild_days += u32::from(was_wild);
        if self.wild_days >= policy.adoption_days {
            *self = Self::default();
        }
    }

    /// Ends the day, and says how the values have drifted, if they have.
    pub(super) fn close_day(&mut self, day: DayEnd) -> Option<String> {
        self.sift(&day.policy.number);
        let (parts, origin) = (std::mem::take(&mut self.today), self.origin?);
        let whole: Mean = parts.into_iter().sum();
        if let Some(variance) = whole.variance() {
            let policy = &day.policy.number;
            let expected: f64 = parts
                .iter()
                .zip(&self.rhythm)
                .map(|(part, usual)| part.count * usual.get().unwrap_or(0.0))
                .sum();
            let level = (whole.sum - expected) / whole.count;
            let scale = self.all.variance().unwrap_or(0.0).sqrt();
            // Smaller than this, a change in a large number is a rounding error.
            let rounding = 1e-9 * origin.abs();
            self.level.observe(origin + level, self.least_effect(scale, policy) + rounding, day);
            self.spread.observe(variance.sqrt(), scale + rounding, day);
            if self.score() < day.policy.shift.learning_score {
                self.learn(&parts, whole, level, policy);
            }
            // Around the latest level, so that the seasons do not break a field's relations.
            let step = policy.cut_width * scale.min(policy.cut_deviations * variance.sqrt());
            self.cuts = self.sane.map(|_| [level - step, level + step]);
        }
        match (self.level.episode, self.spread.episode) {
            (Some(level), _) => Some(format!("moved from {} to {}", short(level.from), short(level.to))),
            (None, Some(spread)) => {
                Some(format!("varies by {}, from {}", short(spread.to), short(spread.from)))
            }
            (None, None) => None,
        }
    }

    /// Adds a value to the day, and returns its distance from the origin.
    fn add(&mut self, number: f64, part: usize) -> f64 {
        let origin = *self.origin.get_or_insert_with(|| {
            self.range = (number, number);
            number
        });
        self.range = (self.range.0.min(number), self.range.1.max(number));
        self.today[part].add(number - origin);
        number - origin
    }

    /// Adds the unsifted values, but for any that is far beyond the bulk of them and all that came before. One spike
    /// would make the scale so large that no later shift could show.
    fn sift(&mut self, policy: &NumberPolicy) {
        let values = std::mem::take(&mut self.unsifted);
        let mut sorted: Vec<f64> = values.iter().map(|&(number, _)| number).collect();
        sorted.sort_by(f64::total_cmp);
        let tail = sorted.len().div_ceil(10).min(sorted.len().saturating_sub(2) / 2);
        let [low, .., high] = sorted[tail..sorted.len() - tail] else { return };
        let (low, high) =
            if self.origin.is_some() { (low.min(self.range.0), high.max(self.range.1)) } else { (low, high) };
        let margin = policy.spike_margin * (high - low);
        for (number, part) in values.into_iter().filter(|(it, _)| (low - margin..=high + margin).contains(it))
        {
            self.add(number, part);
        }
    }

    /// A field that is steady at some hour, as daylight is at night, shows a smaller shift plainly.
    fn least_effect(&self, scale: f64, policy: &NumberPolicy) -> f64 {
        let calmest = self.calm.iter().filter_map(|it| it.get()).reduce(f64::min).map_or(scale, f64::sqrt);
        (policy.calm_deviations * calmest).max(policy.least_effect * scale).min(policy.most_effect * scale)
    }

    fn learn(&mut self, parts: &[Mean; 4], day: Mean, level: f64, policy: &NumberPolicy) {
        self.days += 1;
        self.wild_days = 0;
        self.all.fade_over(policy.scale_memory_days);
        self.all.add_all(day);
        for (usual, part) in self.rhythm.iter_mut().zip(parts) {
            usual.fade_over(policy.rhythm_memory_days);
            usual.add_weighted(part.get().map_or(0.0, |mean| mean - level), part.count);
        }
        for (calm, part) in self.calm.iter_mut().zip(parts) {
            calm.fade_over(policy.calm_memory_days);
            calm.add_weighted(part.variance().unwrap_or(0.0), (part.count - 1.0).max(0.0));
        }
        let (low, high) = self.range;
        if self.days >= policy.warm_up_days && high > low {
            let margin = policy.sane_margin * (high - low);
            self.sane = Some((low - margin, high + margin));
        }
    }
}

/// A number to three significant digits.
fn short(number: f64) -> String {
    let rounded = format!("{number:.2e}");
    rounded.parse::<f64>().ok().filter(|it| it.abs() < 1e15).map_or(rounded, |it| it.to_string())
}
