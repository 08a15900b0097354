//! What `run` and `replay` share: the server, the progress bar, the run directory and the result.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::ProgressBar;

use super::flags::{address, positive, seconds};
use super::{Output, progress, terminal};
use crate::Error;
use crate::assembly::Time;
use crate::engine::Verdict;
use crate::export::{html, json, text};
use crate::format::to_readable_json;
use crate::guard::Setup;
use crate::interrupt::check_interrupt;
use crate::results::{Job, LiveMetrics, Outputs, Summary, Tables, Trace};
use crate::store::{LEARNER_LOG, RunDirectory};
use crate::web::Watch;

/// Long enough for a page that is open to be told.
const LINGER_WHEN_INTERRUPTED: Duration = Duration::from_millis(800);

#[derive(Args)]
pub(super) struct OutputFlags {
    /// Write every cycle as a trace
    #[arg(long, value_name = "FILE")]
    pub(super) trace: Option<PathBuf>,
    /// Write tables as CSV in a folder: by home and day, by group, alerts, actions and cycles
    #[arg(long, value_name = "DIR")]
    pub(super) tables: Option<PathBuf>,
    /// The most rows in the table of cycles
    #[arg(long, value_name = "N", default_value_t = Tables::USUAL_CYCLE_ROWS, requires = "tables")]
    cycle_rows: u64,
    /// Keep the inputs, the event log, the learner's log, checkpoints, models, the summary and a report in a folder
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,
    /// Serve a live view, and /metrics for Prometheus, as in 127.0.0.1:9464
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    listen: Option<SocketAddr>,
    /// Slow down to this many of a home's days each second
    #[arg(long, value_name = "DAYS", value_parser = positive)]
    pace: Option<f64>,
    /// Go on serving this long after the end [default: until Prometheus has seen it]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "listen")]
    linger: Option<Duration>,
}

impl OutputFlags {
    /// Checks that the tables will take the place of nothing that is worth keeping.
    pub(super) fn check_tables(&self, inputs: &[&Path]) -> Result<(), Error> {
        let Some(folder) = self.tables.as_deref().filter(|it| it.exists()) else { return Ok(()) };
        if !folder.is_dir() {
            return Err(Error::Usage(format!("{} is a file; give --tables a folder", folder.display())));
        }
        let files: Vec<_> = Tables::files_in(folder).map(Some).collect();
        terminal::check_outputs(files.iter().chain([&self.trace]), inputs.iter().copied())?;
        let is_foreign =
            |file: &&PathBuf| file.metadata().is_ok_and(|it| it.len() > 0) && !Tables::is_a_table(file);
        files.iter().flatten().find(is_foreign).map_or(Ok(()), |file| {
            Err(Error::Usage(format!(
                "{} is not one of Dollhouse's tables, and would be lost; give --tables another folder",
                file.display()
            )))
        })
    }

    /// Does `work`. The port is taken before `open` makes a directory, so that a taken one leaves nothing behind.
    pub(super) fn carry_out(
        &self,
        setup: &Setup,
        job: &Job,
        is_long: bool,
        bar: &ProgressBar,
        open: impl FnOnce() -> Result<Option<RunDirectory>, Error>,
        work: impl FnOnce(&Outputs) -> Result<Summary, Error>,
    ) -> Result<Output, Error> {
        let live = LiveMetrics::default();
        let server = self
            .listen
            .map(|address| Watch::start(address, live.clone(), setup.clone(), job.title()))
            .transpose()?;
        if let Some(Watch { server, .. }) = &server {
            let is_brief = self.pace.is_none() && !is_long;
            let hint = if is_brief { "; add --pace 2 to slow the run enough to watch" } else { "" };
            terminal::note(format!("Serving http://{}/ and /metrics{hint}", server.address));
        }
        let is_a_fleet = job.timeline().is_some_and(|it| it.homes > 1);
        let outputs = Outputs {
            pace: self.pace,
            directory: open()?,
            trace: self.trace.as_deref().map(|path| Trace::create(path, is_a_fleet)).transpose()?,
            tables: self.tables.as_deref().map(|folder| Tables::new(folder, self.cycle_rows)),
            learner_log: setup.learner.log.clone(),
            is_watched: server.is_some(),
            live: live.clone(),
            for_an_order: None,
        };
        if let Some(directory) = &outputs.directory {
            outputs.learner_log.keep_in(&directory.path().join(LEARNER_LOG));
        }
        let update = |bar: &ProgressBar| {
            let status = outputs.live.status();
            let (tally, homes) = (&status.totals.tally, status.totals.homes);
            let homes = if homes > 0 { text::plural(homes, "home") + ", " } else { String::new() };
            bar.set_position(tally.home_seconds / Time::DAY as u64);
            if tally.cycles == 0 {
                // Workers say nothing of a home until it has finished.
                return bar.set_message("waiting for the first figures");
            }
            bar.set_message(format!(
                "{homes}{}, {}",
                text::plural(tally.cycles, "cycle"),
                crate::export::quality::in_short(tally)
            ));
        };
        let concluded = match progress::keep_up(bar, update, || work(&outputs)) {
            Ok(summary) => finish(&summary, &outputs).map(|output| (summary, output)),
            Err(error) => {
                outputs.tables.iter().for_each(Tables::abandon);
                if let Some(it) = outputs.directory.filter(|_| self.out.is_some()) {
                    RunDirectory::abandon(it);
                }
                Err(error)
            }
        };
        if let Some(server) = &server {
            server.conclude(concluded.as_ref().map(|(summary, _)| summary));
            // A command that was wrong from the start has nothing to show.
            if live.has_begun() {
                self.linger(server);
            }
        }
        concluded.map(|(_, output)| output)
    }

    /// Goes on serving until those who were watching have seen the end.
    fn linger(&self, server: &Watch) {
        let ended = Instant::now();
        let is_awaited =
            || self.linger.map_or_else(|| server.awaits_a_visit_since(ended), |it| ended.elapsed() < it);
        let mut is_waiting = is_awaited();
        while is_waiting && (check_interrupt().is_ok() || ended.elapsed() < LINGER_WHEN_INTERRUPTED) {
            // One more wait after the last visit lets its answer get out.
            is_waiting = is_awaited();
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

fn finish(summary: &Summary, outputs: &Outputs) -> Result<Output, Error> {
    if let Some(tables) = &outputs.tables {
        tables.finish(&summary.totals.tally)?;
    }
    conclude(summary, outputs.directory.as_ref())
}

/// A run's result, which is also kept in its directory.
pub(super) fn conclude(summary: &Summary, directory: Option<&RunDirectory>) -> Result<Output, Error> {
    let json = json::summary(summary);
    directory.map_or(Ok(()), |directory| directory.write("summary.json", &to_readable_json(&json)))?;
    directory.map_or(Ok(()), |directory| directory.write("report.html", &html::run(summary)))?;
    let verdict = summary.check_learner().map(|()| summary.verdict().unwrap_or(Verdict::Pass));
    let ending = if summary.is_interrupted { Err(Error::Interrupted) } else { verdict };
    Ok(Output { text: text::summary(summary), json, page: None, ending }.with_page(|| html::run(summary)))
}
