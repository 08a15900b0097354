//! The monitors of a stream's home.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Alert;
use crate::assembly::{Groups, Name, Time, Value};
use crate::store::v2::{Answers, Favourites, Signs, Types, Voice};

#[derive(Serialize, Deserialize)]
pub(crate) struct Monitors {
    pub(crate) day: Day,
    pub(crate) features: Features,
    pub(crate) performance: Performance,
    pub(crate) bias: Bias,
    pub(crate) pulse: ActivityMonitor,
    pub(crate) reticence: IndexMap<u64, Reticence>,
    pub(crate) loss: Loss,
    pub(crate) alerts: Alerts,
    pub(crate) observed: Observed,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Mean {
    pub(crate) count: f64,
    pub(crate) sum: f64,
    pub(crate) squares: f64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Day {
    pub(crate) number: Option<i64>,
    pub(crate) weekend: bool,
    pub(crate) cycles: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Features {
    pub(crate) days: u32,
    pub(crate) cycles_today: u32,
    pub(crate) fields: Vec<ContextField>,
    pub(crate) relations: Relations,
    pub(crate) presence: Shares,
    pub(crate) faulty: Vec<Name>,
    /// Since version 2.
    #[serde(default)]
    pub(crate) last_new_fault: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ContextField {
    pub(crate) name: Name,
    pub(crate) counts: FieldCounts,
    pub(crate) days: u32,
    pub(crate) today: FieldCounts,
    pub(crate) numbers: Numbers,
    pub(crate) words: Shares,
    pub(crate) missing: Shift,
    pub(crate) streak: Streak,
    /// Since version 2.
    #[serde(default)]
    pub(crate) types: Types,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Streak {
    pub(crate) value: Option<Value>,
    pub(crate) cycles: u32,
    pub(crate) days: u32,
    pub(crate) longest_cycles: u32,
    pub(crate) longest_days: u32,
    pub(crate) changes: u32,
    /// Since version 2.
    #[serde(default)]
    pub(crate) has_filled_a_day: bool,
    /// Since version 2.
    #[serde(default)]
    pub(crate) resting_values: Vec<Value>,
    /// Since version 2.
    #[serde(default)]
    pub(crate) zeros: Mean,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Numbers {
    pub(crate) days: u32,
    pub(crate) origin: Option<f64>,
    pub(crate) today: [Mean; 4],
    pub(crate) rhythm: [Mean; 4],
    pub(crate) calm: [Mean; 4],
    pub(crate) all: Mean,
    pub(crate) range: (f64, f64),
    pub(crate) sane: Option<(f64, f64)>,
    pub(crate) cuts: Option<[f64; 2]>,
    pub(crate) last_outlier: f64,
    pub(crate) wild_days: u32,
    pub(crate) level: Shift,
    pub(crate) spread: Shift,
    /// Since version 2.
    #[serde(default)]
    pub(crate) unsifted: Vec<(f64, usize)>,
    /// Since version 2.
    #[serde(default)]
    pub(crate) codes: Option<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Relations {
    pub(crate) pairs: Vec<Pair>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Pair {
    pub(crate) usual: [[f32; 16]; 16],
    pub(crate) today: [[u16; 16]; 16],
    pub(crate) size: (usize, usize),
    pub(crate) odd: Shift,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Shares {
    pub(crate) capacity: usize,
    pub(crate) words: IndexMap<u64, WordShare>,
    pub(crate) met: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct WordShare {
    pub(crate) value: Value,
    pub(crate) code: Option<u8>,
    pub(crate) today: u32,
    pub(crate) share: Shift,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Shift {
    pub(crate) days: u32,
    pub(crate) usual: [Mean; 2],
    pub(crate) scatter: Mean,
    pub(crate) evidence: [f64; 2],
    pub(crate) run: Mean,
    /// From, to, and the days left.
    pub(crate) episode: Option<(f64, f64, u32)>,
    pub(crate) leaps: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Performance {
    pub(crate) acceptance: Mean,
    pub(crate) jaccard: Mean,
    /// Since version 2.
    #[serde(default)]
    pub(crate) answers: Answers,
    pub(crate) links: LinkCounts,
    pub(crate) calibration: [(Mean, Mean); 10],
    pub(crate) forgetting: Mean,
    pub(crate) mastered: Vec<(u64, u32)>,
    pub(crate) day: u32,
    pub(crate) heard_today: bool,
    pub(crate) unheard_cycles: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Bias {
    pub(crate) days: usize,
    #[serde(with = "indexmap::map::serde_seq")]
    pub(crate) residents: IndexMap<Option<Name>, ResidentCounts>,
    pub(crate) groups: Slices,
    pub(crate) slices: Slices,
    pub(crate) kinds: BTreeMap<Name, LinkCounts>,
    pub(crate) gaps: Vec<Gap>,
    pub(crate) skewed: Option<Name>,
    /// Since version 2.
    #[serde(default)]
    pub(crate) favourites: Favourites,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ResidentCounts {
    pub(crate) groups: Groups,
    pub(crate) counts: GroupCounts,
    /// Since version 2.
    #[serde(default)]
    pub(crate) voice: Voice,
}

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Slices {
    #[serde(with = "indexmap::map::serde_seq")]
    pub(crate) slices: IndexMap<(Name, u64), Slice>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Slice {
    pub(crate) value: Value,
    pub(crate) days: [(f64, f64); 28],
    pub(crate) alerting: bool,
    /// Since version 2.
    #[serde(default)]
    pub(crate) age: usize,
    /// Since version 2.
    #[serde(default)]
    pub(crate) voice: Voice,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Gap {
    pub(crate) attribute: Name,
    pub(crate) group: String,
    pub(crate) size: f64,
    pub(crate) standard_error: f64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ActivityMonitor {
    pub(crate) today: Option<Time>,
    pub(crate) signs_today: u64,
    pub(crate) usual: Mean,
    pub(crate) quiet: Option<(Time, u64)>,
    pub(crate) sensors: IndexMap<Name, Sensor>,
    /// Since version 2.
    #[serde(default)]
    pub(crate) cycles: Signs,
    /// Since version 2.
    #[serde(default)]
    pub(crate) onlookers: Signs,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Sensor {
    pub(crate) last_heard: Time,
    pub(crate) reports: u64,
    pub(crate) days: u32,
    pub(crate) silent_days: u32,
    pub(crate) longest_silence: u32,
    /// Since version 2.
    #[serde(default)]
    pub(crate) is_a_component: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Reticence {
    pub(crate) accepts: f32,
    pub(crate) objections: f32,
    pub(crate) silences: f32,
    pub(crate) silences_since_accepting: u8,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Loss {
    pub(crate) usual: Mean,
    pub(crate) evidence: f64,
    pub(crate) run: Mean,
    pub(crate) run_feedbacks: u64,
    pub(crate) blame: Vec<(Name, f64)>,
    pub(crate) alarmed: bool,
    pub(crate) last_episode_feedbacks: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Alerts {
    pub(crate) open: Vec<Alert>,
    pub(crate) opened: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Observed {
    pub(crate) feedback: [u64; 4],
    pub(crate) jaccard: Mean,
    /// Since version 2.
    #[serde(default)]
    pub(crate) answers: Answers,
    pub(crate) links: LinkCounts,
    pub(crate) calibration: [(Mean, Mean); 10],
    pub(crate) forgetting: Mean,
    pub(crate) recovery_feedbacks: Mean,
    pub(crate) fields: BTreeMap<Name, FieldCounts>,
    pub(crate) groups: BTreeMap<Name, GroupCounts>,
    pub(crate) kinds: BTreeMap<Name, LinkCounts>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct LinkCounts {
    pub(crate) proposed: f64,
    pub(crate) wanted: f64,
    pub(crate) both: f64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct FieldCounts {
    pub(crate) values: u64,
    pub(crate) missing: u64,
    pub(crate) never_seen: u64,
    pub(crate) out_of_range: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct GroupCounts {
    pub(crate) jaccard: Mean,
    /// Since version 2.
    #[serde(default)]
    pub(crate) answers: Answers,
    pub(crate) corrections: f64,
    pub(crate) kinds: BTreeMap<Name, LinkCounts>,
}
