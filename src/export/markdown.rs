//! Test results as Markdown, for a pull request.

use super::text;
use crate::engine::Verdict;
use crate::suite::{Marks, TestResult};

pub(crate) fn markdown(results: &[TestResult]) -> String {
    let mut lines = vec![format!("### {}", text::count_verdicts(results)), String::new()];
    lines.extend(["| Verdict | Scenario | Score |".to_owned(), "|---|---|---|".to_owned()]);
    lines.extend(
        results.iter().map(|it| format!("| {} | {} | {} |", it.verdict, escape(&it.name), text::score(it))),
    );
    for result in results.iter().filter(|result| result.verdict != Verdict::Pass) {
        lines.extend([String::new(), format!("#### {}", escape(&result.name)), String::new()]);
        lines.extend(verbatim(&text::diagnosis(result)));
    }
    let tables = text::marks(&Marks::of_all(results));
    if !tables.is_empty() {
        lines.extend(
            ["", "<details><summary>Links, confusion and confidence</summary>", ""].map(str::to_owned),
        );
        lines.extend(verbatim(&tables).chain(["", "</details>"].map(str::to_owned)));
    }
    lines.join("\n") + "\n"
}

/// An indented block, which unlike a fenced one cannot be closed by what it holds.
fn verbatim(lines: &[String]) -> impl Iterator<Item = String> {
    lines.iter().map(|line| format!("    {}", console::strip_ansi_codes(line).replace(char::is_control, " ")))
}

/// Makes a name stay text: no markup, link, mention or table cell can come of it.
fn escape(name: &str) -> String {
    let tame = |c: char| match c {
        '@' => "@\u{200b}".to_owned(),
        '<' => "&lt;".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '>' | '|' | '#' | '!' | '~' | '&' | '$' => format!("\\{c}"),
        c if c.is_control() => " ".to_owned(),
        c => c.to_string(),
    };
    name.chars().map(tame).collect()
}
