//! One home while it is in memory, and how it becomes a record and comes back.

use crate::LearnerError;
use crate::assembly::Entry;
use crate::engine::{HomeRun, Labels, Observer, Playback, Tally};
use crate::format::HomeLedger;
use crate::guard::{GuardMode, GuardedLearner, Setup};
use crate::learn::Settings;
use crate::results::{Outputs, Recorder, Sinks};
use crate::store::{Storable, v1, v2};

/// Whose homes they are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// A file's, which has an end.
    Replay,
    /// Its state must be that of one moment, since the lines after that will come again.
    Stream,
    /// An embedded guard's. It must serve, whatever fails.
    Product,
}

/// What all the homes of one job have in common.
#[derive(Clone, Copy)]
pub(crate) struct HomesConfig<'a> {
    pub(crate) purpose: Purpose,
    pub(crate) setup: &'a Setup,
    pub(crate) outputs: &'a Outputs,
    /// Tells a record that this job wrote from one that earlier code may have written.
    session: u64,
}

impl<'a> HomesConfig<'a> {
    pub(crate) fn new(purpose: Purpose, setup: &'a Setup, outputs: &'a Outputs) -> Self {
        Self { purpose, setup, outputs, session: jiff::Timestamp::now().as_nanosecond() as u64 }
    }
}

pub(crate) struct Home<'a> {
    pub(crate) run: HomeRun,
    /// Empty for a replay, whose reader keeps it.
    pub(super) ledger: HomeLedger,
    labels: Labels,
    /// Those that it was stored with, until its model has been given the learner's new ones.
    old_settings: Option<Settings>,
    /// Why the learner refused the new ones. They are tried again when the home is next loaded.
    pub(crate) settings_refusal: Option<String>,
    pub(super) recorder: Recorder<'a>,
    pub(super) status: Status,
    /// Its share of the state's sums, if it has a record.
    pub(super) saved: Option<Box<Tally>>,
    /// As it was last estimated.
    pub(super) memory_bytes: usize,
    pub(super) is_posted: bool,
}

/// How a home stands against its record.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Status {
    Saved,
    Changed,
    /// It has changed, and the save that is under way must have it.
    Owed,
}

impl<'a> Home<'a> {
    pub(super) fn start(
        HomesConfig { purpose, setup, outputs, .. }: HomesConfig<'a>,
        id: u64,
    ) -> Result<Self, LearnerError> {
        let learner = match purpose {
            Purpose::Product => GuardedLearner::start_regardless(setup, id),
            Purpose::Replay | Purpose::Stream => GuardedLearner::start(setup, id, GuardMode::On)?,
        };
        let mut recorder = Recorder::new(id, outputs);
        recorder.story.is_endless = purpose != Purpose::Replay;
        Ok(Self {
            run: HomeRun::of(learner, setup, id),
            ledger: HomeLedger::default(),
            labels: Labels::default(),
            old_settings: None,
            settings_refusal: None,
            recorder,
            status: Status::Changed,
            saved: None,
            memory_bytes: 0,
            is_posted: true,
        })
    }

    /// Whatever went wrong in a product's is kept until the home next reports.
    pub(super) fn restore(config: HomesConfig<'a>, id: u64, stored: v2::Home) -> Result<Self, LearnerError> {
        let v2::Home {
            name,
            ledger,
            learner,
            settings,
            grades,
            labels,
            answered_labels,
            notes,
            unlogged_events,
            session,
        } = stored;
        let mut home = Self::start(config, id)?;
        match home.run.restore(learner, grades) {
            Err(error) if config.purpose == Purpose::Product => home.run.learner.handle_start_failure(&error),
            restored => restored?,
        }
        if session != Some(config.session) {
            home.run.learner.handle_reopening();
            // A stream that is restarted must end as an unbroken one does.
            if config.purpose == Purpose::Product {
                home.run.learner.snapshot_stored_model();
            }
        }
        home.old_settings = settings.filter(|it| it != config.setup.learner.settings());
        home.deploy_new_settings()?;
        home.ledger = Storable::restore(ledger);
        home.labels =
            Labels { waiting: Storable::restore(labels), answered: Storable::restore(answered_labels) };
        home.recorder.name = name;
        home.recorder.events = Storable::restore(unlogged_events);
        home.recorder.story.events = Storable::restore(notes.story);
        home.recorder.history = (!notes.skips_history).then(|| Storable::restore(notes.history));
        Ok(home)
    }

    /// It holds the model that was last saved.
    pub(super) fn store(&self, HomesConfig { setup, session, .. }: HomesConfig) -> v2::Home {
        let (learner, grades) = self.run.store();
        let Recorder { name, story, history, events, .. } = &self.recorder;
        v2::Home {
            name: name.clone(),
            ledger: self.ledger.store(),
            learner,
            settings: Some(self.old_settings.as_ref().unwrap_or(setup.learner.settings()).clone()),
            grades,
            labels: self.labels.waiting.store(),
            answered_labels: self.labels.answered.store(),
            notes: v1::Notes {
                story: story.events.store(),
                history: history.clone().unwrap_or_default().store(),
                skips_history: history.is_none(),
            },
            unlogged_events: events.store(),
            session: Some(session),
        }
    }

    pub(super) fn take(
        &mut self,
        entry: Entry,
        sinks: &mut Sinks,
        observer: &mut impl Observer,
    ) -> Result<(), LearnerError> {
        if let Entry::Named(name) = entry {
            self.recorder.name = Some(name);
            return Ok(());
        }
        let mut source = Playback::new(std::slice::from_ref(&entry), &mut self.labels);
        self.recorder.step(&mut self.run, &mut source, sinks, observer)?;
        self.deploy_new_settings()
    }

    /// A learner that is down gets them once it has restarted.
    fn deploy_new_settings(&mut self) -> Result<(), LearnerError> {
        if self.old_settings.is_some()
            && self.settings_refusal.is_none()
            && self.run.learner.health.is_running()
        {
            self.settings_refusal = self.run.learner.deploy()?;
            self.old_settings.take_if(|_| self.settings_refusal.is_none());
        }
        Ok(())
    }

    /// Its tally, with only the gauges that go on counting while it is out of memory.
    pub(super) fn share(&self) -> Tally {
        self.run.tally().without_maxima()
    }

    pub(super) fn estimate_memory(&self) -> usize {
        self.run.learner.memory_bytes()
            + self.run.grader.losses.memory_bytes()
            + self.recorder.memory_bytes()
            + self.ledger.memory_bytes()
    }
}
