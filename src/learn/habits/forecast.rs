//! Works out the chance of every option in a situation, and what may be proposed.

use super::Model;
use super::explore::{self, Candidate};
use super::lanes::with_wide_vectors;
use super::lesson::taken;
use super::outlook::Outlook;
use super::question::Question;
use super::views::*;
use crate::assembly::{Assembly, Situation};

/// The working of one proposal. Its buffers are reused, so a cycle allocates nothing.
#[derive(Default)]
pub(super) struct Forecast {
    /// What it is a forecast of, until the model changes.
    of: Option<Situation>,
    is_stale: bool,
    pub(super) sights: Sights,
    /// One for each of the scene's needs.
    pub(super) questions: Vec<Question>,
    /// Those that no question's range covers are left over from larger scenes.
    pub(super) options: Vec<Outlook>,
    /// The likeliest.
    pub(super) assembly: Assembly,
    /// Links to be taken: the chance of each, its question and its offer.
    pub(super) queue: Vec<(f32, usize, usize)>,
    /// What may be proposed, the most promising first. There is always one.
    pub(super) candidates: Vec<Candidate>,
    pub(super) odds: explore::Odds,
}

impl Forecast {
    /// Brings the forecast up to date for `situation`.
    pub(super) fn make(&mut self, model: &Model, situation: &Situation) {
        if !self.is_stale && self.of.as_ref().is_some_and(|of| is_same(of, situation)) {
            return;
        }
        let needs = situation.scene.needs();
        (self.sights[HOUSEHOLD], self.sights[RESIDENT], self.sights[SCENE]) = (1, 2, situation.scene.key());
        self.sights[FIELDS].copy_from_slice(&model.fields.cells(situation));
        watch_the_clock(&mut self.sights, situation.time);
        self.questions.resize_with(needs.len(), Question::default);
        let mut start = 0;
        for (need, question) in needs.iter().zip(&mut self.questions) {
            question.options = start..start + need.offers.len() + 1;
            start = question.options.end;
            if self.options.len() < start {
                self.options.resize_with(start, Outlook::default);
            }
            question.pose(
                model,
                situation,
                need,
                &mut self.sights,
                &mut self.options[question.options.clone()],
            );
        }
        // A question is asked again if a partner turned out otherwise than it had been guessed.
        for at in (0..needs.len()).chain(0..needs.len()) {
            if !self.questions[at].is_settled {
                self.consult(model, at, situation);
            }
        }
        self.assemble(model, situation);
        self.shortlist(model, situation);
        (self.of, self.is_stale) = (Some(situation.clone()), false);
    }

    /// The model has changed.
    pub(super) fn expire(&mut self) {
        self.is_stale = true;
    }

    /// Asks every expert about question `at`, unless that has been done with its partners as they are now.
    pub(super) fn consult(&mut self, model: &Model, at: usize, situation: &Situation) {
        let partners = self.partners(at);
        let question = &mut self.questions[at];
        if question.partners.replace(partners) != Some(partners) {
            self.sights[PARTNERS].copy_from_slice(&partners);
            let (need, options) = (&situation.scene.needs()[at], &mut self.options[question.options.clone()]);
            with_wide_vectors(
                #[inline(always)]
                || question.answer(model, situation, need, &mut self.sights, options),
            );
        }
    }

    pub(super) fn consult_all(&mut self, model: &Model, situation: &Situation) {
        for at in 0..self.questions.len() {
            self.consult(model, at, situation);
        }
    }

    /// The chance that exactly `assembly` is wanted, before calibration.
    pub(super) fn chance_of(&self, situation: &Situation, assembly: &Assembly) -> f32 {
        match self.candidates.iter().find(|it| it.assembly == *assembly) {
            Some(candidate) => candidate.chance,
            None => self.taken_by(situation, assembly).map(|(_, chance)| chance).product(),
        }
    }

    /// The option that `assembly` takes in each question, with its chance.
    pub(super) fn taken_by(
        &self,
        situation: &Situation,
        assembly: &Assembly,
    ) -> impl Iterator<Item = (usize, f32)> {
        situation.scene.needs().iter().zip(&self.questions).map(|(need, question)| {
            let option = taken(need, assembly).next().unwrap_or(0);
            (option, self.options[question.options.start + option].chance)
        })
    }

    /// The questions that question `at` sees through its partner views, each with its view.
    pub(super) fn partners_of(&self, at: usize) -> impl Iterator<Item = (usize, usize)> {
        const REACH: usize = 3;
        let first = at.saturating_sub(REACH);
        let others =
            (first..self.questions.len().min(first + 2 * REACH + 1)).filter(move |&other| other != at);
        others.enumerate().map(|(nth, other)| (other, PARTNERS.start + nth % PARTNERS.len()))
    }

    fn partners(&self, at: usize) -> [u64; 3] {
        let mut sights = [0; 3];
        for (other, view) in self.partners_of(at) {
            let other = &self.questions[other];
            sights[view - PARTNERS.start] ^= other.key.rotate_left(17) ^ self.options[other.guess].key;
        }
        sights
    }

    /// The likeliest assembly is the only candidate, unless it has been rejected or nobody will correct it.
    fn shortlist(&mut self, model: &Model, situation: &Situation) {
        let user = situation.user_key();
        let answer_style =
            model.residents.get(&user).map(|it| &it.answer_style).filter(|it| it.only_rewards());
        let must_explore =
            answer_style.is_some() && !self.questions.iter().all(|question| question.is_settled);
        let is_in_doubt = must_explore || model.refusals.has(user, &self.assembly);
        self.candidates.clear();
        if is_in_doubt && self.questions.len() <= explore::MOST_NEEDS {
            self.consult_all(model, situation);
            self.explore(model, situation, answer_style);
        }
        if self.candidates.is_empty() {
            let chance = self.questions.iter().map(|question| self.options[question.guess].chance).product();
            self.candidates.push(Candidate::certain(self.assembly.clone(), chance));
        }
    }
}

fn is_same(a: &Situation, b: &Situation) -> bool {
    std::sync::Arc::ptr_eq(&a.scene, &b.scene)
        && (a.time, a.user) == (b.time, b.user)
        && a.context.is_copy_of(&b.context)
}
