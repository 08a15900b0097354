//! What the guard's thread does between calls: saving, posting its figures, and checking on the trace.
//!
//! Each chore is short, and calls come first, so that very few of them wait for one.

use std::io;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use super::worker::Worker;
use super::{Event, EventKind};
use crate::Error;
use crate::monitor::Severity;
use crate::stream::SaveScope;

/// A lull is this long without a call. Chores then follow each other until a call comes.
const LULL: Duration = Duration::from_millis(1);
/// With no lull, there is one chore for this many calls, or for this long.
const CALLS_A_CHORE: u32 = 256;
const LONGEST_TIME_BETWEEN_CHORES: Duration = Duration::from_millis(10);
/// With nothing to do, it looks this often whether a save has come due.
const IDLE: Duration = Duration::from_millis(100);
const POSTS_A_CHORE: usize = 8;
const TIME_BETWEEN_TRIES_OF_THE_TRACE: Duration = Duration::from_secs(5);

pub(super) type Job = Box<dyn FnOnce(&mut Worker) + Send>;
pub(super) type Reply = Sender<Result<(), Error>>;
/// A caller who waits until a save covers this scope.
type Flush = (SaveScope, Reply);

pub(super) struct Chores {
    /// The flushes that wait for the next save, and for the one that is under way.
    next_flushes: Vec<Flush>,
    flushes: Vec<Flush>,
    /// What could not be done, and why, if the last save failed.
    failure: Option<(String, String)>,
    /// When the trace last failed, unless it has been written since.
    trace_failed: Option<Instant>,
    is_watched: bool,
    is_posting_next: bool,
}

impl Chores {
    pub(super) fn new(is_watched: bool) -> Self {
        let (next_flushes, flushes) = (Vec::new(), Vec::new());
        Self { next_flushes, flushes, failure: None, trace_failed: None, is_watched, is_posting_next: false }
    }

    pub(super) fn failure_to_save(&self) -> Option<String> {
        self.outcome().err().map(|error| error.to_string())
    }

    fn outcome(&self) -> Result<(), Error> {
        self.failure.clone().map_or(Ok(()), |(what, why)| Err(Error::System(what, io::Error::other(why))))
    }
}

impl Worker<'_> {
    /// Does `jobs` until they end, and then saves all.
    pub(super) fn work_through(&mut self, jobs: &Receiver<Job>) {
        let (mut patience, mut calls, mut last_chore) = (IDLE, 0, Instant::now());
        loop {
            match jobs.recv_timeout(patience) {
                Ok(job) => {
                    job(self);
                    calls += 1;
                    patience = if self.chores.next_flushes.is_empty() { LULL } else { Duration::ZERO };
                    if self.homes.must_wait_for_the_disk() {
                        self.finish_the_save();
                    }
                    if calls < CALLS_A_CHORE && last_chore.elapsed() < LONGEST_TIME_BETWEEN_CHORES {
                        continue;
                    }
                    self.do_a_chore();
                }
                Err(RecvTimeoutError::Timeout) => patience = self.do_a_chore(),
                Err(RecvTimeoutError::Disconnected) => break,
            }
            (calls, last_chore) = (0, Instant::now());
        }
        self.finish_the_save();
        if self.homes.is_durable() {
            self.homes.begin_a_save(SaveScope::Everything);
            self.finish_the_save();
        }
    }

    /// Has `reply` told once all that has happened so far in `scope` is saved.
    pub(super) fn flush(&mut self, scope: SaveScope, reply: Reply) {
        self.check_trace();
        if self.homes.is_durable() {
            self.chores.next_flushes.push((scope, reply));
        } else {
            let _ = reply.send(Ok(()));
        }
    }

    /// Returns how long the next can wait.
    fn do_a_chore(&mut self) -> Duration {
        self.chores.is_posting_next ^= true;
        if self.chores.is_watched && self.chores.is_posting_next && self.homes.post(POSTS_A_CHORE) {
            return Duration::ZERO;
        }
        if !self.homes.is_the_writer_behind() && self.homes.save_a_little() {
            self.pass_on_events();
            return Duration::ZERO;
        }
        self.check_trace();
        if !self.homes.is_durable() {
            // A failure shows in the decisions of the homes that there is then no room for.
            let _ = self.homes.write_those_that_left(false);
        } else if let Some(outcome) = self.homes.outcome_of_the_save(false) {
            self.conclude(outcome);
        }
        let is_asked_for = !self.chores.next_flushes.is_empty() && self.homes.is_between_saves();
        let is_due = self.homes.is_a_save_due();
        if is_asked_for || is_due {
            self.chores.flushes = std::mem::take(&mut self.chores.next_flushes);
            let is_full_save =
                is_due || self.chores.flushes.iter().any(|(scope, _)| *scope == SaveScope::Everything);
            self.homes.begin_a_save(if is_full_save {
                SaveScope::Everything
            } else {
                SaveScope::Declarations
            });
            return Duration::ZERO;
        }
        let has_more_to_post = self.chores.is_watched && self.homes.post(POSTS_A_CHORE);
        if has_more_to_post || !self.homes.is_between_saves() { LULL } else { IDLE }
    }

    fn finish_the_save(&mut self) {
        if self.homes.is_durable()
            && let Some(outcome) = self.homes.outcome_of_the_save(true)
        {
            self.conclude(outcome);
        }
    }

    fn conclude(&mut self, outcome: Result<(), Error>) {
        let failure = outcome.err().map(|error| match error {
            Error::System(what, why) => (what, why.to_string()),
            other => ("save the state".to_owned(), other.to_string()),
        });
        let was_failing = std::mem::replace(&mut self.chores.failure, failure).is_some();
        self.open_or_resolve_alert(
            "save-failure",
            Severity::Critical,
            was_failing,
            self.chores.failure_to_save(),
        );
        let models = self.homes.take_failure_of_a_model().map_or(Ok(()), Err);
        for (scope, reply) in std::mem::take(&mut self.chores.flushes) {
            let models =
                if scope == SaveScope::Everything { models.clone().map_err(Error::from) } else { Ok(()) };
            let _ = reply.send(self.chores.outcome().and(models));
        }
    }

    /// Reports a trace that has failed. That is opened again now and then, and lacks the lines in between.
    fn check_trace(&mut self) {
        let (Some(trace), failed) = (&mut self.homes.sinks.trace, self.chores.trace_failed) else { return };
        match failed {
            Some(time) if time.elapsed() < TIME_BETWEEN_TRIES_OF_THE_TRACE => return,
            Some(_) => trace.reopen(),
            None => {}
        }
        let failure = trace.get_failure().map(|error| error.to_string());
        self.chores.trace_failed = failure.as_ref().map(|_| Instant::now());
        self.open_or_resolve_alert("trace-failure", Severity::Warning, failed.is_some(), failure);
    }

    /// Opens or resolves an alert of the guard as a whole.
    fn open_or_resolve_alert(
        &self,
        name: &'static str,
        severity: Severity,
        was_failing: bool,
        failure: Option<String>,
    ) {
        match (was_failing, failure) {
            (false, Some(why)) => self.pass_on(Event::new(EventKind::AlertOpened, name, severity, why)),
            (true, None) => self.pass_on(Event::new(
                EventKind::AlertResolved,
                name,
                severity,
                "it is written again".to_owned(),
            )),
            _ => {}
        }
    }
}
