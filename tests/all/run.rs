//! `run` and `replay`.

use serde_json::{Value, json};

use crate::support::{Sandbox, number};

fn cycles_of(trace: &str) -> Vec<Value> {
    trace
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .filter(|it| it["present"].is_array())
        .collect()
}

#[test]
fn the_demonstration_tells_of_a_fault_an_alert_and_a_rollback_in_that_order() {
    let ran = Sandbox::new().run("run");
    assert!(ran.exits(0).out.starts_with("PASS"));
    let places =
        ["█", "scrambled by false", "quality-drop:", "rolled back to", "resolved"].map(|it| ran.out.find(it));
    assert!(places[0].is_some() && places.is_sorted(), "{}", ran.out);
}

#[test]
fn the_digest_follows_the_seed_and_not_the_threads() {
    let digest = |flags: &str| {
        Sandbox::new().json(&format!("run @/worlds/population.json --homes 5 --days 12 {flags}"))["digest"]
            .clone()
    };
    assert_eq!(digest("--seed 7 --threads 1"), digest("--seed 7 --threads 4"));
    assert_ne!(digest("--seed 7"), digest("--seed 8"));
}

#[test]
fn every_learner_meets_the_same_situations_and_truths() {
    let met = |learner: &str| {
        let sandbox = Sandbox::new();
        sandbox.json(&format!("run @/worlds/shared.json --days 20 --learner {learner} --trace t.jsonl"));
        let facts =
            |cycle: Value| ["time", "user", "context", "present", "truth"].map(|key| cycle[key].clone());
        cycles_of(&sandbox.read("t.jsonl")).into_iter().map(facts).collect::<Vec<_>>()
    };
    assert!(met("default").len() > 500);
    assert_eq!(met("default"), met("random"));
}

#[test]
fn a_trace_replays_to_the_same_quality_and_digest() {
    for (world, learner) in [("family", "default"), ("assisted-living", "oce"), ("shared", "frequent")] {
        let (sandbox, flags) = (Sandbox::new(), format!("--learner {learner} --seed 3"));
        let run = sandbox.json(&format!("run @/worlds/{world}.json --days 25 {flags} --trace t.jsonl"));
        let replay = sandbox.json(&format!("replay t.jsonl {flags}"));
        for key in ["cycles", "scored", "quality", "digest"] {
            assert_eq!(run[key], replay[key], "{key} in {world}");
        }
    }
}

#[test]
fn a_home_of_a_fleet_lives_the_same_alone_and_as_a_written_world() {
    let sandbox = Sandbox::new();
    let fleet = sandbox.json("run @/worlds/population.json --homes 5 --days 15");
    for worst in fleet["worst_homes"].as_array().unwrap() {
        let alone = sandbox.json(&format!("run @/worlds/population.json --home {} --days 15", worst["home"]));
        let _ = std::fs::remove_file(sandbox.path("w.json"));
        sandbox.json(&format!("run @/worlds/population.json --home {} --write-world w.json", worst["home"]));
        let written = sandbox.json(&format!("run w.json --home {} --days 15", worst["home"]));
        assert_eq!(alone["quality"]["jaccard"], worst["jaccard"]);
        assert_eq!(alone["quality"], written["quality"]);
    }
}

#[test]
fn a_written_taste_is_what_the_resident_wants() {
    let sandbox = Sandbox::new();
    sandbox.json("run @/worlds/family.json --days 30 --trace t.jsonl");
    let is_here = |cycle: &Value, name: &str| cycle["present"].as_array().unwrap().contains(&json!(name));
    let mut cycles = cycles_of(&sandbox.read("t.jsonl"));
    cycles.retain(|it| {
        it["user"] == "Ana" && it["context"]["room"] == "kitchen" && it["context"]["part"] == "morning"
    });
    cycles.retain(|it| is_here(it, "radio") && is_here(it, "small speaker"));
    let wanted = json!({"from": "radio", "to": "small speaker", "service": "Audio"});
    assert!(cycles.len() > 10 && cycles.iter().all(|it| it["truth"].as_array().unwrap().contains(&wanted)));
}

#[test]
fn recorded_feedback_concerns_what_was_recorded_and_may_come_late() {
    let sandbox = Sandbox::new();
    let mut lines = vec![
        json!({"components": {"Dial": {"requires": ["Level"]}, "Lamp": {"provides": ["Level"]}, "Fan": {"provides": ["Level"]}}}),
    ];
    for id in 0..20 {
        lines.push(json!({"id": id, "present": ["Dial", "Lamp", "Fan"], "served": ["Dial -> Fan"]}));
        lines.push(json!({"answers": id, "feedback": "accept"}));
    }
    lines.push(json!({"answers": "nobody", "feedback": "accept"}));
    sandbox.write("t.jsonl", lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    let result = sandbox.json("replay t.jsonl");
    assert_eq!(
        (&result["cycles"], &result["scored"], &result["stray_answers"]),
        (&json!(20), &json!(20), &json!(1))
    );
    assert!(number(&result["quality"]["exact"]) >= 0.95);
}

#[test]
fn with_nothing_to_score_by_quality_is_null_and_not_zero() {
    let sandbox = Sandbox::new();
    sandbox.write("t.jsonl", "{\"components\": {\"A\": {}}}\n{\"present\": [\"A\"]}\n");
    assert_eq!(sandbox.json("replay t.jsonl")["quality"], json!({"jaccard": null, "exact": null}));
}

#[test]
fn no_output_takes_the_place_of_an_input_or_of_another_output() {
    let sandbox = Sandbox::new();
    sandbox.json("run @/worlds/studio.json --write-world w.json");
    sandbox
        .write("s.json", r#"{"world": "w.json", "days": 2}"#)
        .json("run s.json --trace t.jsonl --out kept");
    let library = r#"{"components": {"Dial": {"requires": ["Level"]}}}"#;
    sandbox.write("a.library.json", library).write("found/one-slip.json", sandbox.read("s.json"));
    let files = || {
        ["w.json", "s.json", "a.library.json", "found/one-slip.json", "t.jsonl", "kept/run.json"]
            .map(|file| sandbox.read(file))
    };
    let before = files();
    for command in [
        "replay t.jsonl --trace ./t.jsonl",
        "run s.json --trace w.json",
        "run --write-world w.json",
        "test . --junit s.json",
        "test s.json --html w.json",
        "falsify one-slip --learner random --out s.json",
        "falsify --learner random --out found",
        "test s.json --junit a.library.json",
        "export kept --out kept/run.json",
        "report kept --out s.json",
    ] {
        sandbox.run(command).exits(2).says("would be lost");
    }
    sandbox.run("run --trace x --log x").exits(2).says("two outputs");
    assert_eq!(files(), before);
}

#[test]
fn a_demonstration_too_short_for_its_story_has_no_verdict() {
    assert_eq!(Sandbox::new().json("run --days 182 --guard off --learner rules")["verdict"], Value::Null);
}

#[test]
fn what_came_before_a_bad_line_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.json("run @/worlds/studio.json --days 5 --trace t.jsonl");
    let ran =
        sandbox.write("t.jsonl", sandbox.read("t.jsonl") + "{\"pres").run("replay t.jsonl --out kept --json");
    assert!(ran.exits(2).json()["problems"][0]["line"].is_u64());
    sandbox.json("explain kept");
    sandbox.json("report kept");
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_a_replay_of_a_quiet_stream() {
    use std::io::Write;
    let mut command = Sandbox::new().command("replay - --listen 127.0.0.1:0");
    let mut running = crate::support::Running(
        command.current_dir("/").stdin(std::process::Stdio::piped()).spawn().unwrap(),
    );
    let mut input = running.0.stdin.take().unwrap();
    input.write_all(b"{\"version\": 1}\n").unwrap();
    running.address();
    running.interrupt();
    running.finish().exits(130);
}

#[test]
fn a_broken_device_comes_back_when_it_is_replaced_and_not_when_a_lesser_fault_ends() {
    let lamps_a_week_on = |event: &str| {
        let life = json!([
            {"event": "breakage", "day": 1, "device": "lamp", "days": 20},
            {"event": event, "day": 2, "device": "lamp"}
        ]);
        let cycles = Sandbox::new().flat(json!({"life": life})).cycles("home.json --days 7");
        let present = cycles.last().unwrap()["present"].as_array().unwrap().clone();
        Vec::from_iter(present.into_iter().filter(|it| it.as_str().unwrap().starts_with("lamp")))
    };
    assert_eq!(lamps_a_week_on("replacement"), ["lamp #2"]);
    assert_eq!(lamps_a_week_on("outage"), [""; 0]);
}

#[test]
fn a_command_that_is_printed_can_be_typed_whatever_its_folder_is_called() {
    let soak = "run @/worlds/studio.json --days 9 --homes 2 --alert-if jaccard<0.999 --out 'my run'";
    Sandbox::new().run(soak).says("dollhouse incident 'my run' 1");
}

#[test]
fn the_library_refuses_a_run_of_no_days() {
    let refusal = dollhouse::Rig::default().run(crate::support::project("worlds/studio.json"), Some(0));
    assert!(refusal.err().unwrap().to_string().contains("give 1 to"));
}
