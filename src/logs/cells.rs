//! Splits a line of a log into cells, whatever stands between them.

use std::borrow::Cow;

use smallvec::SmallVec;
use unicode_normalization::UnicodeNormalization;

/// A few more than a log may have devices, so that too many of those is still an error.
const MAX_CELLS: usize = 10_100;

pub(super) type Cells<'a> = SmallVec<Cow<'a, str>, 8>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Separator {
    Mark(u8),
    /// Tabs, or two spaces or more, in runs of any length: columns lined up for the eye.
    Gaps,
    Spaces,
}

/// Kept from line to line, since a CSV reader is costly to make.
pub(super) struct Splitter {
    separator: Separator,
    quoted: csv_core::Reader,
}

impl Separator {
    /// From the strictest to the loosest.
    pub(super) const ALL: [Self; 6] =
        [Self::Mark(b','), Self::Mark(b';'), Self::Mark(b'|'), Self::Mark(b'\t'), Self::Gaps, Self::Spaces];
}

impl Splitter {
    pub(super) fn new(separator: Separator) -> Self {
        let mark = if let Separator::Mark(mark) = separator { mark } else { b',' };
        Self { separator, quoted: csv_core::ReaderBuilder::new().delimiter(mark).build() }
    }

    /// The cells, trimmed, up to the last that holds anything.
    pub(super) fn split<'a>(&mut self, line: &'a str) -> Cells<'a> {
        let bare =
            |cell: &'a str| Some(Cow::Borrowed(cell.trim().trim_matches('"'))).filter(|it| !it.is_empty());
        let mut cells: Cells = match self.separator {
            Separator::Spaces => line.split_whitespace().filter_map(bare).take(MAX_CELLS).collect(),
            Separator::Gaps => {
                line.split('\t').flat_map(|part| part.split("  ")).filter_map(bare).take(MAX_CELLS).collect()
            }
            Separator::Mark(_) if line.contains('"') => match &self.unquote(line)[..] {
                // A spreadsheet that expected another separator saves each whole row as one cell.
                [row] => self.unquote(row),
                cells => cells.into(),
            },
            Separator::Mark(mark) => {
                line.split(char::from(mark)).map(|cell| cell.trim().into()).take(MAX_CELLS).collect()
            }
        };
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        cells
    }

    fn unquote<'a>(&mut self, line: &str) -> Cells<'a> {
        let (mut rest, mut cell, mut cells) = (line.as_bytes(), vec![0; line.len() + 1], Cells::new());
        let mut length = 0;
        self.quoted.reset();
        while cells.len() < MAX_CELLS {
            let (result, read, written) = self.quoted.read_field(rest, &mut cell[length..]);
            (rest, length) = (&rest[read..], length + written);
            match result {
                csv_core::ReadFieldResult::InputEmpty => {}
                csv_core::ReadFieldResult::Field { .. } => {
                    let text = String::from_utf8_lossy(&cell[..std::mem::take(&mut length)]);
                    cells.push(text.trim().to_owned().into());
                }
                csv_core::ReadFieldResult::OutputFull | csv_core::ReadFieldResult::End => break,
            }
        }
        cells
    }
}

/// The cell in this place, if it holds anything.
pub(super) fn cell<'a>(cells: &'a [Cow<str>], at: Option<usize>) -> Option<&'a str> {
    cells.get(at?).map(AsRef::as_ref).filter(|cell| !cell.is_empty())
}

/// With each accent joined to its letter. A Mac may write the two apart, and it is the same word.
pub(super) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect() }
}
