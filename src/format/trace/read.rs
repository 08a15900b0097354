//! Reads a trace from its first line to its last, in memory that does not grow with its length.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::parse::is_a_comment;
use super::{HomeLedger, Ledger, MAX_HOMES, Parser, too_many_homes};
use crate::Error;
use crate::assembly::{Entry, Time};
use crate::format::account::{Account, Skip};
use crate::format::fault::{Fault, at};
use crate::format::lines::Lines;
use crate::format::{Calendar, Record};

/// Where only so many homes can be held, one that has not been heard from for this long gives up its place.
const IDLE_SECONDS: i64 = 30 * Time::DAY;

pub(crate) struct TraceReader {
    lines: Lines,
    parser: Parser,
    ledger: Ledger,
    homes: FxHashMap<u64, HomeLedger>,
    /// The home that the ledger's ready entries are for.
    home: u64,
    places: Option<HeldHomes>,
    skips_bad_lines: bool,
    has_begun: bool,
}

/// The homes that are held, by a reader of the records that cannot put any on disk.
struct HeldHomes {
    most: usize,
    /// Each with the latest time of its own lines.
    held: BTreeMap<u64, Option<i64>>,
    /// One that has just given up its place.
    left: Option<u64>,
}

impl TraceReader {
    pub(crate) fn new(lines: Lines, calendar: Calendar, skips_bad_lines: bool) -> Self {
        Self {
            lines,
            parser: Parser::new(calendar),
            ledger: Ledger::default(),
            homes: FxHashMap::default(),
            home: 0,
            places: None,
            skips_bad_lines,
            has_begun: false,
        }
    }

    /// Makes a cycle that does not say what was served a bad line.
    pub(crate) fn insist_on_served(&mut self) {
        self.ledger.needs_served = true;
    }

    /// Past this many homes, an idle one leaves for each that comes. If none is idle, the new one's lines are bad.
    pub(crate) fn hold_at_most(&mut self, most: usize) {
        self.places = Some(HeldHomes { most, held: BTreeMap::new(), left: None });
    }

    pub(crate) fn account(&self) -> &Account {
        &self.ledger.account
    }

    /// Returns whether there was another line.
    fn take_a_line(&mut self) -> Result<bool, Error> {
        if !self.lines.advance()? {
            return Ok(false);
        }
        let (text, number) = (self.lines.current()?.trim_start(), self.lines.number());
        if !self.has_begun && !text.contains(['{', '}']) && !is_a_comment(text) {
            self.ledger.account.skip(Skip::Title, number, || text.to_owned());
            return Ok(true);
        }
        let mut clean = String::new();
        let entered = self.parser.parse(text, &mut clean).and_then(|parsed| {
            let Some(parsed) = parsed else { return Ok(()) };
            self.has_begun = true;
            let Some(id) = parsed.subject().map(|home| home.number()) else {
                return self.ledger.enter(parsed, number, &mut HomeLedger::default());
            };
            if self.homes.len() >= MAX_HOMES && !self.homes.contains_key(&id) {
                return Err(too_many_homes());
            }
            if let Some(places) = &mut self.places {
                places.find_one_for(id, parsed.time, &self.ledger.account, &mut self.homes)?;
            }
            self.home = id;
            self.ledger.enter(parsed, number, self.homes.entry(id).or_default())
        });
        let Err(fault) = entered else { return Ok(true) };
        if let Some(salvage) = self.parser.salvage(text) {
            self.home = salvage.home.as_ref().map_or(self.home, |home| home.number());
            self.ledger.salvage(salvage, self.homes.entry(self.home).or_default());
        }
        Err(self.lines.problem(fault.cause, fault.remedy).into())
    }

    /// Counts a bad line, and fails unless those are to be skipped.
    fn forgive(&mut self, error: Error) -> Result<(), Error> {
        let Error::Input(mut problems) = error else { return Err(error) };
        let Some((line, problem)) = problems.first_mut().and_then(|it| Some((it.line?, it))) else {
            return Err(Error::Input(problems));
        };
        let account = &mut self.ledger.account;
        account.skip(Skip::BadLine, line, || problem.cause.clone());
        if account.cycles > 0 {
            problem.remedy += " (--skip-bad-lines goes on past it)";
        }
        if self.skips_bad_lines { Ok(()) } else { Err(Error::Input(problems)) }
    }
}

impl HeldHomes {
    fn find_one_for(
        &mut self,
        id: u64,
        time: Option<Time>,
        account: &Account,
        homes: &mut FxHashMap<u64, HomeLedger>,
    ) -> Result<(), Fault> {
        let [first, last] = account.period.map_or([None; 2], |period| period.map(|it| Some(it.unix())));
        let time = time.map(Time::unix);
        if self.held.len() >= self.most && !self.held.contains_key(&id) {
            let stalest = self.held.iter().map(|(&id, heard)| (heard.or(first), id)).min();
            let long_ago = time.or(last).map(|now| now - IDLE_SECONDS);
            let Some((_, idle)) = stalest.filter(|&(heard, _)| heard < long_ago) else {
                let (most, days) = (self.most, IDLE_SECONDS / Time::DAY);
                let cause = format!("more than {most} homes have been heard from within {days} days");
                return Err(Fault::new(at![], cause, "split the trace by home"));
            };
            self.held.remove(&idle);
            homes.entry(idle).or_default().forget_its_cycles();
            self.left = Some(idle);
        }
        let heard = self.held.entry(id).or_insert(last);
        *heard = time.or(*heard);
        Ok(())
    }
}

/// A bad line gives an error, and reading can go on past it.
impl Iterator for TraceReader {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let line = self.lines.number();
            if let Some(home) = self.places.as_mut().and_then(|places| places.left.take()) {
                return Some(Ok(Record { home, line, entry: Entry::Left }));
            }
            if let Some(entry) = self.ledger.ready.pop_front() {
                return Some(Ok(Record { home: self.home, line, entry }));
            }
            match self.take_a_line().or_else(|error| self.forgive(error).map(|()| true)) {
                Ok(true) => {}
                Ok(false) if std::mem::take(&mut self.skips_bad_lines) => {
                    let remedy = "mend the lines; `dollhouse check` lists their faults";
                    return self.account().nothing_but_bad_lines(self.lines.path(), remedy).map(Err);
                }
                Ok(false) => return None,
                Err(error) => return Some(Err(error)),
            }
        }
    }
}
