//! Follows a learner through a scenario, and notes what it proposes at every cycle and why.

use std::collections::BTreeMap;

use super::marks::take_step;
use crate::Error;
use crate::assembly::Assembly;
use crate::fleet::in_order;
use crate::format::{Role, Step};
use crate::guard::{GuardMode, GuardedLearner, Setup};
use crate::learn::Reason;

/// One cycle, over all the repeats.
pub(crate) struct CycleProposals {
    /// The commonest first, each with its count and whether it was right, if the cycle says.
    pub(crate) proposals: Vec<(Assembly, u64, Option<bool>)>,
    /// Those of the first repeat.
    pub(crate) reasons: Vec<Reason>,
}

/// The same repeats as `test` runs.
pub(crate) fn walk(setup: &Setup, steps: &[Step], repeats: u64) -> Result<Vec<CycleProposals>, Error> {
    let repeat = |repeat: u64| {
        let mut learner = GuardedLearner::start(setup, repeat, GuardMode::Off)?;
        let visit = |step: &Step| {
            let reasons =
                if repeat == 0 { learner.live.learner.explain(&step.situation, 0)? } else { Vec::new() };
            Ok((take_step(step, setup.home_seed(repeat), &mut learner, &mut ())?.assembly, reasons))
        };
        steps.iter().map(visit).collect::<Result<Vec<_>, Error>>()
    };
    let mut seen = vec![(BTreeMap::<Assembly, u64>::new(), Vec::new()); steps.len()];
    in_order(0..repeats, repeat, |_, visits| {
        for ((counts, reasons), (proposal, why)) in seen.iter_mut().zip(visits) {
            *counts.entry(proposal).or_default() += 1;
            reasons.extend(why);
        }
        Ok(())
    })?;
    let visit = |(step, (counts, reasons)): (&Step, (BTreeMap<Assembly, u64>, _))| {
        let is_right = |it: &Assembly| match &step.role {
            Role::Exam(expect) => Some(expect.is_met(it)),
            Role::Lesson { .. } => step.ideal().map(|ideal| ideal == it),
        };
        let mut proposals: Vec<_> =
            counts.into_iter().map(|(it, times)| (it.clone(), times, is_right(&it))).collect();
        proposals.sort_by_key(|&(_, times, _)| std::cmp::Reverse(times));
        CycleProposals { proposals, reasons }
    };
    Ok(steps.iter().zip(seen).map(visit).collect())
}
