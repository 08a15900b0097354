//! Follows one entity's states, to tell what each of them changes.

use super::cause::Cause;
use super::entity::{Entity, Role};
use super::readings::{PreciseTime, Reading, Readings};
use super::state::State;
use crate::assembly::Time;
use crate::format::{Format, Skip};

/// A player is idle for less than this between songs, and a television is out of reach for less at a restart.
pub(super) const SHORT_STOP_SECONDS: i64 = 300;
/// Some speakers never stop, and rest in a pause. A film is paused for a meal, but not for as long as this.
const LONG_PAUSE_SECONDS: i64 = 2 * Time::HOUR;

#[derive(Clone, Copy)]
pub(super) struct Switch {
    /// Whether the log lists states, of which the first is no event. Other logs list events.
    lists_states: bool,
    /// Whether each `on` is a use, even if the `off` before it was lost or never written.
    needs_no_off: bool,
    /// Whether only its changes are listed, and it has just one way to be on. Then `on` after `on` shows a lost `off`.
    never_repeats: bool,
    /// A light's numbers are its level. A sensor's are something else that it reports.
    ignores_numbers: bool,
    is_off_when_unavailable: bool,
    makes_short_stops: bool,
    is_present: bool,
    /// The last state that said anything.
    known: Option<State>,
    last_heard: Option<i64>,
    stopped_at: Option<i64>,
    paused_at: Option<i64>,
}

/// What a reading changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Change {
    On,
    Off,
    /// It was on, and a call set it otherwise: to another brightness, say.
    Setting,
    /// It became available, or stopped being so.
    Presence,
}

impl Switch {
    pub(super) fn new(entity: &Entity, format: Format) -> Self {
        let is_a_download = format == Format::HomeAssistantHistory || format == Format::WideTable;
        Self {
            lists_states: is_a_download || format == Format::HomeAssistantRecorder,
            needs_no_off: format == Format::Casas
                || !is_a_download && !format.tells_causes() && !entity.reports_off,
            never_repeats: format == Format::HomeAssistantActivity
                && matches!(entity.domain, Some("light" | "switch" | "fan")),
            ignores_numbers: entity.has_words && entity.role(format) != Role::Device,
            is_off_when_unavailable: entity.is_off_when_unavailable,
            makes_short_stops: entity.is_a_player() || entity.is_off_when_unavailable,
            // A download begins with the state of all that there is, so the rest has not been installed yet.
            is_present: !is_a_download,
            known: None,
            last_heard: None,
            stopped_at: None,
            paused_at: None,
        }
    }

    pub(super) fn is_present(self) -> bool {
        self.is_present
    }

    pub(super) fn take(&mut self, reading: &Reading<PreciseTime>, cause: Cause) -> Result<Change, Skip> {
        let now = reading.when.unix();
        let state = match reading.state {
            State::Unavailable | State::Unknown if self.is_off_when_unavailable => State::Off,
            state => state,
        };
        let was_present = std::mem::replace(&mut self.is_present, state != State::Unavailable);
        let is_a_copy = self.last_heard.replace(now) == Some(now);
        let ends_a_long_pause = self.follow_the_pause(state, now) >= LONG_PAUSE_SECONDS;
        if cause == Cause::Start {
            (self.known, self.stopped_at) = (Some(state), Some(now));
            return if was_present == self.is_present { Err(Skip::Unchanged) } else { Ok(Change::Presence) };
        }
        let before = match state {
            State::Number(_) if self.ignores_numbers && was_present => return Err(Skip::Number),
            State::Unknown => self.known,
            _ => self.known.replace(state),
        };
        let is_called = cause.is_a_call();
        let is_an_event = is_called || before.is_none() && !self.lists_states;
        let is_new = matches!(state, State::Pressed(_)) && before != Some(state);
        let change = match (before.and_then(State::is_on), state.is_on()) {
            (None, Some(true)) if is_an_event => Change::On,
            // A device that comes back already on was not chosen from among those present.
            _ if was_present != self.is_present => Change::Presence,
            // A cover that stops half way says that it is open.
            _ if (before, state) == (Some(State::Closing), State::On) => {
                return if is_called { Ok(Change::Setting) } else { Err(Skip::Unchanged) };
            }
            (Some(false), Some(true)) => Change::On,
            _ if is_new || ends_a_long_pause => Change::On,
            _ if self.needs_no_off && matches!(state, State::On | State::Opening) => Change::On,
            (Some(true), Some(true)) if self.never_repeats && !is_a_copy => Change::On,
            (Some(true), Some(true)) if is_called => Change::Setting,
            (Some(true), Some(false)) => Change::Off,
            (None, Some(false)) if is_an_event => Change::Off,
            _ if state == State::Unknown => return Err(Skip::NoState),
            _ => return Err(Skip::Unchanged),
        };
        if change == Change::Off {
            self.stopped_at = Some(now);
        }
        let has_just_stopped = self.stopped_at.is_some_and(|then| now - then < SHORT_STOP_SECONDS);
        if change == Change::On && self.makes_short_stops && has_just_stopped && !is_called {
            return Err(Skip::Resumed);
        }
        Ok(change)
    }

    /// The seconds of the pause that this state ends by playing, or 0.
    fn follow_the_pause(&mut self, state: State, now: i64) -> i64 {
        match state {
            State::On => return self.paused_at.take().map_or(0, |then| now - then),
            State::Paused => self.paused_at = self.paused_at.or(Some(now)),
            State::Unavailable | State::Unknown => {}
            _ => self.paused_at = None,
        }
        0
    }
}

/// The readings that turn something on, whoever or whatever did it.
pub(super) fn turnings_on(readings: &Readings) -> impl Iterator<Item = &Reading<PreciseTime>> {
    let mut switches: Vec<Switch> =
        readings.entities.iter().map(|entity| Switch::new(entity, readings.account.format)).collect();
    readings.all.iter().filter(move |reading| {
        switches[usize::from(reading.entity)].take(reading, readings.cause_of(reading)) == Ok(Change::On)
    })
}
