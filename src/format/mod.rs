//! Worlds, scenarios and traces: reading, checking, writing, versions.

mod account;
mod benchmark;
mod commented_file;
mod dates;
mod document;
mod expectation;
mod fault;
mod files;
pub(crate) mod filesystem;
mod lines;
mod links;
mod loose_json;
mod readable_json;
mod unsaved;

mod normalise;
mod rearrange;
mod reply;
mod scenario;
mod schema;
mod text;
mod timeline;
mod trace;
mod world;

use std::path::Path;

pub(crate) use self::account::{Account, Format, Skip, Skipped};
pub(crate) use self::benchmark::SavedBenchmark;
pub(crate) use self::commented_file::CommentedFile;
pub(crate) use self::dates::{Calendar, DateOrder, Stamp};
pub(crate) use self::document::Document;
pub(crate) use self::expectation::{Claim, Expectation};
pub(crate) use self::fault::Fault;
pub(crate) use self::files::{RUN_LOCK, find_files, has_extension, is_passed_over};
pub(crate) use self::lines::Lines;
pub(crate) use self::links::{LinkSpec, resolve_scene};
pub(crate) use self::readable_json::to_readable_json;
pub(crate) use self::reply::FeedbackWord;
pub(crate) use self::scenario::{Draft, Expect, Role, Scenario, Step};
pub(crate) use self::schema::Schema;
pub(crate) use self::text::{decoded, read_whole, unreadable};
pub(crate) use self::timeline::Timeline;
pub(crate) use self::trace::{
    Answerable, Components, EarlyAnswer, HomeLedger, Label, Ledger, LimitAudit, Line, MAX_HOMES, NameBudgets,
    Parsed, Parser, Record, Redeclaration, Said, Scope, TraceEraser, TraceReader, TraceWriter, TracedCycle,
    too_many_homes,
};
pub(crate) use self::unsaved::UnsavedScenario;
use crate::Error;

/// The version of the worlds, scenarios, traces, snapshots, plans and results that this release writes and reads.
pub(crate) const VERSION: u32 = 1;

/// A JSON file, known by what it holds.
pub(crate) enum Input {
    Cycles(Scenario),
    /// A scenario with a world and a timeline.
    Timeline(Timeline),
    /// A world, as a timeline in which nothing is scripted or expected.
    World(Timeline),
}

impl Input {
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        Self::of(&Document::read(path)?)
    }

    fn of(document: &Document) -> Result<Self, Error> {
        if ["world", "timeline"].iter().any(|key| document.get(key).is_some()) {
            Timeline::from_document(document, &Document::read).map(Self::Timeline)
        } else if ["rooms", "residents", "population"].iter().any(|key| document.get(key).is_some()) {
            Timeline::from_world(document).map(Self::World)
        } else {
            Scenario::from_document(document).map(Self::Cycles)
        }
    }
}

/// The cause and the remedy, if a file's version is not one that this release reads.
pub(crate) fn version_fault(version: u64) -> Option<(String, String)> {
    let remedy = format!("this release reads version {VERSION}; a later version needs a later Dollhouse");
    (version != u64::from(VERSION)).then(|| (format!("version {version} is unknown"), remedy))
}
