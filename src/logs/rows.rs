//! Reads the rows of a log that is text.

use super::Hints;
use super::cause::Cause;
use super::cells::{Cells, Splitter, composed};
use super::entity::has_words_of_its_own;
use super::home_assistant::Registry;
use super::layout::Layout;
use super::readings::{Gatherer, MAX_READINGS, Reading, Readings};
use super::state::State;
use crate::assembly::Name;
use crate::format::{Account, Calendar, Lines, Skip};
use crate::interrupt::check_interrupt;
use crate::{Error, Problem};

const LINES_TO_JUDGE_BY: usize = 200;
const SPLIT_IT: &str = "split the log, or leave out what is of no use";

/// A row as it stands in the file.
#[derive(Clone, Copy)]
struct Line<'a> {
    text: &'a str,
    number: usize,
}

pub(super) fn read(mut lines: Lines, hints: &Hints) -> Result<Readings, Error> {
    let sample = lines.look_ahead(LINES_TO_JUDGE_BY)?;
    let texts: Vec<&str> = sample.iter().map(|(_, text)| text.as_str()).collect();
    let layout = Layout::recognise(&texts, &hints.columns)
        .map_err(|(at, cause, remedy)| Problem::new(lines.path(), Some(sample[at].0), cause, remedy))?;
    let registry = if layout.format.is_home_assistants() {
        Registry::beside(lines.path())?
    } else {
        Registry::default()
    };
    let mut gatherer = Gatherer::new(layout.format, hints, registry);
    gatherer.account.notes.extend(layout.note.clone());
    let (mut splitter, mut place) = (Splitter::new(layout.separator), 0);
    while lines.advance()? {
        check_interrupt()?;
        let text = composed(lines.current()?);
        let line = Line { text: &text, number: lines.number() };
        place += 1;
        if layout.has_header && place == layout.lines_above || !text.contains(char::is_alphanumeric) {
            continue;
        }
        if place <= layout.lines_above {
            line.skip(Skip::Title, &mut gatherer.account);
        } else {
            let taken = take(&layout, &splitter.split(&text), line, &mut gatherer);
            taken.map_err(|cause| lines.problem(cause, SPLIT_IT))?;
        }
        if gatherer.account.rows > MAX_READINGS {
            return Err(lines
                .problem(format!("the log has more than {MAX_READINGS} readings"), SPLIT_IT)
                .into());
        }
    }
    let settled = gatherer.calendar.settle();
    settled.map_err(|cause| Problem::new(lines.path(), None, cause, Calendar::REMEDY))?;
    let readings = gatherer.finish();
    mostly_unreadable(&readings.account, &lines).map_or(Ok(readings), |problem| Err(problem.into()))
}

/// Fails only at a limit. A row that cannot be used is counted.
fn take(layout: &Layout, cells: &Cells, line: Line, gatherer: &mut Gatherer) -> Result<(), String> {
    let row = match layout.row(cells) {
        _ if layout.activity.as_ref().is_some_and(|it| it.take_an_event(cells, gatherer)) => Err(Skip::Other),
        Ok(row) if row.readings.is_empty() => Err(Skip::NoState),
        row => row,
    };
    let row = match row {
        Ok(row) => row,
        Err(why) => {
            line.skip(why, &mut gatherer.account);
            return Ok(());
        }
    };
    for (stamp, text) in [&row.start].into_iter().chain(&row.end) {
        gatherer.calendar.see(*stamp, text);
    }
    let (cause, call) = match (&layout.activity, row.user) {
        (Some(activity), _) => activity.cause(cells)?,
        (None, Some(user)) => (Cause::Person(Name::parse(user)?), 0),
        (None, None) => (Cause::Untold, 0),
    };
    let cause = gatherer.cause(cause)?;
    for (device, state) in &row.readings {
        let Some(state) = state.map_or(Some(State::On), |text| State::parse_for(device, text)) else {
            let is_sound = has_words_of_its_own(device, layout.format);
            line.skip(if is_sound { Skip::Other } else { Skip::UnknownState }, &mut gatherer.account);
            continue;
        };
        let entity = gatherer.entity(device, row.room, row.kind)?;
        let reading = Reading { when: row.start.0, state, line: line.number as u32, entity, cause, call };
        gatherer.account.rows += 1;
        gatherer.add(reading, row.end.as_ref().map(|&(end, _)| end))?;
    }
    Ok(())
}

impl Line<'_> {
    fn skip(self, why: Skip, account: &mut Account) {
        account.rows += 1;
        account.skip(why, self.number, || self.text.split_whitespace().collect::<Vec<_>>().join(" "));
    }
}

/// What little could be read of such a log would mislead.
fn mostly_unreadable(account: &Account, lines: &Lines) -> Option<Problem> {
    let faults = || account.skipped.iter().filter(|(why, _)| why.is_a_fault());
    let unreadable: u64 = faults().map(|(_, it)| it.count).sum();
    let (&why, it) = faults().max_by_key(|(_, it)| it.count).filter(|_| 2 * unreadable > account.rows)?;
    let remedy = match why {
        Skip::BadTime => {
            "write times in full, as in 2026-01-25 19:10:00; in a spreadsheet, give the column that format before saving; \
             --columns time=HEADING names another column"
        }
        Skip::UnknownState => {
            "write states as on and off, or as numbers; --columns state=HEADING names another column"
        }
        _ => "--columns says which column holds what",
    };
    let cause = format!(
        "there is nothing to learn from: {}, in {} of {} rows, such as: {}",
        why.phrase(),
        it.count,
        account.rows,
        it.example
    );
    Some(Problem::new(lines.path(), Some(it.line), cause, remedy))
}
