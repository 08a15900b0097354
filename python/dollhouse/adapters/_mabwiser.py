"""A MABWiser bandit as a learner."""

import random
from typing import Any

from .._errors import UsageError
from .._native import Link, Situation, crosses
from .._words import Lesson
from . import _choosing
from ._adapter import PickledAdapter


class MabWiser(PickledAdapter):
    """A MABWiser bandit. Each required service gets one like it, whose arms are the providers and going without.

        adapters.MabWiser(MAB(["any"], LearningPolicy.LinUCB(alpha=0.5)))

    Only its policies are taken, not its arms or what it has learned. An arm that has never been tried is tried first.
    A contextual policy gets the resident and the context, hashed into this many `columns`.
    """

    learns_from_rewards = True

    def __init__(self, bandit: Any, *, columns: int = 64) -> None:
        from mabwiser.mab import MAB

        if not isinstance(bandit, MAB):
            raise UsageError(f'{bandit!r:.80} is not a MABWiser bandit, such as MAB(["any"], LearningPolicy.UCB1())')
        if (name := type(bandit.neighborhood_policy).__name__) in ("KNearest", "Clusters"):
            raise UsageError(f"{name} cannot begin from a single lesson; use Radius, LSHNearest or a linear policy")
        self._model = bandit.learning_policy, bandit.neighborhood_policy
        """Its two policies."""
        self._columns = columns if bandit.is_contextual else 0
        self._encoding = f"columns={self._columns}"
        self._title = f"MABWiser {type(bandit.learning_policy).__name__}"
        self._bandits: dict[tuple[str, str], Any] = {}
        """By requirer and service."""

    def propose(self, situation: Situation, seed: int) -> list[Link]:
        dice, contexts = random.Random(seed), self._contexts(situation)
        links: list[Link] = []
        for need, options in _choosing.choices(situation, links):
            bandit = self._bandits.get((need.requirer, need.service))
            best = [link for link in options if bandit is None or _arm(link) not in bandit.arms]
            if not best:
                _reseed(bandit, dice.getrandbits(32))
                expected = bandit.predict_expectations(contexts)  # type: ignore[union-attr]
                most = max(expected[_arm(link)] for link in options)
                # Where a neighbourhood is empty, none has a figure.
                best = [link for link in options if expected[_arm(link)] == most] or options
            links += filter(None, [dice.choice(best)])
        return links

    def learn(self, lesson: Lesson, seed: int) -> None:
        from mabwiser.mab import MAB, LearningPolicy

        if lesson.reward is None:
            return
        policy, contexts, reward = self._model[0], self._contexts(lesson.situation), lesson.reward
        if isinstance(policy, LearningPolicy.ThompsonSampling) and policy.binarizer is None:
            # It counts only wins and losses, so a rating is a win with that chance.
            reward = int(random.Random(seed).random() < reward)
        for need, options, at in _choosing.choices_made(lesson):
            key, arm = (need.requirer, need.service), _arm(options[at])
            if key not in self._bandits:
                self._bandits[key] = MAB([arm], *self._model)
            elif arm not in self._bandits[key].arms:
                self._bandits[key].add_arm(arm)
            _reseed(self._bandits[key], seed)
            self._bandits[key].partial_fit([arm], [reward], contexts)

    def _more(self) -> object:
        return self._bandits

    def _take_more(self, more: Any) -> None:
        self._bandits = more

    def _apply_settings(self, given: object) -> None:
        """Each service's bandit is a trained copy of the model, so other policies are refused."""

    def _settings(self) -> object:
        return self._model, self._columns

    def _contexts(self, situation: Situation) -> list[list[float]] | None:
        if not self._columns:
            return None
        row = [0.0] * self._columns
        for cross in crosses(situation):
            row[cross % self._columns] += 1.0
        return [row]


def _arm(link: Link | None) -> str:
    return f"to {link.provider}" if link else "none"


def _reseed(bandit: Any, seed: int) -> None:
    """MABWiser draws from generators of its own, so proposing would change what it proposes next."""
    import numpy

    generator = numpy.random.default_rng(seed)
    bandit._rng.rng = generator
    for model in getattr(bandit._imp, "arm_to_model", {}).values():
        model.rng.rng = generator
