//! `snapshots` and `explain`, which read stored models.

use std::path::{Path, PathBuf};

use clap::Args;
use console::style;
use serde_json::json;

use super::Output;
use super::flags::SetupFlags;
use crate::assembly::{Entry, Name, Situation, Value};
use crate::export::text::{self, figure, grouped, indented, percent, table};
use crate::format::Input;
use crate::guard::Snapshot;
use crate::learn::{Proposal, Reason};
use crate::logs::{Hints, Recording};
use crate::store::{Storable, StoredModels};
use crate::words::tame;
use crate::{Error, Problem};

/// List the models that a run kept, with their history
#[derive(Args)]
#[command(after_help = "Example:
  dollhouse run --out demo && dollhouse snapshots demo")]
pub(super) struct Snapshots {
    /// A folder that `run --out` or `replay --out` made
    directory: PathBuf,
}

/// Say why a stored model proposes what it does
#[derive(Args)]
#[command(after_help = "Examples:
  dollhouse explain demo --user Ana --context room=kitchen --context part=morning
  dollhouse explain demo/home-0/12.snapshot --in week.jsonl --cycle 40")]
pub(super) struct Explain {
    /// A snapshot, or a run directory for its last model
    model: PathBuf,
    /// A trace or a scenario to take the situation from [default: the last that the model's home met]
    #[arg(long = "in", value_name = "FILE")]
    file: Option<PathBuf>,
    /// The cycle to take, counting from 1 [default: the last that best fits --user and --context]
    #[arg(long, value_name = "N")]
    cycle: Option<std::num::NonZeroUsize>,
    /// Ask as this resident
    #[arg(long, value_name = "NAME", value_parser = Name::parse)]
    user: Option<Name>,
    /// Ask with this value in the context
    #[arg(long, value_name = "FIELD=VALUE", value_parser = field)]
    context: Vec<(Name, Value)>,
    /// The learner, which must be given for one in another process
    #[arg(long, value_name = "LEARNER")]
    learner: Option<String>,
    #[command(flatten)]
    setup: SetupFlags,
}

impl Snapshots {
    pub(super) fn execute(self) -> Result<Output, Error> {
        let StoredModels(models) = StoredModels::read(&self.directory)?;
        let row = |(file, Snapshot { info, .. }): &(PathBuf, Snapshot)| {
            let parent = info.parent.map_or("-".to_owned(), |parent| parent.to_string());
            let (size, history) = (grouped(info.bytes as f64), tame(&info.history.join("; ")));
            [
                file.display().to_string(),
                info.taken.to_string(),
                parent,
                figure(info.quality),
                size,
                tame(&info.settings.to_string()),
                history,
            ]
        };
        let header = ["snapshot", "taken", "from", "quality", "bytes", "settings", "history"]
            .map(|name| style(name).bold().to_string());
        let mut lines = table([header].into_iter().chain(models.iter().map(row)));
        lines.push(
            style("Every checksum matches. Give any of them to --from, or to `explain`.").dim().to_string(),
        );
        let listed = models.iter().map(
            |(file, snapshot)| json!({"file": file.to_string_lossy(), "snapshot": snapshot.info.store()}),
        );
        Ok(Output::done(lines, json!({"snapshots": listed.collect::<Vec<_>>()})))
    }
}

impl Explain {
    pub(super) fn execute(self) -> Result<Output, Error> {
        let setup = self.setup.with(self.learner.as_deref(), Some(&self.model))?;
        let beside = || StoredModels::situations_beside(setup.origin.as_deref().unwrap_or(&self.model));
        let mut situation = self.find_situation(&self.file.clone().unwrap_or_else(beside))?;
        situation.user = self.user.or(situation.user);
        for &(field, value) in &self.context {
            situation.context.set(field, value);
        }
        let learner = setup.learner.start(setup.learner_seeds(0).start())?;
        let (proposal, reasons) =
            (learner.propose(&situation, setup.seed)?, learner.explain(&situation, setup.seed)?);
        let present: Vec<Name> = situation.scene.components().map(|component| component.name).collect();
        let json = json!({
            "situation": {"time": situation.time, "user": situation.user, "context": situation.context, "present": present},
            "links": proposal.assembly,
            "confidence": proposal.confidence,
            "reasons": reasons,
        });
        Ok(Output::done(describe(&situation, &proposal, &reasons), json))
    }

    fn find_situation(&self, path: &Path) -> Result<Situation, Error> {
        let situations: Box<dyn Iterator<Item = Result<Situation, Error>>> = if Recording::is_likely(path) {
            let situation =
                |entry| if let Entry::Cycle(cycle) = entry { Some(cycle.situation) } else { None };
            Box::new(
                Recording::open(path, &Hints::default())?
                    .filter_map(move |record| record.map(|it| situation(it.entry)).transpose()),
            )
        } else if let Input::Cycles(scenario) = Input::read(path)? {
            Box::new(scenario.steps.into_iter().map(|step| Ok(step.situation)))
        } else {
            Box::new(std::iter::empty())
        };
        // The components present go with the resident and the first fields given, so those count most.
        let fit = |situation: &Situation| -> Vec<bool> {
            let fields = self.context.iter().map(|&(field, value)| situation.context.get(field) == value);
            [situation.user == self.user].into_iter().chain(fields).collect()
        };
        let (mut best, mut met) = (None, vec![false; 1 + self.context.len()]);
        for (situation, number) in situations.zip(1..) {
            let situation = situation?;
            for (met, fits) in met.iter_mut().zip(fit(&situation)) {
                *met |= fits;
            }
            match self.cycle {
                Some(wanted) if wanted.get() == number => return Ok(situation),
                None if best.as_ref().is_none_or(|best| fit(&situation) >= fit(best)) => {
                    best = Some(situation)
                }
                _ => {}
            }
        }
        let asked = self
            .context
            .iter()
            .map(|&(field, value)| (!matches!(value, Value::Number(_))).then(|| format!("{field}={value}")));
        for (word, _) in
            [self.user.map(|user| user.to_string())].into_iter().chain(asked).zip(met).filter(|(_, met)| !met)
        {
            if let Some(word) = word {
                super::terminal::warn(format!(
                    "no situation in {} has `{word}`; check its spelling",
                    path.display()
                ));
            }
        }
        best.ok_or_else(|| {
            Problem::new(
                path,
                None,
                "there is no such cycle here",
                "give a trace or a scenario of cycles, and a cycle that it has",
            )
            .into()
        })
    }
}

fn describe(situation: &Situation, proposal: &Proposal, reasons: &[Reason]) -> Vec<String> {
    let mut context: Vec<String> =
        situation.context.iter().map(|(field, value)| format!("{field} {value}")).collect();
    context.sort();
    let present: Vec<String> =
        situation.scene.components().map(|component| component.name.to_string()).collect();
    let confidence =
        proposal.confidence.map(|it| format!(", with confidence {}", percent(Some(it)))).unwrap_or_default();
    let facts = [
        ("Resident", situation.user.map(|user| user.to_string()).unwrap_or_default()),
        ("Context", context.join(", ")),
        ("Present", present.join(", ")),
        ("Proposes", format!("{}{confidence}", text::plural(proposal.assembly.links().len() as u64, "link"))),
    ];
    let mut lines = text::headed(facts.into_iter().filter(|(_, value)| !value.is_empty()));
    if reasons.is_empty() {
        lines.extend([
            String::new(),
            proposal.assembly.to_string(),
            "This learner gives no reasons.".to_owned(),
        ]);
    }
    for reason in reasons {
        let links = proposal
            .assembly
            .links()
            .iter()
            .filter(|link| (link.from, link.service) == (reason.from, reason.service));
        let mut chosen: Vec<Option<Name>> = links.map(|link| Some(link.to)).collect();
        chosen.extend(chosen.is_empty().then_some(None));
        let scored = |provider: Option<Name>| {
            let score = reason
                .ranking
                .iter()
                .find(|(it, _)| *it == provider)
                .map(|(_, score)| format!(" ({score:.2})"));
            format!(
                "{}{}",
                provider.map_or("nothing".to_owned(), |name| name.to_string()),
                score.unwrap_or_default()
            )
        };
        let taken = chosen.iter().map(|&provider| scored(provider)).collect::<Vec<_>>().join(" and ");
        lines.extend([
            String::new(),
            style(format!("{}, for {}: {taken}", reason.from, reason.service)).bold().to_string(),
        ]);
        let runner_up = reason.ranking.iter().find(|(provider, _)| !chosen.contains(provider));
        lines.extend(indented(
            reason
                .evidence
                .iter()
                .map(|it| tame(it))
                .chain(runner_up.map(|&(it, _)| format!("runner-up: {}", scored(it)))),
        ));
    }
    lines
}

fn field(text: &str) -> Result<(Name, Value), String> {
    let (field, value) = text.split_once('=').ok_or("write it as field=value")?;
    Ok((Name::parse(field)?, serde_json::from_str(value).or_else(|_| Name::parse(value).map(Value::Text))?))
}
