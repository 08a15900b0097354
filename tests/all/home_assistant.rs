//! Home Assistant's folder, database and Activity download.
//!
//! `tests/home_assistant/recorded` was written by a real one. `DOLLHOUSE_HOME_ASSISTANT` names another such recording.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use crate::recorder::{DATABASE, DAY, HOUR, Recorder, register, replay};
use crate::support::{Sandbox, files_in, project, utf16};

/// A copy of the real one's folder, as `home`, and what its people really did.
fn real() -> (Sandbox, Value) {
    let folder =
        std::env::var("DOLLHOUSE_HOME_ASSISTANT").unwrap_or(project("tests/home_assistant/recorded"));
    let sandbox = Sandbox::new();
    for (name, bytes) in files(Path::new(&folder)) {
        sandbox.write(&format!("home/{name}"), bytes);
    }
    let truth = serde_json::from_str(&sandbox.read("home/truth.json")).unwrap();
    (sandbox, truth)
}

fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let name = |path: &Path| path.strip_prefix(folder).unwrap().to_str().unwrap().to_owned();
    files_in(folder).into_iter().map(|path| (name(&path), std::fs::read(path).unwrap())).collect()
}

/// Who used what.
fn uses(cycles: &[Value]) -> Vec<Value> {
    let device = |cycle: &Value| cycle.get("ideal").unwrap_or(&cycle["served"])[0]["to"].clone();
    cycles.iter().map(|cycle| json!([cycle["user"], device(cycle)])).collect()
}

/// Twelve uses a day, by user 1.
fn use_the_hall(recorder: &mut Recorder, days: impl Iterator<Item = u32>) {
    for (day, hour) in days.flat_map(|day| (8..20).map(move |hour| (day, hour))) {
        let (time, light) = (
            f64::from(day) * DAY + f64::from(hour) * HOUR,
            ["light.hall_a", "light.hall_b"][hour as usize % 2],
        );
        recorder.by_person(1, time, light, "on");
        recorder.by_person(1, time + 600.0, light, "off");
    }
}

#[test]
fn a_real_folder_gives_just_the_uses_that_people_made_in_their_rooms_on_their_clock() {
    let (sandbox, truth) = real();
    let before = files(&sandbox.path("home"));
    let (result, cycles) = replay(&sandbox, "home");
    assert_eq!(json!(uses(&cycles)), truth["uses"]);
    assert_eq!(result["read"]["rooms"], json!(["Kjøkken", "Stue"]));
    // The spot is named for a bedroom. The kettle's own light is a setting, and `Downstairs` is a group.
    let kitchen = ["light.bedroom_spot", "light.hue_4", "script.breakfast", "switch.plug_1", "switch.plug_2"];
    assert_eq!(cycles[0]["present"].as_array().unwrap()[1..], kitchen);
    assert!(cycles[0]["time"].as_str().unwrap().starts_with("2026-03-02T07:"));
    // Of the room's two thermometers, its area names the one that reads 20.
    let film = cycles.iter().find(|it| it["context"]["room"] == "Stue").unwrap();
    assert_eq!(film["context"]["temperature"], 20.0);
    assert!(sandbox.read("t.jsonl").contains(r#""media_player.lg":{"kind":"tv""#));
    assert_eq!(
        (&result["alerts"], &sandbox.json("replay t.jsonl")["digest"]),
        (&json!(0), &result["digest"])
    );
    assert_eq!(sandbox.json(&format!("replay {DATABASE}"))["digest"], result["digest"]);
    assert!(files(&sandbox.path("home")) == before, "its folder was changed");
}

#[test]
fn a_real_database_gives_just_the_overrides_that_people_made_even_if_its_events_were_excluded() {
    let (sandbox, truth) = real();
    let mut overrides = BTreeMap::<_, u64>::new();
    for it in truth["overrides"].as_array().unwrap() {
        *overrides.entry((it[1].as_str().unwrap(), it[2].as_str().unwrap())).or_default() += 1;
    }
    for has_events in [true, false] {
        let each = replay(&sandbox, "home").0["household"]["automations"]["each"].clone();
        let each = each.as_array().unwrap();
        let acts: serde_json::Map<_, _> =
            each.iter().map(|it| (it["name"].as_str().unwrap().into(), it["acts"].clone())).collect();
        let found = each.iter().flat_map(|it| {
            let how = it["how"].as_object().unwrap().iter();
            how.map(|(how, count)| ((it["name"].as_str().unwrap(), how.as_str()), count.as_u64().unwrap()))
        });
        assert_eq!(
            (json!(acts), found.collect()),
            (truth["acts"].clone(), overrides.clone()),
            "{has_events}"
        );
        assert_eq!(
            [&each[0]["name"], &each[0]["by"][0]["user"], &each[0]["trend"]],
            ["automation.dusk", "Ana", "rising"]
        );
        assert_eq!(each[0]["overridden_by_hour"][18], each[0]["overridden"]);
        let excluded = "DELETE FROM events WHERE event_type_id NOT IN (SELECT event_type_id FROM event_types WHERE event_type = 'call_service')";
        rusqlite::Connection::open(sandbox.path(DATABASE)).unwrap().execute(excluded, []).unwrap();
    }
}

#[test]
fn a_real_activity_download_gives_the_same_but_for_what_it_cannot_show() {
    let (sandbox, truth) = real();
    let (result, cycles) = replay(&sandbox, "home/activity.csv");
    // A wall switch within five seconds of an automation is listed as that automation, and brightness is not listed.
    let shown = truth["uses"].as_array().unwrap().iter().filter(|it| it[1] != "light.bedroom_spot");
    assert_eq!(uses(&cycles), Vec::from_iter(shown.cloned()));
    assert_eq!(result["household"]["automations"]["how"], json!({"replaced": 7}));
    assert_eq!(
        (&result["read"]["format"], &result["alerts"]),
        (&json!("home-assistant-activity"), &json!(0))
    );

    let clean = sandbox.read("home/activity.csv");
    let (header, rows) = clean.split_once('\n').unwrap();
    let saved = [
        utf16(&format!("\u{feff}{}", clean.replace(',', "\t")), u16::to_le_bytes),
        format!("sep=;\r\n{}", clean.replace(',', ";").replace('\n', "\r\n")).into(),
        format!("{header}\n{}", Vec::from_iter(rows.lines().rev()).join("\n")).into(),
    ];
    for (number, bytes) in saved.iter().enumerate() {
        let again = replay(sandbox.write("home/saved.csv", bytes), "home/saved.csv").0;
        assert_eq!(
            [&again["digest"], &again["household"]],
            [&result["digest"], &result["household"]],
            "{number}"
        );
    }
}

#[test]
fn every_command_that_takes_a_log_takes_the_folder_and_the_report_keeps_the_automations() {
    let (sandbox, _) = real();
    sandbox.write("home/custom_components/thing/manifest.json", "{}");
    sandbox.run("check home").exits(0).says("1 file");
    sandbox.run("compare home --learner default --learner frequent").exits(0).says("2 learners paired");
    sandbox.run("replay home --out kept").exits(0).says("7 replaced, 1 adjusted").says("keeps ten days");
    sandbox.run("report kept --out again.html").exits(0);
    assert!(sandbox.read("again.html").contains("getting worse, from 14% to 100%"));
    sandbox.run(&format!("replay home --trace {DATABASE}")).exits(2).says("would be lost");
}

#[test]
fn a_database_is_read_while_it_is_written_with_the_rows_that_are_only_in_its_journal() {
    let sandbox = Sandbox::new();
    let mut recorder = Recorder::new(&sandbox, &["light.hall_a", "light.hall_b"]);
    use_the_hall(&mut recorder, 0..1);
    recorder.connection.execute_batch("COMMIT; BEGIN").unwrap();
    use_the_hall(&mut recorder, 1..2);
    assert!(sandbox.path(&format!("{DATABASE}-wal")).metadata().unwrap().len() > 0);
    assert_eq!(replay(&sandbox, "home").0["cycles"], 12);
    drop(recorder);
    std::fs::rename(sandbox.path("home"), sandbox.path("my #1 home? 100%")).unwrap();
    assert_eq!(replay(&sandbox, "'my #1 home? 100%'").0["cycles"], 24);
}

#[test]
fn a_newer_schema_is_tried_and_an_older_one_or_another_file_is_refused_with_the_reason() {
    let cases = [
        (
            "UPDATE schema_changes SET schema_version = 60; ALTER TABLE states ADD more",
            0,
            "version 60, is newer",
        ),
        (
            "UPDATE schema_changes SET schema_version = 60; ALTER TABLE states RENAME state TO value",
            2,
            "differs too much",
        ),
        (
            "INSERT INTO schema_changes (schema_version, changed) VALUES (35, '')",
            2,
            "version 35, and the oldest",
        ),
        ("DROP TABLE schema_changes", 2, "not Home Assistant's recorder"),
        ("DROP TABLE states", 2, "no such table: states"),
        ("DELETE FROM states", 2, "it has no rows"),
    ];
    for (sql, code, words) in cases {
        let (sandbox, _) = real();
        let connection = rusqlite::Connection::open(sandbox.path(DATABASE)).unwrap();
        connection.execute_batch(&format!("PRAGMA foreign_keys = OFF; {sql}")).unwrap();
        sandbox.run("replay home").exits(code).says(words);
    }
    let (sandbox, _) = real();
    let whole = std::fs::read(sandbox.path(DATABASE)).unwrap();
    sandbox.write("short.db", &whole[..whole.len() / 3]).run("replay short.db").exits(2).says("cut short");
    sandbox.write("home/.storage/person", "{\"data\": {").run("replay home").exits(2).says(".storage/person");
    std::fs::remove_file(sandbox.path(DATABASE)).unwrap();
    sandbox.run("replay home").exits(2).says("MariaDB");
    sandbox.run("replay .").exits(2).says("name a log or a trace in it");
}

#[test]
fn an_area_is_an_entitys_own_or_its_devices_or_that_devices_parents() {
    let sandbox = Sandbox::new();
    let entities = json!([
        {"entity_id": "light.own", "platform": "x", "area_id": "den", "device_id": "hub"},
        {"entity_id": "light.all_night", "platform": "x", "device_id": "hub"},
        {"entity_id": "light.kitchen_child", "platform": "x", "device_id": "socket"},
        {"entity_id": "switch.debug", "platform": "x", "entity_category": "diagnostic"},
        {"entity_id": "switch.old", "platform": "x", "disabled_by": "user"},
    ]);
    register(&sandbox, "core.entity_registry", json!({"entities": entities}));
    register(
        &sandbox,
        "core.area_registry",
        json!({"areas": [{"id": "den", "name": "Den"}, {"id": "loft", "name": "Loft"}]}),
    );
    let devices = json!({"devices": [{"id": "hub", "area_id": "loft"}], "child_devices": [{"id": "socket", "parent_device_id": "hub"}]});
    register(&sandbox, "core.device_registry", devices);
    let registered = entities.as_array().unwrap().iter().map(|it| it["entity_id"].as_str().unwrap());
    let names: Vec<&str> = registered.chain(["light.den_from_yaml"]).collect();
    let mut recorder = Recorder::new(&sandbox, &names);
    for (name, hour) in names.iter().zip(1..) {
        recorder.by_hand(f64::from(hour) * HOUR, name, "on");
    }
    drop(recorder);
    let cycles = replay(&sandbox, "home").1;
    let rooms: Vec<_> = uses(&cycles)
        .iter()
        .zip(&cycles)
        .map(|(it, cycle)| json!([it[1], cycle["context"]["room"]]))
        .collect();
    let expected =
        [["own", "Den"], ["all_night", "Loft"], ["kitchen_child", "Loft"], ["den_from_yaml", "Den"]];
    assert_eq!(rooms, expected.map(|[name, room]| json!([format!("light.{name}"), room])));
}

#[test]
fn a_slow_scene_is_one_use_and_two_people_at_once_are_two() {
    let sandbox = Sandbox::new();
    let mut recorder = Recorder::new(&sandbox, &["light.a", "light.b", "light.c", "light.d", "light.e"]);
    let scene = recorder.context(Some(1));
    for (seconds, light) in [(0.0, "light.a"), (2.0, "light.b"), (4.5, "light.c")] {
        recorder.call(scene, HOUR + seconds, light, "on");
    }
    recorder.by_person(1, 2.0 * HOUR, "light.d", "on");
    recorder.by_person(2, 2.0 * HOUR + 0.3, "light.e", "on");
    drop(recorder);
    let [one, two] = ["01", "02"].map(|it| it.repeat(16));
    assert_eq!(
        json!(uses(&replay(&sandbox, "home").1)),
        json!([[one, "light.a"], [one, "light.d"], [two, "light.e"]])
    );
}

#[test]
fn an_outage_is_no_absence_and_hides_none() {
    let absences = |runs: &[[f64; 2]], beats_until: u32| {
        let sandbox = Sandbox::new();
        let mut recorder = Recorder::new(&sandbox, &["light.hall_a", "light.hall_b"]);
        use_the_hall(&mut recorder, (0..10).chain(16..20));
        for day in 0..beats_until {
            recorder.by_hand(f64::from(day) * DAY + 23.0 * HOUR, "sensor.power", &day.to_string());
        }
        for [start, end] in runs {
            recorder.was_running(start * DAY, end * DAY);
        }
        drop(recorder);
        let result = replay(&sandbox, "home").0;
        assert_eq!(sandbox.json("replay t.jsonl")["events"], result["events"]);
        let events = result["events"].as_array().unwrap();
        let absences = events.iter().filter(|it| it["alert-opened"]["kind"] == "absence").count();
        assert_eq!(sandbox.json("check home").to_string().contains("a gap of"), absences > 0);
        absences
    };
    assert_eq!(absences(&[[0.0, 20.0]], 10), 1, "it ran, and nobody was in");
    assert_eq!(absences(&[[0.0, 10.0], [16.0, 20.0]], 10), 0, "it was stopped");
    assert_eq!(absences(&[[16.0, 20.0]], 10), 0, "the run before it was purged");
    let by_day = Vec::from_iter((0..20).map(|day| [f64::from(day) + 0.25, f64::from(day) + 0.97]));
    assert_eq!(absences(&by_day, 10), 1, "it is powered down each night");
    assert_eq!(absences(&[[0.0, 16.0], [16.0, 20.0]], 10), 0, "it crashed");
    assert_eq!(absences(&[[0.0, 16.0], [16.0, 20.0]], 14), 1, "it crashed after they had left");
    assert_eq!(
        absences(&[[0.0, 10.02], [10.95, 11.02], [11.95, 12.02], [15.99, 20.0]], 10),
        0,
        "it ran only at night"
    );
}

#[test]
fn the_only_device_in_a_room_makes_no_cycle_and_is_still_its_users() {
    let sandbox = Sandbox::new();
    let mut recorder = Recorder::new(&sandbox, &["light.hall_a", "light.hall_b", "light.attic"]);
    use_the_hall(&mut recorder, 0..1);
    recorder.by_person(2, 22.0 * HOUR, "light.attic", "on");
    drop(recorder);
    let result = replay(&sandbox, "home").0;
    let uses = result["household"]["uses"].as_array().unwrap().iter().map(|it| it["count"].clone());
    assert_eq!((&result["cycles"], uses.collect()), (&json!(12), json!([12, 1])));
}

#[test]
fn a_home_with_too_many_devices_keeps_those_that_are_used() {
    let buttons: Vec<String> = (0..1_000).map(|it| format!("button.identify_{it}")).collect();
    let names: Vec<&str> =
        buttons.iter().map(String::as_str).chain(["light.hall_a", "light.hall_b"]).collect();
    let sandbox = Sandbox::new();
    use_the_hall(&mut Recorder::new(&sandbox, &names), 0..1);
    let read = &replay(&sandbox, "home").0["read"];
    assert_eq!(read["devices"], json!(["light.hall_a", "light.hall_b"]));
    assert!(read["notes"].to_string().contains("the 1000 that are never turned on"));
}

#[test]
fn the_activity_download_shows_a_use_whose_off_was_lost_and_none_in_a_cover_that_stops() {
    let rows = [
        ("08:00:00", "light.den_lamp", "on"),
        ("09:00:00", "light.den_lamp", "on"),
        ("09:00:00", "light.den_lamp", "on"),
        ("10:00:00", "cover.den_blind", "opening"),
        ("10:00:20", "cover.den_blind", "open"),
        ("11:00:00", "cover.den_blind", "closing"),
        ("11:00:04", "cover.den_blind", "open"),
    ];
    let rows = rows.map(|(time, entity, state)| format!("2026-01-05T{time}Z,{entity},{state},ana\n"));
    let sandbox = Sandbox::new();
    sandbox.write("activity.csv", format!("time,entity_id,state,context_user_id\n{}", rows.concat()));
    let used = ["light.den_lamp", "light.den_lamp", "cover.den_blind"];
    assert_eq!(uses(&replay(&sandbox, "activity.csv").1), used.map(|it| json!(["ana", it])));
}
