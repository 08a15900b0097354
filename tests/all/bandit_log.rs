//! Traces of a bandit in four rooms, for the tests of rewards.

use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

pub type Rng = rand::rngs::Xoshiro256PlusPlus;

pub const ARMS: [&str; 3] = ["a", "b", "c"];
/// The arm that is wanted in each room. Production is right in the first two.
pub const WANTED: [usize; 4] = [0, 1, 2, 2];
pub const USUAL: [usize; 4] = [0, 1, 0, 0];

pub fn link(arm: usize) -> Value {
    json!([format!("dial -> {}", ARMS[arm])])
}

/// The declarations, and then `lines`.
pub fn trace(lines: impl IntoIterator<Item = Value>) -> String {
    let provider = json!({"provides": ["Light"]});
    let components = json!({"dial": {"requires": ["Light"]}, "a": provider, "b": provider, "c": provider});
    [json!({"components": components})].into_iter().chain(lines).map(|line| format!("{line}\n")).collect()
}

pub fn cycle(room: usize, more: Value) -> Value {
    let mut line = json!({"context": {"room": format!("room {room}")}, "present": ["dial", "a", "b", "c"]});
    line.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    line
}

/// Production explores this share of the time. `answer` is given the room and the arm that was served.
pub fn logged(
    seed: u64,
    cycles: usize,
    explores: f64,
    mut answer: impl FnMut(usize, usize, &mut Rng) -> Value,
) -> Vec<Value> {
    let mut rng = Rng::seed_from_u64(seed);
    let line = |_| {
        let room = rng.random_range(0..4);
        let arm = if rng.random_bool(explores) { rng.random_range(0..3) } else { USUAL[room] };
        let mut line = cycle(room, answer(room, arm, &mut rng));
        line["served"] = link(arm);
        line["probability"] = json!(explores / 3.0 + (1.0 - explores) * f64::from(arm == USUAL[room]));
        line
    };
    (0..cycles).map(line).collect()
}

pub fn thumbs(room: usize, arm: usize, _: &mut Rng) -> Value {
    json!({"feedback": if arm == WANTED[room] { "accept" } else { "reject" }})
}

pub fn without(key: &str, mut lines: Vec<Value>) -> Vec<Value> {
    for line in &mut lines {
        line.as_object_mut().unwrap().remove(key);
    }
    lines
}
