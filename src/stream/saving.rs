//! Saves the homes that have changed, a few at a time, so that nothing has to wait for all of them.
//!
//! A save begins by noting which homes it is owed. Each is then captured in turn: its model is saved, and its record is
//! handed to the state. When none is left the state writes them all in one transaction.

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use super::home::Status;
use super::{Home, Homes, Purpose};
use crate::assembly::{Name, Time};
use crate::engine::Tally;
use crate::monitor::Observed;
use crate::results::{Totals, WorstHomes, restore_point, store_point};
use crate::store::{State, Storable, restore_declarations, store_declarations, v1, v2};
use crate::{Error, LearnerError};

const LEAST_TIME_BETWEEN_SAVES: Duration = Duration::from_secs(1);
/// The percentage of the limit on memory for homes that have left it and are not written yet. They may take twice that
/// before anything waits for the disk.
const LEAVING_PERCENT: usize = 4;
/// A home in memory, against its rows.
const PACKING_FACTOR: usize = 4;

/// What the records add up to.
#[derive(Default)]
pub(super) struct Sums {
    homes: u64,
    first_homes: Vec<u64>,
    tally: Tally,
    worst_homes: WorstHomes,
    /// Of the homes that the first release forgot, and the time that earlier runs took.
    pub(super) left: Totals,
}

#[derive(Default)]
pub(super) struct Saving {
    /// Whether the state outlives the process.
    pub(super) is_durable: bool,
    /// Since the last save began.
    pub(super) has_changes: bool,
    stage: Stage,
    /// When the last save began, by each clock.
    began: Option<(Instant, Time)>,
    next: Option<Instant>,
    /// All from before this is on disk.
    saved: Option<Time>,
    has_failed: bool,
    /// Why one of a product's models could not be saved, since the last save ended.
    unsaved_model: Option<LearnerError>,
    /// The serial number of the shared declarations that were last put.
    serial: u64,
    /// Of the save that is under way, or else the last one.
    scope: SaveScope,
    /// The ledger's count of changes when the last save began, and when the last one that succeeded did.
    pending_change_count: u64,
    saved_change_count: u64,
    /// Differs whenever the limit audit has changed since it was last put.
    audit_fingerprint: [u64; 4],
}

/// What one save covers.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum SaveScope {
    #[default]
    Everything,
    /// The declarations and the removals, with only the homes whose own declarations have changed. A stream has no such
    /// save, since its state must be that of one moment.
    Declarations,
}

#[derive(Default)]
enum Stage {
    #[default]
    Idle,
    /// With the homes that it may still be owed.
    Capturing(VecDeque<u64>),
    Writing,
    /// The homes that have left memory are being written, which is no save.
    Spilling,
}

impl Sums {
    /// Takes out a home's `saved` share, if it has a record, and keeps its `counts`.
    ///
    /// Drops and returns the labels that no other record has, and none of the homes `in_memory`.
    pub(super) fn remove<'a>(
        &mut self,
        id: u64,
        saved: Option<&Tally>,
        counts: &Tally,
        in_memory: impl Iterator<Item = &'a Observed>,
    ) -> BTreeSet<Name> {
        if let Some(saved) = saved {
            self.tally.take_away(saved);
            self.homes = self.homes.saturating_sub(1);
        }
        let mut private_labels: BTreeSet<Name> =
            counts.observed.list_labels().map(|(label, _)| label).collect();
        let other_labels = self.tally.observed.list_labels().chain(in_memory.flat_map(Observed::list_labels));
        other_labels
            .filter(|&(_, is_counted)| is_counted)
            .for_each(|(label, _)| _ = private_labels.remove(&label));
        self.tally.absorb(counts);
        self.tally.observed.remove_labels(&private_labels);
        self.first_homes.retain(|&it| it != id);
        self.worst_homes.remove(id);
        private_labels
    }

    pub(super) fn after(left: Totals) -> Self {
        Self { tally: left.tally.clone(), left, ..Self::default() }
    }
}

impl Saving {
    pub(super) fn status(&self) -> Option<(bool, Option<Time>)> {
        let is_up_to_date = !self.has_changes && matches!(self.stage, Stage::Idle);
        self.is_durable.then(|| (self.has_failed, if is_up_to_date { Some(Time::now()) } else { self.saved }))
    }
}

impl Homes<'_> {
    /// Keeps the homes in `state`, and goes on from what that holds. Returns the learner that it was written with.
    pub(crate) fn keep_in(&mut self, state: State) -> Result<Option<String>, Error> {
        if let Some(declarations) = state.part()? {
            restore_declarations(&mut self.ledger, declarations);
        }
        if let Some(account) = state.part::<v1::Account>()? {
            self.ledger.account = Storable::restore(account);
        }
        if let Some(audit) = state.part::<v2::LimitAudit>()? {
            self.ledger.audit = Storable::restore(audit);
        }
        let sums = state.part::<v2::Sums>()?;
        if sums
            .as_ref()
            .and_then(|sums| sums.declarations_serial)
            .is_some_and(|serial| serial != self.ledger.serial)
        {
            return Err(state.create_damage_error("its `declarations`", "the row is missing or out of date"));
        }
        self.saving = Saving { is_durable: true, serial: self.ledger.serial, ..Saving::default() };
        self.state = Some(state);
        let Some(v2::Sums { learner, homes, first_homes, tally, waiting, worst_homes, left, .. }) = sums
        else {
            return Ok(None);
        };
        let (mut tally, worst_homes) = (restore_point(tally), Storable::restore(worst_homes));
        tally.gauges.waiting = waiting;
        self.sums = Sums { homes, first_homes, tally, worst_homes, left: Storable::restore(left) };
        self.count = homes;
        Ok(Some(learner))
    }

    /// Shows the sums, with counters that go on from them or that begin at zero.
    ///
    /// The first few homes are brought into memory, so that the live view has some to show.
    pub(crate) fn go_live(&mut self, counters_go_on: bool) -> Result<(), Error> {
        let Sums { tally, worst_homes, left, first_homes, .. } = &self.sums;
        let totals = Totals { tally: tally.clone(), worst_homes: worst_homes.clone(), ..left.clone() };
        let live = &self.config.outputs.live;
        if counters_go_on {
            live.resume(&totals, self.status());
        } else {
            live.begin(&totals, false, Some(self.status()));
        }
        for id in first_homes.clone() {
            match self.find(id).map(drop) {
                // That is reported when the home is asked for.
                Err(Error::Input(_)) if self.config.purpose == Purpose::Product => {}
                found => found?,
            }
            self.make_room()?;
        }
        Ok(())
    }

    pub(crate) fn is_durable(&self) -> bool {
        self.saving.is_durable
    }

    /// Whether a save could begin.
    pub(crate) fn is_between_saves(&self) -> bool {
        matches!(self.saving.stage, Stage::Idle)
    }

    pub(crate) fn is_a_save_due(&self) -> bool {
        let Saving { is_durable, has_changes, next, has_failed, .. } = self.saving;
        let is_time = || next.is_none_or(|next| Instant::now() >= next);
        let is_pressing =
            self.config.purpose == Purpose::Product && self.unwritten_share() > 1.0 && !has_failed;
        is_durable && has_changes && self.is_between_saves() && (is_pressing || is_time())
    }

    /// Whether the disk takes nothing, and memory holds all that it can of what should be there.
    pub(crate) fn is_full(&self) -> bool {
        self.saving.has_failed && self.unwritten_share() > 1.0
    }

    pub(crate) fn has_unsaved_declarations(&self) -> bool {
        self.saving.saved_change_count != self.ledger.change_count
    }

    /// Begins a save of what has changed so far in `scope`. It must be between saves.
    pub(crate) fn begin_a_save(&mut self, scope: SaveScope) {
        let is_in_scope =
            |home: &Home| scope == SaveScope::Everything || home.ledger.has_unsaved_declarations;
        let mut owed = VecDeque::new();
        for (&id, home) in
            self.held.iter_mut().filter(|(_, home)| home.status != Status::Saved && is_in_scope(home))
        {
            home.status = Status::Owed;
            owed.push_back(id);
        }
        (self.saving.stage, self.saving.scope) = (Stage::Capturing(owed), scope);
        self.saving.pending_change_count = self.ledger.change_count;
        if scope == SaveScope::Everything {
            self.saving.began = Some((Instant::now(), Time::now()));
            self.saving.has_changes = false;
            self.put_limit_audit();
        }
        self.put_the_ledger();
    }

    /// Captures one more home for the save that is under way, or has it written. Returns whether there was that to do.
    pub(crate) fn save_a_little(&mut self) -> bool {
        let Stage::Capturing(owed) = &mut self.saving.stage else { return false };
        match owed.pop_front() {
            Some(id) if self.held.get(&id).is_some_and(|home| home.status == Status::Owed) => {
                self.capture(id)
            }
            Some(_) => {}
            None => self.write(),
        }
        true
    }

    /// Whether capturing another home would mean compressing it too.
    pub(crate) fn is_the_writer_behind(&self) -> bool {
        self.state.as_ref().is_some_and(State::is_behind)
    }

    /// How the save has gone, if it is over. If it `waits`, any save that is under way is finished first.
    pub(crate) fn outcome_of_the_save(&mut self, waits: bool) -> Option<Result<(), Error>> {
        while waits && self.save_a_little() {}
        let outcome = self.state.as_mut()?.outcome(waits)?;
        self.saving.has_failed = outcome.is_err();
        if matches!(std::mem::take(&mut self.saving.stage), Stage::Spilling) && outcome.is_ok() {
            return Some(outcome);
        }
        if outcome.is_ok() {
            self.saving.saved_change_count = self.saving.pending_change_count;
            if self.saving.scope == SaveScope::Declarations {
                return Some(outcome);
            }
        }
        // A stream that is read as fast as it can be should spend little of its time saving. A product should lose little.
        let rest_factor = if self.config.purpose == Purpose::Stream { 5 } else { 1 };
        let saving = &mut self.saving;
        let took = saving.began.map_or(Duration::ZERO, |(began, _)| began.elapsed());
        saving.next = Some(Instant::now() + LEAST_TIME_BETWEEN_SAVES.max(rest_factor * took));
        saving.has_changes |= outcome.is_err();
        if outcome.is_ok() {
            saving.saved = saving.began.map(|(_, time)| time);
        }
        Some(outcome)
    }

    pub(crate) fn take_failure_of_a_model(&mut self) -> Option<LearnerError> {
        self.saving.unsaved_model.take()
    }

    /// Whether so much is on its way to the disk that whoever brings more should wait for the save.
    pub(crate) fn must_wait_for_the_disk(&self) -> bool {
        self.unwritten_share() > 2.0 && !self.saving.has_failed
    }

    /// A stream's save must have each home as it was when the save began.
    pub(super) fn save_before_a_change(&mut self, id: u64) {
        if self.config.purpose == Purpose::Stream && self.held[&id].status == Status::Owed {
            self.capture(id);
        }
    }

    pub(super) fn save_before_leaving(&mut self, id: u64) -> Result<(), Error> {
        if self.state.is_none() {
            self.state = Some(State::scratch()?);
        }
        let status = self.held[&id].status;
        // Nor may that save have a home as it has become since.
        while status == Status::Changed && self.config.purpose == Purpose::Stream && self.save_a_little() {}
        if status != Status::Saved {
            self.capture(id);
        }
        Ok(())
    }

    pub(super) fn after_leaving(&mut self, id: u64, memory_bytes: usize) -> Result<(), Error> {
        if let Some(state) = &mut self.state {
            state.note_that_it_left(id, memory_bytes / PACKING_FACTOR);
        }
        // A product's are written by its next save. It goes on after a failure, and so must hold them until then.
        if self.config.purpose == Purpose::Product && self.saving.is_durable {
            return Ok(());
        }
        let written = self.write_those_that_left(self.must_wait_for_the_disk());
        // A product goes on, and tries again.
        if self.config.purpose == Purpose::Product { Ok(()) } else { written }
    }

    /// Frees the memory of the homes that have left, once there are enough. In a stream, only the next save commits them.
    pub(crate) fn write_those_that_left(&mut self, waits: bool) -> Result<(), Error> {
        self.outcome_of_the_save(waits).transpose()?;
        let is_time = !self.saving.has_failed || self.saving.next.is_none_or(|next| Instant::now() >= next);
        if self.unwritten_share() > 1.0
            && is_time
            && self.is_between_saves()
            && let Some(state) = &mut self.state
        {
            state.begin_writing(!self.saving.is_durable);
            self.saving.stage = Stage::Spilling;
        }
        Ok(())
    }

    /// The memory of the homes that have left and are not written yet, against what they are allowed.
    fn unwritten_share(&self) -> f64 {
        self.state
            .as_ref()
            .map_or(0.0, |state| state.memory_bytes() as f64 / (self.memory / 100 * LEAVING_PERCENT) as f64)
    }

    fn capture(&mut self, id: u64) {
        let (home, sums) = (&mut self.held[&id], &mut self.sums);
        let saved = home.run.learner.save_model();
        home.recorder.report(&mut home.run);
        if self.config.purpose != Purpose::Replay {
            self.events.append(&mut home.recorder.events);
        }
        let share = home.share();
        sums.worst_homes.consider(id, home.recorder.name.clone(), &share);
        sums.tally.absorb(&share);
        match home.saved.replace(Box::new(share)) {
            Some(earlier) => sums.tally.take_away(&earlier),
            None => {
                sums.homes += 1;
                sums.first_homes.extend(home.recorder.history.as_ref().map(|_| id));
            }
        }
        (home.status, home.ledger.has_unsaved_declarations) = (Status::Saved, false);
        // A stream reports it at a restart. A product tries again, since no input will come again to make up for it.
        if let (Err(error), Purpose::Product) = (saved, self.config.purpose) {
            (home.status, self.saving.has_changes) = (Status::Changed, true);
            self.saving.unsaved_model = Some(error);
        }
        if let Some(state) = &mut self.state {
            state.put_home(id, home.store(self.config));
        }
        self.update_memory(id);
    }

    fn write(&mut self) {
        // A product's homes are captured as they are by then, and none may have heard of what the state has not.
        if self.config.purpose == Purpose::Product {
            self.put_the_ledger();
        }
        let Sums { homes, first_homes, tally, worst_homes, .. } = &self.sums;
        let sums = v2::Sums {
            learner: self.config.setup.learner.name().to_owned(),
            homes: *homes,
            first_homes: first_homes.clone(),
            tally: store_point(tally),
            waiting: tally.gauges.waiting,
            worst_homes: worst_homes.store(),
            left: self.left_so_far().store(),
            declarations_serial: Some(self.saving.serial),
        };
        let state = self.state.as_mut().expect("a save has a state");
        state.put_part(&sums);
        state.begin_writing(true);
        self.saving.stage = Stage::Writing;
    }

    fn put_limit_audit(&mut self) {
        let (Some(state), audit) = (&mut self.state, &self.ledger.audit) else { return };
        let [report_count, lift_count] =
            [audit.reporting_homes.len(), audit.unreported_lifts.len()].map(|it| it as u64);
        // The first value is never 0, so the first save of each run includes the audit.
        let fingerprint = [self.ledger.change_count + 1, audit.revision, report_count, lift_count];
        if std::mem::replace(&mut self.saving.audit_fingerprint, fingerprint) != fingerprint {
            state.put_part(&audit.store());
        }
    }

    fn put_the_ledger(&mut self) {
        let Some(state) = &mut self.state else { return };
        state.put_part(&self.ledger.account.store());
        if std::mem::replace(&mut self.saving.serial, self.ledger.serial) != self.ledger.serial {
            state.put_part(&store_declarations(&self.ledger));
        }
    }
}
