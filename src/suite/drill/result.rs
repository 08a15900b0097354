//! What a drill found, summed over its homes.

use std::collections::BTreeMap;

use super::twin::AlertHistory;
use crate::monitor::{AlertKind, Diagnosis};
use crate::stats::Mean;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Protection {
    Guard,
    None,
    /// Rolls back whenever ADWIN sees the loss rise.
    Naive,
}

#[derive(Clone, Default)]
pub(crate) struct DrillResult {
    pub(crate) homes: u64,
    /// Each home's count, for each of its years.
    pub(crate) warnings: Mean,
    pub(crate) rollbacks: Mean,
    pub(crate) naive_rollbacks: Mean,
    pub(crate) warning_kinds: BTreeMap<AlertKind, u64>,
    /// Those of the warnings that told of a group which really was served worse.
    pub(crate) true_gaps: u64,
    /// For each home, the true error of its twins, and of those without the fault if there is one.
    pub(super) errors: Vec<(HomeErrors, Option<HomeErrors>)>,
    /// For each home where the fault was severe, the feedbacks until it was rescued.
    pub(crate) feedbacks_to_rescue: Vec<Option<u32>>,
    /// For each home, the days until an alert told of what was planted.
    pub(crate) days_to_alert: Vec<Option<u32>>,
    /// That of each home's first warning after the onset, as it opened. `None` stands for no warning.
    pub(crate) diagnoses: BTreeMap<Option<Diagnosis>, u64>,
    pub(crate) graded: Diagnoses,
}

/// The true error under each [`Protection`].
#[derive(Clone, Copy)]
pub(super) struct HomeErrors {
    guard: f64,
    none: f64,
    naive: f64,
}

/// How the first warnings' diagnoses compare with what was planted.
#[derive(Clone, Copy, Default)]
pub(crate) struct Diagnoses {
    pub(crate) no_warning: u64,
    pub(crate) at_first: Grades,
    pub(crate) in_the_end: Grades,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Grades {
    pub(crate) right: u64,
    pub(crate) wrong: u64,
    pub(crate) inconclusive: u64,
}

/// A figure, with half the width of its 95% interval over homes.
#[derive(Clone, Copy)]
pub(crate) struct Estimate {
    pub(crate) value: f64,
    pub(crate) margin: Option<f64>,
}

impl HomeErrors {
    pub(super) fn of([guard, none, naive]: [Option<f64>; 3]) -> Option<Self> {
        Some(Self { guard: guard?, none: none?, naive: naive? })
    }

    fn under(self, protection: Protection) -> f64 {
        match protection {
            Protection::Guard => self.guard,
            Protection::None => self.none,
            Protection::Naive => self.naive,
        }
    }
}

impl DrillResult {
    pub(crate) fn error(&self, protection: Protection) -> Option<f64> {
        self.errors.iter().map(|(errors, _)| errors.under(protection)).collect::<Mean>().get()
    }

    pub(crate) fn error_without_the_fault(&self, protection: Protection) -> Option<f64> {
        self.errors
            .iter()
            .filter_map(|(_, sound)| Some(sound.as_ref()?.under(protection)))
            .collect::<Mean>()
            .get()
    }

    /// What a guard adds to the error of the twin that has none.
    pub(crate) fn error_added(&self, protection: Protection) -> Option<Estimate> {
        Estimate::of(self.added_in_each_home(protection).collect())
    }

    pub(crate) fn most_error_added(&self, protection: Protection) -> Option<f64> {
        self.added_in_each_home(protection).reduce(f64::max)
    }

    /// What the fault adds to the error with no guard.
    pub(crate) fn harm(&self) -> Option<Estimate> {
        Estimate::of(self.faulty().map(|(faulty, sound)| faulty.none - sound.none).collect())
    }

    /// The share of the harm that a guard removed. What it would have gained without the fault too does not count.
    pub(crate) fn harm_removed(&self, protection: Protection) -> Option<Estimate> {
        self.share_of_the_harm(self.removed_in_each_home(protection))
    }

    /// The guard's share minus the naive guard's, paired by home.
    pub(crate) fn lead_over_naive(&self) -> Option<Estimate> {
        let both =
            self.removed_in_each_home(Protection::Guard).zip(self.removed_in_each_home(Protection::Naive));
        self.share_of_the_harm(both.map(|(own, naive)| own - naive))
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.homes += other.homes;
        self.true_gaps += other.true_gaps;
        self.warnings.add_all(other.warnings);
        self.rollbacks.add_all(other.rollbacks);
        self.naive_rollbacks.add_all(other.naive_rollbacks);
        self.errors.extend(other.errors);
        self.feedbacks_to_rescue.extend(other.feedbacks_to_rescue);
        self.days_to_alert.extend(other.days_to_alert);
        for (kind, count) in other.warning_kinds {
            *self.warning_kinds.entry(kind).or_default() += count;
        }
        for (why, count) in other.diagnoses {
            *self.diagnoses.entry(why).or_default() += count;
        }
        self.graded.absorb(other.graded);
    }

    fn added_in_each_home(&self, protection: Protection) -> impl Iterator<Item = f64> {
        self.errors.iter().map(move |(errors, _)| errors.under(protection) - errors.none)
    }

    fn faulty(&self) -> impl Iterator<Item = (HomeErrors, HomeErrors)> {
        self.errors.iter().filter_map(|&(faulty, sound)| Some((faulty, sound?)))
    }

    fn removed_in_each_home(&self, protection: Protection) -> impl Iterator<Item = f64> {
        let gain = move |errors: HomeErrors| errors.none - errors.under(protection);
        let gains_anyway = self.faulty().map(|(_, sound)| gain(sound)).sum::<f64>() > 0.0;
        self.faulty().map(move |(faulty, sound)| gain(faulty) - if gains_anyway { gain(sound) } else { 0.0 })
    }

    /// The sum of `parts`, one for each home, over that of the harm. Its interval is by the delta method.
    /// Nothing, unless the fault is shown to do harm.
    fn share_of_the_harm(&self, parts: impl Iterator<Item = f64>) -> Option<Estimate> {
        // With under five homes the interval is too wide to show any.
        let is_shown = |harm: &Estimate| harm.value > harm.margin.filter(|_| self.homes >= 5).unwrap_or(0.0);
        let harm = self.harm().filter(is_shown)?.value;
        let parts: Vec<f64> = parts.collect();
        let value = parts.iter().sum::<f64>() / parts.len() as f64 / harm;
        let residual = |(part, (faulty, sound)): (&f64, (HomeErrors, HomeErrors))| {
            (part - value * (faulty.none - sound.none)) / harm
        };
        Some(Estimate {
            value,
            margin: parts.iter().zip(self.faulty()).map(residual).collect::<Mean>().margin(),
        })
    }
}

impl Diagnoses {
    pub(super) fn add(&mut self, warning: Option<&AlertHistory>, right: Diagnosis) {
        let Some(AlertHistory { first, last }) = warning else { return self.no_warning += 1 };
        self.at_first.add(first.diagnosis, right);
        self.in_the_end.add(last.diagnosis, right);
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        self.no_warning += other.no_warning;
        self.at_first.absorb(other.at_first);
        self.in_the_end.absorb(other.in_the_end);
    }
}

impl Grades {
    pub(crate) fn all(self) -> u64 {
        self.right + self.wrong + self.inconclusive
    }

    fn add(&mut self, given: Diagnosis, right: Diagnosis) {
        match given {
            _ if given == right => self.right += 1,
            Diagnosis::Inconclusive => self.inconclusive += 1,
            _ => self.wrong += 1,
        }
    }

    fn absorb(&mut self, other: Self) {
        self.right += other.right;
        self.wrong += other.wrong;
        self.inconclusive += other.inconclusive;
    }
}

impl Estimate {
    pub(crate) fn of(mean: Mean) -> Option<Self> {
        Some(Self { value: mean.get()?, margin: mean.margin() })
    }
}

/// The share of `delays` that ended at all, and their median, with those that never did counted as longest.
pub(crate) fn share_and_median(delays: &[Option<u32>]) -> (Option<f64>, Option<u32>) {
    let mut ended: Vec<u32> = delays.iter().flatten().copied().collect();
    ended.sort_unstable();
    (
        (!delays.is_empty()).then(|| ended.len() as f64 / delays.len() as f64),
        ended.get(delays.len() / 2).copied(),
    )
}
