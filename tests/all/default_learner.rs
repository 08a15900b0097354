//! What the default learner can pick up, and from what kinds of feedback.

use dollhouse::{
    Assembly, Component, Feedback, Learner, LearnerSpec, Lesson, Link, Proposal, Scene, Situation, Time,
    Value,
};

use crate::support::{Sandbox, number, share};

pub fn start(spec: &str, seed: u64) -> Box<dyn Learner> {
    spec.parse::<LearnerSpec>().unwrap().start(seed).unwrap()
}

/// Returns whether the proposal was right.
pub fn teach(learner: &mut dyn Learner, situation: &Situation, ideal: &Assembly) -> bool {
    let proposal = learner.propose(situation, 0).unwrap().assembly;
    situation.scene.validate(&proposal).unwrap();
    let is_right = proposal == *ideal;
    let feedback = if is_right { Feedback::Accept } else { Feedback::Modify(ideal.clone()) };
    learner.learn(&Lesson::new(situation.clone(), proposal, feedback), 0).unwrap();
    is_right
}

pub fn room(controls: usize, devices: std::ops::Range<usize>) -> Situation {
    let controls = (0..controls).map(|n| Component::new(&format!("control {n}"), &[], &["Level"]));
    let devices = devices.map(|n| Component::new(&format!("device {n}"), &["Level"], &[]));
    Situation::new(Scene::new(controls.chain(devices)))
}

pub fn links(pairs: impl IntoIterator<Item = (usize, usize)>) -> Assembly {
    let link = |(from, to)| Link {
        from: format!("control {from}").as_str().into(),
        to: format!("device {to}").as_str().into(),
        service: "Level".into(),
    };
    pairs.into_iter().map(link).collect()
}

/// The paper's prose leaves open who else was present in each of its four lessons.
#[test]
fn the_default_solves_all_144_readings_of_the_second_use_case() {
    let component = |name: &&str| match *name {
        "K" | "VK" => Component::new(name, &[], &["Text"]),
        "T" => Component::new(name, &["Text"], &["Audio"]),
        _ => Component::new(name, &["Audio"], &[]),
    };
    let situation =
        |names: &[&str], more: &[&str]| Situation::new(Scene::new(names.iter().chain(more).map(component)));
    let chain = |[from, via, to]: [&str; 3]| {
        let link = |from: &str, to: &str, service: &str| Link {
            from: from.into(),
            to: to.into(),
            service: service.into(),
        };
        Assembly::from_iter([link(from, via, "Text"), link(via, to, "Audio")])
    };
    let (room, phone) = (["K", "T", "S"], ["VK", "T", "PS"]);
    let (outer, inner): ([&[&str]; 3], [&[&str]; 4]) =
        ([&[], &["PS"], &["VK"]], [&[], &["K"], &["S"], &["K", "S"]]);
    for reading in 0..144 {
        let lessons = [
            (room, outer[reading % 3]),
            (phone, inner[reading / 3 % 4]),
            (phone, inner[reading / 12 % 4]),
            (room, outer[reading / 48]),
        ];
        for seed in 0..5 {
            let mut learner = start("default", seed);
            lessons
                .iter()
                .for_each(|(used, more)| _ = teach(learner.as_mut(), &situation(used, more), &chain(*used)));
            assert_eq!(
                learner.propose(&situation(&room, &["PS"]), 0).unwrap().assembly,
                chain(room),
                "{lessons:?}"
            );
        }
    }
}

#[test]
fn the_default_learns_a_situation_of_200_components() {
    let (mut learner, here) = (start("default", 0), room(100, 0..100));
    let ideal = links((0..100).map(|n| (n, (7 * n + 3) % 100)));
    assert!((0..6).any(|_| teach(learner.as_mut(), &here, &ideal)));
}

#[test]
fn the_default_finds_the_one_field_of_twenty_that_matters() {
    let (mut learner, mut here) = (start("default", 0), room(1, 0..3));
    let value =
        |cycle: u64, field: u64| xxhash_rust::xxh3::xxh3_64(&(cycle * 20 + field).to_le_bytes()) as usize % 3;
    let cycle = |cycle: &u64| {
        here.context = (0..20)
            .map(|field| {
                (format!("field {field}").as_str().into(), Value::Number(value(*cycle, field) as f64))
            })
            .collect();
        teach(learner.as_mut(), &here, &links([(0, value(*cycle, 13))]))
    };
    assert!((0..3_000).filter(cycle).filter(|&cycle| cycle >= 2_800).count() >= 195);
}

#[test]
fn the_default_stays_within_its_memory_budget_and_keeps_what_is_in_use() {
    let (mut learner, daily) = (start("default:memory_kb=32", 0), room(1, 0..3));
    for cycle in 0..6_000 {
        let mut passing = Situation::new(Scene::new([
            Component::new(&format!("control {}", cycle + 1), &[], &["Level"]),
            Component::new("device 0", &["Level"], &[]),
        ]));
        passing.user = Some(format!("guest {cycle}").as_str().into());
        teach(learner.as_mut(), &passing, &Assembly::default());
        assert!(teach(learner.as_mut(), &daily, &links([(0, 2)])) || cycle == 0);
        assert!(cycle % 500 != 0 || learner.save().unwrap().len() < 64 << 10);
    }
}

#[test]
fn a_settled_default_allocates_nothing() {
    let (mut learner, rooms) = (start("default", 0), [room(3, 0..5), room(2, 5..9)]);
    let ideals = [links([(0, 1), (2, 4)]), links([(0, 5), (1, 7)])];
    let mut live = |cycles| {
        (0..cycles)
            .for_each(|cycle: usize| _ = teach(learner.as_mut(), &rooms[cycle % 2], &ideals[cycle % 2]))
    };
    live(100);
    assert_eq!(allocation_counter::measure(|| live(2_000)).count_total, 0);
}

#[test]
fn nor_does_one_that_is_exploring() {
    let (mut learner, here) = (start("default", 0), room(2, 0..4));
    // Returns whether the proposal was drawn from several. The resident is never content for long.
    let mut live = |cycle: u64| {
        let proposal = learner.propose(&here, cycle).unwrap();
        let feedback = if cycle.is_multiple_of(3) { Feedback::Accept } else { Feedback::Reject };
        learner.learn(&Lesson::new(here.clone(), proposal.assembly, feedback), 0).unwrap();
        proposal.probability < Some(1.0)
    };
    let explored = (0..2_000).filter(|&cycle| live(cycle)).count();
    let counted = allocation_counter::measure(|| (2_000..3_000).for_each(|cycle| _ = live(cycle)));
    assert!(explored > 1_000 && counted.count_total < 10, "{explored} explored, {counted:?}");
}

#[test]
fn the_defaults_confidence_is_calibrated_and_it_beats_every_baseline() {
    let run = |learner: &str| {
        Sandbox::new().json(&format!("run @/worlds/shared.json --days 60 --guard off --learner {learner}"))
    };
    let own = run("default");
    assert!(number(&own["by_feedback"]["calibration_error"]) < 0.03);
    for baseline in ["frequent", "last-used", "home-assistant", "oce", "rules", "random"] {
        assert!(
            number(&run(baseline)["quality"]["jaccard"]) + 0.02 < number(&own["quality"]["jaccard"]),
            "{baseline}"
        );
    }
}

/// A number from 0 to 1 that depends on nothing else.
fn luck(cycle: usize, salt: u64) -> f64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(&cycle.to_le_bytes(), salt) as f64 / u64::MAX as f64
}

/// So many seconds after a Monday's midnight.
fn after(seconds: usize) -> Option<Time> {
    let monday: jiff::Timestamp = "2026-01-05T00:00:00Z".parse().unwrap();
    Some((monday + jiff::SignedDuration::from_secs(seconds as i64)).to_string().parse().unwrap())
}

/// Ana and four devices. In each cycle `next` moves the situation on, and gives the device that she wants.
struct Home {
    learner: Box<dyn Learner>,
    here: Situation,
    /// Each proposal, and whether it was right.
    past: Vec<(Proposal, bool)>,
}

impl Home {
    fn corrected(cycles: usize, next: impl FnMut(usize, &mut Situation) -> usize) -> Self {
        Self::answering(
            cycles,
            next,
            |_, is_right, ideal| if is_right { Feedback::Accept } else { Feedback::Modify(ideal) },
        )
    }

    fn answering(
        cycles: usize,
        next: impl FnMut(usize, &mut Situation) -> usize,
        answer: impl Fn(usize, bool, Assembly) -> Feedback,
    ) -> Self {
        Self::teaching(cycles, next, |cycle, here, own, ideal| {
            let feedback = answer(cycle, own == ideal, ideal);
            Lesson::new(here, own, feedback)
        })
    }

    /// `lesson` is given the cycle, the situation, the learner's proposal and the ideal.
    fn teaching(
        cycles: usize,
        mut next: impl FnMut(usize, &mut Situation) -> usize,
        lesson: impl Fn(usize, Situation, Assembly, Assembly) -> Lesson,
    ) -> Self {
        let mut home = Self { learner: start("default", 0), here: room(1, 0..4), past: Vec::new() };
        home.here.user = Some("Ana".into());
        for cycle in 0..cycles {
            let ideal = links([(0, next(cycle, &mut home.here))]);
            let proposal = home.learner.propose(&home.here, cycle as u64).unwrap();
            let is_right = proposal.assembly == ideal;
            home.learner
                .learn(&lesson(cycle, home.here.clone(), proposal.assembly.clone(), ideal), 0)
                .unwrap();
            home.past.push((proposal, is_right));
        }
        home
    }

    fn lately(&self) -> &[(Proposal, bool)] {
        &self.past[self.past.len() * 3 / 4..]
    }

    #[track_caller]
    fn is_right_in(&self, least: f64) -> &Self {
        let right = share(self.lately(), |it| it.1);
        assert!(right >= least, "{right}");
        self
    }

    #[track_caller]
    fn is_calibrated_within(&self, most: f64) -> &Self {
        let said =
            self.lately().iter().map(|it| it.0.confidence.unwrap()).sum::<f64>() / self.lately().len() as f64;
        let right = share(self.lately(), |it| it.1);
        assert!((said - right).abs() < most, "it said {said}, and was right in {right}");
        self
    }

    #[track_caller]
    fn explains(&self, seed: u64, words: &str) {
        let evidence = self.learner.explain(&self.here, seed).unwrap().remove(0).evidence;
        assert!(evidence.iter().any(|line| line.contains(words)), "{evidence:?}");
    }
}

/// Uses at uneven times, some twenty a day.
fn uneven(cycle: usize) -> usize {
    4_400 * cycle + (4_000.0 * luck(cycle, 0)) as usize
}

/// Puts her in one of four rooms, and gives its number.
fn in_a_room(cycle: usize, here: &mut Situation) -> usize {
    let room = (4.0 * luck(cycle, 6)) as usize;
    here.context =
        [("room".into(), Value::Text(["hall", "den", "loft", "shed"][room].into()))].into_iter().collect();
    room
}

fn thumbs(_: usize, is_right: bool, _: Assembly) -> Feedback {
    if is_right { Feedback::Accept } else { Feedback::Reject }
}

#[test]
fn it_learns_the_hour() {
    let home = Home::corrected(2_000, |cycle, here| {
        here.time = after(uneven(cycle));
        uneven(cycle) / 3_600 / 2 % 3
    });
    home.is_right_in(0.97).explains(0, ":00 to ");
}

#[test]
fn it_learns_the_kind_of_day() {
    let home = Home::corrected(600, |cycle, here| {
        here.time = after(10 * uneven(cycle));
        here.time.unwrap().is_weekend().into()
    });
    home.is_right_in(0.98).explains(0, "week");
}

#[test]
fn it_learns_the_pause_since_the_last_use() {
    let mut now = 0;
    let home = Home::corrected(400, |cycle, here| {
        let device = (3.0 * luck(cycle, 1)) as usize;
        now += [10, 600, 7_000][device];
        here.time = after(now);
        device
    });
    home.is_right_in(0.98).explains(0, "the pause has been");
}

#[test]
fn it_learns_what_follows_the_last_uses_even_with_no_clock() {
    // After device 0 comes one of three, and only the use before says which.
    let home = Home::corrected(600, |cycle, _| [0, 1, 0, 3, 0, 2, 2, 1, 3][cycle % 9]);
    home.is_right_in(0.98).explains(0, "uses were device");
}

#[test]
fn it_settles_on_the_likeliest_of_random_wishes_and_still_follows_a_change() {
    let wish = |cycle: usize| [0, 0, 0, 0, 0, 1, 1, 2, 2, 3][(10.0 * luck(cycle, 2)) as usize];
    let home = Home::corrected(2_000, |cycle, _| wish(cycle));
    assert!(share(home.lately(), |it| it.0.assembly == links([(0, 0)])) > 0.95);
    home.is_calibrated_within(0.05);

    let changed =
        Home::corrected(2_500, |cycle, _| if cycle < 2_000 { wish(cycle) } else { 3 - wish(cycle) });
    assert!(share(&changed.past[2_300..], |it| it.0.assembly == links([(0, 3)])) > 0.9);
}

#[test]
fn it_tells_a_code_from_a_quantity() {
    let with = |reading: fn(usize) -> (f64, usize)| {
        Home::corrected(2_000, |cycle, here| {
            let (number, device) = reading(cycle);
            here.context = [("reading".into(), Value::Number(number))].into_iter().collect();
            device
        })
    };
    // Neighbouring channels have nothing in common, and a temperature never repeats.
    with(|cycle| {
        let channel = (30.0 * luck(cycle, 3)) as usize;
        ([100.0, 900.0][channel % 2] + channel as f64, (4.0 * luck(channel, 4)) as usize)
    })
    .is_right_in(0.95);
    with(|cycle| {
        let degrees = 15.0 + 10.0 * luck(cycle, 5);
        (if cycle == 50 { 65_535.0 } else { degrees }, (degrees > 21.3).into())
    })
    .is_right_in(0.95)
    .explains(0, "reading is from");
}

#[test]
fn it_learns_from_thumbs_alone_and_then_stops_exploring() {
    let changing = |cycle, here: &mut Situation| in_a_room(cycle, here) ^ if cycle < 500 { 0 } else { 3 };
    let home = Home::answering(1_200, changing, thumbs);
    home.is_right_in(0.98).is_calibrated_within(0.03);
    assert!(home.past.iter().any(|it| it.0.probability.unwrap() < 0.5));
    assert!(share(home.lately(), |it| it.0.probability.unwrap() > 0.99) > 0.95);
}

#[test]
fn it_learns_from_thumbs_on_what_another_model_served() {
    let at_random = |cycle, here, _, ideal| {
        let served = links([(0, (4.0 * luck(cycle, 10)) as usize)]);
        let feedback = thumbs(cycle, served == ideal, ideal);
        Lesson::new(here, served, feedback)
    };
    Home::teaching(800, in_a_room, at_random).is_right_in(0.97);
}

#[test]
fn it_learns_from_someone_who_never_rates_anything_highly() {
    let stingy = |_, here, own: Assembly, ideal| {
        let rating = if own == ideal { 0.4 } else { 0.1 };
        Lesson::new(here, own, Feedback::Reward(rating))
    };
    Home::teaching(2_000, in_a_room, stingy).is_right_in(0.9);
}

#[test]
fn it_learns_from_someone_who_clicks_on_a_third_of_what_is_right() {
    let clicks = |cycle, is_right, ideal| thumbs(cycle, is_right && luck(cycle, 11) < 0.33, ideal);
    Home::answering(4_000, in_a_room, clicks).is_right_in(0.85);
}

#[test]
fn it_settles_on_the_likeliest_of_random_wishes_from_thumbs_too() {
    let fickle = |cycle, here: &mut Situation| {
        let room = in_a_room(cycle, here);
        if luck(cycle, 20) < 0.4 { (4.0 * luck(cycle, 21)) as usize } else { room }
    };
    // No learner can pass 0.7.
    Home::answering(3_000, fickle, thumbs).is_right_in(0.64);
}

#[test]
fn it_learns_that_each_room_keeps_its_last_choice() {
    let mut last = [0; 4];
    let home = Home::corrected(3_000, |cycle, here| {
        let room = in_a_room(cycle, here);
        if luck(cycle, 12) < 0.2 {
            last[room] = (4.0 * luck(cycle, 13)) as usize;
        }
        last[room]
    });
    // No learner can pass 0.85.
    home.is_right_in(0.81).explains(0, "the last choice in a situation like this");
}

#[test]
fn it_cuts_a_quantity_that_spans_many_powers_of_ten() {
    let home = Home::corrected(2_000, |cycle, here| {
        let lux = 10f64.powf(5.0 * luck(cycle, 14));
        here.context = [("lux".into(), Value::Number(lux))].into_iter().collect();
        usize::from(lux > 12.0) + usize::from(lux > 400.0)
    });
    home.is_right_in(0.95);
}

#[test]
fn it_states_the_true_chance_of_a_trial_and_says_that_it_is_one() {
    let home = Home::answering(3, |_, _| 0, |_, _, _| Feedback::Reject);
    let proposals = Vec::from_iter((0..4_000).map(|seed| home.learner.propose(&home.here, seed).unwrap()));
    for one in &proposals[..40] {
        let found = share(&proposals, |it| it.assembly == one.assembly);
        assert!((found - one.probability.unwrap()).abs() < 0.03, "{found} for {one:?}");
    }
    let rarest =
        (0..4_000).min_by(|&a, &b| proposals[a].probability.partial_cmp(&proposals[b].probability).unwrap());
    home.explains(rarest.unwrap() as u64, "a trial, made");
}

#[test]
fn it_never_explores_on_someone_who_corrects_it() {
    let home = Home::corrected(300, |cycle, _| (4.0 * luck(cycle, 7)) as usize);
    assert!(home.past.iter().all(|it| it.0.probability == Some(1.0)));
}

#[test]
fn it_learns_from_someone_who_puts_up_with_most_errors_and_does_not_take_that_for_praise() {
    let tolerant = |cycle, is_right, ideal| {
        if is_right || luck(cycle, 8) < 0.8 { Feedback::Silence } else { Feedback::Modify(ideal) }
    };
    let by_the_clock = |cycle, here: &mut Situation| {
        here.time = after(uneven(cycle));
        uneven(cycle) / 3_600 / 6 % 4
    };
    Home::answering(2_000, by_the_clock, tolerant).is_right_in(0.95);
    let whims = |cycle, _: &mut Situation| [0, 0, 0, 1, 2][(5.0 * luck(cycle, 9)) as usize];
    Home::answering(4_000, whims, tolerant).is_calibrated_within(0.15);
}

#[test]
fn it_keeps_the_laws_with_thumbs_too() {
    Sandbox::new().run("check @/worlds/one-choice.json --learner default").exits(0).says("probabilities");
}
