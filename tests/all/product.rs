//! What holds for the program as a whole.

use crate::support::{Running, Sandbox, files_in, project};

#[test]
fn init_writes_files_that_run_and_overwrites_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("new/worlds/studio.json", "mine").run("init new").exits(0).says("left 1 that");
    assert_eq!(sandbox.read("new/worlds/studio.json"), "mine");
    sandbox.json("init");
    sandbox.json("check --strict scenarios worlds");
    sandbox.json("test scenarios --repeat 3");
    let dashboards = |folder: std::path::PathBuf| files_in(folder.join("dashboards/grafana")).len();
    assert_eq!(dashboards(sandbox.path("")), dashboards(project("").into()));
}

#[test]
fn every_shell_has_completions() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Sandbox::new().run(&format!("completions {shell}")).exits(0).says("false-alarms");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    for command in
        ["run --days 3", "run --days 3 --json", "schema world", "completions zsh", "falsify --list", "--help"]
    {
        let (sandbox, (reader, writer)) = (Sandbox::new(), std::io::pipe().unwrap());
        drop(reader);
        let ran = Running(sandbox.command(command).stdout(writer).spawn().unwrap()).finish();
        assert_eq!(ran.exits(0).err, "", "{command}");
    }
}

#[cfg(unix)]
#[test]
fn a_run_under_nohup_outlives_its_terminal() {
    use rustix::process::{Pid, Signal, kill_process};
    let sandbox = Sandbox::new();
    let mut command = std::process::Command::new("nohup");
    command.args([
        env!("CARGO_BIN_EXE_dollhouse"),
        "replay",
        "-",
        "--listen",
        "127.0.0.1:0",
        "--linger",
        "1ms",
    ]);
    let piped = std::process::Stdio::piped;
    let mut running = Running(
        command.current_dir(sandbox.path("")).stdin(piped()).stdout(piped()).stderr(piped()).spawn().unwrap(),
    );
    running.address();
    kill_process(Pid::from_child(&running.0), Signal::HUP).unwrap();
    running.send("{\"present\": []}\n");
    drop(running.0.stdin.take());
    running.finish().exits(0).says("1 cycle");
}

#[test]
fn what_init_writes_passes_check() {
    let sandbox = Sandbox::new();
    sandbox.json("init");
    assert_eq!(sandbox.json("check .")["faults"], serde_json::json!([]));
}

#[test]
fn a_zone_is_known_with_no_database_of_zones_installed() {
    let sandbox = Sandbox::new();
    sandbox.write("history.csv", crate::logs::history()).write("zones/UTC", "");
    let mut replay = sandbox.command("replay history.csv --zone Europe/Oslo");
    assert!(replay.env("TZDIR", sandbox.path("zones")).output().unwrap().status.success());
}

#[test]
fn a_junit_report_is_written_and_valid_whatever_goes_wrong() {
    let sandbox = Sandbox::new();
    sandbox.run("test @/scenarios/paper --learner 'exec:no-such-program' --junit out.xml").exits(3);
    assert!(
        sandbox.read("out.xml").contains("errors=\"1\"")
            && sandbox.read("out.xml").contains("no-such-program")
    );
    let scenario = std::fs::read_to_string(project("tests/stored/1/scenario.json")).unwrap();
    let mut scenario: serde_json::Value = serde_json::from_str(&scenario).unwrap();
    scenario["name"] = "odd \u{FFFE}\u{FFFF}\u{1} name".into();
    sandbox.write("odd.json", scenario.to_string()).run("test odd.json --junit out.xml");
    assert!(
        sandbox.read("out.xml").contains("odd ")
            && !sandbox.read("out.xml").contains(['\u{FFFE}', '\u{FFFF}', '\u{1}'])
    );
}
