//! The faults of a written taste.

use super::Check;
use crate::assembly::{Name, Time, Value};
use crate::format::fault::{Fault, at};
use crate::sim::{Activity, Bounds, Condition, Field, SensorField, WrittenTaste};
use crate::words::Word;

impl Check<'_> {
    pub(super) fn taste(&mut self, place: &[String], taste: &WrittenTaste) {
        for (&name, &condition) in &taste.when {
            let place = [place.to_vec(), at!["when", name.as_str()]].concat();
            match self.world.field(name) {
                Some(field) => self.condition(place, name, field, condition),
                None => self.known(place, "condition", name, self.world.conditions().map(|(name, _)| name)),
            }
        }
        for (index, want) in taste.wants.iter().enumerate() {
            let place = [place.to_vec(), at!["wants", index]].concat();
            let Some((from, to)) = WrittenTaste::ends(want) else {
                self.fault(
                    place,
                    format!("`{want:.80}` is not a link"),
                    "write it as \"requirer -> provider\"",
                );
                continue;
            };
            let devices = self.devices();
            let kind = |end: &str| {
                devices
                    .iter()
                    .find(|(name, _)| name.as_str() == end)
                    .map(|&(_, kind)| kind.and_then(|it| self.world.kind(it)))
            };
            match (kind(from), kind(to)) {
                (Some(Some(a)), Some(Some(b)))
                    if !a.requires.iter().any(|service| b.provides.contains(service)) =>
                {
                    self.fault(
                        place,
                        format!("`{to}` provides nothing that `{from}` requires"),
                        "a link goes from requirer to provider",
                    );
                }
                (Some(_), Some(_)) => {}
                (found, _) => {
                    let unknown = if found.is_none() { from } else { to };
                    self.faults.push(Fault::unknown(
                        place,
                        "device",
                        unknown,
                        devices.iter().map(|(name, _)| name.as_str()),
                    ));
                }
            }
        }
    }

    /// A condition that can never hold would leave its taste unused, with nothing to show for it.
    fn condition(&mut self, place: Vec<String>, name: Name, field: Field, condition: Condition) {
        match (self.values_of(field), condition) {
            (None, Condition::Within(Bounds { at_least, at_most })) => {
                let [least, most] = match field {
                    Field::Own(at) => self.world.fields[at].range.unwrap_or_default(),
                    Field::Hour => [0.0, 24.0],
                    Field::BuiltIn(_) => [f64::MIN, f64::MAX],
                };
                if at_least.unwrap_or(least).max(least) > at_most.unwrap_or(most).min(most) {
                    self.fault(
                        place,
                        format!("`{name}` is never in this range"),
                        "keep `at_least` below `at_most`, and within what the field can be; hours across midnight take two tastes",
                    );
                }
            }
            (None, Condition::Is(_)) => self.fault(
                place,
                format!("`{name}` is a quantity, and so is hardly ever just one value"),
                r#"give a range, such as {"at_least": 18, "at_most": 21}"#,
            ),
            (Some(values), Condition::Is(value)) if values.contains(&value) => {}
            (Some(values), Condition::Is(Value::Text(word)))
                if matches!(values[..], [] | [Value::Text(_), ..]) =>
            {
                let words: Vec<String> = values.iter().map(Value::to_string).collect();
                self.faults.push(Fault::unknown(
                    place,
                    name.as_str(),
                    word.as_str(),
                    words.iter().map(String::as_str),
                ));
            }
            (Some(values), _) => {
                let values: Vec<String> = values.iter().map(|it| serde_json::json!(it).to_string()).collect();
                self.fault(
                    place,
                    format!("`{name}` is never {}", serde_json::json!(condition)),
                    format!("give one of {}", values.join(", ")),
                );
            }
        }
    }

    /// All that `field` can be, unless it is a quantity.
    fn values_of(&self, field: Field) -> Option<Vec<Value>> {
        let word = |word: &str| Value::Text(word.into());
        let flags = || vec![Value::Flag(true), Value::Flag(false)];
        match field {
            Field::BuiltIn(SensorField::Room) => {
                Some(self.world.rooms.keys().copied().map(Value::Text).collect())
            }
            Field::BuiltIn(SensorField::Activity) => {
                Some(Activity::ALL.iter().map(|it| word(it.as_str())).collect())
            }
            Field::BuiltIn(SensorField::Part) => Some(Time::PARTS.map(word).to_vec()),
            Field::BuiltIn(SensorField::Weekend) => Some(flags()),
            Field::BuiltIn(SensorField::Daylight | SensorField::Temperature | SensorField::Noise)
            | Field::Hour => None,
            Field::Own(at) if self.world.fields[at].range.is_some() => None,
            Field::Own(at) => Some(self.world.fields[at].values.clone().unwrap_or_else(flags)),
        }
    }
}
