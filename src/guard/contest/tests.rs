//! The rate of false proofs under the null, and the power, in each manner of feedback.

use std::sync::Arc;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::*;
use crate::assembly::{Component, Lesson, Rng, Scene, Situation, stream};
use crate::guard::policy::TrialPolicy;
use crate::monitor::Judgement;

/// The feedback on what was served, given the wish and a die from 0 to 1.
type Manner = fn(&Assembly, &Assembly, f64) -> Feedback;

const MANNERS: [(&str, Manner); 7] = [
    ("corrects", |served, wish, die| answer(served, wish, die < 0.9, die < 0.9)),
    ("only corrects", |served, wish, _| answer(served, wish, false, true)),
    ("tolerant", |served, wish, die| answer(served, wish, false, die < 0.2)),
    ("accepts, and puts up with half", |served, wish, die| answer(served, wish, true, die < 0.5)),
    ("thumbs", |served, wish, _| if served == wish { Feedback::Accept } else { Feedback::Reject }),
    (
        "clicks",
        |served, wish, die| if served == wish && die < 0.2 { Feedback::Accept } else { Feedback::Reject },
    ),
    ("ratings", |served, wish, die| {
        Feedback::Reward(f64::from(served == wish) / 2.0 + (3.0 * die).floor() / 4.0)
    }),
];

fn answer(served: &Assembly, wish: &Assembly, accepts: bool, corrects: bool) -> Feedback {
    match served == wish {
        true if accepts => Feedback::Accept,
        false if corrects => Feedback::Modify(wish.clone()),
        _ => Feedback::Silence,
    }
}

/// Whether the evidence reaches `bar` within so many `cycles`. The two models always disagree. Of the wishes that a mood
/// leaves, this `share` is for the challenger's proposal and the rest for the live model's.
fn is_proved(manner: Manner, method: Method, share: f64, cycles: u32, bar: f64, rng: &mut Rng) -> bool {
    let lamps = ["a", "b", "c"].map(|name| Component::new(name, &["Light"], &[]));
    let scene = Arc::new(Scene::new(lamps.into_iter().chain([Component::new("dial", &[], &["Light"])])));
    let options: Vec<Assembly> = scene.candidates().map(|link| scene.assemble([link])).collect();
    let [own, challenger, neither] = &options[..] else { unreachable!() };
    let (mut contest, policy, mut mood) = (Contest::default(), ContestPolicy::default(), 0.0_f64);
    (0..cycles).any(|_| {
        mood = 0.95 * mood + 0.3 * rng.sample::<f64, _>(StandardNormal);
        let wish = match () {
            _ if rng.random_bool(1.0 / (1.0 + (1.5 - mood).exp())) => neither,
            _ if rng.random_bool(share) => challenger,
            _ => own,
        };
        // As in a trial, whoever leads is served more.
        let toss = Toss::new(
            challenger.clone(),
            contest.lead_in_errors(&policy) + 1.0,
            rng.random(),
            &TrialPolicy::default(),
        );
        let served = if toss.challenger_served { challenger } else { own };
        let feedback = manner(served, wish, rng.random());
        let lesson = Lesson::new(Situation::new(Arc::clone(&scene)), served.clone(), feedback);
        let evidence = Evidence {
            restriction: Default::default(),
            judgement: Judgement { lesson, weight: 1.0 },
            cycle: 0,
            seed: 0,
            own: Some(own.clone()),
            loss: None,
            toss: (method == Method::Experiment).then(|| Box::new(toss)),
            is_recorded: false,
        };
        contest.hear(&evidence, challenger, method, &policy);
        contest.evidence() >= bar
    })
}

#[test]
fn an_equal_is_proved_better_no_more_often_than_the_bound_allows_in_any_manner_by_any_method() {
    const CYCLES: u32 = 300;
    let (mut rng, one_in_twenty) = (stream(1, "equals"), (20.0 * f64::from(CYCLES)).ln());
    for (name, manner) in MANNERS {
        for method in [Method::Paired, Method::Experiment, Method::WorstCase] {
            let proved =
                (0..200).filter(|_| is_proved(manner, method, 0.5, CYCLES, one_in_twenty, &mut rng)).count();
            assert!(proved <= 10, "{proved} of 200 for {name}, by {method:?}");
        }
    }
}

#[test]
fn an_experiment_proves_a_much_better_challenger_in_any_manner() {
    let mut rng = stream(1, "better");
    for (name, manner) in MANNERS {
        let proved =
            (0..20).filter(|_| is_proved(manner, Method::Experiment, 0.95, 3_000, 12.0, &mut rng)).count();
        assert!(proved >= 18, "{proved} of 20 for {name}");
    }
}

#[test]
fn where_people_correct_a_paired_test_proves_it_within_a_hundred_cycles() {
    let (mut rng, (_, corrects)) = (stream(1, "paired"), MANNERS[0]);
    assert!((0..20).filter(|_| is_proved(corrects, Method::Paired, 0.95, 100, 12.0, &mut rng)).count() >= 16);
}
