//! Who and what is where, for those who are watching.

use std::sync::Arc;

use super::device::{Device, Place};
use super::house::{House, those};
use super::resident::{Doing, Resident};
use super::tick::Clock;
use super::{Activity, Simulation};
use crate::assembly::{Component, Name};

#[derive(Clone)]
pub(crate) struct FloorPlan {
    pub(crate) rooms: Vec<RoomPlan>,
    pub(crate) out: Vec<Name>,
    pub(crate) has_carried_devices: bool,
}

#[derive(Clone)]
pub(crate) struct RoomPlan {
    pub(crate) name: Name,
    pub(crate) doors: Vec<Name>,
    pub(crate) residents: Vec<(Name, Activity)>,
    /// Each with whether it is down.
    pub(crate) devices: Vec<(Arc<Component>, bool)>,
    /// Those that its residents have with them.
    pub(crate) carried: Vec<Name>,
}

impl Simulation {
    pub(crate) fn floor_plan(&mut self) -> FloorPlan {
        let (people, devices) =
            (those::<Resident>(&mut self.ecs, |_| true), those::<Device>(&mut self.ecs, |_| true));
        let (ecs, house, now) =
            (&self.ecs, self.ecs.resource::<House>(), self.ecs.resource::<Clock>().now.unix());
        let people = people
            .into_iter()
            .filter_map(|it| Some((ecs.get::<Resident>(it)?.person.name, ecs.get::<Doing>(it)?)));
        let (out, at_home): (Vec<_>, Vec<_>) = people.partition(|(_, doing)| doing.activity == Activity::Out);
        let devices = devices.iter().filter_map(|&it| ecs.get::<Device>(it));
        let room = |at: usize| {
            let here = at_home.iter().filter(|(_, doing)| doing.room == at);
            let residents: Vec<_> = here.map(|(name, doing)| (*name, doing.activity)).collect();
            let is_carried = |device: &&Device| matches!(device.place, Place::CarriedBy(who) if residents.iter().any(|&(name, _)| name == who));
            let carried = devices.clone().filter(is_carried).map(|it| it.component.name).collect();
            let fixed = devices.clone().filter(|it| matches!(it.place, Place::In(room) if room == at));
            let devices = fixed.map(|it| (Arc::clone(&it.component), it.down.contains(&now))).collect();
            let doors = house.rooms[at].neighbours.iter().map(|&other| house.rooms[other].name).collect();
            RoomPlan { name: house.rooms[at].name, doors, residents, devices, carried }
        };
        FloorPlan {
            rooms: (0..house.rooms.len()).map(room).collect(),
            has_carried_devices: devices.clone().any(|it| matches!(it.place, Place::CarriedBy(_))),
            out: out.into_iter().map(|(name, _)| name).collect(),
        }
    }
}
