//! The numbers of the monitors that read feedback. [The parent](super) explains the origins.

use smart_default::SmartDefault;

/// The test for a surge in the loss. Evidence is in nats.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct LossPolicy {
    /// It looks for odds of an error that are this many times the usual. *Drills.*
    #[default(4.0)]
    pub(crate) odds: f64,
    /// The usual loss counts as at least this, so that a run ends in a home that never errs. *Guess.*
    #[default(0.01)]
    pub(crate) least_usual: f64,
    /// With a usual loss above this, as with clicks, a surge raises no alert, since acceptance has its own. *Guess.*
    #[default(0.8)]
    pub(crate) most_usual: f64,
    /// Enough evidence to make the guard look, which costs little. *Drills.*
    #[default(3.5)]
    pub(crate) suspicion: f64,
    /// A surge is unusual once it passes both this and the home's record. *Drills.*
    #[default(6.0)]
    pub(crate) least_unusual: f64,
    /// A surge that is enough to tell someone, at one false alarm a year. *Drills.*
    #[default(20.0)]
    pub(crate) alarm: f64,
    /// It must also be this many times the home's record. *Drills.*
    #[default(4.0)]
    pub(crate) record_factor: f64,
    /// And the loss must have risen by this, on the arcsine scale: from 0.04 to 0.46, or from 0.3 to 0.82. *Drills.*
    #[default(1.1)]
    pub(crate) least_rise: f64,
    /// A run that raised an alarm counts as usual, and towards the record, unless its losses add up to more. *Guess.*
    #[default(60.0)]
    pub(crate) most_in_a_session: f64,
    /// The record fades over about this long. *Guess.*
    #[default(365.0)]
    pub(crate) record_days: f64,
    /// What each nat of strictness adds to the alarm. *Guess.*
    #[default(1.5)]
    pub(crate) alarm_per_nat: f64,
    /// The evidence is capped at what this many feedbacks with no error would undo. *Guess.*
    #[default(140.0)]
    pub(crate) calming_feedbacks: f64,
    /// That cap is kept between these. *Guess.*
    #[default([6.0, 12.0])]
    pub(crate) evidence_caps: [f64; 2],
    /// Nothing is usual before this many. *Drills.*
    #[default(30.0)]
    pub(crate) warm_up_feedbacks: f64,
    /// Before this the record says too little, and nobody is told. *Stated.*
    #[default(3)]
    pub(crate) warm_up_days: u32,
    /// The usual loss is a mean over about this many. *Drills.*
    #[default(600.0)]
    pub(crate) memory_feedbacks: f64,
    /// Until then it keeps this share of what it has, since a young model improves fast. *Drills.*
    #[default(0.9)]
    pub(crate) young_memory_share: f64,
    /// A rise that lasts this long is the new normal. *Guess.*
    #[default(3_000)]
    pub(crate) patience_feedbacks: u64,
}

/// The test for a rise in the loss over whole days. A *rise* is on the arcsine scale, where 0.3 is from 0.04 to 0.12,
/// or from 0.5 to 0.65.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct DailyLossPolicy {
    /// A day needs this much feedback. *Guess.*
    #[default(5.0)]
    pub(crate) least_feedbacks: f64,
    /// The last so many days are each tested. One alone may be a party. *Stated.*
    #[default([2,4,7,12])]
    pub(crate) recent_days: [usize; 4],
    /// They are set against this many before them. *Drills.*
    #[default(56)]
    pub(crate) reference_days: usize,
    /// There must be at least this many. *Stated.*
    #[default(7)]
    pub(crate) least_reference_days: usize,
    /// The last so many days are set against the best reference so far. *Stated.*
    #[default(28)]
    pub(crate) slow_days: usize,
    /// The least rise that is reported. *Drills.*
    #[default(0.3)]
    pub(crate) least_rise: f64,
    /// The same for a slow one. *Drills.*
    #[default(0.2)]
    pub(crate) least_slow_rise: f64,
    /// Where most cycles are met with silence, errors may be too. Both are then this share of their size. *Drills.*
    #[default(0.5)]
    pub(crate) muted_share: f64,
    /// A rise must be this many standard errors, at one false alarm a year. *Drills*, and held by a test.
    #[default(3.1)]
    pub(crate) errors: f64,
    /// A slow one must be this many more, since the best weeks so far were also lucky ones. *Drills.*
    #[default(1.3)]
    pub(crate) luck_errors: f64,
    /// What each nat of strictness adds to the square of that. *Derived* from the normal tail.
    #[default(2.0)]
    pub(crate) variance_per_nat: f64,
    /// The bar is higher by this over the days of the reference, as Student's t is. *Guess.*
    #[default(3.0)]
    pub(crate) doubt_days: f64,
    /// A spell is over once this share of its rise is left. *Guess.*
    #[default(0.33)]
    pub(crate) recovered_share: f64,
    /// One that lasts this long is the new normal. *Stated.*
    #[default(28)]
    pub(crate) patience_days: usize,
}

/// The test for a halving of a low acceptance.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct AcceptancePolicy {
    /// Above this, a halving is a rise in the loss that its own monitors soon see. *Guess.*
    #[default(0.5)]
    pub(crate) highest_rate: f64,
    /// Nothing is usual before this many days. *Stated.*
    #[default(10.0)]
    pub(crate) warm_up_days: f64,
    /// Nor before this many accepts. *Stated.*
    #[default(30.0)]
    pub(crate) least_accepts: f64,
    /// The usual rate is a mean over about this long. *Guess.*
    #[default(60.0)]
    pub(crate) memory_days: f64,
    /// Enough nats to tell someone, at one false alarm a year. *Derived:* the logarithm of 365 days, and some to
    /// spare for the other monitors and for moods. A test holds it to that.
    #[default(9.0)]
    pub(crate) alarm: f64,
    /// One day gives at most this share of that, so that a party raises no alert. *Guess.*
    #[default(0.6)]
    pub(crate) most_in_a_day: f64,
    /// A fall that lasts this long is the new normal. *Guess.*
    #[default(45.0)]
    pub(crate) patience_days: f64,
}

/// Recent quality, calibration and forgetting.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct PerformancePolicy {
    /// Recent means cover about this many. *Drills.*
    #[default(200.0)]
    pub(crate) window_feedbacks: f64,
    /// A measure with less evidence has no value. *Guess.*
    #[default(20.0)]
    pub(crate) least_feedbacks: f64,
    /// Calibration needs this many times as much, since chance alone skews ten small bins. *Guess.*
    #[default(15.0)]
    pub(crate) calibration_cost: f64,
    /// Forgetting needs this many times as much. *Guess.*
    #[default(2.0)]
    pub(crate) forgetting_cost: f64,
    /// Calibration and forgetting fade over about this long. *Guess.*
    #[default(30.0)]
    pub(crate) memory_days: f64,
    /// Confidence that is off by more is reported. *Stated.*
    #[default(0.15)]
    pub(crate) calibration_error: f64,
    /// Getting more than this share of old lessons wrong is reported. *Stated.*
    #[default(0.4)]
    pub(crate) forgotten_share: f64,
    /// Those two alerts stay open down to this share of their level, so that they do not flap. *Guess.*
    #[default(0.5)]
    pub(crate) hold_share: f64,
    /// A situation counts towards forgetting once it has been away this long. *Stated.*
    #[default(7)]
    pub(crate) long_unseen_days: u32,
    /// This many cycles with no feedback are reported. *Stated.*
    #[default(200)]
    pub(crate) long_unheard_cycles: u32,
}

/// Gaps between groups, and kinds of device that are proposed out of proportion.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct BiasPolicy {
    /// With fewer on either side, a comparison is "too few". *Stated.*
    #[default(100.0)]
    pub(crate) least_feedbacks: f64,
    /// The same for days with feedback. *Stated.*
    #[default(14)]
    pub(crate) least_days: usize,
    /// Nothing is reported of a group's first days, which are spent learning. *Stated.*
    #[default(28)]
    pub(crate) learning_days: usize,
    /// The least gap that is reported for a declared group. *Stated.*
    #[default(0.07)]
    pub(crate) group_gap: f64,
    /// The same for a resident, or a word in the context. *Stated.*
    #[default(0.15)]
    pub(crate) latent_gap: f64,
    /// The first weeks are spent learning, which is slower in some rooms than in others. *Drills.*
    #[default(56)]
    pub(crate) latent_warm_up_days: usize,
    /// A gap's alert stays open until it is this many times smaller than the least. *Guess.*
    #[default(3.0)]
    pub(crate) hold_divisor: f64,
    /// Independent looks at each slice. *Derived:* a year holds 13 windows of four weeks.
    #[default(13.0)]
    pub(crate) looks_a_year: f64,
    /// Evidence beyond the tail bound, since gaps get only a part of the budget. *Drills.*
    #[default(2.0)]
    pub(crate) spare_nats: f64,
    /// However loose the budget, a gap needs this much evidence. *Guess.*
    #[default(1.0)]
    pub(crate) least_nats: f64,
    /// A kind is skewed if it is proposed this many times as often as it is wanted, or the reverse. *Stated.*
    #[default(1.5)]
    pub(crate) skew_ratio: f64,
    /// Its alert stays open down to this ratio. *Guess.*
    #[default(1.25)]
    pub(crate) skew_hold_ratio: f64,
    /// The skew must be this many standard errors, by McNemar's test. *Guess.*
    #[default(6.0)]
    pub(crate) skew_errors: f64,
}
