//! One row of a table. It is always one line, and users' text stays text in a spreadsheet.

use std::fmt::{Display, Write};

use csv_core::{WriteResult, Writer};
use rustc_hash::FxHashMap;

use crate::assembly::{Assembly, Moment};
use crate::words::{needs_an_apostrophe, tame};

const MAX_SPELLED: usize = 4_096;

#[derive(Default)]
pub(super) struct Row {
    line: Vec<u8>,
    cell: String,
    quoting: Writer,
    /// The cells of recent assemblies. The same few come again and again, and to spell one takes longer than all else.
    spelled: FxHashMap<Assembly, Vec<u8>>,
}

impl Row {
    /// The home's name if it has one, and otherwise its number.
    pub(super) fn home(&mut self, id: u64, name: Option<&str>) -> &mut Self {
        if name.is_some() { self.text(name) } else { self.plain(Some(id)) }
    }

    /// The cells `day`, `cycle` and `time`.
    pub(super) fn moment(&mut self, at: Moment) -> &mut Self {
        self.plain(at.day).plain(Some(at.cycle)).plain(at.time)
    }

    /// A count, a time or one of our own words.
    pub(super) fn plain(&mut self, value: Option<impl Display>) -> &mut Self {
        self.format(value);
        self.line.extend(self.cell.as_bytes());
        self.line.push(b',');
        self
    }

    pub(super) fn figure(&mut self, figure: Option<f64>) -> &mut Self {
        self.plain(figure)
    }

    /// Anything that holds a user's words.
    pub(super) fn text(&mut self, text: Option<impl Display>) -> &mut Self {
        self.format(text);
        if self.cell.contains(char::is_control) {
            self.cell = tame(&self.cell);
        }
        if needs_an_apostrophe(&self.cell) {
            self.cell.insert(0, '\'');
        }
        // Room for every byte to be doubled, for the quotes and for the comma.
        let start = self.line.len();
        self.line.resize(start + 2 * self.cell.len() + 3, 0);
        let (_, _, field) = self.quoting.field(self.cell.as_bytes(), &mut self.line[start..]);
        let (result, comma) = self.quoting.delimiter(&mut self.line[start + field..]);
        debug_assert_eq!(result, WriteResult::InputEmpty);
        self.line.truncate(start + field + comma);
        self
    }

    pub(super) fn links(&mut self, assembly: Option<&Assembly>) -> &mut Self {
        if let Some(cell) = assembly.and_then(|it| self.spelled.get(it)) {
            self.line.extend(cell);
            return self;
        }
        let start = self.line.len();
        self.text(assembly);
        if self.spelled.len() == MAX_SPELLED {
            self.spelled.clear();
        }
        self.spelled.extend(assembly.map(|it| (it.clone(), self.line[start..].to_vec())));
        self
    }

    /// Adds it to `table`, and begins the next.
    pub(super) fn end(&mut self, table: &mut Vec<u8>) {
        self.line.pop();
        table.append(&mut self.line);
        table.push(b'\n');
    }

    fn format(&mut self, value: Option<impl Display>) {
        self.cell.clear();
        if let Some(value) = value {
            let _ = write!(self.cell, "{value}");
        }
    }
}
