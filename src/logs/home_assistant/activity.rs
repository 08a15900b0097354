//! The columns of the Activity download that say what made each change.

use xxhash_rust::xxh3::xxh3_64;

use crate::assembly::Name;
use crate::format::Stamp;
use crate::logs::cause::Cause;
use crate::logs::cells::{Cells, cell};
use crate::logs::columns::{Column, Columns, key};
use crate::logs::entity::domain_of;
use crate::logs::readings::Gatherer;

/// The place of each column that there is.
pub(in crate::logs) struct ActivityColumns {
    usual: Columns,
    name: Option<usize>,
    message: Option<usize>,
    context: Option<usize>,
    user: Option<usize>,
    event: Option<usize>,
    domain: Option<usize>,
    service: Option<usize>,
    origin: Option<usize>,
}

impl ActivityColumns {
    /// Nothing, unless `header` is that of an Activity download.
    pub(in crate::logs) fn find(header: &Cells, usual: Columns) -> Option<Self> {
        let place = |heading: &str| header.iter().position(|cell| key(cell) == key(heading));
        let columns = Self {
            usual,
            name: place("name"),
            message: place("message"),
            context: place("context_id"),
            user: place("context_user_id"),
            event: place("context_event_type"),
            domain: place("context_domain"),
            service: place("context_service"),
            origin: place("context_entity_id"),
        };
        let has_the_usual =
            [Column::Time, Column::Device, Column::State].iter().all(|&it| usual.get(it).is_some());
        (has_the_usual && columns.user.or(columns.event).is_some()).then_some(columns)
    }

    /// Returns whether the row tells of an event, and not of a state. Home Assistant's own starts and stops are noted.
    pub(in crate::logs) fn take_an_event(&self, cells: &Cells, gatherer: &mut Gatherer) -> bool {
        let [time, state] = [Column::Time, Column::State].map(|it| cell(cells, self.usual.get(it)));
        let (Some(stamp), None) = (time.and_then(Stamp::parse), state) else { return false };
        match [self.name, self.message].map(|at| cell(cells, at)) {
            [Some("Home Assistant"), Some("started")] => gatherer.starts.push(stamp),
            [Some("Home Assistant"), Some("stopped")] => gatherer.signs_of_recording.push(stamp),
            _ => {}
        }
        true
    }

    /// What made the row's change, and its call.
    pub(in crate::logs) fn cause(&self, cells: &Cells) -> Result<(Cause, u32), String> {
        let [entity, context, user, event, domain, service, origin] = [
            self.usual.get(Column::Device),
            self.context,
            self.user,
            self.event,
            self.domain,
            self.service,
            self.origin,
        ]
        .map(|at| cell(cells, at));
        let person = user.map(|id| Name::parse(&id.to_lowercase())).transpose()?;
        let is_a_script = event == Some("script_started") || domain == Some("script");
        // An automation that a person sets off has that person's id here, so it must be asked about first.
        let cause = match person {
            _ if event == Some("automation_triggered") || domain == Some("automation") => {
                Cause::Automation(Name::parse(origin.unwrap_or("an automation"))?)
            }
            Some(person) if is_a_script && entity.and_then(domain_of) != Some("script") => {
                Cause::ScriptOf(person)
            }
            Some(person) => Cause::Person(person),
            None if is_a_script => Cause::Script(Name::parse(&script(origin, service))?),
            None if event.is_none() && origin.is_some() && origin != entity => Cause::Following,
            None => Cause::Untold,
        };
        // Changes of state come with no context's id, so those of one scene are known by who called for a scene.
        let scene = domain
            .filter(|&it| it == "scene" || it == "script")
            .map(|it| [it, user.unwrap_or_default()].concat());
        let call = scene.as_deref().or(context).map_or(0, |it| xxh3_64(it.as_bytes()) as u32);
        Ok((cause, call))
    }
}

/// A script is also a service of its own.
fn script(origin: Option<&str>, service: Option<&str>) -> String {
    match (origin, service) {
        (Some(script), _) => script.to_owned(),
        (None, None | Some("turn_on" | "toggle")) => "a script".to_owned(),
        (None, Some(script)) => format!("script.{script}"),
    }
}
