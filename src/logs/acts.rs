//! Follows what automations do, and finds which of their acts a person overrides.
//!
//! An act is what was served. It is corrected if a person soon undoes it, and met with silence if it stands.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::cause::{CALL_SECONDS, Cause};
use super::entity::Role;
use super::home::LoggedHome;
use super::readings::{PreciseTime, Reading};
use super::switch::Change;
use super::walk::TOGETHER_SECONDS;
use crate::assembly::{Assembly, Component, Cycle, Link, Name, Reply, Scene, Situation, Value};
use crate::words::words;

/// Half of all stays in a room are over in about six minutes. A longer window would take leaving for a correction.
pub(super) const USUAL_WINDOW: Duration = Duration::from_mins(2);
const CONTROL: &str = "the automations";
const SERVICES: [&str; 3] = ["On", "Off", "Set"];
/// Other things stop or start by themselves: a player at the end of a song, a lock on its timer.
const SWITCHED_BY_HAND: [&str; 6] = ["light", "switch", "fan", "cover", "climate", "humidifier"];
/// Some automations set a light every minute or two while it is on. Turning it off says nothing of those.
const LEFT_ALONE_SECONDS: f64 = 600.0;

words! {
    /// What a person did about an act, from the mildest.
    pub(crate) enum Override {
        /// They set the device otherwise.
        Adjusted,
        /// They switched it back.
        Undone,
        /// They turned it off, and turned on another like it in that room.
        Replaced,
    }
}

/// All that one automation changed at one time.
pub(super) struct Act {
    pub(super) automation: Name,
    /// Its first change.
    pub(super) first: Reading<PreciseTime>,
    /// The first person to override it, if they are known.
    pub(super) overridden_by: Option<Name>,
    steps: Vec<Step>,
    /// The devices that were turned on in its place.
    replacements: Vec<usize>,
}

struct Step {
    device: usize,
    change: Change,
    when: PreciseTime,
    overridden: Option<Override>,
}

/// What a change was to the automations.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    BeginsAnAct,
    JoinsAnAct,
    Overrides,
}

pub(super) struct Acts {
    home: Arc<LoggedHome>,
    window_seconds: f64,
    /// Those that may yet be overridden, the oldest first.
    open: VecDeque<Act>,
    /// How many came before those. Acts are known by their number.
    closed: u64,
    latest: BTreeMap<Name, u64>,
    /// In the order of the log's entities.
    devices: Vec<Device>,
    /// The devices that people can choose in each.
    rooms: BTreeMap<Name, Vec<usize>>,
    scenes: BTreeMap<Option<Name>, Arc<Scene>>,
}

/// An act's number, and the place of one of its steps.
type StepId = (u64, usize);

#[derive(Clone, Copy, Default)]
struct Device {
    /// The step that switched it to how it is now.
    switched: Option<StepId>,
    /// The step that has set it since.
    set: Option<StepId>,
    /// Whether it had been left alone for a while before that step.
    was_left_alone: bool,
    last_changed: Option<PreciseTime>,
    /// When, and by whom if that is known.
    turned_on_by_a_person: Option<(PreciseTime, Option<Name>)>,
}

impl Act {
    /// The most that was done about it, if anything was.
    pub(super) fn overridden(&self) -> Option<Override> {
        self.steps.iter().filter_map(|step| step.overridden).max()
    }
}

impl Acts {
    pub(super) fn new(home: Arc<LoggedHome>, window: Duration) -> Self {
        let mut rooms = BTreeMap::<_, Vec<usize>>::new();
        for (at, member) in home.members.iter().enumerate() {
            if let Some(room) = member.room.filter(|_| member.role == Role::Device && !member.is_hidden) {
                rooms.entry(room).or_default().push(at);
            }
        }
        Self {
            devices: vec![Device::default(); home.members.len()],
            home,
            window_seconds: window.as_secs_f64(),
            open: VecDeque::new(),
            closed: 0,
            latest: BTreeMap::new(),
            rooms,
            scenes: BTreeMap::new(),
        }
    }

    /// The oldest act, if it is too late to override it `now`. With no time, the log has ended.
    pub(super) fn next_closed(&mut self, now: Option<PreciseTime>) -> Option<Act> {
        let last_step = self.open.front()?.steps.last()?.when;
        if now.is_some_and(|now| now.seconds_since(last_step) <= self.window_seconds) {
            return None;
        }
        let mut act = self.open.pop_front()?;
        self.closed += 1;
        self.find_replacements(&mut act);
        Some(act)
    }

    /// Takes a change to a device. Acts that closed before it must have been taken.
    pub(super) fn take(
        &mut self,
        reading: &Reading<PreciseTime>,
        cause: Cause,
        change: Change,
    ) -> Option<Part> {
        let at = usize::from(reading.entity);
        let domain = self.home.members[at].domain.unwrap_or_default();
        // A script is `on` only while it runs. What it does to other things is its act.
        if domain == "script" {
            return None;
        }
        let last_changed = self.devices[at].last_changed.replace(reading.when);
        if let Some(automation) = cause.program() {
            let was_left_alone =
                last_changed.is_none_or(|then| reading.when.seconds_since(then) >= LEFT_ALONE_SECONDS);
            return Some(self.add_a_step(automation, reading, change, was_left_alone));
        }
        let is_untold =
            cause == Cause::Untold || cause == Cause::Following && self.home.members[at].is_a_group;
        let is_by_a_person = cause.person().is_some() || is_untold && SWITCHED_BY_HAND.contains(&domain);
        let device = &mut self.devices[at];
        if is_by_a_person && change == Change::On {
            device.turned_on_by_a_person = Some((reading.when, cause.person()));
        }
        let (step, how) = if change == Change::Setting {
            (device.set.or(device.switched), Override::Adjusted)
        } else {
            match (device.set.take(), device.switched.take()) {
                (Some(set), _) if device.was_left_alone => (Some(set), Override::Adjusted),
                (_, switched) => (switched, Override::Undone),
            }
        };
        let (number, place) = step.filter(|_| is_by_a_person)?;
        let window_seconds = self.window_seconds;
        let act = self.open_act(number)?;
        let seconds = reading.when.seconds_since(act.steps[place].when);
        // Nobody is as quick as a relay that lets go.
        let is_too_quick = is_untold && seconds < TOGETHER_SECONDS;
        if seconds > window_seconds
            || is_too_quick
            || how == Override::Undone && act.steps[place].change == change
        {
            return None;
        }
        act.overridden_by = act.overridden_by.or(cause.person());
        act.steps[place].overridden = act.steps[place].overridden.max(Some(how));
        Some(Part::Overrides)
    }

    /// The act as what was served, with what people made of it.
    pub(super) fn cycle(&mut self, act: &Act) -> Cycle {
        let members = &self.home.members;
        let link = |device: usize, change: Change| {
            let service = match change {
                Change::On => SERVICES[0],
                Change::Off => SERVICES[1],
                Change::Setting | Change::Presence => SERVICES[2],
            };
            Link { from: CONTROL.into(), to: members[device].name, service: service.into() }
        };
        let served: Assembly = act.steps.iter().map(|step| link(step.device, step.change)).collect();
        let reply = match act.overridden() {
            None => Reply::Silence,
            // A link has no brightness, so what they wanted cannot be said.
            Some(Override::Adjusted) => Reply::Reject,
            Some(Override::Undone | Override::Replaced) => {
                let kept = act.steps.iter().filter(|step| step.overridden < Some(Override::Undone));
                let added = act.replacements.iter().map(|&device| link(device, Change::On));
                Reply::Ideal(kept.map(|step| link(step.device, step.change)).chain(added).collect())
            }
        };
        let room_of = |step: &Step| members[step.device].room;
        let room =
            room_of(&act.steps[0]).filter(|&room| act.steps.iter().all(|it| room_of(it) == Some(room)));
        let words = [("automation", act.automation)].into_iter().chain(room.map(|room| ("room", room)));
        let context = words.map(|(field, word)| (field.into(), Value::Text(word))).collect();
        // It has no user. Only those who override are known, and they would seem to be served badly every time.
        let situation =
            Situation { time: Some(act.first.when.time), context, ..Situation::new(self.scene(room)) };
        Cycle { served: Some(served), ..Cycle::new(situation, reply) }
    }

    fn open_act(&mut self, number: u64) -> Option<&mut Act> {
        self.open.get_mut(number.checked_sub(self.closed)? as usize)
    }

    fn add_a_step(
        &mut self,
        automation: Name,
        reading: &Reading<PreciseTime>,
        change: Change,
        was_left_alone: bool,
    ) -> Part {
        let at = usize::from(reading.entity);
        let is_of_this_call = |act: &Act| {
            act.first.call == reading.call && reading.when.seconds_since(act.first.when) <= CALL_SECONDS
        };
        let latest = self.latest.get(&automation).copied();
        let going_on = latest.filter(|&number| self.open_act(number).is_some_and(|act| is_of_this_call(act)));
        let Device { switched, set, .. } = self.devices[at];
        let has_this_device =
            [switched, set].into_iter().flatten().any(|(number, _)| Some(number) == going_on);
        let (number, part) = match going_on {
            // A device reports its settings just after it has come on.
            Some(_) if has_this_device && change == Change::Setting => return Part::JoinsAnAct,
            Some(number) if !has_this_device => (number, Part::JoinsAnAct),
            _ => {
                let (steps, replacements) = (Vec::new(), Vec::new());
                self.open.push_back(Act {
                    automation,
                    first: *reading,
                    overridden_by: None,
                    steps,
                    replacements,
                });
                (self.closed + self.open.len() as u64 - 1, Part::BeginsAnAct)
            }
        };
        self.latest.insert(automation, number);
        let steps = &mut self.open[(number - self.closed) as usize].steps;
        let (id, device) = (Some((number, steps.len())), &mut self.devices[at]);
        steps.push(Step { device: at, change, when: reading.when, overridden: None });
        (device.switched, device.set) = if change == Change::Setting { (switched, id) } else { (id, None) };
        device.was_left_alone = was_left_alone;
        part
    }

    fn find_replacements(&self, act: &mut Act) {
        let members = &self.home.members;
        let own: Vec<usize> = act.steps.iter().map(|step| step.device).collect();
        for step in act.steps.iter_mut().filter(|step| step.change == Change::On) {
            let member = &members[step.device];
            // A scene cannot be turned off. Another in its room takes its place.
            let is_over = step.overridden == Some(Override::Undone) || member.domain == Some("scene");
            let Some(neighbours) = member.room.filter(|_| is_over).and_then(|room| self.rooms.get(&room))
            else {
                continue;
            };
            for &other in neighbours {
                let Some((when, who)) = self.devices[other].turned_on_by_a_person else { continue };
                let is_in_time = (0.0..=self.window_seconds).contains(&when.seconds_since(step.when));
                if is_in_time && members[other].domain == member.domain && !own.contains(&other) {
                    step.overridden = Some(Override::Replaced);
                    act.overridden_by = act.overridden_by.or(who);
                    act.replacements.push(other);
                }
            }
        }
    }

    /// The automations, and the devices of this room. With no room, those of all.
    fn scene(&mut self, room: Option<Name>) -> Arc<Scene> {
        let scene = self.scenes.entry(room).or_insert_with(|| {
            let here = self.home.members.iter().filter(|it| it.role == Role::Device);
            let here = here.filter(|member| room.is_none() || member.room == room);
            let mut devices: Vec<Component> = here.map(|member| member.providing(&SERVICES)).collect();
            devices.sort_by_key(|device| device.name.as_str());
            let mut control = Component::new(CONTROL, &[], &SERVICES);
            control.declaration.capacity =
                SERVICES.map(|it| (it.into(), Scene::MAX_COMPONENTS as u32)).into();
            Arc::new(Scene::new([control].into_iter().chain(devices)))
        });
        Arc::clone(scene)
    }
}
