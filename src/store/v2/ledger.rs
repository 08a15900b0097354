//! What a trace has declared, and which of its cycles can be answered.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Scene;
use crate::assembly::{Component, Groups, Limit, Name, Time};
use crate::format::{FeedbackWord, LinkSpec};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Scope {
    pub(crate) components: Components,
    /// These and the limits each have a serial number. That of the limits is unused since version 3.
    pub(crate) users: IndexMap<Name, (u64, Option<Groups>)>,
    pub(crate) limits: Option<(u64, Arc<[Limit]>)>,
    pub(crate) replacements: Vec<(Name, Name)>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Components {
    pub(crate) declared: Vec<Arc<Component>>,
    /// Each with its kind.
    pub(crate) retired: Vec<(Name, Name)>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct HomeLedger {
    pub(crate) own: Scope,
    pub(crate) heard: Option<u64>,
    pub(crate) heard_replacements: usize,
    /// In version 2 these were among `own.users`.
    #[serde(default)]
    pub(crate) known_fleet_users: IndexMap<Name, u64>,
    pub(crate) cycles: u64,
    pub(crate) answerable: Vec<Answerable>,
    pub(crate) answered: Vec<Answerable>,
    pub(crate) early: Vec<EarlyAnswer>,
    pub(crate) identities: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Answerable {
    pub(crate) id: String,
    pub(crate) scene: Scene,
    pub(crate) has_served: bool,
    pub(crate) answered_at: Option<Time>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct EarlyAnswer {
    pub(crate) id: String,
    pub(crate) time: Option<Time>,
    pub(crate) cycles: u64,
    pub(crate) said: Said,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Said {
    pub(crate) feedback: Option<FeedbackWord>,
    pub(crate) ideal: Option<Vec<LinkSpec>>,
    pub(crate) reward: Option<f64>,
    pub(crate) probability: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct LimitAudit {
    pub(crate) label_counts: BTreeMap<u32, u32>,
    pub(crate) reporting_homes: BTreeMap<u32, u64>,
    pub(crate) redeclarations: Vec<(u64, Redeclaration)>,
    pub(crate) unreported_lifts: Vec<LiftedLimits>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Redeclaration {
    pub(crate) subject: Name,
    pub(crate) is_user: bool,
    pub(crate) old_groups: Groups,
    pub(crate) new_groups: Groups,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct LiftedLimits {
    pub(crate) subject: Name,
    pub(crate) detail: String,
}
