//! How a learner stands against its baseline, for people and for programs.

use serde_json::{Value, json};

use super::text::percent;
use crate::engine::Verdict;
use crate::results::{Showing, Standing, Stretch};

fn baseline(standing: &Standing) -> String {
    match standing.baseline.as_str() {
        "rules" => "the fixed rules".to_owned(),
        name => format!("the best baseline, `{name}`"),
    }
}

/// As in "ahead of the fixed rules, and 80% of the way from there to the best possible".
pub(super) fn sentence(standing: &Standing) -> String {
    let (whole, rival) = (standing.whole, baseline(standing));
    let overall = match whole.showing() {
        Showing::Behind => format!("behind {rival}"),
        Showing::Level if whole.lead.is_none() => format!("too short a run to set against {rival}"),
        Showing::Level => format!("not shown to differ from {rival}"),
        Showing::Ahead => format!("ahead of {rival}"),
    };
    let late = standing.last_quarter.map(Stretch::showing).filter(|&late| late != whole.showing());
    let rest = match (late, whole.showing(), whole.progress()) {
        (Some(Showing::Behind), ..) => " over all, but behind in the last quarter".to_owned(),
        (Some(Showing::Level), ..) => " over all, but not shown to differ in the last quarter".to_owned(),
        (Some(Showing::Ahead), ..) => " over all, but ahead in the last quarter".to_owned(),
        (None, Showing::Ahead, Some(progress)) => {
            let link = if whole.verdict() == Verdict::Pass { "and" } else { "but only" };
            format!(", {link} {} of the way from there to the best possible", percent(Some(progress)))
        }
        (None, ..) => String::new(),
    };
    overall + &rest
}

pub(super) fn json(standing: &Standing) -> Value {
    let stretch = |it: Stretch| json!({"learner": it.learner, "baseline": it.baseline, "best_possible": it.best, "lead": it.lead, "showing": it.showing()});
    json!({
        "baseline": standing.baseline,
        "whole": stretch(standing.whole),
        "last_quarter": standing.last_quarter.map(stretch),
    })
}
