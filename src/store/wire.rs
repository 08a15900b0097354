//! What is sent to a worker for one home, and what comes back. Both ends are of one release, so it has no version.

use std::fs;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{RELEASE, v1};
use crate::Error;
use crate::format::filesystem::create_private_file;
use crate::guard::GuardMode;
use crate::learn::Settings;

/// All that it takes to run one home. The model to begin from goes beside it, as a file.
#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub(crate) learner: String,
    pub(crate) settings: Settings,
    pub(crate) timeout: Duration,
    pub(crate) seed: u64,
    pub(crate) guard: Option<GuardMode>,
    pub(crate) budget: v1::Budget,
    pub(crate) scenario: String,
    pub(crate) home: u64,
    pub(crate) wanted: Wanted,
}

/// What is to be kept of a home, beyond its totals and its events.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Wanted {
    /// Its history and its learner's log, for a run directory.
    pub(crate) history: bool,
    pub(crate) models: bool,
    /// Its part of a fleet's trace.
    pub(crate) trace: bool,
    /// Its rows of the tables, with at most this many cycles.
    pub(crate) cycle_rows: Option<u64>,
}

/// A home that has run to its end. Its files go beside it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Delivery {
    pub(crate) is_lost: bool,
    pub(crate) totals: v1::Totals,
    pub(crate) events: Vec<v1::Event>,
}

/// Each with its path within a folder.
pub(crate) type Files = Vec<(PathBuf, Vec<u8>)>;

pub(crate) fn pack(message: &impl Serialize, files: &Files) -> Vec<u8> {
    let json = serde_json::to_string(message).expect("it has only text for keys");
    postcard::to_vec(&(RELEASE, json, files)).expect("the files' names are our own")
}

pub(crate) fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, Files), Error> {
    let refuse = |why: String| Error::Usage(format!("{why}; install the same Dollhouse on every worker"));
    let (release, json, files): (&str, &str, Files) = postcard::from_bytes_exact(bytes)
        .map_err(|error| refuse(format!("a worker's message cannot be read: {error}")))?;
    if release != RELEASE {
        return Err(refuse(format!("Dollhouse {RELEASE} was sent a home by Dollhouse {release:.20}")));
    }
    let message = serde_json::from_str(json)
        .map_err(|error| refuse(format!("a worker's message cannot be read: {error}")))?;
    Ok((message, files))
}

pub(crate) fn read_files(folder: &Path) -> Result<Files, Error> {
    let mut files = Files::new();
    for entry in walkdir::WalkDir::new(folder) {
        let entry = entry.map_err(|error| Error::file("list", folder)(error.into()))?;
        if let Some(name) = entry.path().strip_prefix(folder).ok().filter(|_| entry.file_type().is_file()) {
            files.push((name.to_owned(), fs::read(entry.path()).map_err(Error::file("read", entry.path()))?));
        }
    }
    Ok(files)
}

pub(crate) fn write_files(folder: &Path, files: Files) -> Result<(), Error> {
    let stays_inside = |name: &Path| name.components().all(|part| matches!(part, Component::Normal(_)));
    for (name, bytes) in files.into_iter().filter(|(name, _)| stays_inside(name)) {
        let path = folder.join(name);
        let written = fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| create_private_file(&path)?.write_all(&bytes));
        written.map_err(Error::file("write", &path))?;
    }
    Ok(())
}
