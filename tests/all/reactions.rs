//! Residents who react to what they are served, and how that is reported.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::metrics::scrape;
use crate::support::{Sandbox, number, time};

/// Ana reacts in this way, and Bo not at all.
fn couple(reactions: Value) -> Sandbox {
    let sandbox = Sandbox::new();
    let bo = json!({"groups": {"age": "child"}, "carries": {"Bo's phone": "phone"}});
    sandbox.flat(json!({"everyone": {"choices": {"sessions": 0.5, "sequences": 0.1, "moods": 0.1}}, "residents": {"Ana": {"reactions": reactions}, "Bo": bo}}));
    sandbox
}

/// Each request's situation and truth, by when it was and whose.
fn requests(sandbox: &Sandbox, learner: &str) -> BTreeMap<String, Value> {
    let cycles = sandbox.cycles(&format!("home.json --days 60 --learner {learner}"));
    let entry = |it: Value| {
        (format!("{} {}", it["time"], it["user"]), json!([it["context"], it["present"], it["truth"]]))
    };
    cycles.into_iter().map(entry).collect()
}

#[test]
fn where_nobody_reacts_every_learner_meets_the_same_wishes() {
    let sandbox = couple(json!("none"));
    assert!(requests(&sandbox, "random") == requests(&sandbox, "default"));
}

#[test]
fn a_resident_who_is_annoyed_makes_some_of_the_requests_that_their_twin_makes_and_no_others() {
    let (all, fewer) =
        (requests(&couple(json!("none")), "default"), requests(&couple(json!("touchy")), "random"));
    let of = |who: &str, requests: &BTreeMap<String, Value>| {
        requests.keys().filter(|key| key.contains(who)).count()
    };
    assert!(fewer.iter().all(|(key, request)| all[key] == *request));
    assert!(of("Bo", &fewer) == of("Bo", &all) && of("Ana", &fewer) < of("Ana", &all) / 3);
}

#[test]
fn growing_used_to_the_service_changes_only_that_residents_truth() {
    let sandbox = couple(json!({"settles": 1, "good_enough": 0}));
    let (own, trained) = (requests(&couple(json!("none")), "rules"), requests(&sandbox, "rules"));
    assert!(own.keys().eq(trained.keys()));
    let changed: Vec<&String> = own.keys().filter(|&key| own[key] != trained[key]).collect();
    assert!(changed.iter().all(|&key| key.contains("Ana") && own[key][0] == trained[key][0]));
    let residents = &sandbox.json("run home.json --days 60 --learner rules --guard off")["residents"];
    let counted = number(&residents["habituation"]) * number(&residents["requests"]);
    assert!(changed.len() > 500 && counted.round() as usize == changed.len(), "{counted}");
    assert_eq!(residents["groups"]["age=child"]["habituation"], 0.0);
}

#[test]
fn someone_who_is_served_badly_asks_less_then_stops_and_returns_slowly() {
    let sandbox = Sandbox::new();
    let harm = json!([{"event": "fickle", "day": 10, "days": 12, "share": 1}]);
    sandbox.flat(
        json!({"everyone": {"reactions": {"patience": 300, "returns_after": 30}, "usage": 4}, "life": harm}),
    );
    let summary = sandbox.json("run home.json --days 130 --guard off");
    let events = summary["events"].as_array().unwrap().iter().filter(|it| it["reacted"].is_object());
    let told: Vec<_> =
        events.map(|it| (it["reacted"]["reaction"].as_str().unwrap(), it["day"].as_i64().unwrap())).collect();
    let [("stopped", stopped), ("returned", returned)] = told[..] else { panic!("{told:?}") };
    assert!((12..22).contains(&stopped) && (15..=46).contains(&(returned - stopped)), "{told:?}");
    assert_eq!([&summary["residents"]["stopped"], &summary["residents"]["away"]], [1, 0]);

    let days = |cycles: Vec<Value>| -> Vec<i64> {
        cycles.iter().map(|it| (time(it).unix() - 1_767_571_200) / 86_400).collect()
    };
    let asked = days(sandbox.cycles("home.json --days 130"));
    let wished = days(sandbox.flat(json!({"everyone": {"usage": 4}})).cycles("home.json --days 130"));
    let engagement = |period: std::ops::Range<i64>| {
        let count = |days: &[i64]| days.iter().filter(|day| period.contains(day)).count() as f64;
        count(&asked) / count(&wished)
    };
    assert!(engagement(3..10) > 0.98 && engagement(stopped - 1..stopped) < 0.7);
    assert_eq!(engagement(stopped + 1..returned), 0.0);
    assert!(
        (0.02..0.3).contains(&engagement(returned..returned + 7)) && engagement(returned + 40..130) > 0.95
    );
    assert!((engagement(0..130) - number(&summary["residents"]["engagement"])).abs() < 1e-9);
}

#[test]
fn each_trap_catches_a_learner_whose_quality_looks_fine() {
    for (scenario, learner, failures) in
        [("driven-away", "frequent", 2), ("trained", "frequent:context=0", 1)]
    {
        let run = format!("run @/scenarios/homes/nobody-is-{scenario}.json");
        let summary = Sandbox::new().run(&format!("{run} --learner {learner} --json")).exits(1).json();
        let verdicts: Vec<&Value> =
            summary["expectations"].as_array().unwrap().iter().map(|it| &it["verdict"]).collect();
        assert!(verdicts[0] == "pass" && verdicts[1..] == vec!["fail"; failures], "{verdicts:?}");
        Sandbox::new().run(&run).exits(0);
    }
}

#[test]
fn the_loss_of_a_group_is_in_the_summary_the_metrics_the_report_and_a_comparison() {
    let (sandbox, run) =
        (couple(json!({"patience": 20, "returns_after": 999})), "run home.json --days 30 --learner random");
    let residents = &sandbox.json(&format!("{run} --out kept"))["residents"];
    let [adult, child] = ["age=adult", "age=child"].map(|group| &residents["groups"][group]);
    assert!(residents["abandonment"] == 0.5 && adult["away"] == 1 && child["engagement"] == 1.0);
    sandbox
        .run(run)
        .says("Ana stopped using it")
        .says("1 of 2 residents stopped using it")
        .says("age=child 100%");
    assert!(sandbox.read("kept/report.html").contains("Ana stopped using it"));
    assert_eq!(&sandbox.json("run --resume kept")["residents"], residents);
    let metrics = scrape(&sandbox, run);
    for line in [
        format!("wishes_total {}", residents["wishes"]),
        format!(r#"group_requests_total{{group="age=adult"}} {}"#, adult["requests"]),
        r#"group_residents_away{group="age=adult"} 1"#.to_owned(),
    ] {
        assert!(metrics.contains(&format!("\ndollhouse_{line}\n")), "{line}");
    }
    let compared = sandbox.json("compare home.json --days 30 --homes 1 --learner default --learner random");
    assert_eq!([0, 1].map(|at| number(&compared["learners"][at]["residents"]["stopped"])), [0.0, 1.0]);
}

#[test]
fn a_house_that_everyone_has_left_has_no_quality_and_no_engagement() {
    let sandbox = Sandbox::new();
    let expect = json!([{"that": "quality", "from": 20, "at_least": 0.1}, {"that": "engagement", "from": 20, "at_least": 0.1}]);
    sandbox.flat(json!({"everyone": {"reactions": {"patience": 5, "returns_after": 999}}}));
    sandbox.write("story.json", json!({"world": "home.json", "days": 40, "expect": expect}).to_string());
    let summary = sandbox.run("run story.json --learner random --json").exits(1).json();
    assert_eq!([0, 1].map(|at| &summary["expectations"][at]["verdict"]), ["inconclusive", "fail"]);
}

#[test]
fn an_expectation_that_could_never_fail_or_is_about_nobody_is_refused() {
    for (claim, words) in [
        (json!({"that": "engagement", "at_least": 0.9}), "nobody in this world can be annoyed"),
        (json!({"that": "habituation", "at_most": 0.1}), "could never fail"),
        (json!({"that": "regret"}), "`at_most` is missing"),
        (
            json!({"that": "regret", "at_most": 0.1, "about": "kitchen"}),
            "there is no group or resident `kitchen`",
        ),
    ] {
        Sandbox::new()
            .story("family", 9, json!([]), json!([claim]))
            .run("run story.json")
            .exits(2)
            .says(words);
    }
}
