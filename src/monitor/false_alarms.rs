//! How often each test on feedback warns when nothing is wrong, in each manner of feedback, and how soon when something is.

use std::sync::Arc;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::*;
use crate::assembly::{Component, Feedback, Scene, stream};
use crate::learn::Proposal;

#[derive(Clone, Copy, Debug)]
enum Manner {
    Corrects,
    Thumbs,
    Ratings,
    Clicks,
    Tolerant,
}

#[derive(Clone, Copy, Debug)]
struct Home {
    manner: Manner,
    cycles_a_day: i64,
    /// The usual share of errors, and the daily steps of its log-odds.
    wrong: f64,
    moods: f64,
    /// The chance that a cycle goes as the last did.
    sessions: f64,
}

const CALM: Home =
    Home { manner: Manner::Corrects, cycles_a_day: 60, wrong: 0.06, moods: 0.0, sessions: 0.0 };
const MOODY: Home = Home { wrong: 0.3, moods: 0.35, sessions: 0.6, ..CALM };
const MANNERS: [Manner; 5] =
    [Manner::Corrects, Manner::Thumbs, Manner::Ratings, Manner::Clicks, Manner::Tolerant];

/// The day of each new warning. Two groups of residents are served alike, and `rise` is added to each day's errors.
fn warnings(home: Home, seed: u64, days: i64, rise: impl Fn(i64) -> f64) -> Vec<i64> {
    let scene =
        Arc::new(Scene::new([Component::new("Dial", &[], &["S"]), Component::new("Lamp", &["S"], &[])]));
    let (served, start) =
        (scene.assemble(scene.candidates()), "2026-01-05T00:00:00Z".parse::<Time>().unwrap());
    let (mut monitors, policy, mut rng) =
        (Monitors::default(), MonitorPolicy::default(), stream(seed, "home"));
    let (users, own) = (["a", "b"].map(Name::new), OwnProposal::Proposed(Proposal::new(served.clone())));
    for user in users {
        monitors.declare(user, Some([("team".into(), user)].into()));
    }
    let (mut situation, mut mood, mut is_wrong) = (Situation::new(scene), 0.0, false);
    let (mut warned, mut open) = (Vec::new(), Vec::new());
    for day in 0..days {
        mood = 0.6 * mood + home.moods * rng.sample::<f64, _>(StandardNormal);
        let wrong = 1.0 / (1.0 + (1.0 / home.wrong - 1.0) * f64::exp(-mood)) + rise(day);
        for cycle in 0..home.cycles_a_day {
            if !rng.random_bool(home.sessions) {
                (is_wrong, situation.user) =
                    (rng.random::<f64>() < wrong, Some(users[rng.random_range(0..2)]));
            }
            situation.time = Some(start.plus(day * Time::DAY + cycle * Time::DAY / home.cycles_a_day));
            if let Some(Signal::Reviewed(_, findings)) = monitors.see(&situation, &policy) {
                let now = findings.iter().filter(|it| it.severity >= Severity::Warning).map(|it| it.kind);
                let before = std::mem::replace(&mut open, now.collect());
                warned.extend(open.iter().filter(|kind| !before.contains(kind)).map(|_| day));
            }
            let lesson =
                Lesson::new(situation.clone(), served.clone(), answer(home.manner, is_wrong, rng.random()));
            let judgement = monitors.judge(lesson, &policy);
            monitors.hear(&judgement, &served, &own, &policy);
            monitors.hear_reward(&judgement);
            if let Some(loss) = monitors.loss(&judgement, &own, false).filter(|_| judgement.weight > 0.0) {
                warned.extend(monitors.hear_loss(&judgement, loss, &policy).map(|_| day));
            }
        }
    }
    warned
}

fn answer(manner: Manner, is_wrong: bool, die: f64) -> Feedback {
    match manner {
        Manner::Corrects if is_wrong => Feedback::Modify(Assembly::default()),
        Manner::Corrects | Manner::Thumbs if !is_wrong => Feedback::Accept,
        Manner::Clicks if !is_wrong && die < 0.1 => Feedback::Accept,
        Manner::Corrects | Manner::Thumbs | Manner::Clicks => Feedback::Reject,
        Manner::Ratings => Feedback::Reward(f64::from(!is_wrong) / 2.0 + (3.0 * die).floor() / 4.0),
        Manner::Tolerant if is_wrong && die < 0.2 => Feedback::Modify(Assembly::default()),
        Manner::Tolerant => Feedback::Silence,
    }
}

#[test]
fn healthy_homes_keep_to_the_budget_in_any_manner_at_any_volume_and_through_moods() {
    for (home, budget) in [(CALM, 1), (MOODY, 2)] {
        for manner in MANNERS {
            for (cycles_a_day, years) in [(5, 12), (60, 6), (400, 2)] {
                let home = Home { manner, cycles_a_day, ..home };
                let all: usize = (0..years).map(|seed| warnings(home, seed as u64, 365, |_| 0.0).len()).sum();
                assert!(all <= budget * years, "{all} in {years} years: {home:?}");
            }
        }
    }
}

#[test]
fn a_rise_of_three_tenths_is_soon_noticed() {
    for (home, within, least) in [(CALM, 3, 38), (MOODY, 14, 32)] {
        for manner in [Manner::Corrects, Manner::Thumbs] {
            let is_noticed = |&seed: &u64| {
                let rise = |day| if day >= 60 { 0.3 } else { 0.0 };
                warnings(Home { manner, ..home }, seed, 60 + within, rise).iter().any(|&day| day >= 60)
            };
            let noticed = (0..40).filter(is_noticed).count();
            assert!(noticed >= least, "{noticed} of 40: {home:?}, {manner:?}");
        }
    }
}

#[test]
fn slow_decay_is_noticed_before_it_comes_to_fifteen_points() {
    for (seed, wrong) in (0..).zip([0.02, 0.08, 0.2, 0.4]) {
        let first = warnings(Home { wrong, ..CALM }, seed, 250, |day| (day - 50).max(0) as f64 / 1_000.0);
        assert!(first.first().is_some_and(|day| (50..200).contains(day)), "{first:?} from {wrong}");
    }
}
