//! The choice of a provider for one need: where its records are, and what each view sees of it.

use std::ops::Range;

use super::Model;
use super::habit::Habit;
use super::lanes::*;
use super::outlook::{self, Outlook};
use super::scout::{Scouting, scout};
use super::trust::Trust;
use super::views::*;
use crate::assembly::{Need, Situation, mix};

/// What is taken for the chance of the scout's favourite, and of each other option, until the experts are asked.
const FAVOURITE_CHANCE: f32 = 0.99;
const OTHER_CHANCE: f32 = 0.003;

#[derive(smart_default::SmartDefault)]
pub(super) struct Question {
    pub(super) key: u64,
    pub(super) habit: Option<usize>,
    pub(super) territory: Option<u8>,
    pub(super) trust: Option<usize>,
    /// Its place among the forecast's options: the need's offers in order, then leaving it unbound.
    pub(super) options: Range<usize>,
    /// The option expected so far, which the other questions see through their partner views.
    pub(super) guess: usize,
    pub(super) scouting: Scouting,
    /// The scout is sure and has long been right, so no other expert has been asked.
    /// Most questions in a settled home go this way, at a tenth of the cost.
    pub(super) is_settled: bool,
    /// What its partner views saw when it was last answered.
    pub(super) partners: Option<[u64; 3]>,
    /// Its most telling cue.
    pub(super) cue: usize,
    /// The last lesson that came as a shock to its trust.
    pub(super) last_shock: u32,
    pub(super) cells: [u32; VIEWS],
    /// 1 for an expert that has something to see here, and otherwise 0.
    #[default([0.0; EXPERTS])]
    pub(super) awake: Lanes,
    /// Each expert's say, summing to 1.
    #[default([0.0; EXPERTS])]
    pub(super) weights: Lanes,
    /// How many tries a lesson here counts as, for each expert.
    #[default([0.0; EXPERTS])]
    pub(super) tries: Lanes,
}

impl Question {
    /// Finds the habit and columns for `need`, and sends the scout for a first guess.
    #[inline]
    pub(super) fn pose(
        &mut self,
        model: &Model,
        situation: &Situation,
        need: &Need,
        sights: &mut Sights,
        options: &mut [Outlook],
    ) {
        let user = situation.user_key();
        self.key = model.lineage(need.from, need.replaces).wrapping_mul(3) ^ need.service.key();
        self.habit = model.habits.get_index_of(&self.key);
        let habit = self.habit.map(|at| &model.habits[at]);
        let (offers, unbound) = options.split_at_mut(need.offers.len());
        for (option, offer) in offers.iter_mut().zip(&need.offers) {
            (option.key, option.is_unbound) = (model.lineage(offer.to, offer.replaces), false);
            (option.column, option.chance) = (habit.and_then(|habit| habit.column(option.key)), OTHER_CHANCE);
        }
        self.territory = habit.and_then(|habit| territory(habit, offers));
        let (unbound, place) = (&mut unbound[0], habit.zip(self.territory));
        (unbound.key, unbound.is_unbound) = (Habit::unbound(self.territory.unwrap_or(0)), true);
        (unbound.column, unbound.chance) =
            (place.and_then(|(habit, _)| habit.column(unbound.key)), OTHER_CHANCE);
        self.trust = place.and_then(|(habit, territory)| habit.trust(user, territory));

        let trust = self.trust_in(model);
        let view = trust.map_or(RESIDENT, |trust| trust.scout.into());
        if let Some(trust) = trust.filter(|_| COMBINED.contains(&view)) {
            if trust.cues.iter().any(|&cue| matches!(cue.map(usize::from), Some(PAUSE | LAST_USE))) {
                let past = model.past(situation);
                past.show(&past.of(need), sights);
            }
            sights[view] = combined(view, trust, sights, model, situation);
        }
        self.scouting = habit
            .map(|habit| scout(habit, cell(user, view, sights[view]), options, model.can_cut_corners()))
            .unwrap_or_default();
        self.is_settled =
            self.scouting.is_sure && need.capacity == 1 && trust.is_some_and(Trust::heeds_its_scout);
        (self.guess, self.partners) = (self.options.start + self.scouting.favourite, None);
        options[self.scouting.favourite].chance = FAVOURITE_CHANCE;
    }

    /// Asks every expert. The partner views of `sights` must be this question's.
    #[inline(always)]
    pub(super) fn answer(
        &mut self,
        model: &Model,
        situation: &Situation,
        need: &Need,
        sights: &mut Sights,
        options: &mut [Outlook],
    ) {
        let (user, habit) = (situation.user_key(), self.habit.map(|at| &model.habits[at]));
        let newcomer;
        let trust = match self.trust_in(model) {
            Some(trust) => trust,
            None => {
                newcomer = Trust::new(user, 0, &model.prior);
                &newcomer
            }
        };
        let past = model.past(situation);
        let got = past.of(need);
        past.show(&got, sights);
        for (at, option) in options.iter_mut().enumerate() {
            option.echo = past.echo(&got, need.offers.get(at));
        }
        (self.cue, self.last_shock) = (trust.cues[0].map_or(RESIDENT, usize::from), trust.last_shock);
        for view in COMBINED {
            sights[view] = combined(view, trust, sights, model, situation);
        }

        self.cells = lanes(|view| cell(user, view, sights[view]));
        for (lanes, &cell) in self.awake.as_chunks_mut().0.iter_mut().zip(&self.cells) {
            *lanes = [f32::from(cell != 0); 2];
        }
        self.weights = normalised(&lanes(|lane| trust.weights[lane] * self.awake[lane]));
        outlook::recall(model, self, options);
        outlook::weigh(model, self, options);
        if let Some(habit) = habit {
            outlook::doubt_the_lonely(habit, &situation.scene, model.loneliness, options);
        }
        let best = (0..options.len())
            .fold(0, |best, at| if options[at].chance > options[best].chance { at } else { best });
        (self.guess, self.is_settled) = (self.options.start + best, false);
    }

    /// Its options, but for leaving it unbound.
    pub(super) fn offers(&self) -> Range<usize> {
        self.options.start..self.options.end - 1
    }

    #[inline]
    pub(super) fn trust_in<'a>(&self, model: &'a Model) -> Option<&'a Trust> {
        Some(&model.habits[self.habit?].trusts[self.trust?])
    }
}

/// What one of the [`COMBINED`] views sees. That depends on which cues the `trust` has found most telling.
#[inline(always)]
fn combined(view: usize, trust: &Trust, sights: &Sights, model: &Model, situation: &Situation) -> u64 {
    let seen = |view: Option<u8>| view.map_or(0, |view| sights[usize::from(view)]);
    let [first, second, third] = trust.cues;
    match (view, first.map_or(RESIDENT, usize::from)) {
        (TWO_CUES, _) => both(seen(first), seen(second)),
        (THREE_CUES, _) => both(both(seen(first), seen(second)), seen(third)),
        (CUE_AND_PARTNER, _) => both(seen(first), seen(trust.partner)),
        (_, PART_OF_DAY) => situation.time.map_or(0, |time| mix(5, time.hour() as u64)),
        (_, cue) if FIELDS.contains(&cue) => model.fields.closely(cue - FIELDS.start, situation),
        _ => 0,
    }
}

/// The territory of most of the providers on offer, unless most of them are new.
fn territory(habit: &Habit, offers: &[Outlook]) -> Option<u8> {
    let known = || offers.iter().filter_map(|option| Some(habit.columns[option.column?].territory));
    // Boyer and Moore's majority vote.
    let (leader, _) = known().fold((0, 0), |(leader, lead), territory| match lead {
        0 => (territory, 1),
        _ if territory == leader => (leader, lead + 1),
        _ => (leader, lead - 1),
    });
    (2 * known().count() >= offers.len()).then_some(leader)
}
