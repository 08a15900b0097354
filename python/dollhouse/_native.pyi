import os
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Literal, final

from ._host import Host
from ._words import FeedbackWord, Need

__all__ = [
    "Guard",
    "Home",
    "Link",
    "Log",
    "Situation",
    "__version__",
    "execute",
    "is_a_scenario",
    "main",
    "run_home",
]
__version__: str

_Path = str | os.PathLike[str]

@final
class Link:
    """One component's required service, bound to another's provided one. It prints as `dial -> lamp`."""

    def __new__(cls, requirer: str, service: str, provider: str) -> Link: ...
    @property
    def requirer(self) -> str: ...
    @property
    def service(self) -> str: ...
    @property
    def provider(self) -> str: ...
    def __hash__(self) -> int: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __lt__(self, other: Link, /) -> bool: ...
    def __le__(self, other: Link, /) -> bool: ...
    def __gt__(self, other: Link, /) -> bool: ...
    def __ge__(self, other: Link, /) -> bool: ...

@final
class Situation:
    """All that a learner is told when it is asked to propose. Make one yourself to try a learner by hand."""

    def __new__(
        cls,
        *,
        components: Mapping[str, Mapping[str, Any]],
        present: Iterable[str] | None = None,
        candidates: Iterable[Link | Mapping[str, str]] | None = None,
        time: datetime | str | None = None,
        home: str | int | None = None,
        user: str | None = None,
        context: Mapping[str, str | float | bool | None] | None = None,
    ) -> Situation: ...
    @property
    def time(self) -> datetime | None:
        """With the offset that the home's clocks showed."""
    @property
    def home(self) -> str | int: ...
    @property
    def user(self) -> str | None: ...
    @property
    def context(self) -> dict[str, str | float | bool | None]:
        """What the sensors say. None is a sensor that gave nothing."""
    @property
    def present(self) -> list[str]:
        """The names of the components within reach."""
    @property
    def components(self) -> dict[str, dict[str, Any]]:
        """What each of them `provides` and `requires`, with any `kind`, `capacity` and `replaces`."""
    @property
    def candidates(self) -> list[Link]:
        """Every link that fits. Some exclude each other."""
    @property
    def needs(self) -> list[Need]:
        """The same links, by the required service that they would meet."""
    def assemble(self, links: Iterable[Link | str]) -> list[Link]:
        """Takes each link in turn if it fits and both ends have room, so give the best first."""
    def link(self, text: str) -> Link:
        """The link that is written as `dial -> lamp`."""
    def __hash__(self) -> int: ...
    def __eq__(self, other: object, /) -> bool: ...

@final
class Log:
    def write(self, text: bytes) -> None: ...

@final
class Home:
    def __new__(cls, world: _Path | None, seed: int, days: int | None) -> Home: ...
    def next_situation(self) -> Situation | None: ...
    def serve(self, links: list[Link]) -> tuple[list[Link], float]: ...
    def take_answers(self) -> list[tuple[FeedbackWord, float | None]]: ...

@final
class Guard:
    def __new__(
        cls,
        host: Host,
        learner: str,
        settings: list[str],
        state: _Path | None,
        memory: str,
        trace: _Path | None,
        listen: str | None,
        seed: int,
        false_alarms: float,
    ) -> Guard: ...
    def declare(self, declared: str, home: str | None) -> None: ...
    def propose(
        self, request: str, home: str
    ) -> tuple[str, list[Link], Literal["learner", "snapshot", "rules", "nobody"], float | None, str | None]: ...
    def feedback(self, id: str, answer: str) -> bool: ...
    def events(self) -> list[tuple[Any, ...]]: ...
    def snapshots(self, home: str) -> list[tuple[int, datetime | None, float | None, bool, list[str]]]: ...
    def roll_back(self, home: str, version: int) -> None: ...
    def pin(self, home: str, version: int) -> None: ...
    def unpin(self, home: str) -> None: ...
    def pause(self, home: str) -> None: ...
    def resume(self, home: str) -> None: ...
    def forget(self, home: str) -> bool: ...
    def flush(self) -> None: ...
    def address(self) -> str | None: ...
    def close(self) -> None: ...

def execute(arguments: list[str], host: Host) -> tuple[str, str, str | None, BaseException | None]: ...
def main(arguments: list[str], host: Host) -> int: ...
def run_home(home: bytes, host: Host) -> bytes: ...
def is_a_scenario(path: _Path) -> bool: ...
