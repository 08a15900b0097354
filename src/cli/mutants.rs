//! `mutants`.

use std::path::PathBuf;

use clap::Args;
use console::style;
use serde_json::json;

use super::flags::LearnerFlags;
use super::{Output, progress};
use crate::Error;
use crate::engine::Verdict;
use crate::export::text::{badge, indented, table};
use crate::learn::Flaw;
use crate::suite::{MutationSuite, read_suite};
use crate::words::{Word, tame};

/// Measure a suite by how many deliberately faulty learners it catches
#[derive(Args)]
#[command(
    after_help = "Each mutant is the learner with one flaw. `--learner mutant:NAME` runs one in any command.

Examples:
  dollhouse mutants scenarios/paper
  dollhouse mutants scenarios --all"
)]
pub(super) struct Mutants {
    /// Scenarios, or folders of them
    #[arg(required_unless_present = "all")]
    paths: Vec<PathBuf>,
    /// Count the built-in properties and laws as part of the suite
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    learner: LearnerFlags,
}

impl Mutants {
    pub(super) fn execute(self) -> Result<Output, Error> {
        let suite = if self.paths.is_empty() { Vec::new() } else { read_suite(&self.paths)? };
        let setup = self.learner.setup()?;
        let hunt = MutationSuite::new(&setup, &suite, self.all)?;
        if hunt.is_empty() {
            return Err(Error::Usage(
                "the learner fails every test even without a flaw, so none can catch a mutant".to_owned(),
            ));
        }
        let flaws = progress::bar(Some(Flaw::ALL.len() as u64)).wrap_iter(Flaw::ALL.iter());
        let fates = flaws.map(|&flaw| Ok((flaw, hunt.catcher(flaw)?))).collect::<Result<Vec<_>, Error>>()?;
        let caught = fates.iter().filter(|(_, catcher)| catcher.is_some()).count();
        let verdict = Verdict::of(caught == fates.len());
        let row = |(flaw, catcher): &(Flaw, Option<String>)| {
            let fate = catcher
                .as_ref()
                .map_or(style("survived".to_owned()).red(), |it| style(format!("caught by {}", tame(it))));
            [flaw.to_string(), fate.to_string()]
        };
        let mut lines =
            vec![format!("{}  {caught} of {} mutants caught", badge(verdict), fates.len()), String::new()];
        lines.extend(indented(table(fates.iter().map(row))));
        lines.extend(
            hunt.left_out
                .iter()
                .map(|it| format!("  Left out, since the sound learner fails it: {}", tame(it))),
        );
        let mutants: Vec<_> =
            fates.iter().map(|(flaw, catcher)| json!({"name": flaw, "caught_by": catcher})).collect();
        Ok(Output::judged(
            lines,
            json!({"verdict": verdict, "caught": caught, "mutants": mutants, "left_out": hunt.left_out}),
            verdict,
        ))
    }
}
