//! Deliberate faults, each wrapped around a sound learner, that measure how good a suite is.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use super::{Learner, LearnerError, Proposal, draw_assembly, state};
use crate::assembly::{Assembly, Component, Context, Feedback, Lesson, Link, Name, Scene, Situation, mix};
use crate::words::words;

const TAG: &str = "mutant/1";
const MAX_NOTES: usize = 10_000;

words! {
    pub(crate) enum Flaw {
        IgnoresCorrections,
        IgnoresAcceptances,
        IgnoresRejections,
        IgnoresContext,
        IgnoresReplacements,
        MixesResidentsUp,
        NeverForgets,
        ForgetsWhatDisappears,
        ShortMemory,
        Overreacts,
        BindsEverything,
        ChasesNovelty,
        LosesStateOnSave,
        LearnsByProposing,
        IgnoresTheSeed,
        FavoursTheFirstListed,
        FavoursTheAlphabet,
        CountsBystanders,
        OverloadsDevices,
        FailsInAnEmptyRoom,
    }
}

pub(super) struct Mutant {
    flaw: Flaw,
    sound: RefCell<Box<dyn Learner>>,
    untaught: Vec<u8>,
    notes: Notes,
}

/// What some flaws need to remember. It is saved, so that each mutant has its one flaw alone.
#[derive(Default, Serialize, Deserialize)]
struct Notes {
    lessons: u64,
    last_ideal: Assembly,
    first_ideals: BTreeMap<u64, Assembly>,
    met: BTreeSet<Name>,
}

impl Mutant {
    pub(super) fn new(flaw: Flaw, sound: Box<dyn Learner>) -> Result<Self, LearnerError> {
        Ok(Self { flaw, untaught: sound.save()?, sound: RefCell::new(sound), notes: Notes::default() })
    }

    fn perceive(&self, situation: &Situation) -> Situation {
        let situation = situation.clone();
        match self.flaw {
            Flaw::IgnoresContext => Situation { time: None, context: Context::default(), ..situation },
            Flaw::MixesResidentsUp => Situation { user: None, ..situation },
            Flaw::IgnoresReplacements => {
                let mut present: Vec<Component> = situation.scene.components().cloned().collect();
                for component in &mut present {
                    component.declaration.replaces = None;
                }
                Situation { scene: Arc::new(Scene::new(present)), ..situation }
            }
            _ => situation,
        }
    }
}

impl Learner for Mutant {
    fn propose(&self, situation: &Situation, seed: u64) -> Result<Proposal, LearnerError> {
        static PROPOSALS: AtomicU64 = AtomicU64::new(0);
        let (situation, mut sound) = (self.perceive(situation), self.sound.borrow_mut());
        let (proposal, scene) = (sound.propose(&situation, seed)?, &situation.scene);
        let links = proposal.assembly.links().iter().copied();
        let is_new = |link: &Link| self.notes.lessons > 0 && !self.notes.met.contains(&link.to);
        let is_a_bystander = |it: &Component| {
            it.declaration.kind.is_none()
                && scene.candidates().all(|link| link.from != it.name && link.to != it.name)
        };
        let assembly = match self.flaw {
            Flaw::BindsEverything => scene.assemble(links.chain(scene.candidates())),
            Flaw::ChasesNovelty => scene.assemble(scene.candidates().filter(is_new).chain(links)),
            Flaw::FavoursTheFirstListed => scene.assemble(scene.candidates().take(1).chain(links)),
            Flaw::FavoursTheAlphabet => {
                let first = scene.candidates().min_by_key(|link| (link.from.as_str(), link.to.as_str()));
                scene.assemble(first.into_iter().chain(links))
            }
            Flaw::CountsBystanders if scene.components().any(is_a_bystander) => {
                draw_assembly(scene, scene.key())
            }
            Flaw::OverloadsDevices if scene.needs().len() > 3 => {
                links.chain(scene.candidates().take(2)).collect()
            }
            Flaw::FailsInAnEmptyRoom if scene.needs().is_empty() => {
                return Err(LearnerError::new("nothing to rank"));
            }
            Flaw::IgnoresTheSeed if mix(0, PROPOSALS.fetch_add(1, Ordering::Relaxed)).is_multiple_of(50) => {
                draw_assembly(scene, seed)
            }
            Flaw::LearnsByProposing => {
                sound.learn(&Lesson::new(situation.clone(), links.collect(), Feedback::Accept), seed)?;
                return Ok(proposal);
            }
            _ => return Ok(proposal),
        };
        Ok(Proposal { assembly, ..proposal })
    }

    fn learn(&mut self, lesson: &Lesson, seed: u64) -> Result<(), LearnerError> {
        let lesson = Lesson { situation: self.perceive(&lesson.situation), ..lesson.clone() };
        let (scene, notes, sound) =
            (Arc::clone(&lesson.situation.scene), &mut self.notes, self.sound.get_mut());
        notes.lessons += 1;
        let mut times = 1;
        match (self.flaw, &lesson.feedback) {
            (Flaw::IgnoresCorrections, Feedback::Modify(_))
            | (Flaw::IgnoresAcceptances, Feedback::Accept)
            | (Flaw::IgnoresRejections, Feedback::Reject) => times = 0,
            (Flaw::Overreacts, Feedback::Modify(_)) => times = 12,
            (Flaw::ShortMemory, _) if notes.lessons.is_multiple_of(50) => sound.load(&self.untaught)?,
            (Flaw::ForgetsWhatDisappears, _) => {
                if scene.validate(&notes.last_ideal).is_err() {
                    sound.load(&self.untaught)?;
                }
                notes.last_ideal = lesson.ideal().cloned().unwrap_or_default();
            }
            (Flaw::ChasesNovelty, _) if notes.met.len() < MAX_NOTES => {
                notes.met.extend(scene.components().map(|component| component.name));
            }
            (Flaw::NeverForgets, Feedback::Modify(ideal)) if notes.first_ideals.len() < MAX_NOTES => {
                let key = Situation { time: None, ..lesson.situation.clone() }.key();
                times = usize::from(notes.first_ideals.entry(key).or_insert_with(|| ideal.clone()) == ideal);
            }
            _ => {}
        }
        (0..times).try_for_each(|_| sound.learn(&lesson, seed))
    }

    fn save(&self) -> Result<Vec<u8>, LearnerError> {
        let model = if self.flaw == Flaw::LosesStateOnSave {
            self.untaught.clone()
        } else {
            self.sound.borrow().save()?
        };
        state::encode(TAG, &(&self.notes, model))
    }

    fn load(&mut self, model: &[u8]) -> Result<(), LearnerError> {
        let (notes, model): (Notes, Vec<u8>) = state::decode(TAG, model)?;
        self.notes = notes;
        self.sound.get_mut().load(&model)
    }

    fn learns_from_rewards(&self) -> bool {
        self.sound.borrow().learns_from_rewards()
    }
}
