//! The guarded learner: a learner with its monitors, alerts, snapshots, trials and limits.
//!
//! Start at [`GuardedLearner`]. It does no I/O, and nothing that it is given holds the truth.

mod action;
mod alerts;
mod briefing;
mod cause;
mod challenge;
mod choose;
mod clock_check;
mod contenders;
mod contest;
mod decide;
mod decision;
mod evidence;
mod examine;
mod fallback;
mod guarded;
mod health;
mod hear;
mod in_order;
mod limit_alerts;
mod limits;
mod lineage;
mod live;
mod manner;
mod masking;
mod memory;
mod orders;
mod policy;
mod probes;
mod recall;
mod recovery;
mod rollback;
mod saved_model;
mod setup;
mod snapshots;
mod stall;
mod stopwatch;
mod trial;
mod upkeep;
mod waiting;

pub(crate) use self::action::Action;
pub(crate) use self::alerts::{Alert, GuardEvent};
pub use self::decision::Chooser;
pub(crate) use self::decision::{Call, Decision, DecisionId, Recorded, Request, Seeds};
pub(crate) use self::guarded::GuardedLearner;
pub(crate) use self::limits::Limits;
pub(crate) use self::lineage::MAX_REPLACEMENTS;
pub(crate) use self::live::LiveModel;
pub(crate) use self::policy::{Budget, Policy};
pub(crate) use self::saved_model::SavedModel;
pub use self::setup::GuardMode;
pub(crate) use self::setup::Setup;
pub(crate) use self::snapshots::{Snapshot, SnapshotInfo, Snapshots};
pub(crate) use self::stopwatch::Timing;
pub(crate) use self::waiting::{Answered, MAX_WAITING_CYCLES, Waiting};

/// The parts of a [`GuardedLearner`], for `store` to take apart and put together again.
pub(crate) mod state {
    pub(crate) use super::alerts::Alerts;
    pub(crate) use super::cause::Cause;
    pub(crate) use super::clock_check::ClockCheck;
    pub(crate) use super::contenders::{Announced, Contender, Contenders};
    pub(crate) use super::contest::Contest;
    pub(crate) use super::decide::HomeGuard;
    pub(crate) use super::evidence::{Evidence, Restriction, Toss};
    pub(crate) use super::fallback::Fallback;
    pub(crate) use super::guarded::Unanswered;
    pub(crate) use super::health::{Health, Status};
    pub(crate) use super::in_order::InOrder;
    pub(crate) use super::limits::{ForbiddenLinks, Limits};
    pub(crate) use super::manner::Manner;
    pub(crate) use super::masking::Masking;
    pub(crate) use super::orders::{Orders, Pin};
    pub(crate) use super::recall::Recall;
    pub(crate) use super::stall::StallCheck;
    pub(crate) use super::trial::Trial;
}
