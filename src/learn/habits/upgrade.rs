//! Reads a model of the first release, which kept a liking for each option where there is now a tally.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::Deserialize;
use smallvec::SmallVec;

use super::calibration::Calibration;
use super::fields::{Fields, Grid};
use super::habit::{Abstention, Habit};
use super::lanes::{Lanes, lanes, normalised};
use super::trust::{FIRST_PRIOR, Trust};
use super::views::*;
use super::wins_and_tries::{MOST_TRIES, WinsAndTries, pack};
use super::{LearnerError, Model, state};
use crate::assembly::{Name, Reticence};

pub(super) const TAG: &str = "habits/1";

const OLD_VIEWS: usize = 16;
/// One column stood for going without, in every territory.
const OLD_UNBOUND: u64 = 0;
/// A liking was the logarithm of a strength, in 128ths of a bit.
const LIKINGS_IN_A_BIT: f32 = 128.0;
/// How many tries a liking is worth, at each pace. How many lessons had made it was not kept.
const STEADY_TRIES: f32 = 16.0;
const QUICK_TRIES: f32 = 8.0;
/// A usual favourite had about this liking, which becomes a strength of 1. None counts as beyond the next.
const FAVOURITE_BITS: f32 = 2.0;
const MOST_BITS: f32 = 12.0;
/// The say of the views that it lacked, as a share of what they have in a new model.
const NEW_VIEWS_SHARE: f32 = 0.05;

#[derive(Deserialize)]
struct OldModel<'a> {
    lessons: u32,
    salt: u64,
    #[serde(borrow)]
    habits: Vec<(u64, OldHabit<'a>)>,
    heirs: IndexMap<u64, u64, FxBuildHasher>,
    fields: Vec<(Name, Grid)>,
    prior: [[f32; 2]; OLD_VIEWS],
    _boost: [[f32; 2]; OLD_VIEWS],
    loneliness: f32,
    reticence: Vec<(u64, Reticence)>,
    calibration: Calibration,
}

#[derive(Deserialize)]
struct OldHabit<'a> {
    keys: Vec<u64>,
    #[serde(borrow)]
    columns: Vec<OldColumn<'a>>,
    /// Each row's cell and last lesson, for all territories together.
    cells: Vec<(u32, u32)>,
    trusts: Vec<OldTrust>,
    last_lesson: u32,
    abstains: Abstention,
}

#[derive(Deserialize)]
struct OldColumn<'a> {
    /// For each row the steady and the quick liking, as little-endian `i16`. Zero is none.
    likings: &'a [u8],
    territory: u8,
    times_chosen: u32,
    companions: SmallVec<Name, 4>,
    last_lesson: u32,
}

#[derive(Deserialize)]
struct OldTrust {
    user: u64,
    territory: u8,
    weights: [[f32; 2]; OLD_VIEWS],
    merit: [f32; OLD_VIEWS],
    /// Two field views and a partner view. The resident's view stood for none.
    telling: [u8; 3],
    scout: u8,
    _streaks: [u8; 3],
}

/// Today's view for each old one.
struct Places([usize; OLD_VIEWS]);

pub(super) fn read(bytes: &[u8]) -> Result<Model, LearnerError> {
    let old: OldModel = state::decode(TAG, bytes)?;
    let places = Places::new(old.fields.len());
    let mut model = Model {
        lessons: old.lessons,
        habits: old.habits.iter().map(|(key, habit)| (*key, habit.upgraded(&places))).collect(),
        heirs: old.heirs,
        fields: Fields::with_grids(old.fields),
        prior: places.weights(&old.prior, 1.0),
        loneliness: old.loneliness,
        calibration: old.calibration,
        ..Model::new(old.salt)
    };
    for (user, reticence) in old.reticence {
        model.resident(user).answer_style.reticence = reticence;
    }
    Ok(model)
}

impl OldHabit<'_> {
    fn upgraded(&self, places: &Places) -> Habit {
        let mut habit = Habit::default();
        (habit.last_lesson, habit.abstains) = (self.last_lesson, self.abstains);
        let options = || self.keys.iter().copied().zip(&self.columns);
        let mut territories: Vec<u8> =
            options().filter(|it| it.0 != OLD_UNBOUND).map(|it| it.1.territory).collect();
        territories.sort_unstable();
        territories.dedup();
        for old in territories {
            let is_here = |&(key, column): &(u64, &OldColumn)| key == OLD_UNBOUND || column.territory == old;
            let territory = self.add_territory(&mut habit, &options().filter(is_here).collect::<Vec<_>>());
            let trusts = self.trusts.iter().filter(|trust| trust.territory == old);
            habit.trusts.extend(trusts.map(|trust| trust.upgraded(territory, places)));
        }
        habit
    }

    /// Copies these options to a new territory of `habit`, with the rows that any provider among them has seen.
    fn add_territory(&self, habit: &mut Habit, options: &[(u64, &OldColumn)]) -> u8 {
        let territory = habit.new_territory();
        let mut columns = Vec::new();
        for &(key, old) in options {
            let key = if key == OLD_UNBOUND { Habit::unbound(territory) } else { key };
            if let Some(at) = habit.add_column(key, territory, false, old.last_lesson) {
                (habit.columns[at].times_chosen, habit.columns[at].companions) =
                    (old.times_chosen, old.companions.clone());
                columns.push((at, old));
            }
        }
        for (old_row, &(cell, last_lesson)) in self.cells.iter().enumerate() {
            if options.iter().any(|&(key, old)| key != OLD_UNBOUND && old.tally(old_row).is_some()) {
                let row = habit.territories[usize::from(territory)].add(cell, last_lesson);
                for (at, tally) in columns.iter().filter_map(|&(at, old)| Some((at, old.tally(old_row)?))) {
                    habit.columns[at].set(row, tally);
                }
            }
        }
        territory
    }
}

impl OldColumn<'_> {
    fn tally(&self, row: usize) -> Option<WinsAndTries> {
        let likings: &[[u8; 2]; 2] = self.likings.as_chunks().0.as_chunks().0.get(row)?;
        let bits = likings.map(|it| f32::from(i16::from_le_bytes(it)) / LIKINGS_IN_A_BIT);
        // Likings could lie further apart than tallies can, so the far ones are drawn in. Their order stays.
        let strengths = bits.map(|bits| (bits / (bits / MOST_BITS).hypot(1.0) - FAVOURITE_BITS).exp2());
        // A weak option counts as tried when all that beat it were away, so that second choices keep their order.
        let tries: [f32; 2] =
            lanes(|pace| [STEADY_TRIES, QUICK_TRIES][pace] * strengths[pace].recip().clamp(1.0, MOST_TRIES));
        (bits != [0.0; 2])
            .then(|| WinsAndTries([lanes(|pace| pack(tries[pace] * strengths[pace])), tries.map(pack)]))
    }
}

impl OldTrust {
    fn upgraded(&self, territory: u8, places: &Places) -> Trust {
        let mut trust = Trust::new(self.user, territory, &places.weights(&self.weights, NEW_VIEWS_SHARE));
        trust.merit = [self.merit.into_iter().fold(0.0, f32::min); _];
        for (view, merit) in places.0.into_iter().zip(self.merit) {
            trust.merit[view] = merit;
        }
        let place = |old: u8| places.0.get(usize::from(old)).map(|&view| view as u8);
        let [first, second, partner] =
            self.telling.map(|old| place(old).filter(|&it| usize::from(it) != RESIDENT));
        (trust.cues, trust.partner) = ([first, second, None], partner);
        trust.scout = place(self.scout).unwrap_or_default();
        trust
    }
}

impl Places {
    fn new(fields: usize) -> Self {
        Self(lanes(|old| match old {
            // The last two field views watched the clock, unless fields needed them.
            8 if fields < 7 => KIND_OF_DAY,
            9 if fields < 8 => PART_OF_DAY,
            ..10 => old,
            10..13 => PARTNERS.start + old - 10,
            13 => SCENE,
            14 => TWO_CUES,
            _ => CUE_AND_PARTNER,
        }))
    }

    fn weights(&self, old: &[[f32; 2]; OLD_VIEWS], new_views_share: f32) -> Lanes {
        let mut weights = FIRST_PRIOR.map(|weight| new_views_share * weight);
        for (&view, pair) in self.0.iter().zip(old) {
            weights.as_chunks_mut().0[view] = *pair;
        }
        normalised(&weights)
    }
}
