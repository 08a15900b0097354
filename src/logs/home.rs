//! Decides what a log can ask of a learner: which of its entities are the choices, and in which rooms.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use super::columns::key;
use super::entity::{Entity, Role};
use super::groups::{ignore_spare_groups, pass_on_calls};
use super::readings::Readings;
use super::rooms::{RoomMap, Source};
use super::switch::turnings_on;
use super::unreachable::find_those_off_when_unavailable;
use crate::Problem;
use crate::assembly::{Component, Name, Scene};
use crate::format::{Account, Format};

pub(super) const SERVICE: &str = "Use";
/// A scene also holds the control.
const MAX_DEVICES: usize = Scene::MAX_COMPONENTS - 1;

/// What a learner is asked in each cycle.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Question {
    /// Told the room: which of its devices?
    InTheRoom,
    /// Told where there was motion: which of the home's devices?
    InTheHome,
    /// With no devices to choose: which sensor fires next?
    NextSensor,
}

pub(super) struct LoggedHome {
    pub(super) question: Question,
    /// In the order of the log's entities.
    pub(super) members: Vec<Member>,
}

pub(super) struct Member {
    pub(super) name: Name,
    pub(super) room: Option<Name>,
    pub(super) role: Role,
    pub(super) kind: Option<Name>,
    /// Home Assistant's, such as `light`.
    pub(super) domain: Option<&'static str>,
    pub(super) is_the_rooms_own: bool,
    pub(super) is_a_group: bool,
    pub(super) is_hidden: bool,
    /// If it is one of the choices.
    pub(super) component: Option<Arc<Component>>,
}

impl LoggedHome {
    /// The readings are from `path`.
    pub(super) fn of(readings: &mut Readings, path: &Path, map: &RoomMap) -> Result<Self, Problem> {
        for entity in &mut readings.entities {
            map.place(entity);
        }
        find_those_off_when_unavailable(readings);
        pass_on_calls(readings);
        ignore_spare_groups(readings);
        let (uses, format) = (uses(readings), readings.account.format);
        let has_programs = readings.causes.iter().any(|cause| cause.program().is_some());
        let Readings { entities, account, .. } = readings;
        let mut members = members(entities, format).map_err(|why| nothing_to_learn(path, format, &why))?;
        if devices(&members).len() > MAX_DEVICES {
            ignore_unused_devices(&mut members, &uses, account);
        }
        let devices = devices(&members);
        // Where people choose nothing, there is still what the automations do to the devices.
        let (is_by_sensors, choices) = choices(&members, &uses)
            .or_else(|| {
                has_programs
                    .then(|| (false, devices.iter().copied().filter(|&at| !members[at].is_hidden).collect()))
            })
            .ok_or_else(|| nothing_to_learn(path, format, &why_not(&members, &uses, account)))?;
        let count = if has_programs { choices.len().max(devices.len()) } else { choices.len() };
        if count > MAX_DEVICES {
            let cause = format!("the log has {count} devices, and the limit is {MAX_DEVICES}");
            return Err(Problem::new(path, None, cause, "split it by room, or leave out what is of no use"));
        }
        let mut in_each_room = BTreeMap::<Name, usize>::new();
        for &at in &choices {
            members[at].component = Some(Arc::new(members[at].providing(&[SERVICE])));
            if let Some(room) = members[at].room {
                *in_each_room.entry(room).or_default() += 1;
            }
        }
        // Telling the room gives the answer away where a room has just one device.
        let has_a_rival = |&&at: &&usize| members[at].room.is_some_and(|room| in_each_room[&room] > 1);
        let contested: u64 = choices.iter().filter(has_a_rival).map(|&at| uses[at]).sum();
        let all: u64 = choices.iter().map(|&at| uses[at]).sum();
        let question = match (is_by_sensors, 2 * contested > all) {
            (true, _) => Question::NextSensor,
            (false, true) => Question::InTheRoom,
            (false, false) => Question::InTheHome,
        };
        let home = Self { question, members };
        home.describe(entities, account);
        let unused = map.unused(entities);
        account.notes.extend(
            (!unused.is_empty())
                .then(|| format!("the map names what the log does not have: {:.200}", unused.join(", "))),
        );
        Ok(home)
    }

    pub(super) fn has_motion(&self) -> bool {
        self.members.iter().any(|member| member.role == Role::Motion)
    }

    fn describe(&self, entities: &[Entity], account: &mut Account) {
        let telling = || {
            self.members
                .iter()
                .zip(entities)
                .filter(|(it, _)| it.component.is_some() || it.role == Role::Motion)
        };
        let sorted = |names: BTreeSet<&str>| names.into_iter().map(str::to_owned).collect();
        account.devices = sorted(
            telling().filter(|(it, _)| it.component.is_some()).map(|(it, _)| it.name.as_str()).collect(),
        );
        account.rooms = sorted(telling().filter_map(|(it, _)| Some(it.room?.as_str())).collect());
        let sources: BTreeSet<Source> =
            telling().filter_map(|(it, entity)| it.room.and(entity.room_source)).collect();
        let sources: Vec<&str> = sources.into_iter().map(Source::phrase).collect();
        account.notes.push(match account.format {
            _ if !sources.is_empty() => format!("rooms are from {}", sources.join(" and ")),
            Format::Activities => {
                "it has labels and no devices, so each activity stands in for a device".to_owned()
            }
            format if format.tells_causes() => {
                "no room is known; the configuration folder has its areas, or --rooms gives a map".to_owned()
            }
            _ => "no room is known; --rooms gives a map".to_owned(),
        });
        let question = match self.question {
            Question::InTheRoom => "which of the room's devices is used next",
            Question::InTheHome if self.has_motion() => {
                "which device is used next, told where there was last motion"
            }
            Question::InTheHome if account.format == Format::Activities => "which activity comes next",
            Question::InTheHome => "which device is used next",
            Question::NextSensor => {
                "which sensor fires next, since there are no two devices that people switch"
            }
        };
        account.question = Some(question.to_owned());
    }
}

impl Member {
    pub(super) fn providing(&self, services: &[&str]) -> Component {
        let mut component = Component::new(self.name.as_str(), services, &[]);
        component.declaration.kind = self.kind;
        component
    }
}

/// How often each entity is turned on, by anyone or anything.
fn uses(readings: &Readings) -> Vec<u64> {
    let mut uses = vec![0; readings.entities.len()];
    for reading in turnings_on(readings) {
        uses[usize::from(reading.entity)] += 1;
    }
    uses
}

fn devices(members: &[Member]) -> Vec<usize> {
    (0..members.len()).filter(|&at| members[at].role == Role::Device).collect()
}

/// A large home has hundreds of buttons that nobody has ever pressed.
fn ignore_unused_devices(members: &mut [Member], uses: &[u64], account: &mut Account) {
    let unused: Vec<usize> = devices(members).into_iter().filter(|&at| uses[at] == 0).collect();
    for &at in &unused {
        members[at].role = Role::Ignored;
    }
    account.notes.push(format!(
        "it has over {MAX_DEVICES} devices, so the {} that are never turned on are left out",
        unused.len()
    ));
}

fn members(entities: &[Entity], format: Format) -> Result<Vec<Member>, String> {
    let mut namesakes = BTreeMap::<&str, u32>::new();
    for entity in entities {
        *namesakes.entry(&entity.name).or_default() += 1;
    }
    // `Living Room` and `livingroom` are one room, which keeps its first spelling.
    let mut rooms = BTreeMap::<String, &str>::new();
    for room in entities.iter().filter_map(|it| it.room.as_deref()) {
        rooms.entry(room_key(room)).or_insert(room);
    }
    let member = |(at, entity): (usize, &Entity)| {
        let is_twin = |other: &Entity| {
            other.name == entity.name
                && other.room.as_deref().map(room_key) == entity.room.as_deref().map(room_key)
        };
        let name = match &entity.room {
            _ if namesakes[&*entity.name] == 1 => entity.name.clone(),
            Some(room) if !entities[..at].iter().any(is_twin) => format!("{} ({room})", entity.name),
            _ => format!("{} ({at})", entity.name),
        };
        let room = entity.room.as_deref().map(|room| Name::parse(rooms[&room_key(room)])).transpose()?;
        Ok(Member {
            name: Name::joined(&name),
            room,
            role: entity.role(format),
            kind: entity.kind.as_deref().map(Name::parse).transpose()?,
            domain: entity.domain,
            is_the_rooms_own: entity.is_the_rooms_own,
            is_a_group: entity.is_a_group,
            is_hidden: entity.is_hidden,
            component: None,
        })
    };
    entities.iter().enumerate().map(member).collect()
}

/// A room that is named by a picture alone has no letters to go by.
fn room_key(room: &str) -> String {
    Some(key(room)).filter(|it| !it.is_empty()).unwrap_or_else(|| room.to_owned())
}

/// Whether the choices are sensors, and their places: the first sort of entity of which two are ever used.
fn choices(members: &[Member], uses: &[u64]) -> Option<(bool, Vec<usize>)> {
    let sorts: [&dyn Fn(&Member) -> bool; 3] =
        [&|it| it.role == Role::Device, &|it| it.role == Role::Motion, &|it| {
            matches!(it.role, Role::Device | Role::Motion | Role::Flag)
        }];
    sorts.iter().enumerate().find_map(|(rank, is_of_the_sort)| {
        let places: Vec<usize> =
            (0..members.len()).filter(|&at| is_of_the_sort(&members[at]) && !members[at].is_hidden).collect();
        (places.iter().filter(|&&at| uses[at] > 0).count() > 1).then_some((rank > 0, places))
    })
}

fn why_not(members: &[Member], uses: &[u64], account: &Account) -> String {
    let is_a_measure = |member: &Member| matches!(member.role, Role::Measure(_));
    let used = members.iter().zip(uses).find(|&(member, &uses)| uses > 0 && !is_a_measure(member));
    let names: Vec<&str> = members.iter().take(3).map(|member| member.name.as_str()).collect();
    let names = names.join(", ") + if members.len() > 3 { " and others" } else { "" };
    match used {
        _ if members.is_empty() => "it has no rows".to_owned(),
        Some((member, _)) => {
            format!("only {} is ever switched on, so there is no choice to learn", member.name)
        }
        _ if members.iter().all(is_a_measure) => {
            format!(
                "its {} rows are all numbers, from {names}, and no device is switched on or off",
                account.rows
            )
        }
        _ => format!("none of {names} is ever switched from off to on"),
    }
}

pub(super) fn nothing_to_learn(path: &Path, format: Format, why: &str) -> Problem {
    let mut remedy =
        "it takes two devices or motion sensors that turn on and off, such as a room's lights".to_owned();
    if !format.is_home_assistants() {
        remedy += "; if the columns were misread, name them with --columns";
    }
    Problem::new(
        path,
        None,
        format!("this is {}, with nothing to learn from: {why}", format.phrase()),
        remedy,
    )
}
