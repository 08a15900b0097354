//! The embedded guard: how long `propose` takes while state is being saved, a restart, and many homes in little memory.
//!
//! `cargo bench --bench guard`. Every home lives the days of one simulated family house, at a pace of its own.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use dollhouse::{Assembly, Component, Declarations, Feedback, Guard, LearnerSpec, Limit, Request};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

const SPELL: Duration = Duration::from_secs(10);

struct Homes {
    components: Vec<Component>,
    /// Each request of the house, with what was wanted.
    cycles: Vec<(Request, Assembly)>,
    /// How many each home has had.
    lived: Vec<usize>,
}

impl Homes {
    fn new(folder: &Path, homes: usize) -> Self {
        let trace = folder.join("house.jsonl");
        let mut run = Command::new(env!("CARGO_BIN_EXE_dollhouse"));
        run.args(["run", "worlds/family.json", "--days", "60", "--seed", "101", "--trace"])
            .arg(&trace)
            .output()
            .unwrap();
        let mut fleet = Self { components: Vec::new(), cycles: Vec::new(), lived: vec![0; homes] };
        for line in std::fs::read_to_string(trace).unwrap().lines() {
            let line: Value = serde_json::from_str(line).unwrap();
            for (name, declaration) in line["components"].as_object().into_iter().flatten() {
                let component = serde_json::json!({"name": name, "declaration": declaration});
                fleet.components.extend(serde_json::from_value(component).ok());
            }
            if line["present"].is_array() {
                fleet.cycles.push((request(&line), serde_json::from_value(line["truth"].clone()).unwrap()));
            }
        }
        fleet
    }

    fn open(&self, state: &Path, memory: usize) -> Guard {
        let guard = Guard::builder(LearnerSpec::default()).state(state).memory(memory).open().unwrap();
        guard
            .declare(self.components.iter().cloned().fold(Declarations::for_all(), Declarations::component))
            .unwrap();
        guard
    }

    /// Serves a home's next request, and returns how long `propose` took.
    fn serve(&mut self, guard: &Guard, home: usize) -> Duration {
        let (request, wanted) = self.cycles[self.lived[home] % self.cycles.len()].clone();
        self.lived[home] += 1;
        let (request, began) = (request.home(home as u64), Instant::now());
        let decision = guard.propose(request).unwrap();
        let took = began.elapsed();
        assert_eq!(decision.trouble, None);
        guard.feedback(&decision.id, Feedback::Modify(wanted)).unwrap();
        took
    }

    fn teach_all(&mut self, guard: &Guard, cycles: usize) {
        for home in 0..self.lived.len() {
            for _ in 0..cycles {
                self.serve(guard, home);
            }
        }
        guard.flush().unwrap();
    }

    /// Serves homes at random for a spell, with random pauses of this mean, and prints a row.
    fn time(&mut self, guard: &Guard, title: &str, pause: Duration) {
        let (mut rng, began, mut times) = (Xoshiro256PlusPlus::seed_from_u64(7), Instant::now(), Vec::new());
        while began.elapsed() < SPELL {
            times.push(self.serve(guard, rng.random_range(0..self.lived.len())));
            std::thread::sleep(pause.mul_f64(-(1.0 - rng.random::<f64>()).ln()));
        }
        times.sort_unstable();
        let [median, p99, p999] =
            [0.5, 0.99, 0.999].map(|it| 1e6 * times[(it * times.len() as f64) as usize].as_secs_f64());
        let rate = times.len() as u64 / SPELL.as_secs();
        println!("| {title} | {rate} | {median:.0} | {p99:.0} | {:.1} | {p999:.0} |", p99 / median);
    }
}

fn request(line: &Value) -> Request {
    let present = line["present"].as_array().unwrap().iter().filter_map(Value::as_str);
    let request = Request::new(present).user(line["user"].as_str().unwrap());
    let request = request.at(line["time"].as_str().unwrap().parse().unwrap());
    line["context"].as_object().unwrap().iter().fold(request, |request, (field, value)| match value {
        Value::String(word) => request.word(field, word),
        Value::Bool(flag) => request.flag(field, *flag),
        other => request.number(field, other.as_f64().unwrap_or(f64::NAN)),
    })
}

fn megabytes_on_disk(state: &Path) -> u64 {
    std::fs::read_dir(state).unwrap().map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>()
        / 1_000_000
}

fn peak_megabytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
    peak.map_or(0, |kibibytes: u64| kibibytes * 1_024 / 1_000_000)
}

fn heading() {
    println!(
        "\n| Calls | A second | Median, µs | 99th percentile | Ratio | 99.9th |\n|---|---|---|---|---|---|"
    );
}

/// It comes first, since the peak of memory is the whole process's.
fn many_homes(folder: &Path) {
    let (mut fleet, state) = (Homes::new(folder, 20_000), folder.join("many"));
    let guard = fleet.open(&state, 500_000_000);
    fleet.teach_all(&guard, 100);
    heading();
    fleet.time(&guard, "20,000 homes, nearly all on disk", Duration::ZERO);
    drop(guard);
    println!(
        "\n20,000 homes: {} MB at the peak, and {} MB on disk",
        peak_megabytes(),
        megabytes_on_disk(&state)
    );
    restart(&mut fleet, &state);
}

fn while_saving(folder: &Path) {
    let (mut fleet, state) = (Homes::new(folder, 1_000), folder.join("busy"));
    let guard = fleet.open(&state, 8_000_000_000);
    fleet.teach_all(&guard, 470);
    heading();
    let paces = [("Back to back", 0), ("1 ms apart", 1), ("10 ms apart", 10)];
    for (title, pause) in paces {
        fleet.time(&guard, title, Duration::from_millis(pause));
    }
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                guard.flush().unwrap();
            }
        });
        for (title, pause) in paces {
            fleet.time(&guard, &format!("{title}, one flush after another"), Duration::from_millis(pause));
        }
        is_over.store(true, Ordering::Relaxed);
    });
    let began = Instant::now();
    fleet.teach_all(&guard, 1);
    println!("\nChanging every home, and saving them all: {:.1?}", began.elapsed());
    drop(guard);
    restart(&mut fleet, &state);
}

/// Each call gives one new home a user and a limit, and returns once those are on disk.
fn time_declarations(directory: &Path) {
    const HOME_COUNT: u64 = 1_600;
    for thread_count in [1, 16] {
        let state = directory.join(format!("declared-{thread_count}"));
        let (guard, start) =
            (Guard::builder(LearnerSpec::default()).state(state).open().unwrap(), Instant::now());
        let declare = |home: u64| {
            let child = Declarations::for_home(home).user("kit", &[("age", "child")]);
            guard.declare(child.limits([Limit::new().who("child").to("heater")])).unwrap();
        };
        std::thread::scope(|scope| {
            for first_home in 0..thread_count {
                scope
                    .spawn(move || (first_home..HOME_COUNT).step_by(thread_count as usize).for_each(declare));
            }
        });
        let rate = HOME_COUNT as f64 / start.elapsed().as_secs_f64();
        println!("\nDeclarations a second, from {thread_count} threads: {rate:.0}");
    }
}

fn restart(fleet: &mut Homes, state: &Path) {
    let began = Instant::now();
    let guard = fleet.open(state, 500_000_000);
    fleet.serve(&guard, 777);
    println!("\nRestart with {} homes, until the first decision: {:.0?}", fleet.lived.len(), began.elapsed());
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let asked = |part: &str| {
        std::env::args().all(|it| it != "many" && it != "saving") || std::env::args().any(|it| it == part)
    };
    if asked("many") {
        many_homes(folder.path());
    }
    if asked("saving") {
        while_saving(folder.path());
        time_declarations(folder.path());
    }
}
