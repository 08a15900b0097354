//! Reads the recorder's states in one pass, and keeps only those that can matter.

use std::path::Path;

use rusqlite::{OptionalExtension, Row};
use rustc_hash::FxHashMap;

use super::calls::{Calls, ContextId, context, parse};
use super::database::{Database, Failure};
use super::registry::Registry;
use crate::Error;
use crate::format::{Format, Skip, Stamp};
use crate::interrupt::check_interrupt;
use crate::logs::Hints;
use crate::logs::cause::{CALL_SECONDS, Cause};
use crate::logs::entity::{Entity, Role};
use crate::logs::readings::{Gatherer, Reading, Readings, STARTING_SECONDS};
use crate::logs::state::State;

const FORMAT: Format = Format::HomeAssistantRecorder;
/// One entity's rows are in order of time, but those of different entities are not.
const STATES: &str = "
    SELECT rowid, metadata_id, state, last_updated_ts, last_changed_ts < last_updated_ts, old_state_id IS NULL,
        attributes_id, context_id_bin, context_user_id_bin
    FROM states ORDER BY rowid";
const RUNS: &str = "SELECT unixepoch(start, 'auto') AS started, unixepoch(\"end\", 'auto') FROM recorder_runs
    WHERE started IS NOT NULL ORDER BY started";

struct Reader<'a> {
    database: &'a Database,
    calls: Calls,
    gatherer: Gatherer,
    /// By `metadata_id`.
    entities: FxHashMap<i64, Recorded>,
    runs: Vec<Run>,
    /// Changes that a call made, where neither a user nor an automation is behind it.
    unexplained: u64,
}

/// An entity, as far as its rows have been read.
struct Recorded {
    name: String,
    domain: Option<&'static str>,
    /// Its place among the gatherer's, if its rows can matter.
    place: Option<u16>,
    is_a_device: bool,
    last_change: Option<(ContextId, f64, State)>,
}

/// One run of Home Assistant, in seconds since 1970.
struct Run {
    start: i64,
    end: Option<i64>,
    last_row: Option<i64>,
}

struct StateRow<'a> {
    /// Nothing, where the entity was removed.
    state: Option<&'a str>,
    time: f64,
    is_of_attributes: bool,
    is_the_first: bool,
    context: Option<ContextId>,
    user: Option<&'a [u8]>,
}

pub(in crate::logs) fn read(path: &Path, hints: &Hints) -> Result<Readings, Error> {
    let database = Database::open(path)?;
    let mut gatherer = Gatherer::new(FORMAT, hints, Registry::beside(path)?);
    gatherer.account.notes.extend(database.note());
    if gatherer.registry.is_empty() {
        let note = "no `.storage` folder is beside it, so rooms and groups are guessed from names";
        gatherer.account.notes.push(note.to_owned());
    }
    Ok(Reader::read(&database, gatherer).map_err(|failure| database.error(failure))?.finish())
}

impl<'a> Reader<'a> {
    fn read(database: &'a Database, gatherer: Gatherer) -> Result<Gatherer, Failure> {
        let (calls, runs) = (Calls::read(database)?, runs(database)?);
        let mut reader =
            Self { database, calls, gatherer, entities: FxHashMap::default(), runs, unexplained: 0 };
        let mut statement = database.connection.prepare(STATES)?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            check_interrupt()?;
            reader.take(row)?;
        }
        Ok(reader.finish())
    }

    fn take(&mut self, row: &Row) -> Result<(), Failure> {
        let line = row.get::<_, i64>(0)?.clamp(0, u32::MAX.into()) as u32;
        let id = row.get_ref(1)?.as_i64().unwrap_or(i64::MIN);
        if !self.entities.contains_key(&id) {
            let entity = self.meet(id, row.get_ref(6)?.as_i64().ok())?;
            self.entities.insert(id, entity);
        }
        let row = StateRow {
            state: row.get_ref(2)?.as_str().ok(),
            time: row.get(3).unwrap_or(0.0),
            is_of_attributes: row.get(4).unwrap_or(false),
            is_the_first: row.get(5)?,
            context: context(row.get_ref(7)?),
            user: row.get_ref(8)?.as_bytes().ok(),
        };
        self.note_the_time(row.time as i64);
        self.gatherer.account.rows += 1;
        if let Some(why) = self.gather(id, &row, line)? {
            let example = || format!("{} {}", self.entities[&id].name, row.state.unwrap_or("removed"));
            self.gatherer.account.skip(why, line as usize, example);
        }
        Ok(())
    }

    /// Returns why the row is of no use, if it is not kept.
    fn gather(&mut self, id: i64, row: &StateRow, line: u32) -> Result<Option<Skip>, Failure> {
        let entity = &self.entities[&id];
        let Some(place) = entity.place else {
            return Ok(Some(match row.state {
                _ if entity.name.is_empty() => Skip::Incomplete,
                Some(text) if text.parse::<f64>().is_ok() => Skip::Number,
                _ => Skip::Other,
            }));
        };
        let Some(state) = row.state.map_or(Some(State::Unavailable), State::parse) else {
            return Ok(Some(if entity.is_a_device { Skip::UnknownState } else { Skip::Other }));
        };
        let cause = if row.is_the_first { Cause::Start } else { self.cause(entity, row, state)? };
        // A device reports its attributes all day. Only those that a call set can be an act, or an override of one.
        if row.is_of_attributes && !row.is_the_first && !(cause.is_a_call() && state.is_on() == Some(true)) {
            return Ok(Some(Skip::Unchanged));
        }
        let Some(when) = Stamp::of_seconds(row.time) else { return Ok(Some(Skip::BadTime)) };
        let mut call = row.context.map_or(0, |it| it as u32);
        if cause == Cause::Untold && entity.is_a_device {
            let last_call = row.context.and_then(|it| self.calls.last_call(it, row.time));
            let is_stale = self.is_stale(entity, row, state);
            self.unexplained += u64::from(last_call.is_some() && !is_stale);
            call = if is_stale { 0 } else { call };
        }
        if let Some(entity) = self.entities.get_mut(&id).filter(|_| !row.is_of_attributes) {
            entity.last_change = row.context.map(|context| (context, row.time, state));
        }
        let cause = self.gatherer.cause(cause).map_err(Failure::Limit)?;
        let reading = Reading { when, state, line, entity: place, cause, call };
        self.gatherer.add(reading, None).map_err(Failure::Limit)?;
        Ok(None)
    }

    fn cause(&self, entity: &Recorded, row: &StateRow, state: State) -> Result<Cause, Failure> {
        if !entity.is_a_device || self.is_stale(entity, row, state) {
            return Ok(Cause::Untold);
        }
        let hexadecimal = |id: &[u8]| id.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
        let person = row.user.map(|id| parse(&hexadecimal(id))).transpose()?;
        Ok(match (row.context.and_then(|it| self.calls.program(it)), person) {
            (Some(automation @ Cause::Automation(_)), _) => automation,
            (Some(_), Some(person)) if entity.domain != Some("script") => Cause::ScriptOf(person),
            (_, Some(person)) => Cause::Person(person),
            (Some(script), None) => script,
            (None, None) => Cause::Untold,
        })
    }

    /// Whether the row has a context that it only inherited: a wall switch, just after a call, turned the device back.
    fn is_stale(&self, entity: &Recorded, row: &StateRow, state: State) -> bool {
        let Some((context, then, before)) = entity.last_change.filter(|it| Some(it.0) == row.context) else {
            return false;
        };
        let is_turned_back = state.is_on().zip(before.is_on()).is_some_and(|(is_on, was_on)| is_on != was_on);
        is_turned_back
            && row.time - then <= CALL_SECONDS
            && self.calls.last_call(context, row.time).is_some_and(|call| call <= then)
    }

    /// Looks an entity up, at its first row.
    fn meet(&mut self, id: i64, attributes: Option<i64>) -> Result<Recorded, Failure> {
        let text = |query: &str, id: i64| -> rusqlite::Result<String> {
            let mut statement = self.database.connection.prepare_cached(query)?;
            Ok(statement
                .query_row([id], |row| row.get::<_, Option<String>>(0))
                .optional()?
                .flatten()
                .unwrap_or_default())
        };
        let name = text("SELECT entity_id FROM states_meta WHERE metadata_id = ?", id)?;
        if let Some(attributes) = attributes
            && self.database.has_table("state_attributes")?
        {
            let json = text("SELECT shared_attrs FROM state_attributes WHERE attributes_id = ?", attributes)?;
            self.gatherer.registry.learn_from_attributes(&name, &json);
        }
        let entity = self.gatherer.registry.describe(Entity::new(&name, None, None));
        let (role, domain) = (entity.role(FORMAT), entity.domain);
        let can_matter = match role {
            Role::Device => !name.is_empty(),
            Role::Motion | Role::AnyMotion | Role::Measure(Some(_)) => true,
            Role::Flag => domain == Some("binary_sensor"),
            Role::Measure(None) | Role::Ignored => false,
        };
        let place = can_matter
            .then(|| self.gatherer.entity(&name, None, None))
            .transpose()
            .map_err(Failure::Limit)?;
        Ok(Recorded { name, domain, place, is_a_device: role == Role::Device, last_change: None })
    }

    fn note_the_time(&mut self, time: i64) {
        let begun = self.runs.partition_point(|run| run.start - STARTING_SECONDS <= time);
        if let Some(run) = self.runs[..begun].last_mut() {
            run.last_row = run.last_row.max(Some(time));
        }
    }

    fn finish(self) -> Gatherer {
        let Self { mut gatherer, runs, unexplained, .. } = self;
        let stamp = |seconds: i64| Stamp::of_seconds(seconds as f64);
        for (run, next) in runs.iter().zip(runs.iter().skip(1)) {
            // After a crash, the end that is written down is the next start.
            let end = run.end.filter(|&end| end != next.start);
            gatherer.signs_of_recording.extend(end.max(run.last_row).and_then(stamp));
            gatherer.starts.extend(stamp(next.start));
        }
        if unexplained > 0 {
            gatherer.account.notes.push(format!(
                "{unexplained} changes were called for by no user and no recorded automation, and are taken for people's; \
                 HomeKit makes such calls, and so do automations that the recorder excludes"
            ));
        }
        gatherer
    }
}

fn runs(database: &Database) -> rusqlite::Result<Vec<Run>> {
    if !database.has_table("recorder_runs")? {
        return Ok(Vec::new());
    }
    let run = |row: &Row| Ok(Run { start: row.get(0)?, end: row.get(1)?, last_row: None });
    // A purge may have taken the run that the oldest rows were written in.
    let purged = Run { start: 0, end: None, last_row: None };
    [Ok(purged)].into_iter().chain(database.connection.prepare(RUNS)?.query_map([], run)?).collect()
}
