//! The lines of the event log.

use crate::assembly::{Moment, Name};
use crate::guard::{Alert, GuardEvent};
use crate::monitor::Severity;
use crate::sim::{Planted, Reaction, WorldEventKind};
use crate::words::words;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Event {
    pub(crate) home: u64,
    pub(crate) home_name: Option<String>,
    pub(crate) at: Moment,
    pub(crate) what: Happening,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Happening {
    /// Something that the simulator did, of which the monitors know nothing.
    Planted {
        event: WorldEventKind,
        detail: String,
        scripted: bool,
        /// The most days that it goes on for.
        days: u32,
    },
    /// A simulated resident stopped using it, or came back. The monitors know nothing of this either.
    Reacted {
        who: Name,
        reaction: Reaction,
    },
    Guard(GuardEvent),
}

words! {
    /// What an event is marked as on a chart.
    pub(crate) enum Landmark {
        Planted,
        Warning,
        Rollback,
    }
}

impl Happening {
    /// Nothing for the everyday coming and going of devices, which is too common to be worth logging.
    pub(super) fn planted(planted: &Planted) -> Option<Self> {
        let &Planted { kind, ref detail, is_scripted, days, .. } = planted;
        (is_scripted || !kind.is_about_a_device()).then(|| Self::Planted {
            event: kind,
            detail: detail.clone(),
            scripted: is_scripted,
            days,
        })
    }

    /// The alert that has opened, changed or resolved.
    pub(crate) fn alert(&self) -> Option<&Alert> {
        match self {
            Self::Guard(
                GuardEvent::AlertOpened(alert)
                | GuardEvent::AlertUpdated(alert)
                | GuardEvent::AlertResolved(alert),
            ) => Some(alert),
            Self::Guard(GuardEvent::Acted(_) | GuardEvent::Advised(_))
            | Self::Planted { .. }
            | Self::Reacted { .. } => None,
        }
    }

    pub(crate) fn opened_alert(&self) -> Option<&Alert> {
        if let Self::Guard(GuardEvent::AlertOpened(alert)) = self { Some(alert) } else { None }
    }

    /// Whether it only adds to an alert that was already open.
    pub(crate) fn is_an_update(&self) -> bool {
        matches!(self, Self::Guard(GuardEvent::AlertUpdated(_)))
    }

    pub(crate) fn is_a_rollback(&self) -> bool {
        matches!(self, Self::Guard(GuardEvent::Acted(action)) if action.is_rollback())
    }

    pub(crate) fn landmark(&self) -> Option<Landmark> {
        match self {
            Self::Planted { event, scripted, .. } if *scripted || !event.is_everyday() => {
                Some(Landmark::Planted)
            }
            _ if self.opened_alert().is_some_and(|it| it.severity >= Severity::Warning) => {
                Some(Landmark::Warning)
            }
            _ => self.is_a_rollback().then_some(Landmark::Rollback),
        }
    }
}
