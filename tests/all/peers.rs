//! The Python examples, on the real River and Vowpal Wabbit.

use serde_json::json;

use crate::support::Sandbox;

fn holds_up(file: &str) {
    let (sandbox, learner) = (Sandbox::new(), format!("--learner 'exec:python3 @/{file}' --timeout 60"));
    sandbox.json(&format!("check {learner}"));
    sandbox.json(&format!("test @/scenarios/everyday/stereo-in-the-dark.json --repeat 5 {learner}"));
    let crash = json!([{"day": 20, "event": "crash"}]);
    let expect = json!([{"that": "quality", "from": 20, "at_least": 0.6}]);
    let result = sandbox.story("studio", 30, crash, expect).json(&format!("run story.json {learner}"));
    assert!(result["events"].to_string().contains("restarted the learner from snapshot"));
}

#[test]
#[ignore = "needs River"]
fn a_river_model_with_bad_settings_is_rolled_back() {
    let events = json!([{"day": 20, "event": "settings", "settings": {"rate": -1}}]);
    let expect = json!([{"that": "rollback", "from": 20}, {"that": "recovery", "from": 20, "at_most": 0.05}]);
    let learner = "--learner 'exec:python3 @/examples/python/river_learner.py' --timeout 60";
    Sandbox::new().story("studio", 45, events, expect).json(&format!("run story.json {learner}"));
}

#[test]
#[ignore = "needs Python"]
fn the_plain_example_keeps_the_laws_learns_and_is_guarded() {
    holds_up("examples/python/plain_learner.py");
}

#[test]
#[ignore = "needs River"]
fn the_river_example_keeps_the_laws_learns_and_is_guarded() {
    holds_up("examples/python/river_learner.py");
}

#[test]
#[ignore = "needs Vowpal Wabbit"]
fn the_vowpal_wabbit_example_keeps_the_laws_learns_and_is_guarded() {
    holds_up("examples/python/vw_learner.py");
}

#[test]
#[ignore = "needs Python"]
fn the_plain_example_of_the_first_release_goes_on_working() {
    holds_up("tests/released/plain_learner.py");
}

#[test]
#[ignore = "needs Vowpal Wabbit"]
fn the_vowpal_wabbit_bandit_keeps_the_laws_learns_from_thumbs_and_leaves_a_log_to_judge_by() {
    let (sandbox, learner) =
        (Sandbox::new(), "--learner 'exec:python3 @/examples/python/vw_bandit.py' --timeout 60");
    sandbox.run(&format!("check @/worlds/thumbs.json {learner}")).exits(0).says("probabilities");
    sandbox.json(&format!("test @/scenarios/rewards --repeat 10 {learner}"));
    sandbox.json(&format!("falsify tries-a-newcomer --cases 3 {learner}"));
    let lived = sandbox
        .flat(json!({"everyone": {"feedback": "thumbs"}}))
        .json(&format!("run home.json --days 60 --trace t.jsonl {learner}"));
    let uniform = &sandbox.json("compare t.jsonl --learner uniform")["learners"][1];
    assert!(
        uniform["off_policy"]["cycles"] == lived["cycles"]
            && lived["acceptance"].as_f64() > uniform["reward"]["estimate"].as_f64()
    );
}
