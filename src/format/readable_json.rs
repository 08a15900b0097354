//! Writes JSON for people to read and edit.

use serde::Serialize;
use serde_json::Value;

/// JSON as a person would lay it out: whatever fits on a line stays on one.
pub(crate) fn to_readable_json(value: &impl Serialize) -> String {
    const WIDTH: usize = 120;
    fn lay_out(value: &Value, indent: usize, is_flat: bool) -> String {
        let parts = |is_flat| -> Vec<String> {
            match value {
                Value::Object(map) => map
                    .iter()
                    .map(|(key, it)| format!("{}: {}", Value::from(&**key), lay_out(it, indent + 2, is_flat)))
                    .collect(),
                _ => value
                    .as_array()
                    .into_iter()
                    .flatten()
                    .map(|it| lay_out(it, indent + 2, is_flat))
                    .collect(),
            }
        };
        let (open, close) = match value {
            Value::Object(_) => ('{', '}'),
            Value::Array(_) => ('[', ']'),
            scalar => return scalar.to_string(),
        };
        let flat = format!("{open}{}{close}", parts(true).join(", "));
        if is_flat || indent > 0 && indent + flat.len() <= WIDTH {
            return flat;
        }
        let pad = " ".repeat(indent);
        format!("{open}\n{pad}  {}\n{pad}{close}", parts(false).join(&format!(",\n{pad}  ")))
    }
    lay_out(&serde_json::to_value(value).unwrap_or_default(), 0, false) + "\n"
}
