//! How often a resident asks: less than their routine gives occasion to, or again and again within one stay.

use std::ops::Range;

use bevy_ecs::prelude::*;

use super::tick::Home;
use crate::assembly::{mix, unit};

/// Further requests come within this long of the first, so that nobody asks in their sleep.
const BURST_SECONDS: i64 = 45 * 60;

#[derive(Component)]
pub(super) struct Usage {
    /// The mean number of requests that one occasion leads to.
    rate: f64,
    /// When they will ask again in this stay, the soonest last.
    due: Vec<i64>,
}

/// Whoever is due to ask again.
pub(super) fn ask_again(home: &mut Home) -> Option<Entity> {
    let now = home.clock.now.unix();
    let due = home.everyone.iter_mut().filter(|(_, _, usage, _)| usage.next() == Some(now));
    let (entity, _, mut usage, _) = due.min_by_key(|&(_, &serial, ..)| serial)?;
    usage.due.pop();
    Some(entity)
}

impl Usage {
    pub(super) fn new(rate: f64) -> Self {
        Self { rate, due: Vec::new() }
    }

    pub(super) fn next(&self) -> Option<i64> {
        self.due.last().copied()
    }

    /// Plans the requests of a `stay` that gives occasion for one, at `boost` times the usual rate.
    /// Returns whether they ask as it begins.
    pub(super) fn begin(&mut self, stay: Range<i64>, boost: f64, dice: u64) -> bool {
        let (rate, seconds) = (boost * self.rate, (stay.end - stay.start - 1).min(BURST_SECONDS));
        if rate <= 1.0 || seconds <= 0 {
            return unit(dice) < rate;
        }
        // Geometric, so that most stays have few and some have many, as in real logs.
        let more = ((1.0 - unit(dice)).ln() / (1.0 - 1.0 / rate).ln()) as u64;
        self.due = (0..more).map(|at| stay.start + 1 + (mix(dice, at) % seconds as u64) as i64).collect();
        self.due.sort_unstable_by(|a, b| b.cmp(a));
        self.due.dedup();
        true
    }
}
