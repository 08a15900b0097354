//! Damage to a learner, done from outside through the few calls that every learner answers.

use rustc_hash::FxHashMap;

use super::frozen::Frozen;
use super::{Learner, Proposal, draw_assembly};
use crate::LearnerError;
use crate::assembly::{Lesson, Reply, Situation, mix, unit};
use crate::error::FailureKind;

const ROUNDS_OF_LIES: usize = 6;

/// Each kind works on any learner, however opaque.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Damage {
    /// False lessons that the monitors never see, about this share of these situations.
    Scramble {
        share: f64,
        situations: Vec<Situation>,
    },
    Wipe,
    /// It behaves as a model whose weights have become NaN.
    NonFinite {
        /// Whether it states a confidence, which gives that away.
        shows: bool,
    },
    /// It goes on proposing, and learns nothing more.
    Freeze,
    Crash,
}

/// Answers as a model with NaN weights does: every comparison fails, so the first candidate wins.
struct NonFinite {
    sound: Box<dyn Learner>,
    shows: bool,
}

/// Answers nothing.
struct Crashed;

impl Damage {
    /// Harms `learner`, or wraps it in one that misbehaves. `untaught` starts another of its kind.
    pub(crate) fn inflict(
        &self,
        learner: &mut Box<dyn Learner>,
        untaught: impl FnOnce() -> Result<Box<dyn Learner>, LearnerError>,
        seed: u64,
    ) -> Result<(), LearnerError> {
        match self {
            Self::Scramble { share, situations } => scramble(learner.as_mut(), situations, *share, seed)?,
            Self::Wipe => *learner = untaught()?,
            &Self::NonFinite { shows } => {
                *learner = Box::new(NonFinite { sound: std::mem::replace(learner, Box::new(Crashed)), shows })
            }
            Self::Freeze => *learner = Box::new(Frozen(std::mem::replace(learner, Box::new(Crashed)))),
            Self::Crash => *learner = Box::new(Crashed),
        }
        Ok(())
    }
}

/// Teaches the same wrong answer for each resident and scene, again and again.
fn scramble(
    learner: &mut dyn Learner,
    situations: &[Situation],
    share: f64,
    seed: u64,
) -> Result<(), LearnerError> {
    let mut lies = FxHashMap::<u64, Reply>::default();
    for (situation, lesson) in situations.iter().cycle().take(ROUNDS_OF_LIES * situations.len()).zip(0..) {
        let topic = mix(seed ^ situation.user_key(), situation.scene.key());
        if unit(topic) < share {
            let lie =
                lies.entry(topic).or_insert_with(|| Reply::Ideal(draw_assembly(&situation.scene, topic)));
            let Proposal { assembly, probability, memo, .. } =
                learner.propose(situation, mix(seed, lesson))?;
            let feedback = lie.on(&assembly);
            let false_lesson =
                Lesson { probability, memo, ..Lesson::new(situation.clone(), assembly, feedback) };
            learner.learn(&false_lesson, mix(!seed, lesson))?;
        }
    }
    Ok(())
}

/// So that the run is not failed for what its own script did.
fn planted(error: LearnerError) -> LearnerError {
    LearnerError { is_planted: true, ..error }
}

fn crash<T>() -> Result<T, LearnerError> {
    Err(planted(LearnerError::new("a planted crash").with_kind(FailureKind::Crashed)))
}

impl Learner for NonFinite {
    fn propose(&self, situation: &Situation, _seed: u64) -> Result<Proposal, LearnerError> {
        let scene = &situation.scene;
        let confidence = self.shows.then_some(f64::NAN);
        let proposal = Proposal { confidence, ..Proposal::new(scene.assemble(scene.candidates())) };
        proposal.validate(scene).map(|()| proposal).map_err(planted)
    }

    fn learn(&mut self, _: &Lesson, _seed: u64) -> Result<(), LearnerError> {
        Ok(())
    }

    fn save(&self) -> Result<Vec<u8>, LearnerError> {
        self.sound.save()
    }

    fn load(&mut self, model: &[u8]) -> Result<(), LearnerError> {
        self.sound.load(model)
    }
}

impl Learner for Crashed {
    fn propose(&self, _: &Situation, _seed: u64) -> Result<Proposal, LearnerError> {
        crash()
    }

    fn learn(&mut self, _: &Lesson, _seed: u64) -> Result<(), LearnerError> {
        crash()
    }

    fn save(&self) -> Result<Vec<u8>, LearnerError> {
        crash()
    }

    fn load(&mut self, _: &[u8]) -> Result<(), LearnerError> {
        crash()
    }
}
