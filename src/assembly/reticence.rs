//! What a resident's silence is worth.

use serde::{Deserialize, Serialize};

use super::Feedback;

/// How often a resident says nothing rather than accept.
///
/// Silence from someone who speaks only to correct is consent; from someone who usually accepts
/// aloud it means little. Ignoring the first kind makes every model look wrong all the time.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Reticence {
    pub(crate) accepts: f32,
    pub(crate) objections: f32,
    pub(crate) silences: f32,
    pub(crate) silences_since_accepting: u8,
}

impl Reticence {
    pub(crate) fn observe(&mut self, feedback: &Feedback) {
        const KEEP: f32 = 0.995;
        /// Past this many, someone who used to accept aloud has stopped, and their old acceptances soon count for nothing.
        const LONG_SILENCE: u8 = 6;
        self.silences_since_accepting = match feedback {
            Feedback::Accept => 0,
            _ => self.silences_since_accepting.saturating_add((*feedback == Feedback::Silence).into()),
        };
        self.accepts *= if self.silences_since_accepting > LONG_SILENCE { 0.3 } else { KEEP };
        self.objections *= KEEP;
        self.silences *= KEEP;
        match feedback {
            Feedback::Accept | Feedback::Reward(0.5..) => self.accepts += 1.0,
            Feedback::Modify(_) | Feedback::Reject | Feedback::Reward(_) => self.objections += 1.0,
            Feedback::Silence => self.silences += 1.0,
        }
    }

    /// How much of an acceptance a silence counts as, from 0 to 1.
    pub(crate) fn consent(self) -> f32 {
        // Near 0 both for someone who never speaks and for someone who answers at random moments.
        let speaks_to_object = self.objections / (self.objections + self.accepts + 0.5);
        speaks_to_object * self.silences / (self.silences + self.accepts + 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn consent(pattern: &[Feedback]) -> f32 {
        let mut reticence = Reticence::default();
        for feedback in pattern.iter().cycle().take(400) {
            reticence.observe(feedback);
        }
        reticence.consent()
    }

    #[test]
    fn silence_is_consent_only_from_those_who_speak_just_to_object() {
        use Feedback::{Accept, Reject, Silence};
        assert!(consent(&[Silence, Silence, Silence, Reject]) > 0.95);
        assert!(consent(&[Accept, Accept, Accept, Accept, Silence, Reject]) < 0.05);
        assert!(consent(&[Accept, Accept, Accept, Reject, Silence, Silence, Silence, Silence]) < 0.2);
        assert_eq!(consent(&[Silence]), 0.0);
    }

    #[test]
    fn a_change_of_manner_is_followed_within_twenty_feedbacks() {
        use Feedback::{Accept, Reject, Silence};
        let before = [vec![Accept; 9], vec![Reject]].concat();
        let lately = |last: Vec<Feedback>| {
            consent(&[before.iter().cycle().take(380).cloned().collect(), last].concat())
        };
        assert!(lately(vec![Silence; 20]) > 0.85);
        assert!(lately(vec![Reject; 20]) < 0.01);
    }
}
