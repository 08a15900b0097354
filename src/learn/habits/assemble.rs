//! Puts the answers to a forecast's questions together as one valid assembly.

use super::Model;
use super::forecast::Forecast;
use super::habit::Abstention;
use crate::assembly::{Scene, Situation, mix};

impl Forecast {
    /// Takes links from the likeliest down, each if it beats going without and both ends have room.
    pub(super) fn assemble(&mut self, model: &Model, situation: &Situation) {
        if !self.take_the_guesses(&situation.scene) {
            // The search needs the chances of second choices too.
            for at in 0..self.questions.len() {
                if self.questions[at].is_settled {
                    self.consult(model, at, situation);
                }
            }
            self.search(&situation.scene, model.salt);
        }
        self.bind_the_crowded_out(model, &situation.scene);
    }

    /// A requirer that has only ever gone without because a rival had the provider takes it when it is free.
    fn bind_the_crowded_out(&mut self, model: &Model, scene: &Scene) {
        for (need, question) in scene.needs().iter().zip(&mut self.questions) {
            let is_keen = |habit: usize| model.habits[habit].abstains == Abstention::WhenCrowdedOut;
            if question.guess == question.options.end - 1 && question.habit.is_some_and(is_keen) {
                let free = need
                    .offers
                    .iter()
                    .zip(question.options.clone())
                    .filter(|(it, _)| need.has_room(it, &self.assembly));
                if let Some((offer, at)) =
                    free.max_by(|a, b| self.options[a.1].chance.total_cmp(&self.options[b.1].chance))
                {
                    self.assembly.insert(need.link(offer));
                    question.guess = at;
                }
            }
        }
    }

    /// The usual case: each question has a clear favourite, and no two of them clash.
    fn take_the_guesses(&mut self, scene: &Scene) -> bool {
        self.assembly.clear();
        scene.needs().iter().zip(&self.questions).all(|(need, question)| {
            let offer = need.offers.get(question.guess - question.options.start);
            let fits = offer.is_none_or(|offer| need.has_room(offer, &self.assembly));
            if let Some(offer) = offer {
                self.assembly.insert(need.link(offer));
            }
            let chance = self.options[question.guess].chance;
            let is_tied =
                || self.options[question.options.clone()].iter().filter(|it| it.chance == chance).count() > 1;
            fits && need.capacity == 1 && (chance > 0.5 || !is_tied())
        })
    }

    fn search(&mut self, scene: &Scene, salt: u64) {
        self.assembly.clear();
        self.queue.clear();
        for (at, question) in self.questions.iter_mut().enumerate() {
            question.guess = question.options.end - 1;
            let offers = self.options[question.options.start..question.guess].iter().enumerate();
            let wanted = offers.filter(|(_, option)| option.chance > self.options[question.guess].chance);
            self.queue.extend(wanted.map(|(offer, option)| (option.chance, at, offer)));
        }
        let lot = |&(_, at, offer): &(f32, usize, usize)| {
            mix(salt, scene.needs()[at].link(&scene.needs()[at].offers[offer]).key())
        };
        self.queue.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then_with(|| lot(a).cmp(&lot(b))));
        for &(_, at, offer) in &self.queue {
            let (need, question) = (&scene.needs()[at], &mut self.questions[at]);
            let is_open = question.guess == question.options.end - 1;
            if (is_open || need.capacity > 1) && need.has_room(&need.offers[offer], &self.assembly) {
                self.assembly.insert(need.link(&need.offers[offer]));
                question.guess = if is_open { question.options.start + offer } else { question.guess };
            }
        }
    }
}
