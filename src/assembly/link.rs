//! Links, sets of links, and how alike two sets are.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};
use smallvec::SmallVec;

use super::{Name, mix};

/// One component's required service, bound to another's provided one.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
pub struct Link {
    /// The requirer.
    pub from: Name,
    /// The provider.
    pub to: Name,
    /// What the one requires and the other provides.
    pub service: Name,
}

/// A set of links. It may be empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct Assembly {
    /// Sorted and distinct, so that equal sets are equal slices.
    links: SmallVec<Link, 5>,
}

impl Link {
    /// A hash that is the same in every run and release, so a model may store it.
    #[inline]
    pub fn key(self) -> u64 {
        mix(self.from.key() ^ self.service.key().rotate_left(21), self.to.key())
    }
}

impl Assembly {
    /// The links, in an order that depends only on their names.
    #[inline]
    pub fn links(&self) -> &[Link] {
        &self.links
    }

    /// Whether `link` is one of them.
    #[inline]
    pub fn contains(&self, link: Link) -> bool {
        self.links.contains(&link)
    }

    /// Adds `link`, unless it is there already.
    #[inline]
    pub fn insert(&mut self, link: Link) {
        if self.links.last().is_none_or(|last| last.from.key() < link.from.key()) {
            self.links.push(link);
        } else if let Err(at) = self.links.binary_search(&link) {
            self.links.insert(at, link);
        }
    }

    /// Shared links over all links. Two empty assemblies score 1.
    pub fn jaccard(&self, other: &Self) -> f64 {
        let shared = self.shared_with(other);
        match self.links.len() + other.links.len() - shared {
            0 => 1.0,
            all => shared as f64 / all as f64,
        }
    }

    pub(crate) fn shared_with(&self, other: &Self) -> usize {
        // Most proposals are right.
        if self == other {
            return self.links.len();
        }
        self.links.iter().filter(|&&link| other.contains(link)).count()
    }

    #[inline]
    pub(crate) fn involves(&self, component: Name) -> bool {
        self.links.iter().any(|link| link.from == component || link.to == component)
    }

    pub(crate) fn clear(&mut self) {
        self.links.clear();
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(Link) -> bool) {
        self.links.retain(|link| keep(*link));
    }

    pub(crate) fn key(&self) -> u64 {
        self.links.iter().fold(0, |hash, link| hash.rotate_left(7) ^ link.key())
    }
}

impl FromIterator<Link> for Assembly {
    fn from_iter<I: IntoIterator<Item = Link>>(links: I) -> Self {
        let mut links: SmallVec<_, _> = links.into_iter().collect();
        links.sort_unstable();
        links.dedup();
        Self { links }
    }
}

impl<'de> Deserialize<'de> for Assembly {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Vec::deserialize(deserializer)?.into_iter().collect())
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} -> {} ({})", self.from, self.to, self.service)
    }
}

impl fmt::Display for Assembly {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut links: Vec<String> = self.links.iter().map(Link::to_string).collect();
        links.sort();
        if links.is_empty() { f.write_str("no links") } else { f.write_str(&links.join(", ")) }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn assembly(providers: &[u8]) -> Assembly {
        let link = |to: &u8| Link { from: "a".into(), to: Name::new(&to.to_string()), service: "s".into() };
        providers.iter().map(link).collect()
    }

    #[test]
    fn jaccard_is_shared_links_over_all_links() {
        assert_eq!(assembly(&[1, 2]).jaccard(&assembly(&[1, 3])), 1.0 / 3.0);
        assert_eq!(assembly(&[1]).jaccard(&assembly(&[])), 0.0);
        assert_eq!(assembly(&[]).jaccard(&assembly(&[])), 1.0);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn jaccard_distance_is_a_metric(sets in prop::array::uniform3(prop::collection::vec(0..6u8, 0..8))) {
            let [a, b, c] = sets.map(|set| assembly(&set));
            let distance = |x: &Assembly, y: &Assembly| 1.0 - x.jaccard(y);
            prop_assert_eq!(distance(&a, &b), distance(&b, &a));
            prop_assert_eq!(distance(&a, &b) == 0.0, a == b);
            prop_assert!(distance(&a, &c) <= distance(&a, &b) + distance(&b, &c) + 1e-12);
        }
    }
}
