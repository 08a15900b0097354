//! The drills' results as JSON.

use serde_json::{Map, Value, json};

use super::{DEADLINES, within};
use crate::monitor::Diagnosis;
use crate::suite::{
    Diagnoses, Drill, DrillCell, DrillResult, Estimate, Grades, Protection, share_and_median,
};
use crate::words::Word;

/// The first cell's drills are at the top too, for a program that asked for only one.
pub(crate) fn drills_json(cells: &[DrillCell], chosen: &[Drill]) -> Value {
    let each: Vec<Value> = cells.iter().map(|it| cell(it, chosen)).collect();
    let first = |key: &str| each.first().map(|first| first[key].clone());
    json!({
        "drills": first("drills"),
        "diagnoses_right": first("diagnoses_right"),
        "skipped": first("skipped"),
        "cells": each,
    })
}

fn cell(cell: &DrillCell, chosen: &[Drill]) -> Value {
    let graded = cell.diagnoses();
    let homes = graded.no_warning + graded.in_the_end.all();
    json!({
        "learner": cell.learner,
        "feedback": cell.feedback,
        "drills": cell.results.iter().map(drill).collect::<Vec<_>>(),
        "diagnoses_right": (homes > 0).then(|| graded.in_the_end.right as f64 / homes as f64),
        "first_warning": diagnoses(graded),
        "skipped": chosen.iter().filter(|drill| !cell.results.contains_key(drill)).collect::<Vec<_>>(),
    })
}

fn drill((drill, it): (&Drill, &DrillResult)) -> Value {
    let ((rescued, feedbacks), (alerted, days)) =
        (share_and_median(&it.feedbacks_to_rescue), share_and_median(&it.days_to_alert));
    let mut alerted = json!({"share": alerted, "median_days": days});
    for days in DEADLINES {
        alerted[format!("within_{days}_days")] = within(&it.days_to_alert, days).into();
    }
    let given = it
        .diagnoses
        .iter()
        .map(|(why, &homes)| (why.map_or("none", Diagnosis::as_str).to_owned(), homes.into()));
    let (own, naive) = (Protection::Guard, Protection::Naive);
    json!({
        "drill": drill,
        "homes": it.homes,
        "warnings_per_year": it.warnings.get(),
        "warnings_by_kind": it.warning_kinds,
        "true_gaps": it.true_gaps,
        "rollbacks_per_year": {"guard": it.rollbacks.get(), "naive": it.naive_rollbacks.get()},
        "error": {
            "no_fault": it.error_without_the_fault(Protection::None),
            "guard_and_no_fault": it.error_without_the_fault(own),
            "guard": it.error(own),
            "no_guard": it.error(Protection::None),
            "naive": it.error(naive),
        },
        "error_added": {
            "guard": estimate(it.error_added(own)),
            "naive": estimate(it.error_added(naive)),
            "worst_home": it.most_error_added(own),
        },
        "harm": estimate(it.harm()),
        "harm_removed": {
            "guard": it.harm_removed(own).map(|it| it.value),
            "naive": it.harm_removed(naive).map(|it| it.value),
            "margin": it.harm_removed(own).and_then(|it| it.margin),
            "lead_over_naive": estimate(it.lead_over_naive()),
        },
        "severe": {"homes": it.feedbacks_to_rescue.len(), "rescued": rescued, "median_feedbacks": feedbacks},
        "alerted": alerted,
        "diagnoses": given.collect::<Map<_, _>>(),
        "first_warning": diagnoses(it.graded),
    })
}

fn estimate(estimate: Option<Estimate>) -> Option<Value> {
    estimate.map(|Estimate { value, margin }| json!({"estimate": value, "margin": margin}))
}

fn diagnoses(it: Diagnoses) -> Value {
    let grades = |it: Grades| json!({"right": it.right, "wrong": it.wrong, "inconclusive": it.inconclusive});
    json!({"none": it.no_warning, "at_first": grades(it.at_first), "in_the_end": grades(it.in_the_end)})
}
