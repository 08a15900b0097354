//! Groups and scenes, which change along with other devices.
//!
//! Home Assistant does not record a group's members, so they are known by changing at the same time.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::cause::Cause;
use super::entity::{Entity, Role};
use super::readings::{PreciseTime, Reading, Readings};
use super::switch::turnings_on;
use super::walk::TOGETHER_SECONDS;

/// A Hue bridge sends its news once a second, so a group and its bulbs may be this far apart.
const GROUP_SECONDS: i64 = 2;

/// What a call changed: the room, the domain, and whether it is now on. A scene is neither on nor off.
type Target<'a> = (Option<&'a str>, &'static str, Option<bool>);

/// A bridge sets the bulbs of a group or a scene itself, so they report with no cause. They get that of the call.
pub(super) fn pass_on_calls(readings: &mut Readings) {
    let Readings { all, entities, causes, account, .. } = readings;
    if !account.format.tells_causes() {
        return;
    }
    let are_devices: Vec<bool> = entities.iter().map(|it| it.role(account.format) == Role::Device).collect();
    let calls = Calls { entities, are_devices: &are_devices, causes };
    calls.pass_on(all.iter_mut(), |_| true);
    // A group may report after its bulbs. Any other device that does so was set off by them.
    if entities.iter().any(|entity| entity.is_a_group) {
        calls.pass_on(all.iter_mut().rev(), |called| called.is_a_group);
    }
}

struct Calls<'a> {
    entities: &'a [Entity],
    are_devices: &'a [bool],
    causes: &'a [Cause],
}

impl Calls<'_> {
    fn pass_on<'r>(
        &self,
        readings: impl Iterator<Item = &'r mut Reading<PreciseTime>>,
        may_lead: impl Fn(&Entity) -> bool,
    ) {
        let mut latest = FxHashMap::<Target, (usize, Reading<PreciseTime>)>::default();
        let mut last_places = vec![0; self.entities.len()];
        for (place, reading) in (1..).zip(readings) {
            let at = usize::from(reading.entity);
            let (entity, cause) = (&self.entities[at], self.causes[usize::from(reading.cause)]);
            let Some(domain) = entity.domain.filter(|_| self.are_devices[at]) else { continue };
            let (room, is_on) = (entity.room.as_deref(), reading.state.is_on());
            let last_place = std::mem::replace(&mut last_places[at], place);
            if cause.is_a_call() && may_lead(entity) && (is_on.is_some() || domain == "scene") {
                latest.insert((room, domain, is_on), (place, *reading));
            } else if cause == Cause::Untold && is_on.is_some() {
                let targets = [
                    (room, domain, is_on),
                    (room, "scene", None),
                    (None, domain, is_on),
                    (None, "scene", None),
                ];
                // Only its first change is the call's. A second is somebody's answer to that.
                let mut calls = targets.iter().filter_map(|it| latest.get(it)).filter(|it| it.0 > last_place);
                if let Some((_, call)) = calls.find(|(_, call)| self.reaches(call, reading.when)) {
                    (reading.cause, reading.call) = (call.cause, call.call);
                }
            }
        }
    }

    /// Any device may be a group that is not marked as one, as Zigbee's are. Those are quick.
    fn reaches(&self, call: &Reading<PreciseTime>, when: PreciseTime) -> bool {
        let called = &self.entities[usize::from(call.entity)];
        let most =
            if called.is_a_group || called.sets_others() { GROUP_SECONDS as f64 } else { TOGETHER_SECONDS };
        when.seconds_since(call.when).abs() < most
    }
}

/// Ignores each group that mostly comes on with a device that is itself a choice.
///
/// Any other stands for members that are hidden or not recorded. With no area of its own, it is in theirs.
pub(super) fn ignore_spare_groups(readings: &mut Readings) {
    let entities = &readings.entities;
    if !entities.iter().any(|entity| entity.is_a_group) {
        return;
    }
    let mut of_groups = vec![Vec::new(); entities.len()];
    let [mut of_shown, mut of_hidden] = [(); 2].map(|()| BTreeMap::<_, Vec<(i64, usize)>>::new());
    for reading in turnings_on(readings) {
        let (at, time) = (usize::from(reading.entity), reading.when.unix());
        match &entities[at] {
            entity if entity.is_a_group => of_groups[at].push(time),
            entity if entity.is_hidden => of_hidden.entry(entity.domain).or_default().push((time, at)),
            entity if entity.known_role == Some(Role::Ignored) => {}
            entity => of_shown.entry(entity.domain).or_default().push((time, at)),
        }
    }
    for (at, times) in of_groups.iter().enumerate() {
        let entities = &mut readings.entities;
        if !entities[at].is_a_group {
            continue;
        }
        let [shown, hidden] =
            [&of_shown, &of_hidden].map(|it| it.get(&entities[at].domain).map_or(&[][..], |it| it));
        let alone: Vec<i64> =
            times.iter().copied().filter(|&time| companion(shown, time).is_none()).collect();
        let members = alone.iter().filter_map(|&time| companion(hidden, time));
        let rooms: BTreeSet<_> =
            members.map(|it| (entities[it].room.clone(), entities[it].room_source)).collect();
        let group = &mut entities[at];
        if 2 * alone.len() <= times.len() {
            group.known_role = Some(Role::Ignored);
        } else if group.room.is_none() && rooms.len() == 1 {
            (group.room, group.room_source) = rooms.into_iter().next().unwrap_or_default();
        }
    }
}

/// An entity that came on at about this time. The `turnings` are in order.
fn companion(turnings: &[(i64, usize)], time: i64) -> Option<usize> {
    let first = turnings.partition_point(|&(then, _)| then < time - GROUP_SECONDS);
    turnings.get(first).filter(|&&(then, _)| then <= time + GROUP_SECONDS).map(|&(_, entity)| entity)
}
