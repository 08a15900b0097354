//! Finds the files that a user means, in folders that hold others too.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::read_whole;
use crate::Error;

/// The file that marks a run directory. Of its contents, only the snapshots are anyone's input.
pub(crate) const RUN_LOCK: &str = "dollhouse.lock";

/// The files that `paths` name, and those with one of these `extensions` in the folders that they
/// name, in alphabetical order. Libraries, schemas, dashboards and hidden files in folders are passed over.
pub(crate) fn find_files(paths: &[impl AsRef<Path>], extensions: &[&str]) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        if !path.is_dir() {
            files.push(path.to_owned());
            continue;
        }
        let is_shown = |entry: &walkdir::DirEntry| {
            let is_a_run = entry.file_type().is_dir() && entry.path().join(RUN_LOCK).exists();
            (entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."))
                && (!is_a_run || extensions.contains(&"snapshot"))
        };
        for entry in walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_shown) {
            let file = entry.map_err(|error| Error::file("list", path)(error.into()))?.into_path();
            if file.is_file() && has_extension(&file, extensions) && !is_passed_over(&file) {
                files.push(file);
            }
        }
    }
    Ok(files)
}

/// Whether it is a library, a schema or a dashboard, which may lie among scenarios.
pub(crate) fn is_passed_over(file: &Path) -> bool {
    let is_support = |stem| has_extension(Path::new(stem), &["library", "schema"]);
    file.file_stem().is_some_and(is_support) || is_a_dashboard(file)
}

/// Grafana's, such as those that `init` writes.
fn is_a_dashboard(file: &Path) -> bool {
    #[derive(Deserialize)]
    struct Keys {
        panels: Option<IgnoredAny>,
        #[serde(rename = "schemaVersion")]
        schema_version: Option<IgnoredAny>,
    }
    let keys = || serde_json::from_str::<Keys>(&read_whole(file).ok()?).ok();
    has_extension(file, &["json"])
        && keys().is_some_and(|it| it.panels.is_some() && it.schema_version.is_some())
}

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}
