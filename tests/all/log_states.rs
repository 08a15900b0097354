//! Which of a device's states are uses of it.

use serde_json::{Value, json};

use crate::logs::{history, replay};
use crate::support::Sandbox;

/// Each with its seconds after 21:00.
type States<'a> = &'a [(usize, &'a str)];

/// The three weeks of `history`, with an entity that goes through these states on each day.
fn with_each_day(entity: &str, first: &str, states: States) -> String {
    let row = |day: usize, (seconds, state): (usize, &str)| {
        format!(
            "{entity},{state},2026-01-{day:02}T{}:{:02}:{:02}Z\n",
            21 + seconds / 3_600,
            seconds / 60 % 60,
            seconds % 60
        )
    };
    let rows = (5..26).flat_map(|day| states.iter().map(move |&it| row(day, it)));
    format!("{}{entity},{first},2026-01-05T00:00:00Z\n{}", history(), String::from_iter(rows))
}

#[test]
fn a_device_that_is_unavailable_when_off_is_used_and_a_flaky_one_or_a_next_song_is_not() {
    let cases: [(&str, &str, States, usize); 14] = [
        ("media_player.den_tv", "unavailable", &[(0, "on"), (3_600, "unavailable")], 21),
        (
            "media_player.den_tv",
            "unavailable",
            &[(0, "on"), (900, "unavailable"), (930, "on"), (3_600, "off"), (3_700, "unavailable")],
            21,
        ),
        ("switch.den_projector", "unavailable", &[(0, "on"), (3_600, "unavailable")], 21),
        ("media_player.den_tv", "unknown", &[(0, "on"), (3_600, "unknown")], 21),
        ("switch.den_projector", "unavailable", &[(0, "on"), (3_600, "off"), (3_660, "unavailable")], 21),
        ("media_player.den_radio", "playing", &[(0, "unavailable"), (900, "playing")], 0),
        ("media_player.den_radio", "paused", &[(0, "unavailable"), (900, "paused")], 0),
        (
            "media_player.den_radio",
            "paused",
            &[(0, "playing"), (900, "paused"), (1_500, "playing"), (3_600, "paused")],
            21,
        ),
        ("cover.den_blind", "closed", &[(0, "opening"), (9, "stopped"), (900, "closed")], 21),
        ("light.den_spot", "on", &[(0, "unavailable"), (3_600, "on")], 0),
        ("light.den_spot", "off", &[(0, "unavailable"), (3_600, "on"), (3_700, "off")], 0),
        (
            "media_player.den_radio",
            "idle",
            &[
                (0, "playing"),
                (200, "idle"),
                (202, "playing"),
                (400, "idle"),
                (520, "playing"),
                (700, "idle"),
            ],
            21,
        ),
        (
            "media_player.den_radio",
            "idle",
            &[(0, "playing"), (200, "idle"), (3_600, "playing"), (3_800, "idle")],
            42,
        ),
        (
            "cover.den_blind",
            "closed",
            &[(0, "opening"), (20, "open"), (900, "closing"), (910, "open"), (3_600, "closed")],
            21,
        ),
    ];
    for (entity, first, states, uses) in cases {
        let (result, cycles) = replay(with_each_day(entity, first, states), "");
        assert_eq!(cycles.len(), 21 * 12 + uses, "{entity}: {states:?}");
        assert_eq!(
            result["read"]["notes"].to_string().contains("taken to mean off"),
            first.starts_with("un")
        );
    }
}

#[test]
fn home_assistants_ordinary_entities_and_longest_ids_are_no_fault() {
    let long = format!("light.den_{}", "x".repeat(245));
    let entities = [
        ("person.zoe", "not_home"),
        ("weather.home", "partlycloudy"),
        ("sensor.mode", "Eco+"),
        ("pool.pump", "slow"),
    ];
    let entities = entities.into_iter().chain([
        ("lock.door", "jammed"),
        ("automation.den_motion", "on"),
        (&long, "off"),
    ]);
    let rows = entities.map(|(entity, state)| format!("{entity},{state},2026-01-05T00:00:00Z\n").repeat(200));
    let log = history() + &String::from_iter(rows);
    Sandbox::new().write("log", &log).run("check log --strict").exits(0);
    assert!(replay(&log, "").1[0]["present"].as_array().unwrap().contains(&json!(long)));
    let damaged = history() + "light.den_lamp,onn,2026-01-05T00:00:00Z\n";
    Sandbox::new()
        .write("log", damaged)
        .run("check log --strict")
        .exits(1)
        .says("neither on, off nor a number");
}

#[test]
fn an_item_is_used_when_it_is_taken() {
    let log =
        "2026-01-05 09:00:01 I03 ABSENT\n2026-01-05 09:02:01 I07 ABSENT\n2026-01-05 09:30:01 I03 PRESENT\n";
    let times: Vec<Value> = replay(log, "").1.iter().map(|it| it["time"].clone()).collect();
    assert_eq!(times, ["2026-01-05T09:00:01+00:00", "2026-01-05T09:02:01+00:00"]);
}
