//! Alerts, with what was planted and where the loss was.

use std::collections::BTreeMap;

use maud::{Html, html};

use super::chart::{Chart, Series};
use super::day_labels::{DayLabels, when};
use super::figures::days;
use super::{badge, command, fold_the_rest, prose, row, section, table};
use crate::engine::{Event, Happening, Losses, Tally};
use crate::export::losses;
use crate::export::text::{self, grouped, plural};
use crate::guard::Alert;
use crate::monitor::Severity;
use crate::results::{Incident, Summary};

const IN_SIGHT: usize = 10;

/// One alert, as it is shown.
pub(super) struct AlertCard<'a> {
    pub(super) alert: &'a Alert,
    /// Which home it is of, where that needs saying.
    pub(super) home: Option<Html>,
    pub(super) losses: Option<&'a Losses>,
    pub(super) is_dated: bool,
}

impl AlertCard<'_> {
    pub(super) fn show(&self) -> Html {
        let (alert, losses) = (self.alert, self.losses.map(losses::greatest).unwrap_or_default());
        let end = alert.resolved.map(|at| format!("resolved on {}", when(at, self.is_dated)));
        html! {
            h3 {
                (badge(alert.severity)) " " @if let Some(home) = &self.home { (home) ", " }
                (when(alert.opened, self.is_dated)) ": " (alert.kind)
            }
            p { (prose(&alert.detail)) }
            p { "Diagnosis: " b { (alert.diagnosis_in_words()) } span.soft { ", " (end.as_deref().unwrap_or("still open")) } }
            @if !losses.is_empty() {
                p.shares { "Loss by " @for (aspect, places) in losses { span { b { (aspect) } " " (places) } " " } }
            }
            @if !alert.actions.is_empty() { ul { @for action in &alert.actions { li { "The guard " (action) "." } } } }
        }
    }
}

/// One home's alerts, and what was planted in it. Its `tally` tells whether the story has them all.
pub(super) fn of_a_home(
    story: &[Event],
    tally: &Tally,
    losses: &BTreeMap<u64, Losses>,
    day_labels: DayLabels,
) -> Html {
    let entry = |event: &Event| match &event.what {
        Happening::Planted { detail, .. } => event.what.landmark().map(|_| {
            html! { article { h3 { (badge("planted")) " " (event.at) ": " (detail) } } }
        }),
        what => what.opened_alert().map(|alert| {
            let entry = AlertCard {
                alert,
                home: None,
                losses: losses.get(&alert.id),
                is_dated: day_labels.0.is_some(),
            };
            html! { article id={ "alert-" (alert.id) } { (entry.show()) } }
        }),
    };
    let (grave, minor): (Vec<&Event>, Vec<&Event>) =
        story.iter().partition(|it| it.what.landmark().is_some());
    let [grave, minor] = [grave, minor].map(|events| Vec::from_iter(events.into_iter().filter_map(entry)));
    let listed = story.iter().filter(|event| event.what.opened_alert().is_some()).count();
    let has_planted = story.iter().any(|event| matches!(event.what, Happening::Planted { .. }));
    let body = html! {
        @if grave.is_empty() { p.soft { "No warning." } }
        (fold_the_rest("later-incidents", &grave, IN_SIGHT))
        @if !minor.is_empty() {
            details #minor-alerts open[!has_planted && minor.len() <= 8] {
                summary { (plural(minor.len() as u64, "alert")) " for information" }
                @for it in minor { (it) }
            }
        }
        (left_out(tally.alert_count(Severity::Info), listed, "alert"))
    };
    section("Incidents", body)
}

pub(super) fn of_a_fleet(summary: &Summary) -> Html {
    let (incidents, history) = (&summary.totals.incidents, &summary.totals.history);
    let is_simulated = summary.job.days().is_some();
    let entry = |(it, rank): (&Incident, usize)| {
        let home = Some(html! { (rank) ". " (text::home(it.home, &it.home_name)) });
        html! {
            article {
                (AlertCard { alert: &it.alert, home, losses: Some(&it.losses), is_dated: !is_simulated }.show())
                @if is_simulated { p.soft { "Run this home alone: " (command(&summary.command(Some(it.home)))) } }
            }
        }
    };
    let unexplained: u64 = incidents.unexplained.values().sum();
    let explained = summary.totals.tally.alert_count(Severity::Warning).saturating_sub(unexplained);
    let list = html! {
        @if incidents.gravest.is_empty() { p.soft { "None." } }
        p { @for (kind, &count) in &incidents.unexplained { b { (grouped(count as f64)) } " " (kind) ". " } }
        (fold_the_rest("lesser-incidents", &Vec::from_iter(incidents.gravest.iter().zip(1..).map(entry)), incidents.worst().len()))
        (left_out(unexplained, incidents.gravest.len(), "incident"))
        @if is_simulated && explained > 0 {
            p.soft { "What was planted explains " (plural(explained, "other warning")) (prose(", which `events.jsonl` has.")) }
        }
    };
    let rises = |count: fn(&Tally) -> u64| {
        history
            .points
            .array_windows()
            .map(move |[previous, next]| Some(count(next).saturating_sub(count(previous)) as f64))
    };
    let warnings = Series::new("warnings", rises(|it| it.alert_count(Severity::Warning)));
    let rollbacks = Series::new("rollbacks", rises(|it| it.rollbacks));
    let series =
        vec![Series { colour: Some("amber"), ..warnings }, Series { colour: Some("fail"), ..rollbacks }];
    let chart =
        Chart { unit: "day", x: days(history).skip(1).collect(), series, bars: true, ..Chart::default() };
    let planted = incidents.planted.iter().map(|(kind, it)| row![kind, it.caught, it.missed]);
    html! {
        (section(if is_simulated { "Incidents that nothing planted explains" } else { "Incidents" }, list))
        div.columns {
            (section("Alerts and rollbacks over time", chart.figure(html! { "In all homes. A bar spans " (plural(history.step_days(), "day")) "." })))
            (section("Planted faults", table(&["Fault", "Caught", "Missed"], planted)))
        }
    }
}

/// Says so, if fewer are `listed` than there were in `all`.
pub(super) fn left_out(all: u64, listed: usize, noun: &str) -> Html {
    html! {
        @if all > listed as u64 {
            p.soft {
                "Listed here are " (grouped(listed as f64)) " of " (plural(all, noun)) ". "
                (prose("The `events.jsonl` that `--out` keeps has the rest."))
            }
        }
    }
}
