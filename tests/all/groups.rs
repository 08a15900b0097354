//! Home Assistant's groups and scenes, and the devices that change along with them.

use serde_json::{Value, json};

use crate::recorder::{HOUR, Recorder, register, replay};
use crate::support::Sandbox;

const LAMP: &str = "light.lamp";
const CEILING: &str = "light.ceiling";
const ROOM: &str = "light.room";
const SCENE: &str = "scene.relax";

/// A den with two lights and a scene, and these entities too.
fn den(more: Value, story: impl FnOnce(&mut Recorder)) -> (Value, Vec<Value>) {
    let usual = [LAMP, CEILING, SCENE].map(|it| json!({"entity_id": it, "platform": "x", "area_id": "den"}));
    let entities = [&usual[..], more.as_array().unwrap()].concat();
    let sandbox = Sandbox::new();
    register(&sandbox, "core.entity_registry", json!({"entities": entities}));
    register(&sandbox, "core.area_registry", json!({"areas": [{"id": "den", "name": "Den"}]}));
    let names: Vec<&str> = entities.iter().map(|it| it["entity_id"].as_str().unwrap()).collect();
    let mut home = Recorder::new(&sandbox, &names);
    story(&mut home);
    for (hour, light) in [(20.0, LAMP), (21.0, CEILING)] {
        home.by_hand(hour * HOUR - 60.0, light, "off");
        home.by_hand(hour * HOUR, light, "on");
    }
    drop(home);
    let (result, mut cycles) = replay(&sandbox, "home");
    cycles.truncate(cycles.len() - 2);
    let told = |cycle: &Value| {
        let device = &cycle.get("ideal").unwrap_or(&cycle["served"])[0]["to"];
        json!([cycle["user"].is_string(), device, cycle["context"]["room"]])
    };
    (result, cycles.iter().map(told).collect())
}

fn acts_and_overrides(result: &Value) -> [&Value; 2] {
    ["acts", "overridden"].map(|it| &result["household"]["automations"][it])
}

#[test]
fn a_group_is_a_choice_only_if_it_stands_for_hidden_members_and_then_it_is_in_their_room() {
    for hidden_by in ["user", "integration"] {
        let more = json!([
            {"entity_id": "light.spot", "platform": "x", "area_id": "den", "hidden_by": hidden_by},
            {"entity_id": "light.spots", "platform": "group"},
            {"entity_id": "light.both", "platform": "group", "area_id": "den"},
        ]);
        let (result, uses) = den(more, |home| {
            for (hour, member, group) in [(1.0, "light.spot", "light.spots"), (2.0, LAMP, "light.both")] {
                home.by_hand(hour * HOUR, member, "on");
                home.by_hand(hour * HOUR + 0.01, group, "on");
            }
        });
        assert_eq!(uses, [json!([false, "light.spots", "Den"]), json!([false, LAMP, "Den"])]);
        assert_eq!(result["read"]["devices"], json!([CEILING, LAMP, "light.spots", SCENE]));
    }
}

#[test]
fn a_hidden_device_is_no_choice_and_an_act_on_it_can_be_overridden() {
    let more = json!([{"entity_id": "light.night", "platform": "x", "hidden_by": "user"}]);
    let (result, uses) = den(more, |home| {
        home.by_automation("automation.night", HOUR, "light.night", "on");
        home.by_hand(HOUR + 20.0, "light.night", "off");
        home.by_hand(2.0 * HOUR, "light.night", "on");
    });
    assert_eq!((acts_and_overrides(&result), uses), ([&json!(1), &json!(1)], vec![]));
}

#[test]
fn bulbs_that_a_bridge_sets_are_credited_to_whoever_called_their_group_or_scene() {
    let group = json!([{"entity_id": ROOM, "platform": "group", "area_id": "den"}]);
    for delay in [-0.4, 0.3, 1.5] {
        let bulbs = |home: &mut Recorder, hour: f64, state| {
            home.by_hand(hour * HOUR + delay, LAMP, state);
            home.by_hand(hour * HOUR + delay + 0.1, CEILING, state);
        };
        let (result, uses) = den(group.clone(), |home| {
            for (hour, state) in [(1.0, "on"), (2.0, "off")] {
                home.by_person(1, hour * HOUR, ROOM, state);
                bulbs(home, hour, state);
            }
            for (name, hour, state) in [("automation.motion", 3.0, "on"), ("automation.thrift", 3.02, "off")]
            {
                home.by_automation(name, hour * HOUR, ROOM, state);
                bulbs(home, hour, state);
            }
            home.by_automation("automation.dusk", 4.0 * HOUR, SCENE, "2026-01-05T04:00:00+00:00");
            home.by_hand(4.0 * HOUR + delay.abs(), LAMP, "on");
            home.by_hand(4.0 * HOUR + 30.0, LAMP, "off");
        });
        assert_eq!(uses, [json!([true, LAMP, "Den"])], "{delay}");
        assert_eq!(acts_and_overrides(&result), [3, 1], "{delay}");
    }
}

#[test]
fn a_light_that_sets_an_automation_off_is_still_a_use() {
    let (result, uses) = den(json!([]), |home| {
        home.by_hand(HOUR, CEILING, "on");
        home.by_automation("automation.follow", HOUR + 0.1, LAMP, "on");
    });
    assert_eq!(
        (acts_and_overrides(&result), uses),
        ([&json!(1), &json!(0)], vec![json!([false, CEILING, "Den"])])
    );
}
