//! Writes a recorder's database by hand, in the tables that a real Home Assistant made.

use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::support::{Sandbox, project};

pub const DATABASE: &str = "home/home-assistant_v2.db";
/// Midnight in UTC, on Monday 5 January 2026.
pub const START: f64 = 1_767_571_200.0;
pub const HOUR: f64 = 3_600.0;
pub const DAY: f64 = 24.0 * HOUR;

/// Times are in seconds from [`START`]. It is written when it is dropped.
pub struct Recorder {
    pub connection: Connection,
    contexts: u128,
}

#[derive(Clone, Copy)]
pub struct Context {
    id: u128,
    user: Option<u8>,
}

impl Recorder {
    /// Each of these is off to begin with.
    pub fn new(sandbox: &Sandbox, entities: &[&str]) -> Self {
        let real = std::fs::read(project("tests/home_assistant/recorded/home-assistant_v2.db")).unwrap();
        let connection = Connection::open(sandbox.write(DATABASE, real).path(DATABASE)).unwrap();
        connection.execute_batch("PRAGMA foreign_keys = OFF; BEGIN").unwrap();
        for table in ["states", "states_meta", "events", "recorder_runs"] {
            connection.execute(&format!("DELETE FROM {table}"), []).unwrap();
        }
        let mut recorder = Self { connection, contexts: 0 };
        for entity in entities {
            recorder.by_hand(0.0, entity, "off");
        }
        recorder
    }

    pub fn by_hand(&mut self, time: f64, entity: &str, state: &str) {
        let context = self.context(None);
        self.set(context, time, entity, state);
    }

    /// A person's id is this byte, sixteen times.
    pub fn by_person(&mut self, user: u8, time: f64, entity: &str, state: &str) {
        let context = self.context(Some(user));
        self.call(context, time, entity, state);
    }

    pub fn by_automation(&mut self, name: &str, time: f64, entity: &str, state: &str) -> Context {
        let context = self.context(None);
        self.event("automation_triggered", context, time, name);
        self.call(context, time, entity, state);
        context
    }

    pub fn context(&mut self, user: Option<u8>) -> Context {
        self.contexts += 1;
        Context { id: self.contexts, user }
    }

    pub fn call(&self, context: Context, time: f64, entity: &str, state: &str) {
        self.event("call_service", context, time, entity);
        self.set(context, time + 0.01, entity, state);
    }

    pub fn event(&self, kind: &str, context: Context, time: f64, entity: &str) {
        self.run(
            "INSERT INTO event_data (shared_data) VALUES (?)",
            params![json!({"entity_id": entity}).to_string()],
        );
        self.run(
            "INSERT INTO events (event_type_id, data_id, time_fired_ts, context_id_bin)
             SELECT event_type_id, last_insert_rowid(), ?, ? FROM event_types WHERE event_type = ?",
            params![START + time, context.id.to_be_bytes(), kind],
        );
    }

    /// A state that is the same as the entity's last is a change of its attributes.
    pub fn set(&self, context: Context, time: f64, entity: &str, state: &str) {
        self.run("INSERT OR IGNORE INTO states_meta (entity_id) VALUES (?)", params![entity]);
        self.run(
            "INSERT INTO states (metadata_id, state, last_updated_ts, last_changed_ts, old_state_id, context_id_bin, context_user_id_bin)
             SELECT m.metadata_id, ?1, ?2, CASE WHEN old.state = ?1 THEN old.last_updated_ts END, old.state_id, ?3, ?4
             FROM states_meta m LEFT JOIN states old ON old.state_id =
                 (SELECT state_id FROM states WHERE metadata_id = m.metadata_id ORDER BY last_updated_ts DESC LIMIT 1)
             WHERE m.entity_id = ?5",
            params![state, START + time, context.id.to_be_bytes(), context.user.map(|it| [it; 16]), entity],
        );
    }

    pub fn was_running(&self, start: f64, end: f64) {
        self.run(
            "INSERT INTO recorder_runs (start, end, closed_incorrect, created)
             VALUES (datetime(?1, 'unixepoch'), datetime(?2, 'unixepoch'), 0, datetime(?1, 'unixepoch'))",
            params![START + start, START + end],
        );
    }

    fn run(&self, sql: &str, values: &[&dyn rusqlite::ToSql]) {
        self.connection.prepare_cached(sql).unwrap().execute(values).unwrap();
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.connection.execute_batch("COMMIT").unwrap();
    }
}

/// Writes one of the registries.
pub fn register(sandbox: &Sandbox, name: &str, data: Value) {
    sandbox.write(&format!("home/.storage/{name}"), json!({"version": 1, "data": data}).to_string());
}

/// The result, and its cycles. Every row must be accounted for.
#[track_caller]
pub fn replay(sandbox: &Sandbox, arguments: &str) -> (Value, Vec<Value>) {
    let result = sandbox.json(&format!("replay {arguments} --trace t.jsonl"));
    let (read, count) = (&result["read"], |value: &Value| value.as_u64().unwrap());
    let skipped: u64 = read["skipped"].as_object().unwrap().values().map(|it| count(&it["count"])).sum();
    assert_eq!(count(&read["rows"]), count(&result["cycles"]) + count(&read["context_rows"]) + skipped);
    let trace = sandbox.read("t.jsonl");
    let lines = trace.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    (result, lines.filter(|line| line["present"].is_array()).collect())
}
