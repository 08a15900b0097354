//! The whole assemblies that were rejected, and have not been accepted since.
//!
//! A bare rejection of several links says next to nothing of any one of them, but it does rule out the whole.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::forget::stalest_eighth;
use super::views::{FIELDS, KIND_OF_DAY, SCENE, Sights};
use crate::assembly::{Assembly, mix};

/// One rejection in just this context costs an assembly this many bits of its chance. More cost by their root.
const PENALTY_BITS: f32 = 5.5;
/// Each way in which the context differs leaves this much of a rejection.
const LIKENESS_SHARE: f32 = 0.88;
/// After this many of the home's lessons half of it is left, since tastes change.
const HALF_LIFE: f32 = 1500.0;

/// Chances well below this all count as equally slim.
const SLIM_CHANCE: f32 = 0.05;

/// By a hash of the resident and the assembly.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Refusals(IndexMap<u64, Refusal, FxBuildHasher>);

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Refusal {
    times: f32,
    last_lesson: u32,
    setting: ContextDigest,
    /// The mean chance that the assembly had when it was rejected.
    chance: f32,
}

/// A byte for what each field and the clock see, and one for the scene.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct ContextDigest([u8; KIND_OF_DAY]);

impl ContextDigest {
    pub(super) fn of(sights: &Sights) -> Self {
        let mut views = (FIELDS.start..=KIND_OF_DAY).chain([SCENE]);
        Self(std::array::from_fn(|_| views.next().map_or(0, |view| (sights[view] >> 56) as u8)))
    }
}

impl Refusals {
    /// Takes note that `assembly` was rejected when it had this `chance`, as `weight` of a lesson.
    pub(super) fn add(
        &mut self,
        user: u64,
        assembly: &Assembly,
        chance: f32,
        setting: ContextDigest,
        weight: f32,
        now: u32,
    ) {
        let new = Refusal { times: 0.0, last_lesson: now, setting, chance };
        let refusal = self.0.entry(mix(user, assembly.key())).or_insert(new);
        let times = refusal.weight(chance, setting, now) + weight;
        *refusal =
            Refusal { times, chance: refusal.chance + (chance - refusal.chance) * weight / times, ..new };
    }

    pub(super) fn bytes(&self) -> usize {
        // The map keeps a hash and a place for each, too.
        self.0.len() * size_of::<(u64, Refusal, u64, usize)>()
    }

    pub(super) fn shrink_to(&mut self, bytes: usize) {
        while self.bytes() > bytes {
            let cutoff = stalest_eighth(self.0.values().map(|it| it.last_lesson).collect());
            self.0.retain(|_, refusal| refusal.last_lesson >= cutoff);
        }
    }

    pub(super) fn withdraw(&mut self, user: u64, assembly: &Assembly) {
        if !self.0.is_empty() {
            self.0.swap_remove(&mix(user, assembly.key()));
        }
    }

    /// What is left of the `chance` of `assembly`, for its rejections.
    pub(super) fn discounted(
        &self,
        user: u64,
        assembly: &Assembly,
        chance: f32,
        setting: ContextDigest,
        now: u32,
    ) -> f32 {
        let weight = self.0.get(&mix(user, assembly.key())).map_or(0.0, |it| it.weight(chance, setting, now));
        chance * (-PENALTY_BITS * weight.sqrt()).exp2()
    }

    pub(super) fn has(&self, user: u64, assembly: &Assembly) -> bool {
        !self.0.is_empty() && self.0.contains_key(&mix(user, assembly.key()))
    }
}

impl Refusal {
    fn weight(&self, chance: f32, setting: ContextDigest, now: u32) -> f32 {
        let differences = self.setting.0.iter().zip(setting.0).filter(|&(&then, now)| then != now).count();
        let age = now.saturating_sub(self.last_lesson) as f32;
        // If it is far likelier here than where it was rejected, the two differ in a way that matters.
        let relevance = ((self.chance + SLIM_CHANCE) / (chance + SLIM_CHANCE)).min(1.0);
        self.times * relevance * LIKENESS_SHARE.powi(differences as i32) * (-age / HALF_LIFE).exp2()
    }
}
