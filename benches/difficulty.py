"""How hard a home is for a learner, from a trace of it. Real logs and simulated homes go through this same code."""

import json
import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import product
from pathlib import Path

from common import Json

# The least and the most in seven public logs.
REAL_DIFFICULTY = {"Cycles a day": (19, 938), "Share wrong": (0.2, 0.63), "Spread": (1.2, 44), "Runs": (-0.13, 0.39)}
# How many cycles the wider context counts as, in a narrower one. Each view gets the best of these.
SMOOTHINGS = [0.25, 1, 4, 16, 64]
UNSEEN_CHANCE = 0.01
A_MOMENT = timedelta(minutes=5)


@dataclass
class Cycle:
    time: datetime
    served: Hashable
    wanted: Hashable
    # Who asked, and what was present.
    place: Hashable
    # The same user's last wish, whether that was a moment ago, and the wish before it.
    before: tuple[Hashable, ...]

    @property
    def is_wrong(self) -> bool:
        return self.served != self.wanted


def links(assembly: list[Json]) -> frozenset[tuple[str, str, str]]:
    return frozenset((link["from"], link["to"], link["service"]) for link in assembly)


def read_cycles(trace: Path) -> list[Cycle]:
    cycles: list[Cycle] = []
    earlier: dict[str | None, list[Cycle]] = defaultdict(list)
    with trace.open() as lines:
        for line in (it for it in map(json.loads, lines) if "present" in it):
            time, user = datetime.fromisoformat(line["time"]), line.get("user")
            wanted = links(line.get("truth", line.get("ideal", line["served"])))
            place = (user, frozenset(line["present"]))
            served = links(line["served"])
            last = earlier[user][-2:]
            before = (last[1].wanted, time - last[1].time < A_MOMENT, last[0].wanted) if len(last) == 2 else ()
            cycles.append(Cycle(time, served, wanted, place, before))
            earlier[user].append(cycles[-1])
    return cycles


def spread(cycles: Sequence[Cycle]) -> float:
    """The variance of the daily error, over what independent errors would give."""
    days: dict[object, list[bool]] = defaultdict(list)
    for cycle in cycles:
        days[cycle.time.date()].append(cycle.is_wrong)
    usual = statistics.fmean(cycle.is_wrong for cycle in cycles)
    squares = sum((sum(day) - usual * len(day)) ** 2 / len(day) for day in days.values())
    return squares / (len(days) - 1) / (usual * (1 - usual))


def bits_saved(cycles: Sequence[Cycle], view: Sequence[Hashable]) -> float:
    """How much `view` adds to the learner's own proposal, for a counting model that is tested and then trained."""
    counts: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
    skipped = len(cycles) // 5

    def chance(cell: Hashable, wanted: Hashable, wider: float, smoothing: float) -> float:
        return (counts[cell][wanted] + smoothing * wider) / (counts[cell].total() + smoothing)

    without, with_it = dict.fromkeys(SMOOTHINGS, 0.0), dict.fromkeys(product(SMOOTHINGS, SMOOTHINGS), 0.0)
    for number, (cycle, seen) in enumerate(zip(cycles, view, strict=True)):
        cells = [cycle.place, (cycle.place, cycle.served), (cycle.place, cycle.served, seen)]
        in_place = chance(cells[0], cycle.wanted, UNSEEN_CHANCE, 1)
        for first in SMOOTHINGS if number >= skipped else []:
            plain = chance(cells[1], cycle.wanted, in_place, first)
            without[first] += math.log2(plain)
            for second in SMOOTHINGS:
                with_it[first, second] += math.log2(chance(cells[2], cycle.wanted, plain, second))
        for cell in cells:
            counts[cell][cycle.wanted] += 1
    return (max(with_it.values()) - max(without.values())) / (len(cycles) - skipped)


def measure_errors(cycles: Sequence[Cycle]) -> dict[str, float]:
    """After the first fifth, in which the learner is still new. Days with no cycle are left out."""
    settled = cycles[len(cycles) // 5 :]
    errors = [float(cycle.is_wrong) for cycle in settled]
    # A learner that is always right, or always wrong, has no errors that could come in spells.
    varies = len(set(errors[:-1])) == len(set(errors[1:])) == 2
    return {
        "Cycles a day": len(settled) / len({cycle.time.date() for cycle in settled}),
        "Share wrong": statistics.fmean(errors),
        "Spread": spread(settled) if varies else math.nan,
        "Runs": statistics.correlation(errors[:-1], errors[1:]) if varies else math.nan,
    }


def measure_information(cycles: Sequence[Cycle]) -> dict[str, float]:
    before = [[cycle.before[:depth] for cycle in cycles] for depth in (1, 3)]
    return {
        "Bits from the hour": bits_saved(cycles, [cycle.time.hour for cycle in cycles]),
        "Bits from the last uses": max(bits_saved(cycles, view) for view in before),
    }
