//! The tables of cycles and of days. A cycle's row waits until its feedback can no longer come or change.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::Table;
use super::row::Row;
use crate::Error;
use crate::assembly::{Assembly, Context, Feedback, Moment, Name, Time, Value};
use crate::engine::{Answer, Grade, LateAnswer, Observer, Served};
use crate::guard::{Chooser, Decision, DecisionId};
use crate::monitor::Answers;
use crate::sim::Unasked;
use crate::stats::Mean;

pub(super) const CYCLES: Table = Table {
    file: "cycles.csv",
    columns: "home,day,cycle,time,user,room,context,served,chosen_by,confidence,probability,recorded,\
              feedback,reward,ideal,truth,jaccard",
};
pub(super) const DAYS: Table = Table {
    file: "days.csv",
    columns: "home,day,date,cycles,scored,jaccard,exact,acceptance,best,accept,modify,reject,silence,\
              unasked,trial_cycles,fallback_cycles",
};

/// Where late answers are rare, one can be taken back for ever, and all the rows after it would wait with it.
const MAX_HELD_CYCLES: usize = 10_000;

/// Writes both, with no headings, for the homes that one thread runs.
pub(in crate::results) struct CycleRows {
    homes: BTreeMap<u64, Unwritten>,
    files: Files,
}

/// Watches one of those homes for a step.
pub(in crate::results) struct HomeRows<'a> {
    home: &'a mut Unwritten,
    files: &'a mut Files,
}

struct Files {
    days: Spool,
    cycles: Spool,
    room_for_cycles: u64,
    row: Row,
    room: Name,
}

struct Spool {
    path: PathBuf,
    /// The first error is reported at the end, since a run must not depend on it.
    file: io::Result<File>,
    rows: Vec<u8>,
}

struct Unwritten {
    id: u64,
    name: Option<String>,
    /// The oldest first.
    cycles: VecDeque<Cycle>,
    days: BTreeMap<Option<u32>, Day>,
}

struct Cycle {
    decision: Decision,
    time: Option<Time>,
    user: Option<Name>,
    context: Context,
    /// What a recording served, which the feedback then concerns.
    recorded: Option<Assembly>,
    truth: Option<Assembly>,
    best_score: Option<f64>,
    feedback: Feedback,
    is_open: bool,
}

#[derive(Default)]
struct Day {
    date: Option<Time>,
    cycles: u64,
    jaccard: Mean,
    exact: Mean,
    best: Mean,
    answers: Answers,
    feedback: [u64; 4],
    unasked: u64,
    trial_cycles: u64,
    fallback_cycles: u64,
}

impl CycleRows {
    pub(in crate::results) fn create(folder: &Path, room_for_cycles: u64) -> Result<Self, Error> {
        let (days, cycles) =
            (Spool::create(folder.join(DAYS.file))?, Spool::create(folder.join(CYCLES.file))?);
        let files = Files { days, cycles, room_for_cycles, row: Row::default(), room: Name::new("room") };
        Ok(Self { homes: BTreeMap::new(), files })
    }

    pub(in crate::results) fn of_home(&mut self, id: u64, name: Option<&str>) -> HomeRows<'_> {
        let new = || Unwritten {
            id,
            name: name.map(str::to_owned),
            cycles: VecDeque::new(),
            days: BTreeMap::new(),
        };
        HomeRows { home: self.homes.entry(id).or_insert_with(new), files: &mut self.files }
    }

    pub(in crate::results) fn finish(mut self) -> Result<(), Error> {
        for home in self.homes.values_mut() {
            let mut rows = HomeRows { home, files: &mut self.files };
            rows.write_settled(|_| false);
            rows.write_days_while(|_| true);
        }
        self.files.days.finish().and(self.files.cycles.finish())
    }
}

impl HomeRows<'_> {
    pub(in crate::results) fn write_settled(&mut self, can_be_answered: impl Fn(DecisionId) -> bool) {
        loop {
            let is_full = self.home.cycles.len() > MAX_HELD_CYCLES;
            let is_settled = |it: &mut Cycle| is_full || !it.is_open || !can_be_answered(it.decision.id());
            let Some(cycle) = self.home.cycles.pop_front_if(is_settled) else { return };
            let (at, grade) = (cycle.decision.at, cycle.grade());
            self.write_days_while(|day| day < at.day);
            self.home.day_of(at).add(&cycle, grade);
            if self.files.room_for_cycles > 0 {
                self.files.room_for_cycles -= 1;
                self.write_cycle(&cycle, grade);
            }
        }
    }

    fn write_cycle(&mut self, cycle: &Cycle, grade: Grade) {
        let (Files { row, cycles, room, .. }, Cycle { decision, feedback, .. }) = (&mut *self.files, cycle);
        row.home(self.home.id, self.home.name.as_deref()).moment(Moment { time: cycle.time, ..decision.at });
        row.text(cycle.user).text(Some(cycle.context.get(*room)).filter(|&it| it != Value::Missing));
        row.text(Some(cycle.context.to_json()))
            .links(Some(&decision.served))
            .plain(Some(decision.chosen_by.word()));
        row.figure(decision.confidence).figure(decision.probability).links(cycle.recorded.as_ref());
        row.plain(Some(feedback.word())).figure(feedback.reward());
        row.links(feedback.ideal(cycle.seen())).links(cycle.truth.as_ref()).figure(grade.score);
        cycles.add(row);
    }

    fn write_days_while(&mut self, is_over: impl Fn(Option<u32>) -> bool) {
        let Files { row, days, .. } = &mut *self.files;
        while let Some((number, day)) =
            self.home.days.first_entry().filter(|it| is_over(*it.key())).map(|it| it.remove_entry())
        {
            let jaccard = day.answers.quality(day.jaccard);
            row.home(self.home.id, self.home.name.as_deref())
                .plain(number)
                .plain(day.date.map(|it| format!("{it:.10}")));
            row.plain(Some(day.cycles))
                .plain(Some(day.jaccard.count))
                .figure(jaccard)
                .figure(jaccard.and(day.exact.get()));
            row.figure(day.answers.rewards.get()).figure(day.best.get());
            for count in day.feedback.into_iter().chain([day.unasked, day.trial_cycles, day.fallback_cycles])
            {
                row.plain(Some(count));
            }
            days.add(row);
        }
    }
}

impl Observer for HomeRows<'_> {
    fn served(&mut self, cycle: &Served) {
        let situation = cycle.request.situation;
        self.home.cycles.push_back(Cycle {
            decision: cycle.decision.clone(),
            time: situation.time,
            user: situation.user,
            context: situation.context.clone(),
            recorded: cycle.request.recorded.map(|it| it.served.clone()),
            truth: cycle.truth.cloned(),
            best_score: cycle.insight.map(|it| it.best_score),
            feedback: if let Answer::Now(feedback) = cycle.answer {
                feedback.clone()
            } else {
                Feedback::Silence
            },
            is_open: matches!(cycle.answer, Answer::Later { .. }),
        });
    }

    fn went_unasked(&mut self, at: Moment, _: &Unasked) {
        self.home.day_of(at).unasked += 1;
    }

    fn answered(&mut self, id: DecisionId, answer: &LateAnswer) {
        if let Ok(at) = self.home.cycles.binary_search_by_key(&id, |it| it.decision.id()) {
            self.home.cycles[at].feedback = answer.feedback.clone();
        }
    }
}

impl Unwritten {
    fn day_of(&mut self, at: Moment) -> &mut Day {
        self.days.entry(at.day).or_insert_with(|| Day { date: at.time, ..Day::default() })
    }
}

impl Cycle {
    fn seen(&self) -> &Assembly {
        self.recorded.as_ref().unwrap_or(&self.decision.served)
    }

    /// As the grader has it, but for the bounds on a rejection, which no table shows.
    fn grade(&self) -> Grade {
        let served = &self.decision.served;
        match &self.truth {
            Some(truth) => {
                Grade { score: Some(truth.jaccard(served)), ..Grade::reward_alone(&self.feedback) }
            }
            None => Grade::of(served, self.seen(), &self.feedback, || 1.0),
        }
    }
}

impl Day {
    fn add(&mut self, cycle: &Cycle, grade: Grade) {
        self.cycles += 1;
        if let Some(score) = grade.score {
            self.jaccard.add(score);
            self.exact.add(f64::from(score == 1.0));
        }
        if let Some(score) = cycle.best_score {
            self.best.add(score);
        }
        self.answers.add_all(grade.answer);
        self.feedback[cycle.feedback.index()] += 1;
        self.trial_cycles += u64::from(cycle.decision.chosen_by == Chooser::Snapshot);
        self.fallback_cycles += u64::from(cycle.decision.chosen_by == Chooser::Rules);
    }
}

impl Spool {
    const BYTES_AT_A_TIME: usize = 1 << 16;

    fn create(path: PathBuf) -> Result<Self, Error> {
        let file = File::create(&path).map_err(Error::file("write", &path))?;
        Ok(Self { path, file: Ok(file), rows: Vec::new() })
    }

    fn add(&mut self, row: &mut Row) {
        row.end(&mut self.rows);
        if self.rows.len() >= Self::BYTES_AT_A_TIME {
            self.flush();
        }
    }

    fn finish(mut self) -> Result<(), Error> {
        self.flush();
        self.file.map(drop).map_err(Error::file("write", &self.path))
    }

    fn flush(&mut self) {
        if let Ok(Err(error)) = self.file.as_mut().map(|file| file.write_all(&self.rows)) {
            self.file = Err(error);
        }
        self.rows.clear();
    }
}
