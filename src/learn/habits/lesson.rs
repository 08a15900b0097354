//! Works out what a lesson says about each question, and how far to believe it.

use smallvec::SmallVec;

use super::forecast::Forecast;
use super::habit::Abstention;
use super::outlook::{recall, weigh};
use super::refusals::ContextDigest;
use super::update::Teaching;
use super::{Model, Tuning};
use crate::assembly::{Assembly, Feedback, Lesson, Need, Situation};

/// A verdict that weighs less than this is not worth the counting.
const LEAST_WEIGHT: f32 = 0.002;
/// No link is above suspicion.
const MOST_SURE: f32 = 0.99;
/// The whole assembly keeps this share of the blame that its links have taken.
const SHARED_BLAME: f32 = 0.3;
/// An acceptance that was found by blind trying is worth this many more lessons, since it took many to get.
const FIND_WEIGHT: f32 = 6.0;
/// The share of noise is that of about the last hundred lessons.
const NOISE_RATE: f32 = 0.01;
/// Doubt is that of about the last five hundred, since easy lessons come in runs.
const DOUBT_RATE: f32 = 0.002;
/// Well below this share, what looks like noise is more likely to be news.
const CREDIBLE_NOISE: f32 = 0.1;

/// How far a wish is to be believed.
struct Belief {
    /// How much of a lesson it is.
    weight: f32,
    /// The chance that it is wholly random.
    noise: f32,
    is_spoken: bool,
}

impl Model {
    pub(super) fn learn(&mut self, forecast: &mut Forecast, lesson: &Lesson, tuning: &Tuning) {
        let (situation, served) = (&lesson.situation, &lesson.proposal);
        let chance = forecast.chance_of(situation, served);
        let answer_style = &mut self.resident(situation.user_key()).answer_style;
        answer_style.observe(&lesson.feedback, chance);
        let grade = lesson.rating.and_then(|rating| answer_style.grade(rating as f32));
        let answer_style = *answer_style;
        self.lessons = self.lessons.saturating_add(1);
        // Their accepts show only what was foreseen, and not how much else was missed.
        if answer_style.only_rewards() {
            self.doubt = 1.0;
        }

        let own = forecast.candidates.iter().find(|it| it.assembly == *served);
        match (&lesson.feedback, lesson.ideal(), own) {
            (Feedback::Silence, _, Some(own)) => {
                let outcome = answer_style.right_if_silent(self.calibration.confidence(own.chance));
                self.calibration.observe(own.chance, outcome, answer_style.reticence.consent());
            }
            // A rating is taken for the share of links that are right.
            (_, _, Some(own)) if let Some(grade) = grade => {
                self.calibration.observe(own.chance, grade.powi(forecast.questions.len() as i32), 1.0);
            }
            (Feedback::Reject, _, Some(own)) => self.calibration.observe(own.chance, 0.0, 1.0),
            (_, Some(ideal), _) => {
                let own = own.unwrap_or(&forecast.candidates[0]);
                self.calibration.observe(own.chance, (own.assembly == *ideal).into(), 1.0);
            }
            _ => {}
        }

        match (&lesson.feedback, grade) {
            (_, Some(grade)) if lesson.rating != Some(1.0) => {
                self.learn_rating(forecast, lesson, grade, tuning.rate)
            }
            (Feedback::Reject, _) => {
                self.learn_rejection(forecast, lesson, answer_style.candour(), tuning.rate)
            }
            (Feedback::Silence, _) => {
                let weight = tuning.silence * answer_style.worth_of_silence(chance);
                self.learn_wish(
                    forecast,
                    situation,
                    served,
                    &Belief { weight, noise: 0.0, is_spoken: false },
                );
                if answer_style.reticence.consent() > 0.5 {
                    self.note_use(situation, served);
                }
            }
            _ => {
                let ideal = lesson.ideal().unwrap_or(served);
                let foreseen = forecast.chance_of(situation, ideal);
                self.doubt += DOUBT_RATE * (1.0 - foreseen - self.doubt);
                let noise = self.suspect_noise(forecast, foreseen);
                let blindness = if answer_style.only_rewards() { (1.0 - chance).powi(4) } else { 0.0 };
                let weight = tuning.rate * (1.0 + FIND_WEIGHT * blindness);
                self.learn_wish(forecast, situation, ideal, &Belief { weight, noise, is_spoken: true });
                self.note_use(situation, ideal);
            }
        }
    }

    /// The chance that a wish that was so well `foreseen` was drawn at random.
    ///
    /// A change of taste seldom upsets every question at once, and noise does.
    fn suspect_noise(&mut self, forecast: &Forecast, foreseen: f32) -> f32 {
        let by_luck: f32 = forecast.questions.iter().map(|it| 1.0 / it.options.len() as f32).product();
        let given =
            |noise: f32| noise * by_luck / (noise * by_luck + (1.0 - noise) * foreseen + f32::MIN_POSITIVE);
        let suspicion = given(self.noise * self.noise / (self.noise + CREDIBLE_NOISE));
        self.noise = (self.noise + NOISE_RATE * (given(self.noise) - self.noise)).clamp(0.002, 0.4);
        suspicion
    }

    fn note_use(&mut self, situation: &Situation, used: &Assembly) {
        self.refusals.withdraw(situation.user_key(), used);
        self.resident(situation.user_key()).history.note(situation, used);
    }

    /// Learns that `ideal` is wanted.
    fn learn_wish(
        &mut self,
        forecast: &mut Forecast,
        situation: &Situation,
        ideal: &Assembly,
        belief: &Belief,
    ) {
        if belief.weight.abs() < LEAST_WEIGHT {
            return;
        }
        for (at, need) in situation.scene.needs().iter().enumerate() {
            if belief.weight > 0.0 && self.confirm(forecast, at, need, ideal) {
                continue;
            }
            if forecast.questions[at].is_settled {
                forecast.consult(self, at, situation);
            }
            let question = &mut forecast.questions[at];
            let options = &mut forecast.options[question.options.clone()];
            let chosen: SmallVec<usize, 4> = taken(need, ideal).collect();
            // With room for several links, each beats all that were left out, and so does stopping there.
            // Those already learned are swapped to the front, out of the way; they come in rising order.
            for (round, &at) in chosen.iter().enumerate() {
                if round > 0 {
                    options.swap(round - 1, chosen[round - 1]);
                    recall(self, question, &mut options[round..]);
                    weigh(self, question, &mut options[round..]);
                }
                // Once every offer has been taken, stopping is no choice.
                if options.len() - round < 2 {
                    break;
                }
                let teaching =
                    Teaching { noise: belief.noise, ..teaching(situation, at - round, true, belief.weight) };
                let habit = self.update(question, &mut options[round..], &teaching);
                if let Some(column) = options[at].column.filter(|_| belief.is_spoken) {
                    habit.columns[column].note_choice(need, ideal);
                }
                if at == need.offers.len() {
                    habit.note_abstention(need, ideal);
                }
            }
        }
    }

    /// If question `at` was settled and rightly so, keeps its habit fresh, which is all there is to do.
    fn confirm(&mut self, forecast: &Forecast, at: usize, need: &Need, ideal: &Assembly) -> bool {
        let question = &forecast.questions[at];
        let Some(habit) = question.habit.filter(|_| question.is_settled) else { return false };
        let wanted = ideal.links().iter().find(|&&link| need.is_met_by(link)).map(|link| link.to);
        if wanted != need.offers.get(question.scouting.favourite).map(|offer| offer.to) {
            return false;
        }
        let (habit, options) = (&mut self.habits[habit], &forecast.options[question.options.clone()]);
        habit.touch(options, question.trust, self.lessons);
        let favourite = &options[question.scouting.favourite];
        if let Some(column) = favourite.column.map(|at| &mut habit.columns[at]) {
            column.note_choice(need, ideal);
            // The household's row is the first, and the others fall back on it.
            let cells = &mut habit.territories[usize::from(column.territory)];
            cells.touch(0, self.lessons);
            cells.touch(favourite.scouted_row, self.lessons);
        }
        if wanted.is_none() {
            habit.note_abstention(need, ideal);
        }
        true
    }

    /// Learns that something in the proposal was wrong. A link is blamed by the chance that it alone was.
    ///
    /// What is left of the blame goes to the assembly as a whole. Nothing is blamed for the chance
    /// that it was right and rejected all the same, which is what `candour` falls short of 1.
    fn learn_rejection(&mut self, forecast: &mut Forecast, lesson: &Lesson, candour: f32, rate: f32) {
        let links = self.chances_of_links(forecast, lesson);
        let all_right: f32 = links.iter().map(|&(_, chance)| chance.min(MOST_SURE)).product();
        let of_rejections = candour / (1.0 - candour * all_right);
        let mut blamed = 0.0;
        for (at, &(option, chance)) in links.iter().enumerate() {
            let chance = chance.min(MOST_SURE);
            let blame = of_rejections * all_right / chance * (1.0 - chance);
            blamed += blame;
            self.judge(forecast, at, &teaching(&lesson.situation, option, false, blame * rate));
        }
        let was_wrong = of_rejections * (1.0 - all_right);
        self.refuse(forecast, lesson, (was_wrong - (1.0 - SHARED_BLAME) * blamed) * rate);
    }

    /// Learns that about this share of the proposal was right. The least certain links account for the surprise.
    fn learn_rating(&mut self, forecast: &mut Forecast, lesson: &Lesson, rating: f32, rate: f32) {
        let links = self.chances_of_links(forecast, lesson);
        let variance = |chance: f32| (chance * (1.0 - chance)).max(1.0 - MOST_SURE);
        let surprise: f32 = links.iter().map(|&(_, chance)| rating - chance).sum();
        let scale = surprise / links.iter().map(|&(_, chance)| variance(chance)).sum::<f32>();
        for (at, &(option, chance)) in links.iter().enumerate() {
            let rise = scale * variance(chance);
            let weight = if rise > 0.0 { rise / (1.0 - chance) } else { -rise / chance };
            self.judge(
                forecast,
                at,
                &teaching(&lesson.situation, option, rise > 0.0, weight.min(1.0) * rate),
            );
        }
        self.refuse(forecast, lesson, (1.0 - rating) * rate);
    }

    /// The option that the proposal takes in each question, and what all the experts make its chance.
    fn chances_of_links(&self, forecast: &mut Forecast, lesson: &Lesson) -> SmallVec<(usize, f32), 8> {
        forecast.consult_all(self, &lesson.situation);
        forecast.taken_by(&lesson.situation, &lesson.proposal).collect()
    }

    fn judge(&mut self, forecast: &mut Forecast, at: usize, teaching: &Teaching) {
        let question = &mut forecast.questions[at];
        if teaching.weight >= LEAST_WEIGHT && question.options.len() > 1 {
            let options = &mut forecast.options[question.options.clone()];
            self.update(question, options, teaching).abstains = Abstention::Freely;
        }
    }

    fn refuse(&mut self, forecast: &Forecast, lesson: &Lesson, weight: f32) {
        if weight >= LEAST_WEIGHT {
            let (user, setting) = (lesson.situation.user_key(), ContextDigest::of(&forecast.sights));
            let chance = forecast.chance_of(&lesson.situation, &lesson.proposal);
            self.refusals.add(user, &lesson.proposal, chance, setting, weight, self.lessons);
        }
    }
}

/// A negative `weight` teaches the opposite.
fn teaching(situation: &Situation, option: usize, is_right: bool, weight: f32) -> Teaching {
    let is_right = is_right == (weight >= 0.0);
    Teaching { option, is_right, weight: weight.abs(), noise: 0.0, user: situation.user_key() }
}

/// The options that `assembly` takes for `need`: its links, and then going without if there is room for more.
pub(super) fn taken(need: &Need, assembly: &Assembly) -> impl Iterator<Item = usize> {
    let offers = (0..need.offers.len()).filter(|&at| assembly.contains(need.link(&need.offers[at])));
    offers.chain([need.offers.len()]).take(need.capacity as usize)
}
