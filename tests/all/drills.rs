//! The drills, and the guard as they grade it.

use serde_json::Value;

use crate::support::{Sandbox, number};

fn named<'a>(cell: &'a Value, name: &str) -> &'a Value {
    cell["drills"].as_array().unwrap().iter().find(|drill| drill["drill"] == name).unwrap()
}

#[test]
fn where_people_correct_it_a_small_drill_meets_the_targets() {
    let severe =
        ["scramble", "wipe", "non-finite", "frozen", "bad-settings", "hidden-settings", "bad-feedback"];
    let noticed = ["harder-wishes", "feature-drift", "sensor-stuck", "sensor-missing", "group-gap"];
    let only = [&["healthy", "tastes-change"], &severe[..], &noticed].concat().join(",");
    let result = Sandbox::new().json(&format!("drill --seeds 2 --seed 5 --feedback corrects --only {only}"));
    assert!(number(&named(&result, "healthy")["warnings_per_year"]) <= 1.0);
    for name in ["healthy", "tastes-change"] {
        let drill = named(&result, name);
        assert!(drill["rollbacks_per_year"]["guard"] == 0.0, "{drill}");
        assert!(number(&drill["error_added"]["worst_home"]) <= 0.01, "{drill}");
    }
    assert!(number(&named(&result, "tastes-change")["rollbacks_per_year"]["naive"]) > 0.0);
    for name in severe {
        let drill = named(&result, name);
        assert!(
            number(&drill["harm_removed"]["guard"]) >= 0.7 && drill["severe"]["rescued"] == 1.0,
            "{drill}"
        );
        assert_eq!(drill["first_warning"]["at_first"]["wrong"], 0, "{drill}");
    }
    for name in noticed {
        assert_eq!(named(&result, name)["alerted"]["share"], 1.0, "{name}");
    }
}

#[test]
fn a_drill_has_a_cell_for_each_learner_in_each_manner() {
    let drill =
        "drill @/worlds/studio.json --seeds 2 --only wipe,bad-settings --learner frequent --learner bandit";
    let result = Sandbox::new().json(drill);
    let cells = result["cells"].as_array().unwrap();
    let names: Vec<_> =
        cells.iter().map(|it| (it["learner"].as_str().unwrap(), it["feedback"].as_str())).collect();
    let manners = [None, Some("thumbs"), Some("tolerant")];
    assert_eq!(names, [manners.map(|it| ("frequent", it)), manners.map(|it| ("bandit", it))].concat());
    assert_eq!((&result["drills"], &result["skipped"][0]), (&cells[0]["drills"], &"bad-settings".into()));
    assert_ne!(named(&cells[0], "wipe")["error"]["no_guard"], named(&cells[1], "wipe")["error"]["no_guard"]);
    Sandbox::new().run(drill).says("harm removed").says("bandit refuses rate=-1");
}

#[test]
fn what_a_guard_gains_without_the_fault_is_no_harm_removed() {
    // The fixed rules beat this learner, fault or no fault, and a wipe takes nothing from it.
    let result = Sandbox::new()
        .json("drill @/worlds/studio.json --seeds 2 --only wipe --learner random --feedback corrects");
    let drill = named(&result, "wipe");
    assert!(number(&drill["error"]["guard"]) < number(&drill["error"]["no_guard"]) - 0.05, "{drill}");
    assert!(drill["harm_removed"]["guard"].is_null(), "{drill}");
}

#[test]
fn every_drill_can_be_planted() {
    let sandbox = Sandbox::new();
    let bo = serde_json::json!({"residents": {"Bo": {"groups": {"age": "child"}}}});
    let result = sandbox.flat(bo).json("drill home.json --seeds 1 --usage 0.5 --feedback corrects");
    assert_eq!(
        (result["drills"].as_array().unwrap().len(), &result["skipped"]),
        (23, &serde_json::json!([]))
    );
    for name in ["inputs-shift", "empty-house", "only-corrections"] {
        assert_eq!(named(&result, name)["rollbacks_per_year"]["guard"], 0.0, "{name}");
    }
    for name in ["half-scramble", "one-resident", "one-room", "decay", "random-resident"] {
        assert!(number(&named(&result, name)["harm"]["estimate"]) > 0.0, "{name}");
    }
}

#[test]
fn the_naive_guard_hears_objections_that_come_late() {
    let drill = "drill @/worlds/studio.json --only scramble --seeds 3 --feedback afterwards";
    assert!(number(&named(&Sandbox::new().json(drill), "scramble")["harm_removed"]["naive"]) > 0.1);
}
