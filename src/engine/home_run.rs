//! One home's guarded learner, together with the grading of what it decides.

use super::digest::Digest;
use super::{Decider, Gauges, Grader, Observer, Source, Tally, step};
use crate::LearnerError;
use crate::assembly::Feedback;
use crate::format::Timeline;
use crate::guard::{GuardMode, GuardedLearner, Setup, Snapshot};

pub(crate) struct HomeRun {
    pub(crate) learner: GuardedLearner,
    pub(crate) grader: Grader,
    pub(crate) digest: Digest,
}

impl HomeRun {
    /// Home number `home`, with the guard in the setup's mode, or else in the job's `usual` one.
    pub(crate) fn start(setup: &Setup, home: u64, usual: GuardMode) -> Result<Self, LearnerError> {
        Ok(Self::of(GuardedLearner::start(setup, home, usual)?, setup, home))
    }

    pub(crate) fn of(learner: GuardedLearner, setup: &Setup, home: u64) -> Self {
        Self { learner, grader: Grader::new(setup, home), digest: Digest::default() }
    }

    /// Home number `home` of a timeline's fleet.
    pub(crate) fn start_in(setup: &Setup, timeline: &Timeline, home: u64) -> Result<Self, LearnerError> {
        let mut run = Self::start(&setup.offset_by(timeline.seed), home, GuardMode::On)?;
        run.learner.clock.start = Some(timeline.world.first_day());
        Ok(run)
    }

    /// Takes the source's next input, and returns whether there was one.
    pub(crate) fn step(
        &mut self,
        source: &mut impl Source,
        observer: &mut impl Observer,
    ) -> Result<bool, LearnerError> {
        step(source, &mut self.learner, &mut (&mut (&mut self.grader, &mut self.digest), observer))
    }

    /// Ends the run: decisions that still wait were met with silence, and open alerts stay open.
    pub(crate) fn finish(&mut self, is_lost: bool, observer: &mut impl Observer) {
        let is_lost = is_lost || self.stop_waiting().is_err();
        self.report(observer);
        let tally = &mut self.grader.tally;
        tally.homes_lost = is_lost.into();
        for alert in &self.learner.alerts.open {
            *tally.diagnoses.entry(alert.diagnosis).or_default() += 1;
        }
    }

    /// The guard's snapshots, and last of them the model as it is now, if it can be saved.
    pub(crate) fn final_snapshots(&mut self) -> Vec<Snapshot> {
        let snapshots = self.learner.final_snapshots();
        self.report(&mut ());
        snapshots
    }

    /// Its figures now. Asking changes nothing, so a scrape cannot either.
    pub(crate) fn tally(&self) -> Tally {
        let GuardedLearner { clock, monitors, guard, alerts, policy, .. } = &self.learner;
        let mut gauges = Gauges {
            readings: monitors.readings(&policy.monitors),
            model_bytes: guard.snapshots.kept.last().map(|snapshot| snapshot.info.bytes),
            waiting: self.learner.waiting.len() as u64,
            ..Gauges::default()
        };
        for alert in &alerts.open {
            *gauges.open_alerts.entry((alert.kind, alert.severity, alert.diagnosis)).or_default() += 1;
        }
        Tally {
            cycles: clock.now.cycle,
            home_seconds: clock.seconds_lived(),
            snapshots: guard.snapshots.taken.into(),
            observed: monitors.totals(),
            engagement: self.grader.engagement.total(),
            group_engagement: self.grader.engagement.by_group(),
            gauges,
            ..self.grader.tally.clone()
        }
    }

    /// Tells `observer` what has happened since the last step.
    pub(crate) fn report(&mut self, observer: &mut impl Observer) {
        self.learner.report(&mut (&mut (&mut self.grader, &mut self.digest), observer));
    }

    fn stop_waiting(&mut self) -> Result<(), LearnerError> {
        while let Some(id) = self.learner.waiting.oldest() {
            self.learner.feedback(id, Feedback::Silence)?;
        }
        Ok(())
    }
}
