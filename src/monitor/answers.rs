//! What people's answers are worth, and how much they tell of quality.
//!
//! An accept or a correction says what was wanted, and so gives a Jaccard similarity. A rejection or a rating does not.
//! It gets no score, and is only known to lie between two bounds.

use crate::assembly::{Assembly, Feedback, Scene};
use crate::stats::{Mean, exact_sums};

/// With more of the feedback unscored than this, the mean of the rest flatters too much to be given.
const MOST_UNSCORED: f64 = 0.1;

/// It goes beside a mean of the Jaccard similarities that are known, which its methods take as `scored`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Answers {
    /// Of every answer. Their mean is the acceptance.
    pub(crate) rewards: Mean,
    pub(crate) corrections: f64,
    /// The rewards of those that gave no score.
    pub(crate) unscored: Mean,
    /// The most that their Jaccard similarities can add up to.
    pub(crate) ceiling: f64,
}

impl Answers {
    /// Of an answer to a cycle that has a score.
    pub(crate) fn scored(feedback: &Feedback) -> Self {
        let corrections = f64::from(matches!(feedback, Feedback::Modify(_)));
        Self { rewards: feedback.reward().into_iter().collect(), corrections, ..Self::default() }
    }

    /// Of one that gave no score. What is being graded can score at most `if_rejected`, if that answer is a plain no.
    pub(crate) fn unscored(reward: Option<f64>, if_rejected: f64) -> Self {
        let Some(reward) = reward else { return Self::default() };
        let (rewards, ceiling) = (Mean::from_iter([reward]), if reward == 0.0 { if_rejected } else { 1.0 });
        Self { rewards, corrections: 0.0, unscored: rewards, ceiling }
    }

    /// The most that `graded` can score, if what was `seen` is not what was wanted.
    pub(crate) fn if_rejected(graded: &Assembly, seen: &Assembly, scene: &Scene) -> f64 {
        if graded == seen { scene.nearest_other(seen) } else { 1.0 }
    }

    /// Whether too few of them say what was wanted, so that acceptance is the figure to go by.
    pub(crate) fn acceptance_leads(self, scored: Mean) -> bool {
        self.are_mostly_bare() || self.unscored.count > MOST_UNSCORED * (scored.count + self.unscored.count)
    }

    /// Whether most objections come with no correction.
    pub(super) fn are_mostly_bare(self) -> bool {
        self.unscored.count > self.corrections
    }

    /// The mean of the scores, if that is a fair figure.
    pub(crate) fn quality(self, scored: Mean) -> Option<f64> {
        scored.get().filter(|_| !self.acceptance_leads(scored))
    }

    /// The least and the most that quality can be, if people mean what they say.
    pub(crate) fn quality_bounds(self, scored: Mean) -> Option<[f64; 2]> {
        let count = scored.count + self.unscored.count;
        (count > 0.0).then(|| [scored.sum / count, (scored.sum + self.ceiling) / count])
    }

    pub(crate) fn add_all(&mut self, other: Self) {
        self.rewards.add_all(other.rewards);
        self.unscored.add_all(other.unscored);
        self.corrections += other.corrections;
        self.ceiling += other.ceiling;
    }

    /// Like `add_all`, but with the same result however a fleet's homes are grouped.
    pub(crate) fn merge(&mut self, other: Self) {
        self.rewards.merge(other.rewards);
        self.unscored.merge(other.unscored);
        [self.corrections, self.ceiling, _] =
            exact_sums([self.corrections, self.ceiling, 0.0], [other.corrections, other.ceiling, 0.0]);
    }

    /// Each counts `weight` times as much. A weight of -1 makes them ready to be taken back.
    pub(crate) fn weighted(mut self, weight: f64) -> Self {
        self.rewards.fade(weight);
        self.unscored.fade(weight);
        Self { corrections: weight * self.corrections, ceiling: weight * self.ceiling, ..self }
    }
}
