//! How a home answers, which decides how two models can be compared there.

use smart_default::SmartDefault;

use super::evidence::Method;
use super::policy::MannerPolicy;
use crate::assembly::{Feedback, Lesson};

#[derive(SmartDefault)]
pub(crate) struct Manner {
    /// The recent share of objections that came with a correction.
    #[default(1.0)]
    pub(crate) correcting: f64,
    /// The recent share of cycles that were met with silence.
    pub(crate) silent: f64,
}

impl Manner {
    pub(super) fn hear(&mut self, lesson: &Lesson, policy: &MannerPolicy) {
        self.silent += policy.silence_rate * (f64::from(lesson.feedback == Feedback::Silence) - self.silent);
        // A rating is an objection with no correction, weighted by how far it is below the top.
        let weight = lesson.reward().map_or(0.0, |reward| 1.0 - reward);
        let is_correction = f64::from(matches!(lesson.feedback, Feedback::Modify(_)));
        self.correcting += policy.correcting_rate * weight * (is_correction - self.correcting);
    }

    pub(super) fn method(&self, can_toss: bool, policy: &MannerPolicy) -> Method {
        if self.correcting >= policy.least_correcting && self.silent <= policy.most_silent {
            Method::Paired
        } else if can_toss {
            Method::Experiment
        } else {
            Method::WorstCase
        }
    }
}
