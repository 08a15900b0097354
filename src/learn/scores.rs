//! What the learners that keep a score for each option have in common.

use crate::assembly::{Assembly, Name, Need, Scene, Situation, Value, mix};

/// Each provider on offer, and then going without.
pub(super) fn options(need: &Need) -> impl Iterator<Item = Option<Name>> {
    need.offers.iter().map(|offer| Some(offer.to)).chain([None])
}

/// The providers that `ideal` has for `need`, and going without if there was room for more.
pub(super) fn chosen(need: &Need, ideal: &Assembly) -> impl Iterator<Item = Option<Name>> {
    let links = ideal.links().iter().filter(|&&link| need.is_met_by(link));
    links.map(|link| Some(link.to)).chain([None]).take(need.capacity as usize)
}

/// Takes links from the best score down, unless going without scores more. `scores` are in the order of [`options`].
pub(super) fn by_scores(
    scene: &Scene,
    seed: u64,
    scores: impl Fn(&Need) -> Vec<(Option<Name>, f64)>,
) -> Assembly {
    let mut ranked = Vec::new();
    for need in scene.needs() {
        let scores = scores(need);
        let unbound = scores[need.offers.len()].1;
        let offers = need.offers.iter().zip(scores).filter(|(_, (_, score))| *score >= unbound);
        let links = offers.map(|(offer, (_, score))| (score, need.link(offer)));
        ranked.extend(links.map(|(score, link)| (score, mix(seed, link.key()), link)));
    }
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    scene.assemble(ranked.into_iter().map(|(.., link)| link))
}

/// Hashes of ever narrower contexts: the home, the resident, and the resident in this context.
/// Numbers are left out, since they seldom repeat.
pub(super) fn contexts(situation: &Situation) -> [u64; 3] {
    let resident = mix(1, situation.user_key());
    let words = situation.context.iter().filter(|(_, value)| !matches!(value, Value::Number(_)));
    [0, resident, words.fold(mix(2, resident), |hash, (field, value)| mix(hash ^ field.key(), value.key()))]
}

pub(super) fn record(context: u64, need: &Need, option: Option<Name>) -> u64 {
    mix(mix(context ^ need.from.key(), need.service.key()), option.map_or(0, Name::key))
}
