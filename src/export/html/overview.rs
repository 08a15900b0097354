//! A report's first screen. Is the learner all right? Where and for whom does it fail? What next?

use maud::{Html, html};

use super::{badge, command, prose, row, section, table};
use crate::assembly::{Aspect, Name};
use crate::engine::{ExpectationResult, Loss, Losses, Tally, Verdict};
use crate::export::next_steps::next_steps;
use crate::export::quality::{between, one_sidedness};
use crate::export::text::{self, figure, grouped, percent, plural, share};
use crate::export::{losses, standing};
use crate::monitor::Severity;
use crate::results::{Standing, Stretch, Summary};

const PLACES_IN_SIGHT: usize = 4;
const PLACES_IN_A_FOLD: usize = 200;

pub(super) fn of_a_run(summary: &Summary) -> Html {
    let totals = &summary.totals;
    let steps = html! {
        @for step in next_steps(summary) { div.step { p { (prose(&step.purpose)) } (command(&step.command)) } }
    };
    html! {
        div.answers {
            (is_it_all_right(&totals.tally, summary.standing().as_ref(), &totals.outcomes))
            (section("What next?", steps))
        }
        (failure(&totals.tally))
        @if let Some(losses) = losses::of_a_run(totals) { (where_it_fails(losses, &totals.tally, totals.homes > 1)) }
        (section("Expectations", expectations(&totals.outcomes)))
    }
}

/// The same, as far as it can be told while the run goes on.
pub(super) fn so_far(tally: &Tally) -> Html {
    html! { (is_it_all_right(tally, Standing::of(tally, &[]).as_ref(), &[])) (failure(tally)) }
}

pub(super) fn expectations(outcomes: &[ExpectationResult]) -> Html {
    let rows = outcomes.iter().map(|it| row![badge(it.verdict()), it.expectation, text::evidence(it)]);
    table(&["Verdict", "Expected", "Found"], rows)
}

fn is_it_all_right(tally: &Tally, standing: Option<&Standing>, outcomes: &[ExpectationResult]) -> Html {
    let failed = outcomes.iter().filter(|it| it.verdict() == Verdict::Fail).count();
    let body = html! {
        @if tally.unplanted_failure.is_some() { p.answer.fail { "It failed " (plural(tally.learner_failures, "time")) "." } }
        @if failed > 0 { p.answer.fail { (failed) " of " (plural(outcomes.len() as u64, "expectation")) " failed." } }
        @match standing {
            Some(it) => {
                p class={ "answer " (it.verdict()) } { "It is " (prose(&standing::sentence(it))) "." }
                div.scales {
                    (scale("Whole run", it.whole))
                    @if let Some(late) = it.last_quarter { (scale("Last quarter", late)) }
                }
            }
            None => p.answer { (why_there_is_no_baseline(tally)) },
        }
        (tiles(tally))
        @if let Some(caveat) = one_sidedness(tally) { p.soft { "Note: " (prose(caveat)) "." } }
    };
    section("Is the learner all right?", body)
}

fn why_there_is_no_baseline(tally: &Tally) -> &'static str {
    if tally.has_only_acceptance() && tally.is_answered_for_production() {
        "These answers cannot tell: they are to what production served, and not to this learner."
    } else if tally.has_only_acceptance() {
        "Only acceptance is known, and that does not tell how a baseline would have done."
    } else if tally.quality().is_none() {
        "No cycle has a score."
    } else {
        "No baseline was scored in this run."
    }
}

/// The learner's score as a bar from 0 to 1, with marks for the baseline and the best possible.
fn scale(name: &str, stretch: Stretch) -> Html {
    let at = |score: f64| format!("--at:{:.1}%", 100.0 * score.clamp(0.0, 1.0));
    html! {
        span.soft { (name) }
        div.scale aria-hidden="true" {
            div class={ "bar " (stretch.verdict()) } style=(at(stretch.learner)) {}
            div.mark style=(at(stretch.baseline)) {}
            @if let Some(best) = stretch.best { div.mark.best style=(at(best)) {} }
        }
        span {
            b { (figure(Some(stretch.learner))) }
            " " span.key { "baseline " (figure(Some(stretch.baseline))) }
            @if stretch.best.is_some() { " " span.key.best { "best possible " (figure(stretch.best)) } }
        }
    }
}

fn tiles(tally: &Tally) -> Html {
    let (rewards, residents) = (tally.answers.rewards, tally.engagement);
    let whose = if tally.is_answered_for_production() { " of what production served" } else { "" };
    let interval = rewards.share_interval().map(between).unwrap_or_default();
    let acceptance = format!("acceptance{whose} (95%: {interval})");
    let bounds = tally.quality_bounds().filter(|_| tally.answers.unscored.count > 0.0);
    let figures = [
        (!tally.has_only_acceptance()).then(|| ("quality, as Jaccard", figure(tally.quality()))),
        tally.acceptance_leads().then(|| (acceptance.as_str(), share(rewards.get()))),
        bounds.map(|bounds| ("quality, by all that the feedback allows", between(bounds))),
        (!tally.has_only_acceptance()).then(|| ("exactly right", percent(tally.exactness()))),
        (residents.reacting > 0).then(|| ("engagement", percent(residents.share()))),
        Some(("cycles", grouped(tally.cycles as f64))),
        Some(("warnings or above", grouped(tally.alert_count(Severity::Warning) as f64))),
        Some(("rollbacks", grouped(tally.rollbacks as f64))),
    ];
    super::tiles(&Vec::from_iter(figures.into_iter().flatten()))
}

fn failure(tally: &Tally) -> Html {
    section(
        "The learner failed",
        html! { @if let Some(failure) = &tally.unplanted_failure { pre { (failure) } } },
    )
}

fn where_it_fails(losses: &Losses, tally: &Tally, is_of_a_fleet: bool) -> Html {
    let measure = if tally.has_only_acceptance() { "Reward" } else { "Score" };
    let aspects = losses::aspects(losses, is_of_a_fleet);
    let body = html! {
        @if losses.all.lost <= 0.0 {
            p { "Nowhere: every cycle was right." }
        } @else if !aspects.is_empty() {
            div.losses { @for &aspect in &aspects { (places(losses, aspect, measure)) } }
            p.soft {
                "A bar is the share of all the loss, and its mark is the share of the cycles. "
                "Those whose bars pass their marks are served worse than the rest, and come first."
            }
        }
    };
    section("Where and for whom does it fail?", body)
}

fn places(losses: &Losses, aspect: Aspect, measure: &str) -> Html {
    let heading = match aspect {
        Aspect::Room => "Room",
        Aspect::Resident => "Resident",
        Aspect::Group => "Group",
        Aspect::Time => "Time of day",
        Aspect::Device => "Device",
        Aspect::Kind => "Kind of device",
    };
    let all = losses.worst_served(aspect);
    let shares = |loss: Loss| [losses.share(loss).unwrap_or(0.0), loss.cycles / losses.all.cycles];
    let widest = all.iter().flat_map(|&(_, loss)| shares(loss)).fold(0.0, f64::max);
    let place = |&(name, loss): &(Name, Loss)| {
        let ([of_loss, of_cycles], at) =
            (shares(loss), |it: f64| format!("--at:{:.1}%", 100.0 * it / widest));
        let best = loss.best_possible().map(|best| format!("; best possible {best:.2}")).unwrap_or_default();
        html! {
            tr title={ (percent(Some(of_cycles))) " of the cycles" (best) } {
                th scope="row" { (name) }
                td { div.scale { div.bar style=(at(of_loss)) {} div.mark style=(at(of_cycles)) {} } }
                td { (percent(Some(of_loss))) }
                td { (format!("{:.2}", loss.score())) }
            }
        }
    };
    let (first, rest) = all.split_at(all.len().min(PLACES_IN_SIGHT));
    html! {
        div {
            table {
                thead { tr { th scope="col" { (heading) } td {} th scope="col" { "Loss" } th scope="col" { (measure) } } }
                tbody { @for it in first { (place(it)) } }
            }
            @if !rest.is_empty() {
                details {
                    summary { (rest.len()) " more" }
                    table { @for it in rest.iter().take(PLACES_IN_A_FOLD) { (place(it)) } }
                    @if rest.len() > PLACES_IN_A_FOLD { p.soft { "The summary's JSON has the rest." } }
                }
            }
        }
    }
}
