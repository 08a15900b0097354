//! How a resident answers, and so what their rejections and their silence are worth.

use serde::{Deserialize, Serialize};

use crate::assembly::{Feedback, Reticence};

/// Most shares here cover about the last few hundred lessons. A change to bare rejections shows within twenty.
const SLOW_FADE: f32 = 0.003;
const BARE_FADE: f32 = 0.05;
/// A resident is first taken to reject only what is wrong, with the weight of this many lessons.
const CANDOUR_WEIGHT: f32 = 4.0;
/// Anyone may press the wrong button.
const MOST_CANDOUR: f32 = 0.97;
/// Their best rating counts for this much less at each rating, so one generous moment is not the standard for ever.
const BEST_RATING_FADE: f32 = 0.005;
/// Silence is never quite worthless, or those who seldom speak would teach nothing.
const MOST_TOLERANCE: f32 = 0.8;
/// Doubtful proposals are right somewhat more often than the experts say, so fewer objections are due.
const ERRORS_PER_EXPECTED: f32 = 0.83;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct AnswerStyle {
    pub(super) reticence: Reticence,
    /// The objections that did not say what was wanted.
    bare: Share,
    /// Among proposals that were likely to be right: those not rejected, over those that should have been right.
    candour: Share,
    /// Among proposals that were most likely wrong: the silences.
    tolerance: Share,
    /// Among the same: the objections, over those that should have been wrong.
    strictness: Share,
    /// How far below 1 their best recent rating is, if they have ever given one between 0 and 1.
    stinginess: Option<f32>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Share {
    part: f32,
    whole: f32,
}

impl AnswerStyle {
    /// Takes note of `feedback` on a proposal that had this `chance` of being right.
    pub(super) fn observe(&mut self, feedback: &Feedback, chance: f32) {
        self.reticence.observe(feedback);
        let (is_silence, is_rejection) = (*feedback == Feedback::Silence, *feedback == Feedback::Reject);
        let is_objection = matches!(feedback, Feedback::Reject | Feedback::Modify(_));
        let doubt = (1.0 - chance).powi(3);
        self.tolerance.add(doubt * f32::from(is_silence), doubt, SLOW_FADE);
        self.strictness.add(doubt * f32::from(is_objection), doubt * (1.0 - chance), SLOW_FADE);
        let sureness = chance * if is_silence { self.reticence.consent() } else { 1.0 };
        self.candour.add(sureness * f32::from(!is_rejection), sureness * chance, SLOW_FADE);
        if is_objection {
            self.bare.add(is_rejection.into(), 1.0, BARE_FADE);
        }
    }

    /// The share of their best recent rating that `rating` is. Nothing, from someone who only ever gives 0 or 1.
    pub(super) fn grade(&mut self, rating: f32) -> Option<f32> {
        if self.stinginess.is_none() && (rating == 0.0 || rating == 1.0) {
            return None;
        }
        let best = ((1.0 - self.stinginess.unwrap_or(0.0)) * (1.0 - BEST_RATING_FADE)).max(rating).max(0.01);
        self.stinginess = Some(1.0 - best);
        Some(rating / best)
    }

    /// Whether they seldom say what they want, so that it has to be found by trying. It takes two rejections.
    pub(super) fn only_rewards(&self) -> bool {
        self.bare.part > 0.7 * self.bare.whole + 0.5
    }

    /// The chance that they would not reject what is right. For someone who seldom clicks on anything it is low.
    pub(super) fn candour(&self) -> f32 {
        self.candour.given(1.0, CANDOUR_WEIGHT).min(MOST_CANDOUR)
    }

    /// How much of an acceptance their silence is, on a proposal that had this `chance` of being right.
    ///
    /// It errs low. A learner that takes being put up with for praise never finds what is wanted.
    pub(super) fn worth_of_silence(&self, chance: f32) -> f32 {
        let tolerance = self.tolerance.given(0.5, 1.0).min(MOST_TOLERANCE);
        self.reticence.consent().powi(2) * (1.0 - tolerance) * right_if_silent(chance, tolerance)
    }

    /// The chance that a proposal was right, if it had this `chance` and they said nothing.
    pub(super) fn right_if_silent(&self, chance: f32) -> f32 {
        right_if_silent(chance, 1.0 - (self.strictness.given(1.0, 1.0) / ERRORS_PER_EXPECTED).min(1.0))
    }
}

/// Bayes' rule, for someone who lets this share of errors pass.
fn right_if_silent(chance: f32, tolerance: f32) -> f32 {
    if tolerance > 0.0 { chance / (chance + (1.0 - chance) * tolerance) } else { 1.0 }
}

impl Share {
    fn add(&mut self, part: f32, whole: f32, fade: f32) {
        let keep = 1.0 - fade * whole;
        (self.part, self.whole) = (keep * self.part + part, keep * self.whole + whole);
    }

    fn given(self, first_guess: f32, weight: f32) -> f32 {
        (self.part + weight * first_guess) / (self.whole + weight)
    }
}
