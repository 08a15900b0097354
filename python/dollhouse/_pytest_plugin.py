"""Lets pytest collect scenario files as tests, once it has been told which learner to test.

pytest scenarios --dollhouse-learner py:my_learner:Favourites
"""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from . import _native
from ._errors import Error
from ._host import Host


def pytest_addoption(parser: pytest.Parser) -> None:
    learner = "collect scenario files, and test this learner on them, as in py:my_learner:Favourites"
    parser.getgroup("dollhouse").addoption("--dollhouse-learner", metavar="LEARNER", help=learner)
    parser.addini("dollhouse_learner", learner)
    parser.addini("dollhouse_scenarios", "the folders of scenarios (default: any called `scenarios`)", type="paths")
    parser.addini("dollhouse_flags", "more flags for `dollhouse test`, as in --repeat 20 --set rate=0.5")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> ScenarioFile | None:
    if not _learner(parent.config) or file_path.suffix.lower() not in (".json", ".jsonc"):
        return None
    if folders := parent.config.getini("dollhouse_scenarios"):
        is_among_scenarios = any(file_path.is_relative_to(folder) for folder in folders)
    else:
        is_among_scenarios = any(node.name == "scenarios" for node in parent.listchain())
    is_wanted = is_among_scenarios or parent.session.isinitpath(file_path)
    if is_wanted and _native.is_a_scenario(file_path):
        return ScenarioFile.from_parent(parent, path=file_path)
    return None


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator[Scenario]:
        yield Scenario.from_parent(self, name=self.path.stem)


class Scenario(pytest.Item):
    def runtest(self) -> None:
        flags = shlex.split(self.config.getini("dollhouse_flags"))
        here = Path.cwd()
        path = self.path.relative_to(here) if self.path.is_relative_to(here) else self.path
        arguments = ["test", f"--learner={_learner(self.config)}", *flags, "--", str(path)]
        with Host(progress=False) as host:
            text, summary, _, error = _native.execute(arguments, host)
        if error:
            raise error
        # No evidence is never a pass, and a skip would let a gate through.
        if json.loads(summary)["verdict"] != "pass":
            raise Error(text)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return str(excinfo.value) if isinstance(excinfo.value, Error) else super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"scenario {self.name}"


def _learner(config: pytest.Config) -> str:
    return str(config.getoption("dollhouse_learner") or config.getini("dollhouse_learner"))
