//! The faults of a world's own context fields.

use super::{Check, stray_keys};
use crate::assembly::{Name, Value};
use crate::format::fault::at;
use crate::sim::{Field, FieldKind, OwnField};

const MAX_VALUES: usize = 256;
/// Numbers, and the widths of their ranges, stay far from where rounding would swallow a reading.
const LARGEST_NUMBER: f64 = 1e12;
const NARROWEST_RANGE: f64 = 1e-9;

impl Check<'_> {
    pub(super) fn fields(&mut self) {
        let world = self.world;
        for (&name, field) in &world.fields {
            let place = at!["fields", name.as_str()];
            let mut built_in = world.conditions().filter(|(_, field)| !matches!(field, Field::Own(_)));
            if let Some((taken, _)) =
                built_in.find(|(it, _)| it.as_str().eq_ignore_ascii_case(name.as_str().trim()))
            {
                self.fault(
                    place.clone(),
                    format!("every home has `{taken}` already"),
                    "give this field another name",
                );
            }
            let sort = format!("{}` with the rhythm `{}", field.kind, field.rhythm());
            self.faults
                .extend(stray_keys(field, &field.keys(), &sort).map(|fault| fault.within(place.clone())));
            self.field_values(&place, name, field);
            self.within(&place, "days", field.days, 0.001..=3_650.0);
            self.within(&place, "peak", field.peak, 0.0..=24.0);
            let rooms = [place, at!["rooms"]].concat();
            if field.rooms.as_ref().is_some_and(Vec::is_empty) {
                self.fault(
                    rooms.clone(),
                    format!("`{name}` is known in no room"),
                    "list some, or leave `rooms` out",
                );
            }
            // What a drawn home has is not known yet.
            for &room in field.rooms.iter().flatten().filter(|_| world.population.is_none()) {
                self.known(rooms.clone(), "room", room, world.rooms.keys().copied());
            }
        }
    }

    fn field_values(&mut self, place: &[String], name: Name, field: &OwnField) {
        let are_all = |fits: fn(&Value) -> bool| {
            field
                .values
                .as_ref()
                .is_some_and(|it| (2..=MAX_VALUES).contains(&it.len()) && it.iter().all(fits))
        };
        let is_a_range = |[least, most]: [f64; 2]| {
            most - least >= NARROWEST_RANGE && least.abs().max(most.abs()) <= LARGEST_NUMBER
        };
        let (key, remedy) = match field.kind {
            FieldKind::Number if !field.range.is_some_and(is_a_range) => (
                "range",
                format!("give the least and then the most, as in [30, 70], within ±{LARGEST_NUMBER:e}"),
            ),
            FieldKind::Code if !are_all(|it| matches!(it, Value::Number(_))) => {
                ("values", format!("list 2 to {MAX_VALUES} numbers, without quotes"))
            }
            FieldKind::Word if !are_all(|it| matches!(it, Value::Text(_))) => {
                ("values", format!("list 2 to {MAX_VALUES} words, in quotes"))
            }
            _ => return,
        };
        let is_given = if key == "range" { field.range.is_some() } else { field.values.is_some() };
        let cause =
            format!("the {} `{name}` has {} `{key}`", field.kind, if is_given { "a wrong" } else { "no" });
        self.fault([place.to_vec(), at![key]].concat(), cause, remedy);
    }
}
