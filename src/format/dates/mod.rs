//! Dates and times as people and their programs spell them, with day and month never guessed.

mod loose;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::fmt::temporal::{DateTimeParser, Pieces};
use jiff::tz::{Offset, TimeZone, TimeZoneDatabase};
use smallvec::SmallVec;

use crate::assembly::Time;
use crate::words::{Word, words};

const LONGEST_BYTES: usize = 80;

words! {
    /// What comes first in a date.
        #[expect(clippy::enum_variant_names, reason = "they spell the values of --dates")]
    pub(crate) enum DateOrder {
        DayFirst,
        MonthFirst,
        YearFirst,
    }
}

/// A time as it was written, before the file as a whole has shown which number is the day.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stamp {
    numbers: [i16; 3],
    spelling: Spelling,
    second: u32,
    nanosecond: u32,
    /// Minutes ahead of UTC.
    offset: Option<i16>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Spelling {
    /// Year, month and day, beyond doubt.
    Plain,
    /// As in `01/02/2026`.
    YearLast,
    /// As in `01.02.2026`, which is day first wherever it is usual.
    Dotted,
    /// As in `01-02-26`, where the year could be at either end.
    Short,
}

/// Works out from a file's dates which way round they are, and puts them on the home's clock.
#[derive(Clone, Default)]
pub(crate) struct Calendar {
    order: Option<DateOrder>,
    zone: Option<TimeZone>,
    /// For each order, the first date that rules it out.
    against: [Option<String>; 3],
    /// The first date that two orders read differently.
    doubt: Option<(String, Spelling)>,
}

impl Stamp {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        if text.len() > LONGEST_BYTES {
            return None;
        }
        Self::standard(text).or_else(|| Self::counted(text)).or_else(|| loose::parse(text))
    }

    /// From seconds since 1970.
    pub(crate) fn of_seconds(seconds: f64) -> Option<Self> {
        let instant = Timestamp::from_microsecond((seconds * 1e6).round() as i64).ok()?;
        Self::plain(Offset::UTC.to_datetime(instant), Some(0))
    }

    /// Orders the times within one second.
    pub(crate) fn nanosecond(self) -> u32 {
        self.nanosecond
    }

    pub(crate) fn is_utc(self) -> bool {
        self.offset == Some(0)
    }

    fn standard(text: &str) -> Option<Self> {
        let pieces = Pieces::parse(text).ok()?;
        let civil = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        Self::plain(civil, pieces.to_numeric_offset().map(Offset::seconds))
    }

    /// Seconds or a finer unit since 1970, a spreadsheet's days since 1900, or a date with no separators.
    fn counted(text: &str) -> Option<Self> {
        const DAYS_FROM_1900_TO_1970: f64 = 25_569.0;
        let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, ""));
        let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
        let count: i128 = whole.parse().ok().filter(|_| is_digits(whole) && is_digits(fraction))?;
        let (nanoseconds, offset) = match whole.len() {
            5 if (30_000..60_000).contains(&count) => {
                let days = format!("{whole}.{fraction}0").parse::<f64>().ok()? - DAYS_FROM_1900_TO_1970;
                ((days * 86_400e3).round() as i128 * 1_000_000, None)
            }
            10 => (format!("{whole}{fraction:0<9.9}").parse().ok()?, Some(0)),
            digits @ (13 | 16 | 19) => (count * 10i128.pow(19 - digits as u32), Some(0)),
            14 => return Self::standard(&format!("{}T{}", &text[..8], &text[8..])),
            _ => return None,
        };
        Self::plain(Offset::UTC.to_datetime(Timestamp::from_nanosecond(nanoseconds).ok()?), offset)
    }

    fn plain(civil: DateTime, offset: Option<i32>) -> Option<Self> {
        let second = 3_600 * civil.hour() as u32 + 60 * civil.minute() as u32 + civil.second() as u32;
        let numbers = [civil.year(), civil.month().into(), civil.day().into()];
        let nanosecond = civil.subsec_nanosecond() as u32;
        is_a_likely_year(civil.year()).then_some(Self {
            numbers,
            spelling: Spelling::Plain,
            second,
            nanosecond,
            offset: offset.map(|seconds| (seconds / 60) as i16),
        })
    }

    fn read(self, order: DateOrder) -> Option<Date> {
        let [a, b, c] = self.numbers;
        let [year, month, day] = match (self.spelling, order) {
            (Spelling::Plain, _) => [a, b, c],
            (_, DateOrder::DayFirst) => [whole_year(c), b, a],
            (_, DateOrder::MonthFirst) => [whole_year(c), a, b],
            (_, DateOrder::YearFirst) => [whole_year(a), b, c],
        };
        Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok().filter(|_| is_a_likely_year(year))
    }
}

impl Calendar {
    pub(crate) const REMEDY: &str = "say which it is with --dates day-first, month-first or year-first";

    pub(crate) fn new(order: Option<DateOrder>, zone: Option<TimeZone>) -> Self {
        Self { order, zone, ..Self::default() }
    }

    /// A zone by its name or its offset. They are the program's own, since a container may have none, or only UTC.
    pub(crate) fn zone(name: &str) -> Option<TimeZone> {
        DateTimeParser::new().parse_time_zone_with(&TimeZoneDatabase::bundled(), name).ok()
    }

    /// Takes `stamp` as evidence. It was written as `text`.
    pub(crate) fn see(&mut self, stamp: Stamp, text: &str) {
        if self.order.is_some() || stamp.spelling == Spelling::Plain {
            return;
        }
        let is_possible = |order| order != DateOrder::YearFirst || stamp.spelling == Spelling::Short;
        let mut readings = SmallVec::<Date, 3>::new();
        for (&order, against) in DateOrder::ALL.iter().zip(&mut self.against) {
            match stamp.read(order).filter(|_| is_possible(order)) {
                Some(date) => readings.push(date),
                None => drop(against.get_or_insert_with(|| text.to_owned())),
            }
        }
        if readings.array_windows().any(|[left, right]| left != right) {
            self.doubt.get_or_insert_with(|| (text.to_owned(), stamp.spelling));
        }
    }

    /// Decides the order by the dates seen so far, or says why that cannot be done.
    pub(crate) fn settle(&mut self) -> Result<(), String> {
        if self.order.is_some() {
            return Ok(());
        }
        let left = DateOrder::ALL.iter().zip(&self.against).filter(|(_, against)| against.is_none());
        let left: SmallVec<DateOrder, 3> = left.map(|(&order, _)| order).collect();
        self.order = match (&left[..], &self.doubt) {
            (&[order], _) | (&[order, ..], Some((_, Spelling::Dotted))) => Some(order),
            ([_, ..], None) => None,
            ([first, second, ..], Some((text, _))) => {
                return Err(format!("the date in `{text}` could be {first} or {second}"));
            }
            ([], _) => {
                let [not_day, not_month, _] =
                    self.against.each_ref().map(|it| it.as_deref().unwrap_or_default());
                return Err(format!(
                    "`{not_day}` cannot be day-first, but `{not_month}` cannot be month-first"
                ));
            }
        };
        Ok(())
    }

    /// Decides the order by this one date, unless that has been done.
    pub(crate) fn settle_by(&mut self, stamp: Stamp, text: &str) -> Result<(), String> {
        if self.order.is_none() && stamp.spelling != Spelling::Plain {
            let mut alone = Self::default();
            alone.see(stamp, text);
            alone.settle()?;
            self.order = alone.order;
        }
        Ok(())
    }

    /// Nothing, if there is no such day in the order that was settled.
    pub(crate) fn time(&self, stamp: Stamp) -> Option<Time> {
        let date = stamp.read(self.order.unwrap_or(DateOrder::DayFirst))?;
        let [hour, minute, second] = [stamp.second / 3_600, stamp.second / 60 % 60, stamp.second % 60];
        let civil = date.at(hour as i8, minute as i8, second as i8, 0);
        let written = Offset::from_seconds(60 * i32::from(stamp.offset.unwrap_or(0))).ok()?;
        let instant = match (stamp.offset, &self.zone) {
            (None, Some(zone)) => zone.to_timestamp(civil),
            _ => written.to_timestamp(civil),
        };
        let instant = instant.ok()?;
        Some(Time::at(instant, self.zone.as_ref().map_or(written, |zone| zone.to_offset(instant))))
    }

    /// The order, if the dates had no year in front to show it.
    pub(crate) fn order(&self) -> Option<DateOrder> {
        self.order
    }
}

fn whole_year(year: i16) -> i16 {
    match year {
        ..70 => 2000 + year,
        70..100 => 1900 + year,
        _ => year,
    }
}

fn is_a_likely_year(year: i16) -> bool {
    (1000..9999).contains(&year)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(texts: &[&str], order: Option<DateOrder>) -> Result<String, String> {
        let mut calendar = Calendar::new(order, None);
        let stamps: Vec<Stamp> = texts.iter().map(|text| Stamp::parse(text).expect(text)).collect();
        for (&stamp, text) in stamps.iter().zip(texts) {
            calendar.see(stamp, text);
        }
        calendar.settle().map(|()| calendar.time(stamps[0]).unwrap().to_string())
    }

    #[test]
    fn every_spelling_of_a_moment_reads_as_that_moment() {
        let spellings = [
            "2026-01-25 19:10:00.25",
            "2026-01-25T19:10:00,5Z",
            "2026/1/25 19:10",
            "25.01.2026, 19:10",
            "25/01/26 19:10:00",
            "1/25/2026 7:10 PM",
            "1/25/2026, 7:10:00\u{202f}p.m.",
            "25-Jan-2026 19:10:00",
            "Sunday, January 25th, 2026 at 7:10pm",
            "Sun Jan 25 19:10:00 2026",
            "Sun Jan 25 2026 19:10:00 GMT+0000 (Greenwich Mean Time)",
            "2026-01-25 19:10:00 +0000 UTC",
            "19:10 25/01/2026",
            "2026年1月25日 19:10",
            "Sun 25 January 2026 19:10:00,000 UTC",
            "25 Jan 26 7:10:00.1234567891 PM",
            "20260125191000",
            "1769368200",
            "1769368200123",
            "46047,79861111",
        ];
        for text in spellings {
            assert_eq!(read(&[text], None).as_deref(), Ok("2026-01-25T19:10:00+00:00"), "{text}");
        }
    }

    #[test]
    fn every_spelling_of_an_offset_reads_as_that_offset() {
        for (offset, clean) in [
            ("+5", "+05:00"),
            (" GMT+5:30", "+05:30"),
            (" -530", "-05:30"),
            (" UTC-0800", "-08:00"),
            ("z", "+00:00"),
        ] {
            let time = read(&[&format!("Tues, Sept 1st 2026 7:10pm{offset}")], None);
            assert_eq!(time, Ok(format!("2026-09-01T19:10:00{clean}")), "{offset}");
        }
    }

    #[test]
    fn what_is_not_a_time_is_not_read_as_one() {
        let others = [
            "",
            "9440",
            "0.321",
            "12:30",
            "1.2.3",
            "31/31/2026",
            "2026-01-25 19:10 CET",
            "2026-01-25 25:00",
            "1/25/2026 13:00 pm",
            "5 Mai 2026",
            "5 junk 2026",
            "26 Sep 1",
        ];
        for text in others {
            assert_eq!(Stamp::parse(text), None, "{text}");
        }
    }

    #[test]
    fn day_and_month_are_settled_by_the_other_dates_or_by_the_user_and_never_guessed() {
        let day = |texts: &[&str], order| read(texts, order).map(|time| time[..10].to_owned());
        assert_eq!(day(&["01/02/2026", "13/02/2026"], None).unwrap(), "2026-02-01");
        assert_eq!(day(&["01/02/2026", "01/13/2026"], None).unwrap(), "2026-01-02");
        assert_eq!(day(&["01/02/2026"], Some(DateOrder::MonthFirst)).unwrap(), "2026-01-02");
        assert_eq!(day(&["01.02.2026"], None).unwrap(), "2026-02-01");
        assert_eq!(day(&["02/02/2026"], None).unwrap(), "2026-02-02");
        assert!(day(&["01/02/2026"], None).unwrap_err().contains("day-first or month-first"));
        assert!(day(&["26-01-25"], None).unwrap_err().contains("day-first or year-first"));
        assert!(day(&["13/01/2026", "01/13/2026"], None).unwrap_err().contains("cannot be"));
    }
}
