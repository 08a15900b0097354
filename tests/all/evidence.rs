//! Verdicts that need evidence.

use serde_json::json;

use crate::bandit_log::{cycle, link, trace};
use crate::support::{Sandbox, number};

#[test]
fn a_gate_on_two_homes_is_open_and_says_how_many_would_settle_it() {
    let (sandbox, gate) = (
        Sandbox::new(),
        "compare @/worlds/calm-population.json --days 30 --learner default --learner oce --margin 0.01",
    );
    let result = sandbox.run(&format!("{gate} --homes 2 --json")).exits(1).json();
    let needs = &result["learners"][1]["needs"];
    assert!(result["verdict"] == "inconclusive" && needs["unit"] == "home" && number(&needs["count"]) > 2.0);
    sandbox.run(&format!("{gate} --homes 2")).says("homes would probably settle it");
    sandbox.run(&format!("{gate} --homes 6")).exits(1).says("FAIL");
}

#[test]
fn a_few_homes_of_a_mixed_population_seldom_pass_a_learner_that_is_worse_by_the_margin() {
    let (sandbox, compare) = (
        Sandbox::new(),
        "compare @/worlds/population.json --days 4 --learner frequent --learner default --json",
    );
    let lead = |flags: &str| sandbox.run(&format!("{compare} {flags}")).json()["learners"][1].clone();
    let truth = number(&lead("--homes 400")["difference"]);
    let flatters = |seed: &u32| number(&lead(&format!("--homes 5 --seed {seed}"))["interval"][0]) > truth;
    let flattered = (100..150).filter(flatters).count();
    assert!(flattered <= 4, "{flattered} of 50 intervals are above {truth}");
}

#[test]
fn a_few_cycles_give_an_interval_within_what_is_possible_and_pass_no_gate() {
    let sandbox = Sandbox::new();
    for arms in [[0, 1, 1], [0, 0, 0]] {
        sandbox.write("t.jsonl", trace(arms.map(|arm| cycle(0, json!({"ideal": link(arm)})))));
        for other in ["frequent", "last-used", "random"] {
            let result = sandbox
                .run(&format!("compare t.jsonl --learner rules --learner {other} --margin 0.05 --json"))
                .exits(1)
                .json();
            let ends = [0, 1].map(|end| number(&result["learners"][1]["interval"][end]));
            assert!(
                ends.iter().all(|end| end.abs() <= 1.0) && result["verdict"] == "inconclusive",
                "{other}: {ends:?}"
            );
        }
    }
}

#[test]
fn what_could_not_have_happened_does_not_pass_for_not_happening() {
    let verdict = |expect, flags: &str| {
        let sandbox = Sandbox::new();
        let summary = sandbox
            .story("studio", 30, json!([]), json!([expect]))
            .run(&format!("run story.json {flags} --json"))
            .json();
        summary["verdict"].as_str().unwrap().to_owned()
    };
    for (expect, flags, right) in [
        (json!({"that": "no-rollback"}), "", "pass"),
        (json!({"that": "no-rollback"}), "--guard off", "inconclusive"),
        (json!({"that": "no-rollback"}), "--guard watch", "inconclusive"),
        (json!({"that": "no-alert", "kind": "feature-drift"}), "", "pass"),
        (json!({"that": "no-alert", "kind": "feature-drift", "to": 10}), "", "inconclusive"),
        (json!({"that": "no-alert", "about": "noise", "to": 10}), "", "inconclusive"),
        (json!({"that": "no-alert", "kind": "latent-gap"}), "", "inconclusive"),
        (json!({"that": "no-alert", "kind": "group-gap"}), "", "inconclusive"),
        (json!({"that": "no-alert", "kind": "threshold"}), "", "inconclusive"),
        (json!({"that": "no-alert", "to": 0}), "", "inconclusive"),
        (json!({"that": "no-alert", "to": 10}), "", "pass"),
    ] {
        assert_eq!(verdict(expect.clone(), flags), right, "{expect} {flags}");
    }
}

#[test]
fn a_trace_of_nothing_but_bad_lines_is_bad_input_even_if_they_may_be_skipped() {
    let sandbox = Sandbox::new();
    sandbox.write("t.jsonl", trace([json!({"present": ["nobody"]}), json!({"present": 3})]));
    for command in ["replay t.jsonl", "compare t.jsonl --learner oce --learner rules", "bench t.jsonl"] {
        sandbox.run(&format!("{command} --skip-bad-lines")).exits(2).says("no line could be used");
    }
}

#[test]
fn a_run_is_called_repeatable_only_for_a_learner_that_is_known_to_be() {
    let repeatable = |learner: &str| {
        Sandbox::new().json(&format!("run @/worlds/studio.json --days 2 --learner {learner}"))["repeatable"]
            .take()
    };
    assert_eq!(["oce", "mutant:ignores-the-seed"].map(repeatable), [json!(true), json!(null)]);
}

#[cfg(unix)]
#[test]
fn an_interrupted_check_search_or_test_prints_what_it_has_so_far() {
    // It is quick for its first few thousand proposals, and then slow.
    let script = r#"while read -r request; do
        count=$((count + 1))
        if [ $count -gt 3000 ]; then touch slow; sleep 0.05; fi
        echo '{"links": [], "state": ""}'
    done"#;
    let test =
        "test @/scenarios/paper/1-a-favourite-comes-back.json @/scenarios/homes/quiet-year.json --repeat 2";
    for (command, list, first) in
        [("check", "laws", "pass"), ("falsify", "properties", "fail"), (test, "scenarios", "fail")]
    {
        let sandbox = Sandbox::new();
        let running = sandbox
            .write("learner.sh", script)
            .spawn(&format!("{command} --learner 'exec:sh learner.sh' --threads 1 --json"));
        crate::support::eventually("slowness", || sandbox.path("slow").exists().then_some(()));
        running.interrupt();
        let result = running.finish().exits(130).json();
        let verdicts = result[list].as_array().unwrap();
        assert!(result["interrupted"] == true && verdicts[0]["verdict"] == first, "{result}");
        // `test` lists only the scenarios that it finished.
        assert_eq!(
            verdicts.last().unwrap()["verdict"],
            if command == test { "fail" } else { "inconclusive" }
        );
    }
}
