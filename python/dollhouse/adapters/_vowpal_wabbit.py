"""A Vowpal Wabbit workspace as a learner."""

import math
import random
import shlex
import tempfile
import zlib
from pathlib import Path
from typing import Any

from .._errors import UsageError
from .._native import Link, Situation, crosses
from .._words import Lesson, Need, Proposal
from . import _choosing, _scoring
from ._adapter import Adapter

# One lucky try of something very unlikely must not outweigh all else.
_LEAST_CHANCE = 0.02
# Each copy must not read or write the files that the first did.
_FILE_OPTIONS = {"--initial_regressor", "--final_regressor", "--data", "--predictions", "--cache_file"}


class VowpalWabbit(Adapter):
    """A Vowpal Wabbit workspace, or the arguments for one.

        adapters.VowpalWabbit("--cb_explore_adf --epsilon 0.05")    # a bandit, which states its probabilities
        adapters.VowpalWabbit("--csoaa_ldf m")                      # learns from corrections

    The resident and the context are in namespace `c`, and the option is in `a`. Unless the arguments cross any
    namespaces, `-q ca` is added. The saved model is VW's own model file.
    """

    def __init__(self, workspace: Any) -> None:
        from vowpalwabbit import Workspace

        if isinstance(workspace, str):
            workspace = Workspace(arg_list=[*(it for it in shlex.split(workspace) if it != "--quiet"), "--quiet"])
        if not isinstance(workspace, Workspace):
            raise UsageError(f"{workspace!r:.80} is not a vowpalwabbit.Workspace, or the arguments for one")
        self._arguments = _arguments_of(workspace)
        self.learns_from_rewards = "--cb_explore_adf" in self._arguments
        is_a_classifier = "--csoaa_ldf" in self._arguments and "--cb_adf" not in self._arguments
        if not self.learns_from_rewards and not is_a_classifier:
            raise UsageError("the options change from cycle to cycle, so it needs --cb_explore_adf or --csoaa_ldf m")
        self._title = "Vowpal Wabbit " + ("--cb_explore_adf" if self.learns_from_rewards else "--csoaa_ldf")
        self._workspace = workspace
        self.load(self.save())

    def propose(self, situation: Situation, seed: int) -> list[Link] | Proposal:
        if self.learns_from_rewards:
            return self._explore(situation, random.Random(seed))
        shared = _shared(situation)
        scores = [score for need in situation.needs for score in self._scores(shared, need)]
        return _scoring.assemble(situation, scores, seed)

    def learn(self, lesson: Lesson, seed: int) -> None:
        if self.learns_from_rewards:
            self._learn_from_the_reward(lesson)
        elif labels := _scoring.labels(lesson):
            options = [(need, link) for need in lesson.situation.needs for link in (*need.links, None)]
            lines = (f"{at + 1}:{int(not is_wanted)} {_option(*options[at])}" for at, is_wanted in labels)
            self._workspace.learn([_shared(lesson.situation), *lines])

    def save(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self._workspace.save(Path(folder, "model"))
            return Path(folder, "model").read_bytes()

    def load(self, saved: bytes) -> None:
        from vowpalwabbit import Workspace

        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "model").write_bytes(saved)
            self._workspace = Workspace(arg_list=[*self._arguments, "-i", str(Path(folder, "model"))])

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_workspace": self.save()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.load(state["_workspace"])

    def _settings(self) -> object:
        return self._arguments

    def _scores(self, shared: str, need: Need) -> list[float]:
        lines = (f"{at} {_option(need, link)}" for at, link in enumerate((*need.links, None), start=1))
        examples = self._workspace.parse([shared, *lines])
        self._workspace.predict(examples)
        scores = [-example.get_partial_prediction() for example in examples[1:]]
        self._workspace.finish_example(examples)
        return scores

    def _explore(self, situation: Situation, dice: random.Random) -> Proposal:
        shared, chances = _shared(situation), []
        links: list[Link] = []
        for need, options in _choosing.choices(situation, links):
            odds = self._workspace.predict([shared, *(_option(need, link) for link in options)])
            at = dice.choices(range(len(options)), odds)[0]
            links += filter(None, [options[at]])
            chances.append(odds[at] / sum(odds))
        return Proposal(links, probability=math.prod(chances), memo=chances)

    def _learn_from_the_reward(self, lesson: Lesson) -> None:
        if lesson.reward is None:
            return
        shared, made = _shared(lesson.situation), list(_choosing.choices_made(lesson))
        # The memo has the chance of each choice. Of another model's proposal, only that of the whole is known.
        is_our_own = lesson.memo is not None and len(lesson.memo) == len(made)
        chances = lesson.memo if is_our_own else [lesson.probability or 1.0] * len(made)
        for (need, options, at), chance in zip(made, chances, strict=True):
            lines = [_option(need, link) for link in options]
            lines[at] = f"0:{-lesson.reward}:{min(max(chance, _LEAST_CHANCE), 1.0)} {lines[at]}"
            self._workspace.learn([shared, *lines])


def _arguments_of(workspace: Any) -> list[str]:
    words = workspace.get_arguments().split()
    options = zip(["", *words], words, strict=False)
    kept = [word for before, word in options if word not in _FILE_OPTIONS and before not in _FILE_OPTIONS]
    crossing = [] if {"--quadratic", "--cubic", "--interactions"}.intersection(kept) else ["-q", "ca"]
    return [*(it for it in kept if it not in ("--quiet", "--no_stdin")), *crossing, "--quiet"]


def _shared(situation: Situation) -> str:
    return "shared |c " + " ".join([f"f{cross:x}" for cross in crosses(situation)])


def _option(need: Need, link: Link | None) -> str:
    """A hash, since a name may hold the spaces, colons and bars that VW's format is made of."""
    name = f"{need.requirer}\t{need.service}\t{link.provider if link else ''}"
    return f"|a f{zlib.crc32(name.encode()):x}"
