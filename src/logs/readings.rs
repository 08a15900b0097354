//! Gathers a log's readings, whatever its format, and puts them in order of time.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::Hints;
use super::cause::Cause;
use super::entity::Entity;
use super::home_assistant::Registry;
use super::state::State;
use crate::assembly::{Name, Time};
use crate::format::{Account, Calendar, Format, Skip, Stamp};

pub(super) const MAX_READINGS: u64 = 10_000_000;
const MAX_ENTITIES: usize = 10_000;
const MAX_CAUSES: usize = 10_000;
/// The first states after a start are written up to this long before the start itself is.
pub(super) const STARTING_SECONDS: i64 = 600;
/// A shorter one is a restart.
const LEAST_OUTAGE_SECONDS: i64 = Time::HOUR;

pub(super) struct Readings {
    pub(super) all: Vec<Reading<PreciseTime>>,
    pub(super) entities: Vec<Entity>,
    pub(super) causes: Vec<Cause>,
    /// When nothing was being recorded, in order.
    pub(super) outages: Vec<[Time; 2]>,
    /// A spreadsheet drops them.
    pub(super) has_seconds: bool,
    pub(super) account: Account,
}

/// One entity's state at one time. There may be millions, so it is kept small.
///
/// Both sorts have one size and alignment, so that the one becomes the other in place.
#[derive(Clone, Copy)]
pub(super) struct Reading<When> {
    pub(super) when: When,
    pub(super) state: State,
    pub(super) line: u32,
    pub(super) entity: u16,
    pub(super) cause: u16,
    /// The same for all that one call changed, and 0 if that is not known.
    pub(super) call: u32,
}

const _: () = assert!(size_of::<Reading<Stamp>>() == size_of::<Reading<PreciseTime>>());

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(super) struct PreciseTime {
    pub(super) time: Time,
    nanosecond: u32,
}

/// Its methods fail only at a limit, with the cause.
pub(super) struct Gatherer {
    pub(super) account: Account,
    pub(super) calendar: Calendar,
    pub(super) registry: Registry,
    /// When recording is known to have started.
    pub(super) starts: Vec<Stamp>,
    /// Times at which it is known to have been going on, beyond those of the readings.
    pub(super) signs_of_recording: Vec<Stamp>,
    has_a_zone: bool,
    all: Vec<Reading<Stamp>>,
    /// The ends of intervals, each with the place of its reading.
    ends: Vec<(usize, Stamp)>,
    /// By name and room in lower case, since one name may stand in several rooms.
    entities: IndexMap<String, Entity, FxBuildHasher>,
    /// The last of those keys, kept to save an allocation on each row.
    key: String,
    causes: IndexSet<Cause, FxBuildHasher>,
}

impl Readings {
    pub(super) fn cause_of(&self, reading: &Reading<PreciseTime>) -> Cause {
        self.causes[usize::from(reading.cause)]
    }
}

impl PreciseTime {
    pub(super) fn seconds_since(self, then: Self) -> f64 {
        let nanoseconds = f64::from(self.nanosecond) - f64::from(then.nanosecond);
        (self.unix() - then.unix()) as f64 + nanoseconds / 1e9
    }

    pub(super) fn unix(self) -> i64 {
        self.time.unix()
    }

    fn order(self) -> (i64, u32) {
        (self.unix(), self.nanosecond)
    }
}

impl Gatherer {
    pub(super) fn new(format: Format, hints: &Hints, registry: Registry) -> Self {
        let zone = hints.zone.clone().or(registry.zone.clone());
        Self {
            account: Account::new(format),
            has_a_zone: zone.is_some(),
            calendar: Calendar::new(hints.dates, zone),
            registry,
            starts: Vec::new(),
            signs_of_recording: Vec::new(),
            all: Vec::new(),
            ends: Vec::new(),
            entities: IndexMap::default(),
            key: String::new(),
            causes: IndexSet::default(),
        }
    }

    pub(super) fn add(&mut self, reading: Reading<Stamp>, end: Option<Stamp>) -> Result<(), String> {
        if self.all.len() as u64 == MAX_READINGS {
            return Err(format!("the log has more than {MAX_READINGS} readings"));
        }
        self.entities[usize::from(reading.entity)].see(reading.state);
        self.ends.extend(end.map(|end| (self.all.len(), end)));
        self.all.push(reading);
        Ok(())
    }

    /// The entity's place.
    pub(super) fn entity(
        &mut self,
        name: &str,
        room: Option<&str>,
        kind: Option<&str>,
    ) -> Result<u16, String> {
        self.key.clear();
        let parts = [name, "\n", room.unwrap_or_default()];
        self.key.extend(parts.iter().flat_map(|it| it.chars()).flat_map(char::to_lowercase));
        if let Some(known) = self.entities.get_index_of(&self.key) {
            return Ok(known as u16);
        }
        for text in [name].into_iter().chain(room).chain(kind) {
            Name::check_length(text).map_err(|cause| format!("{cause}: {text:.40}..."))?;
        }
        if self.entities.len() == MAX_ENTITIES {
            return Err(format!("the log has more than {MAX_ENTITIES} devices and sensors"));
        }
        let entity = self.registry.describe(Entity::new(name, room, kind));
        Ok(self.entities.insert_full(self.key.clone(), entity).0 as u16)
    }

    /// The cause's place.
    pub(super) fn cause(&mut self, cause: Cause) -> Result<u16, String> {
        match self.causes.insert_full(cause).0 {
            MAX_CAUSES.. => Err(format!("the log has more than {MAX_CAUSES} users and automations")),
            place => Ok(place as u16),
        }
    }

    /// The calendar must have been settled.
    pub(super) fn finish(self) -> Readings {
        let Self { all, ends, entities, causes, calendar, registry, mut account, .. } = self;
        let (entities, places) = join_the_roomless(entities.into_values().collect(), account.format);
        account.notes.extend(calendar.order().map(|order| format!("dates were read {order}")));
        if !self.has_a_zone && all.first().is_some_and(|first| first.when.is_utc()) {
            account.notes.push(
                "times are in UTC; --zone, as in Europe/Oslo, puts them on the home's clock".to_owned(),
            );
        }
        let mut ends = ends.into_iter().peekable();
        let timed = all.into_iter().enumerate().filter_map(|(at, reading)| {
            let Reading { when, state, line, entity, cause, call } = reading;
            let entity = places[usize::from(entity)];
            let end = ends.next_if(|&(of, _)| of == at).and_then(|(_, end)| calendar.time(end));
            let (why, detail) = match (calendar.time(when), end) {
                (None, _) => (Skip::BadTime, "on a day that does not exist".to_owned()),
                (Some(start), Some(end)) if end.unix() < start.unix() => {
                    (Skip::EndsBeforeItStarts, format!("from {start:.19} to {end:.19}"))
                }
                (Some(time), _) => {
                    let when = PreciseTime { time, nanosecond: when.nanosecond() };
                    return Some(Reading { when, state, line, entity, cause, call });
                }
            };
            account.skip(why, line as usize, || format!("{} {detail}", entities[usize::from(entity)].name));
            None
        });
        let mut all: Vec<Reading<PreciseTime>> = timed.collect();
        let steps_back = sort(&mut all, &entities);
        // The order of these two is Home Assistant's own affair.
        account.reordered = if account.format.tells_causes() { 0 } else { steps_back };
        for reading in all.first().into_iter().chain(all.last()) {
            account.cover(reading.when.time);
        }
        let has_seconds =
            all.iter().any(|reading| reading.when.unix() % 60 != 0 || reading.when.nanosecond != 0);
        account.notes.extend(
            (!has_seconds)
                .then(|| "times have no seconds, so the order within a minute is not known".to_owned()),
        );
        let [starts, signs] = [self.starts, self.signs_of_recording].map(|stamps| {
            let mut times: Vec<Time> = stamps.into_iter().filter_map(|it| calendar.time(it)).collect();
            times.sort_by_key(|time| time.unix());
            times
        });
        let outages = outages(&starts, &signs, &all);
        let causes = causes.into_iter().map(|cause| registry.name_the_person(cause)).collect();
        Readings { all, entities, causes, outages, has_seconds, account }
    }
}

/// Returns how often time stepped back.
fn sort(all: &mut [Reading<PreciseTime>], entities: &[Entity]) -> u64 {
    let steps_back =
        all.array_windows().filter(|[previous, next]| next.when.order() < previous.when.order()).count();
    let steps_on =
        all.array_windows().filter(|[previous, next]| next.when.order() > previous.when.order()).count();
    // Ties go by name, so that the order of the file changes nothing. A scene comes before what it sets.
    let mut by_name: Vec<usize> = (0..entities.len()).collect();
    by_name.sort_by_cached_key(|&at| (!entities[at].sets_others(), &entities[at].name, &entities[at].room));
    let mut ranks = vec![0; entities.len()];
    for (rank, at) in by_name.into_iter().enumerate() {
        ranks[at] = rank;
    }
    // One entity's ties keep their order.
    let tie = |it: &Reading<PreciseTime>| if steps_back > steps_on { !it.line } else { it.line };
    all.sort_unstable_by_key(|it| (it.when.order(), ranks[usize::from(it.entity)], tie(it)));
    steps_back as u64
}

/// An outage lasts from the last that was recorded before a start, to the first that was after.
fn outages(starts: &[Time], signs: &[Time], all: &[Reading<PreciseTime>]) -> Vec<[Time; 2]> {
    let mut outages = Vec::new();
    let mut start_before = None;
    for &start in starts {
        let starting = start.unix() - STARTING_SECONDS;
        let (earlier, later) = all.split_at(all.partition_point(|it| it.when.unix() < starting));
        let (Some(last), Some(next)) = (earlier.last(), later.first()) else { continue };
        let sign = signs[..signs.partition_point(|it| it.unix() <= start.unix())].last().copied();
        let since = [sign, start_before.replace(start)].into_iter().flatten().fold(last.when.time, latest);
        let until = if next.when.unix() < start.unix() { next.when.time } else { start };
        if until.unix() - since.unix() >= LEAST_OUTAGE_SECONDS {
            outages.push([since, until]);
        }
    }
    outages
}

fn latest(one: Time, other: Time) -> Time {
    std::cmp::max_by_key(one, other, |time| time.unix())
}

/// Rows that leave the room empty are of the device with that name, if it is in just one. Returns each entity's new place.
fn join_the_roomless(entities: Vec<Entity>, format: Format) -> (Vec<Entity>, Vec<u16>) {
    let mut placed = BTreeMap::<String, Vec<usize>>::new();
    for (at, entity) in
        entities.iter().enumerate().filter(|(_, it)| it.room.is_some() && format != Format::Casas)
    {
        placed.entry(entity.name.to_lowercase()).or_default().push(at);
    }
    let (mut joined, mut places) = (IndexMap::<usize, Entity>::new(), Vec::new());
    for (at, entity) in entities.iter().enumerate() {
        let same =
            placed.get(&entity.name.to_lowercase()).filter(|all| all.len() == 1).map_or(at, |all| all[0]);
        let entry = joined.entry(same);
        places.push(entry.index() as u16);
        entry.or_insert_with(|| entities[same].clone()).absorb(entity);
    }
    (joined.into_values().collect(), places)
}
