//! Recordings with bad lines, duplicates, disorder, gaps or lopsided labels.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use super::Lint;
use super::limits::LimitSurvey;
use crate::assembly::{Assembly, Cycle, Entry, Notice, Time, mix};
use crate::format::{Record, Skip};
use crate::interrupt::check_interrupt;
use crate::logs::{Hints, Recording};
use crate::{Error, Problem};

const MAX_BAD_LINES: usize = 50;
/// A duplicate is looked for among this many cycles before it.
const RECENT: usize = 256;
const LEAST_GAP_DAYS: i64 = 2;
const LEAST_LABELS: u64 = 20;
const LOPSIDED: f64 = 0.9;
const MAX_IDEALS: usize = 1_000;

#[derive(Default)]
struct HomeSurvey {
    clock: Option<Time>,
    /// Since then, the seconds in which it is known that nothing was recorded.
    down_seconds: i64,
    recent: VecDeque<u64>,
}

/// How often one kind of trouble came, and where first.
#[derive(Default)]
struct Sightings {
    count: u64,
    first: Option<(usize, String)>,
}

#[derive(Default)]
struct Survey {
    homes: BTreeMap<u64, HomeSurvey>,
    cycles: u64,
    duplicates: Sightings,
    disorder: Sightings,
    gaps: Sightings,
    labels: u64,
    ideals: BTreeMap<Assembly, u64>,
}

pub(super) fn lint(path: &Path, hints: &Hints, lint: &mut Lint) -> Result<(), Error> {
    let (mut survey, mut limits, mut bad) = (Survey::default(), LimitSurvey::default(), Vec::new());
    let mut recording = Recording::open(path, hints)?;
    for record in &mut recording {
        check_interrupt()?;
        match record {
            Ok(Record { home, line, entry }) => {
                limits.add(home, line, &entry);
                match entry {
                    Entry::Cycle(cycle) => survey.add(home, line, &cycle),
                    Entry::Notice(Notice::Outage { since, time }) => {
                        survey.homes.entry(home).or_default().down_seconds += time.unix() - since.unix();
                    }
                    _ => {}
                }
            }
            Err(Error::Input(problems)) if bad.len() < MAX_BAD_LINES => bad.extend(problems),
            Err(Error::Input(_)) => break,
            Err(error) => return Err(error),
        }
    }
    let is_empty = survey.cycles == 0 && bad.is_empty();
    lint.faults.extend(bad);
    for (why, it) in
        recording.account().skipped.iter().filter(|&(&why, _)| why.is_a_fault() && why != Skip::BadLine)
    {
        let cause = format!("{}, in {} of the rows, such as: {}", why.phrase(), it.count, it.example);
        lint.warnings.push(Problem::new(path, Some(it.line), cause, "`replay` skips them"));
    }
    lint.faults
        .extend(is_empty.then(|| Problem::new(path, None, "there is no cycle", "add lines with `present`")));
    lint.faults.extend(survey.duplicates.problem(path, "remove the copies, or each is learned twice"));
    lint.faults.extend(survey.disorder.problem(path, "sort by time; learning follows the order of the file"));
    lint.warnings.extend(survey.gaps.problem(path, "if the home was not empty, cycles are missing"));
    lint.faults.extend(limits.to_fault(path));
    lint.warnings.extend(limits.to_warnings(path));
    let commonest = survey.ideals.iter().max_by_key(|&(_, &count)| count);
    if let Some((ideal, &count)) = commonest
        && survey.labels >= LEAST_LABELS
        && count as f64 >= LOPSIDED * survey.labels as f64
    {
        let cause = format!("the labels are lopsided: {count} of {} ideals are {ideal}", survey.labels);
        lint.warnings.push(Problem::new(
            path,
            None,
            cause,
            "compare with `--learner frequent`, which will score well too",
        ));
    }
    Ok(())
}

impl Survey {
    fn add(&mut self, home: u64, line: usize, cycle: &Cycle) {
        self.cycles += 1;
        let ideal = cycle.reply.ideal(cycle.served.as_ref());
        if let Some(ideal) = ideal {
            self.labels += 1;
            if self.ideals.len() < MAX_IDEALS || self.ideals.contains_key(ideal) {
                *self.ideals.entry(ideal.clone()).or_default() += 1;
            }
        }
        // Without a time, the same cycle twice is only a habit.
        let (home, Some(time)) = (self.homes.entry(home).or_default(), cycle.situation.time) else { return };
        let key = mix(cycle.situation.key(), ideal.map_or(0, Assembly::key));
        let step = home.clock.replace(time).map_or(0, |before| time.unix() - before.unix());
        let down_seconds = std::mem::take(&mut home.down_seconds);
        if home.recent.contains(&key) {
            self.duplicates.add(line, || format!("a duplicate of an earlier cycle at {time}"));
        } else if step < 0 {
            self.disorder.add(line, || format!("out of order: time goes back {} seconds, to {time}", -step));
        } else if step - down_seconds >= LEAST_GAP_DAYS * Time::DAY {
            self.gaps.add(line, || format!("a gap of {} days before {time}", step / Time::DAY));
        }
        home.recent.truncate(RECENT - 1);
        home.recent.push_front(key);
    }
}

impl Sightings {
    fn add(&mut self, line: usize, describe: impl FnOnce() -> String) {
        self.count += 1;
        self.first.get_or_insert_with(|| (line, describe()));
    }

    fn problem(self, path: &Path, remedy: &str) -> Option<Problem> {
        let more =
            if self.count > 1 { format!(", and {} more like it", self.count - 1) } else { String::new() };
        self.first.map(|(line, what)| Problem::new(path, Some(line), what + &more, remedy))
    }
}
