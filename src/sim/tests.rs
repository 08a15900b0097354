use std::collections::BTreeSet;
use std::path::Path;

use rand::RngExt;

use super::*;
use crate::assembly::{Situation, stream};
use crate::format::Timeline;
use crate::guard::Setup;
use crate::words::Word;

/// All that happens in a home where nothing is ever served, with the feedback that each wish gets at once.
fn life(world: &World, events: &[WorldEvent], seed: u64, days: u32) -> Vec<(Occurrence, Option<Feedback>)> {
    let (mut home, mut life) = (Simulation::new(world, events, seed, days), Vec::new());
    while let Some(occurrence) = home.next() {
        let feedback = match &occurrence {
            Occurrence::Wish(wish) => home.respond(wish, &Assembly::default(), DecisionId(life.len() as u64)),
            _ => None,
        };
        life.push((occurrence, feedback));
    }
    life
}

#[derive(Clone, Debug, PartialEq)]
struct Cycle {
    situation: Situation,
    truth: Assembly,
    feedback: Option<Feedback>,
}

fn cycles(world: &World, events: &[WorldEvent], seed: u64, days: u32) -> Vec<Cycle> {
    let cycle = |(occurrence, feedback)| match occurrence {
        Occurrence::Wish(Wish { situation, truth, .. }) => Some(Cycle { situation, truth, feedback }),
        _ => None,
    };
    life(world, events, seed, days).into_iter().filter_map(cycle).collect()
}

fn family(events: &[WorldEvent]) -> Vec<Cycle> {
    cycles(&World { life: Vec::new(), ..Timeline::family(1).world }, events, 1, 12)
}

/// Each seed draws a home and which kinds of event are on, at rates far above life's.
#[test]
fn a_swarm_of_random_worlds_keeps_the_invariants() {
    const DAYS: u32 = 25;
    let population = Timeline::read(Path::new("worlds/population.json")).unwrap().world;
    for seed in 0..40 {
        let mut rng = stream(seed, "swarm");
        let kinds =
            WorldEventKind::ALL.iter().filter(|&&kind| kind != WorldEventKind::Settings && rng.random());
        let life = kinds
            .map(|&kind| WorldEvent { day: None, per_year: Some(60.0), ..WorldEvent::on(0, kind) })
            .collect();
        let world = World { life, ..population.clone() };
        if let Err(broken) =
            keeps_the_invariants(&world, Setup { seed, ..Setup::default() }.home_seed(0), DAYS)
        {
            let file = std::env::temp_dir().join(format!("dollhouse-swarm-{seed}.json"));
            std::fs::write(&file, crate::format::to_readable_json(&world)).unwrap();
            panic!(
                "{broken}; see it with: dollhouse run {} --days {DAYS} --seed {seed} --trace swarm.jsonl",
                file.display()
            );
        }
    }
}

fn keeps_the_invariants(world: &World, seed: u64, days: u32) -> Result<(), String> {
    let (mut clock, mut residents, mut waiting) =
        (i64::MIN, std::collections::BTreeMap::new(), BTreeSet::new());
    let (mut answered, mut stopped) = (BTreeSet::new(), BTreeSet::new());
    let must =
        |holds: bool, what: &str| if holds { Ok(()) } else { Err(format!("it is not so that {what}")) };
    let lived = life(world, &[], seed, days);
    must(life(world, &[], seed, days) == lived, "a second life is the same")?;
    for (place, (occurrence, feedback)) in lived.into_iter().enumerate() {
        match occurrence {
            Occurrence::Notice(Notice::User(name, groups)) => {
                stopped.remove(&name);
                residents.insert(Some(name), groups);
            }
            Occurrence::Answer(id, ..) => {
                let is_due = waiting.remove(&id) && answered.insert(id);
                must(
                    is_due || answered.remove(&id),
                    "each answer has a question, and is taken back at most once",
                )?
            }
            Occurrence::Reacted(_, who, reaction) => {
                let is_news =
                    if reaction == Reaction::Stopped { stopped.insert(who) } else { stopped.remove(&who) };
                must(is_news, "only those who use it stop, and only those who stopped return")?
            }
            Occurrence::Wish(Wish { situation, truth, .. }) => {
                let (scene, time) = (&situation.scene, situation.time.unwrap().unix());
                must(std::mem::replace(&mut clock, time) <= time, "time runs forwards")?;
                must(residents.get(&situation.user).is_some_and(Option::is_some), "only residents ask")?;
                must(!scene.needs().is_empty() && scene.validate(&truth).is_ok(), "the truth can be built")?;
                must(!stopped.contains(&situation.user.unwrap()), "those who have stopped do not ask")?;
                let names: BTreeSet<_> = scene.components().map(|it| it.name).collect();
                must(names.len() == scene.components().len(), "names differ")?;
                match feedback {
                    Some(Feedback::Modify(ideal)) => {
                        must(scene.validate(&ideal).is_ok(), "an ideal can be built")?
                    }
                    Some(_) => {}
                    None => drop(waiting.insert(DecisionId(place as u64))),
                }
            }
            _ => {}
        }
    }
    Ok(())
}

#[test]
fn every_event_that_is_not_a_model_fault_changes_what_follows_and_nothing_before() {
    let quiet = family(&[]);
    let day_two = Timeline::family(1).world.first_day().unix() + 2 * Time::DAY;
    let before = |all: &[Cycle]| {
        all.iter().take_while(|it| it.situation.time.unwrap().unix() < day_two).cloned().collect::<Vec<_>>()
    };
    for &kind in WorldEventKind::ALL.iter().filter(|kind| !kind.is_a_model_fault()) {
        let device = (kind.is_about_a_device() && kind != WorldEventKind::Purchase).then(|| "kettle".into());
        let room =
            matches!(kind, WorldEventKind::Purchase | WorldEventKind::Move).then(|| "living room".into());
        let lived = family(&[WorldEvent {
            device,
            room,
            days: Some(3.0),
            routine: Some(Routine::LateShift),
            ..WorldEvent::on(2, kind)
        }]);
        assert!(lived != quiet && before(&lived) == before(&quiet), "{kind}");
    }
}

#[test]
fn a_faulty_sensor_or_bad_feedback_moves_no_resident_and_no_truth() {
    let facts = |all: Vec<Cycle>| {
        all.into_iter().map(|it| (it.situation.time, it.situation.user, it.truth)).collect::<Vec<_>>()
    };
    let events = [WorldEventKind::SensorDrift, WorldEventKind::SensorStuck, WorldEventKind::BadFeedback]
        .map(|kind| WorldEvent::on(1, kind));
    assert_eq!(facts(family(&events)), facts(family(&[])));
}

#[test]
fn a_change_of_taste_with_an_end_changes_back() {
    let change = WorldEvent {
        who: Some("everyone".into()),
        share: Some(1.0),
        days: Some(3.0),
        ..WorldEvent::on(2, WorldEventKind::TasteChange)
    };
    let (quiet, lived) = (family(&[]), family(&[change]));
    let changed = quiet.iter().zip(&lived).filter(|(a, b)| a.truth != b.truth);
    let days: BTreeSet<i64> = changed
        .map(|(it, _)| it.situation.time.unwrap().day() - Timeline::family(1).world.first_day().day())
        .collect();
    assert_eq!(days, BTreeSet::from([2, 3, 4]));
}

#[test]
fn a_resident_responds_to_what_was_served() {
    let mut home = Simulation::new(&Timeline::family(1).world, &[], 1, 12);
    // Each kind of feedback, when the truth is served and when nothing is.
    let mut counts = [[0; 4]; 2];
    while let Some(occurrence) = home.next() {
        let Occurrence::Wish(wish) = occurrence else { continue };
        for (counts, served) in counts.iter_mut().zip([&wish.truth, &Assembly::default()]) {
            if let Some(feedback) = home.respond(&wish, served, DecisionId(0)) {
                counts[feedback.index()] += 1;
            }
        }
    }
    let [right, wrong] = counts;
    let (accept, modify) = (Feedback::Accept.index(), Feedback::Modify(Assembly::default()).index());
    assert!(right[accept] > 10 * right[modify] && wrong[modify] > 10 * wrong[accept], "{counts:?}");
}
