//! Finds every fault in a world that its types cannot rule out.

mod events;
mod expectations;
mod fields;
mod tastes;
mod traits;

use std::ops::RangeInclusive;

pub(super) use self::expectations::expectation_faults;
use super::fault::{Fault, at};
use crate::assembly::{LimitField, MatchLabel, Name};
use crate::sim::{World, WorldEvent, WorldEventKind};

const MAX_ROOMS: usize = 64;
const MAX_RESIDENTS: usize = 64;
const MAX_DEVICES: usize = 900;
const MAX_FIELDS: usize = 48;
const MAX_EVENTS: usize = 1_000;
pub(super) const MAX_DAYS: u32 = 365_000;

/// Checks `world`, and the `timeline` that plays in it. Returns the faults of each.
pub(super) fn faults(world: &World, timeline: &[WorldEvent]) -> (Vec<Fault>, Vec<Fault>) {
    let sizes = [
        ("rooms", world.rooms.len(), MAX_ROOMS),
        ("residents", world.residents.len(), MAX_RESIDENTS),
        ("devices", world.devices().count(), MAX_DEVICES),
        ("fields", world.fields.len(), MAX_FIELDS),
        ("life", world.life.len() + timeline.len() + world.limits.len(), MAX_EVENTS),
    ];
    if let Some((key, size, most)) = sizes.into_iter().find(|(_, size, most)| size > most) {
        return (
            vec![Fault::new(at![key], format!("`{key}` has {size} entries"), format!("the limit is {most}"))],
            Vec::new(),
        );
    }
    let mut check = Check { world, timeline, faults: Vec::new() };
    check.shape();
    check.fields();
    check.rooms();
    check.residents();
    check.limits();
    check.events("life", &world.life);
    let of_world = std::mem::take(&mut check.faults);
    check.events("timeline", timeline);
    (of_world, check.faults)
}

struct Check<'a> {
    world: &'a World,
    timeline: &'a [WorldEvent],
    faults: Vec<Fault>,
}

impl Check<'_> {
    fn shape(&mut self) {
        let world = self.world;
        match &world.population {
            Some(_) if !world.rooms.is_empty() || !world.residents.is_empty() => {
                self.fault(
                    at!["population"],
                    "a population also lists rooms or residents",
                    "they are drawn; remove them",
                );
            }
            Some(population) => {
                self.drawn_traits(population);
                for (key, [least, most]) in
                    [("residents", population.residents), ("devices_per_room", population.devices_per_room)]
                {
                    if least == 0 || least > most || most > 16 {
                        self.fault(
                            at!["population", key],
                            format!("`{key}` is [{least}, {most}]"),
                            "give the least and the most, from 1 to 16",
                        );
                    }
                }
            }
            None if world.rooms.is_empty() => {
                self.fault(at!["rooms"], "the world has no rooms", "add `rooms`, or a `population`")
            }
            None if world.residents.is_empty() => {
                self.fault(at!["residents"], "nobody lives here", "add `residents`")
            }
            None => {}
        }
        if !(-2_208_988_800..32_503_680_000).contains(&world.first_day().unix()) {
            self.fault(at!["start"], "`start` is out of range", "give a day from 1900 to 2999");
        }
        for (&name, kind) in &world.catalogue {
            if let Some((cause, remedy)) = kind.component(name, name).declaration.fault() {
                self.fault(at!["catalogue", name.as_str()], format!("in `{name}`: {cause}"), remedy);
            }
        }
        self.traits(&at!["everyone"], world.everyone);
        if let Some(readings) = world.readings {
            self.readings(&at!["readings"], readings.get());
        }
        let mix = world.tastes;
        let drawn = [
            ("context", (mix.context + mix.ambient + mix.seasonal - 1e-9).max(0.0)),
            ("context", mix.context),
            ("ambient", mix.ambient),
        ];
        self.shares(
            at!["tastes"].as_slice(),
            drawn.into_iter().chain([
                ("seasonal", mix.seasonal),
                ("coupled", mix.coupled),
                ("fields", mix.fields),
            ]),
        );
    }

    fn rooms(&mut self) {
        let world = self.world;
        for (index, (name, room)) in world.rooms.iter().enumerate() {
            for (door, &other) in room.doors.iter().enumerate() {
                self.known(
                    at!["rooms", name.as_str(), "doors", door],
                    "room",
                    other,
                    world.rooms.keys().copied(),
                );
            }
            if world.rooms.len() > 1 && room.doors.is_empty() && world.neighbours(index).is_empty() {
                self.fault(
                    at!["rooms", name.as_str()],
                    format!("no door leads to `{name}`"),
                    "list a neighbour in its `doors`",
                );
            }
            for (&device, &kind) in &room.devices {
                self.device(at!["rooms", name.as_str(), "devices"], device, kind);
            }
        }
    }

    fn residents(&mut self) {
        for (name, resident) in &self.world.residents {
            let place = |key: &str| at!["residents", name.as_str(), key];
            if let Some(bedroom) = resident.bedroom {
                self.known(place("bedroom"), "room", bedroom, self.world.rooms.keys().copied());
            }
            for (&device, &kind) in &resident.carries {
                self.device(place("carries"), device, kind);
            }
            self.traits(&at!["residents", name.as_str()], resident.traits());
            for (index, taste) in resident.tastes.iter().enumerate() {
                self.taste(&[place("tastes"), at![index]].concat(), taste);
            }
        }
    }

    fn device(&mut self, mut place: Vec<String>, name: Name, kind: Name) {
        place.push(name.as_str().to_owned());
        if self.world.devices().filter(|&(other, _)| other == name).count() > 1 {
            self.fault(
                place.clone(),
                format!("more than one device is called `{name}`"),
                "give each a name of its own",
            );
        }
        self.known(place, "kind of device", kind, self.world.kinds().map(|(name, _)| name));
    }

    fn limits(&mut self) {
        for (index, limit) in self.world.limits.iter().enumerate() {
            if *limit == Default::default() {
                self.fault(
                    at!["limits", index],
                    "this limit forbids every link",
                    "give `who`, `from`, `to` or `service`",
                );
            }
            for (field, term) in limit.terms() {
                let (thing, labels) = self.list_labels(field);
                if !labels.iter().any(|label| label.matches(term)) {
                    let names: indexmap::IndexSet<Name> =
                        labels.iter().filter_map(|label| label.name).collect();
                    let (location, names) =
                        (at!["limits", index, field], names.iter().map(|name| name.as_str()));
                    self.faults.push(Fault::unknown(location, thing, term.as_str(), names));
                }
            }
        }
    }

    /// The noun for what a term in `field` names, and the labels that it can match.
    fn list_labels(&self, field: LimitField) -> (&'static str, Vec<MatchLabel>) {
        let (kinds, to_label) = (self.world.kinds(), |name| MatchLabel::new(field, name));
        match field {
            LimitField::Who => ("resident or group", self.world.list_user_labels(self.timeline)),
            LimitField::From | LimitField::To => {
                let names =
                    self.devices().into_iter().map(|(name, _)| name).chain(kinds.map(|(name, _)| name));
                ("device or kind", names.map(to_label).collect())
            }
            LimitField::Service => {
                ("service", kinds.flat_map(|(_, kind)| &kind.provides).copied().map(to_label).collect())
            }
        }
    }

    /// Every device's name and kind, with those that are bought later.
    fn devices(&self) -> Vec<(Name, Option<Name>)> {
        let bought = self
            .all_events()
            .filter(|event| event.event == WorldEventKind::Purchase)
            .filter_map(|it| Some((it.device?, it.kind)));
        self.world.devices().map(|(name, kind)| (name, Some(kind))).chain(bought).collect()
    }

    fn who(&mut self, place: Vec<String>, who: Option<Name>) {
        let Some(who) = who.filter(|_| self.world.population.is_none()) else { return };
        let residents =
            self.world.residents.iter().map(|(&name, resident)| (Some(name), Some(&resident.groups)));
        let arrivals =
            self.all_events().filter(|it| matches!(it.event, WorldEventKind::Guest | WorldEventKind::MoveIn));
        let people = residents.chain(arrivals.map(|event| (event.who, event.groups.as_ref())));
        let words: Vec<Name> = people
            .flat_map(|(name, groups)| {
                name.into_iter().chain(groups.into_iter().flat_map(|it| it.values().copied()))
            })
            .collect();
        self.known(place, "resident or group", who, words.into_iter());
    }

    fn all_events(&self) -> impl Iterator<Item = &WorldEvent> {
        self.world.life.iter().chain(self.timeline)
    }

    fn known(&mut self, place: Vec<String>, thing: &str, word: Name, known: impl Iterator<Item = Name>) {
        let known: indexmap::IndexSet<Name> = known.collect();
        if !known.contains(&word) {
            self.faults.push(Fault::unknown(
                place,
                thing,
                word.as_str(),
                known.iter().map(|name| name.as_str()),
            ));
        }
    }

    fn shares<'k>(&mut self, place: &[String], shares: impl IntoIterator<Item = (&'k str, f64)>) {
        if let Some((key, share)) = shares.into_iter().find(|(_, share)| !(0.0..=1.0).contains(share)) {
            self.fault(
                [place.to_vec(), at![key]].concat(),
                format!("`{key}` comes to {share}"),
                "give a share from 0 to 1",
            );
        }
    }

    fn within(&mut self, place: &[String], key: &str, value: Option<f64>, range: RangeInclusive<f64>) {
        if let Some(value) = value.filter(|value| !range.contains(value)) {
            let remedy = format!("give a number from {} to {}", range.start(), range.end());
            self.fault([place.to_vec(), at![key]].concat(), format!("`{key}` is {value}"), remedy);
        }
    }

    fn fault(&mut self, place: Vec<String>, cause: impl ToString, remedy: impl ToString) {
        self.faults.push(Fault::new(place, cause, remedy));
    }
}

/// The keys that are set in `entry` but mean nothing for its `kind`.
fn stray_keys(entry: &impl serde::Serialize, allowed: &[&str], kind: &str) -> impl Iterator<Item = Fault> {
    let given = match serde_json::to_value(entry) {
        Ok(serde_json::Value::Object(given)) => given,
        _ => serde_json::Map::new(),
    };
    let stray = given.into_iter().filter(|(key, value)| !value.is_null() && !allowed.contains(&key.as_str()));
    stray.map(move |(key, _)| {
        Fault::new(
            at![key],
            format!("`{key}` means nothing for `{kind}`"),
            format!("it takes `{}`", allowed.join("`, `")),
        )
    })
}
