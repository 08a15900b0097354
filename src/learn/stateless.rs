//! The learners that have no model: the fixed rules, chance, and a recording.

use smallvec::SmallVec;

use super::{Learner, LearnerError, Proposal};
use crate::assembly::{Assembly, Lesson, Link, Name, Offer, Scene, Situation, mix};

/// Binds every service that it can, always in the same way. The guard's last resort.
pub(crate) struct Rules;

/// Picks a provider, or none, at random for each service.
pub(super) struct Random;

/// The same, but it always picks a provider. It is the uniform policy of a log of decisions.
pub(super) struct Uniform;

/// Stands for a learner in production. The engine takes its proposals from the trace, and never asks it.
pub(super) struct Recorded;

/// The fixed policy: each need takes the free provider that does the fewest other jobs.
///
/// Ties go by kind before they go by name, so that a replacement is treated as its forerunner was.
pub(crate) fn by_rules(scene: &Scene) -> &Assembly {
    scene.by_rules.get_or_init(|| by_rules_within(scene, &|_| true))
}

/// The same, among the links that are allowed.
pub(crate) fn by_rules_within(scene: &Scene, is_allowed: &dyn Fn(Link) -> bool) -> Assembly {
    let rank = |name: Name| {
        let declared = scene.component(name).map(|component| &component.declaration);
        declared.map(|it| (it.provides.len() + it.requires.len(), it.kind))
    };
    let mut needs: SmallVec<_, 8> = scene.needs().iter().map(|need| (rank(need.from), need)).collect();
    needs.sort_by_key(|&(rank, _)| rank);
    let mut assembly = Assembly::default();
    for (_, need) in needs {
        let free = need
            .offers
            .iter()
            .filter(|offer| need.has_room(offer, &assembly) && is_allowed(need.link(offer)));
        if let Some(offer) = free.min_by_key(|offer| rank(offer.to)) {
            assembly.insert(need.link(offer));
        }
    }
    assembly
}

/// A valid assembly drawn at random.
pub(crate) fn draw_assembly(scene: &Scene, seed: u64) -> Assembly {
    draw(scene, seed, true).assembly
}

/// Draws for each need in turn. One whose provider is full goes without.
pub(super) fn draw(scene: &Scene, seed: u64, may_pick_none: bool) -> Proposal {
    let (mut assembly, mut probability) = (Assembly::default(), 1.0);
    for (need, at) in scene.needs().iter().zip(0..) {
        let options = need.offers.len() + usize::from(may_pick_none);
        let is_free = |offer: &&Offer| need.has_room(offer, &assembly);
        let drawn = need.offers.get((mix(seed, at) % options as u64) as usize).filter(is_free);
        let ways = if drawn.is_some() { 1 } else { options - need.offers.iter().filter(is_free).count() };
        probability *= ways as f64 / options as f64;
        if let Some(offer) = drawn {
            assembly.insert(need.link(offer));
        }
    }
    // Among hundreds of needs it is too small for a number to hold.
    Proposal { probability: Some(probability).filter(|&it| it > 0.0), ..Proposal::new(assembly) }
}

/// Implements [`Learner`] for a policy that has nothing to learn or save.
macro_rules! stateless {
    ($learner:ty, $policy:expr) => {
        impl Learner for $learner {
            fn propose(&self, situation: &Situation, seed: u64) -> Result<Proposal, LearnerError> {
                $policy(&situation.scene, seed)
            }
            fn learn(&mut self, _: &Lesson, _: u64) -> Result<(), LearnerError> {
                Ok(())
            }
            fn save(&self) -> Result<Vec<u8>, LearnerError> {
                Ok(Vec::new())
            }
            fn load(&mut self, _: &[u8]) -> Result<(), LearnerError> {
                Ok(())
            }
        }
    };
}

stateless!(Rules, |scene, _| Ok(Proposal::new(by_rules(scene).clone())));
stateless!(Random, |scene, seed| Ok(draw(scene, seed, true)));
stateless!(Uniform, |scene, seed| Ok(draw(scene, seed, false)));
stateless!(Recorded, |_, _| Err(LearnerError::new("`recorded` needs a trace that says what was `served`")));
