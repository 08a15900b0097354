//! Times a learner alone, on cycles that are already in memory.

mod change;
mod workload;

use std::time::{Duration, Instant};

pub(crate) use self::change::{Change, SavedResults};
use self::workload::Entries;
pub(crate) use self::workload::Workload;
use crate::Error;
use crate::assembly::Entry;
use crate::engine::{BareLearner, Decider, Grader, Labels, Observer, Playback, Tally, run};
use crate::guard::{GuardMode, GuardedLearner, Setup};
use crate::results::Latencies;
use crate::stats::Mean;

/// Unless told how many, it makes passes until there have been this many and they have taken this long.
const LEAST_PASSES: usize = 5;
const LEAST_TIME: Duration = Duration::from_secs(1);
/// For a slow learner two passes will do, once they have taken this long.
const LONG_ENOUGH: Duration = Duration::from_secs(15);
const MAX_PASSES: usize = 1_000;
/// A busy spell only ever slows a learner, so one that seems slower than it was is timed again, this many times at most.
const SECOND_CHANCES: usize = 4;

/// How to time a learner.
#[derive(Default)]
pub(crate) struct BenchOptions {
    /// How many passes to time, each with a new learner.
    pub(crate) passes: Option<usize>,
    pub(crate) bar: Option<SavedResults>,
}

#[derive(Default)]
pub(crate) struct Benchmark {
    /// How many links fit, in a sweep over that.
    pub(crate) size: Option<u32>,
    /// Tells its cycles from others.
    pub(crate) fingerprint: String,
    /// The cycles of one pass, and how well they were served.
    pub(crate) tally: Tally,
    /// Each pass's cycles a second, in rising order.
    pub(crate) speeds: Vec<f64>,
    /// From a pass of their own, since reading the clock takes time too.
    pub(crate) latency: Latencies,
    /// The largest home's, as saved at the end.
    pub(crate) model_bytes: usize,
    /// Since the saved result that it was held to.
    pub(crate) change: Option<Change>,
}

pub(crate) fn bench(setup: &Setup, workload: &Workload, method: &BenchOptions) -> Result<Benchmark, Error> {
    let (homes, best) = workload.cycles_for(setup)?;
    let mut benchmark = Benchmark {
        size: workload.size(),
        fingerprint: workload.fingerprint(&homes),
        ..Benchmark::default()
    };
    let bar =
        method.bar.as_ref().map(|bar| bar.saved_result_for(&benchmark).map(|it| (bar, it))).transpose()?;
    benchmark.tally.best = best;
    benchmark.grade(setup, &homes)?;
    for _ in 0..=SECOND_CHANCES {
        benchmark.time(setup, &homes, method.passes)?;
        benchmark.change = bar.map(|(bar, saved)| bar.change(saved, &benchmark));
        if !benchmark.change.is_some_and(|it| it.is_too_slow) {
            break;
        }
    }
    Ok(benchmark)
}

impl Benchmark {
    /// The median over the passes.
    pub(crate) fn cycles_per_second(&self) -> Option<f64> {
        self.speeds.get(self.speeds.len() / 2).copied()
    }

    /// The standard deviation of the passes' speeds, as a share of their mean.
    pub(crate) fn spread(&self) -> Option<f64> {
        let speeds: Mean = self.speeds.iter().copied().collect();
        Some(speeds.variance()?.sqrt() / speeds.get()?)
    }

    /// One pass that checks and scores each proposal, and times each call. It also warms the machine up.
    fn grade(&mut self, setup: &Setup, homes: &Entries) -> Result<(), Error> {
        for (&home, entries) in homes {
            let (mut learner, mut grader) = (BareLearner::start(setup, home)?, Grader::new(setup, home));
            play(entries, &mut learner, &mut (&mut grader, &mut self.latency))?;
            self.tally.absorb(&Tally { cycles: learner.clock().now.cycle, ..grader.tally });
            self.model_bytes = self.model_bytes.max(learner.learner.save()?.len());
        }
        Ok(())
    }

    /// Adds so many `passes`, or else enough.
    fn time(&mut self, setup: &Setup, homes: &Entries, passes: Option<usize>) -> Result<(), Error> {
        let (mut made, mut measured) = (0, Duration::ZERO);
        while self.tally.cycles > 0 && !passes.map_or(is_enough(made, measured), |passes| made == passes) {
            let mut time = Duration::ZERO;
            for (&home, entries) in homes {
                time += match setup.guard_mode(GuardMode::Off) {
                    GuardMode::Off => {
                        play(entries, &mut BareLearner::start(setup, home)?.unchecked(), &mut ())?
                    }
                    mode => play(entries, &mut GuardedLearner::start(setup, home, mode)?, &mut ())?,
                };
            }
            self.speeds.push(self.tally.cycles as f64 / time.as_secs_f64());
            (made, measured) = (made + 1, measured + time);
        }
        self.speeds.sort_by(f64::total_cmp);
        Ok(())
    }
}

fn is_enough(passes: usize, time: Duration) -> bool {
    passes >= LEAST_PASSES && time >= LEAST_TIME || passes >= 2 && time >= LONG_ENOUGH || passes == MAX_PASSES
}

/// One pass over one home, and how long it took.
fn play(
    entries: &[Entry],
    learner: &mut impl Decider,
    observer: &mut impl Observer,
) -> Result<Duration, Error> {
    let began = Instant::now();
    run(&mut Playback::new(entries, &mut Labels::default()), learner, observer)?;
    Ok(began.elapsed())
}
