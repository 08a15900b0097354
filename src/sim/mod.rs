//! The simulated homes, and the truth. A home asks, is told what was served, and then responds.

mod ambient;
mod device;
mod draws;
mod event;
mod facts;
mod familiarity;
mod floor_plan;
mod goodwill;
mod house;
mod leaning;
mod oracle;
mod own_field;
mod population;
mod preset;
mod request;
mod resident;
mod response;
mod routine;
mod scenes;
mod sensor;
mod taste;
mod tick;
mod timeline;
mod traits;
mod usage;
mod world;

use std::collections::VecDeque;

use bevy_ecs::prelude::{Resource, Schedule};
use bevy_ecs::system::SystemState;

pub(crate) use self::event::{ModelFault, Planted, WorldEvent, WorldEventKind};
pub(crate) use self::facts::{Bounds, Condition, Field, SensorField};
pub(crate) use self::floor_plan::{FloorPlan, RoomPlan};
pub(crate) use self::goodwill::Reaction;
pub(crate) use self::own_field::{FieldKind, OwnField};
pub(crate) use self::population::Population;
pub(crate) use self::preset::PresetOr;
pub(crate) use self::request::{Insight, Unasked, Wish};
pub(crate) use self::resident::Person;
pub(crate) use self::routine::Activity;
pub(crate) use self::sensor::Readings;
pub(crate) use self::traits::{Choices, ChoicesPreset, Manner, MannerPreset, Reactions, Traits};
pub(crate) use self::world::{RoomKind, Routine, World, WrittenTaste};
use crate::assembly::{Assembly, Feedback, HomeId, Name, Notice, Time};
use crate::guard::DecisionId;

/// One home, which yields all that happens in it in order.
pub(crate) struct Simulation {
    /// Its number in its fleet, which the learner is told.
    pub(crate) home: u64,
    ecs: bevy_ecs::world::World,
    midnight: Schedule,
    daytime: SystemState<tick::Home<'static, 'static>>,
    end: Time,
    has_ended: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Occurrence {
    /// Someone asks for an assembly, and waits for [`Simulation::respond`].
    Wish(Wish),
    Unasked(Unasked),
    Reacted(Time, Name, Reaction),
    /// Late feedback arrives.
    Answer(DecisionId, Time, Feedback),
    Notice(Notice),
    Planted(Time, Planted),
    /// Someone entered a room or began something there, as motion sensors would log it.
    Moved(Movement),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Movement {
    pub(crate) time: Time,
    pub(crate) who: Name,
    pub(crate) room: Name,
    pub(crate) activity: Activity,
}

/// What has happened and is yet to be collected.
#[derive(Resource, Default)]
struct Outbox {
    occurrences: VecDeque<Occurrence>,
    wants_movements: bool,
}

impl Simulation {
    /// The home that `seed` makes of `world`, living for `days` with `timeline` on top of its own life.
    pub(crate) fn new(world: &World, timeline: &[WorldEvent], seed: u64, days: u32) -> Self {
        let world = world.draw(seed);
        let end = world.first_day().plus(i64::from(days) * Time::DAY);
        let is_a_scramble = |event: &WorldEvent| event.event == WorldEventKind::Scramble;
        let mut ecs = bevy_ecs::world::World::new();
        if world.life.iter().chain(timeline).any(is_a_scramble) {
            ecs.init_resource::<timeline::RecentSituations>();
        }
        ecs.init_resource::<Outbox>();
        ecs.init_resource::<response::LateAnswers>();
        ecs.insert_resource(tick::Clock::new(world.first_day()));
        ecs.insert_resource(ambient::Weather::new(world.weather, seed));
        ecs.insert_resource(sensor::Sensors::new(&world, seed));
        ecs.insert_resource(timeline::EventSchedule::new(&world.life, timeline, seed));
        house::build(&mut ecs, world, seed);
        let daytime = SystemState::new(&mut ecs);
        Self { home: 0, ecs, midnight: tick::midnight(), daytime, end, has_ended: false }
    }

    /// Makes it yield [`Occurrence::Moved`] too.
    pub(crate) fn tell_of_movements(&mut self) {
        self.ecs.resource_mut::<Outbox>().wants_movements = true;
    }

    /// Tells whoever had `wish` what was `served`, and returns their feedback.
    ///
    /// With none, it comes later as an [`Occurrence::Answer`] that names the `decision`.
    pub(crate) fn respond(
        &mut self,
        wish: &Wish,
        served: &Assembly,
        decision: DecisionId,
    ) -> Option<Feedback> {
        if let Some(mut recent) = self.ecs.get_resource_mut::<timeline::RecentSituations>() {
            recent.add(wish);
        }
        response::respond(&mut self.ecs, wish, served, decision)
    }
}

impl Iterator for Simulation {
    type Item = Occurrence;

    fn next(&mut self) -> Option<Occurrence> {
        while !self.has_ended {
            let mut home = self.daytime.get_mut(&mut self.ecs).expect("the home was built with all of it");
            if tick::pass_the_day(&mut home) {
                let mut occurrence = home.outbox.occurrences.pop_front();
                if let Some(Occurrence::Wish(wish)) = &mut occurrence {
                    wish.situation.home = HomeId::Number(self.home);
                }
                return occurrence;
            }
            home.clock.skip_to_midnight();
            self.has_ended = home.clock.now.unix() >= self.end.unix();
            if !self.has_ended {
                self.midnight.run(&mut self.ecs);
            }
        }
        None
    }
}

impl Outbox {
    fn post(&mut self, notice: Notice) {
        self.occurrences.push_back(Occurrence::Notice(notice));
    }
}

#[cfg(test)]
mod tests;
