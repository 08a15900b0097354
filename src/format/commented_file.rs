//! A JSON file that is changed in place, so that its comments are kept.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::{Map, Value};

use super::loose_json::as_written;
use super::rearrange::rearranged;
use super::{Document, UnsavedScenario, text, to_readable_json};
use crate::Error;

#[derive(Default)]
pub(crate) struct CommentedFile {
    /// A scenario's keys are as its schema spells them, whatever their letter case in the file.
    pub(crate) value: Value,
    text: String,
    stamp: String,
}

impl CommentedFile {
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        // Stamped first: if the file changes in between, a save then asks rather than overwrites.
        let stamp = Self::stamp_of(&text::read_bytes(path)?);
        let text = text::read_whole(path)?;
        let mut value = as_written(path, &text)?;
        UnsavedScenario::respell(&mut value);
        Ok(Self { value, text, stamp })
    }

    /// As [`UnsavedScenario::check_form`], but with the lines of the file, which is called `name`.
    pub(crate) fn check_form(&self, name: &Path) -> Result<(), Error> {
        UnsavedScenario(&self.value).check_form_of(&Document::parse(name, self.text.clone())?)
    }

    /// It changes whenever the file does.
    pub(crate) fn stamp(&self) -> &str {
        &self.stamp
    }

    pub(crate) fn stamp_of(bytes: &[u8]) -> String {
        format!("{:032x}", xxhash_rust::xxh3::xxh3_128(bytes))
    }

    /// Puts the items of the list with this `key` where they are about to be, so that their comments go with them.
    ///
    /// `places` says where each item that is to be in it stands now, unless it is new.
    pub(crate) fn rearrange(&mut self, key: &str, places: &[Option<usize>]) {
        let Ok(root) = CstRootNode::parse(&self.text, &ParseOptions::default()) else { return };
        let properties = root.object_value().map(|it| it.properties()).unwrap_or_default();
        let is_it =
            |it: &&CstObjectProp| it.decoded_name().is_some_and(|name| name.eq_ignore_ascii_case(key));
        let Some(list) = properties.iter().find(is_it).and_then(CstObjectProp::array_value) else { return };
        let is_in_order = places.iter().copied().eq((0..list.elements().len()).map(Some));
        if !is_in_order && has_comments(&list.clone().into()) {
            self.text = self.text.replacen(&list.to_string(), &rearranged(&list, places), 1);
            // The text no longer holds it.
            self.value[key] = Value::Null;
        }
    }

    /// The text of the file once it holds `value`. One with no comments is laid out afresh.
    pub(crate) fn with(&self, value: &Value) -> String {
        if *value == self.value {
            return self.text.clone();
        }
        let root = CstRootNode::parse(&self.text, &ParseOptions::default()).ok();
        let commented = root.filter(|root| has_comments(&root.clone().into()));
        let edited = commented.filter(|root| root.value().is_some_and(|node| update(&node, value)));
        edited.map_or_else(|| to_readable_json(value), |root| root.to_string())
    }
}

fn has_comments(node: &CstNode) -> bool {
    node.is_comment() || node.children().iter().any(has_comments)
}

/// Changes as little of `node` as makes it `value`. Returns false if it has to be replaced whole.
fn update(node: &CstNode, value: &Value) -> bool {
    let is_already = |node: &CstNode, value: &Value| node.to_serde_value().as_ref() == Some(value);
    match (node.as_object(), node.as_array(), value) {
        _ if is_already(node, value) => {}
        (Some(object), _, Value::Object(wanted)) => {
            respell_keys(&object, wanted);
            let unwanted = object
                .properties()
                .into_iter()
                .filter(|it| it.decoded_name().is_none_or(|key| !wanted.contains_key(&key)));
            for property in unwanted {
                property.remove();
            }
            for (key, value) in wanted {
                match object.get(key) {
                    Some(property) if property.value().is_some_and(|node| update(&node, value)) => {}
                    Some(property) => property.set_value(input(value)),
                    None => drop(object.append(key, input(value))),
                }
            }
        }
        (_, Some(array), Value::Array(wanted)) => {
            // The ends that are the same stay, so that adding or removing one cycle disturbs no other.
            let old = array.elements();
            let same = old
                .iter()
                .rev()
                .zip(wanted.iter().rev())
                .take_while(|(node, value)| is_already(node, value))
                .count();
            let (old, wanted) = (&old[..old.len() - same], &wanted[..wanted.len() - same]);
            for node in old.iter().skip(wanted.len()) {
                node.clone().remove();
            }
            for (at, value) in wanted.iter().enumerate() {
                if !old.get(at).is_some_and(|node| update(node, value)) {
                    array.insert(at, input(value));
                    if let Some(node) = old.get(at) {
                        node.clone().remove();
                    }
                }
            }
        }
        _ => return false,
    }
    true
}

/// A key that has a new letter case, or a new name in the same place, is changed where it stands, with its comments.
fn respell_keys(object: &CstObject, wanted: &Map<String, Value>) {
    for (at, property) in object.properties().into_iter().enumerate() {
        let Some(old) = property.decoded_name().filter(|old| !wanted.contains_key(old)) else { continue };
        let in_its_place = wanted.keys().nth(at).filter(|_| wanted.len() == object.properties().len());
        let new = wanted.keys().find(|new| new.eq_ignore_ascii_case(&old)).or(in_its_place);
        let new = new.filter(|new| object.get(new).is_none());
        if let Some((name, new)) = property.name().and_then(|it| it.as_string_lit()).zip(new) {
            name.set_raw_value(Value::from(new.as_str()).to_string());
        }
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(values) => CstInputValue::Array(values.iter().map(input).collect()),
        Value::Object(map) => {
            CstInputValue::Object(map.iter().map(|(key, it)| (key.clone(), input(it))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::format::loose_json::parse_loosely;

    #[test]
    fn comments_follow_what_is_moved_or_renamed_and_go_with_what_is_deleted() {
        let text = "{\n  \"a\": 1, // of a\n  \"cycles\": [\n    // of 1\n    1,\n    2, // of 2\n    // of 3\n    3\n    // last\n  ]\n}\n";
        let mut file = CommentedFile {
            value: parse_loosely(text).unwrap(),
            text: text.to_owned(),
            ..CommentedFile::default()
        };
        file.rearrange("cycles", &[Some(1), None, Some(0)]);
        assert_eq!(
            file.with(&json!({"z": 1, "cycles": [2, 4, 1]})),
            "{\n  \"z\": 1, // of a\n  \"cycles\": [\n    2, // of 2\n    4,\n    // of 1\n    1\n    // last\n  ]\n}\n"
        );
    }

    #[test]
    fn any_edit_reads_back_as_asked_and_keeps_the_comments_around_it() {
        let text = "// top\n{\n  // about\n  \"name\": \"a\",\n  \"cycles\": [\n    {\"n\": 1},\n    {\"n\": 2},\n    // last\n    {\"n\": 3},\n  ],\n}\n";
        let file = CommentedFile {
            value: parse_loosely(text).unwrap(),
            text: text.to_owned(),
            ..CommentedFile::default()
        };
        let edits = [
            json!([]),
            json!([{"n": 2}]),
            json!([{"n": 2}, {"n": 1}]),
            json!(["\"x\\", [1], {"m": {}}]),
            json!([{"n": 1}, {"n": 2}, 0, 0]),
        ];
        for mut cycles in edits {
            cycles.as_array_mut().unwrap().push(json!({"n": 3}));
            let value = json!({"name": "b", "cycles": cycles, "pass": 0.5});
            let edited = file.with(&value);
            assert_eq!(parse_loosely(&edited).unwrap(), value);
            assert!(
                ["// top", "// about", "// last"].iter().all(|comment| edited.contains(comment)),
                "{edited}"
            );
        }
    }
}
