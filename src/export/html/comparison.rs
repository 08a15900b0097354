//! The report of `compare`.

use std::path::Path;

use maud::html;

use super::chart::{Chart, interval};
use super::{badge, headline, page, prose, row, section, table};
use crate::engine::Verdict;
use crate::export::comparison::{ESTIMATORS, estimators, notes, own_figure, pairs, verdict_in_words, winner};
use crate::export::replay;
use crate::export::text::{self, figure, grouped, plural};
use crate::suite::{Comparison, Competitor, Measure};
use crate::words::Word;

pub(crate) fn comparison(
    comparison: &Comparison,
    input: &Path,
    margin: Option<f64>,
    verdict: Verdict,
) -> String {
    let competitors = &comparison.competitors;
    let ends = competitors.iter().filter_map(|it| it.lead?.interval).flatten();
    let reach = ends.map(f64::abs).fold(0.01, f64::max);
    let row = |it: &Competitor| {
        let lead = it.lead.unwrap_or_default();
        let gate = html! { @if let Some(gate) = margin.and_then(|margin| comparison.gate(it, margin)) { (badge(gate.verdict())) } };
        row![
            it.name,
            own_figure(comparison, it).1,
            lead.estimate.map(text::signed).unwrap_or_default(),
            lead.interval.map(text::span).unwrap_or_default(),
            interval(lead.estimate, lead.interval, [-reach, reach]),
            it.cycles_per_second().map(grouped).unwrap_or_default(),
            verdict_in_words(comparison, it),
            gate
        ]
    };
    let header = [
        "Learner",
        &capitalised(own_figure(comparison, &competitors[0]).0),
        "Difference",
        "95% interval",
        "",
        "Cycles a second",
        "",
        "",
    ];
    let estimates =
        estimators(comparison).into_iter().map(|row| row.iter().map(|cell| html! { (cell) }).collect());
    let curves: Vec<_> = competitors.iter().map(|it| (&*it.name, &it.tally.curve)).collect();
    let scenarios = competitors[0].scenarios.iter().enumerate().map(|(at, (name, _))| {
        [row![name], competitors.iter().flat_map(|it| row![figure(it.scenarios[at].1.get())]).collect()]
            .concat()
    });
    let (title, names) = (
        format!("{} on {}", plural(competitors.len() as u64, "learner"), input.display()),
        curves.iter().map(|it| it.0),
    );
    let facts = format!(
        "paired over {}{}",
        pairs(comparison),
        margin.map(|it| format!(", with a margin of {it}")).unwrap_or_default()
    );
    let body = html! {
        (headline(if margin.is_some() { verdict.as_str() } else { "done" }, &title, &facts))
        (section("Scores", html! {
            p.answer { (prose(&winner(comparison))) }
            (table(&header, competitors.iter().map(row)))
            @for note in notes(comparison, margin) { p { (prose(&note)) } }
        }))
        (section("From the logged probabilities", table(&ESTIMATORS.map(capitalised).each_ref().map(String::as_str), estimates)))
        @if comparison.measure == Measure::Jaccard {
            @for it in competitors { (section(&format!("{}, beside what production served", it.name), html! { @for (_, text) in replay::shadow(&it.tally) { p { (prose(&text)) } } })) }
            (section("Learning curves", Chart::of_curves(&curves).figure(html! { "Quality on the same situations." })))
        }
        (section("Scenarios", table(&["Scenario"].into_iter().chain(names).collect::<Vec<_>>(), scenarios)))
    };
    page(&title, &body, "")
}

fn capitalised(heading: &str) -> String {
    heading[..1].to_uppercase() + &heading[1..]
}
