"""What the engine asks of Python during one job: learners, workers and a place to show progress."""

from __future__ import annotations

import contextlib
import json
import logging
import signal
import sys
import threading
import traceback
from concurrent.futures import Executor
from pathlib import Path

from . import _printed
from ._errors import UsageError
from ._model import Model
from ._native import Log
from ._recipes import Recipes
from ._workers import Task, Workers

_PACKAGE = str(Path(__file__).parent)


class Host(contextlib.ExitStack):
    """`python/src/host.rs` calls these methods. Leaving its `with` block ends the job's workers."""

    def __init__(
        self,
        recipes: Recipes | None = None,
        executor: Executor | None = None,
        progress: bool | None = None,
        is_a_product: bool = False,
    ) -> None:
        super().__init__()
        self.recipes = recipes or Recipes()
        self.has_an_executor = executor is not None
        self.command = [sys.executable, "-m", "dollhouse"]
        self.first_failure: BaseException | None = None
        self._workers = self.enter_context(Workers(self.recipes, executor))
        self._stderr = _printed.plain_stderr()
        self.shows_progress = _is_watched() if progress is None else progress
        self._is_a_product = is_a_product
        self._drawn = 0
        self.has_seen_ctrl_c = False
        self._thread = threading.current_thread()
        self._has_yet_to_copy_prints = not is_a_product

    def __enter__(self) -> Host:
        is_the_main_thread = self._thread is threading.main_thread()
        if is_the_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            self.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, self._on_ctrl_c))
        return self

    def _on_ctrl_c(self, *_: object) -> None:
        """The job stops even if the learner catches what this raises."""
        self.has_seen_ctrl_c = True
        raise KeyboardInterrupt

    def was_given(self, name: str) -> bool:
        return name in self.recipes.given

    def start(self, name: str, settings_json: str, seed: int, log: Log) -> Model:
        if self._has_yet_to_copy_prints and self._thread is threading.current_thread():
            self._has_yet_to_copy_prints = False
            self.enter_context(_printed.copied_to(log))
        return self.recipes.make(name, json.loads(settings_json), seed)

    def describe(self, call: str, error: BaseException) -> tuple[str, str]:
        """The cause of a learner's failure, and its traceback without our own frames at the top."""
        if self._is_a_product:
            logging.getLogger("dollhouse").error("The learner failed in `%s`", call, exc_info=error)
        else:
            self.first_failure = self.first_failure or error
        if isinstance(error, UsageError):
            return str(error), ""
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename.startswith((_PACKAGE, "<frozen importlib")):
            frames = frames.tb_next
        last_line = traceback.format_exception_only(error)[-1].strip()
        lines = traceback.format_exception(type(error), error, frames) if frames else []
        culprit = "making it" if call == "start" else f"its `{call}`"
        return f"{culprit} raised {last_line:.400}", "".join(lines)

    def submit(self, order: bytes, processes: int) -> Task:
        return self._workers.submit(order, processes)

    def note(self, text: str) -> None:
        print(text, file=self._stderr, flush=True)

    def draw(self, line: str) -> None:
        """Draws over the last line, in the one way that terminals and notebooks both understand."""
        if line or self._drawn:
            print(f"\r{line:{self._drawn}}", end="" if line else "\r", file=self._stderr, flush=True)
        self._drawn = len(line)


def _is_watched() -> bool:
    is_a_notebook = type(_printed.plain_stderr()).__module__.startswith("ipykernel")
    return is_a_notebook or (sys.stderr is not None and sys.stderr.isatty())
