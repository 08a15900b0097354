//! Notices what does not happen: a home that falls quiet, and a sensor that stops while others go on.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::policy::ActivityPolicy;
use super::{AlertKind, Diagnosis, Finding, Severity};
use crate::assembly::{Name, Scene, Time};
use crate::stats::Mean;

const MAX_SENSORS: usize = 1_024;
/// The first and the last hour in which most people are up.
const WAKING_HOURS: [f64; 2] = [7.0, 23.0];
/// An outage that takes fewer of those cannot make a day seem quiet. Some people power everything down each night.
const LEAST_LOST_HOURS: f64 = 2.0;

#[derive(Default)]
pub(crate) struct ActivityMonitor {
    /// The midnight at which the day being counted began.
    pub(crate) today: Option<Time>,
    pub(crate) signs_today: u64,
    pub(crate) usual: Mean,
    /// The first of the quiet days that have just passed, and the signs of life since then.
    pub(crate) quiet: Option<(Time, u64)>,
    pub(crate) sensors: IndexMap<Name, Sensor, FxBuildHasher>,
    pub(crate) cycles: Signs,
    /// The reports of sensors that are never among the components of a cycle.
    pub(crate) onlookers: Signs,
}

/// One kind of sign of life.
#[derive(Default)]
pub(crate) struct Signs {
    pub(crate) today: u64,
    pub(crate) usual: Mean,
}

/// Its days are those on which the home was not quiet.
pub(crate) struct Sensor {
    pub(crate) last_heard: Time,
    pub(crate) reports: u64,
    pub(crate) days: u32,
    pub(crate) silent_days: u32,
    pub(crate) longest_silence: u32,
    pub(crate) is_a_component: bool,
}

impl ActivityMonitor {
    /// Moves the clock on. If that ends a day, returns what is wrong now.
    pub(super) fn advance(&mut self, time: Time, policy: &ActivityPolicy) -> Option<Vec<Finding>> {
        let today = *self.today.get_or_insert(time.midnight());
        (time.day() > today.day()).then(|| self.close_days(today, time.midnight(), policy))
    }

    /// Moves the clock past an outage. The days that it ends are not judged, and today's lost hours count as usual ones.
    pub(super) fn pass_over(&mut self, since: Time, now: Time) {
        let Some(today) = self.today.filter(|today| now.day() >= today.day()) else { return };
        if waking_hours_until(now) - waking_hours_until(since) < LEAST_LOST_HOURS {
            return;
        }
        if now.day() > today.day() {
            (self.today, self.quiet) = (Some(now.midnight()), None);
            (self.signs_today, self.cycles.today, self.onlookers.today) = (0, 0, 0);
        }
        let lost_seconds = now.unix() - since.unix().max(now.midnight().unix());
        let missed =
            |usual: Mean| (usual.get().unwrap_or(0.0) * lost_seconds as f64 / Time::DAY as f64) as u64;
        self.signs_today += missed(self.usual);
        self.cycles.today += missed(self.cycles.usual);
        self.onlookers.today += missed(self.onlookers.usual);
    }

    pub(super) fn set_the_clock_back(&mut self, time: Time) {
        (self.today, self.quiet) = (Some(time.midnight()), None);
        for sensor in self.sensors.values_mut().filter(|it| it.last_heard.unix() > time.unix()) {
            sensor.last_heard = time;
        }
    }

    pub(super) fn count_a_cycle(&mut self, scene: &Scene) {
        self.signs_today += 1;
        self.cycles.today += 1;
        if self.sensors.is_empty() {
            return;
        }
        for component in scene.components() {
            if let Some(sensor) = self.sensors.get_mut(&component.name) {
                sensor.is_a_component = true;
            }
        }
    }

    pub(super) fn hear_from(&mut self, name: Name, time: Time) {
        self.signs_today += 1;
        if self.sensors.len() < MAX_SENSORS || self.sensors.contains_key(&name) {
            let new = Sensor {
                last_heard: time,
                reports: 0,
                days: 0,
                silent_days: 0,
                longest_silence: 0,
                is_a_component: false,
            };
            let sensor = self.sensors.entry(name).or_insert(new);
            (sensor.last_heard, sensor.reports) = (time, sensor.reports + 1);
            self.onlookers.today += u64::from(!sensor.is_a_component);
        }
    }

    fn close_days(&mut self, ended: Time, next: Time, policy: &ActivityPolicy) -> Vec<Finding> {
        let (signs, usual) = (std::mem::take(&mut self.signs_today), self.usual.get().unwrap_or(0.0));
        self.today = Some(next);
        // A pet keeps some sensors going, but it asks for nothing. Were people in, all the onlookers would see them.
        let has_only_a_pet = self.cycles.usual.get() >= Some(policy.least_usual_signs)
            && self.cycles.is_under(policy.quiet_share)
            && self.onlookers.is_under(policy.pet_share);
        let is_quiet = (signs as f64) < policy.quiet_share * usual || has_only_a_pet;
        if !is_quiet && self.cycles.is_under(policy.quiet_share) {
            // People are in and ask for nothing, so for now that is no sign of their being away.
            self.cycles.usual = Mean::default();
        }
        for signs in [&mut self.cycles, &mut self.onlookers] {
            signs.close_day(is_quiet, policy);
        }
        if is_quiet {
            self.quiet.get_or_insert((ended, 0)).1 += signs;
        } else {
            self.usual.fade_over(policy.memory_days);
            self.usual.add(signs as f64);
            for sensor in self.sensors.values_mut() {
                sensor.close_day(ended, policy);
            }
            self.sensors.retain(|_, sensor| sensor.silent_days < policy.gone_days);
            self.quiet = (next.day() > ended.day() + 1).then(|| (ended.plus(Time::DAY), 0));
        }
        let silent = self.sensors.iter().filter_map(|(&name, sensor)| sensor.finding(name, policy));
        let findings = silent.chain(self.absence(next, policy)).collect();
        if self
            .quiet
            .is_some_and(|(since, signs)| signs > 0 && next.day() - since.day() >= policy.adoption_days)
        {
            (self.usual, self.quiet, self.cycles, self.onlookers) = Default::default();
        }
        findings
    }

    fn absence(&self, now: Time, policy: &ActivityPolicy) -> Option<Finding> {
        let ((since, signs), usual) = (self.quiet?, self.usual.get()?);
        let days = now.day() - since.day();
        (days >= policy.absence_days && usual >= policy.least_usual_signs).then(|| {
            let detail = format!(
                "{days} days from {since:.10} had {signs} signs of life, where one day has about {usual:.0}"
            );
            Finding::new(AlertKind::Absence, Severity::Info, Diagnosis::Inconclusive, detail)
        })
    }
}

impl Signs {
    fn is_under(&self, share_of_the_usual: f64) -> bool {
        self.usual.get().is_some_and(|usual| (self.today as f64) < share_of_the_usual * usual)
    }

    fn close_day(&mut self, is_quiet: bool, policy: &ActivityPolicy) {
        let today = std::mem::take(&mut self.today);
        if !is_quiet {
            self.usual.fade_over(policy.memory_days);
            self.usual.add(today as f64);
        }
    }
}

impl Sensor {
    fn close_day(&mut self, day: Time, policy: &ActivityPolicy) {
        if self.last_heard.day() < day.day() {
            self.silent_days += 1;
            return;
        }
        // An outage is not its habit.
        if !self.is_missed(policy) {
            self.longest_silence = self.longest_silence.max(self.silent_days);
        }
        (self.days, self.silent_days) = (self.days + 1, 0);
    }

    fn is_missed(&self, policy: &ActivityPolicy) -> bool {
        self.days >= policy.least_sensor_days
            && self.reports >= policy.least_daily_reports * u64::from(self.days)
            && self.silent_days >= policy.silent_days * (1 + self.longest_silence)
    }

    fn finding(&self, name: Name, policy: &ActivityPolicy) -> Option<Finding> {
        self.is_missed(policy).then(|| {
            let daily = self.reports / u64::from(self.days);
            let detail =
                format!("{name} has been silent since {:.10}, after {daily} reports a day", self.last_heard);
            Finding::new(AlertKind::SilentSensor, Severity::Warning, Diagnosis::SensorFault, detail)
                .about(name)
        })
    }
}

/// Counted from the first day of the calendar.
fn waking_hours_until(time: Time) -> f64 {
    let [up, to_bed] = WAKING_HOURS;
    time.day() as f64 * (to_bed - up) + time.hour().clamp(up, to_bed)
}
