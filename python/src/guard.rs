//! The embedded guard, for `dollhouse/_guard.py`.
//!
//! Its learners need the interpreter on the guard's own thread, so nothing here waits for that thread while it holds it.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use dollhouse::bridge::{self, GuardOptions};
use dollhouse::{Decision, Error, Event, EventKind, Snapshot};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::errors::raise;
use crate::host::PythonHost;
use crate::words::{datetime, home, links_of};

#[pyclass(frozen, module = "dollhouse._native")]
pub(crate) struct Guard {
    /// `None` once it is closed.
    guard: Mutex<Option<dollhouse::Guard>>,
    host: Py<PyAny>,
}

type Fields<'py> = PyResult<Bound<'py, PyTuple>>;

#[pymethods]
impl Guard {
    #[new]
    #[expect(clippy::too_many_arguments, reason = "they are the keyword arguments of `dollhouse.Guard`")]
    fn new(
        host: &Bound<'_, PyAny>,
        learner: String,
        settings: Vec<String>,
        state: Option<PathBuf>,
        memory: String,
        trace: Option<PathBuf>,
        listen: Option<String>,
        seed: u64,
        false_alarms: f64,
    ) -> PyResult<Self> {
        let options = GuardOptions { learner, settings, state, memory, trace, listen, seed, false_alarms };
        let shared = PythonHost::new(host)?.shared();
        let guard = host.py().detach(|| bridge::open_guard(shared, options)).map_err(raise)?;
        Ok(Self { guard: Mutex::new(Some(guard)), host: host.clone().unbind() })
    }

    fn declare(&self, py: Python<'_>, declared: &str, home: Option<&str>) -> PyResult<()> {
        self.call(py, |guard| bridge::declare(guard, declared, home.map(Into::into)))
    }

    fn propose<'py>(&self, py: Python<'py>, request: &str, home: &str) -> Fields<'py> {
        let Decision { id, assembly, chosen_by, probability, trouble, .. } =
            self.call(py, |guard| bridge::propose(guard, request, home.into()))?;
        (id.to_string(), links_of(&assembly), bridge::chooser(chosen_by), probability, trouble)
            .into_pyobject(py)
    }

    fn feedback(&self, py: Python<'_>, id: &str, answer: &str) -> PyResult<bool> {
        self.call(py, |guard| bridge::answer(guard, id, answer))
    }

    fn events<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyTuple>>> {
        self.call(py, |guard| Ok(guard.events()))?.iter().map(|event| fields_of(py, event)).collect()
    }

    fn snapshots<'py>(&self, py: Python<'py>, home: &str) -> PyResult<Vec<Bound<'py, PyTuple>>> {
        let fields = |Snapshot { version, time, quality, is_pinned, history, .. }| {
            (version, datetime(py, time)?, quality, is_pinned, history).into_pyobject(py)
        };
        self.call(py, |guard| guard.snapshots(home))?.into_iter().map(fields).collect()
    }

    fn roll_back(&self, py: Python<'_>, home: &str, version: u32) -> PyResult<()> {
        self.call(py, |guard| guard.roll_back(home, version))
    }

    fn pin(&self, py: Python<'_>, home: &str, version: u32) -> PyResult<()> {
        self.call(py, |guard| guard.pin(home, version))
    }

    fn unpin(&self, py: Python<'_>, home: &str) -> PyResult<()> {
        self.call(py, |guard| guard.unpin(home))
    }

    fn pause(&self, py: Python<'_>, home: &str) -> PyResult<()> {
        self.call(py, |guard| guard.pause(home))
    }

    fn resume(&self, py: Python<'_>, home: &str) -> PyResult<()> {
        self.call(py, |guard| guard.resume(home))
    }

    fn forget(&self, py: Python<'_>, home: &str) -> PyResult<bool> {
        self.call(py, |guard| guard.forget(home))
    }

    fn flush(&self, py: Python<'_>) -> PyResult<()> {
        self.call(py, dollhouse::Guard::flush)
    }

    fn backup(&self, py: Python<'_>, directory: PathBuf) -> PyResult<()> {
        self.call(py, |guard| guard.backup(directory))
    }

    fn address(&self, py: Python<'_>) -> PyResult<Option<String>> {
        self.call(py, |guard| Ok(guard.address().map(|it| it.to_string())))
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        let guard = self.guard.lock().unwrap_or_else(PoisonError::into_inner).take();
        self.wait(py, || guard.map_or(Ok(()), bridge::close_guard))
    }
}

impl Guard {
    fn call<T: Send>(
        &self,
        py: Python<'_>,
        call: impl FnOnce(&dollhouse::Guard) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let guard = self.guard.lock().unwrap_or_else(PoisonError::into_inner).clone();
        self.wait(py, || call(&guard.ok_or_else(|| Error::Usage("this guard has been closed".to_owned()))?))
    }

    fn wait<T: Send>(&self, py: Python<'_>, work: impl FnOnce() -> Result<T, Error> + Send) -> PyResult<T> {
        // Each call has its own, since Ctrl-C is for the main thread's alone.
        let host = PythonHost::new(self.host.bind(py))?;
        py.detach(|| bridge::interruptibly(host.shared(), work)).map_err(|error| host.raise(error))
    }
}

fn fields_of<'py>(py: Python<'py>, event: &Event) -> Fields<'py> {
    let kind = match event.kind {
        EventKind::AlertOpened => "alert-opened",
        EventKind::AlertUpdated => "alert-updated",
        EventKind::AlertResolved => "alert-resolved",
        _ => "acted",
    };
    let Event { name, severity, alert, diagnosis, snapshot, detail, .. } = event;
    let (home, time) = (event.home.as_ref().map(|it| home(py, it)).transpose()?, datetime(py, event.time)?);
    (home, time, kind, name, severity.to_string(), alert, diagnosis, snapshot, detail, event.to_string())
        .into_pyobject(py)
}
