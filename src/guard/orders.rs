//! What an operator can do by hand: roll back, pin a snapshot, and pause learning.

use super::challenge::Challenge;
use super::health::Status;
use super::probes::Required;
use super::snapshots::{SnapshotFailure, SnapshotInfo};
use super::trial::Trial;
use super::{Action, Chooser, GuardedLearner, Snapshot};
use crate::assembly::Situation;
use crate::error::FailureKind;
use crate::learn::Learner;
use crate::monitor::AlertKind;
use crate::{Error, LearnerError};

/// The orders that stand.
#[derive(Default)]
pub(crate) struct Orders {
    pub(crate) is_paused: bool,
    pub(crate) pin: Option<Pin>,
}

/// A snapshot that serves in the live model's place.
pub(crate) struct Pin {
    pub(crate) version: u32,
    /// `None` until it is needed, and after it has failed.
    pub(crate) learner: Option<Box<dyn Learner>>,
    /// The cycle from which it may be loaded.
    pub(crate) next_try: u64,
}

impl GuardedLearner {
    /// Restores a snapshot. No probation follows, since that could undo the order.
    pub(crate) fn roll_back_by_hand(&mut self, version: u32) -> Result<(), Error> {
        let snapshot = self.snapshot(version)?.clone();
        let learner = self.load_for_service(&snapshot)?;
        let (parent, taken, history) = (Some(version), self.clock.now, Vec::new());
        let info = SnapshotInfo { parent, taken, history, demoted: false, ..snapshot.info.clone() };
        let copy = Snapshot { info, model: snapshot.bytes()?.into() };
        (self.health.status, self.health.attempt_count) = (Status::Running, 0);
        self.guard.snapshots.suspended = None;
        self.unpin();
        self.consult_the_guard(|guard, brief| {
            guard.replace_the_model(learner, &snapshot, Action::Restore { version }, brief);
            guard.trial = Trial::Closed;
            // A trial's first contender is the newest snapshot, which must not be one that was just rejected.
            guard.snapshots.adopt(copy, &format!("a copy of snapshot {version}"));
            Ok(())
        })?;
        Ok(())
    }

    /// Lets a snapshot serve every request. The live model goes on learning, and the guard does nothing.
    pub(crate) fn pin(&mut self, version: u32) -> Result<(), Error> {
        let learner = Some(self.load_for_service(self.snapshot(version)?)?);
        self.orders.pin = Some(Pin { version, learner, next_try: 0 });
        self.guard.trial = Trial::Closed;
        self.guard.snapshots.note(version, format!("pinned on {}", self.clock.now));
        self.actions.push(Action::Pin { version });
        Ok(())
    }

    pub(crate) fn unpin(&mut self) {
        if self.orders.pin.take().is_some() {
            self.guard.backlog.clear();
            self.actions.push(Action::Unpin);
        }
    }

    pub(crate) fn set_paused(&mut self, is_paused: bool) {
        if std::mem::replace(&mut self.orders.is_paused, is_paused) != is_paused {
            self.actions.push(if is_paused { Action::Pause } else { Action::Resume });
        }
    }

    /// What the pinned snapshot proposes, if there is one. If that fails the rules serve, and never the live model.
    pub(super) fn ask_the_pin(&mut self, situation: &Situation, seed: u64) -> Option<Challenge> {
        let (now, pin) = (self.clock.now, self.orders.pin.as_mut()?);
        let is_due = now.cycle >= pin.next_try;
        let mut ask = || {
            let snapshot = self.guard.snapshots.get(pin.version);
            let load = || self.live.load(snapshot.ok_or_else(|| LearnerError::new("it is no longer kept"))?);
            let learner = pin.learner.take().map_or_else(load, Ok)?;
            let proposal = learner.propose(situation, seed);
            let proposal =
                proposal.and_then(|proposal| proposal.validate(&situation.scene).map(|()| proposal));
            pin.learner = Some(learner);
            proposal
        };
        match is_due.then(&mut ask) {
            Some(Ok(proposal)) => {
                if pin.next_try > 0 && now.cycle >= pin.next_try + self.policy.restart.well_after_cycles {
                    pin.next_try = 0;
                    let subject = SnapshotFailure::subject(Some(pin.version));
                    self.alerts.resolve_about(AlertKind::SnapshotFailure, subject, now);
                }
                return Some(Challenge { by: Chooser::Snapshot, proposal, toss: None });
            }
            Some(Err(error)) => {
                // Unless it hangs or cannot be loaded, the rules serve this request only.
                let must_wait = pin.learner.is_none() || error.kind == FailureKind::TimedOut;
                pin.next_try = now.cycle + if must_wait { self.policy.restart.well_after_cycles } else { 0 };
                pin.learner.take_if(|_| error.is_fatal());
                self.guard.failures.push(SnapshotFailure::of(pin.version, "failed while pinned", error));
            }
            None => {}
        }
        Some(Challenge::from_rules(situation))
    }

    /// Fails if `snapshot` answers none of the requests that the live model has lately answered.
    fn load_for_service(&self, snapshot: &Snapshot) -> Result<Box<dyn Learner>, LearnerError> {
        let learner = self.live.load(snapshot)?;
        let result = self.select_probes(None).run_requests(learner.as_ref(), Required::AnyAttempt);
        match result.regression {
            Some((_, error)) if result.passed_count == 0 || result.fatal_error.is_some() => {
                let cause =
                    format!("snapshot {} fails on recent requests: {}", snapshot.info.version, error.cause);
                Err(LearnerError { cause, ..error })
            }
            _ => Ok(learner),
        }
    }

    fn snapshot(&self, version: u32) -> Result<&Snapshot, Error> {
        self.guard.snapshots.get(version).ok_or_else(|| {
            let kept: Vec<String> =
                self.guard.snapshots.kept.iter().map(|it| it.info.version.to_string()).collect();
            let kept = if kept.is_empty() { "none".to_owned() } else { kept.join(", ") };
            Error::Usage(format!("there is no snapshot {version}; the home has {kept}"))
        })
    }
}
