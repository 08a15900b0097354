//! Puts right what a person plainly meant in JSON: letter case, decimal commas, and other spellings of dates.
//!
//! It is done once, before the JSON is read into a type. That type's schema says what each place should hold.

use schemars::Schema;
use serde_json::{Map, Value};

use super::dates::{Calendar, Stamp};
use super::fault::{Fault, at};

/// Respells the keys, the fixed words and the numbers in `value` as `schema` has them. Users' own names and text stay.
pub(super) fn normalise(value: &mut Value, schema: &Schema) {
    normalise_as(value, schema.as_value(), schema.as_value());
}

fn normalise_as(value: &mut Value, schema: &Value, root: &Value) {
    let choices = choices(schema, root);
    let given = |keyword: &'static str| choices.iter().filter_map(move |choice| choice.get(keyword));
    match value {
        Value::Object(object) => {
            if let Some(properties) = given("properties").find_map(Value::as_object) {
                respell_keys(object, properties);
                for (key, inner) in object {
                    if let Some(schema) = properties.get(key) {
                        normalise_as(inner, schema, root);
                    }
                }
            } else if let Some(schema) = given("additionalProperties").next() {
                for inner in object.values_mut() {
                    normalise_as(inner, schema, root);
                }
            }
        }
        Value::Array(elements) => {
            let Some(schema) = given("items").next() else { return };
            for inner in elements {
                normalise_as(inner, schema, root);
            }
        }
        Value::String(text) => {
            let mut words =
                given("enum").chain(given("const")).flat_map(one_or_many).filter_map(Value::as_str);
            let allows = |kind: &str| given("type").flat_map(one_or_many).any(|it| it == kind);
            if let Some(word) = words.find(|word| is_spelling_of(text, word)) {
                word.clone_into(text);
            } else if let Some(number) = number_in(text).filter(|_| allows("number") && !allows("string")) {
                *value = number.into();
            } else if let Some(whole) =
                text.parse::<i64>().ok().filter(|_| allows("integer") && !allows("string"))
            {
                *value = whole.into();
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// `schema`, and all that it refers to or offers a choice of.
fn choices<'a>(schema: &'a Value, root: &'a Value) -> Vec<&'a Value> {
    let referred = schema["$ref"].as_str().and_then(|it| root.pointer(it.strip_prefix('#')?));
    let offered = ["anyOf", "oneOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten();
    let mut all = vec![schema];
    for inner in referred.into_iter().chain(offered) {
        all.extend(choices(inner, root));
    }
    all
}

fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// A key that is there in two spellings is left, to be refused.
fn respell_keys(object: &mut Map<String, Value>, properties: &Map<String, Value>) {
    for key in properties.keys() {
        if !object.contains_key(key)
            && let Some(given) = object.keys().find(|given| is_spelling_of(given, key)).cloned()
            && let Some(value) = object.shift_remove(&given)
        {
            object.insert(key.clone(), value);
        }
    }
}

fn is_spelling_of(text: &str, word: &str) -> bool {
    text.trim().eq_ignore_ascii_case(word)
}

/// The number in text such as `21.5`, or `21,5`, which JSON can hold in no other way.
fn number_in(text: &str) -> Option<f64> {
    let (whole, fraction) = text.split_once([',', '.']).unwrap_or((text, "0"));
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_a_number = is_digits(whole.strip_prefix('-').unwrap_or(whole)) && is_digits(fraction);
    is_a_number.then(|| format!("{whole}.{fraction}").parse().ok())?
}

/// The same JSON with `null` for what Python writes for a number that is not finite.
pub(super) fn without_nan(text: &str) -> String {
    let (mut is_in_a_string, mut mended) = (false, String::with_capacity(text.len()));
    for part in text.split_inclusive('"') {
        if is_in_a_string {
            mended += part;
        } else {
            mended += &["-Infinity", "Infinity", "NaN"]
                .iter()
                .fold(part.to_owned(), |part, word| part.replace(word, "null"));
        }
        let backslashes = part.bytes().rev().skip(1).take_while(|&byte| byte == b'\\').count();
        is_in_a_string ^= backslashes % 2 == 0;
    }
    mended
}

/// Rewrites the times in a world or a scenario as RFC 3339. Between them they must show which number is the day.
pub(super) fn standardise_times(document: &mut Value) -> Result<(), Fault> {
    let mut times = Vec::new();
    find_times(document, at![], &mut times);
    let mut calendar = Calendar::default();
    let stamps: Vec<_> =
        times.iter().map(|(_, text)| Stamp::parse(text).inspect(|&it| calendar.see(it, text))).collect();
    let first = times.first().map(|(place, _)| place.clone()).unwrap_or_default();
    calendar.settle().map_err(|cause| Fault::new(first, cause, "write the year first, as in 2026-01-25"))?;
    for ((_, text), stamp) in times.into_iter().zip(stamps) {
        if let Some(time) = stamp.and_then(|it| calendar.time(it)) {
            *text = time.to_string();
        }
    }
    Ok(())
}

fn find_times<'a>(value: &'a mut Value, place: Vec<String>, times: &mut Vec<(Vec<String>, &'a mut String)>) {
    for (key, inner) in value.as_object_mut().into_iter().flatten() {
        let deeper = |more: Vec<String>| [place.clone(), more].concat();
        match (key.to_lowercase().as_str(), inner) {
            ("time" | "start", Value::String(text)) => times.push((deeper(at![key]), text)),
            ("world", world) => find_times(world, deeper(at![key]), times),
            ("cycles", Value::Array(cycles)) => {
                for (index, it) in cycles.iter_mut().enumerate() {
                    find_times(it, deeper(at![key, index]), times);
                }
            }
            _ => {}
        }
    }
}
