//! `init` and `completions`, which set a new user up.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use serde_json::json;

use super::{Arguments, Output};
use crate::Error;
use crate::export::text::{headed, indented, plural};

/// Pairs each of the project's files with its text.
macro_rules! embedded {
    ($($path:literal,)+) => { [$(($path, include_str!(concat!("../../", $path)))),+] };
}

/// They keep their paths, so that the manual's commands run in a new folder as they do in the project.
const STARTERS: &[(&str, &str)] = &embedded![
    "cluster/merge.sbatch",
    "cluster/shard.sbatch",
    "cluster/submit.sh",
    "dashboards/alertmanager/alertmanager.yml",
    "dashboards/compose.yml",
    "dashboards/grafana/dashboards/bias.json",
    "dashboards/grafana/dashboards/drift.json",
    "dashboards/grafana/dashboards/guard.json",
    "dashboards/grafana/dashboards/production.json",
    "dashboards/grafana/dashboards/quality.json",
    "dashboards/grafana/provisioning/dashboards/dollhouse.yml",
    "dashboards/grafana/provisioning/datasources/prometheus.yml",
    "dashboards/prometheus/prometheus.yml",
    "dashboards/prometheus/rules.test.yml",
    "dashboards/prometheus/rules.yml",
    "examples/python/plain_learner.py",
    "examples/python/producer.py",
    "examples/python/requirements.txt",
    "examples/python/river_learner.py",
    "examples/python/vw_bandit.py",
    "examples/python/vw_learner.py",
    "scenarios/everyday/change-of-mind.json",
    "scenarios/everyday/each-their-own.json",
    "scenarios/everyday/lounge.library.json",
    "scenarios/everyday/new-lamp.json",
    "scenarios/everyday/not-the-heater.json",
    "scenarios/everyday/stereo-in-the-dark.json",
    "scenarios/homes/nobody-is-driven-away.json",
    "scenarios/homes/nobody-is-trained.json",
    "scenarios/homes/scrambled-model.json",
    "scenarios/paper/1-a-favourite-comes-back.json",
    "scenarios/paper/2-used-together.json",
    "scenarios/paper/3-room-by-room.json",
    "scenarios/rewards/finds-the-best.json",
    "scenarios/rewards/follows-a-change.json",
    "scenarios/rewards/morning-and-evening.json",
    "scenarios/rewards/playlists.library.json",
    "scenarios/rewards/tries-a-newcomer.json",
    "worlds/assisted-living.json",
    "worlds/calm-population.json",
    "worlds/family.json",
    "worlds/one-choice.json",
    "worlds/population.json",
    "worlds/shared.json",
    "worlds/studio.json",
    "worlds/thumbs.json",
    "worlds/tolerant.json",
    "worlds/unpredictable.json",
];

const NEXT_STEPS: [(&str, &str); 4] = [
    ("Simulate", "dollhouse run worlds/family.json --days 90"),
    ("Test", "dollhouse test scenarios"),
    ("Your learner", "dollhouse check --learner 'exec:python3 examples/python/plain_learner.py'"),
    ("Grafana", "docker compose -f dashboards/compose.yml up -d"),
];

/// Write starter files: worlds, scenarios, Python learners, dashboards and Slurm scripts
#[derive(Args)]
#[command(after_help = "A file that is already there is left as it is.

Example:
  dollhouse init my-homes")]
pub(super) struct Init {
    /// Where to write them
    #[arg(default_value = ".")]
    directory: PathBuf,
}

/// Print a script that lets a shell complete commands and flags
#[derive(Args)]
#[command(after_help = "Examples:
  dollhouse completions bash > ~/.local/share/bash-completion/completions/dollhouse
  dollhouse completions fish > ~/.config/fish/completions/dollhouse.fish")]
pub(super) struct Completions {
    shell: Shell,
}

impl Init {
    pub(super) fn execute(self) -> Result<Output, Error> {
        let (mut written, mut kept) = (Vec::new(), Vec::new());
        for &(name, text) in STARTERS {
            let path = self.directory.join(name);
            fs::create_dir_all(path.with_file_name(""))
                .map_err(Error::file("create the folder of", &path))?;
            match File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())) {
                Ok(()) => written.push(name),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => kept.push(name),
                Err(error) => return Err(Error::file("write", &path)(error)),
            }
        }
        let left = (!kept.is_empty()).then(|| format!(", and left {} that were there already", kept.len()));
        let count = plural(written.len() as u64, "file");
        let is_here = self.directory.as_os_str() == ".";
        let folder = if is_here { "this folder".to_owned() } else { self.directory.display().to_string() };
        let mut lines = vec![
            format!("Wrote {count} in {folder}{}. From there:", left.unwrap_or_default()),
            String::new(),
        ];
        lines.extend(indented(headed(NEXT_STEPS.map(|(job, command)| (job, command.to_owned())))));
        Ok(Output::done(lines, json!({"written": written, "kept": kept})))
    }
}

impl Completions {
    pub(super) fn execute(self) -> Output {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "dollhouse", &mut script);
        let script = String::from_utf8_lossy(&script);
        Output::done(script.lines().map(str::to_owned).collect(), json!({"script": script}))
    }
}
