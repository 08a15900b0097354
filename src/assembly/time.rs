//! A moment on a home's own clock.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// An instant, to the second, with the offset from UTC that the home's clocks showed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time {
    unix: i64,
    offset: i32,
}

impl Time {
    pub(crate) const HOUR: i64 = 3_600;
    pub(crate) const DAY: i64 = 86_400;
    /// A time that is further than this from its home's clock may be from a clock that is wrong.
    pub(crate) const LEAP: i64 = 2 * Self::DAY;

    pub(crate) fn at(instant: Timestamp, offset: Offset) -> Self {
        Self { unix: instant.as_second(), offset: offset.seconds() }
    }

    /// The time by this machine's clock, in its own zone.
    pub(crate) fn now() -> Self {
        let now = Timestamp::now();
        Self::at(now, TimeZone::system().to_offset(now))
    }

    /// Seconds since 1970 began in UTC.
    pub fn unix(self) -> i64 {
        self.unix
    }

    /// Seconds ahead of UTC.
    pub(crate) fn offset(self) -> i32 {
        self.offset
    }

    /// The local hour with its fraction: 7.5 is half past seven.
    pub fn hour(self) -> f64 {
        self.local().rem_euclid(Self::DAY) as f64 / Self::HOUR as f64
    }

    /// Whether it is Saturday or Sunday in the home.
    pub fn is_weekend(self) -> bool {
        // 1970 began on a Thursday.
        (self.day() + 3).rem_euclid(7) >= 5
    }

    /// Local days since 1970 began.
    pub(crate) fn day(self) -> i64 {
        self.local().div_euclid(Self::DAY)
    }

    /// The six-hour part of the day, as an index into [`Time::PARTS`].
    pub(crate) fn part(self) -> usize {
        (self.local().rem_euclid(Self::DAY) / (6 * Self::HOUR)) as usize
    }

    pub(crate) const PARTS: [&str; 4] = ["night", "morning", "afternoon", "evening"];

    /// The start of this local day.
    pub(crate) fn midnight(self) -> Self {
        self.plus(-self.local().rem_euclid(Self::DAY))
    }

    pub(crate) fn plus(self, seconds: i64) -> Self {
        Self { unix: self.unix + seconds, ..self }
    }

    fn local(self) -> i64 {
        self.unix + i64::from(self.offset)
    }
}

/// Reads RFC 3339. Without an offset the time is taken as it stands, as UTC.
impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = || -> Result<Self, jiff::Error> {
            let pieces = Pieces::parse(text.trim())?;
            let offset = pieces.to_numeric_offset().unwrap_or(Offset::UTC);
            let civil = pieces.date().to_datetime(pieces.time().unwrap_or_default());
            Ok(Self::at(offset.to_timestamp(civil)?, offset))
        };
        read().map_err(|_| format!("{text:.40?} is not a time such as 2026-01-05T07:10:00+01:00"))
    }
}

/// RFC 3339. A precision cuts it short, so `{:.10}` is the date.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let instant = Timestamp::from_second(self.unix).unwrap_or(Timestamp::MAX);
        f.pad(
            &instant
                .display_with_offset(Offset::from_seconds(self.offset).unwrap_or(Offset::UTC))
                .to_string(),
        )
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_calendar_follows_the_homes_offset() {
        let time: Time = "2026-01-10T00:30:00+02:00".parse().unwrap();
        assert!(time.is_weekend(), "it is Saturday in the home, though Friday in UTC");
        assert_eq!((time.hour(), time.part()), (0.5, 0));
        assert_eq!(time.to_string(), "2026-01-10T00:30:00+02:00");
    }

    #[test]
    fn looser_spellings_read_as_the_same_time() {
        let clean: Time = "2026-01-05T07:10:00Z".parse().unwrap();
        for text in ["2026-01-05 07:10:00", "2026-01-05t07:10z", " 2026-01-05T07:10:00.25+00:00"] {
            assert_eq!(text.parse(), Ok(clean), "{text}");
        }
    }
}
