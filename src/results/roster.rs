//! Every home that a live view can show, and the warnings of them all. It is kept only while a page is being served.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashlink::LinkedHashMap;

use super::{History, RunningHome};
use crate::guard::Alert;
use crate::monitor::Severity;

/// Past this many, a home that has stopped running is listed only if it had a warning.
const MAX_QUIET_HOMES: usize = 100_000;
/// The latest are kept.
const MAX_WARNINGS: usize = 2_000;
/// The homes that can still be looked into once they have stopped running. Those with warnings stay longest.
const MAX_CLOSEUPS: usize = 200;
/// A history is most of a closeup's size.
const MAX_HISTORIES: usize = 20;

#[derive(Default)]
pub(super) struct Roster {
    homes: BTreeMap<u64, Arc<ListedHome>>,
    /// By home and alert, the oldest first.
    warnings: LinkedHashMap<(u64, u64), Arc<Warning>>,
    /// The oldest first.
    closeups: LinkedHashMap<u64, Arc<RunningHome>>,
}

pub(crate) struct RosterView {
    pub(crate) homes: Vec<Arc<ListedHome>>,
    /// The latest first.
    pub(crate) warnings: Vec<Arc<Warning>>,
}

#[derive(Clone)]
pub(crate) struct ListedHome {
    pub(crate) id: u64,
    pub(crate) name: Option<String>,
    pub(crate) presence: Presence,
    pub(crate) cycles: u64,
    /// Its quality, or else its acceptance.
    pub(crate) score: Option<f64>,
    pub(crate) warnings: u64,
    pub(crate) has_a_warning_open: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Presence {
    Running,
    Finished,
    /// It is live, but has left memory.
    OnDisk,
}

pub(crate) struct Warning {
    pub(crate) home: u64,
    pub(crate) home_name: Option<String>,
    pub(crate) alert: Alert,
}

impl Roster {
    pub(super) fn note_running(&mut self, home: &RunningHome) {
        let Some(closeup) = &home.closeup else { return };
        let (id, tally) = (home.id, &home.tally);
        let listed = ListedHome {
            id,
            name: home.name.clone(),
            presence: Presence::Running,
            cycles: tally.cycles,
            score: tally.quality().or(tally.acceptance()),
            warnings: tally.alert_count(Severity::Warning),
            has_a_warning_open: tally.gauges.open_alerts.keys().any(|&(_, it, _)| it >= Severity::Warning),
        };
        let new = listed.warnings.saturating_sub(self.homes.get(&id).map_or(0, |it| it.warnings));
        self.homes.insert(id, Arc::new(listed));
        self.closeups.remove(&id);

        let alerts = closeup.story.iter().filter_map(|event| event.what.opened_alert());
        let alerts: Vec<&Alert> = alerts.filter(|alert| alert.severity >= Severity::Warning).collect();
        let first_new = alerts.len().saturating_sub(new as usize);
        for (place, alert) in alerts.into_iter().enumerate() {
            // An old one that has had to make room must not come back as the latest.
            let known = self.warnings.get(&(id, alert.id));
            if known.map_or(place >= first_new, |it| it.alert != *alert) {
                let warning = Warning { home: id, home_name: home.name.clone(), alert: alert.clone() };
                self.warnings.replace((id, alert.id), Arc::new(warning));
            }
        }
        while self.warnings.len() > MAX_WARNINGS {
            self.warnings.pop_front();
        }
    }

    /// `home` is its last post.
    pub(super) fn note_stopped(&mut self, mut home: Arc<RunningHome>, presence: Presence) {
        let Some(listed) = self.homes.get_mut(&home.id) else { return };
        Arc::make_mut(listed).presence = presence;
        if listed.warnings == 0 && self.homes.len() > MAX_QUIET_HOMES {
            self.homes.remove(&home.id);
            return;
        }
        if self.closeups.len() >= MAX_HISTORIES
            && let Some(closeup) = &mut Arc::make_mut(&mut home).closeup
        {
            closeup.history = History::default();
        }
        self.closeups.insert(home.id, home);
        if self.closeups.len() > MAX_CLOSEUPS {
            let is_quiet = |id: &&u64| self.homes.get(id).is_none_or(|it| it.warnings == 0);
            let leaving = self.closeups.keys().find(is_quiet).or(self.closeups.keys().next());
            if let Some(&id) = leaving {
                self.closeups.remove(&id);
            }
        }
    }

    pub(super) fn forget(&mut self, id: u64) {
        self.homes.remove(&id);
        self.closeups.remove(&id);
        self.warnings.retain(|&(home, _), _| home != id);
    }

    /// The last post of a home that has stopped running.
    pub(super) fn closeup(&self, id: u64) -> Option<Arc<RunningHome>> {
        self.closeups.get(&id).cloned()
    }

    pub(super) fn view(&self) -> RosterView {
        RosterView {
            homes: self.homes.values().cloned().collect(),
            warnings: self.warnings.values().rev().cloned().collect(),
        }
    }
}
