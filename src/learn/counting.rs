//! `frequent` and `last-used`: the simple learners that a serious one has to beat.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::scores::{by_scores, chosen, contexts, options, record};
use super::{Learner, LearnerError, Proposal, Reason, Settings, state};
use crate::assembly::{Lesson, Name, Need, Situation};

/// Proposes what was chosen most often, or last, in the narrowest context that has a record.
pub(super) struct Counting {
    by_recency: bool,
    /// How many of [`contexts`] it looks at, from the widest.
    depth: usize,
    model: Counts,
}

#[derive(Default, Serialize, Deserialize)]
struct Counts {
    lessons: u64,
    /// By a hash of the context, the need and the provider.
    uses: BTreeMap<u64, Uses>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Uses {
    times: u64,
    last: u64,
}

impl Counting {
    const TAG: &str = "counts/1";
    const MAX_RECORDS: usize = 50_000;

    pub(super) fn frequent(settings: &Settings) -> Result<Self, LearnerError> {
        let [context] = settings.read([("context", 1.0, 0.0..=1.0)])?;
        if context.fract() != 0.0 {
            return Err(LearnerError::new(format!("setting `context` is {context}; give 0 or 1")));
        }
        Ok(Self { by_recency: false, depth: if context > 0.0 { 3 } else { 2 }, model: Counts::default() })
    }

    pub(super) fn last_used(settings: &Settings) -> Result<Self, LearnerError> {
        Ok(Self { by_recency: true, ..Self::frequent(settings)? })
    }

    /// Each option's score in the narrowest context where a provider on offer has a record.
    fn scores(&self, contexts: &[u64; 3], need: &Need) -> Vec<(Option<Name>, f64)> {
        let in_context = |&context: &u64| -> Vec<(Option<Name>, f64)> {
            let score = |option| {
                let uses = self.model.uses.get(&record(context, need, option)).copied().unwrap_or_default();
                (if self.by_recency { uses.last } else { uses.times }) as f64
            };
            options(need).map(|option| (option, score(option))).collect()
        };
        let mut narrowest_first = contexts[..self.depth].iter().rev().map(in_context);
        let known = narrowest_first.find(|scores| scores.iter().any(|&(_, score)| score > 0.0));
        known.unwrap_or_else(|| in_context(&contexts[0]))
    }

    fn forget_the_stalest_half(&mut self) {
        let mut ages: Vec<u64> = self.model.uses.values().map(|uses| uses.last).collect();
        let median = *ages.select_nth_unstable(Self::MAX_RECORDS / 2).1;
        self.model.uses.retain(|_, uses| uses.last > median);
    }
}

impl Learner for Counting {
    fn propose(&self, situation: &Situation, seed: u64) -> Result<Proposal, LearnerError> {
        let contexts = contexts(situation);
        Ok(Proposal::new(by_scores(&situation.scene, seed, |need| self.scores(&contexts, need))))
    }

    fn learn(&mut self, lesson: &Lesson, _seed: u64) -> Result<(), LearnerError> {
        let Some(ideal) = lesson.ideal() else { return Ok(()) };
        self.model.lessons += 1;
        let contexts = contexts(&lesson.situation);
        for need in lesson.situation.scene.needs() {
            for &context in &contexts[..self.depth] {
                for option in chosen(need, ideal) {
                    let uses = self.model.uses.entry(record(context, need, option)).or_default();
                    *uses = Uses { times: uses.times + 1, last: self.model.lessons };
                }
            }
        }
        if self.model.uses.len() > Self::MAX_RECORDS {
            self.forget_the_stalest_half();
        }
        Ok(())
    }

    fn save(&self) -> Result<Vec<u8>, LearnerError> {
        state::encode(Self::TAG, &self.model)
    }

    fn load(&mut self, model: &[u8]) -> Result<(), LearnerError> {
        self.model = state::decode(Self::TAG, model)?;
        Ok(())
    }

    fn explain(&self, situation: &Situation, _seed: u64) -> Result<Vec<Reason>, LearnerError> {
        let contexts = contexts(situation);
        let meaning =
            if self.by_recency { "the lesson that last chose it" } else { "the times it was chosen" };
        let reason = |need: &Need| Reason {
            evidence: vec![format!("a score is {meaning}")],
            ..Reason::new(need.from, need.service, self.scores(&contexts, need))
        };
        Ok(situation.scene.needs().iter().map(reason).collect())
    }
}
