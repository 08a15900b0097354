//! What a cell says of a device.

use std::fmt;

use xxhash_rust::xxh3::xxh3_64;

use super::names::casas_code;
use crate::format::Stamp;

/// With those of Home Assistant's domains, and the truth values of spreadsheets in some other languages.
const ON: &str = "on true yes open opened playing buffering heat cool heat_cool auto dry fan_only eco electric gas \
    heat_pump high_demand performance unlocked unlocking cleaning mowing present detected occupied active pressed turn_on \
    ein an aan wahr vrai verdadero vero waar verdadeiro истина";
const OFF: &str = "off false no close closed idle standby locked locking docked returning absent clear unoccupied \
    inactive released turn_off aus uit falsch faux falso onwaar ложь";
const UNKNOWN: &str = "unknown none null nan na n/a - error jammed stopped";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum State {
    On,
    Off,
    /// A cover on its way up.
    Opening,
    /// A cover on its way down, which may yet stop.
    Closing,
    /// A player that is still in use, or one that rests so.
    Paused,
    Number(f32),
    /// A scene's or a button's state is the time at which it was last pressed. This is a hash of that.
    Pressed(u32),
    Unavailable,
    Unknown,
}

impl State {
    /// Nothing, for a word that is none of these.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let is_in = |words: &str, text: &str| words.split(' ').any(|word| word.eq_ignore_ascii_case(text));
        let lowered = (!text.is_ascii()).then(|| text.to_lowercase());
        match lowered.as_deref().unwrap_or(text) {
            text if text.ends_with(|c: char| c.is_ascii_digit())
                && let Some(number) = number(text).map(|it| it as f32).filter(|it| it.is_finite()) =>
            {
                Some(Self::Number(number))
            }
            text if text.eq_ignore_ascii_case("off") => Some(Self::Off),
            text if is_in(ON, text) => Some(Self::On),
            text if is_in(OFF, text) => Some(Self::Off),
            text if is_in("opening", text) => Some(Self::Opening),
            text if is_in("closing", text) => Some(Self::Closing),
            text if is_in("paused", text) => Some(Self::Paused),
            text if text.is_empty() || is_in(UNKNOWN, text) => Some(Self::Unknown),
            text if is_in("unavailable offline", text) => Some(Self::Unavailable),
            text => Stamp::parse(text).map(|_| Self::Pressed(xxh3_64(text.as_bytes()) as u32)),
        }
    }

    /// The same, for the device with this name. One of CASAS's items is in use while it is off its shelf.
    pub(super) fn parse_for(device: &str, text: &str) -> Option<Self> {
        let is_an_item = |word: &str| text.eq_ignore_ascii_case(word) && casas_code(device) == "I";
        match text {
            _ if is_an_item("absent") => Some(Self::On),
            _ if is_an_item("present") => Some(Self::Off),
            // A temperature or a humidity is never in the thousands, but a light level may be.
            _ if may_group_thousands(text) && is_light_sensor(device) => None,
            _ => Self::parse(text),
        }
    }

    /// Whether it says that a switch is on, if it says either. A dimmer's level counts.
    pub(super) fn is_on(self) -> Option<bool> {
        match self {
            Self::On | Self::Opening | Self::Paused => Some(true),
            Self::Off | Self::Closing => Some(false),
            Self::Number(level) => Some(level > 0.0),
            Self::Pressed(_) | Self::Unavailable | Self::Unknown => None,
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Pressed(_) => f.write_str("pressed"),
            word => f.write_str(&format!("{word:?}").to_lowercase()),
        }
    }
}

/// Whether `text` is like `1,234`, whose comma may mark thousands or decimals.
fn may_group_thousands(text: &str) -> bool {
    text.split_once(',').is_some_and(|(whole, rest)| {
        let is_digits = whole.bytes().chain(rest.bytes()).all(|byte| byte.is_ascii_digit());
        is_digits && (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3
    })
}

fn is_light_sensor(device: &str) -> bool {
    let name = device.to_lowercase();
    casas_code(device) == "LS" || name.contains("illuminance") || name.contains("lux")
}

/// The last point or comma is the decimal one. Any others, and spaces, mark thousands.
pub(super) fn number(text: &str) -> Option<f64> {
    let read = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite());
    read(text).or_else(|| {
        let text = text.replace('−', "-").replace(|c: char| c.is_whitespace() || c == '\'', "");
        let (whole, fraction) = text.rsplit_once(['.', ',']).unwrap_or((&text, ""));
        let thousands = if text[whole.len()..].starts_with('.') { ',' } else { '.' };
        read(&format!("{}.{fraction}", whole.replace(thousands, "")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_the_same_with_either_decimal_mark() {
        for text in ["-1234.5", "-1234,5", "-1.234,5", "-1,234.5", "−1 234,5"] {
            assert_eq!(State::parse(text), Some(State::Number(-1234.5)), "{text}");
        }
    }

    #[test]
    fn a_light_level_that_may_be_in_the_thousands_is_not_guessed() {
        let parse = |text| State::parse_for("sensor.hall_illuminance", text);
        assert_eq!(
            ["1,234", "1,5", "1,234.5"].map(parse),
            [None, Some(State::Number(1.5)), Some(State::Number(1234.5))]
        );
        assert_eq!(State::parse_for("sensor.hall_temperature", "21,375"), Some(State::Number(21.375)));
    }

    #[test]
    fn a_damaged_value_is_not_taken_for_a_sound_one() {
        assert_eq!(["ON0", "OF", "1,2,3", "inf"].map(State::parse), [None; 4]);
    }
}
