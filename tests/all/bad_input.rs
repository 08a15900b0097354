//! Broken files get a clear error, and files as people save them read like clean ones.

use serde_json::{Value, json};

use crate::support::{Sandbox, project, utf16};

const SCENARIO: &str = "scenarios/paper/1-a-favourite-comes-back.json";
const TRACE: &str = "tests/stored/1/trace.jsonl";

fn text(path: &str) -> String {
    std::fs::read_to_string(project(path)).unwrap()
}

#[test]
fn each_fault_is_told_with_its_file_line_and_remedy() {
    let cases = [
        (SCENARIO, r#"["Text -> Desk"]"#, r#"["Txet -> Desk"]"#, "did you mean `Text`?"),
        (SCENARIO, r#"["Text -> Desk"]"#, r#"["Desk -> Text"]"#, "did you mean `Text -> Desk`?"),
        (SCENARIO, r#""expect""#, r#""expetc""#, "did you mean `expect`?"),
        (SCENARIO, r#""version": 1"#, r#""version": 9"#, "a later version needs"),
        (SCENARIO, r#""version": 1"#, r#""version": "9""#, "a later version needs"),
        (SCENARIO, r#""Tactile": {"#, r#""Voice": {"#, "given twice"),
        (SCENARIO, r#""if":"#, r#""if""#, "not valid JSON"),
        ("worlds/studio.json", r#""hob": "cooker""#, r#""hob": "coker""#, "did you mean `cooker`?"),
        ("worlds/studio.json", r#"["kitchenette","#, r#"["kitchenet","#, "did you mean `kitchenette`?"),
        ("worlds/studio.json", r#""per_year": 80"#, r#""per_year": -1"#, "per_year"),
        ("worlds/studio.json", r#""illness""#, r#""ilness""#, "did you mean `illness`?"),
        ("worlds/studio.json", r#""illness""#, r#""guest", "who": "everyone""#, "cannot arrive"),
        (TRACE, r#"["Dial", "Lamp"]"#, r#"["Dial", "Lmap"]"#, "did you mean `Lamp`?"),
        (TRACE, "2026-01-05T07:55", "yesterday", "is not a time"),
    ];
    for (file, clean, broken, remedy) in cases {
        let (sandbox, text) = (Sandbox::new(), text(file));
        let line = 1 + text.lines().position(|line| line.contains(clean)).unwrap();
        let job = match file {
            SCENARIO => "test",
            TRACE => "replay",
            _ => "run",
        };
        sandbox.write("file", text.replacen(clean, broken, 1));
        sandbox
            .run(&format!("{job} file"))
            .exits(2)
            .says(&format!("file:{line}:"))
            .says(remedy)
            .says("help:");
    }
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    for (job, file, key) in [
        ("test", SCENARIO, "confusion"),
        ("replay", TRACE, "digest"),
        ("run --days 3", "worlds/studio.json", "digest"),
    ] {
        let clean = text(file);
        let result =
            |bytes: &[u8]| Sandbox::new().write("file", bytes).json(&format!("{job} file"))[key].clone();
        let marked = format!("\u{feff}{clean}");
        let variants = [
            marked.clone().into_bytes(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
            utf16(&clean, u16::to_le_bytes),
            clean.replace('\n', "\r\n").into(),
            clean.replace('\n', "\r").into(),
            clean.replace(r#""version": 1"#, r#""version": 1.0"#).into(),
            clean.replace('\n', "\n\n  ").into(),
            ["version", "present", "requires", "ideal", "accept", "rooms", "devices", "outage"]
                .iter()
                .fold(clean.clone(), |text, word| {
                    text.replace(&format!("\"{word}\""), &format!("\"{}\"", word.to_uppercase()))
                })
                .into(),
            format!("// a note\n{}", clean.replace("]}", "],}")).into(),
        ];
        for (number, variant) in variants.iter().enumerate() {
            assert_eq!(result(variant), result(clean.as_bytes()), "variant {number} of {file}");
        }
    }
}

#[test]
fn dates_and_decimals_in_json_are_read_as_meant_or_refused() {
    let components = r#""components": {"A": {"requires": ["S"]}, "B": {"provides": ["S"]}}"#;
    let cycle = |time: &str, degrees: &str| {
        format!(
            r#"{{"time": {time}, "context": {{"t": {degrees}}}, "present": ["A", "B"], "ideal": ["A -> B"]}}"#
        )
    };
    let sandbox = Sandbox::new();
    let as_read = |first: &str, second: &str, degrees: &str, flags: &str| {
        sandbox.write(
            "t.jsonl",
            format!("A title\n{{{components}}}\n{}\n{}\n", cycle(first, degrees), cycle(second, "0")),
        );
        sandbox.json(&format!("replay t.jsonl --trace out.jsonl {flags}"));
        sandbox.read("out.jsonl")
    };
    let clean = as_read(r#""2026-01-25T19:10:00Z""#, r#""2026-02-01T00:00:00Z""#, "21.5", "");
    assert_eq!(as_read(r#""25/01/2026 19:10""#, r#""01\/02\/2026""#, "21.5", ""), clean);
    assert_eq!(as_read("1769368200", r#""02/01/2026""#, "21.5", "--dates month-first"), clean);
    sandbox.run("replay t.jsonl").exits(2).says("t.jsonl:4:").says("--dates day-first");
    assert!(
        as_read("null", "null", r#"NaN, "u": "\"NaN""#, "").contains(r#""\"NaN""#)
            && sandbox.read("out.jsonl").contains(r#""t":null"#)
    );
    sandbox
        .write("t.jsonl", cycle("null", "21,5"))
        .run("replay t.jsonl")
        .exits(2)
        .says("decimals with a point");

    let scenario = |times: [&str; 2]| {
        let cycles = times.map(|time| cycle(&format!("{time:?}"), "1")).join(",\n");
        sandbox
            .write("s.json", format!(r#"{{"pass": "0,5", {components}, "cycles": [{cycles}]}}"#))
            .run("check s.json")
    };
    scenario(["01/02/2026", "13/02/2026"]).exits(0);
    scenario(["01/02/2026", "02/02/2026"])
        .exits(1)
        .says("could be day-first or month-first")
        .says("year first");
}

/// Every value of a document in turn is replaced by each of some that are likely to hurt.
#[test]
fn no_wrong_value_anywhere_makes_it_panic() {
    fn places(value: &Value, at: String) -> Vec<String> {
        let inner: Vec<(String, &Value)> = match value {
            Value::Object(map) => map.iter().map(|(key, it)| (key.clone(), it)).collect(),
            _ => value
                .as_array()
                .into_iter()
                .flatten()
                .enumerate()
                .map(|(n, it)| (n.to_string(), it))
                .collect(),
        };
        inner
            .into_iter()
            .take(8)
            .flat_map(|(key, it)| places(it, format!("{at}/{key}")))
            .chain([at.clone()])
            .collect()
    }
    let (sandbox, rig) = (Sandbox::new(), dollhouse::Rig::default());
    let (mut refused, mut read) = (0, 0);
    for file in ["tests/stored/1/scenario.json", "tests/stored/1/timeline.json"] {
        let clean: Value = serde_json::from_str(&text(file)).unwrap();
        for place in places(&clean, String::new()) {
            for wrong in [
                json!(null),
                json!(0),
                json!(-1),
                json!(1e300),
                json!(u32::MAX),
                json!(""),
                json!([]),
                json!({}),
            ] {
                let mut document = clean.clone();
                *document.pointer_mut(&place).unwrap() = wrong;
                let path = sandbox.write("file.json", document.to_string()).path("file.json");
                match if file.contains("timeline") {
                    rig.run(path, Some(4)).map(drop)
                } else {
                    rig.test(path).map(drop)
                } {
                    Ok(()) => read += 1,
                    Err(dollhouse::Error::Input(_)) => refused += 1,
                    Err(other) => panic!("{place}: {other}"),
                }
            }
        }
    }
    assert!(refused > read && read > 0);
}

#[test]
fn input_past_the_limits_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("deep.json", format!("{{\"cycles\": {}{}}}", "[".repeat(100_000), "]".repeat(100_000)));
    sandbox.run("test deep.json").exits(2);
    sandbox
        .write("deep.jsonl", format!("{{\"context\": {}", "[".repeat(100_000)))
        .run("replay deep.jsonl")
        .exits(2);
    sandbox.write("long.jsonl", "{".repeat(5 << 20)).run("replay long.jsonl").exits(2).says("limit of 4 MiB");
    let many = (0..1_000).map(|n| (n.to_string(), json!({"requires": ["S"], "provides": ["S"]})));
    let components = serde_json::Map::from_iter(many);
    sandbox.write(
        "dense.jsonl",
        json!({"present": Vec::from_iter(components.keys()), "components": components}).to_string(),
    );
    sandbox.run("replay dense.jsonl").exits(2).says("more than 50000 links");
    let rows = (0..10_001).map(|n| format!("2026-01-25 19:10:00,sensor {n},ON\n"));
    sandbox
        .write("wide.csv", String::from_iter(rows))
        .run("replay wide.csv")
        .exits(2)
        .says("wide.csv:10001:");
    sandbox
        .write("many.json", format!("{{\"cycles\": [{}]}}", "0,".repeat(1 << 20)))
        .run("test many.json")
        .exits(2)
        .says("1000000 values");
    sandbox.write("big.json", " ".repeat(17 << 20)).run("run big.json").exits(2).says("limit of 16 MiB");
}

#[test]
fn mistakes_in_the_command_name_the_remedy() {
    let sandbox = Sandbox::new();
    sandbox.run("run @/worlds/famly.json").exits(2).says("family.json`?");
    sandbox.run("run --learner frequnt").exits(2).says("did you mean `frequent`?");
    sandbox.run("run --learner oce:epsilom=0").exits(2).says("did you mean `epsilon`?");
    sandbox.run(&format!("run @/{SCENARIO}")).exits(2).says("dollhouse test");
    sandbox.run("run --for 8").exits(2).says("with its unit");
    sandbox.run("test .").exits(2).says("there is no scenario");
    sandbox.story("studio", 5, json!([]), json!([{"that": "no-alert", "about": "temprature"}]));
    sandbox.run("test story.json").exits(2).says("did you mean `temperature`?");
}

#[test]
fn text_in_a_context_stays_text_whatever_it_looks_like() {
    let context = json!({"zones": "3,4", "steps": "1,200", "below": "-0,5", "Room": "ACCEPT", "time": "1/2/2026", "on": "true"});
    let components = json!({"A": {"requires": ["S"]}, "B": {"provides": ["S"]}});
    // The second spelling takes the line through the code that puts mistakes right.
    for key in ["context", "Context"] {
        let sandbox = Sandbox::new();
        sandbox.write(
            "t.jsonl",
            json!({"components": components, "present": ["A", "B"], key: context}).to_string(),
        );
        sandbox.json("replay t.jsonl --trace out.jsonl --out run");
        let written: Value = serde_json::from_str(sandbox.read("out.jsonl").lines().last().unwrap()).unwrap();
        assert_eq!(written["context"], context);
        let scenario = json!({"components": components, "cycles": [{"present": ["A", "B"], key: context}]});
        let explained = sandbox.write("s.json", scenario.to_string()).json("explain run --in s.json");
        assert_eq!(explained["situation"]["context"], context);
    }
}

#[test]
fn a_whole_number_may_be_in_quotes_too() {
    let sandbox = Sandbox::new();
    let timeline = serde_json::json!({"version": "1", "days": "3", "world": project("worlds/studio.json")});
    assert_eq!(sandbox.write("t.json", timeline.to_string()).json("run t.json")["days"], 3);
}
