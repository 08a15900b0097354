"""A deployed learner's side of production monitoring: it writes what it served, and what people answered.

    python3 examples/python/producer.py production.jsonl &
    tail -F -n +1 production.jsonl | dollhouse replay - --learner recorded --listen 127.0.0.1:9464

`Trace` is the part to copy. The rest makes up three homes, and spoils the model of one on day 20.
"""

import json
import random
import sys
import time
from collections import Counter
from datetime import datetime, timedelta, timezone
from typing import TextIO

ROOMS = ["den", "kitchen", "bedroom"]
LAMPS = ["ceiling", "desk lamp", "candle"]
DAYS, SECONDS_A_DAY = 30, 0.5


class Trace:
    """Each line is written whole and at once, so that a reader never waits for the rest of one."""

    def __init__(self, file: TextIO) -> None:
        self.file = file

    def write(self, **line: object) -> None:
        print(json.dumps(line, default=datetime.isoformat), file=self.file, flush=True)


def main(trace: Trace) -> None:
    trace.write(components={"dial": {"requires": ["Light"]}} | {lamp: {"provides": ["Light"]} for lamp in LAMPS})
    dice, start = random.Random(1), datetime(2026, 1, 5, tzinfo=timezone.utc)
    models: dict[tuple[str, str], Counter[str]] = {}
    for hour in range(24 * DAYS):
        now = start + timedelta(hours=hour)
        for home in ["ash", "birch", "cedar"]:
            room = dice.choice(ROOMS)
            wanted, model = LAMPS[ROOMS.index(room)], models.setdefault((home, room), Counter(LAMPS))
            is_spoiled = home == "birch" and hour >= 24 * 20
            served = dice.choice(LAMPS) if is_spoiled else model.most_common(1)[0][0]
            trace.write(
                home=home,
                id=hour,
                time=now,
                context={"room": room},
                present=["dial", *LAMPS],
                served=[f"dial -> {served}"],
            )
            # People answer a little later, and not always.
            if dice.random() < 0.8:
                answer = {"feedback": "accept"} if served == wanted else {"ideal": [f"dial -> {wanted}"]}
                trace.write(home=home, answers=hour, time=now + timedelta(minutes=2), **answer)
                model[wanted] += 1
        time.sleep(SECONDS_A_DAY / 24)


if __name__ == "__main__":
    with open(sys.argv[1], "a") as file:
        main(Trace(file))
