//! The built-in learners, through the library.

use dollhouse::Rig;

use crate::default_learner::{links, room, start, teach};
use crate::support::{Sandbox, number};

#[test]
fn every_built_in_learner_keeps_the_laws() {
    for learner in ["default", "oce", "frequent", "last-used", "home-assistant", "random", "rules"] {
        let breaches = Rig::new(learner.parse().unwrap()).check_laws().unwrap();
        assert!(breaches.is_empty(), "{learner}: {}", breaches[0]);
    }
}

#[test]
fn each_law_catches_a_learner_that_breaks_it_and_gives_a_small_case() {
    let cases = [
        ("overloads-devices", "valid"),
        ("ignores-the-seed", "repeatable"),
        ("loses-state-on-save", "resumable"),
        ("learns-by-proposing", "pure"),
        ("fails-in-an-empty-room", "unseen"),
        ("favours-the-first-listed", "order"),
        ("favours-the-alphabet", "names"),
        ("counts-bystanders", "bystander"),
    ];
    for (mutant, law) in cases {
        let sandbox = Sandbox::new();
        let result = sandbox.run(&format!("check --learner mutant:{mutant} --json")).exits(1).json();
        let found = result["laws"].as_array().unwrap().iter().find(|it| it["law"] == law).unwrap();
        assert_eq!(found["verdict"], "fail", "{mutant}");
        let cycles = found["case"]["cycles"].as_array().unwrap().len();
        assert!(cycles <= 12 || law == "repeatable", "{mutant}: {cycles} cycles");
        sandbox
            .write("case.json", found["case"].to_string())
            .run("test case.json")
            .exits(1)
            .says("INCONCLUSIVE");
    }
}

#[test]
fn a_stored_model_explains_itself_and_can_be_started_from() {
    let sandbox = Sandbox::new();
    let first = sandbox.json("run @/worlds/family.json --days 20 --out first");
    let explained = sandbox.run("explain first --user Ana --context room=kitchen --context part=morning");
    explained.exits(0).says("radio, for Audio: small speaker").says("times chosen").says("runner-up");
    sandbox.run("snapshots first").exits(0).says("the model at the end");
    let second = sandbox.json("run @/worlds/family.json --days 20 --from first");
    assert!(number(&second["quality"]["jaccard"]) > number(&first["quality"]["jaccard"]) + 0.02);
}

#[test]
fn home_assistants_predictor_goes_by_the_resident_the_part_of_the_day_and_the_30_days_before_today() {
    let mut learner = start("home-assistant", 0);
    let ask = |user: &str, time: &str| {
        let mut situation = room(1, 0..4);
        (situation.user, situation.time) =
            (Some(user.into()), Some(format!("2026-{time}:00+01:00").parse().unwrap()));
        situation
    };
    let lessons = [
        ("Ana", "03-01T21:00", 0),
        ("Ana", "03-01T21:30", 0),
        ("Ana", "03-01T22:00", 1),
        ("Ben", "03-01T21:00", 2),
    ];
    for (user, time, device) in lessons.into_iter().chain([("Ana", "03-02T18:00", 3)]) {
        teach(learner.as_mut(), &ask(user, time), &links([(0, device)]));
    }
    let counts = |user, time| {
        let ranking = learner.explain(&ask(user, time), 0).unwrap().remove(0).ranking;
        let of = |n| ranking.iter().find(|it| it.0 == Some(format!("device {n}").as_str().into())).unwrap().1;
        [0, 1, 2, 3].map(of)
    };
    assert_eq!(counts("Ana", "03-02T19:00"), [2.0, 0.0, 0.0, 0.0]);
    assert_eq!(counts("Ana", "03-03T05:59"), [0.0, 1.0, 0.0, 0.0]);
    assert_eq!(counts("Ben", "03-03T18:00"), [0.0, 0.0, 1.0, 0.0]);
    assert_eq!(counts("Ana", "03-31T19:00"), [2.0, 0.0, 0.0, 1.0]);
    assert_eq!(counts("Ana", "04-01T19:00"), [0.0, 0.0, 0.0, 1.0]);
    assert_eq!(learner.propose(&ask("Ana", "04-01T19:00"), 0).unwrap().assembly, links([(0, 3)]));
}

#[test]
fn a_mutant_with_settings_can_be_asked_for_by_the_name_that_it_prints() {
    let (sandbox, run) = (Sandbox::new(), "run @/worlds/studio.json --days 2 --learner");
    let first = sandbox.json(&format!("{run} mutant:ignores-corrections --set rate=0.5"));
    assert_eq!(first["digest"], sandbox.json(&format!("{run} {}", first["learner"]))["digest"]);
}

#[test]
fn a_python_file_or_class_is_not_taken_for_a_built_in_learner_of_that_name() {
    for (given, remedy) in [("bandit.py", "py:bandit:Class"), ("bandit:LinUCB", "py:bandit:LinUCB")] {
        Sandbox::new().run(&format!("run --learner {given}")).exits(2).says(remedy);
    }
}

#[test]
fn the_model_in_an_incidents_evidence_explains_itself() {
    let sandbox = Sandbox::new();
    sandbox.json("run @/worlds/studio.json --days 9 --homes 2 --alert-if jaccard<0.999 --out run");
    assert!(sandbox.json("explain run/incidents/1/before.snapshot")["reasons"].is_array());
}
