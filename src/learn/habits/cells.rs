//! Gives each cell of a territory its row. A cell is one value of one view, such as "Ana, in the kitchen".
//!
//! A cycle looks up some fifty cells. They are hashes already, so a bare open-addressed table finds
//! one with two loads, where a general map takes several.

use std::hint::select_unpredictable;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::flat::{self, Flat};
use super::lanes::lanes;

pub(super) type Row = u16;

/// The row of a cell that has never been seen.
pub(super) const NO_ROW: Row = Row::MAX;
/// Rows are forgotten long before this, unless a few lessons bring thousands.
const MOST_ROWS: usize = 32_000;

pub(super) struct Cells {
    rows: Vec<Record>,
    /// Rows, placed by their cells. At most half are taken.
    slots: Vec<Row>,
}

#[derive(Clone, Copy)]
pub(super) struct Record {
    cell: u32,
    last_lesson: u32,
    /// The [`mark`] of the option that was last wanted here, or 0.
    last_choice: u16,
}

impl Cells {
    #[inline(always)]
    pub(super) fn row(&self, cell: u32) -> Row {
        if cell == 0 { NO_ROW } else { self.slots[self.slot(cell)] }
    }

    pub(super) fn add(&mut self, cell: u32, now: u32) -> Row {
        let slot = self.slot(cell);
        if self.slots[slot] != NO_ROW || self.rows.len() == MOST_ROWS {
            return self.slots[slot];
        }
        let row = self.rows.len() as Row;
        self.rows.push(Record { cell, last_lesson: now, last_choice: 0 });
        self.slots[slot] = row;
        if 2 * self.rows.len() > self.slots.len() {
            *self = std::mem::take(&mut self.rows).into();
        }
        row
    }

    #[inline]
    pub(super) fn touch(&mut self, row: Row, now: u32) {
        if let Some(record) = self.rows.get_mut(usize::from(row)) {
            record.last_lesson = now;
        }
    }

    #[inline]
    pub(super) fn last_lesson(&self, row: Row) -> u32 {
        get_or(&self.rows, row, &Record::UNSEEN).last_lesson
    }

    pub(super) fn note_choice(&mut self, row: Row, key: u64) {
        if let Some(record) = self.rows.get_mut(usize::from(row)) {
            record.last_choice = mark(key);
        }
    }

    #[inline]
    pub(super) fn was_last_choice(&self, row: Row, key: u64) -> bool {
        get_or(&self.rows, row, &Record::UNSEEN).last_choice == mark(key)
    }

    /// Each row's last lesson.
    pub(super) fn ages(&self) -> impl ExactSizeIterator<Item = u32> {
        self.rows.iter().map(|it| it.last_lesson)
    }

    /// Drops the rows that were last used before `cutoff`, and closes the gaps.
    pub(super) fn forget_before(&mut self, cutoff: u32) {
        *self = Vec::from_iter(self.rows.iter().copied().filter(|it| it.last_lesson >= cutoff)).into();
    }

    pub(super) fn bytes(&self) -> usize {
        // By rows alone, since the slots of a loaded model may be fewer than they were.
        size_of_val(&self.rows[..]) + 4 * size_of::<Row>() * self.rows.len()
    }

    /// The slot that holds `cell`, or the free one where it belongs.
    #[inline]
    fn slot(&self, cell: u32) -> usize {
        let mask = self.slots.len() - 1;
        let mut slot = (cell >> 8) as usize & mask;
        // A free slot passes for a match, so that only a clash takes a branch.
        let free = Record { cell, ..Record::UNSEEN };
        while get_or(&self.rows, self.slots[slot], &free).cell != cell {
            slot = (slot + 1) & mask;
        }
        slot
    }
}

impl Record {
    const UNSEEN: Self = Self { cell: 0, last_lesson: 0, last_choice: 0 };
}

impl Flat<10> for Record {
    #[inline]
    fn to_bytes(&self) -> [u8; 10] {
        let words = [self.cell, self.last_lesson, self.last_choice.into()];
        lanes(|at| words[at / 4].to_le_bytes()[at % 4])
    }

    #[inline]
    fn from_bytes(bytes: &[u8; 10]) -> Self {
        let word = |at: usize| u32::from_le_bytes(bytes.as_chunks().0[at]);
        Self { cell: word(0), last_lesson: word(1), last_choice: u16::from_le_bytes([bytes[8], bytes[9]]) }
    }
}

/// A few bits of an option's key, and never 0.
fn mark(key: u64) -> u16 {
    key as u16 | 1 << 15
}

/// That `row` of `table`, or else `missing`. It takes no branch, since which rows are there cannot be foreseen.
#[inline(always)]
pub(super) fn get_or<'a, T>(table: &'a [T], row: Row, missing: &'a T) -> &'a T {
    let (row, missing) = (usize::from(row), std::slice::from_ref(missing));
    let (table, row) = select_unpredictable(row < table.len(), (table, row), (missing, 0));
    &table[row]
}

impl Default for Cells {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl From<Vec<Record>> for Cells {
    fn from(mut rows: Vec<Record>) -> Self {
        rows.truncate(MOST_ROWS);
        let mut cells = Self { slots: vec![NO_ROW; (3 * rows.len()).next_power_of_two().max(32)], rows };
        for row in 0..cells.rows.len() {
            let slot = cells.slot(cells.rows[row].cell);
            cells.slots[slot] = row as Row;
        }
        cells
    }
}

impl Serialize for Cells {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        flat::serialize(&self.rows, serializer)
    }
}

impl<'de> Deserialize<'de> for Cells {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        flat::deserialize(deserializer).map(|rows: Vec<Record>| rows.into())
    }
}
