//! `check` on files.

use serde_json::{Value, json};

use crate::support::Sandbox;

fn causes(result: &Value, key: &str) -> Vec<String> {
    result[key]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{}: {}", it["line"], it["cause"].as_str().unwrap()))
        .collect()
}

#[track_caller]
fn assert_starts(found: &[String], expected: &[&str]) {
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| a.starts_with(b)),
        "{found:#?}"
    );
}

const COMPONENTS: &str = r#""components": {"Dial": {"requires": ["S"]}, "Lamp": {"provides": ["S"]}, "Fan": {"provides": ["S"]}, "Spare": {}}"#;

#[test]
fn the_shipped_files_are_clean() {
    Sandbox::new().run("check @/scenarios @/worlds --strict").exits(0);
}

#[test]
fn every_fault_of_a_scenario_comes_at_once() {
    let cycles = r#"
        {"present": ["Dial", "Lamp"], "ideal": ["Dial -> Lamp"]},
        {"present": ["Lamp", "Dial"], "ideal": []},
        {"present": ["Lamp", "Fan"], "ideal": []},
        {"present": ["Dial", "Lamp", "Fan"], "expect": {"assembly": ["Dial -> Fan"]}}"#;
    let sandbox = Sandbox::new();
    let result = sandbox
        .write("s.json", format!("{{{COMPONENTS}, \"cycles\": [{cycles}]}}"))
        .run("check . --json")
        .exits(1)
        .json();
    assert_starts(
        &causes(&result, "faults"),
        &["3: cycle 2 conflicts with cycle 1", "4: cycle 3 has nothing to choose", "5: no lesson"],
    );
    assert_starts(&causes(&result, "warnings"), &["null: `Spare` is never present"]);
    let never = result["never_exercised"]["cycles"].as_array().unwrap();
    assert!(never.contains(&json!("a rejection")) && !never.contains(&json!("a change of mind")));
}

#[test]
fn every_fault_of_a_trace_comes_at_once() {
    let cycle = |day: u32, minute: u32| {
        format!(
            "{}\n",
            json!({"time": format!("2026-01-{day:02}T08:{minute:02}:00Z"), "present": ["Dial", "Lamp"], "ideal": ["Dial -> Lamp"]})
        )
    };
    let mut trace = format!("{{{COMPONENTS}}}\n{{\"present\": [\"Dail\"]}}\nrubbish\n");
    trace.extend(
        [cycle(1, 5), cycle(1, 5), cycle(1, 2)].into_iter().chain((0..30).map(|minute| cycle(9, minute))),
    );
    let result = Sandbox::new().write("t.jsonl", trace).run("check t.jsonl --json").exits(1).json();
    assert_starts(
        &causes(&result, "faults"),
        &["2: there is no component `Dail`", "3: this is not", "5: a duplicate", "6: out of order"],
    );
    assert_starts(&causes(&result, "warnings"), &["7: a gap of 7 days", "null: the labels are lopsided"]);
}

#[test]
fn a_simulated_trace_has_no_fault() {
    let sandbox = Sandbox::new();
    sandbox.json("run @/worlds/family.json --days 30 --trace t.jsonl");
    sandbox.run("check t.jsonl").exits(0);
    sandbox.run("check missing.json").exits(2);
}
