//! The one folder that the editor may touch, and the files outside it that its scenarios lean on.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use crate::Error;
use crate::format::find_files;

pub(super) const SCENARIOS: &[&str] = &["json", "jsonc"];
pub(super) const TRACES: &[&str] = &["jsonl"];
const MAX_FILES: usize = 2_000;
/// The keys by which a scenario names another file. In a file they start from its own folder, and on the page from
/// this one, so that saving under another name cannot break them.
const REFERENCES: [&str; 2] = ["library", "world"];

pub(super) struct Folder {
    root: PathBuf,
    /// What the scenarios on disk refer to. These may be read wherever they are, but the page cannot add to them.
    referred: Mutex<BTreeSet<PathBuf>>,
}

impl Folder {
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let root = path.canonicalize().ok().filter(|root| root.is_dir());
        root.map(|root| Self { root, referred: Mutex::default() })
            .ok_or_else(|| Error::Usage(format!("{} is not a folder; create it first", path.display())))
    }

    /// The file of this `name`, which need not exist, unless it is hidden, of another type, or outside.
    pub(super) fn file(&self, name: impl AsRef<Path>, extensions: &[&str]) -> Result<PathBuf, Error> {
        let (name, path) = (name.as_ref(), self.root.join(&name));
        let is_shown = |part: Component| !part.as_os_str().as_encoded_bytes().starts_with(b".");
        if let Some(folder) = name
            .parent()
            .filter(|it| it.is_relative() && it.components().all(is_shown) && !self.root.join(it).exists())
        {
            return Err(Error::Usage(format!("there is no folder `{}`; create it first", folder.display())));
        }
        // Links are followed first, so that one cannot lead out. One that dangles has no real place.
        let real = match path.symlink_metadata() {
            Ok(_) => path.canonicalize().ok(),
            Err(_) => path
                .parent()
                .and_then(|it| it.canonicalize().ok())
                .zip(path.file_name())
                .map(|(parent, file)| parent.join(file)),
        };
        let is_allowed = |real: &PathBuf| {
            real.strip_prefix(&self.root).is_ok_and(|inside| inside.components().all(is_shown))
                && real
                    .extension()
                    .is_some_and(|found| extensions.iter().any(|it| found.eq_ignore_ascii_case(it)))
        };
        real.filter(is_allowed).ok_or_else(|| {
            Error::Usage(format!(
                "`{}` is not a .{} file in the editor's folder, or in a folder that is there",
                name.display(),
                extensions[0]
            ))
        })
    }

    /// The file that the page means by `reference`.
    pub(super) fn referred_file(&self, reference: &str) -> Result<PathBuf, Error> {
        let outside =
            || self.root.join(reference).canonicalize().ok().filter(|it| self.referred().contains(it));
        self.file(reference, SCENARIOS).or_else(|_| {
            outside().ok_or_else(|| {
                Error::Usage(format!(
                    "`{reference}` is not in the editor's folder, and no scenario there uses it"
                ))
            })
        })
    }

    /// Turns the references of a `scenario` that has been read from `file` into those for the page.
    pub(super) fn refer_from_the_root(&self, file: &Path, scenario: &mut Value) {
        for (_, reference) in references(scenario) {
            let path = file.with_file_name("").join(&reference);
            let real = path.canonicalize().ok();
            self.referred().extend(real.clone());
            *reference = relative(&real.unwrap_or(path), &self.root);
        }
    }

    /// The reverse, for a `scenario` that is to be written to `file`. A spelling in `before` that still holds is kept.
    pub(super) fn refer_from(&self, file: &Path, scenario: &mut Value, before: &Value) -> Result<(), Error> {
        let folder = file.parent().unwrap_or(&self.root);
        for (key, reference) in references(scenario) {
            let real = self.referred_file(reference)?;
            let holds = |old: &&str| folder.join(old).canonicalize().is_ok_and(|it| it == real);
            *reference =
                before[key].as_str().filter(holds).map_or_else(|| relative(&real, folder), str::to_owned);
        }
        Ok(())
    }

    /// Makes the page's references absolute.
    pub(super) fn refer_from_anywhere(&self, scenario: &mut Value) -> Result<(), Error> {
        for (_, reference) in references(scenario) {
            *reference = self.referred_file(reference)?.to_string_lossy().into_owned();
        }
        Ok(())
    }

    /// The names of its files of these types.
    pub(super) fn names(&self, extensions: &[&str]) -> Result<Vec<String>, Error> {
        let name = |file: PathBuf| Some(file.strip_prefix(&self.root).ok()?.to_str()?.to_owned());
        let names = find_files(&[&self.root], extensions)?.into_iter().filter_map(name);
        Ok(names.filter(|name| self.file(name, extensions).is_ok()).take(MAX_FILES).collect())
    }

    fn referred(&self) -> MutexGuard<'_, BTreeSet<PathBuf>> {
        self.referred.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Each with its key, which the reader would take in any letter case.
fn references(scenario: &mut Value) -> impl Iterator<Item = (&String, &mut String)> {
    let is_a_reference = |key: &str| REFERENCES.iter().any(|it| key.trim().eq_ignore_ascii_case(it));
    scenario.as_object_mut().into_iter().flatten().filter_map(move |(key, value)| match value {
        Value::String(reference) if is_a_reference(key) => Some((key, reference)),
        _ => None,
    })
}

fn relative(path: &Path, folder: &Path) -> String {
    pathdiff::diff_paths(path, folder).as_deref().unwrap_or(path).to_string_lossy().into_owned()
}
