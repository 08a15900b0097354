//! Which exams a learner can be blamed for failing, if it learns from rewards alone.
//!
//! A correction says that one assembly is better than all the others. A reward says only that it is good, and nothing
//! of what was not tried or not on offer.

use crate::assembly::{Assembly, Reply, Situation};
use crate::engine::Tries;
use crate::format::{Expect, Role, Step};

/// `steps`, without the exams whose answers the rewards before them leave open.
pub(super) fn settled_by_rewards(steps: &[Step]) -> Vec<Step> {
    // With nothing to try and no correction, it is a log of rewards, and its author has said what follows from it.
    let is_logged = |step: &Step| {
        Tries::of(step, 0).is_none() && !matches!(step.role, Role::Lesson { reply: Reply::Ideal(_), .. })
    };
    let is_a_log = steps.iter().all(is_logged);
    let is_fair = |&(at, step): &(usize, &Step)| match &step.role {
        Role::Exam(expect) => is_a_log || is_settled(expect, &step.situation, &steps[..at]),
        Role::Lesson { .. } => true,
    };
    steps.iter().enumerate().filter(is_fair).map(|(_, step)| step.clone()).collect()
}

/// It is, if the last lesson that bears on it rewarded the expected answer, and had all its rivals on offer.
fn is_settled(expect: &Expect, exam: &Situation, before: &[Step]) -> bool {
    let bears_on_it = |step: &&Step| {
        let Role::Lesson { served, .. } = &step.role else { return false };
        let fits = |assembly: &Assembly| exam.scene.validate(assembly).is_ok();
        (step.situation.user, &step.situation.context) == (exam.user, &exam.context)
            && served.iter().chain(step.ideal()).any(fits)
    };
    before.iter().rev().find(bears_on_it).is_some_and(|lesson| {
        Tries::of(lesson, 0).is_some_and(|tries| tries.is_within_reach())
            && lesson.ideal().is_some_and(|ideal| expect.is_met(ideal))
            && exam.scene.candidates().all(|link| lesson.situation.scene.candidates().any(|it| it == link))
    })
}
