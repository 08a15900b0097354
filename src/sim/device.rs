//! Devices: where each one is, whether it works, and how it is replaced or carried about.

use std::ops::Range;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;

use super::house::{House, Serial, next_serial};
use super::resident::Walk;
use super::tick::{Clock, Home};
use crate::assembly::{self, Name, mix, unit};

#[derive(Component)]
pub(super) struct Device {
    pub(super) component: Arc<assembly::Component>,
    /// The name of the first of its line. Tastes and scripts follow that through replacements.
    pub(super) line: Name,
    generation: u32,
    pub(super) has_battery: bool,
    pub(super) place: Place,
    /// When it is flat, off the network or broken.
    pub(super) down: Range<i64>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    In(usize),
    CarriedBy(Name),
}

/// People pick it up and leave it elsewhere, until it is tidied back to this room.
#[derive(Component)]
pub(super) struct Portable(pub(super) usize);

/// It will be replaced once it has been down for its time.
#[derive(Component)]
pub(super) struct Broken;

#[derive(SystemParam)]
pub(super) struct Devices<'w, 's> {
    fixed: Query<'w, 's, (&'static Serial, &'static Device), Without<Portable>>,
    portable: Query<'w, 's, (&'static Serial, &'static mut Device), With<Portable>>,
}

pub(super) fn install(ecs: &mut World, name: Name, kind: Name, place: Place) {
    let Some(spec) = ecs.resource::<House>().world.kind(kind) else { return };
    let (component, has_battery, is_portable) =
        (Arc::new(spec.component(name, kind)), spec.battery, spec.portable);
    let serial = next_serial(ecs);
    let mut device =
        ecs.spawn((serial, Device { component, line: name, generation: 1, has_battery, place, down: 0..0 }));
    if let (true, Place::In(room)) = (is_portable, place) {
        device.insert(Portable(room));
    }
}

pub(super) fn replace_what_broke(
    mut broken: Query<(Entity, &mut Device), With<Broken>>,
    clock: Res<Clock>,
    mut commands: Commands,
) {
    for (entity, mut device) in &mut broken {
        // It goes at the last midnight before it would be seen working again.
        if device.down.end < clock.after(Some(1.0)) {
            device.replace();
            commands.entity(entity).remove::<Broken>();
        }
    }
}

pub(super) fn tidy_away_portables(mut portables: Query<(&mut Device, &Portable)>) {
    for (mut device, &Portable(room)) in &mut portables {
        device.place = Place::In(room);
    }
}

pub(super) fn carry_portables(home: &mut Home, Walk { from, to }: Walk) {
    const CHANCE: f64 = 0.06;
    for (_, mut device) in &mut home.devices.portable {
        let dice = || mix(home.house.seed ^ device.line.key(), home.clock.now.unix() as u64);
        if device.place == Place::In(from) && unit(dice()) < CHANCE {
            device.place = Place::In(to);
        }
    }
}

impl Devices<'_, '_> {
    /// Those that work, and that are in this `room` or carried by `who`.
    pub(super) fn at_hand(
        &self,
        room: usize,
        who: Name,
        now: i64,
    ) -> impl Iterator<Item = (&Serial, &Device)> {
        self.fixed.iter().chain(&self.portable).filter(move |(_, device)| device.is_at_hand(room, who, now))
    }
}

impl Device {
    /// Swaps it for a new one of the same kind, which says what it replaces.
    pub(super) fn replace(&mut self) {
        self.generation += 1;
        let mut heir = assembly::Component::clone(&self.component);
        heir.declaration.replaces = Some(heir.name);
        heir.name = Name::new(&format!("{} #{}", self.line.as_str(), self.generation));
        self.component = Arc::new(heir);
    }

    #[inline]
    pub(super) fn is_at_hand(&self, room: usize, who: Name, now: i64) -> bool {
        (self.place == Place::In(room) || self.place == Place::CarriedBy(who)) && !self.down.contains(&now)
    }
}
