//! The rooms and the doors between them, and the building of a home from its world.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;

use super::device::{self, Place};
use super::world::{self, RoomKind};
use super::{Outbox, resident};
use crate::assembly::{LimitSet, Name, Notice, mix, unit};

/// What stays the same for the life of a home.
#[derive(Resource)]
pub(super) struct House {
    pub(super) world: world::World,
    pub(super) seed: u64,
    pub(super) rooms: Vec<Room>,
}

pub(super) struct Room {
    pub(super) name: Name,
    pub(super) kind: RoomKind,
    pub(super) neighbours: Vec<usize>,
    /// For each other room, the next room on the shortest way there.
    pub(super) towards: Vec<usize>,
    /// Degrees above or below the rest of the house.
    pub(super) warmth: f64,
    /// The share of the daylight that gets in.
    pub(super) windows: f64,
}

/// Orders devices and residents by arrival. A query's own order depends on the world's history.
#[derive(Component, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Serial(u64);

#[derive(Resource, Default)]
struct Serials(u64);

pub(super) fn build(ecs: &mut World, world: world::World, seed: u64) {
    let doors: Vec<Vec<usize>> = (0..world.rooms.len()).map(|at| world.neighbours(at)).collect();
    let room = |(at, (&name, spec)): (usize, (&Name, &world::RoomSpec))| Room {
        name,
        kind: spec.kind,
        neighbours: doors[at].clone(),
        towards: first_steps(&doors, at),
        warmth: 2.0 * unit(mix(seed, name.key())) - 1.0,
        windows: 0.4 + 0.6 * unit(mix(!seed, name.key())),
    };
    let rooms = world.rooms.iter().enumerate().map(room).collect();
    ecs.init_resource::<Serials>();
    ecs.insert_resource(House { world: world.clone(), seed, rooms });
    if !world.limits.is_empty() {
        ecs.resource_mut::<Outbox>().post(Notice::Limits(build_limit_set(&world).into()));
    }
    for (at, room) in world.rooms.values().enumerate() {
        for (&name, &kind) in &room.devices {
            device::install(ecs, name, kind, Place::In(at));
        }
    }
    for (&name, spec) in &world.residents {
        resident::arrive(ecs, name, spec, None);
    }
}

/// A world's terms are validated when it is read, so none is unmatched.
fn build_limit_set(world: &world::World) -> LimitSet {
    let terms = || world.limits.iter().flat_map(|limit| [limit.from, limit.to]).flatten();
    let components = world.devices().filter_map(|(name, kind)| Some(world.kind(kind)?.component(name, kind)));
    let matched = components.filter(|component| terms().any(|term| component.matches(term)));
    LimitSet {
        fleet_limits: Some(world.limits.as_slice().into()),
        matched_components: matched.map(Into::into).collect(),
        ..LimitSet::default()
    }
}

pub(super) fn next_serial(ecs: &mut World) -> Serial {
    let mut serials = ecs.resource_mut::<Serials>();
    serials.0 += 1;
    Serial(serials.0)
}

/// The entities whose `C` passes `test`, in order of arrival.
pub(super) fn those<C: Component>(ecs: &mut World, test: impl Fn(&C) -> bool) -> Vec<Entity> {
    let mut query = ecs.query::<(&Serial, Entity, &C)>();
    in_order_of_arrival(
        query.iter(ecs).filter(|(_, _, it)| test(it)).map(|(&serial, entity, _)| (serial, entity)).collect(),
    )
}

fn in_order_of_arrival(mut found: Vec<(Serial, Entity)>) -> Vec<Entity> {
    found.sort_unstable_by_key(|&(serial, _)| serial);
    found.into_iter().map(|(_, entity)| entity).collect()
}

impl House {
    /// The room of the first of `kinds` that the house has, the nearest to `from` if there are several.
    pub(super) fn room_for(&self, kinds: &[RoomKind], from: usize) -> Option<usize> {
        let of_kind = |kind| (0..self.rooms.len()).filter(move |&at| self.rooms[at].kind == kind);
        kinds.iter().find_map(|&kind| of_kind(kind).min_by_key(|&to| self.way(from, to).count()))
    }

    /// The rooms entered in going from one to another, the last included.
    pub(super) fn way(&self, from: usize, to: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(from), move |&at| (at != to).then(|| self.rooms[at].towards[to])).skip(1)
    }
}

/// By breadth-first search. A room that no door leads to is stepped into directly.
fn first_steps(doors: &[Vec<usize>], from: usize) -> Vec<usize> {
    let mut steps: Vec<Option<usize>> = vec![None; doors.len()];
    steps[from] = Some(from);
    let mut frontier: VecDeque<(usize, usize)> = doors[from].iter().map(|&next| (next, next)).collect();
    while let Some((room, first)) = frontier.pop_front() {
        if steps[room].is_none() {
            steps[room] = Some(first);
            frontier.extend(doors[room].iter().map(|&next| (next, first)));
        }
    }
    steps.into_iter().enumerate().map(|(room, first)| first.unwrap_or(room)).collect()
}
