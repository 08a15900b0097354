//! A simulated home, for `dollhouse/environment.py`.

use std::path::PathBuf;

use dollhouse::bridge;
use pyo3::prelude::*;

use crate::errors::raise;
use crate::words::{Link, Situation, links_of};

#[pyclass(module = "dollhouse._native")]
pub(crate) struct Home(bridge::Home);

#[pymethods]
impl Home {
    #[new]
    fn new(world: Option<PathBuf>, seed: u64, days: Option<u32>) -> PyResult<Self> {
        bridge::Home::new(world.as_deref(), seed, days).map(Self).map_err(raise)
    }

    fn next_situation(&mut self) -> Option<Situation> {
        self.0.next_situation().map(Situation)
    }

    /// Gives the truth, and how like it the links were.
    fn serve(&mut self, links: Vec<Bound<'_, Link>>) -> PyResult<(Vec<Link>, f64)> {
        let served = links.iter().map(|link| link.get().0).collect();
        let truth = self.0.serve(&served).map_err(raise)?;
        Ok((links_of(&truth), truth.jaccard(&served)))
    }

    fn take_answers(&mut self) -> Vec<(&'static str, Option<f64>)> {
        self.0.take_answers()
    }
}
