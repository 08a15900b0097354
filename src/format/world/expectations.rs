//! The faults of an expectation, and of what it says about its world.

use super::stray_keys;
use crate::assembly::{Groups, Name, Time, Value};
use crate::format::fault::{Fault, at};
use crate::format::{Claim, Expectation};
use crate::sim::{Activity, World, WorldEvent};
use crate::words::Word;

pub(in crate::format) fn expectation_faults(
    expectation: &Expectation,
    world: &World,
    timeline: &[WorldEvent],
) -> Vec<Fault> {
    let Expectation { that, from, to, within, at_least, at_most, homes, about, .. } = *expectation;
    let allowed = [&["that", "from", "to", "within", "homes"], that.keys()].concat();
    let mut faults: Vec<Fault> = stray_keys(expectation, &allowed, that.as_str()).collect();
    for (key, value) in [("at_least", at_least), ("at_most", at_most), ("homes", homes)] {
        if value.map_or(that.bound() == Some(key), |value| !(0.0..=1.0).contains(&value)) {
            faults.push(Fault::new(
                at![key],
                format!("`{key}` is missing or out of range"),
                "give a number from 0 to 1",
            ));
        }
    }
    if to.is_some() && within.is_some() || to.is_some_and(|to| to < from) || within == Some(0) {
        faults.push(Fault::new(
            at![],
            "the period is unclear or empty",
            "give `from`, and either a later `to` or `within` so many days",
        ));
    }
    faults.extend(cannot_fail(that, world));
    faults.extend(about.and_then(|subject| match that {
        Claim::Alert | Claim::NoAlert => unknown_subject(subject, world, timeline),
        _ => unknown_person(subject, world, timeline),
    }));
    faults
}

fn cannot_fail(that: Claim, world: &World) -> Option<Fault> {
    let (cause, preset) = match that {
        Claim::Engagement | Claim::Abandonment if !world.reactions().any(|it| it.can_be_annoyed()) => {
            ("nobody in this world can be annoyed", "touchy")
        }
        Claim::Habituation if !world.reactions().any(|it| it.can_be_trained()) => {
            ("nobody in this world grows used to anything", "pliable")
        }
        _ => return None,
    };
    Some(Fault::new(
        at!["that"],
        format!("{cause}, so `{that}` could never fail"),
        format!(r#"give someone "reactions": "{preset}""#),
    ))
}

/// A misspelt subject is never named by an alert, so `no-alert` would always pass.
fn unknown_subject(subject: Name, world: &World, timeline: &[WorldEvent]) -> Option<Fault> {
    let mut known: Vec<String> = world.sensed_fields().map(|(name, _)| name.as_str().to_owned()).collect();
    let words =
        Activity::ALL.iter().map(|it| it.as_str()).chain(Time::PARTS).chain(["present", "true", "false"]);
    known.extend(words.map(str::to_owned));
    known.extend(world.fields.values().flat_map(|it| it.values.iter().flatten()).map(Value::to_string));
    known.extend(people(world, timeline));
    let things = world.rooms.keys().copied().chain(world.kinds().map(|(kind, _)| kind));
    known.extend(things.map(|name| name.as_str().to_owned()));
    // Names that are drawn, and subjects made of several words, cannot be listed. Only near misses of those are refused.
    let word = subject.as_str();
    let is_open = world.population.is_some() || word.contains(['=', '<', '>']) || word.contains(" and ");
    let is_near = |it: &String| strsim::levenshtein(it, word) <= 2 && it.len() > 5;
    let is_wrong = !known.iter().any(|it| it == word) && (!is_open || known.iter().any(is_near));
    is_wrong.then(|| {
        Fault::unknown(at!["about"], "field, group or resident", word, known.iter().map(String::as_str))
    })
}

/// Who a drawn home has is not known yet. If it has nobody of that name, the expectation is inconclusive there.
fn unknown_person(subject: Name, world: &World, timeline: &[WorldEvent]) -> Option<Fault> {
    let known = people(world, timeline);
    let is_wrong = world.population.is_none() && !known.iter().any(|it| it == subject.as_str());
    is_wrong.then(|| {
        Fault::unknown(at!["about"], "group or resident", subject.as_str(), known.iter().map(String::as_str))
    })
}

/// Every name and group of those who live here, or whom an event names.
fn people(world: &World, timeline: &[WorldEvent]) -> Vec<String> {
    let events = || world.life.iter().chain(timeline);
    let groups =
        world.residents.values().map(|it| &it.groups).chain(events().filter_map(|it| it.groups.as_ref()));
    let names = world.residents.keys().chain(events().filter_map(|it| it.who.as_ref()));
    names.chain(groups.flat_map(Groups::values)).map(|name| name.as_str().to_owned()).collect()
}
