//! Notices within a few feedbacks that the loss has surged, with Page's CUSUM.
//!
//! It takes feedbacks as independent, and they are not. So a surge only makes the guard look, and is worth a warning
//! only if it is far beyond any that this home has had.

use super::policy::{LossPolicy, MonitorPolicy};
use crate::stats::{Mean, angle};

#[derive(Default)]
pub(crate) struct LossMonitor {
    pub(crate) usual: Mean,
    /// In nats, and capped so that a run ends soon after its cause does.
    pub(crate) evidence: f64,
    /// The loss since the evidence was last zero. It joins `usual` only if it proves harmless.
    pub(crate) run: Mean,
    pub(crate) run_feedbacks: u64,
    /// The run's evidence with no cap, and the most that this has been.
    pub(crate) surge: f64,
    pub(crate) peak: f64,
    /// The highest peak of earlier runs, fading slowly.
    pub(crate) record: f64,
    pub(crate) days: u32,
    pub(crate) alarmed: bool,
}

impl LossMonitor {
    /// If the loss seems to have risen, how many feedbacks ago that began.
    pub(crate) fn suspicion(&self, policy: &LossPolicy) -> Option<u64> {
        (self.alarmed || self.evidence >= policy.suspicion).then_some(self.run_feedbacks)
    }

    /// Whether the run is as bad as any that this home has had.
    pub(crate) fn is_unusual(&self, policy: &LossPolicy) -> bool {
        self.evidence >= policy.suspicion && self.surge >= self.record.max(policy.least_unusual)
    }

    /// The model was replaced, so what it did before is no evidence against it.
    /// An alarm stays on until the new one has proved itself.
    pub(crate) fn give_a_fresh_start(&mut self, policy: &LossPolicy) {
        self.evidence = self.evidence.min(policy.suspicion / 2.0);
        // Nor was that run one of the home's own moods.
        (self.surge, self.peak) = (0.0, 0.0);
    }

    pub(crate) fn is_watching(&self, policy: &LossPolicy) -> bool {
        self.usual.count >= policy.warm_up_feedbacks && self.days >= policy.warm_up_days
    }

    pub(super) fn hear(&mut self, loss: f64, weight: f64, policy: &MonitorPolicy) {
        let (alarm, policy) = (self.alarm(policy), &policy.loss);
        let (nats_an_error, calming) = self.nats(policy);
        let step = weight * (loss * nats_an_error - calming);
        let [least_cap, most_cap] = policy.evidence_caps;
        let cap = (calming * policy.calming_feedbacks).clamp(least_cap, most_cap);
        self.evidence = (self.evidence + step).clamp(0.0, cap);
        self.surge += step;
        self.peak = self.peak.max(self.surge.min(alarm));
        self.run.add_weighted(loss, weight);
        self.run_feedbacks += 1;
        self.alarmed |= self.surge >= alarm
            && self.is_watching(policy)
            && self.is_steep(policy)
            && self.usual.get() < Some(policy.most_usual);
        if self.run_feedbacks >= policy.patience_feedbacks {
            (self.usual, self.alarmed, self.peak) = (Mean::default(), false, 0.0);
            self.end_run(policy);
        } else if self.evidence == 0.0 {
            self.end_run(policy);
        }
    }

    pub(super) fn close_day(&mut self, policy: &LossPolicy) {
        if !self.is_watching(policy) {
            // The first feedback may be nothing like a whole day's, as when objections come in the evening.
            self.peak *= f64::from(self.days > 0);
            self.end_run(policy);
        }
        self.days = self.days.saturating_add(1);
        self.record *= 1.0 - 1.0 / policy.record_days;
    }

    /// A bad mood makes a great surge too in a busy home, but by a small rise over many feedbacks.
    fn is_steep(&self, policy: &LossPolicy) -> bool {
        self.run
            .get()
            .zip(self.usual.get())
            .is_some_and(|(now, usual)| angle(now) - angle(usual) >= policy.least_rise)
    }

    /// The log of the likelihood ratio for odds of an error that are some times the usual, in two parts: what a
    /// whole error adds to it, and what every feedback takes off.
    fn nats(&self, policy: &LossPolicy) -> (f64, f64) {
        let Some(usual) = self.usual.get().filter(|_| self.usual.count >= policy.warm_up_feedbacks) else {
            return (0.0, 0.0);
        };
        // A lucky start would make the ordinary look like a rise.
        let doubt = (self.usual.variance().unwrap_or(0.0) / self.usual.count).sqrt();
        let usual = (usual + doubt).clamp(policy.least_usual, 1.0);
        (policy.odds.ln(), ((policy.odds - 1.0) * usual).ln_1p())
    }

    /// The surge at which someone is told.
    fn alarm(&self, policy: &MonitorPolicy) -> f64 {
        let LossPolicy { alarm, alarm_per_nat, record_factor, suspicion, .. } = policy.loss;
        (alarm.max(record_factor * self.record) + alarm_per_nat * policy.strictness).max(suspicion)
    }

    fn end_run(&mut self, policy: &LossPolicy) {
        // A run that was soon over is one of the home's own, even if it raised an alarm.
        let was_real = self.alarmed && self.run.sum > policy.most_in_a_session;
        if !was_real {
            self.usual.add_all(self.run);
            let memory = (policy.warm_up_feedbacks + policy.young_memory_share * self.usual.count)
                .min(policy.memory_feedbacks);
            self.usual.fade((memory / self.usual.count).min(1.0));
        }
        let record = if was_real { self.record } else { self.record.max(self.peak) };
        *self = Self { usual: self.usual, record, days: self.days, ..Self::default() };
    }
}
