//! Finds a lasting shift, up or down, in a number that is summed up once a day.
//!
//! It asks for both evidence and a least effect, compares weekdays with weekdays, and measures
//! noise between days rather than within them. Its reference follows slow change such as seasons.

use super::policy::{MonitorPolicy, ShiftPolicy};
use crate::stats::Mean;

#[derive(Clone, Debug, Default)]
pub(crate) struct Shift {
    pub(crate) days: u32,
    /// On weekdays and at weekends.
    pub(crate) usual: [Mean; 2],
    /// Squared distances from the usual.
    pub(crate) scatter: Mean,
    /// Evidence of a rise and of a fall, as a share of what raises an alert.
    pub(crate) evidence: [f64; 2],
    /// Distances from the usual while there has been evidence.
    pub(crate) run: Mean,
    pub(crate) episode: Option<Episode>,
    /// Days running that have been far from what the episode says.
    pub(crate) leaps: u32,
}

/// A shift that has been found.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Episode {
    pub(crate) from: f64,
    pub(crate) to: f64,
    pub(crate) days_left: u32,
}

/// The day that is ending, and how strictly to judge it.
#[derive(Clone, Copy)]
pub(super) struct DayEnd<'a> {
    pub(super) is_weekend: bool,
    pub(super) strictness: f64,
    pub(super) policy: &'a MonitorPolicy,
}

impl Episode {
    /// Its two levels, for a share. Weekdays and weekends have their own, so a move from one may overshoot.
    pub(super) fn percentages(self) -> [f64; 2] {
        [self.from, self.to].map(|share| 100.0 * share.clamp(0.0, 1.0))
    }
}

impl Shift {
    /// For something that has been 0 for `days` already, such as the share of a word never seen.
    pub(super) fn at_zero_for(days: u32, policy: &MonitorPolicy) -> Self {
        let mut shift = Self::default();
        // Twice the warm-up is as good as any longer past.
        for day in 0..days.min(2 * policy.shift.warm_up_days) {
            shift.observe(0.0, 0.0, DayEnd { is_weekend: day % 7 >= 5, strictness: 0.0, policy });
        }
        shift
    }

    /// Takes one day's value. A shift smaller than `least_effect` is never reported.
    pub(super) fn observe(&mut self, value: f64, least_effect: f64, day: DayEnd) {
        let (kind, policy) = (usize::from(day.is_weekend), &day.policy.shift);
        let usual = self.usual[kind].get().or(self.usual[1 - kind].get()).unwrap_or(value);
        let distance = value - usual;
        self.days += 1;
        self.episode =
            self.episode.and_then(|it| Some(Episode { days_left: it.days_left.checked_sub(1)?, ..it }));
        if self.days > policy.warm_up_days {
            self.weigh(distance, least_effect, day);
        }
        let is_a_leap = self.is_far_from_the_episode(value, policy) && distance.abs() > least_effect;
        self.leaps = if is_a_leap { self.leaps + 1 } else { 0 };
        // A leap in the middle of a creep is news of its own, which the open episode would hide.
        if self.leaps == policy.leap_days {
            self.episode = None;
            self.evidence = self.evidence.map(|it| it.min(policy.score_after_a_leap));
            self.run = Mean::default();
        }
        if self.score() > 0.0 {
            self.run.add(distance);
        } else {
            self.run = Mean::default();
        }
        let moved = self.run.get().unwrap_or(0.0);
        if self.score() >= 1.0 {
            let new = Episode { from: usual, to: usual + moved, days_left: 0 };
            self.episode = Some(Episode { days_left: policy.settling_days, ..self.episode.unwrap_or(new) });
        }
        if self.run.count >= policy.adoption_days {
            self.usual = self.usual.map(|usual| usual.get().into_iter().map(|level| level + moved).collect());
            (self.evidence, self.run) = ([0.0; 2], Mean::default());
        } else if self.score() < policy.learning_score {
            self.learn(kind, value, distance, policy);
        }
    }

    pub(super) fn score(&self) -> f64 {
        self.evidence[0].max(self.evidence[1])
    }

    /// The episode, if there is one and it is a rise.
    pub(super) fn rise(&self) -> Option<Episode> {
        self.episode.filter(|episode| episode.to > episode.from)
    }

    /// Whether it has been about zero for so long that it may be dropped.
    pub(super) fn has_faded(&self, policy: &ShiftPolicy) -> bool {
        self.episode.is_none()
            && self.usual.iter().all(|usual| usual.get().is_none_or(|level| level.abs() < policy.faded_level))
    }

    /// The standard deviation between days.
    fn noise(&self) -> f64 {
        self.scatter.get().unwrap_or(0.0).sqrt()
    }

    fn weigh(&mut self, distance: f64, least_effect: f64, day: DayEnd) {
        let (noise, policy) = (self.noise(), &day.policy.shift);
        let slack = least_effect.max(policy.slack_deviations * noise);
        // The floor keeps a number that has never moved from dividing by zero.
        let unit = noise.max(least_effect / policy.units_in_an_effect).max(1e-12);
        let alarm = (policy.alarm + policy.alarm_per_nat * day.strictness)
            .max(policy.least_alarm_days * policy.most_a_day);
        for (evidence, sign) in self.evidence.iter_mut().zip([1.0, -1.0]) {
            let step = ((sign * distance - slack) / unit).clamp(-policy.most_a_day, policy.most_a_day);
            *evidence = (*evidence + step / alarm).clamp(0.0, policy.highest_score);
        }
    }

    fn is_far_from_the_episode(&self, value: f64, policy: &ShiftPolicy) -> bool {
        self.episode.is_some_and(|Episode { from, to, .. }| {
            let size = (to - from).abs().max(policy.leap_deviations * self.noise());
            (value - to).abs() > policy.leap_factor * size
        })
    }

    fn learn(&mut self, kind: usize, value: f64, distance: f64, policy: &ShiftPolicy) {
        if self.days > 1 {
            self.scatter.fade_over(policy.noise_memory_days);
            self.scatter.add(distance * distance);
        }
        self.usual[kind].fade_over(policy.memory_days);
        self.usual[kind].add(value);
    }
}
