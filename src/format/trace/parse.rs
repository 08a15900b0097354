//! Reads the text of one line of a trace.

use std::sync::LazyLock;

use schemars::{Schema, schema_for};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Label, Line, NameBudgets, Salvage};
use crate::assembly::{HomeId, Time};
use crate::format::dates::{Calendar, Stamp};
use crate::format::fault::{Fault, at};
use crate::format::loose_json::parse_loosely;
use crate::format::normalise::{normalise, without_nan};
use crate::format::version_fault;

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| schema_for!(Line));

pub(crate) struct Parser {
    calendar: Calendar,
    budgets: NameBudgets,
}

/// A line that is ready to be entered in the ledger.
#[derive(Default)]
pub(crate) struct Parsed<'a> {
    /// The home that it names. The line's own `home` and `time` are left unused.
    pub(crate) home: Option<HomeId>,
    pub(crate) time: Option<Time>,
    pub(crate) line: Line<'a>,
    pub(crate) has_lost_words: bool,
}

impl Parsed<'_> {
    /// The home that it is about, unless it is for all.
    pub(crate) fn subject(&self) -> Option<HomeId> {
        self.home.clone().or_else(|| self.line.is_an_occurrence().then(HomeId::default))
    }
}

impl Parser {
    pub(crate) fn new(calendar: Calendar) -> Self {
        Self { calendar, budgets: NameBudgets::default() }
    }

    /// Nothing, for a comment. A line that has to be mended is kept in `clean`.
    pub(crate) fn parse<'a>(
        &mut self,
        text: &'a str,
        clean: &'a mut String,
    ) -> Result<Option<Parsed<'a>>, Fault> {
        let (line, spending) = self.budgets.spend(|| home_of(text), || read(text, clean));
        let Some(mut line) = line? else { return Ok(None) };
        if let Some((cause, remedy)) = line.version.and_then(version_fault) {
            return Err(Fault::new(at![], cause, remedy));
        }
        let home = line.home.take().map(Label::into_home).transpose()?;
        let time = line.time.map(|raw| self.time(raw)).transpose()?;
        Ok(Some(Parsed { home, time, line, has_lost_words: spending.has_lost_words }))
    }

    /// Reading may go on past a bad line, and that must not open a limit. See [`Ledger::salvage`](super::Ledger::salvage).
    pub(crate) fn salvage(&mut self, text: &str) -> Option<Salvage> {
        self.budgets.spend(|| home_of(text), || Salvage::from_line(&mended(text).ok()?)).0
    }

    fn time(&mut self, raw: &RawValue) -> Result<Time, Fault> {
        let unescaped: Option<String> =
            raw.get().contains('\\').then(|| serde_json::from_str(raw.get()).ok()).flatten();
        let text = unescaped.as_deref().unwrap_or(raw.get().trim_matches('"'));
        let not_a_time = || {
            Fault::new(
                at![],
                format!("in `time`: {text:.40?} is not a time"),
                "write it as in 2026-01-05T07:10:00+01:00",
            )
        };
        let stamp = Stamp::parse(text).ok_or_else(not_a_time)?;
        // A stream cannot wait for later lines to show which number is the day.
        self.calendar.settle_by(stamp, text).map_err(|cause| Fault::new(at![], cause, Calendar::REMEDY))?;
        self.calendar.time(stamp).ok_or_else(not_a_time)
    }
}

fn read<'a>(text: &'a str, clean: &'a mut String) -> Result<Option<Line<'a>>, Fault> {
    if text.starts_with('{')
        && let Ok(line) = serde_json::from_str(text)
    {
        return Ok(Some(line));
    }
    if is_a_comment(text) {
        return Ok(None);
    }
    *clean = mended(text)?.to_string();
    let line = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(clean));
    line.map(Some).map_err(|failure| Fault::of(&failure))
}

pub(super) fn is_a_comment(text: &str) -> bool {
    text.starts_with("//")
        || text.starts_with('#')
        || text.starts_with("/*") && text.ends_with("*/")
        || unlisted(text).is_empty()
}

/// The number of the home that a line names, found without interning anything.
pub(super) fn home_of(text: &str) -> Option<u64> {
    #[derive(Deserialize)]
    struct Address {
        home: Option<Label>,
    }
    let address =
        serde_json::from_str(text).ok().or_else(|| Address::deserialize(mended(text).ok()?).ok())?;
    address.home?.into_home().ok().map(|home| home.number())
}

/// The lines may have been saved as one list.
fn unlisted(text: &str) -> &str {
    text.trim_start_matches('[').trim_end_matches([',', ']'])
}

/// The slow way to read a line. It allows comments and trailing commas, mends what it can, and words its errors better.
fn mended(text: &str) -> Result<Value, Fault> {
    let mut value = parse_loosely(&without_nan(unlisted(text))).map_err(|(_, cause, remedy)| match remedy {
        _ if remedy.contains("decimals") => Fault::new(at![], cause, remedy),
        _ => Fault::new(at![], cause, "a trace has one whole JSON object on each line, so look for one cut short; a world is for `run`, and a scenario for `test`"),
    })?;
    normalise(&mut value, &SCHEMA);
    Ok(value)
}
