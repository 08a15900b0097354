//! Any number of homes within a limit on memory. The one that has been idle longest leaves, and comes back on demand.

use std::collections::VecDeque;
use std::sync::mpsc::Sender;
use std::time::Instant;

use hashlink::LinkedHashMap;
use rustc_hash::FxBuildHasher;

use super::footprint::Footprint;
use super::home::Status;
use super::saving::{Saving, Sums};
use super::{Home, HomesConfig, Purpose};
use crate::Error;
use crate::assembly::{HomeId, Moment, Name};
use crate::engine::{Event, Observer};
use crate::format::{Fault, HomeLedger, Ledger, MAX_HOMES, Record, Skip, too_many_homes};
use crate::guard::GuardedLearner;
use crate::results::{LiveStatus, Sinks};
use crate::store::{State, v2};

/// The limit on memory, in bytes, unless the user sets another.
pub(crate) const USUAL_MEMORY: usize = 500_000_000;
/// What the program takes of that with no home in memory: its code, its buffers and the database's cache.
const OWN_MEMORY: usize = 60_000_000;
/// The percentage of what is left for the homes in memory. The rest is for those on their way to the disk,
/// and for what the allocator holds on to.
const HOMES_PERCENT: usize = 50;
/// The percentage that they may take as measured, which includes what the allocator holds on to.
const MEASURED_HOMES_PERCENT: usize = 80;
const BYTES_A_NAME: usize = 100;
/// A live job keeps figures over time for this many homes. Prometheus has those of all.
pub(super) const HOMES_WITH_HISTORY: u64 = 20;

pub(crate) struct Homes<'a> {
    pub(super) config: HomesConfig<'a>,
    /// What is shared. A replay's reader has its own.
    pub(crate) ledger: Ledger,
    /// The one that has been idle longest comes first.
    pub(super) held: LinkedHashMap<u64, Box<Home<'a>>, FxBuildHasher>,
    /// Those on disk too.
    pub(super) count: u64,
    memory_bytes: usize,
    /// Whether any has had to leave memory.
    pub(super) is_crowded: bool,
    /// The limit, less the program's own part.
    pub(super) memory: usize,
    /// With nowhere to keep it, there is none until a home has to leave memory.
    pub(super) state: Option<State>,
    pub(super) sums: Sums,
    pub(super) saving: Saving,
    pub(crate) sinks: Sinks,
    pub(super) began: Instant,
    /// The homes that have changed since they posted their figures.
    unposted: VecDeque<u64>,
    footprint: Footprint,
    /// How many have been requested and found to have an unreadable record.
    pub(crate) damaged_count: u64,
    /// What has happened, for a live job to take.
    pub(crate) events: Vec<Event>,
    /// The stream's homes that have come back with an old model, or none, since the latest could not be saved.
    pub(super) old_models: Vec<(u64, Option<String>, Option<Moment>)>,
}

impl<'a> Homes<'a> {
    pub(crate) fn new(config: HomesConfig<'a>, memory: usize, mut sinks: Sinks) -> Self {
        if let Some(trace) = &mut sinks.trace {
            trace.may_have_many_homes = true;
        }
        Self {
            config,
            ledger: Ledger::default(),
            held: LinkedHashMap::default(),
            count: 0,
            memory_bytes: 0,
            is_crowded: false,
            memory: memory - OWN_MEMORY.min(memory / 2),
            state: None,
            sums: Sums::default(),
            saving: Saving::default(),
            sinks,
            began: Instant::now(),
            unposted: VecDeque::new(),
            // The estimate was fitted to the built-in learners.
            footprint: if config.setup.learner.is_built_in() {
                Footprint::default()
            } else {
                Footprint::start_measuring()
            },
            damaged_count: 0,
            events: Vec::new(),
            old_models: Vec::new(),
        }
    }

    /// Takes a record from a reader that keeps the ledger itself.
    pub(super) fn take(&mut self, Record { home: id, entry, .. }: Record) -> Result<(), Error> {
        if self.find(id)?.is_none() {
            self.start(id)?;
        }
        self.change(id, |home, sinks| Ok(home.take(entry, sinks, &mut ())?))
    }

    /// Lets `write` enter something in the ledger, for one home or for all, and runs what comes of it.
    ///
    /// A fault is in what was entered, and anything that came before it has still been run.
    pub(crate) fn enter(
        &mut self,
        subject: Option<&HomeId>,
        observer: &mut impl Observer,
        write: impl FnOnce(&mut Ledger, &mut HomeLedger) -> Result<(), Fault>,
    ) -> Result<Result<(), Fault>, Error> {
        self.saving.has_changes = true;
        let Some(id) = subject.map(HomeId::number) else {
            return Ok(write(&mut self.ledger, &mut HomeLedger::default()));
        };
        let written = if self.find(id)?.is_some() {
            self.save_before_a_change(id);
            write(&mut self.ledger, &mut self.held[&id].ledger)
        } else if self.count >= MAX_HOMES as u64 {
            return Ok(Err(too_many_homes()));
        } else {
            let mut ledger = HomeLedger::default();
            let written = write(&mut self.ledger, &mut ledger);
            // A bad line makes no home.
            if ledger.heard.is_none() {
                return Ok(written);
            }
            self.start(id)?.ledger = ledger;
            written
        };
        let mut entries = std::mem::take(&mut self.ledger.ready);
        self.change(id, |home, sinks| {
            Ok(entries.drain(..).try_for_each(|it| home.take(it, sinks, observer))?)
        })?;
        self.ledger.ready = entries;
        Ok(written)
    }

    /// Gives an `order` to the learner of a home that has been found.
    pub(crate) fn order<T>(
        &mut self,
        id: u64,
        order: impl FnOnce(&mut GuardedLearner) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.change(id, |home, _| {
            let answer = order(&mut home.run.learner);
            home.recorder.report(&mut home.run);
            answer
        })
    }

    /// Brings a home into memory, if there is such a one.
    pub(crate) fn find(&mut self, id: u64) -> Result<Option<&Home<'a>>, Error> {
        if self.held.to_back(&id).is_none() {
            let Some(home) = self.load(id)? else { return Ok(None) };
            if let Some(trace) = &mut self.sinks.trace {
                let limits = &home.run.learner.limits;
                trace.load_home(id, &limits.users, limits.limit_set());
            }
            self.hold(id, home);
        }
        Ok(self.held.back().map(|(_, home)| &**home))
    }

    /// Whether nothing at all has been entered.
    pub(super) fn is_empty(&self) -> bool {
        self.count == 0 && self.ledger.serial == 0
    }

    pub(crate) fn is_in_memory(&self, id: u64) -> bool {
        self.held.contains_key(&id)
    }

    pub(crate) fn get_if_in_memory(&self, id: u64) -> Option<&Home<'a>> {
        self.held.get(&id).map(AsRef::as_ref)
    }

    /// Erases from the disk what earlier saves held of forgotten homes, and sends the outcome to `reply`.
    pub(crate) fn erase_old_records(&self, reply: Sender<Result<(), Error>>) {
        match self.state.as_ref().filter(|_| self.is_durable()) {
            Some(state) => state.erase_old_rows(reply),
            None => drop(reply.send(Ok(()))),
        }
    }

    /// Removes all that is kept of a home, and returns whether there was one. Only its counts stay in the sums.
    pub(crate) fn forget(&mut self, id: u64) -> Result<bool, Error> {
        match self.find(id) {
            Ok(None) => return Ok(false),
            // A damaged record is one reason to forget a home.
            Ok(Some(_)) | Err(Error::Input(_)) => {}
            Err(error) => return Err(error),
        }
        let home = self.release(id);
        self.ledger.audit.forget_home(id, home.as_ref().map(|home| &home.ledger.own));
        let counts = home.as_ref().map(|home| home.share().without_gauges()).unwrap_or_default();
        let saved = home.as_ref().map_or(Some(&counts), |home| home.saved.as_deref());
        let in_memory = self.held.values().map(|home| &home.run.learner.monitors.observed);
        let private_labels = self.sums.remove(id, saved, &counts, in_memory);
        self.config.outputs.live.forget(id, &counts, &private_labels);
        self.count = self.count.saturating_sub(1);
        self.saving.has_changes = true;
        if let Some(state) = &mut self.state {
            state.remove_home(id);
        }
        Ok(true)
    }

    /// Lets a home go with whatever has changed in it since it was last saved.
    pub(crate) fn discard(&mut self, id: u64) {
        let Some(home) = self.release(id) else { return };
        self.count -= u64::from(home.saved.is_none());
        self.config.outputs.live.note_unloaded(id, home.recorder.name, &home.saved.unwrap_or_default());
    }

    /// Posts the figures of up to this `many` of the homes that have changed. Returns whether any are left.
    pub(crate) fn post(&mut self, many: usize) -> bool {
        for id in self.unposted.drain(..many.min(self.unposted.len())) {
            if let Some(home) = self.held.get_mut(&id) {
                home.recorder.post(&home.run, &mut self.sinks);
                home.is_posted = true;
            }
        }
        if self.config.purpose != Purpose::Replay {
            self.config.outputs.live.post_status(self.status());
        }
        !self.unposted.is_empty()
    }

    pub(super) fn status(&self) -> LiveStatus {
        LiveStatus {
            homes: self.count,
            bad_lines: self.ledger.account.count(Skip::BadLine),
            repeated_lines: self.ledger.account.count(Skip::SentTwice),
            saving: self.saving.status(),
            damaged_homes: self.damaged_count,
        }
    }

    /// Takes in a home of an older format, which has no record yet.
    pub(super) fn adopt(&mut self, id: u64, stored: v2::Home) -> Result<(), Error> {
        let home = Home::restore(self.config, id, stored)?;
        self.note_an_old_model(id, &home);
        self.count += 1;
        self.hold(id, home);
        self.change(id, |home, _| {
            home.recorder.report(&mut home.run);
            Ok(())
        })
    }

    /// Reads a home's record, and counts it as running again.
    pub(super) fn load(&mut self, id: u64) -> Result<Option<Home<'a>>, Error> {
        let Some(state) = &self.state else { return Ok(None) };
        let Some(stored) = state.home(id)? else { return Ok(None) };
        if stored.ledger.heard > Some(self.ledger.serial) {
            return Err(
                state.create_damage_error(&format!("home {id}"), "the fleet's declarations are missing")
            );
        }
        let measurement = self.footprint.begin_operation();
        let mut home = Home::restore(self.config, id, stored)?;
        self.footprint.end_operation(measurement, Some(home.run.learner.live.learner.as_ref()));
        self.note_an_old_model(id, &home);
        let running = home.recorder.running(&home.run);
        home.saved = Some(Box::new(running.tally.clone().without_maxima()));
        home.status = Status::Saved;
        self.config.outputs.live.note_loaded(running);
        Ok(Some(home))
    }

    fn start(&mut self, id: u64) -> Result<&mut Home<'a>, Error> {
        let measurement = self.footprint.begin_operation();
        let mut home = Home::start(self.config, id)?;
        self.footprint.end_operation(measurement, Some(home.run.learner.live.learner.as_ref()));
        if self.config.purpose != Purpose::Replay && self.count >= HOMES_WITH_HISTORY {
            home.recorder.history = None;
        }
        self.count += 1;
        self.hold(id, home);
        Ok(&mut self.held[&id])
    }

    fn hold(&mut self, id: u64, mut home: Home<'a>) {
        home.recorder.keeps_models &= self.has_a_folder(id, &home);
        home.memory_bytes = home.estimate_memory();
        self.memory_bytes += home.memory_bytes;
        self.held.insert(id, Box::new(home));
    }

    /// Does `work` on a home that is in memory, and then all that must follow a change.
    fn change<T>(
        &mut self,
        id: u64,
        work: impl FnOnce(&mut Home, &mut Sinks) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (home, measurement) = (&mut self.held[&id], self.footprint.begin_operation());
        let done = work(home, &mut self.sinks);
        self.footprint.end_operation(measurement, Some(home.run.learner.live.learner.as_ref()));
        if home.status == Status::Saved {
            home.status = Status::Changed;
        }
        if self.config.purpose != Purpose::Replay {
            self.events.append(&mut home.recorder.events);
        }
        let posts = self.config.purpose != Purpose::Product || self.config.outputs.is_watched;
        if posts && std::mem::take(&mut home.is_posted) {
            self.unposted.push_back(id);
        }
        self.saving.has_changes = true;
        if self.held.len() > 1 {
            self.update_memory(id);
            self.make_room()?;
        }
        done
    }

    pub(super) fn update_memory(&mut self, id: u64) {
        let home = &mut self.held[&id];
        self.memory_bytes -= home.memory_bytes;
        home.memory_bytes = home.estimate_memory();
        self.memory_bytes += home.memory_bytes;
    }

    /// While the disk is full, no home leaves, and whoever brings another must discard it.
    pub(crate) fn make_room(&mut self) -> Result<(), Error> {
        const MAX_POSTPONED_EVICTIONS: usize = 2;
        let share = self.memory / 100 * HOMES_PERCENT;
        let max_measured_bytes = self.memory / 100 * MEASURED_HOMES_PERCENT;
        let max_estimate = (share - (BYTES_A_NAME * Name::count()).min(share / 2))
            .min(self.footprint.compute_max_estimate(self.memory_bytes, max_measured_bytes));
        let mut postponed_count = 0;
        while self.memory_bytes > max_estimate
            && self.held.len() > 1
            && !self.is_full()
            && postponed_count < MAX_POSTPONED_EVICTIONS
        {
            let id = *self.held.front().expect("more than one is held").0;
            self.is_crowded = true;
            self.save_before_leaving(id)?;
            // Its model could not be saved, so memory has the only copy. Other homes leave first, while there is slack.
            if self.held[&id].status != Status::Saved && self.memory_bytes < max_estimate + max_estimate / 4 {
                self.held.to_back(&id);
                postponed_count += 1;
                continue;
            }
            let measurement = self.footprint.begin_operation();
            let mut home = self.release(id).expect("it has just been found");
            if self.config.outputs.is_watched && !home.is_posted {
                // Or the live view would count its latest warnings, and not list them.
                home.recorder.post(&home.run, &mut self.sinks);
            }
            let (name, saved, memory_bytes) =
                (home.recorder.name.take(), home.saved.take(), home.memory_bytes);
            drop(home);
            self.footprint.end_operation(measurement, None);
            self.config.outputs.live.note_unloaded(id, name, &saved.unwrap_or_default());
            self.after_leaving(id, memory_bytes)?;
        }
        Ok(())
    }

    fn release(&mut self, id: u64) -> Option<Box<Home<'a>>> {
        if let Some(trace) = &mut self.sinks.trace {
            trace.unload_home(id);
        }
        self.held.remove(&id).inspect(|home| self.memory_bytes -= home.memory_bytes)
    }

    fn note_an_old_model(&mut self, id: u64, home: &Home) {
        let learner = &home.run.learner;
        let saved = learner.live.last_saved.as_ref().map(|model| model.info.taken);
        if self.config.purpose == Purpose::Stream && saved.map_or(0, |at| at.cycle) < learner.clock.now.cycle
        {
            self.old_models.push((id, home.recorder.name.clone(), saved));
        }
    }
}
