//! What the experts make of each option: from stored tallies to one chance.

use super::Model;
use super::cells::{NO_ROW, Row};
use super::habit::{Column, Habit};
use super::history::Echo;
use super::lanes::*;
use super::question::Question;
use super::views::*;
use super::wins_and_tries::{WinsAndTries, unpack};
use crate::assembly::Scene;

/// Until it is seen to be wanted, going without has this share of a provider's strength.
const UNBOUND_SHARE: f32 = 0.4;
/// No one expert has a veto in the blend.
const OPINION_FLOOR: f32 = 0.03;
/// This share is left of a quick tally that dates from before a shock.
const STALE_SHARE: f32 = 0.2;

#[derive(smart_default::SmartDefault)]
pub(super) struct Outlook {
    pub(super) key: u64,
    pub(super) column: Option<usize>,
    pub(super) is_unbound: bool,
    pub(super) echo: Option<Echo>,
    /// It was the last choice in the cell of the most telling cue, of two cues and of three.
    pub(super) repeats: [bool; 3],
    /// The scout's row in its territory, and then each view's.
    pub(super) scouted_row: Row,
    pub(super) rows: [Row; VIEWS],
    #[default([0.0; EXPERTS])]
    pub(super) wins: Lanes,
    #[default([0.0; EXPERTS])]
    pub(super) tries: Lanes,
    #[default([0.0; EXPERTS])]
    pub(super) strengths: Lanes,
    /// Each expert's chance that it is wanted.
    #[default([0.0; EXPERTS])]
    pub(super) chances: Lanes,
    /// How many bits each expert adds to the word of the wider one.
    #[default([0.0; EXPERTS])]
    pub(super) opinions: Lanes,
    pub(super) mixture: f32,
    /// The mixture's chance, as the blend has corrected it.
    pub(super) chance: f32,
    /// It lost ground to an option whose companions are all here.
    pub(super) lonely: bool,
    /// While a lesson is learned: the chance that it was wanted.
    pub(super) target: f32,
}

/// The widest views go slowly at first, so that one early lesson is not taken for the whole home's taste.
pub(super) fn first_caution() -> Lanes {
    let steady = |view| match view {
        HOUSEHOLD | RESIDENT => 3.0,
        ..SCENE => 1.4,
        _ => 1.0,
    };
    lanes(|lane| [1.0, 0.5][lane % 2] * steady(lane / 2))
}

/// Fills in each option's tallies and strengths.
#[inline(always)]
pub(super) fn recall(model: &Model, question: &Question, options: &mut [Outlook]) {
    let habit = question.habit.map(|at| &model.habits[at]);
    let even = 1.0 / options.len() as f32;
    let (mut territory, mut rows) = (None, [NO_ROW; VIEWS]);
    let mut fresh = [1.0; EXPERTS];
    for option in options {
        let (mut wins, mut tries) = ([[0; 2]; VIEWS], [[0; 2]; VIEWS]);
        (option.rows, option.repeats) = ([NO_ROW; VIEWS], [false; _]);
        if let Some((habit, at)) = habit.zip(option.column) {
            let column = &habit.columns[at];
            if territory.replace(column.territory) != Some(column.territory) {
                let cells = habit.cells_of(at);
                for (row, &cell) in rows.iter_mut().zip(&question.cells) {
                    *row = cells.row(cell);
                }
                for view in RESIDENT..VIEWS {
                    let is_stale = cells.last_lesson(rows[view]) < question.last_shock;
                    fresh[2 * view + 1] = if is_stale { STALE_SHARE } else { 1.0 };
                }
            }
            option.rows = rows;
            let was_last = |view: usize| habit.cells_of(at).was_last_choice(rows[view], option.key);
            option.repeats = [was_last(question.cue), was_last(TWO_CUES), was_last(THREE_CUES)];
            for (view, &row) in rows.iter().enumerate() {
                WinsAndTries([wins[view], tries[view]]) = column.tally(row);
            }
        }
        option.wins = lanes(|lane| fresh[lane] * unpack(wins[lane / 2][lane % 2]));
        option.tries = lanes(|lane| fresh[lane] * unpack(tries[lane / 2][lane % 2]));
        // The wider view's strength counts as a few tries: as many as this expert's caution.
        let share: Lanes = lanes(|lane| 1.0 / (option.tries[lane] + model.caution[lane]));
        let own: Lanes = lanes(|lane| option.wins[lane] * share[lane]);
        let borrowed: Lanes = lanes(|lane| model.caution[lane] * share[lane]);
        let strengths = option.strengths.as_chunks_mut::<2>().0;
        strengths[HOUSEHOLD] = [even * if option.is_unbound { UNBOUND_SHARE } else { 1.0 }; 2];
        for view in 0..VIEWS {
            let wider = strengths[wider(view, question.cue)];
            strengths[view] = lanes(|pace| own[2 * view + pace] + borrowed[2 * view + pace] * wider[pace]);
        }
    }
}

/// Turns strengths into chances among these options, for each expert and then for all together.
#[inline(always)]
pub(super) fn weigh(model: &Model, question: &mut Question, options: &mut [Outlook]) {
    let mut total: Lanes = [0.0; EXPERTS];
    for option in options.iter() {
        total = lanes(|lane| total[lane] + option.strengths[lane]);
    }
    question.tries = lanes(|lane| 1.0 / total[lane]);
    for option in options.iter_mut() {
        option.chances = lanes(|lane| option.strengths[lane] * question.tries[lane]);
        option.mixture = dot(&question.weights, &option.chances);
        let bits: Lanes = lanes(|lane| log2(option.chances[lane] + OPINION_FLOOR));
        let (bits, opinions) = (bits.as_chunks::<2>().0, option.opinions.as_chunks_mut::<2>().0);
        let mixture = log2(option.mixture + OPINION_FLOOR);
        for view in 0..VIEWS {
            let wider = bits[wider(view, question.cue)];
            opinions[view] = lanes(|pace| bits[view][pace] - wider[pace]);
        }
        opinions[0] = lanes(|pace| bits[0][pace] - mixture);
        option.chance = option.mixture * exp2(model.blend.bits(option));
        option.lonely = false;
    }
    normalise(options);
}

/// Marks down the rest, if one option misses its companions and another has been chosen and misses none.
///
/// A few lessons are too few to tell the views apart, but they do show what goes together.
pub(super) fn doubt_the_lonely(habit: &Habit, scene: &Scene, loneliness: f32, options: &mut [Outlook]) {
    let is_here =
        |name| scene.components().any(|it| it.name == name || it.declaration.replaces == Some(name));
    let column = |option: &Outlook| option.column.map(|at| &habit.columns[at]);
    let misses = |column: &Column| !column.companions.iter().all(|&name| is_here(name));
    let is_proven = |column: &Column| column.times_chosen > 0 && !misses(column);
    if options.iter().filter_map(column).any(misses) && options.iter().filter_map(column).any(is_proven) {
        for option in options.iter_mut().filter(|option| !column(option).is_some_and(is_proven)) {
            option.lonely = true;
            option.chance *= exp2(-loneliness);
        }
        normalise(options);
    }
}

fn normalise(options: &mut [Outlook]) {
    // The floor keeps every chance above zero, so that any of them can be divided by.
    for option in options.iter_mut() {
        option.chance += 1e-30;
    }
    let share = 1.0 / options.iter().map(|option| option.chance).sum::<f32>();
    for option in options.iter_mut() {
        option.chance *= share;
    }
}
