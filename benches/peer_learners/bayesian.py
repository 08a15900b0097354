"""LinUCB and Thompson sampling, with whole assemblies as their arms.

An assembly's features are the sum of its options', so what is learned of one link carries over to every assembly with
it. Each resident and room has a model of its own, with a full covariance. The reward is linear in the features, or
with `probit` passes through the normal distribution function, which can say "only if every link is right".
"""

import math
from collections import Counter, defaultdict
from functools import lru_cache, partial

import numpy as np
from common import Json
from numpy.typing import NDArray
from plain_learner import Option
from scipy.linalg.blas import dger
from scipy.special import log_ndtr

from peer_learners.assemblies import assemblies, links_of
from peer_learners.model import Answer, Peer, Question
from peer_learners.search import Space, on_or_off

Array = NDArray[np.float64]
# The setting that holds its prior variance, and what it is made of.
Feature = tuple[str, int, int]


class Belief:
    """A normal distribution over weights. A feature gets its place when it is first learned from."""

    def __init__(self, settings: Json) -> None:
        self.settings = settings
        self.places: dict[Feature, int] = {}
        self.mean: Array = np.zeros(0)
        self.covariance: Array = np.zeros((0, 0), order="F")

    def of_sums(self, rows: list[list[Feature]]) -> tuple[Array, Array]:
        """The mean and covariance of each row's sum of weights."""
        known = [(at, self.places[it]) for at, row in enumerate(rows) for it in row if it in self.places]
        unknown = [sum(self.settings[it[0]] for it in row if it not in self.places) for row in rows]
        owners, places = np.array(known, dtype=int).reshape(-1, 2).T
        sums = (owners == np.arange(len(rows))[:, None]).astype(float)
        return sums @ self.mean[places], sums @ self.covariance[np.ix_(places, places)] @ sums.T + np.diag(unknown)

    def learn(self, features: Counter[Feature], reward: float) -> None:
        """A Kalman step, or for the probit the step that matches the posterior's mean and variance."""
        places = np.array([self.place(it) for it in features])
        values = np.array(list(features.values()), dtype=float)
        # Doubt creeps back, so that what was ruled out too soon is tried again.
        self.covariance[places, places] += [self.settings["drift"] * self.settings[it[0]] for it in features]
        direction = self.covariance[:, places] @ values
        mean, variance = self.mean[places] @ values, direction[places] @ values + 1
        if self.settings["probit"]:
            sign = 1 if reward > 0.5 else -1
            margin = sign * mean / math.sqrt(variance)
            hazard = math.exp(-(margin**2) / 2 - log_ndtr(margin)) / math.sqrt(2 * math.pi)
            step, shrink = sign * hazard / math.sqrt(variance), hazard * (hazard + margin) / variance
        else:
            step, shrink = (reward - mean) / variance, 1 / variance
        self.mean += step * direction
        self.covariance = dger(-shrink, direction, direction, a=self.covariance, overwrite_a=True)

    def place(self, feature: Feature) -> int:
        if feature not in self.places:
            at = self.places[feature] = len(self.places)
            if at == len(self.mean):
                self.mean = np.pad(self.mean, (0, 32))
                self.covariance = np.asfortranarray(np.pad(self.covariance, (0, 32)))
            self.covariance[at, at] = self.settings[feature[0]]
        return self.places[feature]


class BayesianBandit:
    def __init__(self, settings: Json, samples: bool) -> None:
        self.settings, self.samples = settings, samples
        self.beliefs: dict[tuple[int, int], Belief] = defaultdict(partial(Belief, settings))

    def propose(self, question: Question, seed: int) -> Answer:
        features, options = question.features, tuple(question.options)
        belief, words = self.beliefs[features.user, features.room], features.chosen_words(self.settings)
        rows = [
            [("prior", name, 0), *(("context prior", name, it) for it in words), *(("prior", 0, it) for it in marks)]
            for name, marks in zip(features.names, features.chosen_marks(self.settings), strict=True)
        ]
        # What all assemblies share: how likely a reward is at all, in this context.
        rows.append([("base prior", 0, 0), *(("context prior", 0, it) for it in words)])
        mean, covariance = belief.of_sums(rows)
        arms, dice, boldness = arm_matrix(options), np.random.default_rng(seed), self.settings["explore"]
        noise = dice.standard_normal(len(rows))
        if self.samples:
            # Rounding must not leave it short of positive definite.
            root = np.linalg.cholesky(covariance + 1e-6 * np.diag(covariance.diagonal()))
            scores = arms @ (mean + boldness * root @ noise)
        else:
            scores = arms @ (mean + 1e-9 * noise) + boldness * np.sqrt(((arms @ covariance) * arms).sum(axis=1))
        chosen = assemblies(options)[scores.argmax()]
        tried = Counter(feature for at in [*chosen, -1] for feature in rows[at])
        return Answer(links_of([options[at] for at in chosen]), (belief, tried))

    def learn(self, question: Question, answer: Answer, reward: float, ideal: list[Json] | None) -> None:
        belief, tried = answer.memo
        belief.learn(tried, reward)


@lru_cache(maxsize=1000)
def arm_matrix(options: tuple[Option, ...]) -> Array:
    """A row for each assembly, with a 1 for each of its options and in a last column."""
    matrix = np.zeros((len(assemblies(options)), len(options) + 1))
    for row, assembly in zip(matrix, assemblies(options), strict=True):
        row[[*assembly, -1]] = 1
    return matrix


FIRST: Json = dict.fromkeys(["words", "bands", "absent", "without room"], True) | {"drift": 0.001}
# The groups that are left out have so many features that a full covariance would not fit.
GROUPS = ["bands", "3 hours", "absent", "pause", "repeats", "repeats in context"]


def space(boldness: float) -> Space:
    return Space(
        [
            FIRST | {"probit": False, "explore": boldness, "prior": 1, "context prior": 0.25, "base prior": 1},
            FIRST | {"probit": True, "explore": boldness, "prior": 4, "context prior": 1, "base prior": 16},
        ],
        dict.fromkeys(["explore", "context prior", "prior", "drift", "base prior"]),
        on_or_off(GROUPS),
    )


LINUCB = Peer("LinUCB", partial(BayesianBandit, samples=False), space(0.5))
THOMPSON = Peer("Thompson sampling", partial(BayesianBandit, samples=True), space(0.25))
