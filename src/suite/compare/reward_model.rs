//! Predicts the reward of an assembly in a situation, for the doubly robust estimate.
//!
//! It is a logistic regression on hashed features, learned as the log goes by. A poor prediction widens the interval,
//! and biases nothing.

use rustc_hash::FxHashMap;

use crate::assembly::{Assembly, Situation, Value, mix};
use crate::stats::Mean;

/// Features past about this many share their weights.
const SLOTS: u64 = 1 << 18;
/// How far the log-odds in one cycle are expected to lie from those of the whole log, before anything is known.
const PRIOR_VARIANCE: f64 = 3.0;

#[derive(Default)]
pub(super) struct RewardModel {
    rewards: Mean,
    cycles: f64,
    weights: FxHashMap<u64, Weight>,
}

#[derive(Clone, Copy, Default)]
struct Weight {
    value: f64,
    /// How much has been learned of it, as precision beyond the prior's.
    evidence: f64,
}

pub(super) struct Features(Vec<u64>);

impl Features {
    /// The assembly and its links, the context, and the assembly in each part of the context.
    pub(super) fn of(situation: &Situation, home: u64, assembly: &Assembly) -> Self {
        // A fraction seldom comes twice, and a whole number may be a code.
        let fields = situation
            .context
            .iter()
            .filter(|(_, value)| !matches!(value, Value::Number(it) if it.fract() != 0.0));
        let context = fields
            .map(|(field, value)| mix(field.key(), value.key()))
            .chain([mix(home, situation.user_key())]);
        let mut keys: Vec<u64> = context.flat_map(|key| [key, mix(key, assembly.key())]).collect();
        keys.push(mix(0, assembly.key()));
        keys.extend(assembly.links().iter().map(|link| mix(1, link.key())));
        Self(keys.into_iter().map(|key| key % SLOTS).collect())
    }

    /// The value of each, which is less where there are more.
    fn scale(&self) -> f64 {
        (PRIOR_VARIANCE / self.0.len() as f64).sqrt()
    }
}

impl RewardModel {
    /// The reward to expect, if there is an answer.
    pub(super) fn predict(&self, features: &Features) -> f64 {
        let overall = (self.rewards.sum + 0.5) / (self.rewards.count + 1.0);
        let sum: f64 = features.0.iter().filter_map(|key| self.weights.get(key)).map(|it| it.value).sum();
        1.0 / (1.0 + (1.0 - overall) / overall * (-features.scale() * sum).exp())
    }

    /// The chance that a cycle gets an answer.
    pub(super) fn answered_share(&self) -> f64 {
        (self.rewards.count + 1.0) / (self.cycles + 1.0)
    }

    /// One Newton step, in which each weight moves as far as it is still unsure.
    pub(super) fn learn(&mut self, features: &Features, reward: Option<f64>) {
        self.cycles += 1.0;
        let Some(reward) = reward else { return };
        let (predicted, scale) = (self.predict(features), features.scale());
        let curvature = predicted * (1.0 - predicted) * scale * scale;
        let doubt = |weight: Weight| 1.0 / (1.0 + weight.evidence);
        let all_doubt: f64 =
            features.0.iter().map(|key| doubt(self.weights.get(key).copied().unwrap_or_default())).sum();
        let step = scale * (reward - predicted) / (1.0 + curvature * all_doubt);
        for &key in &features.0 {
            let weight = self.weights.entry(key).or_default();
            *weight =
                Weight { value: weight.value + step * doubt(*weight), evidence: weight.evidence + curvature };
        }
        self.rewards.add(reward);
    }
}
