//! Opens a recorder's database without changing anything, also while Home Assistant writes to it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension};

use crate::{Error, Problem};

const FILE: &str = "home-assistant_v2.db";
const MAGIC: &[u8; 16] = b"SQLite format 3\0";
/// Before this, entities and contexts were in other columns.
const OLDEST_SCHEMA: i64 = 38;
const NEWEST_SCHEMA: i64 = 53;

/// It shows the moment at which it was opened, however long it is read.
pub(super) struct Database {
    pub(super) connection: Connection,
    path: PathBuf,
    schema: i64,
}

/// Why reading stopped.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
    #[error("{0}")]
    Limit(String),
    #[error(transparent)]
    Stopped(#[from] Error),
}

/// The file that is read for `path`: the recorder's database in a folder, and else the file itself.
pub(crate) fn database_in(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(FILE) } else { path.to_owned() }
}

/// Whether it is a configuration folder.
pub(in crate::logs) fn is_its_folder(folder: &Path) -> bool {
    [FILE, ".storage/core.config", ".storage/core.entity_registry"]
        .iter()
        .any(|name| folder.join(name).exists())
}

pub(in crate::logs) fn is_a_database(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    // A pipe would lose what was read of it.
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && &start == MAGIC
}

impl Database {
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let real_path = path.canonicalize().map_err(|_| missing(path))?;
        let mut journal = real_path.clone().into_os_string();
        journal.push("-wal");
        // With no journal nobody has it open. SQLite would then make files beside it, which Home Assistant may not own.
        let mode = if Path::new(&journal).exists() { "mode=ro" } else { "immutable=1" };
        let name = percent_encode(real_path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let flags =
            OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(format!("file:{name}?{mode}"), flags)
            .map_err(|error| unreadable(path, &error, NEWEST_SCHEMA))?;
        let mut database = Self { connection, path: path.to_owned(), schema: NEWEST_SCHEMA };
        match database.begin().map_err(|error| database.error(error.into()))? {
            Some(schema @ OLDEST_SCHEMA..) => database.schema = schema,
            Some(schema) => {
                let cause = format!(
                    "the recorder's schema is version {schema}, and the oldest that can be read is {OLDEST_SCHEMA}"
                );
                let remedy = "open it once with Home Assistant 2023.4 or later, or use a history download";
                return Err(Problem::new(path, None, cause, remedy).into());
            }
            None => {
                let cause =
                    "this is not Home Assistant's recorder, since it does not give its schema's version";
                let remedy =
                    format!("give {FILE}, with its -wal file if it has one; export any other as CSV");
                return Err(Problem::new(path, None, cause, remedy).into());
            }
        }
        Ok(database)
    }

    /// A word of caution, if its schema is newer than any that is known.
    pub(super) fn note(&self) -> Option<String> {
        (self.schema > NEWEST_SCHEMA).then(|| {
            format!(
                "its schema, version {}, is newer than {NEWEST_SCHEMA}, and was read as that is",
                self.schema
            )
        })
    }

    pub(super) fn has_table(&self, name: &str) -> rusqlite::Result<bool> {
        self.connection
            .prepare("SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?")?
            .exists([name])
    }

    pub(super) fn error(&self, failure: Failure) -> Error {
        match failure {
            Failure::Database(error) => unreadable(&self.path, &error, self.schema),
            Failure::Limit(cause) => Problem::new(
                &self.path,
                None,
                cause,
                "have the recorder exclude what is of no use, or keep fewer days",
            )
            .into(),
            Failure::Stopped(error) => error,
        }
    }

    /// The version of its schema. Nothing, if it is no recorder's.
    fn begin(&self) -> rusqlite::Result<Option<i64>> {
        self.connection.execute_batch("BEGIN")?;
        if !self.has_table("schema_changes")? {
            return Ok(None);
        }
        let last = "SELECT schema_version FROM schema_changes ORDER BY rowid DESC LIMIT 1";
        self.connection.query_row(last, [], |row| row.get(0)).optional()
    }
}

fn missing(path: &Path) -> Problem {
    let folder = path.parent().unwrap_or(path);
    let (cause, remedy) = if is_its_folder(folder) {
        (
            format!("this configuration folder has no {FILE}"),
            "if the recorder has a `db_url`, name that file; for MariaDB or PostgreSQL, save the Activity download here and name it",
        )
    } else {
        (
            format!("this is a folder, and has no {FILE}"),
            "name a log or a trace in it, or give Home Assistant's configuration folder",
        )
    };
    Problem::new(folder, None, cause, remedy)
}

fn unreadable(path: &Path, error: &rusqlite::Error, schema: i64) -> Error {
    let (cause, remedy) = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => (
            "the database is damaged, or was cut short".to_owned(),
            "copy it again while Home Assistant is stopped, or name it where it is",
        ),
        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => (
            "the database cannot be opened".to_owned(),
            "check its permissions and those of its -wal and -shm files, or copy all three to a folder of your own",
        ),
        Some(ErrorCode::DatabaseBusy) => ("the database is locked".to_owned(), "try again in a while"),
        _ if schema > NEWEST_SCHEMA => (
            format!("the recorder's schema is version {schema}, and differs too much from {NEWEST_SCHEMA}"),
            "use the Activity download, or a newer Dollhouse",
        ),
        _ => ("the database is not as a recorder's should be".to_owned(), "use the Activity download"),
    };
    // The query would only confuse.
    let detail =
        if let rusqlite::Error::SqlInputError { msg, .. } = error { msg.clone() } else { error.to_string() };
    Problem::new(path, None, format!("{cause} ({detail:.200})"), remedy).into()
}
