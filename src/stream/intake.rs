//! The way of one line of a live stream. It is skipped if it is old, is held if its time leaps, waits if its home is on
//! disk, and is then entered.

use std::path::Path;

use super::deferred::Deferred;
use super::leaps::{Leaps, Line};
use super::seen::{Keys, Novelty, Seen};
use super::{Homes, News, ReplayOptions};
use crate::assembly::Time;
use crate::format::{Fault, Parsed, Parser, Skip};
use crate::{Error, Problem};

/// After this many, a bad line is reported only when their count doubles.
const BAD_LINES_REPORTED: u64 = 20;
const MAX_UNDECIDED_LINES: usize = 10_000;
const MAX_UNDECIDED_BYTES: usize = 16 << 20;

pub(super) struct Intake<'a> {
    pub(super) homes: Homes<'a>,
    /// `None` if there is no state, and so no restart.
    pub(super) seen: Option<Seen>,
    pub(super) leaps: Leaps,
    pub(super) deferred: Deferred<Line>,
    parser: Parser,
    options: &'a ReplayOptions,
    /// After a restart: lines with no time that may be old or new. The next line that is surely either decides.
    undecided: Vec<Undecided>,
    undecided_bytes: usize,
    warns_of_no_time: bool,
}

/// One of the steps on a line's way, given what was read of it, its number and its text.
type Step<'a> = fn(&mut Intake<'a>, Result<Parsed, Fault>, usize, &str) -> Result<(), Error>;

struct Undecided {
    line: Line,
    /// If it is not even text.
    problem: Option<Problem>,
    novelty: Novelty,
    keys: Keys,
    only_declares: bool,
}

/// What has come after the undecided lines.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    OldLine,
    NewLine,
    Nothing,
}

impl<'a> Intake<'a> {
    pub(super) fn new(
        homes: Homes<'a>,
        seen: Option<Seen>,
        leaps: Leaps,
        undecided_lines: Vec<Line>,
        options: &'a ReplayOptions,
    ) -> Self {
        let (parser, warns_of_no_time) = (Parser::new(options.hints.calendar()), seen.is_some());
        let restore = |line| Undecided {
            line,
            problem: None,
            novelty: Novelty::LikelyOld,
            keys: Keys::default(),
            only_declares: true,
        };
        Self {
            homes,
            seen,
            leaps,
            deferred: Deferred::default(),
            parser,
            options,
            undecided_bytes: undecided_lines.iter().map(|(_, text)| text.len()).sum(),
            undecided: undecided_lines.into_iter().map(restore).collect(),
            warns_of_no_time,
        }
    }

    /// Takes line `number`. One that is too long or is not Unicode comes with its `problem`.
    pub(super) fn take(&mut self, number: usize, text: &str, problem: Option<Problem>) -> Result<(), Error> {
        let mut clean = String::new();
        let parsed = match problem.clone() {
            Some(Problem { cause, remedy, .. }) => Err(Fault::new(Vec::new(), cause, remedy)),
            None => match self.parser.parse(text, &mut clean).transpose() {
                Some(parsed) => parsed,
                None => return Ok(()),
            },
        };
        self.homes.saving.has_changes = true;
        let Some((seen, state)) = self.seen.as_mut().zip(self.homes.state.as_ref()) else {
            return self.admit(parsed, number, text);
        };
        let (novelty, keys) = match &parsed {
            Ok(it @ Parsed { time: Some(time), .. }) => {
                seen.judge_timed(text.as_bytes(), *time, it.subject().unwrap_or_default().number(), state)?
            }
            _ => seen.judge_timeless(text.as_bytes(), state)?,
        };
        match novelty {
            Novelty::Old => {
                self.decide(Next::OldLine)?;
                self.skip(number, text);
                Ok(())
            }
            Novelty::New => {
                self.decide(Next::NewLine)?;
                self.note(keys);
                self.admit(parsed, number, text)
            }
            Novelty::LikelyOld | Novelty::LikelyNew => {
                let only_declares = parsed.is_ok_and(|it| !it.line.is_an_occurrence());
                let line = (number, text.to_owned());
                self.undecided.push(Undecided { line, problem, novelty, keys, only_declares });
                self.undecided_bytes += text.len();
                let is_full =
                    self.undecided.len() > MAX_UNDECIDED_LINES || self.undecided_bytes > MAX_UNDECIDED_BYTES;
                if is_full { self.decide(Next::Nothing) } else { Ok(()) }
            }
        }
    }

    /// The input has gone quiet. Declarations can wait, since they matter only to the lines that follow them.
    pub(super) fn pause(&mut self) -> Result<(), Error> {
        let is_pressing = |it: &Undecided| it.novelty == Novelty::LikelyNew && !it.only_declares;
        if self.undecided.iter().any(is_pressing) {
            self.decide(Next::NewLine)?;
        }
        self.catch_up()
    }

    /// Takes all that waits for a later line, since none will come. A leap can wait in the state for the next run.
    ///
    /// So can declarations that repeat the top of the old input: only what follows shows whether they are meant anew.
    pub(super) fn end(&mut self) -> Result<(), Error> {
        self.pause()?;
        if self.undecided.iter().any(|it| it.novelty == Novelty::LikelyNew) {
            self.decide(Next::NewLine)?;
        } else if !self.undecided.iter().all(|it| it.only_declares) {
            self.decide(Next::Nothing)?;
        }
        self.catch_up()?;
        let held = if self.homes.is_durable() { Vec::new() } else { self.leaps.release_all() };
        self.enter_all(held)
    }

    /// The undecided lines for the state to keep.
    pub(super) fn list_undecided_declarations(&self) -> Vec<Line> {
        let lines = self.undecided.iter().map(|it| it.only_declares.then(|| it.line.clone()));
        lines.collect::<Option<_>>().unwrap_or_default()
    }

    fn decide(&mut self, next: Next) -> Result<(), Error> {
        self.undecided_bytes = 0;
        for Undecided { line: (number, text), problem, novelty, keys, only_declares } in
            std::mem::take(&mut self.undecided)
        {
            let is_new = match novelty {
                // A producer that begins a new file declares everything again, and means it.
                Novelty::LikelyOld => only_declares && next == Next::NewLine,
                _ => next != Next::OldLine,
            };
            if !is_new {
                self.skip(number, &text);
                continue;
            }
            self.note(keys);
            match problem {
                Some(problem) => self.count_a_bad_line(problem),
                None => self.read_again((number, text), Self::admit)?,
            }
        }
        Ok(())
    }

    /// Takes the lines that wait for their homes to be read from the disk.
    pub(super) fn catch_up(&mut self) -> Result<(), Error> {
        self.deferred.take().try_for_each(|line| self.read_again(line, Self::enter))
    }

    /// Takes a line that has been kept as text on to its `next` step.
    fn read_again(&mut self, (number, text): Line, next: Step<'a>) -> Result<(), Error> {
        let mut clean = String::new();
        self.parser
            .parse(&text, &mut clean)
            .transpose()
            .map_or(Ok(()), |parsed| next(self, parsed, number, &text))
    }

    /// Times are judged in the order of the input, so that it makes no difference which homes are in memory.
    fn admit(&mut self, parsed: Result<Parsed, Fault>, number: usize, text: &str) -> Result<(), Error> {
        let Ok(line) = &parsed else { return self.enter(parsed, number, text) };
        let Some(home) = line.subject().map(|home| home.number()) else {
            // It is for all homes, and so must overtake the lines of none.
            self.catch_up()?;
            let held = self.leaps.release_all();
            return self.enter_all(held).and_then(|()| self.enter(parsed, number, text));
        };
        if line.line.present.is_some() && line.time.is_none() && std::mem::take(&mut self.warns_of_no_time) {
            self.options.tell(News::Timeless);
        }
        // A deployment may be announced ahead, and moves no clock.
        let time = line.time.filter(|_| line.line.is_an_occurrence());
        // With no home, what it declares is for all homes too.
        let must_keep_order = line.home.is_none() || self.homes.ledger.affects_other_homes(&line.line);
        if must_keep_order {
            self.catch_up()?;
        }
        if !self.leaps.let_pass(home, time) {
            let is_held = self.rule_on_a_leap(home, time, (number, text))?;
            return if is_held { Ok(()) } else { self.enter(parsed, number, text) };
        }
        if !must_keep_order && self.deferred.wants(home, &self.homes) {
            self.deferred.push(home, (number, text.to_owned()), size_of::<Line>() + text.len());
            return Ok(());
        }
        self.enter(parsed, number, text)
    }

    fn note(&mut self, keys: Keys) {
        if let Some(seen) = &mut self.seen {
            seen.note(keys);
        }
    }

    fn skip(&mut self, number: usize, text: &str) {
        self.homes.ledger.account.skip(Skip::SeenBefore, number, || text.to_owned());
    }

    /// Deals with the held lines that this `line` settles. Returns whether it is now held itself.
    fn rule_on_a_leap(&mut self, home: u64, time: Option<Time>, line: (usize, &str)) -> Result<bool, Error> {
        let earlier = self.deferred.take_home(home);
        self.enter_all(earlier)?;
        let clock = self.homes.find(home)?.and_then(|home| home.run.learner.clock.now.time);
        let ruling = self.leaps.rule(home, clock, time, line);
        for (number, text) in ruling.misdated {
            let cause = "its time is days ahead of the lines around it";
            self.enter(Err(Fault::new(Vec::new(), cause, "check the producer's clock")), number, &text)?;
        }
        self.enter_all(ruling.released)?;
        Ok(ruling.is_held)
    }

    fn enter_all(&mut self, lines: Vec<Line>) -> Result<(), Error> {
        lines.into_iter().try_for_each(|line| self.read_again(line, Self::enter))
    }

    fn enter(&mut self, parsed: Result<Parsed, Fault>, number: usize, text: &str) -> Result<(), Error> {
        let entered = match parsed {
            Ok(parsed) => self.homes.enter(parsed.subject().as_ref(), &mut (), |ledger, home| {
                ledger.enter(parsed, number, home)
            })?,
            Err(fault) => Err(fault),
        };
        let Err(fault) = entered else { return Ok(()) };
        if let Some(salvage) = self.parser.salvage(text) {
            self.catch_up()?;
            let _ = self.homes.enter(salvage.home.clone().as_ref(), &mut (), |ledger, home| {
                ledger.salvage(salvage, home);
                Ok(())
            })?;
        }
        self.count_a_bad_line(Problem::new(Path::new("-"), Some(number), fault.cause, fault.remedy));
        Ok(())
    }

    fn count_a_bad_line(&mut self, problem: Problem) {
        let account = &mut self.homes.ledger.account;
        account.skip(Skip::BadLine, problem.line.unwrap_or(0), || problem.cause.clone());
        let count = account.count(Skip::BadLine);
        if count <= BAD_LINES_REPORTED || count.is_power_of_two() {
            self.options.tell(News::BadLine(&problem, count));
        }
    }
}
