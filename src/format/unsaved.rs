//! A scenario that is being edited, and so is a JSON value and not yet a file.

use std::path::Path;

use schemars::schema_for;
use serde_json::{Value, json};

use super::normalise::normalise;
use super::scenario::ScenarioFile;
use super::timeline::TimelineFile;
use super::{Document, Input};
use crate::Error;

/// The keys whose items each get a line of their own, so that a problem's line tells which item it is in.
const LISTS: [&str; 3] = ["cycles", "timeline", "expect"];

pub(crate) struct UnsavedScenario<'a>(pub(crate) &'a Value);

impl UnsavedScenario<'_> {
    /// Spells the keys and words of a scenario as its schema does. Any other value stays as it is.
    pub(super) fn respell(value: &mut Value) {
        let has =
            |key: &str| value.as_object().is_some_and(|it| it.keys().any(|it| it.eq_ignore_ascii_case(key)));
        if has("world") || has("timeline") {
            normalise(value, &schema_for!(TimelineFile));
        } else if has("cycles") || has("components") {
            normalise(value, &schema_for!(ScenarioFile));
        }
    }

    pub(crate) fn is_a_timeline(&self) -> bool {
        ["world", "timeline"].iter().any(|key| self.0.get(key).is_some())
    }

    /// Checks only that each key is known and holds the right type of thing.
    pub(crate) fn check_form(&self, path: &Path) -> Result<(), Error> {
        self.check_form_of(&self.document(path)?)
    }

    pub(super) fn check_form_of(&self, document: &Document) -> Result<(), Error> {
        if self.is_a_timeline() {
            document.typed::<TimelineFile>().map(drop)
        } else {
            document.typed::<ScenarioFile>().map(drop)
        }
    }

    /// Reads it as if it were the file at `path`.
    pub(crate) fn compile(&self, path: &Path) -> Result<Input, Error> {
        Input::of(&self.document(path)?)
    }

    /// The list, and the place in it from 0, of the item that a problem on this `line` is in.
    pub(crate) fn item_on(&self, line: usize) -> Option<(&'static str, usize)> {
        let mut items =
            LISTS.into_iter().flat_map(|list| (0..self.items(list).len()).map(move |at| (list, at)));
        items.nth(line.checked_sub(2)?)
    }

    fn items(&self, list: &str) -> &[Value] {
        self.0[list].as_array().map_or(&[], Vec::as_slice)
    }

    fn document(&self, path: &Path) -> Result<Document, Error> {
        let is_listed = |key: &str| LISTS.contains(&key) && self.0[key].is_array();
        let plain = self.0.as_object().into_iter().flatten().filter(|(key, _)| !is_listed(key));
        let lists = LISTS.into_iter().filter(|key| is_listed(key)).map(|key| {
            let items: Vec<String> = self.items(key).iter().map(|item| format!("\n{item}")).collect();
            format!("\"{key}\": [{}]", items.join(","))
        });
        let keys: Vec<String> = plain.map(|(key, it)| format!("{}: {it}", json!(key))).chain(lists).collect();
        Document::parse(path, format!("{{{}}}", keys.join(", ")))
    }
}
