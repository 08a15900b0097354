//! Finds a learner's chance of proposing what a log served. It only ever states the chance of its own proposal.

use crate::LearnerError;
use crate::assembly::{Assembly, Situation, mix};
use crate::learn::{Learner, Proposal};

/// The search goes on for long enough to meet something as likely as the learner's favourite this many times.
const MEETINGS: f64 = 16.0;
const MOST_DRAWS: f64 = 512.0;

/// One of the learner's proposals, and an unbiased estimate of its chance of proposing `logged`.
///
/// A learner that states no probability is asked once, so the estimate is 1 or 0. Any other is asked with more seeds,
/// until it proposes `logged` and so states that chance.
pub(super) fn chance_of(
    logged: &Assembly,
    learner: &dyn Learner,
    situation: &Situation,
    seed: u64,
) -> Result<(Proposal, f64), LearnerError> {
    let draw = |number: u64| {
        let proposal = learner.propose(situation, mix(seed, number))?;
        proposal.validate(&situation.scene).map(|()| proposal)
    };
    let first = draw(0)?;
    let stated = first.probability.unwrap_or(1.0).min(1.0);
    if first.assembly == *logged || stated == 1.0 {
        let chance = if first.assembly == *logged { stated } else { 0.0 };
        return Ok((first, chance));
    }
    // One draw alone may be a rare one, and would make the search long for nothing.
    let second = draw(1)?;
    if second.assembly == *logged {
        return Ok((first, second.probability.unwrap_or(stated)));
    }
    let favourite = stated.max(second.probability.unwrap_or(stated));
    let draws = (MEETINGS * (1.0 - favourite) / favourite).ceil().clamp(1.0, MOST_DRAWS);
    for number in 0..draws as u64 {
        let proposal = draw(2 + number)?;
        if proposal.assembly == *logged {
            // It counts for the times that so many draws would have missed it (Horvitz and Thompson, 1952).
            let chance = proposal.probability.unwrap_or(stated).min(1.0);
            return Ok((first, chance / -(draws * (-chance).ln_1p()).exp_m1()));
        }
    }
    Ok((first, 0.0))
}
