//! `test`.

use std::path::PathBuf;

use clap::{Args, value_parser};

use super::flags::LearnerFlags;
use super::{Output, progress, terminal};
use crate::Error;
use crate::engine::Verdict;
use crate::export::{html, json, junit, markdown, text};
use crate::guard::Setup;
use crate::suite::{Marks, Strictness, TestResult, read_suite, test_one};
use crate::words::Word;

/// Run scenarios to verdicts
#[derive(Args)]
#[command(after_help = "Examples:
  dollhouse test scenarios/paper
  dollhouse test scenarios --learner 'exec:python3 my_learner.py' --junit results.xml")]
pub(super) struct Test {
    /// Scenarios, or folders of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Times to repeat each scenario of cycles, each with a seed of its own
    #[arg(long, default_value_t = Strictness::default().repeats, value_name = "N", value_parser = value_parser!(u64).range(1..=1_000_000))]
    repeat: u64,
    /// Fail on any wrong proposal, whatever the mean score
    #[arg(long)]
    strict: bool,
    /// Also show the confusion matrix and the histogram of confidence
    #[arg(long)]
    details: bool,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the results as Markdown, for a pull request
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Write the results as a web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    learner: LearnerFlags,
}

impl Test {
    pub(super) fn execute(self) -> Result<Output, Error> {
        terminal::check_outputs([&self.junit, &self.markdown, &self.html], None)?;
        let mut results = Vec::new();
        let ran = self.run(&mut results);
        // A CI system that finds no report shows nothing at all, or the last one's.
        let report = |path: &PathBuf| terminal::write_file(path, &junit(&results, ran.as_ref().err()));
        let written = self.junit.as_ref().map_or(Ok(()), report);
        if matches!(ran, Err(Error::Interrupted)) && !results.is_empty() {
            // Those that never ran may have failed.
            let (mut json, verdict) =
                (json::tests(&results), verdict_of(&results).max(Verdict::Inconclusive));
            json["verdict"] = verdict.as_str().into();
            return Ok(Output::so_far(self.lines(&results, verdict), json, verdict));
        }
        let setup = ran?;
        written?;
        self.markdown.as_ref().map_or(Ok(()), |path| terminal::write_file(path, &markdown(&results)))?;
        let page = || html::tests(&results, &setup.learner.to_string());
        self.html.as_ref().map_or(Ok(()), |path| terminal::write_file(path, &page()))?;
        let verdict = verdict_of(&results);
        Ok(Output::judged(self.lines(&results, verdict), json::tests(&results), verdict).with_page(page))
    }

    fn lines(&self, results: &[TestResult], verdict: Verdict) -> Vec<String> {
        let mut lines =
            vec![format!("{}  {}", text::badge(verdict), text::count_verdicts(results)), String::new()];
        lines.extend(text::indented(results.iter().flat_map(text::test_result)));
        let marks = text::marks(&Marks::of_all(results));
        lines.extend(
            (!marks.is_empty() && lines.last().is_some_and(|line| !line.is_empty())).then(String::new),
        );
        lines.extend(text::indented(marks).take(if self.details { usize::MAX } else { 1 }));
        lines
    }

    /// Adds to `results` as it goes, so that an error leaves those before it.
    fn run(&self, results: &mut Vec<TestResult>) -> Result<Setup, Error> {
        let (suite, setup) = (read_suite(&self.paths)?, self.learner.setup()?);
        let strictness = Strictness { repeats: self.repeat, is_strict: self.strict };
        for input in progress::bar(Some(suite.len() as u64)).wrap_iter(suite.iter()) {
            results.push(test_one(&setup, input, strictness)?);
        }
        Ok(setup)
    }
}

fn verdict_of(results: &[TestResult]) -> Verdict {
    results.iter().map(|result| result.verdict).max().unwrap_or(Verdict::Inconclusive)
}
