//! The state of live homes, in a SQLite database with a record for each.
//!
//! Changes are gathered in a batch, and a thread of its own compresses them and writes each batch whole.
//! So whoever makes changes does not wait for the disk.

mod database;
mod files;
mod record;

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::JoinHandle;
use std::time::Duration;

use rusqlite::ErrorCode;

use self::database::Database;
use self::files::{InUseLocks, check_version, open_database};
pub(crate) use self::files::{back_up_state, lock_for_a_guard, remove_state};
use self::record::{Rows, compress, expand};
use super::v2::{self, Part};
use super::{STATE, v1};
use crate::{Error, Problem};

/// Each of a stream's last lines is remembered, up to this many.
pub(crate) const REMEMBERED_LINES: u64 = 10_000_000;
/// With this many homes waiting to be compressed, whoever brings another does that itself.
const MAX_BACKLOG: usize = 8;
/// How long an erasure waits for other readers of the database. No save is written meanwhile.
const READER_TIMEOUT: Duration = Duration::from_secs(2);

/// What a line of a stream is known by: a time, which keeps the table nearly in order, and a hash.
pub(crate) type LineKey = (i64, u64);

/// A home that becomes rows on whichever thread needs them first.
type LazyRows = LazyLock<Rows, Box<dyn FnOnce() -> Rows + Send>>;

pub(crate) struct State {
    /// `None` for a temporary one.
    path: Option<PathBuf>,
    /// Declared before the connections, since the last of those can remove the log only once these are released.
    in_use_locks: Option<InUseLocks>,
    /// The fleet's scope as version 2 left it.
    old_fleet_scope: v2::Scope,
    reader: Arc<Mutex<Database>>,
    /// The writer's connection, which alone sees what is not committed yet.
    database: Arc<Mutex<Database>>,
    has_uncommitted_homes: bool,
    gathered: Batch,
    being_written: Option<Arc<Batch>>,
    backlog: Arc<AtomicUsize>,
    outcomes: Receiver<io::Result<()>>,
    /// `None` only while it is being dropped.
    writer: Option<(Sender<Job>, JoinHandle<()>)>,
}

#[derive(Default)]
struct Batch {
    /// `None` removes one.
    homes: BTreeMap<u64, Option<Arc<LazyRows>>>,
    results: Vec<(u64, Vec<u8>)>,
    parts: BTreeMap<&'static str, Vec<u8>>,
    /// Each with its place in the input.
    lines: Vec<(LineKey, u64)>,
    /// A file that must be on disk first.
    log: Option<File>,
    /// The memory that it alone holds.
    memory_bytes: usize,
    commits: bool,
}

enum Job {
    Compress(Weak<LazyRows>),
    Write(Arc<Batch>),
    TruncateLog(Sender<Result<(), Error>>),
}

impl State {
    /// Opens or makes the state in `directory`, which the caller has locked.
    pub(crate) fn open(directory: &Path) -> Result<Self, Error> {
        let path = directory.join(STATE);
        let (writer, reader) = (open_database(directory)?, open_database(directory)?);
        let has_data = reader.has_data().map_err(|error| failure("open", Some(&path), error))?;
        let in_use_locks = InUseLocks::acquire(&path).map_err(Error::file("lock", &path))?;
        // A home may have been forgotten just before a crash. If a reader is in the way, a later checkpoint does this.
        let _ = writer.truncate_log(Duration::ZERO);
        let mut state = Self::start(Some(path), Arc::new(Mutex::new(reader)), Arc::new(Mutex::new(writer)))?;
        state.in_use_locks = Some(in_use_locks);
        state.old_fleet_scope =
            state.part::<v2::Version2Declarations>()?.map(|it| it.shared).unwrap_or_default();
        if has_data && state.part::<v2::Sums>()?.is_none() {
            return Err(state.create_damage_error("its `sums`", "the row is missing"));
        }
        Ok(state)
    }

    /// The error for a part of this state, such as `home 7`, that cannot be used.
    pub(crate) fn create_damage_error(&self, part: &str, cause: impl std::fmt::Display) -> Error {
        damaged(self.path.as_deref(), part, &cause)
    }

    /// A place for homes that do not fit in memory, and that need not outlive the process.
    pub(crate) fn scratch() -> Result<Self, Error> {
        let database =
            Arc::new(Mutex::new(Database::scratch().map_err(|error| failure("open", None, error))?));
        Self::start(None, Arc::clone(&database), database)
    }

    /// One home of the state in `directory`, if there is one. Another process may be using that.
    pub(super) fn peek(directory: &Path, id: u64) -> Result<Option<v2::Home>, Error> {
        let path = directory.join(STATE);
        if !path.exists() {
            return Ok(None);
        }
        let unreadable = |error| failure("read", Some(&path), error);
        let database = Database::open_to_read(&path).map_err(unreadable)?;
        check_version(&database, &path)?;
        let rows = database.home(id).map_err(unreadable)?;
        // Its callers use only the models, so the users need no migration.
        rows.map(|it| it.home(&v2::Scope::default()))
            .transpose()
            .map_err(|error| damaged(Some(&path), &format!("home {id}"), &error))
    }

    /// The home as it was last put, written or not.
    pub(crate) fn home(&self, id: u64) -> Result<Option<v2::Home>, Error> {
        let rows = match self.batches().find_map(|batch| batch.homes.get(&id)) {
            Some(unwritten) => unwritten.as_ref().map(|rows| Rows::clone(rows)),
            None => {
                let database = if self.has_uncommitted_homes { &self.database } else { &self.reader };
                let (database, to_error) =
                    (locked(database), |error| failure("read", self.path.as_deref(), error));
                let rows = database.home(id).map_err(to_error)?;
                if rows.is_none() && database.has_any_row(id).map_err(to_error)? {
                    return Err(self.create_damage_error(&format!("home {id}"), "one of its rows is missing"));
                }
                rows
            }
        };
        let home = rows.map(|rows| rows.home(&self.old_fleet_scope)).transpose();
        home.map_err(|error| self.create_damage_error(&format!("home {id}"), error))
    }

    /// Like the three that follow, it reads only what has been written.
    pub(crate) fn ids(&self) -> Result<Vec<u64>, Error> {
        self.read(Database::ids)
    }

    pub(crate) fn part<T: Part>(&self) -> Result<Option<T>, Error> {
        let part = self.read(|database| database.part(T::NAME))?.map(|bytes| expand(&bytes)).transpose();
        part.map_err(|error| damaged(self.path.as_deref(), &format!("its `{}`", T::NAME), &error))
    }

    /// What came of ending a home's run, unless the home has changed since. It can be worked out again.
    pub(crate) fn result(&self, id: u64) -> Result<Option<v1::Totals>, Error> {
        Ok(self.read(|database| database.result(id))?.and_then(|bytes| expand(&bytes).ok()))
    }

    pub(crate) fn place_of(&self, line: LineKey) -> Result<Option<u64>, Error> {
        self.read(|database| database.place_of(line))
    }

    pub(crate) fn put_home(&mut self, id: u64, home: v2::Home) {
        let rows: Arc<LazyRows> = Arc::new(LazyLock::new(Box::new(|| Rows::of(home))));
        if self.is_behind() {
            LazyLock::force(&rows);
        } else {
            self.backlog.fetch_add(1, Ordering::Relaxed);
            self.send(Job::Compress(Arc::downgrade(&rows)));
        }
        self.gathered.homes.insert(id, Some(rows));
    }

    pub(crate) fn remove_home(&mut self, id: u64) {
        self.gathered.homes.insert(id, None);
    }

    /// Erases old versions of the committed rows from the disk, and sends the outcome to `reply`.
    pub(crate) fn erase_old_rows(&self, reply: Sender<Result<(), Error>>) {
        self.send(Job::TruncateLog(reply));
    }

    pub(crate) fn put_part<T: Part>(&mut self, part: &T) {
        self.gathered.parts.insert(T::NAME, compress(part));
    }

    pub(crate) fn put_result(&mut self, id: u64, totals: &v1::Totals) {
        self.gathered.results.push((id, compress(totals)));
    }

    /// Puts a stream's `lines`, to be written after its event `log` has been.
    pub(crate) fn put_lines(&mut self, lines: Vec<(LineKey, u64)>, log: Option<File>) {
        self.gathered.lines.extend(lines);
        self.gathered.log = log;
    }

    /// Takes note that a home has left memory. Until it is written, its rows still take this `memory_bytes` there.
    pub(crate) fn note_that_it_left(&mut self, id: u64, memory_bytes: usize) {
        if self.batches().any(|batch| batch.homes.contains_key(&id)) {
            self.gathered.memory_bytes += memory_bytes;
        }
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        self.batches().map(|batch| batch.memory_bytes).sum()
    }

    /// Whether putting another home would mean compressing it on this thread.
    pub(crate) fn is_behind(&self) -> bool {
        self.backlog.load(Ordering::Relaxed) >= MAX_BACKLOG
    }

    /// Begins to write all that has been put. The outcome of the last write must have been taken.
    ///
    /// Unless it `commits`, that counts only with a later write that does, and is lost if any fails until then.
    pub(crate) fn begin_writing(&mut self, commits: bool) {
        self.has_uncommitted_homes |= !commits;
        let batch = Arc::new(Batch { commits, ..std::mem::take(&mut self.gathered) });
        self.send(Job::Write(Arc::clone(&batch)));
        assert!(self.being_written.replace(batch).is_none(), "one batch is written at a time");
    }

    /// How the write has gone, if it is over. What a failed one held is written with the next.
    pub(crate) fn outcome(&mut self, waits: bool) -> Option<Result<(), Error>> {
        self.being_written.as_ref()?;
        let outcome = match waits {
            true => self.outcomes.recv().expect("the writer outlives its batches"),
            false => self.outcomes.try_recv().ok()?,
        };
        let batch = self.being_written.take().and_then(Arc::into_inner)?;
        self.has_uncommitted_homes &= !batch.commits;
        if outcome.is_err() {
            self.gathered.put_after(batch);
        }
        Some(outcome.map_err(|error| Error::System(format!("save {}", name(self.path.as_deref())), error)))
    }

    /// Writes all that has been put, and waits for that.
    pub(crate) fn write_now(&mut self) -> Result<(), Error> {
        self.outcome(true).transpose()?;
        self.begin_writing(true);
        self.outcome(true).transpose().map(drop)
    }

    fn start(
        path: Option<PathBuf>,
        reader: Arc<Mutex<Database>>,
        database: Arc<Mutex<Database>>,
    ) -> Result<Self, Error> {
        let ((send, jobs), (report, outcomes)) = (mpsc::channel(), mpsc::channel());
        let backlog = Arc::new(AtomicUsize::new(0));
        let (left_to_do, to_write) = (Arc::clone(&backlog), Arc::clone(&database));
        let thread = std::thread::Builder::new()
            .name("state".to_owned())
            .spawn(move || write(&jobs, &to_write, &left_to_do, &report))
            .map_err(|error| Error::System("start a thread".to_owned(), error))?;
        let writer = Some((send, thread));
        Ok(Self {
            path,
            in_use_locks: None,
            old_fleet_scope: v2::Scope::default(),
            reader,
            database,
            has_uncommitted_homes: false,
            gathered: Batch::default(),
            being_written: None,
            backlog,
            outcomes,
            writer,
        })
    }

    /// Those that are not in the database yet, the newest first.
    fn batches(&self) -> impl Iterator<Item = &Batch> {
        [&self.gathered].into_iter().chain(self.being_written.as_deref())
    }

    fn read<T>(&self, query: impl FnOnce(&Database) -> rusqlite::Result<T>) -> Result<T, Error> {
        query(&locked(&self.reader)).map_err(|error| failure("read", self.path.as_deref(), error))
    }

    fn send(&self, job: Job) {
        let sent = self.writer.as_ref().map(|(jobs, _)| jobs.send(job));
        sent.and_then(Result::ok).expect("the writer runs until it is dropped");
    }
}

/// The database must be closed before its lock is let go.
impl Drop for State {
    fn drop(&mut self) {
        if let Some((jobs, thread)) = self.writer.take() {
            drop(jobs);
            let _ = thread.join();
        }
    }
}

impl Batch {
    fn put_after(&mut self, earlier: Self) {
        let later = std::mem::replace(self, earlier);
        self.homes.extend(later.homes);
        self.results.extend(later.results);
        self.parts.extend(later.parts);
        self.lines.extend(later.lines);
        self.memory_bytes += later.memory_bytes;
    }
}

/// The writer's thread.
fn write(
    jobs: &Receiver<Job>,
    database: &Mutex<Database>,
    backlog: &AtomicUsize,
    report: &Sender<io::Result<()>>,
) {
    for job in jobs {
        match job {
            Job::Compress(rows) => {
                // It is gone if the home has been put again since.
                if let Some(rows) = rows.upgrade() {
                    LazyLock::force(&rows);
                }
                backlog.fetch_sub(1, Ordering::Relaxed);
            }
            Job::Write(batch) => {
                let synced = batch.log.as_ref().map_or(Ok(()), File::sync_data);
                let outcome = synced.and_then(|()| locked(database).write(&batch).map_err(io::Error::other));
                drop(batch);
                let _ = report.send(outcome);
            }
            Job::TruncateLog(reply) => {
                let action = "erase the home from the write-ahead log; call `forget` again";
                let outcome = locked(database).truncate_log(READER_TIMEOUT);
                let _ = reply
                    .send(outcome.map_err(|error| Error::System(action.to_owned(), io::Error::other(error))));
            }
        }
    }
}

fn locked(database: &Mutex<Database>) -> MutexGuard<'_, Database> {
    database.lock().unwrap_or_else(PoisonError::into_inner)
}

fn name(path: Option<&Path>) -> String {
    path.map_or("idle homes in a temporary file".to_owned(), |path| path.display().to_string())
}

fn failure(verb: &str, path: Option<&Path>, error: rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => damaged(path, "the state", &error),
        _ => Error::System(format!("{verb} {}", name(path)), io::Error::other(error)),
    }
}

fn damaged(path: Option<&Path>, what: &str, error: &impl std::fmt::Display) -> Error {
    let (cause, remedy) =
        (format!("{what} cannot be read: {error}"), "restore a backup, or begin in a new folder");
    Problem::new(path.unwrap_or(Path::new("-")), None, cause, remedy).into()
}
