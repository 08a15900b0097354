//! The end of a process's standard error, drained on a thread so that a talkative learner never blocks.

use std::collections::VecDeque;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use crate::learn::LearnerLog;
use crate::words::quoted;

const KEPT_BYTES: usize = 2_000;
/// Written into the pipe from our side. Once it has come out, so has all that went in before. No UTF-8 text has it.
const MARKER: u8 = 0xFF;
const LONGEST_WAIT: Duration = Duration::from_secs(2);

pub(super) struct Log {
    end: Arc<Mutex<VecDeque<u8>>>,
    pipe: PipeWriter,
    markers: mpsc::Receiver<()>,
}

impl Log {
    /// A log, and the pipe for the process to write to. All of it goes to `whole` too.
    pub(super) fn open(whole: LearnerLog) -> io::Result<(Self, PipeWriter)> {
        let ((reader, pipe), (seen, markers), end) = (io::pipe()?, mpsc::sync_channel(1), Arc::default());
        let kept = Arc::clone(&end);
        std::thread::Builder::new().spawn(move || drain(reader, &kept, &whole, &seen))?;
        Ok((Self { end, pipe: pipe.try_clone()?, markers }, pipe))
    }

    /// The last lines that have been written by now, indented.
    pub(super) fn last_lines(&self) -> String {
        self.catch_up();
        let bytes: Vec<u8> =
            self.end.lock().unwrap_or_else(PoisonError::into_inner).iter().copied().collect();
        quoted(&String::from_utf8_lossy(&bytes))
    }

    fn catch_up(&self) {
        let _ = self.markers.try_recv();
        if (&self.pipe).write_all(&[MARKER]).is_ok() {
            let _ = self.markers.recv_timeout(LONGEST_WAIT);
        }
    }
}

/// A process's last words must be in the whole log before the program ends.
impl Drop for Log {
    fn drop(&mut self) {
        self.catch_up();
    }
}

fn drain(mut pipe: PipeReader, end: &Mutex<VecDeque<u8>>, whole: &LearnerLog, seen: &mpsc::SyncSender<()>) {
    let mut chunk = [0; 8_192];
    while let Ok(read @ 1..) = pipe.read(&mut chunk) {
        let text: Vec<u8> = chunk[..read].iter().copied().filter(|&byte| byte != MARKER).collect();
        whole.write(&text);
        let mut end = end.lock().unwrap_or_else(PoisonError::into_inner);
        end.extend(&text);
        let excess = end.len().saturating_sub(KEPT_BYTES);
        end.drain(..excess);
        if text.len() < read {
            let _ = seen.try_send(());
        }
    }
}
