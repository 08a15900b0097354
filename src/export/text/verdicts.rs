//! Scenarios' verdicts, why they failed, and the tables of their marks.

use console::style;

use super::{badge, estimate, figure, indented, percent, plural, table};
use crate::engine::{ExpectationResult, Verdict};
use crate::format::Claim;
use crate::suite::{Details, Marks, TestResult};
use crate::words::tame;

const MAX_WRONG_SHOWN: usize = 4;
const MAX_COLUMNS: usize = 10;
const UNSETTLED: &str = "it learns from rewards alone, and those do not settle what it got wrong here";

pub(crate) fn test_result(result: &TestResult) -> Vec<String> {
    let line = format!("{}  {}  {}", badge(result.verdict), tame(&result.name), style(score(result)).dim());
    let why = if result.verdict == Verdict::Pass {
        Vec::new()
    } else {
        [diagnosis(result), vec![String::new()]].concat()
    };
    [line].into_iter().chain(indented(indented(indented(why)))).collect()
}

pub(crate) fn score(result: &TestResult) -> String {
    match &result.details {
        Details::Cycles { .. } if result.score.is_none() => "nothing was scored".to_owned(),
        Details::Cycles { marks, .. } => {
            format!(
                "{}, {} exact, {}",
                estimate(marks.score),
                percent(marks.exact()),
                plural(marks.score.count as u64, "repeat")
            )
        }
        Details::Timeline(run) => {
            let held =
                run.totals.outcomes.iter().filter(|outcome| outcome.verdict() == Verdict::Pass).count();
            let [quality, best] =
                [run.totals.tally.jaccard, run.totals.tally.best].map(|it| figure(it.get()));
            format!(
                "{held} of {} held, quality {quality} of a possible {best}",
                plural(run.totals.outcomes.len() as u64, "expectation")
            )
        }
    }
}

/// Why a scenario did not pass, and how to run it again.
pub(crate) fn diagnosis(result: &TestResult) -> Vec<String> {
    let place = |(cycle, line): (usize, Option<usize>)| {
        format!(
            "cycle {cycle}{}",
            line.map(|line| format!(" ({}:{line})", result.path.display())).unwrap_or_default()
        )
    };
    let mut lines = Vec::new();
    match &result.details {
        Details::Timeline(run) if run.totals.outcomes.is_empty() => {
            lines.push("it has no `expect`".to_owned())
        }
        Details::Timeline(run) => lines.extend(table(run.totals.outcomes.iter().map(outcome))),
        Details::Cycles { .. } if result.score.is_none() => lines.push("no cycle has an `expect`".to_owned()),
        Details::Cycles { .. } if result.verdict == Verdict::Inconclusive => lines.push(UNSETTLED.to_owned()),
        Details::Cycles { marks, misses, pass } => {
            lines.extend(misses.is_empty().then(|| {
                format!("no proposal was wrong, but none can score the {pass} that `pass` asks for")
            }));
            for miss in misses {
                let mut rows = vec![["wanted".to_owned(), miss.wanted.to_string()]];
                let wrong = miss.proposed.iter().take(MAX_WRONG_SHOWN);
                rows.extend(wrong.map(|(links, times)| {
                    ["proposed".to_owned(), format!("{links}, in {times} of {}", marks.score.count)]
                }));
                let blame = miss.blame.map(|(lesson, gain)| {
                    format!("{}; without it this cycle scores {gain:.2} higher", place(lesson))
                });
                rows.push([
                    "to blame".to_owned(),
                    blame.unwrap_or("no one lesson: leaving any out does not help".to_owned()),
                ]);
                lines.extend([place(miss.cycle)].into_iter().chain(indented(table(rows))));
            }
        }
    }
    lines.push(format!("repeat it: {}", result.command));
    lines
}

pub(crate) fn count_verdicts(results: &[TestResult]) -> String {
    let count = |verdict| results.iter().filter(|result| result.verdict == verdict).count();
    let others = [(count(Verdict::Fail), "failed"), (count(Verdict::Inconclusive), "inconclusive")];
    let others: String = others
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, word)| format!(", {count} {word}"))
        .collect();
    format!("{} of {} passed{others}", count(Verdict::Pass), plural(results.len() as u64, "scenario"))
}

/// Precision and recall, the confusion matrix and the histogram of confidence.
pub(crate) fn marks(marks: &Marks) -> Vec<String> {
    let Some(f1) = marks.links.f1() else { return Vec::new() };
    let (precision, recall) = (figure(marks.links.precision()), figure(marks.links.recall()));
    let links = vec![format!("Links: precision {precision}, recall {recall}, F1 {f1:.3}")];
    let sections = [links, confusion(marks), confidence(marks)];
    sections.into_iter().filter(|lines| !lines.is_empty()).collect::<Vec<_>>().join(&String::new())
}

fn confusion(marks: &Marks) -> Vec<String> {
    let providers = marks.providers(MAX_COLUMNS);
    if providers.is_empty() {
        return vec!["No provider was mistaken for another.".to_owned()];
    }
    let name = |provider: &Option<&str>| tame(provider.unwrap_or("(unbound)"));
    let header = ["wanted \\ proposed".to_owned()]
        .into_iter()
        .chain((1..=providers.len()).map(|number| number.to_string()));
    let row = |(wanted, number): (&Option<&'static str>, usize)| {
        let cell = |proposed: &Option<&'static str>| {
            marks.confusion.get(&(*wanted, *proposed)).map_or("·".to_owned(), u64::to_string)
        };
        [format!("{number:>2} {}", name(wanted))]
            .into_iter()
            .chain(providers.iter().map(cell))
            .collect::<Vec<_>>()
    };
    table([header.collect()].into_iter().chain(providers.iter().zip(1..).map(row)))
}

fn confidence(marks: &Marks) -> Vec<String> {
    const BAR: u64 = 24;
    let Some(&most) = marks.confidence.as_flattened().iter().max().filter(|&&most| most > 0) else {
        return Vec::new();
    };
    let bar = |count: u64| "█".repeat((count * BAR).div_ceil(most) as usize);
    let row = |(tenth, &[wrong, right]): (usize, &[u64; 2])| {
        let range = format!("{:.1} to {:.1}", tenth as f64 / 10.0, (tenth + 1) as f64 / 10.0);
        [
            range,
            right.to_string(),
            style(bar(right)).green().to_string(),
            wrong.to_string(),
            style(bar(wrong)).red().to_string(),
        ]
    };
    table(
        [["confidence", "right", "", "wrong", ""].map(str::to_owned)]
            .into_iter()
            .chain(marks.confidence.iter().enumerate().map(row)),
    )
}

pub(super) fn outcome(outcome: &ExpectationResult) -> [String; 3] {
    [badge(outcome.verdict()), outcome.expectation.to_string(), style(evidence(outcome)).dim().to_string()]
}

pub(crate) fn evidence(outcome: &ExpectationResult) -> String {
    let figure = outcome.figure.get().map(|figure| outcome.expectation.that.describe(figure));
    match (outcome.homes(), outcome.verdict()) {
        (0 | 1, Verdict::Inconclusive) => match outcome.expectation.that {
            Claim::Gap => "the period lacks data on two groups, or was cut short",
            Claim::Recovery => "the period or the days before it lack data, or it was cut short",
            Claim::NoRollback => "the guard is not on, or the period has no data or was cut short",
            Claim::NoAlert => {
                "that monitor was not yet able to alert, or the period has no data or was cut short"
            }
            _ => "the period has no data, or was cut short",
        }
        .to_owned(),
        (0 | 1, _) => figure.unwrap_or("none".to_owned()),
        (homes, _) => {
            let needed = super::percent(outcome.expectation.homes.or(Some(1.0)));
            let example =
                outcome.first_failed_home.map(|home| format!("; not in home {home}")).unwrap_or_default();
            format!("in {} of {homes} homes, with {needed} needed{example}", outcome.passed)
        }
    }
}
