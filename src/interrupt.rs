//! Lets Ctrl-C ask every job to stop at a clean point.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::{Error, host};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Makes Ctrl-C and SIGTERM ask the work to stop cleanly. A second Ctrl-C ends the program at once.
///
/// SIGHUP is left as it is, so that a soak under `nohup` outlives its terminal. A second SIGTERM does
/// no more than the first, since `timeout` and job schedulers send it both to a process and to its group.
pub(crate) fn stop_on_signals() -> std::io::Result<()> {
    flag::register_conditional_shutdown(SIGINT, 130, Arc::clone(&INTERRUPTED))?;
    [SIGINT, SIGTERM]
        .into_iter()
        .try_for_each(|signal| flag::register(signal, Arc::clone(&INTERRUPTED)).map(drop))
}

pub(crate) fn check_interrupt() -> Result<(), Error> {
    if INTERRUPTED.load(Ordering::Relaxed) || host::is_stopping() { Err(Error::Interrupted) } else { Ok(()) }
}

/// Whether the work has been asked to stop, or is within `patience`.
pub(crate) fn is_interrupted_within(patience: Duration) -> bool {
    let began = Instant::now();
    while check_interrupt().is_ok() && began.elapsed() < patience {
        std::thread::sleep(Duration::from_millis(5));
    }
    check_interrupt().is_err()
}
