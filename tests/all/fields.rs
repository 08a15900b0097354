//! A world's own context fields, its weather, and how its sensors misread.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::support::{Sandbox, number, share, time};

fn fields() -> Value {
    json!({
        "humidity": {"kind": "number", "range": [30, 70], "rhythm": "weather"},
        "rain": {"kind": "number", "range": [0, 10], "rhythm": "rain"},
        "mode": {"kind": "code", "values": [10, 20, 40], "days": 0.5},
        "tariff": {"kind": "word", "values": ["low", "peak"], "rhythm": "daily", "peak": 19},
        "window": {"kind": "flag", "days": 0.2},
    })
}

fn lived(mut more: Value, days: u32) -> Vec<Value> {
    more["fields"] = more.get("fields").cloned().unwrap_or_else(fields);
    Sandbox::new().flat(more).cycles(&format!("home.json --days {days} --learner rules"))
}

fn values(cycles: &[Value], field: &str) -> BTreeSet<String> {
    cycles.iter().map(|it| it["context"][field].to_string()).collect()
}

#[test]
fn each_field_keeps_to_its_kind_its_range_and_its_rhythm() {
    let cycles = lived(json!({}), 60);
    assert_eq!(Vec::from_iter(values(&cycles, "mode")), ["10.0", "20.0", "40.0"]);
    assert_eq!(Vec::from_iter(values(&cycles, "window")), ["false", "true"]);
    assert!(values(&cycles, "humidity").len() > 100);
    for cycle in &cycles {
        let (context, hour) = (&cycle["context"], time(cycle).hour());
        assert!((30.0..=70.5).contains(&number(&context["humidity"])));
        assert_eq!(context["tariff"] == "peak", !(1.0..13.0).contains(&hour), "{cycle}");
    }
}

#[test]
fn a_field_has_one_value_for_the_house_or_one_for_each_room_that_has_it() {
    let slow =
        |per: &str| json!({"kind": "code", "values": Vec::from_iter(0..200), "days": 3650, "per": per});
    let fields =
        json!({"shared": slow("house"), "own": slow("room"), "local": {"kind": "flag", "rooms": ["den"]}});
    let kitchen = json!({"kind": "kitchen", "doors": ["den"], "devices": {"hob": "cooker"}});
    let cycles = lived(json!({"fields": fields, "rooms": {"kitchen": kitchen}}), 5);
    assert_eq!([values(&cycles, "shared").len(), values(&cycles, "own").len()], [1, 2]);
    assert!(cycles.iter().all(|it| it["context"]["local"].is_null() == (it["context"]["room"] == "kitchen")));
}

#[test]
fn a_written_taste_follows_the_truth_of_values_and_ranges_whatever_the_sensor_reads() {
    let taste = |when: Value, to: &str| json!({"when": when, "wants": [format!("phone -> {to}")]});
    let tastes = [
        taste(json!({"mode": 20, "hour": {"at_least": 12, "at_most": 18}}), "kettle"),
        taste(json!({"humidity": {"at_least": 50}}), "heater"),
        taste(json!({}), "lamp"),
        taste(json!({}), "blinds"),
    ];
    let mut world = json!({"residents": {"Ana": {"tastes": tastes}}});
    let cycles = lived(world.clone(), 60);
    for cycle in &cycles {
        let (wants, context) = (|name: &str| cycle["truth"].to_string().contains(name), &cycle["context"]);
        assert_eq!(wants("kettle"), context["mode"] == 20.0 && (12.0..=18.0).contains(&time(cycle).hour()));
        let above = number(&context["humidity"]) - 50.0;
        assert!(above.abs() < 0.5 || wants("heater") == (above > 0.0), "{cycle}");
    }
    assert!((0.1..0.9).contains(&share(&cycles, |it| it["truth"].to_string().contains("heater"))));
    world["life"] = json!([{"event": "sensor-drift", "day": 1, "field": "humidity", "days": 99}]);
    assert!(lived(world, 60).iter().map(|it| &it["truth"]).eq(cycles.iter().map(|it| &it["truth"])));
}

#[test]
fn drawn_tastes_depend_on_a_worlds_own_fields_as_far_as_it_asks() {
    let wishes_by_mode = |share: f64| {
        let tastes = json!({"context": 0, "ambient": 0, "seasonal": 0, "fields": share});
        let more = json!({"tv": "tv", "streamer": "streamer", "hi-fi": "speaker", "projector": "projector"});
        let world = json!({"tastes": tastes, "fields": {"mode": fields()["mode"]}, "rooms": {"den": {"devices": more}}});
        let mut wishes = BTreeMap::<String, BTreeSet<String>>::new();
        for cycle in lived(world, 20) {
            wishes
                .entry(cycle["truth"].to_string())
                .or_default()
                .insert(cycle["context"]["mode"].to_string());
        }
        wishes
    };
    assert_eq!(wishes_by_mode(0.0).len(), 1);
    let wishes = wishes_by_mode(1.0);
    assert!(wishes.len() > 1 && wishes.values().map(BTreeSet::len).sum::<usize>() == 3, "{wishes:?}");
}

#[test]
fn an_own_sensor_can_stick_drift_or_go_missing_and_the_monitors_name_it() {
    for (event, kind) in [
        ("sensor-stuck", "stuck-value"),
        ("sensor-drift", "feature-drift"),
        ("sensor-missing", "missing-values"),
    ] {
        let sandbox = Sandbox::new();
        let fields = json!({"CO₂": {"kind": "number", "range": [400, 1600], "rhythm": "occupancy"}});
        let story = |timeline: Value| {
            let expect = json!([{"that": "alert", "kind": kind, "about": "CO₂", "from": 40}]);
            json!({"world": "home.json", "days": 70, "timeline": timeline, "expect": expect}).to_string()
        };
        sandbox.flat(json!({"fields": fields})).write("sound.json", story(json!([])));
        sandbox.write("faulty.json", story(json!([{"day": 40, "event": event, "field": "CO₂", "days": 30}])));
        sandbox.run("run faulty.json").exits(0);
        sandbox.run("run sound.json").exits(1);
    }
}

#[test]
fn fronts_bring_dry_spells_of_weeks_and_change_the_temperature_overnight() {
    let weather = |climate: &str| {
        let (mut rain, mut warmth) = (BTreeMap::<i64, f64>::new(), BTreeMap::<i64, f64>::new());
        for cycle in lived(json!({"weather": climate}), 730) {
            let (day, context) = (time(&cycle).unix() / 86_400, &cycle["context"]);
            *rain.entry(day).or_default() += number(&context["rain"]);
            let warmest = warmth.entry(day).or_default();
            *warmest = warmest.max(number(&context["temperature"]));
        }
        let (rain, warmth) = (Vec::from_iter(rain.into_values()), Vec::from_iter(warmth.into_values()));
        let driest = rain.split(|&it| it > 0.0).map(<[f64]>::len).max().unwrap();
        (driest, warmth.windows(2).filter(|pair| (pair[1] - pair[0]).abs() > 1.0).count())
    };
    let ((mild_spell, mild_jumps), (spell, jumps)) = (weather("mild"), weather("fronts"));
    assert!(
        spell >= 21 && spell > mild_spell && jumps > mild_jumps,
        "{spell} {jumps}, {mild_spell} {mild_jumps}"
    );
}

#[test]
fn rough_readings_have_tails_and_spikes_but_only_in_quantities() {
    let (clean, rough) =
        (lived(json!({}), 100), lived(json!({"readings": {"tails": 0.1, "spikes": 0.02}}), 100));
    for field in ["temperature", "humidity"] {
        let pairs = || clean.iter().zip(&rough).map(|(a, b)| [a, b].map(|it| number(&it["context"][field])));
        assert!((0.01..0.03).contains(&share(pairs(), |&[_, it]| it == 65_535.0)));
        assert!((0.01..0.1).contains(&share(pairs(), |[a, b]| (1.0..100.0).contains(&(a - b).abs()))));
    }
    assert_eq!(values(&rough, "mode"), values(&clean, "mode"));
}

#[test]
fn a_built_in_field_may_be_written_in_any_letter_case() {
    let stuck =
        |field: &str| lived(json!({"life": [{"event": "sensor-stuck", "day": 0, "field": field}]}), 2);
    assert_eq!(stuck("Temperature"), stuck("temperature"));
}

#[test]
fn a_field_or_a_condition_that_makes_no_sense_is_refused_with_its_cause() {
    let field = |field: Value| json!({"fields": {"x": field}});
    let when = |when: Value| json!({"fields": fields(), "residents": {"Ana": {"tastes": [{"when": when, "wants": []}]}}});
    let event = |event: &str, field: &str| json!({"fields": fields(), "life": [{"event": event, "day": 1, "field": field}]});
    for (more, words) in [
        (field(json!({"kind": "number"})), "has no `range`"),
        (field(json!({"kind": "number", "range": [5, 5]})), "the least and then the most"),
        (field(json!({"kind": "code", "values": ["a", "b"]})), "numbers, without quotes"),
        (field(json!({"kind": "word", "values": []})), "words, in quotes"),
        (field(json!({"kind": "flag", "peak": 3})), "`peak` means nothing"),
        (field(json!({"kind": "flag", "rooms": ["dem"]})), "did you mean `den`"),
        (json!({"fields": {"Noise": {"kind": "flag"}}}), "every home has `noise` already"),
        (when(json!({"humidty": {"at_least": 50}})), "did you mean `humidity`"),
        (when(json!({"humidity": 50})), "give a range"),
        (when(json!({"humidity": {"at_least": 80}})), "never in this range"),
        (when(json!({"humidity": {"above": 50}})), "at_least"),
        (when(json!({"mode": 30})), "give one of 10"),
        (when(json!({"mode": {"at_least": 20}})), "give one of 10"),
        (when(json!({"tariff": "peek"})), "did you mean `peak`"),
        (event("sensor-drift", "tariff"), "cannot drift"),
        (event("sensor-stuck", "rian"), "did you mean `rain`"),
    ] {
        Sandbox::new().flat(more).run("run home.json").exits(2).says(words);
    }
}
