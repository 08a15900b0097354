//! What a job can ask of the program that it runs inside. That is Python, and the plain command has no such host.
//!
//! A hosted job runs on the thread that called it, since only there can Python be interrupted or debugged. Learners are
//! named and Ctrl-C is looked for deep inside every job, so the host is found through the thread, not passed down.

mod pool;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rayon::ThreadPool;

pub(crate) use self::pool::{in_a_pool_of, in_the_pool};
use crate::learn::{Learner, LearnerLog, Settings};
use crate::{Error, LearnerError};

/// How often the host is asked about Ctrl-C.
pub(crate) const POLL_EVERY: Duration = Duration::from_millis(50);

/// The program that a job runs inside.
pub trait Host: Send + Sync {
    /// Starts the learner with this name, which begins with `py:`. What it prints belongs in `log`.
    fn start_learner(
        &self,
        name: &str,
        settings: &Settings,
        seed: u64,
        log: &LearnerLog,
    ) -> Result<Box<dyn Learner>, LearnerError>;

    /// Whether the user handed over the learner with this name itself, so that it need not be imported.
    fn was_given(&self, name: &str) -> bool;

    /// Whether the user has asked to stop. It is asked only on the thread that called the job.
    fn is_interrupted(&self) -> bool;

    /// Whether the user has named a place to run homes in, such as a cluster.
    fn has_an_executor(&self) -> bool;

    /// Has `run_home` called on this `order` there, or else in one of this many `processes`.
    fn submit(&self, order: &[u8], processes: usize) -> Result<Box<dyn Task>, Error>;

    /// The words that start the `dollhouse` command.
    fn command(&self) -> Vec<String>;

    /// Shows a line that would go to standard error.
    fn note(&self, text: &str);

    /// Whether anyone is there to see a progress bar.
    fn shows_progress(&self) -> bool;

    /// Draws the bar over the last one. An empty line rubs it out.
    fn draw(&self, line: &str);
}

/// A home that has been sent to a worker. Dropping it calls it off.
pub trait Task {
    /// What the worker gave back, if it has finished within `patience`.
    fn wait(&self, patience: Duration) -> Result<Option<Vec<u8>>, Error>;
}

/// What all the threads of a hosted job share.
struct Job {
    host: Arc<dyn Host>,
    threads: usize,
    is_stopping: AtomicBool,
    is_on_one_thread: AtomicBool,
}

/// What only the thread that called the job has.
struct Caller {
    /// Started when it is first needed.
    pool: OnceCell<ThreadPool>,
    next_poll: Cell<Instant>,
}

thread_local! {
    static JOB: RefCell<Option<Arc<Job>>> = const { RefCell::new(None) };
    static CALLER: RefCell<Option<Rc<Caller>>> = const { RefCell::new(None) };
}

/// Puts back what the thread had before, even after a panic.
struct Outer(Option<Arc<Job>>, Option<Rc<Caller>>);

impl Drop for Outer {
    fn drop(&mut self) {
        JOB.set(self.0.take());
        CALLER.set(self.1.take());
    }
}

/// Does `work` as a job of `host`, with this many `threads` to spread over, or else one for each core.
pub(crate) fn run_in<T>(
    host: Arc<dyn Host>,
    threads: Option<usize>,
    work: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    let threads = threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    let job = Arc::new(Job { host, threads, is_stopping: false.into(), is_on_one_thread: false.into() });
    let caller = Rc::new(Caller { pool: OnceCell::new(), next_poll: Cell::new(Instant::now() + POLL_EVERY) });
    let _outer = Outer(JOB.replace(Some(job)), CALLER.replace(Some(caller)));
    work()
}

/// The host of this thread's job, if it has one.
pub(crate) fn current() -> Option<Arc<dyn Host>> {
    JOB.with_borrow(|job| job.as_ref().map(|it| Arc::clone(&it.host)))
}

/// For a job that is about to use a Python learner. Python runs one thread at a time, so more would only wait for each other.
pub(crate) fn keep_to_one_thread() {
    if let Some(job) = JOB.with_borrow(Clone::clone) {
        job.is_on_one_thread.store(true, Ordering::Relaxed);
    }
}

/// Whether all of the job's work must be done on this thread.
pub(crate) fn is_on_one_thread() -> bool {
    JOB.with_borrow(|job| job.as_ref().is_some_and(|it| it.is_on_one_thread.load(Ordering::Relaxed)))
}

/// How many threads, or workers, the job may use.
pub(crate) fn threads() -> usize {
    JOB.with_borrow(|job| job.as_ref().map(|it| it.threads)).unwrap_or_else(rayon::current_num_threads)
}

/// Asks this thread's job to stop, and returns whether there is one.
pub(crate) fn stop() -> bool {
    JOB.with_borrow(|job| job.as_ref().inspect(|it| it.is_stopping.store(true, Ordering::Relaxed)).is_some())
}

/// Whether this thread's job has been asked to stop.
pub(crate) fn is_stopping() -> bool {
    look_for_ctrl_c();
    JOB.with_borrow(|job| job.as_ref().is_some_and(|it| it.is_stopping.load(Ordering::Relaxed)))
}

/// Asks the host, if this is the thread that called the job and it has not just done so.
fn look_for_ctrl_c() {
    let Some(caller) = CALLER.with_borrow(Clone::clone).filter(|it| Instant::now() >= it.next_poll.get())
    else {
        return;
    };
    caller.next_poll.set(Instant::now() + POLL_EVERY);
    if current().is_some_and(|host| host.is_interrupted()) {
        stop();
    }
}
