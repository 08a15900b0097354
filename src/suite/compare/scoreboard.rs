//! What the cycles of a recording show of each learner, and of its lead over the first.
//!
//! Who answers, and how, depends on what was served at the time. So the cycles that can be scored are no fair sample,
//! and a gate goes by what holds over all of them.

use super::gate::{Bounds, CYCLES_TO_BE_THE_SAME, Lead};
use super::off_policy::{Contrast, Estimator, Guess, Logged, OffPolicy};
use super::reward_model::{Features, RewardModel};
use super::{Measure, Reward};
use crate::assembly::{Assembly, Feedback, Moment};
use crate::engine::Curve;
use crate::stats::{Mean, Parts, overlap};

/// If more of the cycles than this do not say what was wanted, probabilities tell more than the rest do.
const MOST_UNTOLD: f64 = 0.25;

/// One cycle, with each learner's proposal.
pub(super) struct Row {
    /// Its place among the cycles of all homes.
    pub(super) number: u64,
    /// What the feedback concerns. Unless it `was_recorded`, each learner got feedback on its own proposal.
    pub(super) seen: Assembly,
    pub(super) was_recorded: bool,
    pub(super) truth: Option<Assembly>,
    pub(super) feedback: Feedback,
    pub(super) probability: Option<f64>,
    pub(super) proposals: Vec<Assembly>,
    pub(super) predictions: Option<Predictions>,
}

/// What was foreseen of a cycle before its answer was known.
pub(super) struct Predictions {
    /// Of what was served. They are kept until the model has learned from them.
    pub(super) features: Option<Features>,
    pub(super) predicted: f64,
    pub(super) answered_share: f64,
    pub(super) guesses: Vec<Guess>,
}

pub(super) struct Scoreboard {
    /// Whether each cycle said what was wanted.
    told: Mean,
    /// Whether each had a reward.
    answered: Mean,
    /// Whether each answer had no probability.
    unweighted: Mean,
    /// Whether the recording ever names what was wanted. If not, an accept may be one of several that would have done.
    pub(super) names_ideals: bool,
    columns: Vec<Column>,
}

/// One learner's figures. Its leads are over the first learner.
#[derive(Default)]
struct Column {
    scores: Curve,
    /// The least and the most that its lead in Jaccard similarity can be, in each cycle.
    leads: [Curve; 2],
    /// Whether its proposal was other than the first learner's.
    differs: Mean,
    /// The answers with no probability in which it was.
    unweighted_differences: f64,
    /// Whether it ever was other than what the resident saw.
    has_strayed: bool,
    /// Its rewards, where the feedback tells what they would have been, and the count of cycles where it does not.
    rewards: Mean,
    unknown_rewards: u64,
    estimator: Estimator,
    contrast: Contrast,
}

impl Row {
    /// Takes an answer. The model learns from the first, since one that is taken back is rare.
    pub(super) fn answer(&mut self, feedback: Feedback, model: &mut RewardModel) {
        if let Some(features) = self.predictions.as_mut().and_then(|it| it.features.take()) {
            model.learn(&features, feedback.reward());
        }
        self.feedback = feedback;
    }
}

impl Scoreboard {
    pub(super) fn new(learners: usize) -> Self {
        Self {
            told: Mean::default(),
            answered: Mean::default(),
            unweighted: Mean::default(),
            names_ideals: false,
            columns: (0..learners).map(|_| Column::default()).collect(),
        }
    }

    pub(super) fn add(&mut self, row: &Row) {
        let (ideal, reward, base) = (row.feedback.ideal(&row.seen), row.feedback.reward(), &row.proposals[0]);
        let (wanted, at) =
            (row.truth.as_ref().or(ideal), Moment { cycle: row.number, day: None, time: None });
        self.told.add(wanted.is_some().into());
        self.answered.add(reward.is_some().into());
        let is_unweighted = reward.is_some() && row.probability.is_none();
        self.unweighted.add_weighted(is_unweighted.into(), reward.is_some().into());
        for (column, own) in self.columns.iter_mut().zip(&row.proposals) {
            column.differs.add((own != base).into());
            column.unweighted_differences += f64::from(is_unweighted && own != base);
            column.has_strayed |= row.was_recorded && *own != row.seen;
            let leads = match wanted {
                Some(wanted) => {
                    column.scores.add(at, wanted.jaccard(own));
                    [wanted.jaccard(own) - wanted.jaccard(base); 2]
                }
                // Jaccard distance is a metric, so two scores differ by at most the distance between the proposals.
                None => [own.jaccard(base) - 1.0, 1.0 - own.jaccard(base)],
            };
            for (curve, lead) in column.leads.iter_mut().zip(leads) {
                curve.add(at, lead);
            }
            match ideal {
                Some(ideal) => column.rewards.add((own == ideal).into()),
                None if *own == row.seen || !row.was_recorded => {
                    column.rewards.add_all(reward.into_iter().collect())
                }
                None => column.unknown_rewards += 1,
            }
        }
        if let Some((probability, it)) = row.probability.zip(row.predictions.as_ref()) {
            let logged = Logged {
                key: row.seen.key(),
                probability,
                reward,
                predicted: it.predicted,
                answered_share: it.answered_share,
            };
            let mut of_the_base = None;
            for (column, guess) in self.columns.iter_mut().zip(&it.guesses) {
                let values = column.estimator.add(&logged, guess);
                column.contrast.add(values, *of_the_base.get_or_insert(values));
            }
        }
    }

    pub(super) fn cycles(&self) -> u64 {
        self.told.count as u64
    }

    /// What the learners can best be told apart by.
    pub(super) fn measure(&self, has_only_acceptance: bool) -> Measure {
        let is_mostly_untold = self.told.get().is_some_and(|told| told < 1.0 - MOST_UNTOLD);
        let has_only_rewards = !self.names_ideals && self.answered.sum > 0.0;
        if has_only_acceptance || has_only_rewards || is_mostly_untold && self.off_policy(0).is_some() {
            Measure::Reward
        } else {
            Measure::Jaccard
        }
    }

    /// A learner's scores in a few long periods, since neighbouring cycles go well or badly together.
    pub(super) fn periods(&self, learner: usize) -> Vec<Mean> {
        self.columns[learner].scores.periods()
    }

    pub(super) fn off_policy(&self, learner: usize) -> Option<OffPolicy> {
        self.columns[learner].estimator.figures()
    }

    pub(super) fn reward(&self, learner: usize) -> Option<Reward> {
        let column = &self.columns[learner];
        if column.unknown_rewards == 0 && (self.names_ideals || !column.has_strayed) {
            return Reward::of(column.rewards, column.rewards.share_interval());
        }
        let [low, high] = column.estimator.interval()?;
        let OffPolicy { doubly_robust, self_normalised, .. } = column.estimator.figures()?;
        // Where there was no probability, it might have earned anything.
        let unweighted = self.unweighted.get()?;
        let [low, high] = [low * (1.0 - unweighted), high * (1.0 - unweighted) + unweighted];
        Some(Reward { estimate: doubly_robust.or(self_normalised)?.clamp(low, high), low, high })
    }

    pub(super) fn lead(&self, learner: usize, measure: Measure) -> Lead {
        match measure {
            Measure::Jaccard => self.lead_in_jaccard(learner),
            Measure::Reward => self.lead_in_reward(learner).unwrap_or_default(),
        }
    }

    fn lead_in_jaccard(&self, learner: usize) -> Lead {
        let difference = Parts::of_differences(&self.periods(learner), &self.periods(0)).mean();
        let [least, most] = self.columns[learner].leads.each_ref().map(|it| Parts::of(&it.periods()).mean());
        let bounds = Bounds::of_units(least, most, Some(self.told.count)).filter(|_| self.told.sum > 0.0);
        Lead { bounds, ..Lead::of_units(difference, Some(self.told.sum)) }
    }

    /// An accept does not show that another proposal would have been rejected, so only probabilities tell two apart.
    fn lead_in_reward(&self, learner: usize) -> Option<Lead> {
        let (own, base) = (&self.columns[learner], &self.columns[0]);
        // Learners that seldom differ cannot be far apart.
        let answered = self.answered.get().filter(|&it| it > 0.0)?;
        let (differs, [_, most_differs]) = (own.differs.get()?, own.differs.share_interval()?);
        let furthest = if differs == 0.0 && own.differs.count >= CYCLES_TO_BE_THE_SAME {
            0.0
        } else {
            most_differs / answered
        };
        let Some([earned, lost]) = own.contrast.intervals(&own.estimator, &base.estimator) else {
            let same = Bounds { ends: [0.0; 2], limits: [0.0; 2] };
            return Some(Lead { bounds: (furthest == 0.0).then_some(same), ..Lead::default() });
        };
        let (weighted, unknown) =
            (1.0 - self.unweighted.get()?, own.unweighted_differences / self.unweighted.count);
        let either =
            [weighted * earned[0].min(lost[0]) - unknown, weighted * earned[1].max(lost[1]) + unknown];
        let ends = overlap(either, [-furthest, furthest]).map(|end| end.clamp(-furthest, furthest));
        let estimate = self
            .reward(learner)
            .zip(self.reward(0))
            .map(|(own, base)| (own.estimate - base.estimate).clamp(ends[0], ends[1]));
        let untried = self.off_policy(learner)?.untried + self.off_policy(0)?.untried + unknown;
        let does_silence_tell = earned[1] < lost[0] || lost[1] < earned[0];
        let limits = estimate
            .filter(|_| !does_silence_tell)
            .map_or(ends, |it| [(it - untried).max(ends[0]), (it + untried).min(ends[1])]);
        let bounds = Bounds { ends, limits };
        Some(Lead {
            estimate,
            interval: Some(bounds.possible()),
            bounds: Some(bounds),
            does_silence_tell,
            is_the_baseline: false,
        })
    }
}
