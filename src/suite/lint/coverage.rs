//! What a suite of scenarios never exercises.

use std::collections::BTreeSet;

use crate::assembly::{Assembly, Name, Reply, Situation};
use crate::format::{Claim, Role, Step, Timeline};
use crate::sim::WorldEventKind;
use crate::words::Word;

type Feature = (&'static str, fn(&[Step]) -> bool);

const FEATURES: [Feature; 12] = [
    ("a rejection", |steps| replies(steps).any(|it| matches!(it, Reply::Reject | Reply::Only(_)))),
    ("silence", |steps| replies(steps).any(|reply| *reply == Reply::Silence)),
    ("several residents", |steps| varies(steps, |situation| situation.user)),
    ("a context that varies", |steps| varies(steps, |situation| situation.context.clone())),
    ("a change of mind", |steps| {
        let timeless = |step: &Step| Step {
            situation: Situation { time: None, ..step.situation.clone() },
            ..step.clone()
        };
        super::conflicts(&steps.iter().map(timeless).collect::<Vec<_>>()).next().is_some()
    }),
    ("a chain of links", |steps| {
        expected(steps).any(|(_, it)| it.links().iter().any(|a| it.links().iter().any(|b| a.to == b.from)))
    }),
    ("a service left unbound", |steps| {
        expected(steps).any(|(situation, it)| {
            situation.scene.assemble(it.links().iter().copied().chain(situation.scene.candidates())) != *it
        })
    }),
    ("a capacity above one", |steps| {
        declarations(steps).any(|it| it.capacity.values().any(|&links| links > 1))
    }),
    ("a replaced device", |steps| declarations(steps).any(|it| it.replaces.is_some())),
    ("a component that leaves and returns", |steps| {
        let is_in = |name: Name, step: &Step| step.situation.scene.component(name).is_some();
        let returns = |name| {
            let since = steps.iter().skip_while(|step| !is_in(name, step));
            since.skip_while(|step| is_in(name, step)).any(|step| is_in(name, step))
        };
        names(steps).into_iter().any(returns)
    }),
    ("a component first met in an expectation", |steps| {
        let mut met = BTreeSet::new();
        steps.iter().any(|step| {
            let news = step.situation.scene.components().filter(|it| met.insert(it.name)).count();
            news > 0 && matches!(step.role, Role::Exam(_))
        })
    }),
    ("fifty lessons or more", |steps| steps.iter().map(Step::lessons).sum::<usize>() >= 50),
];

#[derive(Default)]
pub(super) struct Coverage {
    /// `None` until there has been a scenario of that sort.
    features: Option<BTreeSet<&'static str>>,
    timelines: Option<(BTreeSet<WorldEventKind>, BTreeSet<Claim>)>,
}

impl Coverage {
    pub(super) fn add_cycles(&mut self, steps: &[Step]) {
        let had = FEATURES.into_iter().filter(|(_, has)| has(steps));
        self.features.get_or_insert_default().extend(had.map(|(name, _)| name));
    }

    pub(super) fn add_timeline(&mut self, timeline: &Timeline) {
        let (events, claims) = self.timelines.get_or_insert_default();
        events.extend(timeline.world.life.iter().chain(&timeline.events).map(|event| event.event));
        claims.extend(timeline.expectations.iter().map(|expectation| expectation.that));
    }

    pub(super) fn gaps(&self) -> Vec<(&'static str, Vec<&'static str>)> {
        let mut gaps = Vec::new();
        if let Some(had) = &self.features {
            gaps.push((
                "cycles",
                FEATURES.iter().map(|&(name, _)| name).filter(|it| !had.contains(it)).collect(),
            ));
        }
        if let Some((events, claims)) = &self.timelines {
            gaps.push((
                "events",
                WorldEventKind::ALL.iter().filter(|it| !events.contains(it)).map(|it| it.as_str()).collect(),
            ));
            gaps.push((
                "expectations",
                Claim::ALL.iter().filter(|it| !claims.contains(it)).map(|it| it.as_str()).collect(),
            ));
        }
        gaps.retain(|(_, missing): &(_, Vec<_>)| !missing.is_empty());
        gaps
    }
}

fn replies(steps: &[Step]) -> impl Iterator<Item = &Reply> {
    steps
        .iter()
        .filter_map(|step| if let Role::Lesson { reply, .. } = &step.role { Some(reply) } else { None })
}

fn expected(steps: &[Step]) -> impl Iterator<Item = (&Situation, &Assembly)> {
    let exams = crate::suite::marks::exams(steps);
    exams.flat_map(|(_, situation, expect)| expect.assemblies().into_iter().map(move |it| (situation, it)))
}

fn declarations(steps: &[Step]) -> impl Iterator<Item = &crate::assembly::Declaration> {
    steps.iter().flat_map(|step| step.situation.scene.components()).map(|component| &component.declaration)
}

fn names(steps: &[Step]) -> BTreeSet<Name> {
    steps.iter().flat_map(|step| step.situation.scene.components()).map(|component| component.name).collect()
}

fn varies<T: PartialEq>(steps: &[Step], part: impl Fn(&Situation) -> T) -> bool {
    steps.array_windows().any(|[previous, next]| part(&previous.situation) != part(&next.situation))
}
