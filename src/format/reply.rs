//! The keys by which a trace or a scenario says how a resident answered.

use super::fault::{Fault, at};
use crate::assembly::{Assembly, Reply, is_a_probability};
use crate::words::words;

words! {
    pub(crate) enum FeedbackWord {
        Accept,
        Modify,
        Reject,
        Silence,
    }
}

/// The reply that the keys `feedback`, `ideal` and `reward` make together.
pub(super) fn of_keys(
    word: Option<FeedbackWord>,
    ideal: Option<Assembly>,
    reward: Option<f64>,
) -> Result<Reply, Fault> {
    let fault = |key: &str, cause: &str, remedy: &str| Err(Fault::new(at![key], cause, remedy));
    let reply = match (ideal, word) {
        (Some(_), Some(FeedbackWord::Silence)) => {
            return fault("feedback", "a silent cycle has an `ideal`", "drop one of the two");
        }
        (Some(ideal), _) => Reply::Ideal(ideal),
        (None, Some(FeedbackWord::Modify)) => {
            return fault("feedback", "`modify` has no `ideal`", "add the assembly that was asked for");
        }
        (None, Some(FeedbackWord::Accept)) => Reply::Accept,
        (None, Some(FeedbackWord::Reject)) => Reply::Reject,
        (None, Some(FeedbackWord::Silence) | None) => Reply::Silence,
    };
    let Some(reward) = reward else { return Ok(reply) };
    match (&reply, reward) {
        _ if !(0.0..=1.0).contains(&reward) => {
            fault("reward", &format!("`reward` is {reward}"), "scale it to a number from 0 to 1")
        }
        (Reply::Silence, _) if word.is_none() => Ok(Reply::Reward(reward)),
        // A product may well log both.
        (Reply::Accept, 1.0) | (Reply::Reject, 0.0) | (Reply::Ideal(_), 0.0 | 1.0) => Ok(reply),
        _ => fault(
            "reward",
            &format!("a `reward` of {reward} does not agree with the `feedback` or the `ideal`"),
            "an accept is worth 1, and a rejection or a correction 0; give just one answer",
        ),
    }
}

pub(super) fn checked_probability(probability: Option<f64>, has_served: bool) -> Result<Option<f64>, Fault> {
    let fault = |cause: &str, remedy: &str| Err(Fault::new(at!["probability"], cause, remedy));
    match probability {
        Some(number) if !is_a_probability(number) => fault(
            &format!("`probability` is {number}"),
            "give a number above 0 and at most 1, since what was served had some chance",
        ),
        Some(_) if !has_served => {
            fault("there is a `probability` but nothing `served` for it to concern", "add what was served")
        }
        _ => Ok(probability.map(|it| it.min(1.0))),
    }
}
