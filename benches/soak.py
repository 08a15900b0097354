"""Soaks: kills at random moments, the cost of checkpoints, and memory over a long run.

pip install -r benches/requirements.txt
python3 benches/soak.py [kills] [cost] [long] [river]
"""

import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from common import ROOT, Watched, build, dollhouse, estimate, table

WORLD = ["worlds/calm-population.json", "--seed", "100"]
RIVER = ["--learner", f"exec:{sys.executable} {ROOT / 'examples' / 'python' / 'river_learner.py'}"]


def kill(folder: Path, times: int, longest_life: float, fleet: Sequence[object]) -> None:
    """Kills each run at random until it gets to its end, and starts another until there have been enough kills."""
    unbroken = dollhouse("run", *WORLD, *fleet, "--out", folder / "unbroken")
    rng, kills, runs, same = random.Random(1), 0, 0, 0
    while kills < times:
        runs += 1
        out = folder / f"killed-{runs}"
        while True:
            arguments = ["--resume", out] if (out / "run.json").exists() else [*WORLD, *fleet, "--out", out]
            process = Watched("run", *arguments).process
            try:
                process.communicate(timeout=rng.uniform(0, longest_life) if kills < times else None)
                break
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
                kills += 1
        is_same = dollhouse("run", "--resume", out)["digest"] == unbroken["digest"]
        same += is_same and (out / "events.jsonl").read_bytes() == (folder / "unbroken" / "events.jsonl").read_bytes()
    table("Kills", ["Kills", "Runs", "Runs with the unbroken digest and event log"], [[kills, runs, same]])


def soak(folder: Path, length: str, fleet: Sequence[object]) -> None:
    # The program's own code is left out, since the system pages that in and out as it pleases.
    run = Watched("run", *WORLD, *fleet, "--for", length, "--out", folder / "night", measure="RssAnon")
    result = run.finish()
    # The first fifth is the warm-up.
    fifth = len(run.megabytes) // 5
    memory = [statistics.median(run.megabytes[at * fifth : (at + 1) * fifth]) for at in range(1, 5)]
    disk = sum(file.stat().st_size for file in (folder / "night").rglob("*")) / 1e6
    caught, missed = (sum(counts[key] for counts in result["planted"].values()) for key in ("caught", "missed"))
    rows = [
        ["Minutes", f"{result['machine']['seconds'] / 60:.1f}"],
        ["Homes, home-years, cycles", f"{result['homes']:,}; {result['home_years']:,.1f}; {result['cycles']:,}"],
        ["Median MB in each fifth after the first", ", ".join(f"{it:.1f}" for it in memory)],
        ["Highest of those over the lowest", f"{max(memory) / min(memory) - 1:+.1%}"],
        ["MB on disk", f"{disk:.0f}"],
        ["Planted faults caught, missed", f"{caught}, {missed}"],
        ["Incidents that nothing planted explains", result["unexplained"]],
    ]
    table("A soak", ["Measure", "Result"], rows)


def cost(folder: Path) -> None:
    def seconds(homes: int, keep: bool) -> float:
        out = ["--out", tempfile.mkdtemp(dir=folder)] if keep else []
        began = time.perf_counter()
        dollhouse("run", *WORLD, "--homes", homes, "--days", 730, *out)
        return time.perf_counter() - began

    rows = []
    for homes, rounds in [(40, 8), (200, 4)]:
        # The machine's speed wanders by more than the cost, so one lucky run would decide the least times. In this
        # order a steady drift cancels out within each round.
        times = [[seconds(homes, keep) for keep in (False, True, True, False)] for _ in range(rounds)]
        bare = [(first + last) / 2 for first, _, _, last in times]
        kept = [(second + third) / 2 for _, second, third, _ in times]
        costs = [100 * (with_out / without - 1) for without, with_out in zip(bare, kept, strict=True)]
        rows.append([homes, f"{statistics.fmean(bare):.1f} s", f"{statistics.fmean(kept):.1f} s", estimate(costs, 1)])
    table("All that --out does, checkpoints included", ["Homes", "Without", "With", "Cost, %"], rows)


def river(folder: Path) -> None:
    kill(folder, 10, 9, ["--homes", 24, "--days", 15, *RIVER])
    soak(folder, "4m", ["--homes", 4, "--days", 30, *RIVER])


if __name__ == "__main__":
    build()
    for part in sys.argv[1:] or ["kills", "cost", "long", "river"]:
        with tempfile.TemporaryDirectory() as scratch:
            match part:
                case "kills":
                    kill(Path(scratch), 100, 3.5, ["--homes", 60, "--days", 365])
                case "long":
                    soak(Path(scratch), "30m", ["--homes", 20, "--days", 730])
                case _:
                    {"cost": cost, "river": river}[part](Path(scratch))
