//! `.tables.json`: which run a folder of tables belongs to, and how far it has come, so that a resumed run can go on with it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{RunDirectory, write_whole};
use crate::Error;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct TablesMark {
    version: u32,
    /// A hash of the run's inputs.
    run: String,
    /// The tables have all the rows of at least this many homes.
    pub(crate) homes: u64,
    pub(crate) cycle_rows: u64,
}

impl TablesMark {
    pub(crate) fn file_in(folder: &Path) -> PathBuf {
        folder.join(".tables.json")
    }

    pub(crate) fn write(folder: &Path, run: &RunDirectory, homes: u64, cycle_rows: u64) -> Result<(), Error> {
        let mark = Self { version: VERSION, run: name_of(run), homes, cycle_rows };
        write_whole(&Self::file_in(folder), &[serde_json::json!(mark).to_string().as_bytes()])
    }

    /// Nothing, unless the tables in `folder` are those of this `run`.
    pub(crate) fn read(folder: &Path, run: &RunDirectory) -> Option<Self> {
        let mark: Self = super::from_json(&std::fs::read(Self::file_in(folder)).ok()?).ok()?;
        (mark.version == VERSION && mark.run == name_of(run)).then_some(mark)
    }
}

fn name_of(run: &RunDirectory) -> String {
    format!("{:016x}", run.inputs)
}
