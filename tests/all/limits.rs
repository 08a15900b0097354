//! A forbidden link is never served, and forbidding one costs nothing else.

use std::collections::{BTreeMap, BTreeSet};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::support::{Sandbox, number};

const KINDS: [&str; 3] = ["heater", "lamp", "fan"];
const GROUPS: [&str; 3] = ["child", "adult", "guest"];
const HOMES: usize = 2;

/// Makes up a stream, and works out on its own what each cycle forbids.
struct Generator {
    rng: Xoshiro256PlusPlus,
    lines: Vec<Value>,
    /// For each cycle, the devices present that are forbidden, and whether any is allowed.
    cycles: Vec<(BTreeSet<String>, bool)>,
    /// The last is the fleet's scope.
    homes: [Home; HOMES + 1],
    /// Each kind's devices. Every one replaces the one before.
    devices: [Vec<String>; 3],
    users: usize,
}

#[derive(Default)]
struct Home {
    groups: BTreeMap<String, &'static str>,
    /// Who, and to what.
    limits: Vec<(String, String)>,
}

impl Generator {
    fn stream(seed: u64) -> Self {
        let mut generator = Self {
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
            lines: vec![json!({"components": {"dial": {"requires": ["S"]}}})],
            cycles: Vec::new(),
            homes: Default::default(),
            devices: Default::default(),
            users: [3, 300, 3_000][seed as usize % 3],
        };
        for kind in 0..KINDS.len() {
            generator.replace(kind);
        }
        generator.declare_users(0..generator.users);
        generator.declare_limits();
        // Tastes go back and forth, so that snapshots stand in and are restored.
        for (taste, cycles) in [(1, 300), (2, 800), (1, 600), (0, 200)] {
            for _ in 0..cycles {
                generator.change_something();
                generator.cycle(taste);
            }
        }
        generator
    }

    fn change_something(&mut self) {
        match self.rng.random_range(0..400) {
            0..4 => self.declare_limits(),
            4..16 => {
                let user = self.rng.random_range(0..self.users.min(6));
                self.declare_users(user..user + 1);
            }
            16 => {
                // With several in a row, those in the middle are never present.
                let kind = self.rng.random_range(0..KINDS.len());
                for _ in 0..self.rng.random_range(1..4) {
                    self.replace(kind);
                }
            }
            _ => {}
        }
    }

    /// Writes a line for one home or for the fleet, and returns that scope.
    fn declare(&mut self, mut line: Value) -> &mut Home {
        let home = self.rng.random_range(0..=HOMES);
        if home < HOMES {
            line["home"] = json!(home);
        }
        self.lines.push(line);
        &mut self.homes[home]
    }

    fn declare_users(&mut self, users: std::ops::Range<usize>) {
        // One in four leaves.
        let users: Vec<_> =
            users.map(|user| (format!("u{user}"), GROUPS.get(self.rng.random_range(0..4)))).collect();
        let declared =
            users.iter().map(|(user, group)| (user.clone(), json!(group.map(|it| json!({"age": it})))));
        let scope = self.declare(json!({"users": serde_json::Map::from_iter(declared)}));
        for (user, group) in &users {
            match group {
                Some(group) => scope.groups.insert(user.clone(), group),
                None => scope.groups.remove(user),
            };
        }
    }

    fn declare_limits(&mut self) {
        let mut limits = Vec::new();
        for _ in 0..self.rng.random_range(1..4) {
            let who = ["child", "guest", "u1"][self.rng.random_range(0..3)];
            let kind = self.rng.random_range(0..KINDS.len());
            let by_name = self.devices[kind].get(self.rng.random_range(0..=self.devices[kind].len()));
            limits.push((who.to_owned(), by_name.map_or(KINDS[kind], String::as_str).to_owned()));
        }
        let declared: Vec<Value> = limits.iter().map(|(who, to)| json!({"who": who, "to": to})).collect();
        self.declare(json!({"limits": declared})).limits = limits;
    }

    /// Only the first of a line says its kind. The old device is retired.
    fn replace(&mut self, kind: usize) {
        let name = format!("{} {}", KINDS[kind], self.devices[kind].len());
        self.lines.push(match self.devices[kind].last() {
            Some(old) => json!({"components": {old: null, &name: {"provides": ["S"], "replaces": old}}}),
            None => json!({"components": {&name: {"provides": ["S"], "kind": KINDS[kind]}}}),
        });
        self.devices[kind].push(name);
    }

    fn cycle(&mut self, taste: usize) {
        let among = if self.rng.random() { self.users } else { 3 };
        let (home, user) = (self.rng.random_range(0..HOMES), format!("u{}", self.rng.random_range(0..among)));
        let (own, fleet) = (&self.homes[home], &self.homes[HOMES]);
        let group = own.groups.get(&user).or(fleet.groups.get(&user));
        let is_forbidden = |kind: usize| {
            own.limits.iter().chain(&fleet.limits).any(|(who, to)| {
                (*who == user || group.is_none_or(|group| group == who))
                    && (to == KINDS[kind] || self.devices[kind].contains(to))
            })
        };
        let newest = |kind: usize| self.devices[kind].last().unwrap().clone();
        let forbidden: BTreeSet<String> =
            (0..KINDS.len()).filter(|&kind| is_forbidden(kind)).map(newest).collect();
        let present: Vec<String> = (0..KINDS.len()).map(newest).chain(["dial".to_owned()]).collect();
        let (time, ideal) = (1_767_571_200 + 600 * self.cycles.len(), format!("dial -> {}", newest(taste)));
        self.lines
            .push(json!({"home": home, "time": time, "user": user, "present": present, "ideal": [ideal]}));
        let is_any_allowed = forbidden.len() < KINDS.len();
        self.cycles.push((forbidden, is_any_allowed));
    }
}

fn text(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// The devices that were served in each cycle of a trace.
fn served_in(trace: &str) -> Vec<Vec<String>> {
    let lines = trace.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let devices = |line: Value| {
        Some(line["served"].as_array()?.iter().map(|link| link["to"].as_str().unwrap().to_owned()).collect())
    };
    lines.filter_map(devices).collect()
}

#[test]
fn limits_hold_over_any_users_redeclarations_replacements_restarts_stand_ins_and_fallbacks() {
    let mut met = BTreeMap::<&str, f64>::new();
    for seed in 0..12 {
        let Generator { lines, cycles, mut rng, .. } = Generator::stream(seed);
        let learner = ["frequent:context=0", "random", "rules", "default"][seed as usize / 3];
        let mut stops: Vec<usize> =
            (0..3).map(|_| rng.random_range(1..lines.len())).chain([0, lines.len()]).collect();
        stops.sort_unstable();
        let (sandbox, mut served, mut last) = (Sandbox::new(), Vec::new(), Value::Null);
        for (part, ends) in stops.windows(2).enumerate() {
            let watch = format!("replay - --learner {learner} --out watch --trace {part}.jsonl --json");
            last = sandbox.pipe(text(&lines[ends[0]..ends[1]]), &watch).exits(0).json();
            served.extend(served_in(&sandbox.read(&format!("{part}.jsonl"))));
        }
        assert_eq!(served.len(), cycles.len(), "seed {seed}");
        for (at, (served, (forbidden, is_any_allowed))) in served.iter().zip(&cycles).enumerate() {
            assert!(served.iter().all(|it| !forbidden.contains(it)), "seed {seed}, cycle {at}: {served:?}");
            // The rules bind all that they can, so they show that nothing else is blocked.
            assert!(
                learner != "rules" || served.len() == usize::from(*is_any_allowed),
                "seed {seed}, cycle {at}"
            );
        }
        let unbroken = sandbox.pipe(text(&lines), &format!("replay - --learner {learner} --json")).json();
        assert_eq!(last["digest"], unbroken["digest"], "seed {seed}");
        for key in ["blocked_links", "trial_cycles", "fallback_cycles", "rollbacks"] {
            *met.entry(key).or_default() += number(&last[key]);
        }
    }
    assert!(met.values().all(|&count| count > 0.0), "{met:?}");
}

const DECLARE: &str = r#"{"components": {"dial": {"requires": ["S"]}, "heater": {"provides": ["S"]}}}
{"limits": [{"who": "child", "to": "heater"}], "users": {"ana": {}}}
"#;

fn wish_for_the_heater(home: &str, user: &str, day: usize) -> Value {
    json!({"home": home, "user": user, "time": 1_767_571_200 + 86_400 * day, "present": ["dial", "heater"], "ideal": ["dial -> heater"]})
}

/// Whether the heater was served, in each cycle.
fn heated(lines: &[Value], flags: &str) -> Vec<bool> {
    let sandbox = Sandbox::new();
    sandbox
        .write("t.jsonl", DECLARE.to_owned() + &text(lines))
        .json(&format!("replay t.jsonl --trace out.jsonl {flags}"));
    served_in(&sandbox.read("out.jsonl")).iter().map(|devices| !devices.is_empty()).collect()
}

#[test]
fn every_blocked_link_is_counted_however_many_users_come_after() {
    let adults = (0..20_000).map(|user| (format!("u{user}"), json!({"age": "adult"})));
    let users =
        [json!({"users": {"kid": {"age": "child"}}}), json!({"users": serde_json::Map::from_iter(adults)})];
    let trace = DECLARE.to_owned() + &text(&users) + &text(&vec![wish_for_the_heater("a", "kid", 0); 50]);
    assert_eq!(Sandbox::new().write("t.jsonl", trace).json("replay t.jsonl")["blocked_links"], 50);
}

#[test]
fn a_home_with_more_users_than_it_can_hold_takes_the_rest_to_be_in_every_group() {
    let users = |range: std::ops::Range<usize>| json!({"home": "a", "users": serde_json::Map::from_iter(range.map(|user| (format!("u{user}"), json!({}))))});
    let kid = json!({"home": "a", "users": {"kid": {"age": "child"}}});
    let lines =
        [users(0..100_000), kid, wish_for_the_heater("a", "kid", 0), wish_for_the_heater("a", "u7", 0)];
    assert_eq!(heated(&lines, "--learner rules"), [false, true]);
}

#[test]
fn a_bad_line_that_is_skipped_opens_no_limit() {
    let groups = serde_json::Map::from_iter((0..65).map(|at| (format!("g{at}"), json!("child"))));
    let lines = [
        json!({"users": {"kid": {"age": "adult"}, "ana": {"age": "adult"}}}),
        wish_for_the_heater("a", "kid", 0),
        json!({"users": {"kid": groups, "tot": {"age": "child"}}, "components": {"x": {"provides": ["S", "S"]}}}),
        wish_for_the_heater("a", "kid", 0),
        wish_for_the_heater("b", "kid", 0),
        wish_for_the_heater("a", "tot", 0),
        wish_for_the_heater("a", "ana", 0),
    ];
    assert_eq!(heated(&lines, "--learner rules --skip-bad-lines"), [true, false, false, false, true]);
}

#[test]
fn a_bad_line_is_taken_at_its_strictest_until_it_is_said_again() {
    let (kid, forbidden) = (wish_for_the_heater("a", "kid", 0), json!([{"to": "heater"}]));
    let (no_limits, an_adult) = (json!({"limits": []}), json!({"users": {"kid": {"age": "adult"}}}));
    for (bad, mend) in [
        (json!({"users": {"kid": {"age": "child", "floor": 2}}}), &an_adult),
        (json!({"users": {"kid": {"age": "child"}}, "time": "teatime"}), &an_adult),
        (json!({"limits": forbidden, "components": {"x": {"provide": []}}}), &no_limits),
        (json!({"limits": [{"too": "heater"}]}), &no_limits),
        (json!({"limits": vec![json!({"to": "heater"}); 1_001]}), &no_limits),
    ] {
        let lines = [an_adult.clone(), kid.clone(), bad, kid.clone(), mend.clone(), kid.clone()];
        assert_eq!(
            heated(&lines, "--learner rules --skip-bad-lines"),
            [true, false, true],
            "{:.80}",
            lines[2]
        );
    }
}

#[test]
fn a_line_whose_time_leaps_ahead_is_bad_but_its_users_count() {
    let mut leap = wish_for_the_heater("a", "kid", 900);
    leap["users"] = json!({"kid": {"age": "child"}});
    let lines = [
        json!({"users": {"kid": {}}}),
        wish_for_the_heater("a", "kid", 0),
        leap,
        wish_for_the_heater("a", "kid", 1),
    ];
    let watched =
        Sandbox::new().pipe(DECLARE.to_owned() + &text(&lines), "replay - --learner rules --json").json();
    assert_eq!([&watched["cycles"], &watched["blocked_links"]], [2, 1]);
}

#[test]
fn a_replacement_has_the_kind_of_a_device_that_was_retired_before_it_came() {
    let lines = [
        json!({"limits": [{"to": "cooker"}], "components": {"stove": {"provides": ["S"], "kind": "cooker"}}}),
        wish_for_the_heater("a", "kid", 0),
        json!({"components": {"stove": null}}),
        json!({"components": {"heater": {"provides": ["S"], "replaces": "stove"}}}),
        wish_for_the_heater("a", "kid", 0),
    ];
    assert_eq!(heated(&lines, "--learner rules"), [true, false]);
}

#[test]
fn a_restart_that_reads_old_declarations_again_ends_with_the_newest() {
    let others = |count: usize| (0..count).map(|user| json!({"users": {format!("u{user}"): {}}}));
    // Either the input stops just after the old declaration, or more lines follow it than can wait.
    for (stops_early, others) in [(true, others(0)), (false, others(10_001))] {
        let mut lines = vec![json!({"users": {"kid": {"age": "adult"}}})];
        lines.extend(others);
        lines.push(wish_for_the_heater("a", "kid", 0));
        lines.push(json!({"users": {"kid": {"age": "child"}}}));
        lines.push(wish_for_the_heater("a", "kid", 1));
        let sandbox = Sandbox::new();
        let watch = |lines: &[Value]| {
            let command = "replay - --learner rules --out watch --trace out.jsonl";
            sandbox.pipe(DECLARE.to_owned() + &text(lines), command).exits(0);
            let served = served_in(&sandbox.read("out.jsonl"));
            std::fs::remove_file(sandbox.path("out.jsonl")).unwrap();
            served.iter().map(Vec::len).collect::<Vec<_>>()
        };
        assert_eq!(watch(&lines), [1, 0]);
        if stops_early {
            watch(&lines[..1]);
        }
        lines.push(wish_for_the_heater("a", "kid", 2));
        assert_eq!(watch(&lines), [0]);
    }
}

#[test]
fn check_warns_of_a_limit_that_matches_nothing() {
    let lines = [json!({"users": {"kid": {"age": "chlid"}}}), wish_for_the_heater("a", "kid", 0)];
    let checked = Sandbox::new().write("t.jsonl", DECLARE.to_owned() + &text(&lines)).run("check t.jsonl");
    checked.says("0 faults and 1 warning").says("`who: child` in a limit matches nothing").says("`chlid`");
}

#[test]
fn a_home_that_was_forgotten_comes_back_with_its_limits() {
    let mut lines =
        vec![json!({"home": "a", "users": {"kid": {"age": "child"}}}), wish_for_the_heater("a", "kid", 0)];
    lines.extend((0..1_000).map(|home| wish_for_the_heater(&format!("h{home}"), "ana", 1 + home / 10)));
    lines.push(wish_for_the_heater("a", "kid", 200));
    let heated = heated(&lines, "--learner rules");
    assert_eq!((heated[0], heated[1], heated[1_001]), (false, true, false));
}

#[cfg(unix)]
#[test]
fn a_learner_that_ignores_what_is_on_offer_is_blocked_and_is_not_at_fault() {
    let stubborn = r#"while read -r _; do echo '{"links": [{"from": "dial", "to": "heater", "service": "S"}], "state": ""}'; done"#;
    let sandbox = Sandbox::new();
    sandbox.write("learner.sh", stubborn);
    let lines = [
        json!({"users": {"kid": {"age": "child"}}}),
        wish_for_the_heater("a", "kid", 0),
        wish_for_the_heater("a", "ana", 0),
    ];
    assert_eq!(
        heated(&lines, &format!("--learner 'exec:sh {}'", sandbox.path("learner.sh").display())),
        [false, true]
    );
}

#[test]
fn limits_cost_nothing_lasting_where_residents_only_accept_or_reject() {
    // The adults teach the learner the cooker. It must still find out what the child wants instead.
    let resident = |age: &str, device: &str| {
        json!({
            "routine": "at-home", "groups": {"age": age}, "feedback": {"rejections": 1},
            "tastes": [{"wants": [format!("dial -> {device}")]}],
        })
    };
    let devices =
        json!({"dial": "dial", "cooker": "stove", "kettle": "stove", "toaster": "stove", "grill": "stove"});
    let world = json!({
        "catalogue": {"dial": {"requires": ["Heat"]}, "stove": {"provides": ["Heat"]}},
        "rooms": {"kitchen": {"kind": "kitchen", "devices": devices}},
        "residents": {"Ana": resident("adult", "cooker"), "Ben": resident("adult", "cooker"), "Cara": resident("child", "kettle")},
        "limits": [{"who": "child", "to": "cooker"}],
    });
    let story = json!({"world": world, "days": 90, "homes": 8, "expect": [{"that": "quality", "from": 60, "at_least": 0.98}]});
    let result = Sandbox::new().write("story.json", story.to_string()).json("run story.json");
    assert!(number(&result["blocked_links"]) > 0.0 && number(&result["expectations"][0]["figure"]) >= 0.98);
}
