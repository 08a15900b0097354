//! Opens and calls a [`Guard`] with what Python gives: words, and JSON with the keys of a trace.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use super::words::parse;
use crate::assembly::{Declaration, Groups, HomeId, Limit, Name, Time};
use crate::embed::{Decision, Declarations, Guard, Request};
use crate::format::{FeedbackWord, LinkSpec, Said};
use crate::guard::Chooser;
use crate::host::{self, Host};
use crate::learn::LearnerSpec;
use crate::words::tame;
use crate::{Error, cli};

/// Each as the flag of that name takes it.
#[expect(missing_docs, reason = "the flags say what they are")]
pub struct GuardOptions {
    pub learner: String,
    pub settings: Vec<String>,
    pub state: Option<PathBuf>,
    pub memory: String,
    pub trace: Option<PathBuf>,
    pub listen: Option<String>,
    pub seed: u64,
    pub false_alarms: f64,
}

#[derive(Deserialize)]
struct Declared {
    components: Option<IndexMap<Name, Option<Declaration>>>,
    users: Option<IndexMap<Name, Option<Groups>>>,
    limits: Option<Vec<Limit>>,
}

/// Its text is not yet interned, since that comes out of its home's budget.
#[derive(Deserialize)]
struct Asked {
    present: Vec<String>,
    user: Option<String>,
    context: IndexMap<String, Value>,
    time: Option<Time>,
}

#[derive(Deserialize)]
struct Answered {
    feedback: Option<FeedbackWord>,
    ideal: Option<Vec<LinkSpec>>,
    reward: Option<f64>,
    time: Option<Time>,
}

/// Starts a guard, whose learner may be one of `host`'s.
pub fn open_guard(host: Arc<dyn Host>, options: GuardOptions) -> Result<Guard, Error> {
    let GuardOptions { learner, settings, state, memory, trace, listen, seed, false_alarms } = options;
    let learner: LearnerSpec = host::run_in(host, Some(1), || learner.parse())?;
    let learner = settings.iter().try_fold(learner, |learner, assignment| learner.set(assignment))?;
    let refuse = |name: &'static str| move |remedy| Error::Usage(format!("in `{name}`: {remedy}"));
    let memory = cli::memory(&memory).map_err(refuse("memory"))?;
    let mut builder = Guard::builder(learner).memory(memory).seed(seed).false_alarms(false_alarms);
    if let Some(folder) = state {
        builder = builder.state(folder);
    }
    if let Some(file) = trace {
        builder = builder.trace(file);
    }
    if let Some(address) = listen {
        builder = builder.listen(cli::address(&address).map_err(refuse("listen"))?);
    }
    builder.open()
}

/// Drops it, and says whether its state could be saved.
pub fn close_guard(guard: Guard) -> Result<(), Error> {
    let flushed = if guard.is_on_its_own_thread() { Ok(()) } else { guard.flush() };
    if let Err(Error::Interrupted) = flushed {
        // Its learner may hang, and to drop it would be to wait for that again.
        std::mem::forget(guard);
    }
    flushed
}

/// Makes a `call` to a guard that Ctrl-C in `host` can cut short.
pub fn interruptibly<T>(host: Arc<dyn Host>, call: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    host::run_in(host, Some(1), call)
}

/// Declares the `components`, `users` and `limits` in this JSON.
pub fn declare(guard: &Guard, json: &str, home: Option<HomeId>) -> Result<(), Error> {
    let Declared { components, users, limits } = parse(json)?;
    let (components, users) = (components.unwrap_or_default(), users.unwrap_or_default());
    guard.declare(Declarations { home, components, users, limits })
}

/// Asks for a decision on the `present`, `user`, `context` and `time` in this JSON.
pub fn propose(guard: &Guard, json: &str, home: HomeId) -> Result<Decision, Error> {
    let Asked { present, user, context, time } = parse(json)?;
    let mut request = Request::new(present).home(home);
    if let Some(user) = user {
        request = request.user(user);
    }
    if let Some(time) = time {
        request = request.at(time);
    }
    for (field, value) in context {
        request = match value {
            Value::String(word) => request.word(field, word),
            Value::Bool(flag) => request.flag(field, flag),
            Value::Number(_) | Value::Null => request.number(field, value.as_f64().unwrap_or(f64::NAN)),
            Value::Array(_) | Value::Object(_) => {
                let field = tame(&field);
                return Err(Error::Usage(format!(
                    "in `context.{field}`: give text, a number, True, False or None"
                )));
            }
        };
    }
    guard.propose(request)
}

/// Gives the `feedback`, `ideal`, `reward` and `time` in this JSON.
pub fn answer(guard: &Guard, id: &str, json: &str) -> Result<bool, Error> {
    let Answered { feedback, ideal, reward, time } = parse(json)?;
    guard.answer(id.parse()?, Said { feedback, ideal, reward, probability: None }, time)
}

/// `learner`, `snapshot`, `rules` or `nobody`.
pub fn chooser(chooser: Chooser) -> &'static str {
    chooser.word()
}
