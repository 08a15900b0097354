//! What a run hands over beside its summary: tables, a fleet's trace and the learner's log. And a user's own model.

use std::collections::BTreeMap;

use serde_json::json;

use crate::support::{Sandbox, eventually, number};

type Row = BTreeMap<String, String>;

const BY_HOME: [&str; 4] = ["days", "cycles", "alerts", "actions"];
const LEARNER: &str = r#"echo "warming up" >&2
    while read -r request; do
      case "$request" in
        *'"op":"load"'*) echo "$request" >&2 ;;
        *'"op":"learn"'*) echo "learned" >&2 ;;
      esac
      echo '{"links": [], "state": "s"}'
    done
    echo "goodbye" >&2"#;

fn table(sandbox: &Sandbox, path: &str) -> Vec<Row> {
    csv::Reader::from_path(sandbox.path(path)).unwrap().deserialize().map(Result::unwrap).collect()
}

fn sum(rows: &[Row], column: &str) -> f64 {
    rows.iter().filter_map(|row| row[column].parse::<f64>().ok()).sum()
}

#[test]
fn the_tables_add_up_to_the_summary_whenever_people_answer() {
    for feedback in ["corrects", "thumbs", "afterwards"] {
        let sandbox = Sandbox::new();
        sandbox.flat(json!({"residents": {"Ana": {"feedback": feedback, "groups": {"age": "adult"}}}}));
        let simulated = sandbox.json("run home.json --days 20 --homes 3 --tables run --trace fleet.jsonl");
        let replayed = sandbox.json("replay fleet.jsonl --learner recorded --tables replay");
        for (summary, folder) in [(simulated, "run"), (replayed, "replay")] {
            let [days, cycles, groups] =
                ["days", "cycles", "groups"].map(|it| table(&sandbox, &format!("{folder}/{it}.csv")));
            let count = number(&summary["cycles"]);
            assert_eq!((sum(&days, "cycles"), cycles.len() as f64, days.len()), (count, count, 60));
            assert!((sum(&cycles, "jaccard") / count - number(&summary["quality"]["jaccard"])).abs() < 1e-5);
            let answered = cycles.iter().filter(|row| row["feedback"] != "silence").count() as f64;
            assert_eq!(answered, count - sum(&days, "silence"));
            assert!(
                (sum(&cycles, "reward") / answered - number(&summary["acceptance"])).abs() < 1e-5,
                "{feedback}"
            );
            assert_eq!(
                groups[0]["feedbacks"].parse(),
                Ok(number(&summary["groups"]["age=adult"]["feedbacks"]))
            );
        }
    }
}

#[test]
fn a_rollback_is_among_the_actions_and_its_alert_is_there_once() {
    let sandbox = Sandbox::new();
    sandbox.story("family", 60, json!([{"day": 40, "event": "scramble"}]), json!([]));
    let summary = sandbox.json("run story.json --tables t");
    let (alerts, actions) = (table(&sandbox, "t/alerts.csv"), table(&sandbox, "t/actions.csv"));
    assert_eq!(alerts.len() as f64, number(&summary["alerts"]));
    let drop = alerts.iter().find(|row| row["diagnosis"] == "model-degraded").unwrap();
    assert_eq!((&*drop["kind"], &*drop["day"]), ("quality-drop", "40"));
    assert!(actions.iter().any(|row| row["action"] == "rollback" && row["done"] == "true"));
    assert_eq!(sum(&table(&sandbox, "t/days.csv"), "trial_cycles"), number(&summary["trial_cycles"]));
}

#[test]
fn a_rejection_is_given_no_score_and_a_second_answer_replaces_the_first() {
    let lines = [
        json!({"components": {"dial": {"requires": ["L"]}, "lamp": {"provides": ["L"]}}}),
        json!({"id": 1, "present": ["dial", "lamp"], "served": ["dial -> lamp"]}),
        json!({"answers": 1, "feedback": "accept"}),
        json!({"present": ["dial", "lamp"], "served": [], "feedback": "accept"}),
        json!({"answers": 1, "feedback": "reject"}),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("in.jsonl", lines.map(|line| format!("{line}\n")).concat());
    sandbox.json("replay in.jsonl --learner recorded --tables t");
    let (cycles, days) = (table(&sandbox, "t/cycles.csv"), table(&sandbox, "t/days.csv"));
    assert_eq!([&cycles[0]["feedback"], &cycles[0]["jaccard"], &cycles[1]["jaccard"]], ["reject", "", "1"]);
    assert_eq!([&days[0]["jaccard"], &days[0]["acceptance"]], ["", "0.5"]);
}

#[test]
fn one_late_answer_does_not_hold_back_every_row_after_it() {
    let start = r#"{"components": {"dial": {"requires": ["L"]}, "lamp": {"provides": ["L"]}}}
        {"id": 1, "present": ["dial", "lamp"], "served": []}
        {"answers": 1, "feedback": "accept"}"#;
    let cycle = r#"{"present": ["dial", "lamp"], "served": [], "feedback": "accept"}"#;
    for (later, feedback) in [(9_999, "reject"), (10_000, "accept")] {
        let lines = [vec![start], vec![cycle; later], vec![r#"{"answers": 1, "feedback": "reject"}"#]];
        let sandbox = Sandbox::new();
        sandbox.write("in.jsonl", lines.concat().join("\n"));
        sandbox.json("replay in.jsonl --learner recorded --tables t");
        let cycles = table(&sandbox, "t/cycles.csv");
        assert_eq!((cycles.len(), &*cycles[0]["feedback"]), (later + 1, feedback));
    }
}

#[test]
fn users_text_stays_text_in_a_spreadsheet_and_on_one_line() {
    let line = json!({
        "home": "@ash\nlane", "user": "=1+1,\"x\"", "context": {"room": "-den"},
        "components": {"+dial": {"requires": ["L"]}, "lamp": {"provides": ["L"]}},
        "present": ["+dial", "lamp"], "ideal": ["+dial -> lamp"],
    });
    let sandbox = Sandbox::new();
    sandbox.write("in.jsonl", line.to_string()).json("replay in.jsonl --tables t");
    let row = &table(&sandbox, "t/cycles.csv")[0];
    assert_eq!(
        [&row["home"], &row["user"], &row["room"], &row["ideal"]],
        ["'@ash lane", "'=1+1,\"x\"", "'-den", "'+dial -> lamp (L)"]
    );
    assert_eq!(sandbox.read("t/cycles.csv").lines().count(), 2);
}

#[test]
fn tables_never_take_the_place_of_the_input_and_a_failed_start_leaves_none() {
    let sandbox = Sandbox::new();
    sandbox.write("days.csv", crate::logs::history());
    sandbox.run("replay days.csv --tables .").exits(2).says("is the input");
    sandbox.run("run --days 1 --tables .").exits(2).says("days.csv is not one of Dollhouse's tables");
    sandbox.run("replay - --tables t").exits(2).says("--trace");
    sandbox.write("bad.jsonl", "{\"present\": [\"nothing\"]}\n");
    sandbox.run("replay bad.jsonl --out run --tables run/tables").exits(2);
    assert!(!sandbox.path("run").exists());
}

#[test]
fn a_fleets_files_are_the_same_on_any_number_of_threads_and_its_cycles_are_cut_at_the_limit() {
    let sandbox = Sandbox::new();
    for threads in [1, 3] {
        sandbox.json(&format!(
            "run @/worlds/population.json --homes 6 --days 5 --threads {threads} \
             --tables {threads} --cycle-rows 700 --trace {threads}.jsonl"
        ));
    }
    assert_eq!(sandbox.read("1.jsonl"), sandbox.read("3.jsonl"));
    for name in BY_HOME.into_iter().chain(["groups"]) {
        assert_eq!(sandbox.read(&format!("1/{name}.csv")), sandbox.read(&format!("3/{name}.csv")));
    }
    assert_eq!(table(&sandbox, "1/cycles.csv").len(), 700);
    assert!(sum(&table(&sandbox, "1/days.csv"), "cycles") > 700.0);
}

#[test]
fn a_fleets_trace_replays_to_the_same_quality_and_keeps_each_homes_declarations_its_own() {
    let sandbox = Sandbox::new();
    let run = sandbox.json("run @/worlds/family.json --homes 3 --days 5 --trace fleet.jsonl");
    let replayed = sandbox.json("replay fleet.jsonl");
    assert_eq!(
        (&replayed["homes"], &replayed["quality"]["jaccard"]),
        (&json!(3), &run["quality"]["jaccard"])
    );
    let trace = sandbox.read("fleet.jsonl");
    // A world's limits are for the whole fleet.
    let is_for_all = |line: &str| line.starts_with("{\"version\"") || line.starts_with("{\"limits\"");
    assert!(trace.lines().all(|line| line.contains("\"home\":") || is_for_all(line)));
}

#[test]
fn a_run_that_is_killed_and_resumed_has_the_tables_of_an_unbroken_one() {
    let (sandbox, run) =
        (Sandbox::new(), "run @/worlds/studio.json --homes 8 --days 10 --cycle-rows 2000 --threads 1");
    sandbox.json(&format!("{run} --tables whole"));
    let mut running = sandbox.spawn(&format!("{run} --tables broken --out night --pace 10"));
    eventually("a checkpoint", || sandbox.path("night/checkpoints/1.checkpoint").exists().then_some(()));
    running.0.kill().unwrap();
    running.0.wait().unwrap();
    sandbox.write("broken/days.csv", sandbox.read("broken/days.csv") + "1");
    sandbox
        .run("run --resume night --tables elsewhere")
        .exits(2)
        .says("lacks the tables of the homes that have run");
    sandbox.run("run --resume night --tables whole").exits(2).says("lacks the tables");
    sandbox.json("run --resume night --tables broken");
    for name in BY_HOME {
        assert_eq!(sandbox.read(&format!("broken/{name}.csv")), sandbox.read(&format!("whole/{name}.csv")));
    }
}

#[cfg(unix)]
#[test]
fn tables_in_the_run_directory_go_on_by_themselves_and_others_with_a_gap_are_refused() {
    let sandbox = Sandbox::new();
    for (out, tables) in [("inside", "inside/tables"), ("outside", "t")] {
        let running = sandbox.spawn(&format!(
            "run @/worlds/studio.json --homes 50 --days 2 --threads 1 --pace 10 --out {out} --tables {tables}"
        ));
        let has_a_home =
            || std::fs::read_to_string(sandbox.path(&format!("{tables}/days.csv"))).ok()?.find("\n0,");
        eventually("a home", has_a_home);
        running.interrupt();
        running.finish().exits(130);
        sandbox.json(&format!("run --resume {out}"));
    }
    assert_eq!(table(&sandbox, "inside/tables/days.csv").len(), 100);
    sandbox.run("run --resume outside --tables t").exits(2).says("lacks the tables");
}

#[cfg(unix)]
#[test]
fn a_healthy_learners_log_is_kept_from_its_first_word_to_its_last() {
    let sandbox = Sandbox::new();
    sandbox.write("learner.sh", LEARNER);
    let run = "run @/worlds/studio.json --days 1 --guard off";
    let summary = sandbox.json(&format!("{run} --learner 'exec:sh learner.sh' --out run"));
    let log = sandbox.read("run/learner.log");
    assert!(log.starts_with("warming up\n") && log.ends_with("goodbye\n"), "{log}");
    assert_eq!(log.matches("learned").count() as f64, number(&summary["cycles"]));
    sandbox.json(&format!("{run} --out quiet"));
    assert!(!sandbox.path("quiet/learner.log").exists());
}

#[cfg(unix)]
#[test]
fn a_run_begins_from_a_model_file_of_the_learners_own() {
    let (sandbox, run) = (Sandbox::new(), "run @/worlds/studio.json --days 1 --guard off");
    sandbox.write("learner.sh", LEARNER).write("mine.json", r#"{"version":1,"weights":[1]}"#);
    sandbox.json(&format!("{run} --learner 'exec:sh learner.sh' --from mine.json --out run"));
    assert!(sandbox.read("run/learner.log").contains(r#""state":"{\"version\":1,\"weights\":[1]}""#));
    std::fs::remove_file(sandbox.path("mine.json")).unwrap();
    sandbox.json("run --resume run");

    sandbox
        .write("mine.bin", [0xFF, 0])
        .run(&format!("{run} --from mine.bin"))
        .exits(2)
        .says("give --learner too");
    sandbox
        .run(&format!("{run} --learner 'exec:sh learner.sh' --from mine.bin"))
        .exits(3)
        .says("is not text");
    sandbox.write("cut", &sandbox.read("run/from.model")[..60]);
    sandbox.run(&format!("{run} --learner 'exec:sh learner.sh' --from cut")).exits(2).says("not a snapshot");
}

#[test]
fn the_rust_program_says_where_a_python_class_can_be_run() {
    Sandbox::new().run("run --learner py:mine:Favourites").exits(2).says("pip install");
}
