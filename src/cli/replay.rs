//! `replay`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::flags::{HintFlags, LearnerFlags, memory};
use super::outputs::OutputFlags;
use super::{Output, progress, terminal};
use crate::Error;
use crate::export::text;
use crate::guard::GuardMode;
use crate::results::Job;
use crate::store::{Plan, RunDirectory};
use crate::stream::{News, ReplayOptions, USUAL_MEMORY, replay};

/// Run a real home's log, a trace or a live stream through the same learner, monitors and guard
#[derive(Args)]
#[command(after_help = "Home Assistant, CASAS and interval logs are recognised as they are.

Examples:
  dollhouse replay /config                       # Home Assistant's folder, also while it runs
  dollhouse replay /config --learner recorded    # its automations, as what was served
  dollhouse replay history.csv --zone Europe/Oslo
  dollhouse replay events.csv --columns time=When,device=What,state=Value --rooms rooms.csv
  dollhouse replay week.jsonl --learner frequent
  tail -F -n +1 production.jsonl | dollhouse replay - --learner recorded --listen 127.0.0.1:9464 --out watch")]
pub(super) struct Replay {
    /// A log, a trace, or Home Assistant's folder or database; - follows a live trace on standard input, and goes on from what --out holds
    file: PathBuf,
    /// Keep to this much memory, as in 2GB. Past it, idle homes wait on disk [default: 500MB]
    #[arg(long, value_name = "SIZE", value_parser = memory)]
    memory: Option<usize>,
    #[command(flatten)]
    outputs: OutputFlags,
    #[command(flatten)]
    hints: HintFlags,
    #[command(flatten)]
    learner: LearnerFlags,
}

impl Replay {
    pub(super) fn execute(self) -> Result<Output, Error> {
        let optional_inputs = [&self.hints.rooms, &self.learner.from].into_iter().flatten();
        let inputs: Vec<&Path> = optional_inputs.chain([&self.file]).map(PathBuf::as_path).collect();
        terminal::check_outputs([&self.outputs.trace], inputs.iter().copied())?;
        self.outputs.check_tables(&inputs)?;
        let (setup, bar) = (self.learner.setup_for_a_recording()?, progress::bar(None));
        if setup.learner.is_recorded() && setup.guard == Some(GuardMode::On) {
            return Err(Error::Usage(
                "production can be watched but not guarded from here; leave out --guard on".to_owned(),
            ));
        }
        let job = Job::Replay(self.file.clone());
        if job.is_a_stream() && self.outputs.tables.is_some() {
            return Err(Error::Usage(
                "a stream has no end, and so no tables; write it with --trace, and replay that".to_owned(),
            ));
        }
        let is_a_restart = self.outputs.out.as_ref().is_some_and(|out| out.exists());
        // Through a pipe, there is no telling whether the stream is being read from that very file.
        let is_piped = || {
            same_file::Handle::stdin().and_then(|it| it.as_file().metadata()).is_ok_and(|it| !it.is_file())
        };
        let has_data = |trace: &&PathBuf| trace.metadata().is_ok_and(|it| it.is_file() && it.len() > 0);
        if let Some(trace) = self.outputs.trace.as_ref().filter(has_data)
            && job.is_a_stream()
            && (is_a_restart || is_piped())
        {
            return Err(Error::Usage(format!(
                "{} may hold an earlier part of the stream, or its input; give --trace a new file",
                trace.display()
            )));
        }
        let shown = bar.clone();
        let listener = move |news: News| {
            if let Some(line) = text::news(news) {
                shown.suspend(|| terminal::note(line));
            }
        };
        let options = ReplayOptions {
            hints: self.hints.hints()?,
            wants_baselines: true,
            memory: self.memory.unwrap_or(USUAL_MEMORY),
            listener: Some(Box::new(listener)),
        };
        let open = || match self.outputs.out.as_deref() {
            None => Ok(None),
            Some(path) if job.is_a_stream() => RunDirectory::follow(path, &setup).map(Some),
            Some(path) => {
                RunDirectory::create(path, &Plan::replay(&setup, &self.file)?, &setup, None).map(Some)
            }
        };
        self.outputs.carry_out(&setup, &job, job.is_a_stream(), &bar, open, |outputs| {
            replay(&setup, &self.file, &options, outputs)
        })
    }
}
