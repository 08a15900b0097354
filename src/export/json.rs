//! Results as the one object that `--json` prints. Whatever has no evidence is `null`.

use serde_json::{Map, Value, json};

use super::replay::{baseline_json, shadow_json};
use super::{engagement, household, losses, quality, standing};
use crate::assembly::Feedback;
use crate::format::{Skip, VERSION};
use crate::guard::GuardMode;
use crate::monitor::{LinkCounts, Severity};
use crate::results::{Incident, Latencies, Latency, Summary};
use crate::store::Storable;
use crate::suite::{Details, Marks, TestResult};

pub(crate) fn summary(summary: &Summary) -> Value {
    let (tally, observed) = (&summary.totals.tally, &summary.totals.tally.observed);
    let outcomes = summary.totals.outcomes.iter().map(|outcome| {
        json!({
            "that": outcome.expectation.to_string(),
            "verdict": outcome.verdict(),
            "figure": outcome.figure.get(),
            "homes": {"pass": outcome.passed, "fail": outcome.failed, "inconclusive": outcome.inconclusive},
        })
    });
    let groups = observed.groups.iter().map(|(group, it)| {
        let figures = json!({
            "feedbacks": it.judged(),
            "jaccard": it.answers.quality(it.jaccard),
            "acceptance": it.answers.rewards.get(),
            "correction_rate": it.corrections / it.judged(),
        });
        (group.as_str().to_owned(), figures)
    });
    let (incidents, replayed) = (&summary.totals.incidents, summary.totals.replayed.as_ref());
    let planted = incidents
        .planted
        .iter()
        .map(|(kind, it)| (kind.to_string(), json!({"caught": it.caught, "missed": it.missed})));
    let worst = incidents
        .worst()
        .iter()
        .map(|it| merge(incident(it), json!({"command": summary.command(Some(it.home))})));
    let of_a_replay = json!({
        "read": replayed.map(|it| it.account.store()),
        "feedback": Map::from_iter(Feedback::WORDS.into_iter().zip(observed.feedback).map(|(word, count)| (word.to_owned(), count.into()))),
        "bad_lines": replayed.map(|it| it.account.count(Skip::BadLine)),
        "baselines": replayed.map(|it| it.baselines.iter().map(baseline_json).collect::<Vec<_>>()),
        "household": replayed.and_then(household::json),
        "shadow": shadow_json(tally),
    });
    let of_any_run = json!({
        "version": VERSION,
        "name": summary.job.title(),
        "verdict": summary.verdict(),
        "learner": summary.setup.learner.to_string(),
        "guard": summary.setup.guard_mode(GuardMode::On),
        "seed": summary.setup.seed,
        "homes": summary.totals.homes,
        "days": summary.job.days(),
        "cycles": tally.cycles,
        "scored": tally.jaccard.count as u64,
        "residents": engagement::json_by_group(tally),
        "by_feedback": {
            "jaccard": observed.answers.quality(observed.jaccard),
            "bounds": observed.answers.quality_bounds(observed.jaccard),
            "links": links(if observed.acceptance_leads() { LinkCounts::default() } else { observed.links }),
            "calibration_error": observed.calibration_error(),
        },
        "groups": groups.collect::<Map<_, _>>(),
        "alerts": summary.alerts(),
        "warnings": tally.alert_count(Severity::Warning),
        "diagnoses": tally.diagnoses,
        "rollbacks": tally.rollbacks,
        "trial_cycles": tally.trial_cycles,
        "fallback_cycles": tally.fallback_cycles,
        "blocked_links": tally.blocked_links,
        "forbidden_links": tally.forbidden_links,
        "stray_answers": tally.unused_answers(),
        "learner_failures": tally.learner_failures,
        "digest": summary.digest(),
        "repeatable": summary.is_repeatable(),
        "interrupted": summary.is_interrupted,
        "expectations": outcomes.collect::<Vec<_>>(),
        "worst_homes": summary.totals.worst_homes.store(),
        "homes_lost": tally.homes_lost,
        "home_years": tally.home_seconds as f64 / (365.0 * 86_400.0),
        "planted": planted.collect::<Map<_, _>>(),
        "unexplained": incidents.unexplained,
        "incidents": worst.collect::<Vec<_>>(),
        "events": summary.totals.story.store(),
        "command": summary.command(None),
        "machine": {"seconds": summary.totals.elapsed.as_secs_f64(), "latency_seconds": latency(&summary.totals.latency), "memory_growth": summary.totals.memory_growth},
    });
    let why = json!({
        "standing": summary.standing().as_ref().map(standing::json),
        "losses": losses::of_a_run(&summary.totals).map(|it| losses::json(it, summary.totals.homes > 1)),
    });
    let of_any_run = merge(merge(of_any_run, quality::json(tally)), why);
    if replayed.is_some() { merge(of_any_run, of_a_replay) } else { of_any_run }
}

pub(crate) fn incident(incident: &Incident) -> Value {
    merge(json!(incident.store()), json!({"losses": losses::json(&incident.losses, false)}))
}

pub(crate) fn tests(results: &[TestResult]) -> Value {
    let scenario = |result: &TestResult| {
        let details = match &result.details {
            Details::Timeline(run) => json!({"run": summary(run)}),
            Details::Cycles { marks, pass, misses } => {
                let place = |(cycle, line): (usize, Option<usize>)| json!({"cycle": cycle, "line": line});
                let failures = misses.iter().map(|miss| {
                    let proposed: Vec<_> = miss
                        .proposed
                        .iter()
                        .map(|(links, times)| json!({"links": links, "times": times}))
                        .collect();
                    let blame = miss.blame.map(|(lesson, gain)| merge(place(lesson), json!({"gain": gain})));
                    merge(
                        place(miss.cycle),
                        json!({"wanted": miss.wanted.to_string(), "proposed": proposed, "blame": blame}),
                    )
                });
                let figures = json!({
                    "interval": marks.score.interval_from(0.0),
                    "pass": pass,
                    "repeats": marks.score.count as u64,
                    "exact": marks.exact(),
                    "failures": failures.collect::<Vec<_>>(),
                });
                merge(figures, self::marks(marks))
            }
        };
        let TestResult { name, path, verdict, score, command, .. } = result;
        merge(
            json!({"name": name, "verdict": verdict, "score": score, "file": path.to_string_lossy(), "command": command}),
            details,
        )
    };
    let verdict = results.iter().map(|result| result.verdict).max();
    merge(
        json!({"verdict": verdict, "scenarios": results.iter().map(scenario).collect::<Vec<_>>()}),
        marks(&Marks::of_all(results)),
    )
}

fn marks(marks: &Marks) -> Value {
    let confusion = marks
        .confusion
        .iter()
        .map(|((wanted, proposed), times)| json!({"wanted": wanted, "proposed": proposed, "times": times}));
    let [wrong, right] = [0, 1].map(|is_right| marks.confidence.map(|bin| bin[is_right]));
    json!({"links": links(marks.links), "confusion": confusion.collect::<Vec<_>>(), "confidence": {"right": right, "wrong": wrong}})
}

fn links(counts: LinkCounts) -> Value {
    json!({"precision": counts.precision(), "recall": counts.recall(), "f1": counts.f1()})
}

pub(super) fn latency(Latencies { propose, learn }: &Latencies) -> Value {
    let quantiles = |it: &Latency| json!({"mean": it.mean(), "p50": it.quantile(0.5), "p90": it.quantile(0.9), "p99": it.quantile(0.99), "p999": it.quantile(0.999)});
    json!({"propose": quantiles(propose), "learn": quantiles(learn)})
}

pub(super) fn merge(mut object: Value, more: Value) -> Value {
    if let (Value::Object(object), Value::Object(more)) = (&mut object, more) {
        object.extend(more);
    }
    object
}
