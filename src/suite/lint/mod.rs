//! Finds what is wrong with worlds, scenarios and traces beyond their form, all at once.

mod coverage;
mod cycles;
mod data;
mod limits;

use std::path::Path;

use self::coverage::Coverage;
pub(super) use self::cycles::conflicts;
use crate::format::{Claim, Input, Timeline, find_files};
use crate::logs::{Hints, Recording};
use crate::{Error, Problem};

#[derive(Default)]
pub(crate) struct Lint {
    pub(crate) files: u64,
    pub(crate) faults: Vec<Problem>,
    /// What may well be meant, but is worth a look.
    pub(crate) warnings: Vec<Problem>,
    coverage: Coverage,
}

impl Lint {
    pub(crate) fn of(paths: &[impl AsRef<Path>], hints: &Hints) -> Result<Self, Error> {
        let mut lint = Self::default();
        let mut files = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            // Home Assistant's folder is one recording, and its other files are none of ours.
            if Recording::is_likely(path) {
                files.push(path.to_owned());
            } else {
                files.extend(find_files(&[path], &["json", "jsonc", "jsonl"])?);
            }
        }
        for file in files {
            lint.files += 1;
            match lint.file(&file, hints) {
                // A path that is not there is a mistake in the command, not a fault in a file.
                Err(Error::Input(problems)) if file.exists() => lint.faults.extend(problems),
                outcome => outcome?,
            }
        }
        match paths.first().filter(|_| lint.files == 0) {
            Some(path) => Err(Problem::new(
                path.as_ref(),
                None,
                "there is no file to check here",
                "name .json or .jsonl files",
            )
            .into()),
            None => Ok(lint),
        }
    }

    pub(crate) fn of_input(input: &Input) -> Self {
        let mut lint = Self::default();
        lint.input(input);
        lint
    }

    pub(crate) fn of_faults(faults: Vec<Problem>) -> Self {
        Self { faults, ..Self::default() }
    }

    /// What no scenario among the files ever does, by heading.
    pub(crate) fn never_exercised(&self) -> Vec<(&'static str, Vec<&'static str>)> {
        self.coverage.gaps()
    }

    fn file(&mut self, path: &Path, hints: &Hints) -> Result<(), Error> {
        if Recording::is_likely(path) {
            return data::lint(path, hints, self);
        }
        self.input(&Input::read(path)?);
        Ok(())
    }

    fn input(&mut self, input: &Input) {
        match input {
            Input::Cycles(scenario) => {
                cycles::lint(scenario, self);
                self.coverage.add_cycles(&scenario.steps);
            }
            Input::Timeline(timeline) => {
                self.timeline(timeline, timeline.path.as_deref().unwrap_or(Path::new("")));
                self.coverage.add_timeline(timeline);
            }
            Input::World(_) => {}
        }
    }

    fn timeline(&mut self, timeline: &Timeline, path: &Path) {
        if timeline.expectations.is_empty() {
            self.warnings.push(Problem::new(
                path,
                None,
                "nothing is expected, so `test` is inconclusive",
                "add `expect`",
            ));
        }
        let baseless = timeline.expectations.iter().filter(|it| it.that == Claim::Recovery && it.from == 0);
        self.faults.extend(baseless.map(|it| {
            Problem::new(path, None, format!("`{it}` has no days before it to recover to"), "give `from`")
        }));
        let late =
            timeline.expectations.iter().filter(|it| it.last_day().unwrap_or(it.from) >= timeline.days);
        self.faults.extend(late.map(|expectation| {
            let cause = format!("`{expectation}` reaches past the last day, {}", timeline.days - 1);
            Problem::new(path, None, cause, "raise `days`, or shorten the period")
        }));
    }
}
