//! How built-in learners turn a model into bytes and back.

use serde::{Deserialize, Serialize};

use super::LearnerError;

/// Encodes `model` behind a `tag` that names its layout and version.
pub(super) fn encode(tag: &str, model: &impl Serialize) -> Result<Vec<u8>, LearnerError> {
    postcard::to_vec(&(tag, model)).map_err(LearnerError::new)
}

pub(super) fn has_tag(tag: &str, bytes: &[u8]) -> bool {
    postcard::from_bytes(bytes) == Ok(tag)
}

pub(super) fn decode<'a, T: Deserialize<'a>>(tag: &str, bytes: &'a [u8]) -> Result<T, LearnerError> {
    if !has_tag(tag, bytes) {
        return Err(LearnerError::new(format!("the stored model is not of the kind `{tag}`")));
    }
    let damaged = |error| LearnerError::new(format!("the stored model is damaged: {error}"));
    postcard::from_bytes::<(&str, T)>(bytes).map(|(_, model)| model).map_err(damaged)
}
