//! Homes that come and go: a trace or a log read through, or a live stream followed. An embedded guard keeps its
//! homes here too.

mod automations;
mod baselines;
mod deferred;
mod follow;
mod footprint;
mod home;
mod homes;
mod intake;
mod leaps;
mod options;
mod posting;
mod replay;
mod saving;
mod seen;
mod sum_up;

pub(crate) use self::home::{Home, HomesConfig, Purpose};
pub(crate) use self::homes::{Homes, USUAL_MEMORY};
pub(crate) use self::options::{News, ReplayOptions};
pub(crate) use self::replay::replay;
pub(crate) use self::saving::SaveScope;
