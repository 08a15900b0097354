//! Reads text as people save it: with a byte-order mark, in UTF-16, with any line ending.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Error, Problem};

const MAX_DOCUMENT_BYTES: u64 = 16 << 20;
pub(super) const NOT_UNICODE: (&str, &str) = ("this is not Unicode text", "save the file as UTF-8");

pub(crate) fn read_whole(path: &Path) -> Result<String, Error> {
    let mut bytes = Vec::new();
    decoded(path)?
        .take(MAX_DOCUMENT_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| unreadable(path, &error))?;
    if bytes.len() as u64 > MAX_DOCUMENT_BYTES {
        let cause = format!("the file is over the limit of {} MiB", MAX_DOCUMENT_BYTES >> 20);
        return Err(Problem::new(path, None, cause, "split it, or put long runs of cycles in a trace").into());
    }
    let text = String::from_utf8(bytes).map_err(|error| {
        let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
        Problem::new(path, Some(line), NOT_UNICODE.0, NOT_UNICODE.1)
    })?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// A document's bytes, as they are in its file.
pub(super) fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(2 * MAX_DOCUMENT_BYTES).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|error| unreadable(path, &error))
}

/// The text of a file, as UTF-8.
pub(crate) fn decoded(path: &Path) -> Result<impl Read + Send + use<>, Error> {
    File::open(path).and_then(decode).map_err(|error| unreadable(path, &error))
}

pub(super) fn decode<R: Read>(source: R) -> io::Result<impl Read + use<R>> {
    let mut source = BufReader::new(source);
    // Without a byte-order mark, UTF-16 shows by the zero beside its first letter.
    let encoding = match source.fill_buf()? {
        [1..0x80, 0, ..] => Some(encoding_rs::UTF_16LE),
        [0, 1..0x80, ..] => Some(encoding_rs::UTF_16BE),
        _ => None,
    };
    Ok(DecodeReaderBytesBuilder::new().encoding(encoding).utf8_passthru(true).strip_bom(true).build(source))
}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Error {
    let (cause, remedy) = match error.kind() {
        io::ErrorKind::NotFound => ("there is no such file".to_owned(), similar_file(path)),
        io::ErrorKind::IsADirectory => ("this is a folder".to_owned(), "name a file in it".to_owned()),
        _ => (format!("the file cannot be read: {error}"), "check its permissions".to_owned()),
    };
    Problem::new(path, None, cause, remedy).into()
}

fn similar_file(path: &Path) -> String {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten().take(1_000);
    let names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    let wanted = path.file_name().unwrap_or_default().to_string_lossy();
    let nearest = crate::words::closest(&wanted, names.iter().map(String::as_str));
    let is_a_starter =
        ["worlds", "scenarios"].iter().any(|it| path.starts_with(it) && !Path::new(it).exists());
    let otherwise = if is_a_starter { "`dollhouse init` writes the starter files" } else { "check the path" };
    nearest.map_or(otherwise.to_owned(), |name| {
        format!("did you mean `{}`?", path.with_file_name(name).display())
    })
}
