//! A learner's own reward, estimated from another's log.

use rand::RngExt;
use serde_json::{Value, json};

use crate::bandit_log::{Rng, USUAL, WANTED, cycle, link, logged, thumbs, trace, without};
use crate::support::{Sandbox, number, real_home};

/// With stored models called `best`, which is always right, `usual`, which is right half the time, and `worst`.
fn with_models() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, arms) in [("best", WANTED), ("usual", USUAL), ("worst", [1, 0, 1, 1])] {
        let lessons = (0..8).map(|at| cycle(at % 4, json!({"ideal": link(arms[at % 4])})));
        sandbox
            .write("lessons.jsonl", trace(lessons))
            .json(&format!("replay lessons.jsonl --learner frequent --out {name}"));
    }
    sandbox
}

/// The last learner's figures.
fn compare(sandbox: &Sandbox, lines: Vec<Value>, flags: &str) -> Value {
    let mut result =
        sandbox.write("t.jsonl", trace(lines)).run(&format!("compare t.jsonl {flags} --json")).json();
    result["learners"].as_array_mut().unwrap().pop().unwrap()
}

fn holds(learner: &Value, truth: f64) -> bool {
    (number(&learner["reward"]["low"])..=number(&learner["reward"]["high"])).contains(&truth)
}

/// What is wanted is accepted 70% of the time, and anything else 20%.
fn noisy(room: usize, arm: usize, rng: &mut Rng) -> Value {
    json!({"reward": u8::from(rng.random_bool(if arm == WANTED[room] { 0.7 } else { 0.2 }))})
}

#[test]
fn the_plain_estimates_are_those_of_their_formulas() {
    let lines = logged(1, 1_000, 0.3, noisy);
    let weights: Vec<f64> = lines.iter().map(|it| 1.0 / 3.0 / number(&it["probability"])).collect();
    let earned: f64 = lines.iter().zip(&weights).map(|(it, weight)| weight * number(&it["reward"])).sum();
    let (all, squares) = (weights.iter().sum::<f64>(), weights.iter().map(|it| it * it).sum::<f64>());
    let figures = &compare(&Sandbox::new(), lines, "--learner uniform")["off_policy"];
    for (key, value) in [
        ("inverse_propensity", earned / 1e3),
        ("self_normalised", earned / all),
        ("effective_sample_size", all * all / squares),
    ] {
        assert!((number(&figures[key]) / value - 1.0).abs() < 1e-4, "{key}: {figures}");
    }
}

#[test]
fn the_interval_holds_the_true_reward_even_if_people_are_quieter_when_pleased() {
    let sandbox = with_models();
    let shy = |room, arm, rng: &mut Rng| {
        let answer = noisy(room, arm, rng);
        if answer["reward"] == 1 && rng.random_bool(0.5) { json!({}) } else { answer }
    };
    let (mut held, mut width) = ([0; 2], 0.0);
    for seed in 0..40 {
        let learner = compare(&sandbox, logged(seed, 1_500, 0.3, noisy), "--from best");
        held[0] += usize::from(holds(&learner, 0.7));
        width += (number(&learner["reward"]["high"]) - number(&learner["reward"]["low"])) / 40.0;
        held[1] +=
            usize::from(holds(&compare(&sandbox, logged(seed, 1_500, 0.3, shy), "--from best"), 0.35 / 0.65));
    }
    assert!(held[0] >= 36 && held[1] >= 36 && width < 0.16, "{held:?} of 40, {width} wide");
}

#[test]
fn a_stored_model_is_frozen_unless_it_is_to_keep_learning() {
    let sandbox = with_models();
    let frozen = compare(&sandbox, logged(1, 2_000, 0.3, thumbs), "--from worst");
    sandbox.run("compare t.jsonl --from worst").says("frozen");
    let learning = compare(&sandbox, logged(1, 2_000, 0.3, thumbs), "--from worst --keep-learning");
    sandbox
        .run("compare t.jsonl --from worst --keep-learning --html page.html")
        .says("as it learns from the log");
    assert!(sandbox.read("page.html").contains("From the logged probabilities"));
    assert!(frozen["frozen"] == true && holds(&frozen, 0.0) && number(&frozen["reward"]["high"]) < 0.1);
    assert!(learning["frozen"] == false && number(&learning["reward"]["low"]) > 0.8);
}

#[test]
fn late_answers_and_late_probabilities_give_the_same_plain_estimates() {
    let (sandbox, prompt) = (with_models(), logged(2, 600, 0.3, noisy));
    let mut late = Vec::new();
    for (chunk, lines) in prompt.chunks(100).enumerate() {
        let id = |at: usize| 100 * chunk + at;
        for (at, mut line) in
            without("reward", without("probability", lines.to_vec())).into_iter().enumerate()
        {
            line["id"] = json!(id(at));
            late.push(line);
        }
        for (at, line) in lines.iter().enumerate() {
            late.push(json!({"answers": id(at), "reward": 1.0 - number(&line["reward"]), "probability": line["probability"]}));
            late.push(json!({"answers": id(at), "reward": line["reward"]}));
        }
    }
    let [prompt, late] = [prompt, late]
        .map(|lines| number(&compare(&sandbox, lines, "--from best")["off_policy"]["inverse_propensity"]));
    assert!((prompt - late).abs() < 1e-9, "{prompt} and {late}");
}

#[test]
fn what_the_log_never_tried_gets_a_word_and_no_credit() {
    let sandbox = with_models();
    let half_tried = compare(&sandbox, logged(1, 1_000, 0.0, noisy), "--from best --margin 0.01");
    assert!(holds(&half_tried, 0.7) && holds(&half_tried, 0.4) && half_tried["verdict"] == "inconclusive");
    assert!((number(&half_tried["off_policy"]["untried"]) - 0.5).abs() < 0.05);
    sandbox.run("compare t.jsonl --from best").says("the log never tried about");
    assert_eq!(compare(&sandbox, logged(1, 1_000, 0.0, noisy), "--from worst")["reward"], Value::Null);
}

#[test]
fn a_log_with_no_rejection_does_not_fail_what_it_seldom_tried() {
    let (sandbox, pleased) = (with_models(), logged(1, 200, 0.03, |_, _, _: &mut Rng| json!({"reward": 1})));
    let learner = compare(&sandbox, pleased.clone(), "--learner uniform --margin 0.05");
    assert!(
        learner["verdict"] == "inconclusive"
            && holds(&learner, 1.0)
            && number(&learner["reward"]["low"]) < 1.0,
        "{learner}"
    );
    assert_eq!(
        compare(&sandbox, without("probability", pleased), "--from worst --margin 0.05")["verdict"],
        "inconclusive"
    );
}

#[test]
fn a_learner_does_not_pass_on_the_half_of_a_log_that_has_probabilities() {
    let (sandbox, mut lines) = (with_models(), logged(1, 2_000, 0.3, thumbs));
    // Only in these rooms do the two models differ.
    for line in lines.iter_mut().filter(|it| it["context"]["room"].as_str() >= Some("room 2")) {
        line.as_object_mut().unwrap().remove("probability");
    }
    let learner = compare(&sandbox, lines, "--from best --from usual --margin 0.05");
    assert!(learner["verdict"] == "inconclusive" && holds(&learner, 0.5), "{learner}");
}

#[test]
fn probabilities_that_are_too_low_are_noticed() {
    let (sandbox, mut lines) = (with_models(), logged(1, 1_000, 0.3, noisy));
    lines.iter_mut().for_each(|line| line["probability"] = json!(number(&line["probability"]) / 2.0));
    let learner = compare(&sandbox, lines, "--from usual --margin 0.1");
    assert!(learner["reward"].is_null() && learner["verdict"] == "inconclusive");
    sandbox.run("compare t.jsonl --from usual").says("probabilities or its own are wrong");
}

#[test]
fn thumbs_tell_two_learners_apart_only_with_probabilities() {
    let (sandbox, lines) = (with_models(), logged(1, 2_000, 0.2, thumbs));
    for (learners, verdict) in [
        ("--from usual --from best", "pass"),
        ("--from best --from usual", "fail"),
        ("--learner default", "pass"),
    ] {
        let flags = format!("{learners} --margin 0.01");
        assert_eq!(compare(&sandbox, lines.clone(), &flags)["verdict"], verdict, "{learners}");
        let blind = compare(&sandbox, without("probability", lines.clone()), &flags);
        assert!(
            blind["verdict"] == "inconclusive" && blind["reward"].is_null() && blind["jaccard"].is_null(),
            "{learners}"
        );
    }
    sandbox
        .run("compare t.jsonl --learner default --learner frequent --margin 0.1")
        .exits(1)
        .says("`probability`");
    sandbox.run("compare t.jsonl --learner oce --learner oce --margin 0").exits(0);
}

#[test]
fn people_who_answer_only_one_way_do_not_make_a_bad_learner_pass() {
    let sandbox = with_models();
    for speaks_of in ["accept", "reject"] {
        let one_way = |room, arm, rng: &mut Rng| {
            Some(thumbs(room, arm, rng)).filter(|it| it["feedback"] == speaks_of).unwrap_or(json!({}))
        };
        let [worse, better] = ["worst", "best"].map(|model| {
            compare(&sandbox, logged(1, 2_000, 0.3, one_way), &format!("--from {model} --margin 0.1"))
        });
        assert!(worse["verdict"] != "pass" && better["verdict"] != "fail", "{speaks_of}");
    }
}

#[test]
fn a_simulated_log_gives_the_reward_that_a_learner_then_earns_there() {
    let sandbox = Sandbox::new();
    sandbox.flat(json!({"everyone": {"feedback": "thumbs", "usage": 8}}));
    sandbox.json("run home.json --days 40 --learner random --guard off --trace t.jsonl");
    let estimated = &sandbox.json("compare t.jsonl --learner rules --learner uniform")["learners"];
    for (at, learner) in ["rules", "uniform"].into_iter().enumerate() {
        let earned = number(
            &sandbox.json(&format!("run home.json --days 40 --learner {learner} --guard off"))["acceptance"],
        );
        assert!(
            holds(&estimated[at], earned) && number(&estimated[at]["reward"]["high"]) < earned + 0.2,
            "{earned}: {}",
            estimated[at]
        );
    }
}

#[test]
#[ignore = "needs the real bandit's logs"]
fn a_shops_uniform_policy_is_estimated_from_its_thompson_samplers_log() {
    let log = |name: &str| real_home(&format!("../bandits/open-bandit-men/{name}.csv"));
    let learner = &Sandbox::new().json(&format!("compare {} --learner uniform", log("bts")))["learners"][1];
    for (key, value, within) in [
        ("inverse_propensity", 0.003009, 1e-6),
        ("self_normalised", 0.003189, 1e-6),
        ("effective_sample_size", 656.0, 0.5),
    ] {
        assert!((number(&learner["off_policy"][key]) - value).abs() < within, "{key}");
    }
    let own_log = Sandbox::new().json(&format!("replay {} --learner recorded", log("random")));
    assert!(holds(learner, number(&own_log["acceptance"])) && number(&learner["reward"]["high"]) < 0.1);
}
