//! What was read from a trace or a log, and what was left out and why.

use std::collections::BTreeMap;
use std::path::Path;

use crate::assembly::Time;
use crate::words::words;
use crate::{Error, Problem};

words! {
    pub(crate) enum Format {
        Trace,
        HomeAssistantHistory,
        WideTable,
        Casas,
        Intervals,
        Activities,
        Table,
        Decisions,
        Dsjson,
        HomeAssistantActivity,
        HomeAssistantRecorder,
    }
}

words! {
    /// Why a row made no cycle. Those that cannot be read come first.
    pub(crate) enum Skip {
        BadLine,
        BadTime,
        Incomplete,
        EndsBeforeItStarts,
        UnknownState,
        Title,
        SeenBefore,
        NoState,
        Unchanged,
        Off,
        Repeat,
        Together,
        NoChoice,
        Number,
        Other,
        NoDecision,
        SentTwice,
        Held,
        Automation,
        Script,
        Resumed,
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Account {
    pub(crate) format: Format,
    pub(crate) period: Option<[Time; 2]>,
    /// The rows of a log, or the filled cells of a wide one. Each is a cycle, is context, or is skipped.
    pub(crate) rows: u64,
    pub(crate) cycles: u64,
    /// Rows that say where people are, what a room is like, or what is available.
    pub(crate) context_rows: u64,
    pub(crate) reordered: u64,
    /// What the learner chooses among.
    pub(crate) devices: Vec<String>,
    pub(crate) rooms: Vec<String>,
    /// What each cycle asks of the learner.
    pub(crate) question: Option<String>,
    pub(crate) skipped: BTreeMap<Skip, Skipped>,
    /// What was assumed, or is worth a look.
    pub(crate) notes: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Skipped {
    pub(crate) count: u64,
    pub(crate) line: usize,
    pub(crate) example: String,
}

impl Format {
    pub(crate) fn phrase(self) -> &'static str {
        match self {
            Self::Trace => "a trace",
            Self::HomeAssistantHistory => "a Home Assistant history",
            Self::HomeAssistantActivity => "a Home Assistant Activity download",
            Self::HomeAssistantRecorder => "a Home Assistant recorder's database",
            Self::WideTable => "a table with a column for each device",
            Self::Casas => "a CASAS log",
            Self::Intervals => "an interval log",
            Self::Activities => "an interval log of activities",
            Self::Table => "a table with a reading on each row",
            Self::Decisions => "a table of decisions",
            Self::Dsjson => "a Vowpal Wabbit decision log",
        }
    }

    pub(crate) fn is_home_assistants(self) -> bool {
        self == Self::HomeAssistantHistory || self.tells_causes()
    }

    /// Whether it says who or what made each change.
    pub(crate) fn tells_causes(self) -> bool {
        matches!(self, Self::HomeAssistantActivity | Self::HomeAssistantRecorder)
    }

    /// Whether it says what was served and what people made of that. A home's log says only what they did.
    pub(crate) fn has_feedback(self) -> bool {
        matches!(self, Self::Trace | Self::Decisions | Self::Dsjson)
    }
}

impl Skip {
    pub(crate) fn phrase(self) -> &'static str {
        match self {
            Self::BadLine => "bad line",
            Self::BadTime => "no time that can be read",
            Self::Incomplete => "no device",
            Self::EndsBeforeItStarts => "ends before it starts",
            Self::UnknownState => "neither on, off nor a number",
            Self::Title => "a title",
            Self::SeenBefore => "seen before the restart",
            Self::NoState => "state unknown",
            Self::Unchanged => "no change of state",
            Self::Off => "turned off",
            Self::Repeat => "a repeat within a minute",
            Self::Together => "switched along with another",
            Self::NoChoice => "the only device to choose",
            Self::Number => "a number that is not context",
            Self::NoDecision => "no decision that was served",
            Self::SentTwice => "sent twice",
            Self::Held => "days ahead, so kept until its home's next line",
            Self::Automation => "by an automation",
            Self::Script => "by a script",
            Self::Resumed => "on again after a short stop",
            Self::Other => "not a device to choose",
        }
    }

    /// Whether the row is at fault, rather than merely of no use.
    pub(crate) fn is_a_fault(self) -> bool {
        self <= Self::UnknownState
    }
}

impl Account {
    pub(crate) fn new(format: Format) -> Self {
        Self {
            format,
            period: None,
            rows: 0,
            cycles: 0,
            context_rows: 0,
            reordered: 0,
            devices: Vec::new(),
            rooms: Vec::new(),
            question: None,
            skipped: BTreeMap::new(),
            notes: Vec::new(),
        }
    }

    pub(crate) fn count(&self, why: Skip) -> u64 {
        self.skipped.get(&why).map_or(0, |skipped| skipped.count)
    }

    pub(crate) fn skip(&mut self, why: Skip, line: usize, example: impl FnOnce() -> String) {
        let first = || Skipped { count: 0, line, example: format!("{:.120}", example()) };
        self.skipped.entry(why).or_insert_with(first).count += 1;
    }

    /// An error, if bad lines of `path` were passed over and no cycle was found. To end well would pass for a result.
    pub(crate) fn nothing_but_bad_lines(&self, path: &Path, remedy: &str) -> Option<Error> {
        let bad = self.skipped.get(&Skip::BadLine).filter(|_| self.cycles == 0)?;
        let cause = format!("no line could be used, and the first says: {}", bad.example);
        Some(Problem::new(path, Some(bad.line), cause, remedy).into())
    }

    pub(crate) fn cover(&mut self, time: Time) {
        let [first, last] = self.period.get_or_insert([time; 2]);
        if time.unix() > last.unix() {
            *last = time;
        } else if time.unix() < first.unix() {
            *first = time;
        }
    }
}
