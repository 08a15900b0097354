"""The simulator: how hard its homes are, and how fast and small it is.

pip install -r examples/python/requirements.txt
python3 benches/homes.py [worlds] [healthy] [speed] [century] [scale]
"""

import json
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from functools import partial
from pathlib import Path

import numpy as np
from common import PROGRAM, ROOT, Watched, build, dollhouse, fastest, table
from peer_learners.race import race_vw

SEED = 100
CALM_WORLDS = ["studio", "family", "assisted-living", "shared", "calm-population"]
HARD_WORLDS = ["unpredictable", "thumbs", "tolerant", "population"]
EVERYDAY = "outage flat-battery breakage replacement purchase removal move illness holiday guest party"
LEARNERS = ["random", "rules", "oce", "last-used", "frequent", "default"]


def worlds(_: Path) -> None:
    rows = []
    for world in CALM_WORLDS + HARD_WORLDS:
        homes = 100 if "population" in world else 10
        run = ["run", f"worlds/{world}.json", "--days", 180, "--seed", SEED, "--homes", homes]
        results = [dollhouse(*run, "--guard", "off", "--learner", learner) for learner in LEARNERS]
        guarded = dollhouse(*run)
        scores = [it["quality"]["jaccard"] for it in [*results, guarded]] + [results[-1]["best_possible"]]
        counts = [f"{guarded[key] / guarded['home_years']:.2f}" for key in ["warnings", "rollbacks"]]
        rows.append([world, *(f"{score:.3f}" for score in scores), *counts])
    header = ["World", *LEARNERS, "guarded", "best possible", "warnings a year", "rollbacks a year"]
    table("True quality over 180 days", header, rows)


def healthy(folder: Path) -> None:
    """The whole population, with no fault and no change of taste."""
    world = json.loads((ROOT / "worlds" / "population.json").read_text())
    world["life"] = [it for it in world["life"] if it["event"] in EVERYDAY.split()]
    (folder / "healthy.json").write_text(json.dumps(world))
    result = dollhouse("run", folder / "healthy.json", "--homes", 200, "--seed", 8000)
    years, gaps = result["home_years"], result["unexplained"].get("group-gap", 0)
    row = [f"{years:.0f}", result["rollbacks"], f"{result['warnings'] / years:.2f}", f"{gaps / years:.2f}"]
    table("Healthy homes", ["Home-years", "Rollbacks", "Warnings a year", "Of those, group gaps"], [row])


def seconds(*arguments: object) -> float:
    return float(dollhouse("run", "worlds/family.json", *arguments, "--seed", SEED)["machine"]["seconds"])


def speed(folder: Path) -> None:
    trace = folder / "year.jsonl"
    cycles = dollhouse("run", "worlds/family.json", "--seed", SEED, "--trace", trace)["cycles"]
    race = race_vw(trace, [partial(seconds, "--threads", 1)])
    [year] = race.ours
    rows = [
        ["A year of the family house", f"{year:.2f} s"],
        ["The whole loop", f"{cycles / year:,.0f} cycles a second"],
    ]
    for name, rate in race.theirs.items():
        rows.append([f"VW alone, with {name}", f"{rate:,.0f}; the loop is {cycles / year / rate:.1f} times that"])
    one, two = fastest([partial(seconds, "--homes", 16, "--threads", threads) for threads in (1, 2)], rounds=5)
    table("Speed", ["Measure", "Result"], [*rows, ["Two threads against one", f"{one / two:.2f} times"]])


def century(folder: Path) -> None:
    """The family house, in which devices break and are replaced, but none is added, removed or moved."""
    world = json.loads((ROOT / "worlds" / "family.json").read_text())
    world["life"] = [it for it in world["life"] if it["event"] not in {"purchase", "removal", "move"}]
    (folder / "steady.json").write_text(json.dumps(world))
    lives = [costs_by_year(folder / "steady.json") for _ in range(3)]
    least = {year: min(life[year] for life in lives) for year in (1, 2, 10, 50, 100)}
    rows = [[year, f"{cost:.1f}", f"{cost / least[1] - 1:+.0%}"] for year, cost in least.items()]
    table("One home for a century", ["Year", "µs a cycle", "Against the first"], rows)


def costs_by_year(world: Path) -> dict[int, float]:
    """The µs a cycle in each year of a run, from the metrics that it serves as it goes."""
    command = [PROGRAM, "run", world, "--days", 102 * 365, "--seed", SEED, "--threads", 1, "--listen", "127.0.0.1:0"]
    # For each age of the home in years, the clock and the count of cycles when it was first seen.
    seen: dict[float, tuple[float, float]] = {}
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
        assert run.stderr
        address = next(found[0] for line in run.stderr if (found := re.search(r"http://[\d.:]+", line)))
        while max(seen, default=0) < 100:
            time.sleep(0.005)
            with urllib.request.urlopen(f"{address}/metrics") as answer:
                values = dict(re.findall(r"^dollhouse_(\w+) (\S+)$", answer.read().decode(), re.MULTILINE))
            if cycles := float(values.get("cycles_total", 0)):
                seen.setdefault(float(values["home_seconds_total"]) / (365 * 86_400), (time.perf_counter(), cycles))
        run.terminate()
    # The metrics move only a few times in a year, so each new year's day lies between two readings.
    elapsed, counted = (np.diff(np.interp(range(101), list(seen), it)) for it in zip(*seen.values(), strict=True))
    return dict(enumerate(1e6 * elapsed / counted, start=1))


def scale(_: Path) -> None:
    rows = []
    for homes, days in [(100, 30), (1000, 30), (2, 365), (2, 3650), (2, 36500)]:
        size = ["--homes", homes, "--days", days]
        run = Watched("run", "worlds/calm-population.json", *size, "--seed", SEED, "--threads", 1)
        result = run.finish()
        each = 1e6 * result["machine"]["seconds"] / result["cycles"]
        rows.append([f"{homes:,}", f"{days:,}", f"{each:.1f}", f"{max(run.megabytes):.1f}"])
    table("Scale, on one thread", ["Homes", "Days", "µs a cycle", "Peak MB, whole process"], rows)


if __name__ == "__main__":
    build()
    parts = {"worlds": worlds, "healthy": healthy, "speed": speed, "century": century, "scale": scale}
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or parts:
            parts[part](Path(scratch))
