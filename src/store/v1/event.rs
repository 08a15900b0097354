//! A line of `events.jsonl`. Summaries spell their events in the same way.

use serde::{Deserialize, Serialize};

use crate::assembly::{Name, Time};
use crate::monitor::{AlertKind, Certainty, Diagnosis, Severity};
use crate::sim::{Reaction, WorldEventKind};
use crate::store::v2::Hotspot;

#[derive(Serialize, Deserialize)]
pub(crate) struct Event {
    pub(crate) home: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) home_name: Option<String>,
    #[serde(flatten)]
    pub(crate) at: Moment,
    #[serde(flatten)]
    pub(crate) what: Happening,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Moment {
    pub(crate) cycle: u64,
    pub(crate) day: Option<u32>,
    pub(crate) time: Option<Time>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Happening {
    Planted {
        event: WorldEventKind,
        detail: String,
        scripted: bool,
        days: u32,
    },
    AlertOpened(Alert),
    AlertUpdated(Alert),
    AlertResolved(Alert),
    Acted(Action),
    Advised(Action),
    /// Since version 2.
    Reacted {
        who: Name,
        reaction: Reaction,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Alert {
    pub(crate) id: u64,
    pub(crate) kind: AlertKind,
    pub(crate) subjects: Vec<Name>,
    pub(crate) severity: Severity,
    pub(crate) diagnosis: Diagnosis,
    /// Since version 2.
    #[serde(default)]
    pub(crate) certainty: Option<Certainty>,
    pub(crate) detail: String,
    /// Since version 2.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) hotspots: Vec<Hotspot>,
    pub(crate) actions: Vec<String>,
    pub(crate) opened: Moment,
    pub(crate) resolved: Option<Moment>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
pub(crate) enum Action {
    StandIn {
        version: u32,
    },
    Rollback {
        version: u32,
        lead: f64,
    },
    Undo {
        version: u32,
        lead: f64,
    },
    KeepLearning,
    Fallback,
    Return,
    Restart {
        version: Option<u32>,
        /// Since version 3. With no `version` and without this, it was restarted untaught.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        latest: bool,
    },
    /// This and the rest are there since version 2.
    Reload,
    Restore {
        version: u32,
    },
    Pin {
        version: u32,
    },
    Unpin,
    Pause,
    Resume,
}
