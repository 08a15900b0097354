//! `bench`: its figures, and holding a learner to a saved result.
//!
//! No test depends on the machine's speed. Where a verdict is wanted, the saved speed is made absurd.

use serde_json::{Value, json};

use crate::support::{Sandbox, number};

const BENCH: &str = "bench t.jsonl --repeat 2";

fn with_a_trace() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.json("run @/worlds/studio.json --days 10 --trace t.jsonl");
    sandbox
}

/// Saves a result as `saved.json`, as if its passes had had this speed.
fn save(sandbox: &Sandbox, command: &str, speed: f64) {
    let shown = sandbox.json(&format!("{command} --save saved.json"));
    let mut saved: Value = serde_json::from_str(&sandbox.read("saved.json")).unwrap();
    assert_eq!(saved, shown);
    match saved.get_mut("sizes").and_then(Value::as_array_mut) {
        Some(sizes) => sizes.iter_mut().for_each(|size| size["passes"] = json!([speed])),
        None => saved["passes"] = json!([speed]),
    }
    sandbox.write("saved.json", saved.to_string());
}

#[test]
fn it_scores_as_replay_does() {
    let sandbox = with_a_trace();
    let (bench, replay) = (sandbox.json("bench t.jsonl"), sandbox.json("replay t.jsonl --guard off"));
    assert_eq!(bench["quality"], replay["quality"]);
    assert!(number(&bench["cycles_per_second"]) > 0.0 && number(&bench["model_bytes"]) > 0.0);
}

#[test]
fn its_speed_is_the_median_of_the_passes_and_has_their_spread() {
    let sandbox = with_a_trace();
    let result = sandbox.json("bench t.jsonl --repeat 3");
    let passes: Vec<f64> = result["passes"].as_array().unwrap().iter().map(number).collect();
    assert!(passes.len() == 3 && passes.is_sorted() && result["cycles_per_second"] == passes[1], "{result}");
    let mean = passes.iter().sum::<f64>() / 3.0;
    let deviation = (passes.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / 2.0).sqrt();
    assert!((number(&result["spread"]) - deviation / mean).abs() < 1e-6, "{result}");
    for call in ["propose", "learn"] {
        assert!(number(&result["latency_seconds"][call]["mean"]) > 0.0, "{result}");
    }
    assert_eq!(sandbox.json("bench t.jsonl --repeat 1")["spread"], Value::Null);
}

#[test]
fn a_learner_that_has_slowed_fails_and_does_not_replace_the_result_that_it_failed() {
    let sandbox = with_a_trace();
    save(&sandbox, BENCH, 1e12);
    let before = sandbox.read("saved.json");
    sandbox
        .run(&format!("{BENCH} --against saved.json --save saved.json"))
        .exits(1)
        .says("beyond the margin");
    assert_eq!(sandbox.read("saved.json"), before);
    sandbox.run(&format!("{BENCH} --against saved.json --margin 1")).exits(0);
}

#[test]
fn a_learner_that_keeps_up_passes_unless_it_has_lost_quality() {
    let sandbox = with_a_trace();
    save(&sandbox, BENCH, 1e-3);
    let change = &sandbox.json(&format!("{BENCH} --against saved.json"))["change"];
    assert_eq!((&change["verdict"], &change["quality_gain"]), (&json!("pass"), &json!(0.0)));
    sandbox
        .run(&format!("{BENCH} --against saved.json --learner random"))
        .exits(1)
        .says("quality has fallen");
}

#[test]
fn a_result_from_other_cycles_is_refused() {
    let sandbox = with_a_trace();
    save(&sandbox, BENCH, 1e-3);
    sandbox.json("run @/worlds/studio.json --days 10 --seed 2 --trace other.jsonl");
    sandbox.json("run @/worlds/studio.json --days 30 --trace longer.jsonl");
    for other in ["other.jsonl", "longer.jsonl"] {
        sandbox.run(&format!("bench {other} --against saved.json")).exits(2).says("measured on other cycles");
    }
    sandbox.run("bench --sizes 4 --against saved.json").exits(2).says("no result for a size of 4");
    sandbox
        .run(&format!("{BENCH} --against @/worlds/studio.json"))
        .exits(2)
        .says("not the result of a benchmark");
}

#[test]
fn a_sweep_has_a_result_for_each_size_and_holds_each_to_its_own() {
    let (sandbox, sweep) = (Sandbox::new(), "bench --sizes 9,2 --repeat 1");
    save(&sandbox, sweep, 1e-3);
    let result = sandbox.json(&format!("{sweep} --against saved.json"));
    let [small, large] = &result["sizes"].as_array().unwrap()[..] else { panic!("{result}") };
    assert_eq!([&small["links"], &large["links"]], [2, 9]);
    assert!(number(&large["model_bytes"]) > number(&small["model_bytes"]));

    let mut saved: Value = serde_json::from_str(&sandbox.read("saved.json")).unwrap();
    saved["sizes"][1]["passes"] = json!([1e12]);
    let ran =
        sandbox.write("saved.json", saved.to_string()).run(&format!("{sweep} --against saved.json --json"));
    let sizes = &ran.exits(1).json()["sizes"];
    assert_eq!([&sizes[0]["change"]["verdict"], &sizes[1]["change"]["verdict"]], ["pass", "fail"]);
}
