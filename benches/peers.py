"""The default learner beside River, Vowpal Wabbit, bandits and the baselines, each at its best.

    pip install -r benches/requirements.txt
    python3 benches/peers.py [real=LOG ...] [households] [unpredictable] [thumbs] [speed] [growth] [--keep FOLDER]

The searches for the peers' settings take over an hour. With --keep, each of their results is kept, so a stopped run
goes on, and a later one only measures the built-in learners. Empty the folder after changing a peer or the simulator.
"""

import argparse
import gc
import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import contests
from common import ROOT, build, dollhouse, table, write_trace
from households import household
from peer_learners.race import CORRECTIONS, REWARDS, Task, race_vw
from peer_learners.workloads import Kept

PARTS = ["households", "unpredictable", "thumbs", "speed", "growth"]


def speed(folder: Path) -> None:
    corrected = write_trace(folder / "corrected.jsonl", household("steady", 100, cycles=60_000))
    race("Speed with corrections", [corrected], corrected, CORRECTIONS)
    story, rewarded = folder / "thumbs.json", folder / "rewarded.jsonl"
    story.write_text(json.dumps({"world": str(ROOT / "worlds" / "thumbs.json"), "days": 1095}))
    dollhouse("run", story, "--seed", 100, "--guard", "off", "--trace", rewarded)
    race("Speed with rewards", [story, "--seed", 100], rewarded, REWARDS)


def race(title: str, workload: list[object], trace: Path, task: Task) -> None:
    result = race_vw(trace, [lambda: 1 / dollhouse("bench", *workload)["cycles_per_second"]], task)
    ours = 1 / result.ours[0]
    rows = [["Default", f"{ours:,.0f}", ""]]
    for name, rate in (result.theirs | {"no features": result.idle}).items():
        rows.append([f"VW, with {name}", f"{rate:,.0f}", f"{ours / rate:.1f}"])
    table(title, ["Learner", "Cycles a second", "Default's speed over it"], rows)
    print(f"\nAt its fastest, {result.best / result.idle:.0%} of VW's time is its own overhead.")


def growth(folder: Path) -> None:
    rows = []
    for cycles in [30_000, 300_000]:
        result = dollhouse(
            "bench", write_trace(folder / "growth.jsonl", household("steady", 100, cycles, lifetime=100))
        )
        rows.append([f"{cycles:,}", f"{1e6 / result['cycles_per_second']:.2f}", f"{result['model_bytes']:,}"])
    table("Growth, with a device replaced every 100 cycles", ["Cycles", "µs a cycle", "Model bytes"], rows)


def main(folder: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=PARTS, metavar="PART", help="all but real=LOG, if none is named")
    parser.add_argument("--keep", type=Path, default=folder, metavar="FOLDER", help="where to keep the peers' results")
    arguments = parser.parse_intermixed_args()
    logs = [Path(it.removeprefix("real=")) for it in arguments.parts if it.startswith("real=")]
    names = [it for it in arguments.parts if not it.startswith("real=")]
    problems = [f"there is no part {it}" for it in names if it not in PARTS]
    problems += [f"there is no file {it}" for it in logs if not it.is_file()]
    if problems:
        parser.error("; ".join(problems))

    build()
    arguments.keep.mkdir(parents=True, exist_ok=True)
    kept = Kept(arguments.keep)
    parts: dict[str, Callable[[Path], None]] = {
        "households": partial(contests.households, kept=kept),
        "unpredictable": partial(contests.unpredictable, kept=kept),
        "thumbs": partial(contests.thumbs, kept=kept),
        "speed": speed,
        "growth": growth,
    }
    if logs:
        contests.real(logs, folder, kept)
    for name in names:
        parts[name](folder)


if __name__ == "__main__":
    # A trace in memory is millions of objects, which the collector would walk again and again.
    gc.set_threshold(1_000_000)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
