"""Alarms on healthy homes: Dollhouse's monitors beside River's detectors, on the same streams.

    pip install -r examples/python/requirements.txt
    python3 benches/detectors.py

Each of River's detectors, at its defaults, gets the loss by feedback and each numeric field, standardised.
"""

import json
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from common import Json, build, dollhouse, table
from river import drift

SEEDS = range(100, 110)
DETECTORS = {"River's ADWIN": drift.ADWIN, "River's Page-Hinkley": drift.PageHinkley}


def loss(cycle: Json) -> float | None:
    if "ideal" not in cycle:
        return {"accept": 0.0, "reject": 0.6}.get(cycle.get("feedback", ""))
    shared = sum(link in cycle["ideal"] for link in cycle["served"])
    return 1 - shared / (len(cycle["ideal"]) + len(cycle["served"]) - shared)


def streams(trace: Path) -> dict[str, list[float]]:
    found = defaultdict(list)
    for cycle in filter(lambda line: "present" in line, map(json.loads, trace.read_text().splitlines())):
        for name, value in [("loss", loss(cycle)), *cycle["context"].items()]:
            if isinstance(value, float):
                found[name].append(value)
    for name in found.keys() - {"loss"}:
        mean, spread = statistics.fmean(found[name]), statistics.stdev(found[name])
        found[name] = [(value - mean) / spread for value in found[name]]
    return found


def alarms(name: str, values: list[float]) -> int:
    detector, count = DETECTORS[name](), 0
    for value in values:
        detector.update(value)
        count += detector.drift_detected
    return count


if __name__ == "__main__":
    build()
    years: dict[str, list[tuple[int, int]]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        trace = Path(scratch, "year.jsonl")
        for seed in SEEDS:
            result = dollhouse("run", "worlds/family.json", "--seed", seed, "--trace", trace)
            opened = [event["alert-opened"] for event in result["events"] if "alert-opened" in event]
            for label, alerts in [
                ("warning or above", [it for it in opened if it["severity"] != "info"]),
                ("all", opened),
            ]:
                drops = sum(alert["kind"] == "quality-drop" for alert in alerts)
                years[f"Dollhouse, {label}"].append((drops, len(alerts) - drops))
            found = streams(trace)
            for name in DETECTORS:
                counts = {stream: alarms(name, values) for stream, values in found.items()}
                years[name].append((counts.pop("loss"), sum(counts.values())))
    rows = [
        [name, *(f"{statistics.fmean(it):.1f}" for it in zip(*counts, strict=True))] for name, counts in years.items()
    ]
    table("Alarms in a healthy year of the family house", ["Monitor", "On the loss", "On all else"], rows)
