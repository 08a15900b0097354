//! Scenarios, properties and laws, as a learner meets them that learns from rewards alone.

use std::collections::BTreeMap;

use dollhouse::{
    Assembly, Component, Feedback, Learner, LearnerError, LearnerSpec, Lesson, Property, Proposal, Rig,
    Scene, Situation, Verdict,
};
use rand::{RngExt, SeedableRng};

use crate::bandit_log::Rng;
use crate::support::{Sandbox, project};

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    None,
    NeverExplores,
    /// When it explores, it states the chance of exploring, and not that of the arm.
    Overstates,
    /// It leaves out the chance that exploring lands on its favourite.
    Understates,
}

/// Chooses among the assemblies of one link or none, by their mean reward for this user in this context.
struct EpsilonGreedy {
    flaw: Flaw,
    rewards: BTreeMap<String, (f64, f64)>,
}

fn key(situation: &Situation, arm: &Assembly) -> String {
    format!("{:?} {:?} {arm}", situation.user, situation.context)
}

impl Learner for EpsilonGreedy {
    fn propose(&self, situation: &Situation, seed: u64) -> Result<Proposal, LearnerError> {
        let mut arms: Vec<Assembly> = situation
            .scene
            .candidates()
            .map(|link| Assembly::from_iter([link]))
            .chain([Assembly::default()])
            .collect();
        arms.sort();
        let mean = |&at: &usize| {
            self.rewards.get(&key(situation, &arms[at])).map_or(0.0, |(sum, count)| sum / count)
        };
        let favourite = (0..arms.len()).max_by(|a, b| mean(a).total_cmp(&mean(b))).unwrap();
        let (epsilon, mut rng) =
            (if self.flaw == Flaw::NeverExplores { 0.0 } else { 0.2 }, Rng::seed_from_u64(seed));
        let at = if rng.random_bool(epsilon) { rng.random_range(0..arms.len()) } else { favourite };
        let by_exploring = match self.flaw {
            Flaw::Overstates if at != favourite => epsilon,
            Flaw::Understates if at == favourite => 0.0,
            _ => epsilon / arms.len() as f64,
        };
        let proposal = Proposal::new(arms[at].clone())
            .with_probability(by_exploring + f64::from(at == favourite) * (1.0 - epsilon));
        proposal.with_memo(&key(situation, &arms[at]))
    }

    fn learn(&mut self, lesson: &Lesson, _: u64) -> Result<(), LearnerError> {
        if let Some((key, reward)) = lesson.memo::<String>()?.zip(lesson.reward()) {
            let (sum, count) = self.rewards.entry(key).or_default();
            (*sum, *count) = (*sum + reward, *count + 1.0);
        }
        Ok(())
    }

    fn save(&self) -> Result<Vec<u8>, LearnerError> {
        serde_json::to_vec(&self.rewards).map_err(LearnerError::new)
    }

    fn load(&mut self, model: &[u8]) -> Result<(), LearnerError> {
        self.rewards = serde_json::from_slice(model).map_err(LearnerError::new)?;
        Ok(())
    }

    fn learns_from_rewards(&self) -> bool {
        true
    }
}

fn rig(flaw: Flaw) -> Rig {
    Rig::new(LearnerSpec::new("bandit", move |_, _| Ok(EpsilonGreedy { flaw, rewards: BTreeMap::new() })))
}

fn verdicts(flaw: Flaw, path: &str) -> Vec<Verdict> {
    rig(flaw).test(project(path)).unwrap().iter().map(|it| it.verdict).collect()
}

/// One lamp is chosen with both at hand. If `then_away`, the other is then used without it.
fn two_lamps(then_away: bool) -> Property {
    Property::new("lamps", "a lamp is chosen", "it is proposed", move |dice, script| {
        let (button, mut lamps) = (
            Component::new("Button", &[], &["Light"]),
            ["A", "B"].map(|name| Component::new(name, &["Light"], &[])),
        );
        dice.shuffle(&mut lamps);
        let both = Situation::new(Scene::new([button.clone(), lamps[0].clone(), lamps[1].clone()]));
        let alone = Situation::new(Scene::new([button, lamps[1].clone()]));
        let first = |situation: &Situation| situation.scene.assemble(situation.scene.candidates());
        script.teach(&both, &first(&both));
        if then_away {
            script.teach(&alone, &first(&alone));
        }
        script.expect(&both, &first(&both));
    })
}

#[test]
fn a_sound_bandit_passes_the_scenarios_for_rewards_and_one_that_never_explores_does_not() {
    assert_eq!(verdicts(Flaw::None, "scenarios/rewards"), [Verdict::Pass; 4]);
    assert_eq!(verdicts(Flaw::NeverExplores, "scenarios/rewards/tries-a-newcomer.json"), [Verdict::Fail]);
}

#[test]
fn a_bandit_is_taught_by_tries_where_others_are_told() {
    assert_eq!(verdicts(Flaw::None, "scenarios/everyday/change-of-mind.json"), [Verdict::Pass]);
    assert!(rig(Flaw::None).falsify(&two_lamps(false)).unwrap().is_none());
    let found = rig(Flaw::NeverExplores).falsify(&two_lamps(false)).unwrap().unwrap();
    let sandbox = Sandbox::new();
    let file = sandbox.write("found.json", found.scenario()).path("found.json");
    assert_eq!(rig(Flaw::NeverExplores).test(file).unwrap()[0].verdict, Verdict::Fail);
}

#[test]
fn a_bandit_is_not_blamed_for_what_rewards_leave_open() {
    assert_eq!(verdicts(Flaw::None, "scenarios/everyday/new-lamp.json"), [Verdict::Inconclusive]);
    assert!(rig(Flaw::None).falsify(&two_lamps(true)).unwrap().is_none());
}

#[test]
fn a_false_probability_breaks_a_law_and_a_true_one_does_not() {
    let breaks_it = |flaw| rig(flaw).check_laws().unwrap().iter().any(|it| it.law() == "probabilities");
    assert_eq!([Flaw::None, Flaw::Overstates, Flaw::Understates].map(breaks_it), [false, true, true]);
    for learner in ["random", "uniform"] {
        Sandbox::new()
            .run(&format!("check --learner {learner} --law probabilities"))
            .exits(0)
            .says("breaks 0 of 1 law");
    }
    Sandbox::new().run("check --learner rules --law probabilities").exits(1).says("nothing to try it on");
}

#[test]
fn the_laws_can_be_chosen_and_tried_in_a_world_of_ones_own() {
    let sandbox = Sandbox::new();
    let result = sandbox
        .flat(serde_json::json!({}))
        .run("check home.json --learner mutant:ignores-the-seed --law pure,order --json")
        .exits(1)
        .json();
    let (laws, pure) = (result["laws"].as_array().unwrap(), &result["laws"][0]);
    assert!(laws.len() == 2 && pure["law"] == "pure" && pure["case"]["components"]["phone"].is_object());
    assert!(pure["what"].as_str().unwrap().contains("the request's `seed`"), "{pure}");
}

#[test]
fn a_rating_is_an_accept_or_a_rejection_to_a_learner_that_knows_nothing_else() {
    let lesson = |reward| Lesson::new(Situation::default(), Assembly::default(), Feedback::Reward(reward));
    assert_eq!(
        [0.75, 0.25].map(|it| (lesson(it).feedback, lesson(it).reward())),
        [(Feedback::Accept, Some(0.75)), (Feedback::Reject, Some(0.25))]
    );
}

#[test]
fn the_default_learner_keeps_the_properties_for_rewards_nearly_always() {
    for property in Sandbox::new().json("falsify --list")["for_rewards"].as_array().unwrap() {
        let falsify = format!("falsify {} --cases 20 --tolerance 0.3", property["name"]);
        Sandbox::new().run(&falsify).exits(0);
        let found = Sandbox::new().run(&format!("{falsify} --learner uniform --json")).exits(1).json();
        assert!(found["properties"][0]["scenario"]["cycles"][0]["accepts"].is_array());
    }
}
