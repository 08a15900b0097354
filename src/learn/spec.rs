//! Names a learner and its settings, and starts as many of it as a run needs.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use super::bandit::Bandit;
use super::counting::Counting;
use super::exec::Program;
use super::frozen::Frozen;
use super::habits::Habits;
use super::home_assistant::HomeAssistant;
use super::journal::Journaled;
use super::mutant::{Flaw, Mutant};
use super::oce::Oce;
use super::panics::CatchPanics;
use super::stateless::{Random, Recorded, Rules, Uniform};
use super::{Learner, LearnerError, LearnerLog, Settings, split_values};
use crate::error::FailureKind;
use crate::words::did_you_mean;
use crate::{Error, host};

type Started = Result<Box<dyn Learner>, LearnerError>;
type Start = dyn Fn(&Settings, u64) -> Started + Send + Sync;
type BuiltIn = (&'static str, fn(&Settings, u64) -> Started);

const RECORDED: &str = "recorded";
const BUILT_IN: [BuiltIn; 9] = [
    ("default", |settings, seed| catching_panics(|| Habits::new(settings, seed))),
    ("oce", |settings, _| catching_panics(|| Oce::new(settings))),
    ("frequent", |settings, _| catching_panics(|| Counting::frequent(settings))),
    ("last-used", |settings, _| catching_panics(|| Counting::last_used(settings))),
    ("home-assistant", |settings, _| {
        catching_panics(|| settings.read([]).map(|[]| HomeAssistant::default()))
    }),
    ("bandit", |settings, _| catching_panics(|| Bandit::new(settings))),
    ("random", |settings, _| catching_panics(|| settings.read([]).map(|[]| Random))),
    ("uniform", |settings, _| catching_panics(|| settings.read([]).map(|[]| Uniform))),
    ("rules", |settings, _| catching_panics(|| settings.read([]).map(|[]| Rules))),
];

/// A recipe for learners: every home, repeat and trial starts one of its own.
///
/// Parse one from `NAME`, `NAME:key=value,...` or `exec:COMMAND ARGS`, or wrap your own with
/// [`LearnerSpec::new`].
#[derive(Clone)]
pub struct LearnerSpec {
    name: String,
    settings: Settings,
    start: Arc<Start>,
    /// A stored model that every learner begins from.
    model: Option<Arc<[u8]>>,
    /// For one reply from another process.
    pub(crate) timeout: Duration,
    kind: Kind,
    pub(super) outlives_stop: bool,
    pub(crate) log: LearnerLog,
}

/// Where a learner runs, as its name shows. Those of one runtime never load the models of another.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Runtime {
    Rust,
    /// `exec:COMMAND`, in a process of its own.
    External,
    /// `py:module:Class`, in this process.
    Python,
}

impl Runtime {
    pub(crate) fn of(learner: &str) -> Self {
        match learner.split_once(':') {
            Some(("exec", _)) => Self::External,
            Some(("py", _)) => Self::Python,
            _ => Self::Rust,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    BuiltIn,
    Recorded,
    /// A user's, or a mutant.
    Other,
}

impl LearnerSpec {
    /// How long a learner in another process may take over one reply, unless told otherwise.
    pub(crate) const TIMEOUT: Duration = Duration::from_secs(10);

    /// A recipe that calls `start` with the settings and a seed for each new, untaught learner.
    pub fn new<L: Learner + 'static>(
        name: &str,
        start: impl Fn(&Settings, u64) -> Result<L, LearnerError> + Send + Sync + 'static,
    ) -> Self {
        Self::boxed(
            name,
            Kind::Other,
            Arc::new(move |settings, seed| catching_panics(|| start(settings, seed))),
        )
    }

    /// Starts a learner.
    pub fn start(&self, seed: u64) -> Result<Box<dyn Learner>, LearnerError> {
        self.start_with(&self.settings, self.model.as_deref(), seed)
    }

    /// The same recipe with one more `key=value` setting.
    pub fn set(mut self, assignment: &str) -> Result<Self, Error> {
        self.settings.assign(assignment).map_err(Error::Usage)?;
        Ok(self)
    }

    pub(crate) fn parse(text: &str, timeout: Duration) -> Result<Self, Error> {
        if let Some(command) = text.strip_prefix("exec:") {
            let log = LearnerLog::default();
            let program = Program::new(command, timeout, log.clone()).map_err(Error::Usage)?;
            let spec = Self::new(text, move |settings, seed| program.start(settings, seed));
            return Ok(Self { timeout, log, ..spec });
        }
        if Runtime::of(text) == Runtime::Python {
            return Ok(Self::in_python(text));
        }
        if let Some(rest) = text.strip_prefix("mutant:") {
            let (flaw, assignments) = rest.split_once(':').unwrap_or((rest, ""));
            let flaw = flaw.parse().map_err(|why| Error::Usage(format!("the mutant {why}")))?;
            return Self::default().with_flaw(flaw).set_all(assignments);
        }
        if text == RECORDED {
            return Ok(Self {
                kind: Kind::Recorded,
                ..Self::new(RECORDED, |settings, _| settings.read([]).map(|[]| Recorded))
            });
        }
        let (name, assignments) = text.split_once(':').unwrap_or((text, ""));
        // Either may well begin with a built-in learner's name, as `bandit.py` does.
        let is_a_class = assignments.starts_with(char::is_uppercase) && !assignments.contains('=');
        if is_a_class || name.ends_with(".py") {
            let (module, class) =
                (name.trim_end_matches(".py"), if is_a_class { assignments } else { "Class" });
            return Err(Error::Usage(format!(
                "there is no learner `{text}`; for a Python class write py:{module}:{class}, and for a program 'exec:python3 {module}.py'"
            )));
        }
        let Some(&(_, start)) = BUILT_IN.iter().find(|(known, _)| *known == name) else {
            let remedy = did_you_mean(name, Self::built_in().chain([RECORDED]));
            return Err(Error::Usage(format!(
                "there is no learner `{name}`; {remedy} (or 'exec:COMMAND', or py:module:Class)"
            )));
        };
        Self::boxed(name, Kind::BuiltIn, Arc::new(start)).set_all(assignments)
    }

    fn set_all(self, assignments: &str) -> Result<Self, Error> {
        split_values(assignments)
            .into_iter()
            .filter(|assignment| !assignment.trim().is_empty())
            .try_fold(self, Self::set)
    }

    /// Starts one learner and throws it away, so that a mistake shows before a long run does.
    pub(crate) fn try_out(&self) -> Result<(), Error> {
        match self.start(0) {
            Ok(_) => Ok(()),
            Err(error) if self.is_external() || !error.details.is_empty() => Err(error.into()),
            Err(error) if error.kind == FailureKind::Stopped => Err(Error::Interrupted),
            Err(error) => Err(Error::Usage(format!("learner `{}` cannot start: {error}", self.name))),
        }
    }

    /// Starts one learner, to ask it.
    pub(crate) fn learns_from_rewards(&self) -> Result<bool, LearnerError> {
        Ok(self.start(0)?.learns_from_rewards())
    }

    pub(crate) fn start_with(&self, settings: &Settings, model: Option<&[u8]>, seed: u64) -> Started {
        let mut learner = (self.start)(settings, seed)?;
        if let Some(model) = model {
            learner.load(model)?;
        }
        Ok(learner)
    }

    /// The same recipe, beginning from a stored model whose `settings` apply unless overridden.
    pub(crate) fn beginning_from(self, model: Arc<[u8]>, settings: &Settings) -> Self {
        Self { model: Some(model), settings: settings.with(&self.settings), ..self }
    }

    /// The same recipe, with a deliberate fault in every learner.
    pub(crate) fn with_flaw(&self, flaw: Flaw) -> Self {
        let sound = self.clone();
        let start = move |settings: &Settings, seed| {
            Mutant::new(flaw, sound.start_with(settings, sound.model.as_deref(), seed)?)
        };
        Self { settings: self.settings.clone(), ..Self::new(&format!("mutant:{flaw}"), start) }
    }

    /// The same recipe, with learners that learn nothing more.
    pub(crate) fn frozen(&self) -> Self {
        let start = Arc::clone(&self.start);
        let start =
            move |settings: &Settings, seed| -> Started { Ok(Box::new(Frozen(start(settings, seed)?))) };
        Self { start: Arc::new(start), ..self.clone() }
    }

    /// The same recipe, with these `changes` made to whatever settings it is given.
    pub(crate) fn always_with(&self, changes: Settings) -> Self {
        let start = Arc::clone(&self.start);
        let start = move |settings: &Settings, seed| start(&settings.with(&changes), seed);
        Self { start: Arc::new(start), ..self.clone() }
    }

    /// The same recipe, with models that can still be used and saved after a signal has stopped their process too.
    pub(crate) fn outliving_a_stop(&self) -> Self {
        Self { outlives_stop: self.is_external(), ..self.clone() }
    }

    /// The same recipe, with a journal for models that a crash can destroy, if `is_guarded` or they must outlive a stop.
    ///
    /// A built-in learner has no expected crashes, and a Python learner's exception leaves its model in memory.
    pub(crate) fn with_journal(&self, is_guarded: bool) -> Self {
        let can_crash = !self.is_built_in() && self.runtime() != Runtime::Python;
        if !(self.outlives_stop || is_guarded && can_crash) {
            return self.clone();
        }
        let plain = self.clone();
        let start = move |settings: &Settings, seed| -> Started {
            Ok(Box::new(Journaled::start(&plain, settings, seed)?))
        };
        Self { start: Arc::new(start), ..self.clone() }
    }

    pub(crate) fn built_in() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|&(name, _)| name)
    }

    pub(crate) fn with_settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether it stands for whatever a trace says was served, and so has no model here.
    pub(crate) fn is_recorded(&self) -> bool {
        self.kind == Kind::Recorded
    }

    /// Whether the project's own tests cover it, and so show that the same seed gives the same proposals.
    pub(crate) fn is_built_in(&self) -> bool {
        self.kind != Kind::Other
    }

    pub(crate) fn is_external(&self) -> bool {
        self.runtime() == Runtime::External
    }

    pub(crate) fn runtime(&self) -> Runtime {
        Runtime::of(&self.name)
    }

    /// The stored model that every learner begins from.
    pub(crate) fn first_model(&self) -> Option<&[u8]> {
        self.model.as_deref()
    }

    /// Nothing is imported until a learner is started, so a finished run can be read without its class.
    fn in_python(name: &str) -> Self {
        host::keep_to_one_thread();
        let (host, log) = (host::current(), LearnerLog::default());
        let (own_name, own_log) = (name.to_owned(), log.clone());
        let start = move |settings: &Settings, seed| match &host {
            Some(host) => host.start_learner(&own_name, settings, seed, &own_log),
            None => Err(LearnerError::new(
                "this program has no Python in it; use the `dollhouse` that `pip install` gives, or 'exec:COMMAND'",
            )),
        };
        Self { log, ..Self::boxed(name, Kind::Other, Arc::new(start)) }
    }

    fn boxed(name: &str, kind: Kind, start: Arc<Start>) -> Self {
        Self {
            name: name.to_owned(),
            settings: Settings::default(),
            start,
            model: None,
            timeout: Self::TIMEOUT,
            kind,
            outlives_stop: false,
            log: LearnerLog::default(),
        }
    }
}

/// Starts a learner whose panics are failures of its own, and not the end of the program.
fn catching_panics<L: Learner + 'static>(start: impl FnOnce() -> Result<L, LearnerError>) -> Started {
    Ok(Box::new(CatchPanics::start(start)?))
}

impl Default for LearnerSpec {
    fn default() -> Self {
        let (name, start) = BUILT_IN[0];
        Self::boxed(name, Kind::BuiltIn, Arc::new(start))
    }
}

impl FromStr for LearnerSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text, Self::TIMEOUT)
    }
}

impl fmt::Display for LearnerSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.settings.is_empty(), self.runtime() != Runtime::Rust) {
            (true, _) => f.write_str(&self.name),
            (false, true) => write!(f, "{} ({})", self.name, self.settings),
            (false, false) => write!(f, "{}:{}", self.name, self.settings),
        }
    }
}

impl fmt::Debug for LearnerSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
