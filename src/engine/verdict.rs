//! How a test came out.

use crate::words::words;

words! {
    /// How a test came out. No evidence is inconclusive, which is not a pass.
    #[non_exhaustive]
    pub enum Verdict {
        /// All that was expected held.
        Pass,
        /// There was nothing to judge by.
        Inconclusive,
        /// Something that was expected did not hold.
        Fail,
    }
}

impl Verdict {
    pub(crate) fn of(holds: bool) -> Self {
        if holds { Self::Pass } else { Self::Fail }
    }
}
