//! Sends homes to the host's workers, and runs the one that a worker is sent.
//!
//! Python runs one thread at a time, so a fleet of Python learners needs processes to use every core.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::Fleet;
use crate::format::Timeline;
use crate::guard::Setup;
use crate::host::{Host, POLL_EVERY, Task};
use crate::interrupt::{check_interrupt, is_interrupted_within};
use crate::learn::{LearnerSpec, Runtime};
use crate::results::{Ending, FinishedHome, Outputs, scratch_folder};
use crate::store::wire::{self, Delivery, Files, Order};
use crate::store::{LEARNER_LOG, Storable};
use crate::{Error, host};

/// Homes are taken back in order, so a few more must be out than there are workers, or a slow one would idle the rest.
const HOMES_OUT_FOR_EACH_WORKER: usize = 8;
/// An executor does not say how many workers it has.
const LEAST_HOMES_OUT_TO_AN_EXECUTOR: usize = 256;
/// A signal that is sent to a whole job may reach a worker first.
const SIGNAL_LAG: Duration = Duration::from_millis(500);

/// The host, if its workers are to run this fleet. Homes that are paced or followed as they move stay here.
pub(super) fn host_for(fleet: Fleet) -> Option<Arc<dyn Host>> {
    let needs_processes = fleet.setup.learner.runtime() == Runtime::Python && host::threads() > 1;
    let can_leave = fleet.outputs.pace.is_none() && fleet.movement_log.is_none();
    host::current().filter(|host| can_leave && (needs_processes || host.has_an_executor()))
}

/// As [`Fleet::run`]. An interrupt drops the homes that are out.
pub(super) fn run(
    fleet: Fleet,
    host: &dyn Host,
    first: u64,
    is_wanted: impl Fn(u64) -> bool,
    mut take: impl FnMut(FinishedHome) -> Result<(), Error>,
) -> Result<(), Error> {
    let (mut unsent, mut out) = ((first..).take_while(|&id| is_wanted(id)).fuse(), VecDeque::new());
    let (scenario, processes) =
        (fleet.timeline.text(), (first..).take(host::threads()).take_while(|&id| is_wanted(id)).count());
    loop {
        for id in unsent.by_ref().take(most_homes_out(fleet, host).saturating_sub(out.len())) {
            out.push_back((id, host.submit(&order(fleet, &scenario, id), processes)?));
        }
        // A time limit may have passed since it was sent.
        let Some((id, task)) = out.pop_front().filter(|&(id, _)| is_wanted(id)) else { return Ok(()) };
        let mut home = receive(id, &wait_for(task.as_ref())?)?;
        fleet.outputs.live.add_finished(id, &mut home.totals, fleet.outputs.is_watched);
        take(home)?;
    }
}

/// Those that finish early wait in memory, so few are out while each brings back all its cycles.
fn most_homes_out(fleet: Fleet, host: &dyn Host) -> usize {
    let wanted = fleet.outputs.wanted();
    let is_light = !wanted.trace && wanted.cycle_rows.unwrap_or(0) == 0;
    let least = if is_light && host.has_an_executor() { LEAST_HOMES_OUT_TO_AN_EXECUTOR } else { 0 };
    (HOMES_OUT_FOR_EACH_WORKER * host::threads()).max(least)
}

/// What a worker does with an order.
pub(crate) fn carry_out_order(order: &[u8]) -> Result<Vec<u8>, Error> {
    let (Order { learner, settings, timeout, seed, guard, budget, scenario, home, wanted }, mut files) =
        wire::unpack(order)?;
    let mut learner = LearnerSpec::parse(&learner, timeout)?;
    if let Some((_, model)) = files.pop() {
        learner = learner.beginning_from(model.into(), &settings);
    }
    let setup = Setup {
        learner: learner.with_settings(settings),
        seed,
        guard,
        budget: Storable::restore(budget),
        origin: None,
    };
    let (timeline, outputs) =
        (Timeline::from_text(scenario)?, Outputs { for_an_order: Some(wanted), ..Outputs::default() });
    let scratch = scratch_folder()?;
    if wanted.history {
        setup.learner.log.keep_in(&scratch.path().join(LEARNER_LOG));
    }
    let mut home =
        Fleet { setup: &setup, timeline: &timeline, outputs: &outputs, movement_log: None }.run_home(home)?;
    // A learner in another process has not said its last until it has been ended.
    drop(setup);
    if home.ending == Ending::Interrupted {
        return Err(Error::Interrupted);
    }
    home.write_models(scratch.path())?;
    let mut files = wire::read_files(scratch.path())?;
    if let Some(more) = &home.files {
        files.extend(wire::read_files(more.path())?);
    }
    home.totals.latency = outputs.live.latency();
    let delivery = Delivery {
        is_lost: home.ending == Ending::Lost,
        totals: home.totals.store(),
        events: home.events.store(),
    };
    Ok(wire::pack(&delivery, &files))
}

fn order(Fleet { setup, outputs, .. }: Fleet, scenario: &str, home: u64) -> Vec<u8> {
    let order = Order {
        learner: setup.learner.name().to_owned(),
        settings: setup.learner.settings().clone(),
        timeout: setup.learner.timeout,
        seed: setup.seed,
        guard: setup.guard,
        budget: setup.budget.store(),
        scenario: scenario.to_owned(),
        home,
        wanted: outputs.wanted_of(home),
    };
    wire::pack(
        &order,
        &Files::from_iter(setup.learner.first_model().map(|model| ("model".into(), model.to_vec()))),
    )
}

fn wait_for(task: &dyn Task) -> Result<Vec<u8>, Error> {
    loop {
        check_interrupt()?;
        match task.wait(POLL_EVERY) {
            Ok(Some(delivery)) => return Ok(delivery),
            Ok(None) => {}
            Err(_) if is_interrupted_within(SIGNAL_LAG) => return Err(Error::Interrupted),
            Err(error) => return Err(error),
        }
    }
}

fn receive(id: u64, delivery: &[u8]) -> Result<FinishedHome, Error> {
    let (Delivery { is_lost, totals, events }, files) = wire::unpack(delivery)?;
    let folder = scratch_folder()?;
    wire::write_files(folder.path(), files)?;
    Ok(FinishedHome {
        id,
        ending: if is_lost { Ending::Lost } else { Ending::RanOut },
        totals: Storable::restore(totals),
        events: Storable::restore(events),
        models: None,
        files: Some(folder),
    })
}
