//! What the editor's page can ask for. Scenarios travel as plain JSON.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::Deserialize;
use serde_json::{Value, json};

use super::folder::{Folder, SCENARIOS, TRACES};
use super::{listing, running};
use crate::format::{CommentedFile, Draft, Input, UnsavedScenario, is_passed_over};
use crate::guard::Setup;
use crate::learn::LearnerSpec;
use crate::logs::{Hints, Recording};
use crate::store::write_whole;
use crate::suite::Lint;
use crate::{Error, Problem};

const MAX_STRETCH: usize = 200;
/// What stands for the file of the scenario on the page.
const UNSAVED: &str = "the scenario";

pub(super) struct Studio {
    pub(super) folder: Folder,
    pub(super) commands: Vec<LearnerSpec>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Request {
    path: PathBuf,
    scenario: Value,
    /// The file that it was opened from, whose comments go with it under a new name.
    origin: Option<PathBuf>,
    /// For each list, where each of its items is in that file, unless it is new.
    places: BTreeMap<String, Vec<Option<usize>>>,
    /// Of the file at `path`, as the page last knew it. With none, the page expects no file.
    stamp: Option<String>,
    learner: String,
    settings: String,
    repeats: u64,
    first: usize,
    count: usize,
}

impl Studio {
    pub(super) fn answer(&self, call: &str, body: &[u8]) -> Result<Value, Error> {
        let request: Request =
            serde_json::from_slice(body).map_err(|error| Error::Usage(error.to_string()))?;
        match call {
            "list" => listing::of(&self.folder, &self.commands),
            "open" => self.open(&request.path),
            "stretch" => self.stretch(&request),
            "lint" => self.lint(&request.scenario),
            "run" => self.run(&request),
            "save" => self.save(request),
            _ => Err(Error::Usage("there is no such call".to_owned())),
        }
    }

    /// The page has no place for a key that is unknown or of the wrong type, so such a file is refused.
    fn open(&self, name: &Path) -> Result<Value, Error> {
        let path = self.folder.file(name, SCENARIOS)?;
        let file = CommentedFile::read(&path)?;
        file.check_form(name)?;
        let mut scenario = file.value.clone();
        self.folder.refer_from_the_root(&path, &mut scenario);
        // If the library cannot be read, the lint says why.
        let library = scenario["library"].as_str().and_then(|it| self.folder.referred_file(it).ok());
        let library =
            library.and_then(|it| CommentedFile::read(&it).ok()).map(|mut it| it.value["components"].take());
        Ok(json!({"scenario": scenario, "stamp": file.stamp(), "library": library}))
    }

    fn stretch(&self, request: &Request) -> Result<Value, Error> {
        let recording = Recording::open(&self.folder.file(&request.path, TRACES)?, &Hints::default())?;
        let draft = Draft::of_stretch(
            recording,
            request.first.saturating_sub(1),
            request.count.clamp(1, MAX_STRETCH),
        )?;
        if draft.steps.is_empty() {
            return Err(Error::Usage(format!("{} has no cycle {}", request.path.display(), request.first)));
        }
        let name = format!("{}, from cycle {}", request.path.display(), request.first);
        Ok(json!({"scenario": serde_json::from_str::<Value>(&Draft { name, ..draft }.text()).ok()}))
    }

    fn lint(&self, scenario: &Value) -> Result<Value, Error> {
        let (lint, names) = match self.compile(scenario) {
            Ok(Input::Timeline(timeline)) => {
                let names = listing::names_in(&timeline);
                (Lint::of_input(&Input::Timeline(timeline)), names)
            }
            Ok(input) => (Lint::of_input(&input), Value::Null),
            Err(Error::Input(faults)) => (Lint::of_faults(faults), Value::Null),
            Err(error) => return Err(error),
        };
        let problem = |level: &str, Problem { file, line, cause, remedy }| {
            if file == Path::new(UNSAVED) {
                let item = line.and_then(|line| UnsavedScenario(scenario).item_on(line));
                json!({"level": level, "item": item, "cause": cause, "remedy": remedy})
            } else {
                let file = file.file_name().unwrap_or_default().display();
                json!({"level": level, "file": file.to_string(), "line": line, "cause": cause, "remedy": remedy})
            }
        };
        let faults = lint.faults.into_iter().map(|it| problem("fault", it));
        let warnings = lint.warnings.into_iter().map(|it| problem("warning", it));
        Ok(json!({"problems": faults.chain(warnings).collect::<Vec<_>>(), "names": names}))
    }

    fn run(&self, request: &Request) -> Result<Value, Error> {
        let learner = match self.commands.iter().find(|it| it.name() == request.learner) {
            Some(given) => given.clone(),
            None if LearnerSpec::built_in().any(|name| name == request.learner) => request.learner.parse()?,
            None => {
                return Err(Error::Usage(
                    "the editor runs only built-in learners, and those given to it with --learner".to_owned(),
                ));
            }
        };
        let input = self.compile(&request.scenario).map_err(|error| match error {
            Error::Input(_) => Error::Usage("it cannot be run until its faults are put right".to_owned()),
            other => other,
        })?;
        let mut settings = request.settings.split(',').filter(|it| !it.trim().is_empty());
        let setup = Setup::new(settings.try_fold(learner, LearnerSpec::set)?);
        setup.learner.try_out()?;
        match input {
            Input::Cycles(scenario) => running::cycles(&setup, &scenario, request.repeats),
            Input::Timeline(timeline) | Input::World(timeline) => running::timeline(&setup, &timeline),
        }
    }

    /// Saves, unless the file is not as the page last knew it. Then it answers with the stamp that would overwrite it.
    fn save(&self, request: Request) -> Result<Value, Error> {
        static SAVING: Mutex<()> = Mutex::new(());
        let Request { path, mut scenario, origin, places, stamp: known, .. } = request;
        let (file, _turn) = (self.folder.file(&path, SCENARIOS)?, SAVING.lock());
        let holds_something_else = |it: CommentedFile| {
            it.value.get("cycles").is_none() && !UnsavedScenario(&it.value).is_a_timeline()
        };
        if is_passed_over(&file) || CommentedFile::read(&file).is_ok_and(holds_something_else) {
            return Err(Error::Usage(format!(
                "{} is the name of a library, a world or the like",
                path.display()
            )));
        }
        // What is saved must open again.
        UnsavedScenario(&scenario).check_form(&path).map_err(|error| match error {
            Error::Input(_) => Error::Usage("it cannot be saved until its faults are put right".to_owned()),
            other => other,
        })?;
        let stamp = std::fs::read(&file).ok().map(|bytes| CommentedFile::stamp_of(&bytes));
        if stamp.is_some() && stamp != known {
            return Ok(json!({"conflict": stamp}));
        }
        let origin = origin.and_then(|origin| self.folder.file(origin, SCENARIOS).ok());
        let mut before = origin.and_then(|origin| CommentedFile::read(&origin).ok()).unwrap_or_default();
        self.folder.refer_from(&file, &mut scenario, &before.value)?;
        for (list, places) in &places {
            before.rearrange(list, places);
        }
        let text = before.with(&scenario);
        write_whole(&file, &[text.as_bytes()])?;
        Ok(json!({"stamp": CommentedFile::stamp_of(text.as_bytes())}))
    }

    fn compile(&self, scenario: &Value) -> Result<Input, Error> {
        let mut scenario = scenario.clone();
        self.folder.refer_from_anywhere(&mut scenario)?;
        UnsavedScenario(&scenario).compile(Path::new(UNSAVED))
    }
}
