//! The Opportunistic Composition Engine's learner, written from published descriptions.
//!
//! See Demougeot, Trouilhet, Arcangeli and Adreit, "Scenario-Based Testing of Online Learning
//! Programs", ICSOFT 2025. Every service, provided or required, is an agent with a memory of its
//! own, and a link forms when both of its ends choose each other.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use super::{Learner, LearnerError, Proposal, Reason, Settings, state};
use crate::assembly::{Assembly, Feedback, Lesson, Link, Name, Rng, Scene, Situation};

const TAG: &str = "oce/1";
const MAX_SITUATIONS_PER_AGENT: usize = 64;
const MAX_AGENTS: usize = 1_024;

pub(super) struct Oce {
    /// The chance that an agent tries a partner that is not its best.
    epsilon: f64,
    /// The chance that an agent prefers a partner that it has never met.
    novelty: f64,
    /// How alike a stored situation must be to count.
    threshold: f64,
    rate: f64,
    model: Memories,
}

#[derive(Default, Serialize, Deserialize)]
struct Memories {
    lessons: u64,
    agents: BTreeMap<Agent, Memory>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Agent {
    component: Name,
    service: Name,
    requires: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Memory {
    last_lesson: u64,
    /// Scored situations, the stalest first.
    situations: Vec<Scores>,
}

/// An agent's situation, which is the compatible partners present, with a score for each.
type Scores = BTreeMap<Name, f64>;

impl Agent {
    fn link(self, partner: Name) -> Link {
        let (from, to) = if self.requires { (self.component, partner) } else { (partner, self.component) };
        Link { from, to, service: self.service }
    }

    fn partner(self, component: Name) -> Self {
        Self { component, requires: !self.requires, ..self }
    }

    fn partner_in(self, assembly: &Assembly, partners: &[Name]) -> Option<Name> {
        partners.iter().copied().find(|&partner| assembly.contains(self.link(partner)))
    }
}

/// Every agent that has someone to link to, with its possible partners.
fn agents(scene: &Scene) -> BTreeMap<Agent, Vec<Name>> {
    let mut agents = BTreeMap::<Agent, Vec<Name>>::new();
    for need in scene.needs() {
        let requirer = Agent { component: need.from, service: need.service, requires: true };
        for offer in &need.offers {
            agents.entry(requirer).or_default().push(offer.to);
            agents.entry(requirer.partner(offer.to)).or_default().push(need.from);
        }
    }
    agents
}

impl Oce {
    pub(super) fn new(settings: &Settings) -> Result<Self, LearnerError> {
        let [epsilon, novelty, threshold, rate] = settings.read([
            ("epsilon", 0.1, 0.0..=1.0),
            ("novelty", 0.2, 0.0..=1.0),
            ("threshold", 0.5, 0.0..=1.0),
            ("rate", 0.4, 0.0..=1.0),
        ])?;
        Ok(Self { epsilon, novelty, threshold, rate, model: Memories::default() })
    }

    /// The stored situations that count here, each with its similarity.
    fn recall(&self, agent: Agent, partners: &[Name]) -> Vec<(f64, &Scores)> {
        let stored = self.model.agents.get(&agent).into_iter().flat_map(|memory| &memory.situations);
        let similarity = |scores: &Scores| {
            let shared = partners.iter().filter(|partner| scores.contains_key(partner)).count();
            shared as f64 / (partners.len() + scores.len() - shared) as f64
        };
        let mut alike: Vec<_> = stored.map(|scores| (similarity(scores), scores)).collect();
        let identical = alike.iter().any(|&(similarity, _)| similarity == 1.0);
        alike.retain(|&(similarity, _)| similarity >= if identical { 1.0 } else { self.threshold });
        alike
    }

    fn score(&self, agent: Agent, partners: &[Name], rng: &mut Rng) -> Scores {
        let alike = self.recall(agent, partners);
        let mut scores = Scores::new();
        for &partner in partners {
            let opinions = alike.iter().filter_map(|&(weight, stored)| Some((weight, stored.get(&partner)?)));
            let (weight, sum) =
                opinions.fold((0.0, 0.0), |(all, sum), (w, score)| (all + w, sum + w * score));
            if weight > 0.0 {
                scores.insert(partner, sum / weight);
            }
        }
        if scores.is_empty() {
            return partners.iter().map(|&partner| (partner, 1.0 / partners.len() as f64)).collect();
        }
        let best = scores.values().copied().fold(0.0, f64::max);
        let mean = scores.values().sum::<f64>() / scores.len() as f64;
        for &partner in partners {
            // A stranger at exactly the mean would tie with a lone acquaintance.
            scores
                .entry(partner)
                .or_insert_with(|| if rng.random_bool(self.novelty) { best + 0.01 } else { mean - 0.01 });
        }
        scores
    }

    /// Partners in the order that the agent will try them.
    fn rank(&self, agent: Agent, partners: &[Name], rng: &mut Rng) -> Vec<Name> {
        let scores = self.score(agent, partners, rng);
        let mut ranked: Vec<_> =
            scores.into_iter().map(|(name, score)| (score, rng.random::<u32>(), name)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        if ranked.len() > 1 && rng.random_bool(self.epsilon) {
            let explored = rng.random_range(1..ranked.len());
            ranked[..=explored].rotate_right(1);
        }
        ranked.into_iter().map(|(_, _, name)| name).collect()
    }

    fn reinforce(&self, scores: &mut Scores, proposed: Option<Name>, wanted: Option<Name>) {
        let best = scores.values().copied().fold(0.0, f64::max);
        for (&partner, score) in scores.iter_mut() {
            let reward = match (Some(partner) == wanted, Some(partner) == proposed) {
                (true, true) => 1.0,
                (true, false) => best - *score + 1.0,
                (false, true) => -1.0,
                (false, false) => continue,
            };
            *score += self.rate * (reward - *score);
        }
        let lowest = scores.values().copied().fold(0.0, f64::min);
        let total: f64 = scores.values().map(|score| score - lowest).sum();
        let even = 1.0 / scores.len() as f64;
        for score in scores.values_mut() {
            *score = if total > 0.0 { (*score - lowest) / total } else { even }
        }
    }

    fn remember(&mut self, agent: Agent, scores: Scores) {
        let agents = &mut self.model.agents;
        let memory = agents.entry(agent).or_default();
        memory.last_lesson = self.model.lessons;
        memory.situations.retain(|stored| !stored.keys().eq(scores.keys()));
        memory.situations.push(scores);
        if memory.situations.len() > MAX_SITUATIONS_PER_AGENT {
            memory.situations.remove(0);
        }
        if agents.len() > MAX_AGENTS
            && let Some((&stalest, _)) = agents.iter().min_by_key(|(_, memory)| memory.last_lesson)
        {
            agents.remove(&stalest);
        }
    }
}

impl Learner for Oce {
    fn propose(&self, situation: &Situation, seed: u64) -> Result<Proposal, LearnerError> {
        let mut rng = Rng::seed_from_u64(seed);
        let mut free = agents(&situation.scene);
        for (&agent, partners) in &mut free {
            *partners = self.rank(agent, partners, &mut rng);
        }
        let mut assembly = Assembly::default();
        // Agents whose first choice is taken try their next, until no two choose each other.
        loop {
            let choice =
                |agent: Agent| free[&agent].iter().copied().find(|&it| free.contains_key(&agent.partner(it)));
            let mutual = free.keys().find_map(|&agent| {
                let partner = agent.partner(choice(agent)?);
                (choice(partner) == Some(agent.component)).then_some((agent, partner))
            });
            let Some((agent, partner)) = mutual else { return Ok(Proposal::new(assembly)) };
            assembly.insert(agent.link(partner.component));
            free.remove(&agent);
            free.remove(&partner);
        }
    }

    fn learn(&mut self, lesson: &Lesson, seed: u64) -> Result<(), LearnerError> {
        if lesson.feedback == Feedback::Silence {
            return Ok(());
        }
        let mut rng = Rng::seed_from_u64(seed);
        self.model.lessons += 1;
        for (agent, partners) in agents(&lesson.situation.scene) {
            let proposed = agent.partner_in(&lesson.proposal, &partners);
            let wanted = lesson.ideal().and_then(|ideal| agent.partner_in(ideal, &partners));
            if proposed.is_some() || wanted.is_some() {
                let mut scores = self.score(agent, &partners, &mut rng);
                self.reinforce(&mut scores, proposed, wanted);
                self.remember(agent, scores);
            }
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

    fn explain(&self, situation: &Situation, seed: u64) -> Result<Vec<Reason>, LearnerError> {
        let mut rng = Rng::seed_from_u64(seed);
        let requirers = agents(&situation.scene).into_iter().filter(|(agent, _)| agent.requires);
        let reason = |(agent, partners): (Agent, Vec<Name>)| {
            let scores =
                self.score(agent, &partners, &mut rng).into_iter().map(|(name, score)| (Some(name), score));
            Reason {
                evidence: vec![format!(
                    "similar situations remembered: {}",
                    self.recall(agent, &partners).len()
                )],
                ..Reason::new(agent.component, agent.service, scores)
            }
        };
        Ok(requirers.map(reason).collect())
    }
}
