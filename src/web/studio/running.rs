//! Runs the scenario on the editor's page, and tells what came of each of its parts.

use serde_json::{Value, json};

use crate::Error;
use crate::engine::Verdict;
use crate::export::html;
use crate::export::text::{self, grouped};
use crate::fleet::simulate_plainly;
use crate::format::{Scenario, Timeline};
use crate::guard::Setup;
use crate::suite::{CycleProposals, Details, Miss, Strictness, TestResult, test_cycles, walk};

const MAX_REPEATS: u64 = 1_000;
/// The page cannot stop a run, so it starts none that would take long.
const MAX_HOME_DAYS: u64 = 20_000;

pub(super) fn cycles(setup: &Setup, scenario: &Scenario, repeats: u64) -> Result<Value, Error> {
    let repeats = repeats.clamp(1, MAX_REPEATS);
    let result = test_cycles(setup, scenario, Strictness { repeats, is_strict: false })?;
    let misses = if let Details::Cycles { misses, .. } = &result.details { &misses[..] } else { &[] };
    let miss = |it: &Miss| {
        let blame = it.blame.map(|((cycle, _), gain)| json!({"at": cycle - 1, "gain": gain}));
        json!({"drawing": html::wanted_against_proposed(it, repeats as f64).into_string(), "blame": blame})
    };
    let cycle = |(at, CycleProposals { proposals, reasons }): (usize, CycleProposals)| {
        let proposals = proposals
            .into_iter()
            .map(|(links, times, right)| json!({"links": links, "times": times, "right": right}));
        let miss = misses.iter().find(|it| it.cycle.0 == at + 1).map(miss);
        json!({"proposals": proposals.collect::<Vec<_>>(), "reasons": reasons, "miss": miss})
    };
    let cycles: Vec<Value> =
        walk(setup, &scenario.steps, repeats)?.into_iter().enumerate().map(cycle).collect();
    // With a miss to show, the page says why better than a line can.
    let why =
        (misses.is_empty() && result.verdict != Verdict::Pass).then(|| text::diagnosis(&result).remove(0));
    Ok(
        json!({"verdict": result.verdict, "score": text::score(&result), "why": why, "repeats": repeats, "cycles": cycles}),
    )
}

pub(super) fn timeline(setup: &Setup, timeline: &Timeline) -> Result<Value, Error> {
    let home_days = timeline.homes * u64::from(timeline.days);
    if home_days > MAX_HOME_DAYS {
        let [asked, most] = [home_days, MAX_HOME_DAYS].map(|it| grouped(it as f64));
        return Err(Error::Usage(format!(
            "its homes live {asked} days in all, and the editor runs at most {most}; save it, and use `dollhouse test`"
        )));
    }
    let summary = simulate_plainly(setup, timeline)?;
    summary.check_learner()?;
    let outcomes = summary.totals.outcomes.iter();
    let outcomes: Vec<Value> =
        outcomes.map(|it| json!({"verdict": it.verdict(), "found": text::evidence(it)})).collect();
    let [curve, incidents] = html::story_of(&summary).map(maud::Html::into_string);
    let result = TestResult::of_timeline(timeline, summary);
    Ok(
        json!({"verdict": result.verdict, "score": text::score(&result), "expect": outcomes, "curve": curve, "incidents": incidents}),
    )
}
