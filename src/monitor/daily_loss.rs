//! Notices that the loss has risen for days, beyond how this home's days usually vary.
//!
//! Errors come in sessions and moods, so the unit is the day and not the feedback. The last few days are set against
//! the weeks before them. That reference follows a slow decay, so the last weeks are also set against the best so far.

use super::policy::{DailyLossPolicy, MonitorPolicy};
use crate::stats::{Mean, Variation, angle, median_angle};

#[derive(Default)]
pub(crate) struct DailyLoss {
    pub(crate) today: Mean,
    /// Whether each feedback was a silence that is taken for consent, fading.
    pub(crate) silences: Mean,
    /// The oldest first.
    pub(crate) days: Vec<Mean>,
    /// The lowest that the reference has been, on the arcsine scale.
    pub(crate) best: Option<f64>,
    pub(crate) spell: Option<Spell>,
    /// The days since the last spell ended, if there has been one. No test looks back further.
    pub(crate) days_since: Option<usize>,
}

/// A rise that has been found, and is not over.
#[derive(Clone, Copy)]
pub(crate) struct Spell {
    pub(crate) from: f64,
    pub(crate) to: f64,
    /// The days that showed it, and those since.
    pub(crate) shown_by: usize,
    pub(crate) days_open: usize,
    /// The weight of feedback in the days that showed it.
    pub(crate) feedbacks: f64,
}

impl DailyLoss {
    pub(super) fn hear(&mut self, loss: f64, weight: f64, is_a_silence: bool) {
        self.today.add_weighted(loss, weight);
        self.silences.add_weighted(is_a_silence.into(), weight);
    }

    /// Ends the day, and returns the spell that this has shown, if there is a new one.
    pub(super) fn close_day(&mut self, policy: &MonitorPolicy) -> Option<Spell> {
        let (strictness, policy) = (policy.strictness, &policy.daily_loss);
        // A day with hardly any feedback runs on into the next.
        if self.today.count < policy.least_feedbacks {
            return None;
        }
        if self.days.len() >= policy.reference_days + policy.slow_days {
            self.days.remove(0);
        }
        self.days.push(std::mem::take(&mut self.today));
        self.silences.fade_over(policy.slow_days as f64);
        self.days_since = self.days_since.map(|days| days + 1);
        if let Some(spell) = self.spell {
            self.follow(spell, policy);
            return None;
        }
        let bar = (policy.errors.powi(2) + policy.variance_per_nat * strictness).max(1.0).sqrt();
        let recent = policy.recent_days.into_iter().find_map(|days| self.recent_rise(days, bar, policy));
        self.spell = recent.or_else(|| self.slow_rise(bar + policy.luck_errors, policy));
        self.spell
    }

    fn recent_rise(&self, days: usize, bar: f64, policy: &DailyLossPolicy) -> Option<Spell> {
        let (before, recent) = self.split(days, policy.least_reference_days, policy)?;
        let least_rise = self.audible_share(policy) * policy.least_rise;
        // Most days are plainly no rise, and this spares working out the variation.
        if median_angle(recent) < median_angle(before) + least_rise / 2.0 {
            return None;
        }
        let usual = Variation::of(before);
        let bar = bar * (1.0 + policy.doubt_days / before.len() as f64);
        let has_risen = median_angle(recent) >= usual.level + least_rise
            && usual.errors_above(usual.level, recent) >= bar;
        has_risen.then(|| Spell::new(usual.share_at(usual.level), recent))
    }

    fn slow_rise(&mut self, bar: f64, policy: &DailyLossPolicy) -> Option<Spell> {
        let (before, recent) = self.split(policy.slow_days, policy.slow_days, policy)?;
        let usual = Variation::of(before);
        let best = self.best.map_or(usual.level, |best| best.min(usual.level));
        let has_risen = median_angle(recent) >= best + self.audible_share(policy) * policy.least_slow_rise
            && usual.errors_above(best, recent) >= bar;
        let spell = has_risen.then(|| Spell::new(usual.share_at(best), recent));
        self.best = Some(best);
        spell
    }

    /// How much of a rise can be expected to show.
    fn audible_share(&self, policy: &DailyLossPolicy) -> f64 {
        if self.silences.get() > Some(0.5) { policy.muted_share } else { 1.0 }
    }

    /// The reference, if it has at least `least` days, and the last `days`.
    fn split(&self, days: usize, least: usize, policy: &DailyLossPolicy) -> Option<(&[Mean], &[Mean])> {
        let (before, recent) = self.days.split_at(self.days.len().checked_sub(days)?);
        let is_ready = before.len() >= least && self.days_since.is_none_or(|since| since >= days);
        is_ready.then(|| (&before[before.len().saturating_sub(policy.reference_days)..], recent))
    }

    fn follow(&mut self, spell: Spell, policy: &DailyLossPolicy) {
        let spell = Spell { days_open: spell.days_open + 1, ..spell };
        // A rise that took long to show takes long to show that it is over.
        let lately = &self.days[self.days.len().saturating_sub(spell.shown_by.div_ceil(2))..];
        let (from, to) = (angle(spell.from), angle(spell.to));
        let is_over = median_angle(lately) <= from + policy.recovered_share * (to - from);
        let is_the_new_normal = spell.days_open >= policy.patience_days;
        if is_the_new_normal {
            self.days.drain(..self.days.len().saturating_sub(spell.days_open));
            self.best = None;
        }
        self.spell = (!is_over && !is_the_new_normal).then_some(spell);
        self.days_since = Some(0);
    }
}

impl Spell {
    fn new(from: f64, days: &[Mean]) -> Self {
        let all: Mean = days.iter().copied().sum();
        Self { from, to: all.get().unwrap_or(0.0), shown_by: days.len(), days_open: 0, feedbacks: all.count }
    }
}
