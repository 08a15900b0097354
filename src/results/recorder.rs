//! Follows one home as it runs: keeps its events and its history, and posts its figures.

use std::collections::VecDeque;
use std::path::Path;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::pace::Pace;
use super::{Closeup, History, Outputs, RunningHome, Sinks, Story, Totals};
use crate::assembly::{Moment, Situation, Time, mix};
use crate::engine::{Event, Examiner, Happening, HomeRun, Observer, Served, Source, Tally};
use crate::format::Timeline;
use crate::guard::Snapshot;
use crate::interrupt::check_interrupt;
use crate::monitor::MemoryMonitor;
use crate::sim::{Simulation, Unasked};
use crate::store::RunDirectory;
use crate::{Error, LearnerError};

pub(crate) const POST_EVERY: Duration = Duration::from_millis(100);
/// Events past this many in one home are counted in its totals, but not kept.
const MAX_EVENTS: usize = 100_000;
/// The situations kept beside a home's snapshots, for `explain`.
const RECENT_SITUATIONS: usize = 200;

pub(crate) struct Recorder<'a> {
    id: u64,
    /// Where a trace gives one in place of the number.
    pub(crate) name: Option<String>,
    pub(crate) story: Story,
    /// `None` if it is not wanted. Otherwise it is kept for a run directory or a live view.
    pub(crate) history: Option<History>,
    /// Whether the run directory is to have its snapshots.
    pub(crate) keeps_models: bool,
    /// Whether it is to have its history.
    keeps_history: bool,
    outputs: &'a Outputs,
    /// How long it is to live, if it is simulated.
    planned_days: Option<u32>,
    examiners: Vec<Examiner<'a>>,
    /// Those that have not been logged yet.
    pub(crate) events: Vec<Event>,
    recent: VecDeque<Situation>,
    closeup: Option<Closeup>,
    /// Whether the last floor plan has been posted.
    wants_a_plan: bool,
    memory: MemoryMonitor,
    pace: Option<Pace>,
    posted: Instant,
}

/// Why a home's run is over.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ending {
    /// Its source has no more.
    RanOut,
    Interrupted,
    /// Its learner failed, and nothing will restart that.
    Lost,
}

/// All that is left of a home once it has run.
pub(crate) struct FinishedHome {
    pub(crate) id: u64,
    pub(crate) ending: Ending,
    pub(crate) totals: Totals,
    pub(crate) events: Vec<Event>,
    /// If the run directory keeps them.
    pub(crate) models: Option<Models>,
    /// Its part of the trace and the tables, and from a worker its models and its learner's log too.
    pub(crate) files: Option<TempDir>,
}

pub(crate) struct Models {
    snapshots: Vec<Snapshot>,
    situations: Vec<Situation>,
}

impl FinishedHome {
    /// Writes its models, if it has kept any, as they are laid out in the run directory at `path`.
    pub(crate) fn write_models(&self, path: &Path) -> Result<(), Error> {
        let Some(Models { snapshots, situations }) = &self.models else { return Ok(()) };
        RunDirectory::keep_models(path, self.id, snapshots, situations)
    }
}

impl Ending {
    /// The ending that `error` makes.
    pub(crate) fn after(error: &Error) -> Self {
        match error {
            Error::Interrupted => Self::Interrupted,
            Error::Learner(_) => Self::Lost,
            Error::Usage(_) | Error::Input(_) | Error::System(..) => Self::RanOut,
        }
    }
}

impl<'a> Recorder<'a> {
    pub(crate) fn new(id: u64, outputs: &'a Outputs) -> Self {
        let wanted = outputs.wanted_of(id);
        Self {
            id,
            name: None,
            story: Story::default(),
            history: Some(History::default()),
            keeps_models: wanted.models,
            keeps_history: wanted.history,
            outputs,
            planned_days: None,
            examiners: Vec::new(),
            events: Vec::new(),
            recent: VecDeque::new(),
            closeup: outputs.is_watched.then(Closeup::default),
            wants_a_plan: true,
            memory: MemoryMonitor::default(),
            pace: outputs.pace.map(Pace::new),
            posted: Instant::now(),
        }
    }

    /// The same, but it also holds the home to what `timeline` expects.
    pub(crate) fn examining(self, timeline: &'a Timeline) -> Self {
        Self {
            examiners: timeline.expectations.iter().map(|it| Examiner::new(it, timeline.days)).collect(),
            planned_days: Some(timeline.days),
            ..self
        }
    }

    /// Waits for the source's next input to be due, and lets `home` take it. Returns whether there was one.
    pub(crate) fn step(
        &mut self,
        home: &mut HomeRun,
        source: &mut impl Source,
        sinks: &mut Sinks,
        observer: &mut impl Observer,
    ) -> Result<bool, LearnerError> {
        if let Some(time) = source.next_time() {
            self.wait_for(time, home, sinks);
            if let Some(history) = &mut self.history
                && (self.outputs.is_watched || self.keeps_history)
            {
                history.record(home, home.learner.clock.day_of(time).unwrap_or(0).into());
            }
        }
        if let Some(trace) = &mut sinks.trace {
            trace.select_home(self.id, self.name.as_deref());
        }
        let Sinks { trace, rows, latency, .. } = sinks;
        let mut rows = rows.as_mut().map(|rows| rows.of_home(self.id, self.name.as_deref()));
        let had_one =
            home.step(source, &mut (&mut (&mut *self, observer), &mut (&mut (trace, &mut rows), latency)))?;
        if let Some(rows) = &mut rows {
            rows.write_settled(|id| home.learner.waiting.can_be_answered(id));
        }
        for examiner in &mut self.examiners {
            examiner.look_at(&home.learner);
        }
        Ok(had_one)
    }

    /// Records what has happened in `home` outside a step.
    pub(crate) fn report(&mut self, home: &mut HomeRun) {
        home.report(self);
    }

    pub(crate) fn finish(mut self, mut home: HomeRun, ending: Ending, sinks: &mut Sinks) -> FinishedHome {
        home.finish(ending == Ending::Lost, &mut (&mut self, &mut sinks.latency));
        let today = home.learner.clock.now.day;
        let days = self.planned_days.filter(|_| ending == Ending::RanOut).or(today).unwrap_or(0);
        if let Some(history) = &mut self.history
            && self.keeps_history
            && today.is_some()
        {
            // The day on which a recording ends has begun, and so has a point too.
            history.finish(&home, u64::from(days) + u64::from(self.planned_days.is_none()));
        }
        self.post(&home, sinks);
        self.outputs.live.note_finished(self.id);
        let is_kept = self.keeps_models;
        if self.recent.is_empty() {
            // It has been out of memory since its last cycle.
            self.recent
                .extend(home.learner.guard.backlog.iter().map(|it| it.judgement.lesson.situation.clone()));
        }
        // An interrupted learner is saved even with nowhere to put it, so that it is ended at a clean point.
        let snapshots =
            if is_kept || ending == Ending::Interrupted { home.final_snapshots() } else { Vec::new() };
        let models =
            is_kept.then(|| Models { snapshots, situations: std::mem::take(&mut self.recent).into() });
        let mut finished = FinishedHome { models, ..self.sum_up(home.tally(), ending, days) };
        finished.totals.add_losses(home.grader.losses.whole(), home.grader.losses.by_warning());
        finished.totals.history.start = home.learner.clock.start;
        finished.totals.digest = mix(finished.id, home.digest.value());
        finished
    }

    /// For a home whose learner would not start.
    pub(crate) fn never_started(self, error: &LearnerError) -> FinishedHome {
        let unplanted_failure = Some(format!("in home {}, at the start: {error}", self.id));
        let tally = Tally { homes_lost: 1, learner_failures: 1, unplanted_failure, ..Tally::default() };
        self.sum_up(tally, Ending::Lost, 0)
    }

    pub(crate) fn post_if_due(&mut self, home: &HomeRun, sinks: &mut Sinks) {
        if self.posted.elapsed() >= POST_EVERY {
            self.post(home, sinks);
        }
    }

    /// Takes a look at the home, if anyone is watching and the last look may be out of date.
    pub(crate) fn look(&mut self, simulation: &mut Simulation) {
        if let Some(closeup) = &mut self.closeup
            && (self.wants_a_plan || self.pace.is_some())
        {
            closeup.plan = Some(simulation.floor_plan());
            self.wants_a_plan = false;
        }
    }

    fn sum_up(self, tally: Tally, ending: Ending, days: u32) -> FinishedHome {
        let Self { id, name, story, history, examiners, events, memory, .. } = self;
        // A run with no end has logged its events as they came.
        let alone =
            Totals::of_home(id, name, tally, if story.is_endless { &story.events } else { &events }, days);
        let totals = Totals {
            outcomes: examiners.iter().map(|examiner| examiner.result(id, days)).collect(),
            history: history.unwrap_or_default(),
            memory_growth: memory.growth(),
            story: story.events,
            ..alone
        };
        FinishedHome { id, ending, totals, events, models: None, files: None }
    }

    /// An interrupt ends the wait. The input is still taken, so that a stream loses none.
    fn wait_for(&mut self, time: Time, home: &HomeRun, sinks: &mut Sinks) {
        while let Some(wait) = self.pace.as_mut().and_then(|pace| pace.wait_until(time))
            && check_interrupt().is_ok()
        {
            self.post_if_due(home, sinks);
            std::thread::sleep(wait.min(POST_EVERY));
        }
    }

    pub(crate) fn post(&mut self, home: &HomeRun, sinks: &mut Sinks) {
        self.outputs.live.post(self.running(home), &mut sinks.latency);
        self.posted = Instant::now();
        self.wants_a_plan = true;
    }

    /// The memory that it holds, at a guess.
    pub(crate) fn memory_bytes(&self) -> usize {
        const BYTES_AN_EVENT: usize = 800;
        const BYTES_A_POINT: usize = 6_000;
        const BYTES_A_SITUATION: usize = 300;
        BYTES_AN_EVENT * (self.events.len() + self.story.events.len())
            + BYTES_A_POINT * self.history.as_ref().map_or(0, |it| it.points.len())
            + BYTES_A_SITUATION * self.recent.len()
    }

    pub(crate) fn running(&mut self, home: &HomeRun) -> RunningHome {
        let learner = &home.learner;
        if let Some(bytes) = learner.live.learner.process_memory_bytes() {
            self.memory.observe(bytes, learner.clock.now.cycle, &learner.policy.monitors.memory);
        }
        let closeup = self.closeup.clone().map(|it| Closeup {
            story: self.story.events.clone(),
            history: self.history.clone().unwrap_or_default(),
            first_day: learner.clock.start.filter(|_| self.planned_days.is_none()),
            ..it
        });
        RunningHome {
            id: self.id,
            name: self.name.clone(),
            tally: home.tally(),
            clock: learner.clock.now.time,
            last_lesson: learner.last_lesson,
            memory: self.memory,
            closeup,
        }
    }
}

impl Observer for Recorder<'_> {
    fn went_unasked(&mut self, at: Moment, wish: &Unasked) {
        for examiner in &mut self.examiners {
            examiner.went_unasked(at, wish);
        }
    }

    fn served(&mut self, cycle: &Served) {
        let situation = cycle.request.situation;
        for examiner in &mut self.examiners {
            examiner.served(cycle);
        }
        if let Some(closeup) = self.closeup.as_mut().filter(|it| it.plan.is_some())
            && let Some(user) = situation.user
        {
            closeup.served.insert(user, cycle.decision.served.clone());
        }
        if self.keeps_models {
            if self.recent.len() == RECENT_SITUATIONS {
                self.recent.pop_front();
            }
            self.recent.push_back(situation.clone());
        }
    }

    fn happened(&mut self, at: Moment, what: &Happening) {
        for examiner in &mut self.examiners {
            examiner.happened(at, what);
        }
        let event = Event { home: self.id, home_name: self.name.clone(), at, what: what.clone() };
        self.story.add(&event);
        if self.events.len() < MAX_EVENTS {
            self.events.push(event);
        }
    }
}
