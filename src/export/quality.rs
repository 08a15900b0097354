//! The leading figures of a run: quality where that is known, and acceptance where people only accept, reject or rate.

use serde_json::{Value, json};

use super::text::{Facts, percent, plural, share};
use crate::assembly::Feedback;
use crate::engine::Tally;

/// The one to go by comes first.
pub(super) fn facts(tally: &Tally) -> Facts {
    let acceptance = tally.acceptance_leads().then(|| ("Acceptance", acceptance(tally)));
    let caveat = one_sidedness(tally).map(|words| ("", words.to_owned()));
    acceptance.into_iter().chain([("Quality", quality(tally))]).chain(caveat).collect()
}

/// With no truth, the figures are of the answers alone. If those all go one way, they say little.
pub(super) fn one_sidedness(tally: &Tally) -> Option<&'static str> {
    let (rewards, silences) = (tally.answers.rewards, tally.observed.feedback[Feedback::Silence.index()]);
    if tally.true_jaccard.count > 0.0 || silences as f64 <= rewards.count {
        return None;
    }
    match rewards.get()? {
        0.0 => Some("most cycles were silent and nobody accepted aloud, so this is of the objections alone"),
        1.0 => Some(
            "most cycles were silent and nobody objected aloud; if silence means no click, log it as a `reward` of 0",
        ),
        _ => None,
    }
}

/// The one figure, with its name, for where there is room for no more.
pub(crate) fn in_short(tally: &Tally) -> String {
    if tally.has_only_acceptance() {
        format!("acceptance {}", share(tally.acceptance()))
    } else {
        format!("quality {}", share(tally.quality()))
    }
}

pub(super) fn between([low, high]: [f64; 2]) -> String {
    match [low, high].map(|it| share(Some(it))) {
        [low, high] if low == high => low,
        [low, high] => format!("{low} to {high}"),
    }
}

/// The keys that a run and a benchmark share.
pub(super) fn json(tally: &Tally) -> Value {
    json!({
        "acceptance": tally.acceptance(),
        "acceptance_interval": tally.answers.rewards.share_interval(),
        "answered": tally.answers.rewards.count.round() as u64,
        "quality": {"jaccard": tally.quality(), "exact": tally.exactness()},
        "quality_bounds": tally.quality_bounds(),
        "best_possible": tally.best_possible(),
    })
}

fn acceptance(tally: &Tally) -> String {
    let rewards = tally.answers.rewards;
    let interval = rewards.share_interval().map(between).unwrap_or_default();
    let whose = if tally.is_answered_for_production() { " to what production served" } else { "" };
    format!(
        "{} (95%: {interval}), over {}{whose}",
        share(rewards.get()),
        plural(rewards.count.round() as u64, "answer")
    )
}

fn quality(tally: &Tally) -> String {
    let unscored = plural(tally.answers.unscored.count.round() as u64, "answer");
    let Some(bounds) = tally.quality_bounds().map(between) else {
        return "unknown, since no cycle had a truth or an answer".to_owned();
    };
    let Some(mean) = tally.quality() else {
        return format!(
            "{bounds} Jaccard, by all that the feedback allows: {unscored} did not say what was wanted"
        );
    };
    let best = tally.best_possible().map(|best| format!(" (best possible {best:.3})")).unwrap_or_default();
    let (exact, scored) = (percent(tally.exactness()), plural(tally.jaccard.count as u64, "scored cycle"));
    let rest = if tally.answers.unscored.count > 0.0 {
        format!("; {bounds} with the {unscored} that gave no score")
    } else {
        String::new()
    };
    format!("{mean:.3} Jaccard{best}, {exact} exact, over {scored}{rest}")
}
