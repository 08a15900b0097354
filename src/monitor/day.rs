//! Homes keep daily rhythms, so most monitors judge whole days. This says when one is over.

use super::policy::DayPolicy;
use super::{AlertKind, Finding};
use crate::assembly::{Name, Time};

/// The day being summed up.
#[derive(Default)]
pub(crate) struct Day {
    pub(crate) number: Option<i64>,
    pub(crate) weekend: bool,
    pub(crate) cycles: u32,
}

/// What was found when the last day ended. That holds on at a lower level today, so that alerts do not flap.
#[derive(Default)]
pub(crate) struct OpenFindings {
    pub(crate) findings: Vec<(AlertKind, Option<Name>)>,
}

impl Day {
    /// Whether a cycle at `time` belongs to the next day.
    pub(super) fn ends_before(&self, time: Option<Time>, policy: &DayPolicy) -> bool {
        match time {
            Some(time) if self.number < Some(time.day()) => self.cycles >= policy.least_cycles,
            Some(_) => self.cycles >= policy.most_cycles,
            None => self.cycles >= policy.cycles_without_a_clock,
        }
    }

    pub(super) fn count_a_cycle(&mut self, time: Option<Time>) {
        if self.cycles == 0 {
            self.weekend = time.is_some_and(Time::is_weekend);
        }
        self.number = self.number.max(time.map(Time::day));
        self.cycles += 1;
    }
}

impl OpenFindings {
    pub(super) fn of(findings: &[Finding]) -> Self {
        Self { findings: findings.iter().map(|finding| (finding.kind, finding.subject)).collect() }
    }

    pub(super) fn holds(&self, kind: AlertKind, subject: Option<Name>) -> bool {
        self.findings.contains(&(kind, subject))
    }
}
