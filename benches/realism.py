"""Measures simulated homes and real logs with the same code: how people move, and how hard they are to predict.

    python3 benches/realism.py [movements] [difficulty] [LOG ...]

Any log that `dollhouse replay` reads will do for the second. The first takes those that are laid out as CASAS logs are.
"""

import json
import math
import statistics
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from common import ROOT, Json, build, dollhouse, table
from difficulty import REAL_DIFFICULTY, measure_errors, measure_information, read_cycles
from movements import REAL_MOVEMENTS, Figures, measure_movements

DAYS = 120
SEEDS = range(100, 130)
DRAWN_SEEDS = range(100, 400)
# The real homes were measured with the same people at home throughout, and with nothing done to the learner.
LEFT_OUT = ["guest", "move-in", "holiday", "scramble", "wipe", "bad-feedback"]


def shipped(name: str) -> Json:
    world: Json = json.loads((ROOT / "worlds" / f"{name}.json").read_text())
    return world


def draw(world: Json, seed: int, folder: Path) -> Json:
    source, drawn = folder / "source.json", folder / "drawn.json"
    source.write_text(json.dumps(world))
    drawn.unlink(missing_ok=True)
    dollhouse("run", source, "--seed", seed, "--write-world", drawn)
    home: Json = json.loads(drawn.read_text())
    return home | {"life": [event for event in home["life"] if event["event"] not in LEFT_OUT]}


def live(home: Json, seed: int, folder: Path, *flags: object) -> Json:
    (folder / "home.json").write_text(json.dumps(home))
    return dollhouse("run", folder / "home.json", "--seed", seed, "--days", DAYS, "--guard", "off", *flags)


def movements(logs: Sequence[Path], folder: Path) -> None:
    def measure(world: Json, seed: int) -> Figures:
        home = draw(world, seed, folder)
        live(home, seed, folder, "--learner", "rules", "--log", folder / "log.csv")
        devices = statistics.median(len(room["devices"]) for room in home["rooms"].values())
        return measure_movements(folder / "log.csv") | {"Median devices in a room": devices}

    def describe(values: Sequence[float], low: float, high: float) -> str:
        return f"{statistics.median(values):.3g} ({sum(low <= value <= high for value in values)}/{len(values)})"

    singles = shipped("population")
    singles["population"]["residents"] = [1, 1]
    simulated = [[measure(world, seed) for seed in SEEDS] for world in [shipped("studio"), singles]]
    casas = [log for log in logs if dollhouse("replay", log)["read"]["format"] == "casas"]
    real = {log.name: measure_movements(log) for log in casas}
    rows = [
        [name, f"{low} to {high}"]
        + [describe([home[name] for home in homes], low, high) for homes in simulated]
        + [f"{log[name]:.3g}" if name in log else "" for log in real.values()]
        for name, (low, high) in REAL_MOVEMENTS.items()
    ]
    table("Median home (homes inside the range)", ["Measure", "Real", "Studio", "Drawn singles", *real], rows)


def difficulty(logs: Sequence[Path], folder: Path) -> None:
    trace = folder / "trace.jsonl"

    def measure() -> Figures:
        cycles = read_cycles(trace)
        return measure_errors(cycles) | measure_information(cycles)

    def simulate(world: Json, seed: int) -> Figures:
        live(world, seed, folder, "--trace", trace)
        return measure()

    def describe(values: Sequence[float]) -> str:
        ends = f" ({min(values):.3g} to {max(values):.3g})" if len(values) > 1 else ""
        return f"{statistics.median(values):.3g}{ends}"

    homes: dict[str, list[Figures]] = {}
    for log in logs:
        dollhouse("replay", log, "--guard", "off", "--trace", trace)
        homes[log.name] = [measure()]
    calmed = shipped("unpredictable")
    calmed["everyone"]["choices"] = "calm"
    worlds = {"unpredictable": shipped("unpredictable"), "the same, but calm": calmed, "family": shipped("family")}
    homes |= {name: [simulate(world, seed) for seed in SEEDS] for name, world in worlds.items()}
    names = list(homes["family"][0])
    rows = [[title, *(describe([home[name] for home in each]) for name in names)] for title, each in homes.items()]
    table("The default learner: median home (least to most)", ["Home", *names], rows)
    coverage(folder)


def coverage(folder: Path) -> None:
    """A log always tells the right answer, so homes that seldom do must not be what makes the range wide."""
    trace, every, correcting = folder / "trace.jsonl", [], []
    for seed in DRAWN_SEEDS:
        home = draw(shipped("population"), seed, folder)
        live(home, seed, folder, "--trace", trace)
        every.append(measure_errors(read_cycles(trace)))
        people = [home["everyone"], *home["residents"].values()]
        if all(person.get("feedback", "corrects") == "corrects" for person in people):
            correcting.append(every[-1])

    def describe(values: Sequence[float], low: float, high: float) -> str:
        values = [value for value in values if not math.isnan(value)]
        below, above = sum(value < low for value in values), sum(value > high for value in values)
        return f"{min(values):.3g} to {max(values):.3g} ({below}, {len(values) - below - above}, {above})"

    rows = [
        [name, f"{low} to {high}", *(describe([it[name] for it in homes], low, high) for homes in [every, correcting])]
        for name, (low, high) in REAL_DIFFICULTY.items()
    ]
    header = ["Measure", "Real", f"All {len(every)}", f"The {len(correcting)} in which everyone corrects"]
    table("Drawn homes: least to most (homes below, inside and above the real range)", header, rows)


if __name__ == "__main__":
    build()
    parts = {"movements": movements, "difficulty": difficulty}
    with tempfile.TemporaryDirectory() as scratch:
        for part in [it for it in sys.argv[1:] if it in parts] or parts:
            parts[part]([Path(it).resolve() for it in sys.argv[1:] if it not in parts], Path(scratch))
