//! The laws that allow no difference at all.

use super::runs::{Tried, proposals, start, take};
use super::{Offence, TryResult};
use crate::LearnerError;
use crate::assembly::{Situation, mix};
use crate::format::Step;
use crate::guard::Setup;
use crate::learn::Learner;

/// What is done to one of two twins before each cycle, and must make no difference.
#[derive(Clone, Copy)]
pub(super) enum Treatment {
    None,
    Reloaded,
    ExtraProposals,
}

/// Offends only if the learner fails, or proposes the impossible.
pub(super) fn alone(setup: &Setup, steps: &[Step]) -> Tried<TryResult> {
    proposals(setup, steps, 0).map(|_| TryResult::Kept)
}

pub(super) fn twins(setup: &Setup, steps: &[Step], treatment: Treatment) -> Tried<TryResult> {
    let untreated = proposals(setup, steps, 0)?;
    let mut twin = start(setup, 0)?;
    for (at, (step, expected)) in steps.iter().zip(untreated).enumerate() {
        treatment.give(setup, &mut twin.learner, steps, at).map_err(|error| (at, error))?;
        let proposed = take(&mut twin, step, at)?;
        if proposed != expected {
            let mut what = format!("it proposed {expected}, but {} {proposed}", treatment.describe());
            if ignores_the_seed(twin.learner.as_ref(), &step.situation).map_err(|error| (at, error))? {
                what += ". One request gets different answers, so it seems to draw from a generator of its own: \
                    make one from the request's `seed` for each proposal";
            }
            return Ok(TryResult::Offence(Offence { at, what, is_slow: false }));
        }
    }
    Ok(TryResult::Kept)
}

fn ignores_the_seed(learner: &dyn Learner, situation: &Situation) -> Result<bool, LearnerError> {
    /// Enough to see a learner explore, even if it seldom does.
    const REQUESTS: usize = 400;
    let first = learner.propose(situation, 0)?.assembly;
    for _ in 0..REQUESTS {
        if learner.propose(situation, 0)?.assembly != first {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Treatment {
    fn give(
        self,
        setup: &Setup,
        twin: &mut Box<dyn Learner>,
        steps: &[Step],
        at: usize,
    ) -> Result<(), LearnerError> {
        const ALWAYS_RELOADED: usize = 16;
        let seed = setup.learner_seeds(0).start();
        match self {
            // A save can be slow, so only a short case is reloaded at every cycle.
            Self::Reloaded if at < ALWAYS_RELOADED || at.is_multiple_of(ALWAYS_RELOADED) => {
                *twin = setup.learner.start_with(setup.learner.settings(), Some(&twin.save()?), seed)?;
            }
            Self::ExtraProposals => {
                // Always asking twice would miss a learner that alternates.
                let lot = mix(seed, at as u64) as usize;
                for other in [at, lot % steps.len(), at].into_iter().take(2 + (lot >> 16) % 2) {
                    twin.propose(&steps[other].situation, mix(seed, !at as u64))?;
                }
            }
            Self::None | Self::Reloaded => {}
        }
        Ok(())
    }

    fn describe(self) -> &'static str {
        match self {
            Self::None => "in a second run with the same seeds",
            Self::Reloaded => "after saving and loading between cycles",
            Self::ExtraProposals => "after being asked for other proposals between cycles",
        }
    }
}
