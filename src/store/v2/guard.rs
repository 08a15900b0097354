//! A guarded learner.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Monitors, Scene};
use crate::assembly::{Assembly, Context, Groups, HomeId, Limit, LimitField, Link, Name, Time};
use crate::guard::SavedModel;
use crate::monitor::{Certainty, Diagnosis};
use crate::store::v1;

#[derive(Serialize, Deserialize)]
pub(crate) struct GuardedLearner {
    pub(crate) start: Option<Time>,
    pub(crate) now: v1::Moment,
    pub(crate) least_seconds: u64,
    pub(crate) clock_check: ClockCheck,
    /// The last that could be saved.
    pub(crate) model: Option<Snapshot>,
    pub(crate) orders: Orders,
    pub(crate) health: v1::Health,
    pub(crate) monitors: Monitors,
    /// `None` if it never ran.
    pub(crate) guard: Option<Guard>,
    pub(crate) masking: Masking,
    pub(crate) in_order: InOrder,
    pub(crate) limits: Limits,
    #[serde(default)]
    pub(crate) last_violation: Option<v1::Moment>,
    pub(crate) alerts: v1::Alerts,
    pub(crate) waiting: Vec<(v1::Moment, Unanswered)>,
    pub(crate) answered: Vec<(v1::Moment, Unanswered)>,
    pub(crate) last_lesson: Option<Time>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Unanswered {
    pub(crate) situation: Situation,
    pub(crate) own: v1::Own,
    pub(crate) served: Assembly,
    pub(crate) recorded: Option<Assembly>,
    pub(crate) probability: Option<f64>,
    pub(crate) toss: Option<Toss>,
    pub(crate) other_context: Option<Context>,
    pub(crate) was_paused: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) forbidden: Vec<Link>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ClockCheck {
    pub(crate) in_step: u32,
    pub(crate) behind: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Orders {
    pub(crate) is_paused: bool,
    pub(crate) pin: Option<Pin>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Pin {
    pub(crate) version: u32,
    pub(crate) next_try: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Snapshot {
    pub(crate) info: v1::SnapshotInfo,
    /// It is in a pack beside the record.
    #[serde(skip)]
    pub(crate) model: SavedModel,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Snapshots {
    pub(crate) kept: Vec<Snapshot>,
    pub(crate) taken: u32,
    pub(crate) last_feedbacks: u64,
    #[serde(default)]
    pub(crate) suspended: Option<u32>,
    #[serde(default)]
    pub(crate) suspension_end: u64,
    #[serde(default)]
    pub(crate) protected: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Limits {
    /// The home's own list. In version 2 it was the only list in force, whoever had declared it.
    #[serde(rename = "limits")]
    pub(crate) home_limits: Option<Arc<[Limit]>>,
    #[serde(default)]
    pub(crate) fleet_limits: Option<Arc<[Limit]>>,
    #[serde(default)]
    pub(crate) unmatched_terms: Vec<UnmatchedTerm>,
    pub(crate) users: IndexMap<Name, Groups>,
    /// Each heir, with what it replaced.
    pub(crate) replacements: Vec<(Name, Name)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct UnmatchedTerm {
    pub(crate) field: LimitField,
    pub(crate) term: Name,
    pub(crate) near_misses: Vec<Name>,
    pub(crate) is_reported: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Restriction {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) forbidden: Vec<Link>,
    pub(crate) is_enforced: bool,
    pub(crate) was_narrowed: bool,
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
    pub(crate) feedback: v1::Feedback,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) rating: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) probability: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Situation {
    pub(crate) time: Option<Time>,
    pub(crate) home: HomeId,
    pub(crate) user: Option<Name>,
    pub(crate) context: Context,
    pub(crate) scene: Scene,
    /// The links that limits kept from the learner.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) withheld: Vec<Link>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Trial {
    pub(crate) contenders: Vec<Contender>,
    pub(crate) feedbacks: u64,
    pub(crate) stand_in: Option<u32>,
    pub(crate) stood_in: u64,
    pub(crate) head_start: f64,
    pub(crate) announced_stand_in: bool,
    pub(crate) announced_winner: bool,
    /// A probation has none.
    pub(crate) cause: Option<Cause>,
    pub(crate) least_feedbacks: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Guard {
    pub(crate) feedbacks: u64,
    pub(crate) manner: Manner,
    pub(crate) backlog: Vec<Evidence>,
    pub(crate) trial: Option<Trial>,
    pub(crate) trial_bets: u64,
    pub(crate) forgetful_bets: u64,
    pub(crate) usual_lead: v1::Mean,
    pub(crate) fallback: Fallback,
    pub(crate) recall: Recall,
    pub(crate) stall: StallCheck,
    pub(crate) is_newly_deployed: bool,
    pub(crate) replaced_at: u64,
    pub(crate) cool_down: u64,
    pub(crate) next_rollback: u64,
    pub(crate) snapshots: Snapshots,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Manner {
    pub(crate) correcting: f64,
    pub(crate) silent: f64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Evidence {
    pub(crate) judgement: Judgement,
    pub(crate) cycle: u64,
    pub(crate) seed: u64,
    pub(crate) own: Option<Assembly>,
    pub(crate) loss: Option<f64>,
    pub(crate) toss: Option<Toss>,
    pub(crate) is_recorded: bool,
    #[serde(default)]
    pub(crate) restriction: Restriction,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Toss {
    pub(crate) challenger: Assembly,
    pub(crate) chance: f64,
    pub(crate) challenger_served: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct InOrder {
    pub(crate) held: Vec<Evidence>,
    pub(crate) late_objections: f64,
    pub(crate) late_accepts: f64,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Masking {
    pub(crate) contest: Contest,
    pub(crate) hidden_for: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fallback {
    pub(crate) contest: Contest,
    pub(crate) lasting_lead: v1::Mean,
    pub(crate) bets: u64,
    pub(crate) is_on: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Recall {
    pub(crate) changed: v1::Mean,
    pub(crate) allowance: f64,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct StallCheck {
    pub(crate) checksum: Option<String>,
    pub(crate) has_ever_changed: bool,
    pub(crate) objections: u64,
    pub(crate) ideals: u64,
    pub(crate) in_trouble: u64,
    pub(crate) next_look: u64,
    pub(crate) is_stalled: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Contest {
    pub(crate) for_challenger: Bets,
    pub(crate) for_live: Bets,
    pub(crate) score: f64,
    pub(crate) variance: f64,
    pub(crate) live_loss: v1::Mean,
    pub(crate) challenger_loss: v1::Mean,
    pub(crate) disagreement: v1::Mean,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Bets {
    pub(crate) wealth: [f64; 4],
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Contender {
    pub(crate) version: u32,
    pub(crate) contest: Contest,
    pub(crate) loss: v1::Mean,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Cause {
    pub(crate) usual: f64,
    pub(crate) live: v1::Mean,
    pub(crate) usual_lead: f64,
    pub(crate) repeated: v1::Mean,
    pub(crate) heeded: v1::Mean,
    pub(crate) forgot_at: Option<u64>,
    pub(crate) has_stalled: bool,
    pub(crate) is_deployed: bool,
    pub(crate) diagnosis: Option<(Diagnosis, Certainty)>,
}
