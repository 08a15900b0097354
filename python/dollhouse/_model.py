"""One started learner, with the methods that a user may leave out."""

from collections.abc import Callable
from typing import Any

from . import _json, _pickling
from ._errors import UsageError
from ._settings import get_attributes, get_scalar_attributes, read_parameters


class Model:
    """The engine calls `learner.propose` and `learner.learn` itself, and comes here for all else."""

    def __init__(
        self, learner: Any, settings: dict[str, Any], seed: int | None, make: Callable[[dict[str, Any]], object]
    ) -> None:
        """`make` gives another untaught learner, with other settings."""
        self.learner = learner
        self._make = make
        if not hasattr(learner, "save"):
            scalars, names = get_scalar_attributes(learner), list(get_attributes(learner))
            self._beginning = _pickling.Beginning(settings, scalars, names, seed, read_parameters(learner))
        self.learns_from_rewards = bool(getattr(learner, "learns_from_rewards", False))

    def save(self) -> bytes:
        if not hasattr(self.learner, "save"):
            return _pickling.save(self.learner, self._beginning)
        saved = self.learner.save()
        if isinstance(saved, str):
            return saved.encode()
        if isinstance(saved, bytes | bytearray | memoryview):
            return bytes(saved)
        raise UsageError(f"`save` must give bytes or text, and it gave {type(saved).__name__}")

    def load(self, saved: bytes) -> None:
        if not hasattr(self.learner, "load"):
            self.learner = _pickling.load(saved, self.learner, self._beginning, self._make)
            return
        # A model file does not say whether it is text, so it is given back in the form that `save` gives.
        is_text = isinstance(self.learner.save(), str)
        loaded = self.learner.load(saved.decode() if is_text else saved)
        if loaded is not self.learner and hasattr(loaded, "propose"):
            raise UsageError("`load` gave a new learner; it must change the one that it is called on")

    def explain(self, situation: object, seed: int) -> str:
        return _json.dumps(self.learner.explain(situation, seed) if hasattr(self.learner, "explain") else [])
