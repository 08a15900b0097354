//! `test`: verdicts, and what a failure says.

use serde_json::{Value, json};

use crate::support::{Sandbox, number};

fn scenario(cycles: Value) -> String {
    let components = json!({"Dial": {"requires": ["Level"]}, "Lamp": {"provides": ["Level"]}, "Fan": {"provides": ["Level"]}});
    json!({"name": "<b>|@all", "components": components, "cycles": cycles}).to_string()
}

fn cycle(key: &str, value: Value) -> Value {
    json!({"present": ["Dial", "Lamp", "Fan"], key: value})
}

#[test]
fn the_default_learner_passes_every_shipped_scenario() {
    let result = Sandbox::new().json("test @/scenarios");
    assert!(result["scenarios"].as_array().unwrap().len() >= 20);
    // Only where answers come by chance may it ever be wrong.
    let mut certain = result["scenarios"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| !it["file"].as_str().unwrap().contains("rewards"));
    assert!(certain.all(|it| it["score"] == 1.0 || it["exact"] == 1.0));
}

#[test]
fn an_expectation_that_no_proposal_could_fail_is_refused() {
    let sandbox = Sandbox::new();
    let get_exit_code = |present: &[&str], expect: Value| {
        let cycles = json!([{"present": present, "expect": expect}]);
        sandbox
            .write("scenario.json", scenario(cycles))
            .run("test scenario.json --learner rules --repeat 1")
            .code
    };
    assert_eq!(get_exit_code(&[], json!({"assembly": []})), 2);
    assert_eq!(get_exit_code(&["Lamp", "Fan"], json!({"assembly": []})), 2);
    assert_eq!(get_exit_code(&["Dial", "Lamp"], json!({"excludes": ["Fan"]})), 2);
    assert_eq!(get_exit_code(&["Dial", "Lamp"], json!({"excludes": ["Lamp"]})), 1);
}

#[test]
fn oce_shows_the_papers_results() {
    let result =
        Sandbox::new().run("test @/scenarios/paper --learner oce --repeat 400 --json").exits(1).json();
    let exact = |case: usize| number(&result["scenarios"][case]["exact"]);
    assert!(
        (0.84..0.95).contains(&exact(0)) && (0.04..0.16).contains(&exact(1)),
        "{} {}",
        exact(0),
        exact(1)
    );
    let otherwise = (number(&result["scenarios"][1]["score"]) - exact(1)) / (1.0 - exact(1));
    assert!((otherwise - 1.0 / 3.0).abs() < 0.02);
}

#[test]
fn each_kind_of_expectation_scores_as_described() {
    let (lamp, fan) = (json!(["Dial -> Lamp"]), json!(["Dial -> Fan"]));
    let cases = [
        (json!({"assembly": fan}), 0.0),
        (json!({"any_of": [fan, lamp]}), 1.0),
        (json!({"mean_of": [fan, lamp]}), 0.5),
        (json!({"includes": ["Lamp"], "excludes": ["Dial -> Fan"]}), 1.0),
        (json!({"assembly": lamp, "excludes": ["Dial"]}), 0.0),
        (json!({"either": [{"includes": ["Fan"]}, {"mean_of": [lamp, []]}]}), 0.5),
    ];
    for (expect, score) in cases {
        let text = scenario(json!([cycle("ideal", lamp.clone()), cycle("expect", expect.clone())]));
        let result = Sandbox::new().write("s.json", text).run("test s.json --json").json();
        assert_eq!(result["scenarios"][0]["score"], score, "{expect}");
    }
}

#[test]
fn a_failure_names_the_lesson_to_blame_in_every_format() {
    let sandbox = Sandbox::new();
    let lessons = ["Dial -> Lamp", "Dial -> Lamp", "Dial -> Fan"].map(|link| cycle("ideal", json!([link])));
    let exam = cycle("expect", json!({"assembly": ["Dial -> Lamp"]}));
    sandbox.write("s.json", scenario(json!([lessons[0], lessons[1], lessons[2], exam])));
    let ran = sandbox.run("test s.json --learner last-used --details --junit r.xml --markdown r.md");
    ran.exits(1)
        .says("Dial -> Fan (Level), in 100 of 100")
        .says("to blame  cycle 3")
        .says("wanted \\ proposed");
    let again = ran.out.split("repeat it: dollhouse ").nth(1).unwrap().lines().next().unwrap();
    sandbox.run(again).exits(1).says("to blame  cycle 3");
    let (xml, markdown) = (sandbox.read("r.xml"), sandbox.read("r.md"));
    assert!(xml.contains("failures=\"1\"") && xml.contains("cycle 3") && !xml.contains("<b>"));
    assert!(markdown.contains("cycle 3") && !markdown.contains("<b>") && !markdown.contains("@all"));
}

#[test]
fn strict_fails_on_any_wrong_proposal() {
    let test = "test @/scenarios/paper/1-a-favourite-comes-back.json --learner oce";
    Sandbox::new().run(test).exits(0);
    Sandbox::new().run(&format!("{test} --strict")).exits(1);
}

#[test]
fn no_evidence_is_inconclusive_and_not_a_pass() {
    let sandbox = Sandbox::new();
    sandbox.write("s.json", scenario(json!([cycle("ideal", json!([]))])));
    let away = json!([{"day": 0, "event": "holiday", "days": 30}]);
    sandbox.story("studio", 10, away, json!([{"that": "no-alert", "from": 2}]));
    let result = sandbox.run("test . --json").exits(1).json();
    for scenario in result["scenarios"].as_array().unwrap() {
        assert_eq!((&scenario["verdict"], &scenario["score"]), (&json!("inconclusive"), &Value::Null));
    }
}

#[test]
fn each_claim_of_a_timeline_can_fail() {
    let events = json!([{"day": 30, "event": "scramble"}, {"day": 0, "event": "fickle", "who": "child", "share": 0.5}]);
    let claims = json!([
        {"that": "quality", "at_least": 0.99},
        {"that": "alert", "kind": "stuck-value"},
        {"that": "no-alert"},
        {"that": "rollback"},
        {"that": "recovery", "from": 30, "within": 2, "at_most": 0.01},
        {"that": "gap", "at_most": 0.1},
    ]);
    let result = Sandbox::new()
        .story("family", 50, events, claims)
        .run("run story.json --guard off --json")
        .exits(1)
        .json();
    assert!(result["expectations"].as_array().unwrap().iter().all(|it| it["verdict"] == "fail"), "{result}");
}

#[test]
fn on_a_fleet_an_expectation_holds_for_a_share_of_homes() {
    let events = json!([{"day": 2, "event": "crash", "homes": 0.5}]);
    let claim = |homes| json!({"that": "alert", "kind": "learner-failure", "homes": homes});
    let result = Sandbox::new()
        .story("studio", 5, events, json!([claim(0.2), claim(0.9)]))
        .run("run story.json --homes 20 --json")
        .json();
    assert_eq!([0, 1].map(|at| result["expectations"][at]["verdict"].clone()), ["pass", "fail"]);
}
