//! The scenario that a property writes, cycle by cycle.

use std::collections::BTreeMap;

use crate::assembly::{Assembly, Reply, Situation, Time};
use crate::format::{Role, Step};

/// The cycles of a generated scenario.
#[derive(Debug, Default)]
pub struct Script {
    pub(super) steps: Vec<Step>,
}

impl Script {
    /// Adds a lesson: the resident accepts `ideal`, and corrects anything else to it.
    pub fn teach(&mut self, situation: &Situation, ideal: &Assembly) {
        self.push(Step::lesson(situation.clone(), Reply::Ideal(ideal.clone())));
    }

    /// Adds a lesson in which `served` is rejected, with no word of what is wanted.
    pub fn reject(&mut self, situation: &Situation, served: &Assembly) {
        let role =
            Role::Lesson { reply: Reply::Reject, served: Some(served.clone()), probability: None, repeat: 1 };
        self.push(Step { line: None, situation: situation.clone(), role });
    }

    /// Adds `times` lessons in which each of these assemblies is accepted with its chance, and any other is rejected.
    ///
    /// A learner that learns from rewards alone gets more, until it has settled on the best.
    pub(super) fn accept_by_chance(
        &mut self,
        situation: &Situation,
        chances: &[(Assembly, f64)],
        times: usize,
    ) {
        for _ in 0..times {
            self.push(Step::lesson(situation.clone(), Reply::ByChance(chances.to_vec())));
        }
    }

    /// Adds a cycle that is scored against `wanted`, and teaches nothing.
    pub fn expect(&mut self, situation: &Situation, wanted: &Assembly) {
        self.push(Step::exam(situation.clone(), wanted.clone()));
    }

    /// Adds `step`, as one more repeat of the last if it is the same lesson.
    pub(super) fn push(&mut self, step: Step) {
        if let Some(Step { situation, role: Role::Lesson { reply, served, probability, repeat }, .. }) =
            self.steps.last_mut()
            && *situation == step.situation
            && step.role
                == (Role::Lesson {
                    reply: reply.clone(),
                    served: served.clone(),
                    probability: *probability,
                    repeat: 1,
                })
            && *repeat < Step::MAX_REPEAT
        {
            *repeat += 1;
        } else {
            self.steps.push(step);
        }
    }

    /// The steps, or why no scenario could hold them.
    pub(super) fn finish(mut self) -> Result<Vec<Step>, String> {
        let mut declared = BTreeMap::new();
        for step in &self.steps {
            let scene = &step.situation.scene;
            if let Some(it) = scene.components().find(|&it| *declared.entry(it.name).or_insert(it) != it) {
                return Err(format!("`{}` is declared in two ways", it.name));
            }
            let named = match &step.role {
                Role::Exam(expect) => expect.assemblies(),
                Role::Lesson { reply: Reply::ByChance(chances), .. } => {
                    chances.iter().map(|(it, _)| it).collect()
                }
                Role::Lesson { served, .. } => served.iter().chain(step.ideal()).collect(),
            };
            named.into_iter().try_for_each(|it| scene.validate(it)).map_err(|why| why.to_string())?;
        }
        if !self.steps.iter().any(|step| matches!(step.role, Role::Exam(_))) {
            return Err("it expects nothing".to_owned());
        }
        // Without times, a change of mind would be two lessons that conflict in one situation.
        if crate::suite::lint::conflicts(&self.steps).next().is_some() {
            let start: Time = "2026-01-05T09:00:00Z".parse()?;
            for (step, seconds) in self.steps.iter_mut().zip(0..) {
                step.situation.time.get_or_insert(start.plus(seconds));
            }
        }
        Ok(self.steps)
    }
}
