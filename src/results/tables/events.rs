//! The tables of alerts and of actions.

use indexmap::IndexMap;

use super::Table;
use super::row::Row;
use crate::engine::{Event, Happening};
use crate::guard::GuardEvent;

pub(super) const ALERTS: Table = Table {
    file: "alerts.csv",
    columns: "home,day,cycle,time,alert,kind,severity,diagnosis,subjects,resolved_day,resolved_cycle,detail",
};
pub(super) const ACTIONS: Table =
    Table { file: "actions.csv", columns: "home,day,cycle,time,action,snapshot,done,detail" };

/// A row for each of one home's alerts, as it last stood.
pub(super) fn alerts(events: &[Event]) -> Vec<u8> {
    let latest: IndexMap<_, _> = events
        .iter()
        .filter_map(|event| event.what.alert().map(|alert| (alert.id, (event, alert))))
        .collect();
    let (mut table, mut row) = (Vec::new(), Row::default());
    for (event, alert) in latest.into_values() {
        let subjects: Vec<&str> = alert.subjects.iter().map(|it| it.as_str()).collect();
        row.home(event.home, event.home_name.as_deref()).moment(alert.opened).plain(Some(alert.id));
        row.plain(Some(alert.kind)).plain(Some(alert.severity)).plain(Some(alert.diagnosis));
        row.text(Some(subjects.join(", ")));
        row.plain(alert.resolved.and_then(|at| at.day)).plain(alert.resolved.map(|at| at.cycle));
        row.text(Some(&alert.detail)).end(&mut table);
    }
    table
}

/// A guard that only watches has rows too, which are not `done`.
pub(super) fn actions(events: &[Event]) -> Vec<u8> {
    let (mut table, mut row) = (Vec::new(), Row::default());
    for event in events {
        let (action, is_done) = match event.what {
            Happening::Guard(GuardEvent::Acted(action)) => (action, true),
            Happening::Guard(GuardEvent::Advised(action)) => (action, false),
            _ => continue,
        };
        row.home(event.home, event.home_name.as_deref()).moment(event.at);
        row.plain(Some(<&str>::from(action))).plain(action.version()).plain(Some(is_done));
        row.text(Some(action)).end(&mut table);
    }
    table
}
