//! The file behind an embedded guard's trace, which other programs may rotate while the guard appends to it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::parse::home_of;
use crate::Error;
use crate::assembly::HomeId;
use crate::format::filesystem::{private_file_options, truncate_file};
use crate::format::lines::MAX_LINE_BYTES;

pub(super) struct AppendedFile {
    handle: Handle,
    /// The offset after the last write. `None` for a pipe or a device, which cannot be rotated.
    end_offset: Option<u64>,
}

/// Overwrites one home's lines in the part of a trace that existed when this was made.
pub(crate) struct TraceEraser {
    path: PathBuf,
    file: File,
    length: u64,
}

impl AppendedFile {
    /// Removes a last line that a crash cut short.
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let mut file = private_file_options().read(true).append(true).open(path)?;
        let (metadata, mut end_offset) = (file.metadata()?, None);
        if metadata.is_file() {
            let (mut length, mut tail) = (metadata.len(), Vec::new());
            let start = file.seek(SeekFrom::Start(length.saturating_sub(MAX_LINE_BYTES as u64)))?;
            (&file).take(length - start).read_to_end(&mut tail)?;
            let last_line_index = memchr::memrchr(b'\n', &tail).map_or(0, |index| index + 1);
            if tail.get(last_line_index) == Some(&b'{') {
                length = start + last_line_index as u64;
                truncate_file(path, length)?;
            }
            end_offset = Some(length);
        }
        Ok(Self { handle: Handle::from_file(file)?, end_offset })
    }

    /// Appends `lines`, unless the file has been renamed, removed or truncated. Returns whether it did.
    ///
    /// Truncation is detected from the offset after the write, since a check before it would race with `copytruncate`.
    pub(super) fn append_unless_rotated(&mut self, path: &Path, lines: &[u8]) -> io::Result<bool> {
        let Some(previous_end) = self.end_offset else {
            return self.handle.as_file().write_all(lines).map(|()| true);
        };
        if !Handle::from_path(path).is_ok_and(|current| current == self.handle) {
            return Ok(false);
        }
        let mut file = self.handle.as_file();
        file.write_all(lines)?;
        let end = file.stream_position()?;
        let start = end.saturating_sub(lines.len() as u64);
        if start < previous_end {
            return truncate_file(path, start).map(|()| false);
        }
        self.end_offset = Some(end);
        Ok(true)
    }
}

impl TraceEraser {
    /// `None` if `path` is not a regular file.
    pub(crate) fn open(path: &Path) -> Result<Option<Self>, Error> {
        let open = || {
            let file = File::options().read(true).write(true).open(path)?;
            Ok(Self { path: path.to_owned(), length: file.metadata()?.len(), file })
        };
        path.is_file().then(open).transpose().map_err(Error::file("erase lines in", path))
    }

    /// Replaces each line of `home` with a padded `{}`. No offset changes, so appending and `tail -F` are undisturbed.
    pub(crate) fn erase_home(self, home: &HomeId) -> Result<(), Error> {
        self.overwrite_lines(home).map_err(Error::file("erase lines in", &self.path))
    }

    fn overwrite_lines(&self, home: &HomeId) -> io::Result<()> {
        let mut reader = BufReader::with_capacity(1 << 20, (&self.file).take(self.length));
        let (mut line, mut offset, mut ranges) = (Vec::new(), 0, Vec::new());
        let spelling = serde_json::to_vec(home)?;
        let finder = memchr::memmem::Finder::new(&spelling);
        while reader.read_until(b'\n', &mut line)? > 0 {
            let is_match = finder.find(&line).is_some()
                && str::from_utf8(&line).is_ok_and(|text| home_of(text) == Some(home.number()));
            ranges.extend(is_match.then(|| (offset, line.trim_ascii_end().len())));
            offset += line.len() as u64;
            line.clear();
        }
        let mut file = &self.file;
        for (offset, length) in ranges {
            // Writing past the end of a file that has just been truncated would leave a hole of zeros.
            if offset + length as u64 <= file.metadata()?.len() {
                line.clear();
                line.extend(b"{}");
                line.resize(length, b' ');
                file.seek(SeekFrom::Start(offset))?;
                file.write_all(&line)?;
            }
        }
        file.sync_data()
    }
}
