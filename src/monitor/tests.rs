//! Each test is a fault that some monitoring library has shipped.

use std::sync::Arc;

use super::*;
use crate::assembly::{Component, Feedback, Notice, Scene, Time, Value, mix, unit};
use crate::guard::{Alert, GuardEvent, GuardMode, GuardedLearner, Recorded, Request, Setup};

const CYCLES_A_DAY: u64 = 48;
const CHANGE: u64 = 60;

/// One cycle of a made-up stream. `dice` and `other_dice` are from 0 to 1.
struct Tick {
    day: u64,
    hour: f64,
    dice: f64,
    other_dice: f64,
}

#[derive(Default)]
struct Sample {
    fields: Vec<(&'static str, Value)>,
    user: Option<&'static str>,
    is_wrong: bool,
}

/// Each alert as it opened, with the monitors at the end.
fn watch(days: u64, stream: impl Fn(&Tick) -> Sample) -> (Vec<Alert>, Monitors) {
    let scene =
        Arc::new(Scene::new([Component::new("Dial", &[], &["S"]), Component::new("Lamp", &["S"], &[])]));
    let (served, start) =
        (scene.assemble(scene.candidates()), "2026-01-05T00:00:00Z".parse::<Time>().unwrap());
    let setup = Setup::new("recorded".parse().unwrap());
    let (mut learner, mut alerts) = (GuardedLearner::start(&setup, 0, GuardMode::Off).unwrap(), Vec::new());
    for user in ["a", "b", "c", "d", "rare"] {
        learner.take_notice(&Notice::User(user.into(), Some([("team".into(), user.into())].into()))).unwrap();
    }
    for cycle in 0..days * CYCLES_A_DAY {
        let (day, time) = (cycle / CYCLES_A_DAY, start.plus(cycle as i64 * Time::DAY / CYCLES_A_DAY as i64));
        let sample = stream(&Tick {
            day,
            hour: time.hour(),
            dice: unit(mix(1, cycle)),
            other_dice: unit(mix(2, cycle)),
        });
        let context = sample.fields.into_iter().map(|(field, value)| (field.into(), value)).collect();
        let situation = Situation {
            time: Some(time),
            user: sample.user.map(Name::new),
            context,
            ..Situation::new(Arc::clone(&scene))
        };
        let recorded = Some(Recorded { served: &served, confidence: None, probability: None });
        let decision = learner.propose(Request { situation: &situation, recorded }).unwrap();
        let feedback = if sample.is_wrong { Feedback::Modify(Assembly::default()) } else { Feedback::Accept };
        learner.feedback(decision.id(), feedback).unwrap();
        for event in learner.take_events() {
            if let GuardEvent::AlertOpened(alert) = event {
                alerts.push(alert);
            }
        }
    }
    let monitors = learner.monitors;
    let readings = monitors.readings(&MonitorPolicy::default());
    assert!(
        readings
            .drift
            .values()
            .map(|it| &it.1.sum)
            .chain(readings.recent.values().map(|it| &it.sum))
            .all(|it| it.is_finite())
    );
    (alerts, monitors)
}

fn alerts_on(value: impl Fn(&Tick) -> Value) -> Vec<(AlertKind, Vec<Name>)> {
    let steady = |tick: &Tick| ("steady", Value::Number(tick.other_dice));
    let (alerts, _) = watch(3 * CHANGE, |tick| Sample {
        fields: vec![("x", value(tick)), steady(tick)],
        ..Sample::default()
    });
    assert!(alerts.iter().all(|alert| alert.opened.day >= Some(CHANGE as u32)), "{alerts:?}");
    alerts.into_iter().map(|alert| (alert.kind, alert.subjects)).collect()
}

fn word(dice: f64, share: f64) -> Value {
    Value::Text(if dice < share { "yes" } else { "no" }.into())
}

#[test]
fn streams_with_no_change_raise_nothing() {
    let streams: [fn(&Tick) -> Value; 9] = [
        |_| Value::Number(7.0),
        |_| word(0.0, 1.0),
        |_| Value::Missing,
        |tick| Value::Number(1e12 + tick.dice),
        |tick| word(tick.dice, 0.5),
        |tick| Value::Number((tick.hour / 4.0).sin() + 0.1 * tick.dice),
        |tick| Value::Number(tick.dice + if tick.day % 7 >= 5 { 2.0 } else { 0.0 }),
        |tick| Value::Number(10.0 * (tick.day as f64 / 58.0).sin() + 20.0 * tick.dice),
        // Real, but too small to matter however much evidence there is.
        |tick| word(tick.dice, if tick.day < CHANGE { 0.5 } else { 0.54 }),
    ];
    for (number, stream) in streams.into_iter().enumerate() {
        assert_eq!(alerts_on(stream), [], "stream {number}");
    }
}

#[test]
fn one_change_is_one_alert_of_the_right_kind_about_the_right_field() {
    use AlertKind::*;
    type Sensor = fn(f64) -> Value;
    let changes: [(Sensor, Sensor, AlertKind); 9] = [
        (Value::Number, |dice| Value::Number(dice + 0.6), FeatureDrift),
        (Value::Number, |dice| Value::Number(dice - 0.6), FeatureDrift),
        (Value::Number, |dice| Value::Number(4.0 * dice - 1.5), FeatureDrift),
        (|dice| word(dice, 0.5), |dice| word(dice, 0.85), FeatureDrift),
        (|_| word(0.0, 1.0), |dice| word(dice, 0.5), FeatureDrift),
        (Value::Number, |_| Value::Missing, MissingValues),
        (
            Value::Number,
            |dice| if dice < 0.4 { Value::Number(f64::NAN) } else { Value::Number((dice - 0.4) / 0.6) },
            MissingValues,
        ),
        (Value::Number, |_| Value::Number(0.5), StuckValue),
        (Value::Number, |dice| Value::Number(1e6 * dice), OutOfRange),
    ];
    for (number, (before, after, kind)) in changes.into_iter().enumerate() {
        let alerts = alerts_on(|tick| if tick.day < CHANGE { before(tick.dice) } else { after(tick.dice) });
        assert_eq!(alerts, [(kind, vec!["x".into()])], "change {number}");
    }
}

#[test]
fn two_fields_that_part_ways_are_named_together() {
    let (alerts, _) = watch(100, |tick| {
        let follower = if tick.day < CHANGE { tick.dice } else { tick.other_dice };
        Sample {
            fields: vec![("dark", word(tick.dice, 0.5)), ("lit", word(follower, 0.5))],
            ..Sample::default()
        }
    });
    assert!(
        matches!(&alerts[..], [alert] if alert.detail.contains("dark") && alert.detail.contains("lit")),
        "{alerts:?}"
    );
}

fn team(tick: &Tick) -> &'static str {
    ["a", "b", "c", "d"][(4.0 * tick.other_dice) as usize]
}

#[test]
fn equal_groups_show_no_gap_and_a_tiny_group_is_too_few() {
    let (alerts, monitors) = watch(365, |tick| match tick.hour == 0.0 {
        true => Sample { user: Some("rare"), is_wrong: true, ..Sample::default() },
        false => Sample { user: Some(team(tick)), is_wrong: tick.dice < 0.1, ..Sample::default() },
    });
    assert_eq!(alerts, []);
    assert!(monitors.readings(&MonitorPolicy::default()).widest_gap.is_some_and(|gap| gap.group != "rare"));
}

#[test]
fn a_gap_names_its_declared_group_or_its_undeclared_slice() {
    let named = |stream: &dyn Fn(&Tick) -> Sample| {
        watch(120, stream).0.into_iter().map(|it| (it.kind, it.subjects)).collect::<Vec<_>>()
    };
    let by_team = named(&|tick| Sample {
        user: Some(team(tick)),
        is_wrong: tick.dice < if team(tick) == "c" { 0.17 } else { 0.05 },
        ..Sample::default()
    });
    assert_eq!(by_team[0], (AlertKind::GroupGap, vec!["team=c".into()]));
    let by_room = named(&|tick| Sample {
        fields: vec![("room", Value::Text(team(tick).into()))],
        is_wrong: tick.dice < if team(tick) == "c" { 0.3 } else { 0.05 },
        user: None,
    });
    assert_eq!(by_room, [(AlertKind::LatentGap, vec!["room=c".into()])]);
}

#[test]
fn a_drop_in_quality_is_one_alert_that_says_for_whom() {
    let is_wrong =
        |tick: &Tick| tick.dice < 0.03 || (CHANGE..CHANGE + 10).contains(&tick.day) && team(tick) == "b";
    let (alerts, monitors) =
        watch(90, |tick| Sample { user: Some(team(tick)), is_wrong: is_wrong(tick), ..Sample::default() });
    let drops: Vec<_> = alerts.iter().filter(|alert| alert.kind == AlertKind::QualityDrop).collect();
    assert!(matches!(drops[..], [drop] if drop.names("b".into())), "{drops:?}");
    assert_eq!(monitors.observed.recovery_feedbacks.count, 1.0);
}

#[test]
fn a_process_that_doubles_after_its_warm_up_is_reported() {
    let growth = |sizes: [u64; 3]| {
        let mut watch = MemoryMonitor::default();
        for (mebibytes, cycles) in sizes.into_iter().zip([0, 2_000, 9_000]) {
            watch.observe(mebibytes << 20, cycles, &MonitorPolicy::default().memory);
        }
        watch.growth()
    };
    assert_eq!(growth([10, 200, 230]), None);
    assert!(growth([10, 200, 450]).is_some());
}
