//! The law that a stated probability is the share of seeds that give that proposal.

use std::collections::BTreeMap;

use statrs::distribution::{Binomial, DiscreteCDF};

use super::runs::{Tried, start, take, with_only};
use super::{Offence, TryResult};
use crate::LearnerError;
use crate::assembly::{Assembly, Name, Situation, mix};
use crate::format::Step;
use crate::guard::Setup;
use crate::learn::Learner;

/// It is looked at in the first and the last cycle, and in one of every so many.
const EVERY: usize = 50;
/// A glance, and if that looks odd a closer look on other seeds: how many draws, and how unlikely a result counts.
const LOOKS: [(u64, f64); 2] = [(300, 0.02), (4_000, 1e-7)];
/// A probability, or one minus it if that is less, may be off by this share of itself, as one found by sampling is.
const TOLERANCE: f64 = 0.05;
/// Probabilities that are worked out exactly must add up to within this of 1.
const ROUNDING: f64 = 0.01;

/// How often one proposal came, and what was stated of it.
struct Sightings {
    times: u64,
    /// The sum of the inverses, which is how a probability is used.
    inverses: f64,
    first: f64,
    is_steady: bool,
}

/// The same run, with every other cycle that is looked at cut down to one choice between two providers. A chance
/// that is left out of a sum shows best there.
pub(super) fn with_small_choices(mut steps: Vec<Step>) -> Vec<Step> {
    for step in steps.iter_mut().skip(EVERY).step_by(2 * EVERY) {
        let Some(need) = step.situation.scene.needs().first() else { continue };
        let kept: Vec<Name> = need.offers.iter().take(2).map(|offer| offer.to).chain([need.from]).collect();
        *step = with_only(step, |name| kept.contains(&name));
    }
    steps
}

pub(super) fn test(setup: &Setup, steps: &[Step]) -> Tried<TryResult> {
    let (mut learner, mut states_any) = (start(setup, 0)?, false);
    for (at, step) in steps.iter().enumerate() {
        if at % EVERY == 0 || at + 1 == steps.len() {
            let model = learner.learner.as_ref();
            let is_stated =
                model.propose(&step.situation, 0).map_err(|error| (at, error))?.probability.is_some();
            states_any |= is_stated;
            if is_stated
                && let Some(what) = false_claim(model, &step.situation).map_err(|error| (at, error))?
            {
                return Ok(TryResult::Offence(Offence { at, what, is_slow: false }));
            }
        }
        take(&mut learner, step, at)?;
    }
    Ok(if states_any { TryResult::Kept } else { TryResult::NothingToTest })
}

fn false_claim(learner: &dyn Learner, situation: &Situation) -> Result<Option<String>, LearnerError> {
    let mut claim = None;
    for (draws, level) in LOOKS {
        let mut seen = BTreeMap::<Assembly, Sightings>::new();
        for draw in 0..draws {
            let proposal = learner.propose(situation, mix(draws, draw))?;
            proposal.validate(&situation.scene)?;
            if let Some(stated) = proposal.probability {
                let it = seen.entry(proposal.assembly).or_insert(Sightings {
                    times: 0,
                    inverses: 0.0,
                    first: stated,
                    is_steady: true,
                });
                it.times += 1;
                it.inverses += 1.0 / stated;
                it.is_steady &= (stated - it.first).abs() < 1e-6;
            }
        }
        let stated: Vec<_> =
            seen.iter().map(|(assembly, it)| (assembly, it.times, it.times as f64 / it.inverses)).collect();
        // If none came just once, those that never came have next to no chance (Good, 1953).
        let is_whole = seen.values().all(|it| it.is_steady && it.times > 1)
            && seen.values().map(|it| it.times).sum::<u64>() == draws;
        // Among many rare proposals, some are bound to have come by luck.
        let is_unlikely = |&&(_, times, stated): &&(&Assembly, u64, f64)| {
            tail(times, draws, stated) < level / seen.len() as f64
        };
        let total: f64 = stated.iter().map(|&(.., stated)| stated).sum();
        claim = match stated.iter().filter(is_unlikely).max_by_key(|(_, times, _)| *times) {
            Some((assembly, times, stated)) => Some(format!(
                "it stated a probability of {stated:.3} for {assembly}, and proposed that with {:.3} of {draws} seeds",
                *times as f64 / draws as f64
            )),
            None if total > 1.0 + 2.0 * TOLERANCE || is_whole && (total - 1.0).abs() > ROUNDING => {
                Some(format!(
                    "the probabilities that it stated for {} proposals add up to {total:.3}",
                    stated.len()
                ))
            }
            None => return Ok(None),
        };
    }
    Ok(claim)
}

/// The chance of a count at least as far out as `times`, given that the proposal came at all.
fn tail(times: u64, draws: u64, stated: f64) -> f64 {
    let law = |chance: f64| Binomial::new(chance.min(1.0), draws).expect("it is a chance");
    let slack = TOLERANCE * stated.min((1.0 - stated).abs());
    let (low, high) = (law(stated - slack), law(stated + slack));
    if times == 1 { low.cdf(times) } else { low.cdf(times).min(high.sf(times - 1) / high.sf(0)) }
}
