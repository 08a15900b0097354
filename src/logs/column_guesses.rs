//! What a log's first rows show of its columns, where their headings do not say.

use super::cells::{Cells, cell};
use super::columns::{Column, Columns, key};
use super::entity::domain_of;
use super::names::{casas_code, words_in};
use super::state::State;
use crate::format::Stamp;

const CASAS_STATES: [&str; 6] = ["on", "off", "open", "close", "absent", "present"];
/// As in `BATP`.
const MAX_CASAS_LETTERS: usize = 4;

/// Which column holds the state, where no heading says.
pub(super) enum StateColumn {
    At(usize),
    /// Each row is a use.
    None,
    /// One may, or several. Were it passed over, each `off` would be a use.
    InDoubt,
}

/// Of the columns in `free`, the only one of on and off: in words, or else as 1 and 0.
pub(super) fn state_column(rows: &[Cells], free: &[usize]) -> StateColumn {
    let share = |at: usize, fits: &dyn Fn(&str) -> bool| {
        rows.iter().filter(|row| cell(row, Some(at)).is_some_and(fits)).count() as f64 / rows.len() as f64
    };
    let is_off = |text: &str| State::parse(text).and_then(State::is_on) == Some(false);
    let is_a_word =
        |text: &str| State::parse(text).is_some_and(|it| !matches!(it, State::Number(_) | State::Pressed(_)));
    let is_no_bit =
        |text: &str| matches!(State::parse(text), Some(State::Number(it)) if it != 0.0 && it != 1.0);
    let is_a_bit = |text: &str| matches!(State::parse(text), Some(State::Number(0.0 | 1.0)));
    let with_off = || free.iter().copied().filter(|&at| share(at, &is_off) > 0.0);
    let of_words: Vec<usize> = with_off().filter(|&at| share(at, &is_a_word) > 0.5).collect();
    let of_bits: Vec<usize> =
        with_off().filter(|&at| share(at, &is_a_bit) > 0.5 && share(at, &is_no_bit) == 0.0).collect();
    let tells_of_off = |text: &str| is_off(text) || words_in(text).iter().any(|word| word == "off");
    match (&of_words[..], &of_bits[..]) {
        (&[only], _) | ([], &[only]) => StateColumn::At(only),
        _ if free.iter().any(|&at| share(at, &tells_of_off) >= 0.1) => StateColumn::InDoubt,
        _ => StateColumn::None,
    }
}

/// A day alone will not do, nor a number that is short enough to be a count.
pub(super) fn holds_times(rows: &[Cells], column: usize) -> bool {
    let is_a_time =
        |text: &&str| text.len() > "2026-01-25".len() || text.len() == 10 && text.parse::<u64>().is_ok();
    let times = rows.iter().filter_map(|row| Stamp::parse(cell(row, Some(column)).filter(is_a_time)?));
    2 * times.count() > rows.len()
}

/// Home Assistant has several columns of times, and an export of its tables leaves some of them empty.
pub(super) fn with_the_fullest_time(columns: Columns, header: &Cells, rows: &[Cells]) -> Columns {
    let is_one_of_them = |&at: &usize| {
        let heading = header.get(at).map(|it| key(it)).unwrap_or_default();
        heading.starts_with("lastchanged") || heading.starts_with("lastupdated")
    };
    let Some(usual) = columns.get(Column::Time).filter(is_one_of_them) else { return columns };
    let times = |at: usize| rows.iter().filter_map(|row| Stamp::parse(cell(row, Some(at))?)).count();
    let fullest = (0..header.len()).filter(is_one_of_them).max_by_key(|&at| (times(at), at == usual));
    columns.with(Column::Time, fullest.unwrap_or(usual))
}

/// A number or a state in its place shows that the columns are not those of the format.
pub(super) fn is_named_like_a_device(text: &str) -> bool {
    text.contains(char::is_alphabetic) && State::parse(text).is_none()
}

/// Any log may have a time, a name and a number. This is a reading that only a home's would have.
pub(super) fn is_like_casas(device: &str, state: &str) -> bool {
    let code = casas_code(device);
    let has_a_code = (1..=MAX_CASAS_LETTERS).contains(&code.len())
        && code.bytes().all(|letter| letter.is_ascii_uppercase())
        && device.starts_with(&code);
    has_a_code || domain_of(device).is_some() || CASAS_STATES.iter().any(|it| it.eq_ignore_ascii_case(state))
}
