//! `falsify` and `mutants`.

use crate::support::{Sandbox, files_in, number};

#[test]
fn the_papers_weakness_is_found_shrunk_and_kept_as_a_failing_scenario() {
    for seed in 0..5 {
        let sandbox = Sandbox::new();
        let found = sandbox
            .run(&format!("falsify used-together --learner oce:epsilon=0 --seed {seed} --out f.json --json"))
            .exits(1)
            .json();
        assert!(number(&found["properties"][0]["cycles"]) <= 5.0);
        sandbox.run("test f.json --learner oce:epsilon=0").exits(1);
        sandbox.run("test f.json").exits(0);
    }
}

#[test]
fn the_default_learner_passes_the_whole_catalogue() {
    let sandbox = Sandbox::new();
    let (listed, result) = (sandbox.json("falsify --list"), sandbox.json("falsify"));
    assert_eq!(
        listed["properties"].as_array().unwrap().len(),
        result["properties"].as_array().unwrap().len()
    );
}

#[test]
fn every_property_can_fail_and_what_it_writes_is_a_sound_scenario() {
    let sandbox = Sandbox::new();
    let result = sandbox.run("falsify --learner random --out found --json").exits(1).json();
    assert_eq!(files_in(sandbox.path("found")).len(), result["properties"].as_array().unwrap().len());
    sandbox.run("check found").exits(0);
    sandbox.run("test found --learner random").exits(1).says("0 of 11");
    sandbox.run("test found").exits(0);
}

#[test]
fn a_failure_that_shows_only_now_and_then_is_found_and_still_fails_as_a_test() {
    let sandbox = Sandbox::new();
    let falsify = "falsify left-unbound --learner mutant:ignores-the-seed --tolerance 0";
    sandbox.run(falsify).exits(1);
    let falsify = "falsify favourite-returns --learner oce:epsilon=0.1,novelty=0,threshold=0";
    let found = sandbox.run(&format!("{falsify} --out f.json --json")).exits(1).json();
    assert!(number(&found["properties"][0]["wrong"]) < 0.3, "{found}");
    sandbox.run("test f.json --learner oce:epsilon=0.1,novelty=0,threshold=0").exits(1);
}

#[test]
fn a_search_around_a_scenario_finds_what_the_scenario_misses() {
    let (sandbox, scenario) = (Sandbox::new(), "@/scenarios/paper/1-a-favourite-comes-back.json");
    sandbox.run(&format!("test {scenario} --learner mutant:counts-bystanders")).exits(0);
    sandbox
        .run(&format!("falsify {scenario} --learner mutant:counts-bystanders --out f.json"))
        .exits(1)
        .says("an unrelated sensor");
    sandbox.run("test f.json").exits(0);
    sandbox.run("falsify @/tests/stored/1/scenario.json --learner random --out g.json").exits(1);
    assert_eq!(
        sandbox.run("test g.json --json").json()["scenarios"][0]["score"],
        0.5,
        "every kind of expectation is kept"
    );
}

#[test]
fn the_shipped_suite_catches_every_mutant_and_the_papers_alone_does_not() {
    let sandbox = Sandbox::new();
    assert!(number(&sandbox.json("mutants @/scenarios/paper @/scenarios/everyday --all")["caught"]) >= 12.0);
    sandbox.run("mutants @/scenarios/paper").exits(1).says("survived");
}
