//! The terminal: printing, and the files that a command writes.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::format::CommentedFile;
use crate::logs::database_in;
use crate::suite::Counterexample;
use crate::{Error, host};

/// Prints on standard output. A reader that has gone away, such as `head`, is no error.
pub(super) fn print(lines: &[String]) -> Result<(), Error> {
    let mut out = io::stdout().lock();
    match lines.iter().try_for_each(|line| writeln!(out, "{line}")).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::System("write the result".to_owned(), error))
        }
        _ => Ok(()),
    }
}

/// Prints on standard error, where a failure to print has nowhere to be reported.
pub(super) fn note(message: impl std::fmt::Display) {
    match host::current() {
        Some(host) => host.note(&message.to_string()),
        None => drop(writeln!(io::stderr(), "{message}")),
    }
}

pub(super) fn warn(message: impl std::fmt::Display) {
    note(format!("{} {message}", console::style("warning:").for_stderr().yellow().bold()));
}

/// Checks before a long job that its results can be written and will lose nothing. It touches no file.
pub(super) fn check_outputs<'a>(
    outputs: impl IntoIterator<Item = &'a Option<PathBuf>>,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<(), Error> {
    let outputs: Vec<&Path> = outputs.into_iter().filter_map(Option::as_deref).collect();
    let inputs: Vec<&Path> = inputs.into_iter().collect();
    for (at, &path) in outputs.iter().enumerate() {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let cause = match folder {
            _ if path == Path::new("-") => "is not a file here; for standard output give /dev/stdout",
            _ if path.is_dir() => "is a folder; name a file",
            Some(folder) if !folder.is_dir() => "is in a folder that does not exist; name one that does",
            _ if outputs[..at].contains(&path) => "is named for two outputs; give each its own",
            _ if inputs.iter().any(|input| is_same_input(input, path)) => {
                "is the input, and would be lost; write to another file"
            }
            _ if is_worth_keeping(path) => {
                "holds a world, a scenario, a library or a run's inputs, which would be lost; remove it, or write to another file"
            }
            _ => continue,
        };
        return Err(Error::Usage(format!("{} {cause}", path.display())));
    }
    Ok(())
}

/// An `input` of `-` is whichever file standard input has been redirected from.
fn is_same_input(input: &Path, output: &Path) -> bool {
    // Opening a pipe to identify it would block.
    let open_input =
        || if input == Path::new("-") { Handle::stdin() } else { Handle::from_path(database_in(input)) };
    let is_pipe = input.exists() && !database_in(input).is_file();
    output.is_file()
        && !is_pipe
        && open_input().is_ok_and(|input| Handle::from_path(output).is_ok_and(|it| it == input))
}

/// What `falsify` found is no loss, since it can be found again.
fn is_worth_keeping(path: &Path) -> bool {
    let Some(file) = path.is_file().then(|| CommentedFile::read(path).ok()).flatten() else { return false };
    let was_found = file.value["name"].as_str().is_some_and(|name| name.starts_with(Counterexample::TITLE));
    // A result has a number of `cycles`.
    let is_content = |value: &serde_json::Value| !value.is_null() && !value.is_number();
    !was_found
        && ["cycles", "components", "world", "rooms", "population", "program"]
            .iter()
            .any(|&key| is_content(&file.value[key]))
}

pub(super) fn write_file(path: &Path, text: &str) -> Result<(), Error> {
    std::fs::write(path, text).map_err(Error::file("write", path))
}
