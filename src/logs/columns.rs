//! What a log's columns hold, as its header says or as the user does.

use std::str::FromStr;

use super::cells::composed;
use crate::words::{Word, did_you_mean, words};

words! {
    pub(crate) enum Column {
        Time,
        /// Where the day stands apart from the time.
        Date,
        End,
        Device,
        State,
        Room,
        Kind,
        User,
        /// These four are those of a table of decisions.
        Action,
        Reward,
        Probability,
        Context,
    }
}

/// The user's word on one column: its heading, or its number from 1.
#[derive(Clone, Debug)]
pub(crate) struct Naming {
    pub(super) column: Column,
    pub(super) heading: String,
}

/// The place of each column that there is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Columns([Option<usize>; Column::ALL.len()]);

impl Column {
    /// The usual headings, the likeliest first, in lower case and with nothing between the words.
    fn headings(self) -> &'static [&'static str] {
        match self {
            Self::Time => &[
                "lastchanged",
                "lastupdated",
                "timestamp",
                "datetime",
                "starttime",
                "start",
                "time",
                "lastchangedts",
                "lastupdatedts",
                "ts",
                "created",
                "createdat",
            ],
            Self::Date => &["date", "day"],
            Self::End => &["endtime", "end"],
            Self::Device => &[
                "entityid",
                "entity",
                "device",
                "sensor",
                "deviceid",
                "sensorid",
                "devicename",
                "sensorname",
            ],
            Self::State => &["state", "value", "status", "message"],
            Self::Room => &["room", "area", "place", "location"],
            Self::Kind => &["kind", "type"],
            Self::User => &["user", "resident", "person"],
            // In a home's log these words mean other things.
            Self::Action | Self::Reward | Self::Probability | Self::Context => &[],
        }
    }

    pub(super) fn is_of_decisions(self) -> bool {
        matches!(self, Self::Action | Self::Reward | Self::Probability | Self::Context)
    }
}

impl Columns {
    /// Those that `header` has, or else the first naming that it does not fit.
    pub(super) fn find<'a>(header: &[impl AsRef<str>], namings: &'a [Naming]) -> Result<Self, &'a Naming> {
        let keys: Vec<String> = header.iter().map(|cell| key(cell.as_ref())).collect();
        let place = |heading: &str| keys.iter().position(|key| key == heading);
        let mut columns = Self::default();
        for naming @ Naming { column, heading } in namings {
            let numbered = || heading.parse::<usize>().ok()?.checked_sub(1);
            columns.0[*column as usize] = Some(place(&key(heading)).or_else(numbered).ok_or(naming)?);
        }
        let mut fill = |column: Column, headings: &[&str]| {
            let free = headings.iter().filter_map(|it| place(it)).find(|&at| !columns.0.contains(&Some(at)));
            columns.0[column as usize] = columns.0[column as usize].or(free);
        };
        for &column in Column::ALL {
            fill(column, column.headings());
        }
        // Interval logs call a device its location, or list activities in place of devices.
        if place("endtime").is_some() {
            fill(Column::Device, &["location", "activity", "id"]);
        }
        if columns.get(Column::Time).is_none() {
            columns.0.swap(Column::Time as usize, Column::Date as usize);
        }
        Ok(columns)
    }

    pub(super) fn get(self, column: Column) -> Option<usize> {
        self.0[column as usize]
    }

    /// As `--columns` would name them, and then those that are left.
    pub(super) fn describe(self, header: &[impl AsRef<str>]) -> String {
        let named = Column::ALL
            .iter()
            .filter_map(|&it| Some(format!("{it}={}", header.get(self.get(it)?)?.as_ref())));
        let left: Vec<&str> =
            (0..header.len()).filter(|&at| !self.holds(at)).map(|at| header[at].as_ref()).collect();
        let left =
            if left.is_empty() { String::new() } else { format!("; not read: {:.200}", left.join(", ")) };
        format!("the columns are {}{left}", named.collect::<Vec<_>>().join(","))
    }

    pub(super) fn holds(self, at: usize) -> bool {
        self.0.contains(&Some(at))
    }

    pub(super) fn with(mut self, column: Column, at: usize) -> Self {
        self.0[column as usize] = Some(at);
        self
    }
}

impl Naming {
    /// The cause and the remedy, when `header` has no such column.
    pub(super) fn fault(&self, header: &[impl AsRef<str>]) -> (String, String) {
        let Self { column, heading } = self;
        let remedy = did_you_mean(heading, header.iter().map(AsRef::as_ref));
        (format!("there is no column `{heading}` to hold the {column}"), remedy)
    }
}

impl std::fmt::Display for Naming {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}={}", self.column, self.heading)
    }
}

impl FromStr for Naming {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (column, heading) = text.split_once('=').ok_or("write it as in time=When,device=What,state=3")?;
        let column = column.trim().to_lowercase().replace("propensity", "probability").parse()?;
        Ok(Self { column, heading: heading.trim().to_owned() })
    }
}

pub(super) fn key(heading: &str) -> String {
    composed(heading).chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
