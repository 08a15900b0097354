//! Decides which events happen today, and makes them happen.

mod devices;
mod learner;
mod people;

use bevy_ecs::prelude::*;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_distr::Poisson;

pub(super) use self::learner::RecentSituations;
use super::event::{Planted, WorldEvent, WorldEventKind};
use super::facts::SensorField;
use super::house::House;
use super::sensor::{SensorFault, Sensors};
use super::tick::Clock;
use super::{Occurrence, Outbox};
use crate::assembly::{Name, Rng, mix, stream};
use crate::words::Word;

const SENSOR_FAULT_DAYS: std::ops::Range<f64> = 20.0..40.0;

/// The events that may happen in this home. Each has a stream of its own, so adding one moves no other.
#[derive(Resource)]
pub(super) struct EventSchedule(Vec<(WorldEvent, Rng)>);

impl EventSchedule {
    pub(super) fn new(life: &[WorldEvent], scripted: &[WorldEvent], seed: u64) -> Self {
        let mut events: Vec<(WorldEvent, Rng)> = Vec::new();
        for (list, salt) in [(life, 0), (scripted, 1)] {
            for (at, event) in list.iter().enumerate() {
                let repeats = list[..at].iter().filter(|earlier| earlier.event == event.event).count();
                let mut rng = stream(mix(seed, 2 * repeats as u64 + salt), event.event.as_str());
                if rng.random_bool(event.homes.unwrap_or(1.0)) {
                    events.push((event.clone(), rng));
                }
            }
        }
        Self(events)
    }
}

pub(super) fn play_todays_events(ecs: &mut World) {
    ecs.resource_scope(|ecs, mut timeline: Mut<EventSchedule>| {
        let (day, now) = (ecs.resource::<Clock>().day, ecs.resource::<Clock>().now);
        for (event, rng) in &mut timeline.0 {
            let drawn = event
                .per_year
                .and_then(|rate| Poisson::new(rate / 365.0).ok())
                .map_or(0.0, |law| rng.sample(law));
            for _ in 0..drawn as u32 + u32::from(event.is_set_for(day)) {
                // What one event draws must not move the days of the next. One that recurs draws the same each time.
                let mut own =
                    stream(if event.every.is_some() { rng.clone().random() } else { rng.random() }, "event");
                if let Some(planted) = play(ecs, event, &mut own) {
                    ecs.resource_mut::<Outbox>().occurrences.push_back(Occurrence::Planted(now, planted));
                }
            }
        }
    });
}

/// Plays one event, unless there is nothing for it to happen to.
fn play(ecs: &mut World, event: &WorldEvent, rng: &mut Rng) -> Option<Planted> {
    use WorldEventKind as Kind;
    let (detail, fault) = match event.event {
        kind if kind.is_a_model_fault() => {
            let (detail, fault) = learner::play(ecs, event)?;
            (detail, Some(fault))
        }
        Kind::SensorStuck | Kind::SensorDrift | Kind::SensorMissing => {
            (impair_a_sensor(ecs, event, rng)?, None)
        }
        kind if kind.is_about_a_device() => (devices::play(ecs, event, rng)?, None),
        _ => (people::play(ecs, event, rng)?, None),
    };
    let usual = match event.event {
        Kind::Fickle => f64::INFINITY,
        Kind::SensorStuck | Kind::SensorDrift | Kind::SensorMissing => SENSOR_FAULT_DAYS.end,
        Kind::Guest => people::VISIT_DAYS.end,
        Kind::Illness => people::ILLNESS_DAYS.end,
        Kind::Holiday => people::HOLIDAY_DAYS.end,
        Kind::BadFeedback => people::BAD_FEEDBACK_DAYS.end,
        Kind::Party => 2.0,
        _ => 0.0,
    };
    let days = event.days.unwrap_or(usual).max(event.over.unwrap_or(0.0)).ceil() as u32;
    Some(Planted { kind: event.event, detail, is_scripted: event.day.is_some(), fault, days })
}

fn impair_a_sensor(ecs: &mut World, event: &WorldEvent, rng: &mut Rng) -> Option<String> {
    let own_fields = &ecs.resource::<House>().world.fields;
    let can_fail =
        own_fields.iter().filter(|(_, it)| it.range.is_some() || event.event != WorldEventKind::SensorDrift);
    let mut fields = SensorField::QUANTITIES.map(|field| Name::new(field.as_str())).to_vec();
    fields.extend(can_fail.map(|(name, _)| name));
    let field = event.field.or_else(|| fields.choose(rng).copied())?;
    let (clock, days) = (ecs.resource::<Clock>(), length(event, SENSOR_FAULT_DAYS, rng));
    let (fault, what) = match event.event {
        WorldEventKind::SensorStuck => (SensorFault::Stuck, "stuck".to_owned()),
        WorldEventKind::SensorDrift => {
            let amount = event.amount.unwrap_or(match own_fields.get(&field) {
                Some(own) => own.range.map_or(1.0, |[least, most]| (most - least) / 2.0),
                None if field.as_str() == SensorField::Temperature.as_str() => 5.0,
                None => 20.0,
            });
            let (from, to) = (clock.now.unix(), clock.after(event.over.or(Some(0.0))));
            (SensorFault::Drift { amount, from, to }, format!("drifted by {amount}"))
        }
        _ => (SensorFault::Missing { share: event.share.unwrap_or(1.0) }, "went missing".to_owned()),
    };
    let until = clock.after(Some(days));
    ecs.resource_mut::<Sensors>().impair(field, fault, until);
    Some(format!("the {field} sensor {what} for {}", span(days)))
}

/// How many days an event lasts: as given, or else drawn from what is `usual`.
fn length(event: &WorldEvent, usual: std::ops::Range<f64>, rng: &mut Rng) -> f64 {
    event.days.unwrap_or_else(|| rng.random_range(usual))
}

fn span(days: f64) -> String {
    if days.round() == 1.0 { "a day".to_owned() } else { format!("{days:.0} days") }
}
