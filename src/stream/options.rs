//! What a caller tells a replay, and what it hears back while a stream runs.

use smart_default::SmartDefault;

use super::USUAL_MEMORY;
use crate::Problem;
use crate::assembly::Moment;
use crate::engine::Event;
use crate::logs::Hints;

type Listener = Box<dyn Fn(News) + Sync>;

#[derive(SmartDefault)]
pub(crate) struct ReplayOptions {
    /// How to read the recording.
    pub(crate) hints: Hints,
    /// Whether to run the baselines beside the learner, on a log.
    pub(crate) wants_baselines: bool,
    /// The limit, in bytes.
    #[default(USUAL_MEMORY)]
    pub(crate) memory: usize,
    pub(crate) listener: Option<Listener>,
}

/// Something that whoever started the stream should hear of at once.
pub(crate) enum News<'a> {
    /// With how many there have been.
    BadLine(&'a Problem, u64),
    Event(&'a Event),
    /// It goes on from an earlier run, which had this many cycles.
    Resumed(u64),
    /// Something about what that run left, such as that a checkpoint was damaged.
    Warning(&'a str),
    /// A home's latest model could not be saved. It goes on from an earlier one, or untaught.
    LessonsLost {
        home: u64,
        home_name: &'a Option<String>,
        saved: Option<Moment>,
    },
    /// A cycle has no time, so a restart knows it only by its place in the input.
    Timeless,
}

impl ReplayOptions {
    pub(super) fn tell(&self, news: News) {
        if let Some(listener) = &self.listener {
            listener(news);
        }
    }
}
