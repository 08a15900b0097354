//! An epsilon-greedy bandit: a baseline that learns from rewards alone, explores, and states its probabilities.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::scores::{chosen, contexts, options, record};
use super::stateless::draw;
use super::{Learner, LearnerError, Proposal, Reason, Settings, state};
use crate::assembly::{Assembly, Lesson, Name, Need, Reticence, Scene, Situation, mix, unit};

const TAG: &str = "bandit/1";
const MAX_ARMS: usize = 50_000;
/// What an option is taken to be worth until it has been tried, which gets each one tried.
const OPTIMISM: f32 = 1.0;
/// A mean covers about this many rewards, so that it follows a change.
const MEMORY: f32 = 30.0;

pub(super) struct Bandit {
    /// The share of its proposals that are drawn at random.
    epsilon: f64,
    model: Model,
}

#[derive(Default, Serialize, Deserialize)]
struct Model {
    lessons: u64,
    /// By a hash of the context, the need and the provider.
    arms: BTreeMap<u64, Arm>,
    reticence: Reticence,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Arm {
    tries: f32,
    rewards: f32,
    last: u64,
}

impl Bandit {
    pub(super) fn new(settings: &Settings) -> Result<Self, LearnerError> {
        let [epsilon] = settings.read([("epsilon", 0.05, 0.0..=1.0)])?;
        Ok(Self { epsilon, model: Model::default() })
    }

    /// The mean reward of each option. That of a wider context counts as one try in the next.
    fn values(&self, contexts: &[u64; 3], need: &Need) -> impl Iterator<Item = (Option<Name>, f64)> {
        options(need).map(move |option| {
            let arms =
                contexts.iter().filter_map(|&context| self.model.arms.get(&record(context, need, option)));
            (option, arms.fold(OPTIMISM, |wider, arm| (wider + arm.rewards) / (1.0 + arm.tries)).into())
        })
    }

    fn best(&self, situation: &Situation) -> Assembly {
        let (contexts, mut ranked) = (contexts(situation), Vec::new());
        for need in situation.scene.needs() {
            let values: Vec<_> = self.values(&contexts, need).collect();
            let (_, unbound) = values[need.offers.len()];
            let offers = need.offers.iter().zip(values).filter(|&(_, (_, value))| value >= unbound);
            ranked.extend(offers.map(|(offer, (_, value))| (value, need.link(offer))));
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.key().cmp(&b.1.key())));
        situation.scene.assemble(ranked.into_iter().map(|(_, link)| link))
    }

    fn reward(&mut self, situation: &Situation, assembly: &Assembly, reward: f32) {
        let contexts = contexts(situation);
        for need in situation.scene.needs() {
            for option in chosen(need, assembly) {
                for context in contexts {
                    let arm = self.model.arms.entry(record(context, need, option)).or_default();
                    let keep = 1.0 - 1.0 / MEMORY;
                    let (tries, rewards) = (keep * arm.tries + 1.0, keep * arm.rewards + reward);
                    *arm = Arm { tries, rewards, last: self.model.lessons };
                }
            }
        }
    }

    fn forget_the_stalest_half(&mut self) {
        let mut ages: Vec<u64> = self.model.arms.values().map(|arm| arm.last).collect();
        let median = *ages.select_nth_unstable(MAX_ARMS / 2).1;
        self.model.arms.retain(|_, arm| arm.last > median);
    }
}

impl Learner for Bandit {
    fn propose(&self, situation: &Situation, seed: u64) -> Result<Proposal, LearnerError> {
        let (scene, best) = (&situation.scene, self.best(situation));
        let explores = unit(mix(seed, u64::MAX)) < self.epsilon;
        let assembly = if explores { draw(scene, seed, true).assembly } else { best.clone() };
        let chance = self.epsilon * chance_of_drawing(scene, &assembly)
            + if assembly == best { 1.0 - self.epsilon } else { 0.0 };
        Ok(Proposal { probability: Some(chance).filter(|&it| it > 0.0), ..Proposal::new(assembly) })
    }

    fn learn(&mut self, lesson: &Lesson, _seed: u64) -> Result<(), LearnerError> {
        self.model.reticence.observe(&lesson.feedback);
        let consents = self.model.reticence.consent() > 0.5;
        let Some(reward) = lesson.reward().or(consents.then_some(1.0)) else { return Ok(()) };
        self.model.lessons += 1;
        self.reward(&lesson.situation, &lesson.proposal, reward as f32);
        // A correction also names an assembly that would have been accepted.
        if let Some(ideal) = lesson.ideal().filter(|&ideal| *ideal != lesson.proposal) {
            self.reward(&lesson.situation, ideal, 1.0);
        }
        if self.model.arms.len() > MAX_ARMS {
            self.forget_the_stalest_half();
        }
        Ok(())
    }

    fn save(&self) -> Result<Vec<u8>, LearnerError> {
        state::encode(TAG, &self.model)
    }

    fn load(&mut self, model: &[u8]) -> Result<(), LearnerError> {
        self.model = state::decode(TAG, model)?;
        Ok(())
    }

    fn explain(&self, situation: &Situation, _seed: u64) -> Result<Vec<Reason>, LearnerError> {
        let contexts = contexts(situation);
        let reason = |need: &Need| Reason {
            evidence: vec!["a score is the mean reward of late".to_owned()],
            ..Reason::new(need.from, need.service, self.values(&contexts, need))
        };
        Ok(situation.scene.needs().iter().map(reason).collect())
    }

    fn learns_from_rewards(&self) -> bool {
        true
    }
}

/// The chance that [`draw`] gives `assembly`. It never gives one need two links.
fn chance_of_drawing(scene: &Scene, assembly: &Assembly) -> f64 {
    let (mut so_far, mut chance) = (Assembly::default(), 1.0);
    for need in scene.needs() {
        let options = (need.offers.len() + 1) as f64;
        let mut links = assembly.links().iter().filter(|&&link| need.is_met_by(link));
        match (links.next(), links.next()) {
            (Some(&link), None) => {
                so_far.insert(link);
                chance /= options;
            }
            (None, _) => {
                let free = need.offers.iter().filter(|offer| need.has_room(offer, &so_far)).count();
                chance *= 1.0 - free as f64 / options;
            }
            (Some(_), Some(_)) => return 0.0,
        }
    }
    chance
}
