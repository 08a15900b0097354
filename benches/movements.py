"""How a single resident moves about, from a log. Real and simulated homes go through this same code.

A log has a row for each sensor event: a date, a time, a sensor, a value and perhaps an activity.
A stay is time in the room of the last sensor to fire, with visits under 60 s merged into the stay before.
"""

import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby, pairwise
from pathlib import Path

SLOT = timedelta(minutes=10)
# Measured on twelve public homes of the CASAS and Ordóñez data sets, and on two Home Assistant registries.
REAL_MOVEMENTS = {
    "Room stays a day": (37, 46),
    "Median stay, minutes": (5, 7),
    "90th percentile stay, minutes": (84, 104),
    "Entropy of the next room, bits": (0.9, 2.0),
    "Activity episodes a day": (9, 48),
    "Regularity, Cohen's kappa": (0.23, 0.49),
    "Hours asleep": (5, 9.5),
    "Hours away": (2, 14),
    "Median devices in a room": (6, 7.5),
}

Figures = dict[str, float]


@dataclass
class Event:
    time: datetime
    room: str | None
    activity: str | None


def read(path: Path) -> list[Event]:
    events = []
    for line in path.read_text().splitlines():
        date, time, sensor, value, *rest = re.split(r"[,\t]|(?<=\d\d-\d\d) ", line.strip())
        # A motion sensor is named after its room, as in KitchenAStove. A bare number says nothing of rooms.
        room = None if re.fullmatch(r"[A-Z]+\d+", sensor) else re.sub(r"(?<=[a-z])A[A-Z].*|(?<=[a-z])A$", "", sensor)
        activity = rest[0].lower() if rest and "other" not in rest[0].lower() else None
        events.append(Event(datetime.fromisoformat(f"{date} {time}"), room if value == "ON" else None, activity))
    return sorted(events, key=lambda event: event.time)


def spells(events: Sequence[Event], label: Callable[[Event], str | None], least: float) -> list[tuple[str, float]]:
    """Each stretch with one label and its length in minutes. Shorter ones than `least` join the one before."""
    starts = [(name, next(run).time) for name, run in groupby(filter(label, events), label) if name]
    lengths = [(name, (end - start).total_seconds() / 60) for (name, start), (_, end) in pairwise(starts)]
    merged: list[tuple[str, float]] = []
    for name, minutes in lengths:
        if merged and (minutes < least or name == merged[-1][0]):
            merged[-1] = (merged[-1][0], merged[-1][1] + minutes)
        else:
            merged.append((name, minutes))
    return merged


def next_room_entropy(rooms: Sequence[str]) -> float:
    steps, sources = Counter(pairwise(rooms)), Counter(rooms[:-1])
    return -sum(count * math.log2(count / sources[room]) for (room, _), count in steps.items()) / steps.total()


def kappa(events: Sequence[Event]) -> float:
    """Agreement, beyond chance, between what is done in one slot of the day and in the same slot the next day."""
    days: dict[object, list[str | None]] = defaultdict(list)
    time = events[0].time.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
    for event, following in pairwise(event for event in events if event.activity):
        while time < following.time:
            days[time.date()].append(event.activity)
            time += SLOT
    pairs = [pair for today, tomorrow in pairwise(days.values()) for pair in zip(today, tomorrow, strict=False)]
    observed = statistics.fmean(first == second for first, second in pairs)
    chance = sum((count / len(pairs)) ** 2 for count in Counter(first for first, _ in pairs).values())
    return (observed - chance) / (1 - chance)


def measure_movements(log: Path) -> Figures:
    events = read(log)
    days = len({event.time.date() for event in events})
    figures = {}
    if stays := spells(events, lambda event: event.room, least=1):
        minutes = [length for _, length in stays]
        figures["Room stays a day"] = len(stays) / days
        figures["Median stay, minutes"] = statistics.median(minutes)
        figures["90th percentile stay, minutes"] = statistics.quantiles(minutes, n=10)[-1]
        figures["Entropy of the next room, bits"] = next_room_entropy([room for room, _ in stays])
    if episodes := spells(events, lambda event: event.activity, least=0):
        figures["Activity episodes a day"] = len(episodes) / days
        figures["Regularity, Cohen's kappa"] = kappa(events)
        for name, words in [("Hours asleep", ["sleep"]), ("Hours away", ["out", "leave_home"])]:
            figures[name] = sum(length for activity, length in episodes if activity in words) / 60 / days
    return figures
