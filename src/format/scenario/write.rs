//! Writes steps that a program made as an ordinary scenario.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::expect::ExpectSpec;
use super::{Acceptable, CycleSpec, FeedbackWord, Role, ScenarioFile, Step};
use crate::Error;
use crate::assembly::{Cycle, Declaration, Entry, Name, Reply, Situation};
use crate::format::links::spell_assembly;
use crate::format::{Record, VERSION, to_readable_json};

/// A scenario that has no file yet.
#[derive(Clone, Debug, Default)]
pub(crate) struct Draft {
    pub(crate) name: String,
    pub(crate) given: Option<String>,
    pub(crate) then: Option<String>,
    pub(crate) pass: Option<f64>,
    pub(crate) steps: Vec<Step>,
}

impl Draft {
    /// Lessons from `count` cycles of a recording after the first `skipped`, all of that first one's home.
    pub(crate) fn of_stretch(
        recording: impl Iterator<Item = Result<Record, Error>>,
        skipped: usize,
        count: usize,
    ) -> Result<Self, Error> {
        /// How far past the stretch to look for its late answers.
        const LOOK_AHEAD: usize = 1_000;
        let (mut steps, mut seen, mut own_home) = (Vec::<Step>::new(), 0, None);
        // Which step has each id. A later answer takes an earlier one back.
        let mut places = BTreeMap::<String, usize>::new();
        for record in recording {
            let Record { home, entry, .. } = record?;
            seen += usize::from(matches!(entry, Entry::Cycle(_)));
            match entry {
                _ if seen <= skipped || *own_home.get_or_insert(home) != home => {}
                _ if steps.len() == count && seen > skipped + count + LOOK_AHEAD => break,
                Entry::Cycle(Cycle { situation, served, probability, reply, .. }) if steps.len() < count => {
                    if let Reply::Later(id) = &reply {
                        places.insert(id.clone(), steps.len());
                    }
                    steps.push(Step {
                        line: None,
                        situation,
                        role: Role::Lesson { reply, served, probability, repeat: 1 },
                    });
                }
                // A cycle past the stretch has taken the id over.
                Entry::Cycle(Cycle { reply: Reply::Later(id), .. }) => drop(places.remove(&id)),
                Entry::Answer { id, reply: answer, .. } if answer != Reply::Silence => {
                    if let Some(Role::Lesson { reply, .. }) = places.get(&id).map(|&at| &mut steps[at].role) {
                        *reply = answer;
                    }
                }
                _ => {}
            }
        }
        // An acceptance teaches its assembly, as an ideal does. Only a rejection needs what was served.
        for step in &mut steps {
            if let Some(ideal) = step.ideal().cloned() {
                *step = Step::lesson(step.situation.clone(), Reply::Ideal(ideal));
            }
        }
        Ok(Self { steps, ..Self::default() })
    }

    /// The text of its file.
    pub(crate) fn text(&self) -> String {
        let present = || self.steps.iter().flat_map(|step| step.situation.scene.components());
        let mut components: IndexMap<Name, Declaration> =
            present().map(|it| (it.name, it.declaration.clone())).collect();
        // A scenario must declare what was replaced, even if no cycle has it any more.
        for &(_, old) in self.steps.iter().flat_map(|step| step.situation.scene.heirs()) {
            components.entry(old).or_default();
        }
        to_readable_json(&ScenarioFile {
            version: Some(VERSION),
            name: Some(self.name.clone()),
            given: self.given.clone(),
            then: self.then.clone(),
            pass: self.pass,
            components: Some(components),
            cycles: self.steps.iter().map(cycle).collect(),
            ..ScenarioFile::default()
        })
    }
}

fn cycle(step: &Step) -> CycleSpec {
    let Situation { time, user, context, scene, .. } = step.situation.clone();
    let present = scene.components().map(|component| component.name).collect();
    let cycle = CycleSpec { time, user, context, present, ..CycleSpec::default() };
    let (reply, served, probability, repeat) = match &step.role {
        Role::Exam(expect) => return CycleSpec { expect: Some(ExpectSpec::spell(expect, &scene)), ..cycle },
        Role::Lesson { reply, served, probability, repeat } => (reply, served, *probability, *repeat),
    };
    let (ideal, feedback) = match reply {
        Reply::Ideal(ideal) => (Some(ideal), None),
        Reply::Only(ideal) => (Some(ideal), Some(FeedbackWord::Reject)),
        Reply::Accept => (None, Some(FeedbackWord::Accept)),
        Reply::Reject => (None, Some(FeedbackWord::Reject)),
        Reply::Reward(_) | Reply::ByChance(_) => (None, None),
        Reply::Silence | Reply::Later(_) => (None, Some(FeedbackWord::Silence)),
    };
    let [ideal, served] = [ideal, served.as_ref()].map(|it| it.map(|it| spell_assembly(it, &scene)));
    let reward = if let &Reply::Reward(reward) = reply { Some(reward) } else { None };
    let spell = |(assembly, chance): &(_, f64)| Acceptable {
        assembly: spell_assembly(assembly, &scene),
        chance: *chance,
    };
    let accepts =
        if let Reply::ByChance(chances) = reply { Some(chances.iter().map(spell).collect()) } else { None };
    CycleSpec {
        ideal,
        served,
        probability,
        feedback,
        reward,
        accepts,
        repeat: (repeat > 1).then_some(repeat),
        ..cycle
    }
}
