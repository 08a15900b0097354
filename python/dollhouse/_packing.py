"""Sends a job's learners to a worker, with the classes that a script or a notebook defined for them."""

from __future__ import annotations

import io
import pickle
import sys
import types
from typing import Any

import cloudpickle

from ._errors import UsageError
from ._pickling import is_found_by_name
from ._recipes import Recipes

_unpacked_names: set[str] = set()


class PackedRecipes:
    """Carries classes from a script or a notebook through executors that use plain pickle."""

    def __init__(self, recipes: Recipes) -> None:
        self.recipes = recipes
        self._packed = b""

    def pack(self) -> None:
        try:
            self._packed = self._packed or _pack(self.recipes)
        except Exception as error:
            raise UsageError(
                f"the learner cannot be sent to a worker ({error}); with threads=1 it stays here"
            ) from None

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (self._packed,)


def _received(packed: bytes) -> PackedRecipes:
    received = PackedRecipes(_unpack(packed))
    received._packed = packed
    return received


def _pack(recipe: object) -> bytes:
    """With the classes and functions of a script or a notebook that it needs, and after it those again by name."""
    defined: dict[str, object] = {}

    class Packer(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: object) -> Any:
            if isinstance(value, type | types.FunctionType) and value.__module__ == "__main__":
                defined.update({value.__qualname__: value} if is_found_by_name(value) else {})
            return super().reducer_override(value)

    packer = Packer(file := io.BytesIO())
    packer.dump(recipe)
    packer.dump(dict(defined))
    return file.getvalue()


def _unpack(packed: bytes) -> Any:
    """Gives those classes their names here too, so that a worker's models are the same as ours."""
    unpickler, script = pickle.Unpickler(io.BytesIO(packed)), sys.modules["__main__"]
    recipe = unpickler.load()
    for name, value in unpickler.load().items():
        if name in _unpacked_names or not hasattr(script, name):
            _unpacked_names.add(name)
            setattr(script, name, value)
    return recipe
