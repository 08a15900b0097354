"""Counts false warnings and rollbacks in healthy homes from a generator of its own, and how soon a rise is noticed.

python3 benches/moods.py [HOMES] [SEED]

Each home has one four-way choice, and a favourite in each of its rooms. Unpredictable ones choose at random 40% of
the time, in moods that wander from day to day, and repeat a choice for some cycles.
"""

import json
import math
import random
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from common import build, dollhouse, table

LAMPS = ["a", "b", "c", "d"]
START = datetime(2026, 1, 5)
ONSET = 90


@dataclass(frozen=True)
class Home:
    name: str
    random_share: float
    mood: float
    repeats: float
    cycles_a_day: int = 60
    learner: str = "default"
    seed: int = 0
    rises: bool = False


def trace(home: Home) -> Iterator[dict[str, object]]:
    dice = random.Random(home.seed)
    yield {"components": {"dial": {"requires": ["Light"]}, **{it: {"provides": ["Light"]} for it in LAMPS}}}
    favourites, mood, room, wish = [dice.choice(LAMPS) for _ in range(6)], 0.0, 0, "a"
    for day in range(ONSET + 14 if home.rises else 365):
        mood = 0.6 * mood + dice.gauss(0, home.mood)
        share = 1 / (1 + (1 / home.random_share - 1) * math.exp(-mood))
        for n in range(home.cycles_a_day):
            if dice.random() >= home.repeats:
                room = dice.randrange(len(favourites))
                wish = dice.choice(LAMPS) if dice.random() < share else favourites[room]
            # What production serves is the favourite, until it goes wrong often enough to add 0.3 to the loss.
            served = favourites[room]
            if home.rises and day >= ONSET and dice.random() < 0.3 / (1 - home.random_share):
                served = dice.choice([it for it in LAMPS if it != served])
            time = START + timedelta(days=day, hours=7, seconds=54000 * n // home.cycles_a_day)
            yield {
                "time": f"{time.isoformat()}Z",
                "context": {"room": f"room {room}"},
                "present": ["dial", *LAMPS],
                "served": [f"dial -> {served}"],
                "ideal": [f"dial -> {wish}"],
            }


def replay(home: Home) -> tuple[list[int], int]:
    """The days of its warnings, and its rollbacks."""
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "home.jsonl"), Path(folder, "out")
        file.write_text("\n".join(map(json.dumps, trace(home))))
        result = dollhouse("replay", file, "--learner", home.learner, "--out", out)
        events = map(json.loads, (out / "events.jsonl").read_text().splitlines())
    alerts = [event["alert-opened"] for event in events if "alert-opened" in event]
    return [alert["opened"]["day"] for alert in alerts if alert["severity"] != "info"], result["rollbacks"]


def main(homes: int = 6, seed: int = 9000) -> None:
    kinds = [
        Home("calm", 0.08, 0, 0),
        Home("random", 0.4, 0, 0),
        Home("moods", 0.4, 0.5, 0),
        Home("both", 0.4, 0.5, 0.75),
    ]
    learners = ["default", "frequent", "last-used", "recorded"]
    rows = []
    with ProcessPoolExecutor() as pool:
        for kind in kinds:
            for cycles in [5, 60, 400]:
                fleet = [replace(kind, cycles_a_day=cycles, seed=seed + n) for n in range(homes)]
                row = [kind.name, str(cycles)]
                for learner in learners:
                    years = list(pool.map(replay, [replace(it, learner=learner) for it in fleet]))
                    row.append(f"{sum(len(days) for days, _ in years) / homes:.2f} ({sum(it for _, it in years)})")
                risen = list(pool.map(replay, [replace(it, learner="recorded", rises=True) for it in fleet]))
                for within in [3, 14]:
                    row.append(str(sum(any(0 <= day - ONSET < within for day in days) for days, _ in risen)))
                rows.append(row)
    title = f"Warnings a home-year (rollbacks in {homes} years), and homes warned of a rise of 0.3"
    table(title, ["Residents", "Cycles a day", *learners, "Within 3 days", "Within 14"], rows)


if __name__ == "__main__":
    build()
    main(*map(int, sys.argv[1:]))
