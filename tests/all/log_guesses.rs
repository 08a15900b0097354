//! Formats and columns are guessed only on evidence.

use crate::logs::{Use, history, iso, replay, rows};
use crate::support::Sandbox;

#[test]
fn the_only_column_of_times_is_the_time_whatever_its_heading() {
    let (clean, sandbox) = (replay(history(), "").1, Sandbox::new());
    for heading in ["created", "Zeitpunkt"] {
        let numbered = history()
            .lines()
            .zip(0..)
            .map(|(row, at)| format!("{},{row}\n", if at == 0 { String::new() } else { at.to_string() }))
            .collect::<String>();
        assert!(replay(numbered.replace("last_changed", heading), "").1 == clean, "{heading}");
    }
    let two = history().replace("last_changed", "seen,stored").replace("Z\n", "Z,2026-02-01T00:00:00Z\n");
    sandbox.write("log", two).run("replay log").exits(2).says("--columns");
}

#[test]
fn a_log_with_no_header_is_taken_for_a_format_only_if_most_rows_look_like_it() {
    let rows: [fn(usize) -> String; 7] = [
        |n| format!("2026-01-05 10:{:02}:00 {} {}", n % 60, ["ana", "ben", "user12"][n % 3], n % 2),
        |n| format!("2026-01-05 10:{:02}:00 host{} cron: exit {}", n % 60, n % 3, n % 4),
        |n| format!("{}\t{}\t{}", 1_772_400_000 + 900 * n, 1 + n % 50, n % 3),
        |n| format!("2026-01-05 10:{:02}:00,{}.5,on", n % 60, n % 7),
        |n| format!("2026-01-05 10:{0:02}:00,2026-01-05 11:{0:02}:00,{1},3", n % 60, n % 7),
        |n| {
            format!(
                "2026-01-05 10:{:02}:00 door{} {}",
                n % 60,
                n % 2,
                if n % 5 == 0 { "ON" } else { "knocked" }
            )
        },
        |n| format!("2026-01-05 10:{:02}:00 pump{} {}", n % 60, n % 2, 10 + n),
    ];
    for row in rows {
        let log: Vec<String> = (0..100).map(row).collect();
        Sandbox::new().write("log", log.join("\n")).run("replay log").exits(2).says("--columns");
    }
}

#[test]
fn a_state_under_a_strange_heading_is_taken_only_if_it_is_plain_and_else_asked_for() {
    let (clean, sandbox) = (replay(history(), "").1, Sandbox::new());
    let log = |cells: fn(&str) -> &'static str| {
        let row = |time: String, it: Use, state: &str| format!("{time},{},{}", it.device, cells(state));
        "time,device,a,b\n".to_owned() + &rows(iso, row)
    };
    let plain = [
        log(|state| if state == "on" { "0,on" } else { "1,off" }),
        log(|state| if state == "on" { "0,1" } else { "1200,0" }),
    ];
    for log in plain {
        assert!(replay(log, "").1.iter().map(|it| &it["time"]).eq(clean.iter().map(|it| &it["time"])));
    }
    let doubtful = [
        log(|state| if state == "on" { "0,1" } else { "1,0" }),
        log(|state| if state == "on" { "0,x" } else { "1200,x" }),
        log(|state| if state == "on" { "turned on,x" } else { "turned off,x" }),
    ];
    for log in doubtful {
        sandbox.write("log", log).run("replay log").exits(2).says("--columns");
    }
}

#[test]
fn of_home_assistants_columns_of_times_the_one_that_is_filled_is_the_time() {
    let clean = replay(history(), "").1;
    for header in ["last_updated,last_changed", "last_changed,last_updated", "last_updated_ts,last_changed"] {
        assert!(replay(history().replace("last_changed", header), "").1 == clean, "{header}");
    }
}
