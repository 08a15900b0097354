//! What a comparison shows, in words that the terminal and the report share.

mod json;
mod text;

use serde_json::Value;

use self::json::json;
use self::text::{beside_production, curves, residents, scenarios, scores};
use crate::engine::Verdict;
use crate::export::quality::between;
use crate::export::replay::what_was_read;
use crate::export::text::{
    badge, figure, grouped, headed, indented, percent, plural, reading, share, span, under,
};
use crate::format::{Format, Skip};
use crate::results::Showing;
use crate::suite::{Comparison, Competitor, Gate, Measure};
use crate::words::tame;

/// A smaller share of untried proposals is not worth a word.
const LEAST_UNTRIED: f64 = 0.005;
pub(super) const ESTIMATORS: [&str; 8] = [
    "learner",
    "measured",
    "reward",
    "inverse propensity",
    "self-normalised",
    "doubly robust",
    "effective answers",
    "largest weight",
];

pub(crate) fn comparison(comparison: &Comparison, margin: Option<f64>) -> (Vec<String>, Value, Verdict) {
    let gates = comparison.competitors.iter().filter_map(|it| comparison.gate(it, margin?));
    let verdict = gates.map(|gate| gate.verdict()).max();
    let gate = verdict
        .zip(margin)
        .map(|(verdict, margin)| format!("{}  with a margin of {margin}, ", badge(verdict)));
    let learners = plural(comparison.competitors.len() as u64, "learner");
    let headline = format!("{}{learners} paired over {}", gate.unwrap_or_default(), pairs(comparison));
    let read = comparison.account.iter().filter(|it| matches!(it.format, Format::Decisions | Format::Dsjson));
    let mut sections = vec![
        headed(read.flat_map(|account| what_was_read(account, None))),
        scores(comparison, margin),
        under(&ESTIMATORS, estimators(comparison)),
    ];
    sections.extend([notes(comparison, margin), residents(comparison)]);
    if comparison.measure == Measure::Jaccard {
        sections.extend(comparison.competitors.iter().map(beside_production));
        let has_scenarios = !comparison.competitors[0].scenarios.is_empty();
        sections.push(if has_scenarios { scenarios(comparison) } else { curves(comparison) });
    }
    let body = sections
        .into_iter()
        .filter(|lines| !lines.is_empty())
        .flat_map(|lines| [String::new()].into_iter().chain(lines));
    let lines = [headline].into_iter().chain(indented(body)).collect();
    (lines, json(comparison, margin, verdict), verdict.unwrap_or(Verdict::Pass))
}

pub(super) fn pairs(comparison: &Comparison) -> String {
    let count = match comparison.measure {
        Measure::Jaccard => {
            comparison.competitors[0].units.iter().filter(|unit| unit.count > 0.0).count() as u64
        }
        Measure::Reward => comparison.size.0,
    };
    let skipped = Some(bad_lines(comparison))
        .filter(|&it| it > 0)
        .map(|it| format!(", with {} skipped", plural(it, "bad line")));
    plural(count, comparison.unit) + &skipped.unwrap_or_default()
}

/// The heading of a competitor's own figure, and that figure.
pub(super) fn own_figure(comparison: &Comparison, competitor: &Competitor) -> (&'static str, String) {
    match comparison.measure {
        Measure::Jaccard => ("Jaccard", figure(competitor.score())),
        Measure::Reward => ("reward, 95%", reward(competitor)),
    }
}

/// A lead is shown only if it holds over all cycles, whatever was wanted in those that were not judged.
fn showing(competitor: &Competitor) -> Showing {
    let Some(lead) = competitor.lead.filter(|it| !it.is_the_baseline) else { return Showing::Level };
    let (where_judged, overall) =
        (Showing::of(lead.interval), Showing::of(lead.bounds.map(|it| it.possible())));
    if where_judged == overall { overall } else { Showing::Level }
}

/// What its difference from the baseline shows.
pub(super) fn verdict_in_words(comparison: &Comparison, competitor: &Competitor) -> String {
    let Some(lead) = competitor.lead else { return "the baseline".to_owned() };
    match reading(lead.interval) {
        _ if lead.is_the_baseline => "the same learner".to_owned(),
        word if showing(competitor) != Showing::of(lead.interval) => format!("{word}, but only where judged"),
        _ if lead.bounds.is_some_and(|it| it.possible() == [0.0; 2]) => "no different".to_owned(),
        _ if lead.interval.is_none() && comparison.measure == Measure::Reward => {
            "the feedback cannot tell".to_owned()
        }
        word => word.to_owned(),
    }
}

/// Which is the best, as far as that is shown. Each is set against the baseline, and not against the others.
pub(super) fn winner(comparison: &Comparison) -> String {
    let [base, rivals @ ..] = &comparison.competitors[..] else { return String::new() };
    let shown = |wanted| Vec::from_iter(rivals.iter().filter(|rival| showing(rival) == wanted));
    let (better, worse, base) = (shown(Showing::Ahead), shown(Showing::Behind), &base.name);
    let lead = |it: &Competitor| it.lead.and_then(|lead| lead.estimate).unwrap_or(0.0);
    match better.iter().max_by(|a, b| lead(a).total_cmp(&lead(b))) {
        Some(best) if better.len() == 1 => {
            format!("`{}` wins: it is shown to be better than `{base}`.", best.name)
        }
        Some(best) => format!(
            "`{}` has the greatest lead of the {} that are shown to be better than `{base}`.",
            best.name,
            better.len()
        ),
        None if worse.len() == rivals.len() => format!("`{base}` wins: every other is shown to be worse."),
        None => format!("There is no winner: none is shown to be better than `{base}`."),
    }
}

/// A row under [`ESTIMATORS`] for each learner whose reward comes from a recording's probabilities.
pub(super) fn estimators(comparison: &Comparison) -> Vec<Vec<String>> {
    let row = |competitor: &Competitor| {
        let it = competitor.off_policy.filter(|_| !competitor.is_recorded)?;
        Some(vec![
            tame(&competitor.name),
            if competitor.is_frozen { "frozen" } else { "as it learns from the log" }.to_owned(),
            reward(competitor),
            share(it.inverse_propensity),
            share(it.self_normalised),
            share(it.doubly_robust),
            format!("{} of {}", grouped(it.effective_answers), grouped(it.answers as f64)),
            format!("{:.1}", it.largest_weight),
        ])
    };
    comparison.competitors.iter().filter_map(row).collect()
}

/// What a reader must know before trusting the figures, and what would settle an open gate.
pub(super) fn notes(comparison: &Comparison, margin: Option<f64>) -> Vec<String> {
    let (base, cycles, mut notes) = (&comparison.competitors[0], comparison.size.0, Vec::new());
    match base.off_policy {
        None if comparison.measure == Measure::Reward => notes.push(
            "These answers concern only what was served. To judge what was not, give each cycle the `probability` of what was.".to_owned(),
        ),
        Some(it) if it.cycles < cycles => {
            notes.push(format!("Only {} of the {} have a probability. The intervals allow for any reward in the other answers.", grouped(it.cycles as f64), plural(cycles, "cycle")))
        }
        _ => {}
    }
    if base.tally.unused_answers() > 0 {
        let stray = plural(base.tally.unused_answers(), "answer");
        notes.push(format!("{stray} came too late, twice, or to no cycle. If those differ from the rest, so does the truth from these figures."));
    }
    for competitor in &comparison.competitors {
        let name = tame(&competitor.name);
        if let Some(it) = competitor.off_policy.filter(|it| it.untried >= LEAST_UNTRIED) {
            let share = percent(Some(it.untried));
            notes.push(format!("{name}: the log never tried about {share} of what it would do. The interval allows for any reward there."));
        }
        if let Some(it) = competitor.off_policy.filter(|it| it.is_overweight) {
            let mean = it.mean_weight;
            notes.push(format!("{name}: its weights average {mean:.2}, not 1, so the log's probabilities or its own are wrong, or some cycles lack one."));
        }
        if competitor.lead.is_some_and(|it| it.does_silence_tell) {
            notes.push(format!("{name}: people would not answer it as often as the baseline, and a reward is of the answered cycles alone."));
        }
        let gate = margin.and_then(|margin| comparison.gate(competitor, margin));
        notes.extend(
            gate.and_then(|gate| advice(comparison, competitor, &gate))
                .map(|advice| format!("{name}: {advice}.")),
        );
    }
    notes
}

fn advice(comparison: &Comparison, competitor: &Competitor, gate: &Gate) -> Option<String> {
    let (have, unit) = comparison.size;
    let bounds = competitor.lead?.bounds.map(|it| span(it.possible())).unwrap_or_default();
    Some(match *gate {
        Gate::Pass | Gate::Fail => return None,
        Gate::Needs(count) => format!(
            "about {} would probably settle it, in place of {}",
            plural(count, unit),
            grouped(have as f64)
        ),
        Gate::TooClose => {
            "its estimated lead is so near the margin that there is no telling how much data would settle it"
                .to_owned()
        }
        Gate::CannotTell => format!(
            "over all cycles its lead is from {bounds}, and more cycles like these would not settle it"
        ),
        // The other notes say why.
        Gate::NoEvidence if comparison.measure == Measure::Reward => return None,
        Gate::NoEvidence => format!("there is too little to judge by; it takes several {unit}s with a score"),
    })
}

fn reward(competitor: &Competitor) -> String {
    competitor
        .reward
        .map_or("-".to_owned(), |it| format!("{} ({})", share(Some(it.estimate)), between([it.low, it.high])))
}

fn bad_lines(comparison: &Comparison) -> u64 {
    comparison.account.as_ref().map_or(0, |it| it.count(Skip::BadLine))
}
