//! Python as the engine's host. Each call goes to the `Host` of `dollhouse/_host.py`.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use dollhouse::bridge::{self, Host, LearnerLog, Task};
use dollhouse::{Error, Learner, LearnerError, Settings};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::errors::{UsageError, raise};
use crate::learner::PythonLearner;

#[derive(Clone)]
pub(crate) struct PythonHost(Arc<Shared>);

struct Shared {
    object: Py<PyAny>,
    has_an_executor: bool,
    shows_progress: bool,
    command: Vec<String>,
    /// What a signal's handler has raised, to be raised again once the job has stopped.
    interrupt: Mutex<Option<PyErr>>,
}

/// Where a learner's printing is copied to.
#[pyclass(frozen, module = "dollhouse._native")]
pub(crate) struct Log(LearnerLog);

struct PythonTask {
    host: PythonHost,
    object: Py<PyAny>,
}

impl PythonHost {
    pub(crate) fn new(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(Arc::new(Shared {
            object: object.clone().unbind(),
            has_an_executor: object.getattr("has_an_executor")?.extract()?,
            shows_progress: object.getattr("shows_progress")?.extract()?,
            command: object.getattr("command")?.extract()?,
            interrupt: Mutex::default(),
        })))
    }

    pub(crate) fn shared(&self) -> Arc<dyn Host> {
        Arc::new(self.clone())
    }

    pub(crate) fn take_interrupt(&self) -> Option<PyErr> {
        self.0.interrupt.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// The interrupt, if one has brought this `error` about, and otherwise the error itself.
    pub(crate) fn raise(&self, error: Error) -> PyErr {
        self.take_interrupt().unwrap_or_else(|| raise(error))
    }

    /// What it means for the job that the learner's `call` has raised this.
    pub(crate) fn failure(&self, py: Python<'_>, call: &str, error: PyErr) -> LearnerError {
        let Some(error) = self.unless_an_interrupt(py, error) else { return bridge::interrupted() };
        let described =
            self.0.object.call_method1(py, "describe", (call, error.clone_ref(py).into_value(py)));
        match described.and_then(|it| it.extract::<(String, String)>(py)) {
            Ok((cause, traceback)) => bridge::failure(&cause, &traceback),
            Err(another) => match self.unless_an_interrupt(py, another) {
                Some(_) => bridge::failure(&format!("its `{call}` raised {error}"), ""),
                None => bridge::interrupted(),
            },
        }
    }

    /// Any Python code that the main thread runs may be where Ctrl-C comes out. That is kept, and anything else returned.
    fn unless_an_interrupt(&self, py: Python<'_>, error: PyErr) -> Option<PyErr> {
        if error.is_instance_of::<PyKeyboardInterrupt>(py) {
            self.keep_interrupt(error);
            return None;
        }
        (!self.has_seen_ctrl_c(py)).then_some(error)
    }

    /// A learner may have caught the `KeyboardInterrupt`, or raised something else in its place.
    fn has_seen_ctrl_c(&self, py: Python<'_>) -> bool {
        let has_seen_it =
            self.0.object.getattr(py, "has_seen_ctrl_c").and_then(|it| it.is_truthy(py)).unwrap_or(false);
        if has_seen_it {
            self.keep_interrupt(PyKeyboardInterrupt::new_err(()));
        }
        has_seen_it
    }

    fn keep_interrupt(&self, error: PyErr) {
        self.0.interrupt.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
    }

    fn failure_of_a_worker(&self, py: Python<'_>, error: PyErr) -> Error {
        match self.unless_an_interrupt(py, error) {
            None => Error::Interrupted,
            Some(error) if error.is_instance_of::<UsageError>(py) => {
                Error::Usage(error.value(py).to_string())
            }
            Some(error) => {
                Error::System("run a home in a worker".to_owned(), std::io::Error::other(error.to_string()))
            }
        }
    }

    /// A failure to show something has nowhere to be reported.
    fn show(&self, method: &str, text: &str) {
        Python::attach(|py| {
            if let Err(error) = self.0.object.call_method1(py, method, (text,)) {
                self.unless_an_interrupt(py, error);
            }
        });
    }
}

impl Host for PythonHost {
    fn start_learner(
        &self,
        name: &str,
        settings: &Settings,
        seed: u64,
        log: &LearnerLog,
    ) -> Result<Box<dyn Learner>, LearnerError> {
        let settings = serde_json::to_string(settings).map_err(LearnerError::new)?;
        Python::attach(|py| {
            let model = self
                .0
                .object
                .bind(py)
                .call_method1("start", (name, settings, bridge::seed(seed), Log(log.clone())));
            match model.and_then(|model| PythonLearner::new(model, self.clone())) {
                Ok(learner) => Ok(Box::new(learner) as Box<dyn Learner>),
                Err(error) => Err(self.failure(py, "start", error)),
            }
        })
    }

    fn was_given(&self, name: &str) -> bool {
        Python::attach(|py| self.0.object.call_method1(py, "was_given", (name,))?.is_truthy(py))
            .unwrap_or(false)
    }

    fn is_interrupted(&self) -> bool {
        if let Err(error) = Python::attach(|py| py.check_signals().map(|()| self.has_seen_ctrl_c(py))) {
            self.keep_interrupt(error);
        }
        self.0.interrupt.lock().unwrap_or_else(PoisonError::into_inner).is_some()
    }

    fn has_an_executor(&self) -> bool {
        self.0.has_an_executor
    }

    fn submit(&self, order: &[u8], processes: usize) -> Result<Box<dyn Task>, Error> {
        Python::attach(|py| match self.0.object.call_method1(py, "submit", (order, processes)) {
            Ok(object) => Ok(Box::new(PythonTask { host: self.clone(), object }) as Box<dyn Task>),
            Err(error) => Err(self.failure_of_a_worker(py, error)),
        })
    }

    fn command(&self) -> Vec<String> {
        self.0.command.clone()
    }

    fn note(&self, text: &str) {
        self.show("note", text);
    }

    fn shows_progress(&self) -> bool {
        self.0.shows_progress
    }

    fn draw(&self, line: &str) {
        self.show("draw", line);
    }
}

impl Task for PythonTask {
    fn wait(&self, patience: Duration) -> Result<Option<Vec<u8>>, Error> {
        Python::attach(|py| {
            let waited = self.object.call_method1(py, "wait", (patience.as_secs_f64(),));
            match waited.and_then(|it| Ok(it.extract::<Option<PyBackedBytes>>(py)?)) {
                Ok(delivery) => Ok(delivery.map(|it| it.to_vec())),
                Err(error) => Err(self.host.failure_of_a_worker(py, error)),
            }
        })
    }
}

impl Drop for PythonTask {
    fn drop(&mut self) {
        Python::attach(|py| {
            if let Err(error) = self.object.call_method0(py, "cancel") {
                self.host.unless_an_interrupt(py, error);
            }
        });
    }
}

#[pymethods]
impl Log {
    fn write(&self, text: &[u8]) {
        self.0.write(text);
    }
}
