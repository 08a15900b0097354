//! A run's tables, as CSV files: by home and day, by group, alerts, actions and cycles.

mod cycles;
mod events;
mod row;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

pub(super) use self::cycles::CycleRows;
use self::row::Row;
use crate::Error;
use crate::engine::{Event, Tally};
use crate::format::filesystem::create_private_directory;
use crate::store::{RunDirectory, TablesMark};

/// One file.
#[derive(Clone, Copy)]
struct Table {
    file: &'static str,
    columns: &'static str,
}

const GROUPS: Table =
    Table { file: "groups.csv", columns: "group,feedbacks,jaccard,acceptance,correction_rate,engagement" };
/// Those whose rows begin with a home, and are added as the homes finish.
const BY_HOME: [Table; 4] = [cycles::DAYS, cycles::CYCLES, events::ALERTS, events::ACTIONS];

pub(crate) struct Tables {
    folder: PathBuf,
    most_cycles: AtomicU64,
    cycles: AtomicU64,
}

impl Tables {
    /// About as many as a spreadsheet opens.
    pub(crate) const USUAL_CYCLE_ROWS: u64 = 1_000_000;

    /// Nothing is written until [`Tables::begin`].
    pub(crate) fn new(folder: &Path, cycle_rows: u64) -> Self {
        Self { folder: folder.to_owned(), most_cycles: cycle_rows.into(), cycles: 0.into() }
    }

    pub(crate) fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
        BY_HOME.iter().chain([&GROUPS]).map(move |table| folder.join(table.file))
    }

    /// Whether the file at `path` is one of these tables, from any run.
    pub(crate) fn is_a_table(path: &Path) -> bool {
        let mut start = Vec::new();
        let _ = File::open(path).and_then(|file| file.take(1_000).read_to_end(&mut start));
        BY_HOME.iter().chain([&GROUPS]).any(|table| start.starts_with(table.columns.as_bytes()))
    }

    /// Begins them anew.
    pub(crate) fn begin(&self) -> Result<(), Error> {
        create_private_directory(&self.folder).map_err(Error::file("create", &self.folder))?;
        let _ = fs::remove_file(TablesMark::file_in(&self.folder));
        for table in BY_HOME.into_iter().chain([GROUPS]) {
            let path = self.path(table);
            fs::write(&path, format!("{}\n", table.columns)).map_err(Error::file("write", &path))?;
        }
        Ok(())
    }

    /// Goes on with those of a `run` that has finished this many `homes`, and is at `next_home`.
    pub(crate) fn resume(&self, run: &RunDirectory, homes: u64, next_home: u64) -> Result<(), Error> {
        let Some(mark) = TablesMark::read(&self.folder, run).filter(|it| it.homes >= homes) else {
            return Err(Error::Usage(format!(
                "{} lacks the tables of the homes that have run; give the same --tables each time, or none",
                self.folder.display()
            )));
        };
        self.most_cycles.store(mark.cycle_rows, Ordering::Relaxed);
        for table in BY_HOME {
            let rows =
                cut_before(&self.path(table), next_home).map_err(Error::file("write", &self.path(table)))?;
            if table.file == cycles::CYCLES.file {
                self.cycles.store(rows, Ordering::Relaxed);
            }
        }
        Ok(())
    }

    /// Undoes [`Tables::begin`] if the run came to nothing, so that a run directory around them can go too.
    pub(crate) fn abandon(&self) {
        let is_empty = |table: &Table| {
            self.path(*table).metadata().is_ok_and(|it| it.len() == table.columns.len() as u64 + 1)
        };
        if BY_HOME.iter().all(is_empty) {
            Self::files_in(&self.folder).for_each(|file| drop(fs::remove_file(file)));
            let _ = fs::remove_file(TablesMark::file_in(&self.folder));
            let _ = fs::remove_dir(&self.folder);
        }
    }

    /// Writes the table of groups, which is of all homes together.
    pub(crate) fn finish(&self, tally: &Tally) -> Result<(), Error> {
        let mut groups: Vec<_> = tally.observed.groups.iter().collect();
        groups.sort_by_key(|(group, _)| group.as_str());
        let mut text = format!("{}\n", GROUPS.columns).into_bytes();
        let mut row = Row::default();
        for (group, counts) in groups {
            let judged = Some(counts.judged()).filter(|&it| it > 0.0);
            row.text(Some(group.as_str())).figure(Some(counts.judged()));
            row.figure(counts.answers.quality(counts.jaccard)).figure(counts.answers.rewards.get());
            row.figure(judged.map(|judged| counts.corrections / judged));
            row.figure(tally.group_engagement.get(group).and_then(|it| it.share()));
            row.end(&mut text);
        }
        fs::write(self.path(GROUPS), text).map_err(Error::file("write", &self.path(GROUPS)))
    }

    pub(super) fn room_for_cycles(&self) -> u64 {
        self.most_cycles.load(Ordering::Relaxed).saturating_sub(self.cycles.load(Ordering::Relaxed))
    }

    /// Adds those of one home.
    pub(super) fn add_events(&self, events: &[Event]) -> Result<(), Error> {
        self.append(events::ALERTS, |file| file.write_all(&events::alerts(events)))?;
        self.append(events::ACTIONS, |file| file.write_all(&events::actions(events)))
    }

    /// Adds the rows that [`CycleRows`] has written in this folder.
    pub(super) fn add_rows(&self, folder: &Path) -> Result<(), Error> {
        let open = |table: Table| File::open(folder.join(table.file)).map(BufReader::new);
        let (Ok(mut days), Ok(cycles)) = (open(cycles::DAYS), open(cycles::CYCLES)) else { return Ok(()) };
        self.append(cycles::DAYS, |file| io::copy(&mut days, file).map(drop))?;
        self.append(cycles::CYCLES, |file| {
            for row in cycles.split(b'\n').take(self.room_for_cycles() as usize) {
                file.write_all(&row?).and_then(|()| file.write_all(b"\n"))?;
                self.cycles.fetch_add(1, Ordering::Relaxed);
            }
            Ok(())
        })
    }

    /// Makes sure of the rows of the `homes` that `run` is about to vouch for.
    pub(super) fn checkpoint(&self, run: &RunDirectory, homes: u64) -> Result<(), Error> {
        BY_HOME.into_iter().try_for_each(|table| self.append(table, |file| file.get_ref().sync_data()))?;
        TablesMark::write(&self.folder, run, homes, self.most_cycles.load(Ordering::Relaxed))
    }

    fn append(
        &self,
        table: Table,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<(), Error> {
        let path = self.path(table);
        let append = || {
            let mut file = BufWriter::with_capacity(1 << 16, File::options().append(true).open(&path)?);
            write(&mut file).and_then(|()| file.flush())
        };
        append().map_err(Error::file("write", &path))
    }

    fn path(&self, table: Table) -> PathBuf {
        self.folder.join(table.file)
    }
}

/// Drops the rows of this `home` and those after it, and a last row that a crash cut short. Returns how many are left.
fn cut_before(path: &Path, home: u64) -> io::Result<u64> {
    let file = File::options().read(true).write(true).open(path)?;
    let (mut reader, mut line) = (BufReader::new(&file), Vec::new());
    let (mut length, mut rows) = (reader.read_until(b'\n', &mut line)?, 0);
    loop {
        line.clear();
        reader.read_until(b'\n', &mut line)?;
        let first_cell = line.split(|&byte| byte == b',').next().and_then(|it| str::from_utf8(it).ok());
        if !line.ends_with(b"\n")
            || first_cell.and_then(|it| it.parse::<u64>().ok()).is_none_or(|it| it >= home)
        {
            return file.set_len(length as u64).map(|()| rows);
        }
        (length, rows) = (length + line.len(), rows + 1);
    }
}
