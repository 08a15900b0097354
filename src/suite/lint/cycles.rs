//! Scenarios of cycles that cannot test what they seem to.

use std::collections::{BTreeMap, BTreeSet};

use super::Lint;
use crate::Problem;
use crate::assembly::{Assembly, Link, Name, Reply};
use crate::format::{Role, Scenario, Step};

pub(super) fn lint(scenario: &Scenario, lint: &mut Lint) {
    let steps = &scenario.steps;
    let problem =
        |at: usize, cause: String, remedy| Problem::new(&scenario.path, steps[at].line, cause, remedy);
    let mut faults: Vec<Problem> = Vec::new();
    for (earlier, at) in conflicts(steps) {
        let cause = format!(
            "cycle {} conflicts with cycle {}: the same situation has another ideal",
            at + 1,
            earlier + 1
        );
        faults.push(problem(
            at,
            cause,
            "tell them apart by `user` or `context`, or by `time` for a change of mind",
        ));
    }
    for at in (0..steps.len()).filter(|&at| steps[at].situation.scene.needs().is_empty()) {
        let cause = format!("cycle {} has nothing to choose: no link fits its components", at + 1);
        faults.push(problem(at, cause, "add a provider or a requirer to `present`"));
    }
    for at in unsupported(steps) {
        let cause = format!("no lesson before cycle {} supports what it expects", at + 1);
        faults.push(problem(at, cause, "teach each expected link first, or a learner can only guess"));
    }
    faults.sort_by_key(|fault| fault.line);
    lint.faults.extend(faults);

    let mut warn =
        |cause: String, remedy| lint.warnings.push(Problem::new(&scenario.path, None, cause, remedy));
    if !steps.iter().any(|step| matches!(step.role, Role::Exam(_))) {
        warn("nothing is expected, so `test` is inconclusive".to_owned(), "add a cycle with `expect`");
    }
    let present = steps.iter().flat_map(|step| step.situation.scene.components());
    let used: BTreeSet<Name> =
        present.flat_map(|it| [Some(it.name), it.declaration.replaces]).flatten().collect();
    for name in scenario.declared.iter().filter(|name| !used.contains(name)) {
        warn(format!("`{name}` is never present"), "use it, or remove it");
    }
}

/// Each lesson whose ideal differs from that of the last lesson in the same situation, after that one.
pub(in crate::suite) fn conflicts(steps: &[Step]) -> impl Iterator<Item = (usize, usize)> {
    let mut last = BTreeMap::<u64, (usize, &Assembly)>::new();
    steps.iter().enumerate().filter_map(move |(at, step)| {
        let (earlier, other) = last.insert(step.situation.key(), (at, step.ideal()?))?;
        (Some(other) != step.ideal()).then_some((earlier, at))
    })
}

/// The exams that expect a link that no lesson has pointed to, by choosing it or by rejecting its rivals.
fn unsupported(steps: &[Step]) -> Vec<usize> {
    let forerunners: BTreeMap<Name, Name> =
        steps.iter().flat_map(|step| step.situation.scene.heirs()).copied().collect();
    let first_of_line = |name: Name| {
        let line = std::iter::successors(Some(name), |name| forerunners.get(name).copied());
        line.take(forerunners.len() + 1).last().unwrap_or(name)
    };
    let lasting = |link: Link| Link { from: first_of_line(link.from), to: first_of_line(link.to), ..link };
    let (mut supported, mut found) = (BTreeSet::new(), Vec::new());
    for (at, step) in steps.iter().enumerate() {
        match &step.role {
            Role::Exam(expect) if !expect.rests_on(&|link| supported.contains(&lasting(link))) => {
                found.push(at)
            }
            Role::Lesson { reply: Reply::Reject | Reply::Reward(..0.5), served, .. } => {
                let is_spared = |&link: &Link| served.as_ref().is_none_or(|it| !it.contains(link));
                supported.extend(step.situation.scene.candidates().filter(is_spared).map(lasting));
            }
            Role::Lesson { reply: Reply::Reward(_), served: Some(served), .. } => {
                supported.extend(served.links().iter().copied().map(lasting))
            }
            _ => supported.extend(step.ideal().into_iter().flat_map(Assembly::links).copied().map(lasting)),
        }
    }
    found
}
