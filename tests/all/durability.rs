//! What is stored is neither lost nor leaked, and what is damaged fails closed.

use std::io::Write;

use dollhouse::{Chooser, Declarations, EventKind, Feedback, Guard, GuardBuilder, Limit, Request};
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::fake_learner::{create_request, declare_devices, link_to};
use crate::support::{Sandbox, await_metric, copy_as_killed, get, in_the_state};

fn create_builder(sandbox: &Sandbox, directory: &str) -> GuardBuilder {
    Guard::builder("rules".parse().unwrap()).state(sandbox.path(directory))
}

/// Declares the devices, and in each of two homes a child who may not have the heater.
fn open_with_limits(builder: GuardBuilder) -> Guard {
    let guard = builder.open().unwrap();
    guard.declare(declare_devices().limits([Limit::new().to("fan")])).unwrap();
    for home in ["ash", "birch"] {
        let child = Declarations::for_home(home).user(&format!("child of {home}"), &[("age", "child")]);
        guard.declare(child.limits([Limit::new().who("child").to("heater")])).unwrap();
    }
    guard
}

/// Runs a cycle for the home's child, and returns who chose what is served. The heater must not be.
#[track_caller]
fn request_heater(guard: &Guard, home: &str) -> Chooser {
    let request = Request::new(["dial", "heater"]).home(home).user(format!("child of {home}"));
    let decision = guard.propose(request).unwrap();
    assert_ne!(decision.assembly, link_to("heater"));
    guard.feedback(&decision.id, Feedback::Accept).ok();
    decision.chosen_by
}

#[test]
fn a_declaration_is_durable_when_it_returns_and_fails_if_it_cannot_be() {
    let sandbox = Sandbox::new();
    let guard = open_with_limits(create_builder(&sandbox, "state"));
    copy_as_killed(&sandbox.path("state"), &sandbox.path("killed"));
    assert_eq!(
        request_heater(&create_builder(&sandbox, "killed").open().unwrap(), "birch"),
        Chooser::Learner
    );

    let database = Connection::open(sandbox.path("state/state.sqlite")).unwrap();
    database
        .execute_batch("CREATE TRIGGER full BEFORE INSERT ON parts BEGIN SELECT RAISE(ABORT, 'full'); END")
        .unwrap();
    // The second call changes nothing, but what it declares is still not durable.
    for _ in 0..2 {
        assert!(guard.declare(Declarations::for_all().limits([Limit::new()])).is_err());
    }
    assert!(guard.propose(Request::new(["dial", "lamp"])).unwrap().assembly.links().is_empty());
}

#[test]
fn a_state_that_has_lost_its_file_or_a_shared_row_is_refused() {
    let delete_part = |name: &'static str| {
        move |path: &std::path::Path| {
            drop(Connection::open(path).unwrap().execute("DELETE FROM parts WHERE name = ?", [name]))
        }
    };
    let damages: [&dyn Fn(&std::path::Path); 5] = [
        &|path| std::fs::write(path, "").unwrap(),
        &|path| std::fs::write(path, &std::fs::read(path).unwrap()[..8_192]).unwrap(),
        &|path| std::fs::remove_file(path).unwrap(),
        &delete_part("declarations"),
        &delete_part("sums"),
    ];
    for (index, damage) in damages.into_iter().enumerate() {
        let sandbox = Sandbox::new();
        drop(open_with_limits(create_builder(&sandbox, "state")));
        damage(&sandbox.path("state/state.sqlite"));
        // The first refusal must not repair the state into an empty one.
        for _ in 0..2 {
            let error = create_builder(&sandbox, "state").open().unwrap_err();
            assert!(matches!(error, dollhouse::Error::Input(_)), "damage {index}: {error}");
        }
    }
}

#[test]
fn a_home_that_has_lost_a_row_is_served_nothing_and_raises_an_alert() {
    for damage in
        ["UPDATE homes SET id = id + 1", "DELETE FROM snapshots", "DELETE FROM homes; DELETE FROM snapshots"]
    {
        let sandbox = Sandbox::new();
        drop(open_with_limits(create_builder(&sandbox, "state")));
        Connection::open(sandbox.path("state/state.sqlite")).unwrap().execute_batch(damage).unwrap();
        let guard = create_builder(&sandbox, "state").listen("127.0.0.1:0".parse().unwrap()).open().unwrap();
        assert_eq!([(); 2].map(|()| request_heater(&guard, "ash")), [Chooser::Nobody; 2], "{damage}");
        await_metric(&guard.address().unwrap().to_string(), "homes_damaged 1");
        assert!(guard.forget("ash").unwrap());
        let events = Vec::from_iter(guard.events().iter().map(|event| (event.kind, event.name)));
        assert_eq!(
            events,
            [EventKind::AlertOpened, EventKind::AlertResolved].map(|kind| (kind, "record-failure"))
        );
    }
}

#[test]
fn a_backup_opens_as_a_state_and_overwrites_nothing() {
    let sandbox = Sandbox::new();
    let guard = open_with_limits(create_builder(&sandbox, "state"));
    let pending = guard.propose(Request::new(["dial", "lamp"]).home("ash")).unwrap();
    guard.backup(sandbox.path("backups/monday")).unwrap();
    for occupied in ["backups/monday", "state"] {
        assert!(matches!(guard.backup(sandbox.path(occupied)), Err(dollhouse::Error::Usage(_))));
    }
    let restored = create_builder(&sandbox, "backups/monday").open().unwrap();
    assert_eq!(request_heater(&restored, "ash"), Chooser::Learner);
    assert!(restored.feedback(&pending.id, Feedback::Accept).unwrap());
}

#[test]
fn forget_fails_while_a_reader_keeps_the_record_on_disk_and_succeeds_afterwards() {
    let sandbox = Sandbox::new();
    let guard = open_with_limits(create_builder(&sandbox, "state"));
    let reader = Connection::open(sandbox.path("state/state.sqlite")).unwrap();
    reader.execute_batch("BEGIN").unwrap();
    assert_eq!(reader.query_row("SELECT count(*) FROM homes", [], |row| row.get(0)), Ok(2));
    assert!(matches!(guard.forget("ash"), Err(dollhouse::Error::System(..))));
    guard.flush().unwrap();
    reader.execute_batch("COMMIT").unwrap();
    guard.forget("ash").unwrap();
    let record = in_the_state(&sandbox.path("state"), "SELECT record FROM homes").unwrap();
    assert_eq!(record["home"]["name"], "birch");
}

#[test]
fn forget_erases_the_homes_lines_from_the_trace_and_no_others() {
    let sandbox = Sandbox::new();
    let guard = open_with_limits(create_builder(&sandbox, "state").trace(sandbox.path("t.jsonl")));
    for home in ["ash", "birch"].repeat(5) {
        request_heater(&guard, home);
    }
    guard.propose(Request::new(["dial"]).home("birch").word("neighbour", "ash")).unwrap();
    guard.forget("ash").unwrap();
    request_heater(&guard, "birch");
    let trace = sandbox.read("t.jsonl");
    assert_eq!(trace.matches("ash").count(), 1, "{trace}");
    assert!(trace.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
    let replayed = sandbox.json("replay t.jsonl --learner recorded");
    assert_eq!([&replayed["homes"], &replayed["cycles"]], [1, 7]);
}

#[test]
fn a_trace_that_is_rotated_in_any_way_replays_alone_with_its_limits() {
    let sandbox = Sandbox::new();
    let path = sandbox.path("t.jsonl");
    let guard = open_with_limits(create_builder(&sandbox, "state").trace(&path));
    let rotations: [&dyn Fn(); 3] = [
        &|| std::fs::rename(&path, sandbox.path("t.1")).unwrap(),
        &|| std::fs::write(&path, "").unwrap(),
        &|| std::fs::remove_file(&path).unwrap(),
    ];
    for rotate in rotations {
        request_heater(&guard, "ash");
        rotate();
        for home in ["birch", "ash", "ash"] {
            request_heater(&guard, home);
        }
        let replayed = sandbox.json("replay t.jsonl --learner rules");
        assert_eq!([&replayed["cycles"], &replayed["blocked_links"], &replayed["answered"]], [3, 3, 3]);
        assert!(replayed["groups"]["age=child"].is_object() && replayed["events"] == json!([]), "{replayed}");
    }
}

#[test]
fn no_output_overwrites_an_input() {
    let sandbox = Sandbox::new();
    sandbox.json("run @/worlds/studio.json --days 2 --trace t.jsonl --out run");
    let trace = sandbox.read("t.jsonl");
    let redirected = std::fs::File::open(sandbox.path("t.jsonl")).unwrap();
    let output = sandbox.command("replay - --trace ./t.jsonl").stdin(redirected).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    sandbox.listen("replay - --trace t.jsonl").finish().exits(2);
    assert_eq!(sandbox.read("t.jsonl"), trace);
    sandbox.run("replay t.jsonl --from run/home-0/1.snapshot --trace run/home-0/1.snapshot").exits(2);
}

#[cfg(unix)]
#[test]
fn states_traces_and_snapshots_are_private() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new();
    let guard = open_with_limits(create_builder(&sandbox, "state").trace(sandbox.path("guard.jsonl")));
    guard.backup(sandbox.path("backup")).unwrap();
    sandbox.json("run @/worlds/studio.json --days 2 --homes 2 --trace fleet.jsonl --out run");
    sandbox.pipe(sandbox.read("fleet.jsonl"), "replay - --out watch --trace stream.jsonl").exits(0);
    let paths = [
        ["state", "state/state.sqlite", "state/state.sqlite-wal", "backup/state.sqlite", "guard.jsonl"],
        ["run", "run/home-0/1.snapshot", "fleet.jsonl", "watch/state.sqlite", "stream.jsonl"],
    ];
    for path in paths.concat() {
        assert_eq!(sandbox.path(path).metadata().unwrap().permissions().mode() & 0o077, 0, "{path}");
    }
}

#[test]
fn the_live_view_refuses_a_foreign_host_and_the_metrics_do_not() {
    let guard =
        Guard::builder("rules".parse().unwrap()).listen("127.0.0.1:0".parse().unwrap()).open().unwrap();
    let address = guard.address().unwrap();
    let get_status = |path: &str, host: &str| {
        let mut stream = std::net::TcpStream::connect(address).unwrap();
        write!(stream, "GET {path} HTTP/1.0\r\nHost: {host}\r\n\r\n").unwrap();
        std::io::read_to_string(stream).unwrap()[9..12].to_owned()
    };
    for host in ["rebound.example", "localhost.example:80", "127.0.0.1.example"] {
        assert_eq!(
            ["/", "/live", "/metrics"].map(|path| get_status(path, host)),
            ["403", "403", "200"],
            "{host}"
        );
    }
    assert_eq!(get_status("/live", "localhost:8080"), "200");
    assert!(get(&address.to_string(), "/").unwrap().0.contains("200"));
}

#[test]
fn forget_ends_the_series_of_labels_that_no_other_home_has() {
    let sandbox = Sandbox::new();
    let open = || open_with_limits(create_builder(&sandbox, "state").listen("127.0.0.1:0".parse().unwrap()));
    let guard = open();
    for (home, groups) in
        [("ash", &[("age", "adult"), ("health", "asthma")][..]), ("birch", &[("age", "adult")])]
    {
        guard.declare(Declarations::for_home(home).user("ana", groups)).unwrap();
        let decision = guard.propose(create_request(home, "lamp").user("ana")).unwrap();
        guard.feedback(&decision.id, Feedback::Accept).unwrap();
    }
    let find_groups = |guard: &Guard, awaited_line| {
        let metrics = await_metric(&guard.address().unwrap().to_string(), awaited_line);
        ["age=adult", "health=asthma"].map(|group| metrics.contains(group))
    };
    assert_eq!(find_groups(&guard, "answers_total 2"), [true, true]);
    guard.forget("ash").unwrap();
    assert_eq!(find_groups(&guard, "answers_total 2"), [true, false]);
    drop(guard);
    assert_eq!(find_groups(&open(), "homes_watched 2"), [true, false]);
}
