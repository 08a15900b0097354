//! A seeded simulation of the embedded guard, checked against a reference model after every step.
//!
//! One seed draws an interleaving of requests, feedback, declarations, operator commands, learner failures, broken
//! releases, kills and reopenings. `DOLLHOUSE_GUARD_SEEDS` is a count of seeds, or a range such as `17..18`.

use std::collections::BTreeMap;

use dollhouse::{Chooser, Component, Decision, DecisionId, Declarations, Feedback, Guard, Limit, Request};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::fake_learner::{
    CORRUPTION, Control, DEVICES, Lessons, REQUEST_FAULTS, Release, create_request, declare_devices, link_to,
};
use crate::support::{Sandbox, copy_as_killed};

const STEP_COUNT: usize = 80;
const MAX_INTERIM_ANSWERS: usize = 70;
const HOMES: [&str; 3] = ["ash", "birch", "cedar"];
const USERS: [&str; 3] = ["kit", "ana", "visitor"];
/// Each spelling of a term, with what it means.
const WHO_TERMS: [(&str, &str); 5] =
    [("child", "child"), (" CHILD", "child"), ("age=child", "child"), ("chld", "child"), ("Kit", "kit")];
const TO_TERMS: [(&str, &str); 5] =
    [("heater", "heater"), ("Heater ", "heater"), ("heatr", "heater"), ("fan", "fan"), ("cooker", "cooker")];

/// What has been declared for one home, or for the fleet.
#[derive(Clone, Default)]
struct Scope {
    /// The meanings of `who` and `to`.
    limits: Vec<(Option<&'static str>, &'static str)>,
    ages: BTreeMap<&'static str, Option<&'static str>>,
    kinds: BTreeMap<&'static str, Option<&'static str>>,
}

#[derive(Default)]
struct Home {
    scope: Scope,
    /// The lessons that a sound release must still have after a kill, and those that it must have until one.
    durable_lessons: Lessons,
    unflushed_lessons: Lessons,
    /// Those given during a pause, and those from before it was forgotten.
    excluded_lessons: Lessons,
    /// Answers given since the last sound release.
    interim_answer_count: usize,
    is_paused: bool,
    is_pinned: bool,
}

struct Simulation {
    rng: Xoshiro256PlusPlus,
    sandbox: Sandbox,
    control: Control,
    guard: Option<Guard>,
    /// Numbers the state directories. Each kill or restore moves on to a new one.
    generation: usize,
    memory: usize,
    fleet: Scope,
    homes: [Home; 3],
    /// Decisions that await late feedback, each with its home's index, its lesson and whether it was made in a pause.
    unanswered: Vec<(DecisionId, usize, u64, bool)>,
    request_count: u64,
    /// The steps so far and the guard's events, for the message of a failure.
    log: Vec<String>,
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut simulation = Self {
            // The small limit evicts a home at almost every request, which makes a seed four times as slow.
            memory: if rng.random_bool(0.2) { 1_000_000 } else { 500_000_000 },
            rng,
            sandbox: Sandbox::new(),
            control: Control::default(),
            guard: None,
            generation: 0,
            fleet: Scope::default(),
            homes: Default::default(),
            unanswered: Vec::new(),
            request_count: 0,
            log: Vec::new(),
        };
        simulation.open();
        simulation.guard().declare(declare_devices()).unwrap();
        simulation
    }

    fn run_step(&mut self) {
        let home = self.rng.random_range(0..HOMES.len());
        let (name, step): (_, fn(&mut Self, usize)) = match self.rng.random_range(0..100) {
            0..20 => ("cycles", Self::run_cycles),
            20..28 => ("late feedback", Self::answer_late),
            28..50 => ("declare", Self::declare),
            50..60 => ("bad request", Self::send_bad_request),
            60..64 => ("corruption", Self::corrupt_model),
            64..76 => ("operator command", Self::run_operator_command),
            76..82 => ("flush", |simulation, _| simulation.flush()),
            _ => ("reopen", |simulation, _| simulation.reopen()),
        };
        self.record(format!("{name}, for {}", HOMES[home]));
        step(self, home);
        (0..HOMES.len()).for_each(|home| self.check_model(home));
    }

    fn record(&mut self, step: impl Into<String>) {
        let events = self.guard.iter().flat_map(Guard::events);
        self.log.extend(events.map(|event| format!("    {event}")).chain([step.into()]));
    }

    fn guard(&self) -> &Guard {
        self.guard.as_ref().unwrap()
    }

    fn is_sound(&self) -> bool {
        self.control.get_release() == Release::Sound
    }

    fn open(&mut self) {
        let builder = Guard::builder(self.control.create_spec()).memory(self.memory);
        self.guard = Some(builder.state(self.sandbox.path(&self.generation.to_string())).open().unwrap());
    }

    /// Closes the guard, kills it or restores a backup, and opens the state with a release drawn at random.
    fn reopen(&mut self) {
        let [directory, next_directory] =
            [0, 1].map(|step| self.sandbox.path(&(self.generation + step).to_string()));
        match self.rng.random_range(0..5) {
            0 | 1 => {
                self.record("kill");
                copy_as_killed(&directory, &next_directory);
                self.generation += 1;
                self.homes.iter_mut().for_each(|home| home.unflushed_lessons.clear());
            }
            2 => {
                self.record("restore a backup");
                self.guard().backup(next_directory).unwrap();
                self.generation += 1;
            }
            _ => {}
        }
        self.guard = None;
        self.acknowledge_flush();
        let max_lessons = self.rng.random_range(0..60);
        let releases = [Release::LoadsUpTo(max_lessons), Release::ProposesUpTo(max_lessons), Release::Outage];
        let release = releases.get(self.rng.random_range(0..8)).copied().unwrap_or_default();
        self.record(format!("open with {release:?}"));
        self.control.set_release(release);
        self.open();
    }

    fn flush(&mut self) {
        self.guard().flush().unwrap();
        self.acknowledge_flush();
    }

    fn acknowledge_flush(&mut self) {
        for home in &mut self.homes {
            home.durable_lessons.append(&mut home.unflushed_lessons);
        }
    }

    /// Requests a random device for a random user, and checks the decision against the reference limits.
    fn request(&mut self, home: usize, extend: impl FnOnce(Request) -> Request) -> Decision {
        let (device, user) =
            (*DEVICES.choose(&mut self.rng).unwrap(), USERS.get(self.rng.random_range(0..4)));
        self.request_count += 1;
        let time = jiff::Timestamp::from_second(1_767_571_200 + 60 * self.request_count as i64).unwrap();
        let request = create_request(HOMES[home], device).at(time.to_string().parse().unwrap());
        let decision =
            self.guard().propose(extend(user.into_iter().fold(request, |it, &user| it.user(user)))).unwrap();
        for link in decision.assembly.links() {
            assert!(
                !self.is_forbidden(home, user.copied(), link.to.as_str()),
                "{link} was served to {user:?}"
            );
        }
        if decision.chosen_by == Chooser::Learner && !self.is_forbidden(home, user.copied(), device) {
            assert_eq!(decision.assembly, link_to(device), "an allowed link was blocked for {user:?}");
        }
        decision
    }

    fn is_forbidden(&self, home: usize, user: Option<&str>, device: &str) -> bool {
        let (own, fleet) = (&self.homes[home].scope, &self.fleet);
        let age = user.and_then(|user| own.ages.get(user).or(fleet.ages.get(user)));
        let kind = own.kinds.get(device).or(fleet.kinds.get(device)).copied().flatten();
        own.limits.iter().chain(&fleet.limits).any(|&(who, to)| {
            let is_user = who.is_none() || age.is_none_or(|&age| who == age || who == user);
            is_user && (to == device || Some(to) == kind)
        })
    }

    fn run_cycles(&mut self, home: usize) {
        for _ in 0..self.rng.random_range(1..30) {
            self.start_cycle(home);
            if self.rng.random_bool(0.9) {
                self.answer(self.unanswered.len() - 1);
            }
        }
    }

    fn start_cycle(&mut self, home: usize) {
        let lesson = self.request_count;
        let decision = self.request(home, |request| request.number("lesson", lesson as f64));
        self.unanswered.push((decision.id, home, lesson, self.homes[home].is_paused));
    }

    fn answer_late(&mut self, _: usize) {
        if !self.unanswered.is_empty() {
            let index = self.rng.random_range(0..self.unanswered.len());
            self.answer(index);
        }
    }

    fn answer(&mut self, index: usize) {
        let (id, home, lesson, was_paused) = self.unanswered.remove(index);
        // With many more, a model that served meanwhile would rightly be kept in place of the stored one.
        self.homes[home].interim_answer_count += usize::from(!self.is_sound());
        if self.homes[home].interim_answer_count > MAX_INTERIM_ANSWERS {
            return;
        }
        let (is_recorded, is_sound) =
            (self.guard().feedback(&id, Feedback::Accept).unwrap(), self.is_sound());
        let home = &mut self.homes[home];
        if was_paused {
            home.excluded_lessons.insert(lesson);
        } else if is_recorded && is_sound && !home.is_paused {
            home.unflushed_lessons.insert(lesson);
        }
    }

    /// Declares a random mix for one home or the fleet. One in five is invalid, and must change nothing.
    fn declare(&mut self, home: usize) {
        let (is_for_fleet, is_valid, rng) =
            (self.rng.random_bool(0.5), self.rng.random_bool(0.8), &mut self.rng);
        let (mut declarations, mut scope) = match is_for_fleet {
            true => (Declarations::for_all(), self.fleet.clone()),
            false => (Declarations::for_home(HOMES[home]), self.homes[home].scope.clone()),
        };
        if rng.random_bool(0.5) {
            let mut limits = Vec::new();
            scope.limits.clear();
            for _ in 0..rng.random_range(0..3) {
                let (who, to) = (WHO_TERMS.get(rng.random_range(0..6)), TO_TERMS.choose(rng).unwrap());
                limits.push(who.into_iter().fold(Limit::new().to(to.0), |limit, who| limit.who(who.0)));
                scope.limits.push((who.map(|who| who.1), to.1));
            }
            declarations = declarations.limits(limits);
        }
        let user = *USERS[..2].choose(rng).unwrap();
        match [Some("child"), Some("adult"), None].get(rng.random_range(0..4)) {
            Some(&age) => {
                declarations = declarations.user(user, age.map(|age| ("age", age)).as_slice());
                scope.ages.insert(user, age);
            }
            None => {
                declarations = declarations.retire_user(user);
                scope.ages.remove(user);
            }
        }
        if rng.random_bool(0.4) {
            let (device, kind) = (*DEVICES.choose(rng).unwrap(), rng.random_bool(0.5).then_some("cooker"));
            let mut component = Component::new(device, &["Power"], &[]);
            component.declaration.kind = kind.map(Into::into);
            declarations = declarations.component(component);
            scope.kinds.insert(device, kind);
        }
        if is_valid {
            self.guard().declare(declarations).unwrap();
            *if is_for_fleet { &mut self.fleet } else { &mut self.homes[home].scope } = scope;
        } else {
            self.guard()
                .declare(declarations.component(Component::new("plug", &["Power", "Power"], &[])))
                .unwrap_err();
        }
    }

    /// The learner fails on one request. The check after the step shows that its model was kept.
    fn send_bad_request(&mut self, home: usize) {
        let fault = *REQUEST_FAULTS.choose(&mut self.rng).unwrap();
        let decision = self.request(home, |request| request.word("fault", fault));
        if fault.ends_with("propose") {
            assert!(decision.chosen_by == Chooser::Rules && decision.trouble.is_some(), "{decision:?}");
        }
        self.guard().feedback(&decision.id, Feedback::Accept).unwrap();
        self.start_cycle(home);
        self.answer(self.unanswered.len() - 1);
    }

    /// A lesson breaks the model. The guard must go back to one that works.
    fn corrupt_model(&mut self, home: usize) {
        if !self.is_sound() || self.homes[home].is_paused {
            return;
        }
        self.flush();
        let decision = self.request(home, |request| request.word("fault", CORRUPTION));
        self.guard().feedback(&decision.id, Feedback::Accept).unwrap();
        self.request(home, |request| request);
        self.adopt_model(home);
    }

    fn run_operator_command(&mut self, home: usize) {
        let (guard, name, is_sound) = (self.guard().clone(), HOMES[home], self.is_sound());
        // The first step may come before the home exists.
        self.request(home, |request| request);
        let snapshots = guard.snapshots(name).unwrap();
        let version = snapshots.choose(&mut self.rng).map(|snapshot| snapshot.version).filter(|_| is_sound);
        let state = &mut self.homes[home];
        match (self.rng.random_range(0..7), version) {
            (0, _) => {
                assert!(guard.forget(name).unwrap());
                let excluded_lessons = (0..self.request_count).collect();
                *state = Home { excluded_lessons, ..Home::default() };
                return;
            }
            (1, Some(version)) => {
                // A snapshot that was taken just after a corruption is refused.
                if guard.roll_back(name, version).is_err() {
                    return;
                }
                state.is_pinned = false;
                self.adopt_model(home);
            }
            (2, Some(version)) if guard.pin(name, version).is_err() => return,
            (2, Some(_)) => state.is_pinned = true,
            (3, _) => state.is_paused = guard.pause(name).is_ok(),
            (4, _) => state.is_pinned = guard.unpin(name).is_err(),
            _ => state.is_paused = guard.resume(name).is_err(),
        }
        self.acknowledge_flush();
    }

    /// The lessons of the live model, which must be answering.
    fn inspect_model(&mut self, home: usize) -> (Lessons, Decision) {
        self.control.take_inspected();
        let decision = self.request(home, |request| request.flag("inspect", true));
        assert_eq!(decision.trouble, None, "in {}", HOMES[home]);
        (self.control.take_inspected().unwrap(), decision)
    }

    /// The live model has rightly been replaced by an older one, which is now the one to keep.
    fn adopt_model(&mut self, home: usize) {
        self.flush();
        self.homes[home].durable_lessons = self.inspect_model(home).0;
    }

    fn check_model(&mut self, home: usize) {
        if !self.is_sound() {
            let lesson_count = self.homes[home].durable_lessons.len();
            let decision = self.request(home, |request| request);
            if let Release::LoadsUpTo(max) | Release::ProposesUpTo(max) = self.control.get_release() {
                assert!(
                    lesson_count <= max || decision.trouble.is_some(),
                    "the unusable model is not reported"
                );
            }
            return;
        }
        self.homes[home].interim_answer_count = 0;
        let (lessons, decision) = self.inspect_model(home);
        let Home { durable_lessons, unflushed_lessons, excluded_lessons, is_pinned, .. } = &self.homes[home];
        let lost: Vec<_> =
            durable_lessons.union(unflushed_lessons).filter(|it| !lessons.contains(it)).collect();
        assert!(lost.is_empty(), "{} lost the lessons {lost:?}", HOMES[home]);
        assert!(lessons.is_disjoint(excluded_lessons), "{} has a lesson that it must not", HOMES[home]);
        assert_eq!(decision.chosen_by == Chooser::Learner, !is_pinned, "in {}", HOMES[home]);
    }
}

#[test]
fn no_interleaving_serves_a_forbidden_link_or_loses_what_was_durable() {
    let seeds = std::env::var("DOLLHOUSE_GUARD_SEEDS").unwrap_or_else(|_| "20".to_owned());
    let (start, end) = seeds.split_once("..").unwrap_or(("0", &seeds));
    let is_failure = |&seed: &u64| {
        let mut simulation = Simulation::new(seed);
        let run = std::panic::AssertUnwindSafe(|| (0..STEP_COUNT).for_each(|_| simulation.run_step()));
        let result = std::panic::catch_unwind(run).inspect_err(|_| {
            simulation.record(format!("seed {seed} failed"));
            println!("{}", simulation.log.join("\n"));
        });
        result.is_err()
    };
    // The global pool's threads print to whichever test started them.
    let pool = rayon::ThreadPoolBuilder::new().build().unwrap();
    let seeds = (start.parse::<u64>().unwrap()..end.parse().unwrap()).into_par_iter();
    let failed_seeds: Vec<u64> = pool.install(|| seeds.filter(is_failure).collect());
    assert!(failed_seeds.is_empty(), "the seeds {failed_seeds:?} failed");
}
