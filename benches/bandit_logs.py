"""Logs of a bandit in a world whose true rewards are known. They share nothing with the simulator."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from common import Json, dollhouse, write_trace

ARMS = ["a", "b", "c", "d"]
CONTEXTS = 20
DECLARATION: Json = {"components": {"dial": {"requires": ["Arm"]}} | {arm: {"provides": ["Arm"]} for arm in ARMS}}

# The chance of each arm in a context.
Policy = Callable[[int, random.Random], Sequence[float]]
# The keys of an answer, given the context and the arm that was served.
Manner = Callable[[int, int, random.Random], Json]


@dataclass
class Decision:
    context: int
    arm: int
    probability: float
    answer: Json


def link(arm: int) -> list[str]:
    return [f"dial -> {ARMS[arm]}"]


def cycle(context: int) -> Json:
    return {"context": {"place": f"place {context}"}, "present": ["dial", *ARMS]}


def exploring(choices: Sequence[int], epsilon: float) -> Policy:
    return lambda context, _: [
        epsilon / len(ARMS) + (1 - epsilon) * (arm == choices[context]) for arm in range(len(ARMS))
    ]


def overconfident(choices: Sequence[int]) -> Policy:
    """A softmax whose temperature differs in each cycle. Its other arms have from a fifth to a ten-thousandth."""

    def policy(context: int, dice: random.Random) -> list[float]:
        other = math.exp(dice.uniform(math.log(1e-4), math.log(0.2)))
        return [1 - (len(ARMS) - 1) * other if arm == choices[context] else other for arm in range(len(ARMS))]

    return policy


def decisions(policy: Policy, manner: Manner, cycles: int, dice: random.Random) -> list[Decision]:
    made = []
    for _ in range(cycles):
        context = dice.randrange(CONTEXTS)
        odds = policy(context, dice)
        arm = dice.choices(range(len(ARMS)), odds)[0]
        made.append(Decision(context, arm, odds[arm], manner(context, arm, dice)))
    return made


def lines(log: Sequence[Decision], with_probabilities: bool = True) -> Iterator[Json]:
    """An answer with `late` comes fifty cycles afterwards."""
    yield DECLARATION
    for number, it in enumerate(log):
        served = cycle(it.context) | {"served": link(it.arm)}
        served |= {"probability": it.probability} if with_probabilities else {}
        yield served | ({"id": number} if "late" in it.answer else it.answer)
        if number >= 50 and "late" in log[number - 50].answer:
            yield {"answers": number - 50, **log[number - 50].answer["late"]}


def model_of(choices: Sequence[int], folder: Path) -> Path:
    """A stored model that makes these choices. It has been taught so often that no log here changes its mind."""
    lessons = [cycle(context) | {"ideal": link(arm)} for context, arm in enumerate(choices)]
    trace = write_trace(folder.with_suffix(".jsonl"), [DECLARATION, *lessons * 1000])
    dollhouse("replay", trace, "--learner", "frequent", "--guard", "off", "--out", folder)
    return folder
