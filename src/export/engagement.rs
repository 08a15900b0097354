//! What became of the residents of simulated homes, for people and for programs.

use serde_json::{Map, Value, json};

use super::text::{grouped, percent, plural};
use crate::assembly::Name;
use crate::engine::{Engagement, Tally};
use crate::sim::Reaction;
use crate::words::tame;

/// Headings, each with a line of text. Nothing, unless someone reacts.
pub(super) fn facts(tally: &Tally) -> Vec<(&'static str, String)> {
    let all = tally.engagement;
    if all.reacting == 0 {
        return Vec::new();
    }
    let by_group = |figure: fn(Engagement) -> Option<f64>| {
        let groups = groups(tally)
            .into_iter()
            .map(|(group, it)| format!("{} {}", tame(group.as_str()), percent(figure(it))));
        let groups: Vec<String> = groups.collect();
        if groups.len() > 1 { format!("; {}", groups.join(", ")) } else { String::new() }
    };
    let stopped = match all.stopped {
        0 => "nobody stopped using it".to_owned(),
        stopped => format!(
            "{} of {} stopped using it, {} of them still away{}",
            grouped(stopped as f64),
            plural(all.residents, "resident"),
            grouped(all.away as f64),
            by_group(Engagement::abandonment)
        ),
    };
    let asked = if all.requests < all.wishes { by_group(Engagement::share) } else { String::new() };
    let trained = (all.trained > 0).then(|| {
        format!(
            "{} of requests were for what they had grown used to{}",
            percent(all.habituation()),
            by_group(Engagement::habituation)
        )
    });
    let facts = [
        ("Engagement", format!("{} of wishes were asked for{asked}", percent(all.share()))),
        ("Abandonment", stopped),
    ];
    facts.into_iter().chain(trained.map(|text| ("Habituation", text))).collect()
}

/// In the order of their names.
pub(super) fn groups(tally: &Tally) -> Vec<(Name, Engagement)> {
    let mut groups: Vec<_> = tally.group_engagement.iter().map(|(&group, &it)| (group, it)).collect();
    groups.sort_by_key(|(group, _)| group.as_str());
    groups
}

pub(super) fn sentence(who: Name, reaction: Reaction) -> String {
    match reaction {
        Reaction::Stopped => format!("{who} stopped using it"),
        Reaction::Returned => format!("{who} began to try it again"),
    }
}

/// `null`, unless the homes were simulated.
pub(super) fn json(all: Engagement) -> Value {
    if all.wishes == 0 {
        return Value::Null;
    }
    json!({
        "engagement": all.share(),
        "abandonment": all.abandonment(),
        "habituation": all.habituation(),
        "wishes": all.wishes,
        "requests": all.requests,
        "count": all.residents,
        "reacting": all.reacting,
        "stopped": all.stopped,
        "away": all.away,
    })
}

/// The same with each group's figures.
pub(super) fn json_by_group(tally: &Tally) -> Value {
    let mut all = json(tally.engagement);
    if let Value::Object(all) = &mut all {
        let groups = groups(tally).into_iter().map(|(group, it)| (group.as_str().to_owned(), json(it)));
        all.insert("groups".to_owned(), Map::from_iter(groups).into());
    }
    all
}
