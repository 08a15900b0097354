//! Runs a home's automations through the monitors, beside the replay of its people's uses.

use crate::Error;
use crate::assembly::Moment;
use crate::engine::{Event, Happening, HomeRun, Labels, Observer, Playback};
use crate::guard::{GuardMode, Setup};
use crate::interrupt::check_interrupt;
use crate::logs::Log;
use crate::monitor::AlertKind;

/// The other kinds of alert are about the home, and the replay of its uses tells of those.
#[derive(Default)]
struct Drops(Vec<Event>);

impl Observer for Drops {
    fn happened(&mut self, at: Moment, what: &Happening) {
        if what.alert().is_some_and(|alert| alert.kind == AlertKind::QualityDrop) && !what.is_an_update() {
            self.0.push(Event { home: 0, home_name: None, at, what: what.clone() });
        }
    }
}

/// The drops in their quality, as they begin and end.
pub(super) fn watch(log: &Log, setup: &Setup) -> Result<Vec<Event>, Error> {
    let Some(acts) = log.acts().filter(|_| !log.is_of_acts()) else { return Ok(Vec::new()) };
    let setup = Setup { budget: setup.budget.clone(), ..Setup::new("recorded".parse()?) };
    let mut run = HomeRun::start(&setup, 0, GuardMode::Watch)?;
    let (mut labels, mut drops) = (Labels::default(), Drops::default());
    for record in acts {
        check_interrupt()?;
        run.step(&mut Playback::new(&[record.entry], &mut labels), &mut drops)?;
    }
    run.finish(false, &mut drops);
    Ok(drops.0)
}
