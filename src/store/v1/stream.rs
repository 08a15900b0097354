//! The third line of a stream's checkpoint.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Account, Event, Guard, Health, History, Moment, Monitors, Situation, Snapshot, Tally, Totals};
use crate::assembly::{Assembly, Component, Groups, Limit, Memo, Name, Time};

#[derive(Serialize, Deserialize)]
pub(crate) struct Stream {
    pub(crate) ledger: Ledger,
    pub(crate) street: Homes,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Ledger {
    pub(crate) account: Account,
    pub(crate) bad_lines: Vec<u64>,
    pub(crate) shared: IndexMap<Name, Arc<Component>>,
    pub(crate) users: IndexMap<Name, Groups>,
    pub(crate) limits: Vec<Limit>,
    pub(crate) homes: BTreeMap<u64, HomeLedger>,
    pub(crate) forgotten_until: Option<i64>,
    pub(crate) components: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct HomeLedger {
    pub(crate) declared: IndexMap<Name, Arc<Component>>,
    pub(crate) answerable: Vec<(String, Vec<Arc<Component>>, bool)>,
    pub(crate) heard: Option<i64>,
    pub(crate) bookmark: Bookmark,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Bookmark {
    pub(crate) floor: Option<i64>,
    pub(crate) lines: Vec<(i64, u64)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Homes {
    pub(crate) left: Totals,
    pub(crate) homes: Vec<(Home, Notes)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Home {
    pub(crate) id: u64,
    pub(crate) name: Option<String>,
    pub(crate) live: Option<Snapshot>,
    pub(crate) monitors: Monitors,
    pub(crate) guard: Option<Guard>,
    pub(crate) limits: Vec<Limit>,
    pub(crate) health: Health,
    pub(crate) pending: Vec<(String, Open)>,
    pub(crate) start: Option<Time>,
    pub(crate) now: Moment,
    pub(crate) tally: Tally,
    pub(crate) digest: u64,
    pub(crate) last_lesson: Option<Time>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Open {
    pub(crate) at: Moment,
    pub(crate) situation: Situation,
    pub(crate) own: Own,
    pub(crate) served: Assembly,
    pub(crate) recorded: Option<Assembly>,
    pub(crate) is_graded: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Own {
    Proposed {
        assembly: Assembly,
        confidence: Option<f64>,
        // These two are there since version 2.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        probability: Option<f64>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        memo: Option<Memo>,
    },
    Invalid,
    Absent,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Notes {
    pub(crate) story: Vec<Event>,
    pub(crate) history: History,
    pub(crate) skips_history: bool,
}
