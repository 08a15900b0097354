//! The parts of a state that belong to no one home.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Deployment, Scope};
use crate::assembly::Time;
use crate::store::v1;

/// One row of the table `parts`.
pub(crate) trait Part: Serialize + DeserializeOwned {
    const NAME: &str;
}

/// What all the records add up to, so that a restart need read none of them.
#[derive(Serialize, Deserialize)]
pub(crate) struct Sums {
    pub(crate) learner: String,
    pub(crate) homes: u64,
    /// Those that keep a history.
    pub(crate) first_homes: Vec<u64>,
    pub(crate) tally: v1::HistoryPoint,
    pub(crate) waiting: u64,
    pub(crate) worst_homes: Vec<v1::RankedHome>,
    /// Of the homes that have been forgotten, with the time that all have taken.
    pub(crate) left: v1::Totals,
    /// The serial number of the declarations that were saved with it. Version 2 has none.
    #[serde(default)]
    pub(crate) declarations_serial: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Declarations {
    pub(crate) shared: Scope,
    pub(crate) serial: u64,
    pub(crate) deployment: Option<(u64, Deployment)>,
}

/// The declarations as version 2 left them. A record of that version is migrated against these when it is read.
#[derive(Serialize, Deserialize)]
pub(crate) struct Version2Declarations {
    pub(crate) shared: Scope,
}

/// How far a stream has been read.
#[derive(Serialize, Deserialize)]
pub(crate) struct Stream {
    pub(crate) log: v1::LogMark,
    pub(crate) input: Input,
    pub(crate) leaps: Leaps,
    /// Whether each of its runs so far has been stopped, and none killed.
    pub(crate) is_unbroken: bool,
    /// Declarations that may be old or new, each with its line number. The next run's input decides.
    #[serde(default)]
    pub(crate) undecided_lines: Vec<(usize, String)>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Input {
    pub(crate) lines: u64,
    /// The time and the hash of the last.
    pub(crate) last: (i64, u64),
    pub(crate) latest_time: Option<i64>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Leaps {
    /// By home: the time, and each line with its number.
    pub(crate) held: BTreeMap<u64, (Time, Vec<(usize, String)>)>,
    pub(crate) last_time: Option<Time>,
}

/// How far version 1 had read, which knew lines by their times.
#[derive(Serialize, Deserialize)]
pub(crate) struct Bookmarks {
    pub(crate) homes: BTreeMap<u64, v1::Bookmark>,
    pub(crate) forgotten_until: Option<i64>,
}

impl Part for Sums {
    const NAME: &str = "sums";
}

impl Part for Declarations {
    const NAME: &str = "declarations";
}

impl Part for super::LimitAudit {
    const NAME: &str = "limit-audit";
}

impl Part for Version2Declarations {
    const NAME: &str = "declarations-2";
}

impl Part for v1::Account {
    const NAME: &str = "account";
}

impl Part for Stream {
    const NAME: &str = "stream";
}

impl Part for Bookmarks {
    const NAME: &str = "bookmarks";
}
