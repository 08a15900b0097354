//! The threads that a job spreads over. They belong to the job, and its caller looks for Ctrl-C while it waits for them.

use std::sync::mpsc::{self, RecvTimeoutError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::{CALLER, JOB, POLL_EVERY, look_for_ctrl_c, threads};
use crate::Error;

/// Does `work` where it can spread over the job's threads.
pub(crate) fn in_the_pool(work: impl FnOnce() -> Result<(), Error> + Send) -> Result<(), Error> {
    let Some(caller) = CALLER.with_borrow(Clone::clone) else { return work() };
    let pool = match caller.pool.get() {
        Some(pool) => pool,
        None => {
            let pool = start_pool(threads())?;
            caller.pool.get_or_init(|| pool)
        }
    };
    hand_over(pool, work)
}

/// Does `work` where it can spread over this many `threads` of its own. With 0, there is one for each core.
pub(crate) fn in_a_pool_of<T: Send>(
    threads: usize,
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    hand_over(&start_pool(threads)?, work)
}

/// Its threads belong to this thread's job, if there is one.
fn start_pool(threads: usize) -> Result<ThreadPool, Error> {
    let job = JOB.with_borrow(Clone::clone);
    let pool = ThreadPoolBuilder::new().num_threads(threads).start_handler(move |_| JOB.set(job.clone()));
    pool.build().map_err(|error| Error::System("start threads".to_owned(), std::io::Error::other(error)))
}

/// This thread looks for Ctrl-C while it waits.
fn hand_over<T: Send>(pool: &ThreadPool, work: impl FnOnce() -> T + Send) -> T {
    let (send, done) = mpsc::channel();
    let result = pool.in_place_scope(|scope| {
        scope.spawn(move |_| drop(send.send(work())));
        loop {
            match done.recv_timeout(POLL_EVERY) {
                Err(RecvTimeoutError::Timeout) => look_for_ctrl_c(),
                result => break result,
            }
        }
    });
    result.expect("a panic in the work has been passed on")
}
