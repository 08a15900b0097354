//! Times that follow no standard. The text is put in one form, and then `jiff` reads it by a list of patterns.
//!
//! Only the order of the numbers in a date is left to us, since that is never guessed.

use jiff::civil::Time;
use jiff::fmt::strtime::BrokenDownTime;
use smallvec::SmallVec;

use super::{DateOrder, Spelling, Stamp, whole_year};
use crate::words::Word;

const CLOCKS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f%p", "%I:%M%p"];
const OFFSET: &str = "%z";

const SPELLINGS: [(&str, &str); 4] = [("a.m.", "am"), ("p.m.", "pm"), ("gmt", "z"), ("utc", "z")];
const FILLERS: [&str; 7] = ["st", "nd", "rd", "th", "t", "at", "of"];
const SEPARATORS: &str = "/.-,年月日년월일";

pub(super) fn parse(text: &str) -> Option<Stamp> {
    let text = text.to_lowercase();
    let Some(colon) = text.find(':') else { return date(&text) };
    let (before, rest) = text.split_at(text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let (clock, rest) = normalise_clock(rest);
    let (rest, is_utc) = rest.strip_prefix('z').map_or((&*rest, false), |rest| (rest.trim_start(), true));
    let time = CLOCKS.iter().find_map(|pattern| Time::strptime(pattern, &clock).ok())?;
    let (offset, rest) = match normalise_offset(rest) {
        Some((offset, rest)) => {
            (Some((BrokenDownTime::parse(OFFSET, offset).ok()?.offset()?.seconds() / 60) as i16), rest)
        }
        None => (is_utc.then_some(0), rest),
    };
    let second = time.duration_since(Time::midnight()).as_secs() as u32;
    Some(Stamp {
        second,
        nanosecond: time.subsec_nanosecond() as u32,
        offset,
        ..date(&format!("{before} {rest}"))?
    })
}

/// Splits off the time of day that `text` begins with, in a form that one of [`CLOCKS`] fits.
fn normalise_clock(text: &str) -> (String, String) {
    // JavaScript ends with the zone's name in brackets.
    let mut text = text.split('(').next().unwrap_or_default().to_owned();
    for (other, usual) in SPELLINGS {
        text = text.replace(other, usual);
    }
    let (clock, rest) = split_after_digits(&text, ":.,");
    let (clock, rest) = (clock.trim_end_matches(['.', ',']), rest.trim_start());
    let (half, rest) = rest.split_at(if rest.starts_with("am") || rest.starts_with("pm") { 2 } else { 0 });
    let clock = match clock.split_once(['.', ',']) {
        Some((whole, fraction)) => format!("{whole}.{fraction:.9}{half}"),
        None => format!("{clock}{half}"),
    };
    (clock, rest.trim_start().to_owned())
}

/// Splits off the offset from UTC, if `text` begins with one, as a sign and four digits.
fn normalise_offset(text: &str) -> Option<(String, &str)> {
    let (sign, (digits, rest)) = (text.get(..1)?, split_after_digits(text.strip_prefix(['+', '-'])?, ":"));
    // Go writes the zone's name after it.
    let rest = rest.trim_start().trim_start_matches('z');
    match digits.replace(':', "") {
        digits if digits.is_empty() => None,
        hours if hours.len() <= 2 => Some((format!("{sign}{hours:0>2}00"), rest)),
        digits => Some((format!("{sign}{digits:0>4}"), rest)),
    }
}

/// Splits `text` after the digits that it begins with, and any of these `marks` among them.
fn split_after_digits<'a>(text: &'a str, marks: &str) -> (&'a str, &'a str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit() && !marks.contains(c)).unwrap_or(text.len()))
}

fn date(text: &str) -> Option<Stamp> {
    // Each number, with how many digits it was written in.
    let (mut month, mut numbers) = (None, SmallVec::<(i16, usize), 3>::new());
    for run in runs(text) {
        if run.starts_with(|c: char| c.is_ascii_digit()) {
            numbers.push((run.parse().ok()?, run.len()));
        } else if is_a_separator(run) || FILLERS.contains(&run) {
            continue;
        } else if let Some(named) = named(run, "%b", "%B").filter(|_| month.is_none()) {
            month = named.month().map(i16::from);
        } else {
            // The day of the week says nothing more.
            named(run, "%a", "%A")?;
        }
    }
    // Where the numbers do not show which is the day, the file as a whole must.
    let (numbers, spelling) = match (month, &numbers[..]) {
        (Some(month), &[(year, 4), (day, ..=2)] | &[(day, ..=2), (year, 2 | 4)]) => {
            ([whole_year(year), month, day], Spelling::Plain)
        }
        (None, &[(year, 4), (month, ..=2), (day, ..=2)]) => ([year, month, day], Spelling::Plain),
        (None, &[(a, 2), (b, 2), (c, 2)]) if text.contains('-') => ([a, b, c], Spelling::Short),
        (None, &[(a, ..=2), (b, ..=2), (year, 2 | 4)]) if text.contains('.') => {
            ([a, b, year], Spelling::Dotted)
        }
        (None, &[(a, ..=2), (b, ..=2), (year, 2 | 4)]) => ([a, b, year], Spelling::YearLast),
        _ => return None,
    };
    let stamp = Stamp { numbers, spelling, second: 0, nanosecond: 0, offset: None };
    DateOrder::ALL.iter().any(|&order| stamp.read(order).is_some()).then_some(stamp)
}

/// The month or the weekday, by these `short` and `long` patterns, that `word` is three or more letters of.
fn named(word: &str, short: &str, long: &str) -> Option<BrokenDownTime> {
    let named = BrokenDownTime::parse(short, word.get(..3)?).ok()?;
    named.to_string(long).ok()?.to_lowercase().starts_with(word).then_some(named)
}

fn is_a_separator(run: &str) -> bool {
    run.chars().all(|c| c.is_whitespace() || SEPARATORS.contains(c))
}

/// Splits text into its numbers, its words, and what lies between them.
fn runs(text: &str) -> impl Iterator<Item = &str> {
    let kind = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_alphabetic());
    text.as_bytes().chunk_by(move |a, b| kind(a) == kind(b)).filter_map(|run| str::from_utf8(run).ok())
}
