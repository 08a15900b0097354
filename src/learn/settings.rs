//! A learner's settings, as given on the command line or in a scenario.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::LearnerError;
use crate::words::did_you_mean;

/// Values by name. What they mean is up to the learner.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Settings(BTreeMap<String, Value>);

/// One numeric setting of a built-in learner: its name, default and allowed range.
pub(super) type NumericSetting = (&'static str, f64, RangeInclusive<f64>);

impl Settings {
    /// The value of `key`, if it was set.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(key)
    }

    /// Sets one value from `key=value`. The value is JSON if it reads as JSON, and text otherwise.
    pub(crate) fn assign(&mut self, assignment: &str) -> Result<(), String> {
        let Some((key, text)) = assignment.split_once('=').filter(|(key, _)| !key.trim().is_empty()) else {
            return Err(format!("setting `{assignment}` has no name and value; write it as key=value"));
        };
        let value = serde_json::from_str(text).unwrap_or_else(|_| text.trim().into());
        self.0.insert(key.trim().to_owned(), value);
        Ok(())
    }

    /// These settings, overridden by `changes`.
    pub(crate) fn with(&self, changes: &Self) -> Self {
        Self(self.0.iter().chain(&changes.0).map(|(key, value)| (key.clone(), value.clone())).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each setting as `key=value`.
    pub(crate) fn assignments(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(key, value)| format!("{key}={value}"))
    }

    /// The value of each `known` setting, refusing settings that are unknown or out of range.
    pub(super) fn read<const N: usize>(&self, known: [NumericSetting; N]) -> Result<[f64; N], LearnerError> {
        let mut values = known.each_ref().map(|it| it.1);
        for (key, value) in &self.0 {
            let Some(at) = known.iter().position(|it| it.0 == key) else {
                let names = known.iter().map(|it| it.0);
                let remedy = if N == 0 { "it takes none".to_owned() } else { did_you_mean(key, names) };
                return Err(LearnerError::new(format!("it has no setting `{key}`; {remedy}")));
            };
            let range = &known[at].2;
            values[at] = value.as_f64().filter(|number| range.contains(number)).ok_or_else(|| {
                let (low, high) = (range.start(), range.end());
                LearnerError::new(format!("setting `{key}` is {value}; give a number from {low} to {high}"))
            })?;
        }
        Ok(values)
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.assignments().collect::<Vec<_>>().join(","))
    }
}

/// Splits `text` at the commas that are outside JSON arrays, objects and strings.
pub(crate) fn split_values(text: &str) -> Vec<&str> {
    let (mut depth, mut is_in_string, mut is_escaped) = (0_usize, false, false);
    let is_separator = |character| {
        match character {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = is_in_string,
            '"' => is_in_string ^= true,
            '[' | '{' if !is_in_string => depth += 1,
            ']' | '}' if !is_in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        character == ',' && depth == 0 && !is_in_string
    };
    text.split(is_separator).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_inside_a_value_do_not_split_it() {
        let values = ["[64, 32]", r#"{"a": [1, 2], "b": "]"}"#, r#""x,\",y""#, "plain", "0.5"];
        assert_eq!(split_values(&values.join(",")), values);
    }
}
