//! The run directory: the inputs, the event log, the checkpoints, the models and the summary.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::checkpoint::{LogMark, inputs};
use super::{
    CHECKPOINTS, Checkpoint, DirectoryLock, EVENTS, FIRST_MODEL, LEARNER_LOG, MigratedStream, PLAN, Plan,
    SCENARIO, SITUATIONS, STATE, migrate, read_model, v1, write_snapshot, write_whole,
};
use crate::assembly::Situation;
use crate::format::filesystem::{create_private_directory, private_file_options, sync_file, truncate_file};
use crate::format::{RUN_LOCK, Timeline, TraceWriter};
use crate::guard::{Setup, Snapshot};
use crate::words::tame;
use crate::{Error, Problem};

/// Models are kept for this many homes. Any other can be run again alone.
const HOMES_WITH_MODELS: u64 = 20;
/// Later events are counted in the totals, but not logged.
const MAX_EVENT_BYTES: u64 = 1 << 30;
const CHECKPOINT_EVERY: Duration = Duration::from_secs(2);

pub(crate) struct RunDirectory {
    path: PathBuf,
    _lock: DirectoryLock,
    /// The first home whose models are kept, or `None` to keep those of all.
    first_home: Option<u64>,
    pub(super) inputs: u64,
    state: Mutex<Writing>,
}

/// What changes as a run writes to it.
struct Writing {
    /// `None` if the run had finished.
    events: Option<File>,
    log: LogMark,
    checkpointed: Instant,
    /// The checkpoint that it was opened at, until the run takes that.
    earlier: Option<Checkpoint>,
}

impl RunDirectory {
    /// Makes the directory for a simulation of `timeline`, or else for a replay.
    pub(crate) fn create(
        path: &Path,
        plan: &Plan,
        setup: &Setup,
        timeline: Option<&Timeline>,
    ) -> Result<Self, Error> {
        create_private_directory(path).map_err(Error::file("create", path))?;
        let is_empty = fs::read_dir(path).map_err(Error::file("list", path))?.next().is_none();
        let refuse = |why: &str, remedy: &str| {
            Err(Error::Usage(format!("{} {why}, and is never overwritten; {remedy}", path.display())))
        };
        if !is_empty && !path.join(RUN_LOCK).exists() {
            return refuse("is not empty", "give --out a new folder");
        }
        let lock = DirectoryLock::acquire(path)?;
        if path.join(STATE).exists() && !path.join(PLAN).exists() {
            return refuse("holds the state of an embedded guard", "give --out a new folder");
        }
        // The plan is written last, so without one the folder holds only a start that was cut short.
        if path.join(PLAN).exists() {
            return refuse(
                "holds another run",
                "go on with that by `run --resume`, or give --out a new folder",
            );
        }
        fs::create_dir_all(path.join(CHECKPOINTS)).map_err(Error::file("write in", path))?;
        if let Some(origin) = &setup.origin {
            let file = path.join(FIRST_MODEL);
            write_snapshot(&file, &read_model(origin, &plan.learner)?)?;
            sync_file(&file).map_err(Error::file("sync", &file))?;
        }
        if let Some(timeline) = timeline {
            write_whole(&path.join(SCENARIO), &[timeline.text().as_bytes()])?;
        }
        plan.write(path)?;
        Self::open(path, lock, timeline, LogMark::default(), None)
    }

    /// Whether its run had ended before it was opened.
    pub(crate) fn had_finished(&self) -> bool {
        self.state().events.is_none()
    }

    /// Whether `path` holds a run already. It is an error if that is not the simulation of `timeline` by this `plan`.
    pub(crate) fn holds(path: &Path, plan: &Plan, timeline: &Timeline) -> Result<bool, Error> {
        if !path.join(PLAN).exists() {
            return Ok(false);
        }
        let earlier = Plan::read(path)?;
        let is_the_same_fleet = earlier.timeline(path)?.is_some_and(|it| it.text() == timeline.text());
        let difference = plan
            .other_setup(&earlier)
            .or((!is_the_same_fleet).then_some("world, script, days or homes"))
            .or(((plan.shard, plan.time_limit) != (earlier.shard, earlier.time_limit))
                .then_some("shard or time limit"));
        difference.map_or(Ok(true), |what| {
            let path = path.display();
            Err(Error::Usage(format!(
                "{path} holds another run, with another {what}, and is never overwritten; use a new folder"
            )))
        })
    }

    /// Makes the directory for the merged shards of `timeline`. If an earlier merge made it, that is done over.
    pub(crate) fn for_a_merge(
        path: &Path,
        plan: &Plan,
        setup: &Setup,
        timeline: &Timeline,
    ) -> Result<Self, Error> {
        if Self::holds(path, plan, timeline)? {
            Self::open(path, DirectoryLock::acquire(path)?, Some(timeline), LogMark::default(), None)
        } else {
            Self::create(path, plan, setup, Some(timeline))
        }
    }

    /// Opens the directory of a live stream: a new one, or one that an earlier run with the same setup left.
    pub(crate) fn follow(path: &Path, setup: &Setup) -> Result<Self, Error> {
        let plan = Plan::replay(setup, Path::new("-"))?;
        let Some(earlier) = Plan::read(path).ok().filter(Plan::is_a_stream) else {
            return Self::create(path, &plan, setup, None);
        };
        if let Some(what) = plan.other_setup(&earlier) {
            let remedy = format!(
                "start it as its {PLAN} says, with `{}`, or give --out a new folder",
                tame(&earlier.learner)
            );
            return Err(Error::Usage(format!(
                "{} has been watching with another {what}; {remedy}",
                path.display()
            )));
        }
        Self::open(path, DirectoryLock::acquire(path)?, None, LogMark::of(path, u64::MAX), None)
    }

    /// Drops the events that came after a stream was last saved. A log that has been rotated is left as it is.
    pub(crate) fn cut_the_log_back_to(&self, mark: LogMark) -> Result<(), Error> {
        let Writing { events: Some(_), log, .. } = &mut *self.state() else { return Ok(()) };
        if mark != *log && mark.is_met_in(&self.path) {
            truncate_file(&self.path.join(EVENTS), mark.bytes)
                .map_err(Error::file("write the event log in", &self.path))?;
            *log = mark;
        }
        Ok(())
    }

    /// The end of the event log, with the file to sync before that is relied on.
    pub(crate) fn end_of_the_log(&self) -> (LogMark, Option<File>) {
        let state = self.state();
        (state.log, state.events.as_ref().and_then(|file| file.try_clone().ok()))
    }

    /// What the first release kept of a stream, if that is what ran here last, with notes for the user.
    pub(crate) fn stream_of_version_1(&self) -> Result<(Option<MigratedStream>, Vec<String>), Error> {
        let (checkpoint, mut notes) = Checkpoint::newest(&self.path)?;
        let Some(Checkpoint { log, stream, .. }) = checkpoint else { return Ok((None, notes)) };
        let Some(text) = stream else {
            notes.push(format!("{} is gone, so the stream starts over", self.path.join(STATE).display()));
            return Ok((None, notes));
        };
        let stream = super::from_json(&text).map_err(|error| {
            let cause = format!("its checkpoint cannot be read: {error}");
            Problem::new(&self.path, None, cause, "give --out a new folder")
        })?;
        drop(text);
        self.cut_the_log_back_to(log)?;
        Ok((Some(migrate::stream(stream)), notes))
    }

    /// Opens the directory of a simulation of `timeline` to go on with it, with notes for the user.
    pub(crate) fn resume(path: &Path, timeline: &Timeline) -> Result<(Self, Vec<String>), Error> {
        let (lock, (checkpoint, notes)) = (DirectoryLock::acquire(path)?, Checkpoint::newest(path)?);
        let log = checkpoint.as_ref().map(|it| it.log).unwrap_or_default();
        Ok((Self::open(path, lock, Some(timeline), log, checkpoint)?, notes))
    }

    /// Undoes `create` if nothing came of the run, so that the command can be put right and repeated.
    pub(crate) fn abandon(self) {
        let is_unused = self.state().log.bytes == 0 && !self.path.join(STATE).exists();
        if is_unused && fs::remove_dir(self.path.join(CHECKPOINTS)).is_ok() {
            for file in [PLAN, SCENARIO, FIRST_MODEL, EVENTS, LEARNER_LOG, RUN_LOCK] {
                let _ = fs::remove_file(self.path.join(file));
            }
            let _ = fs::remove_dir(&self.path);
        }
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> Result<(), Error> {
        write_whole(&self.path.join(name), &[text.as_bytes()])
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The checkpoint that it was opened at, if there was one. It is given once.
    pub(crate) fn take_checkpoint(&self) -> Option<Checkpoint> {
        self.state().earlier.take()
    }

    pub(crate) fn keeps_models_of(&self, home: u64) -> bool {
        self.first_home.is_none_or(|first| home - first < HOMES_WITH_MODELS)
    }

    pub(crate) fn log_events(&self, events: &[v1::Event]) -> Result<(), Error> {
        self.log_lines(events.iter().map(|event| Ok(serde_json::json!(event).to_string())))
    }

    /// Removes the models that an earlier try at this home may have left.
    pub(crate) fn remove_models(&self, home: u64) {
        let _ = fs::remove_dir_all(Self::home_folder(&self.path, home));
    }

    /// Keeps a home's snapshots, and beside them its last situations for `explain`.
    pub(crate) fn keep_models(
        path: &Path,
        home: u64,
        snapshots: &[Snapshot],
        situations: &[Situation],
    ) -> Result<(), Error> {
        let folder = Self::home_folder(path, home);
        create_private_directory(&folder).map_err(Error::file("create", &folder))?;
        for snapshot in snapshots {
            write_snapshot(&folder.join(format!("{}.snapshot", snapshot.info.version)), snapshot)?;
        }
        let mut trace = TraceWriter::create(&folder.join(SITUATIONS))?;
        for situation in situations {
            trace.select_home(home, situation.home.name());
            trace.situation(situation);
        }
        trace.finish()
    }

    /// Where the run directory at `path` keeps a home's models.
    pub(crate) fn home_folder(path: &Path, home: u64) -> PathBuf {
        path.join(format!("home-{home}"))
    }

    pub(crate) fn is_checkpoint_due(&self) -> bool {
        self.state().checkpointed.elapsed() >= CHECKPOINT_EVERY
    }

    pub(crate) fn checkpoint(&self, totals: v1::Totals, is_finished: bool) -> Result<(), Error> {
        let mut state = self.state();
        if let Some(events) = &state.events {
            events.sync_data().map_err(Error::file("write the event log in", &self.path))?;
        }
        Checkpoint { is_finished, log: state.log, totals, stream: None }.write(&self.path, self.inputs)?;
        state.checkpointed = Instant::now();
        Ok(())
    }

    /// Adds lines to the event log as they are.
    pub(crate) fn log_lines(&self, lines: impl Iterator<Item = io::Result<String>>) -> Result<(), Error> {
        let Writing { events: Some(events), log, .. } = &mut *self.state() else { return Ok(()) };
        let append = || {
            let mut events = io::BufWriter::new(events);
            for line in lines {
                let line = line?;
                if log.bytes < MAX_EVENT_BYTES {
                    writeln!(events, "{line}")?;
                    *log = log.after(line.as_bytes());
                }
            }
            events.flush()
        };
        append().map_err(Error::file("write the event log in", &self.path))
    }

    /// Cuts the event log back to `log`, to go on from there.
    fn open(
        path: &Path,
        lock: DirectoryLock,
        timeline: Option<&Timeline>,
        log: LogMark,
        earlier: Option<Checkpoint>,
    ) -> Result<Self, Error> {
        let file = path.join(EVENTS);
        let open = || {
            let events = private_file_options().append(true).open(&file)?;
            truncate_file(&file, log.bytes).map(|()| events)
        };
        // A finished run has nothing more to log, and its log is the user's to move.
        let is_finished = earlier.as_ref().is_some_and(|it| it.is_finished);
        let events = (!is_finished).then(open).transpose().map_err(Error::file("write", &file))?;
        Ok(Self {
            path: path.to_owned(),
            _lock: lock,
            first_home: timeline.map(|timeline| timeline.first_home),
            inputs: inputs(path),
            state: Mutex::new(Writing { events, log, checkpointed: Instant::now(), earlier }),
        })
    }

    fn state(&self) -> MutexGuard<'_, Writing> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
