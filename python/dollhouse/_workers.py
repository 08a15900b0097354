"""Runs a fleet's homes in other processes. A home goes out as bytes and comes back as bytes, so no disk is shared."""

from __future__ import annotations

import concurrent.futures
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from concurrent.futures import Executor, Future
from typing import Any

from . import _native
from ._packing import PackedRecipes
from ._recipes import Recipes


class Workers:
    """The user's executor, or else processes of our own that start with the first home."""

    def __init__(self, recipes: Recipes, executor: Executor | None) -> None:
        self._packed = PackedRecipes(recipes)
        # A Dask client is no executor itself, but has one.
        self._executor: Any = getattr(executor, "get_executor", lambda: executor)()
        self._is_ours = executor is None

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_ours and self._executor:
            self._executor.shutdown(kill_workers=True)
            shutil.rmtree(self._scratch, ignore_errors=True)

    def submit(self, order: bytes, processes: int) -> Task:
        if not isinstance(self._executor, concurrent.futures.ThreadPoolExecutor):
            self._packed.pack()
        if self._executor is None:
            # Unlike the standard library's pool, it neither forks nor runs the user's script again.
            import loky

            # Workers that are killed cannot remove their own temporary files.
            self._scratch = tempfile.mkdtemp(prefix="dollhouse-")
            options = {"initializer": _begin, "initargs": (os.getpid(),), "env": {"TMPDIR": self._scratch}}
            self._executor = loky.ProcessPoolExecutor(processes, **options)
        return Task(self._executor.submit(_run_home, self._packed, order), can_be_cancelled=not self._is_ours)


class Task:
    """One home that has been sent out."""

    def __init__(self, future: Future[bytes], can_be_cancelled: bool) -> None:
        self._future = future
        # Our own workers are killed instead, and their pool fails if it finds a future cancelled.
        self._can_be_cancelled = can_be_cancelled

    def wait(self, seconds: float) -> bytes | None:
        return self._future.result() if concurrent.futures.wait([self._future], seconds).done else None

    def cancel(self) -> None:
        if self._can_be_cancelled:
            self._future.cancel()


def _run_home(packed: PackedRecipes, order: bytes) -> bytes:
    from ._host import Host

    with Host(packed.recipes, progress=False) as host:
        return _native.run_home(order, host)


def _begin(parent: int) -> None:
    # Ctrl-C reaches the whole process group, and it is for the parent to stop at a clean point.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed cannot end its workers."""
    while os.getppid() == parent:
        time.sleep(0.5)
    shutil.rmtree(os.environ["TMPDIR"], ignore_errors=True)
    os._exit(1)
