//! Where a run's results go. None of it changes what happens in a home.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::tables::{CycleRows, Tables};
use super::{FinishedHome, Latencies, LiveMetrics, Totals};
use crate::Error;
use crate::engine::Event;
use crate::format::TraceWriter;
use crate::format::filesystem::create_private_file;
use crate::learn::LearnerLog;
use crate::store::wire::Wanted;
use crate::store::{LEARNER_LOG, RunDirectory, Storable, copy_folder, sync_directory};

const TRACE: &str = "trace.jsonl";

#[derive(Default)]
pub(crate) struct Outputs {
    /// Days of a home's time for each second of ours.
    pub(crate) pace: Option<f64>,
    pub(crate) trace: Option<Trace>,
    pub(crate) tables: Option<Tables>,
    pub(crate) directory: Option<RunDirectory>,
    pub(crate) learner_log: LearnerLog,
    pub(crate) live: LiveMetrics,
    /// Whether a live view is being served.
    pub(crate) is_watched: bool,
    /// In a worker, which has none of the outputs itself: what it has been asked for.
    pub(crate) for_an_order: Option<Wanted>,
}

pub(crate) enum Trace {
    /// It is written as the cycles come.
    Direct(PathBuf),
    /// A fleet's has one whole home after another, so that it is the same at any thread count.
    Joined(PathBuf, File),
}

/// What the homes that one thread runs together all write to.
pub(crate) struct Sinks {
    pub(crate) trace: Option<TraceWriter>,
    pub(super) rows: Option<CycleRows>,
    pub(super) latency: Latencies,
    /// Holds what must wait for the homes before these.
    scratch: Option<TempDir>,
}

impl Trace {
    pub(crate) fn create(path: &Path, is_of_a_fleet: bool) -> Result<Self, Error> {
        if is_of_a_fleet {
            Ok(Self::Joined(path.to_owned(), create_private_file(path).map_err(Error::file("write", path))?))
        } else {
            Ok(Self::Direct(path.to_owned()))
        }
    }
}

impl Outputs {
    pub(crate) fn wanted(&self) -> Wanted {
        self.for_an_order.unwrap_or_else(|| Wanted {
            history: self.directory.is_some(),
            models: self.directory.is_some(),
            trace: matches!(self.trace, Some(Trace::Joined(..))),
            cycle_rows: self.tables.as_ref().map(Tables::room_for_cycles),
        })
    }

    /// The same for one home, since only the first have their models kept.
    pub(crate) fn wanted_of(&self, home: u64) -> Wanted {
        let wanted = self.wanted();
        Wanted {
            models: wanted.models && self.directory.as_ref().is_none_or(|it| it.keeps_models_of(home)),
            ..wanted
        }
    }

    pub(crate) fn open_sinks(&self) -> Result<Sinks, Error> {
        let wanted = self.wanted();
        let scratch = (wanted.trace || wanted.cycle_rows.is_some()).then(scratch_folder).transpose()?;
        let folder = scratch.as_ref().map(TempDir::path);
        let trace = match (&self.trace, folder) {
            (Some(Trace::Direct(path)), _) => Some(TraceWriter::create(path)?),
            (_, Some(folder)) if wanted.trace => {
                Some(TraceWriter::create(&folder.join(TRACE))?.of_many_homes())
            }
            _ => None,
        };
        let rows = folder
            .zip(wanted.cycle_rows)
            .map(|(folder, most)| CycleRows::create(folder, most))
            .transpose()?;
        Ok(Sinks { trace, rows, latency: Latencies::default(), scratch })
    }

    pub(crate) fn directory_path(&self) -> Option<PathBuf> {
        self.directory.as_ref().map(RunDirectory::path).map(Path::to_owned)
    }

    /// Like those below, it does nothing for an output that is not wanted.
    pub(crate) fn log_events(&self, events: &[Event]) -> Result<(), Error> {
        let Some(directory) = &self.directory else { return Ok(()) };
        directory.log_events(&events.iter().map(Event::store).collect::<Vec<_>>())
    }

    /// Keeps a home's events, models and files.
    pub(crate) fn keep(&self, home: &FinishedHome) -> Result<(), Error> {
        self.log_events(&home.events)?;
        if let Some(tables) = &self.tables {
            tables.add_events(&home.events)?;
        }
        if let Some(directory) = &self.directory {
            directory.remove_models(home.id);
            home.write_models(directory.path())?;
            if let Some(files) = &home.files {
                let [from, to] =
                    [files.path(), directory.path()].map(|it| RunDirectory::home_folder(it, home.id));
                copy_folder(&from, &to)?;
            }
            // The next checkpoint counts this home as finished, so its snapshots must be on disk first.
            sync_directory(&RunDirectory::home_folder(directory.path(), home.id))?;
        }
        home.files.as_ref().map_or(Ok(()), |files| self.add_files(files.path()))
    }

    /// Adds what [`Sinks::close`] or a worker has left in this folder.
    pub(crate) fn add_files(&self, folder: &Path) -> Result<(), Error> {
        if let Some(Trace::Joined(path, whole)) = &self.trace
            && let Ok(mut part) = File::open(folder.join(TRACE))
        {
            io::copy(&mut part, &mut &*whole).map_err(Error::file("write", path))?;
        }
        if let Ok(log) = fs::read(folder.join(LEARNER_LOG)) {
            self.learner_log.write(&log);
        }
        self.tables.as_ref().map_or(Ok(()), |tables| tables.add_rows(folder))
    }

    pub(crate) fn checkpoint(&self, totals: &Totals, is_finished: bool) -> Result<(), Error> {
        let Some(directory) = &self.directory else { return Ok(()) };
        if let Some(tables) = &self.tables {
            tables.checkpoint(directory, totals.homes)?;
        }
        directory.checkpoint(totals.store(), is_finished)
    }
}

impl Sinks {
    /// Returns the folder for [`Outputs::add_files`], if anything was written to one.
    pub(crate) fn close(self) -> Result<Option<TempDir>, Error> {
        self.trace.map_or(Ok(()), TraceWriter::finish)?;
        self.rows.map_or(Ok(()), CycleRows::finish)?;
        Ok(self.scratch)
    }
}

pub(crate) fn scratch_folder() -> Result<TempDir, Error> {
    TempDir::with_prefix("dollhouse-").map_err(Error::file("make a folder in", &std::env::temp_dir()))
}
