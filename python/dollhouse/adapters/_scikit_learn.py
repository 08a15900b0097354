"""A scikit-learn model as a learner."""

import copy
import io
from typing import Any

from .._errors import UsageError
from .._native import Link, Situation
from .._words import Lesson
from . import _scoring
from ._adapter import PickledAdapter


class ScikitLearn(PickledAdapter):
    """A scikit-learn classifier or regressor with `partial_fit`, which is asked of each option whether it is wanted.

        adapters.ScikitLearn(SGDClassifier(loss="log_loss", learning_rate="constant", eta0=0.1))

    It gets the sparse features of `River`, hashed into a sparse matrix with this many `columns`. `from_` takes a
    model that pickle or joblib saved too.
    """

    def __init__(self, model: Any, *, columns: int = 2**16) -> None:
        if isinstance(model, type) or not hasattr(model, "partial_fit") or not hasattr(model, "predict"):
            raise UsageError(f"{model!r:.80} is not a model with `partial_fit` and `predict`, such as SGDClassifier()")
        from sklearn.base import is_classifier

        self._model = copy.deepcopy(model)
        self._title = f"scikit-learn {type(model).__name__}"
        self._is_a_classifier = is_classifier(model)
        self._columns = columns
        self._encoding = f"columns={columns}"
        # Otherwise it would draw from NumPy's global generator, and no run would repeat.
        self._needs_seeds = getattr(model, "random_state", 0) is None

    def propose(self, situation: Situation, seed: int) -> list[Link]:
        rows = _scoring.rows(situation)
        is_taught = hasattr(self._model, "n_features_in_")
        return _scoring.assemble(situation, self._scores(rows) if rows and is_taught else [0.0] * len(rows), seed)

    def learn(self, lesson: Lesson, seed: int) -> None:
        rows, labels = _scoring.rows(lesson.situation), _scoring.labels(lesson)
        if not labels:
            return
        if self._needs_seeds:
            self._model.random_state = seed % 2**32
        matrix, wanted = self._matrix([rows[at] for at, _ in labels]), [int(it) for _, it in labels]
        is_the_first = self._is_a_classifier and not hasattr(self._model, "classes_")
        self._model.partial_fit(matrix, wanted, **({"classes": [0, 1]} if is_the_first else {}))

    def _unpickle(self, saved: bytes) -> object:
        import joblib

        return joblib.load(io.BytesIO(saved))

    def _settings(self) -> object:
        return self._columns, self._model.get_params() | ({"random_state": None} if self._needs_seeds else {})

    def _matrix(self, rows: list[dict[int, float]]) -> Any:
        import numpy
        from scipy.sparse import csr_matrix

        # Every row of one situation has as many features.
        columns = numpy.array([list(row) for row in rows]) % self._columns
        starts = numpy.arange(0, columns.size + 1, columns.shape[1])
        return csr_matrix((numpy.ones(columns.size), columns.ravel(), starts), (len(rows), self._columns))

    def _scores(self, rows: list[dict[int, float]]) -> list[float]:
        matrix = self._matrix(rows)
        if hasattr(self._model, "decision_function"):
            scores = self._model.decision_function(matrix)
        elif self._is_a_classifier:
            scores = self._model.predict_proba(matrix)[:, 1]
        else:
            scores = self._model.predict(matrix)
        return list(scores.tolist())
