//! Events that befall devices.

use bevy_ecs::prelude::*;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::length;
use crate::assembly::{Name, Rng, Time};
use crate::sim::device::{self, Broken, Device, Place, Portable};
use crate::sim::event::{WorldEvent, WorldEventKind};
use crate::sim::house::{House, those};
use crate::sim::tick::Clock;

/// Drawn purchases and removals keep a room within these bounds, however long the run.
const DEVICES_PER_ROOM: std::ops::Range<usize> = 3..12;

pub(super) fn play(ecs: &mut World, event: &WorldEvent, rng: &mut Rng) -> Option<String> {
    if event.event == WorldEventKind::Purchase {
        return buy(ecs, event, rng);
    }
    let (crowds, now) = (crowds(ecs), ecs.resource::<Clock>().now.unix());
    let can_go =
        |device: &Device| matches!(device.place, Place::In(room) if crowds[room] > DEVICES_PER_ROOM.start);
    let suits = |device: &Device| match (event.device, event.event) {
        (Some(name), _) => device.line == name,
        (None, WorldEventKind::FlatBattery) => device.has_battery && device.down.end <= now,
        (None, WorldEventKind::Removal | WorldEventKind::Move) => can_go(device),
        (None, _) => device.down.end <= now,
    };
    let entity = *those::<Device>(ecs, suits).choose(rng)?;
    let name = ecs.get::<Device>(entity)?.component.name;
    let mut take_down = |ecs: &mut World, usual| {
        let from = now + if event.day.is_some() { 0 } else { rng.random_range(0..Time::DAY) };
        ecs.get_mut::<Device>(entity).map(|mut device| {
            device.down = from..from + (length(event, usual, rng) * Time::DAY as f64) as i64
        })
    };
    let what = match event.event {
        // It would otherwise come back when this shorter trouble ends.
        WorldEventKind::FlatBattery | WorldEventKind::Outage if ecs.get::<Broken>(entity).is_some() => {
            return None;
        }
        WorldEventKind::FlatBattery => take_down(ecs, 0.2..3.0).map(|()| "ran flat".to_owned())?,
        WorldEventKind::Outage => take_down(ecs, 0.02..0.6).map(|()| "dropped off the network".to_owned())?,
        WorldEventKind::Breakage => {
            take_down(ecs, 3.0..20.0)?;
            ecs.entity_mut(entity).insert(Broken);
            "broke".to_owned()
        }
        WorldEventKind::Replacement => {
            let mut device = ecs.get_mut::<Device>(entity)?;
            device.replace();
            device.down = 0..0;
            ecs.entity_mut(entity).remove::<Broken>();
            "was replaced".to_owned()
        }
        WorldEventKind::Removal => ecs.despawn(entity).then(|| "was given away".to_owned())?,
        _ => {
            let room = pick_room(ecs, event, &crowds, rng)?;
            ecs.get_mut::<Device>(entity)?.place = Place::In(room);
            if let Some(mut portable) = ecs.get_mut::<Portable>(entity) {
                portable.0 = room;
            }
            format!("was moved to {}", ecs.resource::<House>().rooms[room].name)
        }
    };
    Some(format!("{name} {what}"))
}

fn buy(ecs: &mut World, event: &WorldEvent, rng: &mut Rng) -> Option<String> {
    let crowds = crowds(ecs);
    let at = pick_room(ecs, event, &crowds, rng)?;
    let house = ecs.resource::<House>();
    let (room, room_kind) = (house.rooms[at].name, house.rooms[at].kind);
    let fitting: Vec<Name> = house
        .world
        .kinds()
        .filter(|(_, kind)| kind.rooms.contains(&room_kind))
        .map(|(name, _)| name)
        .collect();
    let kind = event.kind.or_else(|| fitting.choose(rng).copied())?;
    let numbered = (1..).map(|number| Name::new(&format!("{} {} {number}", room.as_str(), kind.as_str())));
    let name = event
        .device
        .into_iter()
        .chain(numbered)
        .find(|&name| those::<Device>(ecs, |it| it.line == name).is_empty())?;
    device::install(ecs, name, kind, Place::In(at));
    Some(format!("{name} was bought for {room}"))
}

fn pick_room(ecs: &World, event: &WorldEvent, crowds: &[usize], rng: &mut Rng) -> Option<usize> {
    let is_scripted = event.day.is_some();
    let named = event.room.and_then(|room| ecs.resource::<House>().world.rooms.get_index_of(&room));
    let rooms = (0..crowds.len()).filter(|&at| named.is_none_or(|named| named == at));
    let with_space: Vec<usize> =
        rooms.filter(|&at| is_scripted || crowds[at] < DEVICES_PER_ROOM.end).collect();
    with_space.choose(rng).copied()
}

/// How many devices each room has.
fn crowds(ecs: &mut World) -> Vec<usize> {
    let mut crowds = vec![0; ecs.resource::<House>().rooms.len()];
    for device in ecs.query::<&Device>().iter(ecs) {
        if let Place::In(room) = device.place {
            crowds[room] += 1;
        }
    }
    crowds
}
