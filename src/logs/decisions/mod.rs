//! A bandit's log, read as cycles: in each, one requirer was served one of the actions, and earned a reward.
//!
//! The file is read twice, since the actions and the order of the dates must be known before the first cycle.

mod dsjson;
mod table;

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use self::table::Table;
use super::Hints;
use crate::assembly::{
    Assembly, Component, Context, Cycle, Entry, Link, Name, Reply, Scene, Situation, is_a_probability,
};
use crate::format::{Account, Calendar, Format, Lines, Record, Skip, Stamp};
use crate::interrupt::check_interrupt;
use crate::{Error, Problem};

/// The component that is served an action, and the service that each action provides.
const REQUIRER: &str = "the chooser";
const SERVICE: &str = "Action";
const MAX_ACTIONS: usize = Scene::MAX_COMPONENTS - 1;
const MAX_KEPT_SCENES: usize = 256;

pub(super) enum DecisionLayout {
    Table(Box<Table>),
    Dsjson,
}

/// One line of the log.
struct Row {
    /// With the text that it was written as.
    time: Option<(Stamp, String)>,
    user: Option<Name>,
    context: Context,
    /// What could have been chosen. With none, that is every action in the log.
    on_offer: Vec<Name>,
    action: Name,
    probability: Option<f64>,
    /// On the log's own scale.
    reward: Option<f64>,
}

/// Why a line makes no cycle.
enum NoRow {
    Header,
    Skipped(Skip),
    /// A cause, and a remedy.
    Bad(String, &'static str),
}

pub(crate) struct Decisions {
    lines: Lines,
    layout: DecisionLayout,
    calendar: Calendar,
    /// The worst reward and the best.
    scale: [f64; 2],
    actions: IndexSet<Name>,
    scenes: FxHashMap<Vec<Name>, Arc<Scene>>,
    pub(super) account: Account,
}

impl DecisionLayout {
    /// Nothing, if the file that begins with these numbered `lines` is no log of decisions. An error has a line's number.
    pub(super) fn recognise(
        lines: &[(usize, String)],
        hints: &Hints,
    ) -> Result<Option<Self>, (usize, String, String)> {
        if hints.is_dsjson || Self::is_dsjson(lines) {
            return Ok(Some(Self::Dsjson));
        }
        Ok(Table::recognise(lines, &hints.columns)?.map(|table| Self::Table(Box::new(table))))
    }

    pub(super) fn is_dsjson(lines: &[(usize, String)]) -> bool {
        lines.iter().any(|(_, line)| dsjson::is_a_decision(line))
    }

    fn row(&mut self, lines: &Lines) -> Result<Row, NoRow> {
        let text = lines
            .current()
            .map_err(|_| NoRow::Bad("it is not Unicode text".to_owned(), "save it as UTF-8"))?;
        let row = match self {
            Self::Table(table) => table.row(text, lines.number())?,
            Self::Dsjson => dsjson::row(text)?,
        };
        match row.probability {
            Some(number) if !is_a_probability(number) => {
                Err(NoRow::Bad(format!("the probability is {number}"), "it must be above 0 and at most 1"))
            }
            _ if row.action.as_str() == REQUIRER => {
                Err(NoRow::Bad(format!("an action is called `{REQUIRER}`"), "rename it"))
            }
            _ => Ok(row),
        }
    }
}

impl Decisions {
    /// Reads all of `lines` for what they hold, and is then ready to give their cycles.
    pub(super) fn read(lines: Lines, layout: DecisionLayout, hints: &Hints) -> Result<Self, Error> {
        let path = lines.path().to_owned();
        if !path.is_file() {
            return Err(Problem::new(
                &path,
                None,
                "a log of decisions is read twice, and this is not a file",
                "save it first",
            )
            .into());
        }
        let mut account = Account::new(if let DecisionLayout::Table(_) = layout {
            Format::Decisions
        } else {
            Format::Dsjson
        });
        if let DecisionLayout::Table(table) = &layout {
            account.notes.push(table.describe());
        }
        let (calendar, scale) = (hints.calendar(), hints.reward_range.unwrap_or([0.0, 1.0]));
        let mut log = Self {
            lines,
            layout,
            calendar,
            scale,
            actions: IndexSet::new(),
            scenes: FxHashMap::default(),
            account,
        };
        log.survey(hints)?;
        log.lines = Lines::open(&path)?;
        Ok(log)
    }

    fn survey(&mut self, hints: &Hints) -> Result<(), Error> {
        // The lowest reward and the highest, each with its line.
        let mut extremes: [Option<(f64, usize)>; 2] = [None; 2];
        while self.lines.advance()? {
            check_interrupt()?;
            let line = self.lines.number();
            self.account.rows += 1;
            match self.layout.row(&self.lines) {
                Ok(row) => {
                    if let Some(reward) = row.reward {
                        let [lowest, highest] = extremes.map(|it| it.unwrap_or((reward, line)));
                        extremes = [(lowest, reward < lowest.0), (highest, reward > highest.0)]
                            .map(|(old, is_new)| Some(if is_new { (reward, line) } else { old }));
                    }
                    self.take_note_of(&row)?;
                }
                Err(NoRow::Header) => self.account.rows -= 1,
                Err(NoRow::Skipped(why)) => {
                    self.account.skip(why, line, || self.lines.current().unwrap_or_default().to_owned())
                }
                Err(NoRow::Bad(cause, _)) if hints.skips_bad_lines => {
                    self.account.skip(Skip::BadLine, line, || cause)
                }
                Err(NoRow::Bad(cause, remedy)) => {
                    return Err(self
                        .lines
                        .problem(cause, format!("{remedy} (--skip-bad-lines goes on past it)"))
                        .into());
                }
            }
        }
        let path = self.lines.path();
        if self.account.cycles == 0 {
            let remedy = "give a line for each decision";
            let empty = || Problem::new(path, None, "it has no decision", remedy).into();
            return Err(self.account.nothing_but_bad_lines(path, remedy).unwrap_or_else(empty));
        }
        self.calendar.settle().map_err(|cause| Problem::new(path, None, cause, Calendar::REMEDY))?;
        self.account.devices = self.actions.iter().map(|it| it.as_str().to_owned()).collect();
        self.settle_the_scale(extremes, hints)
    }

    fn take_note_of(&mut self, row: &Row) -> Result<(), Error> {
        self.account.cycles += 1;
        if let Some((stamp, text)) = &row.time {
            self.calendar.see(*stamp, text);
        }
        if row.on_offer.is_empty() || self.actions.len() < MAX_ACTIONS {
            self.actions.insert(row.action);
        }
        if self.actions.len().max(row.on_offer.len()) > MAX_ACTIONS {
            let cause = format!("there are more than {MAX_ACTIONS} actions to choose among");
            return Err(self
                .lines
                .problem(cause, "split the log, or see that `action` names the right column")
                .into());
        }
        Ok(())
    }

    fn settle_the_scale(&mut self, extremes: [Option<(f64, usize)>; 2], hints: &Hints) -> Result<(), Error> {
        let [Some(lowest), Some(highest)] = extremes else { return Ok(()) };
        let is_of_costs = matches!(self.layout, DecisionLayout::Dsjson);
        if is_of_costs && hints.reward_range.is_none() && lowest.0 < 0.0 && highest.0 <= 0.0 {
            self.scale = [-1.0, 0.0];
            self.account
                .notes
                .push("no cost is below 0, so a reward is taken to be 1 minus the cost".to_owned());
        }
        let [worst, best] = self.scale;
        let Some((reward, line)) =
            [lowest, highest].into_iter().find(|(it, _)| !(worst.min(best)..=worst.max(best)).contains(it))
        else {
            return Ok(());
        };
        let cause = format!(
            "a reward{} is {reward}, which is not from {worst} to {best}",
            if is_of_costs { ", which is minus the cost," } else { "" }
        );
        let remedy = format!("give the worst and the best, as in --reward-range {},{}", lowest.0, highest.0);
        Err(Problem::new(self.lines.path(), Some(line), cause, remedy).into())
    }

    fn cycle(&mut self, row: Row) -> Cycle {
        let Row { time, user, context, on_offer, action, probability, reward } = row;
        let time =
            time.and_then(|(stamp, _)| self.calendar.time(stamp)).inspect(|&it| self.account.cover(it));
        let situation = Situation { time, user, context, ..Situation::new(self.scene(on_offer)) };
        let reply = match reward.map(|it| (it - self.scale[0]) / (self.scale[1] - self.scale[0])) {
            None => Reply::Silence,
            Some(0.0) => Reply::Reject,
            Some(1.0) => Reply::Accept,
            Some(reward) => Reply::Reward(reward),
        };
        let served =
            Assembly::from_iter([Link { from: REQUIRER.into(), to: action, service: SERVICE.into() }]);
        Cycle {
            served: Some(served),
            probability: probability.map(|it| it.min(1.0)),
            ..Cycle::new(situation, reply)
        }
    }

    fn scene(&mut self, on_offer: Vec<Name>) -> Arc<Scene> {
        if self.scenes.len() >= MAX_KEPT_SCENES {
            self.scenes.clear();
        }
        let scene = self.scenes.entry(on_offer).or_insert_with_key(|on_offer| {
            let actions = on_offer.iter().chain(self.actions.iter().filter(|_| on_offer.is_empty()));
            let providers = actions.map(|name| Component::new(name.as_str(), &[SERVICE], &[]));
            Arc::new(Scene::new([Component::new(REQUIRER, &[], &[SERVICE])].into_iter().chain(providers)))
        });
        Arc::clone(scene)
    }
}

impl Iterator for Decisions {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.lines.advance() {
                Ok(true) => {}
                Ok(false) => return None,
                Err(error) => return Some(Err(error)),
            }
            // Lines that make no cycle have been counted. A table that has grown since may have an action that is new.
            let is_known = |row: &Row| !row.on_offer.is_empty() || self.actions.contains(&row.action);
            if let Some(row) = self.layout.row(&self.lines).ok().filter(is_known) {
                let entry = Entry::Cycle(self.cycle(row));
                return Some(Ok(Record { home: 0, line: self.lines.number(), entry }));
            }
        }
    }
}

fn name(text: &str) -> Result<Name, NoRow> {
    Name::parse(text).map_err(|cause| NoRow::Bad(cause.to_string(), "shorten it, or leave that field out"))
}

fn stamp(text: &str) -> Result<(Stamp, String), NoRow> {
    let not_a_time =
        || NoRow::Bad(format!("{text:.40?} is not a time"), "write it as in 2026-01-05T07:10:00+01:00");
    Ok((Stamp::parse(text).ok_or_else(not_a_time)?, text.to_owned()))
}
