"""The guard inside a product."""

from __future__ import annotations

import math
import os
import weakref
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypeVar

from . import _flags, _json, _native
from ._errors import UsageError
from ._flags import Path
from ._host import Host
from ._native import Link
from ._recipes import AnyLearner
from ._words import FeedbackWord

Home = str | int


@dataclass(frozen=True, slots=True, kw_only=True)
class Decision:
    """What to serve.

    Attributes:
        id: What its feedback names it by. It stays good across a restart.
        links: They can be built among the components present, and no limit forbids any.
        probability: The chance that they had of being served, if whoever chose them says.
        trouble: What is wrong, if the learner has failed or cannot use the stored model, or the state cannot be saved
            or read.
    """

    id: str
    links: list[Link]
    chosen_by: Literal["learner", "snapshot", "rules", "nobody"]
    probability: float | None
    trouble: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """An alert that has opened, changed or resolved, or something that the guard has done. It prints as one line.

    Attributes:
        name: The kind of alert, such as `quality-drop`, or the action, such as `rollback`.
        alert: An alert's number within its home, which its later events have too.
        snapshot: The version that an action served or restored.
    """

    home: Home | None
    time: datetime | None
    kind: Literal["alert-opened", "alert-updated", "alert-resolved", "acted"]
    name: str
    severity: Literal["info", "warning", "critical"]
    alert: int | None
    diagnosis: str | None
    snapshot: int | None
    detail: str
    _line: str = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self._line


@dataclass(frozen=True, slots=True, kw_only=True)
class Snapshot:
    """A saved model of one home."""

    version: int
    time: datetime | None
    quality: float | None
    is_pinned: bool
    history: list[str]


_Record = TypeVar("_Record", Decision, Event, Snapshot)


class Guard:
    """A learner for each of many homes, under the monitors, the limits and the guard that the drills test.

        with dollhouse.Guard(Favourites, state="guard-state") as guard:
            guard.declare(components={"dial": {"requires": ["Light"]}, "lamp": {"provides": ["Light"]}})
            decision = guard.propose(present=["dial", "lamp"], home="ash", user="ana", context={"room": "den"})
            guard.feedback(decision.id, ideal=["dial -> lamp"])

    Any thread may call it. The learners all live on one thread of the guard's own, so they need no locks, and must
    never call the guard. Their tracebacks go to the logger `dollhouse`.

    Args:
        learner: As for `run`.
        state: A folder to keep the homes in, and to go on from. Otherwise nothing is kept.
        set: The learner's settings.
        memory: Past this, as in "2GB", idle homes wait on disk.
        trace: A file to add each decision and answer to, for `replay` and `compare`.
        listen: Where to serve `/metrics` and the live view, as in "127.0.0.1:9464".
        seed: For the learners and the guard's coin.
        false_alarms: The budget of false warnings for each home-year.
    """

    def __init__(
        self,
        learner: AnyLearner = "default",
        *,
        state: Path | None = None,
        set: Mapping[str, Any] | None = None,
        memory: str | int = "500MB",
        trace: Path | None = None,
        listen: str | int | None = None,
        seed: int = 0,
        false_alarms: float = 1.0,
    ) -> None:
        host = Host(progress=False, is_a_product=True)
        settings = [it.removeprefix("--set=") for it in _flags.arguments({"set": set})]
        address = None if listen is None else str(listen)
        name = host.recipes.add(learner, names_settings=False)
        self._guard = _native.Guard(host, name, settings, state, str(memory), trace, address, seed, false_alarms)
        self._process = os.getpid()
        # This runs at exit too, while the learners can still be asked to save.
        self._close = weakref.finalize(self, _close, self._guard, self._process)

    def __enter__(self) -> Guard:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def declare(
        self,
        *,
        components: Mapping[str, Mapping[str, Any] | None] | None = None,
        users: Mapping[str, Mapping[str, str] | None] | None = None,
        limits: Iterable[Mapping[str, str]] | None = None,
        home: Home | None = None,
    ) -> None:
        """Declares what there is, for one home or else for all, as a line of a trace does.

        It returns once they are on disk. If any is invalid it raises `UsageError`, and none is applied.

        Args:
            components: By name, with `provides`, `requires` and perhaps `kind`, `capacity` and `replaces`.
                None takes one away.
            users: By name, with their groups, as in `{"kit": {"age": "child"}}`.
            limits: The links never to serve, as in `[{"who": "child", "to": "heater"}]`. They replace the earlier list
                of the same home, or the one for all. Both lists apply.
            home: The one home that these are for.
        """
        declared = {"components": components, "users": users, "limits": limits}
        self._ours().declare(_json.dumps(declared), None if home is None else _home(home))

    def propose(
        self,
        present: Iterable[str],
        *,
        home: Home = 0,
        user: str | None = None,
        context: Mapping[str, str | float | bool | None] | None = None,
        time: datetime | str | None = None,
    ) -> Decision:
        """Decides what to serve among the components `present`. A `time` should have the home's own offset.

        It raises only for a faulty request. If the learner or the disk fails, a snapshot or the fixed rules decide,
        within the limits, and the decision's `trouble` says why.
        """
        names = present if isinstance(present, str) else list(present)
        request = {"present": names, "user": user, "context": context or {}, "time": time}
        return _made(Decision, self._ours().propose(_json.dumps(request), _home(home)))

    def feedback(
        self,
        id: str,
        feedback: FeedbackWord | None = None,
        *,
        ideal: Iterable[Link | str] | None = None,
        reward: float | None = None,
        time: datetime | str | None = None,
    ) -> bool:
        """Gives a word, the `ideal` links or a `reward` from 0 to 1, at once or up to a day later.

        A decision that gets none was met with silence, and a second answer takes the first back. Returns False if
        nothing came of it: it was too late, or said nothing new.
        """
        if not isinstance(id, str):
            raise UsageError(f"give the decision's `id`, not a {type(id).__name__}")
        if feedback is None and ideal is None and reward is None:
            raise UsageError('this says nothing; give feedback="accept", ideal=[...] or reward=0.7')
        if reward != reward or reward in (math.inf, -math.inf):
            raise UsageError("the reward is not a number; give one from 0 to 1")
        answer = {"feedback": feedback, "ideal": ideal, "reward": _number(reward), "time": time}
        return self._ours().feedback(id, _json.dumps(answer))

    def events(self) -> list[Event]:
        """The alerts and actions since the last call, in all homes. Only the last 10,000 are kept."""
        return [_made(Event, fields) for fields in self._ours().events()]

    def snapshots(self, home: Home) -> list[Snapshot]:
        """A home's snapshots, the oldest first."""
        return [_made(Snapshot, fields) for fields in self._ours().snapshots(_home(home))]

    def roll_back(self, home: Home, version: int) -> None:
        """Puts a snapshot's model in service, to learn on from there. The model that it replaces becomes a snapshot."""
        self._ours().roll_back(_home(home), version)

    def pin(self, home: Home, version: int) -> None:
        """Lets a snapshot serve every request, while the live model learns on behind it."""
        self._ours().pin(_home(home), version)

    def unpin(self, home: Home) -> None:
        """Lets the live model serve again."""
        self._ours().unpin(_home(home))

    def pause(self, home: Home) -> None:
        """Stops a home's learning, as for a party."""
        self._ours().pause(_home(home))

    def resume(self, home: Home) -> None:
        """Lets it learn again."""
        self._ours().resume(_home(home))

    def forget(self, home: Home) -> bool:
        """Erases a home from memory, from the state and from the trace. Returns whether there was one."""
        return self._ours().forget(_home(home))

    def flush(self) -> None:
        """Waits until all that has happened so far is on disk. A crash otherwise loses the last second or two."""
        self._ours().flush()

    def backup(self, path: Path) -> None:
        """Copies the state to a new or empty directory, while calls go on. To restore it, give that as `state`."""
        self._ours().backup(path)

    @property
    def address(self) -> str | None:
        """Where `/metrics` and the live view are served. It has a port even if port 0 was asked for."""
        return self._ours().address()

    def close(self) -> None:
        """Saves the state and lets go of it. It raises if the state could not be saved."""
        self._close()

    def _ours(self) -> _native.Guard:
        if os.getpid() != self._process:
            raise UsageError("a guard does not survive a fork; open it in the process that calls it")
        return self._guard


def _made(kind: type[_Record], fields: Iterable[Any]) -> _Record:
    """The native module gives the fields in their order, which is no promise to anyone else."""
    return kind(**dict(zip(kind.__annotations__, fields, strict=True)))


def _number(reward: float | None) -> float | None:
    """A click is often logged as True."""
    return int(reward) if isinstance(reward, bool) else reward


def _home(home: object) -> str:
    if home is None:
        raise UsageError("`home` is None; give its name or its number")
    return str(home)


def _close(guard: _native.Guard, process: int) -> None:
    if os.getpid() == process:
        guard.close()
