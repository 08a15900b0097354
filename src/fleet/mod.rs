//! Simulated homes on threads, workers and shards.

mod evidence;
mod homes;
mod merge;
mod parallel;
mod simulate;
mod workers;

pub(crate) use self::homes::Fleet;
pub(crate) use self::merge::merge;
pub(crate) use self::parallel::in_order;
pub(crate) use self::simulate::{FleetOptions, simulate, simulate_plainly, try_planted_settings};
pub(crate) use self::workers::carry_out_order;
