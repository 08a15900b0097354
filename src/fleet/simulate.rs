//! Lets a fleet of simulated homes live, each with a learner of its own.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::Fleet;
use super::evidence::keep_evidence;
use crate::format::Timeline;
use crate::guard::Setup;
use crate::interrupt::check_interrupt;
use crate::results::{Ending, FinishedHome, Job, Outputs, Summary, Totals};
use crate::store::{RunDirectory, Shard, Storable};
use crate::{Error, Problem};

/// Which of a fleet's homes to run, and what to log of them.
#[derive(Default)]
pub(crate) struct FleetOptions {
    /// For how long one batch of new homes follows another.
    pub(crate) time_limit: Option<Duration>,
    pub(crate) shard: Option<Shard>,
    pub(crate) movement_log: Option<PathBuf>,
}

/// Runs the whole fleet, and keeps nothing but its summary.
pub(crate) fn simulate_plainly(setup: &Setup, timeline: &Timeline) -> Result<Summary, Error> {
    simulate(setup, timeline, &FleetOptions::default(), &Outputs::default())
}

/// Runs the fleet, or what is left of it if the run directory has a checkpoint.
pub(crate) fn simulate(
    setup: &Setup,
    timeline: &Timeline,
    options: &FleetOptions,
    outputs: &Outputs,
) -> Result<Summary, Error> {
    try_planted_settings(setup, timeline)?;
    let earlier = outputs.directory.as_ref().and_then(RunDirectory::take_checkpoint);
    let was_finished = earlier.as_ref().is_some_and(|checkpoint| checkpoint.is_finished);
    let mut totals = earlier.map(|checkpoint| Totals::restore(checkpoint.totals)).unwrap_or_default();
    match (&outputs.tables, &outputs.directory) {
        (Some(tables), Some(run)) if totals.homes > 0 => {
            tables.resume(run, totals.homes, next_home(timeline, options, &totals))?
        }
        (Some(tables), _) => tables.begin()?,
        (None, _) => {}
    }
    outputs.live.begin(&totals, timeline.homes > 1 || options.time_limit.is_some(), None);
    let ran = if was_finished { Ok(()) } else { run_homes(setup, timeline, options, outputs, &mut totals) };
    outputs.live.close();
    let job = Job::Simulation { timeline: Box::new(timeline.clone()), shard: options.shard };
    let summary = Summary {
        setup: setup.clone(),
        job,
        directory: outputs.directory_path(),
        totals,
        is_interrupted: false,
    };
    match ran.and_then(|()| keep_evidence(&summary, timeline)) {
        Ok(()) => Ok(summary),
        Err(Error::Interrupted) => Ok(Summary { is_interrupted: true, ..summary }),
        Err(error) => Err(error),
    }
}

/// Runs the homes that `totals` lacks, and adds each in turn.
fn run_homes(
    setup: &Setup,
    timeline: &Timeline,
    options: &FleetOptions,
    outputs: &Outputs,
    totals: &mut Totals,
) -> Result<(), Error> {
    let (began, earlier) = (Instant::now(), totals.elapsed);
    let end = options.shard.map_or(timeline.homes, |shard| shard.of(timeline.homes).end);
    let is_wanted = |id: u64| match (id - timeline.first_home, options.time_limit) {
        (place, Some(limit)) => {
            place == 0 || place % timeline.homes != 0 || earlier + began.elapsed() < limit
        }
        (place, None) => place < end,
    };
    let first = next_home(timeline, options, totals);
    let note_the_time = |totals: &mut Totals| {
        totals.elapsed = earlier + began.elapsed();
        totals.latency = outputs.live.latency();
    };
    let checkpoint = |totals: &mut Totals, is_finished| {
        note_the_time(totals);
        outputs.checkpoint(totals, is_finished)
    };
    // A home that was cut short counts in the summary, but must be run again, and so is in no checkpoint.
    let mut is_cut_short = false;
    let add = |home: FinishedHome| {
        if home.ending == Ending::Interrupted && !is_cut_short {
            is_cut_short = true;
            checkpoint(totals, false)?;
        }
        outputs.keep(&home)?;
        totals.absorb(home.totals);
        if !is_cut_short && outputs.directory.as_ref().is_some_and(RunDirectory::is_checkpoint_due) {
            checkpoint(totals, false)?;
        }
        Ok(())
    };
    let ran = Fleet { setup, timeline, outputs, movement_log: options.movement_log.as_deref() }
        .run(first, is_wanted, add);
    match ran {
        Ok(()) | Err(Error::Interrupted) if is_cut_short => {
            note_the_time(totals);
            Err(Error::Interrupted)
        }
        Ok(()) | Err(Error::Interrupted) => checkpoint(totals, ran.is_ok()).and(ran),
        Err(error) => Err(error),
    }
}

/// The number of the first home that `totals` lacks.
fn next_home(timeline: &Timeline, options: &FleetOptions, totals: &Totals) -> u64 {
    timeline.first_home + options.shard.map_or(0, |shard| shard.of(timeline.homes).start) + totals.homes
}

/// Refuses a script whose settings this learner would not start with, before months have gone by.
pub(crate) fn try_planted_settings(setup: &Setup, timeline: &Timeline) -> Result<(), Error> {
    for settings in
        timeline.world.life.iter().chain(&timeline.events).filter_map(|event| event.settings.as_ref())
    {
        if let Err(error) = setup.learner.start_with(&setup.learner.settings().with(settings), None, 0) {
            check_interrupt()?;
            let cause = format!(
                "learner `{}` cannot start with the scripted {settings}: {}",
                setup.learner.name(),
                error.cause
            );
            let file = timeline.path.as_deref().unwrap_or(Path::new("the script"));
            return Err(Problem::new(file, None, cause, "script settings that this learner has").into());
        }
    }
    Ok(())
}
