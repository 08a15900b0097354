"""What the benchmark scripts share: running Dollhouse, intervals, and Markdown tables."""

import contextlib
import json
import math
import os
import statistics
import subprocess
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Timer = Callable[[], float]

ROOT = Path(__file__).resolve().parent.parent
# The environment may name a program that is already built.
GIVEN_PROGRAM = os.environ.get("DOLLHOUSE")
PROGRAM = Path(GIVEN_PROGRAM).resolve() if GIVEN_PROGRAM else ROOT / "target" / "release" / "dollhouse"


def build() -> None:
    if not GIVEN_PROGRAM:
        subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)


def dollhouse(*arguments: object) -> Json:
    """Runs a command, and returns its result whether or not its expectations held."""
    done = subprocess.run([PROGRAM, *map(str, arguments), "--json"], cwd=ROOT, capture_output=True, check=False)
    if done.returncode > 1:
        raise RuntimeError(done.stderr.decode())
    result: Json = json.loads(done.stdout)
    return result


class Watched:
    """A command in progress, with one of its measures of memory sampled from /proc."""

    def __init__(self, *arguments: object, measure: str = "VmRSS") -> None:
        self.measure = measure
        self.process = subprocess.Popen([PROGRAM, *map(str, arguments), "--json"], cwd=ROOT, stdout=subprocess.PIPE)
        self.megabytes: list[float] = []

    def finish(self) -> Json:
        while True:
            status = Path(f"/proc/{self.process.pid}/status").read_text()
            lines = [line for line in status.splitlines() if line.startswith(self.measure)]
            self.megabytes += [int(line.split()[1]) / 1000 for line in lines]
            with contextlib.suppress(subprocess.TimeoutExpired):
                result: Json = json.loads(self.process.communicate(timeout=0.05)[0])
                return result


def write_trace(path: Path, lines: Iterable[Json]) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps(line) + "\n" for line in lines)
    return path


def fastest(timers: Sequence[Timer], rounds: int = 7) -> list[float]:
    """The least time of each. They take turns, so that a busy spell of the machine falls on all alike."""
    return [min(times) for times in zip(*([timer() for timer in timers] for _ in range(rounds)), strict=True)]


def estimate(values: Sequence[float], digits: int = 4) -> str:
    """A mean with its 95% margin, by Student's t."""
    from scipy.stats import t

    margin = t.ppf(0.975, len(values) - 1) * statistics.stdev(values) / math.sqrt(len(values))
    return f"{statistics.fmean(values):+.{digits}f} ± {margin:.{digits}f}"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows]]
    print(f"\n### {title}\n\n" + "\n".join(lines), flush=True)
