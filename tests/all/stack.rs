//! The shipped rules and dashboards, on a real Prometheus and Alertmanager.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::sync::mpsc;

use serde_json::{Value, json};

use crate::metrics::scrape;
use crate::support::{Running, Sandbox, await_metric, eventually, files_in, get, number, project};

fn free_address() -> String {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string()
}

fn command(sandbox: &Sandbox, line: &str) -> Command {
    let words = shlex::split(&line.replace("@/", &project(""))).unwrap();
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).current_dir(sandbox.path(""));
    command
}

fn serve(sandbox: &Sandbox, line: &str, address: &str) -> Running {
    let line = format!("{line} --web.listen-address={address}");
    let running = Running(command(sandbox, &line).stderr(Stdio::null()).spawn().expect(&line));
    eventually(&line, || get(address, "/-/ready").filter(|(head, _)| head.contains(" 200 ")));
    running
}

/// The series that a query gives, which must be a valid one.
fn query(address: &str, expression: &str, when: &str) -> Vec<Value> {
    let escaped: String = expression.bytes().map(|byte| format!("%{byte:02X}")).collect();
    let route = if when.contains("start=") { "query_range" } else { "query" };
    let answer: Value =
        serde_json::from_str(&get(address, &format!("/api/v1/{route}?query={escaped}&{when}")).unwrap().1)
            .unwrap();
    answer["data"]["result"].as_array().unwrap_or_else(|| panic!("{expression}: {answer}")).clone()
}

/// Each panel's and annotation's title and queries, with the variables filled in as Grafana would.
/// They are those of the dashboard for a live stream, or of all the others.
fn dashboard_queries(
    is_live: bool,
    step: &str,
    rate_interval: &str,
    range: &str,
) -> Vec<(String, Vec<String>)> {
    let values = [
        ("$job", ".+"),
        ("$instance", ".+"),
        ("$__interval", step),
        ("$__rate_interval", rate_interval),
        ("$__range", range),
    ];
    let fill = |it: &Value| {
        values
            .iter()
            .fold(it["expr"].as_str().unwrap().to_owned(), |text, (name, value)| text.replace(name, value))
    };
    let mut queries = Vec::new();
    let files = files_in(project("dashboards/grafana/dashboards"));
    for file in files.iter().filter(|file| file.ends_with("production.json") == is_live) {
        let board: Value = serde_json::from_str(&std::fs::read_to_string(file).unwrap()).unwrap();
        for panel in board["panels"].as_array().unwrap().iter().filter(|panel| panel["type"] != "row") {
            queries.push((
                panel["title"].as_str().unwrap().to_owned(),
                panel["targets"].as_array().unwrap().iter().map(fill).collect(),
            ));
        }
        queries.extend(
            board["annotations"]["list"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| (it["name"].to_string(), vec![fill(it)])),
        );
    }
    assert!(queries.len() > if is_live { 10 } else { 40 });
    queries
}

/// Passes on the body of each request.
fn webhook() -> (String, mpsc::Receiver<String>) {
    let (listener, (post, posts)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let (mut stream, mut body) = (BufReader::new(stream.unwrap()), String::new());
            let head: Vec<String> = stream
                .by_ref()
                .lines()
                .map(|it| it.unwrap().to_lowercase())
                .take_while(|it| !it.is_empty())
                .collect();
            let length =
                head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).unwrap();
            stream.by_ref().take(length).read_to_string(&mut body).unwrap();
            stream.get_mut().write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n").unwrap();
            let _ = post.send(body);
        }
    });
    (address, posts)
}

fn story(days: u32) -> Sandbox {
    let (sandbox, events) = (
        Sandbox::new(),
        json!([{"day": days / 2, "event": "sensor-drift", "field": "noise"}, {"day": days - 15, "event": "scramble"}]),
    );
    sandbox.story("family", days, events, json!([{"that": "rollback"}]));
    sandbox
}

#[test]
#[ignore = "needs promtool and amtool"]
fn the_metrics_the_rules_and_the_configurations_are_clean() {
    let sandbox = story(60);
    let metrics = scrape(&sandbox, "run story.json");
    assert!(metrics.lines().count() > 200);
    sandbox.write("metrics", metrics);
    for check in [
        "promtool check metrics",
        "promtool check config @/dashboards/prometheus/prometheus.yml",
        "promtool test rules @/dashboards/prometheus/rules.test.yml",
        "amtool check-config @/dashboards/alertmanager/alertmanager.yml",
    ] {
        let ran = command(&sandbox, check)
            .stdin(std::fs::File::open(sandbox.path("metrics")).unwrap())
            .output()
            .unwrap();
        assert!(
            ran.status.success(),
            "{check}: {}{}",
            String::from_utf8_lossy(&ran.stdout),
            String::from_utf8_lossy(&ran.stderr)
        );
    }
}

/// Prometheus and Alertmanager with the shipped files, and a webhook behind them.
struct Stack {
    /// Where Prometheus looks for a run.
    run: String,
    prometheus: String,
    posts: mpsc::Receiver<String>,
    _servers: [Running; 2],
}

impl Stack {
    fn start(sandbox: &Sandbox) -> Self {
        let (hook, posts) = webhook();
        let [run, prometheus, alertmanager] = [(); 3].map(|()| free_address());
        // The shipped files, with free ports in place of the usual ones and a quicker scrape.
        let changes = [
            ("127.0.0.1:9464", &*run),
            ("127.0.0.1:9093", &alertmanager),
            ("127.0.0.1:5001", &hook),
            ("interval: 5s", "interval: 1s"),
        ];
        for file in ["prometheus/prometheus.yml", "prometheus/rules.yml", "alertmanager/alertmanager.yml"] {
            let text = std::fs::read_to_string(project(&format!("dashboards/{file}"))).unwrap();
            sandbox.write(file, changes.iter().fold(text, |text, (usual, ours)| text.replace(usual, ours)));
        }
        let flags =
            "--config.file=alertmanager/alertmanager.yml --storage.path=alerts --cluster.listen-address=";
        let alerting = serve(sandbox, &format!("prometheus-alertmanager {flags}"), &alertmanager);
        let scraping = serve(
            sandbox,
            "prometheus --config.file=prometheus/prometheus.yml --storage.tsdb.path=data",
            &prometheus,
        );
        eventually("a first try at a scrape", || query(&prometheus, "up", "").pop());

        Self { run, prometheus, posts, _servers: [alerting, scraping] }
    }

    fn last(&self, name: &str) -> Option<Value> {
        query(&self.prometheus, &format!("last_over_time(dollhouse_{name}[5m])"), "")
            .pop()
            .map(|it| it["value"][1].clone())
    }

    fn await_alerts(&self, names: [&str; 2]) {
        let mut heard = String::new();
        eventually("the webhook", || {
            heard.extend(self.posts.try_iter());
            names.iter().all(|name| heard.contains(name)).then_some(())
        });
    }

    fn check_panels(&self, is_live: bool) {
        let now = query(&self.prometheus, "vector(time())", "")[0]["value"][0].as_f64().unwrap();
        let period = format!("start={}&end={now}&step=1", now - 300.0);
        for (title, queries) in dashboard_queries(is_live, "1s", "4s", "5m") {
            // Nothing in production is rolled back from here.
            let mut queries = queries
                .iter()
                .filter(|it| !(it.contains("learner_memory_bytes") || is_live && title == "\"Rollbacks\""));
            assert!(queries.all(|it| !query(&self.prometheus, it, &period).is_empty()), "{title} is empty");
        }
    }
}

#[test]
#[ignore = "needs Prometheus and Alertmanager"]
fn a_paced_run_reaches_the_webhook_and_every_panel() {
    let sandbox = story(60);
    let stack = Stack::start(&sandbox);
    let result = sandbox.json(&format!("run story.json --listen {} --pace 3", stack.run));
    eventually("the end to be seen", || stack.last("run_finished").filter(|it| it == "1"));
    assert_eq!(
        [stack.last("cycles_total"), stack.last("rollbacks_total")],
        ["cycles", "rollbacks"].map(|key| Some(json!(result[key].to_string())))
    );
    stack.await_alerts(["DollhouseDrift", "DollhouseRollback"]);
    stack.check_panels(false);
}

#[cfg(unix)]
#[test]
#[ignore = "needs Python, Prometheus and Alertmanager"]
fn the_example_producer_is_watched_through_tail_and_its_spoiled_home_reaches_the_webhook() {
    let sandbox = Sandbox::new();
    let stack = Stack::start(sandbox.write("production.jsonl", ""));
    let follow = |flags: &str| {
        let mut tail = Running(
            command(&sandbox, "tail -F -n +1 production.jsonl").stdout(Stdio::piped()).spawn().unwrap(),
        );
        let mut watch = sandbox.command(&format!("replay - {flags} --listen {} --json", stack.run));
        (Running(watch.stdin(tail.0.stdout.take().unwrap()).spawn().unwrap()), tail)
    };
    let (watch, _tail) = follow("--learner recorded --out watch");
    eventually("a scrape", || stack.last("live"));
    let producer = command(&sandbox, "python3 @/examples/python/producer.py production.jsonl").status();
    assert!(producer.unwrap().success());
    writeln!(
        std::fs::File::options().append(true).open(sandbox.path("production.jsonl")).unwrap(),
        "{{\"cut sh"
    )
    .unwrap();
    stack.await_alerts(["DollhouseQuality", "DollhouseBadLines"]);
    assert_eq!(
        [stack.last("cycles_total"), stack.last("homes_watched")],
        ["2160", "3"].map(|it| Some(json!(it)))
    );
    watch.interrupt();
    assert_eq!(watch.finish().exits(130).json()["incidents"][0]["home_name"], "birch");

    let _shadow = follow("--learner default --pace 6");
    eventually("the candidate to lead", || {
        stack
            .last("shadow_lead_ratio{bound=\"low\"}")
            .filter(|lead| lead.as_str().unwrap().parse::<f64>().unwrap() > 0.03)
    });
    stack.check_panels(true);
}

#[test]
#[ignore = "needs Prometheus"]
fn an_exported_year_shows_as_a_year_in_the_same_dashboards() {
    let (sandbox, address) = (story(365), free_address());
    let result = sandbox.json("run story.json --out year");
    let export = sandbox.json("export year");
    let [load, start] = [0, 1].map(|at| export["commands"][at].as_str().unwrap());
    assert!(command(&sandbox, load).output().unwrap().status.success());
    let _prometheus = serve(&sandbox, start.split(" --web.listen-address").next().unwrap(), &address);

    let (step, [start, end]) =
        (export["step_days"].as_u64().unwrap(), ["start", "end"].map(|key| export[key].as_i64().unwrap()));
    assert!((365..365 + step as i64).contains(&((end - start) / 86_400)));
    assert_eq!(
        query(&address, "dollhouse_cycles_total", &format!("time={end}"))[0]["value"][1],
        result["cycles"].to_string()
    );
    let period = format!("start={start}&end={end}&step={step}d");
    for (title, queries) in dashboard_queries(false, &format!("{step}d"), &format!("{}d", 4 * step), "400d") {
        let has_data = !query(&address, &queries[0], &period).is_empty();
        assert_eq!(has_data, title != "Latency" && title != "Staleness", "{title}");
    }
}

#[test]
#[ignore = "needs Prometheus and Alertmanager"]
fn what_happened_before_the_first_scrape_reaches_the_webhook() {
    let sandbox = Sandbox::new();
    let stack = Stack::start(&sandbox);
    let events = json!([{"day": 30, "event": "scramble"}, {"day": 38, "event": "crash"}]);
    sandbox.story("family", 40, events, json!([]));
    // Prometheus meets the run only through this relay, which begins once the run is over.
    let mut running = sandbox.spawn("run story.json --listen 127.0.0.1:0 --linger 2m");
    let metrics = await_metric(&running.address(), "run_finished 1");
    let relay = TcpListener::bind(&stack.run).unwrap();
    std::thread::spawn(move || {
        for mut stream in relay.incoming().take(60).map(Result::unwrap) {
            BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).count();
            let _ =
                write!(stream, "HTTP/1.0 200 OK\r\nContent-Type: text/plain; version=0.0.4\r\n\r\n{metrics}");
        }
    });
    stack.await_alerts(["DollhouseRollback", "DollhouseLearnerFailing"]);
}

#[test]
#[ignore = "needs Prometheus and Alertmanager"]
fn two_servers_both_see_the_end_and_a_resumed_run_makes_no_false_jump() {
    let (sandbox, other) = (story(20), free_address());
    let stack = Stack::start(&sandbox);
    let slower =
        sandbox.read("prometheus/prometheus.yml").replace("scrape_interval: 1s", "scrape_interval: 4s");
    sandbox.write("prometheus/slower.yml", slower);
    let _other =
        serve(&sandbox, "prometheus --config.file=prometheus/slower.yml --storage.tsdb.path=other", &other);
    let listen = format!("--listen {} --pace 10 --threads 1", stack.run);
    let killed = sandbox.spawn(&format!("run story.json --homes 1 --for 17s --out night {listen}"));
    eventually("half of the run", || stack.last("homes_finished_total").filter(|it| it == "5"));
    drop(killed);
    let cycles = number(&sandbox.run(&format!("run --resume night {listen} --json")).json()["cycles"]);

    for server in [&stack.prometheus, &other] {
        let end = || query(server, "last_over_time(dollhouse_run_finished[5m]) == 1", "").pop();
        eventually("the end to be seen", end);
    }
    // As increase() adds it up, but with no extrapolation. The homes that were cut short did run twice.
    let samples = &query(&stack.prometheus, "dollhouse_cycles_total[5m]", "")[0]["values"];
    let values = Vec::from_iter(
        samples.as_array().unwrap().iter().map(|it| it[1].as_str().unwrap().parse::<f64>().unwrap()),
    );
    let counted: f64 = values.windows(2).map(|it| if it[1] < it[0] { it[1] } else { it[1] - it[0] }).sum();
    assert!(counted < cycles * 1.3, "{counted} of {cycles}: {values:?}");
}

#[test]
#[ignore = "needs Prometheus"]
fn an_exported_alert_that_resolved_in_the_last_step_shows_as_resolved() {
    let (sandbox, address) = (Sandbox::new(), free_address());
    let stuck = json!([{"day": 20, "event": "sensor-stuck", "field": "noise", "days": 8}]);
    let events = sandbox.story("studio", 40, stuck, json!([])).json("run story.json")["events"].clone();
    let alert = events
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["alert-opened"])
        .find(|it| it["kind"] == "stuck-value");
    let days = alert.unwrap()["resolved"]["day"].as_u64().unwrap() + 1;
    sandbox.json(&format!("run story.json --days {days} --out run"));
    let export = sandbox.json("export run");
    let [load, start] = [0, 1].map(|at| export["commands"][at].as_str().unwrap());
    assert!(command(&sandbox, load).output().unwrap().status.success());
    let _prometheus = serve(&sandbox, start.split(" --web.listen-address").next().unwrap(), &address);
    let open = |days_before_the_end: i64| {
        let time = export["end"].as_i64().unwrap() - 86_400 * days_before_the_end;
        query(&address, r#"dollhouse_alerts_open{kind="stuck-value"} > 0"#, &format!("time={time}")).len()
    };
    assert_eq!([open(1), open(0)], [1, 0]);
}

#[test]
#[ignore = "needs Prometheus and Alertmanager"]
fn an_embedded_guard_that_is_rolled_back_and_cannot_save_reaches_the_webhook() {
    use dollhouse::{Component, Declarations, Feedback, Guard, LearnerSpec, Request};

    let sandbox = Sandbox::new();
    let stack = Stack::start(&sandbox);
    let guard = Guard::builder(LearnerSpec::default()).state(sandbox.path("state"));
    let guard = guard.listen(stack.run.parse().unwrap()).open().unwrap();
    let [dial, lamp] = [Component::new("dial", &[], &["S"]), Component::new("lamp", &["S"], &[])];
    guard.declare(Declarations::for_all().component(dial).component(lamp)).unwrap();
    for home in (0..90).map(|n| n % 3) {
        guard
            .feedback(&guard.propose(Request::new(["dial", "lamp"]).home(home)).unwrap().id, Feedback::Accept)
            .unwrap();
    }
    let database = rusqlite::Connection::open(sandbox.path("state/state.sqlite")).unwrap();
    let full = "CREATE TRIGGER full BEFORE INSERT ON parts BEGIN SELECT RAISE(ABORT, 'disk is full'); END";
    database.execute_batch(full).unwrap();
    assert!(guard.roll_back(1, 1).is_err());
    stack.await_alerts(["DollhouseRollback", "DollhouseStateNotSaved"]);
}
