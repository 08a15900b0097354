//! Compares each group, resident or word in the context with the rest, over the last four weeks.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::policy::{BiasPolicy, MonitorPolicy};
use super::voice::Voice;
use super::{AlertKind, Diagnosis, Finding, Severity};
use crate::assembly::{Name, Value};
use crate::stats::NORMAL_95;

pub(super) const WINDOW_DAYS: usize = 28;
const MAX_SLICES: usize = 128;

/// By field, and the hash of its value.
#[derive(Default)]
pub(crate) struct Slices {
    pub(crate) slices: IndexMap<(Name, u64), Slice, FxBuildHasher>,
}

pub(crate) struct Slice {
    pub(crate) value: Value,
    pub(crate) days: Window,
    pub(crate) alerting: bool,
    /// The days that have ended since it was first seen.
    pub(crate) age: usize,
    pub(crate) voice: Voice,
}

/// A ring of each day's weight of feedback and sum of loss.
type Window = [(f64, f64); WINDOW_DAYS];

/// How much worse the worst group of one attribute is served than the rest.
#[derive(Clone, Debug)]
pub(crate) struct Gap {
    pub(crate) attribute: Name,
    pub(crate) group: String,
    /// The rest's mean Jaccard similarity minus the group's.
    pub(crate) size: f64,
    pub(crate) standard_error: f64,
}

/// The slice of one field that is served worst. One that is shown to be comes before any that is not.
pub(super) struct Worst {
    pub(super) is_shown: bool,
    pub(super) gap: Gap,
    pub(super) value: Value,
    pub(super) loss_of_the_rest: f64,
    /// Why the gap may be in how they answer.
    doubt: Option<&'static str>,
}

/// A slice's mean loss against the rest's.
struct Difference {
    size: f64,
    standard_error: f64,
    loss_of_the_rest: f64,
}

impl Slices {
    /// Adds feedback with this `weight` and sum of `loss` to day number `today`.
    pub(super) fn add(
        &mut self,
        field: Name,
        value: Value,
        today: usize,
        (weight, loss): (f64, f64),
        voice: Voice,
    ) {
        let key = (field, value.key());
        if self.slices.len() < MAX_SLICES || self.slices.contains_key(&key) {
            let new = || Slice {
                value,
                days: Default::default(),
                alerting: false,
                age: 0,
                voice: Voice::default(),
            };
            let slice = self.slices.entry(key).or_insert_with(new);
            let day = &mut slice.days[today % WINDOW_DAYS];
            *day = (day.0 + weight, day.1 + loss);
            slice.voice.add_all(voice, 1.0);
        }
    }

    /// Makes room for day number `today`.
    pub(super) fn begin_day(&mut self, today: usize) {
        self.slices.retain(|_, slice| {
            slice.days[today % WINDOW_DAYS] = (0.0, 0.0);
            slice.age += 1;
            slice.voice.fade_over(WINDOW_DAYS as f64 / 2.0);
            slice.days.iter().any(|&(weight, _)| weight > 0.0)
        });
    }

    /// Compares each slice with the rest of its field at the end of day number `today`, marks those that are shown to
    /// be served at least `least_gap` worse, and returns each field's worst.
    pub(super) fn compare(&mut self, today: usize, least_gap: f64, policy: &MonitorPolicy) -> Vec<Worst> {
        let mut totals = BTreeMap::<Name, (Window, Voice)>::new();
        for (&(field, _), slice) in &self.slices {
            let (days, voice) = totals.entry(field).or_default();
            for (total, day) in days.iter_mut().zip(slice.days) {
                *total = (total.0 + day.0, total.1 + day.1);
            }
            voice.add_all(slice.voice, 1.0);
        }
        // The normal tail bound, for all the looks at all the slices in a year.
        let BiasPolicy { looks_a_year, spare_nats, least_nats, hold_divisor, learning_days, .. } =
            policy.bias;
        let nats = (looks_a_year * self.slices.len() as f64).ln() + spare_nats + policy.strictness;
        let z = (2.0 * nats.max(least_nats)).sqrt();
        let mut worst = BTreeMap::<Name, Worst>::new();
        for (&(attribute, _), slice) in &mut self.slices {
            let &(ref total, mut rest) = &totals[&attribute];
            let over = |days| difference(&slice.days, total, today, days, &policy.bias);
            // A newcomer's first weeks are spent learning about them, and that is no gap.
            let since_learning = over((slice.age + 1).saturating_sub(learning_days).min(WINDOW_DAYS));
            let bar = |it: &Difference| match slice.alerting {
                true => least_gap / hold_divisor,
                false => least_gap.max(z * it.standard_error),
            };
            let is_shown = since_learning.as_ref().map_or(slice.alerting, |it| it.size > bar(it));
            // A gap that has been shown stands while they are away, though there is too little to measure it by.
            let loosely = || {
                difference(
                    &slice.days,
                    total,
                    today,
                    WINDOW_DAYS,
                    &BiasPolicy { least_feedbacks: 1.0, least_days: 1, ..policy.bias },
                )
            };
            let found = since_learning.or_else(|| if is_shown { loosely() } else { over(WINDOW_DAYS) });
            slice.alerting = is_shown;
            let Some(Difference { size, standard_error, loss_of_the_rest }) = found else { continue };
            if worst.get(&attribute).is_none_or(|it| (is_shown, size) > (it.is_shown, it.gap.size)) {
                rest.add_all(slice.voice, -1.0);
                let gap = Gap { attribute, group: slice.value.to_string(), size, standard_error };
                let (value, doubt) = (slice.value, slice.voice.doubt(rest));
                worst.insert(attribute, Worst { is_shown, gap, value, loss_of_the_rest, doubt });
            }
        }
        worst.into_values().collect()
    }
}

impl Worst {
    /// It has this `severity` only if the gap is in the service.
    pub(super) fn finding(&self, kind: AlertKind, severity: Severity) -> Finding {
        let Gap { attribute, group, size, standard_error } = &self.gap;
        let points = format!("{:.0} ± {:.0} points", 100.0 * size, 100.0 * NORMAL_95 * standard_error);
        let finding = match self.doubt {
            None => {
                let detail = format!("{attribute} {group} is served {points} worse than the rest");
                Finding::new(kind, severity, Diagnosis::UnevenService, detail)
            }
            Some(why) => {
                let detail = format!(
                    "the feedback of {attribute} {group} is {points} lower, which may be how they answer: {why}"
                );
                Finding::new(kind, Severity::Info, Diagnosis::Inconclusive, detail)
            }
        };
        finding.about(super::group_label(*attribute, Name::joined(group)))
    }
}

/// Over the last so many `days`. Errors come in bad days and bad days in spells, so the standard error is from the days,
/// and allows for each being like the next two (Newey and West, 1987).
fn difference(
    slice: &Window,
    total: &Window,
    today: usize,
    days: usize,
    policy: &BiasPolicy,
) -> Option<Difference> {
    let (mut own, mut rest) = (Window::default(), Window::default());
    for ago in 0..days {
        let at = (today + WINDOW_DAYS - ago) % WINDOW_DAYS;
        (own[ago], rest[ago]) = (slice[at], (total[at].0 - slice[at].0, total[at].1 - slice[at].1));
    }
    let mut residuals = [0.0; WINDOW_DAYS];
    // Returns the mean loss, and adds each day's residual with this `sign`.
    let mut sum_up = |days: &Window, sign: f64| {
        let (weight, loss) = days.iter().fold((0.0, 0.0), |sum, day| (sum.0 + day.0, sum.1 + day.1));
        let is_enough = weight >= policy.least_feedbacks
            && days.iter().filter(|day| day.0 > 1e-9).count() >= policy.least_days;
        let (mean, share) = is_enough.then(|| (loss / weight, sign / weight))?;
        for (residual, day) in residuals.iter_mut().zip(days) {
            *residual += (day.1 - day.0 * mean) * share;
        }
        Some(mean)
    };
    let (own, rest) = (sum_up(&own, 1.0)?, sum_up(&rest, -1.0)?);
    let at_lag = |lag: usize| -> f64 { residuals.iter().zip(&residuals[lag..]).map(|(a, b)| a * b).sum() };
    let variance = at_lag(0) + 2.0 * (at_lag(1) + at_lag(2)).max(0.0);
    Some(Difference { size: own - rest, standard_error: variance.sqrt(), loss_of_the_rest: rest })
}
