//! How limits are matched to users and devices, and the alerts that say when they are not.

use dollhouse::{Chooser, Component, Declarations, EventKind, Feedback, Guard, Limit, Request};
use serde_json::{Value, json};

use crate::fake_learner::{DEVICES, declare_devices, link_to};
use crate::support::Sandbox;

fn to_text(lines: &[Value]) -> String {
    let stove = json!({"provides": ["Heat"], "kind": "Küche"});
    let components = json!({"components": {"dial": {"requires": ["Heat"]}, "stove": stove}});
    [components].iter().chain(lines).map(|line| format!("{line}\n")).collect()
}

fn create_cycle(home: &str, user: Option<&str>) -> Value {
    json!({"home": home, "user": user, "present": ["dial", "stove"]})
}

/// Replays `lines` with the fixed rules, and returns the number of blocked links and the kinds of the alerts.
fn replay(lines: &[Value]) -> (u64, Vec<String>) {
    let sandbox = Sandbox::new();
    let result = sandbox.write("t.jsonl", to_text(lines)).json("replay t.jsonl --learner rules --out run");
    (result["blocked_links"].as_u64().unwrap(), list_alerts(&sandbox, "alert-opened"))
}

fn list_alerts(sandbox: &Sandbox, change: &str) -> Vec<String> {
    let log = sandbox.read("run/events.jsonl");
    let events = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    events.filter_map(|event| event[change]["kind"].as_str().map(str::to_owned)).collect()
}

#[test]
fn any_spelling_of_a_term_is_enforced_and_only_a_near_miss_alerts() {
    let users = json!({"noor": {"age": "teen"}, "ida": {"age": "adult"}});
    for (limit, expected_alert_count) in [
        (json!({"who": "TEEN ", "to": " Stove"}), 0),
        (json!({"who": "age=teen", "to": "Ku\u{308}che"}), 0),
        (json!({"who": "Noor", "from": "DIAL", "service": "heat"}), 0),
        (json!({"who": "teens", "to": "stove"}), 1),
        (json!({"who": "age=taen", "to": "stoev", "service": "Heta"}), 3),
    ] {
        let cycles = [Some("noor"), Some("ida"), Some("ida")].map(|user| create_cycle("a", user));
        let lines = [&[json!({"users": users, "limits": [limit]})][..], &cycles].concat();
        assert_eq!(replay(&lines), (1, vec!["unmatched-limit".to_owned(); expected_alert_count]), "{limit}");
    }
}

#[test]
fn a_term_that_names_a_declared_but_absent_device_is_no_near_miss() {
    let declarations = json!({"components": {"stave": {"provides": ["Heat"]}}, "limits": [{"to": "stave"}]});
    let sandbox = Sandbox::new();
    sandbox.write("t.jsonl", to_text(&[declarations, create_cycle("a", None)]));
    // The trace that it writes must mean the same.
    for command in ["replay t.jsonl --trace copy.jsonl", "replay copy.jsonl"] {
        let result = sandbox.json(&format!("{command} --learner rules"));
        assert_eq!([&result["blocked_links"], &result["forbidden_links"]], [0, 0], "{command}");
        assert_eq!(result["events"], json!([]), "{command}");
    }
}

#[test]
fn a_term_of_the_fleet_alerts_once_and_only_while_no_home_has_what_it_names() {
    let declare_child = json!({"home": "z", "users": {"noor": {"age": "teen"}}});
    let limits = json!({"limits": [{"who": "teen", "to": "stove"}]});
    let cycles: Vec<Value> = ["a", "b", "c"].iter().map(|home| create_cycle(home, None)).collect();
    assert_eq!(replay(&[&[declare_child.clone(), limits.clone()][..], &cycles].concat()), (3, Vec::new()));

    let sandbox = Sandbox::new();
    sandbox.write("t.jsonl", to_text(&[&[limits][..], &cycles, &[declare_child], &cycles].concat()));
    sandbox.json("replay t.jsonl --learner rules --out run");
    for change in ["alert-opened", "alert-resolved"] {
        assert_eq!(list_alerts(&sandbox, change), ["unmatched-limit"]);
    }
}

#[test]
fn each_list_replaces_only_itself_and_a_homes_own_user_wins() {
    let lines = [
        json!({"home": "a", "users": {"noor": {"age": "teen"}}, "limits": [{"who": "teen", "to": "stove"}]}),
        json!({"limits": [], "users": {"noor": {"age": "adult"}}}),
        create_cycle("a", Some("noor")),
        create_cycle("b", Some("noor")),
    ];
    assert_eq!(replay(&lines), (1, Vec::new()));
    let lines =
        [json!({"limits": [{"to": "stove"}]}), json!({"home": "a", "limits": []}), create_cycle("a", None)];
    assert_eq!(replay(&lines), (1, Vec::new()));
}

#[test]
fn a_declaration_that_lifts_a_limit_raises_an_alert_in_whichever_scope_each_is() {
    let with_home = |mut line: Value, home: Option<&str>| {
        line["home"] = json!(home);
        line
    };
    for change in [json!({"users": {"noor": {}}}), json!({"components": {"stove": {"provides": ["Heat"]}}})] {
        for (limit_home, change_home) in
            [(None, None), (None, Some("a")), (Some("a"), None), (Some("a"), Some("a"))]
        {
            let lines = [
                json!({"users": {"noor": {"age": "teen"}, "bo": {"age": "teen"}}}),
                json!({"components": {"oven": {"provides": ["Heat"], "kind": "Küche"}}}),
                with_home(json!({"limits": [{"who": "teen", "to": "Küche"}]}), limit_home),
                create_cycle("a", Some("noor")),
                with_home(change.clone(), change_home),
                create_cycle("a", Some("noor")),
            ];
            assert_eq!(
                replay(&lines),
                (1, vec!["limit-lifted".to_owned()]),
                "{change} {limit_home:?} {change_home:?}"
            );
        }
    }
}

#[test]
fn a_guard_reports_a_lifted_limit_as_soon_as_it_is_declared() {
    let guard = Guard::builder("rules".parse().unwrap()).open().unwrap();
    let limits = [Limit::new().who("teen").to("heater"), Limit::new().to("fan")];
    guard.declare(declare_devices().user("noor", &[("age", "teen")]).limits(limits)).unwrap();
    guard.declare(Declarations::for_all().user("noor", &[("floor", "2")])).unwrap();
    let events = guard.events();
    assert_eq!(
        Vec::from_iter(events.iter().map(|it| (it.kind, it.name))),
        [(EventKind::AlertOpened, "limit-lifted")]
    );
    assert!(
        events[0].detail.contains("limit {who: teen, to: heater} no longer applies to `noor`"),
        "{events:?}"
    );
}

#[test]
fn a_forbidden_link_that_was_served_is_critical_in_every_mode_and_fails_check() {
    let mut cycle = create_cycle("a", None);
    cycle["served"] = json!(["dial -> stove"]);
    let sandbox = Sandbox::new();
    sandbox.write("t.jsonl", to_text(&[json!({"limits": [{"to": "stove"}]}), cycle.clone(), cycle]));
    for flags in ["--learner recorded", "--guard on", "--guard watch", "--guard off"] {
        let result = sandbox.json(&format!("replay t.jsonl {flags}"));
        let alert = &result["events"][0]["alert-opened"];
        assert_eq!([&alert["kind"], &alert["severity"]], ["forbidden-link", "critical"], "{flags}: {result}");
        assert_eq!(result["forbidden_links"], 2, "{flags}");
    }
    sandbox.run("check t.jsonl").exits(1).says("against the limit {to: stove}");
    assert!(
        crate::metrics::scrape(&sandbox, "replay t.jsonl").contains("\ndollhouse_forbidden_links_total 2\n")
    );
}

#[test]
fn a_bad_line_lifts_no_limit() {
    let bad_component = json!({"x": {"provides": ["Heat", "Heat"]}});
    for lifting in
        [json!({"limits": []}), json!({"limits": [{"to": "dial"}]}), json!({"users": {"noor": {}}})]
    {
        let mut bad_line = lifting.clone();
        bad_line["components"] = bad_component.clone();
        let declarations =
            json!({"users": {"noor": {"age": "teen"}}, "limits": [{"who": "teen", "to": "stove"}]});
        let text = to_text(&[declarations, bad_line, create_cycle("a", Some("noor"))]);
        assert_eq!(
            Sandbox::new().pipe(text, "replay - --learner rules --json").json()["blocked_links"],
            1,
            "{lifting}"
        );
    }
}

#[test]
fn a_limit_that_is_the_only_line_of_a_restarted_stream_counts() {
    let limit = "{\"limits\": [{\"to\": \"stove\"}]}\n";
    let create_timed_cycle =
        |hour| format!("{}\n", json!({"time": 1_767_571_200 + 3_600 * hour, "present": ["dial", "stove"]}));
    let first_part = format!(
        "{limit}{}{}{{\"limits\": []}}\n{}",
        to_text(&[]),
        create_timed_cycle(0),
        create_timed_cycle(1)
    );
    let parts = [first_part, limit.to_owned(), create_timed_cycle(2)];
    let (sandbox, command) = (Sandbox::new(), "replay - --learner rules --json");
    let restarted =
        parts.each_ref().map(|part| sandbox.pipe(part, &format!("{command} --out watch")).exits(0).json());
    let unbroken = sandbox.pipe(parts.concat(), command).json();
    assert_eq!([&restarted[2]["blocked_links"], &restarted[2]["digest"]], [&json!(2), &unbroken["digest"]]);
}

#[test]
fn neither_the_rules_nor_a_snapshot_wins_by_a_link_that_a_resident_wants_and_may_not_have() {
    for forbidden_from in [0, 600] {
        let guard = Guard::builder("frequent".parse().unwrap()).open().unwrap();
        guard.declare(declare_devices().user("noor", &[("age", "teen")]).user("ida", &[])).unwrap();
        for index in 0..2_000 {
            if index == forbidden_from {
                guard
                    .declare(Declarations::for_all().limits([Limit::new().who("teen").to(DEVICES[0])]))
                    .unwrap();
            }
            let (user, device) = [("noor", DEVICES[0]), ("ida", DEVICES[1])][index % 2];
            let decision = guard.propose(Request::new(["dial", device]).user(user)).unwrap();
            assert_eq!(decision.chosen_by, Chooser::Learner, "cycle {index}");
            let is_right = decision.assembly == link_to(device);
            guard
                .feedback(
                    &decision.id,
                    if is_right { Feedback::Accept } else { Feedback::Modify(link_to(device)) },
                )
                .unwrap();
        }
        assert!(guard.events().iter().all(|event| event.severity < dollhouse::Severity::Critical));
    }
}

#[test]
fn a_world_takes_any_spelling_of_a_term_and_refuses_a_typo() {
    let sandbox = Sandbox::new();
    let run = |world: Value| {
        sandbox.write("w.json", world.to_string()).run("run w.json --days 5 --learner rules --json")
    };
    let create_world = |who: &str, to: &str| json!({"population": {}, "limits": [{"who": who, "to": to}]});
    let results = [("adult", "lamp"), ("Age = ADULT", " Lamp")]
        .map(|(who, to)| run(create_world(who, to)).exits(0).json());
    assert!(results[0]["blocked_links"].as_u64() > Some(0));
    assert_eq!(results[0]["digest"], results[1]["digest"]);
    run(create_world("adlut", "lamp")).exits(2).says("did you mean `adult`");
}

#[test]
fn a_refused_declaration_changes_nothing() {
    let guard = Guard::builder("rules".parse().unwrap()).open().unwrap();
    guard.declare(declare_devices().limits([Limit::new().to("heater")])).unwrap();
    let invalid =
        Declarations::for_home("new").limits([]).component(Component::new("plug", &["Power", "Power"], &[]));
    guard.declare(invalid).unwrap_err();
    assert!(guard.snapshots("new").is_err(), "the home was created");
    guard
        .declare(Declarations::for_all().limits([]).component(Component::new("plug", &["A", "A"], &[])))
        .unwrap_err();
    assert!(guard.propose(Request::new(["dial", "heater"])).unwrap().assembly.links().is_empty());
}

#[test]
fn a_replacement_inherits_the_kind_of_a_device_that_it_names_in_any_spelling() {
    let oven = json!({"provides": ["Heat"], "kind": "hot"});
    let heir = json!({"provides": ["Heat"], "replaces": "OVEN "});
    for declarations in [
        vec![json!({"oven": oven, "stove": heir})],
        vec![json!({"oven": oven}), json!({"stove": heir})],
        vec![json!({"oven": oven}), json!({"oven": null}), json!({"stove": heir})],
    ] {
        let declarations = declarations.iter().map(|components| json!({"components": components}));
        let rest = [json!({"limits": [{"to": "hot"}]}), create_cycle("ash", None)];
        assert_eq!(replay(&Vec::from_iter(declarations.chain(rest))), (1, vec![]));
    }
}

#[test]
fn a_device_that_is_retired_and_declared_again_without_its_kind_raises_an_alert() {
    let (_, alerts) = replay(&[
        json!({"limits": [{"to": "Küche"}]}),
        json!({"components": {"stove": null}}),
        json!({"components": {"stove": {"provides": ["Heat"]}}}),
        create_cycle("ash", None),
    ]);
    assert!(alerts.contains(&"limit-lifted".to_owned()), "{alerts:?}");
}
