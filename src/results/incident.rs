//! Sets a home's alerts against what was planted in it: which faults were caught, and which alerts nothing explains.

use std::collections::BTreeMap;

use crate::engine::{Event, Happening, Losses};
use crate::format::{Expectation, Timeline};
use crate::guard::Alert;
use crate::monitor::{AlertKind, Diagnosis, Severity};
use crate::sim::WorldEventKind;

/// An alert is put down to an event that ended at most this long before.
const AFTERMATH_DAYS: u32 = 45;
/// A fault this close to the end, with no alert yet, is neither caught nor missed.
const TIME_TO_CATCH_DAYS: u32 = 14;
/// The incidents that a summary names, and whose evidence is kept.
const WORST: usize = 5;
/// Those that the report lists.
const MAX_INCIDENTS: usize = 2_000;
/// An incident recurs if its kind of alert opens within this many days of when it did.
const DAYS_AROUND: u32 = 7;

/// An alert of warning or above that nothing planted explains.
#[derive(Clone, Debug)]
pub(crate) struct Incident {
    pub(crate) home: u64,
    pub(crate) home_name: Option<String>,
    pub(crate) alert: Alert,
    /// How many cycles it was open for.
    pub(crate) cycles: u64,
    /// What the learner's first failure in that home said, with the end of its log.
    pub(crate) failure: Option<String>,
    pub(crate) losses: Losses,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Incidents {
    pub(crate) planted: BTreeMap<WorldEventKind, Catches>,
    pub(crate) unexplained: BTreeMap<AlertKind, u64>,
    /// The gravest first.
    pub(crate) gravest: Vec<Incident>,
}

/// Of the faults of one kind.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Catches {
    pub(crate) caught: u64,
    pub(crate) missed: u64,
}

/// Something planted, with the days in which it may explain an alert.
struct Explanation {
    kind: WorldEventKind,
    days: std::ops::RangeInclusive<u32>,
}

impl Incident {
    /// A scenario that fails for as long as this incident recurs.
    pub(crate) fn scenario(&self, timeline: &Timeline, seed: u64) -> Timeline {
        let (kind, day) = (self.alert.kind, self.alert.opened.day.unwrap_or(0));
        Timeline {
            name: format!("No {kind} alert around day {day} in home {} of: {}", self.home, timeline.name),
            expectations: vec![Expectation::no_alert(
                kind,
                day.saturating_sub(DAYS_AROUND),
                day + DAYS_AROUND,
            )],
            days: day + DAYS_AROUND + 1,
            homes: 1,
            first_home: self.home,
            seed: timeline.seed.wrapping_add(seed),
            ..timeline.clone()
        }
    }
}

impl Incidents {
    pub(crate) fn worst(&self) -> &[Incident] {
        &self.gravest[..self.gravest.len().min(WORST)]
    }

    /// Of one home that lived for `days` and `cycles`.
    pub(super) fn of(events: &[Event], days: u32, cycles: u64, failure: Option<&String>) -> Self {
        let (mut causes, mut alerts, mut stirred) = (Vec::new(), BTreeMap::new(), Vec::new());
        for event in events {
            let day = event.at.day.unwrap_or(0);
            match &event.what {
                &Happening::Planted { event: kind, days, .. } => {
                    let aftermath = if matches!(kind, WorldEventKind::Guest | WorldEventKind::Party) {
                        0
                    } else {
                        AFTERMATH_DAYS
                    };
                    causes.push(Explanation {
                        kind,
                        days: day..=day.saturating_add(days).saturating_add(aftermath),
                    });
                }
                Happening::Reacted { .. } => {}
                Happening::Guard(_) => {
                    let Some(alert) = event.what.alert() else { continue };
                    alerts.insert(alert.id, (event, alert));
                    if alert.resolved.is_none() {
                        stirred.push((day, alert));
                    }
                }
            }
        }
        let mut incidents = Self::default();
        for cause in causes.iter().filter(|cause| is_a_fault(cause.kind)) {
            let is_caught = stirred
                .iter()
                .any(|&(day, alert)| cause.days.contains(&day) && is_a_sign_of(cause.kind, alert));
            if is_caught {
                incidents.planted.entry(cause.kind).or_default().caught += 1;
            } else if cause.days.start().saturating_add(TIME_TO_CATCH_DAYS) <= days {
                incidents.planted.entry(cause.kind).or_default().missed += 1;
            }
        }
        for (event, alert) in alerts.into_values().filter(|(_, alert)| alert.severity >= Severity::Warning) {
            let is_then = |cause: &&Explanation| cause.days.contains(&alert.opened.day.unwrap_or(0));
            let failure = failure.filter(|_| alert.diagnosis == Diagnosis::LearnerFault).cloned();
            if failure.is_some() || !causes.iter().filter(is_then).any(|cause| could_cause(cause.kind, alert))
            {
                *incidents.unexplained.entry(alert.kind).or_default() += 1;
                let cycles = alert.resolved.map_or(cycles, |end| end.cycle) - alert.opened.cycle;
                incidents.gravest.push(Incident {
                    home: event.home,
                    home_name: event.home_name.clone(),
                    alert: alert.clone(),
                    cycles,
                    failure,
                    losses: Losses::default(),
                });
            }
        }
        incidents
    }

    pub(super) fn absorb(&mut self, other: Self) {
        for (kind, more) in other.planted {
            let catches = self.planted.entry(kind).or_default();
            catches.caught += more.caught;
            catches.missed += more.missed;
        }
        for (kind, count) in other.unexplained {
            *self.unexplained.entry(kind).or_default() += count;
        }
        if !other.gravest.is_empty() {
            self.gravest.extend(other.gravest);
            self.gravest
                .sort_by_key(|incident| std::cmp::Reverse((incident.alert.severity, incident.cycles)));
            self.gravest.truncate(MAX_INCIDENTS);
        }
    }
}

/// Whether the monitors are meant to notice it.
fn is_a_fault(kind: WorldEventKind) -> bool {
    kind.is_a_model_fault()
        || is_about_a_sensor(kind)
        || matches!(kind, WorldEventKind::BadFeedback | WorldEventKind::Fickle)
}

fn is_about_a_sensor(kind: WorldEventKind) -> bool {
    kind.keys().contains(&"field")
}

/// Whether `alert` is the kind that points at this fault.
fn is_a_sign_of(fault: WorldEventKind, alert: &Alert) -> bool {
    use AlertKind::*;
    match fault {
        WorldEventKind::SensorStuck => alert.kind == StuckValue,
        WorldEventKind::SensorMissing => alert.kind == MissingValues,
        WorldEventKind::SensorDrift => matches!(alert.kind, FeatureDrift | OutOfRange),
        WorldEventKind::Crash => matches!(alert.kind, LearnerFailure | InvalidProposal),
        WorldEventKind::NonFinite => matches!(alert.kind, LearnerFailure | InvalidProposal | QualityDrop),
        WorldEventKind::Freeze => alert.diagnosis == Diagnosis::StoppedLearning,
        WorldEventKind::Fickle => matches!(alert.kind, QualityDrop | AcceptanceDrop | GroupGap | LatentGap),
        _ => matches!(alert.kind, QualityDrop | AcceptanceDrop | WorseThanRules),
    }
}

fn could_cause(event: WorldEventKind, alert: &Alert) -> bool {
    let blames_the_learner = matches!(
        alert.diagnosis,
        Diagnosis::ModelDegraded | Diagnosis::LearnerFault | Diagnosis::StoppedLearning
    );
    let is_a_drop =
        matches!(alert.kind, AlertKind::QualityDrop | AlertKind::AcceptanceDrop) && !blames_the_learner;
    match event {
        _ if alert.kind == AlertKind::ForbiddenLink => false,
        _ if is_about_a_sensor(event) => {
            is_a_drop || is_a_sign_of(event, alert) || alert.kind == AlertKind::FeatureDrift
        }
        _ if alert.diagnosis == Diagnosis::SensorFault && !is_a_drop => false,
        _ if event.is_a_model_fault() || event == WorldEventKind::BadFeedback => true,
        // A stranger is served badly at first, and so is a party. The rest of everyday life should disturb nobody.
        WorldEventKind::Guest | WorldEventKind::Party => is_a_drop,
        _ => !blames_the_learner && !event.is_everyday(),
    }
}
