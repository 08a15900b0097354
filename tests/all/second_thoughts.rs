//! Answers that are taken back, and ratings, as a trace gives them.

use serde_json::{Value, json};

use crate::support::Sandbox;

fn trace(answers: &[Value]) -> Vec<String> {
    let components = json!({"components": {"Dial": {"requires": ["S"]}, "Lamp": {"provides": ["S"]}, "Fan": {"provides": ["S"]}}});
    let mut lines = vec![components];
    for id in 0..20 {
        let at = |second: usize| format!("2026-01-05T{id:02}:00:{second:02}Z");
        lines.push(
            json!({"id": id, "time": at(0), "present": ["Dial", "Lamp", "Fan"], "served": ["Dial -> Lamp"]}),
        );
        for (answer, second) in answers.iter().zip(1..) {
            let mut line = answer.clone();
            (line["answers"], line["time"]) = (json!(id), json!(at(second)));
            lines.push(line);
        }
    }
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn taken_back() -> Vec<String> {
    trace(&[json!({"feedback": "accept"}), json!({"ideal": ["Dial -> Fan"]})])
}

#[test]
fn a_second_answer_is_heard_and_replaces_the_first_in_the_score() {
    let summary =
        Sandbox::new().write("t.jsonl", taken_back().concat()).json("replay t.jsonl --learner recorded");
    assert_eq!([&summary["scored"], &summary["feedback"]["modify"], &summary["stray_answers"]], [20, 20, 0]);
    assert_eq!(summary["quality"]["jaccard"], 0.0);
    let learned =
        Sandbox::new().write("t.jsonl", taken_back().concat()).json("replay t.jsonl --learner last-used");
    assert!(learned["quality"]["jaccard"].as_f64() >= Some(0.95));
}

#[test]
fn an_answer_that_adds_nothing_is_counted_and_not_learned_again() {
    let lines = trace(&[json!({"feedback": "accept"}), json!({"feedback": "accept"}), json!({})]);
    let summary = Sandbox::new().write("t.jsonl", lines.concat()).json("replay t.jsonl --learner recorded");
    assert_eq!([&summary["scored"], &summary["feedback"]["accept"], &summary["stray_answers"]], [20, 20, 40]);
}

#[test]
fn a_stream_that_is_restarted_between_two_answers_loses_neither() {
    let (lines, watch) = (taken_back(), "replay - --out kept --json");
    let unbroken = Sandbox::new().pipe(lines.concat(), watch).exits(0).json();
    let sandbox = Sandbox::new();
    sandbox.pipe(lines[..30].concat(), watch).exits(0);
    let restarted = sandbox.pipe(lines.concat(), watch).exits(0).json();
    for key in ["digest", "quality", "feedback", "stray_answers"] {
        assert_eq!(restarted[key], unbroken[key], "{key}");
    }
}

#[test]
fn a_simulated_resident_takes_answers_back_and_none_is_lost() {
    let sandbox = Sandbox::new();
    sandbox
        .flat(json!({"everyone": {"feedback": {"second_thoughts": 1, "silence": 0, "late": 0, "slips": 0}}}));
    let lines = sandbox.lines("home.json --days 5");
    let answers: Vec<&Value> = lines.iter().filter(|it| it["answers"] == "c30").collect();
    assert!(
        answers.len() == 2 && (answers[0]["feedback"] == "accept") != (answers[1]["feedback"] == "accept")
    );
    assert_eq!(sandbox.json("run home.json --days 5")["stray_answers"], 0);
}

#[cfg(unix)]
#[test]
fn a_learner_hears_a_rating_as_an_accept_or_a_rejection_with_its_reward() {
    let script = r#"while read -r line; do echo "$line" >> heard; echo '{"links": [], "state": ""}'; done"#;
    let sandbox = Sandbox::new();
    sandbox
        .write("t.jsonl", trace(&[json!({"reward": 0.75}), json!({"reward": 0.25})]).concat())
        .write("l.sh", script);
    let summary = sandbox.json("replay t.jsonl --guard off --learner 'exec:sh l.sh'");
    let heard: Vec<Value> =
        sandbox.read("heard").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let lessons =
        heard.iter().filter(|it| it["op"] == "learn").map(|it| json!([it["feedback"], it["reward"]]));
    assert_eq!(Vec::from_iter(lessons.take(2)), [json!(["accept", 0.75]), json!(["reject", 0.25])]);
    assert!(summary["quality"]["jaccard"].is_null(), "a rating names no ideal to score against");
}

#[test]
fn a_reward_that_makes_no_sense_is_refused() {
    for (answer, words) in [
        (json!({"reward": 5}), "from 0 to 1"),
        (json!({"reward": 1, "feedback": "reject"}), "just one answer"),
    ] {
        Sandbox::new().write("t.jsonl", trace(&[answer]).concat()).run("replay t.jsonl").exits(2).says(words);
    }
}
