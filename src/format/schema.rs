//! JSON Schemas made from the types, so that editors can complete and check these files.

use std::borrow::Cow;

use schemars::{JsonSchema, SchemaGenerator, json_schema, schema_for};

use super::scenario::ScenarioFile;
use super::timeline::TimelineFile;
use super::trace::Line;
use crate::assembly::{Context, Name, Time, Value};
use crate::sim::World;
use crate::words::words;

words! {
    pub(crate) enum Schema {
        Scenario,
        Timeline,
        World,
        Trace,
    }
}

impl Schema {
    pub(crate) fn json(self) -> serde_json::Value {
        match self {
            Self::Scenario => schema_for!(ScenarioFile),
            Self::Timeline => schema_for!(TimelineFile),
            Self::World => schema_for!(World),
            Self::Trace => schema_for!(Line),
        }
        .to_value()
    }
}

/// Gives a type with hand-written serde its schema.
macro_rules! described {
    ($type:ty, $($schema:tt)+) => {
        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }
            fn inline_schema() -> bool {
                true
            }
            fn json_schema(_: &mut SchemaGenerator) -> schemars::Schema {
                json_schema!($($schema)+)
            }
        }
    };
}

described!(Name, {"type": "string"});
described!(Time, {"type": "string", "examples": ["2026-01-05T07:10:00+01:00"]});
described!(Value, {"type": ["string", "number", "boolean", "null"]});
described!(Context, {"type": "object", "additionalProperties": {"type": ["string", "number", "boolean", "null"]}});
