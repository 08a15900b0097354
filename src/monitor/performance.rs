//! How well recent proposals were received: quality, calibration and forgetting.

use super::observed::calibration_error;
use super::policy::PerformancePolicy;
use super::{
    AlertKind, Answers, Diagnosis, Finding, Judgement, LinkCounts, Measure, Observed, OpenFindings,
    OwnProposal, Severity,
};
use crate::assembly::{Assembly, Value, mix};
use crate::stats::Mean;

const REMEMBERED_SITUATIONS: usize = 1_024;

pub(crate) struct Performance {
    /// The share that was exactly right, with silence counted as far as it means consent.
    pub(crate) acceptance: Mean,
    pub(crate) jaccard: Mean,
    pub(crate) answers: Answers,
    pub(crate) links: LinkCounts,
    /// These two need more data, and fade by the day, over about a month.
    pub(crate) calibration: [(Mean, Mean); 10],
    pub(crate) forgetting: Mean,
    /// Situations that the learner got right, by hash: what was wanted, and on which day.
    pub(crate) mastered: Vec<(u64, u32)>,
    pub(crate) day: u32,
    pub(crate) heard_today: bool,
    pub(crate) unheard_cycles: u32,
}

impl Default for Performance {
    fn default() -> Self {
        Self {
            acceptance: Mean::default(),
            jaccard: Mean::default(),
            answers: Answers::default(),
            links: LinkCounts::default(),
            calibration: Default::default(),
            forgetting: Mean::default(),
            mastered: vec![(0, 0); REMEMBERED_SITUATIONS],
            day: 0,
            heard_today: false,
            unheard_cycles: 0,
        }
    }
}

impl Performance {
    pub(super) fn hear(
        &mut self,
        judgement: &Judgement,
        answer: Answers,
        served: &Assembly,
        own: &OwnProposal,
        observed: &mut Observed,
        policy: &PerformancePolicy,
    ) {
        let (weight, keep) = (judgement.weight, 1.0 - judgement.weight / policy.window_feedbacks);
        self.heard_today = true;
        self.acceptance.fade(keep);
        self.jaccard.fade(keep);
        self.answers = self.answers.weighted(keep);
        self.answers.add_all(answer);
        observed.answers.add_all(answer);
        if let Some(loss) = judgement.loss(served) {
            self.acceptance.add_weighted(f64::from(loss == 0.0), weight);
        }
        if let Some(score) = judgement.score(served) {
            self.jaccard.add_weighted(score, weight);
            observed.jaccard.add_weighted(score, weight);
        }
        if let Some(wanted) = judgement.wanted() {
            let links = LinkCounts::of(served, wanted, weight);
            self.links.fade(keep);
            self.links.add_all(links);
            observed.links.add_all(links);
        }
        let (OwnProposal::Proposed(proposal), Some(own_loss)) = (own, own.loss(judgement)) else { return };
        if let Some(confidence) = proposal.confidence {
            let bin = ((confidence * 10.0) as usize).min(9);
            for (stated, right) in [&mut self.calibration[bin], &mut observed.calibration[bin]] {
                stated.add_weighted(confidence, weight);
                right.add_weighted(f64::from(own_loss == 0.0), weight);
            }
        }
        self.revisit(judgement, own_loss == 0.0, observed, policy);
    }

    pub(super) fn acceptance_leads(&self) -> bool {
        self.answers.acceptance_leads(self.jaccard)
    }

    pub(super) fn measure(&self, measure: Measure, policy: &PerformancePolicy) -> Option<f64> {
        let stated: f64 = self.calibration.iter().map(|(stated, _)| stated.count).sum();
        let (value, evidence) = match measure {
            Measure::Acceptance if self.acceptance_leads() => {
                (self.answers.rewards.get(), self.answers.rewards.count)
            }
            // These would be of the accepted proposals alone, and so perfect.
            Measure::Jaccard | Measure::Precision | Measure::Recall | Measure::F1 | Measure::Forgetting
                if self.acceptance_leads() =>
            {
                (None, 0.0)
            }
            Measure::Acceptance => (self.acceptance.get(), self.acceptance.count),
            Measure::Jaccard => (self.jaccard.get(), self.jaccard.count),
            Measure::Precision => (self.links.precision(), self.jaccard.count),
            Measure::Recall => (self.links.recall(), self.jaccard.count),
            Measure::F1 => (self.links.f1(), self.jaccard.count),
            Measure::CalibrationError => {
                (calibration_error(&self.calibration), stated / policy.calibration_cost)
            }
            Measure::Forgetting => (self.forgetting.get(), self.forgetting.count / policy.forgetting_cost),
            Measure::GroupGap => (None, 0.0),
        };
        value.filter(|_| evidence >= policy.least_feedbacks)
    }

    pub(super) fn close_day(
        &mut self,
        cycles: u32,
        open: &OpenFindings,
        policy: &PerformancePolicy,
        findings: &mut Vec<Finding>,
    ) {
        self.day += 1;
        self.forgetting.fade_over(policy.memory_days);
        for mean in self.calibration.iter_mut().flat_map(|(stated, right)| [stated, right]) {
            mean.fade_over(policy.memory_days);
        }
        self.unheard_cycles = if std::mem::take(&mut self.heard_today) {
            0
        } else {
            self.unheard_cycles.saturating_add(cycles)
        };

        let mut find =
            |kind, detail| findings.push(Finding::new(kind, Severity::Info, Diagnosis::Inconclusive, detail));

        let passes = |measure, kind, level: f64| {
            let level = if open.holds(kind, None) { policy.hold_share * level } else { level };
            self.measure(measure, policy).filter(|&value| value > level)
        };
        if let Some(error) =
            passes(Measure::CalibrationError, AlertKind::Miscalibration, policy.calibration_error)
        {
            find(AlertKind::Miscalibration, format!("stated confidence is off by {error:.2} on average"));
        }
        if let Some(share) = passes(Measure::Forgetting, AlertKind::Forgetting, policy.forgotten_share) {
            let detail =
                format!("{:.0}% of what it once got right is wrong after a week unseen", 100.0 * share);
            find(AlertKind::Forgetting, detail);
        }
        if self.unheard_cycles >= policy.long_unheard_cycles {
            find(
                AlertKind::NoFeedback,
                format!("{} cycles without feedback to judge by", self.unheard_cycles),
            );
        }
    }

    /// Counts a relapse if the same wish in the same situation was met long ago and is missed now.
    fn revisit(
        &mut self,
        judgement: &Judgement,
        is_right: bool,
        observed: &mut Observed,
        policy: &PerformancePolicy,
    ) {
        let (Some(wanted), situation) = (judgement.lesson.ideal(), &judgement.lesson.situation) else {
            return;
        };
        let words = situation.context.iter().filter(|(_, value)| !matches!(value, Value::Number(_)));
        let context = words.fold(situation.user_key(), |hash, (_, value)| hash.rotate_left(9) ^ value.key());
        let key = mix(context, situation.scene.key());
        let (wish, slot) = (key ^ wanted.key(), &mut self.mastered[key as usize % REMEMBERED_SITUATIONS]);
        if slot.0 == wish && self.day >= slot.1 + policy.long_unseen_days {
            self.forgetting.add(f64::from(!is_right));
            observed.forgetting.add(f64::from(!is_right));
        }
        *slot = (if is_right { wish } else { 0 }, self.day);
    }
}
