//! A learner's failures, and signals that reach it too, lose no work unannounced.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use dollhouse::{Error, GuardMode, Learner, LearnerError, LearnerSpec, Lesson, Proposal, Rig, Situation};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Running, Sandbox, await_metric, eventually, project};

/// A learner whose model is the count of its lessons. It proposes the lamp when that is odd, so that a lost one shows.
/// Files in its folder make it misbehave.
const COUNTER: &str = r#"echo $$ >> pids
    [ -e catch-term ] && trap 'exit 0' TERM
    while read -r request; do
      case "$request" in
        '{"op":"start"'*) lessons=0; loaded=; echo '{}' ;;
        '{"op":"learn"'*) lessons=$((lessons + 1)); echo '{}' ;;
        '{"op":"save"'*) [ -e no-save ] && echo '{"error": "disk on fire"}' || echo "{\"state\": \"$lessons\"}" ;;
        '{"op":"load"'*) lessons=${request#*'"state":"'}; lessons=${lessons%'"}'}; loaded=1
            [ -e no-load ] && echo '{"error": "unreadable"}' || echo '{}' ;;
        *) if [ -e no-trial ] && [ "$loaded" ]; then echo '{"error": "stage fright"}'
           elif [ ! -e always ] && [ $((lessons % 2)) = 0 ]; then echo '{"links": []}'
           else echo '{"links": [{"from": "Dial", "to": "Lamp", "service": "S"}]}'; fi ;;
      esac
    done"#;
const LEARNER: &str = "--learner 'exec:sh counter.sh'";
const DECLARE: &str = r#"{"components": {"Dial": {"requires": ["S"]}, "Lamp": {"provides": ["S"]}}}
"#;

fn counter() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("counter.sh", COUNTER);
    sandbox
}

/// These cycles, a minute apart and shared among `homes`.
fn cycles(numbers: std::ops::Range<u64>, homes: u64, ideal: &[&str]) -> String {
    let cycle = |at| json!({"home": at % homes, "time": 1_767_571_200 + 60 * at, "present": ["Dial", "Lamp"], "ideal": ideal});
    numbers.map(|at| format!("{}\n", cycle(at))).collect()
}

/// The count of lessons in home 0's last model.
fn lessons_in(sandbox: &Sandbox, run: &str) -> String {
    let listed = sandbox.json(&format!("snapshots {run}/home-0"));
    let last = listed["snapshots"].as_array().unwrap().last().unwrap();
    sandbox.read(last["file"].as_str().unwrap()).lines().nth(1).unwrap().to_owned()
}

fn alerts(result: &Value, kind: &str) -> Vec<Value> {
    let opened = result["events"].as_array().unwrap().iter().map(|event| event["alert-opened"].clone());
    opened.filter(|alert| alert["kind"] == kind).collect()
}

/// As systemd and Slurm do. The learners come first, which is the harder order.
fn stop_with_its_learners(sandbox: &Sandbox, running: &Running) {
    for pid in sandbox.read("pids").lines() {
        // One may have ended already.
        let _ = kill_process(Pid::from_raw(pid.parse().unwrap()).unwrap(), Signal::TERM);
    }
    std::thread::sleep(std::time::Duration::from_millis(20));
    kill_process(Pid::from_child(&running.0), Signal::TERM).unwrap();
}

#[test]
fn a_stream_whose_learner_cannot_save_keeps_the_last_good_model_and_says_so() {
    for guard in ["on", "off"] {
        let (sandbox, watch) = (counter(), format!("replay - {LEARNER} --guard {guard} --out watch --json"));
        sandbox.pipe(DECLARE.to_owned() + &cycles(0..7, 1, &[]), &watch).exits(0);
        let failed = sandbox.write("no-save", "").pipe(cycles(7..12, 1, &[]), &watch);
        let result = failed.exits(3).says("the live model could not be saved").says("disk on fire").json();
        assert_eq!(alerts(&result, "snapshot-failure").len(), 1);
        assert_eq!(lessons_in(&sandbox, "watch"), "7");

        std::fs::remove_file(sandbox.path("no-save")).unwrap();
        let result =
            sandbox.pipe(cycles(12..15, 1, &[]), &watch).says("goes on from the model of cycle 7").json();
        assert_eq!(lessons_in(&sandbox, "watch"), "10");
        assert!(!alerts(&result, "snapshot-failure")[0]["resolved"].is_null());
        assert!(!sandbox.pipe("", &watch).err.contains("could not be saved, so"));
    }
}

#[test]
fn a_stream_whose_learner_was_never_saved_says_that_it_goes_on_untaught() {
    let (sandbox, watch) = (counter(), format!("replay - {LEARNER} --out watch"));
    sandbox.write("no-save", "").pipe(DECLARE.to_owned() + &cycles(0..7, 1, &[]), &watch).exits(3);
    sandbox.pipe("", &watch).says("goes on untaught");
}

#[test]
fn a_stream_that_is_stopped_with_its_learner_ends_as_an_unbroken_one_though_no_line_comes_again() {
    // With six homes, some models are parked and some are in a process.
    for (guard, homes, catches) in [("on", 1, false), ("off", 1, true), ("on", 6, false)] {
        let (sandbox, watch) = (counter(), format!("replay - {LEARNER} --guard {guard} --json"));
        if catches {
            sandbox.write("catch-term", "");
        }
        let mut running = sandbox.listen(&format!("{watch} --out broken --listen 127.0.0.1:0 --linger 1ms"));
        let address = running.address();
        running.send(&(DECLARE.to_owned() + &cycles(0..61, homes, &[])));
        await_metric(&address, "cycles_total 61");
        let _still_open = running.0.stdin.take();
        stop_with_its_learners(&sandbox, &running);
        assert_eq!(running.finish().exits(130).json()["learner_failures"], 0);

        let broken =
            sandbox.pipe(cycles(61..90, homes, &[]), &format!("{watch} --out broken")).exits(0).json();
        let whole = sandbox
            .pipe(DECLARE.to_owned() + &cycles(0..90, homes, &[]), &format!("{watch} --out whole"))
            .json();
        assert_eq!((&broken["digest"], &broken["events"]), (&whole["digest"], &whole["events"]));
        assert_eq!(lessons_in(&sandbox, "broken"), (90 / homes).to_string());
    }
}

#[test]
fn a_fleet_that_is_stopped_with_its_learners_resumes_to_the_result_of_an_unbroken_one() {
    for (guard, trap) in [("off", ""), ("on", ""), ("off", "trap 'exit 1' TERM\n")] {
        let sandbox = Sandbox::new();
        let script = r#"echo $$ >> pids

            while read -r request; do
              case "$request" in '{"op":"propose"'*) [ -e slow ] && : > begun && sleep 0.01 ;; esac
              echo '{"links": [], "state": ""}'
            done"#;
        sandbox.write("counter.sh", trap.to_owned() + script).write("slow", "");
        let run =
            format!("run @/worlds/studio.json --days 20 --homes 3 --threads 1 {LEARNER} --guard {guard}");
        let running = sandbox.spawn(&format!("{run} --out broken --json"));
        eventually("a proposal", || sandbox.path("begun").exists().then_some(()));
        stop_with_its_learners(&sandbox, &running);
        let stopped = running.finish().exits(130).json();
        assert_eq!([&stopped["homes_lost"], &stopped["learner_failures"]], [0, 0]);

        std::fs::remove_file(sandbox.path("slow")).unwrap();
        let (broken, whole) =
            (sandbox.json("run --resume broken"), sandbox.json(&format!("{run} --out whole")));
        assert_eq!((&broken["digest"], &broken["cycles"]), (&whole["digest"], &whole["cycles"]));
        assert_eq!(sandbox.read("broken/events.jsonl"), sandbox.read("whole/events.jsonl"));
    }
}

#[test]
fn a_learner_that_alone_is_stopped_has_failed() {
    let sandbox = Sandbox::new();
    // It goes by the request, since the number of `start`s that one process gets depends on the threads.
    let script = r#"while read -r r; do case "$r" in '{"op":"propose"'*) kill $$ ;; esac; echo '{}'; done"#;
    sandbox.write("counter.sh", script);
    sandbox.run(&format!("run @/worlds/studio.json --days 1 {LEARNER} --guard off")).exits(3).says("SIGTERM");
}

#[test]
fn a_snapshot_that_cannot_be_restored_or_fails_on_trial_raises_an_alert() {
    let trace = DECLARE.to_owned() + &cycles(0..100, 1, &["Dial -> Lamp"]) + &cycles(100..130, 1, &[]);
    for (misdeed, what, why) in
        [("no-load", "could not be restored", "unreadable"), ("no-trial", "failed on trial", "stage fright")]
    {
        let sandbox = counter();
        sandbox.write("t.jsonl", &trace).write("always", "").write(misdeed, "");
        let alerts =
            alerts(&sandbox.json(&format!("replay t.jsonl {LEARNER} --out run")), "snapshot-failure");
        let details: Vec<&str> = alerts.iter().map(|alert| alert["detail"].as_str().unwrap()).collect();
        assert!(
            details.len() == 2 && details.iter().all(|it| it.contains(what) && it.contains(why)),
            "{details:?}"
        );
        assert!(sandbox.read("run/events.jsonl").contains(&format!("snapshot 3 {what}")));
        sandbox.run("snapshots run").says(what);
    }
}

#[test]
fn a_restart_tells_of_each_snapshot_that_it_could_not_use() {
    let sandbox = Sandbox::new();
    let script = r#"while read -r r; do case "$r" in '{"op":"load"'*) echo '{"error": "no"}' ;; *) echo '{"links": [], "state": ""}' ;; esac; done"#;
    sandbox.write("counter.sh", script).story("studio", 5, json!([{"day": 4, "event": "crash"}]), json!([]));
    let result = sandbox.json(&format!("run story.json {LEARNER}"));
    assert!(
        !alerts(&result, "snapshot-failure").is_empty() && result["events"].to_string().contains("untaught")
    );
}

/// The default learner, but one of its calls panics, once, after this many lessons.
struct Panicky {
    sound: Box<dyn Learner>,
    call: &'static str,
    lessons: u32,
    has_panicked: Arc<AtomicBool>,
}

impl Panicky {
    fn rig(call: &'static str) -> Rig {
        let has_panicked = Arc::new(AtomicBool::new(false));
        Rig::new(LearnerSpec::new("panicky", move |_, seed| {
            assert!(call != "start", "out of cheese");
            let sound = LearnerSpec::default().start(seed)?;
            Ok(Self { sound, call, lessons: 0, has_panicked: Arc::clone(&has_panicked) })
        }))
    }

    fn enter(&self, call: &str) {
        assert!(
            call != self.call || self.lessons < 60 || self.has_panicked.swap(true, Ordering::Relaxed),
            "out of cheese"
        );
    }
}

impl Learner for Panicky {
    fn propose(&self, situation: &Situation, seed: u64) -> Result<Proposal, LearnerError> {
        self.enter("propose");
        self.sound.propose(situation, seed)
    }

    fn learn(&mut self, lesson: &Lesson, seed: u64) -> Result<(), LearnerError> {
        self.enter("learn");
        self.lessons += 1;
        self.sound.learn(lesson, seed)
    }

    fn save(&self) -> Result<Vec<u8>, LearnerError> {
        self.enter("save");
        self.sound.save()
    }

    fn load(&mut self, model: &[u8]) -> Result<(), LearnerError> {
        self.sound.load(model)
    }
}

#[test]
fn a_panic_is_a_learner_failure_and_the_guard_carries_on() {
    let world = project("worlds/studio.json");
    let sound = Rig::default().run(&world, Some(20)).unwrap();
    for call in ["propose", "learn", "save"] {
        let summary = Panicky::rig(call).run(&world, Some(20)).unwrap();
        let failure = summary.check_learner().unwrap_err().to_string();
        assert!(failure.contains(&format!("panicked in `{call}`: out of cheese")), "{failure}");
        assert_eq!(summary.cycles(), sound.cycles());
        assert!(summary.jaccard().unwrap() > sound.jaccard().unwrap() - 0.05);
    }
}

#[test]
fn a_panic_with_no_guard_ends_its_job_and_not_the_program() {
    let world = project("worlds/studio.json");
    let alone = Panicky::rig("learn").guard(GuardMode::Off).run(&world, Some(20)).unwrap();
    assert!(alone.check_learner().is_err() && alone.cycles() < 80);
    assert!(Panicky::rig("start").run(&world, Some(1)).unwrap().check_learner().is_err());
    assert!(matches!(Panicky::rig("start").test(project("scenarios/paper")), Err(Error::Learner(_))));
    assert_eq!(Panicky::rig("propose").check_laws().unwrap()[0].law(), "valid");
}
