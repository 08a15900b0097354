//! The live view's lists of all homes and of all warnings, a page at a time.

use std::cmp::Reverse;

use maud::{Html, html};

use super::incidents::{AlertCard, left_out};
use super::live::Choices;
use super::section;
use crate::export::text::{grouped, home, share};
use crate::monitor::Severity;
use crate::results::{ListedHome, Presence, RosterView, RunStatus};

const HOMES_A_PAGE: usize = 24;
const WARNINGS_A_PAGE: usize = 10;

/// Those with warnings come first.
pub(super) fn homes(roster: &RosterView, choices: &Choices, shown: Option<u64>) -> Html {
    let sought = choices.find.trim().to_lowercase();
    let is_sought =
        |it: &&ListedHome| sought.is_empty() || home(it.id, &it.name).to_lowercase().contains(&sought);
    let mut homes: Vec<&ListedHome> = roster.homes.iter().map(AsRef::as_ref).filter(is_sought).collect();
    homes.sort_by_key(|it| {
        (Reverse(it.warnings > 0), it.presence != Presence::Running, it.name.as_deref(), it.id)
    });
    let (page, pager) = one_page(&homes, HOMES_A_PAGE, choices.homes, "homes");
    let body = html! {
        div.pager { input #find type="search" placeholder="Find a home" aria-label="Find a home"; (pager) }
        nav.homes aria-label="Homes" {
            @for it in page {
                a id={ "pick-" (it.id) } href={ "#" (it.id) } aria-current=[(Some(it.id) == shown).then_some("true")] {
                    b { (home(it.id, &it.name)) }
                    span.soft { (share(it.score)) ", " (presence(it.presence)) }
                    span.warning {
                        @if it.warnings > 0 { "⚠ " (it.warnings) @if it.has_a_warning_open { ", open" } }
                    }
                }
            }
        }
    };
    section("Homes", body)
}

pub(super) fn warnings(roster: &RosterView, status: &RunStatus, choices: &Choices) -> Html {
    let (page, pager) = one_page(&roster.warnings, WARNINGS_A_PAGE, choices.warnings, "warnings");
    let all = status.totals.tally.alert_count(Severity::Warning);
    let body = html! {
        @if all == 0 { p.soft { "None." } } @else { div.pager { (pager) } }
        @for it in page {
            @let home = Some(html! { a href={ "#" (it.home) } { (home(it.home, &it.home_name)) } });
            article id={ "warning-" (it.home) "-" (it.alert.id) } {
                (AlertCard { alert: &it.alert, home, losses: None, is_dated: status.live.is_some() }.show())
            }
        }
        (left_out(all, roster.warnings.len(), "warning"))
    };
    section("Warnings in all homes, the latest first", body)
}

fn presence(presence: Presence) -> &'static str {
    match presence {
        Presence::Running => "running",
        Presence::Finished => "finished",
        Presence::OnDisk => "on disk",
    }
}

/// The page that was `asked` for or else the last, and the buttons that turn it.
fn one_page<'a, T>(all: &'a [T], size: usize, asked: usize, list: &str) -> (&'a [T], Html) {
    let last = all.len().saturating_sub(1) / size;
    let page = asked.min(last);
    let shown = page * size..all.len().min((page + 1) * size);
    let pager = html! {
        span.soft {
            @if all.is_empty() { "none" } @else { (shown.start + 1) " to " (shown.end) " of " (grouped(all.len() as f64)) }
        }
        @if last > 0 {
            button name=(list) value=(page.saturating_sub(1)) disabled[page == 0] aria-label={ "Previous " (list) } { "Previous" }
            button name=(list) value=(page + 1) disabled[page == last] aria-label={ "Next " (list) } { "Next" }
        }
    };
    (&all[shown], pager)
}
