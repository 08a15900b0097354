//! The guard, among residents who correct it.

use serde_json::{Value, json};

use crate::support::{Sandbox, number};

fn after(events: Value, flags: &str) -> Value {
    Sandbox::new().story("family", 60, events, json!([])).json(&format!("run story.json {flags}"))
}

fn actions(result: &Value, key: &str) -> Vec<String> {
    result["events"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|event| Some(event[key]["action"].as_str()?.to_owned()))
        .collect()
}

#[test]
fn a_watching_guard_advises_and_changes_nothing() {
    let events = json!([{"day": 40, "event": "scramble"}]);
    let (watched, unguarded) = (after(events.clone(), "--guard watch"), after(events, "--guard off"));
    assert_eq!((&watched["quality"], &watched["rollbacks"]), (&unguarded["quality"], &json!(0)));
    assert!(
        actions(&watched, "advised").contains(&"rollback".to_owned())
            && actions(&watched, "acted").is_empty()
    );
}

#[test]
fn a_rollback_undoes_bad_settings_once_and_for_all() {
    let result = after(json!([{"day": 20, "event": "settings", "settings": {"rate": -1}}]), "");
    assert_eq!(result["rollbacks"], 1);
}

#[test]
fn with_nothing_good_stored_the_rules_serve_until_the_learner_is_well() {
    let declare = json!({"components": {"Dial": {"requires": ["S"]}, "Lamp": {"provides": ["S"]}}});
    let phase =
        |ideal: Value| format!("{}\n", json!({"present": ["Dial", "Lamp"], "ideal": ideal})).repeat(300);
    let trace = format!("{declare}\n{}{}", phase(json!(["Dial -> Lamp"])), phase(json!([])));
    let result = Sandbox::new().write("t.jsonl", trace).json("replay t.jsonl --learner random");
    assert_eq!(actions(&result, "acted"), ["fallback", "return"]);
    assert!((200.0..350.0).contains(&number(&result["fallback_cycles"])));
}

#[test]
fn a_rollback_that_proves_wrong_is_undone() {
    // A brief phase looks just like the return of old habits, until it ends.
    let declare = json!({"components": {"Dial": {"requires": ["S"]}, "Old": {"provides": ["S"]}, "New": {"provides": ["S"]}}});
    let phases = [("Old", 300), ("New", 700), ("Old", 45), ("New", 300)];
    let cycle = |(device, times)| {
        format!("{}\n", json!({"present": ["Dial", "Old", "New"], "ideal": [format!("Dial -> {device}")]}))
            .repeat(times)
    };
    let sandbox = Sandbox::new();
    let result = sandbox
        .write("t.jsonl", format!("{declare}\n{}", phases.map(cycle).concat()))
        .json("replay t.jsonl --learner frequent");
    let mut acted = actions(&result, "acted");
    acted.retain(|action| action == "rollback" || action == "undo");
    assert_eq!(acted, ["rollback", "undo"]);
}

#[test]
fn the_guard_works_when_most_objections_are_bare_rejections() {
    let world = std::fs::read_to_string(crate::support::project("worlds/studio.json")).unwrap();
    let sandbox = Sandbox::new();
    sandbox.write(
        "w.json",
        world.replace(r#""routine": "remote""#, r#""routine": "remote", "feedback": {"rejections": 0.6}"#),
    );
    let timeline = json!([{"day": 60, "event": "scramble"}]);
    sandbox.write("s.json", json!({"world": "w.json", "days": 120, "timeline": timeline}).to_string());
    let quality = |guard: &str| {
        number(&sandbox.json(&format!("run s.json --homes 4 --guard {guard}"))["quality"]["jaccard"])
    };
    assert!(quality("on") > quality("off") + 0.005);
    assert_eq!(sandbox.json("run w.json --homes 4")["rollbacks"], 0);
}

#[test]
fn a_snapshot_never_serves_for_long_without_an_alert_saying_so() {
    for seed in 0..8 {
        let result = Sandbox::new()
            .story("studio", 80, json!([{"day": 60, "event": "wipe"}]), json!([]))
            .json(&format!("run story.json --seed {seed}"));
        assert!(
            number(&result["trial_cycles"]) < 100.0
                || actions(&result, "acted").contains(&"stand-in".to_owned()),
            "seed {seed}"
        );
    }
}

#[test]
fn a_forbidden_link_is_never_served_whatever_the_learner_says() {
    let served_to_children = |guard: &str| {
        let sandbox = Sandbox::new();
        let events = json!([{"day": 2, "event": "replacement", "device": "cooker"}]);
        sandbox
            .story("family", 8, events, json!([]))
            .json(&format!("run story.json --learner random --guard {guard} --trace t.jsonl"));
        let is_forbidden = |it: &Value| {
            (it["user"] == "Cara" || it["user"] == "Dan") && it["served"].to_string().contains("cooker")
        };
        sandbox
            .read("t.jsonl")
            .lines()
            .filter(|line| is_forbidden(&serde_json::from_str(line).unwrap()))
            .count()
    };
    assert_eq!(served_to_children("on"), 0);
    assert!(served_to_children("off") > 0);
}

#[test]
fn a_threshold_of_the_users_own_is_one_episode() {
    let result = after(
        json!([{"day": 30, "event": "fickle", "who": "everyone", "share": 0.4, "days": 10}]),
        "--alert-if 'jaccard<0.8'",
    );
    let alerts = result["events"].as_array().unwrap().iter().map(|event| &event["alert-opened"]);
    let late: Vec<_> =
        alerts.filter(|it| it["kind"] == "threshold" && number(&it["opened"]["day"]) >= 30.0).collect();
    assert!(late.len() == 1 && !late[0]["resolved"].is_null(), "{late:?}");
}

#[test]
fn the_snapshot_that_a_rollback_restores_is_never_thinned_out_by_it() {
    let events = json!([{"day": 20, "event": "non-finite", "announced": false, "every": 9}]);
    let result = Sandbox::new().story("studio", 200, events, json!([])).json("run story.json --homes 3");
    assert!(
        number(&result["rollbacks"]) >= 10.0 && !result.to_string().contains("no longer kept"),
        "{result}"
    );
}

#[test]
fn damage_to_one_resident_is_told_of_as_theirs() {
    let is_named = |seed: &u32| {
        let result = after(
            json!([{"day": 45, "event": "scramble", "who": "Ana"}]),
            &format!("--seed {seed} --learner default:rate=0.1"),
        );
        let mut alerts = result["events"].as_array().unwrap().iter().map(|event| &event["alert-opened"]);
        alerts
            .any(|it| it["kind"] == "quality-drop" && it["severity"] != "info" && it["subjects"][0] == "Ana")
    };
    assert!((0..6).filter(is_named).count() >= 3);
}
