//! The guard inside a product.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use dollhouse::{
    Assembly, Chooser, Component, Decision, DecisionId, Declarations, Error, EventKind, Feedback, Guard,
    GuardBuilder, Learner, LearnerError, LearnerSpec, Lesson, Limit, Link, Proposal, Request, Severity,
    Situation,
};
use serde_json::Value;

use crate::support::{
    Sandbox, await_metric, copy_as_killed, eventually, files_in, get, in_the_state, number,
};

const PRESENT: [&str; 4] = ["dial", "heater", "lamp", "fan"];

fn only(device: &str) -> Assembly {
    Assembly::from_iter([Link { from: "dial".into(), to: device.into(), service: "Power".into() }])
}

fn declared(builder: GuardBuilder) -> Guard {
    let guard = builder.open().unwrap();
    let all = Declarations::for_all().component(Component::new("dial", &[], &["Power"]));
    let all = PRESENT[1..].iter().fold(all, |all, name| all.component(Component::new(name, &["Power"], &[])));
    let limits = [Limit::new().who("child").to("heater")];
    guard.declare(all.user("Kit", &[("age", "child")]).user("Ana", &[]).limits(limits)).unwrap();
    guard
}

fn builder(learner: &str) -> GuardBuilder {
    Guard::builder(learner.parse().unwrap())
}

fn ask(guard: &Guard, home: &str) -> Decision {
    guard.propose(Request::new(PRESENT).home(home).user("Ana")).unwrap()
}

/// Corrects all but `device`, so many `times`.
fn teach(guard: &Guard, home: &str, device: &str, times: usize) {
    for _ in 0..times {
        assert!(guard.feedback(&ask(guard, home).id, Feedback::Modify(only(device))).unwrap());
    }
}

fn names(guard: &Guard) -> Vec<(EventKind, &'static str)> {
    guard.events().iter().map(|event| (event.kind, event.name)).collect()
}

/// `last-used`, with switches that make it propose nothing from its next lesson on, or fail in everything.
struct Switched {
    sound: Box<dyn Learner>,
    is_damaged: bool,
    switches: Arc<Switches>,
}

#[derive(Default)]
struct Switches {
    damages: AtomicBool,
    fails: AtomicBool,
    fails_to_save: AtomicBool,
}

impl Switches {
    fn learner() -> (Arc<Self>, LearnerSpec) {
        let switches = Arc::<Self>::default();
        let shared = Arc::clone(&switches);
        let learner = LearnerSpec::new("switched", move |_, seed| {
            shared.check()?;
            let sound = "last-used".parse::<LearnerSpec>().unwrap().start(seed)?;
            Ok(Switched { sound, is_damaged: false, switches: Arc::clone(&shared) })
        });
        (switches, learner)
    }

    fn check(&self) -> Result<(), LearnerError> {
        if self.fails.load(Ordering::Relaxed) { Err(LearnerError::new("out of cheese")) } else { Ok(()) }
    }
}

impl Learner for Switched {
    fn propose(&self, situation: &Situation, seed: u64) -> Result<Proposal, LearnerError> {
        self.switches.check()?;
        if self.is_damaged { Ok(Proposal::default()) } else { self.sound.propose(situation, seed) }
    }

    fn learn(&mut self, lesson: &Lesson, seed: u64) -> Result<(), LearnerError> {
        self.is_damaged |= self.switches.damages.swap(false, Ordering::Relaxed);
        self.sound.learn(lesson, seed)
    }

    fn save(&self) -> Result<Vec<u8>, LearnerError> {
        if self.switches.fails_to_save.load(Ordering::Relaxed) {
            return Err(LearnerError::new("out of ink"));
        }
        Ok([vec![self.is_damaged.into()], self.sound.save()?].concat())
    }

    fn load(&mut self, model: &[u8]) -> Result<(), LearnerError> {
        self.is_damaged = model[0] != 0;
        self.sound.load(&model[1..])
    }
}

#[test]
fn ratings_that_fall_from_five_stars_to_three_cause_a_rollback() {
    let (switches, learner) = Switches::learner();
    let guard = declared(Guard::builder(learner));
    let rate = |cycle_count| {
        for _ in 0..cycle_count {
            let decision = ask(&guard, "ash");
            let reward = if decision.assembly.links().is_empty() { 0.5 } else { 1.0 };
            guard.feedback(&decision.id, Feedback::Reward(reward)).unwrap();
        }
    };
    teach(&guard, "ash", "fan", 1);
    rate(1_200);
    assert_eq!(names(&guard), []);
    switches.damages.store(true, Ordering::Relaxed);
    rate(600);
    assert!(names(&guard).contains(&(EventKind::Acted, "rollback")));
    assert_eq!(ask(&guard, "ash").assembly, only("fan"));
}

#[test]
fn a_damaged_model_is_rolled_back_in_its_own_home_and_that_outlives_a_crash() {
    let (sandbox, (switches, learner)) = (Sandbox::new(), Switches::learner());
    let guard = declared(Guard::builder(learner.clone()).state(sandbox.path("state")));
    teach(&guard, "ash", "fan", 600);
    teach(&guard, "birch", "lamp", 30);
    switches.damages.store(true, Ordering::Relaxed);
    teach(&guard, "ash", "fan", 100);
    let events = guard.events();
    let rollback =
        events.iter().find(|event| event.name == "rollback").unwrap_or_else(|| panic!("{events:?}"));
    assert_eq!((rollback.home.clone(), rollback.severity), (Some("ash".into()), Severity::Warning));
    assert!(rollback.snapshot.is_some() && rollback.to_string().starts_with("ash: rolled back"));
    assert!(events.iter().all(|event| event.home == rollback.home));

    let waiting = ask(&guard, "birch").id.to_string();
    guard.flush().unwrap();
    let lost = ask(&guard, "elm").id;
    copy_as_killed(&sandbox.path("state"), &sandbox.path("left"));
    let guard = Guard::builder(learner).state(sandbox.path("left")).open().unwrap();
    let decision = ask(&guard, "ash");
    assert_eq!((decision.assembly, decision.chosen_by), (only("fan"), Chooser::Learner));
    assert!(guard.feedback(&waiting.parse().unwrap(), Feedback::Modify(only("heater"))).unwrap());
    assert_eq!(ask(&guard, "birch").assembly, only("heater"));
    assert_ne!(ask(&guard, "elm").id, lost);
}

#[test]
fn it_decides_as_a_replay_does_at_any_limit_on_memory() {
    let sandbox = Sandbox::new();
    let wish = |n: usize| {
        (format!("h{}", n % 7), ["den", "hall"][n / 7 % 2], PRESENT[1 + (n % 7 + n / 7 % 2 + n / 900) % 3])
    };
    let time = |n: usize| format!("2026-01-{:02}T{:02}:{:02}:00Z", 1 + n / 144, n / 6 % 24, n % 6 * 10);
    let mut trace = r#"{"components": {"dial": {"requires": ["Power"]}, "heater": {"provides": ["Power"]}, "lamp": {"provides": ["Power"]}, "fan": {"provides": ["Power"]}}}"#.to_owned();
    for (n, (home, room, device)) in (0..2_200).map(wish).enumerate() {
        let line = serde_json::json!({"home": home, "time": time(n), "user": "Ana", "context": {"room": room}, "present": PRESENT, "ideal": only(device)});
        trace += &format!("\n{line}");
    }
    sandbox.write("t.jsonl", trace).json("replay t.jsonl --seed 5 --trace out.jsonl");
    let lines = sandbox.read("out.jsonl");
    let served =
        lines.lines().filter_map(|line| serde_json::from_str::<Value>(line).unwrap().get("served").cloned());
    let replayed: Vec<Assembly> = served.map(|links| serde_json::from_value(links).unwrap()).collect();

    for builder in [
        builder("default"),
        builder("default").memory(1_000_000),
        builder("default").memory(1_000_000).state(sandbox.path("state")),
    ] {
        let guard = declared(builder.seed(5));
        for (n, (home, room, device)) in (0..1_800).map(wish).enumerate() {
            let request = Request::new(PRESENT)
                .home(&*home)
                .user("Ana")
                .word("room", room)
                .at(time(n).parse().unwrap());
            let decision = guard.propose(request).unwrap();
            assert_eq!(decision.assembly, replayed[n], "cycle {n}");
            guard.feedback(&decision.id, Feedback::Modify(only(device))).unwrap();
        }
    }
}

#[test]
fn its_trace_and_its_metrics_serve_the_other_commands_across_a_crash() {
    let sandbox = Sandbox::new();
    let options = || builder("uniform").state(sandbox.path("state")).trace(sandbox.path("t.jsonl"));
    let live = |guard: &Guard| {
        for _ in 0..500 {
            let decision = guard.propose(Request::new(PRESENT).home("ash").user("Kit")).unwrap();
            let feedback = if decision.assembly == only("fan") { Feedback::Accept } else { Feedback::Reject };
            guard.feedback(&decision.id, feedback).unwrap();
        }
    };
    live(&declared(options()));
    sandbox.write("t.jsonl", sandbox.read("t.jsonl") + r#"{"home":"ash","id":"cut sh"#);
    let guard = options().listen("127.0.0.1:0".parse().unwrap()).open().unwrap();
    live(&guard);
    let address = guard.address().unwrap().to_string();
    assert!(await_metric(&address, "answers_total 500").contains("\ndollhouse_live 1\n"));
    assert!(get(&address, "/live").unwrap().1.contains("ash"));
    guard.flush().unwrap();

    let replayed = sandbox.json("replay t.jsonl --learner recorded");
    assert_eq!([&replayed["cycles"], &replayed["stray_answers"]], [1_000, 0]);
    assert!(replayed["groups"]["age=child"].is_object());
    let reward = &sandbox.json("compare t.jsonl --learner bandit")["learners"][1]["reward"];
    assert!(number(&reward["low"]) > number(&replayed["acceptance"]) + 0.2, "{reward}");
}

#[test]
fn an_operator_rolls_back_and_pins_by_hand_and_both_outlive_a_restart() {
    let sandbox = Sandbox::new();
    let reopen = |guard: Guard| {
        drop(guard);
        builder("last-used").state(sandbox.path("state")).open().unwrap()
    };
    let guard = declared(builder("last-used").state(sandbox.path("state")));
    teach(&guard, "ash", "lamp", 30);
    let version = guard.snapshots("ash").unwrap()[0].version;
    teach(&guard, "ash", "fan", 5);

    guard.pin("ash", version).unwrap();
    let guard = reopen(guard);
    teach(&guard, "ash", "heater", 3_000);
    let decision = ask(&guard, "ash");
    assert_eq!((decision.assembly, decision.chosen_by), (only("lamp"), Chooser::Snapshot));
    assert!(guard.snapshots("ash").unwrap().iter().any(|it| it.version == version && it.is_pinned));
    guard.unpin("ash").unwrap();
    assert_eq!(ask(&guard, "ash").assembly, only("heater"), "it learned behind the pin");

    guard.roll_back("ash", version).unwrap();
    assert!(names(&guard).contains(&(EventKind::Acted, "restore")));
    let guard = reopen(guard);
    assert_eq!(ask(&guard, "ash").assembly, only("lamp"));
    let replaced =
        guard.snapshots("ash").unwrap().into_iter().find(|it| it.history.concat().contains("replaced"));
    guard.roll_back("ash", version).unwrap();
    guard.roll_back("ash", replaced.unwrap().version).unwrap();
    assert_eq!(ask(&guard, "ash").assembly, only("heater"));

    assert!(guard.pin("ash", 999).unwrap_err().to_string().contains("there is no snapshot 999"));
    assert!(guard.pause("elm").unwrap_err().to_string().contains("there is no home `elm`"));
}

#[test]
fn a_party_teaches_nothing_and_raises_no_alert_even_if_its_feedback_comes_late() {
    let guard = declared(builder("last-used"));
    teach(&guard, "ash", "lamp", 600);
    guard.pause("ash").unwrap();
    teach(&guard, "ash", "fan", 200);
    let last = ask(&guard, "ash");
    guard.resume("ash").unwrap();
    guard.feedback(&last.id, Feedback::Modify(only("fan"))).unwrap();
    assert_eq!(ask(&guard, "ash").assembly, only("lamp"));
    assert_eq!(names(&guard), [(EventKind::Acted, "pause"), (EventKind::Acted, "resume")]);
    teach(&guard, "ash", "fan", 1);
    assert_eq!(ask(&guard, "ash").assembly, only("fan"));
}

#[test]
fn rejections_during_a_pause_are_no_drop_in_acceptance() {
    let alerts_in_a_bad_week = |is_paused: bool| {
        let guard = declared(builder("rules"));
        for cycle in 0..1_800 {
            if cycle == 1_500 && is_paused {
                guard.pause("ash").unwrap();
            }
            let time = jiff::Timestamp::from_second(1_767_571_200 + 864 * cycle).unwrap().to_string();
            let request = Request::new(PRESENT).home("ash").at(time.parse().unwrap());
            let feedback = if cycle < 1_500 && cycle % 10 == 0 { Feedback::Accept } else { Feedback::Reject };
            guard.feedback(&guard.propose(request).unwrap().id, feedback).unwrap();
        }
        names(&guard).contains(&(EventKind::AlertOpened, "acceptance-drop"))
    };
    assert_eq!([false, true].map(alerts_in_a_bad_week), [true, false]);
}

#[test]
fn a_component_or_a_user_that_is_retired_is_no_longer_known() {
    let guard = declared(builder("last-used"));
    teach(&guard, "ash", "heater", 1);
    let for_ana =
        || guard.propose(Request::new(["dial", "heater"]).home("ash").user("Ana")).unwrap().assembly;
    assert_eq!(for_ana(), only("heater"));
    guard.declare(Declarations::for_all().retire_user("Ana").retire_component("fan")).unwrap();
    assert_ne!(for_ana(), only("heater"));
    assert!(guard.propose(Request::new(PRESENT)).unwrap_err().to_string().contains("`fan`"));
}

#[test]
fn a_home_that_is_forgotten_leaves_no_byte_of_its_records_and_no_counter_falls() {
    let sandbox = Sandbox::new();
    let guard =
        declared(builder("last-used").state(sandbox.path("state")).listen("127.0.0.1:0".parse().unwrap()));
    let mut records = Vec::new();
    for _ in 0..3 {
        teach(&guard, "ash", "fan", 30);
        guard.flush().unwrap();
        let database = rusqlite::Connection::open(sandbox.path("state/state.sqlite")).unwrap();
        records.push(
            database.query_row("SELECT record FROM homes", [], |row| row.get::<_, Vec<u8>>(0)).unwrap(),
        );
    }
    let is_on_disk = |record: &Vec<u8>| {
        let files = files_in(sandbox.path("state")).into_iter().map(|file| std::fs::read(file).unwrap());
        let pieces = || record[100..].as_chunks::<64>().0.iter();
        files.into_iter().any(|bytes| pieces().any(|piece| memchr::memmem::find(&bytes, piece).is_some()))
    };
    assert!(is_on_disk(&records[2]));
    let waiting = ask(&guard, "ash").id;
    assert_eq!([guard.forget("ash").unwrap(), guard.forget("ash").unwrap()], [true, false]);
    assert!(!records.iter().any(is_on_disk));
    assert!(!guard.feedback(&waiting, Feedback::Accept).unwrap() && guard.snapshots("ash").is_err());
    let address = guard.address().unwrap().to_string();
    assert!(await_metric(&address, "homes_watched 0").contains("\ndollhouse_cycles_total 91\n"));
    assert!(!get(&address, "/live").unwrap().1.contains("ash"));
}

#[test]
fn a_learner_that_fails_or_will_not_start_leaves_the_rules_within_the_limits_and_loses_no_model() {
    let (sandbox, (switches, learner)) = (Sandbox::new(), Switches::learner());
    let guard = declared(Guard::builder(learner).state(sandbox.path("state")).memory(1_000_000));
    teach(&guard, "on disk", "fan", 3);
    for home in 0..60 {
        teach(&guard, &format!("h{home}"), "fan", 1);
    }
    teach(&guard, "in memory", "fan", 30);
    // Left to themselves, the rules would pick the fan.
    guard
        .declare(Declarations::for_all().limits(["fan", "heater"].map(|it| Limit::new().who("child").to(it))))
        .unwrap();
    switches.fails.store(true, Ordering::Relaxed);
    for home in ["in memory", "on disk", "new"] {
        let decision = guard.propose(Request::new(PRESENT).home(home).user("Kit")).unwrap();
        assert_eq!((decision.assembly, decision.chosen_by), (only("lamp"), Chooser::Rules), "{home}");
        assert!(decision.trouble.unwrap().contains("out of cheese"), "{home}");
    }
    assert!(names(&guard).contains(&(EventKind::AlertOpened, "learner-failure")));
    switches.fails.store(false, Ordering::Relaxed);
    for home in ["in memory", "on disk"] {
        let decision =
            eventually("a restart", || Some(ask(&guard, home)).filter(|it| it.chosen_by == Chooser::Learner));
        assert_eq!((decision.assembly, decision.trouble), (only("fan"), None), "{home}");
    }
}

#[test]
fn while_nothing_can_be_saved_it_serves_within_the_limits_and_its_memory_and_then_catches_up() {
    let sandbox = Sandbox::new();
    let options = || builder("last-used").state(sandbox.path("state")).memory(2_000_000);
    let guard = declared(options());
    for home in 0..100 {
        teach(&guard, &format!("h{home}"), "heater", 1);
    }
    guard.flush().unwrap();
    let database = rusqlite::Connection::open(sandbox.path("state/state.sqlite")).unwrap();
    let full = "CREATE TRIGGER full BEFORE INSERT ON parts BEGIN SELECT RAISE(ABORT, 'disk is full'); END";
    database.execute_batch(full).unwrap();
    teach(&guard, "busy", "fan", 1);
    assert!(guard.flush().unwrap_err().to_string().contains("disk is full"));

    let decisions: Vec<Decision> = (0..100).map(|home| ask(&guard, &format!("h{home}"))).collect();
    assert!(
        decisions
            .iter()
            .all(|it| it.assembly == only("heater") && it.trouble.as_ref().unwrap().contains("full"))
    );
    let unkept = decisions.iter().rfind(|it| it.chosen_by == Chooser::Snapshot).unwrap();
    assert!(!guard.feedback(&unkept.id, Feedback::Accept).unwrap());
    let unkept_home = unkept.id.to_string().split('/').next().unwrap().to_owned();
    let for_a_child = guard.propose(Request::new(PRESENT).home(&*unkept_home).user("Kit")).unwrap();
    assert_ne!(for_a_child.assembly, only("heater"));
    assert!(guard.declare(Declarations::for_home("late").limits([Limit::new()])).is_err());
    assert!(guard.pause(&*unkept_home).unwrap_err().to_string().contains("memory is full"));

    database.execute_batch("DROP TRIGGER full").unwrap();
    eventually("a save", || guard.flush().ok());
    assert_eq!(
        names(&guard),
        [(EventKind::AlertOpened, "save-failure"), (EventKind::AlertResolved, "save-failure")]
    );
    drop(guard);
    assert_eq!(ask(&options().open().unwrap(), "busy").assembly, only("fan"));
}

#[test]
fn a_home_whose_record_is_damaged_is_served_nothing_until_it_is_forgotten() {
    let sandbox = Sandbox::new();
    teach(&declared(builder("last-used").state(sandbox.path("state"))), "ash", "fan", 1);
    let database = rusqlite::Connection::open(sandbox.path("state/state.sqlite")).unwrap();
    database.execute_batch("UPDATE homes SET record = CAST(substr(record, 1, 200) AS BLOB)").unwrap();
    let guard = builder("last-used").state(sandbox.path("state")).open().unwrap();
    let decision = ask(&guard, "ash");
    assert_eq!((decision.assembly, decision.chosen_by), (Assembly::default(), Chooser::Nobody));
    assert!(decision.trouble.unwrap().contains("cannot be read") && guard.forget("ash").unwrap());
    assert_eq!(ask(&guard, "ash").chosen_by, Chooser::Learner);
}

#[test]
fn changes_are_saved_with_no_flush_and_a_home_on_disk_hears_of_new_limits() {
    let sandbox = Sandbox::new();
    let guard = declared(builder("last-used").state(sandbox.path("state")));
    teach(&guard, "ash", "fan", 1);
    guard.declare(Declarations::for_all().limits([Limit::new().who("Ana").to("fan")])).unwrap();
    eventually("the home", || in_the_state(&sandbox.path("state"), "SELECT record FROM homes"));
    copy_as_killed(&sandbox.path("state"), &sandbox.path("left"));
    let guard = builder("last-used").state(sandbox.path("left")).open().unwrap();
    assert_ne!(ask(&guard, "ash").assembly, only("fan"));
    guard.declare(Declarations::for_all().limits([])).unwrap();
    assert_eq!(ask(&guard, "ash").assembly, only("fan"));
}

#[test]
fn new_settings_reach_the_models_that_were_stored() {
    let sandbox = Sandbox::new();
    teach(&declared(builder("default").state(sandbox.path("state"))), "ash", "lamp", 10);
    let guard = builder("default:rate=0").state(sandbox.path("state")).open().unwrap();
    teach(&guard, "ash", "fan", 20);
    assert_eq!(ask(&guard, "ash").assembly, only("lamp"));
}

#[test]
fn new_settings_wait_for_a_learner_that_is_down() {
    let (sandbox, switches) = (Sandbox::new(), Arc::<Switches>::default());
    let open = |rate: &str| {
        let switches = Arc::clone(&switches);
        let learner = LearnerSpec::new("fragile", move |settings, seed| {
            switches.check()?;
            let rate = settings.get("rate").unwrap();
            let sound = LearnerSpec::default().set(&format!("rate={rate}")).unwrap().start(seed)?;
            Ok(Switched { sound, is_damaged: false, switches: Arc::clone(&switches) })
        });
        let learner = learner.set(&format!("rate={rate}")).unwrap();
        declared(Guard::builder(learner).state(sandbox.path("state")))
    };
    let guard = open("1");
    teach(&guard, "ash", "lamp", 30);
    switches.fails.store(true, Ordering::Relaxed);
    assert_eq!(ask(&guard, "ash").chosen_by, Chooser::Rules);
    drop(guard);
    switches.fails.store(false, Ordering::Relaxed);
    let guard = open("0");
    eventually("a restart", || Some(ask(&guard, "ash")).filter(|it| it.chosen_by == Chooser::Learner));
    teach(&guard, "ash", "fan", 20);
    assert_eq!(ask(&guard, "ash").assembly, only("lamp"));
}

#[test]
fn a_model_that_cannot_be_saved_fails_a_flush_and_is_tried_again_and_can_still_be_rolled_back() {
    let (sandbox, (switches, learner)) = (Sandbox::new(), Switches::learner());
    let open = || declared(Guard::builder(learner.clone()).state(sandbox.path("state")));
    let guard = open();
    teach(&guard, "ash", "lamp", 30);
    guard.flush().unwrap();
    switches.fails_to_save.store(true, Ordering::Relaxed);
    teach(&guard, "elm", "fan", 1);
    assert!(guard.flush().unwrap_err().to_string().contains("out of ink"));
    switches.fails_to_save.store(false, Ordering::Relaxed);
    drop(guard);
    let guard = open();
    assert_eq!(ask(&guard, "elm").assembly, only("fan"));

    let version = guard.snapshots("ash").unwrap()[0].version;
    teach(&guard, "ash", "heater", 300);
    switches.fails_to_save.store(true, Ordering::Relaxed);
    assert!(guard.roll_back("ash", version).is_err(), "not all is on disk");
    drop(guard);
    switches.fails_to_save.store(false, Ordering::Relaxed);
    let decision = ask(&open(), "ash");
    assert_eq!((decision.assembly, decision.chosen_by), (only("lamp"), Chooser::Learner));
}

#[test]
fn feedback_on_an_unknown_decision_leaves_nothing_in_the_record() {
    let sandbox = Sandbox::new();
    let open = || declared(builder("last-used").state(sandbox.path("state")));
    let guard = open();
    let forgotten = ask(&guard, "ash").id;
    guard.forget("ash").unwrap();
    teach(&guard, "ash", "fan", 1);
    assert!(!guard.feedback(&forgotten, Feedback::Modify(only("a stray device"))).unwrap());
    drop(guard);
    let record = in_the_state(&sandbox.path("state"), "SELECT record FROM homes").unwrap();
    assert!(!record.to_string().contains("a stray device"));
}

#[test]
fn threads_share_one_guard() {
    let guard = declared(builder("last-used"));
    std::thread::scope(|scope| {
        for device in &PRESENT[1..] {
            let guard = guard.clone();
            scope.spawn(move || teach(&guard, device, device, 200));
        }
    });
    assert!(PRESENT[1..].iter().all(|device| ask(&guard, device).assembly == only(device)));
}

#[test]
fn a_faulty_call_is_refused_with_its_cause_and_changes_nothing() {
    let (sandbox, long) = (Sandbox::new(), "x".repeat(300));
    let guard = declared(builder("last-used").state(sandbox.path("state")));
    let id = ask(&guard, "ash").id;
    let crowded = (0..65).fold(Request::new(PRESENT), |request, field| request.flag(field.to_string(), true));
    let refusals: [(Result<(), Error>, &str); 12] = [
        (guard.propose(Request::new(["dial", "lump"]).home("elm")).map(drop), "did you mean `lamp`"),
        (guard.propose(Request::new(PRESENT).home(&*long)).map(drop), "over the limit"),
        (guard.propose(crowded).map(drop), "more than 64 fields"),
        (guard.declare(Declarations::for_all().user(&long, &[])), "over the limit"),
        (guard.declare(Declarations::for_all().component(Component::new("x", &["S", "S"], &[]))), "twice"),
        (guard.feedback(&id, Feedback::Reward(f64::NAN)).map(drop), "from 0 to 1"),
        (guard.feedback(&id, Feedback::Modify(only("oven"))).map(drop), "`oven` is not present"),
        ("nonsense".parse::<DecisionId>().map(drop), "not the id"),
        (builder("last-used").state(sandbox.path("state")).open().map(drop), "in use"),
        (builder("recorded").open().map(drop), "serve nothing"),
        (builder("default:rat=1").open().map(drop), "cannot start"),
        (builder("default").memory(500).open().map(drop), "too low"),
    ];
    for (refusal, words) in refusals {
        let error = refusal.unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    assert!(guard.feedback(&id, Feedback::Accept).unwrap() && guard.snapshots("elm").is_err());
    drop(guard);
    assert!(
        builder("frequent")
            .state(sandbox.path("state"))
            .open()
            .unwrap_err()
            .to_string()
            .contains("`last-used`")
    );
    sandbox.pipe("", "replay - --out state").exits(2).says("embedded guard");
}
