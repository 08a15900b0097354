//! The decision logs that Vowpal Wabbit reads with `--dsjson`: one JSON object on each line.

use serde::Deserialize;
use serde_json::{Map, Value as Json};

use super::{NoRow, Row, name, stamp};
use crate::assembly::{Context, Name, Value};
use crate::format::Skip;

/// A longer name of an action is cut, and ends in a hash of the whole.
const MAX_NAME_CHARS: usize = 48;

#[derive(Deserialize)]
struct Line {
    #[serde(rename = "_label_cost", alias = "_label_Cost")]
    cost: Option<f64>,
    #[serde(rename = "_label_probability", alias = "_label_Probability")]
    probability: Option<f64>,
    /// The chosen action's place in `_multi`: from 0, and from 1.
    #[serde(rename = "_labelIndex")]
    index: Option<usize>,
    #[serde(rename = "_label_Action")]
    number: Option<usize>,
    /// The actions' numbers and their probabilities, with the chosen one first.
    #[serde(default)]
    a: Vec<usize>,
    #[serde(default)]
    p: Vec<f64>,
    /// The shared features, and in `_multi` those of each action.
    c: Option<Map<String, Json>>,
    #[serde(rename = "Timestamp")]
    time: Option<String>,
    /// The decision was made, and never served.
    #[serde(default, rename = "_skipLearn")]
    was_not_served: bool,
    /// The chance that such a line had of being left out of the log.
    #[serde(default)]
    pdrop: f64,
    /// One for each slot, where several actions were chosen at once.
    #[serde(rename = "_outcomes")]
    slots: Option<Json>,
}

pub(super) fn is_a_decision(line: &str) -> bool {
    let has_actions = |line: Json| line["c"]["_multi"].is_array();
    line.contains("_multi") && serde_json::from_str(line).is_ok_and(has_actions)
}

pub(super) fn row(text: &str) -> Result<Row, NoRow> {
    let bad = |cause: &str, remedy| NoRow::Bad(cause.to_owned(), remedy);
    let line: Line = serde_json::from_str(text)
        .map_err(|error| bad(&error.to_string(), "such a log has one whole JSON object on each line"))?;
    // A line with no features is a reward that was joined to no decision, or a note of the service's own.
    let Some(features) = line.c.filter(|_| !line.was_not_served) else {
        return Err(NoRow::Skipped(Skip::NoDecision));
    };
    if line.slots.is_some() {
        return Err(bad("the decision fills several slots", "only those of --cb_explore_adf are read"));
    }
    if line.pdrop > 0.0 {
        return Err(bad(
            "the log is a sample, as `pdrop` says, which would bias the estimates",
            "give the whole log",
        ));
    }
    let actions = features.get("_multi").and_then(Json::as_array).map_or(&[][..], Vec::as_slice);
    if actions.len() > super::MAX_ACTIONS {
        return Err(bad(
            &format!("there are more than {} actions to choose among", super::MAX_ACTIONS),
            "leave some out",
        ));
    }
    let on_offer = names_of(actions)?;
    let chosen = line.index.or_else(|| line.number.or(line.a.first().copied())?.checked_sub(1));
    let action = chosen.and_then(|at| on_offer.get(at).copied());
    let action = action.ok_or_else(|| {
        bad("the chosen action is not among those in `_multi`", "give its place from 0, as `_labelIndex`")
    })?;

    let shared = flatten(&features);
    if shared.len() > Context::MAX_FIELDS {
        return Err(bad(
            &format!("there are more than {} shared features", Context::MAX_FIELDS),
            "leave some out",
        ));
    }
    Ok(Row {
        time: line.time.as_deref().map(stamp).transpose()?,
        user: None,
        context: shared
            .into_iter()
            .map(|(path, json)| Ok((name(&path)?, value(json)?)))
            .collect::<Result<_, NoRow>>()?,
        on_offer,
        action,
        probability: line.probability.or(line.p.first().copied()),
        reward: line.cost.map(|cost| 0.0 - cost),
    })
}

/// An action has no identity but its features. So it is called by its tag, its id, its words or its place, whichever
/// is the first to tell them all apart.
fn names_of(actions: &[Json]) -> Result<Vec<Name>, NoRow> {
    let features: Vec<_> = actions.iter().map(|it| it.as_object().map(flatten).unwrap_or_default()).collect();
    let tag = |at: usize| actions[at]["_tag"].as_str().map(str::to_owned);
    let id = |at: usize| {
        let is_an_id =
            |path: &str| path.rsplit('.').next().is_some_and(|last| last.eq_ignore_ascii_case("id"));
        features[at]
            .iter()
            .find(|(path, _)| is_an_id(path))
            .map(|(_, json)| json.as_str().map_or_else(|| json.to_string(), str::to_owned))
    };
    let words = |at: usize| {
        let word = |(path, json): &(String, &Json)| {
            json.as_str().map(|text| if text.is_empty() { path.clone() } else { text.to_owned() })
        };
        Some(features[at].iter().filter_map(word).collect::<Vec<_>>().join(" "))
    };
    // Some logs give each action one feature of its own, with a value of 1.
    let paths =
        |at: usize| Some(features[at].iter().map(|(path, _)| path.as_str()).collect::<Vec<_>>().join(" "));
    let ways: [&dyn Fn(usize) -> Option<String>; 4] = [&tag, &id, &words, &paths];
    let distinct = ways.into_iter().find_map(|way| {
        let names: indexmap::IndexSet<String> =
            (0..actions.len()).filter_map(way).filter(|it| !it.trim().is_empty()).collect();
        (names.len() == actions.len()).then_some(names)
    });
    let names =
        distinct.unwrap_or_else(|| (1..=actions.len()).map(|number| format!("action {number}")).collect());
    names.iter().map(|text| name(&shortened(text))).collect()
}

fn shortened(text: &str) -> String {
    if text.chars().count() <= MAX_NAME_CHARS {
        return text.to_owned();
    }
    format!("{text:.MAX_NAME_CHARS$} {:016x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
}

/// Each feature, under its namespaces joined by dots. A key that begins with an underscore is no feature.
fn flatten(namespaces: &Map<String, Json>) -> Vec<(String, &Json)> {
    let mut features = Vec::new();
    for (key, json) in namespaces.iter().filter(|(key, _)| !key.starts_with('_')) {
        let parts = json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice);
        for (at, part) in parts.iter().enumerate() {
            match part {
                Json::Object(inner) => features
                    .extend(flatten(inner).into_iter().map(|(path, json)| (format!("{key}.{path}"), json))),
                _ if json.is_array() => features.push((format!("{key}.{at}"), part)),
                _ => features.push((key.clone(), part)),
            }
        }
    }
    features
}

fn value(json: &Json) -> Result<Value, NoRow> {
    Ok(match json {
        Json::Bool(flag) => Value::Flag(*flag),
        // All that such a feature says is in its key.
        Json::String(text) if text.is_empty() => Value::Flag(true),
        Json::String(text) => Value::Text(name(&shortened(text))?),
        _ => json.as_f64().map_or(Value::Missing, Value::Number),
    })
}
