//! A candidate set beside what production served, and how far the recorded feedback can judge between them.

use crate::assembly::Assembly;
use crate::stats::Mean;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Shadow {
    /// Cycles in which the two proposed the same.
    pub(crate) same: u64,
    /// Cycles in which they differed, by how the candidate did.
    pub(crate) better: u64,
    pub(crate) level: u64,
    pub(crate) worse: u64,
    /// Those in which they differed and nobody said what they wanted, with the Jaccard distance between the two.
    pub(crate) unjudged: Mean,
    /// The scores of each, wherever what was wanted is known.
    pub(crate) candidate: Mean,
    pub(crate) production: Mean,
}

impl Shadow {
    pub(super) fn add(&mut self, candidate: &Assembly, production: &Assembly, wanted: Option<&Assembly>) {
        let scores = wanted.map(|wanted| [candidate, production].map(|it| wanted.jaccard(it)));
        if let Some([own, theirs]) = scores {
            self.candidate.add(own);
            self.production.add(theirs);
        }
        match scores {
            _ if candidate == production => self.same += 1,
            None => self.unjudged.add(1.0 - candidate.jaccard(production)),
            Some([own, theirs]) if own > theirs => self.better += 1,
            Some([own, theirs]) if own < theirs => self.worse += 1,
            Some(_) => self.level += 1,
        }
    }

    pub(crate) fn cycles(&self) -> u64 {
        self.same + self.judged() + self.unjudged.count as u64
    }

    /// The cycles in which the two differed, and it is known what was wanted.
    pub(crate) fn judged(&self) -> u64 {
        self.better + self.level + self.worse
    }

    /// The least and the most by which the candidate can lead over all cycles, whatever the silent wanted.
    ///
    /// Jaccard distance is a metric, so two proposals' scores differ by at most the distance between them.
    pub(crate) fn bounds(&self) -> Option<[f64; 2]> {
        let (known, doubt) = (self.candidate.sum - self.production.sum, self.unjudged.sum);
        (self.cycles() > 0).then(|| [known - doubt, known + doubt].map(|sum| sum / self.cycles() as f64))
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.same += other.same;
        self.better += other.better;
        self.level += other.level;
        self.worse += other.worse;
        self.unjudged.merge(other.unjudged);
        self.candidate.merge(other.candidate);
        self.production.merge(other.production);
    }

    pub(super) fn take_away(&mut self, other: &Self) {
        self.same = self.same.saturating_sub(other.same);
        self.better = self.better.saturating_sub(other.better);
        self.level = self.level.saturating_sub(other.level);
        self.worse = self.worse.saturating_sub(other.worse);
        self.unjudged.take_away(other.unjudged);
        self.candidate.take_away(other.candidate);
        self.production.take_away(other.production);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::assembly::{Link, Name};

    fn assembly(providers: u8) -> Assembly {
        let link = |to: u8| Link { from: "a".into(), to: Name::new(&to.to_string()), service: "s".into() };
        (0..4).filter(|to| providers >> to & 1 == 1).map(link).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_bounds_hold_the_true_lead_whoever_was_silent(cycles: Vec<([u8; 3], bool)>) {
            let (mut heard, mut known) = (Shadow::default(), Shadow::default());
            for (assemblies, is_spoken) in cycles {
                let [candidate, production, truth] = assemblies.map(assembly);
                heard.add(&candidate, &production, is_spoken.then_some(&truth));
                known.add(&candidate, &production, Some(&truth));
            }
            if let Some(([low, high], [lead, again])) = heard.bounds().zip(known.bounds()) {
                prop_assert!(lead == again && (low - 1e-9..=high + 1e-9).contains(&lead));
            }
        }
    }
}
