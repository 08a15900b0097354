"""Decides where a job's CSV tables go, and reads them into pandas."""

from __future__ import annotations

import collections
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._errors import UsageError

if TYPE_CHECKING:
    import pandas

_COUNTS = "cycles scored accept modify reject silence unasked trial_cycles fallback_cycles cycle alert"
_COUNTS_WITH_GAPS = "day resolved_day resolved_cycle snapshot"
_FIGURES = "jaccard exact acceptance best confidence probability reward feedbacks correction_rate engagement"
# Any other column is text, so that a resident called "NA" or "007" stays that.
_TYPES = (
    dict.fromkeys(_COUNTS.split(), "int64")
    | dict.fromkeys(_COUNTS_WITH_GAPS.split(), "Int64")
    | dict.fromkeys(_FIGURES.split(), "float64")
    | {"done": "bool"}
)


class Tables:
    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._written: dict[str, int] = {}

    @classmethod
    def for_a_job(cls, flags: Mapping[str, Any], is_a_stream: bool) -> Tables:
        """In the folder that the user names, or else in the run directory, or else in a temporary one."""
        if flags.get("tables") and flags["tables"] is not True:
            return cls(Path(flags["tables"]).absolute())
        if flags.get("tables") is False or is_a_stream:
            return cls(None)
        if run := flags.get("resume") or flags.get("out"):
            folder = Path(run, "tables").absolute()
            is_too_late = Path(run, "run.json").exists() and not folder.exists()
            return cls(None if is_too_late else folder)
        tables = cls(Path(tempfile.mkdtemp(prefix="dollhouse-")))
        weakref.finalize(tables, shutil.rmtree, str(tables.folder), ignore_errors=True)
        return tables

    def remember_file_times(self) -> Tables:
        """They are read only when they are asked for, and another run may have taken their place by then."""
        self._written = self._times()
        return self

    def read(self, name: str) -> pandas.DataFrame:
        import pandas

        if self.folder is None or name not in self._written:
            raise UsageError("this job kept no tables")
        if self._times().get(name) != self._written[name]:
            raise UsageError(f"the tables in {self.folder} have been changed or removed since this job")
        types: Any = collections.defaultdict(lambda: "str", _TYPES)
        table = pandas.read_csv(self.folder / f"{name}.csv", dtype=types, keep_default_na=False, na_values=[""])
        for column in (it for it in table.columns if it not in _TYPES):
            # That mark keeps a spreadsheet from taking the text for a formula.
            table[column] = table[column].str.removeprefix("'")
        for column in {"time", "date"}.intersection(table.columns):
            # By the home's own clock. Homes may differ in their offsets, and a column can have only one.
            table[column] = pandas.to_datetime(table[column].str[:19], format="ISO8601")
        if "home" in table and table["home"].str.fullmatch(r"0|[1-9]\d{0,17}").all():
            table["home"] = table["home"].astype("int64")
        return table

    def _times(self) -> dict[str, int]:
        return {file.stem: file.stat().st_mtime_ns for file in self.folder.glob("*.csv")} if self.folder else {}
