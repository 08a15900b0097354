//! Learns one verdict on one question: counts it in every view, and moves trust towards the experts that foresaw it.

use super::Model;
use super::cells::{NO_ROW, Row};
use super::habit::{Column, Habit};
use super::lanes::*;
use super::outlook::Outlook;
use super::question::Question;
use super::views::*;
use super::wins_and_tries::{MOST_TRIES, WinsAndTries, pack};
use crate::assembly::mix;

/// A choice that was foreseen this well, by the scout too, has nothing to teach.
const NO_SURPRISE: f32 = 0.05;
/// One that the experts foresaw this well is counted for the scout alone.
const SLIGHT_SURPRISE: f32 = 0.08;
/// Until a trust has had this many lessons, even those that it foresaw are counted in every view.
const FIRST_LESSONS: u16 = 30;
/// The blend and the cautions move slowly. After this many lessons they learn from a sample of the small surprises.
const YOUTH: u32 = 500;
const SMALL_SURPRISE: f32 = 0.2;
const SAMPLED_ONE_IN: u64 = 4;
/// Only a surprise this large earns a narrow view a row, or their cells would crowd out all others.
const EXCEPTION: f32 = 0.3;
/// After one this large, what the quick experts knew of other cells is in doubt too.
const SHOCK: f32 = 0.96;
/// How much of a tally each lesson wipes out, at each pace.
const STEADY_FADE: f32 = 0.003;
const QUICK_FADE: f32 = 0.35;
/// How much less a lesson counts if it is surely noise. The quick experts take it whole, in case it is a change.
const NOISE_DISCOUNT: f32 = 0.75;
/// A rejection that is blamed this little on the scout's favourite does not count against the scout.
const SLIGHT_BLAME: f32 = 0.1;
const CAUTION_RATE: f32 = 0.2;
const LONELINESS_RATE: f32 = 0.5;

/// What a lesson says about one question.
pub(super) struct Teaching {
    /// Counted from the question's first.
    pub(super) option: usize,
    /// It was wanted, or else it was not.
    pub(super) is_right: bool,
    /// How much of a lesson this is.
    pub(super) weight: f32,
    /// The chance that the whole lesson is random.
    pub(super) noise: f32,
    pub(super) user: u64,
}

/// How a verdict is added to a tally, at each pace.
struct Increment {
    weights: [f32; 2],
    /// The share of the tally that is left beforehand.
    keeps: [f32; 2],
    /// How much of a lesson it is for all but the tallies, which is at most one.
    share: f32,
}

impl Model {
    pub(super) fn update(
        &mut self,
        question: &mut Question,
        options: &mut [Outlook],
        teaching: &Teaching,
    ) -> &mut Habit {
        let Teaching { option: judged, is_right, weight, .. } = *teaching;
        let surprise = if is_right { 1.0 - options[judged].chance } else { options[judged].chance };
        let at =
            *question.habit.get_or_insert_with(|| self.habits.insert_full(question.key, Habit::default()).0);
        self.habits[at].touch(options, question.trust, self.lessons);
        if let Some(trust) = question.trust.filter(|_| question.scouting.is_sure) {
            let favourite = question.scouting.favourite;
            let was_wrong = (judged == favourite) != is_right && (is_right || weight > SLIGHT_BLAME);
            self.habits[at].trusts[trust]
                .check_scout(!was_wrong && question.guess == question.options.start + favourite);
            if is_right && surprise < NO_SURPRISE {
                return &mut self.habits[at];
            }
        }

        set_targets(options, teaching);
        let belief = 1.0 - NOISE_DISCOUNT * teaching.noise;
        let count = Increment::new(weight, belief);
        let was_foreseen = is_right && surprise < SLIGHT_SURPRISE && self.can_cut_corners();
        if !(was_foreseen && self.habits[at].count_for_the_scout(question, options, &count)) {
            with_wide_vectors(
                #[inline(always)]
                || self.teach_every_expert(at, question, options, teaching, surprise, &count),
            );
        }
        if is_right {
            self.habits[at].note_last_choice(&options[judged]);
        }
        &mut self.habits[at]
    }

    #[inline(always)]
    fn teach_every_expert(
        &mut self,
        habit: usize,
        question: &mut Question,
        options: &mut [Outlook],
        teaching: &Teaching,
        surprise: f32,
        count: &Increment,
    ) {
        let (&Teaching { option: judged, is_right, weight, .. }, share) = (teaching, count.share);
        let is_sampled = self.lessons > YOUTH && surprise < SMALL_SURPRISE && self.can_cut_corners();
        let turns = if is_sampled { SAMPLED_ONE_IN } else { 1 };
        if mix(question.key, self.lessons.into()).is_multiple_of(turns) {
            self.blend.learn(options, turns as f32 * share);
            self.revise_caution(question, options, turns as f32 * share);
        }
        for option in options.iter().filter(|option| option.lonely) {
            let miss = option.target - option.chance;
            self.loneliness = (self.loneliness - LONELINESS_RATE * share * miss).clamp(0.0, 8.0);
        }

        let habit = &mut self.habits[habit];
        let trust = habit.make_room(question, options, teaching, weight * surprise > EXCEPTION, &self.prior);
        if weight * surprise > SHOCK {
            habit.trusts[trust].note_shock(self.lessons);
        }
        let chances = &options[judged].chances;
        let foresight = if is_right { *chances } else { lanes(|lane| (1.0 - chances[lane]).max(0.0)) };
        habit.trusts[trust].revise(&mut self.prior, question, &foresight, share);

        let (weights, keeps): (Lanes, Lanes) =
            (lanes(|lane| count.weights[lane % 2]), lanes(|lane| count.keeps[lane % 2]));
        let tried: Lanes = lanes(|lane| weights[lane] * question.tries[lane].min(MOST_TRIES));
        for option in options.iter() {
            if let Some(column) = option.column {
                let wins =
                    lanes(|lane| pack(keeps[lane] * option.wins[lane] + weights[lane] * option.target));
                let tries = lanes(|lane| pack(keeps[lane] * option.tries[lane] + tried[lane]));
                habit.columns[column].store(&option.rows, &wins, &tries);
            }
        }
    }

    /// Moves each expert's caution the way that would have foreseen this better, as far as it had a say.
    #[inline(always)]
    fn revise_caution(&mut self, question: &Question, options: &[Outlook], weight: f32) {
        let (mut slopes, mut foresight): (Lanes, Lanes) = ([0.0; _], [0.0; _]);
        for option in options {
            slopes = lanes(|lane| {
                let (wins, tries) = (option.wins[lane], option.tries[lane]);
                let pull = (tries - wins / option.strengths[lane]) / (tries + self.caution[lane]);
                slopes[lane] + (option.target - option.chances[lane]) * pull
            });
            foresight = lanes(|lane| foresight[lane] + option.target * option.chances[lane]);
        }
        let scale = CAUTION_RATE * weight / dot(&question.weights, &foresight);
        self.caution = lanes(|lane| {
            let step = (scale * question.weights[lane] * foresight[lane] * slopes[lane]).clamp(-0.3, 0.3);
            // Near enough e to the power of the step.
            (self.caution[lane] * (1.0 + step + 0.5 * step * step)).clamp(0.03, 50.0)
        });
    }
}

impl Increment {
    fn new(weight: f32, belief: f32) -> Self {
        let share = weight.min(1.0) * belief;
        // Most lessons weigh exactly one, and a power is slow.
        let quick = if weight == 1.0 { 1.0 - QUICK_FADE } else { (1.0 - QUICK_FADE).powf(weight) };
        Self { weights: [weight * belief, weight], keeps: [1.0 - share * STEADY_FADE, quick], share }
    }
}

/// A wrong option's chance goes to the others. It is shared by the roots of their chances, so that the
/// second best does not take it all and shut out one that has never been tried.
fn set_targets(options: &mut [Outlook], teaching: &Teaching) {
    let (judged, freed) = (teaching.option, options[teaching.option].chance);
    let claim = |option: &Outlook| option.chance.sqrt();
    let claims: f32 =
        options.iter().enumerate().filter(|&(at, _)| at != judged).map(|(_, it)| claim(it)).sum();
    for option in options.iter_mut() {
        option.target = if teaching.is_right { 0.0 } else { option.chance + freed * claim(option) / claims };
    }
    options[judged].target = teaching.is_right.into();
}

impl Habit {
    /// Counts a verdict in the scout's view alone, so that it grows sure of what the experts together already are.
    /// Returns whether it could: the trust must be past its first lessons, and the scout must have a row.
    fn count_for_the_scout(&mut self, question: &Question, options: &[Outlook], count: &Increment) -> bool {
        let trust = question.trust.map(|at| &self.trusts[at]).filter(|trust| trust.lessons > FIRST_LESSONS);
        let Some(view) = trust.map(|trust| usize::from(trust.scout)) else { return false };
        if options.iter().any(|option| option.column.is_none() || option.rows[view] == NO_ROW) {
            return false;
        }
        let Increment { weights, keeps, .. } = count;
        let tried: [f32; 2] = lanes(|pace| weights[pace] * question.tries[2 * view + pace].min(MOST_TRIES));
        for option in options {
            let Some(column) = option.column.map(|at| &mut self.columns[at]) else { continue };
            let (wins, tries) = (&option.wins[2 * view..], &option.tries[2 * view..]);
            let wins = lanes(|pace| pack(keeps[pace] * wins[pace] + weights[pace] * option.target));
            let tries = lanes(|pace| pack(keeps[pace] * tries[pace] + tried[pace]));
            column.set(option.rows[view], WinsAndTries([wins, tries]));
            self.territories[usize::from(column.territory)].touch(option.rows[view], self.last_lesson);
        }
        true
    }

    /// Adds whatever rows and columns the lesson needs, and returns the place of the trust that it concerns.
    fn make_room(
        &mut self,
        question: &mut Question,
        options: &mut [Outlook],
        teaching: &Teaching,
        is_exception: bool,
        prior: &Lanes,
    ) -> usize {
        let (now, territory) =
            (self.last_lesson, *question.territory.get_or_insert_with(|| self.new_territory()));
        for (at, option) in options.iter_mut().enumerate().filter(|(_, option)| option.column.is_none()) {
            if option.is_unbound {
                option.key = Self::unbound(territory);
            }
            option.column = self.add_column(option.key, territory, at == teaching.option, now);
        }
        let scout = question.trust.map_or(RESIDENT, |at| self.trusts[at].scout.into());
        let (mut done, mut rows) = (None, [NO_ROW; VIEWS]);
        for option in options {
            let Some(home) = option.column.map(|at| self.columns[at].territory) else { continue };
            if done.replace(home) != Some(home) {
                let cells = &mut self.territories[usize::from(home)];
                rows = option.rows;
                for (view, (row, &cell)) in rows.iter_mut().zip(&question.cells).enumerate() {
                    if *row == NO_ROW && cell != 0 {
                        // An exception needs a rule to be an exception to.
                        let has_a_rule = option.rows[wider(view, question.cue)] != NO_ROW;
                        let is_due = view < SCENE || view == scout || is_exception && has_a_rule;
                        *row = if is_due { cells.add(cell, now) } else { cells.row(cell) };
                    }
                    cells.touch(*row, now);
                }
            }
            option.rows = rows;
        }
        *question.trust.get_or_insert_with(|| self.add_trust(teaching.user, territory, prior))
    }
}

impl Column {
    fn store(&mut self, rows: &[Row; VIEWS], wins: &[u16; EXPERTS], tries: &[u16; EXPERTS]) {
        for ((&row, &wins), &tries) in rows.iter().zip(wins.as_chunks().0).zip(tries.as_chunks().0) {
            if row != NO_ROW {
                self.set(row, WinsAndTries([wins, tries]));
            }
        }
    }
}
