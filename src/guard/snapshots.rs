//! Versioned, checksummed snapshots, thinned so that a few reach far into the past.

use std::sync::Arc;

use super::policy::SnapshotPolicy;
use super::{LiveModel, SavedModel};
use crate::LearnerError;
use crate::assembly::{Moment, Name};
use crate::learn::Settings;
use crate::monitor::{AlertKind, Diagnosis, Finding, Severity};

const FAILED_NOTE: &str = "replaced, since it failed on requests that it had answered";

#[derive(Clone, Debug)]
pub(crate) struct Snapshot {
    pub(crate) info: SnapshotInfo,
    pub(crate) model: SavedModel,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SnapshotInfo {
    /// Counts from 1 within a home.
    pub(crate) version: u32,
    /// The snapshot that this model grew from.
    pub(crate) parent: Option<u32>,
    pub(crate) learner: String,
    pub(crate) settings: Settings,
    pub(crate) taken: Moment,
    pub(crate) feedbacks: u64,
    /// The recent Jaccard similarity by feedback, when it was taken.
    pub(crate) quality: Option<f64>,
    /// Whether a rollback replaced it.
    pub(crate) demoted: bool,
    /// What has happened to it.
    pub(crate) history: Vec<String>,
    pub(crate) bytes: usize,
    /// The model's XXH3 hash, in hexadecimal.
    pub(crate) checksum: String,
}

#[derive(Clone, Default)]
pub(crate) struct Snapshots {
    /// The oldest first.
    pub(crate) kept: Vec<Snapshot>,
    pub(crate) taken: u32,
    pub(crate) last_feedbacks: u64,
    /// The version of a live model that the code of the time could not use. It is tried whenever the state is opened.
    pub(crate) suspended: Option<u32>,
    /// The count of feedback by which the model that serves meanwhile has learned more than the suspended one.
    pub(crate) suspension_end: u64,
    /// The versions that were passed over with it. They are never thinned, and do not count against the limit.
    pub(crate) protected: Vec<u32>,
}

/// A model that let the guard down, or that could not be saved.
pub(crate) struct SnapshotFailure {
    /// `None` for the live model.
    pub(super) version: Option<u32>,
    /// What went wrong, as in `could not be restored`.
    pub(super) what: &'static str,
    pub(super) error: LearnerError,
}

impl SnapshotFailure {
    pub(super) const NOT_RESTORED: &str = "could not be restored";
    pub(super) const ON_TRIAL: &str = "failed on trial";

    pub(super) fn of(version: u32, what: &'static str, error: LearnerError) -> Self {
        Self { version: Some(version), what, error }
    }

    /// What an alert calls the model with this version.
    pub(super) fn subject(version: Option<u32>) -> Name {
        Name::new(&version.map_or("the live model".to_owned(), |version| format!("snapshot {version}")))
    }

    pub(super) fn finding(&self) -> Finding {
        let model = Self::subject(self.version);
        let detail = format!("{model} {}: {}", self.what, self.error.cause);
        Finding::new(AlertKind::SnapshotFailure, Severity::Warning, Diagnosis::LearnerFault, detail)
            .about(model)
    }
}

impl SnapshotInfo {
    /// The snapshot that a model restored from this one descends from. One saved for a checkpoint has no version.
    pub(super) fn get_lineage(&self) -> Option<u32> {
        Some(self.version).filter(|&version| version > 0).or(self.parent)
    }
}

impl Snapshot {
    /// A copy of the live model, which is not kept here and so has no version.
    pub(crate) fn of(live: &LiveModel, now: Moment) -> Result<Self, LearnerError> {
        if live.is_placeholder {
            return live.last_saved.clone().ok_or_else(|| LearnerError::new("it has not started"));
        }
        let Self { info, model } = Self::of_bytes(live.learner.save()?, live.spec.name());
        let info =
            SnapshotInfo { parent: live.descends_from, settings: live.settings.clone(), taken: now, ..info };
        Ok(Self { info, model })
    }

    /// A model of which nothing is known but its learner.
    pub(crate) fn of_bytes(model: Vec<u8>, learner: &str) -> Self {
        let info = SnapshotInfo {
            version: 0,
            parent: None,
            learner: learner.to_owned(),
            settings: Settings::default(),
            taken: Moment::default(),
            feedbacks: 0,
            quality: None,
            demoted: false,
            history: Vec::new(),
            bytes: model.len(),
            checksum: checksum(&model),
        };
        Self { info, model: Arc::<[u8]>::from(model).into() }
    }

    /// The model, if it is intact.
    pub(crate) fn bytes(&self) -> Result<Arc<[u8]>, LearnerError> {
        let intact = Some(self.model.bytes()).filter(|bytes| checksum(bytes) == self.info.checksum);
        intact.ok_or_else(|| LearnerError::new("it does not match its checksum"))
    }
}

impl Snapshots {
    pub(crate) fn is_due(&self, feedbacks: u64, policy: &SnapshotPolicy) -> bool {
        let interval =
            (self.last_feedbacks / policy.young_divisor).clamp(policy.least_interval, policy.interval);
        feedbacks >= self.last_feedbacks + interval
    }

    /// Takes a snapshot of the live model, which has had this many `feedbacks`.
    pub(crate) fn take(
        &mut self,
        live: &mut LiveModel,
        feedbacks: u64,
        now: Moment,
        policy: &SnapshotPolicy,
    ) -> Result<&mut Snapshot, LearnerError> {
        self.last_feedbacks = feedbacks;
        let model = Snapshot::of(live, now)?;
        Ok(self.insert(model, live, feedbacks, &[], policy))
    }

    /// Makes the `live` model, as it has been saved, the newest snapshot. None of `versions_in_use` is thinned out for it.
    pub(super) fn insert(
        &mut self,
        Snapshot { info, model }: Snapshot,
        live: &mut LiveModel,
        feedbacks: u64,
        versions_in_use: &[u32],
        policy: &SnapshotPolicy,
    ) -> &mut Snapshot {
        if let Some(last) =
            self.kept.last().filter(|it| it.info.settings != live.settings && !it.info.demoted)
        {
            self.note(last.info.version, "the last model before the settings changed".to_owned());
        }
        self.taken += 1;
        // The new snapshot may be of a model that has just broken, so its parent is kept too.
        let parent = live.descends_from.replace(self.taken);
        let retained_versions: Vec<u32> = versions_in_use.iter().copied().chain(parent).collect();
        let snapshot = Snapshot { info: SnapshotInfo { version: self.taken, feedbacks, ..info }, model };
        live.last_saved = Some(snapshot.clone());
        while self.kept.len() >= policy.most_kept + self.protected.len()
            && let Some(index) = self.select_for_thinning(feedbacks, &retained_versions, policy)
        {
            self.kept.remove(index);
        }
        self.kept.push_mut(snapshot)
    }

    /// Keeps the model that a rollback is about to replace, so that the rollback can be undone. Returns its version.
    pub(super) fn demote(
        &mut self,
        live: &mut LiveModel,
        feedbacks: u64,
        now: Moment,
        policy: &SnapshotPolicy,
    ) -> Result<u32, LearnerError> {
        let info = &mut self.take(live, feedbacks, now, policy)?.info;
        info.history.push("replaced by a rollback".to_owned());
        info.demoted = true;
        Ok(info.version)
    }

    pub(super) fn discard_the_demoted(&mut self) {
        self.kept.retain(|it| !it.info.demoted || self.protected.contains(&it.info.version));
    }

    /// Keeps a `model` that was saved for another purpose, with a `note` on why. Returns its version.
    pub(crate) fn adopt(&mut self, mut model: Snapshot, note: &str) -> u32 {
        self.taken += 1;
        model.info.version = self.taken;
        model.info.feedbacks = self.kept.last().map_or(0, |it| it.info.feedbacks).max(self.last_feedbacks);
        model.info.history.push(note.to_owned());
        self.kept.push(model);
        self.taken
    }

    /// Keeps a live `model` that is being replaced, as a demoted snapshot. Returns its version.
    pub(super) fn set_aside(&mut self, model: Snapshot, note: &str) -> u32 {
        match self.kept.iter_mut().find(|it| it.info.version == model.info.version) {
            Some(Snapshot { info, .. }) => {
                info.demoted = true;
                self.note(model.info.version, note.to_owned());
                model.info.version
            }
            None => {
                self.adopt(Snapshot { info: SnapshotInfo { demoted: true, ..model.info }, ..model }, note)
            }
        }
    }

    /// Keeps the `failed` live model that `replacement` takes over from, and suspends it if `is_code_suspected`.
    ///
    /// Returns its version, unless its bytes are corrupt and it is dropped.
    pub(super) fn retire_failed(
        &mut self,
        failed: &Snapshot,
        replacement: Option<&Snapshot>,
        is_code_suspected: bool,
        feedbacks: u64,
    ) -> Option<u32> {
        const MAX_PROTECTED: usize = 16;
        const MIN_SUSPENSION_FEEDBACKS: u64 = 100;
        failed.bytes().ok()?;
        if !is_code_suspected {
            return Some(self.set_aside(failed.clone(), FAILED_NOTE));
        }
        let version = self.set_aside(failed.clone(), "suspended, since the code could not use it");
        self.suspended.get_or_insert(version);
        let lost_count = feedbacks.saturating_sub(replacement.map_or(0, |it| it.info.feedbacks));
        self.suspension_end = feedbacks + lost_count.max(MIN_SUSPENSION_FEEDBACKS);
        let replacement_version = replacement.map_or(0, |it| it.info.version);
        for version in
            self.kept.iter().rev().map(|it| it.info.version).take_while(|&it| it > replacement_version)
        {
            if self.protected.len() < MAX_PROTECTED && !self.protected.contains(&version) {
                self.protected.push(version);
            }
        }
        Some(version)
    }

    /// Drops the failed models between the first and the latest, which a learner that keeps breaking would accumulate.
    pub(super) fn thin_failed(&mut self, pinned_version: Option<u32>) {
        let failed = self
            .kept
            .iter()
            .map(|it| &it.info)
            .filter(|it| it.history.iter().any(|note| note == FAILED_NOTE));
        let mut surplus_versions: Vec<u32> = failed.map(|info| info.version).skip(1).collect();
        surplus_versions.pop();
        surplus_versions
            .retain(|version| Some(*version) != pinned_version && !self.protected.contains(version));
        self.kept.retain(|it| !surplus_versions.contains(&it.info.version));
    }

    /// Stops trying the suspended model once it is out of date. It stays protected, for a rollback by hand.
    pub(super) fn expire_suspension(&mut self, feedbacks: u64) {
        if let Some(version) = self.suspended.take_if(|_| feedbacks >= self.suspension_end) {
            self.protected = vec![version];
        }
    }

    /// Puts the suspended `model` after the `interim` one in the lineage, so that either can be gone back to.
    ///
    /// Returns the copy of it that is now the newest snapshot.
    pub(super) fn end_suspension(&mut self, model: &Snapshot, interim: Option<Snapshot>) -> Snapshot {
        let parent = interim.map(|interim| match interim.info.version {
            0 => self.adopt(interim, "served while a model was suspended"),
            version => version,
        });
        let info = SnapshotInfo { parent, demoted: false, history: Vec::new(), ..model.info.clone() };
        let note = format!("a copy of snapshot {}", model.info.version);
        self.adopt(Snapshot { info, ..model.clone() }, &note);
        (self.suspended, self.protected) = (None, Vec::new());
        self.kept.last().expect("it has just been adopted").clone()
    }

    /// The snapshots to restart from, for a model that grew from `parent`: its ancestors, the newest first.
    ///
    /// Those that a rollback has skipped over are left out, since they may hold the damage that it undid.
    pub(super) fn list_fallbacks(&self, parent: Option<u32>) -> impl Iterator<Item = &Snapshot> {
        let mut max_version = parent.unwrap_or(u32::MAX);
        self.kept.iter().rev().filter(move |Snapshot { info, .. }| {
            let is_ancestor = info.version == max_version || info.version < max_version && !info.demoted;
            if is_ancestor {
                max_version = info.parent.unwrap_or(u32::MAX);
            }
            is_ancestor
        })
    }

    /// Puts `snapshot` back in its place, if it has been thinned out.
    pub(super) fn keep(&mut self, snapshot: &Snapshot) {
        if let Err(at) = self.kept.binary_search_by_key(&snapshot.info.version, |it| it.info.version) {
            self.kept.insert(at, snapshot.clone());
        }
    }

    /// Drops the snapshots that were taken under the settings that a rollback to `restored` has undone.
    pub(super) fn discard_other_settings_after(&mut self, restored: &Snapshot) {
        let SnapshotInfo { version, settings, .. } = &restored.info;
        self.kept.retain(|Snapshot { info, .. }| {
            info.demoted
                || info.version <= *version
                || info.settings == *settings
                || self.protected.contains(&info.version)
        });
    }

    pub(super) fn get(&self, version: u32) -> Option<&Snapshot> {
        self.kept.iter().find(|snapshot| snapshot.info.version == version)
    }

    pub(super) fn note(&mut self, version: u32, note: String) {
        const MAX_NOTES: usize = 8;
        if let Some(snapshot) = self.kept.iter_mut().find(|snapshot| snapshot.info.version == version) {
            snapshot.info.history.truncate(MAX_NOTES - 1);
            snapshot.info.history.push(note);
        }
    }

    /// The versions to try against trouble that began at feedback `onset`.
    ///
    /// A recent change of settings is the first suspect. A snapshot taken since would bring it back.
    pub(super) fn contenders(&self, onset: u64, live: &LiveModel, policy: &SnapshotPolicy) -> Vec<u32> {
        let is_before_a_change = |it: &&SnapshotInfo| {
            !it.demoted
                && it.settings != live.settings
                && it.feedbacks + policy.settings_suspect_feedbacks > onset
        };
        let change = self.kept.iter().map(|snapshot| &snapshot.info).rfind(is_before_a_change);
        let onset = change.map_or(onset, |before| onset.min(before.feedbacks));
        let before = self.kept.iter().rev().filter(move |it| !it.info.demoted && it.info.feedbacks <= onset);
        let tried = before.enumerate().filter(|(age, _)| policy.contender_ages.contains(age));
        tried.map(|(_, snapshot)| snapshot.info.version).collect()
    }

    /// The best of the qualities that the last snapshots had when they were taken.
    pub(super) fn recent_best(&self, policy: &SnapshotPolicy) -> Option<f64> {
        self.kept
            .iter()
            .rev()
            .take(policy.recent)
            .filter_map(|snapshot| snapshot.info.quality)
            .reduce(f64::max)
    }

    /// Whether the live model's settings have changed since its last snapshot.
    pub(super) fn has_new_settings(&self, live: &LiveModel) -> bool {
        self.last_good().is_some_and(|last| last.info.settings != live.settings)
    }

    /// The newest snapshot that was never demoted.
    pub(crate) fn last_good(&self) -> Option<&Snapshot> {
        self.kept.iter().rfind(|snapshot| !snapshot.info.demoted)
    }

    /// The index of the snapshot that leaves the smallest gap for its age, which spaces the rest geometrically.
    fn select_for_thinning(
        &self,
        feedbacks: u64,
        retained_versions: &[u32],
        policy: &SnapshotPolicy,
    ) -> Option<usize> {
        let get_position = |index: usize| self.kept[index].info.feedbacks as f64;
        let compute_gap = |&index: &usize| {
            let previous = index.checked_sub(1).map_or(0.0, get_position);
            let weight = if self.kept[index].info.history.is_empty() { 1.0 } else { policy.history_worth };
            weight * (get_position(index + 1) - previous) / (feedbacks as f64 - previous + 1.0)
        };
        let is_removable = |&index: &usize| {
            let version = &self.kept[index].info.version;
            !self.protected.contains(version) && !retained_versions.contains(version)
        };
        (0..self.kept.len() - 1).filter(is_removable).min_by(|a, b| compute_gap(a).total_cmp(&compute_gap(b)))
    }
}

fn checksum(model: &[u8]) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(model))
}
