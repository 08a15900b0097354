//! Saves a table as plain bytes. Tables are most of a model, and a number at a time takes ten times as long.

use serde::{Deserialize, Deserializer, Serializer};

/// A row of `N` bytes.
pub(super) trait Flat<const N: usize> {
    fn to_bytes(&self) -> [u8; N];
    fn from_bytes(bytes: &[u8; N]) -> Self;
}

pub(super) fn serialize<T: Flat<N>, const N: usize, S: Serializer>(
    rows: &[T],
    to: S,
) -> Result<S::Ok, S::Error> {
    to.serialize_bytes(Vec::from_iter(rows.iter().map(T::to_bytes)).as_flattened())
}

pub(super) fn deserialize<'de, T: Flat<N>, const N: usize, D: Deserializer<'de>>(
    from: D,
) -> Result<Vec<T>, D::Error> {
    Ok(<&[u8]>::deserialize(from)?.as_chunks().0.iter().map(T::from_bytes).collect())
}
