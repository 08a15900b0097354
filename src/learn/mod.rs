//! The [`Learner`] trait, the built-in learners, and the adapter for a learner in another process.

mod bandit;
mod counting;
mod damage;
mod exec;
mod frozen;
mod habits;
mod home_assistant;
mod journal;
mod log;
mod mutant;
mod oce;
mod panics;
mod scores;
mod settings;
mod spec;
mod state;
mod stateless;

pub(crate) use damage::Damage;
pub(crate) use exec::portable;
pub use log::LearnerLog;
pub(crate) use mutant::Flaw;
use serde::{Deserialize, Serialize};
pub use settings::Settings;
pub(crate) use settings::split_values;
pub use spec::LearnerSpec;
pub(crate) use spec::Runtime;
pub(crate) use stateless::{Rules, by_rules, by_rules_within, draw_assembly};

use crate::LearnerError;
use crate::assembly::{Assembly, Lesson, Memo, Name, Scene, Situation, is_a_probability};

/// A program that learns online which assemblies people want.
///
/// Given the same calls with the same seeds it must give the same answers, and `dollhouse check
/// --learner` holds it to that. It never sees the truth, and it is never called from two threads.
/// After an error the model stays in use. After a panic it is dropped, and the guard rebuilds it.
pub trait Learner {
    /// Proposes an assembly. Any randomness must come from `seed`, and the model must not change.
    fn propose(&self, situation: &Situation, seed: u64) -> Result<Proposal, LearnerError>;

    /// Learns from feedback, which may come late, or with no proposal before it.
    fn learn(&mut self, lesson: &Lesson, seed: u64) -> Result<(), LearnerError>;

    /// The whole model, as bytes. Settings are not part of it.
    fn save(&self) -> Result<Vec<u8>, LearnerError>;

    /// Replaces the model with one that [`Learner::save`] gave.
    fn load(&mut self, model: &[u8]) -> Result<(), LearnerError>;

    /// The reasons for what it would propose. A learner need not have any.
    fn explain(&self, _situation: &Situation, _seed: u64) -> Result<Vec<Reason>, LearnerError> {
        Ok(Vec::new())
    }

    /// Whether it learns from rewards alone, as a bandit does. Scenarios and properties then let it try until it
    /// finds what is wanted, in place of telling it.
    fn learns_from_rewards(&self) -> bool {
        false
    }

    /// The end of what it has logged, if it keeps a log.
    #[doc(hidden)]
    fn log(&self) -> String {
        String::new()
    }

    /// The resident memory of the learner's own process, if it has one.
    #[doc(hidden)]
    fn process_memory_bytes(&self) -> Option<u64> {
        None
    }
}

/// What a learner proposes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Proposal {
    /// The links.
    pub assembly: Assembly,
    /// The chance, from 0 to 1, that the resident wants exactly this.
    pub confidence: Option<f64>,
    /// The chance, above 0 and at most 1, that the learner had of proposing exactly this, over all seeds.
    // These two belong to one call, and leaving them out keeps models that hold proposals readable.
    #[serde(skip)]
    pub probability: Option<f64>,
    #[serde(skip)]
    pub(crate) memo: Option<Memo>,
}

/// Why a learner leans as it does on one required service.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reason {
    /// The requirer.
    pub from: Name,
    /// What it requires.
    pub service: Name,
    /// Providers with their scores, best first. `None` stands for leaving the service unbound.
    pub ranking: Vec<(Option<Name>, f64)>,
    /// The evidence, in short phrases for people.
    #[serde(default)]
    pub evidence: Vec<String>,
}

impl Proposal {
    /// A proposal with no stated confidence.
    pub fn new(assembly: Assembly) -> Self {
        Self { assembly, ..Self::default() }
    }

    /// The same proposal, with a confidence from 0 to 1.
    pub fn with_confidence(self, confidence: f64) -> Self {
        Self { confidence: Some(confidence), ..self }
    }

    /// The same proposal, with the chance that the learner had of making it.
    pub fn with_probability(self, probability: f64) -> Self {
        Self { probability: Some(probability), ..self }
    }

    /// The same proposal, with a note that comes back as [`Lesson::memo`] if this is what is served.
    ///
    /// Fails if the note cannot be written as JSON. It may take up to 64 KiB.
    pub fn with_memo(self, note: &impl Serialize) -> Result<Self, LearnerError> {
        let memo = Memo::of(note)
            .map_err(|error| LearnerError::new(format!("its memo cannot be written: {error}")))?;
        Ok(Self { memo: Some(memo), ..self })
    }

    /// Its memo, if it is what the resident has `seen`.
    pub(crate) fn memo_if_served(&self, seen: &Assembly) -> Option<Memo> {
        self.memo.as_ref().filter(|_| self.assembly == *seen).cloned()
    }

    /// Checks that the assembly can be built in `scene`, and that all that comes with it is within its range.
    pub(crate) fn validate(&self, scene: &Scene) -> Result<(), LearnerError> {
        let cause = if let Err(invalid) = scene.validate(&self.assembly) {
            invalid.to_string()
        } else if let Some(chance) = self.confidence.filter(|chance| !(0.0..=1.0).contains(chance)) {
            format!("its confidence is {chance}, not a number from 0 to 1")
        } else if let Some(chance) = self.probability.filter(|&chance| !is_a_probability(chance)) {
            format!("its probability is {chance}, not a number above 0 and at most 1")
        } else if self.memo.as_ref().is_some_and(|memo| memo.json().len() > Memo::MAX_BYTES) {
            format!("its memo is over the limit of {} KiB", Memo::MAX_BYTES >> 10)
        } else {
            return Ok(());
        };
        Err(LearnerError::invalid_proposal(&cause))
    }
}

impl Reason {
    /// A reason that ranks these providers by score, with no evidence yet.
    pub fn new(from: Name, service: Name, scores: impl IntoIterator<Item = (Option<Name>, f64)>) -> Self {
        Self::ranking(from, service, scores.into_iter().collect())
    }

    fn ranking(from: Name, service: Name, mut ranking: Vec<(Option<Name>, f64)>) -> Self {
        ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
        Self { from, service, ranking, evidence: Vec::new() }
    }
}
