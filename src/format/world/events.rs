//! The faults of a world's events, and of a timeline's.

use super::{Check, MAX_DAYS, stray_keys};
use crate::assembly::Name;
use crate::format::fault::at;
use crate::sim::{WorldEvent, WorldEventKind};
use crate::words::Word;

impl Check<'_> {
    pub(super) fn events(&mut self, list: &str, events: &[WorldEvent]) {
        for (index, event) in events.iter().enumerate() {
            let (place, kind) = (|key: &str| at![list, index, key], event.event);
            if event.day.is_some() == event.per_year.is_some() {
                self.fault(
                    at![list, index],
                    format!("it is unclear when this `{kind}` happens"),
                    "give either `day` or `per_year`",
                );
            }
            if event.every.is_some_and(|every| every == 0 || event.day.is_none()) {
                self.fault(
                    place("every"),
                    format!("it is unclear when this `{kind}` comes again"),
                    "give the first `day`, and 1 or more for `every`",
                );
            }
            let allowed = [&["event", "day", "per_year", "every", "homes"], kind.keys()].concat();
            self.faults.extend(
                stray_keys(event, &allowed, kind.as_str()).map(|fault| fault.within(at![list, index])),
            );
            self.shares(
                at![list, index].as_slice(),
                [("homes", event.homes), ("share", event.share)]
                    .into_iter()
                    .filter_map(|(key, it)| Some((key, it?))),
            );
            let days = f64::from(MAX_DAYS);
            for (key, value, most) in [
                ("per_year", event.per_year, 3_650.0),
                ("days", event.days, days),
                ("over", event.over, days),
            ] {
                self.within(&at![list, index], key, value, 0.0..=most);
            }
            if kind == WorldEventKind::Settings && event.settings.is_none() {
                self.fault(
                    at![list, index],
                    "`settings` is missing",
                    "add the settings to restart the learner with",
                );
            }
            if let Some(field) = event.field {
                self.sensor(place("field"), field, kind);
            }
            if let Some(name) = event.kind {
                self.known(place("kind"), "kind of device", name, self.world.kinds().map(|(name, _)| name));
            }
            if !matches!(kind, WorldEventKind::Guest | WorldEventKind::MoveIn) {
                self.who(place("who"), event.who.filter(|who| who.as_str() != WorldEvent::EVERYONE));
            } else if event.who.is_some_and(|who| who.as_str() == WorldEvent::EVERYONE) {
                self.fault(
                    place("who"),
                    "`everyone` cannot arrive",
                    "give the newcomer's name, or leave `who` out",
                );
            }
            // What a drawn home has is not known yet. An event that finds nothing to happen to is skipped.
            if self.world.population.is_none() {
                if let Some(room) = event.room {
                    self.known(place("room"), "room", room, self.world.rooms.keys().copied());
                }
                if let Some(device) = event.device {
                    let devices = self.devices().into_iter().map(|(name, _)| name);
                    self.known(place("device"), "device", device, devices);
                }
            }
        }
    }

    fn sensor(&mut self, place: Vec<String>, name: Name, kind: WorldEventKind) {
        let world = self.world;
        self.known(place.clone(), "field", name, world.sensed_fields().map(|(name, _)| name));
        let cannot_drift = |(known, field)| known == name && !world.is_a_number(field);
        if kind == WorldEventKind::SensorDrift && world.sensed_fields().any(cannot_drift) {
            let numbers = world.sensed_fields().filter(|&(_, field)| world.is_a_number(field));
            let numbers: Vec<&str> = numbers.map(|(name, _)| name.as_str()).collect();
            self.fault(
                place,
                format!("`{name}` is not a number, so it cannot drift"),
                format!("use one of `{}`", numbers.join("`, `")),
            );
        }
    }
}
