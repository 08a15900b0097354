"""Learns as a classifier does: is this option wanted here? An option is a link, or leaving a service unbound.

`python/src/options.rs` has their order and their features.
"""

import functools

from .. import _native
from .._words import Lesson

assemble = _native.assemble_by_scores
# A lesson nearly always comes just after its proposal, and a snapshot on trial is asked the same.
rows = functools.lru_cache(maxsize=4)(_native.rows)


def labels(lesson: Lesson) -> list[tuple[int, bool]]:
    """The options that a lesson says something of, by their places, and whether each was wanted."""
    if lesson.ideal is not None:
        return list(enumerate(_native.taken(lesson.situation, lesson.ideal)))
    if lesson.feedback == "reject":
        # It does not say which part was wrong, so it counts against all that was served.
        served = _native.taken(lesson.situation, lesson.proposal)
        return [(at, False) for at, was_served in enumerate(served) if was_served]
    return []
