//! What can go wrong, said so that the reader knows what to do next.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::words::tame;

/// Why a job could not be done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument or a setting makes no sense.
    #[error("{0}")]
    Usage(String),
    /// A file is faulty, in all of these ways.
    #[error("{}", .0.iter().map(Problem::to_string).collect::<Vec<_>>().join("\n"))]
    Input(Vec<Problem>),
    /// The learner failed.
    #[error("the learner failed: {0}")]
    Learner(#[source] LearnerError),
    /// The system refused something.
    #[error("cannot {0}: {1}")]
    System(String, #[source] std::io::Error),
    /// The user asked to stop.
    #[error("interrupted")]
    Interrupted,
}

/// One fault in a file.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// The file.
    pub file: PathBuf,
    /// The line, from 1, unless the fault is in the file as a whole.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: String,
    /// What to do about it.
    pub remedy: String,
}

/// Why a learner could not answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{cause}{details}")]
pub struct LearnerError {
    pub(crate) cause: String,
    /// Its traceback or the end of its log, on lines of their own.
    pub(crate) details: String,
    pub(crate) kind: FailureKind,
    /// Whether a script's damage caused it.
    pub(crate) is_planted: bool,
    /// Whether its process was ended by SIGINT or SIGTERM.
    pub(crate) was_signalled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FailureKind {
    /// It answered with something that cannot be served, but it is still running.
    Invalid,
    /// This depends on the wall clock, so the run may not repeat.
    TimedOut,
    /// Its process ended while the whole run was being stopped, most likely by the same signal. That is no fault of its own.
    Stopped,
    /// This call destroyed the learner's model: it panicked, or its process ended.
    Crashed,
    /// An earlier call destroyed the model, perhaps a call to another model in the same process.
    Lost,
    /// It returned an error, and is still running.
    Other,
}

impl LearnerError {
    pub(crate) fn invalid_proposal(cause: &str) -> Self {
        Self { kind: FailureKind::Invalid, ..Self::new(format!("invalid proposal: {cause}")) }
    }

    /// An error with this cause.
    pub fn new(cause: impl ToString) -> Self {
        Self {
            cause: cause.to_string(),
            details: String::new(),
            kind: FailureKind::Other,
            is_planted: false,
            was_signalled: false,
        }
    }

    pub(crate) fn with_kind(self, kind: FailureKind) -> Self {
        Self { kind, ..self }
    }

    /// Whether the learner that returned it no longer has its model.
    pub(crate) fn is_fatal(&self) -> bool {
        !matches!(self.kind, FailureKind::Invalid | FailureKind::Other)
    }

    /// The same, with the last lines of the learner's standard error.
    pub(crate) fn with_log(self, log: &str) -> Self {
        self.with_details("the end of its standard error", log)
    }

    pub(crate) fn with_details(self, heading: &str, lines: &str) -> Self {
        Self {
            details: if lines.is_empty() { String::new() } else { format!("\n{heading}:\n{lines}") },
            ..self
        }
    }
}

impl Error {
    /// For `map_err`: the system would not let us `verb` this path.
    pub(crate) fn file(verb: &str, path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |error| Self::System(format!("{verb} {}", path.display()), error)
    }
}

impl Problem {
    pub(crate) fn new(file: &Path, line: Option<usize>, cause: impl ToString, remedy: impl ToString) -> Self {
        Self { file: file.to_owned(), line, cause: cause.to_string(), remedy: remedy.to_string() }
    }
}

impl From<LearnerError> for Error {
    fn from(error: LearnerError) -> Self {
        if error.kind == FailureKind::Stopped { Self::Interrupted } else { Self::Learner(error) }
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Input(vec![problem])
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Both may quote the file, which must not be able to drive the terminal.
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: {}\n  help: {}", self.file.display(), tame(&self.cause), tame(&self.remedy))
    }
}
