//! A snapshot's file: one line of JSON that describes the model, and then the model's own bytes.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use super::{Storable, v1};
use crate::format::filesystem::create_private_file;
use crate::format::{VERSION, has_extension, unreadable, version_fault};
use crate::guard::Snapshot;
use crate::{Error, Problem};

/// As much as a learner in another process may save.
const MAX_OWN_MODEL_BYTES: u64 = 256 << 20;

pub(crate) fn write_snapshot(path: &Path, snapshot: &Snapshot) -> Result<(), Error> {
    let header = v1::SnapshotHeader { version: VERSION, snapshot: snapshot.info.store() };
    let write = || {
        let model = snapshot.bytes().map_err(std::io::Error::other)?;
        create_private_file(path)?.write_all(&[&serde_json::to_vec(&header)?[..], b"\n", &model].concat())
    };
    write().map_err(Error::file("write", path))
}

/// The snapshot in `path`, or else that whole file as a model of `learner`'s own making.
pub(crate) fn read_model(path: &Path, learner: &str) -> Result<Snapshot, Error> {
    if is_a_snapshot(path) {
        return read_snapshot(path);
    }
    let mut model = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_OWN_MODEL_BYTES + 1).read_to_end(&mut model));
    if read.map_err(|error| unreadable(path, &error))? as u64 > MAX_OWN_MODEL_BYTES {
        let cause = format!("the model is over the limit of {} MiB", MAX_OWN_MODEL_BYTES >> 20);
        return Err(Problem::new(path, None, cause, "have the learner read it itself, from a setting").into());
    }
    Ok(Snapshot::of_bytes(model, learner))
}

/// Whether it is named or begins as one, even if it is damaged.
fn is_a_snapshot(path: &Path) -> bool {
    let mut start = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(40).read_to_end(&mut start));
    let has_the_header =
        start.starts_with(br#"{"version":"#) && memchr::memmem::find(&start, br#","snapshot":{"#).is_some();
    has_the_header || has_extension(path, &["snapshot"])
}

pub(crate) fn read_snapshot(path: &Path) -> Result<Snapshot, Error> {
    let bytes = std::fs::read(path).map_err(|error| unreadable(path, &error))?;
    let (header, model) = bytes.split_at(memchr::memchr(b'\n', &bytes).map_or(0, |end| end + 1));
    let foreign = |_| {
        Problem::new(
            path,
            Some(1),
            "this is not a snapshot",
            "`dollhouse snapshots DIR` lists those of a run; for a model file of your own, give --learner too",
        )
    };
    let v1::SnapshotHeader { version, snapshot } = super::from_json(header).map_err(foreign)?;
    if let Some((cause, remedy)) = version_fault(version.into()) {
        return Err(Problem::new(path, Some(1), cause, remedy).into());
    }
    let info: v1::SnapshotInfo = serde_json::from_value(snapshot).map_err(foreign)?;
    let snapshot = Snapshot { info: Storable::restore(info), model: Arc::<[u8]>::from(model).into() };
    if snapshot.bytes().is_err() {
        return Err(Problem::new(
            path,
            None,
            "the model does not match its checksum",
            "use an earlier snapshot",
        )
        .into());
    }
    Ok(snapshot)
}
