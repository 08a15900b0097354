//! What is read back of the result that `bench` has saved.

use std::path::Path;

use serde::Deserialize;

use super::Document;
use crate::{Error, Problem};

#[derive(Deserialize)]
pub(crate) struct SavedBenchmark {
    /// How many links fitted, in a sweep over that.
    pub(crate) links: Option<u32>,
    /// A hash of its cycles. The first release gave none.
    pub(crate) workload: Option<String>,
    /// Each one's cycles a second.
    pub(crate) passes: Vec<f64>,
    pub(crate) quality: SavedQuality,
}

#[derive(Deserialize)]
pub(crate) struct SavedQuality {
    pub(crate) jaccard: Option<f64>,
}

impl SavedBenchmark {
    /// One result, or one for each size.
    pub(crate) fn read(path: &Path) -> Result<Vec<Self>, Error> {
        let document = Document::read(path)?;
        match (document.get("sizes"), document.get("passes")) {
            (Some(sizes), _) => document.typed_at(sizes, vec!["sizes".to_owned()]),
            (None, Some(_)) => Ok(vec![document.typed_as_written()?]),
            (None, None) => {
                let remedy = "make one with `dollhouse bench --save FILE`";
                Err(Problem::new(path, None, "this is not the result of a benchmark", remedy).into())
            }
        }
    }
}
