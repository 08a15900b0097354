//! Turns a context into one cell for each field view, and picks the fields that get a view.

use serde::{Deserialize, Serialize};

use super::lanes::lanes;
use super::trust::Trust;
use super::views::FIELDS;
use crate::assembly::{Context, Name, Situation, Value, mix};

const FIELD_VIEWS: usize = FIELDS.end - FIELDS.start;
/// With more fields than views, so many give up their views this often, in lessons.
const FIELDS_SWAPPED: usize = 2;
const SWAP_EVERY: u32 = 120;
/// Whole numbers are codes if there are no more than this many, and each has come this often on average.
const MOST_CODES: usize = 12;
const LEAST_USES_OF_A_CODE: u32 = 2;
/// Looked at closely, each number stands alone while there are no more than this many. After that a band is cut in four.
const MOST_VALUES: usize = 64;
const NARROW_BANDS: f64 = 4.0;
/// The spread counts as at most this many times the middle half of the different numbers, or a long tail would widen the bands.
const MOST_SPREAD: f64 = 2.0;
/// A spread of this many times the middle half comes of a glitch, and says nothing of the other numbers.
const GLITCH_SPREAD: f64 = 50.0;
/// Bands double if that middle half ends this many times higher than it begins.
const DOUBLING_RATIO: f64 = 8.0;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Fields {
    /// The first [`FIELD_VIEWS`] have a view each, and the rest queue for one.
    known: Vec<KnownField>,
}

#[derive(Serialize, Deserialize)]
struct KnownField {
    name: Name,
    grid: Grid,
    /// Its different numbers, up to one more than [`MOST_VALUES`].
    values: Vec<f64>,
    /// Its numbers span many powers of two, as light and power do, so each band is twice as wide as the last.
    doubles: bool,
}

/// Cuts numbers into bands. The width is a power of two and seldom changes, so that bands keep
/// their meaning while the seasons carry a value out of the range that was first seen.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Grid {
    count: u32,
    mean: f64,
    squares: f64,
    fractional: bool,
    /// Zero while each number is a band of its own.
    width: f64,
}

impl Fields {
    /// Fields whose numbers were cut into these bands, with no record of the numbers themselves.
    pub(super) fn with_grids(grids: Vec<(Name, Grid)>) -> Self {
        Self { known: grids.into_iter().map(|(name, grid)| KnownField::new(name, grid)).collect() }
    }

    /// A hash of each viewed field's value, or 0 for a view with nothing to see.
    pub(super) fn cells(&self, situation: &Situation) -> [u64; FIELD_VIEWS] {
        let mut cells = [0; FIELD_VIEWS];
        for (cell, field) in cells.iter_mut().zip(&self.known) {
            let value = match situation.context.get(field.name) {
                Value::Number(number) => Value::Number(field.band(number, false).0),
                value => value,
            };
            // Multiplying folds a number's high bits down, and ties the value to its field.
            *cell = (value.key().rotate_left(12) ^ field.name.key()).wrapping_mul(field.name.key() | 1);
        }
        cells
    }

    /// What the field of view number `place` is more closely, or 0 if its own view sees all that there is.
    pub(super) fn closely(&self, place: usize, situation: &Situation) -> u64 {
        let Some(field) = self.known.get(place).filter(|field| field.grid.width > 0.0) else { return 0 };
        match situation.context.get(field.name) {
            Value::Number(number) => mix(field.name.key(), Value::Number(field.band(number, true).0).key()),
            _ => 0,
        }
    }

    /// What field view number `place` sees here, for people.
    pub(super) fn describe(&self, place: usize, situation: &Situation, closely: bool) -> String {
        let Some(field @ KnownField { name, .. }) = self.known.get(place) else {
            return "anything is so".to_owned();
        };
        match situation.context.get(*name) {
            Value::Number(number)
                if let (start, width) = field.band(number, closely)
                    && width > 0.0 =>
            {
                format!("{name} is from {start} to {}", start + width)
            }
            value => format!("{name} is {value}"),
        }
    }

    /// Takes note of a context. Returns whether that changed any of its cells.
    pub(super) fn observe(&mut self, context: &Context) -> bool {
        let mut changed = false;
        for (name, value) in context.iter() {
            let at = self.known.iter().position(|field| field.name == name).unwrap_or_else(|| {
                self.known.truncate(Context::MAX_FIELDS - 1);
                self.known.push(KnownField::new(name, Grid::default()));
                changed |= self.known.len() <= FIELD_VIEWS;
                self.known.len() - 1
            });
            if let Value::Number(number) = value {
                changed |= self.known[at].observe(number);
            }
        }
        changed
    }

    pub(super) fn is_due_a_swap(&self, lessons: u32) -> bool {
        self.known.len() > FIELD_VIEWS && lessons.is_multiple_of(SWAP_EVERY)
    }

    /// Gives the views of the fields that are relied on least to the next in the queue.
    pub(super) fn swap_least_used<'a>(&mut self, trusts: impl Iterator<Item = &'a Trust>) {
        let mut reliance = [0.0; FIELD_VIEWS];
        for trust in trusts {
            // Squared, so that deciding one habit counts for more than having a small say in many.
            reliance = lanes(|place| reliance[place] + trust.reliance_on(FIELDS.start + place).powi(2));
        }
        let mut places: [usize; FIELD_VIEWS] = lanes(|place| place);
        places.sort_by(|&a, &b| reliance[a].total_cmp(&reliance[b]));
        for &place in &places[..FIELDS_SWAPPED.min(self.known.len() - FIELD_VIEWS)] {
            self.known.swap(place, FIELD_VIEWS);
            self.known[FIELD_VIEWS..].rotate_left(1);
        }
    }
}

impl KnownField {
    fn new(name: Name, grid: Grid) -> Self {
        Self { name, grid, values: Vec::new(), doubles: false }
    }

    /// The start and the width of the band that holds `number`. With no width, the number stands alone.
    #[inline]
    fn band(&self, number: f64, closely: bool) -> (f64, f64) {
        // Few enough numbers may be codes, such as channels.
        if self.grid.width == 0.0 || closely && (1..=MOST_VALUES).contains(&self.values.len()) {
            return (number, 0.0);
        }
        let width = if self.doubles {
            number.abs().max(f64::MIN_POSITIVE).log2().floor().exp2()
        } else {
            self.grid.width
        };
        let width = if closely { width / NARROW_BANDS } else { width };
        ((number / width).floor() * width, width)
    }

    /// Returns whether the bands have changed.
    fn observe(&mut self, number: f64) -> bool {
        // A model from the first release has bands and no record of values, and keeps its bands.
        let has_a_record = !self.values.is_empty() || self.grid.width == 0.0;
        if has_a_record && self.values.len() <= MOST_VALUES && !self.values.contains(&number) {
            self.values.push(number);
        }
        self.grid.observe(number);
        self.grid.count >= 4 && self.grid.count.is_power_of_two() && self.recut()
    }

    /// Fits the bands to the numbers so far. Returns whether they have changed.
    fn recut(&mut self) -> bool {
        let (grid, different) = (&mut self.grid, self.values.len());
        // A few whole numbers are codes or counts, not measurements, however far apart they are.
        let are_few =
            (1..=MOST_CODES).contains(&different) && grid.count >= LEAST_USES_OF_A_CODE * different as u32;
        if !grid.fractional && are_few {
            return std::mem::take(&mut grid.width) > 0.0;
        }
        let (mut spread, before) =
            ((grid.squares / f64::from(grid.count)).sqrt(), (grid.width, self.doubles));
        if different > MOST_CODES {
            self.values.sort_by(f64::total_cmp);
            let [low, high] = [1, 3].map(|quarters| self.values[quarters * different / 4]);
            let middle = high - low;
            spread = if spread > GLITCH_SPREAD * middle { middle } else { spread.min(MOST_SPREAD * middle) };
            self.doubles = low > 0.0 && high > DOUBLING_RATIO * low;
        }
        let are_counts = !grid.fractional && spread < 4.0 && grid.width == 0.0;
        if !are_counts && spread.is_normal() && !(0.3..1.3).contains(&(grid.width / spread)) {
            grid.width = (0.6 * spread).log2().round().exp2();
        }
        before != (grid.width, self.doubles)
    }
}

impl Grid {
    fn observe(&mut self, number: f64) {
        self.count = self.count.saturating_add(1);
        let step = number - self.mean;
        self.mean += step / f64::from(self.count);
        self.squares += step * (number - self.mean);
        self.fractional |= number != number as i64 as f64;
    }
}
