//! Every tuned number of the guard and, within that, of the monitors.
//!
//! Each ends with where its value came from. `monitor/policy/mod.rs` explains those origins.

mod signs;
mod trial;

use smart_default::SmartDefault;

pub(crate) use self::signs::{CausePolicy, RecallPolicy, StallPolicy};
pub(crate) use self::trial::{ContestPolicy, HeadStartPolicy, MannerPolicy, TrialPolicy};
use crate::assembly::Moment;
use crate::monitor::{MonitorPolicy, Threshold};

/// What the user asks of the monitors.
#[derive(Clone, Debug, PartialEq, SmartDefault)]
pub(crate) struct Budget {
    /// False alerts of warning or above for each home-year, all monitors together.
    #[default(1.0)]
    pub(crate) false_alarms: f64,
    pub(crate) thresholds: Vec<Threshold>,
}

#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct Policy {
    /// The mean years to a false rollback or fallback, at one false alarm a year. *Stated.*
    #[default(100.0)]
    years_to_a_false_action: f64,
    /// A test is taken to settle at least this many bets a year. *Guess.*
    #[default(50.0)]
    least_bets_a_year: f64,
    /// In a mood, a snapshot may really be better for some hours. So proof also takes this share of the greatest surge
    /// that the home has had in its loss. *Drills.*
    #[default(0.5)]
    record_share: f64,
    /// Chance alone gives a record of about this, which does not count. *Drills.*
    #[default(6.0)]
    calm_record: f64,
    /// This share of the proof is enough to doubt the live model against the rules, or to return to it. *Guess.*
    #[default(0.5)]
    pub(crate) doubt_share: f64,
    pub(crate) monitors: MonitorPolicy,
    pub(crate) alerts: AlertPolicy,
    pub(crate) contest: ContestPolicy,
    pub(crate) manner: MannerPolicy,
    pub(crate) trial: TrialPolicy,
    pub(crate) head_start: HeadStartPolicy,
    pub(crate) cause: CausePolicy,
    pub(crate) recall: RecallPolicy,
    pub(crate) stall: StallPolicy,
    pub(crate) snapshots: SnapshotPolicy,
    pub(crate) restart: RestartPolicy,
}

/// One change often moves several things at once, and gets one alert.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct AlertPolicy {
    /// An alert adopts findings of its kind for this long. *Guess.*
    #[default(7)]
    pub(crate) same_change_days: u32,
    /// The same where cycles have no times. *Derived:* seven days of 100 cycles.
    #[default(700)]
    pub(crate) same_change_cycles: u64,
}

/// When snapshots are taken, and which are kept and tried.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct SnapshotPolicy {
    /// How many are kept. *Stated.*
    #[default(6)]
    pub(crate) most_kept: usize,
    /// They come this many feedbacks apart. *Stated.*
    #[default(500)]
    pub(crate) interval: u64,
    /// A young model's come sooner: after its age, divided by this. *Guess.*
    #[default(2)]
    pub(crate) young_divisor: u64,
    /// They never come sooner than this. *Guess.*
    #[default(25)]
    pub(crate) least_interval: u64,
    /// One that is part of an incident's story is worth this many others when they are thinned. *Guess.*
    #[default(20.0)]
    pub(crate) history_worth: f64,
    /// Those tried, counting back from the last before the trouble, in case it began unseen. *Drills.*
    #[default([0,1,3])]
    pub(crate) contender_ages: [usize; 3],
    /// Quality has slipped if it is below the best of this many last ones. *Guess.*
    #[default(2)]
    pub(crate) recent: usize,
    /// New settings are suspected of any trouble that comes within this long. *Guess.*
    #[default(4_000)]
    pub(crate) settings_suspect_feedbacks: u64,
}

/// What follows a learner's failure.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct RestartPolicy {
    /// Each relapse makes the wait this many times as long, or one that hangs would cost a time-out a cycle. *Guess.*
    #[default(4)]
    pub(crate) wait_factor: u64,
    /// No wait is longer. *Stated.*
    #[default(1_024)]
    pub(crate) longest_wait_cycles: u64,
    /// The wait grows only after this many consecutive restarts, so a short burst of bad requests costs no more. *Guess.*
    #[default(3)]
    pub(crate) immediate_retries: u32,
    /// A learner that has answered this many in a row is well again. *Guess.*
    #[default(100)]
    pub(crate) well_after_cycles: u64,
}

impl AlertPolicy {
    /// Whether `now` is close enough to an `earlier` moment for both to belong to one alert.
    pub(super) fn is_same_episode(&self, earlier: Moment, now: Moment) -> bool {
        match (earlier.day, now.day) {
            (Some(earlier_day), Some(today)) => today <= earlier_day + self.same_change_days,
            _ => now.cycle <= earlier.cycle + self.same_change_cycles,
        }
    }
}

impl Policy {
    pub(crate) fn new(budget: &Budget) -> Self {
        let (strictness, thresholds) = (-budget.false_alarms.ln(), budget.thresholds.clone());
        Self {
            monitors: MonitorPolicy { strictness, thresholds, ..MonitorPolicy::default() },
            ..Self::default()
        }
    }

    /// The evidence, in nats, that a rollback or a fallback needs from a test that has settled so many `bets` in so many
    /// `days`, in a home with this `record` surge. *Derived:* see [`Bets`](crate::stats::Bets).
    pub(super) fn proof(&self, bets: u64, days: u32, record: f64) -> f64 {
        let bets_a_year = (365.0 * bets as f64 / f64::from(days.max(1))).max(self.least_bets_a_year);
        (self.years_to_a_false_action * bets_a_year).ln()
            + self.monitors.strictness
            + self.record_share * (record - self.calm_record).max(0.0)
    }
}
