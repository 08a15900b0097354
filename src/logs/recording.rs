//! Recorded cycles, be they a trace, a real home's log or a bandit's.

use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use jiff::tz::TimeZone;

use super::decisions::{DecisionLayout, Decisions};
use super::home_assistant::{database_in, is_a_database, is_its_folder, read_recorder};
use super::{Log, Naming, RoomMap, rows};
use crate::assembly::Entry;
use crate::format::{Account, Calendar, DateOrder, Lines, Record, TraceReader, has_extension};
use crate::{Error, Problem};

const LINES_FOR_A_TITLE: usize = 20;

/// What the user says of a recording, where it does not speak for itself.
#[derive(Clone, Default)]
pub(crate) struct Hints {
    pub(crate) columns: Vec<Naming>,
    pub(crate) rooms: RoomMap,
    pub(crate) dates: Option<DateOrder>,
    pub(crate) zone: Option<TimeZone>,
    /// How soon a person must undo an automation's act, for that to be a correction.
    pub(crate) undo_within: Option<Duration>,
    pub(crate) skips_bad_lines: bool,
    pub(crate) is_dsjson: bool,
    /// The worst reward and the best, in a log of decisions.
    pub(crate) reward_range: Option<[f64; 2]>,
    /// The arguments that gave these, for repeating the command.
    pub(crate) arguments: Vec<String>,
}

/// A faulty line of a trace gives an error, and reading can go on past it.
pub(crate) enum Recording {
    Trace(Box<TraceReader>),
    Log(Box<Log>),
    Decisions(Box<Decisions>),
}

impl Hints {
    pub(crate) fn calendar(&self) -> Calendar {
        Calendar::new(self.dates, self.zone.clone())
    }

    pub(crate) fn check_for_a_trace(&self) -> Result<(), Error> {
        let refusal = "standard input takes a trace; name a log of decisions as a file";
        if self.is_dsjson { Err(Error::Usage(refusal.to_owned())) } else { Ok(()) }
    }
}

impl Recording {
    /// Opens a file and tells its format from how it begins. `-` is a trace on standard input, and a folder is Home
    /// Assistant's.
    pub(crate) fn open(path: &Path, hints: &Hints) -> Result<Self, Error> {
        if path.is_dir() || is_a_database(path) {
            let database = database_in(path);
            return Ok(Self::Log(Box::new(Log::of(read_recorder(&database, hints)?, &database, hints)?)));
        }
        let mut lines = Lines::open(path)?;
        if path != Path::new("-") {
            let first = lines.look_ahead(LINES_FOR_A_TITLE)?;
            if first.is_empty() {
                return Err(
                    Problem::new(path, None, "the file is empty", "give a trace, or a home's log").into()
                );
            }
            let fault = |(line, cause, remedy)| Problem::new(path, Some(line), cause, remedy);
            if let Some(layout) = DecisionLayout::recognise(&first, hints).map_err(fault)? {
                return Ok(Self::Decisions(Box::new(Decisions::read(lines, layout, hints)?)));
            }
            if !first.iter().any(|(_, line)| line.trim_start_matches([' ', '\t', '[']).starts_with('{')) {
                return Ok(Self::Log(Box::new(Log::of(rows::read(lines, hints)?, path, hints)?)));
            }
        }
        hints.check_for_a_trace()?;
        Ok(Self::Trace(Box::new(TraceReader::new(lines, hints.calendar(), hints.skips_bad_lines))))
    }

    /// Whether `path` is more likely a recording than a JSON document, or a folder of those.
    pub(crate) fn is_likely(path: &Path) -> bool {
        if path.is_dir() {
            return is_its_folder(path);
        }
        // Vowpal Wabbit's logs are often named as JSON documents are.
        let is_of_decisions = || {
            let first = Lines::open(path)
                .and_then(|mut lines| lines.look_ahead(LINES_FOR_A_TITLE))
                .unwrap_or_default();
            DecisionLayout::is_dsjson(&first)
        };
        !has_extension(path, &["json", "jsonc"]) || path.is_file() && is_of_decisions()
    }

    /// What has been read: of a trace, so far.
    pub(crate) fn account(&self) -> &Account {
        match self {
            Self::Trace(reader) => reader.account(),
            Self::Log(log) => &log.account,
            Self::Decisions(log) => &log.account,
        }
    }

    /// Makes it an error for a cycle not to say what was served, as `recorded` needs. In a home's log, the cycles are
    /// then the automations' acts. The recording is at `path`.
    pub(crate) fn insist_on_served(&mut self, path: &Path) -> Result<(), Error> {
        match self {
            Self::Trace(reader) => reader.insist_on_served(),
            Self::Decisions(_) => {}
            Self::Log(log) => {
                if !log.turn_to_acts() {
                    let cause = if log.household.is_some() {
                        "no automation switches anything here, so `recorded` has nothing to go by"
                    } else {
                        "a log does not say what any learner served, so `recorded` has nothing to go by"
                    };
                    return Err(Problem::new(path, None, cause, "name another learner").into());
                }
            }
        }
        Ok(())
    }

    /// Whether it gives the probability of anything that it served. It is read only as far as the first.
    pub(crate) fn has_probabilities(self) -> Result<bool, Error> {
        for record in self {
            match record?.entry {
                Entry::Cycle(cycle) if cycle.probability.is_some() => return Ok(true),
                Entry::Answer { probability: Some(_), .. } => return Ok(true),
                _ => {}
            }
        }
        Ok(false)
    }

    /// Gives each record to `take`, up to the first error. If there is a thread to spare, it reads ahead.
    pub(crate) fn feed(&mut self, mut take: impl FnMut(Record) -> Result<(), Error>) -> Result<(), Error> {
        const BATCH: usize = 256;
        if crate::host::threads() == 1 {
            return self.try_for_each(|record| take(record?));
        }
        std::thread::scope(|scope| {
            let (send, batches) = mpsc::sync_channel(4);
            scope.spawn(move || {
                let mut has_failed = false;
                let mut records =
                    self.take_while(|record| !std::mem::replace(&mut has_failed, record.is_err())).fuse();
                let mut next_batch =
                    || Some(records.by_ref().take(BATCH).collect::<Vec<_>>()).filter(|it| !it.is_empty());
                while next_batch().is_some_and(|batch| send.send(batch).is_ok()) {}
            });
            batches.into_iter().flatten().try_for_each(|record| take(record?))
        })
    }
}

impl Iterator for Recording {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        match self {
            Self::Trace(reader) => reader.next(),
            Self::Log(log) => log.records.next().map(Ok),
            Self::Decisions(log) => log.next(),
        }
    }
}
