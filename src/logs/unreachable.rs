//! Finds the devices that drop off the network when they are off, as many televisions do.
//!
//! A flaky bulb also comes back on. But it is there most of the time, or is mostly switched while it is there.

use super::entity::{Entity, Role};
use super::readings::Readings;
use super::state::State;
use super::switch::SHORT_STOP_SECONDS;

/// How one entity has come and gone.
#[derive(Clone, Copy, Default)]
struct Absences {
    first_reading: Option<i64>,
    since: Option<i64>,
    seconds: i64,
    /// The times that it came back on, after more than a short stop.
    returns: u32,
    /// The times that it went straight from off to on.
    switchings: u32,
    is_off: bool,
}

pub(super) fn find_those_off_when_unavailable(readings: &mut Readings) {
    let Readings { all, entities, account, .. } = readings;
    let Some(end) = all.last().map(|last| last.when.unix()) else { return };
    let mut absences = vec![Absences::default(); entities.len()];
    for reading in &*all {
        absences[usize::from(reading.entity)].take(reading.state, reading.when.unix());
    }
    let (mut found, mut flaky) = (Vec::new(), Vec::new());
    for (entity, absences) in entities.iter_mut().zip(absences) {
        if absences.returns < 2 || entity.is_a_group || entity.role(account.format) != Role::Device {
            continue;
        }
        if absences.mean_off(entity, end) {
            (entity.is_off_when_unavailable, entity.reports_off) = (true, true);
            found.push(entity.name.as_str());
        } else {
            flaky.push(entity.name.as_str());
        }
    }
    if !found.is_empty() {
        account
            .notes
            .push(format!("`unavailable` or `unknown` is taken to mean off for {:.200}", found.join(", ")));
    }
    if !flaky.is_empty() {
        account
            .notes
            .push(format!("coming back on after being out of reach is no use of {:.200}", flaky.join(", ")));
    }
}

impl Absences {
    fn take(&mut self, state: State, now: i64) {
        self.first_reading.get_or_insert(now);
        if matches!(state, State::Unavailable | State::Unknown) {
            self.since.get_or_insert(now);
        } else if let Some(since) = self.since.take() {
            self.seconds += now - since;
            self.returns += u32::from(state == State::On && now - since >= SHORT_STOP_SECONDS);
        } else {
            self.switchings += u32::from(self.is_off && state == State::On);
        }
        self.is_off = state == State::Off;
    }

    /// The log ends at `end`.
    fn mean_off(self, entity: &Entity, end: i64) -> bool {
        let (gone, all) =
            (self.seconds + end - self.since.unwrap_or(end), end - self.first_reading.unwrap_or(end));
        if entity.is_a_player() {
            2 * gone > all || 4 * gone > all && !entity.reports_off
        } else {
            2 * gone > all && self.returns > self.switchings
        }
    }
}
