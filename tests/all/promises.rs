//! A program that was written against a release must go on working, so nothing that a release offered may go.
//!
//! `tests/released/VERSION.txt` lists what each one offered: flags, keys of files, keys of results, metrics and their
//! labels. This build's list is left in `target/tmp/offered.txt`. Copy it there when a release is made, and never edit one.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::metrics::scrape;
use crate::support::{Sandbox, await_metric, eventually, files_in, get, project};

type Offered = BTreeSet<String>;

/// Between them they give every kind of result. Some use what an earlier one wrote.
const JOBS: &[&str] = &[
    "init",
    "run story.json --out one --trace one.jsonl",
    "run worlds/studio.json --write-world drawn.json",
    "run worlds/studio.json --days 9 --homes 2 --shard 1/2 --out first --alert-if jaccard<0.999",
    "run worlds/studio.json --days 9 --homes 2 --shard 2/2 --out second --alert-if jaccard<0.999",
    "merge first second --out whole",
    "incident whole 1",
    "report one",
    "export one",
    "snapshots one",
    "explain one",
    "replay one.jsonl --learner frequent",
    "replay @/tests/stored/1/lights.txt",
    "replay @/tests/home_assistant/recorded",
    "test scenarios/paper story.json --repeat 3 --learner random",
    "check scenarios/paper faulty.json",
    "check --learner mutant:loses-state-on-save",
    "compare worlds/studio.json --days 3 --homes 2 --learner default --learner frequent --margin 0.01",
    "compare scenarios/paper --repeat 2 --learner default --learner oce",
    "compare one.jsonl --learner frequent",
    "compare clicks.csv --learner uniform",
    "falsify --list",
    "falsify used-together --learner random --cases 2",
    "mutants scenarios/paper/1-a-favourite-comes-back.json",
    "drill worlds/studio.json --seeds 1 --only scramble,sensor-stuck",
    "bench @/tests/stored/1/trace.jsonl",
    "run faulty.json",
];

#[test]
fn all_that_any_release_offered_is_still_there() {
    let sandbox = Sandbox::new();
    let events =
        json!([{"day": 30, "event": "scramble"}, {"day": 30, "event": "sensor-stuck", "field": "noise"}]);
    sandbox.story("family", 40, events, json!([{"that": "rollback"}]));
    sandbox.write("faulty.json", r#"{"cycels": []}"#);
    sandbox.write("clicks.csv", format!("action,reward,propensity\n{}", "hat,1,0.5\ncap,0,0.5\n".repeat(20)));
    let parts = [flags(&sandbox), keys_of_files(&sandbox), keys_of_results(&sandbox), metrics(&sandbox)];
    let offered: Offered = parts.into_iter().flatten().collect();
    let list: String = offered.iter().map(|line| format!("{line}\n")).collect();
    std::fs::write(concat!(env!("CARGO_TARGET_TMPDIR"), "/offered.txt"), list).unwrap();

    let mut releases = files_in(project("tests/released"));
    releases.retain(|file| file.extension().is_some_and(|it| it == "txt"));
    assert!(!releases.is_empty());
    for release in releases {
        let promised = std::fs::read_to_string(&release).unwrap();
        let gone: Vec<&str> = promised.lines().filter(|&line| !offered.contains(line)).collect();
        assert!(gone.is_empty(), "{release:?} has these, and this build has not: {gone:#?}");
    }
}

fn flags(sandbox: &Sandbox) -> Offered {
    let (help, mut offered) = (sandbox.run("--help").out, Offered::new());
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    for command in listed.filter(|line| !line.starts_with("   ")).filter_map(first_word) {
        offered.insert(format!("command {command}"));
        let help = sandbox.run(&format!("{command} --help")).out;
        let flags = help.lines().filter_map(|line| line.strip_prefix("      --")).filter_map(first_word);
        offered.extend(flags.map(|flag| format!("flag {command} --{flag}")));
    }
    offered
}

/// With the fixed words that they take, as the schemas have them.
fn keys_of_files(sandbox: &Sandbox) -> Offered {
    let mut offered = Offered::new();
    for kind in ["scenario", "timeline", "world", "trace"] {
        walk(&sandbox.run(&format!("schema {kind}")).json(), "", &mut |path, value| {
            match path.rsplit('.').collect::<Vec<_>>()[..] {
                [key, "properties", ..] => offered.insert(format!("key {kind} {key}")),
                ["const" | "enum[]", ..] => offered.insert(format!("word {kind} {value}")),
                _ => false,
            };
        });
    }
    offered
}

fn keys_of_results(sandbox: &Sandbox) -> Offered {
    let mut offered = Offered::new();
    let mut add = |source: &str, text: &str| {
        let Ok(value) = serde_json::from_str(text) else { return };
        walk(&value, "", &mut |path, _| {
            if !path.ends_with("[]") {
                offered.insert(format!("json {source} {path}"));
            }
        });
    };
    for job in JOBS {
        add(first_word(job).unwrap(), &sandbox.run(&format!("{job} --json")).out);
    }
    for line in sandbox.read("one/events.jsonl").lines() {
        add("events.jsonl", line);
    }
    offered
}

fn metrics(sandbox: &Sandbox) -> Offered {
    let mut stream = sandbox.listen("replay - --listen 127.0.0.1:0");
    stream.send(&std::fs::read_to_string(project("tests/stored/1/trace.jsonl")).unwrap());
    let address = stream.address();
    await_metric(&address, "cycles_total 3");
    let scrapes = scrape(sandbox, "run story.json") + &eventually("a scrape", || get(&address, "/metrics")).1;
    let mut offered = Offered::new();
    for line in scrapes.lines() {
        if let Some(name_and_type) = line.strip_prefix("# TYPE ") {
            offered.insert(format!("metric {name_and_type}"));
        } else if let Some((name, labels)) = line.split_once('{').filter(|_| !line.starts_with('#')) {
            let labels = labels.split("\",").filter_map(|pair| pair.split('=').next());
            offered.extend(labels.map(|label| format!("label {name} {label}")));
        }
    }
    offered
}

/// Visits every value inside `value`, with its path as `jq` writes it.
fn walk(value: &Value, path: &str, visit: &mut impl FnMut(&str, &Value)) {
    let inner: Vec<(String, &Value)> = match value {
        Value::Object(keys) if has_data_for_keys(path) => {
            keys.values().map(|it| (format!("{path}.*"), it)).collect()
        }
        Value::Object(keys) => keys.iter().map(|(key, it)| (format!("{path}.{key}"), it)).collect(),
        Value::Array(list) => list.iter().map(|it| (format!("{path}[]"), it)).collect(),
        _ => return,
    };
    for (path, value) in inner {
        visit(&path, value);
        walk(value, &path, visit);
    }
}

/// Such as devices' names, which another build may well give others of.
fn has_data_for_keys(path: &str) -> bool {
    let maps = [
        "components",
        "context",
        "days",
        "diagnoses",
        "groups",
        "skipped",
        "unexplained",
        "warnings_by_kind",
    ];
    path.rsplit_once('.').is_some_and(|(outer, key)| maps.contains(&key) && !outer.ends_with(".properties"))
}

fn first_word(text: &str) -> Option<&str> {
    text.split_whitespace().next()
}
