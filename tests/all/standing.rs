//! How a learner stands against a baseline, and where it loses.

use serde_json::{Value, json};

use crate::support::Sandbox;

const COMPONENTS: &str = r#"{"components": {"dial": {"requires": ["L"]}, "lamp": {"provides": ["L"]}, "fan": {"provides": ["L"]}}}"#;

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// Production serves the lamp throughout. Each entry is a resident, a room and the keys of the answer.
fn trace(cycles: &[(&str, &str, Value)], more: &[Value]) -> String {
    let cycle = |(user, room, answer): &(&str, &str, Value)| {
        let mut line = json!({"user": user, "context": {"room": room}, "present": ["dial", "lamp", "fan"], "served": ["dial -> lamp"]});
        line.as_object_mut().unwrap().extend(answer.as_object().unwrap().clone());
        line.to_string()
    };
    let lines = cycles.iter().map(cycle).chain(more.iter().map(Value::to_string));
    [COMPONENTS.to_owned()].into_iter().chain(lines).collect::<Vec<_>>().join("\n")
}

fn shares(losses: &Value, aspect: &str) -> Vec<(String, f64)> {
    let share = |it: &Value| (it["name"].as_str().unwrap().to_owned(), number(&it["share_of_loss"]));
    losses[aspect].as_array().unwrap().iter().map(share).collect()
}

#[test]
fn the_baseline_is_what_the_fixed_rules_score_in_the_same_home() {
    let sandbox = Sandbox::new();
    let run = |learner| sandbox.json(&format!("run @/worlds/family.json --days 30 --learner {learner}"));
    let [rules, random, default] = ["rules", "random", "default"].map(run);
    for (summary, showing) in [(&rules, "level"), (&random, "behind"), (&default, "ahead")] {
        let whole = &summary["standing"]["whole"];
        assert_eq!(whole["showing"], showing);
        assert!((number(&whole["learner"]) - number(&summary["quality"]["jaccard"])).abs() < 1e-6);
        assert!((number(&whole["baseline"]) - number(&rules["quality"]["jaccard"])).abs() < 1e-6, "{whole}");
    }
}

#[test]
fn a_learner_that_ends_badly_is_not_called_all_right() {
    let sandbox = Sandbox::new();
    let events = json!([{"day": 60, "event": "settings", "settings": {"rate": -1}}]);
    sandbox.story("studio", 120, events, json!([]));
    let standing = &sandbox.json("run story.json --guard off --out kept")["standing"];
    assert!(number(&standing["last_quarter"]["learner"]) < number(&standing["whole"]["learner"]) - 0.1);
    assert!(!sandbox.read("kept/report.html").contains("answer pass"), "{standing}");
}

#[test]
fn loss_goes_to_the_room_the_resident_and_the_devices_even_if_an_answer_is_late_or_replaced() {
    let (accept, wanted_the_fan) = (json!({"feedback": "accept"}), json!({"ideal": ["dial -> fan"]}));
    let cycles = [
        ("ana", "den", wanted_the_fan.clone()),
        ("ana", "hall", accept),
        ("ana", "hall", wanted_the_fan.clone()),
        ("bo", "den", wanted_the_fan),
        ("ana", "den", json!({"id": "late"})),
        ("bo", "hall", json!({"id": "regretted"})),
    ];
    let answers = [
        json!({"answers": "late", "ideal": ["dial -> fan"]}),
        json!({"answers": "regretted", "ideal": ["dial -> fan"]}),
        json!({"answers": "regretted", "feedback": "accept"}),
    ];
    let sandbox = Sandbox::new();
    let losses = &sandbox
        .write("t.jsonl", trace(&cycles, &answers))
        .json("replay t.jsonl --learner recorded")["losses"];
    let named = |shares: [(&str, f64); 2]| shares.map(|(name, share)| (name.to_owned(), share));
    assert_eq!(shares(losses, "room"), named([("den", 0.75), ("hall", 0.25)]));
    assert_eq!(shares(losses, "resident"), named([("ana", 0.75), ("bo", 0.25)]));
    assert_eq!(shares(losses, "device"), named([("fan", 0.5), ("lamp", 0.5)]));
    assert_eq!(losses["time"], Value::Null);
}

#[test]
fn ratings_give_losses_only_for_what_was_really_served_and_no_baseline() {
    let cycles = [("ana", "den", json!({"reward": 0.25})), ("bo", "hall", json!({"reward": 0.75}))];
    let sandbox = Sandbox::new();
    sandbox.write("t.jsonl", trace(&Vec::from_iter(cycles.into_iter().cycle().take(40)), &[]));
    let recorded = sandbox.json("replay t.jsonl --learner recorded");
    assert_eq!(shares(&recorded["losses"], "resident"), [("ana".to_owned(), 0.75), ("bo".to_owned(), 0.25)]);
    let candidate = sandbox.json("replay t.jsonl --learner random");
    assert!(
        [&recorded["standing"], &candidate["standing"], &candidate["losses"]].iter().all(|it| it.is_null())
    );
}

#[test]
fn a_fleet_is_broken_down_by_group_and_kind_and_an_incident_by_its_own_cycles() {
    let sandbox = Sandbox::new();
    let losses = &sandbox.json("run @/worlds/family.json --days 5 --homes 2")["losses"];
    assert!(losses.as_object().unwrap().keys().eq(["room", "group", "time", "kind"]));
    for aspect in ["room", "group", "time", "kind"] {
        let sum: f64 = shares(losses, aspect).iter().map(|(_, share)| share).sum();
        assert!((sum - 1.0).abs() < 1e-3, "{aspect} adds up to {sum}");
    }

    let wish = |room, provider| ("ana", room, json!({"ideal": [format!("dial -> {provider}")]}));
    let calm = (0..2_000).map(|at| wish("hall", if at % 10 == 0 { "fan" } else { "lamp" }));
    let cycles: Vec<_> = calm.chain((0..150).map(|_| wish("den", "fan"))).collect();
    sandbox.write("t.jsonl", trace(&cycles, &[]));
    let summary = sandbox.json("replay t.jsonl --learner recorded --alert-if jaccard<0.6");
    assert_eq!(shares(&summary["losses"], "room")[0].0, "hall");
    let (room, share) = &shares(&summary["incidents"][0]["losses"], "room")[0];
    assert!(room == "den" && *share > 0.9, "{room} has {share}");
}

#[test]
fn every_incident_of_a_fleet_can_be_reached_and_warnings_outlast_a_long_story() {
    let sandbox = Sandbox::new();
    let summary = sandbox.json(
        "run @/worlds/studio.json --days 20 --homes 8 --learner random --alert-if jaccard<0.9 --out night",
    );
    let incidents = summary["warnings"].as_u64().unwrap();
    assert!(incidents >= 8 && summary["incidents"].as_array().unwrap().len() == 5);
    assert_eq!(sandbox.read("night/report.html").matches("Run this home alone").count() as u64, incidents);
    let last = sandbox.json(&format!("incident night {incidents} --out last.json"));
    assert!(last["evidence"].is_null() && last["incident"]["losses"]["room"].is_array());
    sandbox.run(last["test"].as_str().unwrap().strip_prefix("dollhouse ").unwrap()).exits(1);

    let parties = json!({"event": "party", "per_year": 3650});
    sandbox.story("studio", 70, json!([parties, {"day": 68, "event": "crash"}]), json!([]));
    let events = &sandbox.json("run story.json --learner rules --out long")["events"];
    assert!(events.as_array().unwrap().len() > 500);
    assert!(sandbox.read("long/report.html").contains("day 68: learner-failure"));
}
