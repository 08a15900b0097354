//! A day in the home: the phases of each tick, in order.
//!
//! The clock skips from one thing that happens to the next, since most minutes hold nothing.

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;
use bevy_ecs::system::SystemParam;

use super::ambient::Weather;
use super::device::Devices;
use super::house::{House, Serial};
use super::request::Asker;
use super::resident::Doing;
use super::response::LateAnswers;
use super::scenes::SceneCache;
use super::sensor::Sensors;
use super::usage::Usage;
use super::{
    Outbox, ambient, device, familiarity, goodwill, leaning, request, resident, response, timeline, usage,
};
use crate::assembly::Time;

/// What happens as each day begins.
pub(super) fn midnight() -> Schedule {
    let systems = (
        ambient::change_the_weather,
        device::replace_what_broke,
        device::tidy_away_portables,
        resident::see_guests_off,
        leaning::change_moods,
        goodwill::let_annoyance_fade,
        familiarity::let_habits_fade,
        timeline::play_todays_events,
    );
    let mut schedule = Schedule::default();
    schedule.set_executor(SingleThreadedExecutor::new());
    schedule.add_systems(systems.chain());
    schedule
}

/// What happens whenever someone is done with what they were doing, or asks again in the middle of it.
///
/// It goes on until there is something to tell, since what is served then may change the rest of the day. Returns
/// whether there is, or else the day is over.
pub(super) fn pass_the_day(home: &mut Home) -> bool {
    while home.outbox.occurrences.is_empty() {
        let next_act = resident::next_act(home);
        if !home.clock.skip_within_the_day(next_act) {
            return false;
        }
        response::deliver_late_answers(home);
        let step = resident::follow_routines(home);
        if let Some(walk) = step.walk {
            device::carry_portables(home, walk);
        }
        if let Some(asker) = step.asker.or_else(|| usage::ask_again(home)) {
            request::ask_for_an_assembly(home, asker);
        }
    }
    true
}

/// All that the phases of a day use. They share it, since dispatching each as a system would cost more than it does.
#[derive(SystemParam)]
pub(super) struct Home<'w, 's> {
    pub(super) everyone: Query<'w, 's, (Entity, &'static Serial, &'static mut Usage, &'static mut Doing)>,
    pub(super) askers: Query<'w, 's, Asker>,
    pub(super) devices: Devices<'w, 's>,
    pub(super) house: Res<'w, House>,
    pub(super) weather: Res<'w, Weather>,
    pub(super) clock: ResMut<'w, Clock>,
    pub(super) sensors: ResMut<'w, Sensors>,
    pub(super) late_answers: ResMut<'w, LateAnswers>,
    pub(super) outbox: ResMut<'w, Outbox>,
    pub(super) scenes: Local<'s, SceneCache>,
}

#[derive(Resource)]
pub(super) struct Clock {
    pub(super) now: Time,
    /// Days since the first, from 0.
    pub(super) day: u32,
    start: Time,
    midnights: u32,
}

impl Clock {
    pub(super) fn new(start: Time) -> Self {
        Self { now: start, day: 0, start, midnights: 0 }
    }

    /// Moves to the start of the next day.
    pub(super) fn skip_to_midnight(&mut self) {
        (self.now, self.day) = (self.next_midnight(), self.midnights);
        self.midnights += 1;
    }

    /// The time `days` from now, in seconds. With no length given, never.
    pub(super) fn after(&self, days: Option<f64>) -> i64 {
        days.map_or(i64::MAX, |days| self.now.unix() + (days * Time::DAY as f64) as i64)
    }

    /// Moves to this `time`, in seconds, if that is still today. Returns whether it is.
    fn skip_within_the_day(&mut self, time: Option<i64>) -> bool {
        let Some(time) = time.filter(|&time| time < self.next_midnight().unix()) else { return false };
        self.now = self.now.plus(time - self.now.unix());
        true
    }

    fn next_midnight(&self) -> Time {
        self.start.plus(i64::from(self.midnights) * Time::DAY)
    }
}
