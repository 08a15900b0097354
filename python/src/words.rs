//! `Link` and `Situation`. A situation makes Python objects only of the parts that a learner asks for.

use dollhouse::{Assembly, Error, HomeId, Name, Scene, Time, Value, bridge};
use pyo3::IntoPyObjectExt;
use pyo3::basic::CompareOp;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDateTime, PyDelta, PyDict, PyString, PyTuple, PyType, PyTzInfo};
use serde_json::{Map, json};

use crate::errors::raise;

/// More than fit in any scene, so that a generator with no end has one.
pub(crate) const MAX_LINKS: usize = 1_000_000;

static NEED: PyOnceLock<Py<PyType>> = PyOnceLock::new();
static DUMPS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
static LOADS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

/// One component's required service, bound to another's provided one. It prints as `dial -> lamp`.
#[pyclass(frozen, module = "dollhouse")]
pub(crate) struct Link(pub(crate) dollhouse::Link);

/// All that a learner is told when it is asked to propose. Make one yourself to try a learner by hand.
#[pyclass(frozen, module = "dollhouse")]
pub(crate) struct Situation(pub(crate) dollhouse::Situation);

#[pymethods]
impl Link {
    #[new]
    fn new(requirer: &str, service: &str, provider: &str) -> PyResult<Self> {
        let name = |text| bridge::name(text).map_err(raise);
        Ok(Self(dollhouse::Link { from: name(requirer)?, service: name(service)?, to: name(provider)? }))
    }

    /// The component that requires the service.
    #[getter]
    fn requirer(&self) -> &'static str {
        self.0.from.as_str()
    }

    /// What the one requires and the other provides.
    #[getter]
    fn service(&self) -> &'static str {
        self.0.service.as_str()
    }

    /// The component that provides it.
    #[getter]
    fn provider(&self) -> &'static str {
        self.0.to.as_str()
    }

    fn __getnewargs__(&self) -> (&'static str, &'static str, &'static str) {
        (self.requirer(), self.service(), self.provider())
    }

    /// Unlike a string's, it is the same in every process, so a set of links has one order in every worker.
    fn __hash__(&self) -> u64 {
        self.0.key()
    }

    fn __richcmp__(&self, other: &Self, op: CompareOp) -> bool {
        op.matches(self.__getnewargs__().cmp(&other.__getnewargs__()))
    }

    fn __str__(&self) -> String {
        format!("{} -> {}", self.requirer(), self.provider())
    }

    fn __repr__(&self) -> String {
        format!("Link({:?}, {:?}, {:?})", self.requirer(), self.service(), self.provider())
    }
}

#[pymethods]
impl Situation {
    #[new]
    #[pyo3(
        signature = (**parts),
        text_signature = "(*, components, present=None, candidates=None, time=None, home=None, user=None, context=None)"
    )]
    fn new(py: Python<'_>, parts: Option<Bound<'_, PyDict>>) -> PyResult<Self> {
        bridge::situation(&to_json(&parts.unwrap_or_else(|| PyDict::new(py)))?).map(Self).map_err(raise)
    }

    /// With the offset that the home's clocks showed, or None.
    #[getter]
    fn time<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDateTime>>> {
        datetime(py, self.0.time)
    }

    /// Its name, or its number.
    #[getter]
    fn home<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        home(py, &self.0.home)
    }

    /// Who is asking, or None.
    #[getter]
    fn user(&self) -> Option<&'static str> {
        self.0.user.map(Name::as_str)
    }

    /// What the sensors say. None is a sensor that gave nothing.
    #[getter]
    fn context<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let context = PyDict::new(py);
        for (field, value) in self.0.context.iter() {
            match value {
                Value::Flag(flag) => context.set_item(field.as_str(), flag),
                Value::Number(number) => context.set_item(field.as_str(), number),
                Value::Text(word) => context.set_item(field.as_str(), word.as_str()),
                _ => context.set_item(field.as_str(), py.None()),
            }?;
        }
        Ok(context)
    }

    /// The names of the components within reach.
    #[getter]
    fn present(&self) -> Vec<&'static str> {
        self.0.scene.components().map(|it| it.name.as_str()).collect()
    }

    /// What each of them `provides` and `requires`, with any `kind`, `capacity` and `replaces`.
    #[getter]
    fn components<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        from_json(py, &self.declarations().to_string())
    }

    /// Every link that fits. Some exclude each other.
    #[getter]
    fn candidates(&self) -> Vec<Link> {
        self.0.scene.candidates().map(Link).collect()
    }

    /// The same links, by the required service that they would meet.
    #[getter]
    fn needs<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let class = NEED.import(py, "dollhouse._words", "Need")?;
        let need = |need: &dollhouse::Need| {
            let links: Vec<Link> = need.offers.iter().map(|offer| Link(need.link(offer))).collect();
            class.call1((need.from.as_str(), need.service.as_str(), need.capacity, links))
        };
        self.0.scene.needs().iter().map(need).collect()
    }

    /// Takes each link in turn if it fits and both ends have room, so give the best first.
    fn assemble(&self, links: &Bound<'_, PyAny>) -> PyResult<Vec<Link>> {
        let links =
            links.try_iter()?.take(MAX_LINKS).map(|item| link_in(&self.0.scene, &item?).map_err(raise));
        Ok(links_of(&self.0.scene.assemble(links.collect::<PyResult<Vec<_>>>()?)))
    }

    /// The link that is written as `dial -> lamp`.
    fn link(&self, text: &str) -> PyResult<Link> {
        bridge::link(&self.0.scene, text).map(Link).map_err(raise)
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyTuple>, Bound<'py, PyAny>)> {
        Ok((PyTuple::empty(py), from_json(py, &self.parts().to_string())?))
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    fn __hash__(&self) -> u64 {
        let who_and_when = self.0.user.map_or(0, Name::key) ^ self.0.time.map_or(0, |it| it.unix() as u64);
        self.0.scene.components().fold(who_and_when, |hash, it| hash.rotate_left(5) ^ it.name.key())
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let (time, user) =
            (self.0.time.map(|it| it.to_string()).into_pyobject(py)?, self.user().into_pyobject(py)?);
        let (context, present) = (self.context(py)?, self.present().into_pyobject(py)?);
        Ok(format!(
            "<Situation time={time:?} home={:?} user={user:?} context={context:?} present={present:?}>",
            self.home(py)?
        ))
    }
}

impl Situation {
    fn declarations(&self) -> serde_json::Value {
        Map::from_iter(
            self.0.scene.components().map(|it| (it.name.as_str().to_owned(), json!(it.declaration))),
        )
        .into()
    }

    fn parts(&self) -> serde_json::Value {
        let dollhouse::Situation { time, home, user, context, scene, .. } = &self.0;
        let candidates = bridge::withholds_links(scene).then(|| scene.candidates().collect::<Vec<_>>());
        json!({"time": time, "home": home, "user": user, "context": context, "components": self.declarations(), "candidates": candidates})
    }
}

pub(crate) fn links_of(assembly: &Assembly) -> Vec<Link> {
    assembly.links().iter().copied().map(Link).collect()
}

/// A `Link`, or one that is written as `dial -> lamp`.
pub(crate) fn link_in(scene: &Scene, item: &Bound<'_, PyAny>) -> Result<dollhouse::Link, Error> {
    if let Ok(link) = item.cast::<Link>() {
        return Ok(link.get().0);
    }
    match item.cast::<PyString>() {
        Ok(text) => bridge::link(scene, &text.to_string_lossy()),
        Err(_) => Err(Error::Usage(format!("{:.80} is not a link", format!("{item:?}")))),
    }
}

pub(crate) fn datetime(py: Python<'_>, time: Option<Time>) -> PyResult<Option<Bound<'_, PyDateTime>>> {
    let Some(time) = time else { return Ok(None) };
    let zone = PyTzInfo::fixed_offset(py, PyDelta::new(py, 0, bridge::offset(time), 0, true)?)?;
    PyDateTime::from_timestamp(py, time.unix() as f64, Some(&zone)).map(Some)
}

pub(crate) fn home<'py>(py: Python<'py>, home: &HomeId) -> PyResult<Bound<'py, PyAny>> {
    match home {
        HomeId::Number(number) => number.into_bound_py_any(py),
        named => named.to_string().into_bound_py_any(py),
    }
}

pub(crate) fn to_json(value: &Bound<'_, PyAny>) -> PyResult<String> {
    DUMPS.import(value.py(), "dollhouse._json", "dumps")?.call1((value,))?.extract()
}

pub(crate) fn from_json<'py>(py: Python<'py>, json: &str) -> PyResult<Bound<'py, PyAny>> {
    LOADS.import(py, "json", "loads")?.call1((json,))
}
