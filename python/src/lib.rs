//! `dollhouse._native`: the engine, as the Python package calls it. `dollhouse/_native.pyi` has its types.

mod errors;
mod guard;
mod home;
mod host;
mod learner;
mod options;
mod words;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use dollhouse::bridge;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::guard::Guard;
    #[pymodule_export]
    use crate::home::Home;
    #[pymodule_export]
    use crate::host::Log;
    use crate::host::PythonHost;
    #[pymodule_export]
    use crate::options::{assemble_by_scores, crosses, rows, taken};
    #[pymodule_export]
    use crate::words::{Link, Situation};

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }

    /// Does a command, and gives its text, its JSON, its page and what it would raise.
    #[pyfunction]
    fn execute(
        arguments: Vec<OsString>,
        host: &Bound<'_, PyAny>,
    ) -> PyResult<(String, String, Option<String>, Option<PyErr>)> {
        let (py, host) = (host.py(), PythonHost::new(host)?);
        let outcome = py.detach(|| bridge::execute(host.shared(), arguments));
        let error = host.take_interrupt().or_else(|| outcome.error.map(crate::errors::raise));
        Ok((outcome.text, outcome.json, outcome.page, error))
    }

    /// Runs the `dollhouse` program, and gives its exit code.
    #[pyfunction]
    fn main(arguments: Vec<OsString>, host: &Bound<'_, PyAny>) -> PyResult<u8> {
        let (py, host) = (host.py(), PythonHost::new(host)?);
        Ok(py.detach(|| bridge::main(host.shared(), arguments)))
    }

    /// Runs the home that a worker has been sent.
    #[pyfunction]
    fn run_home(home: &[u8], host: &Bound<'_, PyAny>) -> PyResult<Vec<u8>> {
        let (py, host) = (host.py(), PythonHost::new(host)?);
        let delivery = py.detach(|| bridge::run_home(host.shared(), home));
        delivery.map_err(|error| host.raise(error))
    }

    /// Whether `dollhouse test` would try this file, if it found it in a folder.
    #[pyfunction]
    fn is_a_scenario(path: PathBuf) -> bool {
        bridge::is_a_scenario(&path)
    }
}
