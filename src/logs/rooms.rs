//! Which room a device is in: by the user's map, by the log's own word, or by the device's name.

use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;

use super::cells::{Separator, Splitter, composed};
use super::columns::{Column, Columns};
use super::entity::{Entity, domain_of};
use super::names::words_in;
use crate::format::{Document, read_whole};
use crate::{Error, Problem};

const MAX_ENTRIES: usize = 10_000;
/// In English, German, French, Spanish, Italian, Dutch and the Scandinavian languages, as Home Assistant spells them.
const ROOMS: &str = "kitchen bedroom bathroom livingroom living lounge diningroom dining hall hallway entrance entryway entry \
    foyer office study garage basement cellar attic laundry utility pantry toilet restroom wc nursery playroom workroom den \
    corridor landing stairs staircase porch patio balcony garden conservatory closet ensuite gym \
    kuche kueche schlafzimmer wohnzimmer esszimmer kinderzimmer badezimmer bad flur buro buero arbeitszimmer keller garten \
    cuisine chambre salon sejour couloir bureau entree cocina dormitorio bano pasillo comedor sala cucina soggiorno bagno \
    keuken slaapkamer woonkamer badkamer gang hal kantoor zolder kjokken kokken kok stue soverom sovrum vardagsrum badrum kontor";
/// These make `room` the name of one, as in `family room`.
const KINDS_OF_ROOM: &str = "family guest sitting bed bath play work mud media sun game";
/// These tell two rooms of a kind apart, as in `master bedroom`.
const QUALIFIERS: &str = "master main guest kids spare upstairs downstairs upper lower front back small big";

/// Each pattern, in lower case, with its room. A `*` in a pattern stands for any text.
#[derive(Clone, Debug, Default)]
pub(crate) struct RoomMap(Vec<(String, String)>);

/// A device's room, or a room's devices.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a room's name, or a list of the room's devices")]
enum Place {
    Room(String),
    Devices(Vec<String>),
    /// A room that goes by its number, or the file's version.
    Number(u32),
}

/// Where an entity's room came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    Map,
    Areas,
    Log,
    Name,
}

impl RoomMap {
    /// Reads a table of devices and their rooms, or a JSON object of the same.
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let text = read_whole(path)?;
        let is_json = text.lines().any(|line| line.trim_start().starts_with('{'));
        let pairs = if is_json { Self::from_json(path, text)? } else { Self::from_table(path, &text)? };
        if !(1..=MAX_ENTRIES).contains(&pairs.len()) {
            let cause = format!("the map has {} devices", pairs.len());
            return Err(Problem::new(
                path,
                None,
                cause,
                format!("give 1 to {MAX_ENTRIES}, with * for any text"),
            )
            .into());
        }
        let entry =
            |(device, room): &(String, String)| (composed(device).to_lowercase(), composed(room).into());
        Ok(Self(pairs.iter().map(entry).collect()))
    }

    /// Gives `entity` its room, if anything tells.
    pub(super) fn place(&self, entity: &mut Entity) {
        let name = entity.name.to_lowercase();
        if let Some((_, room)) = self.0.iter().find(|(pattern, _)| fits(pattern, &name)) {
            (entity.room, entity.room_source) = (Some(room.clone()), Some(Source::Map));
        } else if entity.room_source.is_none() {
            (entity.room, entity.room_source) = (room_in(&entity.name), Some(Source::Name));
        }
    }

    /// The patterns that fit none of `entities`, which may be misspelt.
    pub(super) fn unused(&self, entities: &[Entity]) -> Vec<&str> {
        let names: Vec<String> = entities.iter().map(|entity| entity.name.to_lowercase()).collect();
        self.0
            .iter()
            .map(|(it, _)| it.as_str())
            .filter(|it| !names.iter().any(|name| fits(it, name)))
            .collect()
    }

    fn from_json(path: &Path, text: String) -> Result<Vec<(String, String)>, Error> {
        let places: IndexMap<String, Place> = Document::parse(path, text)?.typed_as_written()?;
        let pairs = |(key, place): (String, Place)| match place {
            Place::Room(room) => vec![(key, room)],
            Place::Devices(devices) => devices.into_iter().map(|device| (device, key.clone())).collect(),
            Place::Number(_) if key.eq_ignore_ascii_case("version") => Vec::new(),
            Place::Number(room) => vec![(key, room.to_string())],
        };
        Ok(places.into_iter().flat_map(pairs).collect())
    }

    fn from_table(path: &Path, text: &str) -> Result<Vec<(String, String)>, Error> {
        let (mut pairs, mut places) = (Vec::new(), [0, 1]);
        let mut splitters = Separator::ALL.map(Splitter::new);
        for (line, number) in text.lines().map(str::trim).zip(1..) {
            // A spreadsheet may be told its separator on the first line.
            let is_a_separator = line.trim_start_matches('"').to_lowercase().starts_with("sep=");
            if line.starts_with('#') || is_a_separator || !line.contains(char::is_alphanumeric) {
                continue;
            }
            let Some(cells) = splitters.iter_mut().map(|it| it.split(line)).find(|cells| cells.len() > 1)
            else {
                let remedy = "write a device and its room, as in M001,kitchen";
                return Err(Problem::new(path, Some(number), "this line has no room", remedy).into());
            };
            let header = Columns::find(&cells, &[]).unwrap_or_default();
            match (header.get(Column::Device), header.get(Column::Room), places.map(|at| cells.get(at))) {
                // Whatever stood above a header was a title.
                (Some(device), Some(room), _) => (places, pairs) = ([device, room], Vec::new()),
                (_, _, [Some(device), Some(room)]) if !room.is_empty() => {
                    pairs.push((device.to_string(), room.to_string()))
                }
                _ => {}
            }
        }
        Ok(pairs)
    }
}

impl Source {
    pub(super) fn phrase(self) -> &'static str {
        match self {
            Self::Map => "the map",
            Self::Areas => "Home Assistant's areas",
            Self::Log => "the log",
            Self::Name => "the devices' names",
        }
    }
}

fn fits(pattern: &str, name: &str) -> bool {
    if pattern.contains(['*', '?']) {
        wildmatch::WildMatch::new(pattern).matches(name)
    } else {
        pattern == name
    }
}

fn room_in(name: &str) -> Option<String> {
    let words = words_in(&name[domain_of(name).map_or(0, str::len)..]);
    let is_in =
        |list: &str, at: usize| words.get(at).is_some_and(|word| list.split(' ').any(|it| it == word));
    let is_room = |at: usize| words.get(at).is_some_and(|word| word == "room");
    let first =
        (0..words.len()).find(|&at| is_in(ROOMS, at) || is_in(KINDS_OF_ROOM, at) && is_room(at + 1))?;
    let mut end = first + 1 + usize::from(is_room(first + 1));
    // `BedroomABed` is in bedroom A. At the very end of `den_a` or `Den2`, it counts devices.
    let is_a_label = |word: &String| {
        word.len() == 1
            && (end + 1 < words.len() || !name.contains(['_', ' ']) && word.parse::<u8>().is_err())
    };
    end += usize::from(words.get(end).is_some_and(is_a_label));
    let start = first - usize::from(first > 0 && is_in(QUALIFIERS, first - 1));
    Some(words[start..end].join(" "))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_gives_its_room_or_none() {
        let cases = [
            ("light.living_room_lamp", Some("living room")),
            ("binary_sensor.motion_master_bedroom", Some("master bedroom")),
            ("light.bedroom_2_ceiling", Some("bedroom 2")),
            ("light.bedroom_2", Some("bedroom")),
            ("light.den_a", Some("den")),
            ("KitchenADiningChair", Some("kitchen a")),
            ("EntrywayB", Some("entryway b")),
            ("switch.kuche_kaffee", Some("kuche")),
            ("binary_sensor.motion_at_home", None),
            ("M001", None),
        ];
        for (name, room) in cases {
            assert_eq!(super::room_in(name).as_deref(), room, "{name}");
        }
    }
}
