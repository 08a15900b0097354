//! The engine's errors, as the exceptions of `dollhouse/_errors.py`.

use dollhouse::Error;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::{PyErr, import_exception};

import_exception!(dollhouse._errors, UsageError);
import_exception!(dollhouse._errors, InputError);
import_exception!(dollhouse._errors, LearnerError);
import_exception!(dollhouse._errors, SystemFailure);

pub(crate) fn raise(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Usage(_) => UsageError::new_err(message),
        Error::Input(_) => InputError::new_err(message),
        Error::Learner(_) => LearnerError::new_err(message),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        _ => SystemFailure::new_err(message),
    }
}
