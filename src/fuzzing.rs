//! The entry points for `cargo fuzz`, one for each family of parsers. Any bytes must be read or refused, with no panic.
//!
//! `fuzz/run` drives them, starting from `fuzz/seeds`. Whatever it finds is added there, since `cargo test` tries every seed.

use std::path::Path;

use crate::Error;
use crate::assembly::Time;
use crate::fleet::simulate_plainly;
use crate::format::{Calendar, CommentedFile, DateOrder, Input, Stamp, Timeline};
use crate::guard::Setup;
use crate::logs::{Hints, Naming, Recording, RoomMap};
use crate::monitor::Threshold;
use crate::words::Word;

/// Worlds, scenarios and timelines. A world that is accepted must be fit to live in, and an edit must read back.
pub fn documents(bytes: &[u8]) {
    with_a_file(bytes, |path| {
        if let Some(Input::World(timeline) | Input::Timeline(timeline)) = unless_refused(Input::read(path)) {
            let setup = Setup::new("rules".parse().expect("it is built in"));
            drop(simulate_plainly(&setup, &Timeline { days: 1, homes: 1, ..timeline }));
        }
        let Some(mut file) = unless_refused(CommentedFile::read(path)) else { return };
        let mut edited = file.value.clone();
        let Some(cycles) = edited.get_mut("cycles").and_then(|it| it.as_array_mut()) else { return };
        cycles.reverse();
        file.rearrange("cycles", &Vec::from_iter((0..cycles.len()).rev().map(Some)));
        let saved = with_a_file(file.with(&edited).as_bytes(), CommentedFile::read);
        assert_eq!(saved.expect("an edited file can be read").value, edited);
    });
}

/// Traces, real homes' logs and logs of decisions, which are told apart by how they begin.
pub fn recordings(bytes: &[u8]) {
    let hints = Hints { skips_bad_lines: true, ..Hints::default() };
    with_a_file(bytes, |path| {
        let Some(mut recording) = unless_refused(Recording::open(path, &hints)) else { return };
        for record in &mut recording {
            if unless_refused(record).is_none() {
                return;
            }
        }
        let account = recording.account();
        assert!(account.format.has_feedback() || account.cycles + account.context_rows <= account.rows);
    });
}

/// Dates, maps of rooms and the values of flags. A date that is understood must be written as one that reads back.
pub fn short_texts(bytes: &[u8]) {
    with_a_file(bytes, |path| unless_refused(RoomMap::read(path)));
    let Ok(text) = str::from_utf8(bytes) else { return };
    drop((text.parse::<Threshold>(), text.parse::<Naming>(), text.parse::<Time>(), Calendar::zone(text)));
    let Some(stamp) = Stamp::parse(text) else { return };
    for &order in DateOrder::ALL {
        if let Some(time) = Calendar::new(Some(order), None).time(stamp) {
            assert_eq!(time.to_string().parse().ok(), Some(time));
        }
    }
}

fn with_a_file<T>(bytes: &[u8], read: impl FnOnce(&Path) -> T) -> T {
    let file = tempfile::NamedTempFile::new().expect("there is a temporary folder");
    std::fs::write(&file, bytes).expect("it has room");
    read(file.path())
}

/// A refusal must be one of bad input, and fit to print.
fn unless_refused<T>(read: Result<T, Error>) -> Option<T> {
    if let Err(error) = &read {
        let message = error.to_string();
        assert!(matches!(error, Error::Input(_) | Error::Usage(_)) && !message.contains('\x1b'), "{message}");
    }
    read.ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_seed_is_read_or_refused_by_every_parser() {
        let folders = ["fuzz/seeds", "scenarios/everyday", "worlds"]
            .map(|it| Path::new(env!("CARGO_MANIFEST_DIR")).join(it));
        let entries = folders.iter().flat_map(walkdir::WalkDir::new).map(Result::unwrap);
        for file in entries.filter(|entry| entry.file_type().is_file()) {
            let bytes = std::fs::read(file.path()).unwrap();
            for target in [documents, recordings, short_texts] {
                assert!(std::panic::catch_unwind(|| target(&bytes)).is_ok(), "{file:?}");
            }
        }
    }
}
