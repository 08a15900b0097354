//! All that is known about one required service: its options, the tallies of them, and whom to trust.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::cells::{Cells, Row, get_or};
use super::lanes::Lanes;
use super::outlook::Outlook;
use super::trust::Trust;
use super::views::{CUES, THREE_CUES};
use super::wins_and_tries::WinsAndTries;
use crate::assembly::{Assembly, Name, Need};

const MAX_OPTIONS: usize = 96;
const MAX_TRUSTS: usize = 128;
const MAX_CELLS: usize = 4_096;

/// A table of tallies, with a column for each option and a row for each cell.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Habit {
    /// Each column's provider. Apart from `columns`, so that finding one reads little memory.
    keys: Vec<u64>,
    #[serde(skip)]
    hints: Hints,
    pub(super) columns: Vec<Column>,
    /// The rows of each territory. Most cells are only ever seen in one.
    pub(super) territories: Vec<Cells>,
    pub(super) trusts: Vec<Trust>,
    pub(super) last_lesson: u32,
    pub(super) abstains: Abstention,
}

/// Where each column and each trust was last found, by a byte of its key. A wrong hint costs only a search.
#[derive(smart_default::SmartDefault)]
struct Hints {
    #[default([0; _])]
    columns: [u8; 256],
    #[default([0; _])]
    trusts: [u8; 256],
}

/// Why a service has been left unbound. Losing a provider to a rival is no wish to go without.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Abstention {
    #[default]
    Never,
    WhenCrowdedOut,
    Freely,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Column {
    /// One for each row. Rows past the end have seen nothing of it.
    #[serde(with = "super::flat")]
    pub(super) tallies: Vec<WinsAndTries>,
    /// Options that arrived together share a territory: in practice, a room.
    pub(super) territory: u8,
    pub(super) times_chosen: u32,
    /// The components that were in use every time that this option was chosen.
    pub(super) companions: SmallVec<Name, 4>,
    pub(super) last_lesson: u32,
}

impl Habit {
    /// The key of the option of leaving the service unbound, which is another matter in each territory.
    pub(super) fn unbound(territory: u8) -> u64 {
        territory.into()
    }

    #[inline]
    pub(super) fn column(&self, key: u64) -> Option<usize> {
        let hint = usize::from(self.hints.columns[key as u8 as usize]);
        if self.keys.get(hint) == Some(&key) {
            Some(hint)
        } else {
            self.keys.iter().position(|&known| known == key)
        }
    }

    /// Marks these options and this `trust` as fresh, so that they are neither forgotten nor searched for.
    #[inline]
    pub(super) fn touch(&mut self, options: &[Outlook], trust: Option<usize>, now: u32) {
        self.last_lesson = now;
        if let Some(at) = trust {
            self.hints.trusts[trust_hint(self.trusts[at].user, self.trusts[at].territory)] = at as u8;
        }
        for option in options {
            if let Some(column) = option.column {
                self.hints.columns[option.key as u8 as usize] = column as u8;
                self.columns[column].last_lesson = now;
            }
        }
    }

    #[inline]
    pub(super) fn cells_of(&self, column: usize) -> &Cells {
        &self.territories[usize::from(self.columns[column].territory)]
    }

    pub(super) fn note_last_choice(&mut self, option: &Outlook) {
        let Some(column) = option.column else { return };
        let cells = &mut self.territories[usize::from(self.columns[column].territory)];
        for &row in &option.rows[CUES.start..=THREE_CUES] {
            cells.note_choice(row, option.key);
        }
    }

    /// The last lesson of every row.
    pub(super) fn ages(&self) -> impl Iterator<Item = u32> {
        self.territories.iter().flat_map(Cells::ages)
    }

    pub(super) fn note_abstention(&mut self, need: &Need, ideal: &Assembly) {
        if self.abstains != Abstention::Freely {
            let had_room = need.offers.iter().any(|offer| need.has_room(offer, ideal));
            self.abstains = if had_room { Abstention::Freely } else { Abstention::WhenCrowdedOut };
        }
    }

    #[inline]
    pub(super) fn trust(&self, user: u64, territory: u8) -> Option<usize> {
        let is_it = |trust: &Trust| trust.user == user && trust.territory == territory;
        let hint = usize::from(self.hints.trusts[trust_hint(user, territory)]);
        if self.trusts.get(hint).is_some_and(is_it) { Some(hint) } else { self.trusts.iter().position(is_it) }
    }

    /// Adds a column. A full table makes room only for a `chosen` option, at the cost of its stalest.
    pub(super) fn add_column(&mut self, key: u64, territory: u8, chosen: bool, now: u32) -> Option<usize> {
        let companions = SmallVec::new();
        let column = Column { tallies: Vec::new(), territory, times_chosen: 0, companions, last_lesson: now };
        if self.columns.len() < MAX_OPTIONS {
            self.keys.push(key);
            self.columns.push(column);
            return Some(self.columns.len() - 1);
        }
        let worth = |&at: &usize| (self.columns[at].times_chosen > 0, self.columns[at].last_lesson);
        let at = (0..MAX_OPTIONS).filter(|_| chosen).min_by_key(worth)?;
        (self.keys[at], self.columns[at]) = (key, column);
        Some(at)
    }

    pub(super) fn add_trust(&mut self, user: u64, territory: u8, prior: &Lanes) -> usize {
        if self.trusts.len() == MAX_TRUSTS {
            self.trusts.remove(0);
        }
        self.trusts.push(Trust::new(user, territory, prior));
        self.trusts.len() - 1
    }

    /// The first that has no option, emptied. There are fewer options than there can be territories.
    pub(super) fn new_territory(&mut self) -> u8 {
        let is_free = |&territory: &u8| self.columns.iter().all(|column| column.territory != territory);
        let territory = (0..u8::MAX).find(is_free).unwrap_or(u8::MAX);
        self.trusts.retain(|trust| trust.territory != territory);
        self.territories.resize_with(self.territories.len().max(usize::from(territory) + 1), Cells::default);
        self.territories[usize::from(territory)] = Cells::default();
        territory
    }

    pub(super) fn is_crowded(&self) -> bool {
        self.territories.iter().any(|cells| cells.ages().len() > MAX_CELLS)
    }

    /// Forgets the cells, and the options, that no lesson has touched since `cutoff`.
    pub(super) fn forget_before(&mut self, cutoff: u32) {
        self.forget_options(|column| column.last_lesson < cutoff);
        for column in &mut self.columns {
            let mut ages = self.territories[usize::from(column.territory)].ages();
            column.tallies.retain(|_| ages.next().is_some_and(|last| last >= cutoff));
            column.tallies.shrink_to_fit();
        }
        for cells in &mut self.territories {
            cells.forget_before(cutoff);
        }
    }

    pub(super) fn forget_options(&mut self, is_stale: impl Fn(&Column) -> bool) {
        let mut stale = self.columns.iter().map(&is_stale);
        self.keys.retain(|_| stale.next() == Some(false));
        self.columns.retain(|column| !is_stale(column));
        self.trusts.retain(|trust| self.columns.iter().any(|column| column.territory == trust.territory));
    }

    /// The memory that it holds, near enough. Counted by lengths, which a save and load keep.
    pub(super) fn bytes(&self) -> usize {
        let tallies: usize = self.columns.iter().map(|column| size_of_val(&column.tallies[..])).sum();
        let tables =
            size_of_val(&self.keys[..]) + size_of_val(&self.columns[..]) + size_of_val(&self.trusts[..]);
        size_of::<Self>() + tables + tallies + self.territories.iter().map(Cells::bytes).sum::<usize>()
    }

    /// Whether a loaded habit can be used without running off the end of a table.
    pub(super) fn is_sound(&self) -> bool {
        self.keys.len() == self.columns.len()
            && self.columns.iter().all(|column| usize::from(column.territory) < self.territories.len())
            && self.trusts.iter().all(Trust::is_sound)
    }
}

fn trust_hint(user: u64, territory: u8) -> usize {
    (user as u8).wrapping_add(territory).into()
}

impl Column {
    #[inline]
    pub(super) fn tally(&self, row: Row) -> WinsAndTries {
        *get_or(&self.tallies, row, &WinsAndTries([[0; 2]; 2]))
    }

    #[inline]
    pub(super) fn set(&mut self, row: Row, tally: WinsAndTries) {
        let row = usize::from(row);
        if row >= self.tallies.len() {
            self.tallies.resize(row + 1, WinsAndTries::default());
        }
        self.tallies[row] = tally;
    }

    pub(super) fn note_choice(&mut self, need: &Need, ideal: &Assembly) {
        const MAX_COMPANIONS: usize = 16;
        if self.times_chosen == 0 {
            let ends = ideal.links().iter().flat_map(|link| [link.from, link.to]);
            let is_own = |end| {
                end == need.from || ideal.links().iter().any(|&link| need.is_met_by(link) && link.to == end)
            };
            for end in ends.filter(|&end| !is_own(end)).take(MAX_COMPANIONS) {
                if !self.companions.contains(&end) {
                    self.companions.push(end);
                }
            }
        }
        self.companions.retain(|&companion| ideal.involves(companion));
        self.times_chosen = self.times_chosen.saturating_add(1);
    }
}
