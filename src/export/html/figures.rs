//! The charts and tables that the report and the live view share.

use maud::{Html, html};

use super::chart::{Chart, Series, interval};
use super::day_labels::DayLabels;
use super::{prose, row, section, table};
use crate::assembly::Name;
use crate::engine::{Engagement, Event, Happening, Tally};
use crate::export::text::{self, duration, estimate, percent, share};
use crate::export::{engagement, replay};
use crate::monitor::GroupCounts;
use crate::results::{History, Latencies, Latency, RankedHome, Totals};
use crate::stats::Mean;
use crate::words::Word;

pub(super) fn shadow(tally: &Tally) -> Html {
    section(
        "In the shadow of production",
        html! { @for (_, text) in replay::shadow(tally) { p { (prose(&text)) } } },
    )
}

pub(super) fn quality(tally: &Tally, story: &[Event], day_labels: DayLabels) -> Html {
    let (chart, what) = quality_chart(tally, story, day_labels);
    section(&format!("{what} over time"), chart)
}

/// The chart, and what it is of.
pub(super) fn quality_chart(tally: &Tally, story: &[Event], day_labels: DayLabels) -> (Html, &'static str) {
    let is_of_acceptance = tally.has_only_acceptance();
    // Only in a simulation do the two have the same steps.
    let shows_acceptance = is_of_acceptance || tally.acceptance_leads() && tally.best.count > 0.0;
    let curves = [
        (!is_of_acceptance).then_some(("quality", &tally.curve)),
        shows_acceptance.then_some(("acceptance", &tally.acceptance_curve)),
        (tally.engagement.requests < tally.engagement.wishes)
            .then_some(("engagement", &tally.engagement_curve)),
    ];
    let curves = Vec::from_iter(curves.into_iter().flatten());
    let (mut chart, leading) = (Chart::of_curves(&curves), curves[0].1);
    chart.set_apart_thin_steps(leading);
    // Far below the learner they would be off the chart, whose axis goes by the learner.
    let lowest = chart.series[0].values.iter().flatten().copied().fold(1.0, f64::min);
    let rules =
        tally.rules_curve.steps.iter().copied().sum::<Mean>().get().filter(|_| tally.has_a_baseline());
    if !is_of_acceptance && rules.is_some_and(|rules| rules > lowest) {
        chart.add_reference("fixed rules", &tally.rules_curve, "soft");
    }
    if tally.best_possible().is_some_and(|best| best < 1.0) {
        chart.add_reference("best possible", &tally.best_curve, "pass");
    }
    let place = |event: &Event| {
        if leading.is_by_day { event.at.day.unwrap_or(0).into() } else { event.at.cycle as f64 }
    };
    chart.marks =
        story.iter().filter_map(|event| Some((place(event), event.what.landmark()?.as_str()))).collect();
    chart.first_day = day_labels.first_day().filter(|_| leading.is_by_day);
    chart.top = (!is_of_acceptance).then_some(1.0);
    let key = html! {
        @if is_of_acceptance && tally.is_answered_for_production() { "The mean reward of what production served. " }
        @else if is_of_acceptance { "The mean reward of what was served. " } @else { "What was served, against what was wanted. " }
        @if !chart.thin.is_empty() { "Shaded " (leading.unit()) "s have too few cycles to say much. " }
        @if !chart.marks.is_empty() { span.planted { "●\u{a0}planted " } span.amber { "●\u{a0}" } span.warning { "alert " } span.rollback { "●\u{a0}rollback" } }
    };
    (chart.figure(key), if is_of_acceptance { "Acceptance" } else { "Quality" })
}

/// Nothing, unless someone reacts.
pub(super) fn residents(tally: &Tally, story: &[Event]) -> Html {
    if tally.engagement.reacting == 0 {
        return html! {};
    }
    let row = |(group, it): (&str, Engagement)| {
        row![group, it.residents, percent(it.share()), it.stopped, it.away, percent(it.habituation())]
    };
    let groups = engagement::groups(tally).into_iter().map(|(group, it)| (group.as_str(), it));
    let rows = [("everyone", tally.engagement)].into_iter().chain(groups).map(row);
    let body = html! {
        (table(&["Group", "Residents", "Engagement", "Stopped using it", "Still away", "Habituation"], rows))
        p.soft {
            "Engagement is the share of wishes that were asked for, and quality counts only those. "
            "Habituation is the share of requests that were for what a resident had grown used to."
        }
        @for event in story {
            @if let Happening::Reacted { who, reaction } = event.what { p { b { (event.at) } ": " (engagement::sentence(who, reaction)) } }
        }
    };
    section("Residents", body)
}

pub(super) fn days(history: &History) -> impl Iterator<Item = f64> {
    (0..history.points.len() as u64).map(|at| (at * history.step_days()) as f64)
}

pub(super) fn drift(history: &History, day_labels: DayLabels) -> Html {
    let mut fields: Vec<_> =
        history.points.iter().flat_map(|point| point.gauges.readings.drift.keys()).collect();
    fields.sort_by_key(|field| field.as_str());
    fields.dedup();
    let series = |field| {
        Series::new(field, history.points.iter().map(|point| point.gauges.readings.drift.get(field)?.1.get()))
    };
    let chart = Chart {
        unit: "day",
        x: days(history).collect(),
        series: fields.into_iter().map(series).collect(),
        top: Some(1.25),
        first_day: day_labels.first_day(),
        ..Chart::default()
    };
    section("Feature drift", chart.figure(html! { "Evidence that a field has shifted, as the mean of the homes. In one home, 1 raises an alert." }))
}

pub(super) fn groups(tally: &Tally) -> Html {
    let mut groups: Vec<_> = tally.observed.groups.iter().collect();
    groups.sort_by_key(|(group, _)| group.as_str());
    let by_acceptance = tally.observed.acceptance_leads();
    let intervals = || groups.iter().filter_map(|(_, it)| it.score(by_acceptance)?.share_interval());
    let lowest = intervals().map(|[low, _]| low).fold(1.0, f64::min);
    let highest = if by_acceptance { intervals().map(|[_, high]| high).fold(0.0, f64::max) } else { 1.0 };
    let room = 0.1 * (highest - lowest);
    let row = |&(group, counts): &(&Name, &GroupCounts)| match counts.score(by_acceptance) {
        Some(it) => row![
            group,
            estimate(it),
            interval(it.get(), it.share_interval(), [lowest - room, (highest + room).min(1.0)]),
            percent(Some(counts.corrections / counts.judged()))
        ],
        None => row![group, "too few", "", ""],
    };
    let [measure, objections] = if by_acceptance {
        ["Acceptance", "Less than accepted"]
    } else {
        ["Quality by feedback", "Corrected"]
    };
    let table = table(&["Group", measure, "95% interval", objections], groups.iter().map(row));
    section("Groups", html! { @if !groups.is_empty() { div.groups { (table) } } })
}

pub(super) fn spread(totals: &Totals) -> Html {
    let hundredths = totals.spread.keys().next().map_or(0, |lowest| lowest.saturating_sub(2))..100;
    let homes =
        Series::new("homes", hundredths.clone().map(|at| totals.spread.get(&at).map(|&it| it as f64)));
    let x = hundredths.map(|at| (f64::from(at) + 0.5) / 100.0).collect();
    let unit = if totals.tally.has_only_acceptance() { "acceptance" } else { "quality" };
    let chart = Chart { unit, x, series: vec![homes], bars: true, ..Chart::default() };
    section("The fleet's spread", chart.figure(html! { "How many homes had each " (unit) "." }))
}

pub(super) fn worst(homes: &[RankedHome]) -> Html {
    let measure = match homes.iter().filter(|it| it.acceptance.is_some()).count() {
        0 => "Quality",
        some if some == homes.len() => "Acceptance",
        _ => "Quality, or else acceptance",
    };
    let rows = homes.iter().map(|it| row![text::home(it.home, &it.home_name), share(Some(it.score()))]);
    section("Worst homes", table(&["Home", measure], rows))
}

pub(super) fn latency(latency: &Latencies) -> Html {
    let row = |(name, it): (&str, &Latency)| {
        let [a, b, c, d] =
            [0.5, 0.9, 0.99, 0.999].map(|share| it.quantile(share).map_or("-".to_owned(), duration));
        row![name, a, b, c, d]
    };
    section(
        "Latency",
        table(
            &["Call", "Median", "90%", "99%", "99.9%"],
            latency.by_call().into_iter().filter(|(_, it)| it.count() > 0).map(row),
        ),
    )
}
