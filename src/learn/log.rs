//! All that a user's learner logs, for the run directory to keep.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A learner is tried out before its run has a directory, and this much of what it logs then waits for one.
const MAX_HELD_BYTES: usize = 64 << 10;
/// A file of this size takes the place of the one before, whose name ends in `.1`, and a new one is begun.
const MAX_FILE_BYTES: u64 = 64 << 20;

/// One log for all the learners of a recipe, since many homes may share a process.
#[derive(Clone, Default)]
pub struct LearnerLog(Arc<Mutex<Kept>>);

#[derive(Default)]
struct Kept {
    held: Vec<u8>,
    path: Option<PathBuf>,
    /// Opened with the first line, so that a learner that logs nothing has no file. With its length.
    file: Option<(File, u64)>,
}

impl LearnerLog {
    /// Adds to it. A run must not depend on its log, so what cannot be written is dropped.
    pub fn write(&self, text: &[u8]) {
        let mut kept = self.lock();
        match kept.path.clone() {
            Some(path) => drop(kept.append(&path, text)),
            None if kept.held.len() < MAX_HELD_BYTES => kept.held.extend(text),
            None => {}
        }
    }

    /// Writes it to this file from now on, after whatever is there.
    pub(crate) fn keep_in(&self, path: &Path) {
        let mut kept = self.lock();
        let held = std::mem::take(&mut kept.held);
        kept.path = Some(path.to_owned());
        drop(kept.append(path, &held));
    }

    fn lock(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Kept {
    fn append(&mut self, path: &Path, text: &[u8]) -> io::Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        if self.file.take_if(|(_, length)| *length >= MAX_FILE_BYTES).is_some() {
            fs::rename(path, path.with_added_extension("1"))?;
        }
        let (file, length) = match &mut self.file {
            Some(open) => open,
            None => self
                .file
                .insert((File::options().append(true).create(true).open(path)?, path.metadata()?.len())),
        };
        *length += text.len() as u64;
        file.write_all(text)
    }
}
