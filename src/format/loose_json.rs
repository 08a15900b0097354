//! JSON as people write it, with comments and trailing commas, within limits of size and depth.

use std::path::Path;

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde_json::Value;

use crate::Problem;

const MAX_DEPTH: usize = 32;
const MAX_VALUES: usize = 1_000_000;

/// The value of a file's text, with nothing put right.
pub(super) fn as_written(path: &Path, text: &str) -> Result<Value, Problem> {
    parse_loosely(text)
        .map_err(|(offset, cause, remedy)| Problem::new(path, Some(line_at(text, offset)), cause, remedy))
}

/// Parses JSON that may have comments and trailing commas. An error has an offset, a cause and a remedy.
pub(super) fn parse_loosely(text: &str) -> Result<Value, (usize, String, String)> {
    let remedy =
        || "a file holds one JSON object; a trace, which has one on each line, is for `replay`".to_owned();
    // Counted before parsing, since a value takes a hundred times the room of its shortest text.
    if let Some(offset) = memchr::memchr3_iter(b',', b'[', b'{', text.as_bytes()).nth(MAX_VALUES) {
        return Err((
            offset,
            format!("there are more than {MAX_VALUES} values"),
            "put long runs of cycles in a trace".to_owned(),
        ));
    }
    let root = syntax_tree(text)?.ok_or_else(|| (0, "the file is empty".to_owned(), remedy()))?;
    if root.as_object().is_none() {
        return Err((root.start(), "this is not a JSON object".to_owned(), "begin it with `{`".to_owned()));
    }
    inspect(&root, 0)?;
    let mut value = root.into();
    make_whole(&mut value);
    Ok(value)
}

/// Some programs write every number with a point, so 30.0 must do where a whole number is wanted.
fn make_whole(value: &mut Value) {
    match value {
        Value::Array(values) => {
            for it in values.iter_mut() {
                make_whole(it);
            }
        }
        Value::Object(map) => {
            for it in map.values_mut() {
                make_whole(it);
            }
        }
        _ => {
            let whole = value.as_f64().filter(|it| value.is_f64() && it.fract() == 0.0 && it.abs() < 1e15);
            if let Some(it) = whole {
                *value = (it as i64).into();
            }
        }
    }
}

pub(super) fn syntax_tree(text: &str) -> Result<Option<ast::Value<'_>>, (usize, String, String)> {
    // A missing comma could join two names unseen, so it stays an error.
    let options = ParseOptions {
        allow_missing_commas: false,
        allow_hexadecimal_numbers: false,
        ..ParseOptions::default()
    };
    jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options).map(|parsed| parsed.value).map_err(
        |error| {
            let remedy = match error.kind() {
                jsonc_parser::errors::ParseErrorKind::MultipleRootJsonValues => {
                    "a trace, with one object on each line, is for `replay`"
                }
                _ if has_a_decimal_comma(text, error.range().start) => {
                    "write decimals with a point, as in 0.8"
                }
                _ if text.contains(['“', '”']) => "use straight quotes, not curly ones",
                _ => "look for a missing comma, quote or bracket here or just before",
            };
            (
                error.range().start,
                format!("this is not valid JSON: {}", error.kind().to_string().to_lowercase()),
                remedy.to_owned(),
            )
        },
    )
}

/// Whether a digit, a comma and a digit stand in a row just before `offset`, or across it.
fn has_a_decimal_comma(text: &str, offset: usize) -> bool {
    let around = &text.as_bytes()[offset.saturating_sub(12)..text.len().min(offset + 1)];
    around.windows(3).any(|it| matches!(it, [b'0'..=b'9', b',', b'0'..=b'9']))
}

/// Refuses what a plain conversion would lose without a word: a key given twice, or an impossible number.
fn inspect(value: &ast::Value, depth: usize) -> Result<(), (usize, String, String)> {
    if depth > MAX_DEPTH {
        return Err((
            value.start(),
            format!("values are nested more than {MAX_DEPTH} deep"),
            "flatten them".to_owned(),
        ));
    }
    match value {
        ast::Value::Array(array) => array.elements.iter().try_for_each(|element| inspect(element, depth + 1)),
        ast::Value::Object(object) => {
            let mut seen = std::collections::BTreeSet::new();
            object.properties.iter().try_for_each(|property| match property.name.as_str() {
                key if seen.insert(key) => inspect(&property.value, depth + 1),
                key => Err((
                    property.start(),
                    format!("`{key:.80}` is given twice"),
                    "remove or rename one".to_owned(),
                )),
            })
        }
        ast::Value::NumberLit(number) if !number.value.parse().is_ok_and(f64::is_finite) => Err((
            value.start(),
            format!("{:.40} is not a finite number", number.value),
            "use null for no value".to_owned(),
        )),
        _ => Ok(()),
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}
