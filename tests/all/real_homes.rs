//! Public logs from real homes, which are not part of the project. `DOLLHOUSE_HOMES` says where they are.

use serde_json::Value;

use crate::support::{Sandbox, number, real_home};

fn replay(log: &str) -> Value {
    Sandbox::new().json(&format!("replay {}", real_home(log)))
}

fn alerts(result: &Value, kind: &str) -> Vec<String> {
    let opened = result["events"].as_array().unwrap().iter().map(|event| &event["alert-opened"]);
    opened.filter(|it| it["kind"] == kind).map(|it| it["detail"].as_str().unwrap().to_owned()).collect()
}

#[test]
#[ignore = "needs the real homes' logs"]
fn where_people_switch_devices_no_baseline_is_shown_to_beat_the_default() {
    for (log, cycles, least) in
        [("ordonez-a/OrdonezA_Sensors.txt", 282, 0.49), ("casas-hh111/hh111week1", 90, 0.78)]
    {
        let result = replay(log);
        assert!(result["cycles"] == cycles && number(&result["quality"]["jaccard"]) > least, "{log}");
        assert!(
            result["baselines"].as_array().unwrap().iter().all(|it| number(&it["interval"][0]) <= 0.0),
            "{log}"
        );
    }
}

#[test]
#[ignore = "needs the real homes' logs"]
fn in_the_long_logs_the_default_is_shown_five_points_above_every_baseline() {
    for log in ["casas-tm000/tm000.multiday_absence.txt", "home-assistant-wide/sensors_binary.csv"] {
        let result = replay(log);
        let baselines = result["baselines"].as_array().unwrap();
        assert!(baselines.iter().any(|it| it["learner"] == "home-assistant"));
        assert!(baselines.iter().all(|it| number(&it["interval"][1]) < -0.05), "{log}: {baselines:?}");
    }
}

#[test]
#[ignore = "needs the real homes' logs"]
fn the_absence_and_the_sensors_that_stop_are_noticed() {
    let absences = alerts(&replay("casas-tm000/tm000.multiday_absence.txt"), "absence");
    assert!(matches!(&absences[..], [it] if it.starts_with("2 days from 2016-07-14")), "{absences:?}");
    let silent = alerts(&replay("home-assistant-wide/sensors_binary.csv"), "silent-sensor");
    assert!(
        silent.len() == 3 && silent.iter().all(|it| it.contains("silent since 2017-09-15")),
        "{silent:?}"
    );
}

#[test]
#[ignore = "needs the real homes' logs"]
fn the_other_files_get_a_true_explanation() {
    let activities = &replay("ordonez-a/OrdonezA_ADLs.txt")["read"];
    assert_eq!([&activities["cycles"], &activities["skipped"]["ends-before-it-starts"]["count"]], [245, 3]);
    for (file, why) in [
        ("home-assistant-history/history.csv", "all numbers"),
        ("ordonez-a/OrdonezA_Description.txt", "no times"),
    ] {
        Sandbox::new().run(&format!("replay {}", real_home(file))).exits(2).says(why);
    }
}
