"""Python values as JSON, which is how anything with structure reaches the engine."""

import json
import math
from collections.abc import Iterable, Mapping
from datetime import datetime

from ._errors import UsageError
from ._native import Link


def dumps(value: object) -> str:
    """Also takes links, times, sets and NumPy's values. A number that is not finite becomes null."""
    return json.dumps(_plain(value))


def _plain(value: object) -> object:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Link):
        return {"from": value.requirer, "to": value.provider, "service": value.service}
    if isinstance(value, datetime):
        # One with no zone is in the machine's, as `datetime.now()` is.
        return (value if value.tzinfo else value.astimezone()).isoformat()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [_plain(item) for item in value]
    raise UsageError(f"{value!r:.80} is not text, a number, a list or a dict")
