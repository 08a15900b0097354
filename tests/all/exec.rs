//! Learners in other processes, well and badly behaved. They are shell scripts, so that only Rust need be installed.

use serde_json::json;

use crate::support::{Sandbox, eventually, number};

const RUN: &str = "run @/worlds/studio.json --days 2 --learner 'exec:sh learner.sh'";

/// A learner that does `on_propose`, and notes its process and each save.
fn learner(on_propose: &str) -> Sandbox {
    let script = format!(
        r#"echo $$ >> pids
        echo "last words" >&2
        while read -r request; do
          case "$request" in
            *'"op":"propose"'*) {on_propose} ;;
            *'"op":"save"'*) echo $$ >> saves; echo '{{"state": "s"}}' ;;
            *) echo '{{"name": "test", "unknown": 1}}' ;;
          esac
        done"#
    );
    let sandbox = Sandbox::new();
    sandbox.write("learner.sh", script);
    sandbox
}

const NOTHING: &str = r#"echo '{"links": []}'"#;

fn assert_none_is_left(sandbox: &Sandbox) {
    for pid in sandbox.read("pids").lines() {
        let pid = rustix::process::Pid::from_raw(pid.parse().unwrap()).unwrap();
        assert!(rustix::process::test_kill_process(pid).is_err(), "{pid:?} outlived the run");
    }
}

#[test]
fn each_way_of_failing_is_reported_with_the_end_of_the_log() {
    let cases = [
        ("sleep 600", "timed out"),
        ("exit 7", "exit status: 7"),
        ("echo hello", "not a JSON object"),
        ("yes | tr -d '\\n'", "over the limit"),
        (r#"echo '{"links": 3}'"#, "does not follow the protocol"),
        (r#"echo '{"error": "out of ideas"}'"#, "out of ideas"),
        (r#"echo '{"links": [{"from": "a", "to": "b", "service": "c"}]}'"#, "impossible"),
        (r#"echo '{"links": [], "confidence": 2}'"#, "confidence"),
    ];
    for (misdeed, report) in cases {
        let sandbox = learner(misdeed);
        let timeout = if report == "timed out" { "300ms" } else { "60" };
        sandbox
            .run(&format!("{RUN} --guard off --timeout {timeout}"))
            .exits(3)
            .says(report)
            .says("| last words");
        assert_none_is_left(&sandbox);
    }
}

#[test]
fn a_learner_that_cannot_be_run_is_named() {
    Sandbox::new().run("run --learner 'exec:./missing --flag'").exits(3).says("`./missing` cannot be run");
}

#[test]
fn the_guard_restarts_a_learner_that_dies_or_hangs_and_the_run_goes_on() {
    for (misdeed, repeatable) in [("exit 1", None), ("sleep 600", Some(false))] {
        let sandbox =
            learner(&format!("if [ -e saves ] && mkdir once 2>/dev/null; then {misdeed}; fi; {NOTHING}"));
        let result =
            sandbox.run(&format!("{RUN} --timeout 2 --json").replace("--days 2", "--days 4")).exits(3).json();
        assert_eq!((&result["learner_failures"], &result["repeatable"]), (&json!(1), &json!(repeatable)));
        assert!(result["events"].to_string().contains("restarted the learner with its latest model"));
        assert_eq!(result["cycles"], sandbox.json("run @/worlds/studio.json --days 4")["cycles"]);
    }
}

#[test]
fn a_talkative_learner_is_no_failure() {
    learner(&format!("head -c 100000 /dev/zero >&2; {NOTHING}")).json(RUN);
}

#[test]
fn many_homes_share_a_few_processes() {
    let sandbox = learner(NOTHING);
    let declare = json!({"components": {"A": {"requires": ["S"]}, "B": {"provides": ["S"]}}});
    let cycles =
        (0..90).map(|at| format!("{}\n", json!({"home": at % 30, "present": ["A", "B"], "ideal": []})));
    sandbox.write("t.jsonl", format!("{declare}\n{}", cycles.collect::<String>()));
    assert_eq!(sandbox.json("replay t.jsonl --learner 'exec:sh learner.sh'")["homes"], 30);
    assert!(sandbox.read("pids").lines().count() <= 4);
    sandbox.write("pids", "").json(&format!("{RUN} --homes 12 --threads 2"));
    assert!(sandbox.read("pids").lines().count() <= 8);
    assert_none_is_left(&sandbox);
}

#[test]
fn ctrl_c_lets_the_learner_save_and_then_ends_it() {
    let sandbox = learner(&format!("touch begun; {NOTHING}"));
    let running = sandbox.spawn(&format!("{RUN} --guard off --pace 0.001"));
    eventually("a proposal", || sandbox.path("begun").exists().then_some(()));
    running.interrupt();
    running.finish().exits(130).says("INTERRUPTED");
    assert_eq!(sandbox.read("saves").lines().count(), 1);
    assert_none_is_left(&sandbox);
}

#[test]
fn a_stored_model_never_decides_which_program_runs() {
    let sandbox = learner(NOTHING);
    sandbox.json(&format!("{RUN} --out first"));
    sandbox.write("pids", "").run("run --days 1 --from first").exits(2).says("give it with --learner");
    assert_eq!(sandbox.read("pids"), "");
}

#[test]
fn bench_shows_what_the_pipe_alone_costs() {
    let result = learner(NOTHING).json("bench @/tests/stored/1/trace.jsonl --learner 'exec:sh learner.sh'");
    assert!(number(&result["pipe_cycles_per_second"]) > 0.0);
}
