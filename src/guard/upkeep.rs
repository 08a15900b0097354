//! Starting, saving and resuming a guarded learner's live model.

use super::snapshots::SnapshotFailure;
use super::{Call, GuardMode, GuardedLearner, LiveModel, Setup, Snapshot};
use crate::LearnerError;
use crate::error::FailureKind;
use crate::learn::Rules;
use crate::monitor::{AlertKind, Measure};

impl GuardedLearner {
    /// For a product, where someone must serve even if the learner does not start. It is then down from the outset.
    pub(crate) fn start_regardless(setup: &Setup, home: u64) -> Self {
        Self::start(setup, home, GuardMode::On).unwrap_or_else(|error| {
            let (spec, seed) = (setup.learner.with_journal(true), setup.learner_seeds(home).start());
            let mut guarded =
                Self::around(LiveModel::of(Box::new(Rules), &spec, seed), setup, home, GuardMode::On);
            guarded.handle_start_failure(&error);
            guarded
        })
    }

    /// Gives the model the settings that the learner now has, which the guard then tries as it does any deployment.
    ///
    /// Returns the cause if the learner refuses them. The model then keeps its old ones.
    pub(crate) fn deploy(&mut self) -> Result<Option<String>, LearnerError> {
        let Err(error) = self.live.restart_with(self.live.spec.settings().clone()) else { return Ok(None) };
        let cause = format!("the new settings could not be applied to the stored model: {}", error.cause);
        self.report_failure(&LearnerError { cause: cause.clone(), ..error }, None).map(|()| Some(cause))
    }

    /// Lets `change` at the live model, with a seed, unless the learner is down. An error is the learner's failure.
    pub(crate) fn alter_model(
        &mut self,
        change: impl FnOnce(&mut LiveModel, u64) -> Result<(), LearnerError>,
    ) -> Result<(), LearnerError> {
        if self.health.is_down() {
            return Ok(());
        }
        change(&mut self.live, self.seeds.between(self.clock.now.cycle))
            .or_else(|error| self.handle_failure(error, None))
    }

    /// Brings [`LiveModel::last_saved`] up to date. If that fails, the last good model stays, and an alert says so.
    ///
    /// The learner is left running, since it holds the only copy of its latest lessons.
    pub(crate) fn save_model(&mut self) -> Result<(), LearnerError> {
        let (now, has_unsaved_lessons) = (self.clock.now, std::mem::take(&mut self.live.has_unsaved_lessons));
        // Code that cannot run a model must not rewrite it, unless that would lose lessons.
        if !self.health.is_running() {
            if has_unsaved_lessons && let Ok(model) = Snapshot::of(&self.live, now) {
                self.live.last_saved = Some(model);
            }
            return Ok(());
        }
        let model = Snapshot::of(&self.live, now).inspect_err(|error| {
            self.live.has_unsaved_lessons = has_unsaved_lessons;
            self.calls.push(Call::Failed(error.clone()));
            let (what, error) = ("could not be saved", error.clone());
            self.guard.failures.push(SnapshotFailure { version: None, what, error });
            self.report_failed_snapshots();
        })?;
        self.live.last_saved = Some(model);
        self.alerts.resolve_about(AlertKind::SnapshotFailure, SnapshotFailure::subject(None), now);
        Ok(())
    }

    /// Goes on from a stored `model`, once all else has been restored. With none, the last good snapshot does.
    pub(crate) fn resume_from(&mut self, model: Option<Snapshot>) -> Result<(), LearnerError> {
        self.live.last_saved = model.or_else(|| self.guard.snapshots.last_good().cloned());
        let restored = self.live.last_saved.clone().map_or(Ok(()), |model| self.live.restore(&model));
        if restored.is_err() {
            self.live.descends_from = self.live.last_saved.as_ref().and_then(|it| it.info.get_lineage());
        }
        self.guard.load_contenders(&self.live);
        self.report_failed_snapshots();
        restored
    }

    /// Makes the model that was stored a snapshot, so that a release that breaks it costs none of the earlier lessons.
    pub(crate) fn snapshot_stored_model(&mut self) {
        let last_checksum = self.guard.snapshots.last_good().map(|it| &it.info.checksum);
        let is_new = |it: &Snapshot| it.info.version == 0 && Some(&it.info.checksum) != last_checksum;
        // A placeholder's model is taken once it has been loaded, so that none is thinned out while none can be.
        if !self.live.is_placeholder
            && self.guard.feedbacks > 0
            && let Some(mut model) = self.live.last_saved.clone().filter(is_new)
        {
            model.info.quality = self.monitors.measure(Measure::Jaccard, &self.policy.monitors);
            let contenders = self.guard.trial.contenders().into_iter().flat_map(|it| &it.list);
            let pinned_version = self.orders.pin.as_ref().map(|pin| pin.version);
            let versions_in_use: Vec<u32> = contenders.map(|it| it.version).chain(pinned_version).collect();
            let (feedbacks, policy) = (self.guard.feedbacks, &self.policy.snapshots);
            self.guard.snapshots.insert(model, &mut self.live, feedbacks, &versions_in_use, policy);
        }
    }

    /// The guard's snapshots, and last of them the model as it is now, or was when it could last be saved.
    /// It is for the end of a run.
    pub(crate) fn final_snapshots(&mut self) -> Vec<Snapshot> {
        let mut snapshots = self.guard.snapshots.clone();
        if self.live.is_recorded() {
            return snapshots.kept;
        }
        if !self.health.is_down() {
            let feedbacks = self.monitors.observed.judged() as u64;
            match snapshots.take(&mut self.live, feedbacks, self.clock.now, &self.policy.snapshots) {
                Ok(last) => {
                    last.info.quality = self.monitors.measure(Measure::Jaccard, &self.policy.monitors);
                    last.info.history.push("the model at the end".to_owned());
                    return snapshots.kept;
                }
                Err(error) if error.kind == FailureKind::Stopped => {}
                Err(error) => self.calls.push(Call::Failed(error)),
            }
        }
        // One with a version is among the snapshots already.
        if let Some(mut last) = self.live.last_saved.clone().filter(|it| it.info.version == 0) {
            last.info.version = snapshots.taken + 1;
            last.info.history.push("the last model that could be saved".to_owned());
            snapshots.kept.push(last);
        }
        snapshots.kept
    }

    pub(super) fn report_failed_snapshots(&mut self) {
        let now = self.clock.now;
        for failure in self.guard.failures.drain(..).filter(|it| it.error.kind != FailureKind::Stopped) {
            if let Some(version) = failure.version {
                self.guard.snapshots.note(version, format!("{} on {now}", failure.what));
            }
            self.alerts.raise(failure.finding(), now, &self.policy.alerts);
        }
    }
}
