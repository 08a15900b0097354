//! How simulated residents choose and answer, and the best that could be done for them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::support::{Sandbox, number, share, time};

/// Tastes that depend on nothing, so that only a trait can change a wish.
fn plain_flat(everyone: Value, life: Value) -> Sandbox {
    let sandbox = Sandbox::new();
    let tastes = json!({"context": 0, "ambient": 0, "seasonal": 0, "coupled": 0});
    let more = json!({"tv": "tv", "streamer": "streamer", "hi-fi": "speaker", "projector": "projector", "radio": "radio"});
    sandbox.flat(
        json!({"tastes": tastes, "rooms": {"den": {"devices": more}}, "everyone": everyone, "life": life}),
    );
    sandbox
}

fn wishes(choices: Value) -> Vec<Value> {
    plain_flat(json!({"choices": choices, "usage": 3}), json!([]))
        .cycles("home.json --days 84 --learner rules")
}

/// How often the likeliest wish of each `cell` is the one that came.
fn foretold<K: Ord>(cycles: &[Value], cell: impl Fn(usize) -> K) -> f64 {
    let mut counts = BTreeMap::<K, BTreeMap<String, usize>>::new();
    for (at, cycle) in cycles.iter().enumerate().skip(1) {
        *counts.entry(cell(at)).or_default().entry(cycle["truth"].to_string()).or_default() += 1;
    }
    counts.values().map(|it| it.values().max().unwrap()).sum::<usize>() as f64 / (cycles.len() - 1) as f64
}

fn day(cycle: &Value) -> i64 {
    (time(cycle).unix() - "2026-01-05".parse::<dollhouse::Time>().unwrap().unix()) / 86_400
}

#[test]
fn each_way_of_choosing_is_foretold_by_its_own_cause_and_not_by_the_others() {
    let gains = |choices: Value| {
        let cycles = wishes(choices);
        let blind = foretold(&cycles, |_| ());
        let causes = [
            ("hour", foretold(&cycles, |at| time(&cycles[at]).hour() as u8)),
            ("last wish", foretold(&cycles, |at| cycles[at - 1]["truth"].to_string())),
            ("weekend", foretold(&cycles, |at| time(&cycles[at]).is_weekend())),
            ("day", foretold(&cycles, |at| day(&cycles[at]))),
        ];
        (
            blind,
            causes
                .into_iter()
                .filter(|(_, it)| *it > blind + 0.04)
                .map(|(cause, _)| cause)
                .collect::<Vec<_>>(),
        )
    };
    assert_eq!(gains(json!("calm")), (1.0, vec![]));
    let (blind, causes) = gains(json!({"whims": 0.4}));
    assert!((0.55..0.85).contains(&blind) && causes.is_empty(), "{blind} {causes:?}");
    assert!(gains(json!({"hours": 0.8})).1.contains(&"hour"));
    assert_eq!(gains(json!({"sequences": 0.9})).1, ["last wish"]);
    assert!(gains(json!({"whims": 0.7, "sessions": 0.9})).1.contains(&"last wish"));
    assert!(gains(json!({"weekends": 1})).1.contains(&"weekend"));
    let (_, causes) = gains(json!({"moods": 0.6}));
    assert!(causes.contains(&"day") && !causes.contains(&"hour"), "{causes:?}");
}

#[test]
fn a_change_of_taste_that_recurs_alternates_between_the_same_two_tastes() {
    let change = json!([{"event": "taste-change", "day": 7, "days": 7, "every": 14, "share": 1}]);
    let cycles = plain_flat(json!({}), change).cycles("home.json --days 42");
    let weeks: BTreeSet<_> = cycles.iter().map(|it| (day(it) / 7 % 2, it["truth"].to_string())).collect();
    let [(0, even), (1, odd)] = &Vec::from_iter(weeks)[..] else { panic!("there are more than two tastes") };
    assert_ne!(even, odd);
}

#[test]
fn a_party_is_busy_and_loud_and_wants_what_nobody_wants_next_day() {
    let cycles = plain_flat(json!({}), json!([{"event": "party", "day": 3}])).cycles("home.json --days 6");
    let during =
        |it: &&Value| day(it) == 3 && time(it).hour() >= 18.0 || day(it) == 4 && time(it).hour() < 1.0;
    let (party, others): (Vec<&Value>, Vec<&Value>) = cycles.iter().partition(during);
    let usual = &cycles[0]["truth"];
    assert!(
        party.len() > 20
            && share(&party, |it| it["truth"] != *usual && number(&it["context"]["noise"]) > 55.0) > 0.6
    );
    assert!(share(&others, |it| it["truth"] == *usual) > 0.97);
}

#[test]
fn usage_scales_the_requests_and_moves_nobody() {
    let live = |usage: f64| {
        let sandbox = Sandbox::new();
        let summary = sandbox
            .flat(json!({"everyone": {"usage": usage}}))
            .json("run home.json --days 40 --log moves.csv");
        (number(&summary["cycles"]), sandbox.read("moves.csv"))
    };
    let (usual, movements) = live(1.0);
    for usage in [0.2, 4.0, 20.0] {
        let (cycles, moved) = live(usage);
        assert!(
            (cycles / usual / usage - 1.0).abs() < 0.15 && moved == movements,
            "{usage}: {cycles} of {usual}"
        );
    }
}

fn answered(feedback: Value, learner: &str) -> Vec<Value> {
    let guests = json!([{"event": "guest", "day": 2, "days": 20}]);
    plain_flat(json!({"feedback": feedback}), guests)
        .lines(&format!("home.json --days 40 --learner {learner}"))
}

fn at_once(lines: &[Value]) -> impl Iterator<Item = &Value> {
    lines.iter().filter(|it| it.get("present").is_some() && it.get("id").is_none())
}

fn is_silent(line: &&Value) -> bool {
    ["feedback", "ideal", "reward"].iter().all(|key| line.get(key).is_none())
}

fn similarity(cycle: &Value) -> f64 {
    let links = |key: &str| BTreeSet::from_iter(cycle[key].as_array().unwrap().iter().map(Value::to_string));
    let (served, truth) = (links("served"), links("truth"));
    if served == truth { 1.0 } else { (&served & &truth).len() as f64 / (&served | &truth).len() as f64 }
}

#[test]
fn only_those_who_correct_ever_say_what_they_wanted_and_guests_answer_as_everyone_does() {
    for (preset, corrects) in [("corrects", true), ("thumbs", false), ("clicks", false), ("ratings", false)] {
        assert_eq!(
            answered(json!(preset), "random").iter().any(|it| it.get("ideal").is_some()),
            corrects,
            "{preset}"
        );
    }
}

#[test]
fn a_rating_is_one_of_five_stars_near_the_true_quality() {
    let lines = answered(json!({"ratings": 1, "slips": 0, "silence": 0}), "random");
    for cycle in at_once(&lines) {
        let reward = number(&cycle["reward"]);
        assert!((4.0 * reward).fract() == 0.0 && (reward - similarity(cycle)).abs() <= 0.33, "{cycle}");
    }
}

#[test]
fn a_learner_that_is_right_is_still_seldom_accepted_by_those_who_click() {
    let lines = answered(json!({"turns_down": 0.95, "silence": 0}), "default");
    let accepted = share(at_once(&lines).filter(|it| similarity(it) == 1.0), |it| it["feedback"] == "accept");
    assert!((0.03..0.07).contains(&accepted), "{accepted}");
}

#[test]
fn errors_are_put_up_with_by_chance_or_by_their_size() {
    let lines = answered(json!({"tolerance": 0.8, "silence": 0}), "random");
    assert!((0.75..0.85).contains(&share(at_once(&lines).filter(|it| similarity(it) < 1.0), is_silent)));
    let lines =
        answered(json!({"bad_enough": 0.7, "only_corrects": true, "silence": 0, "slips": 0}), "random");
    assert_eq!(share(at_once(&lines), |it| is_silent(it) == (1.0 - similarity(it) < 0.7)), 1.0);
    assert!((0.05..0.95).contains(&share(at_once(&lines), is_silent)));
}

#[test]
fn corrections_can_wait_for_the_evening_while_acceptances_do_not() {
    let lines =
        answered(json!({"late": 0, "late_objections": 1, "in_the_evening": true, "slips": 0.3}), "default");
    assert!(at_once(&lines).all(|it| it["feedback"] == "accept" || is_silent(&it)));
    let late = lines.iter().filter(|it| it.get("answers").is_some());
    assert!(share(late.clone(), |it| it["feedback"] != "accept") == 1.0);
    assert!(share(late, |it| !(9.0..21.0).contains(&time(it).hour())) > 0.95);
}

#[test]
fn every_manner_replays_from_its_trace_as_it_was_lived() {
    for preset in ["corrects", "thumbs", "ratings", "clicks", "tolerant", "quiet", "afterwards"] {
        let sandbox =
            plain_flat(json!({"feedback": preset, "choices": "moody", "reactions": "touchy"}), json!([]));
        let lived = sandbox.json("run home.json --days 20 --guard on --trace lived.jsonl");
        let replayed = sandbox.json("replay lived.jsonl --guard on");
        for key in ["digest", "by_feedback", "stray_answers"] {
            assert_eq!(replayed[key], lived[key], "{preset}: {key}");
        }
        assert!(replayed["best_possible"].is_null() && replayed["residents"].is_null());
    }
}

#[test]
fn the_best_possible_score_is_above_every_learner_and_near_one_that_has_nothing_more_to_know() {
    let sandbox =
        plain_flat(json!({"choices": {"whims": 0.7}, "usage": 3, "feedback": {"slips": 0}}), json!([]));
    let scores = |learner: &str| {
        let summary =
            sandbox.json(&format!("run home.json --days 60 --homes 4 --guard off --learner {learner}"));
        [number(&summary["quality"]["jaccard"]), number(&summary["best_possible"])]
    };
    // Whims depend on nothing, so counting is all that can be done.
    let [counted, best] = scores("frequent:context=0");
    assert!(best < 0.85 && (best - 0.04..best + 0.003).contains(&counted), "{counted} of {best}");
    for learner in ["default", "last-used", "rules"] {
        let [quality, same] = scores(learner);
        assert!(quality < best && same == best, "{learner}");
    }
}

#[test]
fn regret_is_measured_against_the_best_possible_and_not_against_one() {
    let expect =
        json!([{"that": "regret", "from": 10, "at_most": 0.15}, {"that": "quality", "at_least": 0.85}]);
    let sandbox = Sandbox::new();
    sandbox.story("studio", 40, json!([{"day": 0, "event": "fickle", "share": 0.4}]), expect);
    let verdicts = |learner: &str| {
        let summary = sandbox.run(&format!("run story.json --learner {learner} --json")).exits(1).json();
        [0, 1].map(|at| summary["expectations"][at]["verdict"].as_str().unwrap().to_owned())
    };
    assert_eq!(verdicts("default"), ["pass", "fail"]);
    assert_eq!(verdicts("rules"), ["fail", "fail"]);
    for command in
        ["run story.json", "test story.json", "compare story.json --learner default --learner rules"]
    {
        sandbox.run(command).says("possible");
    }
    assert_eq!(
        sandbox.json("bench story.json")["best_possible"],
        sandbox.run("run story.json --json").json()["best_possible"]
    );
}

#[test]
fn a_population_draws_only_the_traits_that_it_asks_for() {
    let sandbox = Sandbox::new();
    let drawn = |world: &str, home: u32| -> Value {
        sandbox.json(&format!("run @/worlds/{world}.json --home {home} --write-world {world}-{home}.json"));
        serde_json::from_str(&sandbox.read(&format!("{world}-{home}.json"))).unwrap()
    };
    let (mut manners, mut usages) = (BTreeSet::new(), Vec::new());
    for home in 0..40 {
        let (calm, mixed) = (drawn("calm-population", home), drawn("population", home));
        assert!(calm["everyone"].is_null() && calm["rooms"] == mixed["rooms"]);
        manners.insert(mixed["everyone"]["feedback"].to_string());
        usages.push(number(&mixed["everyone"]["usage"]));
    }
    assert!(manners.len() == 7 && usages.iter().any(|&it| it < 0.4) && usages.iter().any(|&it| it > 6.0));
}

#[test]
fn a_trait_that_makes_no_sense_is_refused_with_its_cause() {
    for (more, words) in [
        (json!({"everyone": {"choices": "unpredictible"}}), "did you mean `unpredictable`"),
        (json!({"everyone": {"choices": {"whim": 0.1}}}), "did you mean `whims`"),
        (json!({"everyone": {"choices": 0.5}}), "the name of a preset, or an object"),
        (json!({"residents": {"Ana": {"choices": {"moods": 30}}}}), "`moods` comes to 30"),
        (json!({"residents": {"Ana": {"feedback": {"tolerance": -1}}}}), "`tolerance` comes to -1"),
        (json!({"residents": {"Ana": {"reactions": {"patience": 0}}}}), "`patience` is 0"),
        (json!({"residents": {"Ana": {"usage": 1e9}}}), "from 0.01 to 100"),
        (json!({"life": [{"event": "party", "per_year": 3, "every": 7}]}), "give the first `day`"),
        (json!({"life": [{"event": "party", "day": 3, "every": 0}]}), "1 or more for `every`"),
    ] {
        Sandbox::new().flat(more).run("run home.json").exits(2).says(words);
    }
}
