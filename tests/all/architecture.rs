//! The code is laid out as `docs/architecture.md` says.

use std::path::Path;

use crate::support::{files_in, project};

/// The folders of the code map, from the top.
fn folders() -> Vec<String> {
    let map = std::fs::read_to_string(project("docs/architecture.md")).unwrap();
    let rows = map.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    rows.filter(|name| Path::new(&project(&format!("src/{name}"))).is_dir()).map(str::to_owned).collect()
}

/// Each file of a folder, less its comments and its tests.
fn code_in(folder: &str) -> Vec<(String, String)> {
    let files = files_in(project(&format!("src/{folder}")));
    let sources =
        files.iter().filter(|it| it.extension().is_some_and(|it| it == "rs") && !it.ends_with("tests.rs"));
    let code = |file: &Path| {
        let text = std::fs::read_to_string(file).unwrap();
        let lines = text.lines().take_while(|line| *line != "mod tests {");
        lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
    };
    sources.map(|file| (file.display().to_string(), code(file))).collect()
}

fn first_word(text: &str) -> &str {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
}

#[test]
fn the_code_map_has_every_folder() {
    let entries = std::fs::read_dir(project("src")).unwrap().map(|entry| entry.unwrap().path());
    for folder in entries.filter(|path| path.is_dir()) {
        assert!(folders().iter().any(|name| folder.ends_with(name)), "{folder:?}");
    }
}

#[test]
fn each_folder_depends_only_on_those_above_it() {
    // Whatever else the crate's root exports would hide the folder that it comes from.
    let shared = ["error", "host", "interrupt", "words", "Error", "LearnerError", "Problem"];
    let folders = folders();
    for (at, folder) in folders.iter().enumerate() {
        for (file, code) in code_in(folder) {
            for path in code.split("crate::").skip(1) {
                let paths =
                    path.strip_prefix('{').map_or(first_word(path), |list| list.split('}').next().unwrap());
                for name in paths.split(',').map(|it| first_word(it.trim())) {
                    assert!(
                        shared.contains(&name) || folders[..=at].iter().any(|it| it == name),
                        "{file} uses {name}"
                    );
                }
            }
        }
    }
}

/// Otherwise a folder could call one below it through a method, with no path to show for it.
#[test]
fn a_type_has_methods_only_in_its_own_folder() {
    for folder in folders() {
        let files = code_in(&folder);
        let defines = |name: &str| {
            let words = files.iter().flat_map(|(_, code)| code.split("struct ").chain(code.split("enum ")));
            words.map(first_word).any(|it| it == name)
        };
        for (file, code) in &files {
            for line in code.lines().filter(|line| line.starts_with("impl") && !line.contains(" for ")) {
                let generics = line.strip_prefix("impl<").and_then(|rest| rest.split_once("> "));
                let name = first_word(generics.map_or(&line["impl ".len()..], |(_, rest)| rest));
                assert!(defines(name), "{file} has `{line}`");
            }
        }
    }
}

#[test]
fn no_working_type_is_a_stored_format() {
    for folder in ["stats", "monitor", "guard", "engine", "results", "fleet", "stream"] {
        for (file, code) in code_in(folder) {
            assert!(!code.contains("serde"), "{file}: give it a type of its own in `store`");
        }
    }
}
