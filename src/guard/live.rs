//! The learner in service, with what it takes to start it again.

use super::Snapshot;
use crate::LearnerError;
use crate::learn::{Damage, Learner, LearnerSpec, Settings};

pub(crate) struct LiveModel {
    pub(crate) learner: Box<dyn Learner>,
    /// A snapshot keeps these too, so that a rollback also undoes a bad change of settings.
    pub(super) settings: Settings,
    /// The snapshot that this model last was.
    pub(super) descends_from: Option<u32>,
    /// The model as it was when it was last saved or restored.
    pub(crate) last_saved: Option<Snapshot>,
    /// Whether `learner` only stands in for one that could not be started or loaded. The model is then `last_saved`.
    pub(super) is_placeholder: bool,
    /// Whether it has learned since the last attempt to save it.
    pub(super) has_unsaved_lessons: bool,
    pub(super) spec: LearnerSpec,
    pub(super) seed: u64,
}

impl LiveModel {
    pub(super) fn start(spec: &LearnerSpec, seed: u64) -> Result<Self, LearnerError> {
        Ok(Self::of(spec.start(seed)?, spec, seed))
    }

    pub(super) fn of(learner: Box<dyn Learner>, spec: &LearnerSpec, seed: u64) -> Self {
        let settings = spec.settings().clone();
        Self {
            learner,
            settings,
            descends_from: None,
            last_saved: None,
            is_placeholder: false,
            has_unsaved_lessons: false,
            spec: spec.clone(),
            seed,
        }
    }

    /// Takes `snapshot`'s model and settings in the place of its own.
    pub(crate) fn restore(&mut self, snapshot: &Snapshot) -> Result<(), LearnerError> {
        let learner = self.load(snapshot)?;
        self.adopt(learner, snapshot);
        Ok(())
    }

    /// The same, with the `learner` that [`LiveModel::load`] gave for it.
    pub(super) fn adopt(&mut self, learner: Box<dyn Learner>, snapshot: &Snapshot) {
        self.learner = learner;
        self.settings = snapshot.info.settings.clone();
        self.descends_from = snapshot.info.get_lineage();
        (self.last_saved, self.is_placeholder, self.has_unsaved_lessons) =
            (Some(snapshot.clone()), false, false);
    }

    /// Starts the same model again with these changes to its settings, as a deployment does.
    pub(crate) fn change_settings(&mut self, changes: &Settings) -> Result<(), LearnerError> {
        self.restart_with(self.settings.with(changes))
    }

    /// The same, with these settings in place of all its own.
    pub(super) fn restart_with(&mut self, settings: Settings) -> Result<(), LearnerError> {
        self.learner = self.spec.start_with(&settings, Some(&self.learner.save()?), self.seed)?;
        self.settings = settings;
        Ok(())
    }

    /// Lets `damage` get at the learner. The guard is told nothing of it.
    pub(crate) fn suffer(&mut self, damage: &Damage, seed: u64) -> Result<(), LearnerError> {
        damage.inflict(&mut self.learner, || self.spec.start_with(&self.settings, None, self.seed), seed)
    }

    /// Starts the same model again with these changes, which no snapshot records and every later start has too.
    pub(crate) fn suffer_hidden_settings(&mut self, changes: &Settings) -> Result<(), LearnerError> {
        self.spec = self.spec.always_with(changes.clone());
        self.change_settings(&Settings::default())
    }

    /// Another learner, as at the beginning of the run.
    pub(super) fn start_untaught(&self) -> Result<Box<dyn Learner>, LearnerError> {
        self.spec.start(self.seed)
    }

    /// Starts over with the `learner` that [`LiveModel::start_untaught`] gave.
    pub(super) fn adopt_untaught(&mut self, learner: Box<dyn Learner>) {
        *self = Self::of(learner, &self.spec, self.seed);
    }

    /// Another learner, which holds `snapshot`'s model.
    pub(super) fn load(&self, snapshot: &Snapshot) -> Result<Box<dyn Learner>, LearnerError> {
        self.spec.start_with(&snapshot.info.settings, Some(&snapshot.bytes()?), self.seed)
    }

    /// Whether it stands for what a trace says was served, and so has no model.
    pub(crate) fn is_recorded(&self) -> bool {
        self.spec.is_recorded()
    }
}
