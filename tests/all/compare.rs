//! `compare`.

use serde_json::json;

use crate::support::{Sandbox, number};

const INPUTS: [&str; 3] =
    ["@/scenarios/everyday --repeat 10", "@/worlds/studio.json --days 10 --homes 3", "t.jsonl"];

#[test]
fn a_learner_ties_with_itself_and_a_worse_one_fails_the_gate() {
    let sandbox = Sandbox::new();
    sandbox.json("run @/worlds/studio.json --days 20 --trace t.jsonl");
    for input in INPUTS {
        let tie = sandbox.json(&format!("compare {input} --learner oce --learner oce --margin 0"));
        assert_eq!(tie["learners"][1]["interval"], json!([0.0, 0.0]), "{input}");
        let gate = format!("compare {input} --learner default --learner random --margin");
        let result = sandbox.run(&format!("{gate} 0.05 --json")).exits(1).json();
        let [base, worse] = [0, 1].map(|at| &result["learners"][at]);
        assert!(
            (number(&worse["jaccard"]) - number(&base["jaccard"]) - number(&worse["difference"])).abs()
                < 1e-9
        );
        sandbox.run(&format!("{gate} 0.95")).exits(0).says("worse");
    }
}

#[test]
fn a_sweep_tries_each_value() {
    let result = Sandbox::new().json(
        "compare @/scenarios/paper/1-a-favourite-comes-back.json --learner oce --sweep epsilon=0,0.2,0.6",
    );
    let scores = [0, 1, 2].map(|at| number(&result["learners"][at]["jaccard"]));
    assert!(scores[0] == 1.0 && scores[1] > scores[2], "{scores:?}");
}

#[test]
fn a_stored_model_is_compared_with_an_untaught_one() {
    let sandbox = Sandbox::new();
    sandbox.json("run @/worlds/studio.json --days 30 --out taught");
    sandbox
        .run("compare @/worlds/studio.json --days 10 --homes 1 --learner default --from taught")
        .exits(0)
        .says("better")
        .says("up to day");
}

#[test]
fn a_gate_with_no_evidence_is_not_passed() {
    let sandbox = Sandbox::new();
    sandbox.write("t.jsonl", "{\"components\": {\"A\": {}}}\n{\"present\": [\"A\"]}\n");
    sandbox.run("compare t.jsonl --learner default --learner oce --margin 0.1").exits(1).says("INCONCLUSIVE");
    sandbox.run("compare t.jsonl --learner default").exits(2).says("other than `recorded`");
    sandbox.run("compare @/scenarios/paper --learner oce").exits(2).says("nothing to compare");
}

#[cfg(unix)]
#[test]
fn the_learner_that_fails_is_named() {
    let sandbox = Sandbox::new();
    let script = r#"while read -r request; do echo '{"links": [], "confidence": 7, "state": ""}'; done"#;
    sandbox.write("branch.sh", script);
    for input in ["worlds/studio.json --days 1", "scenarios/paper", "tests/stored/1/trace.jsonl"] {
        let compare = format!("compare @/{input} --learner rules --learner 'exec:sh branch.sh'");
        sandbox.run(&compare).exits(3).says("the learner failed: `exec:sh branch.sh`");
    }
}
