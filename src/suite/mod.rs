//! Judges learners: verdicts on scenarios, laws, comparisons, searches for failures, drills and benchmarks.

mod bench;
mod compare;
mod drill;
mod falsify;
mod laws;
mod lint;
mod marks;
mod mutants;
mod settled_by_rewards;
mod verdict;
mod walk;

pub(crate) use self::bench::{BenchOptions, Benchmark, Change, SavedResults, Workload, bench};
pub(crate) use self::compare::{CompareOn, Comparison, Competitor, Entrant, Gate, Measure};
pub(crate) use self::drill::{
    Aim, Diagnoses, Drill, DrillCell, DrillPlan, DrillResult, Estimate, Grades, Protection, run_drills,
    share_and_median,
};
pub use self::falsify::{Counterexample, Dice, Property, Script};
pub(crate) use self::falsify::{Search, Searched, falsify};
pub use self::laws::Breach;
pub(crate) use self::laws::{Law, LawResult, check_laws};
pub(crate) use self::lint::Lint;
pub(crate) use self::marks::Marks;
pub(crate) use self::mutants::MutationSuite;
pub use self::verdict::TestResult;
pub(crate) use self::verdict::{Details, Miss, Strictness, read_suite, test_cycles, test_one};
pub(crate) use self::walk::{CycleProposals, walk};
