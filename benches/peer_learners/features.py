"""What a peer is told of a cycle: its context, its time, and the history that the peer's own lessons have shown it.

Features come in groups, and a peer's settings say which groups and which fields of the context it uses.
"""

import math
import zlib
from collections import defaultdict, deque
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from common import Json
from plain_learner import Option

CONTEXT_GROUPS = ["words", "codes", "bands", "fine bands", "part", "day", "3 hours", "hour"]
HISTORY_GROUPS = ["absent", "pause", "last use", "last use here", "earlier uses", "fine pause"]
MARK_GROUPS = ["repeats", "repeats in context", "recency"]
GROUPS = CONTEXT_GROUPS + HISTORY_GROUPS + MARK_GROUPS

MOST_CODES = 16
PAUSES_IN_MINUTES = [2, 5, 20, 60, 180, 720]


@dataclass
class Features:
    """Each feature is a hash, since a name may hold the spaces, colons and bars that VW's format is made of."""

    user: int
    room: int
    # One for each option. Going without is another option in each room.
    names: list[int]
    # Of the whole cycle, with the group and the field of each. They only tell options apart when crossed with them.
    words: list[tuple[str, str, int]]
    # Of each option, with the group of each: "this is the one that was used last".
    marks: list[list[tuple[str, int]]]

    def chosen_words(self, settings: Json, groups: list[str] = GROUPS) -> list[int]:
        return [
            word
            for group, field, word in self.words
            if settings.get(group) and group in groups and not settings.get(f"without {field}")
        ]

    def chosen_marks(self, settings: Json) -> list[list[int]]:
        return [[mark for group, mark in marks if settings.get(group)] for marks in self.marks]


@dataclass
class Use:
    time: datetime
    room: object
    links: tuple[Option, ...]


class Number:
    """A numeric field, whose scale is learned from its values."""

    def __init__(self) -> None:
        self.values: list[float] = []
        self.codes: set[float] = set()
        self.width = 1.0

    def add(self, value: float) -> None:
        self.values.append(value)
        self.codes.add(value)
        count = len(self.values)
        # A new width makes new features, so it is a power of two and is reconsidered ever more rarely.
        if count in (8, 32, 128, 512, 2048):
            ordered = sorted(self.values)
            if spread := ordered[count * 19 // 20] - ordered[count // 20]:
                self.width = 2.0 ** round(math.log2(spread / 3))

    def words(self, value: float) -> list[tuple[str, object]]:
        words: list[tuple[str, object]] = [("codes", value)] if len(self.codes) <= MOST_CODES else []
        return words + [
            (group, (width, value // width)) for group, width in [("bands", self.width), ("fine bands", self.width / 4)]
        ]


class History:
    """One home's lessons so far."""

    def __init__(self) -> None:
        self.numbers: dict[str, Number] = defaultdict(Number)
        self.providers: dict[object, set[str]] = defaultdict(set)
        self.last_asked: dict[object, Use] = {}
        self.uses: dict[object, deque[Use]] = defaultdict(lambda: deque(maxlen=3))
        self.last_in_room: dict[object, Use] = {}
        self.last_in_context: dict[object, Use] = {}
        self.last_with_link: dict[object, Use] = {}

    def add(self, situation: Json, ideal: list[Json] | None) -> None:
        user, room = situation["user"], situation["context"].get("room")
        for field, value in situation["context"].items():
            if is_number(value):
                self.numbers[field].add(value)
        self.providers[room] |= {link["to"] for link in situation["candidates"]}
        links = tuple(sorted((link["from"], link["service"], link["to"]) for link in ideal or []))
        use = Use(datetime.fromisoformat(situation["time"]), room, links)
        # A late lesson is not of the last use.
        if user not in self.last_asked or self.last_asked[user].time <= use.time:
            self.last_asked[user] = use
            if ideal is not None:
                self.uses[user].appendleft(use)
                self.last_in_room[user, room] = self.last_in_context[context_key(situation)] = use
                self.last_with_link |= {(user, link): use for link in links}

    def describe(self, situation: Json, options: list[Option]) -> Features:
        user, room = situation["user"], situation["context"].get("room")
        now = datetime.fromisoformat(situation["time"])
        words = self.context_words(situation["context"])
        words += [(group, "", it) for group, it in clock_words(now) + self.history_words(situation, now)]
        return Features(
            hashed(("user", user)),
            hashed(("room", room)),
            [hashed(option if option[2] else (option, room)) for option in options],
            [(word[0], word[1], hashed(word)) for word in words],
            self.marks(situation, options, now),
        )

    def context_words(self, context: Json) -> list[tuple[str, str, object]]:
        words: list[tuple[str, str, object]] = []
        for field, value in sorted(context.items()):
            if is_number(value):
                words += [(group, field, word) for group, word in self.numbers[field].words(float(value))]
            elif value is not None:
                words.append(("words", field, value))
        return words

    def history_words(self, situation: Json, now: datetime) -> list[tuple[str, object]]:
        user, room = situation["user"], situation["context"].get("room")
        absent = sorted(self.providers[room] - situation["components"].keys())
        words: list[tuple[str, object]] = [("absent", name) for name in absent]
        if asked := self.last_asked.get(user):
            words += [("pause", pause(asked, now)), ("last use", asked.room)]
            words += [("fine pause", fine_pause(asked, now)), ("fine pause", (asked.links, fine_pause(asked, now)))]
        if uses := [use.links for use in self.uses[user]]:
            words += [("last use", uses[0]), *(("earlier uses", it) for it in enumerate(uses[1:]))]
            words += [("earlier uses", tuple(uses[:2])), ("earlier uses", ("all", *uses))]
        if here := self.last_in_room.get((user, room)):
            words += [("last use here", here.links), ("last use here", (here.links, pause(here, now)))]
        return words

    def marks(self, situation: Json, options: list[Option], now: datetime) -> list[list[tuple[str, int]]]:
        user, room = situation["user"], situation["context"].get("room")
        earlier: list[tuple[str, object, Use | None]] = [("repeats", *it) for it in enumerate(self.uses[user])]
        earlier.append(("repeats", "here", self.last_in_room.get((user, room))))
        earlier.append(("repeats in context", "", self.last_in_context.get(context_key(situation))))
        marks: list[list[tuple[str, int]]] = [[] for _ in options]
        for group, which, use in earlier:
            if use is not None:
                both = [(group, hashed((group, which))), (group, hashed((group, which, pause(use, now))))]
                bound = {link[:2] for link in use.links}
                for option, own in zip(options, marks, strict=True):
                    if option in use.links or (option[2] is None and use.room == room and option[:2] not in bound):
                        own += both
        for option, own in zip(options, marks, strict=True):
            if use := self.last_with_link.get((user, option)):
                own.append(("recency", hashed(("recency", fine_pause(use, now)))))
        return marks


def clock_words(now: datetime) -> list[tuple[str, object]]:
    part = sum(now.hour >= start for start in (6, 12, 18, 22)) % 4
    return [("part", part), ("day", now.weekday() >= 5), ("3 hours", now.hour // 3), ("hour", now.hour)]


def pause(since: Use, now: datetime) -> int:
    minutes = (now - since.time).total_seconds() / 60
    return sum(minutes > limit for limit in PAUSES_IN_MINUTES)


def fine_pause(since: Use, now: datetime) -> int:
    """Under 15 seconds, under 30, under a minute, and so on."""
    return (int((now - since.time).total_seconds()) // 15).bit_length()


def context_key(situation: Json) -> object:
    return situation["user"], *sorted(item for item in situation["context"].items() if isinstance(item[1], str | bool))


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


@lru_cache(maxsize=100_000)
def hashed(thing: object) -> int:
    return zlib.crc32(repr(thing).encode())
