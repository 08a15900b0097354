//! The runs that the laws are tried on, and a learner's way through one.

use std::sync::Arc;

use crate::LearnerError;
use crate::assembly::{Assembly, Component, Context, Feedback, Link, Name, Reply, Scene, Situation, Value};
use crate::engine::{BareLearner, Scripted};
use crate::format::{Role, Step, Timeline};
use crate::guard::{DecisionId, Setup};
use crate::interrupt::check_interrupt;
use crate::learn::draw_assembly;
use crate::sim::{Occurrence, Simulation, World, WorldEvent, WorldEventKind};

const DAYS: u32 = 5;
const MAX_CYCLES: usize = 1_000;

/// A learner's failure, with the cycle that it came at.
pub(super) type Tried<T> = Result<T, (usize, LearnerError)>;

/// Some days in `world` or else in the family house, with its residents' kinds of feedback and some devices replaced.
pub(super) fn ordinary(setup: &Setup, world: Option<&World>) -> Vec<Step> {
    let (events, family) =
        ([2, 2, 3, 3].map(|day| WorldEvent::on(day, WorldEventKind::Replacement)), Timeline::family(DAYS));
    let mut home = Simulation::new(world.unwrap_or(&family.world), &events, setup.home_seed(0), DAYS);
    let mut steps = Vec::new();
    while let Some(occurrence) = home.next().filter(|_| steps.len() < MAX_CYCLES) {
        let Occurrence::Wish(wish) = occurrence else { continue };
        // A case must hold for any learner, and be written as a scenario. Serving nothing shows each resident's manner.
        let reply = match home.respond(&wish, &Assembly::default(), DecisionId(0)) {
            Some(Feedback::Reject | Feedback::Reward(_)) => Reply::Only(wish.truth),
            Some(Feedback::Accept) => Reply::Ideal(Assembly::default()),
            Some(feedback) => Reply::giving(&feedback),
            None => Reply::Silence,
        };
        steps.push(Step::lesson(wish.situation, reply));
    }
    steps
}

/// An ordinary run, broken into by situations unlike any other.
pub(super) fn strange(ordinary: Vec<Step>) -> Vec<Step> {
    let odd = |(step, number): (Step, u64)| {
        let mut situation = step.situation.clone();
        let mut present = situation.scene.shared_components().to_vec();
        let stranger = |role: &str, provides: &[&str], requires: &[&str]| {
            Arc::new(Component::new(&format!("new {role} | «{number}»: 灯"), provides, requires))
        };
        match number % 18 {
            2 => present.clear(),
            5 => present.truncate(1),
            8 => present.extend([stranger("lamp", &["Switch"], &[]), stranger("dial", &[], &["Switch"])]),
            11 => present = vec![stranger("device", &["Scent"], &[]), stranger("control", &[], &["Scent"])],
            14 => (situation.time, situation.user, situation.context) = (None, None, Context::default()),
            17 => {
                situation.context =
                    step.situation.context.iter().map(|(field, _)| (field, Value::Missing)).collect()
            }
            _ => return step,
        }
        situation.scene = Arc::new(Scene::new(present));
        let ideal = draw_assembly(&situation.scene, number);
        Step::lesson(situation, Reply::Ideal(ideal))
    };
    ordinary.into_iter().zip(0..).map(odd).collect()
}

/// The lesson of `step` in another situation, with each link that it teaches changed or dropped.
pub(super) fn recast(step: &Step, situation: Situation, change: impl Fn(Link) -> Option<Link>) -> Step {
    let mut role = step.role.clone();
    if let Role::Lesson { reply: Reply::Ideal(ideal) | Reply::Only(ideal), .. } = &mut role {
        *ideal = ideal.links().iter().copied().filter_map(change).collect();
    }
    Step { line: None, situation, role }
}

/// `step` with only the components that are to be kept.
pub(super) fn with_only(step: &Step, is_kept: impl Fn(Name) -> bool) -> Step {
    let kept = step.situation.scene.shared_components().iter().filter(|it| is_kept(it.name));
    let situation = Situation { scene: Arc::new(Scene::new(kept.cloned())), ..step.situation.clone() };
    recast(step, situation, |link| (is_kept(link.from) && is_kept(link.to)).then_some(link))
}

pub(super) fn start(setup: &Setup, repeat: u64) -> Tried<BareLearner> {
    BareLearner::start(setup, repeat).map_err(|error| (0, error))
}

/// Takes `learner` through the step at place `at`, and returns what it proposed.
pub(super) fn take(learner: &mut BareLearner, step: &Step, at: usize) -> Tried<Assembly> {
    // The caller sees the interrupt, and takes this for no offence.
    check_interrupt().map_err(|error| (at, LearnerError::new(error)))?;
    Scripted::play(step, 0, learner, &mut ()).map(|proposal| proposal.assembly).map_err(|error| (at, error))
}

/// What a new learner proposes at each step.
pub(super) fn proposals(setup: &Setup, steps: &[Step], repeat: u64) -> Tried<Vec<Assembly>> {
    let mut learner = start(setup, repeat)?;
    steps.iter().enumerate().map(|(at, step)| take(&mut learner, step, at)).collect()
}
