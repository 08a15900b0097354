//! Damages good files at random. Each must be read or refused, and never cause a panic.
//!
//! `DOLLHOUSE_FUZZ_ROUNDS=100000 cargo test --test all fuzz` goes on for longer.

use dollhouse::{Error, Rig};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::support::{Sandbox, project};

const WORDS: &str = "\n|\r|\t|  |,|;|\"|\"\"|:|-|/|.|{|}|[|]|null|//|\\|\u{feff}|é|İ|客|\0|pm|Z|+99|UTC|31|00|9999|1e999|-1|0,5|4294967296|\
    99999999999999999999|0001-01-01|9998-12-31 23:59:59-23:59|Jan|unavailable|climate.x|current_temperature|date|end time|room|user|\
    \"heard\": []|\"home\": 1|\"answers\": \"c2\"|\"PRESENT\"|\"time\": 1|->";

fn mutate(text: &mut Vec<u8>, samples: &[String], dice: &mut Xoshiro256PlusPlus) {
    let span = |length: usize, dice: &mut Xoshiro256PlusPlus| {
        let start = dice.random_range(0..=length);
        start..length.min(start + *[0, 1, 2, 4, 20, 80].choose(dice).unwrap())
    };
    let other = samples.choose(dice).unwrap().as_bytes();
    let new: Vec<u8> = match dice.random_range(0..6) {
        0 => Vec::new(),
        1 => vec![dice.random_range(b'0'..=b'9')],
        2 => other[span(other.len(), dice)].into(),
        _ => WORDS.split('|').collect::<Vec<_>>().choose(dice).unwrap().as_bytes().into(),
    };
    let at = span(text.len(), dice);
    // The same change throughout, as a program would make it, gets further than a single one.
    match (str::from_utf8(text), str::from_utf8(&text[at.clone()]), str::from_utf8(&new)) {
        (Ok(all), Ok(old), Ok(new)) if !old.is_empty() && dice.random_bool(0.4) => {
            *text = all.replace(old, new).into()
        }
        _ => drop(text.splice(at, new)),
    }
}

fn fuzz(samples: &[String], read: impl Fn(&std::path::Path) -> Result<(), Error>) {
    let rounds = std::env::var("DOLLHOUSE_FUZZ_ROUNDS").map_or(600, |it| it.parse().unwrap());
    let (sandbox, mut refused) = (Sandbox::new(), 0);
    for seed in 0..rounds {
        let mut dice = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut text = samples.choose(&mut dice).unwrap().clone().into_bytes();
        (0..dice.random_range(1..5)).for_each(|_| mutate(&mut text, samples, &mut dice));
        let path = sandbox.write("file", &text).path("file");
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| read(&path))) {
            Ok(Ok(())) => {}
            Ok(Err(Error::Input(_))) => refused += 1,
            other => panic!("seed {seed} gave {other:?} on\n{}", String::from_utf8_lossy(&text)),
        }
    }
    assert!(refused > 0 && refused < rounds, "{refused} of {rounds} were refused");
}

fn stored(name: &str) -> String {
    std::fs::read_to_string(project(&format!("tests/stored/1/{name}"))).unwrap()
}

#[test]
fn logs() {
    let start = |(_, log): (_, String)| {
        log.lines()
            .step_by(if log.starts_with("entity") { 41 } else { 1 })
            .take(12)
            .collect::<Vec<_>>()
            .join("\n")
    };
    let mut samples: Vec<String> = crate::logs::samples().into_iter().map(start).collect();
    samples.push("Sun Jan 25 2026 7:10:00 pm M001 ON\n1/25/26 19:11+01:00 M002 ON\n46047,8 T001 21,5\n1769368200123 D001 OPEN".to_owned());
    let activity = std::fs::read_to_string(project("tests/home_assistant/recorded/activity.csv")).unwrap();
    samples.push(Vec::from_iter(activity.lines().take(40)).join("\n"));
    fuzz(&samples, |path| Rig::default().replay(path).map(drop));
}

#[test]
fn traces() {
    fuzz(&[stored("trace.jsonl")], |path| Rig::default().replay(path).map(drop));
}

#[test]
fn scenarios_and_worlds() {
    let rig = Rig::new("rules".parse().unwrap());
    fuzz(&[stored("scenario.json")], |path| rig.test(path).map(drop));
    fuzz(&[stored("timeline.json")], |path| Rig::default().run(path, Some(2)).map(drop));
}
