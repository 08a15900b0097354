//! The program and the library as their users meet them. One binary, since each costs a link.
//!
//! Tests marked `ignore` need real services or real data; `.ci/run` provides those and runs them.

mod acceptance;
mod alerts;
mod architecture;
mod bad_input;
mod bandit_log;
mod bandits;
mod bench;
mod compare;
mod decisions;
mod default_learner;
mod drills;
mod durability;
mod embedded;
mod evidence;
#[cfg(unix)]
mod exec;
mod experiments;
mod fake_learner;
mod falsify;
mod fields;
mod fuzz;
mod groups;
mod guard;
mod guard_simulation;
mod home_assistant;
mod learners;
mod limit_terms;
mod limits;
mod lint;
mod log_guesses;
mod log_states;
mod logs;
#[cfg(unix)]
mod lost_work;
mod manual;
#[cfg(unix)]
mod memos;
mod metrics;
mod off_policy;
mod overrides;
mod peers;
mod product;
mod production;
mod promises;
mod reactions;
mod real_homes;
mod recorder;
mod recovery;
#[path = "../released/api.rs"]
mod released_api;
mod residents;
mod run;
mod scenarios;
mod second_thoughts;
mod soak;
mod stack;
mod standing;
mod stored;
mod streams;
mod support;
#[cfg(unix)]
mod swarm;
mod tables;
