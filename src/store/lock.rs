//! The lock that keeps a run directory or a guard's state to one user at a time.

use std::fs::{File, TryLockError};
use std::path::Path;

use crate::Error;
use crate::format::RUN_LOCK;

/// Held until it is dropped or the process ends, however it does.
pub(crate) struct DirectoryLock(File);

impl DirectoryLock {
    pub(super) fn acquire(directory: &Path) -> Result<Self, Error> {
        let path = directory.join(RUN_LOCK);
        // Windows cannot lock a file that was opened only to append.
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let file = file.map_err(Error::file("create", &path))?;
        match file.try_lock() {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::WouldBlock) => Err(Error::Usage(format!(
                "{} is in use by another run or guard; wait for that, or stop it",
                directory.display()
            ))),
            Err(TryLockError::Error(error)) => {
                Err(Error::System(format!("lock {} (use a file system with locks)", path.display()), error))
            }
        }
    }
}

/// Closing the file would not release the lock while a forked child has a copy of the descriptor.
impl Drop for DirectoryLock {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
