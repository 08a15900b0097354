//! A failure of the learner costs no sound model.

use std::ops::Range;

use dollhouse::{Chooser, Decision, Feedback, Guard, Request};
use serde_json::json;

use crate::fake_learner::{
    CORRUPTION, Control, Lessons, REQUEST_FAULTS, Release, create_request, declare_devices, link_to,
};
use crate::support::{Sandbox, number};

/// A guard with one home, `ash`.
struct Product {
    guard: Guard,
    control: Control,
}

impl Product {
    fn open(sandbox: &Sandbox, release: Release) -> Self {
        let control = Control::default();
        control.set_release(release);
        let guard = Guard::builder(control.create_spec()).state(sandbox.path("state")).open().unwrap();
        guard.declare(declare_devices()).unwrap();
        Self { guard, control }
    }

    fn run_cycle(&self, extend: impl FnOnce(Request) -> Request) -> Decision {
        let decision = self.guard.propose(extend(create_request("ash", "lamp"))).unwrap();
        self.guard.feedback(&decision.id, Feedback::Accept).unwrap();
        decision
    }

    fn teach(&self, lessons: Range<u64>) -> Vec<Decision> {
        lessons.map(|lesson| self.run_cycle(|request| request.number("lesson", lesson as f64))).collect()
    }

    fn inspect_model(&self) -> Lessons {
        self.control.take_inspected();
        let decision = self.run_cycle(|request| request.flag("inspect", true));
        assert_eq!((decision.chosen_by, decision.trouble), (Chooser::Learner, None));
        self.control.take_inspected().unwrap()
    }

    fn list_versions(&self) -> Vec<u32> {
        self.guard.snapshots("ash").unwrap().iter().map(|snapshot| snapshot.version).collect()
    }
}

#[test]
fn bad_requests_cost_only_themselves_and_the_alert_shows_one() {
    for fault in REQUEST_FAULTS {
        let sandbox = Sandbox::new();
        let product = Product::open(&sandbox, Release::Sound);
        for start in (0..600).step_by(20) {
            assert!(
                product.teach(start..start + 20).iter().all(|it| it.chosen_by == Chooser::Learner),
                "{fault}"
            );
            let decision = product.run_cycle(|request| request.word("fault", fault));
            assert_eq!(decision.chosen_by == Chooser::Rules, fault.ends_with("propose"), "{fault}");
        }
        assert_eq!(product.inspect_model(), Lessons::from_iter(0..600), "{fault}");
        let events = product.guard.events();
        assert!(
            events
                .iter()
                .any(|it| it.name == "learner-failure" && it.detail.contains(&format!("fault={fault}")))
        );
        let restart_count = events.iter().filter(|event| event.name == "restart").count();
        assert_eq!(restart_count, if fault.starts_with("panic") { 30 } else { 0 }, "{fault}");
    }
}

#[test]
fn a_pinned_snapshot_that_fails_on_one_request_serves_the_next() {
    let sandbox = Sandbox::new();
    let product = Product::open(&sandbox, Release::Sound);
    product.teach(0..30);
    product.guard.pin("ash", product.list_versions()[0]).unwrap();
    for fault in ["error in propose", "panic in propose"] {
        assert_eq!(product.run_cycle(|request| request.word("fault", fault)).chosen_by, Chooser::Rules);
        assert_eq!(product.run_cycle(|request| request).chosen_by, Chooser::Snapshot);
    }
}

#[test]
fn an_outage_or_a_flaky_dependency_costs_no_model_and_service_resumes_at_once() {
    for release in [Release::Outage, Release::Flaky] {
        let sandbox = Sandbox::new();
        let product = Product::open(&sandbox, Release::Sound);
        product.teach(0..300);
        product.control.set_release(release);
        assert!(product.teach(300..2_000).iter().any(|decision| decision.trouble.is_some()));
        product.control.set_release(Release::Sound);
        assert!(product.inspect_model().is_superset(&Lessons::from_iter(0..300)), "{release:?}");
    }
}

#[test]
fn a_model_that_fails_on_what_it_answered_is_replaced_by_the_newest_that_does_not() {
    let control = Control::default();
    let product = Product { guard: Guard::builder(control.create_spec()).open().unwrap(), control };
    product.guard.declare(declare_devices()).unwrap();
    product.teach(0..60);
    product.run_cycle(|request| request.word("fault", CORRUPTION));
    assert_eq!(product.run_cycle(|request| request).chosen_by, Chooser::Rules);
    // Snapshots are taken after 25 and 50 lessons.
    assert_eq!(product.inspect_model(), Lessons::from_iter(0..50));
}

#[test]
fn a_restart_after_a_rollback_never_goes_to_a_snapshot_that_it_skipped() {
    let sandbox = Sandbox::new();
    let product = Product::open(&sandbox, Release::Sound);
    product.teach(0..80);
    product.guard.roll_back("ash", 1).unwrap();
    product.run_cycle(|request| request.word("fault", CORRUPTION));
    product.run_cycle(|request| request);
    assert_eq!(product.inspect_model(), Lessons::from_iter(0..25));
}

#[test]
fn a_crash_after_an_automatic_rollback_restarts_from_the_restored_snapshot() {
    let sandbox = Sandbox::new();
    let events = json!([{"day": 40, "event": "scramble"}, {"day": 43, "event": "crash"}]);
    sandbox.story("family", 44, events, json!([])).json("run story.json --out run");
    let log = sandbox.read("run/events.jsonl");
    let actions =
        log.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["acted"].clone());
    let [rollback, restart] = ["rollback", "restart"]
        .map(|name| actions.clone().find(|it| it["action"] == name).unwrap()["version"].clone());
    assert!(number(&rollback) > 0.0 && restart == rollback, "{log}");
}

#[test]
fn a_release_that_cannot_use_the_stored_model_leaves_it_for_one_that_can() {
    use Release::{LoadsUpTo, ProposesUpTo};
    for release in [LoadsUpTo(0), ProposesUpTo(0), LoadsUpTo(700), ProposesUpTo(700)] {
        let sandbox = Sandbox::new();
        let product = Product::open(&sandbox, Release::Sound);
        product.teach(0..1_000);
        let versions = product.list_versions();
        drop(product);
        for _ in 0..2 {
            let product = Product::open(&sandbox, release);
            // These lessons have no id, so an older model that serves meanwhile stays small enough to go on.
            let is_older_model_usable = matches!(release, LoadsUpTo(700) | ProposesUpTo(700));
            let cycles = 0..if is_older_model_usable { 100 } else { 3_000 };
            let decisions: Vec<Decision> = cycles.map(|_| product.run_cycle(|request| request)).collect();
            assert!(decisions.iter().all(|decision| decision.trouble.is_some()), "{release:?}");
            assert_eq!(
                decisions.last().unwrap().chosen_by == Chooser::Learner,
                is_older_model_usable,
                "{release:?}"
            );
            assert!(product.list_versions().contains(versions.last().unwrap()), "{release:?}");
        }
        assert_eq!(Product::open(&sandbox, Release::Sound).inspect_model(), Lessons::from_iter(0..1_000));
    }
}

#[test]
fn a_suspended_model_that_is_out_of_date_replaces_nothing_and_can_be_restored_by_hand() {
    let sandbox = Sandbox::new();
    Product::open(&sandbox, Release::Sound).teach(0..1_000);
    let product = Product::open(&sandbox, Release::LoadsUpTo(700));
    product.teach(2_000..2_001);
    let suspended_version = *product.list_versions().last().unwrap();
    let decisions: Vec<Decision> = (0..6_000).map(|_| product.run_cycle(|request| request)).collect();
    assert_eq!(decisions.last().unwrap().trouble, None);
    drop(product);
    let product = Product::open(&sandbox, Release::Sound);
    assert!(product.inspect_model().contains(&2_000));
    product.guard.roll_back("ash", suspended_version).unwrap();
    assert_eq!(product.inspect_model(), Lessons::from_iter(0..1_000));
}

#[test]
fn a_pinned_snapshot_serves_again_as_soon_as_a_broken_release_is_reverted() {
    let sandbox = Sandbox::new();
    let product = Product::open(&sandbox, Release::Sound);
    product.teach(0..100);
    product.guard.pin("ash", product.list_versions()[0]).unwrap();
    drop(product);
    for (release, expected) in [(Release::LoadsUpTo(0), Chooser::Rules), (Release::Sound, Chooser::Snapshot)]
    {
        let decision = Product::open(&sandbox, release).run_cycle(|request| request);
        assert_eq!((decision.chosen_by, decision.trouble.is_some()), (expected, expected == Chooser::Rules));
    }
}

#[test]
fn an_open_alert_names_a_later_crash_once() {
    let sandbox = Sandbox::new();
    let product = Product::open(&sandbox, Release::Sound);
    for fault in ["error in propose", "panic in propose", "panic in propose"] {
        product.teach(0..5);
        product.run_cycle(|request| request.word("fault", fault));
    }
    let last_update =
        product.guard.events().into_iter().rfind(|event| event.name == "learner-failure").unwrap();
    assert_eq!(["a bad request", "injected"].map(|cause| last_update.detail.matches(cause).count()), [1, 1]);
}

#[test]
fn a_release_that_breaks_the_model_as_it_learns_costs_no_earlier_lesson() {
    const RELEASE: Release = Release::ProposesUpTo(141);
    let deployments: [fn(&Sandbox) -> Product; 3] = [
        |sandbox| Product::open(sandbox, RELEASE),
        // The learner was down when the state was last saved.
        |sandbox| {
            Product::open(sandbox, Release::Outage).run_cycle(|request| request);
            Product::open(sandbox, RELEASE)
        },
        // The model cannot be loaded until some time after the opening.
        |sandbox| {
            let product = Product::open(sandbox, Release::Outage);
            product.run_cycle(|request| request);
            product.control.set_release(RELEASE);
            product
        },
    ];
    for (index, deploy) in deployments.into_iter().enumerate() {
        let sandbox = Sandbox::new();
        Product::open(&sandbox, Release::Sound).teach(0..140);
        let product = deploy(&sandbox);
        product.teach(140..400);
        assert!(product.list_versions().len() <= 8, "deployment {index}: {:?}", product.list_versions());
        drop(product);
        let lessons = Product::open(&sandbox, Release::Sound).inspect_model();
        assert!(lessons.is_superset(&(0..140).collect()), "deployment {index}");
    }
}

#[test]
fn reopening_a_pinned_home_snapshots_its_model_and_keeps_the_pinned_snapshot() {
    let sandbox = Sandbox::new();
    let product = Product::open(&sandbox, Release::Sound);
    product.teach(0..100);
    product.guard.pin("ash", *product.list_versions().last().unwrap()).unwrap();
    drop(product);
    for start in (100..140).step_by(2) {
        let decisions = Product::open(&sandbox, Release::Sound).teach(start..start + 2);
        assert!(decisions.iter().all(|decision| decision.trouble.is_none()), "at lesson {start}");
    }
    Product::open(&sandbox, Release::ProposesUpTo(141)).teach(140..400);
    let product = Product::open(&sandbox, Release::Sound);
    product.guard.unpin("ash").unwrap();
    assert!(product.inspect_model().is_superset(&(0..140).collect()));
}

#[test]
fn an_operator_cannot_put_a_broken_snapshot_in_service() {
    let sandbox = Sandbox::new();
    let product = Product::open(&sandbox, Release::Sound);
    product.teach(0..100);
    product.run_cycle(|request| request.word("fault", CORRUPTION));
    product.teach(100..102);
    let broken_version = *product.list_versions().last().unwrap();
    for order in [Guard::roll_back, Guard::pin] {
        assert!(matches!(order(&product.guard, "ash", broken_version), Err(dollhouse::Error::Learner(_))));
    }
    assert!(product.inspect_model().contains(&101));
}

#[test]
fn a_rollback_by_hand_keeps_a_stored_model_that_cannot_be_loaded() {
    let sandbox = Sandbox::new();
    Product::open(&sandbox, Release::Sound).teach(0..60);
    Product::open(&sandbox, Release::LoadsUpTo(55)).guard.roll_back("ash", 1).unwrap();
    let product = Product::open(&sandbox, Release::Sound);
    assert_eq!(product.inspect_model(), Lessons::from_iter(0..25));
    product.guard.roll_back("ash", 3).unwrap();
    assert_eq!(product.inspect_model(), Lessons::from_iter(0..60));
}

#[cfg(unix)]
#[test]
fn a_request_that_kills_a_shared_process_costs_no_home_its_lessons() {
    // Each model counts its lessons, and proposes the lamp once it has had ten.
    let script = r#"while read -r r; do
        m=${r##*\"model\":}; m=${m%\}}; eval "n=\$n$m"
        case "$r" in
        *'"op":"start"'*) eval "n$m=0"; echo '{"features": ["models"]}' ;;
        *'"op":"propose"'*fatal*) exit 1 ;;
        *'"op":"propose"'*) [ $n -ge 10 ] && echo '{"links": [{"from": "dial", "to": "lamp", "service": "Power"}]}' || echo '{"links": []}' ;;
        *'"op":"learn"'*) eval "n$m=$((n + 1))"; echo '{}' ;;
        *'"op":"save"'*) echo "{\"state\": \"$n\"}" ;;
        *'"op":"load"'*) s=${r##*\"state\":\"}; eval "n$m=${s%%\"*}"; echo '{}' ;;
        *) echo '{}' ;;
        esac
    done"#;
    let sandbox = Sandbox::new();
    let command = format!("exec:sh {}", sandbox.write("learner.sh", script).path("learner.sh").display());
    let guard = Guard::builder(command.parse().unwrap()).open().unwrap();
    guard.declare(declare_devices()).unwrap();
    let propose = |home, device| guard.propose(create_request(home, device)).unwrap();
    for home in ["ash", "birch"].repeat(10) {
        guard.feedback(&propose(home, "lamp").id, Feedback::Modify(link_to("lamp"))).unwrap();
    }
    assert_eq!(propose("ash", "fatal").chosen_by, Chooser::Rules);
    for home in ["birch", "ash"] {
        let decision = propose(home, "lamp");
        assert_eq!((decision.chosen_by, decision.assembly), (Chooser::Learner, link_to("lamp")), "{home}");
    }
}
