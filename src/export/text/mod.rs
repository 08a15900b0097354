//! Results for the terminal: the verdict first, and every estimate with its spread.

mod chart;
mod events;
mod summary;
mod verdicts;

use console::{Alignment, measure_text_width, pad_str, style};

pub(crate) use self::events::news;
pub(crate) use self::summary::{facts, state, summary};
pub(crate) use self::verdicts::{count_verdicts, diagnosis, evidence, marks, score, test_result};
use crate::engine::Verdict;
use crate::results::Showing;
use crate::stats::Mean;
use crate::words::tame;

/// Headings, each with a line of text.
pub(crate) type Facts = Vec<(&'static str, String)>;

pub(crate) fn badge(verdict: Verdict) -> String {
    match verdict {
        Verdict::Pass => style("PASS").green(),
        Verdict::Fail => style("FAIL").red(),
        Verdict::Inconclusive => style("INCONCLUSIVE").yellow(),
    }
    .bold()
    .to_string()
}

/// Lines with the cells of `rows` in columns. Columns of figures are set to the right.
pub(crate) fn table(rows: impl IntoIterator<Item = impl AsRef<[String]>>) -> Vec<String> {
    align(&Vec::from_iter(rows.into_iter().map(|row| row.as_ref().to_vec())))
}

fn align(rows: &[Vec<String>]) -> Vec<String> {
    let column = |at: usize| rows.iter().filter_map(move |row| row.get(at));
    let is_figure = |cell: &String| {
        cell.chars().all(|c| c.is_ascii_digit() || ".,%+-±· ".contains(c)) && cell.matches('-').count() < 2
    };
    let layout = |at| {
        let alignment = if rows.len() > 1 && column(at).skip(1).all(is_figure) {
            Alignment::Right
        } else {
            Alignment::Left
        };
        (column(at).map(|cell| measure_text_width(cell)).max().unwrap_or(0), alignment)
    };
    let layouts: Vec<_> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(layout).collect();
    let line = |row: &Vec<String>| {
        let cells: Vec<_> = row
            .iter()
            .zip(&layouts)
            .map(|(cell, &(width, alignment))| pad_str(cell, width, alignment, None))
            .collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// The same under a `header` in bold. Nothing, if there are no rows.
pub(crate) fn under(header: &[&str], rows: Vec<impl AsRef<[String]>>) -> Vec<String> {
    let header = (!rows.is_empty()).then(|| header.iter().map(|it| style(it).bold().to_string()).collect());
    table(header.into_iter().chain(rows.iter().map(|row| row.as_ref().to_vec())))
}

pub(crate) fn indented(lines: impl IntoIterator<Item = String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| if line.is_empty() { line } else { format!("  {line}") })
}

/// A table of headings in bold, each with its text.
pub(crate) fn headed<'a>(rows: impl IntoIterator<Item = (&'a str, String)>) -> Vec<String> {
    table(rows.into_iter().map(|(heading, text)| [style(heading).bold().to_string(), text]))
}

/// A home by its name if it has one, and otherwise by its number.
pub(crate) fn home(number: u64, name: &Option<String>) -> String {
    name.as_deref().map_or_else(|| format!("home {number}"), tame)
}

/// A mean of scores, with its 95% margin.
pub(crate) fn estimate(mean: Mean) -> String {
    match (mean.get(), mean.margin()) {
        // From a few values, the margin reaches past what any score can be.
        (Some(value), Some(margin)) if margin > value.max(1.0 - value) => {
            format!("{value:.3}, from too few to tell")
        }
        (Some(mean), Some(margin)) => format!("{mean:.3} ± {margin:.3}"),
        (mean, _) => figure(mean),
    }
}

pub(crate) fn figure(value: Option<f64>) -> String {
    value.map_or("-".to_owned(), |value| format!("{value:.3}"))
}

/// The same for a figure that may be as small as a rate of clicks.
pub(crate) fn share(value: Option<f64>) -> String {
    value
        .filter(|it| *it != 0.0 && it.abs() < 0.1)
        .map_or_else(|| figure(value), |value| format!("{value:.4}"))
}

pub(crate) fn percent(share: Option<f64>) -> String {
    share.map_or("-".to_owned(), |share| format!("{:.0}%", 100.0 * share))
}

/// A whole number with its thousands marked.
pub(crate) fn grouped(number: f64) -> String {
    indicatif::HumanCount(number.round() as u64).to_string()
}

pub(crate) fn plural(count: u64, noun: &str) -> String {
    let ending = match (count, noun.ends_with('s')) {
        (1, _) => "",
        (_, true) => "es",
        (_, false) => "s",
    };
    format!("{} {noun}{ending}", grouped(count as f64))
}

pub(crate) fn duration(seconds: f64) -> String {
    format!("{:.1?}", std::time::Duration::from_secs_f64(seconds))
}

/// What the interval of a paired difference shows.
pub(crate) fn reading(interval: Option<[f64; 2]>) -> &'static str {
    match Showing::of(interval) {
        Showing::Ahead => "better",
        Showing::Behind => "worse",
        Showing::Level if interval.is_none() => "too little to tell",
        Showing::Level => "no difference shown",
    }
}

pub(crate) fn span([low, high]: [f64; 2]) -> String {
    format!("{} to {}", signed(low), signed(high))
}

/// A difference, with one more digit if it is as small as those between rates of clicks.
pub(crate) fn signed(difference: f64) -> String {
    let digits = if difference != 0.0 && difference.abs() < 0.005 { 4 } else { 3 };
    format!("{:+.digits$}", difference + 0.0)
}
