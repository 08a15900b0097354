//! What the Python package in `python/` needs beyond the public API. It is no part of that, and changes freely.

mod guard;
mod home;
mod words;

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

pub use self::guard::{
    GuardOptions, answer, chooser, close_guard, declare, interruptibly, open_guard, propose,
};
pub use self::home::Home;
pub use self::words::{feedback_word, link, name, offset, situation, withholds_links};
use crate::error::FailureKind;
use crate::format::{Input, is_passed_over};
pub use crate::host::{Host, Task};
pub use crate::learn::LearnerLog;
use crate::words::{quoted, tame};
use crate::{Error, LearnerError, cli, fleet, host, learn};

/// What a command has to say.
pub struct Outcome {
    /// For people, with no colours.
    pub text: String,
    /// What `--json` prints.
    pub json: String,
    /// Its report, if it has one.
    pub page: Option<String>,
    /// Why it could not be done, or not all of it.
    pub error: Option<Error>,
}

/// Runs the `dollhouse` program with these arguments, and returns its exit code.
pub fn main(host: Arc<dyn Host>, arguments: Vec<OsString>) -> u8 {
    cli::main_in(host, arguments)
}

/// Does one command, and prints nothing.
pub fn execute(host: Arc<dyn Host>, arguments: Vec<OsString>) -> Outcome {
    let cli::Output { text, json, page, ending } = cli::execute_in(host, arguments);
    let text = console::strip_ansi_codes(&text.join("\n")).into_owned();
    Outcome { text, json: json.to_string(), page, error: ending.err() }
}

/// In a worker, runs the home that [`Host::submit`] was given.
pub fn run_home(host: Arc<dyn Host>, order: &[u8]) -> Result<Vec<u8>, Error> {
    host::run_in(host, Some(1), || fleet::carry_out_order(order))
}

/// Whether `test` would try this file, if it found it in a folder. It does try a faulty one, and says what is wrong.
pub fn is_a_scenario(file: &Path) -> bool {
    !is_passed_over(file) && !matches!(Input::read(file), Ok(Input::World(_)))
}

/// The failure of a learner that has raised an exception.
pub fn failure(cause: &str, traceback: &str) -> LearnerError {
    LearnerError::new(tame(cause)).with_details("its traceback", &quoted(traceback))
}

/// The failure of a learner that has proposed what is not a set of links. It is still running.
pub fn invalid_proposal(cause: &str) -> LearnerError {
    LearnerError::invalid_proposal(&tame(cause))
}

/// Stops the job whose learner Ctrl-C has cut short. That is no fault of the learner's, unless there is no job.
pub fn interrupted() -> LearnerError {
    let kind = if host::stop() { FailureKind::Stopped } else { FailureKind::Other };
    LearnerError { kind, ..LearnerError::new("it was interrupted") }
}

/// A seed as a learner in another process gets it, so that one class gives the same run either way.
pub fn seed(seed: u64) -> u64 {
    learn::portable(seed)
}
