//! The one loop, which joins a source of requests to a learner, and the grading of what comes of it.

mod bare;
mod curve;
mod decider;
mod digest;
mod engagement;
mod event;
mod examiner;
mod grader;
mod home_run;
mod observer;
mod playback;
mod scripted;
mod shadow;
mod simulated;
mod source;
mod step;
mod stored;
mod tally;
mod verdict;

pub(crate) use self::bare::BareLearner;
pub(crate) use self::curve::Curve;
pub(crate) use self::decider::Decider;
pub(crate) use self::engagement::Engagement;
pub(crate) use self::event::{Event, Happening, Landmark};
pub(crate) use self::examiner::{Examiner, ExpectationResult};
pub(crate) use self::grader::Grader;
pub(crate) use self::home_run::HomeRun;
pub(crate) use self::observer::{Observer, Served};
pub(crate) use self::playback::{Labels, Playback};
pub(crate) use self::scripted::Scripted;
pub(crate) use self::shadow::Shadow;
pub(crate) use self::simulated::SimulatedHome;
pub(crate) use self::source::{Answer, LateAnswer, Source};
pub(crate) use self::step::{run, step};
pub(crate) use self::tally::{Gauges, Tally};
pub use self::verdict::Verdict;
