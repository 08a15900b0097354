"""The commands, as functions. Each runs the command's own code, so it gives what that gives."""

from __future__ import annotations

import json
import os
import pathlib
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any, TypeVar

from . import _flags, _native
from ._errors import LearnerError, UsageError
from ._flags import Path
from ._host import Host
from ._recipes import AnyLearner, Recipes
from ._results import Result, RunResult
from ._tables import Tables

if TYPE_CHECKING:
    from typing_extensions import Unpack

R = TypeVar("R", bound=Result)


def run(
    world: Path | None = None,
    learner: AnyLearner | None = None,
    *,
    executor: Executor | None = None,
    progress: bool | None = None,
    **flags: Unpack[_flags.RunFlags],
) -> RunResult:
    """Simulates a home or a fleet, under the monitors and the guard.

        dollhouse.run("worlds/family.json", learner=Favourites, days=90, seed=7, set={"rate": 0.5})

    Args:
        world: A world, or a scenario with a timeline. With none, it is a year in the family house, with a fault.
        learner: A class, a function that makes a learner, a learner to copy, or anything that `--learner` takes.
        executor: Where to run a fleet's homes, such as a Dask cluster. Otherwise there is a worker for each core.
        progress: Whether to show a bar. It is usually shown in a terminal or a notebook.
        flags: Those of `dollhouse run`, with `_` for `-`. `--for` is `for_`, and `--from` is `from_`.

    Raises:
        LearnerError: If the learner failed, even though the guard carried on. The error has the `result`.
        KeyboardInterrupt: Once the run has stopped at a clean point. With `out`, `resume` goes on from there.
    """
    return _with_tables("run", world, learner, dict(flags), executor, progress)


def replay(
    file: Path,
    learner: AnyLearner | None = None,
    *,
    progress: bool | None = None,
    **flags: Unpack[_flags.ReplayFlags],
) -> RunResult:
    """Runs a real home's log or a trace through a learner, the monitors and the guard. See `run` for the arguments."""
    return _with_tables("replay", file, learner, dict(flags), None, progress)


def test(
    *paths: Path | Sequence[Path],
    learner: AnyLearner | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
    **flags: Unpack[_flags.TestFlags],
) -> Result:
    """Runs scenarios, or folders of them, to verdicts. One that fails raises nothing: see `Result.assert_passed`."""
    return _execute(Result, "test", paths, learner, flags, executor, progress)


# Or pytest would take it for a test in any module that imports it.
test.__test__ = False  # type: ignore[attr-defined]


def check(
    *paths: Path | Sequence[Path], learner: AnyLearner | None = None, **flags: Unpack[_flags.CheckFlags]
) -> Result:
    """Holds a learner to the laws, in the world at `paths` if there is one. With no learner, finds faults in files."""
    return _execute(Result, "check", paths, learner, flags, None, None)


def compare(
    source: Path,
    learner: AnyLearner | Sequence[AnyLearner] | None = None,
    *,
    executor: Executor | None = None,
    progress: bool | None = None,
    **flags: Unpack[_flags.CompareFlags],
) -> Result:
    """Runs learners on the same world, trace, log or scenarios, and pairs their scores. The first is the baseline.

    dollhouse.compare("worlds/family.json", learner=["frequent", Favourites], days=60)
    """
    return _execute(Result, "compare", [source], learner, flags, executor, progress)


def falsify(
    property: Path | None = None,
    learner: AnyLearner | None = None,
    *,
    progress: bool | None = None,
    **flags: Unpack[_flags.FalsifyFlags],
) -> Result:
    """Searches for a scenario that breaks a property, or any of them, and shrinks it."""
    return _execute(Result, "falsify", [property], learner, flags, None, progress)


def drill(
    world: Path | None = None,
    learner: AnyLearner | Sequence[AnyLearner] | None = None,
    *,
    progress: bool | None = None,
    **flags: Unpack[_flags.DrillFlags],
) -> Result:
    """Plants each kind of trouble, and grades the monitors and the guard with this learner."""
    return _execute(Result, "drill", [world], learner, flags, None, progress)


def init(folder: Path = ".") -> Result:
    """Writes starter worlds, scenarios, learners and dashboards. A file that is there already is left as it is."""
    return _execute(Result, "init", [folder], None, {}, None, False)


def _with_tables(
    command: str,
    file: Path | None,
    learner: AnyLearner | None,
    flags: dict[str, Any],
    executor: Executor | None,
    progress: bool | None,
) -> RunResult:
    tables = Tables.for_a_job(flags, is_a_stream=file == "-")
    flags["tables"] = tables.folder
    return _execute(RunResult, command, [file], learner, flags, executor, progress, tables=tables)


def _execute(
    kind: type[R],
    command: str,
    paths: Iterable[Path | Sequence[Path] | None],
    learner: AnyLearner | Sequence[AnyLearner] | None,
    flags: Mapping[str, object],
    executor: Executor | None,
    progress: bool | None,
    **more: object,
) -> R:
    recipes = Recipes()
    learners = [recipes.add(it) for it in _listed(learner)]
    files = [_file(path) for it in paths for path in _listed(it)]
    arguments = [command, *_flags.arguments({"learner": learners, **flags}), "--", *files]
    folder = pathlib.Path.cwd()
    with Host(recipes, executor, progress) as host:
        text, summary, page, error = _native.execute(arguments, host)
    # A run that is resumed goes back to the folder that its learner was found in.
    if flags.get("resume") or flags.get("again"):
        os.chdir(folder)
    result = kind(json.loads(summary), text, page, **more)
    if error is None:
        return result
    if str(error).startswith("unexpected argument"):
        raise UsageError(f"{error}\nkeywords are the command's flags; a learner's settings go in set={{...}}")
    if text:
        error.result = result  # type: ignore[attr-defined]
    raise error from (host.first_failure if isinstance(error, LearnerError) else None)


def _file(path: Any) -> str:
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"{path!r:.80} is not a file; give a learner as learner=...")
    return str(os.fspath(path))


def _listed(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]
