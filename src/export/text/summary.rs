//! A run's summary: the verdict, the chart, the story, and the figures.

use console::style;

use super::chart::chart;
use super::events::{is_told, mark, tell};
use super::verdicts::outcome;
use super::{grouped, headed, home, indented, plural, share, table, under};
use crate::engine::{Event, Verdict};
use crate::export::{engagement, household, quality, replay, standing};
use crate::guard::GuardMode;
use crate::learn::Runtime;
use crate::monitor::Severity;
use crate::results::{Incident, Replayed, Summary};
use crate::words::{Word, shell_word, tame};

pub(crate) fn summary(summary: &Summary) -> Vec<String> {
    let story: Vec<&Event> =
        summary.totals.story.iter().filter(|event| summary.totals.homes == 1 && is_told(event)).collect();
    let marks: Vec<_> = story.iter().filter_map(|event| Some((event.at, mark(event)?))).collect();
    let replayed = summary.totals.replayed.as_ref();
    let account = replayed.map(|it| &it.account);
    let sections = [
        headed(replayed.into_iter().flat_map(|it| replay::what_was_read(&it.account, it.household.as_ref()))),
        under(&["skipped", "because", "such as"], account.map(replay::skipped).unwrap_or_default()),
        replayed.map(automations).unwrap_or_default(),
        incidents(summary),
        chart(&summary.totals.tally, &marks),
        tell(&story, account.is_some()),
        under(&["learner", "right", "against the learner, 95%", ""], replay::baselines(summary)),
        table(summary.totals.outcomes.iter().map(outcome)),
        figures(summary),
    ];
    let body = sections
        .into_iter()
        .filter(|lines| !lines.is_empty())
        .flat_map(|lines| [String::new()].into_iter().chain(lines));
    headline(summary).into_iter().chain(indented(body)).collect()
}

/// How it ended: its verdict, or what came in the way of one.
pub(crate) fn state(summary: &Summary) -> &'static str {
    match summary.verdict() {
        _ if summary.is_interrupted => "interrupted",
        _ if summary.check_learner().is_err() => "learner failed",
        verdict => verdict.map_or("done", Verdict::as_str),
    }
}

pub(crate) fn facts(summary: &Summary) -> String {
    let (homes, length) = (summary.totals.homes, summary.job.days().map(|days| plural(days.into(), "day")));
    let facts = (homes != 1).then(|| plural(homes, "home")).into_iter().chain(length).chain([
        plural(summary.cycles(), "cycle"),
        format!("learner {}", tame(&summary.setup.learner.to_string())),
        format!("guard {}", summary.setup.guard_mode(GuardMode::On)),
        format!("seed {}", summary.setup.seed),
    ]);
    facts.collect::<Vec<_>>().join(", ")
}

fn headline(summary: &Summary) -> [String; 2] {
    let badge = style(state(summary).to_uppercase()).bold();
    let badge = match state(summary) {
        "pass" => badge.green(),
        // Having ended is no merit, so it takes its colour from how the learner stands.
        "done" => match summary.standing().map(|it| it.verdict()) {
            Some(Verdict::Pass) => badge.green(),
            Some(Verdict::Fail) => badge.red(),
            Some(Verdict::Inconclusive) | None => badge,
        },
        "fail" | "learner failed" => badge.red(),
        _ => badge.yellow(),
    };
    [
        format!("{badge}  {}", style(tame(&summary.job.title())).bold()),
        format!("  {}", style(facts(summary)).dim()),
    ]
}

/// Those that people override, and what the monitors made of that.
fn automations(replayed: &Replayed) -> Vec<String> {
    const SHOWN: usize = 10;
    let Some((home, title)) = replayed.household.as_ref().and_then(|it| Some((it, household::in_all(it)?)))
    else {
        return Vec::new();
    };
    let mut rows = household::rows(home);
    let more = rows
        .len()
        .checked_sub(SHOWN + 1)
        .map(|more| format!("and {} more, which --json and the report list", more + 1));
    rows.truncate(SHOWN);
    let events: Vec<&Event> = replayed.automation_events.iter().filter(|event| is_told(event)).collect();
    let body = under(&household::HEADER, rows).into_iter().chain(more).chain(tell(&events, true));
    [style(title).bold().to_string()].into_iter().chain(indented(body)).collect()
}

/// In a fleet, the alerts that nothing planted explains. They are what a soak is run to find.
fn incidents(summary: &Summary) -> Vec<String> {
    let incidents = &summary.totals.incidents;
    if summary.totals.homes == 1 || incidents.worst().is_empty() {
        return Vec::new();
    }
    let mut kinds: Vec<_> = incidents.unexplained.iter().collect();
    kinds.sort_by_key(|&(_, &count)| std::cmp::Reverse(count));
    let kinds: Vec<String> =
        kinds.into_iter().map(|(kind, &count)| format!("{} {kind}", grouped(count as f64))).collect();
    let all = plural(incidents.unexplained.values().sum(), "incident");
    let title = style(format!(
        "{all}{}: {}",
        if summary.job.days().is_some() { " that nothing planted explains" } else { "" },
        kinds.join(", ")
    ))
    .bold()
    .to_string();
    let rows =
        incidents.worst().iter().zip(1..).map(|(Incident { home: number, home_name, alert, .. }, rank)| {
            let what = format!("{}: {} ({})", alert.kind, tame(&alert.detail), alert.diagnosis_in_words());
            [format!("{rank}."), format!("{}, {}", home(*number, home_name), alert.opened), what]
        });
    let kept = summary.directory.as_ref().filter(|_| summary.job.days().is_some() && !summary.is_interrupted);
    let next = kept.map(|path| {
        style(format!("Look into the first with: dollhouse incident {} 1", shell_word(path)))
            .dim()
            .to_string()
    });
    [title].into_iter().chain(indented(table(rows))).chain(next).collect()
}

fn planted(summary: &Summary) -> Option<String> {
    let planted = &summary.totals.incidents.planted;
    let caught: u64 = planted.values().map(|it| it.caught).sum();
    let missed: u64 = planted.values().map(|it| it.missed).sum();
    let kinds: Vec<_> = planted
        .iter()
        .filter(|(_, it)| it.missed > 0)
        .map(|(kind, it)| format!("{} {kind}", it.missed))
        .collect();
    let missed_kinds = if missed > 0 { format!(": {}", kinds.join(", ")) } else { String::new() };
    (!planted.is_empty())
        .then(|| format!("{} caught, {missed} missed{missed_kinds}", plural(caught, "fault")))
}

fn figures(summary: &Summary) -> Vec<String> {
    let tally = &summary.totals.tally;
    let mut rows = quality::facts(tally);
    rows.extend(
        summary.standing().map(|it| {
            ("Standing", format!("{} (baseline {:.3})", standing::sentence(&it), it.whole.baseline))
        }),
    );
    rows.extend(engagement::facts(tally));
    rows.extend(summary.totals.replayed.iter().flat_map(|it| replay::feedback(&it.account, tally)));
    rows.extend(replay::shadow(tally));
    let by_acceptance = tally.observed.acceptance_leads();
    let mut groups: Vec<String> = (tally.observed.groups.iter())
        .map(|(group, counts)| match counts.score(by_acceptance) {
            Some(score) => format!("{group} {}", share(score.get())),
            None => format!("{group} too few"),
        })
        .collect();
    groups.sort();
    let measure = if by_acceptance { "acceptance" } else { "by feedback" };
    rows.extend((groups.len() > 1).then(|| ("Groups", format!("{} ({measure})", groups.join(", ")))));
    let warnings = tally.alert_count(Severity::Warning);
    let diagnoses: Vec<String> =
        tally.diagnoses.iter().map(|(why, count)| format!("{} {why}", grouped(*count as f64))).collect();
    rows.push(match summary.alerts() {
        0 => ("Alerts", "none".to_owned()),
        all => (
            "Alerts",
            format!(
                "{} ({} of warning or above): {}",
                grouped(all as f64),
                grouped(warnings as f64),
                diagnoses.join(", ")
            ),
        ),
    });
    rows.extend(planted(summary).map(|planted| ("Planted", planted)));
    let violations = || format!("{} served", plural(tally.forbidden_links, "forbidden link"));
    rows.extend((tally.forbidden_links > 0).then(|| ("Limits", violations())));
    let deeds = [
        (tally.trial_cycles, "cycle", " served by a snapshot on trial"),
        (tally.fallback_cycles, "cycle", " served by the rules"),
        (tally.restarts, "restart", ""),
        (tally.blocked_links, "link", " blocked"),
    ];
    let deeds = deeds
        .into_iter()
        .filter(|&(count, ..)| count > 0)
        .map(|(count, noun, rest)| format!(", {}{rest}", plural(count, noun)));
    rows.extend(
        (summary.setup.guard != Some(GuardMode::Off) && !summary.setup.learner.is_recorded())
            .then(|| ("Guard", plural(tally.rollbacks, "rollback") + &deeds.collect::<String>())),
    );
    rows.extend((tally.learner_failures > 0).then(|| ("Learner", plural(tally.learner_failures, "failure"))));
    rows.extend((tally.homes_lost > 0).then(|| {
        ("Lost", format!("{}, with no guard to restart the learner", plural(tally.homes_lost, "home")))
    }));
    rows.extend(
        summary.totals.memory_growth.clone().map(|growth| ("Memory", style(growth).yellow().to_string())),
    );
    rows.extend((tally.unused_answers() > 0).then(|| {
        (
            "Skipped",
            format!("{} too late, repeated, or to no cycle", plural(tally.unused_answers(), "answer")),
        )
    }));
    let worst: Vec<String> = summary
        .totals
        .worst_homes
        .0
        .iter()
        .map(|it| {
            format!(
                "{} {}{}",
                home(it.home, &it.home_name),
                share(Some(it.score())),
                it.acceptance.map_or("", |_| " accepted")
            )
        })
        .collect();
    rows.extend((summary.totals.homes > 1 && !worst.is_empty()).then(|| ("Worst", worst.join(", "))));
    let caveat = if tally.timed_out { "; a time-out means that it may not repeat" } else { "" };
    rows.push(("Digest", format!("{} in {:.2?}{caveat}", summary.digest(), summary.totals.elapsed)));
    let failed = summary
        .totals
        .outcomes
        .iter()
        .filter(|it| it.verdict() == Verdict::Fail)
        .find_map(|it| it.first_failed_home);
    let suspect = failed.or(summary.totals.incidents.worst().first().map(|it| it.home)).or(summary
        .totals
        .worst_homes
        .0
        .first()
        .map(|it| it.home));
    if summary.job.days().is_some()
        && (summary.totals.homes > 1 || failed.is_some() || tally.unplanted_failure.is_some())
    {
        rows.push(("Repeat", summary.command(suspect)));
    }
    let unfinished =
        summary.directory.as_ref().filter(|_| summary.is_interrupted && summary.job.days().is_some());
    if let Some(path) = unfinished {
        let how =
            if summary.setup.learner.runtime() == Runtime::Python { ", with the same learner" } else { "" };
        let command = format!("dollhouse run --resume {}", shell_word(path));
        rows.push(("Resume", format!("{command}{how} (homes that were in progress start again)")));
    }
    headed(rows)
}
