//! Results as self-contained web pages. Markup is built with `maud`, which keeps every name as text.

mod chart;
mod comparison;
mod day_labels;
mod diagram;
mod figures;
mod house;
mod household;
mod incidents;
mod live;
mod overview;
mod roster;
mod run;
mod suite;

use maud::{DOCTYPE, Html, html};

pub(crate) use self::comparison::comparison;
pub(crate) use self::live::{Choices, Conclusion, live};
pub(crate) use self::run::run;
pub(crate) use self::suite::{story_of, tests, wanted_against_proposed};

pub(crate) const STYLE: &str =
    concat!(include_str!("assets/uplot/uPlot.min.css"), include_str!("assets/style.css"));
/// It defines the element that draws a chart.
pub(crate) const CHARTS: &str =
    concat!(include_str!("assets/uplot/uPlot.iife.min.js"), include_str!("assets/charts.js"));

/// A whole page around `body`. It needs no other file, and may fetch nothing but from its own server.
pub(crate) fn page(title: &str, body: &Html, script: &'static str) -> String {
    const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; connect-src 'self'; img-src data:";
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (title) " · Dollhouse" }
                style { (Html::from_already_escaped_const(STYLE)) }
            }
            body {
                main { (body) }
                @for script in [CHARTS, script] { script { (Html::from_already_escaped_const(script)) } }
            }
        }
    };
    page.into_string()
}

/// A word, coloured by what it is: a verdict, a severity or a state.
fn badge(word: impl std::fmt::Display) -> Html {
    html! { span class={ "badge " (word.to_string().replace(' ', "-")) } { (word) } }
}

fn headline(verdict: impl std::fmt::Display, title: &str, facts: &str) -> Html {
    html! { header.verdict { (badge(verdict)) h1 { (title) } p.soft { (facts) } } }
}

fn tiles(tiles: &[(&str, String)]) -> Html {
    html! { div.tiles { @for (name, value) in tiles { div.tile { b { (value) } span { (name) } } } } }
}

/// Text that was written for a terminal, with what it has between backticks as code.
fn prose(text: &str) -> Html {
    let parts: Vec<&str> = text.split('`').collect();
    html! {
        @if parts.len().is_multiple_of(2) { (text) } @else {
            @for (at, part) in parts.into_iter().enumerate() { @if at % 2 == 1 { code { (part) } } @else { (part) } }
        }
    }
}

/// One click selects it, and it wraps between its words and not at their hyphens.
fn command(line: &str) -> Html {
    html! { code.command { @for (at, word) in line.split(' ').enumerate() { @if at > 0 { " " } span { (word) } } } }
}

/// The first few `entries`, and all the others in a fold.
fn fold_the_rest(id: &str, entries: &[Html], few: usize) -> Html {
    let (first, rest) = entries.split_at(entries.len().min(few));
    html! {
        @for it in first { (it) }
        @if !rest.is_empty() { details id=(id) { summary { (rest.len()) " more" } @for it in rest { (it) } } }
    }
}

/// Nothing, if there is nothing in it.
fn section(title: &str, body: Html) -> Html {
    let body = body.into_string();
    html! { @if !body.is_empty() { section { h2 { (title) } (Html::from_already_escaped(body)) } } }
}

/// Nothing, if there are no rows.
fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<Html>>) -> Html {
    table_of(header, &Vec::from_iter(rows))
}

fn table_of(header: &[&str], rows: &[Vec<Html>]) -> Html {
    html! {
        @if !rows.is_empty() {
            div.scroll { table {
                thead { tr { @for name in header { th scope="col" { (name) } } } }
                tbody { @for row in rows { tr { @for cell in row { td { (cell) } } } } }
            } }
        }
    }
}

/// Writes a row of a table from anything that can be shown.
macro_rules! row {
    ($($cell:expr),+ $(,)?) => { vec![$(maud::html! { ($cell) }),+] };
}
use row;
