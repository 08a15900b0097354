//! Logs in each format, and as people save them. All tell of the same three weeks in one home.

use serde_json::{Value, json};

use crate::support::{Sandbox, number, utf16};

const DEVICES: [(&str, &str); 4] = [
    ("light.den_lamp", "den"),
    ("light.den_ceiling", "den"),
    ("switch.kitchen_kettle", "kitchen"),
    ("fan.kitchen_hood", "kitchen"),
];

#[derive(Clone, Copy)]
pub struct Use {
    day: usize,
    hour: usize,
    pub device: &'static str,
    room: &'static str,
}

/// Twelve uses a day from 5 January, in a round that can be learned.
fn uses() -> impl Iterator<Item = Use> + Clone {
    (0..21 * 12).map(|n| {
        let (device, room) = DEVICES[[0, 2, 1, 3][n % 4]];
        Use { day: 5 + n / 12, hour: 8 + n % 12, device, room }
    })
}

pub fn iso(it: Use, minute: usize) -> String {
    format!("2026-01-{:02} {:02}:{minute:02}:00", it.day, it.hour)
}

/// A row for each switching on and off, from the time, the use and the state.
pub fn rows(time: impl Fn(Use, usize) -> String, row: impl Fn(String, Use, &str) -> String) -> String {
    uses()
        .flat_map(|it| {
            [(10, "on"), (30, "off")].map(|(minute, state)| row(time(it, minute), it, state) + "\n")
        })
        .collect()
}

/// Home Assistant's download: grouped by entity, each beginning with its state at the start.
pub fn history() -> String {
    let all = rows(
        |it, minute| iso(it, minute).replace(' ', "T") + ".000Z",
        |time, it, state| format!("{},{state},{time}", it.device),
    );
    let of = |(device, _): (&str, _)| {
        let own = all.lines().filter(|row| row.starts_with(device)).map(|row| format!("{row}\n"));
        format!("{device},off,2026-01-05T00:00:00.000Z\n{}", String::from_iter(own))
    };
    format!("entity_id,state,last_changed\n{}", DEVICES.map(of).concat())
}

pub fn samples() -> Vec<(&'static str, String)> {
    let wide = |time: String, it: Use, state: &str| {
        format!(
            "{time},{}",
            DEVICES.map(|(device, _)| if device == it.device { state } else { "" }).join(",")
        )
    };
    let header = format!(
        "last_changed,{}\n2026-01-05 00:00:00,off,off,off,off\n",
        DEVICES.map(|(device, _)| device).join(",")
    );
    let intervals = uses()
        .map(|it| format!("{}\t{}\t\t{}\t\tElectric\t{}\r\n", iso(it, 10), iso(it, 30), it.device, it.room));
    vec![
        ("home-assistant-history", history()),
        ("wide-table", header + &rows(iso, wide)),
        ("casas", rows(iso, |time, it, state| format!("{time}.25,{},{state},Relax", it.device))),
        ("casas", rows(iso, |time, it, state| format!("{time}\t{}\t{state}\t", it.device))),
        (
            "casas",
            rows(iso, |time, it, state| {
                format!("{time} {}\t{state}{}", it.device, [" Wash up begin", ""][it.hour % 2])
            }),
        ),
        (
            "casas",
            rows(iso, |time, it, state| format!("{time} {} {} {state} Other_Activity", it.room, it.device)),
        ),
        (
            "casas",
            rows(iso, |time, it, state| {
                format!("{},{},{state},Cook=\"begin\"", time.replace(' ', ","), it.device)
            }),
        ),
        (
            "intervals",
            format!(
                "Start time  \tEnd time  \tLocation\tType\t\tPlace\r\n-----\t-----\t---\r\n{}",
                String::from_iter(intervals)
            ),
        ),
        (
            "table",
            "Date,Time,Sensor,Value\n".to_owned()
                + &rows(iso, |time, it, state| format!("{},{},{state}", time.replace(' ', ","), it.device)),
        ),
    ]
}

/// The result, and each cycle without what a format may or may not say of a device's kind.
#[track_caller]
pub fn replay(log: impl AsRef<[u8]>, flags: &str) -> (Value, Vec<Value>) {
    let sandbox = Sandbox::new();
    let result = sandbox
        .write("log", log)
        .write("map.csv", "M0?1;Küche\nm002;Küche\nM003;客厅\n")
        .json(&format!("replay log --trace t.jsonl {flags}"));
    let read = &result["read"];
    let skipped: f64 = read["skipped"].as_object().unwrap().values().map(|it| number(&it["count"])).sum();
    assert_eq!(
        number(&read["rows"]),
        number(&result["cycles"]) + number(&read["context_rows"]) + skipped,
        "a row went missing"
    );
    let lines = sandbox.read("t.jsonl");
    let cycles = lines
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .filter(|it| it["present"].is_array());
    (result, cycles.collect())
}

#[test]
fn every_format_is_recognised_and_gives_the_same_cycles() {
    let (first, clean) = replay(history(), "");
    assert_eq!((&first["cycles"], &first["read"]["rooms"]), (&json!(21 * 12), &json!(["den", "kitchen"])));
    assert!(number(&first["quality"]["jaccard"]) > 0.95 && number(&first["baselines"][3]["jaccard"]) < 0.1);
    for (format, log) in samples() {
        let (result, cycles) = replay(&log, "");
        assert!(result["read"]["format"] == format && cycles == clean, "{log:.200}");
    }
}

#[test]
fn logs_as_people_save_them_read_like_clean_ones() {
    let clean = history() + "sensor.den_temperature,21.5,2026-01-05T00:00:00.000Z\n";
    let (header, body) = clean.split_once('\n').unwrap();
    let each_line =
        |change: &dyn Fn(&str) -> String| clean.lines().map(|line| change(line) + "\n").collect::<String>();
    let dated = |spell: fn(&str, &str) -> String| {
        each_line(&|line| match line.split_once("2026-01-") {
            Some((start, time)) => format!("{start}\"{}\"", spell(&time[..2], &time[3..11])),
            None => line.to_owned(),
        })
    };
    let variants: Vec<Vec<u8>> = vec![
        format!("\u{feff}{clean}").into(),
        utf16(&format!("\u{feff}{}", clean.replace(',', "\t")), u16::to_le_bytes),
        clean.replace('\n', "\r\n,,\r\n\r\n").into(),
        format!("sep=;\n{}", clean.replace(',', ";").replace("21.5", "21,5").replace(".000Z", ",000Z"))
            .into(),
        clean.replace(',', " | ").into(),
        clean.replace("21.5", "\"21,5\"").into(),
        each_line(&|line| format!("\"{}\"", line.replace(',', "\",\""))).into(),
        each_line(&|line| format!("\"{line}\"")).into(),
        each_line(&|line| line.split(',').rev().collect::<Vec<_>>().join(",")).into(),
        format!(
            "My home,,\nExported 2026-02-01 10:00\n\nEntity ID,STATE,Last Changed\n{}",
            body.replace(",on,", ",ON,").replace(",off,", ",Off,")
        )
        .into(),
        format!("{header}\n{}", body.lines().rev().collect::<Vec<_>>().join("\n")).into(),
        format!("{clean}{clean}").into(),
        dated(|day, time| format!("{day}/01/2026 {time}")).into(),
        dated(|day, time| format!("1/{day}/26 {time}")).into(),
        dated(|day, time| format!("Jan {day}, 2026, {time} UTC")).into(),
    ];
    let expected = replay(&clean, "").1;
    assert_eq!(expected[0]["context"]["temperature"], 21.5);
    for (number, variant) in variants.iter().enumerate() {
        assert!(replay(variant, "").1 == expected, "variant {number}");
    }
}

#[test]
fn dates_that_could_be_either_way_round_need_the_flag() {
    let log = "01/02/2026 10:00,L001,ON\n01/02/2026 11:00,L002,ON\n";
    Sandbox::new()
        .write("log", log)
        .run("replay log")
        .exits(2)
        .says("01/02/2026 10:00")
        .says("--dates day-first");
    assert_eq!(replay(log, "--dates day-first").1[0]["time"], "2026-02-01T10:00:00+00:00");
    assert_eq!(replay(log, "--dates month-first --zone -05:00").1[0]["time"], "2026-01-02T10:00:00-05:00");
}

#[test]
fn times_in_utc_can_be_put_on_the_homes_clock() {
    assert_eq!(replay(history(), "--zone +01:00").1[0]["time"], "2026-01-05T09:10:00+01:00");
    Sandbox::new().write("log", history()).run("replay log --zone Oslo").exits(2).says("Europe/Oslo");
}

#[test]
fn any_other_table_is_read_by_naming_its_columns_and_never_by_guessing() {
    let names = |device: &str| {
        ["Лампа", "天井灯", "Ώρα", "مروحة"][DEVICES.iter().position(|it| it.0 == device).unwrap()]
    };
    let log = "Zeit;Gerät;Zustand;Raum;Wer\n".to_owned()
        + &rows(iso, |time, it, state| format!("{time};{};{state};{};Zoë", names(it.device), it.room));
    let sandbox = Sandbox::new();
    sandbox.write("log", &log).run("replay log").exits(2).says("Zeit | Gerät").says("--columns");
    sandbox.run("replay log --columns time=Zeit,device=Gerat").exits(2).says("did you mean `Gerät`?");
    let (result, cycles) = replay(&log, "--columns time=zeit,device=GERÄT,state=3,room=Raum,user=Wer");
    assert_eq!(
        (cycles.len(), &cycles[0]["user"], &cycles[0]["present"][1]),
        (21 * 12, &json!("Zoë"), &json!("Лампа"))
    );
    assert!(result["command"].as_str().unwrap().contains("--columns"));
}

#[test]
fn with_no_rooms_the_last_motion_is_the_context_and_a_map_gives_rooms() {
    let log = "2026-01-05 10:00:00 M001 ON\n2026-01-05 10:00:05 L001 ON\n2026-01-05 10:05:00 M003 ON\n2026-01-05 10:05:05 L002 100\n";
    assert_eq!(replay(log, "").1[1]["context"], json!({"motion": "M003"}));
    let (result, cycles) = replay(log, "--rooms map.csv");
    assert_eq!(cycles[1]["context"], json!({"motion": "M003", "room": "客厅"}));
    assert!(result["read"]["notes"].to_string().contains("does not have: m002"));
}

#[test]
fn an_unavailable_device_is_absent_and_its_return_is_no_use() {
    let away = "light.den_spot,off,2026-01-05T00:00:00Z\nlight.den_spot,unavailable,2026-01-06T00:00:00Z\nlight.den_spot,on,2026-01-07T00:00:00Z\n";
    let cycles = replay(history() + away, "").1;
    let has_it =
        |day: usize| cycles[12 * day]["present"].as_array().unwrap().contains(&json!("light.den_spot"));
    assert_eq!((cycles.len(), [0, 1, 2].map(has_it)), (21 * 12, [true, false, true]));
}

#[test]
fn of_home_assistants_other_entities_only_new_presses_and_a_thermostats_temperature_count() {
    let more = "calendar.bins,off,2026-01-05T00:00:00Z
        calendar.bins,on,2026-01-06T00:00:00Z
        scene.den_film,2026-01-01T20:00:00+00:00,2026-01-05T00:00:00Z
        scene.den_film,2026-01-01T20:00:00+00:00,2026-01-06T00:00:00Z
        scene.den_film,2026-01-07T21:00:00+00:00,2026-01-07T21:00:00Z
        water_heater.tank,off,2026-01-05T00:00:00Z,55,eco,60
        climate.den,off,2026-01-05T00:00:00Z,,,,19.5,idle";
    let header =
        "last_changed,current_temperature,operation_mode,temperature,current_temperature,hvac_action";
    let (result, cycles) = replay(history().replace("last_changed", header) + more, "");
    assert_eq!((cycles.len(), &cycles[0]["context"]["temperature"]), (21 * 12 + 1, &json!(19.5)));
    assert!(!result["read"]["devices"].to_string().contains("calendar"));
}

#[test]
fn uses_are_neither_lost_nor_made_up() {
    let (table, history) = ("timestamp,device,state,room\n", "entity_id,state,last_changed\n");
    let at = |rows: &[&str], row: fn(String, &str) -> String| -> String {
        rows.iter()
            .enumerate()
            .map(|(hour, it)| row(format!("2026-01-05 1{hour}:00:07"), it) + "\n")
            .collect()
    };
    let first = |time, cells: &str| format!("{time},{cells}");
    let last = |time, cells: &str| format!("{cells},{time}");
    let home = |rows: &[&str]| {
        history.to_owned()
            + &at(&[&["light.a,off", "light.b,off", "light.a,on", "light.b,on"], rows].concat(), last)
    };
    let cases = [
        (
            "a state under an unknown heading",
            "timestamp,device,power\n".to_owned() + &at(&["a,on", "a,off", "b,turn_on", "b,turn_off"], first),
            2,
        ),
        ("a damaged off", at(&["L001,ON", "L001,OFF5", "L002,ON", "L001,ON", "L001,OFF"], first), 3),
        ("no seconds", format!("{table}1/13/2026 8:00,lamp,on\n1/13/2026 8:00,fan,on\n"), 2),
        (
            "newest first, with ties",
            format!(
                "{table}2026-01-05 9:00,a,off\n2026-01-05 9:00,a,on\n2026-01-05 8:00,a,on\n2026-01-05 8:00,b,on\n2026-01-05 7:00,a,off\n2026-01-05 7:00,a,on\n"
            ),
            3,
        ),
        ("dimmers", table.to_owned() + &at(&["lamp,80", "lamp,60", "lamp,0", "fan,30", "fan,0"], first), 2),
        (
            "a room on some rows",
            table.to_owned() + &at(&["a,on,Den", "a,off", "b,on,den", "a,on,Den", "b,off"], first),
            3,
        ),
        (
            "a pause",
            home(&[
                "media_player.tv,off",
                "media_player.tv,playing",
                "media_player.tv,paused",
                "media_player.tv,playing",
            ]),
            3,
        ),
        ("a spell of unknown", home(&["light.a,off", "light.a,unknown", "light.a,on"]), 3),
        (
            "a group, and an add-on's entity",
            home(&["light.all_lights,off", "light.all_lights,on", "plant.fern,off", "plant.fern,on"]),
            2,
        ),
    ];
    for (what, log, uses) in cases {
        assert_eq!(replay(log, "").1.len(), uses, "{what}");
    }
}

#[test]
fn each_kind_of_skipped_row_is_counted_with_an_example() {
    let rows = [
        "2026-01-05 10:00:00 L001 ON",
        "2026-01-05 10:00:00.5 L002 ON",
        "2026-01-05 10:00:10 L001 OFF",
        "2026-01-05 10:00:20 L001 ON",
        "2026-01-05 10:02:00 L002 ON0",
        "2026-01-05 25:00:00 L002 ON",
        "2026-01-05 10:03:00 BATV001 3140",
        "2026-01-05 09:00:00 L003 ON",
    ];
    let read = &replay(rows.join("\n"), "").0["read"];
    for (why, line) in
        [("together", 2), ("off", 3), ("repeat", 4), ("unknown-state", 5), ("bad-time", 6), ("number", 7)]
    {
        assert_eq!([&read["skipped"][why]["count"], &read["skipped"][why]["line"]], [1, line], "{why}");
    }
    assert_eq!(
        (&read["reordered"], &read["skipped"]["unknown-state"]["example"]),
        (&json!(1), &json!(rows[4]))
    );
}

#[test]
fn a_log_with_nothing_to_learn_from_says_why() {
    let header = "entity_id,state,last_changed\n";
    let cases = [
        ("", "it has no rows"),
        ("sensor.power,0.3,2026-01-05T00:00:00Z\n", "all numbers, from sensor.power"),
        (
            "light.a,off,2026-01-05T00:00:00Z\nlight.a,on,2026-01-06T00:00:00Z\n",
            "only light.a is ever switched on",
        ),
        ("light.a,on,2026-01-05T00:00:00Z\nlight.b,on,2026-01-06T00:00:00Z\n", "from off to on"),
        ("light.a,on,Tuesday\n", "no time that can be read"),
    ];
    for (rows, why) in cases {
        Sandbox::new()
            .write("log", [header, rows].concat())
            .run("replay log")
            .exits(2)
            .says("nothing to learn from")
            .says(why);
    }
    Sandbox::new()
        .write("log", "Some notes\non a data set\n")
        .run("replay log")
        .exits(2)
        .says("have no times");
}

#[test]
fn the_monitors_notice_an_absence_and_a_sensor_that_stops_but_not_a_rare_one() {
    let fires = |(day, hour, sensor): &(usize, usize, &str)| match *sensor {
        _ if [9, 10].contains(day) => false,
        "Office" => *day < 18,
        "Attic" => *hour == 8 && day % 9 == 2,
        _ => true,
    };
    let all = (1..28).flat_map(|day| {
        (8..20).flat_map(move |hour| ["Hall", "Kitchen", "Office", "Attic"].map(|it| (day, hour, it)))
    });
    let log: String = all
        .filter(fires)
        .map(|(day, hour, it)| format!("2026-01-{day:02} {hour}:0{}:00,{it},ON\n", it.len()))
        .collect();
    let result = replay(log, "").0;
    let opened = result["events"].as_array().unwrap().iter().map(|event| &event["alert-opened"]);
    let told = opened
        .filter(|it| it["kind"] == "absence" || it["kind"] == "silent-sensor")
        .map(|it| it["detail"].as_str().unwrap());
    assert_eq!(
        Vec::from_iter(told.map(|it| &it[..22])),
        ["2 days from 2026-01-09", "Office has been silent"]
    );
}

#[test]
fn a_logs_trace_replays_as_the_log_does_and_a_simulated_homes_movements_replay_too() {
    let sandbox = Sandbox::new();
    let result = sandbox.write("log", history()).json("replay log --trace t.jsonl --out kept");
    assert_eq!(sandbox.json("replay t.jsonl")["digest"], result["digest"]);
    sandbox.json("report kept --out again.html");
    assert!(sandbox.read("again.html").contains("Beside the baselines"));
    sandbox.json("run @/worlds/studio.json --days 3 --log moves.csv");
    assert_eq!(sandbox.json("replay moves.csv")["read"]["format"], "casas");
}

#[test]
fn the_months_of_statistics_before_the_first_use_are_not_counted_as_its_days() {
    let statistics = (1..=30).map(|day| format!("sensor.den_temperature,20.5,2025-11-{day:02}T12:00:00Z\n"));
    let log = history() + &String::from_iter(statistics);
    Sandbox::new()
        .write("log", log)
        .run("replay log")
        .says("2026-01-25 (21 days)")
        .says("65 days from 2025-11-01");
}

#[test]
fn a_name_is_the_same_however_its_accents_are_encoded_and_a_map_may_name_its_separator() {
    let spell = |it: Use| ["Ku\u{308}che", "Küche"][it.hour / 2 % 2];
    let log = "time,device,state,room\n".to_owned()
        + &rows(iso, |time, it, state| format!("{time},{0} {1},{state},{0}", spell(it), it.room));
    let read = &replay(&log, "").0["read"];
    assert_eq!(
        [&read["rooms"], &read["devices"]],
        [&json!(["Küche"]), &json!(["Küche den", "Küche kitchen"])]
    );
    let sandbox = Sandbox::new();
    sandbox.write("log", log).write("map.csv", "sep=;\r\nKu\u{308}che den;Bu\u{308}ro\r\n*kitchen;Büro\r\n");
    assert_eq!(sandbox.json("replay log --rooms map.csv")["read"]["rooms"], json!(["Büro"]));
}

#[test]
fn a_room_may_go_by_a_number() {
    let sandbox = Sandbox::new();
    sandbox.write("log", history()).write("map.json", r#"{"version": 1, "*": 101}"#);
    assert_eq!(sandbox.json("replay log --rooms map.json")["read"]["rooms"], json!(["101"]));
}

#[cfg(unix)]
#[test]
fn a_map_of_rooms_may_come_from_a_pipe() {
    let sandbox = Sandbox::new();
    let mut running = sandbox.write("log", history()).listen("replay log --rooms /dev/stdin --json");
    running.send("*,den\n");
    drop(running.0.stdin.take());
    assert_eq!(running.finish().exits(0).json()["read"]["rooms"], json!(["den"]));
}
