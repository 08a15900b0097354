//! Running totals of what the monitors saw. They only grow, and homes' totals add up.

use std::collections::{BTreeMap, BTreeSet};

use super::Answers;
use super::policy::BiasPolicy;
use crate::assembly::{Assembly, Name};
use crate::stats::{Mean, exact_sums};

/// The most fields, groups or kinds that are counted apart. The rest count as `other`.
const MAX_LABELS: usize = 32;

#[derive(Clone, Debug, Default)]
pub(crate) struct Observed {
    /// By [`Feedback::index`](crate::assembly::Feedback::index).
    pub(crate) feedback: [u64; 4],
    /// Similarity of what was served to what the feedback asked for, where it did.
    pub(crate) jaccard: Mean,
    pub(crate) answers: Answers,
    pub(crate) links: LinkCounts,
    /// Stated confidence and how often it came true, in tenths of confidence.
    pub(crate) calibration: [(Mean, Mean); 10],
    /// Whether a situation that was once got right is got wrong after a week unseen.
    pub(crate) forgetting: Mean,
    /// How long each drop in quality lasted.
    pub(crate) recovery_feedbacks: Mean,
    pub(crate) fields: BTreeMap<Name, FieldCounts>,
    /// By `attribute=group`.
    pub(crate) groups: BTreeMap<Name, GroupCounts>,
    /// Links to each kind of provider.
    pub(crate) kinds: BTreeMap<Name, LinkCounts>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct LinkCounts {
    pub(crate) proposed: f64,
    pub(crate) wanted: f64,
    pub(crate) both: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FieldCounts {
    pub(crate) values: u64,
    pub(crate) missing: u64,
    pub(crate) never_seen: u64,
    pub(crate) out_of_range: u64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct GroupCounts {
    pub(crate) jaccard: Mean,
    pub(crate) answers: Answers,
    /// Rejections too.
    pub(crate) corrections: f64,
    pub(crate) kinds: BTreeMap<Name, LinkCounts>,
}

/// The entry for `label`, or the one for `other` once the map is full.
pub(crate) fn bounded_entry<T: Default>(map: &mut BTreeMap<Name, T>, label: Name) -> &mut T {
    let has_room = map.len() < MAX_LABELS || map.contains_key(&label);
    map.entry(if has_room { label } else { Name::new("other") }).or_default()
}

/// What a group is called in results and metrics.
pub(crate) fn group_label(attribute: Name, group: Name) -> Name {
    Name::joined(&format!("{attribute}={group}"))
}

impl Observed {
    pub(crate) fn absorb(&mut self, other: &Self) {
        for (all, more) in self.feedback.iter_mut().zip(other.feedback) {
            *all += more;
        }
        self.jaccard.merge(other.jaccard);
        self.answers.merge(other.answers);
        self.links.merge(other.links);
        for (all, more) in self.calibration.iter_mut().zip(other.calibration) {
            all.0.merge(more.0);
            all.1.merge(more.1);
        }
        self.forgetting.merge(other.forgetting);
        self.recovery_feedbacks.merge(other.recovery_feedbacks);
        for (&name, &more) in &other.fields {
            bounded_entry(&mut self.fields, name).absorb(more);
        }
        for (&name, more) in &other.groups {
            bounded_entry(&mut self.groups, name).absorb(more);
        }
        for (&name, &more) in &other.kinds {
            bounded_entry(&mut self.kinds, name).merge(more);
        }
    }

    /// Undoes [`Observed::absorb`].
    pub(crate) fn take_away(&mut self, other: &Self) {
        for (all, less) in self.feedback.iter_mut().zip(other.feedback) {
            *all = all.saturating_sub(less);
        }
        self.jaccard.take_away(other.jaccard);
        self.answers.merge(other.answers.weighted(-1.0));
        self.links.take_away(other.links);
        for (all, less) in self.calibration.iter_mut().zip(other.calibration) {
            all.0.take_away(less.0);
            all.1.take_away(less.1);
        }
        self.forgetting.take_away(other.forgetting);
        self.recovery_feedbacks.take_away(other.recovery_feedbacks);
        for (&name, &less) in &other.fields {
            bounded_entry(&mut self.fields, name).take_away(less);
        }
        for (&name, less) in &other.groups {
            bounded_entry(&mut self.groups, name).take_away(less);
        }
        for (&name, &less) in &other.kinds {
            bounded_entry(&mut self.kinds, name).take_away(less);
        }
    }

    /// Each field, group and kind, with whether anything is counted under it.
    pub(crate) fn list_labels(&self) -> impl Iterator<Item = (Name, bool)> {
        const MAX_ROUNDING_ERROR: f64 = 1e-6;
        let fields = self.fields.iter().map(|(&name, it)| (name, (it.values + it.missing) as f64));
        let groups =
            self.groups.iter().map(|(&name, it)| (name, it.jaccard.count + it.answers.rewards.count));
        let kinds = self.kinds.iter().chain(self.groups.values().flat_map(|it| &it.kinds));
        let kinds = kinds.map(|(&name, it)| (name, it.proposed + it.wanted));
        fields.chain(groups).chain(kinds).map(|(name, count)| (name, count > MAX_ROUNDING_ERROR))
    }

    pub(crate) fn remove_labels(&mut self, labels: &BTreeSet<Name>) {
        self.fields.retain(|name, _| !labels.contains(name));
        self.groups.retain(|name, _| !labels.contains(name));
        for kinds in self.groups.values_mut().map(|it| &mut it.kinds).chain([&mut self.kinds]) {
            kinds.retain(|name, _| !labels.contains(name));
        }
    }

    /// Whether the feedback says too seldom what was wanted to give a Jaccard similarity.
    pub(crate) fn acceptance_leads(&self) -> bool {
        self.answers.acceptance_leads(self.jaccard)
    }

    /// The feedback to judge by, with silence counted as far as it means consent.
    pub(crate) fn judged(&self) -> f64 {
        self.jaccard.count + self.answers.unscored.count
    }

    /// The expected calibration error: how far stated confidence is from the share that came true.
    pub(crate) fn calibration_error(&self) -> Option<f64> {
        calibration_error(&self.calibration)
    }
}

pub(super) fn calibration_error(bins: &[(Mean, Mean)]) -> Option<f64> {
    let count: f64 = bins.iter().map(|(stated, _)| stated.count).sum();
    (count > 0.0)
        .then(|| bins.iter().map(|(stated, right)| (stated.sum - right.sum).abs()).sum::<f64>() / count)
}

impl LinkCounts {
    pub(crate) fn of(proposed: &Assembly, wanted: &Assembly, weight: f64) -> Self {
        let count = |links: usize| weight * links as f64;
        let both = count(proposed.shared_with(wanted));
        Self { proposed: count(proposed.links().len()), wanted: count(wanted.links().len()), both }
    }

    pub(crate) fn add_all(&mut self, other: Self) {
        self.proposed += other.proposed;
        self.wanted += other.wanted;
        self.both += other.both;
    }

    pub(crate) fn merge(&mut self, other: Self) {
        [self.proposed, self.wanted, self.both] =
            exact_sums([self.proposed, self.wanted, self.both], [other.proposed, other.wanted, other.both]);
    }

    fn take_away(&mut self, mut other: Self) {
        other.fade(-1.0);
        self.merge(other);
    }

    pub(crate) fn fade(&mut self, keep: f64) {
        *self = Self { proposed: self.proposed * keep, wanted: self.wanted * keep, both: self.both * keep };
    }

    pub(crate) fn precision(self) -> Option<f64> {
        (self.proposed > 0.0).then(|| self.both / self.proposed)
    }

    pub(crate) fn recall(self) -> Option<f64> {
        (self.wanted > 0.0).then(|| self.both / self.wanted)
    }

    pub(crate) fn f1(self) -> Option<f64> {
        (self.proposed + self.wanted > 0.0).then(|| 2.0 * self.both / (self.proposed + self.wanted))
    }
}

impl FieldCounts {
    pub(super) fn absorb(&mut self, other: Self) {
        self.values += other.values;
        self.missing += other.missing;
        self.never_seen += other.never_seen;
        self.out_of_range += other.out_of_range;
    }

    fn take_away(&mut self, other: Self) {
        self.values = self.values.saturating_sub(other.values);
        self.missing = self.missing.saturating_sub(other.missing);
        self.never_seen = self.never_seen.saturating_sub(other.never_seen);
        self.out_of_range = self.out_of_range.saturating_sub(other.out_of_range);
    }
}

impl GroupCounts {
    /// Its acceptance or else its quality. Nothing, if there has been too little feedback to put a figure on.
    pub(crate) fn score(&self, by_acceptance: bool) -> Option<Mean> {
        let mean = if by_acceptance { self.answers.rewards } else { self.jaccard };
        Some(mean).filter(|it| it.count >= BiasPolicy::default().least_feedbacks)
    }

    /// The feedback to judge by, with silence counted as far as it means consent.
    pub(crate) fn judged(&self) -> f64 {
        self.jaccard.count + self.answers.unscored.count
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.jaccard.merge(other.jaccard);
        self.answers.merge(other.answers);
        self.corrections += other.corrections;
        for (&kind, &more) in &other.kinds {
            bounded_entry(&mut self.kinds, kind).merge(more);
        }
    }

    fn take_away(&mut self, other: &Self) {
        self.jaccard.take_away(other.jaccard);
        self.answers.merge(other.answers.weighted(-1.0));
        self.corrections -= other.corrections;
        for (&kind, &less) in &other.kinds {
            bounded_entry(&mut self.kinds, kind).take_away(less);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_evidence_is_nothing_rather_than_zero() {
        assert_eq!(Mean::default().get(), None);
        assert_eq!(LinkCounts::default().f1(), None);
        assert_eq!(Observed::default().calibration_error(), None);
    }
}
