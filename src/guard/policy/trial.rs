//! The numbers of trials. [The parent](super) explains the origins.

use smart_default::SmartDefault;

/// How a home's manner of answering is followed, and when its feedback is full enough for a paired test.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct MannerPolicy {
    /// How fast the share of objections that are corrections follows each new one. *Guess.*
    #[default(0.03)]
    pub(crate) correcting_rate: f64,
    /// The same for the share of silences. *Guess.*
    #[default(0.01)]
    pub(crate) silence_rate: f64,
    /// The same for the shares that come late. *Guess.*
    #[default(0.1)]
    pub(crate) lateness_rate: f64,
    /// A paired test needs this share of objections to be corrections. *Stated.*
    #[default(0.75)]
    pub(crate) least_correcting: f64,
    /// It needs at most this share of cycles to be met with silence. *Stated.*
    #[default(0.25)]
    pub(crate) most_silent: f64,
    /// Feedback is put back in order if this much more of the objections than of the accepts is late. *Guess.*
    #[default(0.3)]
    pub(crate) most_lateness: f64,
}

/// The test of a challenger against the live model.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct ContestPolicy {
    /// Where they disagree, a challenger must lead by more than this to be worth the lessons that a rollback loses. *Drills.*
    #[default(0.05)]
    pub(crate) margin: f64,
    /// The same in an experiment, in the log of the odds of an objection. *Drills.*
    #[default(0.2)]
    pub(crate) toss_margin: f64,
    /// Objections are never taken to be rarer than this, or more nearly certain. *Guess.*
    #[default(0.02)]
    pub(crate) rarest: f64,
    /// A recent lead covers about this many disagreements. *Drills.*
    #[default(25.0)]
    pub(crate) recent_pairs: f64,
    /// The same in an experiment, where each tells less. *Drills.*
    #[default(150.0)]
    pub(crate) recent_tosses: f64,
    /// The recent share of disagreements covers about this many. *Guess.*
    #[default(40.0)]
    pub(crate) recent_feedbacks: f64,
    /// A lead also fades over about this many, whatever they say. *Drills.*
    #[default(500.0)]
    pub(crate) stale_feedbacks: f64,
    /// Added to the lead's variance, so that a few agreeing feedbacks are no clear lead. *Guess.*
    #[default(0.25)]
    pub(crate) least_variance: f64,
}

/// When a trial opens and closes, and who serves in it. A *lead* is in standard errors.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct TrialPolicy {
    /// The feedbacks that are kept for a trial to look back on. *Drills.*
    #[default(128)]
    pub(crate) backlog: usize,
    /// A fall in recent quality that is worth a trial before the next snapshot is taken. *Drills.*
    #[default(0.05)]
    pub(crate) slip: f64,
    /// That trial lasts at least this long. *Derived:* the backlog, and as much again.
    #[default(256)]
    pub(crate) slip_feedbacks: u64,
    /// A deployment is on trial for this long, even if nothing seems amiss. *Drills.*
    #[default(2_000)]
    pub(crate) new_settings_feedbacks: u64,
    /// A replaced model may win its place back for this long. *Guess.*
    #[default(300)]
    pub(crate) probation_feedbacks: u64,
    /// No trial lasts longer. *Guess.*
    #[default(4_000)]
    pub(crate) most_feedbacks: u64,
    /// A warning needs this many nats less than a rollback. *Derived:* one in five years, where that is one in a hundred.
    #[default(3.0)]
    pub(crate) warning_discount: f64,
    /// It needs this many less again, once the live model has forgotten what it knew. *Drills.*
    #[default(2.0)]
    pub(crate) forgetful_discount: f64,
    /// Each side of a coin has at least this chance. *Stated.*
    #[default(0.1)]
    pub(crate) least_chance: f64,
    /// From this usual loss on, an experiment needs an alert, forgetting or a deployment. *Stated.*
    #[default(0.25)]
    pub(crate) common_objections: f64,
    /// A snapshot that is this far behind is left out of an experiment. *Drills.*
    #[default(3.0)]
    pub(crate) beaten_lead: f64,
    /// A snapshot this far ahead stands in. *Drills.*
    #[default(2.0)]
    pub(crate) clear_lead: f64,
    /// It goes on standing in down to this lead. *Drills.*
    #[default(0.5)]
    pub(crate) holding_lead: f64,
    /// An older snapshot must lead the next by this much to be preferred. *Guess.*
    #[default(1.0)]
    pub(crate) age_penalty: f64,
    /// A snapshot that has served for this many feedbacks is reported. *Guess.*
    #[default(30)]
    pub(crate) long_stand_in: u64,
    /// The rules must score this much more than the live model to take its place. *Guess.*
    #[default(0.02)]
    pub(crate) least_rules_lead: f64,
    /// They must also have done better over about this many. *Guess.*
    #[default(200.0)]
    pub(crate) rules_memory_feedbacks: f64,
    /// A faulty sensor's field is hidden for this long at a time. *Guess.*
    #[default(300)]
    pub(crate) masking_feedbacks: u64,
    /// After a rollback, another must wait this long. *Guess.*
    #[default(200)]
    pub(crate) cool_down_feedbacks: u64,
    /// One that comes within this many more cool-downs is soon. *Guess.*
    #[default(4)]
    pub(crate) soon_cool_downs: u64,
    /// Each that comes soon makes the wait this many times as long. *Stated.*
    #[default(2)]
    pub(crate) cool_down_factor: u64,
}

/// What is added to a snapshot's lead when it comes to serving, in standard errors. None of it counts as proof.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct HeadStartPolicy {
    /// In a paired trial, once the live model has forgotten what it knew. *Drills.*
    #[default(3.0)]
    pub(crate) paired_forgot: f64,
    /// The same during a surge in the loss that has raised an alert. *Drills.*
    #[default(3.0)]
    pub(crate) paired_surge: f64,
    /// In any experiment. A sound model is usually better than its snapshots, so this is negative. *Drills.*
    #[default(-0.8)]
    pub(crate) toss: f64,
    /// Added to that once the live model has forgotten what it knew. *Drills.*
    #[default(2.2)]
    pub(crate) toss_forgot: f64,
    /// Or during an unusual surge. *Drills.*
    #[default(1.0)]
    pub(crate) toss_surge: f64,
    /// Those for forgetting, and for a surge in an experiment, fade over about this many. *Drills.*
    #[default(200.0)]
    pub(crate) fading_feedbacks: f64,
}
