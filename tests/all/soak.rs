//! Soaks: the run directory, resuming, shards and incidents.

use serde_json::{Value, json};

use crate::support::{Sandbox, eventually, files_in, number, project};

/// A population whose troubles come often enough to show in a month.
fn troubled() -> Sandbox {
    let (sandbox, events) = (
        Sandbox::new(),
        json!([{"day": 12, "event": "wipe", "homes": 0.5}, {"day": 20, "event": "sensor-missing", "field": "noise"}]),
    );
    sandbox.story("calm-population", 30, events, json!([{"that": "quality", "at_least": 0.5}]));
    sandbox
}

const FLEET: &str = "run story.json --homes 12 --alert-if 'acceptance<0.7'";

/// All of a result that depends on neither the machine nor the place of its files.
fn essence(mut result: Value) -> Value {
    for incident in result["incidents"].as_array_mut().unwrap() {
        incident["command"].take();
    }
    ["machine", "command"].into_iter().for_each(|key| drop(result[key].take()));
    result
}

#[track_caller]
fn assert_same(sandbox: &Sandbox, result: Value, folder: &str) {
    assert_eq!(
        essence(result),
        essence(serde_json::from_str(&sandbox.read("unbroken/summary.json")).unwrap())
    );
    assert!(sandbox.read(&format!("{folder}/events.jsonl")) == sandbox.read("unbroken/events.jsonl"));
    let names = |folder: &str| {
        let files = files_in(sandbox.path(folder))
            .into_iter()
            .map(|file| file.strip_prefix(sandbox.path(folder)).unwrap().to_owned());
        files
            .filter(|file| {
                !file.starts_with("checkpoints") && file.extension().is_none_or(|it| it != "partial")
            })
            .collect::<Vec<_>>()
    };
    assert_eq!(names(folder), names("unbroken"));
}

#[test]
fn a_run_killed_again_and_again_ends_as_an_unbroken_one() {
    let sandbox = troubled();
    sandbox.json(&format!("{FLEET} --out unbroken"));
    let first = sandbox.spawn(&format!("{FLEET} --out broken --pace 60 --threads 2"));
    eventually("a checkpoint", || sandbox.path("broken/checkpoints/1.checkpoint").exists().then_some(()));
    drop(first);
    for milliseconds in [5, 30, 80, 200] {
        let _running = sandbox.spawn("run --resume broken");
        std::thread::sleep(std::time::Duration::from_millis(milliseconds));
    }
    assert_same(&sandbox, sandbox.json("run --resume broken"), "broken");
    assert_same(&sandbox, sandbox.json("run --resume broken"), "broken");
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_resumes_even_from_a_damaged_checkpoint_or_none() {
    let sandbox = troubled();
    sandbox.json(&format!("{FLEET} --out unbroken"));
    let running = sandbox.spawn(&format!("{FLEET} --out broken --pace 60 --threads 1"));
    eventually("a checkpoint", || sandbox.path("broken/checkpoints/1.checkpoint").exists().then_some(()));
    sandbox.run("run --resume broken").exits(2).says("in use");
    running.interrupt();
    running.finish().exits(130).says("run --resume");
    sandbox.run("export broken").exits(2).says("has not finished");

    let newest = || {
        files_in(sandbox.path("broken/checkpoints"))
            .into_iter()
            .max_by_key(|file| file.metadata().unwrap().modified().unwrap())
            .unwrap()
    };
    let torn = std::fs::read(newest()).unwrap();
    std::fs::write(newest(), &torn[..torn.len() / 2]).unwrap();
    let ran = sandbox.run("run --resume broken --json");
    assert!(!ran.exits(0).says("falling back").err.contains("starts over"));
    assert_same(&sandbox, ran.json(), "broken");

    std::fs::rename(sandbox.path("broken/events.jsonl"), sandbox.path("moved")).unwrap();
    assert_eq!(sandbox.run("run --resume broken").exits(0).err, "", "a finished run does not need its log");
    files_in(sandbox.path("broken/checkpoints")).iter().for_each(|file| std::fs::write(file, "").unwrap());
    assert_same(
        &sandbox,
        sandbox.run("run --resume broken --json").exits(0).says("starts over").json(),
        "broken",
    );
}

#[test]
fn a_run_shorter_than_its_script_resumes_and_repeats_the_same() {
    let (sandbox, change) = (Sandbox::new(), |day| json!({"day": day, "event": "taste-change"}));
    let first = sandbox
        .story("studio", 200, json!([change(150), change(3)]), json!([]))
        .json("run story.json --days 8 --out kept");
    std::fs::remove_file(sandbox.path("kept/checkpoints/1.checkpoint")).unwrap();
    assert_eq!(sandbox.json("run --resume kept")["digest"], first["digest"]);
    assert_eq!(
        sandbox.json(&first["command"].as_str().unwrap()["dollhouse".len()..])["digest"],
        first["digest"]
    );
}

#[test]
fn a_folder_that_holds_anything_is_never_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/scenario.json", "precious").run("run --days 1 --out mine").exits(2).says("not empty");
    assert_eq!(files_in(sandbox.path("mine")).len(), 1);
    let first = sandbox.json("run --days 1 --out kept");
    sandbox.run("run --days 2 --out kept").exits(2).says("holds another run");
    sandbox.run("run --resume kept --seed 3").exits(2);
    sandbox.run("run --resume mine").exits(2).says("no run here");
    assert_eq!(sandbox.json("run --resume kept")["digest"], first["digest"]);
}

/// A limit on the size of files stands in for the disk, since it makes writes fail in the same way.
#[cfg(unix)]
#[test]
fn a_full_disk_is_a_clear_error_and_the_run_resumes_once_there_is_room() {
    let sandbox = troubled();
    sandbox.json(&format!("{FLEET} --out unbroken"));
    let script = format!(
        "trap '' XFSZ; ulimit -f 40; exec '{}' {FLEET} --out cramped",
        env!("CARGO_BIN_EXE_dollhouse")
    );
    let ran = std::process::Command::new("sh")
        .args(["-c", &script])
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    assert_eq!(ran.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&ran.stderr).contains("cannot write"));
    assert_same(&sandbox, sandbox.json("run --resume cramped"), "cramped");
}

#[test]
fn a_timed_soak_runs_whole_batches_and_has_the_digest_of_that_many_homes() {
    let (sandbox, run) = (Sandbox::new(), "run @/worlds/population.json --days 2");
    let soak = sandbox.json(&format!("{run} --homes 3 --for 300ms --out night"));
    assert_eq!(soak["homes"].as_u64().unwrap() % 3, 0);
    assert_eq!(soak["digest"], sandbox.json(&format!("{run} --homes {}", soak["homes"]))["digest"]);
    assert_eq!(soak["homes"], sandbox.json("run --resume night")["homes"]);
}

#[test]
fn shards_merge_into_the_unsplit_run_and_only_the_right_shards_do() {
    let sandbox = troubled();
    sandbox.json(&format!("{FLEET} --out unbroken"));
    for index in 1..=5 {
        sandbox.json(&format!("{FLEET} --shard {index}/5 --out {index}"));
    }
    assert_same(&sandbox, sandbox.json("merge 4 2 5 1 3 --out whole"), "whole");
    let exported = |folder: &str| {
        sandbox.json(&format!("export {folder} --out m.om"));
        sandbox.read("m.om").replace(folder, "")
    };
    assert!(exported("whole") == exported("unbroken"));

    sandbox.json(&format!("{FLEET} --shard 5/5 --out seed --seed 1"));
    sandbox.json(&format!("{FLEET} --shard 5/5 --out days --days 31"));
    sandbox.json(&format!("{FLEET} --shard 5/5 --out log"));
    sandbox.write("log/events.jsonl", sandbox.read("log/events.jsonl").replacen("day", "dax", 1));
    sandbox.json(&format!("{FLEET} --shard 4/5 --out forged"));
    sandbox.write("forged/run.json", sandbox.read("forged/run.json").replace("\"index\": 4", "\"index\": 5"));
    for (last, refusal) in [
        ("log", "is damaged"),
        ("forged", "has been changed"),
        ("", "missing: 5/5"),
        ("5 5", "given twice"),
        ("seed", "seed differs"),
        ("days", "days or homes differs"),
        ("5 whole", "not a shard"),
    ] {
        sandbox.run(&format!("merge 1 2 3 4 {last} --out wrong")).exits(2).says(refusal);
        assert!(!sandbox.path("wrong").exists());
    }
}

#[test]
fn the_morning_counts_what_was_planted_and_keeps_evidence_of_the_rest() {
    let sandbox = troubled();
    let result = sandbox.json(&format!("{FLEET} --out night"));
    assert!(
        number(&result["planted"]["sensor-missing"]["caught"]) >= 10.0
            && number(&result["planted"]["wipe"]["caught"]) >= 1.0
    );
    assert!(
        number(&result["unexplained"]["threshold"]) >= 1.0
            && result["unexplained"]["missing-values"].is_null()
    );
    sandbox.run("run --resume night").says("that nothing planted explains");

    let incident = sandbox.json("incident night 1 --out regression.json");
    let command = |key: &str| incident[key].as_str().unwrap().strip_prefix("dollhouse ").unwrap();
    sandbox.run(command("test")).exits(1).says("one on day");
    assert!(
        sandbox.json(command("run"))["events"]
            .to_string()
            .contains(incident["incident"]["alert"]["detail"].as_str().unwrap())
    );
    let around =
        sandbox.json("replay night/incidents/1/cycles.jsonl --from night/incidents/1/before.snapshot");
    assert!(
        number(&around["cycles"]) >= 300.0
            && !sandbox.read("night/incidents/1/learner.log").contains("did not recur")
    );
    sandbox.run("incident night 999").exits(2);
}

#[test]
fn a_fault_that_raises_no_alert_is_counted_as_missed() {
    let result = Sandbox::new()
        .story("studio", 40, json!([{"day": 10, "event": "wipe"}]), json!([]))
        .json("run story.json --learner rules");
    assert_eq!(result["planted"], json!({"wipe": {"caught": 0, "missed": 1}}));
}

#[cfg(unix)]
#[test]
fn one_homes_failure_does_not_end_the_fleet_and_its_log_is_kept() {
    let sandbox = Sandbox::new();
    let script = r#"while read -r request; do
        case "$request" in *'"op":"propose"'*) if mkdir once 2>/dev/null; then echo "it broke" >&2; exit 1; fi ;; esac
        echo '{"links": [], "state": ""}'
    done"#;
    sandbox.write("learner.sh", script);
    let run = "run @/worlds/studio.json --days 1 --homes 4 --guard off --learner 'exec:sh learner.sh' --out night --json";
    let result = sandbox.run(run).exits(3).json();
    assert_eq!(
        [&result["homes"], &result["homes_lost"], &result["unexplained"]["learner-failure"]],
        [4, 1, 1]
    );
    assert!(sandbox.read("night/incidents/1/learner.log").contains("it broke"));
}

#[test]
#[ignore = "needs Slurm, and root"]
fn a_job_array_with_a_requeued_task_merges_into_the_unsplit_run() {
    let (sandbox, fleet) = (troubled(), "story.json --homes 48 --pace 60 --threads 1");
    sandbox.json("run story.json --homes 48 --out unbroken");
    let status = std::process::Command::new("unshare")
        .args(["--net", "--pid", "--fork", "--mount-proc", "--kill-child", "timeout", "240", "sh"])
        .args([project("tests/all/slurm.sh"), project("cluster/submit.sh")])
        .args(fleet.split(' '))
        .env("DOLLHOUSE", env!("CARGO_BIN_EXE_dollhouse"))
        .current_dir(sandbox.path(""))
        .status();
    assert!(status.unwrap().success(), "{}{}", sandbox.read("slurmctld.log"), sandbox.read("slurmd.log"));
    assert!(
        ["TimeLimit=00:10:00", "Comment=it's a test"].iter().all(|it| sandbox.read("job.txt").contains(it))
    );
    assert!(sandbox.read("night/shard-1.log").contains("Resuming"));
    assert_same(
        &sandbox,
        serde_json::from_str(&sandbox.read("night/whole/summary.json")).unwrap(),
        "night/whole",
    );
}

#[cfg(unix)]
#[test]
fn submitting_passes_on_flags_and_cores_and_refuses_a_folder_that_holds_another_run() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = troubled();
    sandbox.write("bin/sbatch", "#!/bin/sh\nprintf '%s|' \"$@\" >> submitted; echo 7");
    std::fs::set_permissions(sandbox.path("bin/sbatch"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let submit = |arguments: &str| {
        let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
        let mut command = std::process::Command::new("sh");
        command
            .arg(project("cluster/submit.sh"))
            .args(shlex::split(arguments).unwrap())
            .current_dir(sandbox.path(""));
        command
            .env("PATH", path)
            .env("DOLLHOUSE", env!("CARGO_BIN_EXE_dollhouse"))
            .output()
            .unwrap()
            .status
            .code()
    };
    sandbox.json("run story.json --homes 2 --days 3 --shard 2/2 --out night/shard-2");
    for other in [
        "2 night story.json --homes 2 --days 4",
        "2 night story.json --homes 2 --days 3 --seed 1",
        "3 night story.json --homes 2 --days 3",
        "1 night story.json --homes 2 --days 3",
        "2 night/shard-2 story.json",
    ] {
        assert_eq!(submit(other), Some(2), "{other}");
    }
    assert!(!sandbox.path("submitted").exists());
    assert_eq!(
        submit("'--comment=$(no) it'\\''s' 2 night story.json --homes 2 --days 3 --threads 4"),
        Some(0)
    );
    assert!(
        sandbox
            .read("submitted")
            .starts_with("--parsable|--comment=$(no) it's|--cpus-per-task=4|--array=1-2|")
    );
}

#[test]
fn a_merge_that_was_killed_is_finished_by_merging_again() {
    let sandbox = troubled();
    let unbroken = sandbox.json("run story.json --homes 4 --out unbroken");
    for shard in [1, 2] {
        sandbox.json(&format!("run story.json --homes 4 --shard {shard}/2 --out {shard}"));
    }
    sandbox.json("merge 1 2 --out whole");
    std::fs::remove_file(sandbox.path("whole/checkpoints/1.checkpoint")).unwrap();
    sandbox.write("whole/events.jsonl", &sandbox.read("whole/events.jsonl")[..100]);
    for _ in 0..2 {
        assert_eq!(sandbox.json("merge 1 2 --out whole")["digest"], unbroken["digest"]);
        assert_eq!(sandbox.read("whole/events.jsonl"), sandbox.read("unbroken/events.jsonl"));
    }
    sandbox.run("merge 1 2 --out 1").exits(2).says("another run");
}
