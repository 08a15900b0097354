//! Spreads numbered jobs over threads, so that the thread count changes nothing.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::iter::{ParallelBridge, ParallelIterator};
use rustc_hash::FxHashMap;

use crate::interrupt::check_interrupt;
use crate::{Error, host};

/// Results wait for the jobs before them, so one slow job could keep any number in memory but for this.
const JOBS_IN_A_ROUND_FOR_EACH_THREAD: usize = 64;

/// Does `work` for each number in parallel, and gives the results to `fold` in the numbers' order.
///
/// The error is that of the first job to have one.
pub(crate) fn in_order<T: Send>(
    mut numbers: impl Iterator<Item = u64> + Send,
    work: impl Fn(u64) -> Result<T, Error> + Sync,
    mut fold: impl FnMut(u64, T) -> Result<(), Error> + Send,
) -> Result<(), Error> {
    if host::is_on_one_thread() {
        return numbers.try_for_each(|number| fold(number, check_interrupt().and_then(|()| work(number))?));
    }
    host::in_the_pool(|| on_threads(&mut numbers, &work, &mut fold))
}

/// The same on this many `threads`, whatever the job has. It is for work that mostly sleeps.
pub(super) fn in_order_on<T: Send>(
    threads: usize,
    mut numbers: impl Iterator<Item = u64> + Send,
    work: impl Fn(u64) -> Result<T, Error> + Sync,
    mut fold: impl FnMut(u64, T) -> Result<(), Error> + Send,
) -> Result<(), Error> {
    host::in_a_pool_of(threads, || on_threads(&mut numbers, &work, &mut fold))
}

fn on_threads<T: Send>(
    numbers: &mut (dyn Iterator<Item = u64> + Send),
    work: &(dyn Fn(u64) -> Result<T, Error> + Sync),
    fold: &mut (dyn FnMut(u64, T) -> Result<(), Error> + Send),
) -> Result<(), Error> {
    let (mut numbers, size) =
        (numbers.fuse().peekable(), JOBS_IN_A_ROUND_FOR_EACH_THREAD * rayon::current_num_threads());
    while numbers.peek().is_some() {
        let has_failed = AtomicBool::new(false);
        let queue = Mutex::new((0, FxHashMap::default(), &mut *fold, Ok(())));
        let round =
            numbers.by_ref().take(size).enumerate().take_while(|_| !has_failed.load(Ordering::Relaxed));
        round.par_bridge().for_each(|(place, number)| {
            let result = check_interrupt().and_then(|()| work(number));
            has_failed.fetch_or(result.is_err(), Ordering::Relaxed);
            let (next, waiting, fold, outcome) = &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
            waiting.insert(place, (number, result));
            while let Some((number, result)) = waiting.remove(next).filter(|_| outcome.is_ok()) {
                *outcome = result.and_then(|done| fold(number, done));
                has_failed.fetch_or(outcome.is_err(), Ordering::Relaxed);
                *next += 1;
            }
        });
        queue.into_inner().unwrap_or_else(PoisonError::into_inner).3?;
    }
    Ok(())
}
