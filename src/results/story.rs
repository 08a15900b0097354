//! What a summary tells of one home: its events, with each alert once, as it last stood.

use crate::engine::{Event, Happening};
use crate::guard::GuardEvent;

/// Warnings, rollbacks and planted faults have room of their own, so that everyday events cannot crowd them out.
const MAX_LANDMARKS: usize = 2_000;
const MAX_OTHERS: usize = 500;

#[derive(Clone, Default)]
pub(crate) struct Story {
    pub(crate) events: Vec<Event>,
    /// A run with no end keeps its latest events, and any other its first.
    pub(crate) is_endless: bool,
}

impl Story {
    pub(super) fn add(&mut self, event: &Event) {
        if let Happening::Guard(GuardEvent::AlertUpdated(alert) | GuardEvent::AlertResolved(alert)) =
            &event.what
        {
            for earlier in &mut self.events {
                if let Happening::Guard(GuardEvent::AlertOpened(opened)) = &mut earlier.what
                    && opened.id == alert.id
                {
                    opened.clone_from(alert);
                }
            }
        }
        if event.what.is_an_update() {
            return;
        }
        let is_a_landmark = event.what.landmark().is_some();
        let is_alike = |other: &Event| other.what.landmark().is_some() == is_a_landmark;
        let room = if is_a_landmark { MAX_LANDMARKS } else { MAX_OTHERS };
        if self.events.iter().filter(|it| is_alike(it)).count() >= room {
            match self.events.iter().position(is_alike) {
                Some(oldest) if self.is_endless => drop(self.events.remove(oldest)),
                _ => return,
            }
        }
        self.events.push(event.clone());
    }
}
