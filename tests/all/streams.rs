//! A stream knows a line by its identity or its place, judges each home by its own clock, and gives each its own budget.

use serde_json::{Value, json};

use crate::support::{Sandbox, await_a_save, await_metric, get, number};

const WATCH: &str = "replay - --learner recorded --json";
const HOUR: i64 = 3_600;
const DAY: i64 = 24 * HOUR;

fn declared() -> Value {
    json!({"components": {"Dial": {"requires": ["S"]}, "Lamp": {"provides": ["S"]}, "Fan": {"provides": ["S"]}}})
}

/// A line with these keys, so many seconds after a midnight.
fn at(seconds: i64, mut keys: Value) -> Value {
    keys["time"] = json!(1_767_571_200 + seconds);
    keys
}

/// A cycle in which the lamp was served.
fn cycle(seconds: i64, mut keys: Value) -> Value {
    (keys["present"], keys["served"]) = (json!(["Dial", "Lamp", "Fan"]), json!(["Dial -> Lamp"]));
    at(seconds, keys)
}

fn text(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn trace(lines: impl IntoIterator<Item = Value>) -> Vec<Value> {
    [declared()].into_iter().chain(lines).collect()
}

fn watch(lines: &[Value]) -> Value {
    Sandbox::new().pipe(text(lines), WATCH).exits(0).json()
}

/// The result after a run for each of these `inputs`, all with one `--out`.
fn restarted(inputs: &[&[Value]]) -> Value {
    let sandbox = Sandbox::new();
    let run = |lines: &&[Value]| sandbox.pipe(text(lines), &format!("{WATCH} --out watch")).exits(0).json();
    Vec::from_iter(inputs.iter().map(run)).pop().unwrap()
}

fn alerts(result: &Value) -> Vec<(String, String)> {
    let events = result["events"].as_array().unwrap().iter();
    let alert = |it: &Value| {
        Some((
            it["home_name"].as_str().unwrap_or_default().to_owned(),
            it["alert-opened"]["kind"].as_str()?.to_owned(),
        ))
    };
    events.filter_map(alert).collect()
}

#[test]
fn a_stuck_sensor_is_found_after_any_run_of_wrong_times() {
    for (wrong, days_off) in [(100..102, 365), (100..160, 40), (0..5, 365), (100..130, -900)] {
        let lines = trace((0..45 * 24).map(|hour| {
            let reading = if hour >= 30 * 24 { 21.0 } else { 18.0 + (hour * 7 % 41) as f64 / 10.0 };
            let error = if wrong.contains(&hour) { days_off * DAY } else { 0 };
            cycle(hour * HOUR + error, json!({"feedback": "accept", "context": {"warmth": reading}}))
        }));
        for result in [watch(&lines), restarted(&[&lines[..200], &lines])] {
            let has = |kind: &str| alerts(&result).iter().any(|it| it.1 == kind);
            assert!(
                has("stuck-value") && has("wrong-clock") == (days_off > 0),
                "{wrong:?}: {:?}",
                alerts(&result)
            );
            assert_eq!(result["cycles"], 45 * 24);
        }
    }
}

#[test]
fn a_home_whose_clock_is_days_ahead_of_the_others_loses_nothing() {
    let line = |n: i64| cycle(n * HOUR + (n % 3 / 2) * 9 * DAY, json!({"home": n % 3, "feedback": "accept"}));
    let lines = trace((0..300).map(line));
    let result = restarted(&[&lines[..100], &lines]);
    assert_eq!([&result["cycles"], &result["bad_lines"], &result["alerts"]], [300, 0, 0]);
}

#[test]
fn a_home_that_is_back_from_a_holiday_is_not_kept_waiting_while_another_vouches_for_the_time() {
    let lines = trace(
        [(0, "away"), (1, "in"), (2, "in"), (4, "in"), (4, "away")]
            .map(|(day, home)| cycle(day * DAY, json!({"home": home}))),
    );
    let sandbox = Sandbox::new();
    let mut running = sandbox.listen(&format!("{WATCH} --listen 127.0.0.1:0"));
    running.send(&text(&lines));
    await_metric(&running.address(), "cycles_total 5");
}

#[test]
fn a_wrong_time_is_not_borne_out_by_a_stop_or_by_its_own_copy() {
    let (asked, wrong) = (cycle(0, json!({"id": 1})), cycle(100 * DAY, json!({"id": 2})));
    let answer = at(5, json!({"answers": 1, "feedback": "accept"}));
    let counts = |it: &Value| [&it["cycles"], &it["feedback"]["accept"], &it["bad_lines"]].map(number);
    let lines = trace([asked.clone(), wrong.clone(), answer.clone()]);
    assert_eq!(restarted(&[&lines[..3]])["read"]["skipped"]["held"]["count"], 1);
    assert_eq!(counts(&restarted(&[&lines[..3], &lines])), [1.0, 1.0, 1.0]);
    assert_eq!(counts(&watch(&trace([asked, wrong.clone(), wrong, answer]))), [1.0, 1.0, 2.0]);
}

#[test]
fn a_wrong_time_is_not_borne_out_by_a_line_that_is_ahead_but_long_before_it() {
    let result = watch(&trace([0, 9_000, 4, 4].map(|day| cycle(day * DAY, json!({})))));
    assert_eq!([&result["cycles"], &result["bad_lines"]], [3, 1]);
    assert!(alerts(&result).iter().all(|(kind, _)| kind != "wrong-clock"), "{result}");
}

#[test]
fn a_stream_goes_on_with_a_setting_that_is_whole_but_has_a_point() {
    let (sandbox, lines) = (Sandbox::new(), text(&trace([cycle(0, json!({}))])));
    for _ in 0..2 {
        sandbox.pipe(&lines, "replay - --set rate=1.0 --out watch").exits(0);
    }
}

#[test]
fn leaps_are_judged_alike_whichever_homes_are_in_memory() {
    let line = |n: i64| {
        let error = if n * n % 97 < 3 { 100 * DAY } else { 0 };
        cycle(n + error, json!({"home": n * 7 % 60, "feedback": "accept"}))
    };
    let lines = trace((0..1_500).map(line));
    let (roomy, tight) = (watch(&lines), Sandbox::new().pipe(text(&lines), &format!("{WATCH} --memory 1MB")));
    assert!(number(&roomy["bad_lines"]) > 10.0);
    for key in ["digest", "cycles", "bad_lines", "alerts"] {
        assert_eq!(tight.json()[key], roomy[key], "{key}");
    }
}

#[test]
fn a_restart_takes_each_line_once_whatever_its_time() {
    let burst = trace((0..3_000).map(|n| cycle(0, json!({"context": {"n": n}}))));
    let identical = trace((0..3_000).map(|_| cycle(0, json!({}))));
    let backlog =
        trace((0..100).chain(80..90).enumerate().map(|(n, hour)| cycle(hour * HOUR + n as i64, json!({}))));
    let autumn = trace((0..60).chain(0..50).map(|minute| cycle(60 * minute, json!({}))));
    let timeless = trace((0..110).map(|_| json!({"present": ["Dial", "Lamp"], "served": []})));
    for (lines, stop) in [(burst, 1_501), (identical, 1_501), (backlog, 101), (autumn, 61), (timeless, 50)] {
        let result = restarted(&[&lines[..stop], &lines, &lines]);
        assert_eq!(result["cycles"], lines.len() - 1, "{}", lines[1]);
        assert_eq!(result["read"]["skipped"]["seen-before"]["count"], lines.len());
    }
}

#[test]
fn input_that_came_in_parts_can_be_sent_again_whole_or_in_another_order() {
    let timeless =
        trace((0..90).map(|n| json!({"present": ["Dial", "Lamp"], "served": [], "context": {"n": n % 7}})));
    assert_eq!(restarted(&[&timeless[..30], &timeless[30..60], &timeless])["cycles"], 90);

    let of = |home: &str, hours: i64| trace((0..hours).map(|hour| cycle(hour * HOUR, json!({"home": home}))));
    let result = restarted(&[&[of("a", 20), of("b", 20)].concat(), &[of("b", 30), of("a", 25)].concat()]);
    assert_eq!(result["cycles"], 55);
}

#[test]
fn a_new_file_that_declares_what_the_first_did_is_believed() {
    let wish = |hour: i64| at(hour * HOUR, json!({"present": ["Dial", "Lamp"], "ideal": ["Dial -> Lamp"]}));
    let header = [declared(), json!({"limits": [{"to": "Lamp"}]})];
    let sandbox = Sandbox::new();
    let blocked = |lines: &[Value]| {
        let lines = text(&[&header, lines].concat());
        sandbox.pipe(lines, "replay - --learner rules --out watch --json").exits(0).json()["blocked_links"]
            .clone()
    };
    assert_eq!(blocked(&[wish(0), json!({"limits": []}), wish(1)]), 1);
    assert_eq!(blocked(&[wish(2)]), 2);
}

#[test]
fn a_line_that_is_sent_twice_is_counted_and_taken_once_however_it_is_spelled() {
    let twice = |hour| {
        let line = cycle(hour * HOUR, json!({"id": hour % 5, "feedback": "accept"}));
        let reversed = Value::from_iter(line.as_object().unwrap().clone().into_iter().rev());
        [line, reversed]
    };
    let (lines, sandbox) = (trace((0..24).flat_map(twice)), Sandbox::new());
    let from_a_file = sandbox.write("t.jsonl", text(&lines)).json("replay t.jsonl --learner recorded");
    for result in [watch(&lines), from_a_file, restarted(&[&lines[..8], &lines[8..]])] {
        assert_eq!([&result["cycles"], &result["read"]["skipped"]["sent-twice"]["count"]], [24, 24]);
    }
}

#[test]
fn a_correction_stands_in_whatever_order_its_lines_come() {
    let asked = |keys| cycle(0, keys);
    let accept = at(1, json!({"answers": 7, "feedback": "accept"}));
    let correction = at(9, json!({"answers": 7, "ideal": ["Dial -> Fan"]}));
    let [asked, answered] = [asked(json!({"id": 7})), asked(json!({"id": 7, "feedback": "accept"}))];
    for (lines, unused) in [
        (vec![&asked, &accept, &correction], 0),
        (vec![&asked, &correction, &accept], 1),
        (vec![&asked, &accept, &correction, &accept], 0),
        (vec![&correction, &asked], 0),
        (vec![&accept, &correction, &asked], 0),
        (vec![&correction, &answered], 0),
        (vec![&answered, &correction], 0),
    ] {
        let lines = trace(lines.into_iter().cloned());
        for result in [watch(&lines), restarted(&[&lines[..2], &lines[2..]])] {
            assert_eq!(result["quality"]["jaccard"], 0.0, "{lines:?}");
            assert_eq!([&result["scored"], &result["stray_answers"]], [1, unused], "{lines:?}");
        }
    }
}

#[test]
fn an_evenings_corrections_take_back_a_whole_days_accepts() {
    let accepted = (0..200).map(|id| cycle(60 * id, json!({"id": id, "feedback": "accept"})));
    let corrected = (0..200).map(|id| at(20 * HOUR, json!({"answers": id, "ideal": ["Dial -> Fan"]})));
    assert_eq!(watch(&trace(accepted.chain(corrected)))["quality"]["jaccard"], 0.0);
}

#[test]
fn an_old_stray_answer_is_not_taken_for_a_new_cycle_with_its_id() {
    let lines = trace([at(0, json!({"answers": 7, "feedback": "reject"})), cycle(HOUR, json!({"id": 7}))]);
    let result = watch(&lines);
    assert_eq!([&result["stray_answers"], &result["feedback"]["reject"]], [1, 0]);
}

#[test]
fn the_digest_depends_on_the_feedback() {
    let answers =
        [json!({"feedback": "accept"}), json!({"feedback": "reject"}), json!({"reward": 0.6}), json!({})];
    let digests = answers.map(|answer| watch(&trace([cycle(0, answer)]))["digest"].to_string());
    assert_eq!(std::collections::BTreeSet::from(digests).len(), 4);
}

#[test]
fn a_home_with_ids_in_its_context_costs_only_its_own_words() {
    let chatty = (0..2_000).map(|n| {
        let context = Value::from_iter((0..60).map(|field| (format!("f{field}"), format!("id{n}x{field}"))));
        cycle(n, json!({"home": "chatty", "context": context}))
    });
    let last = |home: &str| {
        cycle(
            HOUR,
            json!({"home": home, "user": format!("{home}'s user"), "context": {"room": format!("{home}'s den")}}),
        )
    };
    let (sandbox, lines) = (Sandbox::new(), trace(chatty.chain([last("chatty"), last("quiet")])));
    let result = sandbox.pipe(text(&lines), &format!("{WATCH} --trace out.jsonl")).exits(0).json();
    assert_eq!([&result["cycles"], &result["bad_lines"]], [2_002, 0]);
    assert_eq!(alerts(&result), [("chatty".to_owned(), "too-many-words".to_owned())]);
    let written = sandbox.read("out.jsonl");
    assert_eq!(
        ["chatty's user", "chatty's den", "quiet's den"].map(|it| written.contains(it)),
        [true, false, true]
    );
}

#[test]
fn a_sensor_that_has_gone_is_forgotten_so_that_a_new_one_is_still_watched() {
    let signs = (0..1_200 * 24).step_by(4).flat_map(|hour| {
        let sensor = if hour < 1_100 * 24 { format!("passing {}", hour / 24) } else { "last".to_owned() };
        let heard =
            if hour < 1_150 * 24 { vec![sensor, "steady".to_owned()] } else { vec!["steady".to_owned()] };
        [at(hour * HOUR, json!({"heard": heard})), cycle(hour * HOUR, json!({"feedback": "accept"}))]
    });
    assert!(watch(&trace(signs))["events"].to_string().contains("last has been silent"));
}

#[test]
fn what_is_declared_for_all_costs_no_more_for_there_being_many_homes() {
    let sandbox = Sandbox::new();
    let allocations = |homes: i64| {
        let users = json!({"users": Value::from_iter((0..5 * homes).map(|user| (format!("u{user}"), json!({"age": "adult"}))))});
        let lines = (0..homes)
            .flat_map(|n| [json!({"limits": []}), cycle(0, json!({"home": n, "user": format!("u{n}")}))]);
        let path = sandbox.write("t.jsonl", text(&trace([users].into_iter().chain(lines)))).path("t.jsonl");
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        let replay = || drop(dollhouse::Rig::new("recorded".parse().unwrap()).replay(&path).unwrap());
        pool.install(|| allocation_counter::measure(replay).count_total)
    };
    let (few, many) = (allocations(50), allocations(500));
    assert!(many < 12 * few, "{few}, and then {many}");
}

#[test]
fn results_and_metrics_are_the_same_at_any_limit_on_memory() {
    let sandbox = Sandbox::new();
    let lived = sandbox
        .story("family", 13, json!([{"day": 9, "event": "bad-feedback"}]), json!([]))
        .lines("story.json");
    let in_home = |line: &Value, home: u32| {
        let mut line = line.clone();
        line["home"] = json!(format!("h{home}"));
        line
    };
    let lines = text(&Vec::from_iter(lived.iter().flat_map(|line| (0..6).map(|home| in_home(line, home)))));
    sandbox.write("t.jsonl", &lines);
    let roomy = sandbox.json("replay t.jsonl --out roomy");
    let tight = sandbox.json("replay t.jsonl --out tight --memory 2MB");
    for key in ["digest", "cycles", "quality", "events", "by_feedback", "groups", "rollbacks", "worst_homes"]
    {
        assert_eq!(tight[key], roomy[key], "{key}");
    }
    assert_ne!(roomy["alerts"], 0);
    assert_eq!(sandbox.read("tight/events.jsonl"), sandbox.read("roomy/events.jsonl"));

    let counters = |flags: &str| {
        let mut running = sandbox.listen(&format!("replay - --listen 127.0.0.1:0 --linger 1m {flags}"));
        let address = running.address();
        running.send(&lines);
        drop(running.0.stdin.take());
        let metrics = await_metric(&address, "run_finished 1");
        let is_a_sum = |line: &&str| {
            line.contains("_total") || line.contains("alerts_open") || line.contains("cycles_waiting")
        };
        metrics.lines().filter(is_a_sum).map(str::to_owned).collect::<Vec<_>>()
    };
    let roomy = counters("");
    assert!(roomy.len() > 150);
    assert_eq!(counters("--memory 2MB --out watch"), roomy);
    assert_eq!(counters("--memory 2MB --out watch"), roomy, "after a restart");
}

#[test]
fn counters_go_on_after_a_stop_and_begin_at_zero_after_a_kill() {
    let (sandbox, lines) = (Sandbox::new(), trace((0..30).map(|hour| cycle(hour * HOUR, json!({})))));
    let listen = |lines: &[Value], cycles: u32| {
        let mut running = sandbox.listen(&format!("{WATCH} --out watch --listen 127.0.0.1:0"));
        let address = running.address();
        running.send(&text(lines));
        let metrics = await_metric(&address, &format!("cycles_total {cycles}"));
        assert!(get(&address, "/live").is_some());
        (running, metrics.contains("counters_start_timestamp"))
    };
    sandbox.pipe(text(&lines[..11]), &format!("{WATCH} --out watch")).exits(0);
    let (running, began_at_zero) = listen(&lines[..21], 20);
    await_a_save(&sandbox.path("watch"), 20);
    drop(running);
    assert_eq!((began_at_zero, listen(&lines, 10).1), (false, true));
}

#[test]
fn only_changed_homes_are_written_and_any_homes_models_can_be_had() {
    let line = |home: i64, hour: i64| {
        at(hour * HOUR, json!({"home": home, "present": ["Dial", "Lamp", "Fan"], "ideal": ["Dial -> Fan"]}))
    };
    let (sandbox, watch) = (Sandbox::new(), "replay - --out watch --json");
    sandbox
        .pipe(text(&trace((0..30).flat_map(|hour| (0..25).map(move |home| line(home, hour))))), watch)
        .exits(0);
    let database = rusqlite::Connection::open(sandbox.path("watch/state.sqlite")).unwrap();
    let spy = "CREATE TABLE written (id); CREATE TRIGGER spy AFTER INSERT ON homes BEGIN INSERT INTO written VALUES (new.id); END";
    database.execute_batch(spy).unwrap();
    assert_eq!(sandbox.pipe(text(&[line(22, 30)]), watch).exits(0).json()["cycles"], 751);
    let written: String =
        database.query_row("SELECT group_concat(id) FROM written", [], |row| row.get(0)).unwrap();
    assert_eq!(written, "22");

    assert!(sandbox.path("watch/home-19").exists() && !sandbox.path("watch/home-24").exists());
    assert_eq!(sandbox.json("explain watch/home-24")["reasons"][0]["ranking"][0][0], "Fan");
    assert!(
        number(&sandbox.json("snapshots watch/home-24")["snapshots"][1]["snapshot"]["taken"]["cycle"])
            == 30.0
    );
}

#[test]
fn two_streams_cannot_take_one_state_and_a_later_version_is_refused() {
    let (sandbox, watch) = (Sandbox::new(), format!("{WATCH} --out watch"));
    let mut running = sandbox.listen(&watch);
    running.send(&text(&trace([cycle(0, json!({}))])));
    await_a_save(&sandbox.path("watch"), 1);
    sandbox.pipe("", &watch).exits(2).says("in use");
    drop(running);
    let database = rusqlite::Connection::open(sandbox.path("watch/state.sqlite")).unwrap();
    for change in ["UPDATE homes SET version = 99", "PRAGMA user_version = 99"] {
        database.execute_batch(change).unwrap();
        sandbox.pipe("", &watch).exits(2).says("version 99").says("later Dollhouse");
    }
}
