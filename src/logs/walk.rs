//! Walks through a log's readings in order, and makes a cycle of each use of a device by a person.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::cause::{CALL_SECONDS, Cause};
use super::entity::Role;
use super::home::{LoggedHome, Question, SERVICE};
use super::readings::{PreciseTime, Reading, Readings};
use super::state::State;
use super::switch::{Change, Switch};
use crate::assembly::{Assembly, Component, Cycle, Entry, Link, Name, Notice, Scene, Situation, Time, Value};
use crate::format::Skip;

const REPEAT_SECONDS: f64 = 60.0;
/// Nobody chooses twice as fast as this. A scene, a group or an automation does.
pub(super) const TOGETHER_SECONDS: f64 = 1.0;
/// A number that is older than this is missing.
const FRESH_SECONDS: i64 = Time::DAY;

pub(super) struct Walk {
    home: Arc<LoggedHome>,
    /// Sensors do fire together, and times with no seconds cannot show what did.
    can_tell_together: bool,
    control: Arc<Component>,
    switches: Vec<Switch>,
    /// The places of the measures that are context, by field and room.
    gauges: BTreeMap<(&'static str, Option<Name>), usize>,
    /// The latest number of each of those, and its time.
    numbers: BTreeMap<usize, Option<(f32, Time)>>,
    last_use: Option<(Reading<PreciseTime>, Cause)>,
    last_motion: Option<usize>,
    room: Option<Name>,
    scenes: BTreeMap<Option<Name>, Arc<Scene>>,
}

/// What came of one reading.
pub(super) struct Walked {
    /// What it did to a device, whoever did it.
    pub(super) change: Option<Change>,
    /// That a device or a sensor is alive, which the monitors hear whether or not it makes a cycle.
    pub(super) sign: Option<Entry>,
    /// A cycle; or nothing, if it was context; or why it was skipped.
    pub(super) cycle: Result<Option<Cycle>, Skip>,
}

impl Walk {
    pub(super) fn new(home: Arc<LoggedHome>, readings: &Readings) -> Self {
        let switches = readings.entities.iter().map(|it| Switch::new(it, readings.account.format)).collect();
        let gauges = gauges(&home);
        Self {
            can_tell_together: readings.has_seconds && home.question != Question::NextSensor,
            control: Arc::new(Component::new("the resident's control", &[], &[SERVICE])),
            switches,
            numbers: gauges.values().map(|&at| (at, None)).collect(),
            gauges,
            home,
            last_use: None,
            last_motion: None,
            room: None,
            scenes: BTreeMap::new(),
        }
    }

    pub(super) fn take(&mut self, reading: &Reading<PreciseTime>, cause: Cause) -> Walked {
        let (at, time, home) = (usize::from(reading.entity), reading.when.time, Arc::clone(&self.home));
        let member = &home.members[at];
        let quiet = |cycle| Walked { change: None, sign: None, cycle };
        match member.role {
            Role::Measure(_) => {
                let Some(latest) = self.numbers.get_mut(&at) else { return quiet(Err(Skip::Number)) };
                *latest = if let State::Number(number) = reading.state { Some((number, time)) } else { None };
                return quiet(Ok(None));
            }
            Role::Flag | Role::Ignored if member.component.is_none() => return quiet(Err(Skip::Other)),
            _ => {}
        }
        let was_present = self.switches[at].is_present();
        let change = self.switches[at].take(reading, cause);
        if self.switches[at].is_present() != was_present && member.component.is_some() {
            self.scenes.clear();
        }
        let is_a_device = member.role == Role::Device;
        let skipped = match (change, cause) {
            (Err(why), _) => Some(why),
            (Ok(Change::Presence), _) => return quiet(Ok(None)),
            (_, Cause::Automation(_)) if is_a_device => Some(Skip::Automation),
            (_, Cause::Script(_) | Cause::ScriptOf(_)) if is_a_device => Some(Skip::Script),
            (Ok(Change::Off), _) => Some(Skip::Off),
            (Ok(Change::Setting), _) => Some(Skip::Unchanged),
            (_, Cause::Following) if is_a_device && !member.is_a_group => Some(Skip::Together),
            _ if member.is_hidden => Some(Skip::Other),
            _ => (is_a_device && member.component.is_none()).then_some(Skip::NoChoice),
        };
        let change = change.ok().filter(|_| is_a_device);
        if let Some(why) = skipped {
            return Walked { change, sign: None, cycle: Err(why) };
        }
        let cycle = if member.component.is_some() { self.cycle(reading, cause).map(Some) } else { Ok(None) };
        if member.role == Role::Motion {
            self.last_motion = Some(at);
        }
        self.room = member.room.or(self.room);
        Walked { change, sign: Some(Entry::Notice(Notice::Heard { time, from: vec![member.name] })), cycle }
    }

    /// Whether it is part of the last use, as the lights of a scene are.
    fn is_along_with_the_last(&self, reading: &Reading<PreciseTime>, cause: Cause) -> bool {
        let Some((last, last_cause)) = self.last_use.filter(|(last, _)| last.entity != reading.entity) else {
            return false;
        };
        let seconds = reading.when.seconds_since(last.when);
        let is_one_call = reading.call != 0 && reading.call == last.call && seconds <= CALL_SECONDS;
        let are_two_people = cause.person().zip(last_cause.person()).is_some_and(|(one, other)| one != other);
        is_one_call || self.can_tell_together && seconds < TOGETHER_SECONDS && !are_two_people
    }

    fn cycle(&mut self, reading: &Reading<PreciseTime>, cause: Cause) -> Result<Cycle, Skip> {
        let (at, time, home) = (usize::from(reading.entity), reading.when.time, Arc::clone(&self.home));
        if self.is_along_with_the_last(reading, cause) {
            return Err(Skip::Together);
        }
        let before = self.last_use.replace((*reading, cause)).map(|(last, _)| last);
        if before.is_some_and(|it| {
            it.entity == reading.entity && reading.when.seconds_since(it.when) < REPEAT_SECONDS
        }) {
            return Err(Skip::Repeat);
        }
        let is_told = home.question == Question::InTheRoom;
        let room = home.members[at].room.filter(|_| is_told).or(self.room);
        let scene = self.scene(room.filter(|_| is_told));
        if scene.components().len() <= 2 {
            return Err(Skip::NoChoice);
        }
        let name = |at: Option<usize>| at.map(|at| home.members[at].name);
        let motion = (home.question == Question::InTheHome && home.has_motion())
            .then(|| ("motion", name(self.last_motion)));
        let words = [motion.unwrap_or(("before", name(before.map(|last| usize::from(last.entity)))))];
        let words = words.into_iter().chain(room.map(|room| ("room", Some(room))));
        let fields = words
            .map(|(field, word)| (field, word.map_or(Value::Missing, Value::Text)))
            .chain(self.measures(room, time));
        let context = fields.map(|(field, value)| (field.into(), value)).collect();
        let link = Link { from: self.control.name, to: home.members[at].name, service: SERVICE.into() };
        Ok(Cycle::teaching(
            Situation { time: Some(time), user: cause.person(), context, ..Situation::new(scene) },
            Assembly::from_iter([link]),
        ))
    }

    /// The control, and the available devices of this room and of none. With no room, those of all.
    fn scene(&mut self, room: Option<Name>) -> Arc<Scene> {
        let scene = self.scenes.entry(room).or_insert_with(|| {
            let here = self.home.members.iter().zip(&self.switches).filter(|(member, switch)| {
                switch.is_present() && (room.is_none() || member.room.is_none() || member.room == room)
            });
            let mut devices: Vec<_> = here.filter_map(|(member, _)| member.component.clone()).collect();
            devices.sort_by_key(|device| device.name.as_str());
            Arc::new(Scene::new([Arc::clone(&self.control)].into_iter().chain(devices)))
        });
        Arc::clone(scene)
    }

    fn measures(&self, room: Option<Name>, now: Time) -> impl Iterator<Item = (&'static str, Value)> {
        // A room's own gauge comes after the house's, and so takes its place.
        self.gauges.iter().filter(move |((_, place), _)| place.is_none() || *place == room).map(
            move |(&(field, _), at)| {
                let fresh = self.numbers[at].filter(|(_, then)| now.unix() - then.unix() <= FRESH_SECONDS);
                (
                    field,
                    fresh.map_or(Value::Missing, |(number, _)| {
                        Value::Number((f64::from(number) * 1e3).round() / 1e3)
                    }),
                )
            },
        )
    }
}

/// A measure is context if it is its room's own, or the only one of its kind in its room, or the only one that is in none.
fn gauges(home: &LoggedHome) -> BTreeMap<(&'static str, Option<Name>), usize> {
    let mut gauges = BTreeMap::<_, Vec<usize>>::new();
    for (at, member) in home.members.iter().enumerate() {
        if let Role::Measure(Some(field)) = member.role {
            gauges.entry((field, member.room)).or_default().push(at);
        }
    }
    let gauge = |all: &[usize]| match all {
        &[only] => Some(only),
        _ => all.iter().copied().find(|&at| home.members[at].is_the_rooms_own),
    };
    gauges.into_iter().filter_map(|(key, all)| Some((key, gauge(&all)?))).collect()
}
