//! What a learner in another process is told of probabilities, memos, homes and models.

use serde_json::{Value, json};

use crate::bandit_log::{cycle, link, trace};
use crate::support::{Sandbox, number, share};

const LEARNER: &str = "--learner 'exec:sh learner.sh' --guard off";
const HUGE: &str = "340282366920938463463374607431768211455";

/// It always proposes `a`, with its request as part of the memo, and notes every request.
fn learner(features: &str) -> Sandbox {
    let script = format!(
        r#"echo $$ >> pids
        while read -r request; do
          printf '%s\n' "$request" >> requests
          case "$request" in
            '{{"op":"start"'*) echo '{{"features": [{features}]}}' ;;
            '{{"op":"propose"'*) printf '{{"links": [{{"from": "dial", "to": "a", "service": "Light"}}], "probability": 0.5, "memo": {{"hash": {HUGE}, "asked": %s}}}}\n' "$request" ;;
            *) echo '{{"state": ""}}' ;;
          esac
        done"#
    );
    let sandbox = Sandbox::new();
    sandbox.write("learner.sh", script);
    sandbox
}

fn requests(sandbox: &Sandbox, op: &str) -> Vec<Value> {
    sandbox
        .read("requests")
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .filter(|it| it["op"] == op)
        .collect()
}

#[test]
fn a_memo_comes_back_with_its_own_cycle_after_a_restart_and_only_if_that_proposal_was_served() {
    let sandbox = learner("");
    let asked = |room: usize, more: Value| {
        let mut line = cycle(room, more);
        (line["id"], line["home"], line["time"]) =
            (json!(room), json!("ash"), json!(format!("2026-01-05T0{room}:00:00Z")));
        line
    };
    let mut lines = vec![
        asked(0, json!({})),
        asked(1, json!({"served": link(0), "probability": 0.25})),
        asked(2, json!({"served": link(1)})),
    ];
    let watch = format!("replay - --out kept {LEARNER}");
    sandbox.pipe(trace(lines.clone()), &watch).exits(0);
    sandbox.write("requests", "");
    let answer = |id: usize, more: Value| {
        let mut line = more;
        (line["answers"], line["home"], line["time"]) =
            (json!(id), json!("ash"), json!(format!("2026-01-05T1{}:00:00Z", 3 - id)));
        line
    };
    lines.extend([
        answer(2, json!({"reward": 0, "propensity": 0.125})),
        answer(1, json!({"reward": 0.75})),
        answer(0, json!({"ideal": link(0)})),
    ]);
    sandbox.pipe(trace(lines), &watch).exits(0);
    let told = |it: &Value| {
        json!([
            it["reward"],
            it["probability"],
            it["memo"]["asked"]["situation"]["context"]["room"],
            it["situation"]["home"]
        ])
    };
    let lessons: Value = requests(&sandbox, "learn").iter().map(told).collect();
    assert_eq!(
        lessons,
        json!([[0.0, 0.125, null, "ash"], [0.75, 0.25, "room 1", "ash"], [1.0, 0.5, "room 0", "ash"]])
    );
    assert!(sandbox.read("requests").contains(HUGE));
}

#[test]
fn a_scenario_gives_its_reward_and_its_probability() {
    let sandbox = learner("");
    let components = serde_json::from_str::<Value>(&trace([])).unwrap()["components"].take();
    let cycles = [
        cycle(0, json!({"served": link(1), "probability": 0.2, "reward": 0.4})),
        cycle(0, json!({"expect": {"assembly": link(0)}})),
    ];
    sandbox
        .write("s.json", json!({"components": components, "cycles": cycles}).to_string())
        .json(&format!("test s.json --repeat 1 {LEARNER}"));
    let lesson = &requests(&sandbox, "learn")[0];
    assert_eq!(
        json!([lesson["feedback"], lesson["reward"], lesson["probability"]]),
        json!(["reject", 0.4, 0.2])
    );
}

#[test]
fn with_models_one_process_holds_every_home_and_none_is_swapped_out() {
    let lines = (0..60).map(|at| cycle(0, json!({"home": at % 20, "ideal": link(0)})));
    let sandbox = learner(r#""models""#);
    sandbox.write("t.jsonl", trace(lines)).json(&format!("replay t.jsonl {LEARNER}"));
    assert_eq!((sandbox.read("pids").lines().count(), requests(&sandbox, "save").len()), (1, 0));
    let numbers = |op| {
        requests(&sandbox, op)
            .iter()
            .map(|it| it["model"].as_u64().unwrap())
            .collect::<std::collections::BTreeSet<_>>()
    };
    assert!(numbers("start") == numbers("drop") && numbers("learn").len() == 20);
    let pairs = requests(&sandbox, "learn")
        .into_iter()
        .map(|it| format!("{} {}", it["model"], it["situation"]["home"]));
    assert_eq!(pairs.collect::<std::collections::BTreeSet<_>>().len(), 20);
}

#[test]
fn the_probability_of_what_is_served_stays_true_under_a_limit() {
    let sandbox = Sandbox::new();
    let mut text = trace((0..3_000).map(|_| cycle(0, json!({"ideal": link(0)}))));
    text.insert_str(0, "{\"limits\": [{\"to\": \"c\"}]}\n");
    sandbox.write("t.jsonl", text).json("replay t.jsonl --learner uniform --trace served.jsonl");
    let served: Vec<Value> =
        sandbox.read("served.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    // Later on, the guard may prefer the rules.
    let early: Vec<&Value> =
        served.iter().filter(|it| it["probability"].is_number() && it["probability"] != 1.0).collect();
    assert!(early.len() > 20 && early.iter().all(|it| number(&it["probability"]) == 0.5));
    assert!((share(&early, |it| it["served"][0]["to"] == "a") - 0.5).abs() < 0.2);
}
