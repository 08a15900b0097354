//! Joins finished shards into one run.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use crate::format::Timeline;
use crate::results::{Job, Summary, Totals};
use crate::store::{Checkpoint, EVENTS, LogMark, Plan, RunDirectory, SCENARIO, Storable, copy_folder};
use crate::{Error, Problem};

/// A finished run that should be a shard.
struct ShardRun<'a> {
    path: &'a Path,
    plan: Plan,
    log: LogMark,
    summary: Summary,
}

impl<'a> ShardRun<'a> {
    fn read(path: &'a Path) -> Result<Self, Error> {
        let plan = Plan::read(path)?;
        let checkpoint = Checkpoint::of_finished_run(path, &plan)?;
        let log = checkpoint.log;
        Ok(Self { path, summary: Summary::of_stored(path, &plan, checkpoint)?, plan, log })
    }
}

/// Joins the shards of one fleet into a new run directory, as if it had never been split.
pub(crate) fn merge(shards: &[PathBuf], out: &Path) -> Result<(Summary, RunDirectory), Error> {
    let mut runs = shards.iter().map(|path| ShardRun::read(path)).collect::<Result<Vec<_>, Error>>()?;
    runs.sort_by_key(|run| run.plan.shard.map(|shard| shard.index));
    let (timeline, setup) = (check(&runs)?.clone(), runs[0].summary.setup.clone());
    let plan = Plan::simulation(&setup, runs[0].plan.source.as_deref(), None, None)?;
    let directory = RunDirectory::for_a_merge(out, &plan, &setup, &timeline)?;
    let (mut totals, mut evidence) = (Totals::default(), Vec::new());
    for ShardRun { path, log, summary, .. } in runs {
        let events = path.join(EVENTS);
        let events = File::open(&events).map_err(Error::file("read", &events))?;
        directory.log_lines(BufReader::new(events.take(log.bytes)).lines())?;
        let homes = (summary.job.first_home()..).take(summary.totals.homes as usize);
        for home in homes.take_while(|&home| directory.keeps_models_of(home)) {
            copy_folder(&RunDirectory::home_folder(path, home), &RunDirectory::home_folder(out, home))?;
        }
        for (incident, rank) in summary.totals.incidents.worst().iter().zip(1..) {
            evidence.extend(
                summary.evidence_folder(rank).map(|folder| ((incident.home, incident.alert.id), folder)),
            );
        }
        totals.absorb(summary.totals);
    }
    directory.checkpoint(totals.store(), true)?;
    let job = Job::Simulation {
        timeline: Box::new(Timeline { path: Some(out.join(SCENARIO)), ..timeline }),
        shard: None,
    };
    let summary = Summary { setup, job, directory: Some(out.to_owned()), totals, is_interrupted: false };
    for (incident, rank) in summary.totals.incidents.worst().iter().zip(1..) {
        let kept = evidence.iter().find(|(key, _)| *key == (incident.home, incident.alert.id));
        if let (Some((_, from)), Some(to)) = (kept, summary.evidence_folder(rank)) {
            copy_folder(from, &to)?;
        }
    }
    Ok((summary, directory))
}

/// The timeline that `runs` share, if they are all the shards of one fleet, each once, in order.
fn check<'a>(runs: &'a [ShardRun]) -> Result<&'a Timeline, Error> {
    let first = runs.iter().find(|run| run.plan.shard.is_some()).unwrap_or(&runs[0]);
    let text = |run: &ShardRun| run.summary.job.timeline().map(Timeline::text);
    let mut problems = Vec::new();
    for (at, run) in runs.iter().enumerate() {
        let difference = first
            .plan
            .difference(&run.plan)
            .or((text(first) != text(run)).then_some("world, script, days or homes"));
        let (cause, remedy) = match (run.plan.shard, difference) {
            (None, _) => {
                ("this is a whole run, not a shard".to_owned(), "make shards with `run --shard I/N`")
            }
            (_, Some(what)) => (
                format!("its {what} differs from that of {}", first.path.display()),
                "merge the shards of one fleet",
            ),
            (Some(shard), _) if at > 0 && runs[at - 1].plan.shard == Some(shard) => (
                format!("shard {} is given twice, also as {}", shard.index, runs[at - 1].path.display()),
                "give each once",
            ),
            _ if !run.log.is_met_in(run.path) => {
                (format!("its {EVENTS} is damaged or gone"), "put it back, or run that shard again")
            }
            _ => continue,
        };
        problems.push(Problem::new(run.path, None, cause, remedy));
    }
    let (Some(timeline), Some(shard), true) =
        (first.summary.job.timeline(), first.plan.shard, problems.is_empty())
    else {
        return Err(Error::Input(problems));
    };
    let is_missing = |&index: &u64| runs.iter().all(|run| run.plan.shard.is_none_or(|it| it.index != index));
    let missing: Vec<String> = (1..=shard.count)
        .filter(is_missing)
        .take(20)
        .map(|index| format!("{index}/{}", shard.count))
        .collect();
    if missing.is_empty() {
        Ok(timeline)
    } else {
        Err(Error::Usage(format!("shards are missing: {}; run those too", missing.join(", "))))
    }
}
