//! Test results as JUnit XML, which CI systems show.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::text;
use crate::Error;
use crate::engine::Verdict;
use crate::suite::TestResult;
use crate::words::Word;

/// With the `error` that kept the rest from being run, if one did.
pub(crate) fn junit(results: &[TestResult], error: Option<&Error>) -> String {
    let (mut report, mut suite) = (Report::new("dollhouse"), TestSuite::new("scenarios"));
    suite.add_test_cases(results.iter().map(case).chain(error.map(unfinished)));
    let xml = report.add_test_suite(suite).to_string().expect("XML can be written to a string");
    // XML has no way to write these two, and the library lets them through.
    xml.replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}

fn case(result: &TestResult) -> TestCase {
    let mut status = TestCaseStatus::success();
    // Inconclusive is a failure here, since a CI system would show a skipped test as green.
    if result.verdict != Verdict::Pass {
        status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status.set_type(result.verdict.as_str()).set_message(text::score(result));
        status.set_description(console::strip_ansi_codes(&text::diagnosis(result).join("\n")).into_owned());
    }
    let mut case = TestCase::new(result.name.as_str(), status);
    case.set_classname(result.path.display().to_string()).set_time(result.elapsed);
    case
}

fn unfinished(error: &Error) -> TestCase {
    let (mut status, words) = (TestCaseStatus::non_success(NonSuccessKind::Error), error.to_string());
    status.set_message(words.lines().next().unwrap_or_default()).set_description(words.as_str());
    let mut case = TestCase::new("All scenarios could be run", status);
    case.set_classname("dollhouse");
    case
}
