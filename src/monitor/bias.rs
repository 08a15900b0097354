//! Whom the learner serves badly: declared groups, undeclared slices, and kinds of device.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::hotspots::{Hotspot, Hotspots, Sample};
use super::policy::{BiasPolicy, MonitorPolicy};
use super::slices::{Gap, Slices, WINDOW_DAYS, Worst};
use super::voice::{Favourites, Voice};
use super::{
    AlertKind, Answers, Diagnosis, Finding, GroupCounts, Judgement, LinkCounts, MAX_RESIDENTS, Observed,
    Severity, bounded_entry,
};
use crate::assembly::{Assembly, Feedback, Groups, Name, Value};
use crate::stats::Mean;

static RESIDENT_FIELD: LazyLock<Name> = LazyLock::new(|| Name::new(Hotspot::RESIDENT));
static UNKNOWN_KIND: LazyLock<Name> = LazyLock::new(|| Name::new("unknown"));

#[derive(Default)]
pub(crate) struct Bias {
    pub(crate) days: usize,
    pub(crate) residents: IndexMap<Option<Name>, ResidentCounts, FxBuildHasher>,
    /// Declared groups, by attribute and group.
    pub(crate) groups: Slices,
    /// Residents and the words in the context, by field and value.
    pub(crate) slices: Slices,
    /// Links to each kind of provider, fading over about a month.
    pub(crate) kinds: BTreeMap<Name, LinkCounts>,
    pub(crate) gaps: Vec<Gap>,
    pub(crate) skewed: Option<Name>,
    pub(crate) favourites: Favourites,
}

#[derive(Default)]
pub(crate) struct ResidentCounts {
    pub(crate) groups: Groups,
    /// Since the last flush.
    pub(crate) counts: GroupCounts,
    pub(crate) voice: Voice,
}

impl Bias {
    pub(super) fn declare(&mut self, user: Name, groups: Option<Groups>, observed: &mut Observed) {
        let (is_known, is_full) =
            (self.residents.contains_key(&Some(user)), self.residents.len() >= MAX_RESIDENTS);
        // What has been counted belongs to the groups as they stood.
        if is_known || is_full {
            self.flush(observed);
        }
        match groups {
            Some(groups) => {
                // The least recently heard resident is evicted.
                if is_full && !is_known {
                    self.residents.shift_remove_index(0);
                }
                self.residents.entry(Some(user)).or_default().groups = groups;
            }
            None => drop(self.residents.shift_remove(&Some(user))),
        }
    }

    pub(super) fn hear(&mut self, judgement: &Judgement, answer: Answers, served: &Assembly) {
        let (situation, weight) = (&judgement.lesson.situation, judgement.weight);
        let voice = self.favourites.hear(judgement);
        let score = judgement.score(served);
        let loss = 1.0 - score.unwrap_or(answer.rewards.sum);
        let user = situation.user.map(|user| (*RESIDENT_FIELD, Value::Text(user)));
        for (field, value) in situation.context.iter().chain(user) {
            if let Value::Text(_) | Value::Flag(_) = value {
                self.slices.add(field, value, self.days, (weight, weight * loss), voice);
            }
        }
        // The order matters only near capacity, and keeping it costs a pass over the map.
        if self.residents.len() > MAX_RESIDENTS / 2
            && let Some(index) = self.residents.get_index_of(&situation.user)
        {
            self.residents.move_index(index, self.residents.len() - 1);
        }
        // Residents with no declared groups share one record.
        let declared = self.residents.get_index_of(&situation.user);
        let shared = || self.residents.get_index_of(&None);
        let at = declared
            .or_else(shared)
            .unwrap_or_else(|| self.residents.insert_full(None, ResidentCounts::default()).0);
        self.residents[at].voice.add_all(voice, 1.0);
        if weight == 0.0 {
            return;
        }
        let counts = &mut self.residents[at].counts;
        counts.answers.add_all(answer);
        if let Some(score) = score {
            counts.jaccard.add_weighted(score, weight);
        }
        counts.corrections += f64::from(loss > 0.0 && judgement.lesson.feedback != Feedback::Silence);
        let Some(wanted) = judgement.wanted() else { return };
        let is_right = served == wanted;
        let extra = served.links().iter().filter(|&&link| !is_right && !wanted.contains(link));
        for &link in wanted.links().iter().chain(extra) {
            let kind = situation.scene.kind_of(link.to).unwrap_or(*UNKNOWN_KIND);
            let weight_in = |it: &Assembly| if is_right || it.contains(link) { weight } else { 0.0 };
            let (proposed, wanted) = (weight_in(served), weight_in(wanted));
            bounded_entry(&mut counts.kinds, kind).add_all(LinkCounts {
                proposed,
                wanted,
                both: proposed.min(wanted),
            });
        }
    }

    pub(super) fn count_today_into(&self, observed: &mut Observed) {
        for ResidentCounts { groups, counts, .. } in
            self.residents.values().filter(|it| it.counts.judged() > 0.0)
        {
            for (attribute, group) in groups {
                bounded_entry(&mut observed.groups, super::group_label(*attribute, *group)).absorb(counts);
            }
            for (&kind, &links) in &counts.kinds {
                bounded_entry(&mut observed.kinds, kind).add_all(links);
            }
        }
    }

    /// Moves each resident's counts into those of their groups, and into `observed`.
    pub(super) fn flush(&mut self, observed: &mut Observed) {
        self.count_today_into(observed);
        for ResidentCounts { groups, counts, voice } in self.residents.values_mut() {
            let voice = std::mem::take(voice);
            let Mean { count, sum, .. } =
                [std::mem::take(&mut counts.jaccard), std::mem::take(&mut counts.answers).unscored]
                    .into_iter()
                    .sum();
            for (&attribute, &group) in groups.iter().filter(|_| count > 0.0 || voice.cycles > 0.0) {
                self.groups.add(attribute, Value::Text(group), self.days, (count, count - sum), voice);
            }
            for (&kind, links) in &mut counts.kinds {
                bounded_entry(&mut self.kinds, kind).add_all(std::mem::take(links));
            }
            counts.corrections = 0.0;
        }
    }

    pub(super) fn close_day(
        &mut self,
        hotspots: &Hotspots,
        policy: &MonitorPolicy,
        findings: &mut Vec<Finding>,
    ) {
        let groups = self.groups.compare(self.days, policy.bias.group_gap, policy);
        for worst in groups.iter().filter(|it| it.is_shown) {
            let finding = worst.finding(AlertKind::GroupGap, Severity::Warning);
            findings.push(finding.with_hotspots(self.hotspots_of_a_group(worst, hotspots)));
        }
        self.gaps = groups.into_iter().map(|worst| worst.gap).collect();
        self.days += 1;
        if self.days >= policy.bias.latent_warm_up_days {
            let slices = self.slices.compare(self.days - 1, policy.bias.latent_gap, policy);
            let shown = slices.iter().filter(|it| it.is_shown);
            findings.extend(shown.map(|worst| worst.finding(AlertKind::LatentGap, Severity::Info)));
            findings.extend(self.skew(&policy.bias));
        }
        for links in self.kinds.values_mut() {
            links.fade(1.0 - 1.0 / WINDOW_DAYS as f64);
        }
        self.groups.begin_day(self.days);
        self.slices.begin_day(self.days);
    }

    fn hotspots_of_a_group(&self, worst: &Worst, hotspots: &Hotspots) -> Vec<Hotspot> {
        let group_of =
            |sample: &Sample| self.residents.get(&sample.user)?.groups.get(&worst.gap.attribute).copied();
        hotspots
            .among(|sample| group_of(sample).map(Value::Text) == Some(worst.value), worst.loss_of_the_rest)
    }

    /// A kind of device that is proposed far more, or less, often than it is wanted.
    fn skew(&mut self, policy: &BiasPolicy) -> Option<Finding> {
        let is_skewed = |&(&kind, links): &(&Name, &LinkCounts)| {
            let ratio = if self.skewed == Some(kind) { policy.skew_hold_ratio } else { policy.skew_ratio };
            // McNemar's test: only the cycles where the two disagree are evidence.
            let (excess, disagreements) =
                ((links.proposed - links.wanted).abs(), links.proposed + links.wanted - 2.0 * links.both);
            links.proposed.max(links.wanted) > ratio * links.proposed.min(links.wanted)
                && excess > policy.skew_errors * disagreements.sqrt()
        };
        // The one already reported goes first, or two would take turns.
        let found = self.kinds.iter().filter(is_skewed).min_by_key(|&(&kind, _)| self.skewed != Some(kind));
        self.skewed = found.map(|(&kind, _)| kind);
        found.map(|(&kind, links)| {
            let detail = format!(
                "links to the kind `{kind}` were proposed {:.0} times lately and wanted {:.0}",
                links.proposed, links.wanted
            );
            Finding::new(AlertKind::PredictionBias, Severity::Info, Diagnosis::UnevenService, detail)
                .about(kind)
        })
    }
}
