"""Tests and guards programs that learn online, in simulated smart homes.

A learner is a class with `propose` and `learn`:

    class Favourites:
        def __init__(self):
            self.liking = collections.Counter()

        def propose(self, situation, seed):
            return situation.assemble(sorted(situation.candidates, key=lambda link: -self.liking[link]))

        def learn(self, lesson, seed):
            self.liking.update(lesson.ideal or ())

    print(dollhouse.run(learner=Favourites, days=90))

`test`, `check`, `compare`, `falsify`, `drill` and `replay` take it too, and a `Guard` puts it in a product.
"""

import contextlib

from . import adapters
from ._errors import Error, InputError, LearnerError, SystemFailure, UsageError
from ._guard import Decision, Event, Guard, Snapshot
from ._jobs import check, compare, drill, falsify, init, replay, run, test
from ._native import Link, Situation, __version__
from ._results import Result, RunResult
from ._words import Learner, Lesson, Need, Proposal

__all__ = [
    "Decision",
    "Error",
    "Event",
    "Guard",
    "InputError",
    "Learner",
    "LearnerError",
    "Lesson",
    "Link",
    "Need",
    "Proposal",
    "Result",
    "RunResult",
    "Situation",
    "Snapshot",
    "SystemFailure",
    "UsageError",
    "__version__",
    "adapters",
    "check",
    "compare",
    "drill",
    "falsify",
    "init",
    "replay",
    "run",
    "test",
]

# `gymnasium.make("dollhouse:Home-v0")` imports this package, and then expects to find the name.
with contextlib.suppress(ImportError):
    import gymnasium

    gymnasium.register("Home-v0", entry_point="dollhouse.environment:HomeEnv")
