//! Whether quality has dropped: suddenly, for days, or slowly. Any of the three is one and the same episode.

use super::daily_loss::DailyLoss;
use super::hotspots::Hotspots;
use super::loss::LossMonitor;
use super::policy::MonitorPolicy;
use super::{Judgement, Observed};

#[derive(Default)]
pub(crate) struct QualityMonitor {
    pub(crate) sudden: LossMonitor,
    pub(crate) daily: DailyLoss,
    pub(crate) hotspots: Hotspots,
    /// How many feedbacks the drop has lasted, while there is one.
    pub(crate) drop_feedbacks: Option<u64>,
}

/// A drop that has just been found.
pub(super) struct Rise {
    /// The loss before, and now.
    pub(super) from: f64,
    pub(super) to: f64,
    pub(super) feedbacks: u64,
    /// The days that showed it, unless it was sudden.
    pub(super) days: Option<usize>,
}

impl QualityMonitor {
    pub(crate) fn has_dropped(&self) -> bool {
        self.sudden.alarmed || self.daily.spell.is_some()
    }

    pub(crate) fn is_calm(&self) -> bool {
        self.sudden.evidence == 0.0 && !self.has_dropped()
    }

    /// The loss before any trouble that there may be now.
    pub(crate) fn usual_loss(&self) -> Option<f64> {
        self.daily.spell.map(|spell| spell.from).or(self.sudden.usual.get())
    }

    pub(super) fn hear(
        &mut self,
        judgement: &Judgement,
        loss: f64,
        observed: &mut Observed,
        policy: &MonitorPolicy,
    ) -> Option<Rise> {
        self.hotspots.hear(judgement, loss);
        self.daily.hear(loss, judgement.weight, judgement.lesson.reward().is_none());
        self.sudden.hear(loss, judgement.weight, policy);
        self.drop_feedbacks = self.drop_feedbacks.map(|feedbacks| feedbacks + 1);
        let LossMonitor { usual, run, run_feedbacks, alarmed, .. } = self.sudden;
        let levels = usual.get().zip(run.get()).filter(|_| alarmed);
        self.take_note(
            levels.map(|(from, to)| Rise { from, to, feedbacks: run_feedbacks, days: None }),
            observed,
        )
    }

    pub(super) fn close_day(&mut self, observed: &mut Observed, policy: &MonitorPolicy) -> Option<Rise> {
        self.sudden.close_day(&policy.loss);
        let rise = self.daily.close_day(policy).map(|spell| Rise {
            from: spell.from,
            to: spell.to,
            feedbacks: spell.feedbacks as u64,
            days: Some(spell.shown_by),
        });
        self.take_note(rise, observed)
    }

    /// Begins or ends the episode, and returns `rise` if that is what begins it.
    fn take_note(&mut self, rise: Option<Rise>, observed: &mut Observed) -> Option<Rise> {
        if !self.has_dropped()
            && let Some(feedbacks) = self.drop_feedbacks.take()
        {
            observed.recovery_feedbacks.add(feedbacks as f64);
        }
        let rise = rise.filter(|_| self.drop_feedbacks.is_none())?;
        self.drop_feedbacks = Some(rise.feedbacks);
        Some(rise)
    }
}
