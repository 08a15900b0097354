//! A checkpoint's file: a line with its version and checksum, and a line with the totals so far.
//!
//! A simulation's holds finished homes only. A home's life is a function of its seed, so one that was
//! in progress is simply run again. A stream's holds its result when it last stopped, and in version 1 its state too.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{CHECKPOINTS, EVENTS, PLAN, Plan, SCENARIO, field_by_field, migrate, v1, write_whole};
use crate::store::Storable;
use crate::words::shell_word;
use crate::{Error, Problem};

/// The version that is written, and the newest that is read.
const VERSION: u32 = 2;

pub(crate) struct Checkpoint {
    pub(crate) is_finished: bool,
    /// The event log of these homes. What follows that is dropped on resuming.
    pub(crate) log: LogMark,
    pub(crate) totals: v1::Totals,
    /// The third line of a stream's, in version 1.
    pub(super) stream: Option<Vec<u8>>,
}

/// The length and the hash of the start of the event log.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct LogMark {
    pub(crate) bytes: u64,
    hash: u64,
}

field_by_field!(LogMark => v1::LogMark { bytes, hash });

impl LogMark {
    pub(super) fn after(self, line: &[u8]) -> Self {
        Self { bytes: self.bytes + line.len() as u64 + 1, hash: xxh3_64_with_seed(line, self.hash) }
    }

    /// Of the log as it is now, up to `bytes`.
    pub(super) fn of(directory: &Path, bytes: u64) -> Self {
        let log = File::open(directory.join(EVENTS)).into_iter();
        let lines = log.flat_map(|log| BufReader::new(log.take(bytes)).split(b'\n').map_while(Result::ok));
        lines.fold(Self::default(), |mark, line| mark.after(&line))
    }

    pub(crate) fn is_met_in(self, directory: &Path) -> bool {
        let length = directory.join(EVENTS).metadata().map_or(0, |log| log.len());
        length >= self.bytes && Self::of(directory, self.bytes) == self
    }
}

impl Checkpoint {
    /// Writes it after the others, and keeps only the one before. It is tied to these `inputs`.
    pub(super) fn write(self, directory: &Path, inputs: u64) -> Result<(), Error> {
        let Self { is_finished, log, totals, .. } = self;
        let progress = v1::Progress { is_finished, inputs, log: log.store(), totals };
        let progress = serde_json::to_vec(&progress).expect("totals have only text for keys");
        let header = v1::CheckpointHeader { version: VERSION, checksum: checksum(&progress) };
        let header = format!("{}\n", serde_json::json!(header));
        let earlier = files(directory);
        let number = earlier.first().map_or(1, |(number, _)| number + 1);
        let file = directory.join(CHECKPOINTS).join(format!("{number}.checkpoint"));
        write_whole(&file, &[header.as_bytes(), &progress, b"\n"])?;
        for (_, file) in earlier.iter().skip(1) {
            std::fs::remove_file(file).map_err(Error::file("remove", file))?;
        }
        Ok(())
    }

    /// The newest that is sound, if any is, with a note for each that was passed over.
    pub(super) fn newest(directory: &Path) -> Result<(Option<Self>, Vec<String>), Error> {
        let mut notes = Vec::new();
        for (_, file) in files(directory) {
            let fault = match Self::read(directory, &file)? {
                // A finished run's result, and all that a stream has learned, stand even if the log has been moved.
                Some(it) if it.is_finished || it.stream.is_some() || it.log.is_met_in(directory) => {
                    return Ok((Some(it), notes));
                }
                Some(_) => "does not match the event log",
                None => "is damaged",
            };
            notes.push(format!("{} {fault}; falling back to the one before", file.display()));
        }
        if !notes.is_empty() {
            notes.push("no sound checkpoint is left, so the run starts over".to_owned());
        }
        Ok((None, notes))
    }

    /// The checkpoint that a run ended with.
    pub(crate) fn of_finished_run(directory: &Path, plan: &Plan) -> Result<Self, Error> {
        if let Some(checkpoint) = Self::newest(directory)?.0.filter(|it| it.is_finished) {
            return Ok(checkpoint);
        }
        let remedy = if plan.is_a_stream() {
            "a stream has a result once it has been stopped with Ctrl-C or SIGTERM".to_owned()
        } else {
            format!(
                "finish it with `dollhouse run --resume {}`, or if `merge` made it, merge again",
                shell_word(directory)
            )
        };
        Err(Problem::new(
            directory,
            None,
            "this run has not finished, or its last checkpoint is damaged",
            remedy,
        )
        .into())
    }

    /// Nothing, if it is damaged.
    fn read(directory: &Path, file: &Path) -> Result<Option<Self>, Error> {
        let mut bytes = std::fs::read(file).map_err(Error::file("read", file))?;
        let mut breaks = memchr::memchr_iter(b'\n', &bytes);
        let [start, end] = [(); 2].map(|()| breaks.next().unwrap_or(bytes.len()));
        let Ok(v1::CheckpointHeader { version, checksum: sum }) = super::from_json(&bytes[..start]) else {
            return Ok(None);
        };
        if version > VERSION {
            let file = file.display();
            return Err(Error::Usage(format!(
                "{file} is of version {version}, which needs a later Dollhouse"
            )));
        }
        // Only now, since a later version may have another kind of checksum, and is not damaged for that.
        if version == 0 || sum != checksum(bytes[start..].trim_ascii()) {
            return Ok(None);
        }
        // It is whole, so starting over would throw away what another release can read.
        let foreign = |error| {
            Problem::new(file, None, format!("it cannot be read: {error}"), "use the release that wrote it")
        };
        let progress: v1::Progress = super::from_json(&bytes[start..end]).map_err(foreign)?;
        if progress.inputs != inputs(directory) {
            let cause = format!("{PLAN} or {SCENARIO} has been changed since the run began");
            return Err(Problem::new(directory, None, cause, "put it back, or begin another run").into());
        }
        bytes.drain(..end);
        let stream = Some(bytes).filter(|it| !it.trim_ascii().is_empty());
        let v1::Progress { is_finished, log, mut totals, .. } = progress;
        if version == 1 {
            migrate::totals(&mut totals);
        }
        Ok(Some(Self { is_finished, log: Storable::restore(log), totals, stream }))
    }
}

/// A hash of the run's inputs, which must not change under it.
pub(super) fn inputs(directory: &Path) -> u64 {
    let hash = |seed, file| xxh3_64_with_seed(&std::fs::read(directory.join(file)).unwrap_or_default(), seed);
    [PLAN, SCENARIO].into_iter().fold(0, hash)
}

fn checksum(body: &[u8]) -> String {
    format!("{:016x}", xxh3_64(body))
}

/// With their numbers, the newest first.
fn files(directory: &Path) -> Vec<(u64, PathBuf)> {
    let entries = std::fs::read_dir(directory.join(CHECKPOINTS)).into_iter().flatten().flatten();
    let numbered =
        |file: PathBuf| Some((file.file_name()?.to_str()?.strip_suffix(".checkpoint")?.parse().ok()?, file));
    let mut files: Vec<(u64, PathBuf)> = entries.filter_map(|entry| numbered(entry.path())).collect();
    files.sort_by_key(|&(number, _)| std::cmp::Reverse(number));
    files
}
