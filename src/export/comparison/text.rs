//! The tables of a comparison, for the terminal.

use console::style;

use super::{own_figure, reward, verdict_in_words};
use crate::export::replay::shadow;
use crate::export::text::{badge, figure, grouped, indented, percent, signed, span, table, under};
use crate::stats::Mean;
use crate::suite::{Comparison, Competitor};
use crate::words::tame;

const CURVE_COLUMNS: usize = 8;

pub(super) fn scores(comparison: &Comparison, margin: Option<f64>) -> Vec<String> {
    let row = |competitor: &Competitor| {
        let lead = competitor.lead.unwrap_or_default();
        let gate = margin.and_then(|margin| comparison.gate(competitor, margin));
        vec![
            tame(&competitor.name),
            own_figure(comparison, competitor).1,
            lead.estimate.map(signed).unwrap_or_default(),
            lead.interval.map(span).unwrap_or_default(),
            competitor.cycles_per_second().map(grouped).unwrap_or_default(),
            format!(
                "{} {}",
                verdict_in_words(comparison, competitor),
                gate.map(|it| badge(it.verdict())).unwrap_or_default()
            ),
        ]
    };
    let (measure, _) = own_figure(comparison, &comparison.competitors[0]);
    under(
        &["learner", measure, "difference", "95% interval", "cycles/s", ""],
        comparison.competitors.iter().map(row).collect(),
    )
}

pub(super) fn beside_production(competitor: &Competitor) -> Vec<String> {
    let facts = shadow(&competitor.tally);
    let title = style(format!("{}, beside what production served", tame(&competitor.name))).bold();
    let title = (!facts.is_empty()).then(|| title.to_string());
    title.into_iter().chain(indented(facts.into_iter().map(|(_, line)| line))).collect()
}

/// What was possible in simulated homes, and what each learner did to those who react.
pub(super) fn residents(comparison: &Comparison) -> Vec<String> {
    let base = &comparison.competitors[0].tally;
    let Some(best) = base.best.get() else { return Vec::new() };
    let (react, give_thumbs) = (base.engagement.reacting > 0, base.acceptance_leads());
    if !react && !give_thumbs {
        return vec![format!("The best possible score is {best:.3}.")];
    }
    let columns = if react { 6 } else { 3 };
    let header = ["learner", "acceptance, 95%", "best possible", "engagement", "abandonment", "habituation"];
    let row = |competitor: &Competitor| {
        let it = competitor.tally.engagement;
        let shares = [it.share(), it.abandonment(), it.habituation()].map(percent);
        [tame(&competitor.name), reward(competitor), figure(competitor.tally.best.get())]
            .into_iter()
            .chain(shares)
            .take(columns)
            .collect::<Vec<_>>()
    };
    let caveat = "These residents react, so each learner is scored on the requests that it kept. Homes count in a difference as they do for the baseline.";
    let mut lines = under(&header[..columns], comparison.competitors.iter().map(row).collect());
    lines.extend(react.then(|| style(caveat).dim().to_string()));
    lines
}

/// Quality over periods that double in length, since most of the learning is at the start.
pub(super) fn curves(comparison: &Comparison) -> Vec<String> {
    let base = &comparison.competitors[0].tally.curve;
    let mut ends: Vec<usize> =
        (0..CURVE_COLUMNS).rev().map(|halvings| base.steps.len() >> halvings).collect();
    ends.insert(0, 0);
    ends.dedup();
    let header = ends[1..].iter().map(|&end| grouped(end as f64 * base.step_length() as f64));
    let header =
        [format!("up to {}", base.unit())].into_iter().chain(header).map(|it| style(it).bold().to_string());
    let rows = comparison.competitors.iter().map(|competitor| {
        let period = |ends: &[usize]| {
            competitor.tally.curve.steps.iter().take(ends[1]).skip(ends[0]).copied().sum::<Mean>()
        };
        [tame(&competitor.name)]
            .into_iter()
            .chain(ends.windows(2).map(|ends| figure(period(ends).get())))
            .collect()
    });
    table([header.collect::<Vec<_>>()].into_iter().chain(rows))
}

pub(super) fn scenarios(comparison: &Comparison) -> Vec<String> {
    let competitors = &comparison.competitors;
    let header = ["scenario"]
        .into_iter()
        .chain(competitors.iter().map(|it| &*it.name))
        .map(|it| style(tame(it)).bold().to_string());
    let rows = competitors[0].scenarios.iter().enumerate().map(|(at, (name, _))| {
        [tame(name)]
            .into_iter()
            .chain(competitors.iter().map(|it| figure(it.scenarios[at].1.get())))
            .collect()
    });
    table([header.collect::<Vec<_>>()].into_iter().chain(rows))
}
