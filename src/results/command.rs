//! The command line that repeats a job.

use std::path::Path;

use crate::guard::{Budget, Setup};
use crate::learn::LearnerSpec;

/// The command that does `job` on `file` again with this setup, with `more` arguments.
pub(crate) fn command_line(setup: &Setup, job: &str, file: Option<&Path>, more: &[String]) -> String {
    let Setup { learner, seed, guard, budget, origin } = setup;
    let mut words = vec!["dollhouse".to_owned(), job.to_owned()];
    words.extend(file.map(|file| file.display().to_string()));
    words.extend_from_slice(more);
    let mut flag = |name: &str, value: &dyn ToString| words.extend([name.to_owned(), value.to_string()]);
    flag("--seed", seed);
    if learner.name() != "default" {
        flag("--learner", &learner.name());
    }
    for assignment in learner.settings().assignments() {
        flag("--set", &assignment);
    }
    if learner.timeout != LearnerSpec::TIMEOUT {
        flag("--timeout", &learner.timeout.as_secs_f64());
    }
    if let Some(path) = origin {
        flag("--from", &path.display());
    }
    if let Some(mode) = guard {
        flag("--guard", mode);
    }
    if budget.false_alarms != Budget::default().false_alarms {
        flag("--false-alarms", &budget.false_alarms);
    }
    for threshold in &budget.thresholds {
        flag("--alert-if", threshold);
    }
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
}
