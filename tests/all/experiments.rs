//! The guard, among residents who speak only of what was served.

use serde_json::{Value, json};

use crate::support::{Sandbox, number};

/// One four-way choice, for someone who answers with this `feedback`.
fn flat(feedback: &str, days: u32, timeline: Value) -> Sandbox {
    let world = json!({
        "catalogue": {"panel": {"requires": ["Mood"]}, "mood": {"provides": ["Mood"]}},
        "rooms": {"den": {"kind": "living", "devices": {"panel": "panel", "a": "mood", "b": "mood", "c": "mood", "d": "mood"}}},
        "residents": {"Ana": {"routine": "at-home", "feedback": feedback, "usage": 2}},
    });
    let sandbox = Sandbox::new();
    sandbox.write("story.json", json!({"world": world, "days": days, "timeline": timeline}).to_string());
    sandbox
}

fn quality(sandbox: &Sandbox, flags: &str) -> f64 {
    number(&sandbox.json(&format!("run story.json {flags}"))["quality"]["jaccard"])
}

fn alerts<'a>(result: &'a Value, kind: &str) -> Vec<&'a Value> {
    let opened = result["events"].as_array().unwrap().iter().map(|event| &event["alert-opened"]);
    opened.filter(|it| it["kind"] == kind).collect()
}

#[test]
fn new_tastes_cost_little_more_with_the_guard_than_without() {
    for feedback in ["thumbs", "tolerant", "ratings", "quiet"] {
        let sandbox =
            flat(feedback, 120, json!([{"day": 40, "event": "taste-change", "who": "everyone", "share": 1}]));
        for learner in ["default", "default:rate=0.1", "bandit"] {
            let [guarded, alone] = ["on", "off"]
                .map(|it| quality(&sandbox, &format!("--homes 6 --learner {learner} --guard {it}")));
            assert!(guarded > alone - 0.015, "{guarded} against {alone}: {learner} with {feedback}");
        }
    }
}

#[test]
fn a_ruined_model_is_rolled_back_from_thumbs_or_rare_corrections_alone() {
    for feedback in ["thumbs", "tolerant"] {
        let sandbox = flat(feedback, 80, json!([{"day": 40, "event": "non-finite", "announced": false}]));
        let [guarded, alone] =
            ["on", "off"].map(|it| sandbox.json(&format!("run story.json --homes 6 --guard {it}")));
        let gain = number(&guarded["quality"]["jaccard"]) - number(&alone["quality"]["jaccard"]);
        assert!(gain > 0.2 && number(&guarded["rollbacks"]) >= 3.0, "{gain} with {feedback}");
    }
}

#[test]
fn the_live_model_gets_its_chance_while_a_snapshot_leads() {
    // So strict a budget keeps the snapshot waiting for its proof. That takes turns of the live model.
    let sandbox = flat("thumbs", 60, json!([{"day": 30, "event": "non-finite", "announced": false}]));
    let [ruined, guarded] = ["off", "on"]
        .map(|it| sandbox.json(&format!("run story.json --homes 8 --false-alarms 1e-6 --guard {it}")));
    let errors = |it: &Value| number(&it["cycles"]) * (1.0 - number(&it["quality"]["jaccard"]));
    let (by_snapshots, errors, ruin) = (number(&guarded["trial_cycles"]), errors(&guarded), errors(&ruined));
    assert!(
        by_snapshots > 200.0 && errors > 0.08 * by_snapshots && errors < 0.1 * ruin,
        "{by_snapshots}, {errors}, {ruin}"
    );
}

#[test]
fn on_a_replayed_trace_of_thumbs_nothing_is_tried_and_the_alert_says_why() {
    let sandbox =
        flat("thumbs", 70, json!([{"day": 50, "event": "fickle", "who": "everyone", "share": 0.9}]));
    sandbox.json("run story.json --guard off --trace t.jsonl");
    let result = sandbox.json("replay t.jsonl");
    assert_eq!((&result["trial_cycles"], &result["rollbacks"]), (&json!(0), &json!(0)));
    let drops = alerts(&result, "quality-drop");
    assert!(drops.iter().any(|it| it["detail"].as_str().unwrap().contains("cannot tell")), "{drops:?}");
}

#[test]
fn a_learner_that_has_stopped_learning_is_named_and_started_again() {
    let new_tastes = json!({"day": 30, "event": "taste-change", "who": "everyone", "share": 0.8});
    let sandbox = Sandbox::new();
    sandbox.story("studio", 70, json!([{"day": 30, "event": "freeze"}, new_tastes]), json!([]));
    let result = sandbox.json("run story.json");
    let [alert] = alerts(&result, "stalled-learner")[..] else { panic!("{result}") };
    assert_eq!((&alert["diagnosis"], &alert["certainty"]), (&json!("stopped-learning"), &json!("sure")));
    assert!(number(&result["quality"]["jaccard"]) > quality(&sandbox, "--guard off") + 0.1);
}

#[test]
fn so_is_one_whose_bytes_go_on_changing_while_it_repeats_every_error() {
    // After so long with one wish, its counts take as long again to turn.
    let declare = json!({"components": {"Dial": {"requires": ["S"]}, "Old": {"provides": ["S"]}, "New": {"provides": ["S"]}}});
    let phase = |ideal: Value, times| {
        format!("{}\n", json!({"present": ["Dial", "Old", "New"], "ideal": ideal})).repeat(times)
    };
    let trace = format!("{declare}\n{}{}", phase(json!(["Dial -> Old"]), 2_000), phase(json!([]), 400));
    let result = Sandbox::new().write("t.jsonl", trace).json("replay t.jsonl --learner frequent");
    let [drop] = alerts(&result, "quality-drop")[..] else { panic!("{result}") };
    assert_eq!((&drop["diagnosis"], &drop["certainty"]), (&json!("stopped-learning"), &json!("likely")));
}

#[test]
fn a_learner_that_never_learned_has_not_stopped() {
    let result = Sandbox::new().json("run @/worlds/studio.json --days 60 --learner rules");
    assert!(number(&result["quality"]["jaccard"]) < 0.8 && alerts(&result, "stalled-learner").is_empty());
}

#[test]
fn objections_that_all_come_in_the_evening_bring_no_flood_of_warnings_and_no_rollback() {
    // Moods bring about 1.4 warnings a year whenever people answer. A few homes would often pass 2 by chance.
    let result = Sandbox::new()
        .json("drill @/worlds/studio.json --only healthy --seeds 12 --feedback afterwards --choices moody");
    let drill = &result["drills"][0];
    assert!(
        number(&drill["warnings_per_year"]) <= 2.0 && drill["rollbacks_per_year"]["guard"] == 0.0,
        "{drill}"
    );
}

#[test]
fn a_healthy_learner_is_never_said_to_have_stalled_nor_rolled_back_in_any_manner() {
    let manners = "corrects,thumbs,ratings,clicks,tolerant,quiet,afterwards";
    let drill = format!(
        "drill @/worlds/studio.json --only healthy --seeds 2 --choices unpredictable --feedback {manners}"
    );
    for cell in Sandbox::new().json(&drill)["cells"].as_array().unwrap() {
        let drill = &cell["drills"][0];
        assert!(
            drill["rollbacks_per_year"]["guard"] == 0.0
                && drill["warnings_by_kind"]["stalled-learner"].is_null(),
            "{cell}"
        );
        assert!(number(&drill["warnings_per_year"]) <= 2.0, "{cell}");
    }
}
