//! Holds a benchmark to a result that was saved earlier.

use std::path::{Path, PathBuf};

use super::Benchmark;
use crate::engine::Verdict;
use crate::format::SavedBenchmark;
use crate::{Error, Problem};

/// Speed that was bought with more quality than this is no gain.
const MOST_QUALITY_LOST: f64 = 0.01;

/// What a learner must keep up with.
pub(crate) struct SavedResults {
    path: PathBuf,
    saved: Vec<SavedBenchmark>,
    /// The share of its speed that it may lose.
    pub(crate) margin: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct Change {
    /// Its fastest pass over the fastest that was saved. Other passes say more of what else the machine was doing.
    pub(crate) speed_ratio: Option<f64>,
    pub(crate) quality_gain: Option<f64>,
    pub(crate) is_too_slow: bool,
}

impl SavedResults {
    pub(crate) fn read(path: &Path, margin: f64) -> Result<Self, Error> {
        Ok(Self { path: path.to_owned(), saved: SavedBenchmark::read(path)?, margin })
    }

    pub(super) fn saved_result_for(&self, now: &Benchmark) -> Result<&SavedBenchmark, Error> {
        let of_its_size = self.saved.iter().find(|it| it.links == now.size);
        let cause = match (of_its_size, now.size) {
            (Some(saved), _) if saved.workload.as_ref().is_none_or(|it| *it == now.fingerprint) => {
                return Ok(saved);
            }
            (Some(_), _) => "it was measured on other cycles".to_owned(),
            (None, Some(links)) => format!("it has no result for a size of {links}"),
            (None, None) => "it was measured with --sizes".to_owned(),
        };
        let remedy = "give the same file, --sizes and --seed as then, or save it again";
        Err(Problem::new(&self.path, None, cause, remedy).into())
    }

    pub(super) fn change(&self, saved: &SavedBenchmark, now: &Benchmark) -> Change {
        let fastest = |speeds: &[f64]| speeds.iter().copied().filter(|&it| it > 0.0).reduce(f64::max);
        let speed_ratio = fastest(&now.speeds).zip(fastest(&saved.passes)).map(|(now, then)| now / then);
        let quality_gain = now.tally.quality().zip(saved.quality.jaccard).map(|(now, then)| now - then);
        Change {
            speed_ratio,
            quality_gain,
            is_too_slow: speed_ratio.is_some_and(|it| it < 1.0 - self.margin),
        }
    }
}

impl Change {
    pub(crate) fn has_lost_quality(self) -> bool {
        self.quality_gain.is_some_and(|gain| gain < -MOST_QUALITY_LOST)
    }

    pub(crate) fn verdict(self) -> Verdict {
        match self.speed_ratio {
            Some(_) => Verdict::of(!self.is_too_slow && !self.has_lost_quality()),
            None => Verdict::Inconclusive,
        }
    }
}
