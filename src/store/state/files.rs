//! The files of a state: creating them, noticing that they are lost, and protecting them from a second SQLite.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use super::database::{self, Database};
use super::{damaged, failure};
use crate::format::filesystem::{
    create_private_directory, create_private_file, sync_file, sync_parent_directory,
};
use crate::store::{DirectoryLock, PLAN, STATE};
use crate::{Error, Problem};

/// An empty file that shows that the directory has had a database, so that a lost one is not replaced by a new one.
const MARKER: &str = "state.created";

/// Creates and locks the directory of an embedded guard's state.
pub(crate) fn lock_for_a_guard(directory: &Path) -> Result<DirectoryLock, Error> {
    create_private_directory(directory).map_err(Error::file("create", directory))?;
    if directory.join(PLAN).exists() {
        return Err(Error::Usage(format!(
            "{} holds a run; give the guard a folder of its own",
            directory.display()
        )));
    }
    DirectoryLock::acquire(directory)
}

/// Copies the state in `directory`, which may be in use, to a new directory that a guard can open.
pub(crate) fn back_up_state(directory: &Path, target_directory: &Path) -> Result<(), Error> {
    create_private_directory(target_directory).map_err(Error::file("create", target_directory))?;
    if fs::read_dir(target_directory).map_err(Error::file("list", target_directory))?.next().is_some() {
        let target = target_directory.display();
        return Err(Error::Usage(format!(
            "{target} is not empty, and is never overwritten; name a new directory"
        )));
    }
    let source = directory.join(STATE);
    // With the marker first, a backup that is cut short is refused, and not opened as an empty state.
    create_marker(target_directory)?;
    install_database(&target_directory.join(STATE), |draft| Database::open(&source)?.copy_to(draft))
        .inspect_err(|_| drop(fs::remove_file(target_directory.join(MARKER))))
}

/// Opens the database in `directory`, at the current version. It is created only if there has never been one.
pub(super) fn open_database(directory: &Path) -> Result<Database, Error> {
    let path = directory.join(STATE);
    if !path.exists() {
        if directory.join(MARKER).exists() || directory.join(format!("{STATE}-wal")).exists() {
            return Err(damaged(Some(&path), "the state", &"the file is missing"));
        }
        install_database(&path, |draft| Database::open(draft)?.migrate())?;
    }
    // SQLite would take an empty file for a new database, and delete its write-ahead log.
    if path.metadata().map_err(Error::file("open", &path))?.len() <= 1 {
        return Err(damaged(Some(&path), "the state", &"the file is empty"));
    }
    let to_error = |error| failure("open", Some(&path), error);
    let database = Database::open(&path).map_err(to_error)?;
    check_version(&database, &path)?;
    database.make_durable().and_then(|()| database.migrate()).map_err(to_error)?;
    create_marker(directory).map(|()| database)
}

/// Removes the state in `directory`, once it has been closed.
pub(crate) fn remove_state(directory: &Path) {
    for name in [MARKER, STATE] {
        let _ = fs::remove_file(directory.join(name));
    }
}

pub(super) fn check_version(database: &Database, path: &Path) -> Result<(), Error> {
    match database.version().map_err(|error| failure("open", Some(path), error))? {
        0 => Err(damaged(Some(path), "the state", &"it has no tables")),
        version if version > database::VERSION => {
            let cause = format!("it is of version {version}, which needs a later Dollhouse");
            Err(Problem::new(path, None, cause, "use the release that wrote it").into())
        }
        _ => Ok(()),
    }
}

fn create_marker(directory: &Path) -> Result<(), Error> {
    let path = directory.join(MARKER);
    if path.exists() {
        return Ok(());
    }
    create_private_file(&path)
        .and_then(|_| sync_parent_directory(&path))
        .map_err(Error::file("create", &path))
}

/// Lets `fill` write a database in an empty draft file, and then renames that to `path`.
fn install_database(path: &Path, fill: impl FnOnce(&Path) -> rusqlite::Result<()>) -> Result<(), Error> {
    let draft = path.with_added_extension("partial");
    let install = || {
        create_private_file(&draft)?;
        fill(&draft).map_err(io::Error::other)?;
        sync_file(&draft)?;
        fs::rename(&draft, path)?;
        sync_parent_directory(path)
    };
    install().inspect_err(|_| drop(fs::remove_file(&draft))).map_err(Error::file("create", path))
}

/// Shows any other SQLite library in this process, such as Python's, that the database is in use.
///
/// SQLite relies on POSIX locks. Those of one process never conflict, and closing any descriptor of the file drops them
/// all. So the other library would reset the shared index when it opens the file, and delete the write-ahead log when it
/// closes it. Open file description locks on the same bytes have neither flaw.
pub(super) struct InUseLocks(Vec<File>);

impl InUseLocks {
    /// The database at `path` must be open in WAL mode. See <https://sqlite.org/walformat.html> for the offsets.
    #[cfg(target_os = "linux")]
    pub(super) fn acquire(path: &Path) -> io::Result<Self> {
        const SHARED_LOCK_OFFSET: u32 = 0x4000_0002;
        const INDEX_IN_USE_OFFSET: u32 = 128;
        let index_path = path.with_file_name(format!("{STATE}-shm"));
        let lock = |(path, offset): (&Path, u32)| {
            let file = File::open(path)?;
            set_lock(&file, nix::libc::F_RDLCK, offset, 1).map(|()| file)
        };
        let targets = [(path, SHARED_LOCK_OFFSET), (&index_path, INDEX_IN_USE_OFFSET)];
        targets.into_iter().map(lock).collect::<io::Result<_>>().map(Self)
    }

    #[cfg(not(target_os = "linux"))]
    pub(super) fn acquire(_path: &Path) -> io::Result<Self> {
        Ok(Self(Vec::new()))
    }
}

/// A forked child shares the descriptions, so closing the files would not release the locks.
#[cfg(target_os = "linux")]
impl Drop for InUseLocks {
    fn drop(&mut self) {
        for file in &self.0 {
            let _ = set_lock(file, nix::libc::F_UNLCK, 0, 0);
        }
    }
}

/// A `length` of 0 reaches to the end of the file.
#[cfg(target_os = "linux")]
fn set_lock(file: &File, lock_type: i32, offset: u32, length: u32) -> io::Result<()> {
    let range = nix::libc::flock {
        l_type: lock_type as _,
        l_whence: nix::libc::SEEK_SET as _,
        l_start: offset as _,
        l_len: length as _,
        l_pid: 0,
    };
    nix::fcntl::fcntl(file, nix::fcntl::FcntlArg::F_OFD_SETLKW(&range)).map(drop).map_err(Into::into)
}
