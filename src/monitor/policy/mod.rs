//! Every tuned number of the monitors.
//!
//! Each ends with where its value came from:
//!
//! | Origin | Meaning |
//! |---|---|
//! | *Derived* | It follows from the formula or the source that is given. |
//! | *Stated* | The manual gives it as the rule, so users may rely on it. |
//! | *Drills* | Set by hand, and the drills were measured with it. |
//! | *Logs* | Set by hand, and the known absence and stopped sensors in real logs are found with it. |
//! | *Guess* | Set by hand, and no benchmark measures it. |

mod features;
mod quality;

use smart_default::SmartDefault;

pub(crate) use self::features::{ActivityPolicy, FieldPolicy, NumberPolicy, RelationPolicy, ShiftPolicy};
pub(crate) use self::quality::{
    AcceptancePolicy, BiasPolicy, DailyLossPolicy, LossPolicy, PerformancePolicy,
};
use super::Threshold;

#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct MonitorPolicy {
    /// How many nats more evidence is asked for than at one false alarm a year. *Derived* from the user's budget.
    pub(crate) strictness: f64,
    /// The user's own levels.
    pub(crate) thresholds: Vec<Threshold>,
    /// How far back a reading must come for a threshold's alert to resolve, so that it does not flap. *Guess.*
    #[default(0.02)]
    pub(crate) threshold_margin: f64,
    /// A silence that means less consent than this is no evidence at all. *Drills.*
    #[default(0.1)]
    pub(crate) least_consent: f64,
    /// A deployment or a sensor's fault is suspected of a drop that begins within this long. *Guess.*
    #[default(3)]
    pub(crate) suspect_days: u32,
    pub(crate) day: DayPolicy,
    pub(crate) loss: LossPolicy,
    pub(crate) daily_loss: DailyLossPolicy,
    pub(crate) acceptance: AcceptancePolicy,
    pub(crate) performance: PerformancePolicy,
    pub(crate) bias: BiasPolicy,
    pub(crate) field: FieldPolicy,
    pub(crate) number: NumberPolicy,
    pub(crate) relation: RelationPolicy,
    pub(crate) shift: ShiftPolicy,
    pub(crate) activity: ActivityPolicy,
    pub(crate) memory: MemoryPolicy,
}

/// What counts as a day.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct DayPolicy {
    /// A day with fewer cycles says too little, and runs on into the next. *Guess.*
    #[default(10)]
    pub(crate) least_cycles: u32,
    /// Where cycles have no times, this many are a day. *Stated.*
    #[default(100)]
    pub(crate) cycles_without_a_clock: u32,
    /// A day ends after this many cycles, in case the clock has stopped. *Guess.*
    #[default(10_000)]
    pub(crate) most_cycles: u32,
}

/// When a learner's process counts as growing without end.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct MemoryPolicy {
    /// Growth before this many cycles is start-up and first lessons. *Guess.*
    #[default(1_000)]
    pub(crate) warm_up_cycles: u64,
    /// A process must double, and grow by at least this much. *Guess.*
    #[default(64 << 20)]
    pub(crate) least_growth_bytes: u64,
}
