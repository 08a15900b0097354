//! Events that befall residents.

use bevy_ecs::prelude::*;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::length;
use crate::assembly::{Name, Rng, Time};
use crate::sim::event::{WorldEvent, WorldEventKind};
use crate::sim::house::those;
use crate::sim::population::{NAMES, adult};
use crate::sim::resident::{self, Resident, Spells};
use crate::sim::taste::{Change, Taste};
use crate::sim::tick::Clock;
use crate::sim::world::Routine;
use crate::words::Word;

/// Drawn arrivals stop at this many people.
const FULL_HOUSE: usize = 8;
/// A party lasts from one hour of its day to the other.
const PARTY_HOURS: [i64; 2] = [18, 25];
pub(super) const VISIT_DAYS: std::ops::Range<f64> = 1.0..5.0;
pub(super) const ILLNESS_DAYS: std::ops::Range<f64> = 2.0..7.0;
pub(super) const HOLIDAY_DAYS: std::ops::Range<f64> = 3.0..14.0;
pub(super) const BAD_FEEDBACK_DAYS: std::ops::Range<f64> = 2.0..5.0;

pub(super) fn play(ecs: &mut World, event: &WorldEvent, rng: &mut Rng) -> Option<String> {
    use WorldEventKind as Kind;
    if let Kind::Guest | Kind::MoveIn = event.event {
        return welcome(ecs, event, rng);
    }
    let (people, who) = pick(ecs, event, rng)?;
    let days = match event.event {
        Kind::Illness => Some(length(event, ILLNESS_DAYS, rng).ceil()),
        Kind::Holiday => Some(length(event, HOLIDAY_DAYS, rng).ceil()),
        Kind::BadFeedback => Some(length(event, BAD_FEEDBACK_DAYS, rng)),
        _ => event.days,
    };
    let clock = ecs.resource::<Clock>();
    let change = Change {
        from: clock.now.unix(),
        to: clock.after(event.over.or(Some(0.0))),
        until: clock.after(days),
    };
    let routine = event.routine.or_else(|| Routine::ALL.choose(rng).copied())?;
    let share = event.share.unwrap_or(match event.event {
        Kind::TasteChange => 0.3,
        Kind::Fickle => 0.15,
        _ => 1.0,
    });
    let [begins, ends] = PARTY_HOURS.map(|hour| change.from + hour * Time::HOUR);
    for person in people {
        let mut spells = ecs.get_mut::<Spells>(person)?;
        match event.event {
            Kind::Illness => spells.ill = change.until,
            Kind::Holiday => spells.away = change.until,
            Kind::OnlyCorrects => spells.only_corrects = change.until,
            Kind::BadFeedback => spells.erratic = (share, change.until),
            Kind::Fickle => spells.fickle = (share, change.until),
            Kind::Party => spells.party = (begins..ends, rng.clone().random()),
            Kind::TasteChange => ecs.get_mut::<Taste>(person)?.change(share, rng.random(), change),
            Kind::RoutineChange => ecs.get_mut::<Resident>(person)?.routine = routine,
            _ => resident::leave(ecs, person),
        }
    }
    let percent = 100.0 * share;
    let what = match event.event {
        Kind::Illness => "fell ill".to_owned(),
        Kind::Holiday => "went away".to_owned(),
        Kind::Party => "had a party".to_owned(),
        Kind::OnlyCorrects => "began to speak only to correct".to_owned(),
        Kind::BadFeedback => format!("gave {percent:.0}% random feedback"),
        Kind::Fickle => format!("turned unpredictable in {percent:.0}% of cycles"),
        Kind::TasteChange => format!("changed {percent:.0}% of their tastes"),
        Kind::RoutineChange => format!("took up the routine `{routine}`"),
        _ => "moved out".to_owned(),
    };
    let over = event.over.map(|days| format!(" over {}", super::span(days))).unwrap_or_default();
    Some(format!(
        "{who} {what}{over}{}",
        days.map(|days| format!(" for {}", super::span(days))).unwrap_or_default()
    ))
}

/// The people that an event is about, and what to call them.
fn pick(ecs: &mut World, event: &WorldEvent, rng: &mut Rng) -> Option<(Vec<Entity>, Name)> {
    let everyone = Name::new(WorldEvent::EVERYONE);
    let is_shared = matches!(
        event.event,
        WorldEventKind::Holiday
            | WorldEventKind::BadFeedback
            | WorldEventKind::OnlyCorrects
            | WorldEventKind::Party
    );
    let Some(who) = event.who.or(is_shared.then_some(everyone)) else {
        let all = those::<Resident>(ecs, |_| true);
        // A drawn departure never leaves the house empty.
        let one = *all.choose(rng).filter(|_| event.event != WorldEventKind::MoveOut || all.len() > 1)?;
        return Some((vec![one], ecs.get::<Resident>(one)?.person.name));
    };
    let people = those::<Resident>(ecs, |it| who == everyone || it.person.answers_to(who));
    (!people.is_empty()).then_some((people, who))
}

fn welcome(ecs: &mut World, event: &WorldEvent, rng: &mut Rng) -> Option<String> {
    if event.day.is_none() && those::<Resident>(ecs, |_| true).len() >= FULL_HOUSE {
        return None;
    }
    // A home has a small circle of friends, so guests come back.
    let circle = NAMES.iter().rev().map(|&name| Name::new(name));
    let mut absent: Vec<Name> = event.who.map_or_else(|| circle.collect(), |who| vec![who]);
    absent.retain(|&name| those::<Resident>(ecs, |it| it.person.name == name).is_empty());
    let name = *absent[..absent.len().min(4)].choose(rng)?;
    let mut spec = adult(name, event.routine.unwrap_or(Routine::AtHome));
    spec.groups = event.groups.clone().unwrap_or_default();
    let days = (event.event == WorldEventKind::Guest).then(|| length(event, VISIT_DAYS, rng).ceil());
    let leaves = days.map(|days| ecs.resource::<Clock>().after(Some(days)));
    resident::arrive(ecs, name, &spec, leaves);
    Some(days.map_or_else(
        || format!("{name} moved in"),
        |days| format!("{name} came to stay for {}", super::span(days)),
    ))
}
