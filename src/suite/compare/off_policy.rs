//! A learner's own reward, estimated from the cycles of a recording that have a probability.
//!
//! Silence has no reward, and whether people answer may depend on what they are served. So two means are estimated over
//! all cycles: the reward that is *earned*, and the reward that is *lost* by an answer. Acceptance is the first's share of both.

use rustc_hash::FxHashMap;

use crate::stats::{Extent, HeavyMean, Mean, OffPolicyMean, STANDARD_ERRORS, Sample, Support, overlap};

/// Weights should average 1. They are held to have failed at this many standard errors, and by more than rounding.
const SHORTFALL_ERRORS: f64 = 2.6;
const EXCESS_ERRORS: f64 = 3.5;
const ROUNDING: f64 = 0.01;
const MAX_ASSEMBLIES: usize = 100_000;

/// What one learner would have done in a logged cycle.
pub(super) struct Guess {
    /// Its chance of proposing what was logged. `None` for the learner that made the log.
    pub(super) chance: Option<f64>,
    /// A hash of one of its proposals, the chance that it had of that, and the reward to expect of it.
    pub(super) key: u64,
    pub(super) stated: f64,
    pub(super) predicted: f64,
}

/// What the log served in one cycle, and what came of it.
pub(super) struct Logged {
    pub(super) key: u64,
    pub(super) probability: f64,
    pub(super) reward: Option<f64>,
    /// The reward that was to be expected, and the chance of any answer.
    pub(super) predicted: f64,
    pub(super) answered_share: f64,
}

#[derive(Default)]
pub(super) struct Estimator {
    /// Earned, and lost.
    means: [OffPolicyMean; 2],
    weights: HeavyMean,
    answered_weights: Mean,
    /// The largest chance that the learner stated, and the inverse of the smallest that the log did.
    most_stated: f64,
    rarest: f64,
    /// By assembly: whether the log ever served it, and how often the learner proposed it.
    assemblies: FxHashMap<u64, (bool, u64)>,
    /// The cycles in which the log was sure of its choice, and the learner made another.
    ruled_out: u64,
}

/// The difference of one learner's doubly robust values from another's, earned and lost.
#[derive(Default)]
pub(super) struct Contrast([HeavyMean; 2]);

/// All that the probabilities tell of one learner.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OffPolicy {
    pub(crate) cycles: u64,
    pub(crate) answers: u64,
    pub(crate) inverse_propensity: Option<f64>,
    pub(crate) self_normalised: Option<f64>,
    pub(crate) doubly_robust: Option<f64>,
    /// How many answers to its own proposals would tell as much.
    pub(crate) effective_answers: f64,
    pub(crate) largest_weight: f64,
    pub(crate) mean_weight: f64,
    /// About what share of its proposals the log never tried.
    pub(crate) untried: f64,
    /// Whether the weights average more than true probabilities could give.
    pub(crate) is_overweight: bool,
}

impl Estimator {
    /// Takes in one cycle, and returns its doubly robust values.
    pub(super) fn add(&mut self, logged: &Logged, guess: &Guess) -> [f64; 2] {
        let weight = guess.chance.map_or(1.0, |chance| chance / logged.probability);
        self.weights.add(weight);
        self.answered_weights.add_weighted(weight, f64::from(logged.reward.is_some()));
        self.most_stated = self.most_stated.max(guess.stated);
        self.rarest = self.rarest.max(guess.chance.map_or(1.0, |_| 1.0 / logged.probability));
        self.note_assemblies(logged, guess);

        let split = |reward: f64, share: f64| [share * reward, share * (1.0 - reward)];
        let outcomes = logged.reward.map_or([0.0; 2], |reward| split(reward, 1.0));
        let [for_logged, for_own] =
            [logged.predicted, guess.predicted].map(|it| split(it, logged.answered_share));
        std::array::from_fn(|at| {
            let sample = Sample {
                weight,
                outcome: outcomes[at],
                predicted_for_logged: for_logged[at],
                predicted_for_own: for_own[at],
            };
            self.means[at].add(sample);
            sample.doubly_robust()
        })
    }

    /// Nothing, if no cycle had a probability.
    pub(super) fn figures(&self) -> Option<OffPolicy> {
        let (mean_weight, support, answered) =
            (self.weights.mean.get()?, self.support(), self.answered_weights);
        let earned = self.means[0].weighted.mean.sum;
        let [robust, lost] = self.means.map(|it| it.robust.mean.sum);
        let ratio = |part: f64, whole: f64| (whole > 0.0).then(|| part / whole);
        Some(OffPolicy {
            cycles: self.weights.mean.count as u64,
            answers: answered.count as u64,
            inverse_propensity: ratio(earned, answered.count),
            self_normalised: ratio(earned, answered.sum),
            doubly_robust: ratio(robust, robust + lost).filter(|_| answered.count > 0.0),
            effective_answers: ratio(answered.sum.powi(2), answered.squares).unwrap_or(0.0),
            largest_weight: self.weights.largest()?,
            mean_weight,
            untried: if support.is_short { support.untried.max(1.0 - mean_weight) } else { support.untried },
            is_overweight: self.is_overweight(),
        })
    }

    /// The 95% interval of the learner's acceptance, if the log tells anything of it.
    pub(super) fn interval(&self) -> Option<[f64; 2]> {
        let support = self.support();
        let [earned, lost] = self.means.map(|it| it.interval(support));
        let share = |earned: f64, lost: f64| (earned + lost > 0.0).then(|| earned / (earned + lost));
        let interval = [share(earned[0], lost[1]).unwrap_or(0.0), share(earned[1], lost[0]).unwrap_or(1.0)];
        (self.answered_weights.sum > 0.0 && interval != [0.0, 1.0] && !self.is_overweight())
            .then_some(interval)
    }

    fn note_assemblies(&mut self, logged: &Logged, guess: &Guess) {
        let has_room = self.assemblies.len() < MAX_ASSEMBLIES;
        if has_room || self.assemblies.contains_key(&logged.key) {
            self.assemblies.entry(logged.key).or_default().0 = true;
        }
        if logged.probability == 1.0 && guess.key != logged.key {
            self.ruled_out += 1;
        } else if has_room || self.assemblies.contains_key(&guess.key) {
            self.assemblies.entry(guess.key).or_default().1 += 1;
        }
    }

    fn support(&self) -> Support {
        let never_served =
            self.assemblies.values().filter(|(was_served, _)| !was_served).map(|(_, proposed)| proposed);
        let untried = (self.ruled_out + never_served.sum::<u64>()) as f64 / self.weights.mean.count.max(1.0);
        let most = self.weights.interval(Extent::default(), SHORTFALL_ERRORS).map_or(0.0, |[_, high]| high);
        Support {
            heaviest: self.most_stated * self.rarest,
            untried,
            is_short: most < 1.0 - untried - ROUNDING,
        }
    }

    fn is_overweight(&self) -> bool {
        self.weights.interval(Extent::default(), EXCESS_ERRORS).is_some_and(|[low, _]| low > 1.0 + ROUNDING)
    }
}

impl Contrast {
    pub(super) fn add(&mut self, own: [f64; 2], base: [f64; 2]) {
        for (at, difference) in self.0.iter_mut().enumerate() {
            difference.add(own[at] - base[at]);
        }
    }

    /// Two 95% intervals for the lead of `own` over `base`: by what it earns more, and by what it loses less.
    ///
    /// They are of the same thing where silence has nothing to do with what was served. Otherwise the lead in
    /// acceptance lies between them.
    pub(super) fn intervals(&self, own: &Estimator, base: &Estimator) -> Option<[[f64; 2]; 2]> {
        let answered_share = own.answered_weights.count / own.weights.mean.count;
        if own.answered_weights.count == 0.0 || own.is_overweight() || base.is_overweight() {
            return None;
        }
        let (ours, theirs) = (own.support(), base.support());
        let [earned, lost] = [0, 1].map(|at| {
            let (own, base) = (own.means[at], base.means[at]);
            let ([own_low, own_high], [base_low, base_high]) = (own.interval(ours), base.interval(theirs));
            let unpaired = [own_low - base_high, own_high - base_low];
            let (a, b, untried) = (own.reach(ours), base.reach(theirs), ours.untried + theirs.untried);
            let paired =
                self.0[at].interval(Extent { down: a.down.max(b.up), up: a.up.max(b.down) }, STANDARD_ERRORS);
            let paired = paired.filter(|_| !ours.is_short && !theirs.is_short);
            paired
                .map_or(unpaired, |[low, high]| overlap([low - untried, high + untried], unpaired))
                .map(|end| end / answered_share)
        });
        Some([earned, [-lost[1], -lost[0]]])
    }
}
