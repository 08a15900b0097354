//! What a timeline expects of a period.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::assembly::Name;
use crate::guard::Alert;
use crate::monitor::{AlertKind, Diagnosis, Severity};
use crate::words::words;

words! {
    pub(crate) enum Claim {
        Quality,
        Alert,
        NoAlert,
        Rollback,
        NoRollback,
        Recovery,
        Gap,
        Regret,
        Engagement,
        Abandonment,
        Habituation,
    }
}

/// A claim about the days `from` to `to`, both included.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Expectation {
    pub(crate) that: Claim,
    #[serde(default)]
    pub(crate) from: u32,
    pub(crate) to: Option<u32>,
    /// The period's length in days, in place of `to`.
    pub(crate) within: Option<u32>,
    pub(crate) at_least: Option<f64>,
    pub(crate) at_most: Option<f64>,
    pub(crate) kind: Option<AlertKind>,
    /// The group or resident that it concerns. An alert may also be about a field.
    pub(crate) about: Option<Name>,
    pub(crate) diagnosis: Option<Diagnosis>,
    /// The share of a fleet's homes in which it must hold.
    pub(crate) homes: Option<f64>,
}

impl Claim {
    /// The keys that mean something for this claim, beyond its period and its share of homes.
    pub(crate) fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Quality | Self::Engagement => &["at_least", "about"],
            Self::Regret | Self::Abandonment | Self::Habituation => &["at_most", "about"],
            Self::Alert | Self::NoAlert => &["kind", "about", "diagnosis"],
            Self::Rollback | Self::NoRollback => &[],
            Self::Recovery | Self::Gap => &["at_most"],
        }
    }

    /// The key that it cannot do without.
    pub(crate) fn bound(self) -> Option<&'static str> {
        match self {
            Self::Quality | Self::Engagement => Some("at_least"),
            Self::Gap | Self::Regret | Self::Abandonment | Self::Habituation => Some("at_most"),
            Self::Alert | Self::NoAlert | Self::Rollback | Self::NoRollback | Self::Recovery => None,
        }
    }

    /// What its figure is, for people.
    pub(crate) fn describe(self, figure: f64) -> String {
        match self {
            Self::Quality
            | Self::Gap
            | Self::Regret
            | Self::Engagement
            | Self::Abandonment
            | Self::Habituation => format!("{figure:.3}"),
            Self::Recovery if figure <= 0.0 => format!("{:.3} above before", -figure),
            Self::Recovery => format!("{figure:.3} below before"),
            Self::Alert | Self::NoAlert | Self::Rollback | Self::NoRollback => {
                format!("one on day {figure:.0}")
            }
        }
    }
}

impl Expectation {
    /// That no alert of this kind opens from one day to another.
    pub(crate) fn no_alert(kind: AlertKind, from: u32, to: u32) -> Self {
        let (to, kind) = (Some(to), Some(kind));
        Self {
            that: Claim::NoAlert,
            from,
            to,
            within: None,
            at_least: None,
            at_most: None,
            kind,
            about: None,
            diagnosis: None,
            homes: None,
        }
    }

    pub(crate) fn last_day(&self) -> Option<u32> {
        self.to.or(self.within.map(|days| self.from.saturating_add(days.saturating_sub(1))))
    }

    pub(crate) fn tolerance(&self) -> f64 {
        self.at_most.unwrap_or(0.03)
    }

    /// The kind of alert that it is about, as far as its keys tell.
    pub(crate) fn likeliest_kind(&self) -> AlertKind {
        self.kind.unwrap_or(match self.diagnosis {
            Some(Diagnosis::LearnerFault) => AlertKind::LearnerFailure,
            Some(Diagnosis::StoppedLearning) => AlertKind::StalledLearner,
            Some(Diagnosis::UnevenService) => AlertKind::GroupGap,
            Some(Diagnosis::SensorFault | Diagnosis::HarmlessShift) => AlertKind::FeatureDrift,
            // A field or a group takes about as long to be watched.
            None if self.about.is_some() => AlertKind::FeatureDrift,
            _ => AlertKind::QualityDrop,
        })
    }

    pub(crate) fn matches(&self, alert: &Alert) -> bool {
        // With nothing more said, "an alert" is one that would disturb someone.
        let is_specific = self.kind.is_some() || self.about.is_some() || self.diagnosis.is_some();
        (is_specific || alert.severity >= Severity::Warning)
            && self.kind.is_none_or(|kind| kind == alert.kind)
            && self.diagnosis.is_none_or(|diagnosis| diagnosis == alert.diagnosis)
            && self.about.is_none_or(|subject| alert.names(subject))
    }
}

impl fmt::Display for Expectation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let alert = self.kind.map_or("alert".to_owned(), |kind| format!("{kind} alert"));
        match self.that {
            Claim::Quality | Claim::Engagement => {
                write!(f, "{} at least {}", self.that, self.at_least.unwrap_or(0.0))
            }
            Claim::Regret => write!(f, "quality within {} of the best possible", self.tolerance()),
            Claim::Abandonment | Claim::Habituation => {
                write!(f, "{} at most {}", self.that, self.tolerance())
            }
            Claim::Alert => {
                write!(f, "{} {alert}", if alert.starts_with(['a', 'i', 'o']) { "an" } else { "a" })
            }
            Claim::NoAlert => write!(f, "no {alert}"),
            Claim::Rollback => f.write_str("a rollback"),
            Claim::NoRollback => f.write_str("no rollback"),
            Claim::Recovery => write!(f, "recovery to within {}", self.tolerance()),
            Claim::Gap => write!(f, "a group gap of at most {}", self.tolerance()),
        }?;
        self.about.map_or(Ok(()), |subject| {
            write!(f, " {} {subject}", if self.that.bound().is_some() { "for" } else { "about" })
        })?;
        self.diagnosis.map_or(Ok(()), |diagnosis| write!(f, " diagnosed {diagnosis}"))?;
        match (self.from, self.last_day()) {
            (0, None) => Ok(()),
            (from, None) => write!(f, " from day {from}"),
            (from, Some(to)) => write!(f, " in days {from} to {to}"),
        }
    }
}
