//! What a guard tells its product: decisions, events and snapshots.

use std::fmt;
use std::str::FromStr;

use crate::Error;
use crate::assembly::{Assembly, HomeId, Time};
use crate::engine::{self, Happening};
use crate::guard::{Action, Alert, Chooser, GuardEvent};
use crate::monitor::Severity;
use crate::words::{Word, tame};

/// What to serve.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decision {
    /// What its feedback names it by.
    pub id: DecisionId,
    /// The links. They can be built among the components present, and no limit forbids any.
    pub assembly: Assembly,
    /// Who chose them.
    pub chosen_by: Chooser,
    /// The chance that they had of being served, if whoever chose them says.
    pub probability: Option<f64>,
    /// What is wrong, if the learner has failed or cannot use the stored model, or the state cannot be saved or read.
    pub trouble: Option<String>,
}

/// Names one decision, among all homes and across restarts. It can be written as text, and parsed back.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DecisionId {
    pub(super) home: HomeId,
    /// Its `id` in a trace.
    pub(super) label: String,
}

/// An alert that has opened, changed or resolved, or something that the guard has done.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// Where, unless it concerns the guard as a whole.
    pub home: Option<HomeId>,
    /// When, by that home's clock.
    pub time: Option<Time>,
    /// Which of those it is.
    pub kind: EventKind,
    /// The kind of alert, such as `quality-drop`, or the action, such as `rollback`, as `events.jsonl` spells it.
    pub name: &'static str,
    /// An alert's severity. A rollback, a restart or a fallback is a warning, and any other action is information.
    pub severity: Severity,
    /// An alert's number within its home, which its later events have too.
    pub alert: Option<u64>,
    /// An alert's likeliest cause, such as `model-degraded`.
    pub diagnosis: Option<&'static str>,
    /// The version of the snapshot that an action served or restored.
    pub snapshot: Option<u32>,
    /// A sentence for people. Its wording may change.
    pub detail: String,
}

/// What sort of thing an [`Event`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventKind {
    /// Something has gone wrong.
    AlertOpened,
    /// More is known of it, or something has been done about it.
    AlertUpdated,
    /// It is over.
    AlertResolved,
    /// The guard has acted, by itself or on an order.
    Acted,
}

/// A saved model of one home.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Snapshot {
    /// It counts from 1 within its home.
    pub version: u32,
    /// When it was taken.
    pub time: Option<Time>,
    /// The quality or the acceptance of the time, from 0 to 1, if there had been enough feedback to tell.
    pub quality: Option<f64>,
    /// Whether it serves in the live model's place.
    pub is_pinned: bool,
    /// What has happened to it, in sentences for people.
    pub history: Vec<String>,
}

impl fmt::Display for DecisionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.home, self.label)
    }
}

impl FromStr for DecisionId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parts = text.rsplit_once('/').filter(|(_, label)| !label.is_empty());
        let id = parts.map(|(home, label)| Self { home: home.into(), label: label.to_owned() });
        id.ok_or_else(|| Error::Usage(format!("{text:.80?} is not the id of a decision")))
    }
}

impl Event {
    pub(super) fn of(engine::Event { home, home_name, at, what }: engine::Event) -> Option<Self> {
        let event = match what {
            Happening::Guard(GuardEvent::AlertOpened(alert)) => Self::of_alert(EventKind::AlertOpened, alert),
            Happening::Guard(GuardEvent::AlertUpdated(alert)) => {
                Self::of_alert(EventKind::AlertUpdated, alert)
            }
            Happening::Guard(GuardEvent::AlertResolved(alert)) => {
                Self::of_alert(EventKind::AlertResolved, alert)
            }
            Happening::Guard(GuardEvent::Acted(action)) => Self::of_action(action),
            // This guard always acts, and its homes are not simulated.
            Happening::Guard(GuardEvent::Advised(_))
            | Happening::Planted { .. }
            | Happening::Reacted { .. } => return None,
        };
        Some(Self { home: Some(HomeId::new(home, home_name.as_deref())), time: at.time, ..event })
    }

    /// An event of no home.
    pub(super) fn new(kind: EventKind, name: &'static str, severity: Severity, detail: String) -> Self {
        Self {
            home: None,
            time: None,
            kind,
            name,
            severity,
            alert: None,
            diagnosis: None,
            snapshot: None,
            detail,
        }
    }

    fn of_alert(kind: EventKind, alert: Alert) -> Self {
        let event = Self::new(kind, alert.kind.as_str(), alert.severity, alert.detail);
        Self { alert: Some(alert.id), diagnosis: Some(alert.diagnosis.as_str()), ..event }
    }

    fn of_action(action: Action) -> Self {
        let is_grave = action.is_rollback() || action.is_restart() || action == Action::Fallback;
        let severity = if is_grave { Severity::Warning } else { Severity::Info };
        Self {
            snapshot: action.version(),
            ..Self::new(EventKind::Acted, action.into(), severity, action.to_string())
        }
    }
}

/// One line, for a log.
impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(home) = &self.home {
            write!(f, "{}: ", tame(&home.to_string()))?;
        }
        let Self { name, severity, .. } = self;
        let (detail, cause) =
            (tame(&self.detail), self.diagnosis.map(|it| format!(" ({it})")).unwrap_or_default());
        match self.kind {
            EventKind::AlertOpened => write!(f, "{severity} {name}: {detail}{cause}"),
            EventKind::AlertUpdated => write!(f, "still {name}: {detail}{cause}"),
            EventKind::AlertResolved => write!(f, "{name} is over{cause}"),
            EventKind::Acted => f.write_str(&detail),
        }
    }
}
