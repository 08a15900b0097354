//! What to do after a run: a few commands, each with what it is for.

use std::path::Path;

use super::losses;
use crate::assembly::{Aspect, Name};
use crate::engine::{Loss, Verdict};
use crate::guard::Setup;
use crate::learn::{LearnerSpec, Runtime};
use crate::results::{Job, Summary, command_line};
use crate::store::SCENARIO;

const MOST: usize = 3;
const LEAST_SHARE_TO_EXPLAIN: f64 = 0.05;

pub(super) struct NextStep {
    pub(super) purpose: String,
    pub(super) command: String,
}

/// The most pressing first. The last repeats the run.
pub(super) fn next_steps(summary: &Summary) -> Vec<NextStep> {
    let steps = [resume, check_the_laws, failed_home, incident, compare, worst_home, explain];
    let repeat = step("Run it again", summary.command(None));
    steps.into_iter().filter_map(|step| step(summary)).take(MOST - 1).chain(repeat).collect()
}

fn resume(summary: &Summary) -> Option<NextStep> {
    let path =
        summary.directory.as_ref().filter(|_| summary.is_interrupted && summary.job.days().is_some())?;
    step("Go on with it", words(["run", "--resume", path.to_str()?])?)
}

fn check_the_laws(summary: &Summary) -> Option<NextStep> {
    summary.check_learner().err()?;
    let setup = Setup::new(summary.setup.learner.clone());
    // Other commands take the default learner unless another is named.
    let named =
        if setup.learner.name() == "default" { vec!["--learner=default".to_owned()] } else { Vec::new() };
    step("Hold the learner to the laws", command_line(&setup, "check", None, &named))
}

fn failed_home(summary: &Summary) -> Option<NextStep> {
    let failed = summary.totals.outcomes.iter().filter(|it| it.verdict() == Verdict::Fail);
    let home = failed.filter_map(|it| it.first_failed_home).next().filter(|_| summary.totals.homes > 1)?;
    step(format!("Run home {home} alone, in which an expectation failed"), summary.command(Some(home)))
}

fn incident(summary: &Summary) -> Option<NextStep> {
    let gravest = summary.totals.incidents.worst().first().filter(|_| !summary.is_interrupted)?;
    let path = summary.directory.as_ref().filter(|_| summary.job.days().is_some())?;
    let purpose = format!("Look into the gravest incident that nothing explains, {}", gravest.alert.kind);
    step(purpose, words(["incident", path.to_str()?, "1"])?)
}

/// For a learner that is not well ahead, or of which only the answers to production are known.
fn compare(summary: &Summary) -> Option<NextStep> {
    let (tally, Setup { learner, .. }) = (&summary.totals.tally, &summary.setup);
    let rival = match summary.standing() {
        Some(standing) if standing.verdict() == Verdict::Pass => return None,
        Some(_) if learner.to_string() != "default" => "default".to_owned(),
        Some(standing) => standing.baseline,
        None if tally.has_only_acceptance() && !learner.is_recorded() => "recorded".to_owned(),
        None => return None,
    };
    let (input, mut flags) = match &summary.job {
        Job::Replay(_) if summary.job.is_a_stream() => return None,
        Job::Replay(path) => (path.clone(), summary.totals.replayed.as_ref()?.arguments.clone()),
        Job::Simulation { timeline, .. } => (
            timeline.path.clone().or(summary.directory.as_ref().map(|it| it.join(SCENARIO)))?,
            vec!["--days".to_owned(), timeline.days.to_string()],
        ),
    };
    // `--set` would reach both learners, and only a built-in one can have its settings after its name.
    let can_be_named = learner.settings().is_empty() || learner.runtime() == Runtime::Rust;
    let own = can_be_named.then(|| learner.to_string())?;
    flags.extend(["--learner".to_owned(), rival.clone(), "--learner".to_owned(), own]);
    let setup = Setup { learner: LearnerSpec::default(), origin: None, ..summary.setup.clone() };
    step(format!("Compare it with `{rival}`"), command_line(&setup, "compare", Some(&input), &flags))
}

fn worst_home(summary: &Summary) -> Option<NextStep> {
    let is_a_simulated_fleet = summary.totals.homes > 1 && summary.job.days().is_some();
    let home = summary.totals.worst_homes.0.first().filter(|_| is_a_simulated_fleet)?.home;
    step(format!("Run the worst, home {home}, alone"), summary.command(Some(home)))
}

fn explain(summary: &Summary) -> Option<NextStep> {
    let has_a_model = summary.totals.homes == 1 && !summary.setup.learner.is_recorded();
    let path: &Path =
        summary.directory.as_ref().filter(|_| has_a_model && summary.check_learner().is_ok())?;
    let losses = losses::of_a_run(&summary.totals).filter(|it| it.all.lost > 0.0)?;
    // `explain` looks among the home's last situations, where a guest or a seldom used room may not be.
    let is_common = |(_, loss): &(Name, Loss)| loss.cycles >= LEAST_SHARE_TO_EXPLAIN * losses.all.cycles;
    let worst =
        |aspect| losses.worst_served(aspect).into_iter().find(is_common).map(|(name, _)| name.as_str());
    let flags = match (worst(Aspect::Room), worst(Aspect::Resident)) {
        (Some(room), _) => ["--context".to_owned(), format!("room={room}")],
        (None, resident) => ["--user".to_owned(), resident?.to_owned()],
    };
    let setup = Setup::new(summary.setup.learner.clone());
    step("Ask the model why, where it serves badly", command_line(&setup, "explain", Some(path), &flags))
}

fn step(purpose: impl Into<String>, command: String) -> Option<NextStep> {
    Some(NextStep { purpose: purpose.into(), command })
}

fn words<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Option<String> {
    shlex::try_join(["dollhouse"].into_iter().chain(arguments)).ok()
}
