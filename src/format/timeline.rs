//! A scenario with a world, a timeline of events, and what is expected over periods.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Input;
use super::document::Document;
use super::fault::{Fault, at};
use super::world::{self, MAX_DAYS, expectation_faults};
use crate::format::Expectation;
use crate::sim::{World, WorldEvent};
use crate::{Error, Problem};

const USUAL_DAYS: u32 = 365;

/// A test that lets a world live through a timeline.
#[serde_with::skip_serializing_none]
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TimelineFile {
    /// Where an editor finds the schema.
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    version: Option<u32>,
    name: Option<String>,
    /// What happens, in words.
    #[serde(rename = "if")]
    _given: Option<String>,
    /// What should follow, in words.
    #[serde(rename = "then")]
    _then: Option<String>,
    /// A world's file, relative to this one, or the world itself.
    #[schemars(with = "WorldOrFile")]
    world: Value,
    days: Option<u32>,
    homes: Option<u64>,
    /// The number of the first home: 0 unless given.
    home: Option<u64>,
    /// Added to `--seed`, so that a scenario can pin the life that it is about.
    seed: Option<u64>,
    #[serde(default)]
    timeline: Vec<WorldEvent>,
    #[serde(default)]
    expect: Vec<Expectation>,
}

#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "only its schema is used; the value is read apart, for better errors")]
enum WorldOrFile {
    File(PathBuf),
    World(Box<World>),
}

/// All that a simulation needs, checked.
#[derive(Clone, Debug)]
pub(crate) struct Timeline {
    pub(crate) name: String,
    /// `None` for the built-in demonstration.
    pub(crate) path: Option<PathBuf>,
    pub(crate) world: World,
    pub(crate) events: Vec<WorldEvent>,
    pub(crate) expectations: Vec<Expectation>,
    pub(crate) days: u32,
    pub(crate) homes: u64,
    pub(crate) first_home: u64,
    pub(crate) seed: u64,
}

impl Timeline {
    pub(crate) const MAX_DAYS: u32 = MAX_DAYS;
    pub(crate) const MAX_HOMES: u64 = 10_000_000;

    /// Reads a world or a scenario with a timeline.
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let cause = "this is a scenario of cycles, with no world";
        match Input::read(path)? {
            Input::Timeline(timeline) | Input::World(timeline) => Ok(timeline),
            Input::Cycles(_) => Err(Problem::new(path, None, cause, "use `dollhouse test`").into()),
        }
    }

    /// Reads back what [`Timeline::text`] gave.
    pub(crate) fn from_text(text: String) -> Result<Self, Error> {
        Self::from_document(&Document::parse(Path::new("the scenario"), text)?, &Document::read)
    }

    /// The same for so many `days`, if any are given.
    pub(crate) fn lasting(self, days: Option<u32>) -> Result<Self, Error> {
        match days.unwrap_or(self.days) {
            days @ 1..=Self::MAX_DAYS => Ok(Self { days, ..self }),
            days => Err(Error::Usage(format!("`days` is {days}; give 1 to {}", Self::MAX_DAYS))),
        }
    }

    /// The family house for `days`, with nothing scripted or expected.
    pub(crate) fn family(days: u32) -> Self {
        let (name, events, expectations) =
            (format!("{days} days of the family house"), Vec::new(), Vec::new());
        Self { name, events, expectations, days, ..Self::demonstration() }
    }

    /// A year in the family house, with a fault part-way through.
    pub(crate) fn demonstration() -> Self {
        let embedded = |text: &str| Document::parse(Path::new("the demonstration"), text.to_owned());
        let scenario = embedded(include_str!("../../scenarios/homes/scrambled-model.json"));
        let timeline = scenario
            .and_then(|it| Self::from_document(&it, &|_| embedded(include_str!("../../worlds/family.json"))));
        Self { path: None, ..timeline.expect("the built-in demonstration is valid") }
    }

    pub(super) fn from_world(document: &Document) -> Result<Self, Error> {
        let world: World = document.typed()?;
        document.check(world::faults(&world, &[]).0)?;
        let name = world.name.map_or_else(|| document.stem(), |name| name.to_string());
        let path = Some(document.path.clone());
        Ok(Self {
            name,
            path,
            world,
            events: Vec::new(),
            expectations: Vec::new(),
            days: USUAL_DAYS,
            homes: 1,
            first_home: 0,
            seed: 0,
        })
    }

    pub(super) fn from_document(
        document: &Document,
        open: &dyn Fn(&Path) -> Result<Document, Error>,
    ) -> Result<Self, Error> {
        let mut file: TimelineFile = document.typed()?;
        let apart =
            file.world.as_str().map(|path| open(&document.path.with_file_name("").join(path))).transpose()?;
        let world: World =
            apart.as_ref().map_or_else(|| document.typed_at(&file.world, at!["world"]), Document::typed)?;
        let (of_world, mut faults) = world::faults(&world, &file.timeline);
        match &apart {
            Some(apart) => apart.check(of_world)?,
            None => faults.extend(of_world.into_iter().map(|fault| fault.within(at!["world"]))),
        }
        let (days, homes) = (file.days.unwrap_or(USUAL_DAYS), file.homes.unwrap_or(1));
        for (key, value, most) in [("days", days.into(), MAX_DAYS.into()), ("homes", homes, Self::MAX_HOMES)]
        {
            if !(1..=most).contains(&value) {
                faults.push(Fault::new(at![key], format!("`{key}` is {value}"), format!("give 1 to {most}")));
            }
        }
        for (index, day) in file
            .timeline
            .iter()
            .enumerate()
            .filter_map(|(index, event)| Some((index, event.day.filter(|&day| day >= days)?)))
        {
            faults.push(Fault::new(
                at!["timeline", index, "day"],
                format!("day {day} never comes in {days} days"),
                "days count from 0; raise `days`",
            ));
        }
        for (index, expectation) in file.expect.iter().enumerate() {
            let own = expectation_faults(expectation, &world, &file.timeline);
            faults.extend(own.into_iter().map(|fault| fault.within(at!["expect", index])));
        }
        document.check(faults)?;
        // An event's place among those of its kind picks its random stream, which must not depend on later days.
        file.timeline.sort_by_key(|event| event.day);
        let (name, path) = (file.name.unwrap_or_else(|| document.stem()), Some(document.path.clone()));
        let (first_home, seed) = (file.home.unwrap_or(0).min(u64::MAX / 2), file.seed.unwrap_or(0));
        Ok(Self {
            name,
            path,
            world,
            events: file.timeline,
            expectations: file.expect,
            days,
            homes,
            first_home,
            seed,
        })
    }

    /// The text of a scenario that holds all of it, the world too.
    pub(crate) fn text(&self) -> String {
        super::to_readable_json(&TimelineFile {
            version: Some(super::VERSION),
            name: Some(self.name.clone()),
            world: serde_json::json!(self.world),
            days: Some(self.days),
            homes: Some(self.homes).filter(|&homes| homes > 1),
            home: Some(self.first_home).filter(|&home| home > 0),
            seed: Some(self.seed).filter(|&seed| seed > 0),
            // A run may have been shorter than its script.
            timeline: self.events.iter().filter(|event| event.day < Some(self.days)).cloned().collect(),
            expect: self.expectations.clone(),
            ..TimelineFile::default()
        })
    }
}
