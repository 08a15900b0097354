//! Writes a simulated home's movements as a CASAS log: date, time, room, `ON`, activity, resident.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::Error;
use crate::assembly::Name;
use crate::sim::Movement;
use crate::words::{Word, needs_an_apostrophe, tame};

pub(crate) struct MovementLog {
    path: PathBuf,
    writer: csv::Writer<File>,
}

impl MovementLog {
    pub(crate) fn create(path: &Path) -> Result<Self, Error> {
        let file = File::create(path).map_err(Error::file("write", path))?;
        Ok(Self { path: path.to_owned(), writer: csv::Writer::from_writer(file) })
    }

    pub(crate) fn write(&mut self, Movement { time, who, room, activity }: Movement) -> Result<(), Error> {
        let time = time.to_string();
        let row = [&time[..10], &time[11..19], &inert(room), "ON", activity.as_str(), &inert(who)];
        self.writer.write_record(row).map_err(|error| Error::file("write", &self.path)(error.into()))
    }

    pub(crate) fn finish(mut self) -> Result<(), Error> {
        self.writer.flush().map_err(Error::file("write", &self.path))
    }
}

/// A spreadsheet would run a cell that begins like a formula.
fn inert(name: Name) -> String {
    let name = tame(name.as_str());
    if needs_an_apostrophe(&name) { format!("'{name}") } else { name }
}
