//! Version 2. A checkpoint's totals have a few more fields than those of version 1, and live homes are records in a
//! database: a [`Record`] for each, and a few parts that they share.
//!
//! Version 3 of a record has the same types. The fields with a `serde` default are those that it added.

mod guard;
mod household;
mod ledger;
mod losses;
mod monitors;
mod shared;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use self::guard::*;
pub(crate) use self::household::*;
pub(crate) use self::ledger::*;
pub(crate) use self::losses::*;
pub(crate) use self::monitors::*;
pub(crate) use self::shared::*;
use super::v1;
use crate::assembly::{self, Assembly, Component};
use crate::learn::Settings;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Engagement {
    pub(crate) wishes: u64,
    pub(crate) requests: u64,
    pub(crate) trained: u64,
    pub(crate) residents: u64,
    pub(crate) reacting: u64,
    pub(crate) stopped: u64,
    pub(crate) away: u64,
}

/// A home has hundreds of situations and few scenes, so each scene is written once.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) components: Vec<Arc<Component>>,
    /// Each as places among the components.
    pub(crate) scenes: Vec<Vec<usize>>,
    pub(crate) home: Home,
}

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Scene {
    /// Among its record's scenes.
    pub(crate) place: usize,
    /// It is there before the record is written, and after it is read.
    #[serde(skip)]
    pub(crate) whole: Option<Arc<assembly::Scene>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Home {
    pub(crate) name: Option<String>,
    pub(crate) ledger: HomeLedger,
    pub(crate) learner: GuardedLearner,
    /// Those that it was last given, which a rollback may have undone since.
    pub(crate) settings: Option<Settings>,
    pub(crate) grades: Grades,
    pub(crate) labels: Vec<Labelled>,
    /// Each with its last answer.
    pub(crate) answered_labels: Vec<(Labelled, v1::Feedback)>,
    pub(crate) notes: v1::Notes,
    /// A replayed file's are logged only at its end.
    pub(crate) unlogged_events: Vec<v1::Event>,
    /// Identifies the opening of the state that wrote it.
    #[serde(default)]
    pub(crate) session: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Grades {
    pub(crate) tally: v1::Tally,
    pub(crate) ungraded: Vec<Ungraded>,
    pub(crate) answered: Vec<(Ungraded, v1::Feedback)>,
    pub(crate) losses: LossLog,
    pub(crate) digest: u64,
    #[serde(default)]
    pub(crate) feedback_digest: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Ungraded {
    pub(crate) at: v1::Moment,
    pub(crate) served: Assembly,
    pub(crate) recorded: Option<Assembly>,
    pub(crate) had_a_truth: bool,
    pub(crate) if_rejected: f64,
    pub(crate) setting: Setting,
    pub(crate) by_rules: Option<Assembly>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Labelled {
    pub(crate) label: String,
    pub(crate) decision: u64,
    pub(crate) seen: Assembly,
}
