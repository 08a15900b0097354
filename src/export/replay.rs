//! What only a replay has to tell: what was read, the baselines, and a candidate beside production.

use serde_json::{Value, json};

use super::text::{Facts, figure, grouped, percent, plural, reading, span};
use crate::engine::Tally;
use crate::format::{Account, Format};
use crate::logs::Household;
use crate::results::{Baseline, Summary};
use crate::words::tame;

const NAMES_SHOWN: usize = 12;

pub(super) fn what_was_read(account: &Account, household: Option<&Household>) -> Facts {
    let period = account.period.map(|[first, last]| {
        format!(
            ", from {first:.10} to {last:.10} ({})",
            plural((last.day() - first.day() + 1).max(1) as u64, "day")
        )
    });
    let mut facts = vec![("Read", format!("{}{}", account.format.phrase(), period.unwrap_or_default()))];
    if !account.format.has_feedback() {
        let skipped = account.rows - account.cycles - account.context_rows;
        let [rows, context, skipped] =
            [account.rows, account.context_rows, skipped].map(|it| grouped(it as f64));
        let order = (account.reordered > 0)
            .then(|| format!("; put in order at {}", plural(account.reordered, "place")));
        let cycles = plural(account.cycles, "cycle");
        facts.push((
            "Readings",
            format!("{rows}: {cycles}, {context} of context, {skipped} skipped{}", order.unwrap_or_default()),
        ));
    }
    for (heading, names) in [
        (if account.format.has_feedback() { "Actions" } else { "Devices" }, &account.devices),
        ("Rooms", &account.rooms),
    ] {
        let more = if names.len() > NAMES_SHOWN { ", and more that --json lists" } else { "" };
        let shown = names[..names.len().min(NAMES_SHOWN)].join(", ");
        facts.extend(
            (!names.is_empty()).then(|| (heading, format!("{}: {}{more}", names.len(), tame(&shown)))),
        );
    }
    facts.extend(household.and_then(super::household::people));
    facts.extend(account.question.clone().map(|question| ("Asks", question)));
    facts.extend(account.notes.iter().map(|note| ("Note", tame(note))));
    facts
}

/// For each kind of row that was skipped: how many, why, and an example.
pub(super) fn skipped(account: &Account) -> Vec<[String; 3]> {
    let rows = account.skipped.iter();
    let place = if account.format == Format::HomeAssistantRecorder { "state_id" } else { "line" };
    rows.map(|(why, it)| {
        [
            grouped(it.count as f64),
            why.phrase().to_owned(),
            format!("{place} {}: {}", it.line, tame(&it.example)),
        ]
    })
    .collect()
}

/// What people answered in a trace. A rating counts as the nearer of an accept and a rejection.
pub(super) fn feedback(account: &Account, tally: &Tally) -> Option<(&'static str, String)> {
    let counts = ["accepted", "corrected", "rejected", "silent"].iter().zip(tally.observed.feedback);
    let counts: Vec<String> =
        counts.map(|(word, count)| format!("{} {word}", grouped(count as f64))).collect();
    account.format.has_feedback().then(|| ("Feedback", counts.join(", ")))
}

/// The learner and then each baseline: its name, its score, and how that compares with the learner's.
pub(super) fn baselines(summary: &Summary) -> Vec<[String; 4]> {
    let Some(replayed) = summary.totals.replayed.as_ref().filter(|it| !it.baselines.is_empty()) else {
        return Vec::new();
    };
    let own = [
        tame(&summary.setup.learner.to_string()),
        figure(summary.jaccard()),
        String::new(),
        "the learner".to_owned(),
    ];
    let row = |Baseline { learner, jaccard, difference }: &Baseline| {
        [
            learner.clone(),
            figure(jaccard.get()),
            difference.interval_from(-1.0).map(span).unwrap_or_default(),
            reading(difference.interval_from(-1.0)).to_owned(),
        ]
    };
    [own].into_iter().chain(replayed.baselines.iter().map(row)).collect()
}

/// Nothing, unless a learner ran beside what a trace says was served.
pub(super) fn shadow(tally: &Tally) -> Facts {
    let shadow = &tally.shadow;
    let Some(bounds) = shadow.bounds() else { return Vec::new() };
    let (all, judged, unjudged) = (shadow.cycles(), shadow.judged(), shadow.unjudged.count as u64);
    if shadow.same == all {
        return vec![("Shadow", "it proposed just what production served, in every cycle".to_owned())];
    }
    let share = |part: u64, whole: u64| percent(Some(part as f64 / whole as f64));
    if tally.has_only_acceptance() {
        let differs = share(all - shadow.same, all);
        return vec![(
            "Shadow",
            format!(
                "it differs from production in {differs} of cycles; with probabilities, `compare` estimates its own reward"
            ),
        )];
    }
    let [own, theirs] = [shadow.candidate, shadow.production].map(|it| figure(it.get()));
    let [better, worse] = [shadow.better, shadow.worse].map(|it| grouped(it as f64));
    let differences = format!(
        "it differs in {} of cycles, and {} of those can be judged: better in {better}, worse in {worse}",
        share(judged + unjudged, all),
        share(judged, judged + unjudged)
    );
    let overall = match (unjudged, bounds) {
        (0, [lead, _]) => format!("its lead over all cycles is {lead:+.3}"),
        (_, [least, most]) if least <= 0.0 && most >= 0.0 => {
            format!(
                "its lead over all cycles is from {}, so this feedback cannot tell which is better",
                span(bounds)
            )
        }
        _ => format!(
            "its lead over all cycles is from {}, whatever those who did not say wanted",
            span(bounds)
        ),
    };
    let scores = (shadow.candidate.count > 0.0)
        .then(|| format!("{own} against production's {theirs}, where it is known what was wanted"));
    ["Shadow", "", ""].into_iter().zip(scores.into_iter().chain([differences, overall])).collect()
}

pub(super) fn shadow_json(tally: &Tally) -> Option<Value> {
    // Production is always right in the cycles that were accepted.
    let (shadow, is_fair) = (&tally.shadow, !tally.has_only_acceptance());
    Some(json!({
        "cycles": shadow.cycles(),
        "same": shadow.same,
        "better": shadow.better,
        "level": shadow.level,
        "worse": shadow.worse,
        "unjudged": shadow.unjudged.count as u64,
        "jaccard": {"candidate": shadow.candidate.get().filter(|_| is_fair), "production": shadow.production.get().filter(|_| is_fair)},
        "lead_bounds": shadow.bounds()?,
    }))
}

pub(super) fn baseline_json(Baseline { learner, jaccard, difference }: &Baseline) -> Value {
    json!({"learner": learner, "jaccard": jaccard.get(), "difference": difference.get(), "interval": difference.interval_from(-1.0)})
}
