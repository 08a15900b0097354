//! The recorder's contexts: which are an automation's or a script's, and when each made its calls.

use rusqlite::Row;
use rusqlite::types::ValueRef;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::database::{Database, Failure};
use crate::assembly::Name;
use crate::interrupt::check_interrupt;
use crate::logs::cause::Cause;
use crate::logs::readings::MAX_READINGS;

const EVENTS: &str = "
    SELECT t.event_type, e.context_id_bin, e.time_fired_ts,
        CASE WHEN t.event_type != 'call_service' AND json_valid(d.shared_data) THEN d.shared_data ->> 'entity_id' END
    FROM events e JOIN event_types t USING (event_type_id) LEFT JOIN event_data d USING (data_id)
    WHERE t.event_type IN ('automation_triggered', 'script_started', 'call_service') AND e.context_id_bin IS NOT NULL";
/// A user may have excluded those events. Each run also moves an automation's `last_triggered`, and turns a script on.
const RUNS: &str = "
    SELECT m.entity_id, s.context_id_bin FROM states s JOIN states_meta m USING (metadata_id)
    WHERE s.old_state_id IS NOT NULL AND s.context_id_bin IS NOT NULL AND s.state = 'on' AND (
        m.entity_id GLOB 'automation.*' AND s.last_changed_ts < s.last_updated_ts OR m.entity_id GLOB 'script.*')";

/// A hash of a context's id.
pub(super) type ContextId = u64;

#[derive(Default)]
pub(super) struct Calls {
    programs: FxHashMap<ContextId, Cause>,
    /// In order, each with its time.
    calls: Vec<(ContextId, f64)>,
}

impl Calls {
    pub(super) fn read(database: &Database) -> Result<Self, Failure> {
        let mut calls = Self::default();
        if database.has_table("events")? {
            calls.read_rows(database, EVENTS, |calls, context, row| {
                let name = row.get_ref(3)?.as_str().ok();
                match row.get_ref(0)?.as_str().unwrap_or_default() {
                    "call_service" => {
                        calls.calls.push((context, row.get::<_, Option<f64>>(2)?.unwrap_or(0.0)))
                    }
                    "script_started" => calls.add(context, Cause::Script(parse(name.unwrap_or("a script"))?)),
                    _ => calls.add(context, Cause::Automation(parse(name.unwrap_or("an automation"))?)),
                }
                Ok(())
            })?;
        }
        calls.read_rows(database, RUNS, |calls, context, row| {
            let name = parse(row.get_ref(0)?.as_str().unwrap_or_default())?;
            let is_a_script = name.as_str().starts_with("script.");
            calls.add(context, if is_a_script { Cause::Script(name) } else { Cause::Automation(name) });
            Ok(())
        })?;
        calls.calls.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        Ok(calls)
    }

    /// The automation that the context belongs to, or else the first script that ran in it.
    pub(super) fn program(&self, context: ContextId) -> Option<Cause> {
        self.programs.get(&context).copied()
    }

    /// When the last call in this context was made, up to `time`.
    pub(super) fn last_call(&self, context: ContextId, time: f64) -> Option<f64> {
        let earlier = &self.calls[..self.calls.partition_point(|&it| it <= (context, time))];
        earlier.last().filter(|it| it.0 == context).map(|it| it.1)
    }

    /// The context is in the second column.
    fn read_rows(
        &mut self,
        database: &Database,
        query: &str,
        take: impl Fn(&mut Self, ContextId, &Row) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let mut statement = database.connection.prepare(query)?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            check_interrupt()?;
            if let Some(context) = context(row.get_ref(1)?) {
                take(self, context, row)?;
            }
            if self.programs.len().max(self.calls.len()) as u64 > MAX_READINGS {
                return Err(Failure::Limit(format!("it has more than {MAX_READINGS} calls")));
            }
        }
        Ok(())
    }

    fn add(&mut self, context: ContextId, program: Cause) {
        let known = self.programs.entry(context).or_insert(program);
        if matches!((*known, program), (Cause::Script(_), Cause::Automation(_))) {
            *known = program;
        }
    }
}

pub(super) fn context(id: ValueRef) -> Option<ContextId> {
    id.as_bytes().ok().map(xxh3_64)
}

pub(super) fn parse(name: &str) -> Result<Name, Failure> {
    Name::parse(name).map_err(Failure::Limit)
}
