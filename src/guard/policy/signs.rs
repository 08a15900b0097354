//! The numbers by which the cause of a drop is told. [The parent](super) explains the origins.

use smart_default::SmartDefault;

/// How a trial's signs are read. An *excess* is a loss beyond that from before the trouble.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct CausePolicy {
    /// The losses are means over about this many. *Drills.*
    #[default(400.0)]
    pub(crate) memory_feedbacks: f64,
    /// The snapshot's says nothing before this many. *Guess.*
    #[default(30.0)]
    pub(crate) least_feedbacks: f64,
    /// The world has changed if the snapshot's loss has risen by this, on the arcsine scale. *Drills.*
    #[default(0.35)]
    pub(crate) least_change: f64,
    /// The live model has fallen if its own has risen by this. *Drills.*
    #[default(0.2)]
    pub(crate) least_fall: f64,
    /// It has collapsed if that has risen by this. *Drills.*
    #[default(0.7)]
    pub(crate) least_collapse: f64,
    /// A trial shows a snapshot's usual lead only after this many, since it opens on a run of errors. *Guess.*
    #[default(50)]
    pub(crate) settling_feedbacks: u64,
    /// That lead is a mean over about this many. *Guess.*
    #[default(2_000.0)]
    pub(crate) lead_memory_feedbacks: f64,
    /// Tastes have changed only if the live model is rid of this share of the snapshot's excess. *Drills.*
    #[default(0.15)]
    pub(crate) least_caught_up: f64,
    /// Evidence that is enough for a diagnosis, though not for an action. *Drills.*
    #[default(6.0)]
    pub(crate) likely_nats: f64,
    /// A model fits the feedback if its excess is under this share of the other's. *Drills.*
    #[default(0.4)]
    pub(crate) fitting_share: f64,
    /// A live model that has forgotten is at fault once the snapshot has this lead. *Drills.*
    #[default(1.0)]
    pub(crate) forgetful_lead: f64,
    /// The share of corrections that are repeated covers about this many. *Guess.*
    #[default(40.0)]
    pub(crate) memory_corrections: f64,
    /// It says nothing before this many. *Drills.*
    #[default(12.0)]
    pub(crate) least_corrections: f64,
    /// If fewer are repeated than this, they are noise. *Drills.*
    #[default(0.15)]
    pub(crate) noise_repeats: f64,
    /// A learner has stopped learning if of this many objections it has heeded too few. *Guess.*
    #[default(60.0)]
    pub(crate) least_unheeded: f64,
    /// This share is too few. *Drills.*
    #[default(0.02)]
    pub(crate) heeded_share: f64,
}

/// The test of whether the live model has forgotten what it knew.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct RecallPolicy {
    /// It is asked again this often at most, on average. *Stated.*
    #[default(0.3)]
    pub(crate) questions_a_feedback: f64,
    /// Questions that were not asked are saved up to this many. *Guess.*
    #[default(20.0)]
    pub(crate) most_allowance: f64,
    /// One test has at most this many. *Guess.*
    #[default(16)]
    pub(crate) most_questions: u32,
    /// The usual share of changed answers covers about this many. *Guess.*
    #[default(300.0)]
    pub(crate) memory_questions: f64,
    /// It counts as at least this. *Drills.*
    #[default(0.08)]
    pub(crate) least_usual: f64,
    /// A model that has forgotten changes about this share. *Guess.*
    #[default(0.7)]
    pub(crate) forgotten_share: f64,
    /// The evidence at which it has. *Drills.*
    #[default(6.0)]
    pub(crate) forgotten_nats: f64,
    /// The same where an experiment is dear. *Drills.*
    #[default(8.0)]
    pub(crate) dear_nats: f64,
    /// The evidence at which it has not. *Guess.*
    #[default(1.5)]
    pub(crate) sound_nats: f64,
    /// Past this surge in the loss, changed answers are no sign. *Drills.*
    #[default(15.0)]
    pub(crate) most_surge: f64,
}

/// When a model whose saved bytes stay the same has stalled.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct StallPolicy {
    /// It has had this many objections. *Stated.*
    #[default(10)]
    pub(crate) least_objections: u64,
    /// It has been told what was wanted this many times. *Guess.*
    #[default(3)]
    pub(crate) least_ideals: u64,
}
