//! What the guard's thread does with each call.

use std::collections::{BTreeSet, VecDeque};
use std::net::SocketAddr;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex, PoisonError};

use super::chores::{Chores, Job};
use super::{Decision, DecisionId, Declarations, Event, EventKind, GuardBuilder, Request, Snapshot};
use crate::Error;
use crate::assembly::{Assembly, HomeId, Name, Time};
use crate::engine::{LateAnswer, Observer, Served};
use crate::format::{Fault, Label, Line, NameBudgets, Parsed, Said, Skip, TraceEraser, TraceWriter};
use crate::guard::{self, Chooser, GuardedLearner, Setup};
use crate::monitor::{AlertKind, Severity};
use crate::results::{LiveMetrics, Outputs};
use crate::store::{State, lock_for_a_guard};
use crate::stream::{Homes, HomesConfig, Purpose};
use crate::web::Watch;
use crate::words::{Word, tame};

const MAX_EVENTS: usize = 10_000;

pub(super) struct Worker<'a> {
    pub(super) homes: Homes<'a>,
    pub(super) chores: Chores,
    budgets: NameBudgets,
    /// Begins each label, so that feedback on a decision that a crash has lost never meets another.
    run: String,
    decisions: u64,
    events: Arc<Mutex<VecDeque<Event>>>,
    /// Those with an open `record-failure` alert.
    damaged_homes: BTreeSet<u64>,
}

/// What came of one call.
#[derive(Default)]
struct Outcome {
    decision: Option<guard::Decision>,
    was_answered: bool,
}

impl Worker<'_> {
    /// Opens all that `options` name, says where it listens, and then does `jobs` until they end.
    pub(super) fn serve(
        options: GuardBuilder,
        jobs: &Receiver<Job>,
        events: Arc<Mutex<VecDeque<Event>>>,
        opened: impl FnOnce(Option<SocketAddr>),
    ) -> Result<(), Error> {
        let GuardBuilder { setup, state, memory, trace, address } = options;
        setup.learner.try_out()?;
        let setup = &Setup { learner: setup.learner.outliving_a_stop(), ..setup };
        let _lock = state.as_deref().map(lock_for_a_guard).transpose()?;
        let live = LiveMetrics::default();
        let watch = |address| Watch::start(address, live.clone(), setup.clone(), "The guard".to_owned());
        let server = address.map(watch).transpose()?;
        let outputs = &Outputs { live, is_watched: server.is_some(), ..Outputs::default() };

        let mut homes =
            Homes::new(HomesConfig::new(Purpose::Product, setup, outputs), memory, outputs.open_sinks()?);
        if let Some(folder) = &state
            && let Some(earlier) =
                homes.keep_in(State::open(folder)?)?.filter(|it| it != setup.learner.name())
        {
            let (folder, earlier) = (folder.display(), tame(&earlier));
            return Err(Error::Usage(format!(
                "{folder} holds the models of `{earlier}`; use that, or a new folder"
            )));
        }
        homes.sinks.trace = trace.as_deref().map(TraceWriter::append).transpose()?;
        homes.ledger.is_serving = true;
        homes.go_live(false)?;
        let run = format!("{:x}", jiff::Timestamp::now().as_microsecond());
        let chores = Chores::new(outputs.is_watched);
        let mut worker = Worker {
            homes,
            chores,
            budgets: NameBudgets::default(),
            run,
            decisions: 0,
            events,
            damaged_homes: BTreeSet::new(),
        };
        opened(server.as_ref().map(|it| it.server.address));
        worker.work_through(jobs);
        Ok(())
    }

    /// Returns whether any declaration is not durable yet.
    pub(super) fn declare(&mut self, declarations: Declarations) -> Result<bool, Error> {
        declarations.check_names().map_err(|cause| self.refuse(&cause))?;
        let Declarations { home, components, users, limits } = declarations;
        if let Some(home) = &home {
            self.insist_on_room_for(home)?;
        }
        let line = Line { components: Some(components), users: Some(users), limits, ..Line::default() };
        self.enter(Parsed { home, line, ..Parsed::default() })?;
        for lifted in std::mem::take(&mut self.homes.ledger.audit.unreported_lifts) {
            let name = AlertKind::LimitLifted.as_str();
            self.pass_on(Event::new(EventKind::AlertOpened, name, Severity::Warning, lifted.detail));
        }
        Ok(self.homes.has_unsaved_declarations())
    }

    pub(super) fn propose(&mut self, request: Request) -> Result<Decision, Error> {
        let (home, number) = (request.home.clone(), request.home.number());
        let (interned, spending) = self.budgets.spend(|| Some(number), || request.intern());
        let (user, context) = interned.map_err(|cause| self.refuse(&cause))?;
        let present =
            serde_json::value::to_raw_value(&request.present).expect("any text can be written as JSON");
        self.decisions += 1;
        let id = DecisionId { home: home.clone(), label: format!("{}-{}", self.run, self.decisions) };
        let label = Some(Label::Text(id.label.clone()));
        let line =
            Line { id: label, user, context: Some(context), present: Some(&present), ..Line::default() };
        let time = Some(request.time.unwrap_or_else(Time::now));
        let is_kept = self.has_room_for(&home);
        let entered =
            self.enter(Parsed { home: Some(home), time, line, has_lost_words: spending.has_lost_words });
        let decision = entered.as_ref().ok().and_then(|outcome| outcome.decision.as_ref());
        let failure = decision.and_then(|it| self.describe_trouble(number, it));
        if !is_kept {
            self.homes.discard(number);
        }
        let made = match entered {
            Ok(outcome) => outcome.decision.expect("a cycle with a new id is served"),
            Err(error @ Error::Usage(_)) => return Err(error),
            // Its limits are in the record too, so only to serve nothing is surely safe.
            Err(error) => {
                if matches!(error, Error::Input(_)) {
                    self.update_record_alert(&id.home, Some(error.to_string()));
                }
                let (assembly, trouble) = (Assembly::default(), Some(error.to_string()));
                return Ok(Decision { id, assembly, chosen_by: Chooser::Nobody, probability: None, trouble });
            }
        };
        let chosen_by =
            if made.chosen_by == Chooser::Learner && !is_kept { Chooser::Snapshot } else { made.chosen_by };
        let trouble = failure
            .or_else(|| self.chores.failure_to_save())
            .or_else(|| (!is_kept).then(|| no_room().to_string()));
        Ok(Decision { id, assembly: made.served, chosen_by, probability: made.probability, trouble })
    }

    pub(super) fn feedback(&mut self, id: DecisionId, said: Said, time: Option<Time>) -> Result<bool, Error> {
        if !self.has_room_for(&id.home) || self.homes.find(id.home.number())?.is_none() {
            return Ok(false);
        }
        let Said { feedback, ideal, reward, .. } = said;
        let line = Line { answers: Some(Label::Text(id.label)), feedback, ideal, reward, ..Line::default() };
        Ok(self.enter(Parsed { home: Some(id.home), time, line, has_lost_words: false })?.was_answered)
    }

    pub(super) fn snapshots(&mut self, home: &HomeId) -> Result<Vec<Snapshot>, Error> {
        let is_kept = self.has_room_for(home);
        let learner = self.learner_of(home)?;
        let pinned = learner.orders.pin.as_ref().map(|pin| pin.version);
        let listed = learner.guard.snapshots.kept.iter().map(|guard::Snapshot { info, .. }| Snapshot {
            version: info.version,
            time: info.taken.time,
            quality: info.quality,
            is_pinned: pinned == Some(info.version),
            history: info.history.clone(),
        });
        let listed = listed.collect();
        if !is_kept {
            self.homes.discard(home.number());
        }
        self.homes.make_room().map(|()| listed)
    }

    pub(super) fn order(
        &mut self,
        home: &HomeId,
        order: impl FnOnce(&mut GuardedLearner) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.insist_on_room_for(home)?;
        self.learner_of(home)?;
        self.homes.order(home.number(), order)
    }

    /// Returns whether there was such a home, and the eraser for the trace as it is now.
    pub(super) fn forget(&mut self, home: &HomeId) -> Result<(bool, Option<TraceEraser>), Error> {
        let was_known = self.homes.forget(home.number())?;
        self.update_record_alert(home, None);
        let eraser =
            self.homes.sinks.trace.as_ref().map(|trace| TraceEraser::open(trace.path())).transpose()?;
        Ok((was_known, eraser.flatten()))
    }

    /// Puts what has happened where the handle finds it.
    pub(super) fn pass_on_events(&mut self) {
        for event in std::mem::take(&mut self.homes.events).into_iter().filter_map(Event::of) {
            self.pass_on(event);
        }
    }

    pub(super) fn pass_on(&self, event: Event) {
        let mut events = self.events.lock().unwrap_or_else(PoisonError::into_inner);
        if events.len() == MAX_EVENTS {
            events.pop_front();
        }
        events.push_back(event);
    }

    fn enter(&mut self, parsed: Parsed) -> Result<Outcome, Error> {
        if let Some(name) = parsed.home.as_ref().and_then(HomeId::name) {
            Name::check_length(name).map_err(|cause| self.refuse(&cause))?;
        }
        let (mut outcome, home) = (Outcome::default(), parsed.subject());
        match self.homes.enter(home.as_ref(), &mut outcome, |ledger, home| ledger.enter(parsed, 0, home))? {
            Ok(()) => Ok(outcome),
            Err(Fault { cause, remedy, .. }) => Err(self.refuse(&format!("{cause}; {remedy}"))),
        }
    }

    /// Counts a faulty call, as a stream does a bad line.
    fn refuse(&mut self, why: &str) -> Error {
        self.homes.ledger.account.skip(Skip::BadLine, 0, String::new);
        Error::Usage(tame(why))
    }

    fn learner_of(&mut self, home: &HomeId) -> Result<&GuardedLearner, Error> {
        let found = self.homes.find(home.number())?.map(|home| &home.run.learner);
        found.ok_or_else(|| Error::Usage(format!("there is no home `{}`", tame(&home.to_string()))))
    }

    /// While the disk is full, only the homes that are in memory already can change.
    fn has_room_for(&self, home: &HomeId) -> bool {
        !self.homes.is_full() || self.homes.is_in_memory(home.number())
    }

    fn insist_on_room_for(&self, home: &HomeId) -> Result<(), Error> {
        if self.has_room_for(home) { Ok(()) } else { Err(no_room()) }
    }

    fn describe_trouble(&self, home: u64, decision: &guard::Decision) -> Option<String> {
        let home = self.homes.get_if_in_memory(home)?;
        home.run.learner.describe_trouble(decision).or_else(|| home.settings_refusal.clone())
    }

    /// Opens the home's `record-failure` alert with this `cause`, or resolves it for `None`.
    fn update_record_alert(&mut self, home: &HomeId, cause: Option<String>) {
        let (kind, has_changed) = match cause {
            Some(_) => (EventKind::AlertOpened, self.damaged_homes.insert(home.number())),
            None => (EventKind::AlertResolved, self.damaged_homes.remove(&home.number())),
        };
        if has_changed {
            self.homes.damaged_count = self.damaged_homes.len() as u64;
            let detail = cause.unwrap_or_else(|| "the home was forgotten".to_owned());
            self.pass_on(Event {
                home: Some(home.clone()),
                ..Event::new(kind, "record-failure", Severity::Critical, detail)
            });
        }
    }
}

impl Observer for Outcome {
    fn served(&mut self, cycle: &Served) {
        self.decision = Some(cycle.decision.clone());
    }

    fn answered(&mut self, _: guard::DecisionId, _: &LateAnswer) {
        self.was_answered = true;
    }
}

fn no_room() -> Error {
    Error::System(
        "keep another home".to_owned(),
        std::io::Error::other("memory is full, and the disk takes nothing"),
    )
}
