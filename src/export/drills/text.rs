//! The drills' results as tables: each drill in each cell, and then learner by manner of feedback.

use console::style;

use super::{DEADLINES, within};
use crate::export::text::{indented, percent, table};
use crate::stats::Mean;
use crate::suite::{Aim, Drill, DrillCell, DrillResult, Estimate, Grades, Protection, share_and_median};
use crate::words::{Word, tame};

type Row = Vec<String>;

pub(crate) fn drills_text(cells: &[DrillCell]) -> Vec<String> {
    let sections = [sound(cells), harmed(cells), noticed(cells), diagnosed(cells), overview(cells)];
    sections.into_iter().filter(|lines| !lines.is_empty()).collect::<Vec<_>>().join(&String::new())
}

fn sound(cells: &[DrillCell]) -> Vec<String> {
    by_drill(
        cells,
        "Drills that leave the model sound. Each home lives a year, and error is what a guard adds to that with none.",
        |drill| matches!(drill.aim(), Aim::Quiet | Aim::Restraint),
        &["warnings a year", "true gaps", "rollbacks", "error", "worst home", "naive: rollbacks", "error"],
        |it| {
            vec![
                rate(it.warnings),
                it.true_gaps.to_string(),
                format!("{:.0}", it.rollbacks.sum),
                signed(it.error_added(Protection::Guard)),
                worst_home(it),
                format!("{:.0}", it.naive_rollbacks.sum),
                signed(it.error_added(Protection::Naive)),
            ]
        },
    )
}

fn harmed(cells: &[DrillCell]) -> Vec<String> {
    by_drill(
        cells,
        "Drills that harm it. Harm is the error that a fault adds with no guard; a severe one adds 0.3 for a while.",
        |drill| drill.aim() == Aim::Rescue,
        &["harm", "removed", "by the naive guard", "severe", "rescued", "median feedbacks"],
        |it| {
            let delays = &it.feedbacks_to_rescue;
            vec![
                signed(it.harm()),
                share(it.harm_removed(Protection::Guard)),
                share(it.harm_removed(Protection::Naive)),
                delays.len().to_string(),
                delays.iter().flatten().count().to_string(),
                median(delays),
            ]
        },
    )
}

fn noticed(cells: &[DrillCell]) -> Vec<String> {
    by_drill(
        cells,
        "Drills in which an alert should tell of the rise in the loss, or name the field or group: homes alerted.",
        |drill| drill.aim() == Aim::Notice,
        &["within 3 days", "14 days", "60 days", "median days"],
        |it| {
            let counts = DEADLINES.into_iter().chain([u32::MAX]).map(|days| within(&it.days_to_alert, days));
            counts.map(|count| count.to_string()).chain([median(&it.days_to_alert)]).collect()
        },
    )
}

fn diagnosed(cells: &[DrillCell]) -> Vec<String> {
    by_drill(
        cells,
        "The first warning's diagnosis, as it opened and as it ended.",
        |drill| drill.diagnosis().is_some(),
        &["no warning", "right", "inconclusive", "wrong", "in the end: right", "inconclusive", "wrong"],
        |it| {
            let counts = |it: Grades| [it.right, it.inconclusive, it.wrong];
            let grades = [it.graded.at_first, it.graded.in_the_end].into_iter().flat_map(counts);
            [it.graded.no_warning].into_iter().chain(grades).map(|count| count.to_string()).collect()
        },
    )
}

fn overview(cells: &[DrillCell]) -> Vec<String> {
    let row = |cell: &DrillCell| {
        let (sound, harmed) = (cell.together(&[Aim::Quiet, Aim::Restraint]), cell.together(&[Aim::Rescue]));
        let first = cell.diagnoses().at_first;
        vec![
            tame(&cell.learner),
            manner(cell),
            rate(cell.together(&[Aim::Quiet]).warnings),
            signed(sound.error_added(Protection::Guard)),
            worst_home(&sound),
            share(harmed.harm_removed(Protection::Guard)),
            share(harmed.harm_removed(Protection::Naive)),
            format!("{} of {}", first.wrong, first.all()),
        ]
    };
    titled(
        "All drills together. A ± is a 95% interval over homes.",
        &[
            "learner",
            "feedback",
            "healthy: warnings",
            "error added",
            "worst home",
            "harm removed",
            "naive",
            "misdiagnosed",
        ],
        cells.iter().map(row).collect(),
    )
}

/// A table with a row for each `wanted` drill in each cell.
fn by_drill(
    cells: &[DrillCell],
    title: &str,
    wanted: impl Fn(Drill) -> bool,
    header: &[&str],
    figures: impl Fn(&DrillResult) -> Row,
) -> Vec<String> {
    let has_several_learners = cells.iter().any(|cell| cell.learner != cells[0].learner);
    let mut rows = Vec::new();
    for &drill in Drill::ALL.iter().filter(|&&drill| wanted(drill)) {
        for cell in cells {
            let Some(result) = cell.results.get(&drill) else { continue };
            let mut row = vec![drill.to_string()];
            row.extend(has_several_learners.then(|| tame(&cell.learner)));
            row.extend([manner(cell), result.homes.to_string()]);
            rows.push([row, figures(result)].concat());
        }
    }
    let names: &[&str] = if has_several_learners { &["drill", "learner"] } else { &["drill"] };
    titled(title, &[names, &["feedback", "homes"], header].concat(), rows)
}

fn titled(title: &str, header: &[&str], rows: Vec<Row>) -> Vec<String> {
    if rows.is_empty() {
        return Vec::new();
    }
    let header = header.iter().map(|it| style(it).dim().to_string()).collect();
    [style(title).bold().to_string()]
        .into_iter()
        .chain(indented(table([header].into_iter().chain(rows))))
        .collect()
}

fn manner(cell: &DrillCell) -> String {
    cell.feedback.map_or("the world's", Word::as_str).to_owned()
}

fn with_margin(estimate: Option<Estimate>, value: fn(f64) -> String, margin: fn(f64) -> String) -> String {
    let Some(estimate) = estimate else { return "-".to_owned() };
    match estimate.margin {
        Some(wide) if wide > estimate.value.abs().max(1.0) => {
            format!("{}, from too few", value(estimate.value))
        }
        Some(it) => format!("{} ± {}", value(estimate.value), margin(it)),
        None => value(estimate.value),
    }
}

fn rate(mean: Mean) -> String {
    with_margin(Estimate::of(mean), |it| format!("{it:.2}"), |it| format!("{it:.2}"))
}

fn signed(estimate: Option<Estimate>) -> String {
    with_margin(estimate, |it| format!("{it:+.3}"), |it| format!("{it:.3}"))
}

fn share(estimate: Option<Estimate>) -> String {
    with_margin(estimate, |it| percent(Some(it)), |it| format!("{:.0}", 100.0 * it))
}

fn worst_home(result: &DrillResult) -> String {
    signed(result.most_error_added(Protection::Guard).map(|value| Estimate { value, margin: None }))
}

fn median(delays: &[Option<u32>]) -> String {
    share_and_median(delays).1.map_or("-".to_owned(), |it| it.to_string())
}
