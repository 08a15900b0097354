"""Times Vowpal Wabbit in its own fastest way, taking turns with timers of ours."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from common import Timer, fastest
from plain_learner import wanted_among
from vw_learner import CROSSES, example

from peer_learners.cycles import Cycle, read_cycles

VW = [sys.executable, "-m", "vowpalwabbit", "--quiet"]
# With these, it reads each example and passes it through all its layers, but has no feature to learn from.
NO_FEATURES = ["--ignore", "ca"]


@dataclass
class Task:
    reduction: list[str]
    # The lines of a cycle's example, or none if it teaches nothing.
    lines: Callable[[Cycle], list[str]]
    settings: dict[str, list[str]]


@dataclass
class Race:
    # The least seconds of each of our timers.
    ours: list[float]
    # VW's cycles a second, for each setting, and with no features.
    theirs: dict[str, float]
    idle: float

    @property
    def best(self) -> float:
        return max(self.theirs.values())


def corrected(cycle: Cycle) -> list[str]:
    if cycle.ideal is None:
        return []
    return example(cycle.situation, cycle.links, wanted_among(cycle.links, cycle.ideal))


def rewarded(cycle: Cycle) -> list[str]:
    """One decision among all the links. A whole assembly would take one for each service, so this flatters VW."""
    if not cycle.served or cycle.is_silent:
        return []
    shared, *actions = example(cycle.situation, cycle.links, None)
    taken = wanted_among(cycle.links, cycle.served).index(True)
    label = f"0:{int(cycle.ideal is None)}:{cycle.probability}"
    return [shared, *(f"{label * (at == taken)} {line[line.index('|') :]}" for at, line in enumerate(actions))]


PAIRS = {"`-q ca` alone": ["-q", "ca"], "`-q ca --sgd`": ["-q", "ca", "--sgd"]}
CORRECTIONS = Task(["--csoaa_ldf", "m"], corrected, PAIRS | {"the crosses of its example": CROSSES})
REWARDS = Task(["--cb_explore_adf"], rewarded, PAIRS)


def race_vw(trace: Path, own: Sequence[Timer], task: Task = CORRECTIONS) -> Race:
    """VW reads its cache file, has the candidate links alone as options, and has its time to start taken off."""
    lessons = ["\n".join(lines) + "\n\n" for lines in map(task.lines, read_cycles(trace)) if lines]
    whole, one = trace.with_suffix(".all"), trace.with_suffix(".one")
    whole.write_text("".join(lessons))
    one.write_text(lessons[0])

    def seconds(data: Path, flags: list[str]) -> float:
        began = time.perf_counter()
        subprocess.run([*VW, *task.reduction, *flags, "-d", data, "-c"], check=True)
        return time.perf_counter() - began

    for data in (whole, one):
        seconds(data, ["--kill_cache"])
    timers = [partial(seconds, whole, flags) for flags in [NO_FEATURES, *task.settings.values()]]
    times = fastest([*own, partial(seconds, one, []), *timers])
    start, *theirs = times[len(own) :]
    idle, *rates = (len(lessons) / (it - start) for it in theirs)
    return Race(times[: len(own)], dict(zip(task.settings, rates, strict=True)), idle)
