//! Tables of decisions, and Vowpal Wabbit's decision logs.

use serde_json::{Value, json};

use crate::support::{Sandbox, utf16};

const TABLE: &str =
    "action,reward,propensity,city\nhat,1,0.5,Oslo\ncap,0,0.25,Rome\nhat,0.5,0.5,Rome\ncap,,0.25,Oslo\n";

/// The cycles that `file` is read as.
fn cycles(sandbox: &Sandbox, file: &str, flags: &str) -> Vec<Value> {
    sandbox.json(&format!("replay {file} --learner recorded --trace read.jsonl {flags}"));
    let lines = sandbox.read("read.jsonl");
    std::fs::remove_file(sandbox.path("read.jsonl")).unwrap();
    lines
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .filter(|it| it["present"].is_array())
        .collect()
}

fn decision(cost: f64, chosen: usize, actions: Value) -> Value {
    json!({
        "_label_cost": cost, "_label_probability": 0.8, "_label_Action": chosen + 1, "_labelIndex": chosen,
        "Timestamp": "2026-02-04T16:31:29.2460000Z", "EventId": "e1", "p": [0.8, 0.2],
        "c": {"User": [{"city": "Oslo"}, {"age": 41}], "_private": 1, "_multi": actions},
    })
}

#[test]
fn a_row_is_a_cycle_and_only_named_columns_are_context() {
    let sandbox = Sandbox::new();
    let read = cycles(sandbox.write("d.csv", TABLE), "d.csv", "--columns context=*");
    let served = json!([{"from": "the chooser", "to": "cap", "service": "Action"}]);
    let second = json!({"context": {"city": "Rome"}, "present": ["the chooser", "hat", "cap"], "served": served, "probability": 0.25, "feedback": "reject"});
    assert_eq!((read.len(), &read[1]), (4, &second));
    assert!(read[2]["reward"] == 0.5 && read[3]["reward"].is_null() && read[3]["feedback"].is_null());
    assert!(cycles(&sandbox, "d.csv", "")[0]["context"].is_null());
}

#[test]
fn a_table_as_people_save_it_reads_like_the_clean_one() {
    let sandbox = Sandbox::new();
    let clean = cycles(sandbox.write("d.csv", TABLE), "d.csv", "--columns context=city");
    let european = TABLE.replace(',', ";").replace('.', ",").replace('\n', "\r\n");
    for (text, flags) in [
        (format!("\u{feff}Clicks in May\n\n{european};;;\r\n").into_bytes(), ""),
        (utf16(&TABLE.replace(',', "\t"), u16::to_le_bytes), ""),
        (
            TABLE
                .replace("0.25", "25%")
                .replace("hat,1", "\"hat\",TRUE")
                .replace("cap,,", "cap,NA,")
                .into_bytes(),
            "",
        ),
        (TABLE.replace("Rome\nhat", "Rome\naction,reward,propensity,city\nhat").into_bytes(), ""),
        (
            TABLE.replace("action,reward,propensity", "What,Liked,Odds").into_bytes(),
            "--columns action=what,reward=Liked,probability=3",
        ),
        (
            TABLE
                .replace("hat,1", "hat,5")
                .replace("cap,0,", "cap,1,")
                .replace("hat,0.5", "hat,3")
                .into_bytes(),
            "--reward-range 1,5",
        ),
    ] {
        assert_eq!(
            cycles(sandbox.write("d.csv", &text), "d.csv", &format!("--columns context=city {flags}")),
            clean,
            "{}",
            String::from_utf8_lossy(&text)
        );
    }
}

#[test]
fn a_bad_table_gets_its_line_and_a_remedy() {
    let many: String = (0..1_000).map(|at| format!("item {at},1,0.5\n")).collect();
    for (text, flags, words) in [
        (TABLE.replace("0.25,Rome", "0,Rome"), "", "d.csv:3: the probability is 0"),
        (TABLE.replace("hat,1", "hat,4"), "", "--reward-range 0,4"),
        (TABLE.replace("hat,1", "hat,much"), "", "d.csv:2: the reward is \"much\""),
        (TABLE.replace("Oslo\ncap", "Oslo, Norway\ncap"), "", "more cells than the header"),
        (TABLE.replace("Oslo\ncap", "\"Oslo\nNorway\"\ncap"), "", "d.csv:2: a cell in quotes runs on"),
        (TABLE.to_owned(), "--columns context=cty", "did you mean `city`"),
        (TABLE.replace("reward", "liked"), "--columns action=action", "no column holds the reward"),
        (TABLE.replace("0.5,", "2,").replace("0.25", "2"), "--skip-bad-lines", "no line could be used"),
        (format!("action,reward,probability\n{many}"), "", "more than 999 actions"),
    ] {
        Sandbox::new()
            .write("d.csv", text)
            .run(&format!("compare d.csv --learner uniform {flags}"))
            .exits(2)
            .says(words);
    }
}

#[test]
fn a_decision_log_is_recognised_and_its_actions_keep_their_names_in_any_order() {
    let actions = |names: [&str; 2]| json!(names.map(|name| json!({"Item": {"topic": name, "age": 0.5}})));
    let mut unserved = decision(0.0, 0, actions(["news", "sport"]));
    unserved["_skipLearn"] = json!(true);
    let lines = [
        json!({"RewardValue": 1, "EventId": "e0"}),
        decision(-1.0, 1, actions(["news", "sport"])),
        unserved,
        decision(-0.25, 0, actions(["sport", "news"])),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("vw.json", lines.map(|line| format!("{line}\n")).concat());
    let read = cycles(&sandbox, "vw.json", "");
    assert!(
        read.len() == 2 && read.iter().all(|it| it["served"][0]["to"] == "sport" && it["probability"] == 0.8)
    );
    assert_eq!(
        [&read[0]["context"], &read[0]["feedback"], &read[1]["reward"]],
        [&json!({"User.age": 41.0, "User.city": "Oslo"}), &json!("accept"), &json!(0.25)]
    );
    for flags in ["", "--dsjson"] {
        assert_eq!(
            sandbox.json(&format!("compare vw.json --learner uniform {flags}"))["learners"][0]["reward"]["estimate"],
            0.625
        );
    }
}

#[test]
fn costs_above_zero_are_losses_and_a_thinned_log_is_refused() {
    let (sandbox, actions) = (Sandbox::new(), json!([{"_tag": "tea"}, {"_tag": "coffee"}]));
    sandbox.write(
        "vw.dsjson",
        format!("{}\n{}\n", decision(0.75, 0, actions.clone()), decision(0.0, 1, actions.clone())),
    );
    assert_eq!(sandbox.json("replay vw.dsjson --learner recorded")["acceptance"], 0.625);
    for (key, value, words) in [
        ("pdrop", json!(0.5), "`pdrop`"),
        ("_labelIndex", json!(2), "not among those"),
        ("_outcomes", json!([]), "several slots"),
    ] {
        let mut line = decision(-1.0, 0, actions.clone());
        line[key] = value;
        sandbox.write("vw.dsjson", line.to_string()).run("replay vw.dsjson").exits(2).says(words);
    }
}
