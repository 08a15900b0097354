//! `run.json`, and the first two lines of a checkpoint.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, Seq, serde_as};

use super::{Alert, Event, Gap, Mean, Observed};
use crate::assembly::{Name, Time};
use crate::format::{Expectation, Format, Skip};
use crate::guard::GuardMode;
use crate::learn::Settings;
use crate::monitor::{AlertKind, Diagnosis, Measure, Severity, Threshold};
use crate::sim::WorldEventKind;
use crate::store::v2::{Answers, Engagement, Household, Losses};

#[derive(Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(crate) version: u32,
    pub(crate) program: String,
    pub(crate) source: Option<PathBuf>,
    pub(crate) is_a_replay: bool,
    pub(crate) learner: String,
    pub(crate) settings: Settings,
    pub(crate) from: Option<String>,
    pub(crate) seed: u64,
    pub(crate) guard: Option<GuardMode>,
    pub(crate) budget: Budget,
    pub(crate) timeout: Duration,
    pub(crate) working_directory: Option<PathBuf>,
    pub(crate) time_limit: Option<Duration>,
    pub(crate) shard: Option<Shard>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
pub(crate) struct Budget {
    pub(crate) false_alarms: f64,
    #[serde_as(as = "Vec<DisplayFromStr>")]
    pub(crate) thresholds: Vec<Threshold>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Shard {
    pub(crate) index: u64,
    pub(crate) count: u64,
}

/// A checkpoint's first line. The checksum covers all that follows.
#[derive(Serialize, Deserialize)]
pub(crate) struct CheckpointHeader {
    pub(crate) version: u32,
    pub(crate) checksum: String,
}

/// Its second.
#[derive(Serialize, Deserialize)]
pub(crate) struct Progress {
    pub(crate) is_finished: bool,
    pub(crate) inputs: u64,
    pub(crate) log: LogMark,
    pub(crate) totals: Totals,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct LogMark {
    pub(crate) bytes: u64,
    pub(crate) hash: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Totals {
    pub(crate) homes: u64,
    pub(crate) tally: Tally,
    pub(crate) digest: u64,
    pub(crate) story: Vec<Event>,
    pub(crate) outcomes: Vec<ExpectationResult>,
    pub(crate) worst_homes: Vec<RankedHome>,
    pub(crate) spread: BTreeMap<u8, u64>,
    pub(crate) incidents: Incidents,
    pub(crate) history: History,
    pub(crate) replayed: Option<Replayed>,
    pub(crate) memory_growth: Option<String>,
    /// Of proposing, and of learning.
    pub(crate) latency: [Latency; 2],
    pub(crate) elapsed: Duration,
    // The rest are there since version 2.
    #[serde(default)]
    pub(crate) losses: Losses,
    #[serde(default)]
    pub(crate) losses_by_warning: BTreeMap<u64, Losses>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) cycles: u64,
    pub(crate) home_seconds: u64,
    pub(crate) jaccard: Mean,
    pub(crate) exact: Mean,
    pub(crate) true_jaccard: Mean,
    pub(crate) curve: Curve,
    #[serde_as(as = "Seq<(_, _)>")]
    pub(crate) alerts: BTreeMap<(AlertKind, Severity), u64>,
    pub(crate) diagnoses: BTreeMap<Diagnosis, u64>,
    pub(crate) rollbacks: u64,
    pub(crate) snapshots: u64,
    pub(crate) restarts: u64,
    pub(crate) fallback_cycles: u64,
    pub(crate) trial_cycles: u64,
    pub(crate) blocked_links: u64,
    pub(crate) stray_answers: u64,
    pub(crate) learner_failures: u64,
    pub(crate) invalid_proposals: u64,
    pub(crate) unplanted_failure: Option<String>,
    pub(crate) timed_out: bool,
    pub(crate) homes_lost: u64,
    pub(crate) observed: Observed,
    pub(crate) shadow: Shadow,
    // The rest are there since version 2.
    #[serde(default)]
    pub(crate) answers: Answers,
    #[serde(default)]
    pub(crate) acceptance_curve: Curve,
    #[serde(default)]
    pub(crate) best: Mean,
    #[serde(default)]
    pub(crate) best_curve: Curve,
    #[serde(default)]
    pub(crate) engagement: Engagement,
    #[serde(default)]
    pub(crate) group_engagement: BTreeMap<Name, Engagement>,
    #[serde(default)]
    pub(crate) engagement_curve: Curve,
    #[serde(default)]
    pub(crate) early_answers: u64,
    #[serde(default)]
    pub(crate) rules_curve: Curve,
    /// Since version 3.
    #[serde(default)]
    pub(crate) forbidden_links: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Curve {
    pub(crate) doublings: u32,
    pub(crate) is_by_day: bool,
    pub(crate) steps: Vec<Mean>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Shadow {
    pub(crate) same: u64,
    pub(crate) better: u64,
    pub(crate) level: u64,
    pub(crate) worse: u64,
    pub(crate) unjudged: Mean,
    pub(crate) candidate: Mean,
    pub(crate) production: Mean,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ExpectationResult {
    pub(crate) expectation: Expectation,
    pub(crate) passed: u64,
    pub(crate) failed: u64,
    pub(crate) inconclusive: u64,
    pub(crate) figure: Mean,
    pub(crate) first_failed_home: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RankedHome {
    pub(crate) home: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) home_name: Option<String>,
    pub(crate) jaccard: f64,
    /// Since version 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) acceptance: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Incidents {
    /// Caught, and missed.
    pub(crate) planted: BTreeMap<WorldEventKind, [u64; 2]>,
    pub(crate) unexplained: BTreeMap<AlertKind, u64>,
    #[serde(rename = "worst")]
    pub(crate) gravest: Vec<Incident>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Incident {
    pub(crate) home: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) home_name: Option<String>,
    pub(crate) alert: Alert,
    pub(crate) cycles: u64,
    pub(crate) failure: Option<String>,
    /// Since version 2.
    #[serde(default)]
    pub(crate) losses: Losses,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct History {
    pub(crate) start: Option<Time>,
    pub(crate) doublings: u32,
    pub(crate) points: Vec<HistoryPoint>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct HistoryPoint {
    pub(crate) tally: Tally,
    pub(crate) readings: Readings,
    pub(crate) model_bytes: Option<usize>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
pub(crate) struct Readings {
    pub(crate) recent: BTreeMap<Measure, Mean>,
    pub(crate) drift: BTreeMap<Name, (f64, Mean)>,
    pub(crate) widest_gap: Option<Gap>,
    #[serde_as(as = "Seq<(_, _)>")]
    pub(crate) open: BTreeMap<(AlertKind, Severity, Diagnosis), u64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Replayed {
    pub(crate) account: Account,
    pub(crate) baselines: Vec<Baseline>,
    pub(crate) arguments: Vec<String>,
    #[serde(default)]
    pub(crate) household: Option<Household>,
    #[serde(default)]
    pub(crate) automation_events: Vec<Event>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Baseline {
    pub(crate) learner: String,
    pub(crate) jaccard: Mean,
    pub(crate) difference: Mean,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Account {
    pub(crate) format: Format,
    pub(crate) period: Option<[Time; 2]>,
    pub(crate) rows: u64,
    pub(crate) cycles: u64,
    pub(crate) context_rows: u64,
    pub(crate) reordered: u64,
    pub(crate) devices: Vec<String>,
    pub(crate) rooms: Vec<String>,
    pub(crate) question: Option<String>,
    pub(crate) skipped: BTreeMap<Skip, Skipped>,
    pub(crate) notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Skipped {
    pub(crate) count: u64,
    pub(crate) line: usize,
    pub(crate) example: String,
}

/// The total, and each time in nanoseconds with its count.
pub(crate) type Latency = (Duration, Vec<(u64, u64)>);
