//! `report`, `merge`, `incident` and `export`, which read finished runs.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use console::style;
use serde_json::json;

use super::outputs::conclude;
use super::{Output, terminal};
use crate::assembly::Time;
use crate::export::text::{headed, indented, plural};
use crate::export::{html, losses, openmetrics};
use crate::fleet::merge;
use crate::guard::Setup;
use crate::results::{Summary, command_line};
use crate::store::SCENARIO;
use crate::words::{shell_word, tame};
use crate::{Error, Problem};

/// Write a finished run's report, as one HTML file
#[derive(Args)]
#[command(after_help = "Example:
  dollhouse run --out demo && dollhouse report demo --out demo.html")]
pub(super) struct Report {
    /// A folder that `--out` made
    directory: PathBuf,
    /// The file to write [default: report.html in that folder]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

/// Join the shards of a fleet into the result of the unsplit run
#[derive(Args)]
#[command(after_help = "Example:
  dollhouse run worlds/population.json --homes 100 --shard 1/2 --out first
  dollhouse run worlds/population.json --homes 100 --shard 2/2 --out second
  dollhouse merge first second --out whole")]
pub(super) struct Merge {
    /// The shards' folders, in any order
    #[arg(required = true)]
    shards: Vec<PathBuf>,
    /// A new folder for the whole
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

/// Look into an incident that nothing planted explains, or keep it as a scenario
#[derive(Args)]
#[command(after_help = "Example:
  dollhouse incident night 1 --out scenarios/false-gap.json")]
pub(super) struct Incident {
    /// A folder that `run --out` made
    directory: PathBuf,
    /// Its place in the summary's list, or in the report's
    #[arg(default_value = "1")]
    rank: NonZeroUsize,
    /// Write it as a scenario that fails for as long as it recurs
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

/// Write a finished run's metrics on its simulated time axis, for Prometheus to load
#[derive(Args)]
#[command(after_help = "Example:
  dollhouse run --out demo && dollhouse export demo")]
pub(super) struct Export {
    /// A folder that `--out` made
    directory: PathBuf,
    /// The OpenMetrics file to write [default: metrics.om in that folder]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Report {
    pub(super) fn execute(self) -> Result<Output, Error> {
        terminal::check_outputs([&self.out], None)?;
        let file = self.out.unwrap_or(self.directory.join("report.html"));
        let summary = Summary::read(&self.directory)?;
        terminal::write_file(&file, &html::run(&summary))?;
        Ok(Output::done(vec![format!("Wrote {}", file.display())], json!({"file": file.to_string_lossy()})))
    }
}

impl Merge {
    pub(super) fn execute(self) -> Result<Output, Error> {
        let (summary, directory) = merge(&self.shards, &self.out)?;
        conclude(&summary, Some(&directory))
    }
}

impl Incident {
    pub(super) fn execute(self) -> Result<Output, Error> {
        terminal::check_outputs([&self.out], None)?;
        let summary = Summary::read(&self.directory)?;
        let kept = &summary.totals.incidents.gravest;
        let replayed = || {
            Problem::new(
                &self.directory,
                None,
                "a replayed home cannot be run again for evidence",
                "its report.html and events.jsonl tell of each alert",
            )
        };
        let timeline = summary.job.timeline().ok_or_else(replayed)?;
        let Some(incident) = kept.get(self.rank.get() - 1) else {
            let cause = format!("there is no incident {} here", self.rank);
            return Err(Problem::new(
                &self.directory,
                None,
                cause,
                format!("this run kept {}", plural(kept.len() as u64, "incident")),
            )
            .into());
        };
        let (alert, folder) = (&incident.alert, summary.evidence_folder(self.rank.get()).unwrap_or_default());
        // The scenario holds the seed itself.
        let setup = Setup { seed: 0, ..summary.setup.clone() };
        let keep =
            |file: &Path| terminal::write_file(file, &incident.scenario(timeline, summary.setup.seed).text());
        self.out.as_deref().map_or(Ok(()), keep)?;
        let folder = (self.rank.get() <= summary.totals.incidents.worst().len()).then_some(folder);
        let scenario = self.out.or(folder.as_ref().map(|it| it.join(SCENARIO)));
        let test = scenario.map(|file| command_line(&setup, "test", Some(&file), &[]));
        let evidence = folder.as_ref().map_or("kept only for the five gravest".to_owned(), |folder| {
            format!("{}: before.snapshot, cycles.jsonl and learner.log", folder.display())
        });
        let again = summary.command(Some(incident.home));
        let rows = [
            ("What", tame(&alert.detail)),
            (
                "When",
                format!(
                    "home {}, from {} for {}",
                    incident.home,
                    alert.opened,
                    plural(incident.cycles, "cycle")
                ),
            ),
            ("Diagnosis", alert.diagnosis_in_words()),
            (
                "Done",
                if alert.actions.is_empty() { "nothing".to_owned() } else { tame(&alert.actions.join("; ")) },
            ),
            ("Loss", losses::in_a_line(&incident.losses)),
            ("Evidence", evidence),
            ("Run again", again.clone()),
            ("As a test", test.clone().unwrap_or("add --out FILE to write it as a scenario".to_owned())),
        ];
        let mut lines = vec![style(format!("{} {}", alert.severity, alert.kind)).bold().to_string()];
        lines.extend(indented(headed(rows)));
        Ok(Output::done(
            lines,
            json!({"incident": crate::export::json::incident(incident), "evidence": folder.as_deref().map(Path::to_string_lossy), "run": again, "test": test}),
        ))
    }
}

impl Export {
    pub(super) fn execute(self) -> Result<Output, Error> {
        const WEEK: i64 = 7 * Time::DAY;
        terminal::check_outputs([&self.out], None)?;
        let summary = Summary::read(&self.directory)?;
        let history = &summary.totals.history;
        let timeless = || {
            Problem::new(
                &self.directory,
                None,
                "its cycles had no times, so it has no time axis",
                "give each cycle a `time`",
            )
        };
        let (begun, step) = (history.start.ok_or_else(timeless)?, history.step_days() as i64);
        let length = (history.points.len() as i64 - 1) * step * Time::DAY;
        // Prometheus loads nothing from the future or the last three hours. Whole weeks keep weekends in place.
        let weeks = ((begun.unix() + length - (Time::now().unix() - Time::DAY)).max(0) as u64)
            .div_ceil(WEEK as u64) as i64;
        let (start, file) =
            (begun.plus(-weeks * WEEK), self.out.unwrap_or(self.directory.join("metrics.om")));
        let name = std::path::absolute(&self.directory)
            .ok()
            .and_then(|it| Some(it.file_name()?.to_string_lossy().into_owned()));
        terminal::write_file(&file, &openmetrics(&summary, start.unix(), &name.unwrap_or_default()))?;

        let (blocks, years) = (
            shell_word(&file.with_extension("tsdb")),
            (Time::now().unix() - start.unix()) / (365 * Time::DAY) + 2,
        );
        let commands = [
            format!(
                "promtool tsdb create-blocks-from openmetrics --max-block-duration=744h {} {blocks}",
                shell_word(&file)
            ),
            format!(
                "prometheus --config.file=/dev/null --storage.tsdb.path={blocks} --storage.tsdb.retention.time={years}y \
                 --query.lookback-delta={}h --web.listen-address=127.0.0.1:9091",
                24 * step + 1
            ),
        ];
        let (end, moved) = (
            start.plus(length),
            if weeks > 0 { format!(", moved {weeks} weeks back to end in the past") } else { String::new() },
        );
        let mut lines = vec![format!(
            "Wrote {}: {:.10} to {:.10}{moved}. Load it with:",
            file.display(),
            start.to_string(),
            end.to_string()
        )];
        lines.extend(indented(commands.clone()));
        // Dates typed in a browser's own zone could miss the last sample, which holds the verdict.
        let [from, to] = [start, end].map(|time| 1_000 * time.unix());
        let link = format!(
            "http://127.0.0.1:3000/d/dollhouse-quality?var-datasource=exported&var-step={step}d&from={from}&to={to}"
        );
        lines.push(format!("Then open {link}"));
        let json = json!({"file": file.to_string_lossy(), "start": start.unix(), "end": end.unix(), "step_days": step, "commands": commands, "grafana": link});
        Ok(Output::done(lines, json))
    }
}
