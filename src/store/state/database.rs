//! The SQLite database: its tables, and every statement that is run on them.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rusqlite::{Connection, Error, OpenFlags, OptionalExtension, Result, ffi, params};

use super::record::Rows;
use super::{Batch, LineKey, REMEMBERED_LINES};

/// Of the tables, and of the JSON in `parts` and `results`. A home's record has a version of its own.
pub(super) const VERSION: u32 = 2;

/// The statements at index N take the tables from version N to the next.
///
/// `home_ids` is redundant on purpose: a home whose rows are damaged or missing must not pass for a new one.
const MIGRATIONS: [&str; VERSION as usize] = [
    "CREATE TABLE homes (id INTEGER PRIMARY KEY, version INTEGER NOT NULL, record BLOB NOT NULL, model BLOB NOT NULL);
     CREATE TABLE snapshots (home INTEGER PRIMARY KEY, pack BLOB NOT NULL);
     CREATE TABLE results (home INTEGER PRIMARY KEY, totals BLOB NOT NULL);
     CREATE TABLE parts (name TEXT PRIMARY KEY, value BLOB NOT NULL);
     CREATE TABLE lines (time INTEGER, hash INTEGER, place INTEGER NOT NULL, PRIMARY KEY (time, hash)) WITHOUT ROWID;",
    "CREATE TABLE home_ids (id INTEGER PRIMARY KEY);
     INSERT INTO home_ids SELECT id FROM homes UNION SELECT home FROM snapshots;
     INSERT INTO parts SELECT 'declarations-2', value FROM parts WHERE name = 'declarations';",
];
/// With a write-ahead log, homes are read while others are written. Deleted bytes are zeroed, for `forget`.
const DURABLE: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA journal_size_limit = 16000000;
    PRAGMA secure_delete = ON;
";
/// Old lines are dropped each time this many more have come.
const LINES_BETWEEN_THINNINGS: u64 = REMEMBERED_LINES / 10;
/// SQLite's default.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct Database(Connection);

impl Database {
    /// The file must exist. If it is empty, call [`Database::migrate`] next.
    pub(super) fn open(path: &Path) -> Result<Self> {
        Connection::open_with_flags(path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE).map(Self)
    }

    pub(super) fn make_durable(&self) -> Result<()> {
        self.0.execute_batch(DURABLE)
    }

    pub(super) fn open_to_read(path: &Path) -> Result<Self> {
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).map(Self)
    }

    /// One in a temporary file, which SQLite removes however the process ends.
    pub(super) fn scratch() -> Result<Self> {
        let database = Self(Connection::open("")?);
        database.0.execute_batch("PRAGMA secure_delete = ON")?;
        database.migrate().map(|()| database)
    }

    pub(super) fn version(&self) -> Result<u32> {
        self.0.pragma_query_value(None, "user_version", |row| row.get(0))
    }

    pub(super) fn home(&self, id: u64) -> Result<Option<Rows>> {
        let mut select = self.0.prepare_cached(
            "SELECT version, record, model, pack FROM homes JOIN snapshots ON home = id WHERE id = ?",
        )?;
        let rows = select.query_row([id.cast_signed()], |row| {
            let bytes = |column| -> Result<Arc<[u8]>> { Ok(row.get_ref(column)?.as_blob()?.into()) };
            Ok(Rows { version: row.get(0)?, record: bytes(1)?, model: bytes(2)?, snapshots: bytes(3)? })
        });
        rows.optional()
    }

    /// Whether any table has a row for this home.
    pub(super) fn has_any_row(&self, id: u64) -> Result<bool> {
        let mut select = self.0.prepare_cached(
            "SELECT ?1 IN (SELECT id FROM home_ids) OR ?1 IN (SELECT id FROM homes) OR ?1 IN (SELECT home FROM snapshots)",
        )?;
        select.query_row([id.cast_signed()], |row| row.get(0))
    }

    /// Whether a save has ever been committed.
    pub(super) fn has_data(&self) -> Result<bool> {
        self.0.query_row(
            "SELECT EXISTS (SELECT 1 FROM parts) OR EXISTS (SELECT 1 FROM home_ids)",
            [],
            |row| row.get(0),
        )
    }

    /// Writes a consistent copy to the empty file at `path`.
    pub(super) fn copy_to(&self, path: &Path) -> Result<()> {
        self.0.execute("VACUUM INTO CAST(? AS TEXT)", [path.as_os_str().as_encoded_bytes()]).map(drop)
    }

    /// Empties the write-ahead log, which holds earlier versions of rows. It fails if a reader still needs that log.
    pub(super) fn truncate_log(&self, timeout: Duration) -> Result<()> {
        self.0.busy_timeout(timeout)?;
        let is_busy = self.0.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
        self.0.busy_timeout(BUSY_TIMEOUT)?;
        let cause = || Some("another connection is reading the database".to_owned());
        if is_busy? { Err(Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_BUSY), cause())) } else { Ok(()) }
    }

    pub(super) fn ids(&self) -> Result<Vec<u64>> {
        self.0
            .prepare("SELECT id FROM home_ids")?
            .query_map([], |row| row.get(0).map(i64::cast_unsigned))?
            .collect()
    }

    pub(super) fn result(&self, id: u64) -> Result<Option<Vec<u8>>> {
        let mut select = self.0.prepare_cached("SELECT totals FROM results WHERE home = ?")?;
        select.query_row([id.cast_signed()], |row| row.get(0)).optional()
    }

    pub(super) fn part(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.0.query_row("SELECT value FROM parts WHERE name = ?", [name], |row| row.get(0)).optional()
    }

    pub(super) fn place_of(&self, (time, hash): LineKey) -> Result<Option<u64>> {
        let mut select = self.0.prepare_cached("SELECT place FROM lines WHERE time = ? AND hash = ?")?;
        select.query_row([time, hash.cast_signed()], |row| row.get(0).map(i64::cast_unsigned)).optional()
    }

    /// If it fails, all since the last commit is undone.
    pub(super) fn write(&self, batch: &Batch) -> Result<()> {
        let written = self.try_to_write(batch);
        if written.is_err() && !self.0.is_autocommit() {
            let _ = self.0.execute_batch("ROLLBACK");
        }
        written
    }

    fn try_to_write(&self, batch: &Batch) -> Result<()> {
        let connection = &self.0;
        if connection.is_autocommit() {
            connection.execute_batch("BEGIN")?;
        }
        for (&id, home) in &batch.homes {
            write_home(connection, id.cast_signed(), home.as_ref().map(|it| &***it))?;
        }
        for (id, totals) in &batch.results {
            connection
                .prepare_cached("REPLACE INTO results VALUES (?, ?)")?
                .execute((id.cast_signed(), totals))?;
        }
        for part in &batch.parts {
            connection.execute("REPLACE INTO parts VALUES (?, ?)", part)?;
        }
        write_lines(connection, &batch.lines)?;
        if batch.commits { connection.execute_batch("COMMIT") } else { Ok(()) }
    }

    /// Creates the tables, or brings them up to `VERSION`, in one transaction.
    pub(super) fn migrate(&self) -> Result<()> {
        match MIGRATIONS.get(self.version()? as usize..).unwrap_or_default() {
            [] => Ok(()),
            steps => self.0.execute_batch(&format!(
                "BEGIN; {} PRAGMA user_version = {VERSION}; COMMIT;",
                steps.concat()
            )),
        }
    }
}

/// With no `rows`, it removes the home.
fn write_home(connection: &Connection, id: i64, rows: Option<&Rows>) -> Result<()> {
    connection.prepare_cached("DELETE FROM results WHERE home = ?")?.execute([id])?;
    let Some(Rows { version, record, model, snapshots }) = rows else {
        connection.execute("DELETE FROM home_ids WHERE id = ?", [id])?;
        connection.execute("DELETE FROM homes WHERE id = ?", [id])?;
        return connection.execute("DELETE FROM snapshots WHERE home = ?", [id]).map(drop);
    };
    connection.prepare_cached("INSERT OR IGNORE INTO home_ids VALUES (?)")?.execute([id])?;
    let mut home = connection.prepare_cached("REPLACE INTO homes VALUES (?, ?, ?, ?)")?;
    home.execute(params![id, version, &record[..], &model[..]])?;
    let mut pack = connection.prepare_cached(
        "INSERT INTO snapshots VALUES (?, ?) ON CONFLICT DO UPDATE SET pack = excluded.pack WHERE pack != excluded.pack",
    )?;
    pack.execute(params![id, &snapshots[..]]).map(drop)
}

fn write_lines(connection: &Connection, lines: &[(LineKey, u64)]) -> Result<()> {
    let mut insert = connection.prepare_cached("INSERT OR IGNORE INTO lines VALUES (?, ?, ?)")?;
    for &((time, hash), place) in lines {
        insert.execute([time, hash.cast_signed(), place.cast_signed()])?;
    }
    match lines.iter().rfind(|(_, place)| place.is_multiple_of(LINES_BETWEEN_THINNINGS)) {
        Some(&(_, place)) if place > REMEMBERED_LINES => thin_lines(connection, place - REMEMBERED_LINES),
        _ => Ok(()),
    }
}

/// Of the lines before this place it keeps the very first, and one in 1,024 of the rest as landmarks.
fn thin_lines(connection: &Connection, before: u64) -> Result<()> {
    let thin = "DELETE FROM lines WHERE place >= 65536 AND place < ? AND hash % 1024 != 0";
    connection.execute(thin, [before.cast_signed()]).map(drop)
}
