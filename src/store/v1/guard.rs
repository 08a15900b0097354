//! Snapshots, and the guard of a stream's home.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Moment;
use crate::assembly::{Assembly, Component, Name, Time, Value};
use crate::learn::Settings;
use crate::monitor::Diagnosis;

/// The first line of a snapshot's file. The model's own bytes follow it.
#[derive(Serialize, Deserialize)]
pub(crate) struct SnapshotHeader<Info> {
    pub(crate) version: u32,
    pub(crate) snapshot: Info,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SnapshotInfo {
    pub(crate) version: u32,
    pub(crate) parent: Option<u32>,
    pub(crate) learner: String,
    pub(crate) settings: Settings,
    pub(crate) taken: Moment,
    pub(crate) feedbacks: u64,
    pub(crate) quality: Option<f64>,
    pub(crate) demoted: bool,
    pub(crate) history: Vec<String>,
    pub(crate) bytes: usize,
    pub(crate) checksum: String,
}

/// A snapshot inside a checkpoint.
#[derive(Serialize, Deserialize)]
pub(crate) struct Snapshot {
    pub(crate) info: SnapshotInfo,
    #[serde(with = "serde_with::As::<serde_with::base64::Base64>")]
    pub(crate) model: Arc<[u8]>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Snapshots {
    pub(crate) snapshots: Vec<Snapshot>,
    pub(crate) taken: u32,
    pub(crate) last_feedbacks: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Guard {
    pub(crate) feedbacks: u64,
    pub(crate) correcting: f64,
    pub(crate) backlog: Vec<Heard>,
    pub(crate) trial: Option<Trial>,
    pub(crate) rules: Contest,
    pub(crate) has_fallen_back: bool,
    pub(crate) cool_down: u64,
    pub(crate) next_rollback: u64,
    pub(crate) shelf: Snapshots,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Heard {
    pub(crate) judgement: Judgement,
    pub(crate) live_loss: f64,
    pub(crate) paired_weight: f64,
    pub(crate) seed: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Judgement {
    pub(crate) lesson: Lesson,
    pub(crate) weight: f64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Lesson {
    pub(crate) situation: Situation,
    pub(crate) proposal: Assembly,
    pub(crate) feedback: Feedback,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Situation {
    pub(crate) time: Option<Time>,
    pub(crate) user: Option<Name>,
    pub(crate) context: IndexMap<Name, Value>,
    pub(crate) scene: Vec<Arc<Component>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Feedback {
    Accept,
    Modify(Assembly),
    Reject,
    Silence,
    /// Since version 2.
    Reward(f64),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Trial {
    pub(crate) contenders: Vec<Contender>,
    pub(crate) is_probation: bool,
    pub(crate) feedbacks: u64,
    pub(crate) least_feedbacks: u64,
    pub(crate) pinned_excess: f64,
    pub(crate) world_changed_for: Option<u64>,
    pub(crate) diagnosis: Option<Diagnosis>,
    /// A place among the contenders.
    pub(crate) stand_in: Option<usize>,
    pub(crate) stood_in: u64,
    pub(crate) announced_stand_in: bool,
    pub(crate) announced_winner: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Contender {
    pub(crate) version: u32,
    pub(crate) contest: Contest,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Contest {
    pub(crate) for_challenger: [f64; 4],
    pub(crate) for_live: [f64; 4],
    pub(crate) weight: f64,
    pub(crate) lead: f64,
    pub(crate) lead_squares: f64,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Health {
    pub(crate) relapses: u32,
    pub(crate) down_until: Option<u64>,
    pub(crate) last_trouble: Option<u64>,
    // The rest are there since version 3.
    pub(crate) is_unresponsive: bool,
    pub(crate) cause: Option<String>,
    pub(crate) retry_cycle: u64,
    pub(crate) failed_lesson_count: u32,
    pub(crate) last_learned_cycle: u64,
    pub(crate) opened_cycle: u64,
}
