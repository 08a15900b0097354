//! What alerts say of recorded homes, and what they keep quiet about.

use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::bandit_log::Rng;
use crate::support::{Sandbox, number};

const LAMPS: [&str; 3] = ["desk", "floor", "wall"];
const ROOMS: [&str; 6] = ["attic", "bath", "cellar", "den", "garage", "hall"];

fn time(day: i64, minute: i64) -> String {
    (jiff::Timestamp::from_second(1_767_571_200 + 86_400 * day + 60 * minute).unwrap()).to_string()
}

fn link(lamp: usize) -> Value {
    json!([format!("switch -> {}", LAMPS[lamp % 3])])
}

/// Fifty cycles a day, each with the keys that `cycle` gives for its day.
fn days(days: i64, mut cycle: impl FnMut(i64, &mut Rng) -> Value) -> Vec<Value> {
    let mut rng = Rng::seed_from_u64(7);
    let line = |at: i64| {
        let mut line = cycle(at / 50, &mut rng);
        (line["time"], line["present"]) =
            (time(at / 50, 420 + 15 * (at % 50)).into(), json!(["switch", "desk", "floor", "wall"]));
        line
    };
    (0..50 * days).map(line).collect()
}

/// A wish at random, which production misses with this chance.
fn served(wrong: f64, rng: &mut Rng) -> Value {
    let wish = rng.random_range(0..3);
    json!({"ideal": link(wish), "served": link(wish + usize::from(rng.random_bool(wrong)))})
}

fn with(mut line: Value, key: &str, value: Value) -> Value {
    line[key] = value;
    line
}

fn replay(lines: Vec<Value>, flags: &str) -> Value {
    let lamp = json!({"provides": ["Light"]});
    let components = json!({"switch": {"requires": ["Light"]}, "desk": lamp, "floor": lamp, "wall": lamp});
    let users = json!({"ida": {"age": "old"}, "jo": {"age": "young"}, "kim": {"age": "young"}});
    let all = [json!({"components": components, "users": users})].into_iter().chain(lines);
    let text: String = all.map(|line| format!("{line}\n")).collect();
    Sandbox::new().write("t.jsonl", text).json(&format!("replay t.jsonl {flags}"))
}

fn alerts(result: &Value) -> Vec<Value> {
    let opened = result["events"].as_array().unwrap().iter().map(|event| event["alert-opened"].clone());
    opened.filter(Value::is_object).collect()
}

fn warnings(lines: Vec<Value>, flags: &str) -> Vec<Value> {
    alerts(&replay(lines, flags)).into_iter().filter(|it| it["severity"] != "info").collect()
}

fn says(alert: &Value, words: &str) -> bool {
    alert["detail"].as_str().unwrap().contains(words)
}

const RECORDED: &str = "--learner recorded";
const NONE: [Value; 0] = [];

#[test]
fn feedback_that_tells_nothing_of_the_rules_is_no_evidence_for_them() {
    let thumbs = |_, rng: &mut Rng| json!({"served": [], "feedback": if rng.random_bool(0.1) { "reject" } else { "accept" }});
    assert_eq!(warnings(days(1_500, thumbs), RECORDED), NONE);
}

#[test]
fn corrections_that_wait_for_the_evening_are_no_drop() {
    let (mut lines, mut evening) = (Vec::new(), Vec::new());
    for (at, mut line) in (0..).zip(days(40, |_, rng| served(0.3, rng))) {
        let ideal = line.as_object_mut().unwrap().remove("ideal").unwrap();
        if ideal == line["served"] {
            lines.push(with(line, "feedback", "accept".into()));
        } else {
            lines.push(with(line, "id", at.into()));
            evening.push(json!({"answers": at, "time": time(at / 50, 1_380), "ideal": ideal}));
        }
        if at % 50 == 49 {
            lines.append(&mut evening);
        }
    }
    assert_eq!(warnings(lines, RECORDED), NONE);
}

#[test]
fn bad_weekends_and_bad_sessions_are_a_homes_own_ways() {
    let weekends = days(200, |day, rng| served(if day % 7 >= 5 { 0.5 } else { 0.02 }, rng));
    let mut session = json!({});
    let sessions = days(365, |_, rng| {
        if session["ideal"].is_null() || rng.random_bool(0.15) {
            session = served(0.1, rng);
        }
        session.clone()
    });
    for lines in [weekends, sessions] {
        let found = warnings(lines, RECORDED);
        assert!(found.len() <= 2 && found.iter().all(|it| it["kind"] == "quality-drop"), "{found:?}");
    }
}

#[test]
fn a_drop_says_where_the_loss_is_and_after_which_deployment() {
    let mut lines = days(40, |day, rng| {
        let room = ROOMS[rng.random_range(0..6)];
        let wrong = if day >= 30 && room == "den" { 0.95 } else { 0.03 };
        with(served(wrong, rng), "context", json!({"room": room}))
    });
    lines.insert(1_500, json!({"deployed": "v2", "time": time(30, 0)}));
    let [drop] = &warnings(lines, RECORDED)[..] else { panic!() };
    assert_eq!(
        (&drop["hotspots"][0]["by"], &drop["hotspots"][0]["values"]),
        (&json!("room"), &json!(["den"]))
    );
    assert!(says(drop, "room den") && says(drop, "`v2` was deployed"), "{drop}");
    assert_eq!((&drop["diagnosis"], &drop["certainty"]), (&json!("model-degraded"), &json!("likely")));
}

#[test]
fn a_deployment_needs_a_time_and_a_line_of_its_own() {
    let run = |line: Value| Sandbox::new().write("t.jsonl", format!("{line}\n")).run("replay t.jsonl");
    run(json!({"deployed": "v2"})).exits(2).says("`deployed` has no `time`");
    run(json!({"deployed": 2, "time": time(0, 0), "heard": []})).exits(2).says("a line of its own");
}

/// The alerts on groups, when `ida` has the cycles that `hers` gives and the others those that `theirs` gives.
fn gaps(hers: impl Fn(i64, &str, &mut Rng) -> Value, theirs: impl Fn(&str, &mut Rng) -> Value) -> Vec<Value> {
    let lines = days(110, |day, rng| {
        let (user, room) = (["ida", "jo", "kim"][rng.random_range(0..3)], ROOMS[rng.random_range(0..6)]);
        let line = if user == "ida" { hers(day, room, rng) } else { theirs(room, rng) };
        with(with(line, "user", user.into()), "context", json!({"room": room}))
    });
    alerts(&replay(lines, RECORDED)).into_iter().filter(|it| it["kind"] == "group-gap").collect()
}

#[test]
fn a_group_that_is_served_worse_turns_out_to_be_two_rooms() {
    let hers =
        |_, room: &str, rng: &mut Rng| served(if ["bath", "hall"].contains(&room) { 0.6 } else { 0.03 }, rng);
    let [gap] = &gaps(hers, |_, rng| served(0.03, rng))[..] else { panic!() };
    assert!(
        gap["severity"] == "warning" && (says(gap, "room bath and hall") || says(gap, "room hall and bath")),
        "{gap}"
    );
}

#[test]
fn a_first_month_of_learning_is_no_gap() {
    assert_eq!(
        gaps(|day, _, rng| served(if day < 25 { 0.3 } else { 0.03 }, rng), |_, rng| served(0.03, rng)),
        NONE
    );
}

#[test]
fn a_group_that_only_corrects_more_often_is_not_called_badly_served() {
    // Each room has its own favourite, which is what is served.
    let slips = |share: f64, room: &str, rng: &mut Rng| {
        let slip = if rng.random_bool(share) { rng.random_range(1..3) } else { 0 };
        json!({"served": link(room.len()), "ideal": link(room.len() + slip)})
    };
    let puts_up = |_: &str, rng: &mut Rng| match served(0.25, rng) {
        line if line["ideal"] != line["served"] && rng.random_bool(0.8) => json!({"served": line["served"]}),
        line => line,
    };
    for found in [
        gaps(|_, room, rng| slips(0.2, room, rng), |room, rng| slips(0.02, room, rng)),
        gaps(|_, _, rng| served(0.25, rng), puts_up),
    ] {
        assert!(!found.is_empty(), "the difference in feedback is still told of");
        assert!(found.iter().all(|it| it["severity"] == "info" && says(it, "how they answer")), "{found:?}");
    }
}

fn sensor(length: i64, mut reading: impl FnMut(i64, &mut Rng) -> Value) -> Vec<Value> {
    alerts(&replay(
        days(length, |day, rng| json!({"context": {"x": reading(day, rng)}, "ideal": link(0)})),
        "",
    ))
}

#[test]
fn a_new_code_is_learned_as_a_new_word_would_be() {
    for new in [70, 50_000] {
        let lines = days(90, |day, rng| {
            let at = rng.random_range(0..if day < 30 { 2 } else { 3 });
            json!({"context": {"scene": ([3, 4, new][at])}, "ideal": link(at)})
        });
        let result = replay(lines, "");
        assert!(number(&result["quality"]["jaccard"]) > 0.99 && result["rollbacks"] == 0, "{new}: {result}");
    }
}

#[test]
fn a_faulty_field_is_hidden_only_if_that_helps() {
    // The wall lamp is wanted when the sensor reads 9, which is rare. Then it sticks there.
    let lines = || {
        days(60, |day, rng| {
            let level = if rng.random_bool(0.3) { 9 } else { rng.random_range(0..3) };
            let reading = if day < 40 { level } else { 9 };
            json!({"context": {"x": format!("level {reading}")}, "ideal": link(if level == 9 { 2 } else { 0 })})
        })
    };
    let stuck = |result: &Value| alerts(result).into_iter().find(|it| it["kind"] == "stuck-value").unwrap();
    // This learner is slow to unlearn what the field meant, and the fixed rules never look at it.
    let [hidden, alone] =
        ["on", "off"].map(|guard| replay(lines(), &format!("--learner frequent --guard {guard}")));
    assert_eq!(stuck(&hidden)["actions"], json!(["hid the field from the learner"]));
    assert!(number(&hidden["quality"]["jaccard"]) > number(&alone["quality"]["jaccard"]) + 0.02);
    assert_eq!(stuck(&replay(lines(), "--learner rules"))["actions"], json!([]));
}

#[test]
fn one_spike_does_not_hide_a_later_shift() {
    for spike in [0, 3, 333] {
        let mut count = 0..;
        let found = sensor(50, |day, rng| match count.next() == Some(spike) {
            true => (-9_999.0).into(),
            false => (rng.random_range(40.0..43.0) + if day >= 30 { 4.0 } else { 0.0 }).into(),
        });
        assert!(found.iter().any(|it| it["kind"] == "feature-drift"), "{spike}: {found:?}");
    }
}

#[test]
fn a_field_is_watched_with_only_a_few_readings_a_day() {
    for (readings, shift, kind) in
        [(2, 3.0, "feature-drift"), (3, 3.0, "feature-drift"), (3, 30.0, "out-of-range")]
    {
        let mut count = 0..;
        let found = sensor(60, |day, rng| match count.next().unwrap() % 50 < readings {
            true => (rng.random_range(40.0..43.0) + if day >= 35 { shift } else { 0.0 }).into(),
            false => Value::Null,
        });
        assert!(found.iter().any(|it| it["kind"] == kind), "{readings}: {found:?}");
    }
}

#[test]
fn a_dry_spell_is_no_stuck_sensor_and_a_stuck_downpour_is() {
    let rain = |stuck_at: f64| {
        let found = sensor(70, |day, rng| match day {
            45..60 => stuck_at.into(),
            _ if day % 3 == 0 => 0.into(),
            _ => rng.random_range(0.0..9.0).into(),
        });
        found.iter().filter(|it| it["kind"] == "stuck-value").count()
    };
    assert_eq!([rain(0.0), rain(2.5)], [0, 1]);
}

#[test]
fn a_share_is_never_over_the_whole() {
    let found = sensor(120, |day, _| (day % 23 >= 17).into());
    let words = found.iter().flat_map(|it| it["detail"].as_str().unwrap().split(' '));
    let shares: Vec<u32> =
        words.filter_map(|word| word.trim_end_matches(';').strip_suffix('%')?.parse().ok()).collect();
    assert!(!shares.is_empty() && shares.iter().all(|&share| share <= 100), "{found:?}");
}

#[test]
fn numbers_written_as_text_are_named() {
    let from = |first_day: i64, unit: &str| {
        let found = sensor(40, |day, rng| match rng.random_range(15.0..25.0) {
            number if day >= first_day => format!("{number:.1}{unit}").into(),
            number => json!(number),
        });
        found.into_iter().filter(|it| it["severity"] != "info").collect::<Vec<_>>()
    };
    for found in [from(0, ""), from(25, ""), from(25, " °C")] {
        assert!(
            matches!(&found[..], [it] if it["kind"] == "field-type" && says(it, "numbers written as text")),
            "{found:?}"
        );
    }
    assert_eq!(sensor(20, |_, rng| ["1", "2", "3"][rng.random_range(0..3)].into()), NONE);
}

#[test]
fn a_pet_that_keeps_one_sensor_going_does_not_hide_an_absence() {
    let mut lines = Vec::new();
    for (at, cycle) in (0..).zip(days(40, |_, _| json!({"ideal": link(0)}))) {
        let (room, is_away) = (ROOMS[at % 2], (25..33).contains(&(at / 50)));
        if !is_away || at % 2 == 0 {
            lines.push(json!({"time": cycle["time"], "heard": [format!("{room} motion")]}));
        }
        lines.extend((!is_away).then_some(cycle));
    }
    let kinds: Vec<_> = alerts(&replay(lines, "")).into_iter().map(|it| it["kind"].clone()).collect();
    assert_eq!(kinds, ["absence"]);
}
