"""Logistic regression from River, on each option crossed with the resident and the context.

pip install river
dollhouse run --days 60 --learner 'exec:python3 examples/python/river_learner.py' --set rate=0.8
"""

import json
from itertools import combinations

from plain_learner import Json, Option, serve
from river import linear_model, optim


class RiverModel:
    def __init__(self, settings: Json) -> None:
        self.with_pairs = bool(settings.get("pairs", False))
        self.optimizer = optim.AdaGrad(float(settings.get("rate", 0.8)))
        self.regression = linear_model.LogisticRegression(self.optimizer, intercept_lr=0.0)

    def score(self, situation: Json, options: list[Option]) -> list[float]:
        return [self.regression.predict_proba_one(row)[True] for row in self.rows(situation, options)]

    def learn(self, situation: Json, options: list[Option], wanted: list[bool]) -> None:
        for row, is_wanted in zip(self.rows(situation, options), wanted, strict=True):
            self.regression.learn_one(row, is_wanted)

    # As JSON rather than a pickle, so that loading someone's snapshot cannot run their code.
    def save(self) -> str:
        return json.dumps({"weights": self.regression.weights, "squares": self.optimizer.g2})

    def load(self, state: str) -> None:
        stored = json.loads(state)
        self.regression._weights.clear()
        self.regression._weights.update(stored["weights"])
        self.optimizer.g2.clear()
        self.optimizer.g2.update(stored["squares"])

    def rows(self, situation: Json, options: list[Option]) -> list[dict[str, float]]:
        words = context_words(situation)
        if self.with_pairs:
            words += [f"{first}&{second}" for first, second in combinations(words, 2)]
        crosses = ["", *(f"{situation['user']}|{word}" for word in ["", *words])]
        return [{f"{name}|{cross}": 1.0 for cross in crosses} for name in map(repr, options)]


def context_words(situation: Json) -> list[str]:
    """The fields that are words or flags. Numbers would need scaling, and are left out."""
    return [f"{field}={value}" for field, value in situation["context"].items() if isinstance(value, str | bool)]


if __name__ == "__main__":
    serve("river", RiverModel)
