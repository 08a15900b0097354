//! The properties that ship: what anyone would expect of a home that learns.

use super::{Dice, Property, Script};
use crate::LearnerError;
use crate::assembly::{Assembly, Component, Link, Name, Scene, Situation, Value};
use crate::learn::LearnerSpec;

const CONTROLS: [&str; 4] = ["Remote", "Dial", "Phone", "Button"];
const DEVICES: [&str; 12] = [
    "Lamp", "Fan", "Heater", "Blinds", "Kettle", "Radio", "Screen", "Oven", "Pump", "Mirror", "Clock", "Door",
];
const ROOMS: [&str; 4] = ["kitchen", "lounge", "study", "bedroom"];
const RESIDENTS: [&str; 3] = ["Ana", "Ben", "Cara"];
const SERVICE: &str = "Switch";

type Entry = (&'static str, &'static str, &'static str, fn(&mut Dice, &mut Script));

const CATALOGUE: [Entry; 11] = [
    (
        "favourite-returns",
        "a favourite is away and another is used meanwhile",
        "the favourite is proposed when it returns",
        favourite_returns,
    ),
    (
        "used-together",
        "each source is always used with a speaker of its own",
        "a source gets its own speaker",
        used_together,
    ),
    (
        "room-habits",
        "the same devices are at hand, but each room has its own choice",
        "each room gets its own",
        room_habits,
    ),
    (
        "changed-mind",
        "a new choice has been made at least six times running",
        "it replaces the old one",
        changed_mind,
    ),
    ("one-slip", "a long habit is broken once", "the habit stands", one_slip),
    ("no-forgetting", "a habit goes unused while much else is taught", "it is still known", no_forgetting),
    (
        "residents-apart",
        "residents choose differently in the same place",
        "each gets their own choice",
        residents_apart,
    ),
    (
        "newcomer",
        "a device that was never seen turns up beside a favourite",
        "it is proposed only once it has been chosen",
        newcomer,
    ),
    (
        "replacement",
        "a favourite is replaced by a device that says so",
        "the replacement is proposed",
        replacement,
    ),
    ("left-unbound", "a control is always left unbound", "it stays unbound", left_unbound),
    (
        "no-means-no",
        "one of two devices in use is rejected again and again",
        "the other is proposed",
        no_means_no,
    ),
];

/// These are for a learner that learns from rewards alone, and any other is held to them only by name.
const FOR_REWARDS: [Entry; 3] = [
    (
        "finds-the-best",
        "one device is accepted far more often than the others",
        "it is proposed",
        finds_the_best,
    ),
    (
        "follows-a-change",
        "the best device and a poor one change places",
        "the new best is proposed",
        follows_a_change,
    ),
    (
        "tries-a-newcomer",
        "a better device turns up beside a passable one",
        "it is found and proposed",
        tries_a_newcomer,
    ),
];

impl Property {
    pub(crate) fn for_all() -> Vec<Self> {
        CATALOGUE.map(Self::of_entry).into()
    }

    pub(crate) fn for_rewards() -> Vec<Self> {
        FOR_REWARDS.map(Self::of_entry).into()
    }

    pub(crate) fn for_learner(learner: &LearnerSpec) -> Result<Vec<Self>, LearnerError> {
        Ok(if learner.learns_from_rewards()? {
            [Self::for_all(), Self::for_rewards()].concat()
        } else {
            Self::for_all()
        })
    }

    fn of_entry((name, given, then, write): Entry) -> Self {
        Self::new(name, given, then, write)
    }
}

/// One control and some devices that it could work, under names that vary from case to case.
struct Devices {
    control: Component,
    devices: Vec<Component>,
}

impl Devices {
    fn new(dice: &mut Dice, count: usize) -> Self {
        let control = Component::new(CONTROLS[dice.between(0, CONTROLS.len() - 1)], &[], &[SERVICE]);
        let names = DEVICES.iter().cycle().skip(dice.between(0, DEVICES.len() - 1)).take(count);
        Self { control, devices: names.map(|name| Component::new(name, &[SERVICE], &[])).collect() }
    }

    /// A situation with the control and these devices, listed in any order.
    fn with(&self, dice: &mut Dice, devices: impl IntoIterator<Item = usize>) -> Situation {
        let mut present: Vec<Component> = devices.into_iter().map(|at| self.devices[at].clone()).collect();
        dice.shuffle(&mut present);
        Situation::new(Scene::new([self.control.clone()].into_iter().chain(present)))
    }

    fn choose(&self, device: usize) -> Assembly {
        Assembly::from_iter([link(&self.control, &self.devices[device])])
    }

    /// The `best` of the first `count` devices is nearly always accepted, and each of the others now and then.
    fn chances(&self, dice: &mut Dice, count: usize, best: usize) -> Vec<(Assembly, f64)> {
        let chance = |device| {
            (self.choose(device), if device == best { 0.9 } else { dice.between(0, 3) as f64 / 10.0 })
        };
        (0..count).map(chance).collect()
    }
}

fn link(from: &Component, to: &Component) -> Link {
    Link { from: from.name, to: to.name, service: from.declaration.requires[0] }
}

fn teach(script: &mut Script, times: usize, situation: &Situation, ideal: &Assembly) {
    for _ in 0..times {
        script.teach(situation, ideal);
    }
}

fn favourite_returns(dice: &mut Dice, script: &mut Script) {
    let count = dice.between(2, 5);
    let devices = Devices::new(dice, count);
    teach(script, dice.between(1, 4), &devices.with(dice, 0..count), &devices.choose(0));
    teach(script, dice.between(1, 4), &devices.with(dice, 1..count), &devices.choose(1));
    let back = dice.between(2, count);
    script.expect(&devices.with(dice, 0..back), &devices.choose(0));
}

/// The paper's second use case, with any number of pairs and any readings of who else is there.
fn used_together(dice: &mut Dice, script: &mut Script) {
    let (pairs, first) = (dice.between(2, 3), dice.between(0, 2));
    let named = |names: [&'static str; 3]| names.into_iter().cycle().skip(first).take(pairs);
    let sources: Vec<_> =
        named(["Keyboard", "Phone", "Tablet"]).map(|it| Component::new(it, &[], &["Text"])).collect();
    let speakers: Vec<_> =
        named(["Speaker", "Earbuds", "Soundbar"]).map(|it| Component::new(it, &["Audio"], &[])).collect();
    let voice = Component::new("Voice", &["Text"], &["Audio"]);
    let chain =
        |pair: usize| Assembly::from_iter([link(&sources[pair], &voice), link(&voice, &speakers[pair])]);
    let mut lessons: Vec<usize> = (0..pairs).flat_map(|pair| vec![pair; dice.between(1, 2)]).collect();
    dice.shuffle(&mut lessons);
    for pair in lessons {
        let mut present = vec![voice.clone()];
        for group in [&sources, &speakers] {
            present.extend((0..pairs).filter(|&at| at == pair || dice.flip()).map(|at| group[at].clone()));
        }
        script.teach(&Situation::new(Scene::new(present)), &chain(pair));
    }
    let present = [sources[0].clone(), voice.clone()].into_iter().chain(speakers.iter().cloned());
    script.expect(&Situation::new(Scene::new(present)), &chain(0));
}

fn room_habits(dice: &mut Dice, script: &mut Script) {
    let (rooms, has_weather) = (dice.between(2, ROOMS.len()), dice.flip());
    let count = rooms + dice.between(0, 1);
    let devices = Devices::new(dice, count);
    let anywhere = devices.with(dice, 0..count);
    // Every room is seen in every weather, so that only the room can explain the choices.
    let in_room = |room: usize, round: usize| {
        let weather = has_weather.then_some(("weather", ["sun", "rain"][round % 2]));
        let fields = [("room", ROOMS[room])].into_iter().chain(weather);
        let context = fields.map(|(field, word)| (Name::new(field), Value::Text(word.into()))).collect();
        Situation { context, ..anywhere.clone() }
    };
    for round in 0..dice.between(3, 5) {
        let mut order: Vec<usize> = (0..rooms).collect();
        dice.shuffle(&mut order);
        for room in order {
            script.teach(&in_room(room, round), &devices.choose(room));
        }
    }
    script.expect(&in_room(0, dice.between(0, 1)), &devices.choose(0));
}

fn changed_mind(dice: &mut Dice, script: &mut Script) {
    let count = dice.between(2, 5);
    let devices = Devices::new(dice, count);
    let here = devices.with(dice, 0..count);
    teach(script, dice.between(1, 60), &here, &devices.choose(0));
    teach(script, dice.between(6, 10), &here, &devices.choose(1));
    script.expect(&here, &devices.choose(1));
}

fn one_slip(dice: &mut Dice, script: &mut Script) {
    let count = dice.between(2, 5);
    let devices = Devices::new(dice, count);
    let here = devices.with(dice, 0..count);
    teach(script, dice.between(8, 40), &here, &devices.choose(0));
    script.teach(&here, &devices.choose(1));
    teach(script, dice.between(0, 2), &here, &devices.choose(0));
    script.expect(&here, &devices.choose(0));
}

fn no_forgetting(dice: &mut Dice, script: &mut Script) {
    let (others, each) = (dice.between(1, 3), dice.between(2, 3));
    let devices = Devices::new(dice, (others + 1) * each);
    let here = devices.with(dice, 0..each);
    teach(script, dice.between(1, 3), &here, &devices.choose(0));
    for first in (1..=others).map(|room| room * each) {
        teach(script, dice.between(1, 80), &devices.with(dice, first..first + each), &devices.choose(first));
    }
    script.expect(&here, &devices.choose(0));
}

fn residents_apart(dice: &mut Dice, script: &mut Script) {
    let residents = dice.between(2, RESIDENTS.len());
    let count = residents + dice.between(0, 2);
    let devices = Devices::new(dice, count);
    let anyone = devices.with(dice, 0..count);
    let asking = |who: usize| Situation { user: Some(RESIDENTS[who].into()), ..anyone.clone() };
    for _ in 0..dice.between(2, 4) {
        let mut order: Vec<usize> = (0..residents).collect();
        dice.shuffle(&mut order);
        for who in order {
            teach(script, dice.between(1, 3), &asking(who), &devices.choose(who));
        }
    }
    script.expect(&asking(0), &devices.choose(0));
}

fn newcomer(dice: &mut Dice, script: &mut Script) {
    let known = dice.between(2, 4);
    let devices = Devices::new(dice, known + 1);
    teach(script, dice.between(2, 8), &devices.with(dice, 0..known), &devices.choose(0));
    let later = devices.with(dice, 0..=known);
    script.expect(&later, &devices.choose(0));
    if dice.flip() {
        teach(script, dice.between(4, 6), &later, &devices.choose(known));
        script.expect(&later, &devices.choose(known));
    }
}

fn replacement(dice: &mut Dice, script: &mut Script) {
    let known = dice.between(2, 4);
    let mut devices = Devices::new(dice, known + 1);
    devices.devices[known].declaration.replaces = Some(devices.devices[0].name);
    teach(script, dice.between(2, 5), &devices.with(dice, 0..known), &devices.choose(0));
    teach(script, dice.between(1, 2), &devices.with(dice, 1..known), &devices.choose(1));
    script.expect(&devices.with(dice, 1..=known), &devices.choose(known));
}

fn left_unbound(dice: &mut Dice, script: &mut Script) {
    let count = dice.between(1, 4);
    let devices = Devices::new(dice, count);
    let here = devices.with(dice, 0..count);
    teach(script, dice.between(2, 6), &here, &Assembly::default());
    script.expect(&here, &Assembly::default());
}

fn no_means_no(dice: &mut Dice, script: &mut Script) {
    let devices = Devices::new(dice, 2);
    let here = devices.with(dice, 0..2);
    teach(script, dice.between(2, 4), &devices.with(dice, 1..2), &devices.choose(1));
    teach(script, dice.between(1, 3), &here, &devices.choose(0));
    for _ in 0..dice.between(6, 10) {
        script.reject(&here, &devices.choose(0));
    }
    script.expect(&here, &devices.choose(1));
}

fn finds_the_best(dice: &mut Dice, script: &mut Script) {
    let count = dice.between(2, 5);
    let devices = Devices::new(dice, count);
    let here = devices.with(dice, 0..count);
    script.accept_by_chance(&here, &devices.chances(dice, count, 0), dice.between(40, 60));
    script.expect(&here, &devices.choose(0));
}

fn follows_a_change(dice: &mut Dice, script: &mut Script) {
    let count = dice.between(2, 4);
    let devices = Devices::new(dice, count);
    let here = devices.with(dice, 0..count);
    for best in [0, 1] {
        script.accept_by_chance(&here, &devices.chances(dice, count, best), dice.between(40, 60));
    }
    script.expect(&here, &devices.choose(1));
}

fn tries_a_newcomer(dice: &mut Dice, script: &mut Script) {
    let known = dice.between(1, 3);
    let devices = Devices::new(dice, known + 1);
    let mut chances = devices.chances(dice, known + 1, known);
    chances[0].1 = 0.4;
    script.accept_by_chance(&devices.with(dice, 0..known), &chances[..known], dice.between(20, 40));
    let later = devices.with(dice, 0..=known);
    script.accept_by_chance(&later, &chances, dice.between(40, 60));
    script.expect(&later, &devices.choose(known));
}
