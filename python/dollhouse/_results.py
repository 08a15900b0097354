"""What a job gives: its figures, its text, its page and its tables."""

from __future__ import annotations

import html
import pathlib
import warnings
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ._flags import Path
from ._tables import Tables

if TYPE_CHECKING:
    import pandas


class Result:
    """Prints as the command does, and shows its report in a notebook."""

    summary: dict[str, Any]
    """What the command prints with `--json`."""

    def __init__(self, summary: dict[str, Any], text: str, page: str | None) -> None:
        self.summary = summary
        self._text = text
        self._page = page or f'<!doctype html><meta charset="utf-8"><pre>{html.escape(text)}</pre>'
        self._has_a_page = page is not None

    @property
    def verdict(self) -> str | None:
        """`pass`, `fail` or `inconclusive`, or None if nothing was expected."""
        return self.summary.get("verdict")

    def assert_passed(self) -> None:
        """Fails a test, with the command's own text, unless something was expected and all of it held."""
        __tracebackhide__ = True
        if self.verdict != "pass":
            raise AssertionError(self._text if self.verdict else f"nothing was expected of this job\n{self._text}")

    def save_report(self, file: Path) -> None:
        """Writes the report, as one HTML file that needs no network."""
        pathlib.Path(file).write_text(self._page, encoding="utf-8")

    def __bool__(self) -> bool:
        """So that `assert dollhouse.check(...)` fails whenever `assert_passed` would."""
        return self.verdict == "pass"

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str | None:
        # In a frame of its own, its styles and the notebook's leave each other alone.
        style = "width: 100%; height: 48rem; border: 0; resize: vertical"
        frame = f'<iframe title="Report" sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self._page)}">'
        return f"{frame}</iframe>" if self._has_a_page else None


class RunResult(Result):
    """That of a run or a replay, which also has pandas tables. `--tables` writes the same ones as CSV."""

    def __init__(self, summary: dict[str, Any], text: str, page: str | None, tables: Tables) -> None:
        super().__init__(summary, text, page)
        self._tables = tables.remember_file_times()

    @cached_property
    def days(self) -> pandas.DataFrame:
        """A row for each home and day, with its cycles, quality, acceptance and feedback."""
        return self._tables.read("days")

    @cached_property
    def groups(self) -> pandas.DataFrame:
        """A row for each group of residents, such as `age=child`, over all homes."""
        return self._tables.read("groups")

    @cached_property
    def alerts(self) -> pandas.DataFrame:
        """A row for each alert, as it last stood."""
        return self._tables.read("alerts")

    @cached_property
    def actions(self) -> pandas.DataFrame:
        """A row for each thing that the guard did, or would have done."""
        return self._tables.read("actions")

    @cached_property
    def cycles(self) -> pandas.DataFrame:
        """A row for each of the first million cycles, or of the first `cycle_rows`."""
        table = self._tables.read("cycles")
        if len(table) < self.summary["cycles"]:
            message = f"these are the first {len(table):,} of {self.summary['cycles']:,} cycles; raise `cycle_rows`"
            warnings.warn(message, stacklevel=3)
        return table
