"""A River model as a learner."""

import copy
from collections.abc import Sequence
from typing import Any, Literal

from .._errors import UsageError
from .._native import Link, Situation
from .._words import Lesson
from . import _scoring
from ._adapter import PickledAdapter
from ._rates import Rates

# Lessons on two options, by which any model that can use sparse features tells them apart.
_LESSONS_TO_TRY = 100


class River(PickledAdapter):
    """A River classifier, regressor or pipeline, which is asked of each option whether it is wanted.

        adapters.River(linear_model.LogisticRegression(optim.AdaGrad(0.5)))

    Args:
        model: Each home trains a copy. `from_` takes a pickle of one too.
        features: `sparse` is the option, crossed with the resident and with each fact of the context. `rates` is how
            often the option was lately wanted with each of those, so the adapter does a part of the learning.
            The default is `sparse`, unless a copy of the model learns nothing from that, as trees and scalers do not.
    """

    def __init__(self, model: Any, *, features: Literal["sparse", "rates"] | None = None) -> None:
        if isinstance(model, type) or not hasattr(model, "learn_one") or not hasattr(model, "predict_one"):
            raise UsageError(f"{model!r:.80} is not a River classifier or regressor, such as LogisticRegression()")
        if features not in (None, "sparse", "rates"):
            raise UsageError(f"`features` is {features!r}; give 'sparse' or 'rates'")
        self._model = copy.deepcopy(model)
        # A pipeline has every method, whatever its last step is.
        last_step = next(reversed(model.steps.values())) if hasattr(model, "steps") else model
        self._is_a_classifier = hasattr(last_step, "predict_proba_one")
        is_sparse = features == "sparse" if features else self._learns_from_sparse_features()
        self._rates = None if is_sparse else Rates({})
        self._encoding = "features='sparse'" if is_sparse else "features='rates'"
        self._title = f"River {type(last_step).__name__}{'' if is_sparse else ' on rates'}"

    def propose(self, situation: Situation, seed: int) -> list[Link]:
        return _scoring.assemble(situation, self._scores(self._model, self._rows(situation)), seed)

    def learn(self, lesson: Lesson, seed: int) -> None:
        rows, labels, learn_one = self._rows(lesson.situation), _scoring.labels(lesson), self._model.learn_one
        for at, is_wanted in labels:
            learn_one(rows[at], is_wanted if self._is_a_classifier else float(is_wanted))
        if self._rates:
            sparse = _scoring.rows(lesson.situation)
            for at, is_wanted in labels:
                self._rates.learn(sparse[at], is_wanted)

    def _more(self) -> object:
        return self._rates and self._rates.known

    def _take_more(self, more: Any) -> None:
        self._rates = None if more is None else Rates(more)

    def _settings(self) -> object:
        return self._model

    def _rows(self, situation: Situation) -> Sequence[object]:
        rows = _scoring.rows(situation)
        return self._rates.of(situation, rows) if self._rates else rows

    def _scores(self, model: Any, rows: Sequence[object]) -> list[float]:
        if self._is_a_classifier:
            return [odds.get(True, 0.0) for odds in map(model.predict_proba_one, rows)]
        return [score or 0.0 for score in map(model.predict_one, rows)]

    def _learns_from_sparse_features(self) -> bool:
        model, rows = copy.deepcopy(self._model), [{1: 1.0, 2: 1.0}, {3: 1.0, 4: 1.0}]
        for at in range(_LESSONS_TO_TRY):
            model.learn_one(dict(rows[at % 2]), bool(at % 2) if self._is_a_classifier else float(at % 2))
        unwanted, wanted = self._scores(model, rows)
        return wanted != unwanted
