//! The choices that make a generated scenario, recorded so that they can be made again more simply.

use crate::assembly::mix;

/// The source of every choice that a [`Property`](super::Property) makes.
///
/// A failure is shrunk by rolling again with lower numbers, so let low numbers mean simple cases.
/// The shrunk case is then still one that the property made, and its expectation still follows.
#[derive(Debug)]
pub struct Dice {
    /// `None` once only the given rolls are to be replayed, with zeros after them.
    seed: Option<u64>,
    given: Vec<usize>,
    pub(super) rolled: Vec<usize>,
}

impl Dice {
    /// A number from `least` to `most`, both included.
    pub fn between(&mut self, least: usize, most: usize) -> usize {
        let (at, span) = (self.rolled.len(), most.saturating_sub(least));
        let roll = match self.seed {
            Some(seed) => (mix(seed, at as u64) % (span as u64).saturating_add(1)) as usize,
            None => self.given.get(at).map_or(0, |&roll| roll.min(span)),
        };
        self.rolled.push(roll);
        least + roll
    }

    /// True or false, of which false is the simpler.
    pub fn flip(&mut self) -> bool {
        self.between(0, 1) == 1
    }

    /// Puts `items` in any order, of which the present one is the simplest.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for at in 1..items.len() {
            items.swap(at - 1, self.between(at - 1, items.len() - 1));
        }
    }

    pub(super) fn new(seed: u64) -> Self {
        Self { seed: Some(seed), given: Vec::new(), rolled: Vec::new() }
    }

    pub(super) fn loaded(given: Vec<usize>) -> Self {
        Self { seed: None, given, rolled: Vec::new() }
    }
}

/// Simpler variants of `rolls` at place `at`, the boldest first.
pub(super) fn simpler(rolls: &[usize], at: usize) -> Vec<Vec<usize>> {
    let without = |count: usize| [&rolls[..at], &rolls[(at + count).min(rolls.len())..]].concat();
    let with = |roll: usize| [&rolls[..at], &[roll], &rolls[at + 1..]].concat();
    let mut variants = vec![without(rolls.len())];
    variants.extend([0, rolls[at] / 2, rolls[at].saturating_sub(1)].map(with));
    variants.extend([1, 2, 3, 4].map(without));
    variants.dedup();
    variants
}
