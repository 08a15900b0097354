//! What the metrics say at one moment, of one home or of several together.

use std::collections::BTreeMap;

use super::{Curve, Engagement, Shadow};
use crate::LearnerError;
use crate::assembly::Name;
use crate::monitor::{AlertKind, Answers, Diagnosis, Observed, Readings, Severity, bounded_entry};
use crate::stats::Mean;

#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) cycles: u64,
    /// Seconds of the homes' own time.
    pub(crate) home_seconds: u64,
    /// What was served against the truth, or else the ideal.
    pub(crate) jaccard: Mean,
    pub(crate) exact: Mean,
    /// Against the truth alone, which production never has.
    pub(crate) true_jaccard: Mean,
    pub(crate) curve: Curve,
    /// What the fixed rules would have scored in the same cycles.
    pub(crate) rules_curve: Curve,
    /// An answer that is taken back is replaced here, and counts twice in `observed`.
    pub(crate) answers: Answers,
    pub(crate) acceptance_curve: Curve,
    /// What an oracle scored in the same cycles, if they were simulated.
    pub(crate) best: Mean,
    pub(crate) best_curve: Curve,
    pub(crate) engagement: Engagement,
    /// By `attribute=group`.
    pub(crate) group_engagement: BTreeMap<Name, Engagement>,
    pub(crate) engagement_curve: Curve,
    /// By the severity at which each opened.
    pub(crate) alerts: BTreeMap<(AlertKind, Severity), u64>,
    /// Of the alerts that have resolved, and at the end of a run of all.
    pub(crate) diagnoses: BTreeMap<Diagnosis, u64>,
    pub(crate) rollbacks: u64,
    pub(crate) snapshots: u64,
    pub(crate) restarts: u64,
    /// Cycles served by the fixed rules.
    pub(crate) fallback_cycles: u64,
    /// Cycles served by a snapshot that was on trial or pinned.
    pub(crate) trial_cycles: u64,
    pub(crate) blocked_links: u64,
    /// Links that were served although a limit forbids them.
    pub(crate) forbidden_links: u64,
    /// Answers that matched no waiting cycle when they came.
    pub(crate) stray_answers: u64,
    /// Those among them whose cycle came after all.
    pub(crate) early_answers: u64,
    /// Every failure, invalid proposals and planted ones included.
    pub(crate) learner_failures: u64,
    pub(crate) invalid_proposals: u64,
    /// The first failure that no script planted.
    pub(crate) unplanted_failure: Option<String>,
    pub(crate) timed_out: bool,
    /// Homes that ended early, because the learner failed with no guard to restart it.
    pub(crate) homes_lost: u64,
    pub(crate) observed: Observed,
    pub(crate) shadow: Shadow,
    pub(crate) gauges: Gauges,
}

/// What holds for now. Unlike a count, it says nothing once a home has ended.
#[derive(Clone, Debug, Default)]
pub(crate) struct Gauges {
    pub(crate) readings: Readings,
    pub(crate) open_alerts: BTreeMap<(AlertKind, Severity, Diagnosis), u64>,
    /// The largest of the latest snapshots.
    pub(crate) model_bytes: Option<usize>,
    /// Cycles that wait for late feedback.
    pub(crate) waiting: u64,
}

impl Tally {
    /// The counts alone, as they stand for a home that has ended.
    pub(crate) fn without_gauges(self) -> Self {
        Self { gauges: Gauges::default(), ..self }
    }

    /// With only the gauges that are sums, which [`Tally::take_away`] can undo as it cannot undo a maximum.
    pub(crate) fn without_maxima(self) -> Self {
        let Gauges { readings, open_alerts, waiting, .. } = self.gauges;
        let readings = Readings { recent: readings.recent, ..Readings::default() };
        Self { gauges: Gauges { readings, open_alerts, waiting, model_bytes: None }, ..self }
    }

    /// The answers that nothing came of.
    pub(crate) fn unused_answers(&self) -> u64 {
        self.stray_answers.saturating_sub(self.early_answers)
    }

    /// As a point in a history, which is a curve itself.
    pub(crate) fn without_curves(self) -> Self {
        let none = Curve::default;
        Self {
            curve: none(),
            rules_curve: none(),
            acceptance_curve: none(),
            best_curve: none(),
            engagement_curve: none(),
            ..self
        }
    }

    /// Fails if a learner has, in a way that no script planted.
    pub(crate) fn check_learner(&self) -> Result<(), LearnerError> {
        self.unplanted_failure.as_ref().map_or(Ok(()), |failure| Err(LearnerError::new(failure)))
    }

    /// Whether neither a truth nor the answers give a Jaccard similarity, so that only acceptance is known.
    pub(crate) fn has_only_acceptance(&self) -> bool {
        self.answers.acceptance_leads(self.jaccard)
    }

    /// Whether acceptance is the first figure to show. With a truth, it is what production would have to go by.
    pub(crate) fn acceptance_leads(&self) -> bool {
        self.has_only_acceptance() || self.true_jaccard.count > 0.0 && self.observed.acceptance_leads()
    }

    /// Whether the learner is a candidate that differs from production, so that acceptance is not its own.
    pub(crate) fn is_answered_for_production(&self) -> bool {
        self.shadow.cycles() > self.shadow.same
    }

    /// There is none if some homes were graded by the first release, which had no oracle.
    pub(crate) fn best_possible(&self) -> Option<f64> {
        self.best.get().filter(|_| self.best.count >= self.true_jaccard.count)
    }

    /// Whether the fixed rules were scored on the learner's cycles. The first release did not score them.
    pub(crate) fn has_a_baseline(&self) -> bool {
        let [own, rules] =
            [&self.curve, &self.rules_curve].map(|it| it.steps.iter().map(|it| it.count).sum::<f64>());
        rules >= 0.99 * own
    }

    /// The mean Jaccard similarity, unless too many answers gave none.
    pub(crate) fn quality(&self) -> Option<f64> {
        self.answers.quality(self.jaccard)
    }

    pub(crate) fn quality_bounds(&self) -> Option<[f64; 2]> {
        self.answers.quality_bounds(self.jaccard)
    }

    /// The share of scored cycles that were exactly right, unless too many answers gave no score.
    pub(crate) fn exactness(&self) -> Option<f64> {
        self.quality().and(self.exact.get())
    }

    /// The mean reward of the cycles that have one.
    pub(crate) fn acceptance(&self) -> Option<f64> {
        self.answers.rewards.get()
    }

    pub(crate) fn alert_count(&self, least: Severity) -> u64 {
        self.alerts.iter().filter(|&(&(_, severity), _)| severity >= least).map(|(_, count)| count).sum()
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        self.cycles += other.cycles;
        self.home_seconds += other.home_seconds;
        self.jaccard.merge(other.jaccard);
        self.exact.merge(other.exact);
        self.true_jaccard.merge(other.true_jaccard);
        self.curve.absorb(other.curve.clone());
        self.rules_curve.absorb(other.rules_curve.clone());
        self.answers.merge(other.answers);
        self.acceptance_curve.absorb(other.acceptance_curve.clone());
        self.best.merge(other.best);
        self.best_curve.absorb(other.best_curve.clone());
        self.engagement.absorb(other.engagement);
        for (&group, &more) in &other.group_engagement {
            bounded_entry(&mut self.group_engagement, group).absorb(more);
        }
        self.engagement_curve.absorb(other.engagement_curve.clone());
        for (&key, count) in &other.alerts {
            *self.alerts.entry(key).or_default() += count;
        }
        for (&key, count) in &other.diagnoses {
            *self.diagnoses.entry(key).or_default() += count;
        }
        self.rollbacks += other.rollbacks;
        self.snapshots += other.snapshots;
        self.restarts += other.restarts;
        self.fallback_cycles += other.fallback_cycles;
        self.trial_cycles += other.trial_cycles;
        self.blocked_links += other.blocked_links;
        self.forbidden_links += other.forbidden_links;
        self.stray_answers += other.stray_answers;
        self.early_answers += other.early_answers;
        self.learner_failures += other.learner_failures;
        self.invalid_proposals += other.invalid_proposals;
        self.unplanted_failure = self.unplanted_failure.take().or_else(|| other.unplanted_failure.clone());
        self.homes_lost += other.homes_lost;
        self.timed_out |= other.timed_out;
        self.observed.absorb(&other.observed);
        self.shadow.absorb(&other.shadow);
        self.gauges.absorb(&other.gauges);
    }

    /// Undoes [`Tally::absorb`] for a live home that has moved on. What only a simulation counts is left.
    pub(crate) fn take_away(&mut self, other: &Self) {
        for (all, less) in [
            (&mut self.cycles, other.cycles),
            (&mut self.home_seconds, other.home_seconds),
            (&mut self.rollbacks, other.rollbacks),
            (&mut self.snapshots, other.snapshots),
            (&mut self.restarts, other.restarts),
            (&mut self.fallback_cycles, other.fallback_cycles),
            (&mut self.trial_cycles, other.trial_cycles),
            (&mut self.blocked_links, other.blocked_links),
            (&mut self.forbidden_links, other.forbidden_links),
            (&mut self.stray_answers, other.stray_answers),
            (&mut self.early_answers, other.early_answers),
            (&mut self.learner_failures, other.learner_failures),
            (&mut self.invalid_proposals, other.invalid_proposals),
            (&mut self.gauges.waiting, other.gauges.waiting),
        ] {
            *all = all.saturating_sub(less);
        }
        self.jaccard.take_away(other.jaccard);
        self.exact.take_away(other.exact);
        self.true_jaccard.take_away(other.true_jaccard);
        self.curve.take_away(other.curve.clone());
        self.rules_curve.take_away(other.rules_curve.clone());
        self.answers.merge(other.answers.weighted(-1.0));
        self.acceptance_curve.take_away(other.acceptance_curve.clone());
        take_counts_away(&mut self.alerts, &other.alerts);
        take_counts_away(&mut self.diagnoses, &other.diagnoses);
        take_counts_away(&mut self.gauges.open_alerts, &other.gauges.open_alerts);
        self.observed.take_away(&other.observed);
        self.shadow.take_away(&other.shadow);
        for (&measure, &less) in &other.gauges.readings.recent {
            self.gauges.readings.recent.entry(measure).or_default().take_away(less);
        }
    }
}

impl Gauges {
    fn absorb(&mut self, other: &Self) {
        self.readings.absorb(&other.readings);
        for (&key, count) in &other.open_alerts {
            *self.open_alerts.entry(key).or_default() += count;
        }
        self.model_bytes = self.model_bytes.max(other.model_bytes);
        self.waiting += other.waiting;
    }
}

fn take_counts_away<K: Ord>(all: &mut BTreeMap<K, u64>, less: &BTreeMap<K, u64>) {
    all.retain(|key, count| {
        *count = count.saturating_sub(less.get(key).copied().unwrap_or(0));
        *count > 0
    });
}
