//! Run directories and homes' state on disk.
//!
//! Each version of a format has types of its own, in `v1` and `v2`, and `migrate` brings an old one up to
//! date. No working type is a format: `convert` turns them into those of the newest version.

mod checkpoint;
mod convert;
mod directory;
mod lock;
mod migrate;
mod models;
mod plan;
mod snapshot;
mod state;
mod tables;
pub(crate) mod v1;
pub(crate) mod v2;
pub(crate) mod wire;

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use serde::de::DeserializeOwned;

pub(crate) use self::checkpoint::{Checkpoint, LogMark};
pub(crate) use self::convert::{
    Storable, field_by_field, restore_declarations, restore_learner, store_declarations, store_learner,
};
pub(crate) use self::directory::RunDirectory;
pub(crate) use self::lock::DirectoryLock;
pub(crate) use self::migrate::MigratedStream;
pub(crate) use self::models::StoredModels;
pub(crate) use self::plan::{Plan, Shard};
use self::snapshot::read_model;
pub(crate) use self::snapshot::{read_snapshot, write_snapshot};
pub(crate) use self::state::{
    LineKey, REMEMBERED_LINES, State, back_up_state, lock_for_a_guard, remove_state,
};
pub(crate) use self::tables::TablesMark;
use crate::Error;
use crate::format::filesystem::{sync_file, sync_parent_directory};

/// This one.
pub(crate) const RELEASE: &str = env!("CARGO_PKG_VERSION");

// What a run directory holds.
const PLAN: &str = "run.json";
pub(crate) const SCENARIO: &str = "scenario.json";
const FIRST_MODEL: &str = "from.model";
pub(crate) const EVENTS: &str = "events.jsonl";
pub(crate) const LEARNER_LOG: &str = "learner.log";
pub(crate) const TABLES: &str = "tables";
const CHECKPOINTS: &str = "checkpoints";
const STATE: &str = "state.sqlite";
pub(crate) const INCIDENT_CYCLES: &str = "cycles.jsonl";
const SITUATIONS: &str = "situations.jsonl";

/// Writes all of a file or none of it, whenever the power goes or the disk fills. An existing file keeps its mode.
pub(crate) fn write_whole(path: &Path, parts: &[&[u8]]) -> Result<(), Error> {
    let draft = path.with_added_extension("partial");
    let write = || {
        let mut file = File::create(&draft)?;
        if let Ok(existing) = path.metadata() {
            file.set_permissions(existing.permissions())?;
        }
        parts.iter().try_for_each(|part| file.write_all(part))?;
        file.sync_all()?;
        drop(file);
        fs::rename(&draft, path)?;
        sync_parent_directory(path)
    };
    write().inspect_err(|_| drop(fs::remove_file(&draft))).map_err(Error::file("write", path))
}

/// Always by way of text. `serde` makes a copy of every stored type's code for each kind of input, and they are many.
fn from_json<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    serde_json::from_str(str::from_utf8(bytes).map_err(serde::de::Error::custom)?)
}

/// Copies a folder of files, if it is there.
pub(crate) fn copy_folder(from: &Path, to: &Path) -> Result<(), Error> {
    let Ok(mut entries) = fs::read_dir(from) else { return Ok(()) };
    let copy = |entry: std::io::Result<fs::DirEntry>| {
        entry.and_then(|it| fs::copy(it.path(), to.join(it.file_name()))).map(drop)
    };
    fs::create_dir_all(to).and_then(|()| entries.try_for_each(copy)).map_err(Error::file("copy", from))
}

/// Makes `directory` and the files in it durable, if it exists.
pub(crate) fn sync_directory(directory: &Path) -> Result<(), Error> {
    let Ok(entries) = fs::read_dir(directory) else { return Ok(()) };
    let sync = || {
        for entry in entries {
            sync_file(&entry?.path())?;
        }
        // The first call syncs the entries of `directory`, and the second its own entry.
        sync_parent_directory(&directory.join(PLAN)).and_then(|()| sync_parent_directory(directory))
    };
    sync().map_err(Error::file("sync", directory))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_rewritten_file_keeps_its_mode() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("scenario.json");
        for mode in [0o600, 0o664] {
            fs::write(&path, "old").unwrap();
            fs::set_permissions(&path, fs::Permissions::from_mode(mode)).unwrap();
            write_whole(&path, &[b"new"]).unwrap();
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, mode);
        }
    }
}
