//! A world as its file describes it: a home and its residents, or a population to draw homes from.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ambient::Climate;
use super::event::WorldEvent;
use super::facts::{Condition, Field, SensorField};
use super::own_field::{FieldKind, OwnField};
use super::population::Population;
use super::sensor::ReadingsSpec;
use super::traits::{ChoicesSpec, MannerSpec, Reactions, ReactionsSpec, Traits};
use crate::assembly::{Component, Declaration, Groups, Limit, Name, Time};
use crate::words::{Word, words};

/// Kinds of device by name.
pub(crate) type Catalogue = IndexMap<Name, DeviceKind>;

static BUILT_IN: LazyLock<Catalogue> = LazyLock::new(|| {
    serde_json::from_str(include_str!("catalogue.json")).expect("the built-in catalogue is valid")
});

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct World {
    /// Where an editor finds the schema.
    #[serde(rename = "$schema", skip_serializing)]
    pub(crate) schema: Option<String>,
    pub(crate) version: Option<u32>,
    pub(crate) name: Option<Name>,
    /// The first day, with the home's offset.
    pub(crate) start: Option<Time>,
    /// Kinds of device beyond, or in place of, the built-in ones.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) catalogue: Catalogue,
    /// Context fields beyond the built-in ones.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) fields: IndexMap<Name, OwnField>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) weather: Climate,
    pub(crate) readings: Option<ReadingsSpec>,
    pub(crate) population: Option<Population>,
    pub(crate) rooms: IndexMap<Name, RoomSpec>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) everyone: Traits,
    pub(crate) residents: IndexMap<Name, ResidentSpec>,
    /// How drawn tastes are made.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) tastes: TasteMix,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) limits: Vec<Limit>,
    /// What happens from time to time.
    pub(crate) life: Vec<WorldEvent>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct DeviceKind {
    pub(crate) provides: Vec<Name>,
    pub(crate) requires: Vec<Name>,
    pub(crate) capacity: BTreeMap<Name, u32>,
    /// It can run flat.
    pub(crate) battery: bool,
    /// People carry it from room to room.
    pub(crate) portable: bool,
    /// Where one may be bought for, or drawn.
    pub(crate) rooms: Vec<RoomKind>,
}

words! {
    pub(crate) enum RoomKind {
        Hall,
        Living,
        Kitchen,
        Dining,
        Bedroom,
        Bathroom,
        Study,
        Utility,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RoomSpec {
    pub(crate) kind: RoomKind,
    /// A door leads both ways, and need be listed on one side only.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) doors: Vec<Name>,
    /// Each device's kind, by its name.
    #[serde(default)]
    pub(crate) devices: IndexMap<Name, Name>,
}

words! {
    /// The shape of a resident's weekdays.
    #[derive(Default)]
    pub(crate) enum Routine {
        #[default]
        Worker,
        Pupil,
        Remote,
        LateShift,
        AtHome,
    }
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ResidentSpec {
    pub(crate) routine: Routine,
    pub(crate) bedroom: Option<Name>,
    pub(crate) groups: Groups,
    /// The kinds of the devices that go wherever they go, by name.
    pub(crate) carries: IndexMap<Name, Name>,
    pub(crate) choices: Option<ChoicesSpec>,
    pub(crate) feedback: Option<MannerSpec>,
    pub(crate) reactions: Option<ReactionsSpec>,
    /// How often they ask, as a multiple of the usual 25 or so times a day.
    pub(crate) usage: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) tastes: Vec<WrittenTaste>,
}

/// A taste written by hand. It overrides the drawn ones wherever it applies and can be built.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct WrittenTaste {
    /// The values or ranges of the fields, or of the `hour`, that it is for.
    #[serde(default)]
    pub(crate) when: IndexMap<Name, Condition>,
    /// Links, as `requirer -> provider`.
    pub(crate) wants: Vec<String>,
}

/// The share of a resident's choices that depend on each thing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TasteMix {
    /// The activity, the part of the day or the kind of day.
    pub(crate) context: f64,
    /// Daylight, temperature or noise.
    pub(crate) ambient: f64,
    pub(crate) seasonal: f64,
    /// The link chosen before.
    pub(crate) coupled: f64,
    /// One of the world's own fields, if it has any.
    pub(crate) fields: f64,
}

impl World {
    /// Gives every resident and guest those `traits` that are set, in place of their own.
    pub(crate) fn give_everyone(&mut self, traits: Traits) {
        self.everyone = traits.or(self.everyone);
        for resident in self.residents.values_mut() {
            let Traits { choices, feedback, reactions, usage } = traits.or(resident.traits());
            *resident = ResidentSpec { choices, feedback, reactions, usage, ..resident.clone() };
        }
    }

    /// The kind of device with this name: the world's own, or else the built-in one.
    pub(crate) fn kind(&self, name: Name) -> Option<&DeviceKind> {
        self.catalogue.get(&name).or_else(|| BUILT_IN.get(&name))
    }

    pub(crate) fn kinds(&self) -> impl Iterator<Item = (Name, &DeviceKind)> {
        let built_in = BUILT_IN.iter().filter(|(name, _)| !self.catalogue.contains_key(*name));
        built_in.chain(&self.catalogue).map(|(&name, kind)| (name, kind))
    }

    /// Every device's name and kind, carried ones too.
    pub(crate) fn devices(&self) -> impl Iterator<Item = (Name, Name)> {
        let carried = self.residents.values().flat_map(|resident| &resident.carries);
        self.rooms.values().flat_map(|room| &room.devices).chain(carried).map(|(&name, &kind)| (name, kind))
    }

    /// The rooms that a door leads to from room number `at`.
    pub(crate) fn neighbours(&self, at: usize) -> Vec<usize> {
        let Some((name, room)) = self.rooms.get_index(at) else { return Vec::new() };
        let is_next_door = |(other, spec): (&Name, &RoomSpec)| {
            other != name && (room.doors.contains(other) || spec.doors.contains(name))
        };
        self.rooms.iter().enumerate().filter(|&(_, room)| is_next_door(room)).map(|(at, _)| at).collect()
    }

    /// The fields of a context, the built-in ones first.
    pub(crate) fn sensed_fields(&self) -> impl Iterator<Item = (Name, Field)> {
        let built_in =
            SensorField::ALL.iter().map(|&field| (Name::new(field.as_str()), Field::BuiltIn(field)));
        built_in.chain(self.fields.keys().enumerate().map(|(at, &name)| (name, Field::Own(at))))
    }

    /// All that a written taste can depend on.
    pub(crate) fn conditions(&self) -> impl Iterator<Item = (Name, Field)> {
        self.sensed_fields().chain([(Name::new(Field::HOUR), Field::Hour)])
    }

    pub(crate) fn field(&self, name: Name) -> Option<Field> {
        self.conditions().find(|&(known, _)| known == name).map(|(_, field)| field)
    }

    pub(crate) fn is_a_number(&self, field: Field) -> bool {
        match field {
            Field::BuiltIn(field) => SensorField::QUANTITIES.contains(&field),
            Field::Hour => true,
            Field::Own(at) => matches!(self.fields[at].kind, FieldKind::Number | FieldKind::Code),
        }
    }

    /// Every way of reacting that someone who lives here may have.
    pub(crate) fn reactions(&self) -> impl Iterator<Item = Reactions> {
        let drawn = self.population.iter().flat_map(|population| &population.reactions).copied();
        let given = self.residents.values().map(|it| it.reactions).chain([self.everyone.reactions]).flatten();
        given.chain(drawn).map(ReactionsSpec::get)
    }

    pub(crate) fn first_day(&self) -> Time {
        self.start.unwrap_or_else(|| "2026-01-05T00:00:00Z".parse().expect("this is a time")).midnight()
    }
}

impl DeviceKind {
    pub(crate) fn component(&self, name: Name, kind: Name) -> Component {
        let (provides, requires, capacity) =
            (self.provides.clone(), self.requires.clone(), self.capacity.clone());
        Component {
            name,
            declaration: Declaration { kind: Some(kind), provides, requires, capacity, replaces: None },
        }
    }
}

impl ResidentSpec {
    /// Those that are their own.
    pub(crate) fn traits(&self) -> Traits {
        Traits {
            choices: self.choices,
            feedback: self.feedback,
            reactions: self.reactions,
            usage: self.usage,
        }
    }
}

impl WrittenTaste {
    /// The names at the two ends of each link that is spelled with an arrow.
    pub(crate) fn ends(want: &str) -> Option<(&str, &str)> {
        want.split_once("->").or_else(|| want.split_once('→')).map(|(from, to)| (from.trim(), to.trim()))
    }
}

impl Default for TasteMix {
    fn default() -> Self {
        Self { context: 0.5, ambient: 0.15, seasonal: 0.05, coupled: 0.3, fields: 0.3 }
    }
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
