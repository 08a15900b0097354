//! The drills' results, for people and for programs.

mod json;
mod text;

pub(crate) use self::json::drills_json;
pub(crate) use self::text::drills_text;

/// How many days an alert is given, where a share of homes is reported.
const DEADLINES: [u32; 2] = [3, 14];

/// How many of `delays` are under this many `days`.
fn within(delays: &[Option<u32>], days: u32) -> usize {
    delays.iter().flatten().filter(|&&delay| delay < days).count()
}
