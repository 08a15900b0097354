//! The rule by which a person's change is a correction of an automation's act.

use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::recorder::{DAY, HOUR, Recorder, replay};
use crate::support::Sandbox;

const CEILING: &str = "light.den_ceiling";
const LAMP: &str = "light.den_lamp";
const DEVICES: [&str; 7] = [
    CEILING,
    LAMP,
    "fan.den_fan",
    "light.hall_spot",
    "cover.den_blind",
    "media_player.den_radio",
    "switch.den_relay",
];

/// What became of each act, after `story` has begun at one o'clock: `stood`, `rejected`, or the devices that were wanted.
fn fates(flags: &str, story: impl FnOnce(&mut Recorder)) -> Value {
    let sandbox = Sandbox::new();
    story(&mut Recorder::new(&sandbox, &DEVICES));
    let fate = |cycle: &Value| match (cycle["ideal"].as_array(), cycle["feedback"] == "reject") {
        (Some(ideal), _) => ideal.iter().map(|link| link["to"].clone()).collect(),
        (None, true) => json!("rejected"),
        (None, false) => json!("stood"),
    };
    replay(&sandbox, &format!("home --learner recorded {flags}")).1.iter().map(fate).collect()
}

/// After an automation has turned the ceiling light on, a person makes these changes, so many seconds later.
fn after_dusk(flags: &str, changes: &[(f64, &str, &str)]) -> Value {
    let fates = fates(flags, |home| {
        home.by_automation("automation.dusk", HOUR, CEILING, "on");
        for &(seconds, entity, state) in changes {
            home.by_person(1, HOUR + seconds, entity, state);
        }
    });
    fates[0].clone()
}

#[test]
fn an_act_is_corrected_by_what_a_person_does_within_the_window() {
    assert_eq!(after_dusk("", &[]), "stood");
    assert_eq!(after_dusk("", &[(119.0, CEILING, "off")]), json!([]));
    assert_eq!(after_dusk("", &[(121.0, CEILING, "off")]), "stood");
    assert_eq!(after_dusk("--undo-within 10m", &[(590.0, CEILING, "off")]), json!([]));
    assert_eq!(after_dusk("", &[(20.0, CEILING, "on")]), "rejected", "it was dimmed");
    assert_eq!(after_dusk("", &[(20.0, CEILING, "off"), (25.0, LAMP, "on")]), json!([LAMP]));
    assert_eq!(after_dusk("", &[(20.0, LAMP, "on"), (25.0, CEILING, "off")]), json!([LAMP]));
    assert_eq!(after_dusk("", &[(20.0, CEILING, "off"), (200.0, LAMP, "on")]), json!([]));
    assert_eq!(after_dusk("", &[(20.0, LAMP, "on")]), "stood", "one more light replaces none");
    let others = [(20.0, CEILING, "off"), (25.0, "fan.den_fan", "on"), (30.0, "light.hall_spot", "on")];
    assert_eq!(after_dusk("", &others), json!([]), "a fan is no light, and the hall is another room");
}

#[test]
fn what_is_left_of_an_act_is_still_wanted() {
    let fates = fates("", |home| {
        let dusk = home.by_automation("automation.dusk", HOUR, CEILING, "on");
        home.call(dusk, HOUR + 2.0, LAMP, "on");
        home.by_hand(HOUR + 30.0, CEILING, "off");
    });
    assert_eq!(fates, json!([[LAMP]]));
}

#[test]
fn what_devices_and_other_automations_do_is_no_correction() {
    let fates = fates("", |home| {
        let blink = home.by_automation("automation.blink", HOUR, LAMP, "on");
        home.call(blink, HOUR + 2.0, LAMP, "off");
        home.by_automation("automation.dusk", 2.0 * HOUR, CEILING, "on");
        home.by_hand(2.0 * HOUR + 9.0, CEILING, "on");
        home.by_automation("automation.thrift", 2.0 * HOUR + 30.0, CEILING, "off");
        home.by_automation("automation.chime", 3.0 * HOUR, "media_player.den_radio", "playing");
        home.by_hand(3.0 * HOUR + 9.0, "media_player.den_radio", "idle");
        home.by_automation("automation.gate", 4.0 * HOUR, "switch.den_relay", "on");
        home.by_hand(4.0 * HOUR + 0.5, "switch.den_relay", "off");
        home.by_hand(5.0 * HOUR, "cover.den_blind", "open");
        home.by_automation("automation.shade", 6.0 * HOUR, "cover.den_blind", "closing");
        home.by_hand(6.0 * HOUR + 12.0, "cover.den_blind", "open");
        home.by_automation("automation.dusk", 7.0 * HOUR, CEILING, "on");
        home.by_hand(7.0 * HOUR + 9.0, CEILING, "unavailable");
        home.by_hand(7.0 * HOUR + 20.0, CEILING, "off");
    });
    assert_eq!(fates, json!(vec!["stood"; 8]));
}

#[test]
fn turning_off_rejects_a_setting_unless_the_device_is_set_all_the_time() {
    for (minutes_alone, fate) in [(20.0, "rejected"), (1.5, "stood")] {
        let fates = fates("", |home| {
            home.by_hand(HOUR - 60.0 * minutes_alone, CEILING, "on");
            home.by_automation("automation.dim", HOUR, CEILING, "on");
            home.by_hand(HOUR + 30.0, CEILING, "off");
        });
        assert_eq!(fates, json!([fate]));
    }
}

#[test]
fn devices_whose_rooms_are_not_known_do_not_replace_each_other() {
    let fates = fates("", |home| {
        home.by_hand(0.0, "light.one", "off");
        home.by_hand(0.0, "light.other", "off");
        home.by_automation("automation.dusk", HOUR, "light.one", "on");
        home.by_person(1, HOUR + 10.0, "light.one", "off");
        home.by_person(2, HOUR + 20.0, "light.other", "on");
    });
    assert_eq!(fates, json!([[]]));
}

#[test]
fn a_home_in_which_people_choose_nothing_still_tells_of_its_automations() {
    let sandbox = Sandbox::new();
    let mut home = Recorder::new(&sandbox, &[CEILING]);
    home.by_automation("automation.dusk", HOUR, CEILING, "on");
    home.by_person(1, HOUR + 10.0, CEILING, "off");
    drop(home);
    sandbox.run("replay home").exits(0).says("the cycles are the automations' acts").says("1 undone");
}

#[test]
fn the_monitors_name_the_automation_that_has_come_to_be_overridden_and_are_quiet_otherwise() {
    for (seed, later_chance) in [(1, 0.05), (2, 0.05), (1, 0.7), (2, 0.7)] {
        let (sandbox, mut rng) = (Sandbox::new(), rand::rngs::Xoshiro256PlusPlus::seed_from_u64(seed));
        let mut home = Recorder::new(&sandbox, &DEVICES);
        for (day, hour) in (0..50).flat_map(|day| (6..22).map(move |hour| (day, hour))) {
            let time = f64::from(day) * DAY + f64::from(hour) * HOUR;
            let (name, light) =
                [("automation.den", CEILING), ("automation.hall", "light.hall_spot")][hour as usize % 2];
            let run = home.by_automation(name, time, light, "on");
            if rng.random_bool(if day >= 35 && light == CEILING { later_chance } else { 0.05 }) {
                home.by_person(1, time + 30.0, light, "off");
            } else {
                home.call(run, time + 900.0, light, "off");
            }
            home.by_person(1, time + 1_800.0, LAMP, ["on", "off"][hour as usize % 2]);
        }
        drop(home);
        let beside = replay(&sandbox, "home").0["household"]["automations"].clone();
        let watched = replay(&sandbox, "home --learner recorded").0;
        let drops = |events: &Value| -> Vec<String> {
            let alerts = events.as_array().unwrap().iter().map(|it| &it["alert-opened"]);
            alerts.filter(|it| it["kind"] == "quality-drop").map(|it| it["detail"].to_string()).collect()
        };
        let (found, is_worse) = (drops(&beside["events"]), later_chance > 0.5);
        assert_eq!(found, drops(&watched["events"]));
        assert_eq!(
            found.first().map(|it| it.contains("automation.den")),
            is_worse.then_some(true),
            "{found:?}"
        );
        assert_eq!(beside["trend"] == "rising", is_worse);
    }
}
