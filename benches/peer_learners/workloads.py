"""Measures a peer on a trace, in this process, or in a simulated home, as an `exec:` learner. Results can be kept."""

import hashlib
import json
import shlex
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from common import ROOT, Json, dollhouse

from peer_learners.cycles import Cycle, read_cycles
from peer_learners.features import History
from peer_learners.model import Peer, Question

ALONE = ["--guard", "off", "--threads", 1]


@dataclass
class Kept:
    """Errors by peer, settings and workload, in a file each. Empty the folder after changing a peer's code."""

    folder: Path

    def error(self, peer: Peer, settings: Json, workload: str, measure: Callable[[], float]) -> float:
        key = {"peer": peer.name, "settings": {k: v for k, v in settings.items() if v}, "workload": workload}
        path = self.folder / f"{digest(json.dumps(key, sort_keys=True).encode())}.json"
        if not path.exists():
            # Whole or not at all, should the run be stopped.
            draft = path.with_suffix(".draft")
            draft.write_text(json.dumps(key | {"error": measure()}))
            draft.rename(path)
        return float(json.loads(path.read_text())["error"])


@dataclass
class Trace:
    """Its name stands for its cycles, whichever program recorded them."""

    name: str
    path: Path
    kept: Kept
    # Whether a peer only hears if it was right, in place of the answer.
    is_thumbs: bool = False

    def error(self, peer: Peer, settings: Json) -> float:
        return self.kept.error(peer, settings, self.name, lambda: self.measure(peer, settings))

    def built_in_error(self, learner: str) -> float:
        return 1 - float(dollhouse("replay", self.path, *ALONE, "--learner", learner)["quality"]["jaccard"])

    def fields(self) -> list[str]:
        return sorted(next(read_cycles(self.path)).situation["context"])

    def measure(self, peer: Peer, settings: Json) -> float:
        if peer.shortcut:
            return peer.shortcut(self.corrected, settings)
        model, history, errors = peer.new_model(settings), History(), []
        for seed, (cycle, question) in enumerate(self.corrected):
            # With thumbs, the history holds only what this model got right.
            if self.is_thumbs:
                question = Question.of(cycle.situation, history)
            answer = model.propose(question, seed)
            errors.append(cycle.error(answer.links))
            is_right, ideal = errors[-1] == 0, cycle.ideal
            if self.is_thumbs:
                ideal = answer.links if is_right and not cycle.is_silent else None
                history.add(cycle.situation, ideal)
            if not cycle.is_silent:
                model.learn(question, answer, float(is_right), ideal)
        return statistics.fmean(errors)

    @cached_property
    def corrected(self) -> list[tuple[Cycle, Question]]:
        """Corrections give every peer the same history, so its features are worked out once."""
        history, lessons = History(), []
        for cycle in read_cycles(self.path):
            lessons.append((cycle, Question.of(cycle.situation, history)))
            history.add(cycle.situation, cycle.ideal)
        return lessons


@dataclass
class Home:
    world: Path
    days: int
    seed: int
    kept: Kept

    def error(self, peer: Peer, settings: Json) -> float:
        command = shlex.join([sys.executable, str(ROOT / "benches" / "serve_peer.py"), peer.name, json.dumps(settings)])
        return self.kept.error(peer, settings, self.name(), lambda: self.built_in_error(f"exec:{command}"))

    def built_in_error(self, learner: str) -> float:
        return 1 - float(self.run("--learner", learner)["quality"]["jaccard"])

    def recording(self, folder: Path, is_thumbs: bool = False) -> Trace:
        """For a search, which would otherwise spend much of its time on the pipe."""
        path = folder / f"{digest(self.name().encode())}.jsonl"
        self.run("--learner", "frequent", "--trace", path)
        return Trace(f"recording of {self.name()}", path, self.kept, is_thumbs)

    def run(self, *arguments: object) -> Json:
        return dollhouse("run", self.world, "--days", self.days, "--seed", self.seed, *ALONE, *arguments)

    def name(self) -> str:
        # The order of a world's keys is part of it, and its layout is not.
        world = json.dumps(json.loads(self.world.read_text()))
        return f"{self.world.name} {digest(world.encode())}, {self.days} days, seed {self.seed}"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
