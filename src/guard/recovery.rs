//! What follows a failure of the live learner.
//!
//! The model is kept unless it fails on requests that it used to answer, and an older one answers more of them. A model
//! that may be failing only because of the present code is then suspended: kept as a snapshot, and tried at each opening.

use super::health::Status;
use super::probes::{ProbeResult, Probes, Required};
use super::snapshots::SnapshotFailure;
use super::trial::Trial;
use super::{Action, Call, Chooser, Decision, GuardedLearner, Snapshot};
use crate::LearnerError;
use crate::assembly::Situation;
use crate::error::FailureKind;
use crate::learn::Learner;
use crate::monitor::{AlertKind, Diagnosis, Finding, Severity};
use crate::words::tame;

/// After this many consecutive failed lessons, and each time that count doubles, the model itself is suspected.
const SUSPECT_LESSON_COUNT: u32 = 8;
/// One recovery stops trying older models after this many timeouts.
const MAX_TIMEOUTS: usize = 2;

/// A model that has been loaded and probed.
struct Candidate {
    learner: Box<dyn Learner>,
    result: ProbeResult,
}

impl GuardedLearner {
    /// Reports a failure of the live learner, on `request` if there is one. Fails if the guard will not recover from it.
    pub(super) fn handle_failure(
        &mut self,
        error: LearnerError,
        request: Option<&Situation>,
    ) -> Result<(), LearnerError> {
        self.report_failure(&error, request)?;
        if error.kind == FailureKind::Invalid {
            return Ok(());
        }
        if error.is_fatal() || !self.acts() {
            self.go_down(&error);
            return if self.acts() { Ok(()) } else { Err(error) };
        }
        if self.clock.now.cycle < self.health.retry_cycle {
            return Ok(());
        }
        let (probes, failed_lesson_count) = (self.select_probes(request), self.health.failed_lesson_count);
        let result = probes.run_requests(self.live.learner.as_ref(), Required::AnyAttempt);
        let cannot_learn =
            failed_lesson_count >= SUSPECT_LESSON_COUNT && failed_lesson_count.is_power_of_two();
        if let Some(fatal_error) = result.fatal_error {
            return self.handle_failure(fatal_error, None);
        }
        if result.regression.is_some() || cannot_learn {
            self.health.schedule_retry(self.clock.now.cycle, &error, &self.policy.restart);
            self.recover(&probes)?;
        }
        Ok(())
    }

    /// Reports that the learner could not be started or loaded, so that [`LiveModel::learner`] is a placeholder.
    pub(crate) fn handle_start_failure(&mut self, error: &LearnerError) {
        self.live.is_placeholder = true;
        // A product must go on serving, even if a signal is what stopped the learner.
        let _ = self.report_failure(error, None);
        self.health.status = Status::Down;
    }

    /// Restarts a learner that is down once its backoff is over, and resolves the alerts of one that has recovered.
    pub(super) fn restart_if_due(&mut self) -> Result<(), LearnerError> {
        let now = self.clock.now;
        if self.health.is_running() {
            self.guard.snapshots.expire_suspension(self.guard.feedbacks);
        }
        if self.health.is_down() && now.cycle >= self.health.retry_cycle {
            self.recover(&self.select_probes(None))?;
        } else if self.guard.snapshots.suspended.is_none()
            && self.health.expire_failure(now.cycle, &self.policy.restart)
        {
            self.alerts.resolve(AlertKind::LearnerFailure, now);
            self.alerts.resolve(AlertKind::InvalidProposal, now);
        }
        Ok(())
    }

    /// The state has been opened again, perhaps by other code. Cancels any backoff, and tries the suspended model.
    pub(crate) fn handle_reopening(&mut self) {
        let health = &mut self.health;
        (health.opened_cycle, health.retry_cycle, health.attempt_count) = (self.clock.now.cycle, 0, 0);
        if let Some(pin) = &mut self.orders.pin {
            pin.next_try = pin.next_try.min(self.clock.now.cycle);
        }
        let snapshots = &self.guard.snapshots;
        let Some(suspended) = snapshots.suspended.and_then(|version| snapshots.get(version)).cloned() else {
            return;
        };
        let probes = self.select_varied_probes();
        let Ok(Candidate { learner, result }) =
            self.probe_model(Some(&suspended), &probes, Required::AnyAttempt)
        else {
            return;
        };
        let count_live_passes = || match self.live.is_placeholder {
            true => 0,
            false => probes.run_requests(self.live.learner.as_ref(), Required::AnyAttempt).passed_count,
        };
        if result.fatal_error.is_none()
            && (result.regression.is_none() || result.passed_count >= count_live_passes().max(1))
        {
            let restored = self.guard.snapshots.end_suspension(&suspended, self.live.last_saved.clone());
            self.guard.trial = Trial::Closed;
            self.restart_from(learner, Some(&restored));
        }
    }

    /// What a product should be told with `decision`.
    pub(crate) fn describe_trouble(&self, decision: &Decision) -> Option<String> {
        if let (Some(pin), Chooser::Rules) = (&self.orders.pin, decision.chosen_by) {
            return Some(format!("the pinned snapshot {} failed; see its alert", pin.version));
        }
        if decision.proposal_key.is_none() {
            return Some(format!(
                "the learner failed: {}",
                self.health.cause.as_deref().unwrap_or("see its alert")
            ));
        }
        let version = self.guard.snapshots.suspended?;
        Some(format!(
            "the present code cannot use the stored model, which is kept as snapshot {version}; an older one serves"
        ))
    }

    /// Raises the alert for `error`. Fails if the whole run is being stopped, which is no fault of the learner's.
    pub(super) fn report_failure(
        &mut self,
        error: &LearnerError,
        request: Option<&Situation>,
    ) -> Result<(), LearnerError> {
        let kind = match error.kind {
            FailureKind::Stopped => return Err(error.clone()),
            FailureKind::Invalid => AlertKind::InvalidProposal,
            _ => AlertKind::LearnerFailure,
        };
        if error.is_fatal() || request.is_none() {
            self.alerts.add_cause(kind, &error.cause);
        }
        let request = request.filter(|_| !error.is_planted).map(describe_request).unwrap_or_default();
        let finding = Finding::new(
            kind,
            Severity::Critical,
            Diagnosis::LearnerFault,
            format!("{}{request}", error.cause),
        );
        self.alerts.raise(finding, self.clock.now, &self.policy.alerts);
        self.calls.push(Call::Failed(error.clone()));
        (self.health.last_failure_cycle, self.health.cause) =
            (Some(self.clock.now.cycle), Some(error.cause.clone()));
        Ok(())
    }

    fn go_down(&mut self, error: &LearnerError) {
        self.health.status = Status::Down;
        self.health.schedule_retry(self.clock.now.cycle, error, &self.policy.restart);
    }

    /// Starts the learner again with its latest model, unless an older one passes more of the `probes`.
    fn recover(&mut self, probes: &Probes) -> Result<(), LearnerError> {
        let latest = Snapshot::of(&self.live, self.clock.now).ok().or_else(|| self.live.last_saved.clone());
        let mut outcome = self.probe_model(latest.as_ref(), probes, Required::AnyAttempt);
        if !is_sound(&outcome)
            && let Some(latest) = &latest
            && let Some((older, candidate)) = self.find_older_model(latest, &outcome, probes)?
        {
            // What failed may have been a dependency, which has come back while the older models were being tried.
            outcome = self.probe_model(Some(latest), probes, Required::AnyAttempt);
            if count_passes(&outcome) < Some(candidate.result.passed_count) {
                let is_code_suspected = self.is_code_suspected(latest, &outcome);
                let version = self.guard.snapshots.retire_failed(
                    latest,
                    older.as_ref(),
                    is_code_suspected,
                    self.guard.feedbacks,
                );
                self.guard.snapshots.thin_failed(self.orders.pin.as_ref().map(|pin| pin.version));
                if let Err(error) = outcome {
                    self.guard.failures.push(SnapshotFailure {
                        version,
                        what: SnapshotFailure::NOT_RESTORED,
                        error,
                    });
                    self.report_failed_snapshots();
                }
                self.guard.trial = Trial::Closed;
                self.restart_from(candidate.learner, older.as_ref());
                return Ok(());
            }
        }
        match outcome {
            Ok(Candidate { learner, result }) => {
                let is_unresponsive = result.regression.is_some() && result.passed_count == 0;
                let is_first_load = self.live.is_placeholder;
                if self.health.is_down() || result.regression.is_none() {
                    self.restart_from(learner, latest.as_ref());
                }
                if is_first_load {
                    self.snapshot_stored_model();
                }
                if is_unresponsive && result.fatal_error.is_none() {
                    self.health.status = Status::Unresponsive;
                }
            }
            Err(error) if self.health.is_down() => {
                self.report_failure(&error, None)?;
                self.go_down(&error);
            }
            Err(_) => {}
        }
        Ok(())
    }

    /// The newest model before `latest` that passes every probe, or else the best that does better than its `outcome`.
    ///
    /// A model of `None` is the untaught one. It comes last, and never replaces what other code may have stored.
    fn find_older_model(
        &mut self,
        latest: &Snapshot,
        outcome: &Result<Candidate, LearnerError>,
        probes: &Probes,
    ) -> Result<Option<(Option<Snapshot>, Candidate)>, LearnerError> {
        let saved = self.live.last_saved.iter().filter(|it| it.info.version == 0);
        let older = saved.chain(self.guard.snapshots.list_fallbacks(self.live.descends_from));
        let is_different = |it: &&Snapshot| {
            (&it.info.checksum, &it.info.settings) != (&latest.info.checksum, &latest.info.settings)
        };
        let mut models: Vec<Option<Snapshot>> = older.filter(is_different).cloned().map(Some).collect();
        let is_written_by_this_code = self.health.opened_cycle == 0 && !self.live.is_placeholder;
        // One that was taken after the last answered request has never been seen to work.
        let has_no_snapshot = self
            .guard
            .snapshots
            .kept
            .iter()
            .all(|Snapshot { info, .. }| info.demoted || probes.is_before(info.taken.cycle));
        if is_written_by_this_code && outcome.is_err()
            || has_no_snapshot && !self.is_code_suspected(latest, outcome)
        {
            models.push(None);
        }
        let (mut best, mut best_count) = (None, count_passes(outcome));
        let mut timeout_count = 0;
        for model in models {
            let outcome = self.probe_model(model.as_ref(), probes, Required::EveryAttempt);
            let error = outcome.as_ref().map_or_else(Some, |it| it.result.fatal_error.as_ref());
            match error.map(|error| (error.kind, error)) {
                Some((FailureKind::Stopped, error)) => return Err(error.clone()),
                Some((FailureKind::TimedOut, _)) => timeout_count += 1,
                _ => {}
            }
            let (is_final, passed_count) = (is_sound(&outcome), count_passes(&outcome));
            match (outcome, model) {
                (Ok(candidate), model)
                    if is_final
                        || passed_count > best_count.max(Some(0))
                            && candidate.result.fatal_error.is_none() =>
                {
                    (best, best_count) = (Some((model, candidate)), passed_count);
                }
                (Err(error), Some(Snapshot { info, .. })) if info.version > 0 => {
                    self.guard.failures.push(SnapshotFailure::of(
                        info.version,
                        SnapshotFailure::NOT_RESTORED,
                        error,
                    ));
                }
                _ => {}
            }
            if is_final || timeout_count == MAX_TIMEOUTS {
                break;
            }
        }
        self.report_failed_snapshots();
        Ok(best)
    }

    /// Loads `model`, or starts an untaught learner for `None`, and runs the `probes` on it.
    fn probe_model(
        &self,
        model: Option<&Snapshot>,
        probes: &Probes,
        required: Required,
    ) -> Result<Candidate, LearnerError> {
        let load = || model.map_or_else(|| self.live.start_untaught(), |model| self.live.load(model));
        let learner = load()?;
        let mut result = probes.run_requests(learner.as_ref(), required);
        probes.run_lesson(&mut result, required, load);
        Ok(Candidate { learner, result })
    }

    /// Whether `model` is intact but cannot be loaded, or fails only on what it answered before the last opening.
    fn is_code_suspected(&self, model: &Snapshot, outcome: &Result<Candidate, LearnerError>) -> bool {
        match outcome {
            Ok(candidate) => candidate
                .result
                .regression
                .as_ref()
                .is_some_and(|(cycle, _)| *cycle <= self.health.opened_cycle),
            Err(_) => model.bytes().is_ok(),
        }
    }

    /// Puts `learner` in service. It holds `model`, or is untaught for `None`.
    fn restart_from(&mut self, learner: Box<dyn Learner>, model: Option<&Snapshot>) {
        let version = model.map(|model| model.info.version);
        match model {
            Some(model) => self.live.adopt(learner, model),
            None => self.live.adopt_untaught(learner),
        }
        let action = match version {
            Some(0) => Action::RestartWithLatest,
            _ => Action::Restart { version },
        };
        if let Some(version) = version {
            self.guard.snapshots.note(version, format!("restarted from on {}", self.clock.now));
        }
        self.actions.push(action);
        self.health.status = Status::Running;
    }
}

fn is_sound(outcome: &Result<Candidate, LearnerError>) -> bool {
    outcome.as_ref().is_ok_and(|candidate| candidate.result.regression.is_none())
}

/// `None`, which is less than any count, for a model that cannot be loaded.
fn count_passes(outcome: &Result<Candidate, LearnerError>) -> Option<usize> {
    outcome.as_ref().ok().map(|candidate| candidate.result.passed_count)
}

fn describe_request(Situation { time, user, context, scene, .. }: &Situation) -> String {
    let present: Vec<&str> = scene.components().map(|component| component.name.as_str()).collect();
    let fields: Vec<String> = context.iter().map(|(field, value)| format!("{field}={value}")).collect();
    let user = user.map_or_else(|| "no user".to_owned(), |user| format!("user `{user}`"));
    let time = time.map(|time| format!(" at {time}")).unwrap_or_default();
    let (fields, present) = (fields.join(", "), present.join(", "));
    tame(&format!(
        "; on a request{time} with {user}, context {{{fields:.400}}} and components [{present:.400}]"
    ))
}
