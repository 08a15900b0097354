//! Kills and stops a product with an embedded guard and a learner in another process, and measures what is lost.
//!
//! `cargo bench --bench guard_kills`. It needs Python.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use dollhouse::{Component, Decision, Declarations, Feedback, Guard, Request};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rustix::process::{Pid, Signal, kill_process};

const ENDINGS: usize = 100;
const HOMES: u64 = 40;

/// Each model is the count of its lessons, which it tells as the probability 1 / (count + 1).
const COUNTER: &str = r#"import json, os, sys
open("learner.pid", "w").write(str(os.getpid()))
models = {}
for line in sys.stdin:
    request = json.loads(line)
    number, op = request["model"], request["op"]
    count = 0 if op == "start" else int(request["state"]) if op == "load" else models[number]
    models[number] = count + (request.get("feedback") == "accept")
    reply = {"features": ["models"], "links": [], "probability": 1 / (count + 1), "state": str(count)}
    print(json.dumps(reply), flush=True)
"#;

fn open(memory: usize) -> Guard {
    let learner = "exec:python3 counter.py".parse().unwrap();
    let guard = Guard::builder(learner).state("state").memory(memory).open().unwrap();
    guard.declare(Declarations::for_all().component(Component::new("lamp", &["Light"], &[]))).unwrap();
    guard
}

fn ask(guard: &Guard, home: u64) -> Decision {
    guard.propose(Request::new(["lamp"]).home(home)).unwrap()
}

fn lessons_in_all(guard: &Guard) -> u64 {
    (0..HOMES).map(|home| (1.0 / ask(guard, home).probability.unwrap()).round() as u64 - 1).sum()
}

/// Says how many lessons it has found, and then tells of each one and of its flush, until the file `stop` appears.
fn be_the_product(memory: usize) {
    let guard = open(memory);
    println!("{}", lessons_in_all(&guard));
    for lesson in (1..).take_while(|_| !Path::new("stop").exists()) {
        assert!(guard.feedback(&ask(&guard, lesson % HOMES).id, Feedback::Accept).unwrap());
        println!("taught");
        if lesson == 100 {
            guard.flush().unwrap();
            println!("flushed");
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}

fn main() {
    if let Ok(memory) = std::env::var("PRODUCT_MEMORY") {
        return be_the_product(memory.parse().unwrap());
    }
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), Xoshiro256PlusPlus::seed_from_u64(3));
    std::fs::write(folder.path().join("counter.py"), COUNTER).unwrap();
    // Of the last life: the lessons that it began with, when it taught each new one, and how many of those were safe.
    let (mut began_with, mut taught, mut safe) = (0, Vec::<Instant>::new(), 0);
    let (mut kills, mut broken_promises, mut longest_loss) = (0, 0, Duration::ZERO);
    // One more life shows what the last ending left.
    for life in 0..=ENDINGS {
        let _ = std::fs::remove_file(folder.path().join("stop"));
        let mut product = Command::new(std::env::current_exe().unwrap());
        // In little memory homes come and go, which also brings saves forward.
        product.env("PRODUCT_MEMORY", if life % 2 == 0 { "500000000" } else { "10000000" });
        let mut product = product.current_dir(&folder).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(product.stdout.take().unwrap()).lines().map(Result::unwrap);
        let found: usize = lines.next().unwrap().parse().unwrap();
        broken_promises += usize::from(found < began_with + safe);
        // Homes are saved one by one, so this is the time that so many lessons took.
        if let Some((first_lost, last)) = taught.get(found.saturating_sub(began_with)).zip(taught.last()) {
            longest_loss = longest_loss.max(*last - *first_lost);
        }
        (began_with, taught, safe) = (found, Vec::new(), 0);

        let (mut end, is_a_kill) =
            (Some(Instant::now() + Duration::from_millis(rng.random_range(0..2_500))), rng.random());
        for line in lines {
            if line == "taught" {
                taught.push(Instant::now())
            } else {
                safe = taught.len()
            }
            match end.take_if(|end| Instant::now() >= *end) {
                Some(_) if is_a_kill => product.kill().unwrap(),
                // As systemd does, but with the learner first, which is the harder order.
                Some(_) => {
                    let learner = std::fs::read_to_string(folder.path().join("learner.pid")).unwrap();
                    kill_process(Pid::from_raw(learner.parse().unwrap()).unwrap(), Signal::TERM).unwrap();
                    std::fs::write(folder.path().join("stop"), "").unwrap();
                }
                None => {}
            }
        }
        product.wait().unwrap();
        if is_a_kill { kills += usize::from(life < ENDINGS) } else { safe = taught.len() }
    }
    println!(
        "{ENDINGS} endings, {kills} of them kills. The most that a kill lost was {longest_loss:.1?} of lessons."
    );
    println!("Times that a stop or a flush lost any: {broken_promises}");
}
