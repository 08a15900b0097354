//! Progress bars.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{fmt, io};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle, TermLike};

use crate::host::{self, Host};

/// A terminal of one line, since a notebook cannot move its cursor.
struct HostsLine {
    host: Arc<dyn Host>,
    line: Mutex<String>,
}

/// A bar on standard error, drawn only if that is a terminal, or else wherever a host shows it. With no `length` it is a spinner.
pub(super) fn bar(length: Option<u64>) -> ProgressBar {
    let template = if length.is_some() {
        "{bar:30.cyan/blue} {percent:>3}% {elapsed:>3}  {wide_msg}"
    } else {
        "{spinner} {msg}"
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid").progress_chars("━╸─");
    let target = match host::current() {
        None => ProgressDrawTarget::stderr(),
        Some(host) if host.shows_progress() => {
            ProgressDrawTarget::term_like_with_hz(Box::new(HostsLine { host, line: Mutex::default() }), 10)
        }
        Some(_) => ProgressDrawTarget::hidden(),
    };
    ProgressBar::with_draw_target(length, target)
        .with_style(style)
        .with_finish(indicatif::ProgressFinish::AndClear)
}

/// Does `work`, while another thread keeps `bar` up to date.
pub(super) fn keep_up<T>(
    bar: &ProgressBar,
    update: impl Fn(&ProgressBar) + Send,
    work: impl FnOnce() -> T,
) -> T {
    let (done, is_done) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while !bar.is_hidden() {
                update(bar);
                if is_done.recv_timeout(Duration::from_millis(100)) != Err(RecvTimeoutError::Timeout) {
                    bar.finish_and_clear();
                    break;
                }
            }
        });
        let result = work();
        drop(done);
        result
    })
}

impl TermLike for HostsLine {
    fn width(&self) -> u16 {
        console::Term::stderr().size_checked().map_or(90, |(_, columns)| columns.saturating_sub(1))
    }

    fn write_str(&self, text: &str) -> io::Result<()> {
        self.line.lock().unwrap_or_else(PoisonError::into_inner).push_str(text);
        Ok(())
    }

    fn write_line(&self, text: &str) -> io::Result<()> {
        self.write_str(text)
    }

    fn flush(&self) -> io::Result<()> {
        let line = std::mem::take(&mut *self.line.lock().unwrap_or_else(PoisonError::into_inner));
        self.host.draw(console::strip_ansi_codes(&line).trim());
        Ok(())
    }

    fn clear_line(&self) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_up(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_down(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_right(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_left(&self, _: usize) -> io::Result<()> {
        Ok(())
    }
}

impl fmt::Debug for HostsLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostsLine").finish_non_exhaustive()
    }
}
