//! The HTTP edge: a run's metrics and live view, and the scenario editor.

mod server;
mod studio;
mod visitors;
mod watch;

pub(crate) use self::studio::studio;
pub(crate) use self::watch::Watch;
