//! Finds the snapshots under a path.

use std::path::{Path, PathBuf};

use super::{INCIDENT_CYCLES, RunDirectory, SITUATIONS, State, Storable, read_model, read_snapshot};
use crate::assembly::Situation;
use crate::guard::{Snapshot, Snapshots};
use crate::learn::Runtime;
use crate::{Error, Problem};

/// The snapshots under a path: a run directory, one home's folder in it, or one file.
pub(crate) struct StoredModels(pub(crate) Vec<(PathBuf, Snapshot)>);

impl StoredModels {
    /// Reads them, in the order of their homes and then of their versions.
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let read = |file: PathBuf| read_snapshot(&file).map(|snapshot| (file, snapshot));
        let mut models = Self::files(path)?.into_iter().map(read).collect::<Result<Vec<_>, _>>()?;
        models
            .sort_by_key(|(file, snapshot)| (home_of(file).is_none(), home_of(file), snapshot.info.version));
        Ok(Self(models))
    }

    /// The one that `path` names, or the latest of the first home in it. Given a user's `learner`, it may name any file.
    pub(crate) fn pick(path: &Path, learner: Option<&str>) -> Result<(PathBuf, Snapshot), Error> {
        if let Some(learner) = learner.filter(|&it| Runtime::of(it) != Runtime::Rust && path.is_file()) {
            return Ok((path.to_owned(), read_model(path, learner)?));
        }
        let version = |file: &Path| file.file_stem().and_then(|stem| stem.to_str()?.parse::<u32>().ok());
        let latest = Self::files(path)?
            .into_iter()
            .min_by_key(|file| (home_of(file).is_none(), home_of(file), std::cmp::Reverse(version(file))));
        let file = latest.unwrap_or_default();
        read_snapshot(&file).map(|snapshot| (file, snapshot))
    }

    /// The trace of the last situations that a snapshot's home met, or of those in the incident that it is evidence of.
    pub(crate) fn situations_beside(snapshot: &Path) -> PathBuf {
        let incidents = snapshot.with_file_name(INCIDENT_CYCLES);
        if incidents.is_file() { incidents } else { snapshot.with_file_name(SITUATIONS) }
    }

    fn files(path: &Path) -> Result<Vec<PathBuf>, Error> {
        if !path.exists() {
            unpack_from_the_state(path)?;
        }
        let files = crate::format::find_files(&[path], &["snapshot"])?;
        if files.is_empty() {
            return Err(Problem::new(
                path,
                None,
                "there is no snapshot here",
                "name a folder that `run --out` or `replay --out` made, with a learner other than `recorded`; \
                 an embedded guard lists its own, with `snapshots(home)`",
            )
            .into());
        }
        Ok(files)
    }
}

/// A stream writes folders for its first homes alone. Any other's is written when `path` asks for it.
fn unpack_from_the_state(path: &Path) -> Result<(), Error> {
    let folder = path.ancestors().take(2).find_map(|folder| Some((folder.parent()?, number_of(folder)?)));
    let Some((run, id)) = folder.filter(|&(run, id)| !RunDirectory::home_folder(run, id).exists()) else {
        return Ok(());
    };
    let Some(home) = State::peek(run, id)? else { return Ok(()) };
    let Some(guard) = home.learner.guard else { return Ok(()) };
    let mut snapshots = Snapshots::restore(guard.snapshots);
    if let Some(model) = home.learner.model.filter(|it| it.info.version == 0) {
        snapshots.adopt(Storable::restore(model), "the model when it was last saved");
    }
    let situations: Vec<Situation> =
        guard.backlog.into_iter().map(|it| Storable::restore(it.judgement.lesson.situation)).collect();
    RunDirectory::keep_models(run, id, &snapshots.kept, &situations)
}

fn home_of(snapshot: &Path) -> Option<u64> {
    number_of(snapshot.parent()?)
}

fn number_of(folder: &Path) -> Option<u64> {
    folder.file_name()?.to_str()?.strip_prefix("home-")?.parse().ok()
}
