//! The things that report in a log, and what each is, as far as its name and its values tell.

use super::names::{casas_code, words_in};
use super::rooms::Source;
use super::state::State;
use crate::format::Format;

/// Home Assistant's domains for things that people switch.
const DEVICES: [&str; 18] = [
    "light",
    "switch",
    "fan",
    "media_player",
    "cover",
    "climate",
    "lock",
    "vacuum",
    "humidifier",
    "water_heater",
    "valve",
    "lawn_mower",
    "siren",
    "remote",
    "scene",
    "script",
    "button",
    "input_button",
];
const OTHER_DOMAINS: &str = "binary_sensor sensor input_boolean input_number input_select input_text input_datetime number select \
    text date time datetime person device_tracker geo_location sun weather air_quality automation update event group zone calendar \
    schedule timer counter todo camera image image_processing alarm_control_panel notify tts stt wake_word conversation \
    assist_satellite ai_task";
const MOTION: [&str; 10] = [
    "motion",
    "occupancy",
    "presence",
    "pir",
    "bewegung",
    "mouvement",
    "movimiento",
    "movimento",
    "beweging",
    "bevegelse",
];
/// These make a measure one of something other than the room.
const NOT_THE_ROOM: [&str; 10] =
    ["battery", "device", "cpu", "chip", "internal", "fridge", "freezer", "oven", "water", "target"];
const WHOLE_HOME: [&str; 6] = ["home", "house", "any", "anywhere", "all", "group"];
/// These make a name one of a setting, as in `camera_motion_enabled`.
const SETTINGS: [&str; 6] = ["enabled", "battery", "tamper", "online", "update", "sensitivity"];

#[derive(Clone, Debug)]
pub(super) struct Entity {
    pub(super) name: String,
    /// Home Assistant's, such as `light`, if the name is one of its entity ids.
    pub(super) domain: Option<&'static str>,
    pub(super) room: Option<String>,
    /// Set once the room has been looked for, even if there is none.
    pub(super) room_source: Option<Source>,
    pub(super) kind: Option<String>,
    /// What Home Assistant says that it is, which goes before any guess.
    pub(super) known_role: Option<Role>,
    /// Whether Home Assistant names it as its area's own thermometer or hygrometer.
    pub(super) is_the_rooms_own: bool,
    pub(super) is_a_group: bool,
    /// A hidden device is no choice, but automations may act on it.
    pub(super) is_hidden: bool,
    pub(super) is_off_when_unavailable: bool,
    /// Whether it has ever been on or off, in words.
    pub(super) has_words: bool,
    /// Whether it has given a number that is neither 0 nor 1.
    has_levels: bool,
    /// Whether it has ever said that it is off. If not, each `on` is an event of its own.
    pub(super) reports_off: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// Something that a resident chooses to use.
    Device,
    Motion,
    /// Motion anywhere, which shows life but not where it is.
    AnyMotion,
    /// Anything else that is on or off: a door, an alarm's state, a workday.
    Flag,
    /// Numbers, with the context field that they are good for, if any.
    Measure(Option<&'static str>),
    /// Known to be nobody's choice and no sign of life: a setting or a group, say.
    Ignored,
}

impl Entity {
    pub(super) fn new(name: &str, room: Option<&str>, kind: Option<&str>) -> Self {
        let domain = domain_of(name);
        Self {
            name: name.to_owned(),
            domain,
            room: room.map(str::to_owned),
            room_source: room.map(|_| Source::Log),
            kind: kind.or(domain).map(str::to_owned),
            known_role: None,
            is_the_rooms_own: false,
            is_a_group: false,
            is_hidden: false,
            is_off_when_unavailable: false,
            has_words: false,
            has_levels: false,
            reports_off: false,
        }
    }

    pub(super) fn is_a_player(&self) -> bool {
        self.domain == Some("media_player")
    }

    pub(super) fn sets_others(&self) -> bool {
        matches!(self.domain, Some("scene" | "script"))
    }

    /// Whether its name says that it measures something other than the room.
    pub(super) fn measures_a_thing(&self) -> bool {
        has_any(&words_in(&self.name), &NOT_THE_ROOM)
    }

    pub(super) fn see(&mut self, state: State) {
        self.has_words |= !matches!(state, State::Number(_) | State::Unavailable | State::Unknown);
        self.has_levels |= matches!(state, State::Number(level) if level != 0.0 && level != 1.0);
        self.reports_off |= state.is_on() == Some(false);
    }

    /// Takes over what was seen of the same device under another entry.
    pub(super) fn absorb(&mut self, other: &Self) {
        self.has_words |= other.has_words;
        self.has_levels |= other.has_levels;
        self.reports_off |= other.reports_off;
    }

    pub(super) fn role(&self, format: Format) -> Role {
        self.known_role.unwrap_or_else(|| self.guess_role(format))
    }

    fn guess_role(&self, format: Format) -> Role {
        let words = words_in(&format!("{} {}", self.name, self.kind.as_deref().unwrap_or_default()));
        let (has, code) = (|stems: &[&str]| has_any(&words, stems), casas_code(&self.name));
        let domain = self.domain;
        match (format, &*code) {
            (Format::Intervals | Format::Activities, _) | (_, "L" | "LL" | "I") => Role::Device,
            // A group goes on whenever one of its members does.
            _ if domain.is_some_and(is_switched) => {
                if has(&["all", "group"]) {
                    Role::Flag
                } else {
                    Role::Device
                }
            }
            _ if domain.is_none() && self.reports_off && has(&["lamp", "dimmer", "fan"]) => Role::Device,
            _ if !self.has_words && (self.has_levels || domain == Some("sensor")) => {
                Role::Measure(match &*code {
                    _ if has(&NOT_THE_ROOM) => None,
                    code if code == "T" || has(&["temp", "temperatur"]) => Some("temperature"),
                    code if code == "LS" || has(&["illuminance", "lux"]) => Some("illuminance"),
                    _ => has(&["humidity"]).then_some("humidity"),
                })
            }
            (_, "M" | "MA") => Role::Motion,
            // An automation is often named for the sensor that sets it off.
            _ if domain
                .is_some_and(|it| !["binary_sensor", "sensor", "input_boolean", "group"].contains(&it)) =>
            {
                Role::Flag
            }
            _ if has(&MOTION) && has(&SETTINGS) => Role::Flag,
            _ if has(&MOTION) && self.room.is_none() && has(&WHOLE_HOME) => Role::AnyMotion,
            _ if has(&MOTION) => Role::Motion,
            (_, "D" | "LS" | "T" | "BATP" | "BATV") => Role::Flag,
            _ if domain.is_some()
                || format.is_home_assistants() && self.name.contains('.')
                || has(&["ignore"]) =>
            {
                Role::Flag
            }
            (Format::Casas, _) if !has(&["light", "lamp"]) => Role::Motion,
            _ => Role::Device,
        }
    }
}

fn has_any(words: &[String], stems: &[&str]) -> bool {
    let fits = |word: &String, stem: &&str| word == stem || stem.len() > 5 && word.starts_with(stem);
    words.iter().any(|word| stems.iter().any(|stem| fits(word, stem)))
}

/// Whether people switch the things of this domain.
pub(super) fn is_switched(domain: &str) -> bool {
    DEVICES.contains(&domain)
}

/// Whether it is one of Home Assistant's entities that rightly say things such as `not_home` or `above_horizon`.
pub(super) fn has_words_of_its_own(name: &str, format: Format) -> bool {
    match domain_of(name) {
        Some("binary_sensor" | "input_boolean") => false,
        Some(domain) => !is_switched(domain),
        None => format.is_home_assistants() && name.contains('.'),
    }
}

/// The domain, if `name` is one of Home Assistant's entity ids.
pub(super) fn domain_of(name: &str) -> Option<&'static str> {
    let (domain, _) =
        name.split_once('.').filter(|(_, rest)| !rest.is_empty() && !rest.contains([',', ';', '\t', '|']))?;
    DEVICES.into_iter().chain(OTHER_DOMAINS.split(' ')).find(|known| known.eq_ignore_ascii_case(domain))
}
