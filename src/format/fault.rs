//! Something wrong at a place in a JSON value, in words that a user can act on.

use serde_path_to_error::Segment;

use crate::words::did_you_mean;

/// Something wrong at a place in a document, given as keys and indices from the top.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    pub(crate) at: Vec<String>,
    pub(crate) cause: String,
    pub(crate) remedy: String,
}

/// Writes a place in a document, as in `at!["cycles", 3, "ideal"]`.
macro_rules! at {
    ($($step:expr),*) => { Vec::<String>::from([$($step.to_string()),*]) };
}
pub(super) use at;

impl Fault {
    pub(crate) fn new(at: Vec<String>, cause: impl ToString, remedy: impl ToString) -> Self {
        Self { at, cause: cause.to_string(), remedy: remedy.to_string() }
    }

    /// `word` is not one of the `known` names for this sort of `thing`.
    pub(super) fn unknown<'a>(
        at: Vec<String>,
        thing: &str,
        word: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        Self::new(at, format!("there is no {thing} `{word}`"), did_you_mean(word, known))
    }

    /// Why a value could not be read into a type.
    pub(crate) fn of(failure: &serde_path_to_error::Error<serde_json::Error>) -> Self {
        let step = |segment: &Segment| match segment {
            Segment::Seq { index } => index.to_string(),
            Segment::Map { key } => key.clone(),
            other => other.to_string(),
        };
        let (cause, remedy) = reword(failure.inner());
        let is_named = cause.starts_with("there is no key") || failure.path().iter().len() == 0;
        let cause = if is_named { cause } else { format!("in `{}`: {cause}", failure.path()) };
        Self::new(failure.path().iter().map(step).collect(), cause, remedy)
    }

    /// The same fault, in a part of a document that stands at `outer`.
    pub(super) fn within(mut self, outer: Vec<String>) -> Self {
        self.at.splice(..0, outer);
        self
    }
}

/// Turns one of serde's messages into a cause and a remedy.
pub(super) fn reword(error: &serde_json::Error) -> (String, String) {
    let message = error.to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    let plain = |text: &str| {
        let words =
            [("a sequence", "a list"), ("sequence", "a list"), ("a map", "an object"), ("f64", "a number")];
        let text = words.iter().fold(text.to_owned(), |text, (jargon, word)| text.replace(jargon, word));
        match text.split_once("expected ") {
            Some((before, wanted)) if wanted.starts_with("struct") => format!("{before}expected an object"),
            Some((before, "u32" | "u64" | "usize")) => format!("{before}expected a whole number from 0"),
            _ => text,
        }
    };
    match quoted[..] {
        [word, ref known @ ..] if message.starts_with("unknown ") => {
            let thing = if message.starts_with("unknown field") { "key" } else { "choice" };
            (format!("there is no {thing} `{word}`"), did_you_mean(word, known.iter().copied()))
        }
        [key] if message.starts_with("missing field") => {
            (format!("`{key}` is missing"), format!("add `\"{key}\": ...`"))
        }
        _ => (
            format!("{:.300}", plain(message)),
            "correct it; `dollhouse schema` describes each key".to_owned(),
        ),
    }
}
