//! What comes of running homes, be they simulated or replayed.
//!
//! There are three results, each within the next. A [`Tally`](crate::engine::Tally) is what the metrics
//! say at one moment. [`Totals`] add a run's story, history, verdicts and incidents. A [`Summary`] adds
//! what was run. The first two hold one home or many, and add up.

mod command;
mod history;
mod incident;
mod latency;
mod live;
mod outputs;
mod pace;
mod recorder;
mod roster;
mod standing;
mod stored;
mod story;
mod summary;
mod tables;
mod totals;

pub(crate) use self::command::command_line;
pub(crate) use self::history::History;
pub(crate) use self::incident::Incident;
pub(crate) use self::latency::{Latencies, Latency};
pub(crate) use self::live::{Closeup, LiveMetrics, LiveStatus, LiveView, RunStatus, RunningHome};
pub(crate) use self::outputs::{Outputs, Sinks, Trace, scratch_folder};
pub(crate) use self::recorder::{Ending, FinishedHome, POST_EVERY, Recorder};
pub(crate) use self::roster::{ListedHome, Presence, RosterView};
pub(crate) use self::standing::{Showing, Standing, Stretch};
pub(crate) use self::stored::{restore_point, store_point};
pub(crate) use self::story::Story;
pub(crate) use self::summary::Job;
pub use self::summary::Summary;
pub(crate) use self::tables::Tables;
pub(crate) use self::totals::{Baseline, RankedHome, Replayed, Totals, WorstHomes};
