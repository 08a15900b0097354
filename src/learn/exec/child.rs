//! One learner process: a request and its reply within a time limit, whatever the process does.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use serde::de::DeserializeOwned;
use signal_hook::consts::{SIGINT, SIGTERM};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::runtime::Runtime;
use tokio::time::timeout;

use super::Launch;
use super::log::Log;
use super::protocol::{Addressed, Outcome, Request};
use crate::LearnerError;
use crate::error::FailureKind;
use crate::interrupt::is_interrupted_within;

const MAX_REPLY_BYTES: u64 = 4 << 20;
const MAX_STATE_BYTES: u64 = 256 << 20;
/// How long a process has to leave by itself once its input is closed.
const GRACE: Duration = Duration::from_millis(500);
/// Loading a large library can take far longer than any reply should.
const LEAST_TIME_TO_BOOT: Duration = Duration::from_secs(10);

/// systemd and Slurm signal each process of a job in turn, so ours may come a little after a learner's.
const SIGNAL_LAG: Duration = Duration::from_secs(1);
/// A learner may catch the signal and exit as if it had failed. Every true crash waits this long too, so it is short.
const SIGNAL_LAG_AFTER_AN_ERROR: Duration = Duration::from_millis(200);

pub(super) struct Child {
    process: tokio::process::Child,
    id: Option<u32>,
    input: Option<ChildStdin>,
    output: BufReader<ChildStdout>,
    log: Log,
    timeout: Duration,
    booted: bool,
    broken: bool,
    line: Vec<u8>,
    /// Drives the pipes on the caller's own thread, so a time limit costs no hand-over.
    runtime: Runtime,
}

impl Child {
    pub(super) fn spawn(launch: &Launch) -> Result<Self, LearnerError> {
        let program = &launch.words[0];
        let hint = if std::path::Path::new(program).is_file() {
            "; name what runs it, as in 'exec:python3 FILE'"
        } else {
            ""
        };
        Self::try_spawn(launch)
            .map_err(|error| LearnerError::new(format!("`{program}` cannot be run: {error}{hint}")))
    }

    fn try_spawn(launch: &Launch) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (log, errors) = Log::open(launch.log.clone())?;
        let mut command = Command::new(&launch.words[0]);
        command.args(&launch.words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors);
        // In a group of its own, Ctrl-C at the terminal misses it, so its model can still be saved.
        #[cfg(unix)]
        command.process_group(0);
        let mut process = runtime.block_on(async { command.spawn() })?;
        let output = BufReader::new(process.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        let (id, input, timeout) = (process.id(), process.stdin.take(), launch.timeout);
        let line = Vec::new();
        Ok(Self { process, id, input, output, log, timeout, booted: false, broken: false, line, runtime })
    }

    pub(super) fn ask<T: DeserializeOwned>(&mut self, request: &Addressed) -> Result<T, LearnerError> {
        let op = request.request.op();
        self.exchange(request)?;
        let outcome: Outcome = match serde_json::from_slice(&self.line) {
            Ok(outcome) if self.line.trim_ascii_start().starts_with(b"{") => outcome,
            _ => {
                let cause = format!(
                    "its reply to `{op}` is not a JSON object: {:?}; only replies may go to standard output",
                    self.excerpt()
                );
                return Err(self.give_up(cause));
            }
        };
        if let Some(why) = outcome.error {
            return Err(self.report(format!("it answered `{op}` with the error {:.400}", why.to_string())));
        }
        serde_json::from_slice(&self.line).map_err(|error| {
            // It may be a stray line that put replies out of step, so the process cannot be trusted.
            self.give_up(format!(
                "its reply to `{op}` does not follow the protocol ({error}): {}",
                self.excerpt()
            ))
        })
    }

    /// Whether the process is gone, along with the model that it held.
    pub(super) fn is_broken(&self) -> bool {
        self.broken
    }

    /// The last lines of its standard error, indented.
    pub(super) fn log(&self) -> String {
        self.log.last_lines()
    }

    /// Resident memory, where `/proc` tells it.
    pub(super) fn memory_bytes(&self) -> Option<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.id?)).ok()?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
        Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
    }

    /// Sends `request` and leaves the reply in `self.line`.
    fn exchange(&mut self, request: &Addressed) -> Result<(), LearnerError> {
        let op = request.request.op();
        let limit = if matches!(request.request, Request::Save) { MAX_STATE_BYTES } else { MAX_REPLY_BYTES };
        let patience = if self.booted { self.timeout } else { self.timeout.max(LEAST_TIME_TO_BOOT) };
        self.booted = true;
        if !self.output.buffer().is_empty() {
            self.line = self.output.buffer().to_vec();
            return Err(self.give_up(format!("it wrote more than one line in reply: {:?}", self.excerpt())));
        }
        self.line.clear();
        serde_json::to_writer(&mut self.line, request).map_err(LearnerError::new)?;
        self.line.push(b'\n');
        let talk = async {
            self.input.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(&self.line).await?;
            self.line.clear();
            (&mut self.output).take(limit).read_until(b'\n', &mut self.line).await
        };
        match self.runtime.block_on(async { timeout(patience, talk).await }) {
            Ok(Ok(_)) if self.line.ends_with(b"\n") => Ok(()),
            Ok(Ok(read)) if read as u64 == limit => {
                Err(self.give_up(format!("its reply to `{op}` is over the limit of {} MiB", limit >> 20)))
            }
            Ok(_) => {
                let status = self.wait();
                let ending =
                    status.map_or("closed its output".to_owned(), |status| format!("ended ({status})"));
                let error = self.give_up(format!("it {ending} before it answered `{op}`"));
                let error = LearnerError { was_signalled: status.is_some_and(is_from_a_signal), ..error };
                let patience = if error.was_signalled || status.is_some_and(|it| it.success()) {
                    SIGNAL_LAG
                } else {
                    SIGNAL_LAG_AFTER_AN_ERROR
                };
                Err(if is_interrupted_within(patience) {
                    LearnerError { kind: FailureKind::Stopped, ..error }
                } else {
                    error
                })
            }
            Err(_) => {
                let cause = format!(
                    "it timed out, with no answer to `{op}` in {patience:?}; flush each reply, or raise --timeout"
                );
                Err(LearnerError { kind: FailureKind::TimedOut, ..self.give_up(cause) })
            }
        }
    }

    fn excerpt(&self) -> String {
        let start = String::from_utf8_lossy(&self.line[..self.line.len().min(120)]);
        crate::words::tame(start.trim_end())
    }

    fn report(&self, cause: String) -> LearnerError {
        LearnerError::new(cause).with_log(&self.log())
    }

    /// Ends the process, and reports `cause` with its last words.
    fn give_up(&mut self, cause: String) -> LearnerError {
        self.kill();
        self.report(cause).with_kind(FailureKind::Crashed)
    }

    fn wait(&mut self) -> Option<ExitStatus> {
        self.runtime.block_on(async { timeout(GRACE, self.process.wait()).await.ok()?.ok() })
    }

    fn kill(&mut self) {
        self.broken = true;
        // The whole group, since the command may be a script that started the real learner.
        // Failure means that it has ended already.
        #[cfg(unix)]
        if let Some(group) = self.id.take().and_then(|id| rustix::process::Pid::from_raw(id as i32)) {
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
        let _ = self.process.start_kill();
        self.wait();
    }
}

/// Whether a process ended as one does that is asked to stop: by the signal, or by a shell's code for that.
fn is_from_a_signal(status: ExitStatus) -> bool {
    #[cfg(unix)]
    let signal = std::os::unix::process::ExitStatusExt::signal(&status);
    #[cfg(not(unix))]
    let signal = None;
    matches!(signal.or(status.code().map(|code| code - 128)), Some(SIGINT | SIGTERM))
}

impl Drop for Child {
    fn drop(&mut self) {
        if !self.broken {
            self.input = None;
            self.wait();
            self.kill();
        }
    }
}
