//! Residents: arriving, moving through the rooms, and leaving.

use std::ops::Range;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use rand::RngExt;
use rand::distr::Uniform;
use smallvec::SmallVec;

use super::device::{self, Device, Place};
use super::familiarity::Familiarity;
use super::goodwill::Goodwill;
use super::house::{House, next_serial, those};
use super::leaning::Temper;
use super::preset::PresetOr;
use super::request::AskerReadOnlyItem;
use super::routine::{Activity, Agenda, Stay};
use super::taste::Taste;
use super::tick::{Clock, Home};
use super::usage::Usage;
use super::world::{ResidentSpec, RoomKind, Routine};
use super::{Movement, Occurrence, Outbox};
use crate::assembly::{Groups, Name, Notice, Rng, Time, mix, stream};

/// At a party people ask this many times as often, and nobody stays put for longer than this.
const PARTY_USAGE: f64 = 5.0;
const PARTY_STAY_SECONDS: i64 = 20 * 60;

/// Who someone is, for those who grade the service.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Person {
    pub(crate) name: Name,
    pub(crate) groups: Groups,
    pub(crate) is_a_guest: bool,
    /// Whether what they are served can change what they do.
    pub(crate) reacts: bool,
}

#[derive(Component)]
pub(super) struct Resident {
    pub(super) person: Arc<Person>,
    pub(super) routine: Routine,
    bedroom: usize,
    /// When a guest goes home.
    leaves: Option<i64>,
}

#[derive(Component)]
pub(super) struct Doing {
    pub(super) activity: Activity,
    pub(super) room: usize,
    until: Time,
    agenda: Agenda,
    /// Their own, so that what befalls one resident moves no other.
    rng: Rng,
}

/// Passing states, each with the time at which it ends.
#[derive(Component, Default)]
pub(super) struct Spells {
    pub(super) ill: i64,
    pub(super) away: i64,
    pub(super) only_corrects: i64,
    /// This share of their feedback is random.
    pub(super) erratic: (f64, i64),
    /// This share of what they want is random, so no learner can serve them as well.
    pub(super) fickle: (f64, i64),
    /// When it is, and the salt of what is wanted at it.
    pub(super) party: (Range<i64>, u64),
}

/// What comes of one resident's moving on.
#[derive(Default)]
pub(super) struct Step {
    pub(super) walk: Option<Walk>,
    /// They themselves, if they want something there.
    pub(super) asker: Option<Entity>,
}

/// From one room to another.
pub(super) struct Walk {
    pub(super) from: usize,
    pub(super) to: usize,
}

impl Person {
    /// Whether `word` is their name or one of their groups.
    pub(crate) fn answers_to(&self, word: Name) -> bool {
        self.name == word || self.groups.values().any(|&group| group == word)
    }
}

impl Spells {
    /// The salt of the party that they are at `now`, if they are at one.
    pub(super) fn party_at(&self, now: i64) -> Option<u64> {
        (self.party.0.contains(&now) && now >= self.away).then_some(self.party.1)
    }
}

pub(super) fn arrive(ecs: &mut World, name: Name, spec: &ResidentSpec, leaves: Option<i64>) {
    let (serial, arrivals) = (next_serial(ecs), those::<Resident>(ecs, |_| true).len());
    let (house, now) = (ecs.resource::<House>(), ecs.resource::<Clock>().now);
    let bedrooms: Vec<usize> =
        (0..house.rooms.len()).filter(|&at| house.rooms[at].kind == RoomKind::Bedroom).collect();
    let named = spec.bedroom.and_then(|room| house.world.rooms.get_index_of(&room));
    let bedroom = named.or_else(|| bedrooms.get(arrivals % bedrooms.len().max(1)).copied()).unwrap_or(0);
    let seed = mix(house.seed, name.key());
    let mut rng = stream(mix(seed, now.unix() as u64), "routine");
    let (traits, is_a_guest) = (spec.traits().or(house.world.everyone), leaves.is_some());
    let choices = traits.choices.map(PresetOr::get).unwrap_or_default();
    let manner = traits.feedback.map(PresetOr::get).unwrap_or_default();
    // A guest is not there for long enough to be lost or trained.
    let reactions = traits.reactions.filter(|_| !is_a_guest).map(PresetOr::get).unwrap_or_default();
    let (goodwill, usage) = (Goodwill::new(reactions), Usage::new(traits.usage.unwrap_or(1.0)));
    let reacts = reactions.can_be_annoyed() || reactions.can_be_trained();
    let person = Arc::new(Person { name, groups: spec.groups.clone(), is_a_guest, reacts });
    let resident = Resident { person, routine: spec.routine, bedroom, leaves };
    let doing =
        Doing { activity: Activity::Sleep, room: bedroom, until: now, agenda: Agenda::new(&mut rng), rng };
    let (taste, temper) =
        (Taste::new(seed, &house.world, &spec.tastes, choices.weekends), Temper::new(seed, choices));
    ecs.spawn((
        serial,
        resident,
        doing,
        taste,
        temper,
        usage,
        manner,
        goodwill,
        Familiarity::default(),
        Spells::default(),
    ));
    for (&device, &kind) in &spec.carries {
        device::install(ecs, device, kind, Place::CarriedBy(name));
    }
    ecs.resource_mut::<Outbox>().post(Notice::User(name, Some(spec.groups.clone())));
}

pub(super) fn leave(ecs: &mut World, entity: Entity) {
    let Some(name) = ecs.get::<Resident>(entity).map(|resident| resident.person.name) else { return };
    for entity in
        those::<Device>(ecs, |device| device.place == Place::CarriedBy(name)).into_iter().chain([entity])
    {
        ecs.despawn(entity);
    }
    ecs.resource_mut::<Outbox>().post(Notice::User(name, None));
}

pub(super) fn see_guests_off(ecs: &mut World) {
    let now = ecs.resource::<Clock>().now.unix();
    for guest in those::<Resident>(ecs, |resident| resident.leaves.is_some_and(|time| time <= now)) {
        leave(ecs, guest);
    }
}

/// When a resident next does something, in seconds.
pub(super) fn next_act(home: &Home) -> Option<i64> {
    home.everyone.iter().map(|(_, _, usage, doing)| usage.next().unwrap_or(doing.until.unix())).min()
}

/// Moves the one resident whose time has come on to what they do next.
pub(super) fn follow_routines(Home { everyone, askers, clock, house, outbox, .. }: &mut Home) -> Step {
    /// How often starting something, going back to it, or an errand, leads to a request.
    const ASKS: [f64; 3] = [0.95, 0.5, 0.45];
    let due = everyone.iter_mut().filter(|(.., doing)| doing.until == clock.now);
    let Some((entity, _, mut usage, doing)) = due.min_by_key(|&(_, &serial, ..)| serial) else {
        return Step::default();
    };
    let Ok(AskerReadOnlyItem { resident, spells, .. }) = askers.get(entity) else { return Step::default() };
    let (doing, now) = (doing.into_inner(), clock.now.unix());
    let is_at_a_party = spells.party_at(now).is_some();
    let stay = if now < spells.away {
        doing.agenda.abandon();
        Stay { activity: Activity::Out, is_errand: false, until: spells.away.min(now + Time::DAY) }
    } else if is_at_a_party {
        doing.agenda.abandon();
        Stay {
            activity: Activity::Listen,
            is_errand: false,
            until: spells.party.0.end.min(now + PARTY_STAY_SECONDS),
        }
    } else {
        doing.agenda.next(clock.now, resident.routine, now < spells.ill, &mut doing.rng)
    };
    let room = match stay.activity.rooms() {
        _ if stay.is_errand => errand(house, resident, doing, stay.activity),
        [RoomKind::Bedroom] => resident.bedroom,
        kinds => house.room_for(kinds, doing.room).unwrap_or(doing.room),
    };
    let asks = doing
        .rng
        .random_bool(ASKS[if stay.is_errand { 2 } else { usize::from(stay.activity == doing.activity) }]);
    let dice = mix(!house.seed ^ resident.person.name.key(), now as u64);
    let boost = if is_at_a_party { PARTY_USAGE } else { 1.0 };
    let asks = asks && stay.activity != Activity::Out && usage.begin(now..stay.until, boost, dice);
    let step = Step {
        walk: (room != doing.room).then_some(Walk { from: doing.room, to: room }),
        asker: asks.then_some(entity),
    };
    if outbox.wants_movements {
        let passed = house.way(doing.room, room).chain((room == doing.room).then_some(room));
        let moved = |(at, seconds): (usize, i64)| Movement {
            time: clock.now.plus(seconds),
            who: resident.person.name,
            room: house.rooms[at].name,
            activity: stay.activity,
        };
        outbox.occurrences.extend(passed.zip((0..).step_by(4)).map(moved).map(Occurrence::Moved));
    }
    (doing.activity, doing.room, doing.until) = (stay.activity, room, clock.now.plus(stay.until - now));
    step
}

/// Where an errand leads: mostly to the bathroom or the kitchen, and never to another's bedroom.
fn errand(house: &House, resident: &Resident, doing: &mut Doing, activity: Activity) -> usize {
    let appeal = |at: usize| match house.rooms[at].kind {
        _ if at == doing.room => 0.0,
        RoomKind::Bathroom if activity == Activity::Sleep => 100.0,
        RoomKind::Bathroom | RoomKind::Kitchen => 5.0,
        _ if at == resident.bedroom => 1.5,
        RoomKind::Bedroom => 0.0,
        RoomKind::Living => 1.5,
        _ => 0.4,
    };
    // As `choose_weighted` draws, but with no allocation. This runs at every move.
    let add = |total: &mut f64, at| {
        *total += appeal(at);
        Some(*total)
    };
    let totals: SmallVec<f64, 16> = (0..house.rooms.len()).scan(0.0, add).collect();
    let Ok(any) = Uniform::new(0.0, totals.last().copied().unwrap_or(0.0)) else { return doing.room };
    let drawn = doing.rng.sample(any);
    totals[..totals.len() - 1].partition_point(|&total| total <= drawn)
}
