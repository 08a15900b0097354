"""What a learner is told, and what it answers. `Link` and `Situation` are in the native module."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Protocol

from ._native import Link, Situation

FeedbackWord = Literal["accept", "modify", "reject", "silence"]


@dataclass(slots=True)
class Need:
    """A required service that at least one component present provides: one choice to make."""

    requirer: str
    service: str
    capacity: int
    """How many providers it can take."""
    links: list[Link]
    """One for each provider that it could have."""


@dataclass(slots=True)
class Proposal:
    """Links, with more to say about them. A learner that has no more to say returns the links alone."""

    links: Iterable[Link | str]
    _: KW_ONLY
    confidence: float | None = None
    """The chance that the resident wants exactly this."""
    probability: float | None = None
    """The chance that the learner had of proposing exactly this, over all seeds."""
    memo: Any = None
    """Anything that JSON can hold, up to 64 KiB. It comes back in the lesson, if this is what is served."""


@dataclass(slots=True)
class Lesson:
    """One cycle to learn from. It may come late, or with no `propose` before it."""

    situation: Situation
    proposal: list[Link]
    """What was served, perhaps by another model."""
    feedback: FeedbackWord
    """A rating is an accept from 0.5 up, and a reject below."""
    ideal: list[Link] | None = None
    """What they asked for: their correction, or the proposal that they accepted."""
    reward: float | None = None
    """From 0 to 1. An accept is worth 1, and a rejection or a correction 0. Silence has none."""
    probability: float | None = None
    """The chance that `proposal` had of being served, if that is known."""
    memo: Any = None
    """That of this model's own `Proposal`, if it was the one served."""


# Stored models name these, so they go by their public names and may move between modules.
Need.__module__ = Proposal.__module__ = Lesson.__module__ = "dollhouse"


class Learner(Protocol):
    """What a learner must have. There is no need to inherit from it.

    Its constructor gets the settings as keyword arguments, and a `seed` if it has that parameter with no default.
    It may also have:

    - `save(self)`, which gives bytes or text, and `load(self, saved)`. Without them it is pickled.
    - `learns_from_rewards = True`, if it is a bandit. Scenarios then let it try, in place of telling it.
    - `explain(self, situation, seed)`, which gives the reasons that `dollhouse explain` shows.
    """

    def propose(self, situation: Situation, seed: int, /) -> Iterable[Link | str] | Proposal:
        """The links to serve. It must not change the model, and any randomness must come from `seed`."""

    def learn(self, lesson: Lesson, seed: int, /) -> object:
        """Learns from feedback."""
