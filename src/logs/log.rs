//! A home's whole log: its cycles, and an account of each of its rows.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::Hints;
use super::acts::{Acts, Part, USUAL_WINDOW};
use super::home::{LoggedHome, nothing_to_learn};
use super::home_assistant::add_notes;
use super::household::Household;
use super::readings::{PreciseTime, Reading, Readings};
use super::walk::{Walk, Walked};
use crate::Error;
use crate::assembly::{Entry, Notice, Time};
use crate::format::{Account, Record, Skip};
use crate::interrupt::check_interrupt;

/// With fewer cycles, chance alone moves a score by more than five points.
const LEAST_TELLING_CYCLES: u64 = 400;

pub(crate) struct Log {
    pub(super) account: Account,
    /// Where the log says who or what made each change.
    pub(crate) household: Option<Household>,
    pub(super) records: Records,
    /// The account as it is if the automations' acts are the cycles. Nothing, if there are none.
    account_of_acts: Option<Account>,
}

/// Which of a log's changes are its cycles.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Uses,
    Acts,
}

/// Goes through the readings once.
pub(crate) struct Records {
    readings: Arc<Readings>,
    home: Arc<LoggedHome>,
    window: Duration,
    subject: Subject,
    walk: Walk,
    acts: Acts,
    /// How many readings and outages have been taken.
    taken: usize,
    outages_taken: usize,
    ready: VecDeque<Record>,
}

impl Log {
    /// The readings are from `path`.
    pub(super) fn of(mut readings: Readings, path: &Path, hints: &Hints) -> Result<Self, Error> {
        let format = readings.account.format;
        let home = LoggedHome::of(&mut readings, path, &hints.rooms)?;
        let (readings, home) = (Arc::new(readings), Arc::new(home));
        let records = Records::new(readings, home, hints.undo_within.unwrap_or(USUAL_WINDOW), Subject::Uses);
        let mut log = Self::count(records)?;
        if log.account.cycles == 0 {
            if !log.turn_to_acts() {
                let why = if log.account.count(Skip::NoChoice) > 0 {
                    "whenever a device is used, no other is available"
                } else {
                    "nobody ever turns a device on"
                };
                return Err(nothing_to_learn(path, format, why).into());
            }
            log.account
                .notes
                .push("people made no choice here, so the cycles are the automations' acts".to_owned());
        }
        Ok(log)
    }

    /// Whether its cycles are the automations' acts.
    pub(crate) fn is_of_acts(&self) -> bool {
        self.records.subject == Subject::Acts
    }

    /// The automations' acts, as what was served. Nothing, if there are none.
    pub(crate) fn acts(&self) -> Option<Records> {
        self.account_of_acts.as_ref().map(|_| self.records.again(Subject::Acts))
    }

    /// Makes those its cycles, and returns whether there are any.
    pub(super) fn turn_to_acts(&mut self) -> bool {
        if let Some((records, account)) =
            self.acts().zip(self.account_of_acts.clone()).filter(|_| !self.is_of_acts())
        {
            (self.records, self.account) = (records, account);
        }
        self.is_of_acts()
    }

    /// Accounts for every reading, both ways.
    fn count(records: Records) -> Result<Self, Error> {
        let Records { readings, mut walk, mut acts, .. } = records.again(Subject::Uses);
        let (mut of_uses, mut of_acts) = (readings.account.clone(), readings.account.clone());
        let (mut household, mut first_life) = (Household::new(records.window), None);
        for reading in &readings.all {
            check_interrupt()?;
            while let Some(act) = acts.next_closed(Some(reading.when)) {
                household.count(&act);
            }
            let cause = readings.cause_of(reading);
            let Walked { change, sign, cycle } = walk.take(reading, cause);
            let part = change.and_then(|change| acts.take(reading, cause, change));
            if sign.is_some() || part.is_some() {
                first_life.get_or_insert(reading.when.time);
            }
            // The only device in its room makes no cycle, and is used all the same.
            if change.is_some() && matches!(cycle, Ok(Some(_)) | Err(Skip::NoChoice)) {
                *household.uses.entry(cause.person()).or_default() += 1;
            }
            let as_a_use = cycle.map(|cycle| cycle.is_some());
            let as_an_act = match part {
                Some(Part::BeginsAnAct) => Ok(true),
                Some(Part::JoinsAnAct) => Err(Skip::Together),
                Some(Part::Overrides) => Ok(false),
                None => as_a_use.map(|_| false),
            };
            enter(&mut of_uses, as_a_use, reading, &readings);
            enter(&mut of_acts, as_an_act, reading, &readings);
        }
        while let Some(act) = acts.next_closed(None) {
            household.count(&act);
        }
        of_acts.question = Some("what an automation does, and whether a person overrides it".to_owned());
        for account in [&mut of_uses, &mut of_acts] {
            begin_at(account, first_life);
            add_notes(account, &readings, &household);
        }
        if of_uses.cycles < LEAST_TELLING_CYCLES {
            let note = "with so few cycles, a gap of under five points between learners means little";
            of_uses.notes.push(note.to_owned());
        }
        Ok(Self {
            account: of_uses,
            household: readings.account.format.tells_causes().then_some(household),
            records,
            account_of_acts: (of_acts.cycles > 0).then_some(of_acts),
        })
    }
}

impl Records {
    fn new(readings: Arc<Readings>, home: Arc<LoggedHome>, window: Duration, subject: Subject) -> Self {
        let (walk, acts) = (Walk::new(Arc::clone(&home), &readings), Acts::new(Arc::clone(&home), window));
        Self {
            readings,
            home,
            window,
            subject,
            walk,
            acts,
            taken: 0,
            outages_taken: 0,
            ready: VecDeque::new(),
        }
    }

    fn again(&self, subject: Subject) -> Self {
        Self::new(Arc::clone(&self.readings), Arc::clone(&self.home), self.window, subject)
    }

    fn take(&mut self, reading: &Reading<PreciseTime>) {
        self.close_acts(Some(reading.when));
        while let Some(&[since, time]) = self.readings.outages.get(self.outages_taken)
            && time.unix() <= reading.when.unix()
        {
            self.outages_taken += 1;
            self.push(reading.line, Entry::Notice(Notice::Outage { since, time }));
        }
        let cause = self.readings.cause_of(reading);
        let Walked { change, sign, cycle } = self.walk.take(reading, cause);
        if let Some(sign) = sign {
            self.push(reading.line, sign);
        }
        match (self.subject, cycle, change) {
            (Subject::Uses, Ok(Some(cycle)), _) => self.push(reading.line, Entry::Cycle(cycle)),
            (Subject::Acts, _, Some(change)) => {
                self.acts.take(reading, cause, change);
            }
            _ => {}
        }
        if self.taken == self.readings.all.len() {
            self.close_acts(None);
            // The monitors must hear of the end too, or sensors that stop for good would go unnoticed.
            self.push(
                reading.line,
                Entry::Notice(Notice::Heard { time: reading.when.time, from: Vec::new() }),
            );
        }
    }

    fn close_acts(&mut self, now: Option<PreciseTime>) {
        while let Some(act) = self.acts.next_closed(now) {
            let cycle = self.acts.cycle(&act);
            self.push(act.first.line, Entry::Cycle(cycle));
        }
    }

    fn push(&mut self, line: u32, entry: Entry) {
        self.ready.push_back(Record { home: 0, line: line as usize, entry });
    }
}

impl Iterator for Records {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        while self.ready.is_empty() {
            let reading = *self.readings.all.get(self.taken)?;
            self.taken += 1;
            self.take(&reading);
        }
        self.ready.pop_front()
    }
}

/// Counts a reading as a cycle, as context, or as skipped.
fn enter(
    account: &mut Account,
    is_a_cycle: Result<bool, Skip>,
    reading: &Reading<PreciseTime>,
    readings: &Readings,
) {
    match is_a_cycle {
        Ok(true) => account.cycles += 1,
        Ok(false) => account.context_rows += 1,
        Err(why) => account.skip(why, reading.line as usize, || {
            format!("{} {}", readings.entities[usize::from(reading.entity)].name, reading.state)
        }),
    }
}

/// A download may reach back months before anything is switched, with the hourly statistics that outlive the rest.
fn begin_at(account: &mut Account, first_life: Option<Time>) {
    let (Some([first, _]), Some(first_life)) = (&mut account.period, first_life) else { return };
    let days = first_life.day() - first.day();
    if days > 1 {
        account.notes.push(format!(
            "nothing is switched in the {days} days from {first:.10}, so they are not counted"
        ));
        *first = first_life;
    }
}
