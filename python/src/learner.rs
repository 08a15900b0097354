//! A Python object as a [`Learner`].

use dollhouse::{InvalidLink, Learner, LearnerError, Lesson, Proposal, Reason, Situation, bridge};
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyString, PyType};
use serde_json::value::RawValue;

use crate::host::PythonHost;
use crate::words::{self, from_json, link_in, links_of, to_json};

static LESSON: PyOnceLock<Py<PyType>> = PyOnceLock::new();
static PROPOSAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();

pub(crate) struct PythonLearner {
    /// A `Model` of `dollhouse/_model.py`.
    model: Py<PyAny>,
    learns_from_rewards: bool,
    host: PythonHost,
}

impl PythonLearner {
    pub(crate) fn new(model: Bound<'_, PyAny>, host: PythonHost) -> PyResult<Self> {
        let learns_from_rewards = model.getattr("learns_from_rewards")?.extract()?;
        Ok(Self { model: model.unbind(), learns_from_rewards, host })
    }

    fn call<T>(
        &self,
        name: &str,
        call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>,
    ) -> Result<T, LearnerError> {
        Python::attach(|py| call(self.model.bind(py)).map_err(|error| self.host.failure(py, name, error)))
    }
}

impl Learner for PythonLearner {
    fn propose(&self, situation: &Situation, seed: u64) -> Result<Proposal, LearnerError> {
        self.call("propose", |model| {
            let (py, arguments) = (model.py(), (words::Situation(situation.clone()), bridge::seed(seed)));
            read_proposal(
                &model.getattr(intern!(py, "learner"))?.call_method1(intern!(py, "propose"), arguments)?,
                situation,
            )
        })?
    }

    fn learn(&mut self, lesson: &Lesson, seed: u64) -> Result<(), LearnerError> {
        let memo: Option<Box<RawValue>> = lesson.memo()?;
        self.call("learn", |model| {
            let py = model.py();
            let lesson = LESSON.import(py, "dollhouse._words", "Lesson")?.call1((
                words::Situation(lesson.situation.clone()),
                links_of(&lesson.proposal),
                bridge::feedback_word(&lesson.feedback),
                lesson.ideal().map(links_of),
                lesson.reward(),
                lesson.probability,
                memo.map(|it| from_json(py, it.get())).transpose()?,
            ))?;
            model
                .getattr(intern!(py, "learner"))?
                .call_method1(intern!(py, "learn"), (lesson, bridge::seed(seed)))
                .map(drop)
        })
    }

    fn save(&self) -> Result<Vec<u8>, LearnerError> {
        self.call("save", |model| Ok(model.call_method0("save")?.extract::<PyBackedBytes>()?.to_vec()))
    }

    fn load(&mut self, saved: &[u8]) -> Result<(), LearnerError> {
        self.call("load", |model| model.call_method1("load", (saved,)).map(drop))
    }

    fn explain(&self, situation: &Situation, seed: u64) -> Result<Vec<Reason>, LearnerError> {
        let arguments = (words::Situation(situation.clone()), bridge::seed(seed));
        let reasons: String =
            self.call("explain", |model| model.call_method1("explain", arguments)?.extract())?;
        serde_json::from_str(&reasons)
            .map_err(|error| LearnerError::new(format!("its reasons cannot be read: {error}")))
    }

    fn learns_from_rewards(&self) -> bool {
        self.learns_from_rewards
    }
}

/// The outer error is an exception, as from a generator. The inner one is an answer that is no proposal.
fn read_proposal(
    answer: &Bound<'_, PyAny>,
    situation: &Situation,
) -> PyResult<Result<Proposal, LearnerError>> {
    let py = answer.py();
    if answer.is_instance_of::<PyList>()
        || !answer.is_instance(PROPOSAL.import(py, "dollhouse._words", "Proposal")?)?
    {
        return read_links(answer, situation);
    }
    let mut proposal = match read_links(&answer.getattr(intern!(py, "links"))?, situation)? {
        Ok(proposal) => proposal,
        invalid => return Ok(invalid),
    };
    proposal.confidence = answer.getattr(intern!(py, "confidence"))?.extract()?;
    proposal.probability = answer.getattr(intern!(py, "probability"))?.extract()?;
    let memo = answer.getattr(intern!(py, "memo"))?;
    if memo.is_none() {
        return Ok(Ok(proposal));
    }
    let memo =
        RawValue::from_string(to_json(&memo)?).map_err(|error| PyTypeError::new_err(error.to_string()))?;
    Ok(proposal.with_memo(&memo))
}

fn read_links(answer: &Bound<'_, PyAny>, situation: &Situation) -> PyResult<Result<Proposal, LearnerError>> {
    let Some(items) = answer.try_iter().ok().filter(|_| !answer.is_instance_of::<PyString>()) else {
        let cause =
            format!("`propose` gave {:.80}, where a list of links is wanted", answer.repr()?.to_string());
        return Ok(Err(bridge::invalid_proposal(&cause)));
    };
    let mut links = Vec::new();
    for item in items.take(words::MAX_LINKS) {
        match link_in(&situation.scene, &item?) {
            Ok(link) => links.push(link),
            Err(why) => return Ok(Err(bridge::invalid_proposal(&why.to_string()))),
        }
    }
    let assembly = links.into_iter().collect();
    if let Err(full @ InvalidLink::OverCapacity(..)) = situation.scene.validate(&assembly) {
        return Ok(Err(bridge::invalid_proposal(&format!(
            "{full}; `situation.assemble(links)` keeps those that fit"
        ))));
    }
    Ok(Ok(Proposal::new(assembly)))
}
