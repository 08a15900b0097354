//! A home's monitors.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::assembly::{Context, Name, Time};
use crate::monitor::AlertKind;
use crate::store::v1;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Answers {
    pub(crate) rewards: v1::Mean,
    pub(crate) corrections: f64,
    pub(crate) unscored: v1::Mean,
    pub(crate) ceiling: f64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Monitors {
    pub(crate) day: v1::Day,
    pub(crate) standing: Standing,
    pub(crate) features: v1::Features,
    pub(crate) performance: v1::Performance,
    pub(crate) bias: v1::Bias,
    pub(crate) activity: v1::ActivityMonitor,
    #[serde(rename = "reticence")]
    pub(crate) speakers: IndexMap<u64, Speaker>,
    pub(crate) quality: QualityMonitor,
    pub(crate) acceptance: AcceptanceMonitor,
    pub(crate) observed: v1::Observed,
    pub(crate) deployment: Option<Deployment>,
    pub(crate) has_lost_words: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Speaker {
    #[serde(flatten)]
    pub(crate) reticence: v1::Reticence,
    pub(crate) answers: Answers,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct AcceptanceMonitor {
    pub(crate) today: v1::Mean,
    pub(crate) usual: Days,
    pub(crate) run: Days,
    pub(crate) last_distance: f64,
    pub(crate) evidence: f64,
    pub(crate) alarmed: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Days {
    pub(crate) rewards: v1::Mean,
    pub(crate) scatter: v1::Mean,
    pub(crate) persistence: v1::Mean,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Standing {
    pub(crate) findings: Vec<(AlertKind, Option<Name>)>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct QualityMonitor {
    pub(crate) sudden: LossMonitor,
    pub(crate) daily: DailyLoss,
    pub(crate) hotspots: Hotspots,
    pub(crate) drop_feedbacks: Option<u64>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct LossMonitor {
    pub(crate) usual: v1::Mean,
    pub(crate) evidence: f64,
    pub(crate) run: v1::Mean,
    pub(crate) run_feedbacks: u64,
    pub(crate) surge: f64,
    pub(crate) peak: f64,
    pub(crate) record: f64,
    pub(crate) days: u32,
    pub(crate) alarmed: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct DailyLoss {
    pub(crate) today: v1::Mean,
    pub(crate) silences: v1::Mean,
    pub(crate) days: Vec<v1::Mean>,
    pub(crate) best: Option<f64>,
    pub(crate) spell: Option<Spell>,
    pub(crate) days_since: Option<usize>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Spell {
    pub(crate) from: f64,
    pub(crate) to: f64,
    pub(crate) shown_by: usize,
    pub(crate) days_open: usize,
    pub(crate) feedbacks: f64,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Hotspots {
    pub(crate) heard: u64,
    pub(crate) samples: Vec<Sample>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Sample {
    pub(crate) number: u64,
    pub(crate) time: Option<Time>,
    pub(crate) user: Option<Name>,
    pub(crate) context: Context,
    pub(crate) device: Option<Name>,
    pub(crate) loss: f64,
    pub(crate) weight: f64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Hotspot {
    pub(crate) by: Name,
    pub(crate) values: Vec<String>,
    pub(crate) share_of_loss: f64,
    pub(crate) share_of_cycles: Option<f64>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Voice {
    pub(crate) cycles: f64,
    pub(crate) silences: f64,
    pub(crate) objections: f64,
    pub(crate) slips: f64,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Favourites {
    pub(crate) votes: Vec<(u16, u8)>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Signs {
    pub(crate) today: u64,
    pub(crate) usual: v1::Mean,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Types {
    pub(crate) today: [u32; 4],
    pub(crate) has_fractions: bool,
    pub(crate) usual: Option<usize>,
    pub(crate) odd_days: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Deployment {
    pub(crate) name: String,
    pub(crate) time: Time,
}
