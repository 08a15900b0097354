//! Plain thresholds that the user sets, such as `jaccard<0.7`.

use std::fmt;
use std::str::FromStr;

use super::{AlertKind, Diagnosis, Finding, MonitorPolicy, OpenFindings, Severity};
use crate::assembly::Name;
use crate::words::words;

words! {
    /// A reading over the recent past, from 0 to 1.
    pub(crate) enum Measure {
        Acceptance,
        Jaccard,
        Precision,
        Recall,
        F1,
        CalibrationError,
        Forgetting,
        GroupGap,
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Threshold {
    pub(super) measure: Measure,
    is_floor: bool,
    level: f64,
}

impl Threshold {
    pub(super) fn check(
        self,
        measure: Measure,
        value: Option<f64>,
        open: &OpenFindings,
        policy: &MonitorPolicy,
    ) -> Option<Finding> {
        let (value, subject) = (value?, Name::new(&self.to_string()));
        let was_past = open.holds(AlertKind::Threshold, Some(subject));
        let past = if self.is_floor { self.level - value } else { value - self.level };
        (past > if was_past { -policy.threshold_margin } else { 0.0 }).then(|| {
            let detail = format!("{measure} is {value:.2}, past the threshold {self}");
            Finding::new(AlertKind::Threshold, Severity::Warning, Diagnosis::Inconclusive, detail)
                .about(subject)
        })
    }
}

impl FromStr for Threshold {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (measure, level) =
            text.split_once(['<', '>']).ok_or("write it as in 'jaccard<0.7' or 'group-gap>0.1'")?;
        let level = level.trim().parse().ok().filter(|level| (0.0..=1.0).contains(level));
        let level = level.ok_or("the level must be a number from 0 to 1")?;
        Ok(Self { measure: measure.trim().parse()?, is_floor: text.contains('<'), level })
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.measure, if self.is_floor { '<' } else { '>' }, self.level)
    }
}
