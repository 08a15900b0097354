//! A JSON file that can say on which line any of its values stands.

use std::path::{Path, PathBuf};

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use schemars::{JsonSchema, schema_for};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::fault::{Fault, at};
use super::loose_json::{as_written, syntax_tree};
use super::normalise::{normalise, standardise_times};
use super::{text, version_fault};
use crate::{Error, Problem};

/// Past this many, more faults say nothing new.
const MAX_PROBLEMS: usize = 50;

pub(crate) struct Document {
    pub(super) path: PathBuf,
    text: String,
    value: Value,
}

impl Document {
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(path, text::read_whole(path)?)
    }

    pub(crate) fn parse(path: &Path, text: String) -> Result<Self, Error> {
        let value = as_written(path, &text)?;
        let mut document = Self { path: path.to_owned(), text, value };
        standardise_times(&mut document.value).map_err(|fault| document.fail(vec![fault]))?;
        let version =
            document.get("version").and_then(|it| it.as_u64().or_else(|| it.as_str()?.parse().ok()));
        let version = version.and_then(version_fault);
        document.check(Vec::from_iter(
            version.map(|(cause, remedy)| Fault::new(at!["version"], cause, remedy)),
        ))?;
        Ok(document)
    }

    /// The value of a key at the top, in any letter case.
    pub(super) fn get(&self, key: &str) -> Option<&Value> {
        self.value
            .as_object()?
            .iter()
            .find(|(given, _)| given.eq_ignore_ascii_case(key))
            .map(|(_, value)| value)
    }

    /// The file's name without its extension.
    pub(super) fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The whole document as a `T`, with what a person plainly meant put right.
    pub(crate) fn typed<T: DeserializeOwned + JsonSchema>(&self) -> Result<T, Error> {
        let mut value = self.value.clone();
        normalise(&mut value, &schema_for!(T));
        self.typed_at(&value, Vec::new())
    }

    /// The same with nothing put right, for a file whose keys are all names.
    pub(crate) fn typed_as_written<T: DeserializeOwned>(&self) -> Result<T, Error> {
        self.typed_at(&self.value, Vec::new())
    }

    /// The same for a file that Dollhouse wrote, in which 1.0 must come back as 1.0 and not as 1.
    pub(crate) fn typed_exactly<T: DeserializeOwned>(&self) -> Result<T, Error> {
        // The slower way names the line of a fault.
        serde_json::from_str(&self.text).or_else(|_| self.typed_as_written())
    }

    /// The part of the document that stands at `outer`, as a `T`.
    pub(super) fn typed_at<T: DeserializeOwned>(&self, part: &Value, outer: Vec<String>) -> Result<T, Error> {
        serde_path_to_error::deserialize(part)
            .map_err(|failure| self.fail(vec![Fault::of(&failure).within(outer)]))
    }

    /// Fails with all of `faults`, if there are any.
    pub(super) fn check(&self, faults: Vec<Fault>) -> Result<(), Error> {
        if faults.is_empty() { Ok(()) } else { Err(self.fail(faults)) }
    }

    /// The line of each of these places, or of the nearest thing around it that exists.
    pub(super) fn lines<'a>(&self, places: impl IntoIterator<Item = &'a [String]>) -> Vec<usize> {
        let root = syntax_tree(&self.text).ok().flatten();
        let breaks: Vec<usize> = memchr::memchr_iter(b'\n', self.text.as_bytes()).collect();
        let line = |place: &[String]| {
            let offset = root.as_ref().map_or(0, |root| offset_of(root, place));
            1 + breaks.partition_point(|&line_break| line_break < offset)
        };
        places.into_iter().map(line).collect()
    }

    pub(super) fn fail(&self, mut faults: Vec<Fault>) -> Error {
        faults.truncate(MAX_PROBLEMS);
        let lines = self.lines(faults.iter().map(|fault| &fault.at[..]));
        let problem =
            |(fault, line): (Fault, usize)| Problem::new(&self.path, Some(line), fault.cause, fault.remedy);
        let mut problems: Vec<Problem> = faults.into_iter().zip(lines).map(problem).collect();
        problems.sort_by_key(|problem| problem.line);
        Error::Input(problems)
    }
}

fn offset_of(value: &ast::Value, place: &[String]) -> usize {
    let Some((step, rest)) = place.split_first() else { return value.start() };
    let inner = match value {
        ast::Value::Object(object) => match object
            .get(step)
            .or_else(|| object.properties.iter().find(|it| it.name.as_str().eq_ignore_ascii_case(step)))
        {
            Some(property) if rest.is_empty() => return property.start(),
            property => property.map(|property| &property.value),
        },
        ast::Value::Array(array) => step.parse().ok().and_then(|at: usize| array.elements.get(at)),
        _ => None,
    };
    inner.map_or(value.start(), |inner| offset_of(inner, rest))
}
