//! Who used the home, and how each automation fared with them.

use std::collections::BTreeMap;
use std::time::Duration;

use super::acts::{Act, Override};
use crate::assembly::{Name, Time};
use crate::stats::Trend;

#[derive(Clone, Debug)]
pub(crate) struct Household {
    /// Each person's uses. `None` is whoever was at the device.
    pub(crate) uses: BTreeMap<Option<Name>, u64>,
    /// How soon an act had to be undone for that to count.
    pub(crate) window: Duration,
    pub(crate) automations: BTreeMap<Name, AutomationRecord>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct AutomationRecord {
    /// By [`Time::day`].
    pub(crate) days: BTreeMap<i64, ActCounts>,
    /// By the hour of the home's day.
    pub(crate) hours: [ActCounts; 24],
    pub(crate) how: BTreeMap<Override, u64>,
    /// Each person's overrides. `None` is whoever was at the device.
    pub(crate) by: BTreeMap<Option<Name>, u64>,
    pub(crate) last_overridden: Option<Time>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ActCounts {
    pub(crate) acts: u64,
    pub(crate) overridden: u64,
}

impl Household {
    pub(super) fn new(window: Duration) -> Self {
        Self { uses: BTreeMap::new(), window, automations: BTreeMap::new() }
    }

    pub(super) fn count(&mut self, act: &Act) {
        let (record, time) = (self.automations.entry(act.automation).or_default(), act.first.when.time);
        let counts = ActCounts { acts: 1, overridden: act.overridden().is_some().into() };
        record.days.entry(time.day()).or_default().add(counts);
        record.hours[time.hour() as usize].add(counts);
        if let Some(how) = act.overridden() {
            *record.how.entry(how).or_default() += 1;
            *record.by.entry(act.overridden_by).or_default() += 1;
            record.last_overridden = Some(time);
        }
    }

    /// All the automations as one.
    pub(crate) fn together(&self) -> AutomationRecord {
        let mut all = AutomationRecord::default();
        for record in self.automations.values() {
            for (&day, &counts) in &record.days {
                all.days.entry(day).or_default().add(counts);
            }
            for (sum, &counts) in all.hours.iter_mut().zip(&record.hours) {
                sum.add(counts);
            }
            for (&how, count) in &record.how {
                *all.how.entry(how).or_default() += count;
            }
            for (&who, count) in &record.by {
                *all.by.entry(who).or_default() += count;
            }
            all.last_overridden =
                all.last_overridden.into_iter().chain(record.last_overridden).max_by_key(|it| it.unix());
        }
        all
    }
}

impl AutomationRecord {
    pub(crate) fn total(&self) -> ActCounts {
        ActCounts::sum(&self.hours)
    }

    /// In the earlier half of the days on which it acted, and in the later.
    pub(crate) fn halves(&self) -> [ActCounts; 2] {
        let half = self.days.len() / 2;
        [ActCounts::sum(self.days.values().take(half)), ActCounts::sum(self.days.values().skip(half))]
    }

    /// Of the share that is overridden. It goes by days, since one evening's quarrel with a light is one event.
    pub(crate) fn trend(&self) -> Option<Trend> {
        Trend::of(&self.days.values().filter_map(|day| day.share()).collect::<Vec<_>>())
    }
}

impl ActCounts {
    pub(crate) fn sum<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        for &counts in all {
            sum.add(counts);
        }
        sum
    }

    pub(crate) fn share(self) -> Option<f64> {
        (self.acts > 0).then(|| self.overridden as f64 / self.acts as f64)
    }

    fn add(&mut self, other: Self) {
        self.acts += other.acts;
        self.overridden += other.overridden;
    }
}
