//! Traces: recorded cycles, one JSON object on each line.

mod answers;
mod audit;
mod budget;
mod declare;
mod file;
mod ledger;
mod parse;
mod read;
mod resolve;
mod salvage;
mod scenes;
mod scope;
mod vocabulary;
mod write;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::value::RawValue;

pub(crate) use self::answers::{Answerable, EarlyAnswer, Said};
pub(crate) use self::audit::{LimitAudit, Redeclaration};
pub(crate) use self::budget::NameBudgets;
pub(crate) use self::file::TraceEraser;
pub(crate) use self::ledger::{HomeLedger, Ledger};
pub(crate) use self::parse::{Parsed, Parser};
pub(crate) use self::read::TraceReader;
use self::salvage::Salvage;
pub(crate) use self::scope::{Components, Scope};
pub(crate) use self::write::{TraceWriter, TracedCycle};
use super::LinkSpec;
use super::fault::{Fault, at};
use super::reply::FeedbackWord;
use crate::assembly::{Context, Declaration, Entry, Groups, HomeId, Limit, Name, Time};

/// The most homes that one trace, one stream or one guard may have.
pub(crate) const MAX_HOMES: usize = 1_000_000;

/// One entry of a trace or a log.
#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub(crate) home: u64,
    pub(crate) line: usize,
    pub(crate) entry: Entry,
}

/// One line of a trace: declarations, a cycle, a late answer, a sign of life, an outage or a deployment.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Line<'a> {
    pub(crate) version: Option<u64>,
    /// The home that the line is about. Declarations that name none are for all.
    pub(crate) home: Option<Label>,
    /// Declarations by name. `null` retires one.
    pub(crate) components: Option<IndexMap<Name, Option<Declaration>>>,
    /// Each user's groups. `null` retires one.
    pub(crate) users: Option<IndexMap<Name, Option<Groups>>>,
    /// Replaces the list of limits of the line's home, or with no home the fleet's. Both lists apply.
    pub(crate) limits: Option<Vec<Limit>>,
    /// Lets a later line answer this cycle.
    pub(crate) id: Option<Label>,
    /// The id of the cycle that this line answers.
    pub(crate) answers: Option<Label>,
    /// The sensors that have just reported. The monitors notice when one stops.
    pub(crate) heard: Option<Vec<Name>>,
    /// What a version of the learner that has just gone into service is called.
    pub(crate) deployed: Option<Label>,
    /// When an outage began that ends at this line's `time`. The monitors do not take it for an absence.
    pub(crate) down_since: Option<Time>,
    // Left unparsed, since its spelling may have to be settled.
    #[serde(borrow)]
    #[schemars(with = "Option<Time>")]
    pub(crate) time: Option<&'a RawValue>,
    pub(crate) user: Option<Name>,
    pub(crate) context: Option<Context>,
    /// The names of the components present.
    // Left unparsed, since the same few lists come again and again.
    #[serde(borrow)]
    #[schemars(with = "Option<Vec<Name>>")]
    pub(crate) present: Option<&'a RawValue>,
    /// What the resident asked for.
    pub(crate) ideal: Option<Vec<LinkSpec>>,
    /// What was proposed at the time.
    pub(crate) served: Option<Vec<LinkSpec>>,
    /// The chance, from 0 to 1, that it gave `served` of being exactly right.
    pub(crate) confidence: Option<f64>,
    /// The chance, above 0 and at most 1, that `served` had of being served.
    pub(crate) probability: Option<f64>,
    /// Another name for `probability`.
    pub(crate) propensity: Option<f64>,
    /// The verdict on `served`.
    pub(crate) feedback: Option<FeedbackWord>,
    /// What `served` was worth, from 0 to 1. An accept is worth 1, and a rejection or a correction 0.
    pub(crate) reward: Option<f64>,
    /// What the resident really wanted, for grading alone.
    pub(crate) truth: Option<Vec<LinkSpec>>,
}

impl Line<'_> {
    /// Whether it is a cycle, an answer, a sign of life or an outage, which happen in one home.
    pub(crate) fn is_an_occurrence(&self) -> bool {
        self.present.is_some() || self.answers.is_some() || self.heard.is_some() || self.down_since.is_some()
    }

    fn take_said(&mut self) -> Result<Said, Fault> {
        if self.probability.zip(self.propensity).is_some_and(|(one, other)| one != other) {
            let remedy = "they are one thing, so give just one";
            return Err(Fault::new(at![], "`probability` and `propensity` differ", remedy));
        }
        let probability = self.probability.or(self.propensity);
        Ok(Said { feedback: self.feedback, ideal: self.ideal.take(), reward: self.reward, probability })
    }
}

/// A name or a whole number.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "text or a whole number")]
pub(crate) enum Label {
    Number(u64),
    Text(String),
}

impl Label {
    const MAX_BYTES: usize = 256;

    fn into_text(self) -> Result<String, Fault> {
        match self {
            Self::Number(number) => Ok(number.to_string()),
            Self::Text(text) if text.len() <= Self::MAX_BYTES => Ok(text),
            Self::Text(_) => {
                let limit = Self::MAX_BYTES;
                let cause = format!(
                    "an id, or the name of a home or a deployment, is over the limit of {limit} bytes"
                );
                Err(Fault::new(at![], cause, "shorten it"))
            }
        }
    }

    fn into_home(self) -> Result<HomeId, Fault> {
        match self {
            Self::Number(number) => Ok(number.into()),
            Self::Text(_) => Ok(self.into_text()?.as_str().into()),
        }
    }
}

pub(crate) fn too_many_homes() -> Fault {
    Fault::new(at![], format!("there are more than {MAX_HOMES} homes"), "split them among several processes")
}
