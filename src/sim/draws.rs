//! Every draw about one wish. Each is keyed by the home, the resident, the time and its purpose, so none moves another.

use crate::assembly::{Time, mix, unit};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Draws {
    pub(super) key: u64,
    pub(super) now: Time,
}

/// What a draw is for. A new one goes last, so that a world lives as it did.
#[derive(Clone, Copy)]
pub(super) enum Draw {
    Fickle = 1,
    Erratic,
    Slip,
    Silence,
    Rejection,
    Lateness,
    Delay,
    SlippedNeed,
    Leaning,
    OraclesGuesses,
    Asking,
    Settling,
    Absence,
    Tolerance,
    Rating,
    Stars,
    TurningDown,
    LateObjection,
    SecondThoughts,
}

impl Draws {
    pub(super) fn roll(self, draw: Draw) -> u64 {
        mix(self.key, draw as u64)
    }

    pub(super) fn happens(self, draw: Draw, share: f64) -> bool {
        unit(self.roll(draw)) < share
    }

    /// The share that a spell has now, which is none once it has ended.
    pub(super) fn share_of(self, (share, until): (f64, i64)) -> f64 {
        if self.now.unix() < until { share } else { 0.0 }
    }
}
