"""Names a user's learner, finds one by its name, and makes as many of it as a job needs."""

import copy
import functools
import importlib
import inspect
import sys
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ._errors import UsageError
from ._model import Model
from ._settings import get_scalar_attributes
from ._words import Learner
from .adapters._adapter import Adapter

AnyLearner = str | Callable[..., Learner] | Learner
"""A class, a function that makes a learner, a learner to copy, or anything that `--learner` takes."""


class Recipes:
    """The Python learners of one job or guard, by the names that the engine knows them by."""

    def __init__(self) -> None:
        self.given: dict[str, Any] = {}
        self._last_made: object = None

    def __getstate__(self) -> dict[str, object]:
        return {"given": self.given, "_last_made": None}

    def add(self, learner: AnyLearner, *, names_settings: bool = True) -> str:
        """Returns what to give to `--learner` for it. A guard's state outlives a change of settings, so has none."""
        if isinstance(learner, str):
            return learner
        _check(learner)
        name = first = _name_of(learner, names_settings)
        number = 1
        while self.given.setdefault(name, learner) is not learner:
            number += 1
            name = f"{first}#{number}"
        return name

    def make(self, name: str, settings: dict[str, Any], seed: int) -> Model:
        recipe = self.given[name] if name in self.given else _find(name)
        if not _is_a_maker(recipe):
            if settings:
                raise UsageError("it has been made already, so it takes no settings; give a class or a function")
            return Model(copy.deepcopy(recipe), settings, None, lambda _: copy.deepcopy(recipe))
        seed_argument = {"seed": seed} if _wants_a_seed(recipe) else {}

        def construct(settings: dict[str, Any]) -> Any:
            # A learner may change a list that it is given, and `settings` must stay as it was.
            return recipe(**seed_argument | copy.deepcopy(settings))

        learner = construct(settings)
        if learner is None or isinstance(learner, type):
            raise UsageError(f"it must make a learner, and it gave {learner!r}")
        _check_methods(learner)
        if learner is self._last_made:
            raise UsageError("it gave the same object twice; each home and each snapshot needs a learner of its own")
        self._last_made = learner
        return Model(learner, settings, (seed_argument | settings).get("seed"), construct)


def _is_a_maker(recipe: object) -> bool:
    return isinstance(recipe, type) or not hasattr(recipe, "propose")


def _wants_a_seed(recipe: Callable[..., object]) -> bool:
    try:
        seed = inspect.signature(recipe).parameters.get("seed")
    except ValueError:
        # It has the constructor of a built-in type, such as dict.
        return False
    return seed is not None and seed.default is seed.empty


def _check(recipe: object) -> None:
    is_a_function = callable(recipe) and not isinstance(recipe, type)
    if not is_a_function:
        _check_methods(recipe)


def _check_methods(learner: object) -> None:
    name = getattr(learner, "__name__", type(learner).__name__)
    for method in ("propose", "learn"):
        if not callable(getattr(learner, method, None)):
            raise UsageError(
                f"`{name}` has no `{method}`, so it is no learner; "
                "for a model from River, scikit-learn, Vowpal Wabbit or MABWiser, use dollhouse.adapters"
            )
    if hasattr(learner, "save") != hasattr(learner, "load"):
        raise UsageError(f"`{name}` has only one of `save` and `load`; give it both, or neither to have it pickled")


def _name_of(recipe: Any, names_settings: bool) -> str:
    """One that finds it again, if there is such a name. Any other has angle brackets.

    Settings in a name tell learners apart in a comparison, and keep a run from being resumed with other ones.
    """
    if isinstance(recipe, functools.partial) or not _is_a_maker(recipe):
        title, settings = _described(recipe)
        return f"py:<{' '.join([title, *settings] if names_settings else [title])}>"
    if not hasattr(recipe, "__qualname__"):
        return f"py:<{type(recipe).__name__}>"
    return f"py:{_importable(recipe.__module__)}:{recipe.__qualname__}"


def _described(recipe: Any) -> tuple[str, list[str]]:
    if isinstance(recipe, Adapter):
        return recipe._title, [recipe._fingerprint()]
    is_partial = isinstance(recipe, functools.partial)
    holder = types.SimpleNamespace(**recipe.keywords) if is_partial else recipe
    settings = [
        f"{name}={value!r}" for name, value in get_scalar_attributes(holder).items() if not name.startswith("_")
    ]
    if is_partial:
        settings[:0] = [repr(it) for it in recipe.args if isinstance(it, int | float | str | None)]
    return getattr(recipe.func, "__name__", "function") if is_partial else type(recipe).__name__, settings[:8]


def _importable(module: str) -> str:
    """A script is called by its file's name, so that a learner has one name whether that is run or imported."""
    script = sys.modules.get(module) if module == "__main__" else None
    if spec := getattr(script, "__spec__", None):
        return module if spec.name == "ipykernel_launcher" else str(spec.name)
    return Path(getattr(script, "__file__", module)).stem if script else module


def _find(name: str) -> Any:
    module, _, path = name.removeprefix("py:").partition(":")
    if "<" in name or "#" in name or module == "__main__":
        raise UsageError("it was made in a program and cannot be imported; from Python, give it as `learner`")
    if not module or not path or module.endswith(".py") or "/" in module:
        raise UsageError("write it as py:module:Class, as in py:my_learner:Favourites for my_learner.py")
    # As with `python -m`, a module may be in the current folder.
    if "" not in sys.path:
        sys.path.append("")
    try:
        found = importlib.import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        raise UsageError(f"there is no module `{module}`, in this folder or installed") from None
    try:
        recipe = functools.reduce(getattr, path.split("."), found)
    except AttributeError:
        raise UsageError(f"module `{module}` has no `{path}`") from None
    _check(recipe)
    return recipe
