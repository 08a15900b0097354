//! What Home Assistant's registries say of its entities, its people and its clock.
//!
//! Their folder also holds secrets. Only the five files named here are opened, and only the keys named here are kept.

use std::collections::BTreeMap;
use std::io::{BufReader, Read};
use std::path::Path;

use jiff::tz::TimeZone;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::assembly::Name;
use crate::format::{Calendar, decoded};
use crate::logs::cause::Cause;
use crate::logs::cells::composed;
use crate::logs::entity::{Entity, Role, domain_of, is_switched};
use crate::logs::rooms::Source;
use crate::{Error, Problem};

const MAX_BYTES: u64 = 256 << 20;

#[derive(Default)]
pub(in crate::logs) struct Registry {
    pub(in crate::logs) zone: Option<TimeZone>,
    areas: BTreeMap<String, Area>,
    /// Each has the area that it is in, be that its own or its device's.
    entities: BTreeMap<String, Registered>,
    /// Names, by user id.
    people: BTreeMap<String, String>,
}

/// The `data` of any of the files.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Data {
    areas: Vec<Area>,
    devices: Vec<Device>,
    child_devices: Vec<Device>,
    entities: Vec<Registered>,
    items: Vec<Person>,
    time_zone: Option<String>,
}

#[derive(Deserialize)]
struct Area {
    id: String,
    name: String,
    temperature_entity_id: Option<String>,
    humidity_entity_id: Option<String>,
}

#[derive(Deserialize)]
struct Device {
    id: String,
    area_id: Option<String>,
    parent_device_id: Option<String>,
}

#[derive(Default, Deserialize)]
struct Registered {
    entity_id: String,
    device_id: Option<String>,
    area_id: Option<String>,
    /// Nothing, for an entity that is known only by its attributes.
    platform: Option<String>,
    device_class: Option<String>,
    original_device_class: Option<String>,
    entity_category: Option<String>,
    hidden_by: Option<String>,
    disabled_by: Option<String>,
}

#[derive(Deserialize)]
struct Person {
    name: String,
    user_id: Option<String>,
}

/// Those of a state in the recorder. They tell of entities that were made in YAML, which no registry has.
#[derive(Deserialize)]
struct Attributes {
    device_class: Option<String>,
    friendly_name: Option<String>,
    user_id: Option<String>,
    /// A group's members.
    entity_id: Option<IgnoredAny>,
    is_hue_group: Option<bool>,
}

impl Registry {
    /// The registries of the configuration folder that `file` is in. Those that are not there are empty.
    pub(in crate::logs) fn beside(file: &Path) -> Result<Self, Error> {
        let read = |name: &str| read(&file.with_file_name(".storage").join(name));
        let Data { devices, child_devices, .. } = read("core.device_registry")?;
        let devices: BTreeMap<&str, &Device> =
            devices.iter().chain(&child_devices).map(|it| (&*it.id, it)).collect();
        let people = read("person")?.items.into_iter().filter_map(|it| Some((it.user_id?, it.name)));
        let mut registry = Self {
            zone: read("core.config")?.time_zone.as_deref().and_then(Calendar::zone),
            areas: read("core.area_registry")?.areas.into_iter().map(|it| (it.id.clone(), it)).collect(),
            people: people.collect(),
            ..Self::default()
        };
        for mut entity in read("core.entity_registry")?.entities {
            let device = entity.device_id.as_deref().and_then(|id| devices.get(id));
            let parent = device.and_then(|it| devices.get(it.parent_device_id.as_deref()?));
            let inherited = [device, parent].into_iter().flatten().find_map(|it| it.area_id.clone());
            entity.area_id = entity.area_id.or(inherited);
            registry.entities.insert(entity.entity_id.clone(), entity);
        }
        Ok(registry)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.areas.is_empty() && self.entities.is_empty()
    }

    /// Adds what the registries lack. Attributes may be anything at all, and then tell nothing.
    pub(super) fn learn_from_attributes(&mut self, entity_id: &str, json: &str) {
        let Ok(attributes) = serde_json::from_str::<Attributes>(json) else { return };
        let domain = domain_of(entity_id);
        if let (Some("person"), Some(id), Some(name)) = (domain, attributes.user_id, attributes.friendly_name)
        {
            self.people.entry(id).or_insert(name);
        }
        let entity = self.entities.entry(entity_id.to_owned()).or_default();
        entity.original_device_class = entity.original_device_class.take().or(attributes.device_class);
        if attributes.is_hue_group == Some(true) || attributes.entity_id.is_some() && domain != Some("scene")
        {
            entity.platform = Some("group".to_owned());
        }
    }

    /// The entity, with all that is known of it.
    pub(in crate::logs) fn describe(&self, mut entity: Entity) -> Entity {
        let registered = self.entities.get(&entity.name);
        let area = registered.and_then(|it| self.areas.get(it.area_id.as_ref()?));
        if let Some(registered) = registered {
            entity.known_role = registered.role(&entity);
            let is_a_device = entity.known_role == Some(Role::Device);
            entity.is_a_group = is_a_device && registered.is_a_group();
            entity.is_hidden = is_a_device && registered.hidden_by.is_some();
            entity.kind = registered.class().map(str::to_owned).or(entity.kind);
        }
        let (area, source) = match self.area_measured_by(&entity.name) {
            Some((area, field)) => {
                (entity.known_role, entity.is_the_rooms_own) = (Some(Role::Measure(Some(field))), true);
                (Some(area), Source::Areas)
            }
            None if area.is_some() => (area, Source::Areas),
            None => (self.area_named_in(&entity.name), Source::Name),
        };
        // Where there are areas, a name may point to one of them, but it makes no other room.
        if !self.areas.is_empty() && entity.room.is_none() {
            (entity.room, entity.room_source) = (area.map(|it| composed(&it.name).into()), Some(source));
        }
        entity
    }

    /// The same cause, with a person's name in place of their user id.
    pub(in crate::logs) fn name_the_person(&self, cause: Cause) -> Cause {
        let named = |id: Name| self.people.get(id.as_str()).map_or(id, |name| Name::joined(name));
        match cause {
            Cause::Person(id) => Cause::Person(named(id)),
            Cause::ScriptOf(id) => Cause::ScriptOf(named(id)),
            other => other,
        }
    }

    fn area_measured_by(&self, entity_id: &str) -> Option<(&Area, &'static str)> {
        self.areas.values().find_map(|area| {
            let gauges =
                [("temperature", &area.temperature_entity_id), ("humidity", &area.humidity_entity_id)];
            gauges
                .into_iter()
                .find(|(_, id)| id.as_deref() == Some(entity_id))
                .map(|(field, _)| (area, field))
        })
    }

    /// An area's id is its first name, spelled as in an entity's id.
    fn area_named_in(&self, entity_id: &str) -> Option<&Area> {
        let words = format!("{}_", entity_id.replace('.', "_"));
        self.areas
            .values()
            .filter(|area| words.contains(&format!("_{}_", area.id)))
            .max_by_key(|area| area.id.len())
    }
}

impl Registered {
    /// Nothing, where its name must tell.
    fn role(&self, entity: &Entity) -> Option<Role> {
        let domain = entity.domain?;
        let is_no_choice = self.entity_category.is_some() || self.disabled_by.is_some();
        Some(match (domain, self.class()) {
            ("sensor", _) if is_no_choice => Role::Measure(None),
            ("sensor", Some(class)) => {
                let field = ["temperature", "humidity", "illuminance"].into_iter().find(|&it| it == class);
                Role::Measure(field.filter(|_| !entity.measures_a_thing()))
            }
            _ if is_no_choice || self.is_a_group() && !is_switched(domain) => Role::Ignored,
            ("binary_sensor", Some("motion" | "occupancy" | "presence")) => Role::Motion,
            ("binary_sensor", Some(_)) => Role::Flag,
            _ if !is_switched(domain) => return None,
            _ => self.platform.as_ref().map(|_| Role::Device)?,
        })
    }

    fn is_a_group(&self) -> bool {
        self.platform.as_deref() == Some("group")
    }

    fn class(&self) -> Option<&str> {
        self.device_class.as_deref().or(self.original_device_class.as_deref())
    }
}

fn read(path: &Path) -> Result<Data, Error> {
    #[derive(Deserialize)]
    struct Stored {
        data: Data,
    }
    // Where it cannot be told whether the file is there, opening it says why.
    if path.try_exists().is_ok_and(|exists| !exists) {
        return Ok(Data::default());
    }
    let file = decoded(path)?;
    let stored: Stored = serde_json::from_reader(BufReader::new(file.take(MAX_BYTES))).map_err(|error| {
        let cause = format!(
            "this is not one of Home Assistant's registries, of at most {} MiB: {error}",
            MAX_BYTES >> 20
        );
        Problem::new(path, Some(error.line()), cause, "copy it again, or move it away to do without")
    })?;
    Ok(stored.data)
}
