//! `/metrics`.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::{Sandbox, await_metric, eventually, get, project};

/// The last scrape of a run.
pub fn scrape(sandbox: &Sandbox, arguments: &str) -> String {
    let mut running = sandbox.spawn(&format!("{arguments} --listen 127.0.0.1:0 --linger 120"));
    let address = running.address();
    let (head, body) = eventually("the end", || {
        get(&address, "/metrics").filter(|(_, body)| body.contains("\ndollhouse_run_finished 1"))
    });
    assert!(head.contains("content-type: text/plain; version=0.0.4"), "{head}");
    body
}

fn series(metrics: &str) -> Vec<&str> {
    metrics
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| line.rsplit_once(' ').unwrap().0)
        .collect()
}

#[test]
fn the_metrics_agree_with_the_summary_and_with_their_reference() {
    let sandbox = Sandbox::new();
    let events =
        json!([{"day": 30, "event": "scramble"}, {"day": 30, "event": "sensor-stuck", "field": "noise"}]);
    let summary = sandbox.story("family", 40, events, json!([])).json("run story.json");
    let metrics = scrape(&sandbox, "run story.json");
    for (name, key) in
        [("cycles_total", "cycles"), ("rollbacks_total", "rollbacks"), ("trial_cycles_total", "trial_cycles")]
    {
        assert!(metrics.contains(&format!("\ndollhouse_{name} {}\n", summary[key])), "{name}");
    }
    let mut shadow = sandbox.listen("replay - --listen 127.0.0.1:0 --out shadow");
    shadow.send(&std::fs::read_to_string(project("tests/stored/1/trace.jsonl")).unwrap());
    let address = shadow.address();
    await_metric(&address, "cycles_total 3");
    let saved = || get(&address, "/metrics").filter(|(_, body)| body.contains("state_saved_timestamp"));
    let metrics = metrics + &eventually("a save", saved).1;
    let mut exported: BTreeSet<&str> = metrics
        .lines()
        .filter_map(|line| line.strip_prefix("# TYPE dollhouse_")?.split(' ').next())
        .collect();
    exported.extend(["learner_memory_bytes", "learner_memory_growing", "worst_home_acceptance_ratio"]);
    let reference = std::fs::read_to_string(project("docs/metrics.md")).unwrap();
    let documented: BTreeSet<&str> =
        reference.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    assert_eq!(exported, documented);
}

#[test]
fn a_users_text_stays_a_label_and_no_series_comes_twice() {
    let sandbox = Sandbox::new();
    let declare = json!({"components": {"A": {"requires": ["S"]}, "B": {"kind": "a\"}\n", "provides": ["S"]}}, "users": {"u": {"1": "12"}, "v": {"11": "2"}}});
    let cycle = |at: usize| {
        format!(
            "{}\n",
            json!({"user": (["u", "v"][at % 2]), "context": {format!("field\\{at}"): 1}, "present": ["A", "B"], "ideal": ["A -> B"]})
        )
    };
    let metrics = scrape(
        sandbox.write("t.jsonl", format!("{declare}\n{}", (0..500).map(cycle).collect::<String>())),
        "replay t.jsonl",
    );
    let all = series(&metrics);
    assert!(all.iter().all(|it| it.starts_with("dollhouse_")) && all.len() < 330, "{}", all.len());
    assert_eq!(all.len(), BTreeSet::from_iter(&all).len());
    assert!(metrics.contains(r#"kind="a\\\"}\\n""#));
}

#[test]
fn a_taken_port_is_an_error_before_anything_is_written() {
    let (sandbox, taken) = (Sandbox::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    sandbox
        .run(&format!("run --out kept --listen {}", taken.local_addr().unwrap()))
        .exits(3)
        .says("cannot listen");
    assert!(!sandbox.path("kept").exists());
}

#[test]
fn scrapers_that_stall_or_never_rest_change_nothing() {
    let (sandbox, run) = (Sandbox::new(), "run @/worlds/studio.json --days 30");
    let mut running = sandbox.spawn(&format!("{run} --listen 127.0.0.1:0 --pace 30 --json"));
    let address = running.address();
    let _stalled: Vec<_> = (0..20).map(|_| std::net::TcpStream::connect(&address)).collect();
    while get(&address, "/metrics").is_some() {}
    assert_eq!(running.finish().exits(0).json()["digest"], sandbox.json(run)["digest"]);
}

#[test]
fn a_run_waits_for_a_scraper_that_is_known_only_by_its_time_out() {
    use std::io::Write;

    let sandbox = Sandbox::new();
    let mut running = sandbox.listen("replay - --listen 127.0.0.1:0");
    let address = running.address();
    let scrape = || {
        let mut stream = std::net::TcpStream::connect(&address).unwrap();
        write!(stream, "GET /metrics HTTP/1.0\r\nX-Prometheus-Scrape-Timeout-Seconds: 10\r\n\r\n").unwrap();
        std::io::read_to_string(stream).unwrap()
    };
    scrape();
    drop(running.0.stdin.take());
    await_metric(&address, "run_finished 1");
    std::thread::sleep(std::time::Duration::from_millis(500));
    assert!(scrape().contains("run_finished 1"));
}
