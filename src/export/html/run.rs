//! A run's report.

use maud::{Html, html};

use super::day_labels::DayLabels;
use super::household::automations;
use super::{figures, headline, incidents, overview, page, prose, section, table};
use crate::export::{replay, text};
use crate::results::{Replayed, Summary, Totals};

pub(crate) fn run(summary: &Summary) -> String {
    let Totals { tally, homes, story, history, worst_homes, latency, .. } = &summary.totals;
    let (own_story, day_labels) = (if *homes == 1 { &story[..] } else { &[] }, DayLabels::of(summary));
    let body = html! {
        (headline(text::state(summary), &summary.job.title(), &text::facts(summary)))
        (overview::of_a_run(summary))
        (figures::quality(tally, own_story, day_labels))
        (replayed(summary))
        (figures::shadow(tally))
        (figures::residents(tally, own_story))
        @if *homes == 1 {
            (incidents::of_a_home(story, tally, &summary.totals.losses_by_warning, day_labels))
        } @else {
            (incidents::of_a_fleet(summary))
        }
        (figures::drift(history, day_labels))
        (figures::groups(tally))
        div.columns {
            @if *homes > 1 { (figures::spread(&summary.totals)) (figures::worst(&worst_homes.0)) }
            (figures::latency(latency))
        }
        p.soft { "Digest " code { (summary.digest()) } }
    };
    page(&summary.job.title(), &body, "")
}

fn replayed(summary: &Summary) -> Html {
    let Some(replayed @ Replayed { account, household, .. }) = &summary.totals.replayed else {
        return html! {};
    };
    let cells = |row: &[String]| row.iter().map(|cell| prose(cell)).collect();
    let (skipped, baselines) = (replay::skipped(account), replay::baselines(summary));
    html! {
        (automations(replayed))
        (section("What was read", html! {
            @for (heading, text) in replay::what_was_read(account, household.as_ref()) { p { b { (heading) } " " (prose(&text)) } }
            (table(&["Skipped", "Because", "Such as"], skipped.iter().map(|it| cells(it))))
        }))
        (section("Beside the baselines", table(&["Learner", "Right", "Against the learner, 95%", ""], baselines.iter().map(|it| cells(it)))))
    }
}
