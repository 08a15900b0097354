"""Applies changed settings to an unpickled learner, which still holds those that it was saved with."""

import collections
import copy
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import cloudpickle

from ._errors import UsageError

AttributePath = tuple[str, ...]
_MAX_DEPTH = 6
_MAX_ITEM_COUNT = 10_000
_MISSING = object()


def get_attributes(owner: object) -> dict[str, Any]:
    slots = [name for kind in type(owner).__mro__ for name in getattr(kind, "__slots__", ())]
    return {name: getattr(owner, name) for name in slots if hasattr(owner, name)} | getattr(owner, "__dict__", {})


def get_scalar_attributes(owner: object) -> dict[str, object]:
    """Those that may be settings: numbers, booleans, short text and None."""
    return {name: value for name, value in get_attributes(owner).items() if _is_short_scalar(value)}


def read_parameters(owner: object) -> dict[AttributePath, object]:
    """Copies each attribute that is named after a constructor parameter, in `owner` and in the objects it holds."""
    return {path: copy.deepcopy(value) for path, value in _walk_parameters(owner, ())}


def update_parameters(
    saved: object, old_values: dict[AttributePath, object], new_values: dict[AttributePath, object]
) -> None:
    """Sets each parameter whose initial value has changed, unless learning has changed it too."""
    for path, current in list(_walk_parameters(saved, ())):
        old_value, new_value = old_values.get(path, _MISSING), new_values.get(path, _MISSING)
        if new_value is _MISSING or new_value == current or old_value != current:
            continue
        if path[-1] == "__class__":
            raise _create_refusal(saved, path[:-1], f"is a {current}, not a {new_value}")
        owner = saved
        for name in path[:-1]:
            owner = _get_children(owner)[name]
        object.__setattr__(owner, path[-1], new_value)


def apply_settings(saved: object, fresh: object, changed_names: list[str], make_old: Callable[[], object]) -> None:
    """Gives `saved` all that differs between a learner made with the old settings and the `fresh` one.

    This is a three-way merge. It raises `UsageError` if learning has changed something that a setting also changes.
    """
    named = {name: value for name, value in get_attributes(fresh).items() if name.removeprefix("_") in changed_names}
    unnamed = sorted(set(changed_names) - {name.removeprefix("_") for name in named})
    for name, value in named.items():
        object.__setattr__(saved, name, value)
    try:
        # What differs between two of these is random, and owes nothing to a setting.
        base, twin = make_old(), make_old()
    except Exception as error:
        if unnamed:
            raise _create_refusal(saved, (unnamed[0],), f"cannot be traced to an attribute ({error})") from error
        return
    merge = _Merge(saved, set(named))
    merge.merge_children((), saved, base, twin, fresh)
    if unnamed and merge.has_random_value and not merge.has_applied_value:
        raise _create_refusal(saved, (unnamed[0],), "affects only values that are drawn at random")


class _Merge:
    def __init__(self, root: object, skipped_names: set[str]) -> None:
        self.root = root
        self.skipped_paths = {(name,) for name in skipped_names}
        self.visited_ids = {id(root)}
        self.has_random_value = False
        self.has_applied_value = False

    def merge_children(self, path: AttributePath, saved: Any, base: Any, twin: Any, fresh: Any) -> None:
        if isinstance(saved, collections.defaultdict) and not _is_equal(base.default_factory, fresh.default_factory):
            saved.default_factory, self.has_applied_value = fresh.default_factory, True
        versions = [_get_children(owner) for owner in (saved, base, twin)]
        for name, new_value in _get_children(fresh).items():
            values = [children.get(name, _MISSING) for children in versions]
            child_path = (*path, str(name))
            if child_path not in self.skipped_paths and self._should_replace(child_path, *values, new_value):
                (saved.__setitem__ if isinstance(saved, dict) else object.__setattr__.__get__(saved))(name, new_value)
                self.has_applied_value = True

    def _should_replace(self, path: AttributePath, *values: Any) -> bool:
        saved, base, twin, fresh = values
        if id(saved) in self.visited_ids or inspect.ismethod(fresh) or _is_equal(base, fresh):
            return False
        is_random = not _is_equal(base, twin)
        if _has_children(fresh) and all(type(value) is type(fresh) for value in values):
            self.visited_ids.add(id(saved))
            self.merge_children(path, *values)
            return False
        if not is_random and _is_equal(saved, base):
            return True
        if is_random and _get_shape(base) == _get_shape(fresh):
            self.has_random_value = True
            return False
        raise _create_refusal(self.root, path, "depends on a changed setting, and also holds what it has learned")


def _walk_parameters(owner: object, path: AttributePath) -> Iterator[tuple[AttributePath, object]]:
    names = _list_parameter_names(type(owner))
    for name, value in _get_children(owner).items():
        is_parameter = isinstance(name, str) and name.removeprefix("_") in names
        if is_parameter and _is_data(value):
            yield (*path, name), value
        elif isinstance(name, str) and len(path) < _MAX_DEPTH and _is_configurable(value):
            if is_parameter:
                yield (*path, name, "__class__"), type(value).__qualname__
            yield from _walk_parameters(value, (*path, name))


def _list_parameter_names(kind: type) -> set[str]:
    code = getattr(getattr(kind, "__init__", None), "__code__", None)
    return set(code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]) if code else set()


def _is_configurable(value: object) -> bool:
    """Whether it is an object with parameters, or a short dict of those, as the steps of a pipeline are."""
    if isinstance(value, dict):
        return 0 < len(value) <= 16 and all(_list_parameter_names(type(item)) for item in value.values())
    return _has_children(value) and bool(_list_parameter_names(type(value)))


def _is_data(value: object) -> bool:
    if type(value) in (list, tuple, set, frozenset, dict):
        items: Any = value
        return len(items) <= _MAX_ITEM_COUNT and all(map(_is_data, items.items() if type(items) is dict else items))
    return isinstance(value, str | int | float | None)


def _is_short_scalar(value: object) -> bool:
    if isinstance(value, str):
        return len(value) < 80
    return value.bit_length() < 256 if isinstance(value, int) else isinstance(value, float | None)


def _has_children(value: object) -> bool:
    is_opaque = inspect.isroutine(value) or inspect.ismodule(value) or isinstance(value, type)
    return isinstance(value, dict) or (not is_opaque and bool(get_attributes(value)))


def _get_children(owner: object) -> dict[Any, Any]:
    return owner if isinstance(owner, dict) else get_attributes(owner)


def _get_shape(value: Any) -> object:
    if isinstance(value, list | tuple):
        return [_get_shape(item) for item in value]
    return type(value), getattr(value, "shape", None)


def _is_equal(left: object, right: object) -> bool:
    if left is _MISSING or right is _MISSING or (_is_data(left) and _is_data(right)):
        return left is right or (type(left) is type(right) and left == right)
    return bool(cloudpickle.dumps(left) == cloudpickle.dumps(right))


def _create_refusal(learner: object, path: AttributePath, reason: str) -> UsageError:
    return UsageError(
        f"the saved `{type(learner).__name__}` cannot take its new settings: `{'.'.join(path)}` {reason}; "
        "restore the old settings, or give it `save` and `load`"
    )
