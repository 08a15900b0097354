//! Checks a trace against its limits: forbidden links that were served, and terms that match nothing.

use std::collections::BTreeMap;
use std::path::Path;

use crate::Problem;
use crate::assembly::{Entry, LimitField, Name, Notice, UnmatchedTerm};
use crate::guard::Limits;

const MAX_WARNINGS: usize = 20;

#[derive(Default)]
pub(super) struct LimitSurvey {
    limits_by_home: BTreeMap<u64, Limits>,
    /// The line of the first cycle at which each term was unmatched.
    first_lines: BTreeMap<(LimitField, Name), usize>,
    lifts: Vec<(usize, String)>,
    violation_count: u64,
    first_violation: Option<(usize, String)>,
}

impl LimitSurvey {
    pub(super) fn add(&mut self, home: u64, line: usize, entry: &Entry) {
        let limits = self.limits_by_home.entry(home).or_default();
        match entry {
            Entry::Notice(Notice::LimitsLifted(lifted)) if self.lifts.len() < MAX_WARNINGS => {
                self.lifts.push((line, lifted.detail.clone()));
            }
            Entry::Notice(notice) => {
                limits.apply_notice(notice);
                if let Notice::Limits(set) = notice {
                    for unmatched in &set.unmatched_terms {
                        self.first_lines.entry((unmatched.field, unmatched.term)).or_insert(line);
                    }
                }
            }
            Entry::Cycle(cycle) => {
                let forbidden = limits.find_forbidden_links(&cycle.situation);
                for link in cycle.served.iter().flat_map(|served| forbidden.intersect(served)) {
                    self.violation_count += 1;
                    self.first_violation
                        .get_or_insert_with(|| (line, limits.describe_violation(link, &cycle.situation)));
                }
            }
            _ => {}
        }
    }

    pub(super) fn to_fault(&self, path: &Path) -> Option<Problem> {
        let (line, detail) = self.first_violation.as_ref()?;
        let cause = format!("{detail}; forbidden links served in all: {}", self.violation_count);
        Some(Problem::new(
            path,
            Some(*line),
            cause,
            "enforce the limit in production, or correct the declarations",
        ))
    }

    /// Warns of lifted limits, and of the terms that are still unmatched at the end of the trace.
    pub(super) fn to_warnings(&self, path: &Path) -> Vec<Problem> {
        let sets = self.limits_by_home.values().map(Limits::limit_set);
        let reported = sets.flat_map(|set| &set.unmatched_terms).filter(|it| it.is_reported);
        let unmatched: BTreeMap<_, &UnmatchedTerm> = reported.map(|it| ((it.field, it.term), it)).collect();
        let unmatched = unmatched.iter().take(MAX_WARNINGS).map(|(key, term)| {
            Problem::new(
                path,
                self.first_lines.get(key).copied(),
                term,
                "correct the term, or declare what it names",
            )
        });
        let lifted = self.lifts.iter().map(|(line, detail)| {
            Problem::new(
                path,
                Some(*line),
                detail,
                "a declaration replaces the earlier one, so repeat every key",
            )
        });
        unmatched.chain(lifted).collect()
    }
}
