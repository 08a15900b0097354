//! Hides the fields of faulty sensors from the learner, while that is shown to help.

use super::contest::Contest;
use super::evidence::{Evidence, Method};
use super::policy::Policy;
use crate::assembly::{Assembly, Context, Name, Value};

#[derive(Default)]
pub(crate) struct Masking {
    /// The learner the other way, with the fields shown or hidden, against the learner as it is asked now.
    pub(crate) contest: Contest,
    /// The feedbacks for which they have been hidden, if they are.
    pub(crate) hidden_for: Option<u64>,
}

impl Masking {
    /// The context to give the learner, and the one to try beside it. Nothing, if no field is `faulty`.
    pub(super) fn contexts(&mut self, whole: &Context, faulty: &[Name]) -> Option<[Context; 2]> {
        if faulty.is_empty() {
            *self = Self::default();
            return None;
        }
        let mask = |(field, value)| (field, if faulty.contains(&field) { Value::Missing } else { value });
        let masked = whole.iter().map(mask).collect();
        Some(if self.hidden_for.is_some() { [masked, whole.clone()] } else { [whole.clone(), masked] })
    }

    /// Takes feedback, with what the learner would have proposed the `other` way.
    pub(super) fn hear(&mut self, evidence: &Evidence, other: &Assembly, method: Method, policy: &Policy) {
        self.contest.hear(evidence, other, method, &policy.contest);
        self.hidden_for = self.hidden_for.map(|feedbacks| feedbacks + 1);
        // It learns nothing of a hidden field, so showing it could never come to win by itself.
        let has_lapsed = self.hidden_for >= Some(policy.trial.masking_feedbacks);
        if has_lapsed || self.contest.lead_in_errors(&policy.contest) > policy.trial.clear_lead {
            *self = Self { contest: Contest::default(), hidden_for: self.hidden_for.is_none().then_some(0) };
        }
    }
}
