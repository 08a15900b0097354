//! Where people only accept, reject or rate, no figure is invented, and acceptance leads.

use rand::RngExt;
use serde_json::{Value, json};

use crate::bandit_log::{Rng, cycle, link, logged, thumbs, trace};
use crate::metrics::scrape;
use crate::support::{Sandbox, number, share};

fn watched(lines: Vec<Value>) -> Value {
    Sandbox::new().write("t.jsonl", trace(lines)).json("replay t.jsonl --learner recorded")
}

fn warnings(summary: &Value) -> Vec<(&str, u64)> {
    let events = summary["events"].as_array().unwrap().iter();
    let opened =
        events.filter(|it| it["alert-opened"].is_object() && it["alert-opened"]["severity"] != "info");
    opened.map(|it| (it["alert-opened"]["kind"].as_str().unwrap(), it["cycle"].as_u64().unwrap())).collect()
}

/// Cycles without times, of which a hundred count as a day. Those from `stops` on are never accepted.
fn clicks(rate: f64, silence: f64, stops: usize) -> Vec<Value> {
    let mut count = 0;
    logged(3, 12_000, 0.3, |_, _, rng: &mut Rng| {
        count += 1;
        let reward = u8::from(count <= stops && rng.random_bool(rate));
        if rng.random_bool(silence) { json!({}) } else { json!({"reward": reward}) }
    })
}

#[test]
fn a_product_that_is_rejected_half_the_time_is_never_called_perfect() {
    let (sandbox, lines) = (Sandbox::new(), logged(1, 2_000, 0.2, thumbs));
    let (accepted, replay) =
        (share(&lines, |it| it["feedback"] == "accept"), "replay t.jsonl --learner recorded");
    let summary = sandbox.write("t.jsonl", trace(lines)).json(&format!("{replay} --out kept"));
    assert_eq!(
        (number(&summary["acceptance"]), &summary["quality_bounds"]),
        (accepted, &json!([accepted, accepted]))
    );
    let [low, high] = [0, 1].map(|end| number(&summary["acceptance_interval"][end]));
    assert!(low < accepted && accepted < high && high - low < 0.05);
    for figure in ["/quality/jaccard", "/quality/exact", "/by_feedback/jaccard", "/by_feedback/links/f1"] {
        assert_eq!(summary.pointer(figure), Some(&Value::Null), "{figure}");
    }
    let text = sandbox.run(replay).out;
    assert!(text.contains(&format!("Acceptance  {accepted:.3}")) && !text.contains("1.000"), "{text}");
    assert!(sandbox.read("kept/report.html").contains("Acceptance over time"));
    let metrics = scrape(&sandbox, replay);
    for line in [
        format!(r#"acceptance_ratio{{bound="estimate"}} {accepted}"#),
        format!("worst_home_acceptance_ratio{{rank=\"1\"}} {accepted}"),
    ] {
        assert!(metrics.contains(&format!("\ndollhouse_{line}\n")), "{line}");
    }
    assert!(
        metrics.contains("\ndollhouse_acceptance_leads 1\n") && !metrics.contains(r#"measure="jaccard""#)
    );
}

#[test]
fn the_bounds_hold_the_true_quality_of_a_simulated_home() {
    let sandbox = Sandbox::new();
    sandbox.flat(json!({"everyone": {"feedback": {"rejections": 1, "slips": 0, "silence": 0}}}));
    let lived = sandbox.json("run home.json --days 20 --guard off --trace lived.jsonl");
    let lines = sandbox.read("lived.jsonl");
    let lines = crate::bandit_log::without(
        "truth",
        lines.lines().map(|it| serde_json::from_str(it).unwrap()).collect(),
    );
    sandbox.write("t.jsonl", lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    let watched = sandbox.json("replay t.jsonl --learner recorded");
    let [low, high] = [0, 1].map(|end| number(&watched["quality_bounds"][end]));
    assert!(
        (low + 0.005..high).contains(&number(&lived["quality"]["jaccard"])) && high < 1.0,
        "{low} to {high}"
    );
    assert_eq!(watched["acceptance"], lived["acceptance"]);
}

#[test]
fn acceptance_is_the_mean_reward_of_the_cycles_that_have_one() {
    let answers = [
        json!({"reward": 0.25}),
        json!({"feedback": "accept", "reward": 1}),
        json!({"ideal": link(1)}),
        json!({}),
        json!({"id": 7}),
    ];
    let mut lines = Vec::from(answers.map(|answer| cycle(0, answer)));
    lines.iter_mut().for_each(|line| line["served"] = link(0));
    lines.extend([
        json!({"answers": 7, "reward": 1}),
        json!({"answers": 7, "reward": 0.75, "propensity": 0.5}),
    ]);
    assert_eq!(watched(lines)["acceptance"], 0.5);
}

#[test]
fn a_few_rejections_among_corrections_leave_quality_as_it_is() {
    let answer = |at: usize| match at {
        0 => json!({"served": link(0), "feedback": "reject"}),
        1..10 => json!({"served": link(0), "ideal": link(1)}),
        _ => json!({"served": link(0), "feedback": "accept"}),
    };
    let summary = watched((0..100).map(|at| cycle(0, answer(at))).collect());
    assert_eq!(
        (number(&summary["quality"]["jaccard"]), &summary["quality_bounds"]),
        (90.0 / 99.0, &json!([0.9, 0.9]))
    );
}

#[test]
fn the_end_of_rare_clicks_is_noticed_and_a_steady_trickle_is_not() {
    for silence in [0.0, 0.5] {
        assert_eq!(warnings(&watched(clicks(0.06, silence, usize::MAX))), [], "{silence}");
        let summary = watched(clicks(0.06, silence, 8_000));
        assert!(
            matches!(warnings(&summary)[..], [("acceptance-drop", 8_001..9_500)]),
            "{:?}",
            warnings(&summary)
        );
    }
}

#[test]
fn answers_that_all_go_one_way_among_much_silence_get_a_word() {
    let lines = (0..30).map(|at| {
        cycle(
            0,
            if at % 5 == 0 { json!({"served": link(0), "reward": 1}) } else { json!({"served": link(0)}) },
        )
    });
    Sandbox::new()
        .write("t.jsonl", trace(lines))
        .run("replay t.jsonl --learner recorded")
        .says("log it as a `reward` of 0");
}

#[test]
fn a_threshold_on_quality_goes_by_acceptance_where_that_leads() {
    let sandbox = Sandbox::new();
    sandbox.write("t.jsonl", trace(logged(1, 500, 0.2, thumbs)));
    sandbox
        .run("replay t.jsonl --learner recorded --alert-if jaccard<0.7")
        .says("threshold: acceptance is 0.");
}

#[test]
fn a_reward_or_a_probability_that_cannot_be_is_refused() {
    for (keys, words) in [
        (json!({"served": link(0), "probability": 0}), "above 0 and at most 1"),
        (json!({"served": link(0), "propensity": 85}), "`probability` is 85"),
        (json!({"served": link(0), "probability": 0.5, "propensity": 0.4}), "differ"),
        (json!({"probability": 0.5}), "nothing `served`"),
        (json!({"served": link(0), "reward": 5}), "scale it"),
        (json!({"served": link(0), "reward": 1, "feedback": "reject"}), "does not agree"),
    ] {
        Sandbox::new()
            .write("t.jsonl", trace([cycle(0, keys)]))
            .run("replay t.jsonl")
            .exits(2)
            .says("t.jsonl:2")
            .says(words);
    }
}
