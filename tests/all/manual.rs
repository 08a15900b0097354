//! Runs every `dollhouse` command that the README and the manual show, in a folder that `init` made.
//!
//! Each must exit with 0, or as its comment says: `# exits with 1`. A block of text straight after a block of shell is what
//! that prints, with `...` for anything. A block whose first line is a comment with a file's name is that file.

use std::path::{Path, PathBuf};

use crate::support::{Sandbox, files_in, project};

/// A flag, the value above which it is too much for a test, and the value that it then gets.
const SMALLER: [(&str, f64, &str); 5] = [
    ("--homes", 20.0, "2"),
    ("--days", 100.0, "20"),
    ("--for", 0.0, "1ms"),
    ("--pace", 0.0, "100000"),
    ("--listen", 0.0, "127.0.0.1:0"),
];

enum Part {
    File { name: String, text: String },
    Commands { lines: Vec<String>, output: String },
}

fn pages() -> Vec<PathBuf> {
    let mut pages = files_in(project("docs"));
    pages.retain(|file| file.extension().unwrap() == "md");
    pages.push(project("README.md").into());
    pages
}

fn parts(page: &str) -> Vec<Part> {
    let (pieces, mut parts) = (Vec::from_iter(page.split("```")), Vec::new());
    for (at, piece) in pieces.iter().enumerate() {
        if at % 2 == 0 {
            let rows = piece.lines().filter(|line| line.starts_with('|'));
            let cells = rows.flat_map(|row| row.split('`').skip(1).step_by(2));
            let lines = cells.filter(|it| it.starts_with("dollhouse ")).map(str::to_owned).collect();
            parts.push(Part::Commands { lines, output: String::new() });
        } else if let Some(script) = piece.strip_prefix("sh\n") {
            let next = pieces.get(at + 2).filter(|_| pieces[at + 1].trim().is_empty());
            let output = next.and_then(|it| it.strip_prefix("text\n")).unwrap_or_default().to_owned();
            parts.push(Part::Commands { lines: script.lines().map(str::to_owned).collect(), output });
        } else if let Some(text) = piece.strip_prefix("json\n// ").or(piece.strip_prefix("python\n# ")) {
            let (name, text) = text.split_once('\n').unwrap();
            parts.push(Part::File { name: name.to_owned(), text: text.to_owned() });
        }
    }
    parts
}

/// Runs a line if it is one of ours, and returns what it printed.
fn run(line: &str, sandbox: &Sandbox) -> Option<String> {
    if line.starts_with("python3 ") && !line.ends_with('&') {
        let script =
            std::process::Command::new("sh").args(["-c", line]).current_dir(sandbox.path("")).status();
        assert!(script.unwrap().success(), "{line}");
        return None;
    }
    let line = line.replace("cargo run --release -- ", "dollhouse ");
    let (_, shown) = line.split_once("dollhouse ").filter(|(it, _)| it.is_empty() || it.ends_with("| "))?;
    let code = shown.split_once("# exits with ").map_or(0, |(_, code)| code.parse().unwrap());
    let command = made_smaller(shown);
    let ran = match command.split(' ').collect::<Vec<_>>()[..] {
        ["studio", ..] => return Some(sandbox.spawn(&format!("{command} --listen 127.0.0.1:0")).address()),
        ["replay", "-", ..] => sandbox.pipe(sandbox.read("production.jsonl"), &command),
        _ => sandbox.run(&command),
    };
    assert_eq!(ran.code, code, "{line}\n{}{}", ran.out, ran.err);
    Some(ran.out)
}

fn made_smaller(command: &str) -> String {
    let mut words = shlex::split(command).unwrap();
    for at in 1..words.len() {
        let is_too_much = |most: f64| !words[at].parse().is_ok_and(|value: f64| value <= most);
        if let Some(&(.., value)) = SMALLER.iter().find(|it| words[at - 1] == it.0 && is_too_much(it.1)) {
            words[at] = value.to_owned();
        }
    }
    shlex::try_join(words.iter().map(String::as_str)).unwrap()
}

fn is_printed(shown: &str, printed: &str) -> bool {
    let fits =
        |line| shown.split("...").try_fold(line, |rest: &str, part| Some(rest.split_once(part.trim())?.1));
    printed.lines().any(|line| fits(line).is_some())
}

fn folder_with_a_users_files() -> Sandbox {
    let (sandbox, history) = (Sandbox::new(), crate::logs::history());
    sandbox
        .write("history.csv", &history)
        .write("events.csv", history.replace("entity_id,state,last_changed", "What,Value,When"));
    sandbox.write("clicks.csv", "item,click,p,city\nhat,1,0.5,Oslo\ncap,0,0.5,Rome\n");
    let recorded = project("tests/home_assistant/recorded");
    for file in files_in(&recorded) {
        let name = file.strip_prefix(&recorded).unwrap().display();
        sandbox.write(&format!("config/{name}"), std::fs::read(&file).unwrap());
    }
    std::fs::copy(sandbox.path("config/activity.csv"), sandbox.path("activity.csv")).unwrap();
    sandbox.write("rooms.csv", "light.*,den\n").json("init");
    for trace in ["week", "production"] {
        sandbox.json(&format!("run worlds/studio.json --days 7 --trace {trace}.jsonl"));
    }
    sandbox
}

#[cfg(unix)]
#[test]
#[ignore = "needs Python"]
fn every_command_in_the_manual_exits_and_prints_as_it_says() {
    let mut count = 0;
    // The page on Python needs the installed wheel, and `tests/python` runs it.
    for page in pages().into_iter().filter(|page| !page.ends_with("python.md")) {
        let sandbox = folder_with_a_users_files();
        for part in parts(&std::fs::read_to_string(&page).unwrap()) {
            match part {
                Part::File { name, text } => drop(sandbox.write(&name, text)),
                Part::Commands { lines, output } => {
                    let printed = Vec::from_iter(lines.iter().filter_map(|line| run(line, &sandbox)));
                    count += printed.len();
                    let printed = printed.concat();
                    for shown in output.lines() {
                        assert!(
                            is_printed(shown, &printed),
                            "{page:?} shows\n{shown}\nbut it prints\n{printed}"
                        );
                    }
                }
            }
        }
    }
    assert!(count > 60, "only {count} commands were found");
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let anchors = |file: &Path| -> Vec<String> {
        let text = std::fs::read_to_string(file).unwrap().to_lowercase();
        let headings =
            text.lines().filter(|line| line.starts_with('#')).map(|it| it.trim_start_matches(['#', ' ']));
        let is_kept = |c: &char| c.is_alphanumeric() || " -".contains(*c);
        headings.map(|it| String::from_iter(it.chars().filter(is_kept)).trim().replace(' ', "-")).collect()
    };
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        // Pictures are left out of the packaged crate.
        for link in links.filter(|link| !link.starts_with("http") && !link.ends_with(".png")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_there =
                file.exists() && (anchor.is_empty() || anchors(&file).iter().any(|it| it == anchor));
            assert!(is_there, "{page:?} links to {link}");
        }
    }
}
