"""Copies what a learner prints or logs into its run's `learner.log`. It still goes wherever it went."""

import contextlib
import logging
import sys
import threading
from collections.abc import Iterator
from typing import Any, TextIO

from ._native import Log

_lock = threading.Lock()
_installed = contextlib.ExitStack()
# By thread, since jobs may run side by side and each calls its learner on its own.
_logs: dict[int, Log] = {}


class _Tee:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        # A logging handler may hold on to one that has since been taken away.
        if self in (sys.stdout, sys.stderr):
            _copy(text)
        return self.stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _copy(f"{record.levelname}:{record.name}:{self.format(record)}\n")


def _copy(text: str) -> None:
    if log := _logs.get(threading.get_ident()):
        log.write(text.encode(errors="replace"))


def plain_stderr() -> TextIO:
    """For our own messages, which are no part of a learner's log."""
    stream: Any = sys.stderr
    plain: TextIO = stream.stream if isinstance(stream, _Tee) else stream
    return plain


@contextlib.contextmanager
def copied_to(log: Log) -> Iterator[None]:
    """Copies what this thread prints."""
    thread = threading.get_ident()
    with _lock:
        if not _logs:
            _install()
        _logs[thread] = log
    try:
        yield
    finally:
        with _lock:
            _logs.pop(thread, None)
            if not _logs:
                _installed.close()


def _install() -> None:
    tees: Any = _Tee(sys.stdout), _Tee(sys.stderr)
    _installed.enter_context(contextlib.redirect_stdout(tees[0]))
    _installed.enter_context(contextlib.redirect_stderr(tees[1]))
    # Logging that is set up later, or never, writes through the tee. A handler here would keep it from being set up.
    if logging.root.handlers:
        handler = _Handler()
        logging.root.addHandler(handler)
        _installed.callback(logging.root.removeHandler, handler)
