//! A learner's note to itself, which goes with a proposal and comes back with the feedback.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// Any JSON, kept as it was written.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Memo(Arc<RawValue>);

impl Memo {
    /// Each decision that waits for its feedback holds one.
    pub(crate) const MAX_BYTES: usize = 64 << 10;

    pub(crate) fn of(note: &impl Serialize) -> serde_json::Result<Self> {
        serde_json::value::to_raw_value(note).map(|json| Self(json.into()))
    }

    pub(crate) fn json(&self) -> &str {
        self.0.get()
    }
}

impl PartialEq for Memo {
    fn eq(&self, other: &Self) -> bool {
        self.json() == other.json()
    }
}
