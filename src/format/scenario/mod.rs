//! A scenario of cycles: its file, and the checked form that runs.

mod expect;
mod write;

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::expect::Expect;
use self::expect::ExpectSpec;
pub(crate) use self::write::Draft;
use super::document::Document;
use super::fault::{Fault, at};
use super::links::{LinkSpec, resolve_assembly, resolve_scene};
use super::reply::{self, FeedbackWord, checked_probability};
use crate::Error;
use crate::assembly::{Assembly, Component, Context, Declaration, Name, Reply, Scene, Situation, Time};

/// A test made of scripted cycles: lessons, and what is expected after them.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ScenarioFile {
    /// Where an editor finds the schema.
    #[serde(rename = "$schema")]
    schema: Option<String>,
    version: Option<u32>,
    name: Option<String>,
    /// What the lessons are like, in words.
    #[serde(rename = "if")]
    given: Option<String>,
    /// What the model should then do, in words.
    then: Option<String>,
    /// The least mean score that passes: 0.8 unless given.
    pass: Option<f64>,
    /// A file of shared components, relative to this one.
    library: Option<PathBuf>,
    components: Option<IndexMap<Name, Declaration>>,
    cycles: Vec<CycleSpec>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Library {
    #[serde(rename = "version")]
    _version: Option<u32>,
    components: IndexMap<Name, Declaration>,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CycleSpec {
    time: Option<Time>,
    user: Option<Name>,
    #[serde(default, skip_serializing_if = "Context::is_empty")]
    context: Context,
    present: Vec<Name>,
    /// What the resident wants. The cycle teaches it.
    ideal: Option<Vec<LinkSpec>>,
    /// The assembly that `feedback` concerns, if not the learner's own proposal.
    served: Option<Vec<LinkSpec>>,
    /// The chance that `served` had of being served.
    #[serde(alias = "propensity")]
    probability: Option<f64>,
    /// With `ideal`, `reject` means that anything else is rejected without a correction.
    feedback: Option<FeedbackWord>,
    /// A rating from 0 to 1, in place of `feedback`.
    reward: Option<f64>,
    /// In place of any other answer: each of these is accepted with its chance, and anything else is rejected.
    accepts: Option<Vec<Acceptable>>,
    /// How many times the lesson is given.
    repeat: Option<u32>,
    /// What should be proposed. The cycle is scored, and teaches nothing.
    expect: Option<ExpectSpec>,
}

/// An assembly, and the chance that it is accepted when it is served.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Acceptable {
    assembly: Vec<LinkSpec>,
    chance: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Scenario {
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    pub(crate) pass: f64,
    pub(crate) steps: Vec<Step>,
    /// The components that the file itself declares, apart from a library's.
    pub(crate) declared: Vec<Name>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Step {
    /// Its line in the file, if it came from one.
    pub(crate) line: Option<usize>,
    pub(crate) situation: Situation,
    pub(crate) role: Role,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Role {
    Lesson { reply: Reply, served: Option<Assembly>, probability: Option<f64>, repeat: u32 },
    Exam(Expect),
}

impl Scenario {
    /// The least mean score that passes, unless a scenario says otherwise.
    pub(crate) const PASS: f64 = 0.8;

    pub(super) fn from_document(document: &Document) -> Result<Self, Error> {
        let mut file: ScenarioFile = document.typed()?;
        let declared = file.components.iter().flat_map(IndexMap::keys).copied().collect();
        if let Some(library) = &file.library {
            let library = Document::read(&document.path.with_file_name("").join(library))?;
            let Library { mut components, .. } = library.typed()?;
            library.check(declaration_faults(&components))?;
            components.extend(file.components.take().unwrap_or_default());
            file.components = Some(components);
        }
        let mut steps = file.compile().map_err(|faults| document.fail(faults))?;
        let places: Vec<Vec<String>> = (0..steps.len()).map(|index| at!["cycles", index]).collect();
        let lines = document.lines(places.iter().map(Vec::as_slice));
        for (step, line) in steps.iter_mut().zip(lines) {
            step.line = Some(line);
        }
        let (name, pass) = (file.name.unwrap_or_else(|| document.stem()), file.pass.unwrap_or(Self::PASS));
        Ok(Self { name, path: document.path.clone(), pass, steps, declared })
    }
}

impl ScenarioFile {
    fn compile(&self) -> Result<Vec<Step>, Vec<Fault>> {
        let Some(declared) = &self.components else {
            return Err(vec![Fault::new(
                at![],
                "`components` is missing",
                "declare them, or name a `library`",
            )]);
        };
        let mut faults = declaration_faults(declared);
        if let Some(pass) = self.pass.filter(|pass| !(0.0..=1.0).contains(pass)) {
            faults.push(Fault::new(at!["pass"], format!("`pass` is {pass}"), "give a score from 0 to 1"));
        }
        let component = |(&name, declaration): (&Name, &Declaration)| {
            (name, Arc::new(Component { name, declaration: declaration.clone() }))
        };
        let components: IndexMap<Name, Arc<Component>> = declared.iter().map(component).collect();
        let mut steps = Vec::new();
        for (index, cycle) in self.cycles.iter().enumerate() {
            match cycle.compile(&components) {
                Ok(step) => steps.push(step),
                Err(found) => faults.extend(found.into_iter().map(|it| it.within(at!["cycles", index]))),
            }
        }
        if faults.is_empty() { Ok(steps) } else { Err(faults) }
    }
}

impl Step {
    pub(crate) const MAX_REPEAT: u32 = 10_000;

    pub(crate) fn lesson(situation: Situation, reply: Reply) -> Self {
        Self {
            line: None,
            situation,
            role: Role::Lesson { reply, served: None, probability: None, repeat: 1 },
        }
    }

    pub(crate) fn exam(situation: Situation, wanted: Assembly) -> Self {
        Self { line: None, situation, role: Role::Exam(Expect::Assembly(wanted)) }
    }

    /// How many lessons it gives: none, if it is an exam.
    pub(crate) fn lessons(&self) -> usize {
        match self.role {
            Role::Lesson { repeat, .. } => repeat as usize,
            Role::Exam(_) => 0,
        }
    }

    /// The assembly that this step teaches, if it names one.
    pub(crate) fn ideal(&self) -> Option<&Assembly> {
        match &self.role {
            Role::Lesson { reply, served, .. } => reply.ideal(served.as_ref()),
            Role::Exam(_) => None,
        }
    }
}

impl CycleSpec {
    fn compile(&self, components: &IndexMap<Name, Arc<Component>>) -> Result<Step, Vec<Fault>> {
        let scene = resolve_scene(&self.present, |name| components.get(&name).cloned(), components.keys())
            .map_err(|faults| {
                faults.into_iter().map(|fault| fault.within(at!["present"])).collect::<Vec<_>>()
            })?;
        let situation = Situation {
            time: self.time,
            user: self.user,
            context: self.context.clone(),
            ..Situation::new(scene)
        };
        let role = self.role(&situation, components).map_err(|fault| vec![fault])?;
        Ok(Step { line: None, situation, role })
    }

    fn role(
        &self,
        situation: &Situation,
        components: &IndexMap<Name, Arc<Component>>,
    ) -> Result<Role, Fault> {
        if let Some(expect) = &self.expect {
            let CycleSpec { time, user, context, present, .. } = self.clone();
            if *self
                != (CycleSpec {
                    time,
                    user,
                    context,
                    present,
                    expect: Some(expect.clone()),
                    ..CycleSpec::default()
                })
            {
                return Err(Fault::new(
                    at!["expect"],
                    "this cycle both teaches and expects",
                    "split it into two cycles",
                ));
            }
            let is_declared = |name: &str| Name::known(name).filter(|name| components.contains_key(name));
            return expect
                .compile(&situation.scene, &is_declared)
                .and_then(|expect| expect.refuse_if_vacuous(&situation.scene))
                .map(Role::Exam)
                .map_err(|fault| fault.within(at!["expect"]));
        }
        let assembly = |key: &str, links: &Option<Vec<LinkSpec>>| {
            links
                .as_ref()
                .map(|links| {
                    resolve_assembly(links, &situation.scene).map_err(|fault| fault.within(at![key]))
                })
                .transpose()
        };
        let (ideal, served) = (assembly("ideal", &self.ideal)?, assembly("served", &self.served)?);
        let reply = match (ideal, self.feedback) {
            (Some(ideal), Some(FeedbackWord::Reject)) if self.reward.is_none() => Reply::Only(ideal),
            (ideal, word) => reply::of_keys(word, ideal, self.reward)?,
        };
        let reply = match &self.accepts {
            None => reply,
            Some(accepts) if reply == Reply::Silence => by_chance(accepts, &situation.scene)?,
            Some(_) => {
                return Err(Fault::new(
                    at!["accepts"],
                    "`accepts` comes with another answer",
                    "give just one",
                ));
            }
        };
        let probability = checked_probability(self.probability, served.is_some())?;
        match self.repeat.unwrap_or(1) {
            repeat @ 1..=Step::MAX_REPEAT => Ok(Role::Lesson { reply, served, probability, repeat }),
            repeat => Err(Fault::new(
                at!["repeat"],
                format!("`repeat` is {repeat}"),
                format!("give 1 to {}", Step::MAX_REPEAT),
            )),
        }
    }
}

fn by_chance(accepts: &[Acceptable], scene: &Scene) -> Result<Reply, Fault> {
    let mut chances: Vec<(Assembly, f64)> = Vec::new();
    for (index, Acceptable { assembly, chance }) in accepts.iter().enumerate() {
        let place = || at!["accepts", index];
        let assembly = resolve_assembly(assembly, scene).map_err(|fault| fault.within(place()))?;
        if !(0.0..=1.0).contains(chance) {
            return Err(Fault::new(place(), format!("`chance` is {chance}"), "give a number from 0 to 1"));
        }
        if chances.iter().any(|(earlier, _)| *earlier == assembly) {
            return Err(Fault::new(place(), format!("{assembly} is listed twice"), "give it one chance"));
        }
        chances.push((assembly, *chance));
    }
    Ok(Reply::ByChance(chances))
}

fn declaration_faults(declared: &IndexMap<Name, Declaration>) -> Vec<Fault> {
    let fault = |(name, declaration): (&Name, &Declaration)| {
        let place = at!["components", name.as_str()];
        match (declaration.fault(), declaration.replaces) {
            (Some((cause, remedy)), _) => Some(Fault::new(place, format!("in `{name}`: {cause}"), remedy)),
            (None, Some(old)) if old == *name || !declared.contains_key(&old) => {
                let others = declared.keys().filter(|&other| other != name).map(|other| other.as_str());
                Some(Fault::unknown(place, "other component to replace called", old.as_str(), others))
            }
            _ => None,
        }
    };
    declared.iter().filter_map(fault).collect()
}
