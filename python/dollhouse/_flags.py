"""The command's flags as keyword arguments. `dollhouse run --help` and its like say what each does."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Any, Literal, TypedDict

from . import _json
from ._errors import UsageError

Path = str | os.PathLike[str]
Words = str | Sequence[str]
Seconds = float | str | timedelta


class SetupFlags(TypedDict, total=False):
    set: Mapping[str, Any] | Words
    timeout: Seconds
    seed: int
    guard: Literal["on", "watch", "off"] | bool
    false_alarms: float
    alert_if: Words
    threads: int


class HintFlags(TypedDict, total=False):
    columns: Mapping[str, str | int] | Words
    rooms: Path
    dates: Literal["day-first", "month-first", "year-first"]
    zone: str
    undo_within: str
    dsjson: bool
    reward_range: tuple[float, float] | str
    skip_bad_lines: bool


class OutputFlags(TypedDict, total=False):
    trace: Path
    out: Path
    tables: Path | bool
    cycle_rows: int
    listen: str | int
    pace: float
    linger: Seconds


class RunFlags(SetupFlags, OutputFlags, total=False):
    days: int
    homes: int
    home: int
    for_: str | timedelta
    shard: str
    resume: Path
    again: bool
    dry_run: bool
    write_world: Path
    log: Path
    from_: Path


class ReplayFlags(SetupFlags, HintFlags, OutputFlags, total=False):
    memory: str
    from_: Path


class TestFlags(SetupFlags, total=False):
    repeat: int
    strict: bool
    details: bool
    junit: Path
    markdown: Path
    html: Path
    from_: Path


class CheckFlags(SetupFlags, HintFlags, total=False):
    strict: bool
    law: Words


class CompareFlags(SetupFlags, HintFlags, total=False):
    from_: Path | Sequence[Path]
    keep_learning: bool
    sweep: Mapping[str, Sequence[Any]] | str
    margin: float
    repeat: int
    homes: int
    days: int
    html: Path


class FalsifyFlags(SetupFlags, total=False):
    list: bool
    out: Path
    cases: int
    tolerance: float
    from_: Path


class DrillFlags(SetupFlags, total=False):
    seeds: int
    years: int
    only: Words
    feedback: Words
    choices: str
    usage: float
    bad: Mapping[str, Any] | Words
    from_: Path


def arguments(flags: Mapping[str, object]) -> Iterator[str]:
    """None and False leave a flag out, and a list gives it once for each item."""
    for name, value in flags.items():
        flag = "--" + name.removesuffix("_").replace("_", "-")
        if name == "guard" and isinstance(value, bool):
            yield "--guard=on" if value else "--guard=off"
        elif value is True:
            yield flag
        elif value is not None and value is not False:
            yield from (f"{flag}={text}" for text in _texts(name, value))


def _texts(name: str, value: object) -> list[str]:
    if isinstance(value, str | os.PathLike):
        return [os.fspath(value)]
    if isinstance(value, timedelta):
        return [f"{value.total_seconds()}s"]
    if isinstance(value, Mapping):
        return [f"{key}={_assigned(name, item)}" for key, item in value.items()]
    if isinstance(value, Iterable):
        texts = [text for item in value for text in _texts(name, item)]
        return [",".join(texts)] if name == "reward_range" else texts
    return [str(value)]


def _assigned(name: str, value: Any) -> str:
    if name == "columns":
        return str(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise UsageError(f"a setting is kept as JSON, which cannot hold {value}")
    if name != "sweep":
        return _json.dumps(value)
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        raise UsageError(f"a sweep takes a list of values for its setting, not {value!r:.80}")
    return ",".join(map(_json.dumps, value))
