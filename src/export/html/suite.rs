//! The report of `test`.

use maud::{Html, html};

use super::chart::{Chart, Series};
use super::day_labels::DayLabels;
use super::diagram::Diagram;
use super::overview::expectations;
use super::{badge, figures, headline, incidents, page, row, section, table, tiles};
use crate::assembly::Assembly;
use crate::engine::Verdict;
use crate::export::text::{self, figure};
use crate::results::{Summary, Totals};
use crate::suite::{Details, Marks, Miss, TestResult};

pub(crate) fn tests(results: &[TestResult], learner: &str) -> String {
    let (title, marks) = (text::count_verdicts(results), Marks::of_all(results));
    let verdict = results.iter().map(|it| it.verdict).max().unwrap_or(Verdict::Inconclusive);
    let rows = results.iter().map(|it| row![badge(it.verdict), it.name, text::score(it)]);
    let body = html! {
        (headline(verdict, &title, &format!("learner {learner}")))
        (tiles(&[("link precision", figure(marks.links.precision())), ("link recall", figure(marks.links.recall())), ("F1", figure(marks.links.f1()))]))
        (section("Scenarios", table(&["Verdict", "Scenario", "Score"], rows)))
        @for result in results.iter().filter(|it| it.verdict != Verdict::Pass) { (failure(result)) }
        (confusion(&marks))
        (confidence(&marks))
    };
    page(&title, &body, "")
}

fn failure(result: &TestResult) -> Html {
    let again = html! { p.soft { "Repeat it with " code { (result.command) } } };
    match &result.details {
        Details::Cycles { marks, misses, .. } => section(
            &result.name,
            html! {
                @if misses.is_empty() { p { (text::score(result)) } p { (text::diagnosis(result)[0]) } }
                @for it in misses { article {
                    h3 { "Cycle " (it.cycle.0) }
                    (wanted_against_proposed(it, marks.score.count))
                    @if let Some(((cycle, _), gain)) = it.blame { p { "Most to blame is cycle " (cycle) ": without it this cycle scores " (format!("{gain:.2}")) " higher." } }
                } }
                (again)
            },
        ),
        Details::Timeline(summary) => {
            let story = if summary.totals.homes == 1 { &summary.totals.story[..] } else { &[] };
            html! { (section(&result.name, html! { (expectations(&summary.totals.outcomes)) (again) })) (figures::quality(&summary.totals.tally, story, DayLabels::default())) }
        }
    }
}

/// A timeline's quality curve, and its incidents.
pub(crate) fn story_of(summary: &Summary) -> [Html; 2] {
    let Totals { tally, homes, story, losses_by_warning, .. } = &summary.totals;
    let day_labels = DayLabels::default();
    if *homes == 1 {
        let incidents = incidents::of_a_home(story, tally, losses_by_warning, day_labels);
        [figures::quality_chart(tally, story, day_labels).0, incidents]
    } else {
        [figures::quality_chart(tally, &[], day_labels).0, html! {}]
    }
}

pub(crate) fn wanted_against_proposed(miss: &Miss, repeats: f64) -> Html {
    const SHOWN: usize = 3;
    let against = |proposed: &Assembly| {
        let (wanted, mut diagram) = (miss.wanted.nearest(proposed), Diagram::default());
        for &link in wanted.iter().flat_map(|it| it.links()) {
            diagram.link(link, if proposed.contains(link) { "pass" } else { "missing" });
        }
        let extra = proposed.links().iter().filter(|&&link| wanted.is_none_or(|it| !it.contains(link)));
        for &link in extra {
            diagram.link(link, if wanted.is_some() { "extra" } else { "soft" });
        }
        diagram.draw()
    };
    html! {
        p { "Wanted: " (miss.wanted) }
        div.columns { @for (proposed, times) in miss.proposed.iter().take(SHOWN) {
            figure { (against(proposed)) figcaption { "Proposed in " (times) " of " (repeats) " repeats: " (proposed) } }
        } }
        p.soft { span.pass { "━ right " } span.missing { "┅ wanted, not proposed " } span.extra { "━ proposed, not wanted" } }
    }
}

fn confusion(marks: &Marks) -> Html {
    const MAX_COLUMNS: usize = 24;
    let providers = marks.providers(MAX_COLUMNS);
    let count = |wanted, proposed| marks.confusion.get(&(wanted, proposed)).copied().unwrap_or(0);
    section(
        "Wanted against proposed",
        html! {
            @if !providers.is_empty() {
                div.scroll { table.matrix {
                    thead { tr { th { "wanted \\ proposed" } @for number in 1..=providers.len() { th scope="col" { (number) } } } }
                    @for (&wanted, number) in providers.iter().zip(1..) {
                        @let all = providers.iter().map(|&proposed| count(wanted, proposed)).sum::<u64>().max(1);
                        tr {
                            th scope="row" { (number) " " (wanted.unwrap_or("(unbound)")) }
                            @for &proposed in &providers {
                                @let times = count(wanted, proposed);
                                td.same[wanted == proposed] style={ "--share:" ((45 * times).div_ceil(all)) "%" } { @if times > 0 { (times) } }
                            }
                        }
                    }
                } }
            }
        },
    )
}

fn confidence(marks: &Marks) -> Html {
    let series = [("right", 1, "pass"), ("wrong", 0, "fail")].map(|(name, at, colour)| Series {
        colour: Some(colour),
        ..Series::new(name, marks.confidence.iter().map(|bin| Some(bin[at] as f64)))
    });
    let x = (0..10).map(|tenth| f64::from(2 * tenth + 1) / 20.0).collect();
    let chart = Chart { unit: "confidence", x, series: series.into(), bars: true, ..Chart::default() };
    let is_stated = marks.confidence.as_flattened().iter().any(|&count| count > 0);
    section(
        "Confidence",
        if is_stated {
            chart.figure(html! { "Proposals, by the confidence that came with them." })
        } else {
            html! { p.soft { "This learner states none." } }
        },
    )
}
