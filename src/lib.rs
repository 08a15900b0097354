//! A test range and a safety net for programs that learn online.
//!
//! Implement [`Learner`], wrap it in a [`LearnerSpec`], and a [`Rig`] will run it in simulated homes
//! under the monitors and the guard, replay traces through it, and test it on scenarios. A [`Guard`] puts it in a
//! product, under the same monitors and guard.
//!
//! ```
//! use dollhouse::{Rig, Verdict};
//!
//! let rig = Rig::new("frequent".parse()?).seed(7);
//! let month = rig.run("worlds/studio.json", Some(30))?;
//! assert!(month.jaccard() > Some(0.5));
//!
//! let results = rig.test("scenarios/paper/3-room-by-room.json")?;
//! assert_eq!(results[0].verdict, Verdict::Pass);
//! # Ok::<(), dollhouse::Error>(())
//! ```
//!
//! Types that implement `serde`'s traits can be kept in a model. Do not rely on their form being that of a
//! file or of the learner protocol.
//!
//! A run is a function of its inputs and its seed, and its [`Summary`] says how it went.
//!
//! ```
//! use dollhouse::{GuardMode, LearnerSpec, Rig};
//!
//! let rig = Rig::new(LearnerSpec::default().set("rate=0.5")?).guard(GuardMode::Watch);
//! let trace = "tests/stored/1/trace.jsonl";
//! let summary = rig.replay(trace)?;
//! summary.check_learner()?;
//! assert_eq!((summary.cycles(), summary.rollbacks(), summary.verdict()), (3, 0, None));
//! assert!(summary.acceptance().is_some_and(|it| it < 1.0));
//! assert_eq!(summary.digest(), rig.replay(trace)?.digest());
//! # Ok::<(), dollhouse::Error>(())
//! ```

mod assembly;
#[doc(hidden)]
pub mod bridge;
mod cli;
mod embed;
mod engine;
mod error;
mod export;
mod fleet;
mod format;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod guard;
mod host;
mod interrupt;
mod learn;
mod logs;
mod monitor;
mod results;
mod rig;
mod sim;
mod stats;
mod store;
mod stream;
mod suite;
mod web;
mod words;

pub use assembly::{
    Assembly, Component, Context, Declaration, Feedback, HomeId, InvalidLink, Lesson, Limit, Link, Name,
    Need, Offer, Scene, Situation, Time, Value,
};
#[doc(hidden)]
pub use cli::main;
pub use embed::{
    Decision, DecisionId, Declarations, Event, EventKind, Guard, GuardBuilder, Request, Snapshot,
};
pub use engine::Verdict;
pub use error::{Error, LearnerError, Problem};
pub use guard::{Chooser, GuardMode};
pub use learn::{Learner, LearnerSpec, Proposal, Reason, Settings};
pub use monitor::Severity;
pub use results::Summary;
pub use rig::Rig;
pub use suite::{Breach, Counterexample, Dice, Property, Script, TestResult};
