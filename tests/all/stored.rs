//! What users stored with an earlier release must open, whole. `tests/stored/N` has samples from the Nth release.
//! Never edit one; add new ones.

use dollhouse::{Chooser, Declarations, Guard, LearnerSpec, Request};
use serde_json::Value;
use serde_with::{DeserializeAs, base64::Base64};

use crate::support::{Sandbox, files_in, in_the_state, number, project};

/// A copy of a stored run directory, and the summary that it ended with.
fn copy_of(release: u32, folder: &str) -> (Sandbox, Value) {
    let (sandbox, stored) = (Sandbox::new(), project(&format!("tests/stored/{release}/")));
    for file in files_in(format!("{stored}{folder}")) {
        sandbox.write(file.strip_prefix(&stored).unwrap().to_str().unwrap(), std::fs::read(&file).unwrap());
    }
    let then = serde_json::from_str(&sandbox.read(&format!("{folder}/summary.json"))).unwrap();
    (sandbox, then)
}

/// A later release may add keys, but must lose none.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, place: &str) {
    match then {
        Value::Object(keys) => {
            keys.iter().for_each(|(key, it)| assert_holds(&now[key], it, &format!("{place}/{key}")))
        }
        Value::Array(list) => {
            list.iter().enumerate().for_each(|(at, it)| assert_holds(&now[at], it, &format!("{place}/{at}")))
        }
        _ => assert_eq!(now, then, "at {place}"),
    }
}

#[test]
fn version_1_files_open() {
    let sandbox = Sandbox::new();
    let tested = sandbox.json("test @/tests/stored/1/scenario.json @/tests/stored/1/timeline.json");
    assert_eq!(tested["scenarios"][0]["score"], 0.5);
    let replayed = sandbox.json("replay @/tests/stored/1/trace.jsonl");
    assert_eq!([&replayed["homes"], &replayed["cycles"], &replayed["scored"]], [2, 3, 3]);
    sandbox.json("test @/tests/stored/1/with-a-library.json");
    assert!(number(&sandbox.json("run @/tests/stored/1/world.json --days 2")["cycles"]) > 0.0);
    for map in ["rooms.csv", "rooms.json"] {
        let read = &sandbox
            .json(&format!("replay @/tests/stored/1/lights.txt --rooms @/tests/stored/1/{map}"))["read"];
        assert_eq!(read["rooms"], serde_json::json!(["den", "hall"]), "{map}");
    }
}

#[test]
fn a_version_1_benchmark_can_still_be_compared_with() {
    let bench = "bench @/tests/stored/1/trace.jsonl --repeat 1 --margin 1";
    let result = Sandbox::new().json(&format!("{bench} --against @/tests/stored/1/benchmark.json"));
    assert!(number(&result["change"]["speed_ratio"]) > 0.0, "{result}");
}

#[test]
fn version_1_snapshots_still_know_what_they_were_taught() {
    let snapshots = files_in(project("tests/stored/1/models"));
    assert_eq!(snapshots.len(), 4);
    for snapshot in snapshots {
        let flags = "--in @/tests/stored/1/trace.jsonl --cycle 1";
        let explained = Sandbox::new().json(&format!("explain {} {flags}", snapshot.display()));
        let ranking = &explained["reasons"][0]["ranking"];
        assert_eq!(ranking[0][0], "Fan", "{snapshot:?}");
        assert!(number(&ranking[0][1]) > number(&ranking[1][1]), "{snapshot:?} only guessed");
    }
}

#[test]
fn a_version_1_model_of_a_whole_home_is_as_good_as_it_was() {
    let replay = "replay @/tests/stored/1/taught/next-days.jsonl --guard off --set rate=0";
    let quality =
        |flags: &str| number(&Sandbox::new().json(&format!("{replay} {flags}"))["quality"]["jaccard"]);
    // The release that made it scores 0.993.
    assert!(quality("--from @/tests/stored/1/taught/model.snapshot") > 0.98);
    assert!(quality("") < 0.5);
}

#[test]
fn a_version_1_run_directory_opens() {
    let (sandbox, then) = copy_of(1, "run");
    let ran = sandbox.run("run --resume run --json");
    assert_eq!(ran.exits(0).err, "");
    let merged = sandbox.json("merge run --out whole");
    for key in ["digest", "homes", "cycles", "quality", "events", "expectations", "machine"] {
        [&ran.json(), &merged].into_iter().for_each(|now| assert_holds(&now[key], &then[key], key));
    }
    assert_eq!(sandbox.json("export run")["step_days"], 1);
    assert_eq!(sandbox.json("explain run")["situation"]["user"], "Ana");
}

#[test]
fn a_run_that_the_first_release_left_unfinished_goes_on_and_says_on_which_build() {
    let (sandbox, then) = copy_of(1, "stopped-run");
    let (events, ran) =
        (sandbox.read("stopped-run/events.jsonl"), sandbox.run("run --resume stopped-run --json"));
    let now = ran.exits(0).says("0.1.0 began this run. Its remaining homes run on a newer build").json();
    assert_eq!([&then["homes"], &now["homes"]], [3, 4]);
    assert!(sandbox.read("stopped-run/events.jsonl").starts_with(&events));
    // The third home was in progress, and so begins again.
    for home in then["worst_homes"].as_array().unwrap().iter().filter(|it| it["home"] != 2) {
        let is_the_same = |it: &Value| it["home"] == home["home"] && it["jaccard"] == home["jaccard"];
        assert!(now["worst_homes"].as_array().unwrap().iter().any(is_the_same), "{home}");
    }
    // These are known of the last two homes alone, and would be set against the quality of all four.
    assert_eq!([&now["best_possible"], &now["standing"]], [&Value::Null; 2]);
}

#[test]
fn a_version_1_replay_opens() {
    let (sandbox, then) = copy_of(1, "replay");
    sandbox.json("report replay");
    let report = sandbox.read("replay/report.html");
    assert!([then["digest"].as_str().unwrap(), "L001 ON0", "last-used"].iter().all(|it| report.contains(it)));
}

/// Where each part of a stream's state is in version 1, and where it is now: in a shared part, or in the home's record.
const MOVED: &[(&str, &str)] = &[
    ("/ledger/account", "/account"),
    ("/ledger/shared/Lamp", "/declarations/shared/components/declared/1"),
    ("/ledger/limits", "/declarations/shared/limits/1"),
    ("/ledger/homes/1340867552004632/bookmark", "/bookmarks/homes/1340867552004632"),
    ("/ledger/homes/1340867552004632/answerable/0/0", "/home/ledger/answerable/0/id"),
    ("/street/homes/0/1/story", "/home/notes/story"),
    ("/street/homes/0/1/history", "/home/notes/history"),
    ("HOME/limits", "/home/learner/limits/limits"),
    ("HOME/tally/curve", "/home/grades/tally/curve"),
    ("HOME/digest", "/home/grades/digest"),
    ("HOME/now", "/home/learner/now"),
    ("HOME/health", "/home/learner/health"),
    ("HOME/monitors/day", "/home/learner/monitors/day"),
    ("HOME/monitors/features/fields", "/home/learner/monitors/features/fields"),
    ("HOME/monitors/features/relations", "/home/learner/monitors/features/relations"),
    ("HOME/monitors/features/presence", "/home/learner/monitors/features/presence"),
    ("HOME/monitors/performance", "/home/learner/monitors/performance"),
    ("HOME/monitors/bias/residents", "/home/learner/monitors/bias/residents"),
    ("HOME/monitors/bias/groups", "/home/learner/monitors/bias/groups"),
    ("HOME/monitors/bias/slices", "/home/learner/monitors/bias/slices"),
    ("HOME/monitors/reticence", "/home/learner/monitors/reticence"),
    ("HOME/monitors/loss/usual", "/home/learner/monitors/quality/sudden/usual"),
    ("HOME/monitors/loss/evidence", "/home/learner/monitors/quality/sudden/evidence"),
    ("HOME/monitors/observed", "/home/learner/monitors/observed"),
    ("HOME/guard/trial/feedbacks", "/home/learner/guard/trial/feedbacks"),
    ("HOME/guard/trial/contenders/0/version", "/home/learner/guard/trial/contenders/0/version"),
    ("HOME/guard/trial/contenders/0/contest/lead", "/home/learner/guard/trial/contenders/0/contest/score"),
    ("HOME/guard/rules/lead", "/home/learner/guard/fallback/contest/score"),
    ("HOME/monitors/pulse", "/home/learner/monitors/activity"),
    ("HOME/monitors/alerts/open", "/home/learner/alerts/open"),
    ("HOME/guard/shelf/taken", "/home/learner/guard/snapshots/taken"),
    ("HOME/guard/shelf/snapshots/2/info", "/home/learner/guard/snapshots/kept/2/info"),
    (
        "HOME/guard/backlog/111/judgement/lesson/situation/context",
        "/home/learner/guard/backlog/111/judgement/lesson/situation/context",
    ),
    ("HOME/pending/0/1/situation/time", "/home/learner/waiting/0/1/situation/time"),
];

#[test]
fn a_version_1_stream_goes_on_with_all_that_it_had_learned() {
    let ((sandbox, then), watch) =
        (copy_of(1, "stream"), "replay - --out stream --alert-if jaccard<0.99 --json");
    let before: Value =
        serde_json::from_str(sandbox.read("stream/checkpoints/2.checkpoint").lines().nth(2).unwrap())
            .unwrap();
    let first_snapshot = || std::fs::read(sandbox.path("stream/home-1340867552004632/1.snapshot")).unwrap();
    let (snapshot, ran) = (first_snapshot(), sandbox.pipe("", watch));
    let find = |query: &str| in_the_state(&sandbox.path("stream"), query).unwrap();
    let (now, mut after) = (ran.exits(0).json(), find("SELECT record FROM homes"));
    for part in ["account", "declarations", "bookmarks"] {
        after[part] = find(&format!("SELECT value FROM parts WHERE name = '{part}'"));
    }
    assert!(!ran.err.contains("warning"), "{}", ran.err);
    for (old, new) in MOVED {
        let place = |state: &Value, at: &str| state.pointer(at).unwrap_or_else(|| panic!("no {at}")).clone();
        let old = old.replace("HOME", "/street/homes/0/0");
        assert_holds(&place(&after, new), &place(&before, &old), &old);
    }
    let model: Vec<u8> =
        <Base64>::deserialize_as(before.pointer("/street/homes/0/0/live/model").unwrap()).unwrap();
    let mut upgraded = LearnerSpec::default().start(0).unwrap();
    upgraded.load(&model).unwrap();
    let checksum = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&upgraded.save().unwrap()));
    assert!(
        after["home"]["learner"]["model"]["info"]["checksum"] == checksum && first_snapshot() == snapshot
    );
    ["cycles", "quality", "events", "read", "shadow"]
        .into_iter()
        .for_each(|key| assert_holds(&now[key], &then[key], key));
    let answered =
        sandbox.pipe(r#"{"home": "ash", "answers": "last", "ideal": ["Dial -> Fan"]}"#, watch).json();
    assert_eq!(number(&answered["scored"]), number(&then["scored"]) + 1.0);
}

#[test]
fn the_second_releases_files_open() {
    let sandbox = Sandbox::new();
    sandbox.json("test @/tests/stored/2/scenario.json @/tests/stored/2/timeline.json");
    assert!(number(&sandbox.json("run @/tests/stored/2/population.json --days 2")["cycles"]) > 0.0);
    let replayed = sandbox.json("replay @/tests/stored/2/trace.jsonl --learner recorded");
    assert_eq!([&replayed["cycles"], &replayed["answered"]], [4, 3]);
    assert!((number(&replayed["acceptance"]) - 1.75 / 3.0).abs() < 1e-6);
    let timed =
        sandbox.json("bench --sizes 4,9 --repeat 1 --margin 1 --against @/tests/stored/2/benchmark.json");
    assert_eq!(timed["sizes"][1]["change"]["verdict"], "pass");
}

#[test]
fn the_second_releases_snapshots_still_know_what_they_were_taught() {
    for learner in ["default", "bandit", "home-assistant"] {
        let explain =
            format!("explain @/tests/stored/2/models/{learner}.snapshot --in @/tests/stored/2/trace.jsonl");
        let ranking = &Sandbox::new().json(&format!("{explain} --cycle 4"))["reasons"][0]["ranking"];
        let score =
            |device: &str| number(&ranking.as_array().unwrap().iter().find(|it| it[0] == device).unwrap()[1]);
        assert!(score("Fan") > score("Lamp"), "{learner}: {ranking}");
    }
}

#[test]
fn the_second_releases_run_directory_opens_with_its_tables() {
    let (sandbox, then) = copy_of(2, "run");
    let tables = || ["days", "groups", "cycles"].map(|it| sandbox.read(&format!("run/tables/{it}.csv")));
    let (before, now) = (tables(), sandbox.json("run --resume run"));
    for key in [
        "digest",
        "cycles",
        "quality",
        "acceptance",
        "best_possible",
        "residents",
        "standing",
        "losses",
        "expectations",
    ] {
        assert!(!then[key].is_null(), "{key}");
        assert_holds(&now[key], &then[key], key);
    }
    assert_eq!(tables(), before);
    let first_day = |flags: &str| {
        number(
            &sandbox.json(&format!("run run/scenario.json --guard off --days 1 {flags}"))["quality"]["jaccard"],
        )
    };
    assert!(first_day("--homes 1 --from run/home-0/3.snapshot") > first_day("--homes 1"));
}

#[test]
fn the_second_releases_replay_of_a_household_opens() {
    let (sandbox, then) = copy_of(2, "household");
    sandbox.json("report household");
    let report = sandbox.read("household/report.html");
    assert!(
        [then["digest"].as_str().unwrap(), "automation.dusk", "overrode 12"]
            .iter()
            .all(|it| report.contains(it))
    );
}

#[test]
fn the_second_releases_stream_goes_on_with_its_lines_its_waiting_answers_and_its_limits() {
    let ((sandbox, then), watch) = (copy_of(2, "stream"), "replay - --out stream --json");
    let again =
        sandbox.pipe(std::fs::read(project("tests/stored/2/trace.jsonl")).unwrap(), watch).exits(0).json();
    for key in ["cycles", "acceptance", "feedback", "shadow"] {
        assert_holds(&again[key], &then[key], key);
    }
    let lines = r#"{"home": "ash", "answers": "waiting", "time": "2026-01-06T11:01:00+01:00", "feedback": "accept"}
        {"home": "ash", "id": "early", "time": "2026-01-06T11:05:00+01:00", "present": ["Dial", "Lamp", "Fan"], "served": []}
        {"home": "ash", "user": "kit", "time": "2026-01-06T11:09:00+01:00", "present": ["Dial", "Fan"]}"#;
    let now = sandbox.pipe(lines, watch).exits(0).json();
    assert_eq!(number(&now["answered"]), number(&then["answered"]) + 2.0);
    // The cycle with no user is subject to the limit too.
    assert_eq!(now["blocked_links"], 2);
}

#[test]
fn the_second_releases_embedded_guard_goes_on_with_its_models_its_orders_and_its_limits() {
    let sandbox = Sandbox::new();
    sandbox.write("state/state.sqlite", std::fs::read(project("tests/stored/2/guard/state.sqlite")).unwrap());
    let guard = Guard::builder(LearnerSpec::default()).state(sandbox.path("state")).open().unwrap();
    guard.declare(Declarations::for_all().user("ana", &[])).unwrap();
    let ask = |home: &str, user: &str| {
        let decision = guard.propose(Request::new(["dial", "lamp", "heater"]).home(home).user(user)).unwrap();
        (decision.assembly.links().iter().any(|link| link.to.as_str() == "heater"), decision.chosen_by)
    };
    assert_eq!([ask("ash", "ana"), ask("ash", "kit")], [(true, Chooser::Learner), (false, Chooser::Learner)]);
    assert_eq!(ask("elm", "ana"), (true, Chooser::Snapshot));
    assert!(guard.snapshots("elm").unwrap().iter().any(|it| it.is_pinned));
}

/// In `ash`, `kit` is the home's own child, and the home has a list that the fleet's later one had displaced. `birch` has
/// met the fleet's `bo` as an adult, who was then declared a child. `cedar` declared a list after the fleet did.
#[test]
fn the_second_releases_limits_all_hold_and_each_user_keeps_its_scope() {
    let sandbox = Sandbox::new();
    let stored = std::fs::read(project("tests/stored/2/guard-scopes/state.sqlite")).unwrap();
    sandbox.write("state/state.sqlite", stored);
    let open = || Guard::builder("rules".parse().unwrap()).state(sandbox.path("state")).open().unwrap();
    // No home has been migrated yet when the fleet declares a user with the name of one home's own.
    open().declare(Declarations::for_all().user("kit", &[("age", "adult")])).unwrap();
    let guard = open();
    let list_allowed = |home: &str, user: &str| {
        let propose = |device| guard.propose(Request::new(["dial", device]).home(home).user(user)).unwrap();
        Vec::from_iter(
            ["heater", "lamp", "fan"].into_iter().filter(|it| !propose(it).assembly.links().is_empty()),
        )
    };
    assert_eq!(list_allowed("ash", "kit"), ["lamp"]);
    assert_eq!(list_allowed("birch", "kit"), ["heater", "lamp", "fan"]);
    assert_eq!(list_allowed("birch", "bo"), ["lamp", "fan"]);
    assert_eq!(list_allowed("cedar", "bo"), ["fan"]);
}

#[test]
fn a_damaged_snapshot_is_refused() {
    let (sandbox, mut bytes) =
        (Sandbox::new(), std::fs::read(project("tests/stored/1/models/default.snapshot")).unwrap());
    *bytes.last_mut().unwrap() ^= 1;
    sandbox.write("m.snapshot", bytes).run("run --days 1 --from m.snapshot").exits(2).says("checksum");
}

#[test]
fn the_published_schemas_are_those_of_the_types() {
    for kind in ["scenario", "timeline", "world", "trace"] {
        let published = std::fs::read_to_string(project(&format!("schemas/{kind}.schema.json"))).unwrap();
        let printed = Sandbox::new().run(&format!("schema {kind}")).exits(0).out.clone();
        assert!(printed == published, "run `dollhouse schema {kind} > schemas/{kind}.schema.json`");
    }
}
