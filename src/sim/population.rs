//! Draws one home from a population: its layout, its people, and which kinds of trouble it has.

use indexmap::IndexMap;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::event::{WorldEvent, WorldEventKind};
use super::preset::PresetOr;
use super::sensor::ReadingsSpec;
use super::traits::{Choices, Manner, MannerSpec, ReactionsSpec, Traits};
use super::world::{DeviceKind, ResidentSpec, RoomKind, RoomSpec, Routine, World};
use crate::assembly::{Groups, LimitField, MatchLabel, Name, Rng, stream};

/// Fictional residents take these from the start, and their guests from the end.
const AGES: [&str; 3] = ["child", "adult", "over 65"];
const ACCESS_NEEDS: [&str; 3] = ["none", "low vision", "limited mobility"];
pub(super) const NAMES: [&str; 24] = [
    "Ada", "Bo", "Cleo", "Dev", "Eli", "Fay", "Gus", "Hana", "Ivo", "June", "Kai", "Lena", "Milo", "Nia",
    "Otto", "Pia", "Quin", "Rosa", "Sami", "Tess", "Uma", "Vik", "Wen", "Yara",
];

/// The chance that a drawn resident answers, or reacts, in a way that is drawn for them alone and not for the house.
const ODD_ONE_OUT: f64 = 0.2;

/// The least and the most of each thing that a drawn home has, or a list to pick from.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Population {
    #[default([1, 5])]
    pub(crate) residents: [usize; 2],
    #[default([5, 8])]
    pub(crate) devices_per_room: [usize; 2],
    /// How hard its people are to predict, from 0 for calm to 1.
    pub(crate) wildness: Option<[f64; 2]>,
    /// It is as likely to be doubled as halved.
    pub(crate) usage: Option<[f64; 2]>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) feedback: Vec<MannerSpec>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) reactions: Vec<ReactionsSpec>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) readings: Vec<ReadingsSpec>,
}

impl Population {
    /// Gives `home` the traits that are drawn. Each has a stream of its own, so asking for one moves no other.
    fn draw_traits(&self, home: &mut World, seed: u64) {
        let (answers, reacts) = (&mut stream(seed, "feedback"), &mut stream(seed, "reactions"));
        let usage = |[least, most]: [f64; 2]| least * (most / least).powf(stream(seed, "usage").random());
        let drawn = Traits {
            choices: self.wildness.map(|range| PresetOr::Own(choices(range, &mut stream(seed, "choices")))),
            feedback: self.feedback.choose(answers).copied(),
            reactions: self.reactions.choose(reacts).copied(),
            usage: self.usage.map(usage).map(hundredths),
        };
        home.everyone = drawn.or(home.everyone);
        home.readings = self.readings.choose(&mut stream(seed, "readings")).copied().or(home.readings);
        for resident in home.residents.values_mut() {
            if home.everyone.feedback.is_some() {
                resident.feedback =
                    self.feedback.choose(answers).copied().filter(|_| answers.random_bool(ODD_ONE_OUT));
            }
            resident.reactions =
                self.reactions.choose(reacts).copied().filter(|_| reacts.random_bool(ODD_ONE_OUT));
        }
    }
}

impl World {
    /// The home that `seed` draws from this population. Any other world is its own home.
    pub(crate) fn draw(&self, seed: u64) -> Self {
        let Some(population) = &self.population else { return self.clone() };
        let rng = &mut stream(seed, "population");
        let people = rng.random_range(population.residents[0]..=population.residents[1]);
        let mut rooms = layout(people, rng);
        for (name, room) in &mut rooms {
            let count = rng.random_range(population.devices_per_room[0]..=population.devices_per_room[1]);
            room.devices = self.furnish(*name, room.kind, count, rng);
        }
        let mut names = NAMES[..16].to_vec();
        names.shuffle(rng);
        let residents = names
            .iter()
            .take(people)
            .enumerate()
            .map(|(at, &name)| (Name::new(name), person(name.into(), at, rng)))
            .collect();
        let is_on = |event: &&WorldEvent| rng.random_bool(event.homes.unwrap_or(1.0));
        let life =
            self.life.iter().filter(is_on).map(|event| WorldEvent { homes: None, ..event.clone() }).collect();
        let mut home = Self { population: None, rooms, residents, life, ..self.clone() };
        population.draw_traits(&mut home, seed);
        home
    }

    /// All that a limit's `who` can match: the residents, those who arrive in its life or in `timeline`, and anyone
    /// that its population can draw.
    pub(crate) fn list_user_labels(&self, timeline: &[WorldEvent]) -> Vec<MatchLabel> {
        let mut labels = Vec::new();
        for (&name, resident) in &self.residents {
            labels.extend(MatchLabel::from_user(name, &resident.groups));
        }
        let is_arrival =
            |event: &&WorldEvent| matches!(event.event, WorldEventKind::Guest | WorldEventKind::MoveIn);
        for event in self.life.iter().chain(timeline).filter(is_arrival) {
            let groups = event.groups.clone().unwrap_or_default();
            labels.extend(event.who.map(|name| MatchLabel::new(LimitField::Who, name)));
            labels.extend(MatchLabel::from_groups(&groups));
        }
        if self.population.is_some() {
            labels.extend(NAMES.map(|name| MatchLabel::new(LimitField::Who, name.into())));
            let ages = AGES.into_iter().map(|age| ("age", age));
            for (attribute, group) in ages.chain(ACCESS_NEEDS.map(|need| ("access", need))) {
                labels.extend(MatchLabel::from_groups(&Groups::from([(attribute.into(), group.into())])));
            }
        }
        labels
    }

    /// A drawn home without the mentions of people that it did not draw, which a world's file may not have.
    pub(crate) fn without_strangers(mut self) -> Self {
        let arrivals =
            self.life.iter().filter(|it| matches!(it.event, WorldEventKind::Guest | WorldEventKind::MoveIn));
        let mut known: Vec<Name> = vec![WorldEvent::EVERYONE.into()];
        known.extend(
            arrivals.flat_map(|it| it.groups.iter().flat_map(|groups| groups.values()).chain(&it.who)),
        );
        known.extend(
            self.residents.iter().flat_map(|(name, resident)| resident.groups.values().chain([name])),
        );
        let labels = self.list_user_labels(&[]);
        self.limits.retain(|limit| limit.is_for(|term| labels.iter().any(|label| label.matches(term))));
        // Each keeps its place, since that picks the random streams of those after it.
        for event in self.life.iter_mut().filter(|event| event.who.is_some_and(|who| !known.contains(&who))) {
            (event.who, event.homes) = (None, Some(0.0));
        }
        self
    }

    fn furnish(&self, room: Name, room_kind: RoomKind, count: usize, rng: &mut Rng) -> IndexMap<Name, Name> {
        let fitting: Vec<(Name, &DeviceKind)> =
            self.kinds().filter(|(_, kind)| kind.rooms.contains(&room_kind)).collect();
        let mut chosen: Vec<(Name, &DeviceKind)> = Vec::new();
        let mut devices = IndexMap::new();
        while devices.len() < count {
            // Nobody buys a source that has nothing to play on.
            let is_provided = |service: &Name| chosen.iter().any(|(_, kind)| kind.provides.contains(service));
            let copies = |name| chosen.iter().filter(|&&(other, _)| other == name).count();
            let appeal = |&(name, kind): &(Name, &DeviceKind)| {
                f64::from(kind.requires.iter().all(is_provided)) / (1 + 8 * copies(name)) as f64
            };
            let Ok(&(name, kind)) = fitting.choose_weighted(rng, appeal) else { break };
            let suffix = if copies(name) == 0 { String::new() } else { format!(" {}", copies(name) + 1) };
            devices.insert(Name::new(&format!("{room} {}{suffix}", name.as_str())), name);
            chosen.push((name, kind));
        }
        devices
    }
}

/// Someone with a phone and the usual manner.
pub(super) fn adult(name: Name, routine: Routine) -> ResidentSpec {
    let carries = IndexMap::from([(Name::new(&format!("{}'s phone", name.as_str())), Name::new("phone"))]);
    ResidentSpec { routine, carries, ..ResidentSpec::default() }
}

fn layout(people: usize, rng: &mut Rng) -> IndexMap<Name, RoomSpec> {
    use RoomKind::*;
    let mut rooms = vec![("hall".to_owned(), Hall, None), ("living room".to_owned(), Living, Some("hall"))];
    let mut add = |name: &str, kind, door| rooms.push((name.to_owned(), kind, Some(door)));
    add("kitchen", Kitchen, if rng.random() { "hall" } else { "living room" });
    add("bathroom", Bathroom, "hall");
    for (name, kind, door) in
        [("study", Study, "hall"), ("dining room", Dining, "kitchen"), ("utility room", Utility, "kitchen")]
    {
        if rng.random_bool((0.15 + 0.1 * people as f64).min(0.9)) {
            add(name, kind, door);
        }
    }
    for number in 1..=rng.random_range(people.div_ceil(2)..=people) {
        add(&format!("bedroom {number}"), Bedroom, "hall");
    }
    let spec = |(name, kind, door): (String, RoomKind, Option<&str>)| {
        (
            Name::new(&name),
            RoomSpec { kind, doors: door.into_iter().map(Name::new).collect(), devices: IndexMap::new() },
        )
    };
    rooms.into_iter().map(spec).collect()
}

fn person(name: Name, place: usize, rng: &mut Rng) -> ResidentSpec {
    use Routine::*;
    let ([child, adult_age, senior], [no_need, needs @ ..]) = (AGES, ACCESS_NEEDS);
    let (age, routine) = match rng.random_range(0..10) {
        0..6 if place >= 2 => (child, Pupil),
        8.. => (senior, AtHome),
        _ => (adult_age, *[Worker, Worker, Worker, Remote, LateShift, AtHome].choose(rng).unwrap_or(&Worker)),
    };
    let access = *needs.choose(rng).filter(|_| rng.random_bool(0.15)).unwrap_or(&no_need);
    let mut percent = |most: u32| f64::from(rng.random_range(0..=most)) / 100.0;
    let (slips, silence, rejections, late) = (percent(4), percent(30), percent(15), percent(8));
    let only_corrects = rng.random_bool(0.15);
    ResidentSpec {
        groups: [("age", age), ("access", access)]
            .into_iter()
            .map(|(attribute, group)| (attribute.into(), group.into()))
            .collect(),
        feedback: Some(PresetOr::Own(Manner {
            slips,
            silence,
            rejections,
            late,
            only_corrects,
            ..Manner::default()
        })),
        ..adult(name, routine)
    }
}

/// Homes of one wildness differ in what makes them so: in one it is mostly moods, and in another whims.
fn choices([least, most]: [f64; 2], rng: &mut Rng) -> Choices {
    let wildness = least + (most - least) * rng.random::<f64>();
    let mut up_to = |share: f64| hundredths(share * wildness * rng.random::<f64>());
    Choices {
        sessions: up_to(1.0),
        moods: up_to(0.7),
        sequences: up_to(0.4),
        hours: up_to(0.7),
        whims: up_to(0.4),
        weekends: up_to(0.5),
    }
}

/// So that a drawn home is easy to read once it is written out.
fn hundredths(number: f64) -> f64 {
    (100.0 * number).round() / 100.0
}
