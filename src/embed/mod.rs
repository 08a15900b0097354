//! The guard inside a product: the public handle, and the thread behind it.
//!
//! A call becomes what a line of a trace would be, and from there it takes the same way as a live stream's, through the
//! same guarded learner that the drills run.

mod builder;
mod chores;
mod guard;
mod inputs;
mod outputs;
mod worker;

pub use self::builder::GuardBuilder;
pub use self::guard::Guard;
pub use self::inputs::{Declarations, Request};
pub use self::outputs::{Decision, DecisionId, Event, EventKind, Snapshot};
