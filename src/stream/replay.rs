//! Runs recorded cycles through the same learner, monitors and guard as a simulation.

use std::path::Path;

use super::baselines::Baselines;
use super::deferred::Deferred;
use super::follow::follow;
use super::posting::Posting;
use super::{Homes, HomesConfig, Purpose, ReplayOptions, automations};
use crate::Error;
use crate::assembly::Entry;
use crate::guard::Setup;
use crate::interrupt::check_interrupt;
use crate::logs::Recording;
use crate::results::{Ending, Job, Outputs, Replayed, Summary, Tables, Totals};

/// With its context, and the room that a growing list keeps spare.
const BYTES_A_RECORD: usize = 1_200;

/// Replays a trace or a real home's log, or follows standard input for `-`.
pub(crate) fn replay(
    setup: &Setup,
    path: &Path,
    options: &ReplayOptions,
    outputs: &Outputs,
) -> Result<Summary, Error> {
    let job = Job::Replay(path.to_owned());
    let (totals, ending) = if job.is_a_stream() {
        follow(setup, options, outputs)?
    } else {
        read_through(setup, path, options, outputs)?
    };
    let is_interrupted = ending == Ending::Interrupted;
    Ok(Summary { setup: setup.clone(), job, directory: outputs.directory_path(), totals, is_interrupted })
}

/// Even if it fails, the run directory keeps what came before.
fn read_through(
    setup: &Setup,
    path: &Path,
    options: &ReplayOptions,
    outputs: &Outputs,
) -> Result<(Totals, Ending), Error> {
    let mut recording = Recording::open(path, &options.hints)?;
    if setup.learner.is_recorded() {
        recording.insist_on_served(path)?;
    }
    let (household, automation_events) = match &recording {
        Recording::Log(log) => (log.household.clone(), automations::watch(log, setup)?),
        _ => (None, Vec::new()),
    };
    outputs.tables.as_ref().map_or(Ok(()), Tables::begin)?;
    let mut homes =
        Homes::new(HomesConfig::new(Purpose::Replay, setup, outputs), options.memory, outputs.open_sinks()?);
    let (mut posting, mut deferred, mut has_a_cycle) = (Posting::default(), Deferred::default(), false);
    let is_of_uses = matches!(&recording, Recording::Log(log) if !log.is_of_acts());
    let mut baselines =
        if is_of_uses && options.wants_baselines { Baselines::beside(setup)? } else { Baselines::default() };
    outputs.live.begin(&Totals::default(), false, None);
    let fed = recording.feed(|record| {
        check_interrupt()?;
        baselines.take(&record.entry)?;
        has_a_cycle |= matches!(record.entry, Entry::Cycle(_));
        if deferred.wants(record.home, &homes) {
            deferred.push(record.home, record, BYTES_A_RECORD);
        } else {
            homes.take(record)?;
        }
        if deferred.is_due(&homes) {
            deferred.take().try_for_each(|record| homes.take(record))?;
        }
        posting.post_if_due(&mut homes);
        Ok(())
    });
    // What came before a bad line still counts.
    let fed = match fed {
        Ok(()) | Err(Error::Input(_)) => deferred.take().try_for_each(|record| homes.take(record)).and(fed),
        Err(error) => Err(error),
    };
    let ending = fed.as_ref().err().map_or(Ending::RanOut, Ending::after);
    let failure = match fed {
        Ok(()) | Err(Error::Interrupted) => None,
        Err(error) if !has_a_cycle => return Err(error),
        Err(error) => Some(error),
    };
    let mut totals = homes.sum_up(ending)?;
    totals.replayed = Some(Replayed {
        account: recording.account().clone(),
        baselines: baselines.against(&totals.tally),
        household,
        automation_events,
        arguments: options.hints.arguments.clone(),
    });
    outputs.live.close();
    outputs.checkpoint(&totals, true)?;
    failure.map_or(Ok((totals, ending)), Err)
}
