//! Notices that acceptance has halved where it was low to begin with, as with clicks.
//!
//! A rate of a few percent can halve with less of a rise in the loss than its monitors ask for. This is
//! Page's CUSUM on whole days, with the binomial likelihood ratio divided by how much more this home's days vary than
//! chance would have them (Wedderburn's quasi-likelihood, 1974).

use super::policy::AcceptancePolicy;
use super::{AlertKind, Diagnosis, Finding, MonitorPolicy, Severity};
use crate::stats::Mean;

#[derive(Default)]
pub(crate) struct AcceptanceMonitor {
    pub(crate) today: Mean,
    pub(crate) usual: Days,
    /// The days since the evidence was last zero. They join `usual` only if they prove harmless.
    pub(crate) run: Days,
    /// How far the last day was from the usual, in standard errors of chance.
    pub(crate) last_distance: f64,
    /// In nats.
    pub(crate) evidence: f64,
    pub(crate) alarmed: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Days {
    pub(crate) rewards: Mean,
    /// Each day's distance from the usual: squared, and times that of the day before.
    pub(crate) scatter: Mean,
    pub(crate) persistence: Mean,
}

impl Days {
    /// How many times as much a sum over days varies as chance alone would have it, if moods fade as an AR(1) does.
    fn dispersion(self) -> f64 {
        const MOST_CORRELATION: f64 = 0.8;
        // From a few days, some correlation is luck.
        let correlation = self.persistence.sum / self.scatter.sum - 0.5 / self.scatter.count.sqrt();
        let correlation = if correlation > 0.0 { correlation.min(MOST_CORRELATION) } else { 0.0 };
        self.scatter.get().unwrap_or(1.0).max(1.0) * (1.0 + correlation) / (1.0 - correlation)
    }
}

impl AcceptanceMonitor {
    pub(super) fn hear(&mut self, reward: f64) {
        self.today.add(reward);
    }

    /// Whether it has seen enough, of a rate that is low enough, to raise an alert.
    pub(super) fn is_watching(&self, policy: &AcceptancePolicy) -> bool {
        let Days { rewards, scatter, .. } = self.usual;
        scatter.count >= policy.warm_up_days
            && rewards.sum >= policy.least_accepts
            && rewards.sum < policy.highest_rate * rewards.count
    }

    /// If the test of the loss `has_seen_a_fall` today, any evidence here is enough to tell of it.
    pub(super) fn close_day(&mut self, has_seen_a_fall: bool, policy: &MonitorPolicy) -> Option<Finding> {
        let today = std::mem::take(&mut self.today);
        if today.count > 0.0 {
            self.weigh(today, (policy.acceptance.alarm + policy.strictness).max(1.0), &policy.acceptance);
        }
        self.alarmed |= has_seen_a_fall && self.evidence > 0.0;
        let (before, now) = self.usual.rewards.get().zip(self.run.rewards.get()).filter(|_| self.alarmed)?;
        let detail = format!(
            "acceptance fell from {:.1}% to {:.1}% over {} answers",
            100.0 * before,
            100.0 * now,
            self.run.rewards.count
        );
        Some(Finding::new(AlertKind::AcceptanceDrop, Severity::Warning, Diagnosis::Inconclusive, detail))
    }

    fn weigh(&mut self, today: Mean, alarm: f64, policy: &AcceptancePolicy) {
        let usual = self.usual.rewards;
        if let Some(rate) = usual.get().filter(|&rate| rate > 0.0 && rate < 1.0) {
            // The usual rate is itself an estimate.
            let doubt = 1.0 + today.count / usual.count;
            let distance =
                (today.sum - today.count * rate) / (today.count * rate * (1.0 - rate) * doubt).sqrt();
            self.run.scatter.add(distance * distance);
            self.run.persistence.add(distance * std::mem::replace(&mut self.last_distance, distance));
            let halved = today.sum * 0.5f64.ln()
                + (today.count - today.sum) * ((1.0 - rate / 2.0) / (1.0 - rate)).ln();
            let nats = halved / doubt / self.usual.dispersion();
            let step = if self.is_watching(policy) {
                nats.min(policy.most_in_a_day * alarm)
            } else {
                f64::NEG_INFINITY
            };
            // The cap lets an episode end soon after its cause does.
            self.evidence = (self.evidence + step).clamp(0.0, alarm);
        }
        self.run.rewards.add_all(today);
        self.alarmed |= self.evidence >= alarm;
        if self.run.scatter.count >= policy.patience_days {
            *self = Self::default();
        } else if self.evidence == 0.0 {
            self.end_run(policy);
        }
    }

    fn end_run(&mut self, policy: &AcceptancePolicy) {
        let run = std::mem::take(&mut self.run);
        if !std::mem::take(&mut self.alarmed) {
            let Days { rewards, scatter, persistence } = &mut self.usual;
            for (usual, more) in
                [(rewards, run.rewards), (scatter, run.scatter), (persistence, run.persistence)]
            {
                usual.fade((1.0 - 1.0 / policy.memory_days).powf(run.scatter.count));
                usual.add_all(more);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::{Binomial, StandardNormal};

    use super::*;
    use crate::assembly::stream;

    /// The days on which an alert opens. Each day's rate is swayed by a mood that lasts for days.
    fn alarms(seed: u64, answers: u64, moods: f64, rates: impl Iterator<Item = f64>) -> Vec<usize> {
        let (mut monitor, policy) = (AcceptanceMonitor::default(), MonitorPolicy::default());
        let (mut rng, mut mood, mut days) = (stream(seed, "acceptance"), 0.0, Vec::new());
        for (day, rate) in rates.enumerate() {
            mood = 0.6 * mood + moods * rng.sample::<f64, _>(StandardNormal);
            let accepts =
                rng.sample(Binomial::new(answers, (rate * f64::exp(mood)).min(1.0)).unwrap()) as f64;
            let was_alarmed = monitor.alarmed;
            monitor.today = Mean { count: answers as f64, sum: accepts, squares: accepts };
            days.extend(monitor.close_day(false, &policy).filter(|_| !was_alarmed).map(|_| day));
        }
        days
    }

    #[test]
    fn a_steady_rate_seldom_raises_an_alert_at_any_volume_and_through_moods() {
        for (rate, answers) in [(0.005, 1_500), (0.08, 30), (0.08, 400), (0.08, 10_000), (0.3, 100)] {
            for moods in [0.0, 0.15, 0.4] {
                let in_a_year = |seed| alarms(seed, answers, moods, std::iter::repeat_n(rate, 365)).len();
                let all: usize = (0..100).map(in_a_year).sum();
                assert!(all <= 55, "{all} in 100 years, with {rate} of {answers} and moods of {moods}");
            }
        }
    }

    #[test]
    fn a_halved_rate_is_soon_noticed() {
        let rates = || (0..60).map(|day| if day < 40 { 0.08 } else { 0.04 });
        let is_soon =
            |&seed: &u64| alarms(seed, 400, 0.0, rates()).first().is_some_and(|day| (40..47).contains(day));
        assert!((0..100).filter(is_soon).count() >= 95);
    }
}
