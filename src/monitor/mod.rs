//! Monitors observe cycles as production would see them, and return signals. They keep no alerts, and never act.

mod acceptance;
mod activity;
mod answers;
mod bias;
mod daily_loss;
mod day;
mod features;
mod hotspots;
mod judgement;
mod loss;
mod memory;
mod observed;
mod performance;
mod policy;
mod quality;
mod readings;
mod shift;
mod signal;
mod slices;
mod threshold;
mod voice;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use self::acceptance::AcceptanceMonitor;
use self::activity::ActivityMonitor;
pub(crate) use self::answers::Answers;
use self::bias::Bias;
use self::day::{Day, OpenFindings};
use self::features::Features;
pub(crate) use self::hotspots::Hotspot;
use self::judgement::Speaker;
pub(crate) use self::judgement::{Judgement, OwnProposal};
pub(crate) use self::memory::MemoryMonitor;
pub(crate) use self::observed::{GroupCounts, LinkCounts, Observed, bounded_entry, group_label};
use self::performance::Performance;
pub(crate) use self::policy::MonitorPolicy;
use self::quality::{QualityMonitor, Rise};
pub(crate) use self::readings::Readings;
use self::shift::DayEnd;
pub use self::signal::Severity;
pub(crate) use self::signal::{AlertKind, Certainty, Diagnosis, Finding, Round, Signal};
use self::slices::Gap;
pub(crate) use self::threshold::{Measure, Threshold};
use crate::assembly::{Assembly, Deployment, Groups, Lesson, Name, Situation, Time};
use crate::stats::Mean;
use crate::words::Word;

/// The parts of [`Monitors`], for `store` to take apart and put together again.
pub(crate) mod state {
    pub(crate) use super::acceptance::{AcceptanceMonitor, Days};
    pub(crate) use super::activity::{ActivityMonitor, Sensor, Signs};
    pub(crate) use super::bias::{Bias, ResidentCounts};
    pub(crate) use super::daily_loss::{DailyLoss, Spell};
    pub(crate) use super::day::{Day, OpenFindings};
    pub(crate) use super::features::{
        Features, FieldMonitor, Numbers, Pair, Relations, Shares, Streak, Types, WordShare,
    };
    pub(crate) use super::hotspots::{Hotspots, Sample};
    pub(crate) use super::judgement::Speaker;
    pub(crate) use super::loss::LossMonitor;
    pub(crate) use super::observed::FieldCounts;
    pub(crate) use super::performance::Performance;
    pub(crate) use super::quality::QualityMonitor;
    pub(crate) use super::shift::{Episode, Shift};
    pub(crate) use super::slices::{Gap, Slice, Slices};
    pub(crate) use super::voice::{Favourites, Voice};
}

/// Residents past this many in one home share one record.
const MAX_RESIDENTS: usize = 256;

/// Every monitor of one home.
#[derive(Default)]
pub(crate) struct Monitors {
    pub(crate) day: Day,
    pub(crate) standing: OpenFindings,
    pub(crate) features: Features,
    pub(crate) performance: Performance,
    pub(crate) bias: Bias,
    pub(crate) activity: ActivityMonitor,
    /// By the hash of each resident's name.
    pub(crate) speakers: IndexMap<u64, Speaker, FxBuildHasher>,
    pub(crate) quality: QualityMonitor,
    pub(crate) acceptance: AcceptanceMonitor,
    pub(crate) observed: Observed,
    /// The last that was announced.
    pub(crate) deployment: Option<Deployment>,
    /// Whether words of a context have been taken as missing today.
    pub(crate) has_lost_words: bool,
}

impl Monitors {
    pub(crate) fn declare(&mut self, user: Name, groups: Option<Groups>) {
        self.bias.declare(user, groups, &mut self.observed);
    }

    /// Takes note that the home's clock has come to `now`, and that these sensors were heard from.
    pub(crate) fn hear_from(
        &mut self,
        sensors: &[Name],
        now: Option<Time>,
        policy: &MonitorPolicy,
    ) -> Option<Signal> {
        let now = now?;
        let findings = self.activity.advance(now, &policy.activity);
        for &sensor in sensors {
            self.activity.hear_from(sensor, now);
        }
        findings.map(|findings| Signal::Reviewed(Round::Midnight, findings))
    }

    /// Takes note that nothing was recorded from `since` until `now`.
    pub(crate) fn hear_of_an_outage(
        &mut self,
        since: Time,
        now: Time,
        policy: &MonitorPolicy,
    ) -> Option<Signal> {
        let signal = self.hear_from(&[], Some(since), policy);
        self.activity.pass_over(since, now);
        signal
    }

    /// Takes note of a deployment, and returns whether it is news. A stream that is read again repeats its old ones.
    pub(crate) fn hear_of_a_deployment(&mut self, deployment: &Deployment) -> bool {
        let is_news = self.deployment.as_ref().is_none_or(|last| last.time.unix() < deployment.time.unix());
        if is_news {
            self.deployment = Some(deployment.clone());
        }
        is_news
    }

    pub(crate) fn hear_of_lost_words(&mut self) -> Option<Signal> {
        (!std::mem::replace(&mut self.has_lost_words, true)).then(|| Signal::Found(too_many_words()))
    }

    /// Goes back from a time that was `wrong` to the `right` one. Otherwise no day would end until that time came.
    pub(crate) fn set_the_clock_back(&mut self, wrong: Time, right: Time) -> Signal {
        self.day.number = Some(right.day());
        self.activity.set_the_clock_back(right);
        self.deployment.take_if(|it| it.time.unix() > right.unix());
        let detail = format!("the home's clock had come to {wrong:.10}, and has gone back to {right:.10}");
        Signal::Found(Finding::new(AlertKind::WrongClock, Severity::Warning, Diagnosis::Inconclusive, detail))
    }

    /// Sees a situation, before anything is proposed in it.
    pub(crate) fn see(&mut self, situation: &Situation, policy: &MonitorPolicy) -> Option<Signal> {
        let signal = self.day.ends_before(situation.time, &policy.day).then(|| self.close_day(policy));
        self.day.count_a_cycle(situation.time);
        self.activity.count_a_cycle(&situation.scene);
        self.features.see(situation, policy);
        signal
    }

    /// Weighs a lesson as evidence.
    pub(crate) fn judge(&mut self, lesson: Lesson, policy: &MonitorPolicy) -> Judgement {
        let key = lesson.situation.user_key();
        let has_room = self.speakers.len() < MAX_RESIDENTS || self.speakers.contains_key(&key);
        let speaker = self.speakers.entry(if has_room { key } else { 0 }).or_default();
        self.observed.feedback[lesson.feedback.index()] += 1;
        let home = self.observed.answers;
        if home.are_mostly_bare()
            && home.rewards.sum == 0.0
            && lesson.reward() > Some(0.0)
            && !self.quality.has_dropped()
        {
            // Up to this first click, silence has passed for consent, and the usual loss is of that.
            self.quality = QualityMonitor::default();
        }
        let judgement = speaker.weigh(lesson, home, policy);
        speaker.answers.add_all(judgement.answer(&judgement.lesson.proposal));
        judgement
    }

    /// Hears how `served` and the learner's `own` proposal fared. They differ when the guard steps in.
    pub(crate) fn hear(
        &mut self,
        judgement: &Judgement,
        served: &Assembly,
        own: &OwnProposal,
        policy: &MonitorPolicy,
    ) {
        let answer = judgement.answer(served);
        self.bias.hear(judgement, answer, served);
        if judgement.weight > 0.0 {
            self.performance.hear(judgement, answer, served, own, &mut self.observed, &policy.performance);
        }
    }

    /// Passes feedback on to the test of acceptance.
    pub(crate) fn hear_reward(&mut self, judgement: &Judgement) {
        if let Some(reward) = judgement.lesson.reward() {
            self.acceptance.hear(reward);
        }
    }

    /// The loss to watch in one piece of feedback, if it tells of any. It is the learner's `own`, where that can be known.
    pub(crate) fn loss(&self, judgement: &Judgement, own: &OwnProposal, was_tossed_for: bool) -> Option<f64> {
        // Thumbs say little of a proposal that was not served, so there it is that of what was.
        if was_tossed_for || self.performance.acceptance_leads() {
            judgement.loss(&judgement.lesson.proposal)
        } else {
            own.loss(judgement)
        }
    }

    /// Hears that loss. The order matters here, so feedback must not come sorted by what it says.
    pub(crate) fn hear_loss(
        &mut self,
        judgement: &Judgement,
        loss: f64,
        policy: &MonitorPolicy,
    ) -> Option<Signal> {
        let rise = self.quality.hear(judgement, loss, &mut self.observed, policy)?;
        (!self.standing.holds(AlertKind::AcceptanceDrop, None))
            .then(|| Signal::Found(self.quality_drop(rise, policy)))
    }

    /// Whether a sensor has lately gone wrong, which may be why quality has dropped.
    pub(crate) fn has_a_new_sensor_fault(&self, policy: &MonitorPolicy) -> bool {
        self.features.last_new_fault.is_some_and(|day| self.features.days <= day + policy.suspect_days)
    }

    /// Whether an alert of this `kind` could open now. Until it could, the lack of one shows nothing.
    pub(crate) fn is_watching(&self, kind: AlertKind, policy: &MonitorPolicy) -> bool {
        let is_measured = |measure| self.measure(measure, policy).is_some();
        match kind {
            AlertKind::QualityDrop => self.quality.sudden.is_watching(&policy.loss),
            AlertKind::AcceptanceDrop => self.acceptance.is_watching(&policy.acceptance),
            AlertKind::Miscalibration => is_measured(Measure::CalibrationError),
            AlertKind::Forgetting => is_measured(Measure::Forgetting),
            AlertKind::Threshold => policy.thresholds.iter().any(|it| is_measured(self.measure_for(it))),
            AlertKind::FeatureDrift | AlertKind::MissingValues => {
                self.features.days > policy.shift.warm_up_days
            }
            AlertKind::FieldType => self.features.days > 0,
            AlertKind::StuckValue => self.features.days > policy.field.warm_up_days,
            AlertKind::OutOfRange => self.features.days > policy.number.warm_up_days,
            AlertKind::SilentSensor => {
                self.activity.sensors.values().any(|it| it.days >= policy.activity.least_sensor_days)
            }
            AlertKind::Absence => self.activity.usual.get() >= Some(policy.activity.least_usual_signs),
            AlertKind::GroupGap => !self.bias.gaps.is_empty(),
            AlertKind::LatentGap | AlertKind::PredictionBias => {
                self.bias.days >= policy.bias.latent_warm_up_days
            }
            AlertKind::NoFeedback
            | AlertKind::WorseThanRules
            | AlertKind::InvalidProposal
            | AlertKind::LearnerFailure
            | AlertKind::StalledLearner
            | AlertKind::SnapshotFailure
            | AlertKind::WrongClock
            | AlertKind::ForbiddenLink
            | AlertKind::UnmatchedLimit
            | AlertKind::LimitLifted
            | AlertKind::TooManyWords => true,
        }
    }

    /// Recent quality, or recent acceptance where that leads.
    pub(crate) fn recent_quality(&self, policy: &MonitorPolicy) -> Option<f64> {
        self.measure(self.leading_measure(), policy)
    }

    /// The context fields whose sensors are at fault.
    pub(crate) fn faulty_fields(&self) -> &[Name] {
        &self.features.faulty
    }

    /// All that has been observed, today included. Asking changes nothing, so a scrape cannot either.
    pub(crate) fn totals(&self) -> Observed {
        let mut totals = self.observed.clone();
        self.features.count_into(&mut totals);
        self.bias.count_today_into(&mut totals);
        totals
    }

    pub(crate) fn readings(&self, policy: &MonitorPolicy) -> Readings {
        let mut readings = Readings::default();
        for &measure in Measure::ALL {
            if let Some(value) = self.measure(measure, policy) {
                readings.recent.insert(measure, Mean::from_iter([value]));
            }
        }
        for (field, score) in self.features.drift_scores() {
            readings.note_drift(field, (score, Mean::from_iter([score])));
        }
        for gap in &self.bias.gaps {
            readings.note_gap(gap);
        }
        readings
    }

    pub(crate) fn measure(&self, measure: Measure, policy: &MonitorPolicy) -> Option<f64> {
        match measure {
            Measure::GroupGap => self.bias.gaps.iter().map(|gap| gap.size).reduce(f64::max),
            _ => self.performance.measure(measure, &policy.performance),
        }
    }

    fn leading_measure(&self) -> Measure {
        if self.performance.acceptance_leads() { Measure::Acceptance } else { Measure::Jaccard }
    }

    /// A threshold on quality must not go blind where people only accept or reject.
    fn measure_for(&self, threshold: &Threshold) -> Measure {
        if threshold.measure == Measure::Jaccard { self.leading_measure() } else { threshold.measure }
    }

    fn quality_drop(&self, Rise { from, to, feedbacks, days }: Rise, policy: &MonitorPolicy) -> Finding {
        let what = if self.performance.acceptance_leads() { "acceptance" } else { "quality" };
        let span = days.map_or_else(|| format!("{feedbacks} feedbacks"), |days| format!("{days} days"));
        let mut detail = format!("{what} fell from {:.2} to {:.2} over {span}", 1.0 - from, 1.0 - to);
        let days_ago = |it: &Deployment| self.day.number.map_or(0, |today| today - it.time.day());
        let suspect_days = i64::from(policy.suspect_days) + days.unwrap_or(0) as i64;
        let diagnosis = match self.deployment.as_ref().filter(|it| (0..=suspect_days).contains(&days_ago(it)))
        {
            Some(Deployment { name, time }) => {
                detail += &format!(", after `{name}` was deployed on {time:.10}");
                Diagnosis::ModelDegraded
            }
            None if self.has_a_new_sensor_fault(policy) => Diagnosis::SensorFault,
            None => Diagnosis::Inconclusive,
        };
        let finding = Finding::new(AlertKind::QualityDrop, Severity::Warning, diagnosis, detail);
        finding.with_hotspots(self.quality.hotspots.of_the_last(feedbacks, from))
    }

    /// A fall in acceptance, or else in quality. Both monitors may see the same one, and it gets one alert.
    fn close_the_day_of_feedback(&mut self, policy: &MonitorPolicy) -> Option<Finding> {
        let is_told_as_quality =
            self.quality.has_dropped() && !self.standing.holds(AlertKind::AcceptanceDrop, None);
        let rise = self.quality.close_day(&mut self.observed, policy);
        // Corrections give a finer measure.
        let by_acceptance = self.performance.acceptance_leads();
        let is_of_rare_accepts = rise.as_ref().is_some_and(|rise| rise.from >= policy.loss.most_usual);
        match self.acceptance.close_day(is_of_rare_accepts, policy).filter(|_| by_acceptance) {
            Some(_) if is_told_as_quality => {
                self.acceptance = AcceptanceMonitor::default();
                None
            }
            halved => halved.or_else(|| Some(self.quality_drop(rise?, policy))),
        }
    }

    fn close_day(&mut self, policy: &MonitorPolicy) -> Signal {
        self.bias.flush(&mut self.observed);
        let mut findings = Vec::new();
        let day = DayEnd { is_weekend: self.day.weekend, strictness: policy.strictness, policy };
        self.features.close_day(day, self.quality.has_dropped(), &mut findings);
        self.bias.close_day(&self.quality.hotspots, policy, &mut findings);
        self.performance.close_day(self.day.cycles, &self.standing, &policy.performance, &mut findings);
        findings.extend(self.close_the_day_of_feedback(policy));
        for threshold in &policy.thresholds {
            let measure = self.measure_for(threshold);
            findings.extend(threshold.check(measure, self.measure(measure, policy), &self.standing, policy));
        }
        findings.extend(std::mem::take(&mut self.has_lost_words).then(too_many_words));
        self.standing = OpenFindings::of(&findings);
        self.day.cycles = 0;
        Signal::Reviewed(Round::FullDay, findings)
    }
}

fn too_many_words() -> Finding {
    let detail =
        "the context has had too many different words, so new ones are taken as missing; keep ids out of it";
    Finding::new(AlertKind::TooManyWords, Severity::Warning, Diagnosis::Inconclusive, detail.to_owned())
}

#[cfg(test)]
mod false_alarms;
#[cfg(test)]
mod tests;
