//! Finds what to try when nobody says what they want: the likeliest assemblies that have not just been rejected.

use super::Model;
use super::answer_style::AnswerStyle;
use super::forecast::Forecast;
use super::question::Question;
use super::refusals::ContextDigest;
use crate::assembly::{Assembly, Name, Need, Situation, mix, unit};

const SHORTLIST: usize = 4;
/// The most steps of one search, and the most needs for which one is made.
const MOST_STEPS: u32 = 4_000;
pub(super) const MOST_NEEDS: usize = 32;
/// An assembly with less than this share of the best one's promise is never tried.
const LEAST_PROMISE: f32 = 0.002;
/// The larger this is, the less is tried. It grows with the root of the number of lessons.
const GREED: f32 = 25.0;
/// A converter that is fed and feeds nothing, or the reverse, is seldom wanted. An assembly keeps this share of
/// its promise for each, until lessons have given it the next chance.
const LOOSE_END: f32 = 0.05;
const PROVEN_CHANCE: f32 = 0.3;
/// Keeps the odds against going without finite.
const LEAST_CHANCE: f32 = 1e-7;

/// An assembly that may be proposed.
#[derive(Clone)]
pub(super) struct Candidate {
    pub(super) assembly: Assembly,
    /// The chance that exactly this is wanted, before calibration.
    pub(super) chance: f32,
    /// That, less for having been rejected and for loose ends.
    promise: f32,
    /// The chance that it is proposed.
    pub(super) probability: f64,
}

impl Candidate {
    pub(super) fn certain(assembly: Assembly, chance: f32) -> Self {
        Self { assembly, chance, promise: chance, probability: 1.0 }
    }
}

/// What a search goes by. It is kept between searches, so that they allocate nothing.
#[derive(Default)]
pub(super) struct Odds {
    /// The components that both require something and could provide something.
    converters: Vec<Name>,
    /// Laid out as the forecast's options are. Each need's offers from the likeliest down, with their odds against going without.
    offers: Vec<(usize, f64)>,
    /// The most that the needs from each one on can multiply the odds by.
    most: Vec<f64>,
}

/// A depth-first search, which leaves a branch as soon as it cannot make the shortlist.
struct Search<'a> {
    model: &'a Model,
    user: u64,
    setting: ContextDigest,
    needs: &'a [Need],
    questions: &'a [Question],
    odds: &'a Odds,
    steps_left: u32,
    so_far: Assembly,
    /// The most promising first.
    shortlist: &'a mut Vec<Candidate>,
    /// The promise that it takes to get on it.
    bar: f64,
}

/// Picks one of `candidates` by their probabilities.
pub(super) fn draw(candidates: &[Candidate], seed: u64) -> &Candidate {
    let mut left = unit(seed);
    for candidate in &candidates[1..] {
        left -= candidate.probability;
        if left < 0.0 {
            return candidate;
        }
    }
    &candidates[0]
}

impl Forecast {
    /// Adds the most promising assemblies to its candidates. There are several only for a `rewarder`, who seldom corrects.
    pub(super) fn explore(&mut self, model: &Model, situation: &Situation, rewarder: Option<&AnswerStyle>) {
        let needs = situation.scene.needs();
        let chance_of_nothing = self.work_out_the_odds(needs, model.salt);
        let mut search = Search {
            model,
            user: situation.user_key(),
            setting: ContextDigest::of(&self.sights),
            needs,
            questions: &self.questions,
            odds: &self.odds,
            steps_left: MOST_STEPS,
            so_far: Assembly::default(),
            shortlist: &mut self.candidates,
            bar: 0.0,
        };
        search.visit(0, 0, chance_of_nothing);
        match rewarder.filter(|_| self.candidates.len() > 1) {
            Some(answer_style) => {
                let lessons = |question: &Question| question.trust_in(model).map_or(0, |trust| trust.lessons);
                let fewest = self.questions.iter().map(lessons).min().unwrap_or(0);
                share_out(&mut self.candidates, answer_style.candour(), fewest);
            }
            None => self.candidates.truncate(1),
        }
    }

    /// Returns the chance that no link at all is wanted.
    fn work_out_the_odds(&mut self, needs: &[Need], salt: u64) -> f64 {
        let Odds { converters, offers, most } = &mut self.odds;
        offers.resize(self.options.len(), (0, 0.0));
        most.clear();
        most.resize(needs.len() + 1, 1.0);
        let mut chance_of_nothing = 1.0;
        for (at, (need, question)) in needs.iter().zip(&self.questions).enumerate().rev() {
            let options = &self.options[question.options.clone()];
            let chance = |option: usize| f64::from(options[option].chance.max(LEAST_CHANCE));
            let (offers, unbound) = (&mut offers[question.offers()], chance(need.offers.len()));
            for (offer, odds) in offers.iter_mut().enumerate() {
                *odds = (offer, chance(offer) / unbound);
            }
            let lot = |offer: usize| mix(salt, need.link(&need.offers[offer]).key());
            offers.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then_with(|| lot(a.0).cmp(&lot(b.0))));
            let best = offers.iter().take(need.capacity as usize).map(|&(_, odds)| odds.max(1.0));
            most[at] = most[at + 1] * best.product::<f64>();
            chance_of_nothing *= unbound;
        }
        let is_on_offer =
            |&name: &Name| needs.iter().any(|need| need.offers.iter().any(|offer| offer.to == name));
        converters.clear();
        converters.extend(needs.iter().map(|need| need.from).filter(is_on_offer));
        converters.dedup();
        chance_of_nothing
    }
}

/// Inverse gap weighting, scaled by the loss that is expected of the best (Foster and Krishnamurthy, 2021). So
/// near ties are all tried, and nothing else is once the best is nearly always accepted.
fn share_out(shortlist: &mut Vec<Candidate>, candour: f32, lessons: u16) {
    let best = shortlist[0].promise;
    shortlist.retain(|it| it.promise > LEAST_PROMISE * best);
    let loss = 1.0 - candour * shortlist[0].chance;
    let greed = GREED * (1.0 + f32::from(lessons)).sqrt();
    for at in 1..shortlist.len() {
        let ratio = shortlist[at].promise / best;
        let probability = f64::from(ratio.sqrt() / (SHORTLIST as f32 + greed * (1.0 - ratio) / loss));
        shortlist[at].probability = probability;
        shortlist[0].probability -= probability;
    }
}

impl Search<'_> {
    /// Goes on from need `at`, whose offers before the `first` have been passed over.
    fn visit(&mut self, at: usize, first: usize, chance: f64) {
        let Some(need) = self.needs.get(at) else { return self.consider(chance.min(1.0) as f32) };
        if self.steps_left == 0 {
            return;
        }
        self.steps_left -= 1;
        let (offers, mut has_gone_without) = (&self.odds.offers[self.questions[at].offers()], false);
        for (rank, &(offer, odds)) in offers.iter().enumerate().skip(first) {
            if odds < 1.0 && !std::mem::replace(&mut has_gone_without, true) {
                self.go_past(at, chance);
            }
            // With room for more links, the likely ones after this may add to its odds.
            let more =
                offers[rank + 1..].iter().map(|it| it.1).take_while(|&it| need.capacity > 1 && it > 1.0);
            if !self.may_make_the_shortlist(at, chance * odds * more.product::<f64>()) {
                break;
            }
            let link = need.link(&need.offers[offer]);
            if need.has_room(&need.offers[offer], &self.so_far) {
                self.so_far.insert(link);
                if need.capacity == 1 {
                    self.visit(at + 1, 0, chance * odds);
                } else {
                    self.visit(at, rank + 1, chance * odds);
                }
                self.so_far.retain(|other| other != link);
            }
        }
        if !has_gone_without {
            self.go_past(at, chance);
        }
    }

    fn go_past(&mut self, at: usize, chance: f64) {
        if self.may_make_the_shortlist(at, chance) {
            self.visit(at + 1, 0, chance);
        }
    }

    /// For what has this `chance` when need `at` is done with.
    fn may_make_the_shortlist(&self, at: usize, chance: f64) -> bool {
        (chance * self.odds.most[at + 1]).min(1.0) > self.bar
    }

    fn loose_ends(&self) -> i32 {
        let links = self.so_far.links();
        let is_loose =
            |&&name: &&Name| links.iter().any(|it| it.to == name) != links.iter().any(|it| it.from == name);
        self.odds.converters.iter().filter(is_loose).count() as i32
    }

    fn consider(&mut self, chance: f32) {
        let model = self.model;
        let mut promise =
            model.refusals.discounted(self.user, &self.so_far, chance, self.setting, model.lessons);
        if chance < PROVEN_CHANCE {
            promise *= LOOSE_END.powi(self.loose_ends());
        }
        let place = self.shortlist.partition_point(|it| it.promise >= promise);
        if place < SHORTLIST {
            self.shortlist.truncate(SHORTLIST - 1);
            self.shortlist
                .insert(place, Candidate { promise, ..Candidate::certain(self.so_far.clone(), chance) });
            let last = self.shortlist.get(SHORTLIST - 1).map_or(0.0, |it| it.promise);
            self.bar = last.max(LEAST_PROMISE * self.shortlist[0].promise).into();
        }
    }
}
