"""Saves a learner that has no `save` of its own.

The model is a pickle of `(1, class name, Beginning's fields, learner)`. The learner's own class is not in it: that is
whichever class the job was given, wherever it was defined. A plain pickle of a learner loads too.
"""

import functools
import io
import pickle
import sys
import types
from collections.abc import Callable
from typing import Any, NamedTuple

import cloudpickle

from ._errors import UsageError
from ._settings import AttributePath, apply_settings, get_attributes, get_scalar_attributes, update_parameters

VERSION = 1


class Beginning(NamedTuple):
    """What a learner was made with. A pickle holds all that along with the model, and would undo a change of it."""

    settings: dict[str, Any]
    attributes: dict[str, object]
    names: list[str]
    """Of all its attributes, plain or not."""
    seed: int | None
    """If it asked for one."""
    parameters: dict[AttributePath, object] | None = None
    """The attributes that are named after constructor parameters. Dollhouse 0.2.0 saved none."""


def own_class() -> type:
    """Stands in a pickle for the learner's class. Stored models name it, so it must stay in this module."""
    raise UsageError("this model can be loaded only by Dollhouse, given its class")


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Takes lambdas and local classes too, as in `defaultdict(lambda: 0.5)`."""

    def __init__(self, file: io.BytesIO, own: type) -> None:
        super().__init__(file, protocol=5)
        self.own = own

    def reducer_override(self, value: object) -> Any:
        if value is self.own:
            return own_class, ()
        # cloudpickle would copy a script's code into each snapshot, and loading one would put the old code back.
        if isinstance(value, type | types.FunctionType) and is_found_by_name(value):
            return NotImplemented
        return super().reducer_override(value)


class _Unpickler(pickle.Unpickler):
    def __init__(self, saved: bytes, own: type) -> None:
        super().__init__(io.BytesIO(saved))
        self.own = own

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == (__name__, own_class.__name__):
            return lambda: self.own
        if module != "__main__":
            return super().find_class(module, name)
        # A script may have saved what is now loaded with that script imported.
        return self.own if name == self.own.__qualname__ else super().find_class(self.own.__module__, name)


def save(learner: object, beginning: Beginning) -> bytes:
    file = io.BytesIO()
    try:
        _Pickler(file, type(learner)).dump((VERSION, type(learner).__name__, tuple(beginning), learner))
    except (TypeError, pickle.PicklingError) as error:
        raise UsageError(f"it cannot be pickled ({error}); give it `save` and `load`") from None
    return file.getvalue()


def load(saved: bytes, fresh: object, beginning: Beginning, make: Callable[[dict[str, Any]], object]) -> Any:
    """The learner in `saved`, with whatever differs in how a `fresh` one is made. `make` takes other settings."""
    own = type(fresh)
    try:
        loaded = _Unpickler(saved, own).load()
    except (pickle.UnpicklingError, EOFError) as error:
        raise UsageError(f"the model is not a pickle ({error}), and `{own.__name__}` has no `load`") from None
    if isinstance(loaded, own):
        loaded = (VERSION, own.__name__, ({}, {}, [], None), loaded)
    match loaded:
        case (1, own.__name__, fields, learner):
            then = Beginning(*fields)
            # Its class has gained these since it was saved, and the new code will look for them.
            for name in set(beginning.names) - set(then.names) - set(get_attributes(learner)):
                object.__setattr__(learner, name, getattr(fresh, name))
            old, new = then.settings, beginning.settings
            if changed_names := [key for key in old | new if key not in old or key not in new or old[key] != new[key]]:
                apply_settings(learner, fresh, changed_names, lambda: make(old))
            _update_constants(learner, then, beginning)
            return learner
        case (1, str(other), _, _):
            raise UsageError(f"the model is one of `{other}`, not of `{own.__name__}`")
        case (int(version), str(), *_) if version > VERSION:
            raise UsageError(f"the model is of version {version}, which needs a later Dollhouse")
        case _:
            raise UsageError(f"the model is a pickled {type(loaded).__name__}, not a `{own.__name__}`")


def _update_constants(saved: object, then: Beginning, now: Beginning) -> None:
    """Applies what has changed with no setting to show it: a default, a constant, or an argument of a made learner."""
    # With another seed, what differs may come of that, and the model may depend on it.
    if then.seed != now.seed:
        return
    update_parameters(saved, then.parameters or {}, now.parameters or {})
    current = get_scalar_attributes(saved)
    for name, value in now.attributes.items():
        # One that has changed since the beginning is something that it learns.
        if name in then.attributes and name in current and current[name] == then.attributes[name]:
            object.__setattr__(saved, name, value)


def is_found_by_name(value: type | types.FunctionType) -> bool:
    found: object = sys.modules.get(value.__module__)
    return (
        functools.reduce(lambda owner, name: getattr(owner, name, None), value.__qualname__.split("."), found) is value
    )
