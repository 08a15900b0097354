//! The lines of a file or of standard input, one at a time, in bounded memory.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::task::Poll;
use std::time::Duration;

use super::text::{NOT_UNICODE, decode, decoded, unreadable};
use crate::interrupt::check_interrupt;
use crate::{Error, Problem};

pub(super) const MAX_LINE_BYTES: usize = 4 << 20;
const MAX_LOOK_AHEAD_BYTES: usize = 1 << 20;
const CHUNK_BYTES: usize = 1 << 16;

/// Blank lines are passed over.
pub(crate) struct Lines {
    path: PathBuf,
    reader: BufReader<Box<dyn Read + Send>>,
    line: Vec<u8>,
    number: usize,
    /// Lines that have been looked at but not yet moved to, with their numbers.
    ahead: VecDeque<(usize, Vec<u8>)>,
    lines_read: usize,
    /// The start of a line whose end has not come yet.
    partial: Vec<u8>,
    /// Whether that line has been refused for its length.
    is_overlong: bool,
    after_return: bool,
}

impl Lines {
    /// Opens a file, or standard input for `-`.
    pub(crate) fn open(path: &Path) -> Result<Self, Error> {
        let source: Box<dyn Read + Send> =
            if path == Path::new("-") { Box::new(StandardInput::open()) } else { Box::new(decoded(path)?) };
        Ok(Self {
            path: path.to_owned(),
            reader: BufReader::with_capacity(CHUNK_BYTES, source),
            line: Vec::new(),
            number: 0,
            ahead: VecDeque::new(),
            lines_read: 0,
            partial: Vec::new(),
            is_overlong: false,
            after_return: false,
        })
    }

    /// Moves to the next line, and returns whether there is one.
    pub(crate) fn advance(&mut self) -> Result<bool, Error> {
        loop {
            if let Poll::Ready(has_line) = self.poll()? {
                return Ok(has_line);
            }
        }
    }

    /// Like [`Lines::advance`], but gives up for now if standard input is quiet.
    pub(crate) fn poll(&mut self) -> Result<Poll<bool>, Error> {
        if let Some(next) = self.ahead.pop_front() {
            (self.number, self.line) = next;
            return Ok(Poll::Ready(true));
        }
        loop {
            match self.read_line()? {
                Poll::Ready(true) if self.bytes().is_empty() => {}
                polled => return Ok(polled),
            }
        }
    }

    /// Up to `count` of the next lines with their numbers, without moving to them.
    pub(crate) fn look_ahead(&mut self, count: usize) -> Result<Vec<(usize, String)>, Error> {
        let (mut seen, mut bytes) = (Vec::new(), 0);
        while seen.len() < count && bytes < MAX_LOOK_AHEAD_BYTES && self.advance()? {
            bytes += self.line.len();
            seen.push((self.number, self.current()?.to_owned()));
        }
        for (number, line) in seen.iter().rev() {
            self.ahead.push_front((*number, line.clone().into()));
        }
        Ok(seen)
    }

    /// The present line. Tabs at its start are kept, since they may mark empty cells.
    pub(crate) fn current(&self) -> Result<&str, Error> {
        str::from_utf8(self.bytes()).map_err(|_| self.problem(NOT_UNICODE.0, NOT_UNICODE.1).into())
    }

    /// Files that were joined end to end have a byte-order mark at the start of each.
    pub(crate) fn bytes(&self) -> &[u8] {
        self.line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.line).trim_ascii_end()
    }

    pub(crate) fn number(&self) -> usize {
        self.number
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// A problem on the present line.
    pub(crate) fn problem(&self, cause: impl ToString, remedy: impl ToString) -> Problem {
        Problem::new(&self.path, Some(self.number), cause, remedy)
    }

    fn read_line(&mut self) -> Result<Poll<bool>, Error> {
        loop {
            let chunk = match self.reader.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    return check_interrupt().map(|()| Poll::Pending);
                }
                chunk => chunk.map_err(|error| unreadable(&self.path, &error))?,
            };
            if chunk.is_empty() && self.partial.is_empty() {
                return check_interrupt().map(|()| Poll::Ready(false));
            }
            if std::mem::take(&mut self.after_return) && chunk.first() == Some(&b'\n') {
                self.reader.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', chunk);
            let (is_whole, length) = (end.is_some() || chunk.is_empty(), end.unwrap_or(chunk.len()));
            self.partial.extend_from_slice(if self.is_overlong { &[] } else { &chunk[..length] });
            self.after_return = chunk.get(length) == Some(&b'\r');
            self.reader.consume(length + usize::from(end.is_some()));
            self.number = self.lines_read + 1;
            self.lines_read += usize::from(is_whole);
            let is_refused = self.partial.len() > MAX_LINE_BYTES;
            self.is_overlong = !is_whole && (self.is_overlong || is_refused);
            if is_whole || is_refused {
                std::mem::swap(&mut self.line, &mut self.partial);
                self.partial.clear();
                let cause = || format!("the line is over the limit of {} MiB", MAX_LINE_BYTES >> 20);
                return if is_refused {
                    Err(self.problem(cause(), "write one record on each line").into())
                } else {
                    Ok(Poll::Ready(true))
                };
            }
        }
    }
}

/// Standard input, read by a thread of its own so that waiting for it can be broken off.
struct StandardInput {
    chunks: mpsc::Receiver<io::Result<Vec<u8>>>,
    unread: VecDeque<u8>,
}

impl StandardInput {
    fn open() -> Self {
        let (send, chunks) = mpsc::sync_channel(4);
        std::thread::spawn(move || {
            let pass_on = |mut input: Box<dyn Read>| {
                let mut chunk = vec![0; CHUNK_BYTES];
                // What has been read may never come again, so a stop ends the reading and lets that be taken.
                while check_interrupt().is_ok()
                    && let read @ 1.. = input.read(&mut chunk)?
                {
                    send.send(Ok(chunk[..read].to_vec())).map_err(io::Error::other)?;
                }
                Ok(())
            };
            decode(io::stdin())
                .and_then(|input| pass_on(Box::new(input)))
                .or_else(|error| send.send(Err(error)))
        });
        Self { chunks, unread: VecDeque::new() }
    }
}

impl Read for StandardInput {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            match self.chunks.recv_timeout(Duration::from_millis(50)) {
                Ok(chunk) => self.unread = chunk?.into(),
                Err(RecvTimeoutError::Disconnected) if check_interrupt().is_ok() => {}
                Err(_) => return Err(io::ErrorKind::WouldBlock.into()),
            }
        }
        self.unread.read(into)
    }
}
