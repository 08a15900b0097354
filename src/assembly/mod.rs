//! The project's words as types: components, links, assemblies, situations and feedback.

mod clock;
mod component;
mod cycle;
mod feedback;
mod home;
mod label;
mod limit;
mod link;
mod memo;
mod name;
mod reticence;
mod scene;
mod seed;
mod situation;
mod time;

pub(crate) use clock::{Moment, RunClock};
pub use component::{Component, Declaration};
pub(crate) use cycle::{Cycle, Deployment, Entry, Groups, LiftedLimits, Notice, Reply};
pub(crate) use feedback::is_a_probability;
pub use feedback::{Feedback, Lesson};
pub use home::HomeId;
pub(crate) use label::{LimitField, MatchLabel, is_near_miss};
pub use limit::Limit;
pub(crate) use limit::{LimitSet, UnmatchedTerm};
pub use link::{Assembly, Link};
pub(crate) use memo::Memo;
pub use name::Name;
pub(crate) use name::{Allowance, Spending};
pub(crate) use reticence::Reticence;
pub use scene::{InvalidLink, Need, Offer, Scene};
pub(crate) use seed::{Rng, mix, stream, unit};
pub(crate) use situation::Aspect;
pub use situation::{Context, Situation, Value};
pub use time::Time;
