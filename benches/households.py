"""Makes traces of synthetic households, by a model of people that shares no formula with the simulator's.

    python3 benches/households.py shifting 7 > shifting.jsonl

Three residents use four controls in six rooms. Each room has two to five devices for each service, of which some are
off, so a cycle has about 13 candidate links. For each room and service a resident has an order of preference, and up
to two exceptions such as "after 21:00, the small lamp". They take the first device that is on. An exception may go by
the activity, the hour, the kind of day, the heating's program (a code), the temperature or the room they came from.
Nothing says which, and the weather and the humidity never matter.

    steady    That is all.
    coupled   Most screens have a speaker that goes with them, and most lights a climate device.
    shifting  Now and then a resident takes up new habits, in half of their choices.
    noisy     One feedback in ten is wholly random, and one in twenty has a slip in one service.
"""

import json
import math
import random
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Any

Json = dict[str, Any]
# A device, or going without.
Choice = str | None

KINDS = ["steady", "coupled", "shifting", "noisy"]
RESIDENTS = ["Ana", "Ben", "Cara"]
ROOMS = ["hall", "kitchen", "lounge", "study", "bedroom", "bathroom"]
SERVICES = ["Light", "Screen", "Sound", "Climate"]
GOES_WITH = {"Sound": "Screen", "Climate": "Light"}
ACTIVITIES = ["rest", "work", "eat", "chores"]
PROGRAMS = [1, 2, 5, 9]
WEATHERS = ["sun", "cloud", "rain"]
START = datetime(2026, 3, 2, 7, tzinfo=timezone.utc)

# Chances in each cycle. A device is off 7% of the time.
GOES_OFF, COMES_BACK = 0.003, 0.04
STAYS_IN_ROOM = 0.3
NEW_PROGRAM, NEW_WEATHER = 0.02, 0.03
NEW_HABITS = 1 / 750
RANDOM_FEEDBACK, SLIP = 0.1, 0.05


@dataclass
class Moment:
    """All that an exception may go by."""

    time: datetime
    activity: str
    program: int
    temperature: float
    came_from: str


Condition = Callable[[Moment], bool]


@dataclass
class Habit:
    """How one resident chooses for one service in one room."""

    order: list[Choice]
    exceptions: list[tuple[Condition, Choice]]
    companions: dict[Choice, Choice]

    def choose(self, moment: Moment, on: list[str], leader: Choice) -> Choice:
        wishes = [self.companions[leader]] if leader in self.companions else []
        wishes += [choice for holds, choice in self.exceptions if holds(moment)]
        return next(choice for choice in [*wishes, *self.order] if choice is None or choice in on)


class House:
    """The devices, and the circumstances as they change."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.devices = {
            (room, service): [f"{room} {service.lower()} {number}" for number in range(rng.randint(2, 5))]
            for room in ROOMS
            for service in SERVICES
        }
        self.service_of = {device: service for (_, service), names in self.devices.items() for device in names}
        self.is_on = dict.fromkeys(self.service_of, True)
        self.room_of = dict.fromkeys(RESIDENTS, ROOMS[0])
        self.time, self.program, self.weather, self.warm_spell = START, PROGRAMS[0], WEATHERS[0], 0.0

    def next_use(self) -> tuple[str, str, Moment]:
        """Lets time pass until somebody wants something: who, where, and in what circumstances."""
        rng = self.rng
        self.time += timedelta(seconds=30 + int(rng.expovariate(1 / 1200)))
        if self.time.hour < 6:
            self.time += timedelta(hours=6, minutes=rng.randrange(90))
        for device, is_on in self.is_on.items():
            self.is_on[device] = rng.random() >= GOES_OFF if is_on else rng.random() < COMES_BACK
        if rng.random() < NEW_PROGRAM:
            self.program = rng.choice(PROGRAMS)
        if rng.random() < NEW_WEATHER:
            self.weather = rng.choice(WEATHERS)
        self.warm_spell = 0.99 * self.warm_spell + rng.gauss(0, 0.25)

        user = rng.choice(RESIDENTS)
        came_from = self.room_of[user]
        if rng.random() >= STAYS_IN_ROOM:
            self.room_of[user] = rng.choice(ROOMS)
        is_working_time = self.time.weekday() < 5 and 9 <= self.time.hour < 17
        [activity] = rng.choices(ACTIVITIES, [1, 3, 1, 1] if is_working_time else [3, 1, 2, 2])
        temperature = round(20 + self.warm_spell + 1.5 * math.cos((self.time.hour - 16) * math.pi / 12), 1)
        return user, self.room_of[user], Moment(self.time, activity, self.program, temperature, came_from)


def household(kind: str, seed: int, cycles: int = 6000, lifetime: int | None = None) -> Iterator[Json]:
    """The lines of one trace. With a lifetime, some device is replaced every that many cycles."""
    rng = random.Random(f"{kind} {seed}")
    house = House(rng)
    customs = {place: new_order(rng, devices) for place, devices in house.devices.items()}

    def new_habit(room: str, service: str) -> Habit:
        devices = house.devices[room, service]
        order = customs[room, service] if rng.random() < 0.5 else new_order(rng, devices)
        exceptions = [(new_condition(rng), rng.choice(order[1:])) for _ in range(rng.choice([0, 0, 1, 1, 2]))]
        leaders = house.devices[room, GOES_WITH[service]] if kind == "coupled" and service in GOES_WITH else []
        return Habit(order, exceptions, {leader: rng.choice(devices) for leader in leaders if rng.random() < 0.8})

    habits = {user: {place: new_habit(*place) for place in house.devices} for user in RESIDENTS}
    name_of = {device: device for device in house.service_of}
    controls = {f"{service} control": {"requires": [service]} for service in SERVICES}
    yield {"version": 1, "components": controls | {name: {"provides": [it]} for name, it in house.service_of.items()}}

    for cycle in range(1, cycles + 1):
        if kind == "shifting" and rng.random() < NEW_HABITS:
            habits[rng.choice(RESIDENTS)] |= {place: new_habit(*place) for place in house.devices if rng.random() < 0.5}
        if lifetime and cycle % lifetime == 0:
            device = rng.choice(list(name_of))
            old, new = name_of[device], f"{device} of {cycle}"
            name_of[device] = new
            yield {"components": {new: {"provides": [house.service_of[device]], "replaces": old}, old: None}}
        user, room, moment = house.next_use()
        offers = {service: [it for it in house.devices[room, service] if house.is_on[it]] for service in SERVICES}
        truth: dict[str, Choice] = {}
        for service in SERVICES:
            leader = truth[GOES_WITH[service]] if service in GOES_WITH else None
            truth[service] = habits[user][room, service].choose(moment, offers[service], leader)
        yield {
            "time": moment.time.isoformat(),
            "user": user,
            "context": {
                "room": room,
                "activity": moment.activity,
                "program": moment.program,
                "temperature": moment.temperature,
                "weather": house.weather,
                "humidity": round(rng.triangular(30, 70), 1),
            },
            "present": [*controls, *(name_of[device] for offer in offers.values() for device in offer)],
            "ideal": links(garbled(rng, truth, offers) if kind == "noisy" else truth, name_of),
            "truth": links(truth, name_of),
        }


def new_order(rng: random.Random, devices: list[str]) -> list[Choice]:
    """Going without may come anywhere in it: some would rather have nothing than their second choice."""
    order: list[Choice] = [*rng.sample(devices, len(devices))]
    order.insert(0 if rng.random() < 0.1 else rng.randint(1, len(devices)), None)
    return order


def new_condition(rng: random.Random) -> Condition:
    """One in five has two parts, as in "at work, at weekends"."""
    activity, program, room = rng.choice(ACTIVITIES), rng.choice(PROGRAMS), rng.choice(ROOMS)
    early, late = rng.randint(8, 12), rng.randint(17, 22)
    cold, warm = rng.uniform(17.5, 20), rng.uniform(21, 23.5)
    weights: dict[Condition, int] = {
        lambda it: it.activity == activity: 6,
        lambda it: it.program == program: 3,
        lambda it: it.time.hour < early: 2,
        lambda it: it.time.hour >= late: 2,
        lambda it: it.time.weekday() >= 5: 2,
        lambda it: it.temperature < cold: 2,
        lambda it: it.temperature > warm: 2,
        lambda it: it.came_from == room: 1,
    }
    parts = rng.choices(list(weights), list(weights.values()), k=2 if rng.random() < 0.2 else 1)
    return lambda moment: all(holds(moment) for holds in parts)


def garbled(rng: random.Random, truth: dict[str, Choice], offers: dict[str, list[str]]) -> dict[str, Choice]:
    luck = rng.random()
    at_random = SERVICES if luck < RANDOM_FEEDBACK else [rng.choice(SERVICES)] if luck < RANDOM_FEEDBACK + SLIP else []
    return truth | {service: rng.choice([*offers[service], None]) for service in at_random}


def links(chosen: dict[str, Choice], name_of: dict[str, str]) -> list[Json]:
    return [{"from": f"{it} control", "to": name_of[device], "service": it} for it, device in chosen.items() if device]


if __name__ == "__main__":
    for line in household(sys.argv[1], int(sys.argv[2])):
        print(json.dumps(line))
