//! Who used a real home, and which of its automations they override.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::text::{grouped, percent, plural};
use crate::assembly::{Name, Time};
use crate::logs::{ActCounts, AutomationRecord, Household, is_a_user_id};
use crate::results::Replayed;
use crate::stats::Trend;
use crate::store::Storable;
use crate::words::tame;

pub(super) const HEADER: [&str; 8] =
    ["automation", "acts", "overridden", "how", "by", "when", "last", "trend"];
const AT_THE_DEVICE: &str = "at the device";

/// Whose the uses were.
pub(super) fn people(household: &Household) -> Option<(&'static str, String)> {
    (!household.uses.is_empty()).then(|| ("Uses by", counted(&household.uses)))
}

/// How the automations fared in all, and by what rule. Nothing, if none acted.
pub(super) fn in_all(household: &Household) -> Option<String> {
    let (all, window) = (household.together(), household.window.as_secs());
    let ActCounts { acts, overridden } = all.total();
    let window = if window % 60 == 0 { plural(window / 60, "minute") } else { plural(window, "second") };
    let trend = if overridden > 0 { format!("; {}", trend(&all)) } else { String::new() };
    (acts > 0).then(|| {
        format!(
            "{} acted {}, and a person overrode {} of those within {window}{trend}",
            plural(household.automations.len() as u64, "automation"),
            plural(acts, "time"),
            grouped(overridden as f64),
        )
    })
}

/// A row for each automation, the most overridden first.
pub(super) fn rows(household: &Household) -> Vec<[String; 8]> {
    let row = |(name, record): (&Name, &AutomationRecord)| {
        let total = record.total();
        let how: Vec<String> =
            record.how.iter().rev().map(|(how, &count)| format!("{} {how}", grouped(count as f64))).collect();
        [
            tame(name.as_str()),
            grouped(total.acts as f64),
            format!("{} ({})", grouped(total.overridden as f64), percent(total.share())),
            how.join(", "),
            counted(&record.by),
            when(record),
            record.last_overridden.map(|time| format!("{time:.10}")).unwrap_or_default(),
            if total.overridden > 0 { trend(record) } else { String::new() },
        ]
    };
    ranked(household).into_iter().map(row).collect()
}

pub(super) fn json(replayed: &Replayed) -> Option<Value> {
    let household = replayed.household.as_ref()?;
    let each = ranked(household).into_iter().map(|(name, record)| {
        let mut object = Map::from_iter([("name".to_owned(), json!(name))]);
        object.extend(record_json(record));
        object
    });
    let mut all = record_json(&household.together());
    all.insert("window_seconds".to_owned(), household.window.as_secs_f64().into());
    all.insert("each".to_owned(), each.collect());
    all.insert("events".to_owned(), json!(replayed.automation_events.store()));
    Some(json!({"uses": counted_json(&household.uses), "automations": all}))
}

fn record_json(record: &AutomationRecord) -> Map<String, Value> {
    let counts = |it: &ActCounts| json!({"acts": it.acts, "overridden": it.overridden});
    let days: Map<_, _> = record.days.iter().map(|(&day, it)| (date(day), counts(it))).collect();
    let fields = [
        ("acts", json!(record.total().acts)),
        ("overridden", json!(record.total().overridden)),
        ("how", json!(record.how)),
        ("by", counted_json(&record.by)),
        ("last_overridden", json!(record.last_overridden)),
        ("trend", json!(record.trend())),
        ("overridden_by_hour", json!(record.hours.map(|it| it.overridden))),
        ("days", days.into()),
    ];
    fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// Of a [`Time::day`].
fn date(day: i64) -> String {
    let midnight = jiff::Timestamp::from_second(day * Time::DAY).unwrap_or_default();
    midnight.strftime("%F").to_string()
}

fn ranked(household: &Household) -> Vec<(&Name, &AutomationRecord)> {
    let mut records: Vec<_> = household.automations.iter().collect();
    records
        .sort_by_key(|(name, it)| (Reverse(it.total().overridden), Reverse(it.total().acts), name.as_str()));
    records
}

fn most_first(counts: &BTreeMap<Option<Name>, u64>) -> Vec<(Option<Name>, u64)> {
    let mut counts: Vec<_> = counts.iter().map(|(&who, &count)| (who, count)).collect();
    counts.sort_by_key(|&(who, count)| (Reverse(count), who.map(Name::as_str)));
    counts
}

fn counted(counts: &BTreeMap<Option<Name>, u64>) -> String {
    const SHOWN: usize = 6;
    let entry = |&(who, count): &(Option<Name>, u64)| {
        let who = match who {
            None => AT_THE_DEVICE.to_owned(),
            Some(id) if is_a_user_id(id) => format!("user {:.8}", id.as_str()),
            Some(name) => tame(name.as_str()),
        };
        format!("{who} {}", grouped(count as f64))
    };
    let entries: Vec<String> = most_first(counts).iter().take(SHOWN).map(entry).collect();
    entries.join(", ") + if counts.len() > SHOWN { ", and others" } else { "" }
}

fn counted_json(counts: &BTreeMap<Option<Name>, u64>) -> Value {
    most_first(counts).into_iter().map(|(who, count)| json!({"user": who, "count": count})).collect()
}

/// The hour or else the part of the day that has most of its overrides.
fn when(record: &AutomationRecord) -> String {
    if record.total().overridden == 0 {
        return String::new();
    }
    let has_most = |hours: &[ActCounts]| 2 * ActCounts::sum(hours).overridden > record.total().overridden;
    let hour =
        record.hours.chunks(1).position(has_most).map(|hour| format!("{hour:02}:00-{:02}:00", hour + 1));
    let part = record.hours.chunks(6).position(has_most).map(|part| Time::PARTS[part].to_owned());
    hour.or(part).unwrap_or("any time".to_owned())
}

fn trend(record: &AutomationRecord) -> String {
    let [earlier, later] = record.halves().map(|half| percent(half.share()));
    match record.trend() {
        None => "too few days for a trend".to_owned(),
        Some(Trend::Rising) => format!("getting worse, from {earlier} to {later}"),
        Some(Trend::Falling) => format!("getting better, from {earlier} to {later}"),
        Some(Trend::NoneShown) => format!("no trend shown ({earlier}, then {later})"),
    }
}
