"""River and Vowpal Wabbit, as peers that learn from corrections. Each scores every option, going without included."""

import statistics
import subprocess
import sys
import tempfile
from itertools import combinations
from pathlib import Path

from common import Json
from plain_learner import assemble, wanted_among
from river import linear_model, optim
from vowpalwabbit import Workspace

from peer_learners.cycles import Cycle
from peer_learners.features import CONTEXT_GROUPS, GROUPS, HISTORY_GROUPS, Features
from peer_learners.model import Answer, Peer, Question
from peer_learners.search import Space, on_or_off

VW = [sys.executable, "-m", "vowpalwabbit"]
VW_LOSSES = {
    "squared": "--csoaa_ldf m",
    "logistic": "--csoaa_ldf mc --loss_function logistic",
}
VW_UPDATES = {
    "adaptive": "-l {rate}",
    "slowly falling": "--power_t 0.2 -l {rate}",
    "sgd": "--sgd --power_t 0 -l {rate}",
    "coin": "--coin --ftrl_alpha {rate}",
}


class RiverModel:
    """Logistic regression."""

    def __init__(self, settings: Json) -> None:
        self.settings = settings
        optimizer = {"SGD": optim.SGD, "AdaGrad": optim.AdaGrad}[settings["update"]](settings["rate"])
        self.regression = linear_model.LogisticRegression(optimizer, intercept_lr=0.0)

    def propose(self, question: Question, seed: int) -> Answer:
        rows = self.rows(question.features)
        # Not the probabilities, which tie once they round to 0 or 1.
        scores = [self.regression._raw_dot_one(row) for row in rows]
        return Answer(assemble(question.situation, question.options, scores, seed), rows)

    def learn(self, question: Question, answer: Answer, reward: float, ideal: list[Json] | None) -> None:
        if ideal is not None:
            for row, is_wanted in zip(answer.memo, wanted_among(question.options, ideal), strict=True):
                # Most of River's time would go on steps too small to matter.
                if self.regression.predict_proba_one(row)[is_wanted] < 0.99:
                    self.regression.learn_one(row, is_wanted)

    def rows(self, features: Features) -> list[dict[int, float]]:
        settings, user = self.settings, features.user
        words = features.chosen_words(settings)
        paired = {"none": [], "context": features.chosen_words(settings, CONTEXT_GROUPS), "all": words}
        crosses = [0, user, *(hash((user, *pair)) for pair in combinations(paired[settings["pairs"]], 2))]
        if settings["shared"]:
            crosses += words
        if settings["personal"]:
            crosses += [hash((user, word)) for word in words]
        rows = []
        for name, marks in zip(features.names, features.chosen_marks(settings), strict=True):
            # A mark has one weight for all options, so it learns far more often than the rest and needs its own scale.
            row = dict.fromkeys([cross ^ name << 16 for cross in crosses], 1.0)
            rows.append(row | dict.fromkeys(marks, float(settings["mark size"])))
        return rows


class VwModel:
    """Cost-sensitive classification, with each option as a label of its own."""

    def __init__(self, settings: Json) -> None:
        self.settings = settings
        self.workspace = Workspace(arg_list=vw_arguments(settings))

    def propose(self, question: Question, seed: int) -> Answer:
        if not question.options:
            return Answer([])
        examples = self.workspace.parse(vw_example(question, None, self.settings))
        self.workspace.predict(examples)
        scores = [-line.get_partial_prediction() for line in examples[1:]]
        self.workspace.finish_example(examples)
        return Answer(assemble(question.situation, question.options, scores, seed))

    def learn(self, question: Question, answer: Answer, reward: float, ideal: list[Json] | None) -> None:
        if ideal is not None and question.options:
            self.workspace.learn(vw_example(question, ideal, self.settings))


def vw_error(lessons: list[tuple[Cycle, Question]], settings: Json) -> float:
    """What `VwModel` would score on a trace, from VW's command line, which is quicker."""
    with tempfile.TemporaryDirectory() as folder:
        data, raw = Path(folder, "data"), Path(folder, "raw")
        with data.open("w") as file:
            file.writelines(vw_example(it, cycle.ideal, settings) + "\n\n" for cycle, it in lessons if it.options)
        subprocess.run([*VW, *vw_arguments(settings), "-d", data, "-r", raw], check=True)
        # Label 0 is the shared line.
        costs = (float(word.split(":")[1]) for word in raw.read_text().split() if not word.startswith("0:"))
    return statistics.fmean(
        cycle.error(assemble(cycle.situation, cycle.options, [-next(costs) for _ in cycle.options], seed))
        for seed, (cycle, _) in enumerate(lessons)
    )


def vw_arguments(settings: Json) -> list[str]:
    update = VW_UPDATES[settings["update"]].format(rate=settings["rate"])
    return f"--quiet {VW_LOSSES[settings['loss']]} {update} {vw_crosses(settings)}".split()


def vw_crosses(settings: Json) -> str:
    """The namespaces are u for the user, c for the context, h for the history, a for the option and m for its marks."""
    crosses = ["ua", *{"none": [], "context": ["ucca"], "all": ["ucca", "ucha", "uhha"]}[settings["pairs"]]]
    for setting, more in {"shared": ["ca", "ha"], "personal": ["uca", "uha"], "triples": ["cca", "ccca"]}.items():
        if settings.get(setting):
            crosses += more
    return "-b 22 --ignore_linear uch " + " ".join(f"--interactions {cross}" for cross in crosses)


def vw_example(question: Question, ideal: list[Json] | None, settings: Json) -> str:
    features = question.features
    costs = [""] * len(features.names)
    if ideal is not None:
        costs = [":0" if is_wanted else ":1" for is_wanted in wanted_among(question.options, ideal)]
    lines = [vw_shared_line(features, settings)]
    for label, (cost, name, marks) in enumerate(
        zip(costs, features.names, features.chosen_marks(settings), strict=True)
    ):
        lines.append(f"{label + 1}{cost} |a {vw_words([name])} |m:{settings['mark size']} {vw_words(marks)}")
    return "\n".join(lines)


def vw_shared_line(features: Features, settings: Json) -> str:
    context, history = (vw_words(features.chosen_words(settings, it)) for it in (CONTEXT_GROUPS, HISTORY_GROUPS))
    return f"shared |u f{features.user} |c {context} |h {history}"


def vw_words(hashes: list[int]) -> str:
    return " ".join([f"f{it}" for it in hashes])


FIRST_GROUPS = ["words", "codes", "bands", "part", "day", "absent", "repeats"]
FIRST: Json = dict.fromkeys([*FIRST_GROUPS, "personal"], True) | {"shared": True, "pairs": "none", "mark size": 0.5}
LADDERS = {"rate": None, "mark size": "repeats"}
SWITCHES = on_or_off([*GROUPS, "shared", "personal"])
SWITCHES["pairs"] = ["none", "context", "all"]

RIVER = Peer(
    "River",
    RiverModel,
    Space([FIRST | {"update": "SGD", "rate": 0.25}, FIRST | {"update": "AdaGrad", "rate": 0.4}], LADDERS, SWITCHES),
)
VW_CLASSIFIER = Peer(
    "VW",
    VwModel,
    Space(
        [
            FIRST | {"loss": "logistic", "update": "coin", "rate": 4},
            FIRST | {"loss": "logistic", "update": "adaptive", "rate": 1},
            FIRST | {"loss": "logistic", "update": "slowly falling", "rate": 1},
            FIRST | {"loss": "logistic", "update": "sgd", "rate": 0.25},
            FIRST | {"loss": "squared", "update": "adaptive", "rate": 0.125},
        ],
        LADDERS,
        SWITCHES | on_or_off(["triples"]),
    ),
    shortcut=vw_error,
)
