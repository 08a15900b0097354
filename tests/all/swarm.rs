//! One seed draws a stream and all that goes wrong with it. It must end as the clean one does, or account for every line.
//!
//! `DOLLHOUSE_SWARM_SEEDS=500 cargo test swarm` tries more seeds.

use std::time::Duration;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Sandbox, await_metric, number};

const DEVICES: [&str; 3] = ["Lamp", "Fan", "Heater"];
const DAY: i64 = 86_400;

struct Swarm {
    rng: Xoshiro256PlusPlus,
    homes: usize,
    /// What has been done to the stream, for a failure to tell.
    faults: Vec<&'static str>,
}

impl Swarm {
    /// Homes with clocks of their own. Cycles share seconds, and some answers are late, timeless or taken back.
    fn clean(&mut self) -> Vec<Value> {
        let mut components = json!({"Dial": {"requires": ["S"]}});
        for device in DEVICES {
            components[device] = json!({"provides": ["S"]});
        }
        let mut lines = vec![json!({"components": components, "users": {"kid": {"age": "child"}}})];
        let mut clocks: Vec<i64> =
            (0..self.homes).map(|_| 1_767_571_200 + self.rng.random_range(0..3) * 20 * DAY).collect();
        let mut late = Vec::new();
        for id in 0..600 {
            let (home, room) = (self.rng.random_range(0..self.homes), self.rng.random_range(0..3));
            clocks[home] += [0, 60, 1_800][self.rng.random_range(0..3)];
            let (time, link) =
                (clocks[home], |device: usize| json!([format!("Dial -> {}", DEVICES[device])]));
            let user = ["ana", "kid"][self.rng.random_range(0..2)];
            let present = ["Dial", "Lamp", "Fan", "Heater"];
            lines.push(json!({"home": home, "id": id, "time": time, "user": user, "context": {"room": room}, "present": present, "served": link(0)}));
            let ideal = link((room + home) % 3);
            match self.rng.random_range(0..6) {
                0 => {}
                1 => lines.push(json!({"home": home, "answers": id, "ideal": ideal})),
                2 => {
                    lines.push(json!({"home": home, "answers": id, "time": time, "feedback": "accept"}));
                    late.push((home, id, ideal));
                }
                _ => lines.push(json!({"home": home, "answers": id, "time": time, "ideal": ideal})),
            }
            if let Some((home, id, ideal)) = late.pop_if(|_| self.rng.random_bool(0.3)) {
                lines.push(json!({"home": home, "answers": id, "time": clocks[home], "ideal": ideal}));
            }
            let limits =
                if self.rng.random() { json!([{"who": "child", "to": "Heater"}]) } else { json!([]) };
            match self.rng.random_range(0..60) {
                0 => lines.push(json!({"limits": limits})),
                1 => lines.push(json!({"home": home, "limits": limits})),
                _ => {}
            }
        }
        lines
    }

    fn draws(&mut self, fault: &'static str) -> bool {
        let is_drawn: bool = self.rng.random();
        self.faults.extend(is_drawn.then_some(fault));
        is_drawn
    }

    /// Puts answers just before their cycles.
    fn reorder(&mut self, lines: &mut [Value]) {
        for at in 1..lines.len() {
            if !lines[at]["answers"].is_null()
                && lines[at]["answers"] == lines[at - 1]["id"]
                && self.rng.random_bool(0.2)
            {
                lines.swap(at - 1, at);
            }
        }
    }

    /// Holds one home's lines back for a while, as when its hub is offline. None passes a line for all homes.
    fn delay(&mut self, lines: &mut [Value]) {
        for stretch in lines.split_mut(|line| line["home"].is_null()) {
            let offline = self.rng.random_range(0..self.homes);
            stretch.sort_by_key(|line| line["home"] == offline);
        }
    }

    /// Sends lines with a time again, a little later. Returns how many.
    fn repeat(&mut self, lines: &mut Vec<Value>) -> usize {
        let again: Vec<usize> = (0..lines.len())
            .filter(|&at| !lines[at]["time"].is_null() && self.rng.random_bool(0.1))
            .collect();
        for &at in again.iter().rev() {
            lines.insert((at + self.rng.random_range(1..40)).min(lines.len()), lines[at].clone());
        }
        again.len()
    }

    /// Dates one home's lines a year ahead, for a while.
    fn misdate(&mut self, lines: &mut [Value]) {
        let (home, from) = (self.rng.random_range(0..self.homes), self.rng.random_range(0..lines.len() / 2));
        let of_the_home =
            lines[from..].iter_mut().filter(|line| line["home"] == home && !line["time"].is_null());
        for line in of_the_home.take([1, 2, 20][self.rng.random_range(0..3)]) {
            line["time"] = json!(line["time"].as_i64().unwrap() + 365 * DAY);
        }
    }

    /// Feeds `lines` to runs that are ended in every way, each of which is sent all that it needs, and maybe more.
    fn interrupt(&mut self, sandbox: &Sandbox, lines: &[Value], watch: &str) -> Value {
        let text = |lines: &[Value]| String::from_iter(lines.iter().map(|line| format!("{line}\n")));
        let mut stops: Vec<usize> = (0..3).map(|_| self.rng.random_range(1..lines.len())).collect();
        stops.sort_unstable();
        let mut from = 0;
        for stop in stops {
            let (part, ending) = (text(&lines[from..stop]), self.rng.random_range(0..3));
            self.faults.push(["an end of the input", "SIGTERM", "SIGKILL"][ending]);
            if ending == 0 {
                sandbox.pipe(part, watch).exits(0);
                from = [0, stop, stop.saturating_sub(10)][self.rng.random_range(0..3)];
                continue;
            }
            let mut running = sandbox.listen(&format!("{watch} --listen 127.0.0.1:0"));
            await_metric(&running.address(), "run_finished 0");
            running.send(&part);
            std::thread::sleep(Duration::from_millis([0, 30, 1_200][self.rng.random_range(0..3)]));
            kill_process(Pid::from_child(&running.0), [Signal::TERM, Signal::KILL][ending - 1]).unwrap();
            running.finish();
            from = 0;
        }
        sandbox.pipe(text(&lines[from..]), watch).exits(0).json()
    }
}

fn try_seed(seed: u64) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut swarm = Swarm { homes: rng.random_range(1..12), rng, faults: Vec::new() };
    let (sandbox, mut lines) = (Sandbox::new(), swarm.clean());
    let mut watch =
        format!("replay - --json --learner {}", ["default", "frequent", "recorded"][seed as usize % 3]);
    let all = |lines: &[Value]| String::from_iter(lines.iter().map(|line| format!("{line}\n")));
    let clean = sandbox.pipe(all(&lines), &watch).exits(0).json();

    let is_misdated = seed % 4 == 3;
    if is_misdated {
        swarm.misdate(&mut lines);
    }
    if swarm.draws("answers before their cycles") {
        swarm.reorder(&mut lines);
    }
    if swarm.draws("delays") {
        swarm.delay(&mut lines);
    }
    let repeats = if swarm.draws("repeats") { swarm.repeat(&mut lines) } else { 0 };
    if swarm.draws("little memory") {
        watch += " --memory 1MB";
    }
    let result = swarm.interrupt(&sandbox, &lines, &format!("{watch} --out watch"));

    let story = format!("seed {seed}, with {:?}", swarm.faults);
    let sent_twice = result["read"]["skipped"]["sent-twice"]["count"].as_u64().unwrap_or(0) as usize;
    // A copy that comes after a restart is counted as seen before it.
    assert!(sent_twice <= repeats, "{story}");
    if is_misdated {
        // A misdated line that stands alone is bad, and a wrong clock can make an answer too late.
        let [cycles, bad] = ["cycles", "bad_lines"].map(|key| number(&result[key]));
        // The last line of a home may still be held, and then it is counted as that.
        let bad = bad + result["read"]["skipped"]["held"]["count"].as_f64().unwrap_or(0.0);
        assert!(
            bad <= 2.0 + repeats as f64 && cycles <= 600.0 && cycles + bad >= 600.0,
            "{cycles} cycles and {bad} bad lines: {story}"
        );
        let lost = number(&clean["scored"]) - number(&result["scored"]);
        assert!(lost <= number(&result["stray_answers"]) + bad, "{lost} scores were lost: {story}");
        return;
    }
    for key in
        ["digest", "cycles", "scored", "feedback", "blocked_links", "stray_answers", "bad_lines", "alerts"]
    {
        assert_eq!(result[key], clean[key], "{key}: {story}");
    }
}

#[test]
fn a_stream_that_is_repeated_delayed_reordered_misdated_and_interrupted_ends_as_the_clean_one() {
    let seeds = std::env::var("DOLLHOUSE_SWARM_SEEDS").map_or(16, |seeds| seeds.parse().unwrap());
    // The runs mostly wait.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    pool.install(|| (0..seeds).into_par_iter().for_each(try_seed));
}
