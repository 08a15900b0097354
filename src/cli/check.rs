//! `check` and `schema`.

use std::path::PathBuf;

use clap::Args;
use console::style;
use serde_json::{Map, Value, json};

use super::Output;
use super::flags::{HintFlags, SetupFlags};
use crate::engine::Verdict;
use crate::export::text::{badge, indented, plural, table};
use crate::format::Timeline;
use crate::guard::Setup;
use crate::suite::{Breach, Law, LawResult, Lint, check_laws};
use crate::words::{Word, tame};
use crate::{Error, format};

/// A longer case is left to `--json`.
const MAX_CYCLES_SHOWN: usize = 12;

/// Find faults in files, or hold a learner to the laws
#[derive(Args)]
#[command(after_help = "Examples:
  dollhouse check scenarios worlds week.jsonl
  dollhouse check --learner 'exec:python3 my_learner.py'
  dollhouse check worlds/thumbs.json --learner oce --law pure,probabilities")]
pub(super) struct Check {
    /// Worlds, scenarios, traces and logs, or folders of them; with --learner, the world to try the laws in
    #[arg(required_unless_present = "learner")]
    paths: Vec<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// The learner to hold to the laws
    #[arg(long, value_name = "LEARNER")]
    learner: Option<String>,
    /// Only these laws: valid, repeatable, resumable, pure, unseen, order, names, bystander, probabilities
    #[arg(long, value_name = "LAW,...", value_delimiter = ',', requires = "learner")]
    law: Vec<Law>,
    #[command(flatten)]
    setup: SetupFlags,
    #[command(flatten)]
    hints: HintFlags,
}

/// Print a JSON Schema, so that an editor can complete these files
#[derive(Args)]
#[command(after_help = "Example:
  dollhouse schema scenario > scenario.schema.json")]
pub(super) struct Schema {
    /// scenario, timeline, world, or trace (one line of it)
    kind: format::Schema,
}

impl Check {
    pub(super) fn execute(self) -> Result<Output, Error> {
        let Some(learner) = &self.learner else {
            return Ok(files(&Lint::of(&self.paths, &self.hints.hints()?)?, self.strict));
        };
        let timeline = match &self.paths[..] {
            [] => None,
            [path] => Some(Timeline::read(path)?),
            _ => {
                return Err(Error::Usage(
                    "the laws are tried in one world; leave out --learner to check files".to_owned(),
                ));
            }
        };
        let setup = self.setup.with(Some(learner), None)?;
        let chosen = if self.law.is_empty() { Law::ALL } else { &self.law };
        let mut results = check_laws(&setup, chosen, timeline.as_ref().map(|it| &it.world))?;
        // A learner need not state probabilities, so unless that law is asked for it binds only those that do.
        let is_tested = |result: &LawResult| result.verdict() != Verdict::Inconclusive;
        results.retain(|(law, result)| {
            *law != Law::Probabilities || self.law.contains(law) || is_tested(result)
        });
        Ok(laws(&setup, &results))
    }
}

impl Schema {
    pub(super) fn execute(self) -> Output {
        let schema = self.kind.json();
        Output::done(format::to_readable_json(&schema).lines().map(str::to_owned).collect(), schema)
    }
}

fn files(lint: &Lint, is_strict: bool) -> Output {
    let verdict = Verdict::of(lint.faults.is_empty() && (!is_strict || lint.warnings.is_empty()));
    let [faults, warnings] = [(&lint.faults, "fault"), (&lint.warnings, "warning")]
        .map(|(all, noun)| plural(all.len() as u64, noun));
    let mut lines =
        vec![format!("{}  {faults} and {warnings} in {}", badge(verdict), plural(lint.files, "file"))];
    lines.extend(lint.faults.iter().map(|it| format!("\n{} {it}", style("fault:").red().bold())));
    lines.extend(lint.warnings.iter().map(|it| format!("\n{} {it}", style("warning:").yellow().bold())));
    let gaps = lint.never_exercised();
    lines.extend((!gaps.is_empty()).then(|| format!("\n{}", style("These scenarios never exercise").bold())));
    lines.extend(indented(table(
        gaps.iter().map(|(heading, missing)| [format!("in {heading}:"), missing.join(", ")]),
    )));
    let gaps: Map<String, Value> =
        gaps.into_iter().map(|(heading, missing)| (heading.to_owned(), missing.into())).collect();
    let json = json!({"verdict": verdict, "files": lint.files, "faults": lint.faults, "warnings": lint.warnings, "never_exercised": gaps});
    Output::judged(lines, json, verdict)
}

fn laws(setup: &Setup, results: &[(Law, LawResult)]) -> Output {
    let breaches: Vec<&Breach> = results.iter().filter_map(|(_, result)| result.breach()).collect();
    let verdict = results.iter().map(|(_, result)| result.verdict()).max().unwrap_or(Verdict::Inconclusive);
    let (learner, all) = (tame(&setup.learner.to_string()), plural(results.len() as u64, "law"));
    let mut lines =
        vec![format!("{}  {learner} breaks {} of {all}", badge(verdict), breaches.len()), String::new()];
    let row = |(law, result): &(Law, LawResult)| {
        let why = match result {
            LawResult::NothingToTest => " (the run gave nothing to try it on)",
            LawResult::NotTried => " (not tried)",
            LawResult::Kept | LawResult::Broken(_) => "",
        };
        [badge(result.verdict()), law.to_string(), format!("{}{why}", law.statement())]
    };
    lines.extend(indented(table(results.iter().map(row))));
    for Breach { law, what, case } in breaches {
        lines.push(format!(
            "\n{} at cycle {} of this case, {what}",
            style(format!("{law}:")).bold(),
            case.steps.len()
        ));
        let text = if case.steps.len() <= MAX_CYCLES_SHOWN {
            case.text()
        } else {
            "--json gives the case".to_owned()
        };
        lines.extend(indented(text.lines().map(tame)));
    }
    let law = |(law, result): &(Law, LawResult)| {
        let breach = result.breach();
        let case = breach.and_then(|it| serde_json::from_str::<Value>(&it.case.text()).ok());
        json!({"law": law, "verdict": result.verdict(), "what": breach.map(|it| &it.what), "case": case})
    };
    let json = json!({"verdict": verdict, "laws": results.iter().map(law).collect::<Vec<_>>()});
    Output::so_far(lines, json, verdict)
}
