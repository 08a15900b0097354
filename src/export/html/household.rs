//! The part of a report that tells a household about its automations.

use maud::{Html, html};

use super::chart::{Chart, Series};
use super::incidents::AlertCard;
use super::{section, table};
use crate::export::household;
use crate::logs::{ActCounts, AutomationRecord};
use crate::results::Replayed;

/// Nothing, if none acted.
pub(super) fn automations(replayed: &Replayed) -> Html {
    let Some((home, in_all)) = replayed.household.as_ref().and_then(|it| Some((it, household::in_all(it)?)))
    else {
        return html! {};
    };
    let rows = household::rows(home).into_iter().map(|row| row.iter().map(|cell| html! { (cell) }).collect());
    let all = home.together();
    let body = html! {
        p { (in_all) "." }
        div.automations { (table(&["Automation", "Acts", "Overridden", "How", "By", "When", "Last", "Trend"], rows)) }
        p.soft {
            "An act is undone if a person switches the device back, replaced if they also turn on another like it in the room, "
            "and adjusted if they only set it otherwise."
        }
        @for event in &replayed.automation_events {
            @if let Some(alert) = event.what.opened_alert() {
                article { (AlertCard { alert, home: None, losses: None, is_dated: true }.show()) }
            }
        }
        @if all.total().overridden > 0 { div.columns { (by_day(&all)) (by_hour(&all)) } }
    };
    section("Automations", body)
}

fn by_day(all: &AutomationRecord) -> Html {
    let Some((&first, &last)) = all.days.keys().next().zip(all.days.keys().last()) else { return html! {} };
    let days: Vec<_> = (first..=last).map(|day| all.days.get(&day).copied().unwrap_or_default()).collect();
    Chart { first_day: Some(first), ..bars("day", &days) }.figure(html! { "Acts on each day." })
}

fn by_hour(all: &AutomationRecord) -> Html {
    bars("hour", &all.hours).figure(html! { "Acts in each hour of the day." })
}

fn bars(unit: &'static str, counts: &[ActCounts]) -> Chart {
    let stood = Series::new("stood", counts.iter().map(|it| Some((it.acts - it.overridden) as f64)));
    let overridden = Series::new("overridden", counts.iter().map(|it| Some(it.overridden as f64)));
    Chart {
        unit,
        x: (0..counts.len()).map(|at| at as f64).collect(),
        series: vec![stood, Series { colour: Some("fail"), ..overridden }],
        bars: true,
        ..Chart::default()
    }
}
