"""Live streams: their state and memory, a restart, many homes in one learner process, and kills.

python3 benches/streams.py [state] [many] [models] [kills]
"""

import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from common import PROGRAM, ROOT, Json, build, dollhouse, fastest, table, write_trace

SEED = 100
PYTHON_LEARNER = f"exec:{sys.executable} {ROOT}/examples/python/plain_learner.py"
FIRST_RELEASES_LEARNER = f"exec:{sys.executable} {ROOT}/tests/released/plain_learner.py"


def house(folder: Path, days: int) -> list[Json]:
    dollhouse("run", "worlds/family.json", "--days", days, "--seed", SEED, "--trace", folder / "house.jsonl")
    return [json.loads(line) for line in (folder / "house.jsonl").read_text().splitlines()]


def in_turns(lines: list[Json], homes: int) -> Iterable[Json]:
    """Each home has every line. They take strict turns, which is the worst order for any cache."""
    return (line | {"home": f"h{home}"} for line in lines for home in range(homes))


def watch(feed: Path, *flags: object) -> tuple[Json, float, float]:
    """The result, the seconds and the peak MB of following `feed` to its end."""
    command = ["/usr/bin/time", "--format", "%e %M", str(PROGRAM), "replay", "-", "--json", *map(str, flags)]
    with feed.open() as stdin:
        done = subprocess.run(command, stdin=stdin, capture_output=True, text=True, check=True)
    seconds, kibibytes = map(float, done.stderr.splitlines()[-1].split())
    return json.loads(done.stdout), seconds, kibibytes * 1024 / 1e6


def measure(folder: Path, lines: list[Json], homes: int, runs: list[tuple[str, str]]) -> None:
    last = next(line for line in reversed(lines) if "present" in line)
    trace = write_trace(folder / "homes.jsonl", in_turns(lines, homes))
    one_more = write_trace(folder / "more.jsonl", [last | {"home": "h777", "context": {}}])
    rows = []
    for number, (learner, memory) in enumerate(runs):
        out = folder / str(number)
        flags = ["--learner", learner, "--memory", memory, "--out", out]
        first, seconds, megabytes = watch(trace, *flags)
        size = sum(file.stat().st_size for file in out.rglob("*")) / 1e6
        again, restart, _ = watch(one_more, *flags)
        assert (first["homes"], again["cycles"]) == (homes, first["cycles"] + 1)
        rate = first["cycles"] / seconds
        rows.append([f"`{learner}`", memory, f"{megabytes:,.0f}", f"{size:,.0f}", f"{rate:,.0f}", f"{restart:.2f}"])
    header = ["Learner", "Limit", "Peak MB", "MB on disk", "Cycles a second", "Seconds for a restart"]
    table(f"{homes:,} family houses, with {len(lines)} lines each", header, rows)


def state(folder: Path) -> None:
    runs = [("recorded", "500MB"), ("default", "500MB"), ("default", "200MB"), ("default", "4GB")]
    measure(folder, house(folder, 5), 1_000, runs)


def many(folder: Path) -> None:
    measure(folder, house(folder, 1)[:40], 20_000, [("recorded", "500MB"), ("default", "500MB")])


def models(folder: Path) -> None:
    def seconds(trace: Path, learner: str) -> float:
        return watch(trace, "--learner", learner)[1]

    lines, rows = house(folder, 25), []
    traces = [write_trace(folder / f"{homes}.jsonl", in_turns(lines[: 8_000 // homes], homes)) for homes in (4, 20)]
    for name, learner in [("With `models`", PYTHON_LEARNER), ("Without", FIRST_RELEASES_LEARNER)]:
        few, more = fastest([partial(seconds, trace, learner) for trace in traces], rounds=3)
        rows.append([name, f"{few:.1f}", f"{more:.1f}", f"{more / few:.1f}"])
    table("Seconds for 8,000 lines", ["The example learner", "4 homes", "20 homes", "Ratio"], rows)


def children(process: int) -> list[int]:
    tasks = Path(f"/proc/{process}/task").iterdir()
    return [int(child) for task in tasks for child in (task / "children").read_text().split()]


def survives(folder: Path, lines: list[str], learner: str, endings: int) -> list[object]:
    """Ends a stream again and again at random moments. After a stop only new lines come, and after a kill all do."""
    dice, flags = random.Random(learner), ["--learner", learner, "--memory", "10MB"]
    folder.mkdir()
    out, start, kills = ["--out", str(folder / "broken")], 0, 0
    for ending in range(1, endings + 1):
        end = len(lines) * ending // (endings + 1)
        command = [str(PROGRAM), "replay", "-", *flags, *out]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, text=True) as process:
            assert process.stdin is not None
            # More than a pipe holds, so that it has been reading by the time that this is written.
            process.stdin.write("".join(lines[start:end]) + "\n" * 1_000_000)
            process.stdin.flush()
            time.sleep(dice.uniform(0, 1.5))
            if dice.random() < 0.5:
                process.kill()
                start, kills = 0, kills + 1
            else:
                for member in [*children(process.pid), process.pid]:
                    os.kill(member, signal.SIGTERM)
                start = end
            process.wait()
    (folder / "rest.jsonl").write_text("".join(lines[start:]))
    (folder / "all.jsonl").write_text("".join(lines))
    broken, whole = watch(folder / "rest.jsonl", *flags, *out)[0], watch(folder / "all.jsonl", *flags)[0]
    keys = ["digest", "cycles", "feedback", "quality", "alerts", "learner_failures"]
    differences = ", ".join(key for key in keys if broken[key] != whole[key])
    return [learner.split(":")[0], kills, endings - kills, f"{whole['cycles']:,}", differences or "None"]


def kills(folder: Path) -> None:
    lines = [json.dumps(line) + "\n" for line in in_turns(house(folder, 12), 12)]
    with ThreadPoolExecutor() as threads:
        learners = enumerate(["default", PYTHON_LEARNER])
        rows = threads.map(lambda it: survives(folder / str(it[0]), lines, it[1], 100), learners)
        table("Kills and stops", ["Learner", "SIGKILL", "SIGTERM", "Cycles", "Differences from an unbroken run"], rows)


if __name__ == "__main__":
    build()
    parts = {"state": state, "many": many, "models": models, "kills": kills}
    for part in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](Path(scratch))
