//! Lets simulated homes live, here or in workers, and hands them over in order.

use std::path::Path;

use super::parallel::in_order_on;
use super::{in_order, workers};
use crate::engine::{HomeRun, SimulatedHome};
use crate::format::Timeline;
use crate::guard::Setup;
use crate::interrupt::check_interrupt;
use crate::logs::MovementLog;
use crate::results::{Ending, FinishedHome, Outputs, Recorder};
use crate::{Error, host};

/// Paced homes mostly sleep, so this many live together for whoever watches, however few threads there are.
const MAX_PACED_HOMES: u64 = 64;

/// What all the homes of a simulation have in common.
#[derive(Clone, Copy)]
pub(crate) struct Fleet<'a> {
    pub(crate) setup: &'a Setup,
    pub(crate) timeline: &'a Timeline,
    pub(crate) outputs: &'a Outputs,
    pub(crate) movement_log: Option<&'a Path>,
}

impl Fleet<'_> {
    /// Runs the homes from number `first` on, for as long as the next `is_wanted`.
    pub(crate) fn run(
        self,
        first: u64,
        is_wanted: impl Fn(u64) -> bool + Sync,
        mut take: impl FnMut(FinishedHome) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        if let Some(host) = workers::host_for(self).filter(|_| is_wanted(first + 1)) {
            return workers::run(self, host.as_ref(), first, is_wanted, take);
        }
        let (ids, run_home) = ((first..).take_while(|&id| is_wanted(id)), |id| self.run_home(id));
        let together = self.timeline.homes.min(MAX_PACED_HOMES) as usize;
        if self.outputs.pace.is_some() && self.outputs.is_watched && together > 1 {
            in_order_on(together.max(host::threads()), ids, run_home, |_, home| take(home))
        } else {
            in_order(ids, run_home, |_, home| take(home))
        }
    }

    /// A learner's failure ends this home alone. Only the system's ends the fleet.
    pub(super) fn run_home(self, id: u64) -> Result<FinishedHome, Error> {
        let Self { setup, timeline, outputs, movement_log } = self;
        let mut recorder = Recorder::new(id, outputs).examining(timeline);
        let mut run = match HomeRun::start_in(setup, timeline, id) {
            Ok(run) => run,
            Err(error) => return check_interrupt().map(|()| recorder.never_started(&error)),
        };
        let mut home = SimulatedHome::new(setup, timeline, id);
        let mut sinks = outputs.open_sinks()?;
        let mut log = movement_log.map(MovementLog::create).transpose()?;
        if log.is_some() {
            home.simulation.tell_of_movements();
        }
        let ending = loop {
            while let (Some(movement), Some(log)) = (home.take_movement(), &mut log) {
                log.write(movement)?;
            }
            if check_interrupt().is_err() {
                break Ending::Interrupted;
            }
            match recorder.step(&mut run, &mut home, &mut sinks, &mut ()) {
                Ok(true) => {}
                Ok(false) => break Ending::RanOut,
                Err(error) => break Ending::after(&error.into()),
            }
            // Reading the clock at every cycle would slow a quick learner.
            if run.learner.clock.now.cycle.is_multiple_of(8) {
                recorder.post_if_due(&run, &mut sinks);
            }
            recorder.look(&mut home.simulation);
        };
        let mut finished = recorder.finish(run, ending, &mut sinks);
        // A signal that came as it was finishing may have cost it the learner's last lessons or its model.
        if check_interrupt().is_err() {
            finished.ending = Ending::Interrupted;
        }
        log.map_or(Ok(()), MovementLog::finish)?;
        Ok(FinishedHome { files: sinks.close()?, ..finished })
    }
}
