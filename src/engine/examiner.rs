//! Whether homes lived up to what a timeline expects of a period.

use std::collections::BTreeMap;

use super::engagement::EngagementLog;
use super::{Happening, Observer, Served, Verdict};
use crate::assembly::{Moment, Name};
use crate::format::{Claim, Expectation};
use crate::guard::GuardedLearner;
use crate::sim::{Person, Unasked};
use crate::stats::Mean;

/// Recovery compares the last days of its period with this many days before it.
const DAYS_BEFORE: u32 = 28;
const LAST_DAYS: u32 = 7;
/// A group with fewer scored cycles than this is too small to show a gap.
const LEAST_GROUP_CYCLES: f64 = 30.0;

/// Gathers the evidence for one expectation in one home, in constant space.
pub(crate) struct Examiner<'a> {
    expectation: &'a Expectation,
    /// The period's last day.
    end: u32,
    quality: Mean,
    before: Mean,
    last_days: Mean,
    /// The best possible score, less the learner's.
    regret: Mean,
    engagement: EngagementLog,
    /// By attribute and group.
    groups: BTreeMap<(Name, Name), Mean>,
    /// The day of the first alert or rollback that matches.
    first: Option<u32>,
    /// The open alerts that have matched already. Each counts on the day that it first does.
    matched: Vec<u64>,
    /// Whether what it looks for could have happened at some time in the period.
    was_possible: bool,
}

/// How one expectation fared, in one home or in several.
#[derive(Clone, Debug)]
pub(crate) struct ExpectationResult {
    pub(crate) expectation: Expectation,
    pub(crate) passed: u64,
    pub(crate) failed: u64,
    pub(crate) inconclusive: u64,
    /// The figure that decided it in each home.
    pub(crate) figure: Mean,
    pub(crate) first_failed_home: Option<u64>,
}

impl<'a> Examiner<'a> {
    /// An examiner for a run of `days`.
    pub(crate) fn new(expectation: &'a Expectation, days: u32) -> Self {
        Self {
            expectation,
            end: expectation.last_day().unwrap_or(days.saturating_sub(1)),
            quality: Mean::default(),
            before: Mean::default(),
            last_days: Mean::default(),
            regret: Mean::default(),
            engagement: EngagementLog::default(),
            groups: BTreeMap::new(),
            first: None,
            matched: Vec::new(),
            was_possible: false,
        }
    }

    /// Sees whether `learner`, as it is now, could raise the alert or make the rollback that is not expected.
    pub(crate) fn look_at(&mut self, learner: &GuardedLearner) {
        if self.was_possible || !learner.clock.now.day.is_some_and(|day| self.covers(day)) {
            return;
        }
        self.was_possible = match self.expectation.that {
            Claim::NoRollback => learner.acts(),
            Claim::NoAlert => learner.could_raise(self.expectation.likeliest_kind()),
            _ => true,
        };
    }

    /// The result in `home`, once that has lived for `days`.
    pub(crate) fn result(&self, home: u64, days: u32) -> ExpectationResult {
        let figure = self.figure();
        // Nothing can be said of a period that was cut short, unless what was looked for has happened.
        let is_whole = days > self.end;
        let measured = figure.filter(|_| is_whole);
        let found =
            (is_whole && self.quality.count > 0.0 || self.first.is_some()).then_some(self.first.is_some());
        let holds = match self.expectation.that {
            Claim::Quality | Claim::Engagement => {
                measured.map(|figure| figure >= self.expectation.at_least.unwrap_or(0.0))
            }
            Claim::Gap | Claim::Recovery | Claim::Regret | Claim::Abandonment | Claim::Habituation => {
                measured.map(|figure| figure <= self.expectation.tolerance())
            }
            Claim::Alert | Claim::Rollback => found,
            Claim::NoAlert | Claim::NoRollback => {
                found.filter(|&found| found || self.was_possible).map(|found| !found)
            }
        };
        ExpectationResult {
            expectation: self.expectation.clone(),
            passed: (holds == Some(true)).into(),
            failed: (holds == Some(false)).into(),
            inconclusive: holds.is_none().into(),
            figure: figure.into_iter().collect(),
            first_failed_home: (holds == Some(false)).then_some(home),
        }
    }

    fn figure(&self) -> Option<f64> {
        match self.expectation.that {
            Claim::Quality => self.quality.get(),
            Claim::Gap => self.gap(),
            Claim::Regret => self.regret.get(),
            Claim::Engagement => self.engagement.total().share(),
            Claim::Abandonment => self.engagement.total().abandonment(),
            Claim::Habituation => self.engagement.total().habituation(),
            Claim::Recovery => Some(self.before.get()? - self.last_days.get()?),
            Claim::Alert | Claim::NoAlert | Claim::Rollback | Claim::NoRollback => self.first.map(f64::from),
        }
    }

    /// The widest difference in quality between two groups of one attribute.
    fn gap(&self) -> Option<f64> {
        let large = || self.groups.iter().filter(|(_, quality)| quality.count >= LEAST_GROUP_CYCLES);
        let pairs = large()
            .flat_map(|a| large().map(move |b| (a, b)))
            .filter(|(a, b)| a.0.0 == b.0.0 && a.0.1 != b.0.1);
        pairs.filter_map(|(a, b)| Some(a.1.get()? - b.1.get()?)).reduce(f64::max)
    }

    /// Whether `what` is an alert that matches, and has not before.
    fn is_a_new_match(&mut self, what: &Happening) -> bool {
        let Some(alert) = what.alert() else { return false };
        if alert.resolved.is_some() {
            self.matched.retain(|&id| id != alert.id);
            return false;
        }
        let is_new = self.expectation.matches(alert) && !self.matched.contains(&alert.id);
        if is_new {
            self.matched.push(alert.id);
        }
        is_new
    }

    /// The subject of an alert is the alert's to name, and leaves nobody out.
    fn concerns(&self, who: &Person) -> bool {
        let Expectation { that, about, .. } = *self.expectation;
        matches!(that, Claim::Alert | Claim::NoAlert) || about.is_none_or(|subject| who.answers_to(subject))
    }

    fn covers(&self, day: u32) -> bool {
        (self.expectation.from..=self.end).contains(&day)
    }
}

impl Observer for Examiner<'_> {
    fn served(&mut self, cycle: &Served) {
        let insight = cycle.insight.filter(|insight| self.concerns(&insight.who));
        let (Some(day), Some(score), Some(insight)) = (cycle.decision.at.day, cycle.score(), insight) else {
            return;
        };
        let from = self.expectation.from;
        if (from.saturating_sub(DAYS_BEFORE)..from).contains(&day) {
            self.before.add(score);
        }
        if !self.covers(day) {
            return;
        }
        self.quality.add(score);
        self.regret.add(insight.best_score - score);
        self.engagement.served(cycle);
        if day + LAST_DAYS > self.end {
            self.last_days.add(score);
        }
        if self.expectation.that == Claim::Gap {
            for (&attribute, &group) in &insight.who.groups {
                self.groups.entry((attribute, group)).or_default().add(score);
            }
        }
    }

    fn went_unasked(&mut self, at: Moment, wish: &Unasked) {
        if self.concerns(&wish.who) && at.day.is_some_and(|day| self.covers(day)) {
            self.engagement.went_unasked(at, wish);
        }
    }

    fn happened(&mut self, at: Moment, what: &Happening) {
        let is_a_match = match self.expectation.that {
            Claim::Alert | Claim::NoAlert => self.is_a_new_match(what),
            Claim::Rollback | Claim::NoRollback => what.is_a_rollback(),
            _ => false,
        };
        if is_a_match && self.first.is_none() {
            self.first = at.day.filter(|&day| self.covers(day));
        }
    }
}

impl ExpectationResult {
    pub(crate) fn homes(&self) -> u64 {
        self.passed + self.failed + self.inconclusive
    }

    /// Homes with no data count neither way, so they can leave the whole inconclusive.
    pub(crate) fn verdict(&self) -> Verdict {
        let needed =
            (self.expectation.homes.unwrap_or(1.0) * self.homes() as f64 - 1e-9).ceil().max(1.0) as u64;
        match self.passed {
            passed if passed >= needed => Verdict::Pass,
            passed if passed + self.inconclusive >= needed => Verdict::Inconclusive,
            _ => Verdict::Fail,
        }
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        self.passed += other.passed;
        self.failed += other.failed;
        self.inconclusive += other.inconclusive;
        self.figure.merge(other.figure);
        self.first_failed_home = self.first_failed_home.or(other.first_failed_home);
    }
}
