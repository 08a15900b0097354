//! Watching a deployed learner through its trace, live or saved.

use serde_json::{Value, json};

use crate::support::{Sandbox, await_a_save, await_metric, get, number};

const DECLARE: &str = r#"{"components": {"Dial": {"requires": ["S"]}, "Lamp": {"provides": ["S"]}, "Fan": {"provides": ["S"]}}}
"#;

fn time(hour: usize) -> u64 {
    1_767_571_200 + 3_600 * hour as u64
}

/// A cycle in which the lamp was served, with these further keys.
fn cycle(home: &str, hour: usize, more: Value) -> String {
    let mut line = json!({"home": home, "time": time(hour), "present": ["Dial", "Lamp", "Fan"], "served": ["Dial -> Lamp"]});
    line.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    format!("{line}\n")
}

/// Two homes' traces, mixed by time as production would write them. Each has late answers, and a fault.
fn two_homes(sandbox: &Sandbox) -> Vec<String> {
    let events = json!([{"day": 24, "event": "scramble"}, {"day": 20, "event": "bad-feedback", "days": 8}, {"day": 16, "event": "sensor-stuck", "field": "noise"}]);
    let mut lines = Vec::new();
    for home in [1, 2] {
        sandbox
            .story("studio", 32, events.clone(), json!([]))
            .json(&format!("run story.json --home {home} --guard off --trace t.jsonl"));
        let mut time = Value::Null;
        for line in sandbox.read("t.jsonl").lines() {
            time = serde_json::from_str::<Value>(line).unwrap().get("time").cloned().unwrap_or(time);
            lines.push((time.as_str().map(str::to_owned), format!("{line}\n")));
        }
    }
    lines.sort_by(|a, b| a.0.cmp(&b.0));
    lines.into_iter().map(|(_, line)| line).collect()
}

#[test]
fn watching_a_trace_raises_the_alerts_that_the_run_itself_did() {
    let sandbox = Sandbox::new();
    let run = sandbox
        .story("family", 45, json!([{"day": 30, "event": "scramble"}]), json!([]))
        .json("run story.json --guard off --trace t.jsonl");
    let watched = sandbox
        .pipe(sandbox.read("t.jsonl"), "replay - --learner recorded --guard off --json")
        .exits(0)
        .json();
    for key in ["cycles", "quality", "alerts", "warnings", "diagnoses", "groups"] {
        assert_eq!(watched[key], run[key], "{key}");
    }
    let error = |result: &Value| number(&result["by_feedback"]["calibration_error"]);
    assert!(run["warnings"] != 0 && (error(&watched) - error(&run)).abs() < 1e-3);
}

#[test]
fn production_is_never_acted_on_and_recorded_needs_a_trace_that_says_what_was_served() {
    let sandbox = Sandbox::new();
    let lines = (0..400).map(|hour| {
        cycle("a", hour, json!({"served": [], "ideal": ["Dial -> Fan"], "present": ["Dial", "Fan"]}))
    });
    let ran = sandbox
        .write("t.jsonl", DECLARE.to_owned() + &String::from_iter(lines))
        .run("replay t.jsonl --learner recorded --json");
    assert!(
        ran.says("would have switched to the fixed rules").json()["fallback_cycles"] == 0
            && ran.json()["quality"]["jaccard"] == 0.0
    );
    sandbox.run("replay t.jsonl --learner recorded --guard on").exits(2).says("not guarded");
    sandbox.run("run --learner recorded").exits(2).says("for `replay` and `compare`");
    sandbox.write("t.jsonl", DECLARE.to_owned() + &cycle("a", 0, json!({"served": null})));
    sandbox.run("replay t.jsonl --learner recorded").exits(2).says("t.jsonl:2:").says("`served`");
}

#[test]
fn on_a_live_stream_each_kind_of_bad_line_is_counted_reported_and_skipped() {
    let good = |hour| cycle("a", hour, json!({"feedback": "accept"})).into_bytes();
    let bad: [Vec<u8>; 7] = [
        b"ent\": [\"Dial\"]}\n".into(),
        b"\xff\xfe\xfd\n".into(),
        format!("{}\n", "x".repeat(9 << 20)).into(),
        cycle("b", 1, json!({"present": ["Oven"]})).into(),
        cycle("a", 1, json!({"confidence": 7})).into(),
        cycle("a", 100, json!({})).into(),
        cycle(&"b".repeat(300), 1, json!({})).into(),
    ];
    let mixed = bad.iter().enumerate().flat_map(|(hour, line)| [line.clone(), good(hour)]);
    let (sandbox, clean) =
        (Sandbox::new(), [DECLARE.into()].into_iter().chain((0..7).map(good)).collect::<Vec<_>>().concat());
    let ran = sandbox.pipe(
        [DECLARE.into()].into_iter().chain(mixed).collect::<Vec<_>>().concat(),
        "replay - --learner recorded --json",
    );
    let result = ran.exits(0).says("bad line number 7: -:14:").json();
    assert_eq!([&result["bad_lines"], &result["cycles"], &result["homes"]], [7, 7, 1]);
    assert_eq!(result["digest"], sandbox.pipe(clean, "replay - --learner recorded --json").json()["digest"]);
    sandbox.pipe("2026-01-05 10:00:00 M001 ON\n", "replay -").exits(2).says("name a log as a file");
}

#[test]
fn a_quiet_spell_even_in_the_middle_of_a_line_is_no_error_and_the_figures_are_up_to_date() {
    let (sandbox, line) = (Sandbox::new(), cycle("<b>ash", 1, json!({"id": 1})));
    let mut running = sandbox.listen("replay - --learner recorded --listen 127.0.0.1:0 --linger 1ms --json");
    let address = running.address();
    await_metric(&address, "cycles_total 0");
    running.send(&format!("{DECLARE}{}{}", cycle("<b>ash", 0, json!({"id": 0})), &line[..30]));
    await_metric(&address, "cycles_waiting 1");
    running.send(&format!(
        "{}{}\n",
        &line[30..],
        json!({"home": "<b>ash", "answers": 0, "feedback": "accept"})
    ));
    assert!(await_metric(&address, "judged_total 1").contains("\ndollhouse_bad_lines_total 0\n"));
    assert!(get(&address, "/live").unwrap().1.contains("&lt;b&gt;ash"));
    drop(running.0.stdin.take());
    assert_eq!(running.finish().exits(0).json()["worst_homes"][0]["home_name"], "<b>ash");
}

#[test]
fn unanswered_cycles_are_bounded_and_are_counted_while_their_home_is_on_disk() {
    let sandbox = Sandbox::new();
    let waiting = (0..600).map(|id| cycle("busy", 0, json!({"id": id})));
    let homes = (0..1_200).map(|home| cycle(&format!("h{home}"), 0, json!({})));
    let mut running = sandbox.listen("replay - --learner recorded --listen 127.0.0.1:0 --memory 5MB");
    let address = running.address();
    running.send(&(DECLARE.to_owned() + &String::from_iter(waiting.chain(homes))));
    let metrics = await_metric(&address, "cycles_total 1800");
    assert!(
        metrics.contains("_homes_watched 1201\n") && metrics.contains("_cycles_waiting 257\n"),
        "{metrics}"
    );
    let in_memory = metrics.lines().find_map(|line| line.strip_prefix("dollhouse_homes_in_memory "));
    assert!(in_memory.unwrap().parse::<u32>().unwrap() < 200, "{in_memory:?}");
}

#[test]
fn compare_holds_a_thousand_homes_and_an_idle_one_gives_up_its_place() {
    let trace = |hours_apart: usize| {
        let homes = (0..1_001)
            .map(|home| cycle(&format!("h{home}"), home * hours_apart, json!({"feedback": "accept"})));
        DECLARE.to_owned() + &String::from_iter(homes)
    };
    let sandbox = Sandbox::new();
    sandbox.write("t.jsonl", trace(1)).json("compare t.jsonl --learner rules");
    sandbox
        .write("t.jsonl", trace(0))
        .run("compare t.jsonl --learner rules")
        .exits(2)
        .says("more than 1000 homes");
    assert_eq!(sandbox.json("replay t.jsonl --learner rules")["homes"], 1_001);
}

#[test]
fn a_restart_anywhere_gives_the_result_of_an_unbroken_watch_however_much_is_sent_again() {
    let sandbox = Sandbox::new();
    let lines = two_homes(&sandbox);
    for learner in ["recorded", "default"] {
        let watch = |lines: &[String], out: &str| {
            sandbox
                .pipe(lines.concat(), &format!("replay - --learner {learner} --out {learner}-{out} --json"))
                .exits(0)
                .json()
        };
        let (whole, mut last, mut start) = (watch(&lines, "whole"), Value::Null, 0usize);
        // Nothing again, the ten lines that `tail` gives, and the whole file.
        for (percent, again) in [(30, 0), (66, 0), (72, 10), (77, usize::MAX), (83, 10), (100, 0)] {
            let end = lines.len() * percent / 100;
            (last, start) = (watch(&lines[start.saturating_sub(again)..end], "broken"), end);
        }
        for key in [
            "digest",
            "cycles",
            "quality",
            "by_feedback",
            "alerts",
            "events",
            "shadow",
            "trial_cycles",
            "stray_answers",
        ] {
            assert_eq!(last[key], whole[key], "{key} of {learner}");
        }
        let events = |out: &str| {
            std::collections::BTreeSet::from_iter(
                sandbox.read(&format!("{learner}-{out}/events.jsonl")).lines().map(str::to_owned),
            )
        };
        assert!(whole["warnings"] != 0 && events("broken") == events("whole"));
    }
    sandbox.pipe("", "replay - --learner frequent --out default-whole").exits(2).says("another learner");
}

#[test]
fn a_wrong_clock_loses_no_other_line_on_a_restart_and_a_true_leap_loses_none() {
    // A leap waits for the line after it.
    for (hours, cycles) in [([0, 30, 1, 2, 3], 5), ([0, 600, 1, 2, 3], 4), ([0, 600, 2_000, 2_001, 2_002], 5)]
    {
        let (sandbox, lines) = (Sandbox::new(), hours.map(|hour| cycle("a", hour, json!({}))));
        let watch = |count| {
            sandbox
                .pipe(
                    DECLARE.to_owned() + &lines[..count].concat(),
                    "replay - --learner recorded --out watch --json",
                )
                .json()
        };
        watch(3);
        assert_eq!(watch(5)["cycles"], cycles, "{hours:?}");
    }
}

#[test]
fn lines_with_no_time_keep_their_place_across_a_leap_and_across_a_restart() {
    let timeless = |line: Value| format!("{line}\n");
    let lines = [
        DECLARE.to_owned(),
        timeless(json!({"limits": []})),
        cycle("a", 0, json!({"id": 1})),
        timeless(json!({"home": "a", "answers": 1, "feedback": "accept"})),
        cycle("a", 100, json!({"id": 1})),
        timeless(json!({"home": "a", "answers": 1, "ideal": ["Dial -> Fan"]})),
        timeless(json!({"limits": [{"from": "Dial"}], "components": {"Fan": null}})),
        cycle("a", 101, json!({"present": ["Dial", "Lamp"]})),
        cycle("a", 102, json!({"present": ["Dial", "Lamp"]})),
    ];
    let sandbox = Sandbox::new();
    let whole = sandbox.write("t.jsonl", lines.concat()).json("replay t.jsonl --learner rules");
    for (number, stops) in [&[9][..], &[5, 9], &[8, 3, 9]].into_iter().enumerate() {
        let watch = |&stop: &usize| {
            sandbox
                .pipe(lines[..stop].concat(), &format!("replay - --learner rules --out {number} --json"))
                .json()
        };
        let last = Vec::from_iter(stops.iter().map(watch)).remove(stops.len() - 1);
        for key in ["digest", "cycles", "feedback", "blocked_links", "stray_answers", "bad_lines"] {
            assert_eq!(last[key], whole[key], "{key} after stops at {stops:?}");
        }
    }
}

#[test]
fn a_restart_learns_nothing_twice_from_a_crowded_second_or_from_a_home_that_has_long_been_idle() {
    let crowded = (0..1_100).map(|id| cycle("a", 0, json!({"id": id})));
    let passing = (0..1_050).map(|home| cycle(&format!("h{home}"), home, json!({})));
    for lines in [String::from_iter(crowded), String::from_iter(passing)] {
        let sandbox = Sandbox::new();
        let watch = || {
            sandbox.pipe(DECLARE.to_owned() + &lines, "replay - --learner recorded --out watch --json").json()
                ["cycles"]
                .clone()
        };
        assert_eq!([watch(), watch()], [lines.lines().count(); 2]);
    }
}

#[test]
fn a_restart_loses_neither_the_event_log_nor_an_earlier_trace() {
    let (sandbox, watch) = (Sandbox::new(), "replay - --learner recorded --out watch");
    sandbox
        .pipe(DECLARE.to_owned() + &cycle("a", 0, json!({})), &format!("{watch} --trace t.jsonl"))
        .exits(0);
    sandbox.pipe("", &format!("{watch} --trace t.jsonl")).exits(2).says("a new file");
    sandbox
        .write("watch/state.sqlite", "damaged ".repeat(100))
        .pipe("", watch)
        .exits(2)
        .says("cannot be read");
    assert!(sandbox.read("watch/state.sqlite").starts_with("damaged"));
    std::fs::remove_file(sandbox.path("watch/state.sqlite")).unwrap();
    sandbox.write("watch/events.jsonl", "{}\n").pipe("", watch).exits(2).says("the file is missing");
    assert_eq!(sandbox.read("watch/events.jsonl"), "{}\n");
}

#[test]
fn rejections_are_told_of_though_they_have_no_score_and_a_saved_trace_may_have_bad_lines() {
    let lines = ["accept", "reject", "reject"].map(|word| cycle("a", 0, json!({"feedback": word})));
    let sandbox = Sandbox::new();
    sandbox.write("t.jsonl", format!("{DECLARE}{}{{\"cut sh", lines.concat()));
    sandbox.run("compare t.jsonl --learner default").exits(2).says("--skip-bad-lines");
    sandbox.run("compare t.jsonl --learner default --skip-bad-lines").exits(0).says("1 bad line skipped");
    sandbox
        .run("replay t.jsonl --learner recorded --skip-bad-lines")
        .says("2 rejected")
        .says("Acceptance  0.333");
}

#[test]
fn a_killed_watch_catches_up_from_the_file_even_if_its_event_log_was_rotated() {
    let sandbox = Sandbox::new();
    let (lines, flags) = (two_homes(&sandbox), "replay - --learner recorded --json");
    let mut running = sandbox.listen(&format!("{flags} --out watch"));
    running.send(&lines[..lines.len() * 3 / 4].concat());
    await_a_save(&sandbox.path("watch"), 100);
    drop(running);
    std::fs::remove_file(sandbox.path("watch/events.jsonl")).unwrap();
    let resumed = sandbox.pipe(lines.concat(), &format!("{flags} --out watch"));
    assert_eq!(
        resumed.says("Going on from").json()["digest"],
        sandbox.pipe(lines.concat(), flags).json()["digest"]
    );
}

#[test]
fn compare_says_how_far_feedback_can_judge_a_candidate_and_does_not_pass_it_on_complaints_alone() {
    // One cycle in ten is a correction to the fan. The rest want the lamp, and may or may not say so.
    let trace = |others: Value| {
        let line = |hour| {
            cycle("a", hour, if hour % 10 == 0 { json!({"ideal": ["Dial -> Fan"]}) } else { others.clone() })
        };
        DECLARE.to_owned() + &String::from_iter((0..600).map(line))
    };
    let (sandbox, compare) = (Sandbox::new(), "compare t.jsonl --learner last-used --margin 0.02");
    let ran = sandbox.write("t.jsonl", trace(json!({}))).run(compare);
    ran.exits(1)
        .says("INCONCLUSIVE")
        .says("better, but only where judged")
        .says("cannot tell which is better");
    let candidate = &sandbox
        .write("t.jsonl", trace(json!({"feedback": "accept"})))
        .run(&format!("{compare} --json"))
        .exits(1)
        .json()["learners"][1];
    assert_eq!((&candidate["verdict"], &candidate["shadow"]["unjudged"]), (&json!("fail"), &json!(0)));
    assert!((number(&candidate["shadow"]["lead_bounds"][1]) - number(&candidate["difference"])).abs() < 1e-9);
}

#[test]
fn a_trace_ten_times_as_long_takes_no_more_memory() {
    let sandbox = Sandbox::new();
    let peak = |cycles: usize| {
        let lines = (0..cycles).map(|n| cycle("a", n / 5, json!({"id": n, "context": {"n": n}})));
        let path = sandbox.write("t.jsonl", DECLARE.to_owned() + &String::from_iter(lines)).path("t.jsonl");
        // On one thread, since allocations are counted for each.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        pool.install(|| {
            allocation_counter::measure(|| {
                assert_eq!(dollhouse::Rig::default().replay(&path).unwrap().cycles(), cycles as u64)
            })
            .bytes_max
        })
    };
    let (short, long) = (peak(5_000), peak(50_000));
    assert!(long < short + short / 10, "{short} bytes, and then {long}");
}
