//! Homes' results, folded in the order of their numbers. Any grouping of the homes gives the same totals.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Latencies;
use super::history::History;
use super::incident::Incidents;
use crate::engine::{Event, ExpectationResult, Losses, Tally};
use crate::format::Account;
use crate::logs::Household;
use crate::stats::Mean;

/// The homes after the first add their events to the story until it is this long.
const MAX_JOINT_STORY: usize = 500;

/// All that a checkpoint holds of a run, and that shards are merged by.
#[derive(Clone, Debug, Default)]
pub(crate) struct Totals {
    pub(crate) homes: u64,
    pub(crate) tally: Tally,
    pub(crate) digest: u64,
    /// The first events, with each alert once, as it last stood.
    pub(crate) story: Vec<Event>,
    pub(crate) outcomes: Vec<ExpectationResult>,
    pub(crate) losses: Losses,
    /// Of the first home's warnings, by their ids.
    pub(crate) losses_by_warning: BTreeMap<u64, Losses>,
    pub(crate) worst_homes: WorstHomes,
    /// How many homes had each hundredth of quality, or of acceptance where only that is known.
    pub(crate) spread: BTreeMap<u8, u64>,
    pub(crate) incidents: Incidents,
    pub(crate) history: History,
    pub(crate) replayed: Option<Replayed>,
    /// These depend on the machine, and stay out of the digest.
    pub(crate) memory_growth: Option<String>,
    pub(crate) latency: Latencies,
    pub(crate) elapsed: Duration,
}

/// The worst first.
#[derive(Clone, Debug, Default)]
pub(crate) struct WorstHomes(pub(crate) Vec<RankedHome>);

#[derive(Clone, Debug)]
pub(crate) struct RankedHome {
    pub(crate) home: u64,
    pub(crate) home_name: Option<String>,
    /// Its quality, or the least that this can be.
    pub(crate) jaccard: f64,
    /// Only if its quality is not known. It is then ranked by this.
    pub(crate) acceptance: Option<f64>,
}

/// What a replay's totals have that a simulation's have not.
#[derive(Clone, Debug)]
pub(crate) struct Replayed {
    pub(crate) account: Account,
    pub(crate) baselines: Vec<Baseline>,
    /// Where the log says who or what made each change.
    pub(crate) household: Option<Household>,
    /// What the monitors made of the automations, if their acts were replayed apart.
    pub(crate) automation_events: Vec<Event>,
    /// The flags that said how to read it.
    pub(crate) arguments: Vec<String>,
}

impl Replayed {
    pub(crate) fn of(account: Account, arguments: Vec<String>) -> Self {
        Self { account, baselines: Vec::new(), household: None, automation_events: Vec::new(), arguments }
    }
}

/// A simple learner that ran beside the user's.
#[derive(Clone, Debug)]
pub(crate) struct Baseline {
    pub(crate) learner: String,
    pub(crate) jaccard: Mean,
    /// Its score minus that of the user's learner, period by period.
    pub(crate) difference: Mean,
}

impl Totals {
    /// Adds the homes that come next.
    pub(crate) fn absorb(&mut self, mut later: Self) {
        if self.homes == 0 {
            self.story.append(&mut later.story);
            self.losses_by_warning = later.losses_by_warning;
        }
        self.homes += later.homes;
        self.losses.absorb(&later.losses);
        self.tally.absorb(&later.tally);
        self.digest = self.digest.wrapping_add(later.digest);
        self.story.extend(later.story.into_iter().take(MAX_JOINT_STORY.saturating_sub(self.story.len())));
        if self.outcomes.is_empty() {
            self.outcomes = later.outcomes;
        } else {
            for (all, more) in self.outcomes.iter_mut().zip(later.outcomes) {
                all.absorb(&more);
            }
        }
        for entry in later.worst_homes.0 {
            self.worst_homes.add(entry);
        }
        for (hundredth, homes) in later.spread {
            *self.spread.entry(hundredth).or_default() += homes;
        }
        self.incidents.absorb(later.incidents);
        self.history.absorb(later.history);
        self.memory_growth = self.memory_growth.take().or(later.memory_growth);
        self.latency.take_from(&mut later.latency);
        self.elapsed += later.elapsed;
    }

    /// To the totals of one home.
    pub(super) fn add_losses(&mut self, whole: Losses, by_warning: BTreeMap<u64, Losses>) {
        for incident in &mut self.incidents.gravest {
            incident.losses = by_warning.get(&incident.alert.id).cloned().unwrap_or_default();
        }
        (self.losses, self.losses_by_warning) = (whole, by_warning);
    }

    /// The totals of home `id` alone, as far as its tally and its events give them.
    pub(super) fn of_home(id: u64, name: Option<String>, tally: Tally, events: &[Event], days: u32) -> Self {
        let mut totals = Self { homes: 1, ..Self::default() };
        totals.incidents = Incidents::of(events, days, tally.cycles, tally.unplanted_failure.as_ref());
        totals.worst_homes.consider(id, name, &tally);
        totals.spread.extend(
            tally.quality().or(tally.acceptance()).map(|quality| (((100.0 * quality) as u8).min(99), 1)),
        );
        Self { tally: tally.without_gauges(), ..totals }
    }
}

impl RankedHome {
    pub(crate) fn score(&self) -> f64 {
        self.acceptance.unwrap_or(self.jaccard)
    }
}

impl WorstHomes {
    const KEPT: usize = 5;

    pub(crate) fn remove(&mut self, home: u64) {
        self.0.retain(|it| it.home != home);
    }

    /// It takes the place of the home's earlier score.
    pub(crate) fn consider(&mut self, home: u64, home_name: Option<String>, tally: &Tally) {
        self.remove(home);
        if let Some(jaccard) = tally.quality().or(tally.quality_bounds().map(|[least, _]| least)) {
            let acceptance = tally.acceptance().filter(|_| tally.has_only_acceptance());
            self.add(RankedHome { home, home_name, jaccard, acceptance });
        }
    }

    fn add(&mut self, entry: RankedHome) {
        let place = self.0.partition_point(|it| (it.score(), it.home) < (entry.score(), entry.home));
        self.0.insert(place, entry);
        self.0.truncate(Self::KEPT);
    }
}
