//! A quick look through the one most trusted view, which is all that a firm habit needs.

use std::hint::select_unpredictable;

use super::cells::NO_ROW;
use super::habit::Habit;
use super::lanes::lanes;
use super::outlook::Outlook;
use super::wins_and_tries::{WinsAndTries, unpack};

/// The share of all strength that the favourite must have at each pace.
const STEADY_SURE: f32 = 0.95;
const QUICK_SURE: f32 = 0.6;
/// The steady share that will do in a hurry.
const HASTY_SURE: f32 = 0.92;
/// Wins and tries that every option is given, so that one lucky lesson makes nothing sure.
const FREE_WINS: f32 = 0.03;
const FREE_TRIES: f32 = 0.12;

#[derive(Clone, Copy, Default)]
pub(super) struct Scouting {
    /// Counted from the question's first option.
    pub(super) favourite: usize,
    /// It knows every option, and at both paces its favourite is well ahead.
    pub(super) is_sure: bool,
}

/// What one cell's row says of these options.
#[inline]
pub(super) fn scout(habit: &Habit, cell: u32, options: &mut [Outlook], is_hasty: bool) -> Scouting {
    let (mut favourite, mut best, mut total, mut knows_all) = (0, [0.0; 2], [0.0; 2], true);
    let (mut territory, mut row) = (None, NO_ROW);
    for (at, option) in options.iter_mut().enumerate() {
        let Some(column) = option.column.map(|at| &habit.columns[at]) else {
            knows_all = false;
            continue;
        };
        if territory.replace(column.territory) != Some(column.territory) {
            row = habit.territories[usize::from(column.territory)].row(cell);
        }
        option.scouted_row = row;
        let tally @ WinsAndTries([wins, tries]) = column.tally(row);
        if tally == WinsAndTries::default() {
            knows_all = false;
            continue;
        }
        let strength: [f32; 2] =
            lanes(|pace| (unpack(wins[pace]) + FREE_WINS) / (unpack(tries[pace]) + FREE_TRIES));
        total = lanes(|pace| total[pace] + strength[pace]);
        // Which option leads cannot be foreseen, and a branch on it would cost more than the rest of this.
        let leads = strength[0] + strength[1] > best[0] + best[1];
        (favourite, best) = select_unpredictable(leads, (at, strength), (favourite, best));
    }
    let steady_sure = if is_hasty { HASTY_SURE } else { STEADY_SURE };
    let is_sure = knows_all && best[0] > steady_sure * total[0] && best[1] > QUICK_SURE * total[1];
    Scouting { favourite, is_sure }
}
