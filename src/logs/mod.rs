//! Other people's logs, read as cycles. `decisions` reads a bandit's, and the rest a real home's.
//!
//! `rows` reads a file of text, and `home_assistant` what only Home Assistant has. Both give `readings`, in order of
//! time. `home` decides what can be asked of them, and `switch` tells what each one changed. Then `walk` makes a cycle of
//! each use by a person, and `acts` of each act of an automation. `log` puts these together.

mod acts;
mod cause;
mod cells;
mod column_guesses;
mod columns;
mod decisions;
mod entity;
mod groups;
mod home;
mod home_assistant;
mod household;
mod layout;
mod log;
mod movements;
mod names;
mod readings;
mod recording;
mod rooms;
mod rows;
mod state;
mod switch;
mod unreachable;
mod walk;

pub(crate) use self::acts::Override;
pub(crate) use self::columns::Naming;
pub(crate) use self::home_assistant::{database_in, is_a_user_id};
pub(crate) use self::household::{ActCounts, AutomationRecord, Household};
pub(crate) use self::log::Log;
pub(crate) use self::movements::MovementLog;
pub(crate) use self::recording::{Hints, Recording};
pub(crate) use self::rooms::RoomMap;
