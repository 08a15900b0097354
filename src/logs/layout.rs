//! Tells a log's format from its first lines, and finds the parts of each row.
//!
//! Each separator is tried with each format, and whichever reads the most rows wins. A format needs evidence: headings
//! that are known, or with no header, rows that mostly look like its own.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::cells::{Cells, Separator, Splitter, cell};
use super::column_guesses::{
    StateColumn, holds_times, is_like_casas, is_named_like_a_device, state_column, with_the_fullest_time,
};
use super::columns::{Column, Columns, Naming, key};
use super::entity::domain_of;
use super::home_assistant::ActivityColumns;
use super::state::State;
use crate::format::{Format, Skip, Stamp};

/// A title, a header and its underlining take up at most this many lines.
const MAX_LINES_ABOVE: usize = 30;
/// As in `Sun Jan 25 2026 7:10 pm`, where spaces part the cells.
const MAX_CELLS_IN_A_TIME: usize = 6;
const NAME_THEM: &str = "name the columns, as in --columns time=When,device=What,state=Value; \
    a table with a column for each device needs only time=, and one of decisions action= and reward=";

pub(super) struct Layout {
    pub(super) format: Format,
    pub(super) separator: Separator,
    /// How many lines stand above the rows, the header among them.
    pub(super) lines_above: usize,
    pub(super) has_header: bool,
    /// Which columns were taken for what, where the format does not fix that.
    pub(super) note: Option<String>,
    /// Where Home Assistant's Activity download says what made each change.
    pub(super) activity: Option<ActivityColumns>,
    shape: Shape,
}

enum Shape {
    /// A reading on each row. Home Assistant adds a thermostat's own temperature in a column of its own.
    Long { columns: Columns, temperature: Option<usize> },
    /// A column for each device.
    Wide { columns: Columns, devices: Vec<(usize, String)> },
    /// No header: a time, or two for an interval, and then these columns.
    Bare { is_interval: bool, columns: Columns },
}

#[derive(Debug)]
pub(super) struct Row<'a> {
    pub(super) start: Written<'a>,
    pub(super) end: Option<Written<'a>>,
    /// Each device with its state. A log with no states has a row for each use.
    pub(super) readings: SmallVec<(Cow<'a, str>, Option<&'a str>), 2>,
    pub(super) room: Option<&'a str>,
    pub(super) kind: Option<&'a str>,
    pub(super) user: Option<&'a str>,
}

/// A time, and its text.
pub(super) type Written<'a> = (Stamp, Cow<'a, str>);

impl Layout {
    /// The layout of a log that begins with `lines`. An error has a line's place, a cause and a remedy.
    pub(super) fn recognise(lines: &[&str], namings: &[Naming]) -> Result<Self, (usize, String, String)> {
        let mut best: Option<((usize, bool), Self)> = None;
        for separator in Separator::ALL {
            let mut splitter = Splitter::new(separator);
            let rows: Vec<Cells> = lines.iter().map(|line| splitter.split(line)).collect();
            let headed = (0..rows.len().min(MAX_LINES_ABOVE))
                .filter(|&at| {
                    take_time(&rows[at]).is_none() && !rows[at].iter().any(|cell| is_a_clock_time(cell))
                })
                .filter_map(|at| Self::headed(separator, &rows, at + 1, namings));
            for layout in headed.chain(Self::bare(separator, &rows, namings)) {
                let score = (
                    rows[layout.lines_above..].iter().filter(|row| layout.is_sound(row)).count(),
                    layout.has_header,
                );
                let is_a_guess = !layout.has_header && namings.is_empty();
                if is_a_guess && !layout.is_borne_out(&rows[layout.lines_above..], score.0) {
                    continue;
                }
                // With no header to go by, the looser separator is the safer: some logs mix tabs and spaces.
                let is_looser = !layout.has_header && separator == Separator::Spaces;
                if best.as_ref().is_none_or(|(most, _)| score > *most || score == *most && is_looser) {
                    best = Some((score, layout));
                }
            }
        }
        match best {
            Some(((1.., _) | (0, true), layout)) => Ok(layout),
            _ => Err(why_not(lines, namings)),
        }
    }

    pub(super) fn row<'a>(&'a self, cells: &'a [Cow<'a, str>]) -> Result<Row<'a>, Skip> {
        let (start, end, columns, cells) = match &self.shape {
            &Shape::Bare { is_interval, columns } => {
                let (start, rest) = take_time(cells).ok_or(Skip::BadTime)?;
                let end = is_interval.then(|| take_time(rest).ok_or(Skip::BadTime)).transpose()?;
                let rest = end.as_ref().map_or(rest, |&(_, rest)| rest);
                (start, end.map(|(end, _)| end), columns, rest)
            }
            &Shape::Long { columns, .. } | &Shape::Wide { columns, .. } => {
                let time = |column| {
                    let text = match [Column::Date, column].map(|it| cell(cells, columns.get(it))) {
                        [Some(date), Some(time)] if Stamp::parse(time).is_none() => {
                            format!("{date} {time}").into()
                        }
                        [_, time] => Cow::Borrowed(time?),
                    };
                    Some((Stamp::parse(&text)?, text))
                };
                (time(Column::Time).ok_or(Skip::BadTime)?, time(Column::End), columns, cells)
            }
        };
        let [device, room, kind, user] =
            [Column::Device, Column::Room, Column::Kind, Column::User].map(|it| cell(cells, columns.get(it)));
        let readings = if let Shape::Wide { devices, .. } = &self.shape {
            let reading =
                |(at, name): &'a (usize, String)| Some((name.into(), Some(cell(cells, Some(*at))?)));
            devices.iter().filter_map(reading).collect()
        } else {
            let (device, state) = (device.ok_or(Skip::Incomplete)?, columns.get(Column::State));
            let mut readings: SmallVec<_, _> =
                SmallVec::from([(device.into(), state.map(|_| cell(cells, state).unwrap_or("")))]);
            if let Shape::Long { temperature, .. } = self.shape
                && let Some(degrees) =
                    cell(cells, temperature).filter(|_| domain_of(device) == Some("climate"))
            {
                readings.push((
                    format!("sensor{}_temperature", &device["climate".len()..]).into(),
                    Some(degrees),
                ));
            }
            readings
        };
        // CASAS writes this for a sensor that is in no area.
        let room = room.filter(|room| !room.eq_ignore_ascii_case("ignore"));
        Ok(Row { start, end, readings, room, kind, user })
    }

    /// Under the wrong separator, cells slide into other columns. A time where a device should be shows that.
    fn is_sound(&self, cells: &Cells) -> bool {
        let is_known = |state: &str| self.has_header || !state.is_empty() && State::parse(state).is_some();
        let fits = |(device, state): &(Cow<str>, Option<&str>)| {
            let is_a_name = !matches!(self.shape, Shape::Bare { .. }) || is_named_like_a_device(device);
            state.is_none_or(is_known) && is_a_name && !is_a_clock_time(device)
        };
        self.row(cells).is_ok_and(|row| row.readings.iter().all(fits))
    }

    /// Whether most of the rows are sound, and some are as only this format's would be.
    fn is_borne_out(&self, rows: &[Cells], sound: usize) -> bool {
        let is_typical = |cells: &&Cells| {
            let Ok(row) = self.row(cells) else { return false };
            row.readings.iter().any(|(device, state)| state.is_none_or(|state| is_like_casas(device, state)))
        };
        let all = rows.iter().filter(|row| !row.is_empty()).count();
        2 * sound > all && 10 * rows.iter().filter(is_typical).count() >= all
    }

    fn headed(separator: Separator, rows: &[Cells], lines_above: usize, namings: &[Naming]) -> Option<Self> {
        let (header, below) = (&rows[lines_above - 1], &rows[lines_above..]);
        let mut columns = Columns::find(header, namings).ok()?;
        if namings.iter().all(|it| it.column != Column::Time) {
            columns = with_the_fullest_time(columns, header, below);
        }
        // Under any heading, the only column of times is the time.
        if columns.get(Column::Time).is_none() && columns.get(Column::Device).is_some() {
            let of_times = (0..header.len()).filter(|&at| !columns.holds(at) && holds_times(below, at));
            let [only] = of_times.collect::<Vec<_>>()[..] else { return None };
            columns = columns.with(Column::Time, only);
        }
        let activity = ActivityColumns::find(header, columns);
        // Most of its cells are empty, and the rest would slide into their places.
        if activity.is_some() && !matches!(separator, Separator::Mark(_)) {
            return None;
        }
        let has = |heading: &str| header.iter().position(|cell| key(cell) == heading);
        let has_entities = header.iter().any(|cell| domain_of(cell).is_some());
        let (format, shape) = match [Column::Time, Column::Device, Column::End].map(|it| columns.get(it)) {
            [Some(_), Some(device), end] => {
                if end.or(columns.get(Column::State)).is_none() {
                    let free: Vec<usize> = (0..header.len()).filter(|&at| !columns.holds(at)).collect();
                    match state_column(below, &free) {
                        StateColumn::At(at) => columns = columns.with(Column::State, at),
                        StateColumn::InDoubt if namings.is_empty() => return None,
                        StateColumn::InDoubt | StateColumn::None => {}
                    }
                }
                let format = match (end, &*key(header.get(device)?)) {
                    _ if activity.is_some() => Format::HomeAssistantActivity,
                    (Some(_), "activity") => Format::Activities,
                    (Some(_), _) => Format::Intervals,
                    (None, "entityid") if columns.get(Column::State).is_some() => {
                        Format::HomeAssistantHistory
                    }
                    _ => Format::Table,
                };
                // A water heater's column has the same heading. The thermostat's stands before its `hvac_action`.
                let temperature =
                    has("hvacaction").and_then(|at| at.checked_sub(1)).or(has("currenttemperature"));
                (format, Shape::Long { columns, temperature })
            }
            [time, None, _] if has_entities || time.is_some() && !namings.is_empty() => {
                let columns = columns.with(Column::Time, time.unwrap_or(0));
                let devices =
                    header.iter().enumerate().filter(|&(at, cell)| !columns.holds(at) && !cell.is_empty());
                let devices: Vec<_> = devices.map(|(at, cell)| (at, cell.to_string())).collect();
                (!devices.is_empty()).then_some((Format::WideTable, Shape::Wide { columns, devices }))?
            }
            _ => return None,
        };
        let note = match &shape {
            Shape::Long { columns, .. } if format == Format::Table => Some(columns.describe(header)),
            _ => None,
        };
        Some(Self { format, separator, lines_above, has_header: true, note, activity, shape })
    }

    /// The layouts that a log with no header could have.
    fn bare(separator: Separator, rows: &[Cells], namings: &[Naming]) -> Vec<Self> {
        let layout = |format, lines_above, shape| Self {
            format,
            separator,
            lines_above,
            has_header: false,
            note: None,
            activity: None,
            shape,
        };
        if !namings.is_empty() {
            let columns = Columns::find(&[""; 0], namings).ok().filter(|it| it.get(Column::Device).is_some());
            let long = |columns| layout(Format::Table, 0, Shape::Long { columns, temperature: None });
            return columns.into_iter().map(long).collect();
        }
        let Some((above, (_, rest))) =
            rows.iter().take(MAX_LINES_ABOVE).enumerate().find_map(|(at, row)| Some((at, take_time(row)?)))
        else {
            return Vec::new();
        };
        // Columns under headings that are not understood must not be taken by their order.
        if above > 0 && rows[above - 1].len() >= rest.len().max(2) && matches!(separator, Separator::Mark(_))
        {
            return Vec::new();
        }
        let (format, is_interval, orders): (_, _, &[&[Column]]) = match take_time(rest) {
            Some((_, [_, _])) => (Format::Intervals, true, &[&[Column::Device, Column::Room]]),
            Some(_) => (Format::Intervals, true, &[&[Column::Device, Column::Kind, Column::Room]]),
            None => (
                Format::Casas,
                false,
                &[
                    &[Column::Device, Column::State],
                    &[Column::Room, Column::Device, Column::State],
                    &[Column::Device, Column::Room, Column::Kind, Column::State],
                ],
            ),
        };
        let bare = |order: &&[Column]| {
            let columns = order.iter().zip(0..).fold(Columns::default(), |all, (&it, at)| all.with(it, at));
            layout(format, above, Shape::Bare { is_interval, columns })
        };
        orders.iter().map(bare).collect()
    }
}

fn is_a_clock_time(text: &str) -> bool {
    text.contains(':') && Stamp::parse(text).is_some()
}

/// The longest time that `cells` begin with, and the cells after it.
fn take_time<'a>(cells: &'a [Cow<'a, str>]) -> Option<(Written<'a>, &'a [Cow<'a, str>])> {
    // Nothing after the time of day belongs to it but a short word, such as `pm`, a year or an offset.
    let clock =
        cells.iter().take(MAX_CELLS_IN_A_TIME).position(|cell| (1..=3).contains(&cell.matches(':').count()));
    let is_a_tail = |cell: &&Cow<str>| {
        let is_a_word =
            ["am", "pm", "a.m.", "p.m.", "utc", "gmt", "z"].iter().any(|it| cell.eq_ignore_ascii_case(it));
        is_a_word || cell.len() <= 6 && cell.starts_with(|c: char| c.is_ascii_digit() || c == '+' || c == '-')
    };
    let most = clock.map_or(1, |at| at + 1 + cells[at + 1..].iter().take(2).take_while(is_a_tail).count());
    (clock.map_or(1, |at| at + 1)..=most.min(cells.len())).rev().find_map(|count| {
        let text: Cow<str> =
            if count == 1 { cells[0].as_ref().into() } else { cells[..count].join(" ").into() };
        Some(((Stamp::parse(&text)?, text), &cells[count..]))
    })
}

fn why_not(lines: &[&str], namings: &[Naming]) -> (usize, String, String) {
    for separator in Separator::ALL {
        let mut splitter = Splitter::new(separator);
        let rows: Vec<Cells> = lines.iter().map(|line| splitter.split(line)).collect();
        let has_a_time =
            |row: &Cells| row.len() > 1 && (0..row.len()).any(|at| take_time(&row[at..]).is_some());
        let Some(first) = rows.iter().position(has_a_time) else { continue };
        if rows[first..].iter().filter(|row| has_a_time(row)).count() * 2 <= rows.len() - first {
            continue;
        }
        let header = &rows[first.saturating_sub(1)];
        let (cause, remedy) = match Columns::find(header, namings) {
            Err(naming) => naming.fault(header),
            Ok(_) => {
                let cause = format!(
                    "it is not clear which columns hold the time, the device and its state: {:.200}",
                    header.join(" | ")
                );
                (cause, NAME_THEM.to_owned())
            }
        };
        return (first.saturating_sub(1), cause, remedy);
    }
    let remedy = "a trace has a JSON object on each line, and a log a time on each row, such as 2026-01-25 19:10:00; \
        for a bandit's decisions, give --columns action=...,reward=...,probability=...";
    (0, "this is neither a trace nor a log: its lines have no times".to_owned(), remedy.to_owned())
}
