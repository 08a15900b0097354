//! `falsify`.

use std::path::{Path, PathBuf};

use clap::{Args, value_parser};
use console::style;
use serde_json::{Value, json};

use super::flags::{LearnerFlags, share};
use super::{Output, progress, terminal};
use crate::engine::Verdict;
use crate::export::text::{badge, indented, percent, plural, table};
use crate::format::Input;
use crate::guard::Setup;
use crate::interrupt::check_interrupt;
use crate::results::command_line;
use crate::suite::{Counterexample, Property, Search, Searched, falsify};
use crate::words::{did_you_mean, tame};
use crate::{Error, Problem};

/// Search for a scenario that breaks a property, and shrink it
#[derive(Args)]
#[command(after_help = "Examples:
  dollhouse falsify --list
  dollhouse falsify --learner frequent
  dollhouse falsify used-together --learner oce:epsilon=0 --out found.json
  dollhouse falsify scenarios/paper/3-room-by-room.json")]
pub(super) struct Falsify {
    /// A property, or a scenario of yours to search around [default: every property]
    property: Option<String>,
    /// List the properties
    #[arg(long)]
    list: bool,
    /// Write what is found as a scenario; with no property named, a folder for them
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Cases to try for each property
    #[arg(long, default_value_t = Search::default().cases, value_name = "N", value_parser = value_parser!(u64).range(1..=10_000_000))]
    cases: u64,
    /// The share of wrong proposals to put up with, for a learner that explores
    #[arg(long, default_value_t = Search::default().tolerance, value_name = "SHARE", value_parser = share)]
    tolerance: f64,
    #[command(flatten)]
    learner: LearnerFlags,
}

impl Falsify {
    pub(super) fn execute(self) -> Result<Output, Error> {
        if self.list {
            return Ok(list());
        }
        if let Some(name) = &self.property {
            terminal::check_outputs([&self.out], Some(Path::new(name)))?;
        } else if let Some(folder) = &self.out {
            std::fs::create_dir_all(folder).map_err(Error::file("create", folder))?;
        }
        let (setup, search) =
            (self.learner.setup()?, Search { cases: self.cases, tolerance: self.tolerance });
        let properties = self.properties(&setup)?;
        if self.property.is_none() {
            terminal::check_outputs(&Vec::from_iter(properties.iter().map(|it| self.file_for(it))), None)?;
        }
        let (mut rows, mut details, mut listed, mut verdicts) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for property in progress::bar(Some(properties.len() as u64)).wrap_iter(properties.iter()) {
            let searched = match check_interrupt() {
                Ok(()) => falsify(&setup, property, search)?,
                Err(_) => Searched { is_interrupted: true, ..Searched::default() },
            };
            let (verdict, found) = (searched.verdict(), searched.found.as_ref());
            let file = found.map(|found| self.save(property, found)).transpose()?.flatten();
            let word = verdict.map_or_else(|| style("LEFT OUT").dim().to_string(), badge);
            rows.push([word, tame(&property.name), style(describe(&searched)).dim().to_string()]);
            details.extend(found.iter().flat_map(|found| self.show(&setup, found, file.as_deref())));
            verdicts.extend(verdict);
            listed.push(json!({
                "name": property.name,
                "verdict": verdict,
                "cases": searched.cases,
                "cycles": found.map(Counterexample::cycles),
                "wrong": found.map(|it| it.wrong),
                "file": file.map(|it| it.display().to_string()),
                "scenario": found.and_then(|it| serde_json::from_str::<Value>(&it.scenario()).ok()),
            }));
        }
        let held = verdicts.iter().filter(|&&it| it == Verdict::Pass).count();
        let verdict = verdicts.iter().copied().max().unwrap_or(Verdict::Inconclusive);
        let mut lines = vec![
            format!(
                "{}  {held} of {} held for {}",
                badge(verdict),
                verdicts.len(),
                tame(&setup.learner.to_string())
            ),
            String::new(),
        ];
        lines.extend(indented(
            table(rows).into_iter().chain((!details.is_empty()).then(String::new)).chain(details),
        ));
        if verdict == Verdict::Fail && self.out.is_none() {
            lines.push(format!(
                "\n  {}",
                style("--out keeps what was found, as scenarios that `dollhouse test` fails.").dim()
            ));
        }
        Ok(Output::so_far(lines, json!({"verdict": verdict, "properties": listed}), verdict))
    }

    fn properties(&self, setup: &Setup) -> Result<Vec<Property>, Error> {
        let Some(name) = &self.property else { return Ok(Property::for_learner(&setup.learner)?) };
        let catalogue = [Property::for_all(), Property::for_rewards()].concat();
        if let Some(property) = catalogue.iter().find(|property| property.name == *name) {
            return Ok(vec![property.clone()]);
        }
        let path = Path::new(name);
        if path.extension().is_none() && !path.exists() {
            let remedy = did_you_mean(name, catalogue.iter().map(|property| property.name.as_str()));
            return Err(Error::Usage(format!("there is no property `{name}`; {remedy}")));
        }
        match Input::read(path)? {
            Input::Cycles(scenario) => Ok(vec![Property::around(scenario)]),
            _ => Err(Problem::new(
                path,
                None,
                "this has a world, not cycles",
                "use `dollhouse run --homes 100` to try it on more seeds",
            )
            .into()),
        }
    }

    fn file_for(&self, property: &Property) -> Option<PathBuf> {
        let out = self.out.as_ref()?;
        Some(if self.property.is_some() { out.clone() } else { out.join(format!("{}.json", property.name)) })
    }

    fn save(&self, property: &Property, found: &Counterexample) -> Result<Option<PathBuf>, Error> {
        let Some(file) = self.file_for(property) else { return Ok(None) };
        terminal::write_file(&file, &found.scenario()).map(|()| Some(file))
    }

    fn show(&self, setup: &Setup, found: &Counterexample, file: Option<&Path>) -> Vec<String> {
        let text = if self.property.is_some() { found.scenario() } else { String::new() };
        let again =
            file.map(|file| format!("See it fail with: {}", command_line(setup, "test", Some(file), &[])));
        text.lines().map(tame).chain(again).collect()
    }
}

fn describe(searched: &Searched) -> String {
    let Some(found) = &searched.found else {
        return match (searched.cases, searched.is_interrupted) {
            (0, true) => "interrupted before any case was tried".to_owned(),
            (0, false) => "rewards alone do not settle any of its cases".to_owned(),
            (cases, true) => format!("held in {} before the interrupt", plural(cases, "case")),
            (cases, false) => format!("held in {}", plural(cases, "case")),
        };
    };
    let (cycles, wrong) = (plural(found.cycles() as u64, "cycle"), percent(Some(found.wrong)));
    let size = if found.first_cycles > found.cycles() {
        format!("shrunk from {} to", found.first_cycles)
    } else {
        "in".to_owned()
    };
    format!("broken by case {}, {size} {cycles}; {wrong} wrong on fresh seeds", searched.cases)
}

fn list() -> Output {
    let (for_all, for_rewards) = (Property::for_all(), Property::for_rewards());
    let row =
        |it: &Property| [style(&it.name).bold().to_string(), format!("if {}, then {}", it.given, it.then)];
    let mut lines = table(for_all.iter().chain(&for_rewards).map(row));
    lines.insert(for_all.len(), "\nFor a learner that learns from rewards alone, or by name:".to_owned());
    let [for_all, for_rewards] = [for_all, for_rewards].map(|properties| {
        Value::from_iter(
            properties.iter().map(|it| json!({"name": it.name, "if": it.given, "then": it.then})),
        )
    });
    Output::done(lines, json!({"properties": for_all, "for_rewards": for_rewards}))
}
