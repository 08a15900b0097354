//! What an oracle would serve, knowing the odds of each wish but not the draw. Its score is the best possible.

use crate::assembly::{Assembly, Link, Scene};

/// A wish at least this likely is the best thing to serve, whatever the others are, since Jaccard distance is a metric.
pub(super) const DECISIVE_CHANCE: f64 = 0.5;

/// The assembly with the highest expected similarity to a wish drawn from `wishes`.
///
/// It need not be one of them: a blend may be nearer to all. Finding the very best is NP-hard (Chierichetti et al., 2010),
/// so this starts from the best of the wishes, and changes one link at a time for as long as that helps.
pub(super) fn best_bet(scene: &Scene, wishes: &[(Assembly, f64)]) -> Assembly {
    let worth = |served: Assembly| (expected_score(&served, wishes), served);
    let better = |a: (f64, Assembly), b: (f64, Assembly)| if b.0 > a.0 + 1e-12 { b } else { a };
    let mut links: Vec<Link> = wishes.iter().flat_map(|(wish, _)| wish.links()).copied().collect();
    links.sort_unstable();
    links.dedup();
    let mut best = wishes.iter().map(|(wish, _)| worth(wish.clone())).reduce(better).unwrap_or_default();
    loop {
        let changed = links.iter().map(|&link| worth(toggle(scene, &best.1, link)));
        let next = changed.fold(best.clone(), better);
        if next.0 == best.0 {
            return best.1;
        }
        best = next;
    }
}

fn expected_score(served: &Assembly, wishes: &[(Assembly, f64)]) -> f64 {
    wishes.iter().map(|(wish, chance)| chance * wish.jaccard(served)).sum()
}

/// `assembly` without `link` if it has it, and otherwise with it in place of those that it clashes with.
fn toggle(scene: &Scene, assembly: &Assembly, link: Link) -> Assembly {
    let others = assembly.links().iter().copied().filter(|&other| other != link);
    if assembly.contains(link) { others.collect() } else { scene.assemble([link].into_iter().chain(others)) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assembly::{Component, mix, unit};
    use crate::learn::draw_assembly;

    fn scene() -> Scene {
        let sources = ["a", "b", "c"].map(|name| Component::new(name, &[], &["S"]));
        let sinks = ["w", "x", "y", "z"].map(|name| Component::new(name, &["S"], &[]));
        Scene::new(sources.into_iter().chain(sinks))
    }

    /// Five wishes with chances that add up to 1, and the most that any assembly at all can be expected to score.
    fn case(scene: &Scene, seed: u64) -> (Vec<(Assembly, f64)>, f64) {
        let weights = [1, 2, 3, 4, 5].map(|at| unit(mix(!seed, at)).powi(3));
        let all: f64 = weights.iter().sum();
        let wishes: Vec<_> = weights
            .iter()
            .zip(0..)
            .map(|(weight, at)| (draw_assembly(scene, mix(seed, at)), weight / all))
            .collect();
        let every = (0..125).map(|code: usize| {
            let needs = scene.needs().iter().zip([code % 5, code / 5 % 5, code / 25]);
            scene.assemble(needs.filter_map(|(need, at)| Some(need.link(need.offers.get(at)?))))
        });
        let most = every.map(|served| expected_score(&served, &wishes)).fold(0.0, f64::max);
        (wishes, most)
    }

    #[test]
    fn the_search_comes_within_a_thousandth_of_trying_every_assembly() {
        let (scene, mut shortfall) = (scene(), 0.0);
        for seed in 0..1_000 {
            let (wishes, most) = case(&scene, seed);
            let bet = best_bet(&scene, &wishes);
            assert_eq!(scene.validate(&bet), Ok(()));
            shortfall += (most - expected_score(&bet, &wishes)) / 1_000.0;
        }
        assert!(shortfall < 0.001, "{shortfall}");
    }

    #[test]
    fn nothing_beats_a_wish_that_is_decisively_likely() {
        let scene = scene();
        let mut decisive = 0;
        for (wishes, most) in (0..300).map(|seed| case(&scene, seed)) {
            for (wish, _) in wishes.iter().filter(|&&(_, chance)| chance >= DECISIVE_CHANCE) {
                assert!(expected_score(wish, &wishes) > most - 1e-9);
                decisive += 1;
            }
        }
        assert!(decisive > 100);
    }
}
