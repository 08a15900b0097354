"""What all peers have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from common import Json
from plain_learner import Option, options_in

from peer_learners.cycles import Cycle
from peer_learners.features import Features, History
from peer_learners.search import Space


@dataclass
class Question:
    situation: Json
    options: list[Option]
    features: Features

    @staticmethod
    def of(situation: Json, history: History) -> "Question":
        options = options_in(situation)
        return Question(situation, options, history.describe(situation, options))


@dataclass
class Answer:
    links: list[Json]
    # Whatever the model will need to learn from the feedback on it.
    memo: Any = None


class Model(Protocol):
    def propose(self, question: Question, seed: int) -> Answer: ...
    def learn(self, question: Question, answer: Answer, reward: float, ideal: list[Json] | None) -> None: ...


@dataclass
class Peer:
    name: str
    new_model: Callable[[Json], Model]
    space: Space
    # A quicker way to the error that the model would make on a trace.
    shortcut: Callable[[list[tuple[Cycle, Question]], Json], float] | None = None
