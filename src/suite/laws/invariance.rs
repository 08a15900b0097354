//! The laws that allow chance: a change may move proposals no more than another seed does.
//!
//! Only situations that have been taught count, since an untaught learner has to break ties somehow.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::runs::{Tried, proposals, recast};
use super::{Offence, TryResult};
use crate::assembly::{Assembly, Component, Link, Name, Scene, Situation, mix};
use crate::format::Step;
use crate::guard::Setup;
use crate::stats::Mean;

const SEEDS: u64 = 4;
const LESSONS_TO_BE_TAUGHT: u32 = 3;
/// In Jaccard distance, beyond what another seed brings.
const TOLERANCE: f64 = 0.1;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    Order,
    Names,
    Bystander,
}

pub(super) fn test(setup: &Setup, steps: &[Step], change: Change) -> Tried<TryResult> {
    let mut lessons = BTreeMap::<(u64, u64), u32>::new();
    let is_taught = |&at: &usize| {
        let situation = &steps[at].situation;
        let before = lessons.entry((situation.user_key(), situation.scene.key())).or_default();
        let is_taught = *before >= LESSONS_TO_BE_TAUGHT;
        *before += u32::from(steps[at].ideal().is_some());
        is_taught
    };
    let taught: Vec<usize> = (0..steps.len()).filter(is_taught).collect();
    if taught.is_empty() {
        return Ok(TryResult::NothingToTest);
    }
    let (mut by_seed, mut by_cycle) = (Mean::default(), BTreeMap::<usize, (f64, String)>::new());
    for seed in 0..SEEDS {
        let changed: Vec<Step> = steps.iter().map(|step| change.apply(step, seed)).collect();
        let (first, second) = (proposals(setup, steps, seed)?, proposals(setup, steps, !seed)?);
        let third = proposals(setup, &changed, !seed)?;
        let mut excesses = Mean::default();
        for &at in &taught {
            let after = change.undo(&third[at], &steps[at].situation.scene, seed);
            let excess = first[at].jaccard(&second[at]) - first[at].jaccard(&after);
            excesses.add(excess);
            let (total, what) = by_cycle.entry(at).or_default();
            *total += excess;
            if excess > 0.0 {
                let hint = "if it takes the first of equal scores, as argmax does, break ties with the seed";
                *what = format!("it proposed {}, but {} {after}; {hint}", second[at], change.describe());
            }
        }
        by_seed.add_all(excesses.get().into_iter().collect());
    }
    let is_shown =
        by_seed.get().zip(by_seed.margin()).is_some_and(|(mean, margin)| mean > TOLERANCE.max(margin));
    let worst = by_cycle.into_iter().rev().max_by(|a, b| a.1.0.total_cmp(&b.1.0));
    Ok(worst
        .filter(|_| is_shown)
        .map_or(TryResult::Kept, |(at, (_, what))| TryResult::Offence(Offence { at, what, is_slow: false })))
}

impl Change {
    fn apply(self, step: &Step, seed: u64) -> Step {
        let mut present: Vec<Component> = step.situation.scene.components().cloned().collect();
        // By the cycle's own time, so that leaving other cycles out does not alter this one.
        let dice = mix(seed, step.situation.time.map_or(0, |time| time.unix() as u64));
        match self {
            Self::Order => present.sort_by_key(|component| mix(dice, component.name.key())),
            Self::Names => {
                for component in &mut present {
                    component.name = self.rename(component.name, seed);
                    component.declaration.replaces =
                        component.declaration.replaces.map(|it| self.rename(it, seed));
                }
            }
            Self::Bystander if dice.is_multiple_of(2) => {}
            Self::Bystander => {
                present.push(Component::new(&format!("sensor {}", dice % 5), &["Reading"], &[]))
            }
        }
        let situation = Situation { scene: Arc::new(Scene::new(present)), ..step.situation.clone() };
        recast(step, situation, |link| {
            Some(Link { from: self.rename(link.from, seed), to: self.rename(link.to, seed), ..link })
        })
    }

    /// A proposal for the changed scene, in the names of the first.
    fn undo(self, proposal: &Assembly, scene: &Scene, seed: u64) -> Assembly {
        let original = |name| scene.components().map(|it| it.name).find(|&it| self.rename(it, seed) == name);
        let undo = |&link: &Link| Some(Link { from: original(link.from)?, to: original(link.to)?, ..link });
        proposal.links().iter().filter_map(undo).collect()
    }

    fn rename(self, name: Name, seed: u64) -> Name {
        if self == Self::Names {
            Name::new(&format!("device {:012x}", mix(seed, name.key()) >> 16))
        } else {
            name
        }
    }

    fn describe(self) -> &'static str {
        match self {
            Self::Order => "with the components listed in other orders",
            Self::Names => "with the components renamed",
            Self::Bystander => "with a sensor that fits nothing coming and going",
        }
    }
}
