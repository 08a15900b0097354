"""Vowpal Wabbit's `--cb_explore_adf`, as a peer that learns from rewards alone.

Each required service is a decision of its own, made in turn, and all of a cycle's decisions share its reward.
"""

import random

from common import Json
from vowpalwabbit import Workspace

from peer_learners.assemblies import links_of, needs
from peer_learners.features import GROUPS
from peer_learners.model import Answer, Peer, Question
from peer_learners.search import Space, on_or_off
from peer_learners.supervised import VW_UPDATES, vw_crosses, vw_shared_line, vw_words

EXPLORERS = {
    "epsilon": "--epsilon {explore}",
    "squarecb": "--squarecb --gamma_scale {explore}",
    "softmax": "--softmax --lambda {explore}",
    "bag": "--bag 4 --greedify --epsilon {explore}",
}


class VwBandit:
    def __init__(self, settings: Json) -> None:
        self.settings = settings
        choices = f"{EXPLORERS[settings['explorer']]} {VW_UPDATES[settings['update']]}".format(**settings)
        # SquareCB accepts no other estimator.
        estimator = "mtr" if settings["explorer"] == "squarecb" else settings["cb_type"]
        arguments = f"--quiet --cb_explore_adf --cb_type {estimator} {choices} {vw_crosses(settings)}"
        self.workspace = Workspace(arg_list=[*arguments.split(), *["--noconstant"] * settings["no constant"]])

    def propose(self, question: Question, seed: int) -> Answer:
        features, options, dice = question.features, question.options, random.Random(seed)
        shared, marks = vw_shared_line(features, self.settings), features.chosen_marks(self.settings)
        chosen: list[int] = []
        decisions = []
        for places in needs(tuple(options)):
            taken = {options[at][1:] for at in chosen}
            free = [at for at in places if options[at][2] is None or options[at][1:] not in taken]
            earlier = [features.names[at] for at in chosen if self.settings["earlier choices"]]
            lines = [f"{shared} {vw_words(earlier)}"]
            lines += [f"|a f{features.names[at]} |m:{self.settings['mark size']} {vw_words(marks[at])}" for at in free]
            odds = self.workspace.predict("\n".join(lines))
            [pick] = dice.choices(range(len(free)), odds)
            chosen.append(free[pick])
            decisions.append((lines, pick + 1, odds[pick]))
        return Answer(links_of([options[at] for at in chosen]), decisions)

    def learn(self, question: Question, answer: Answer, reward: float, ideal: list[Json] | None) -> None:
        # Predictions start at 0, so the cost of a rejection sets how hopeful it is of what it has not tried.
        cost = self.settings["rejection cost"] - reward
        for lines, at, chance in answer.memo:
            # One lucky try of something very unlikely must not outweigh all else.
            label = f"0:{cost}:{min(1, max(chance, self.settings['least chance']))}"
            self.workspace.learn("\n".join([*lines[:at], f"{label} {lines[at]}", *lines[at + 1 :]]))


FIRST: Json = dict.fromkeys(["words", "bands", "absent", "personal", "no constant"], True) | {
    "shared": False,
    "earlier choices": False,
    "pairs": "none",
    "cb_type": "mtr",
    "update": "sgd",
    "rate": 0.05,
    "rejection cost": 0.5,
    "least chance": 0.5,
    "mark size": 0.5,
}
SWITCHES = on_or_off(["earlier choices", "shared", "no constant", *GROUPS])
SWITCHES |= {"pairs": ["none", "context"], "cb_type": ["mtr", "dr", "dm", "ips"]}

VW_BANDIT = Peer(
    "VW bandit",
    VwBandit,
    Space(
        [
            FIRST | {"explorer": "epsilon", "explore": 0.02},
            FIRST | {"explorer": "squarecb", "explore": 100},
            FIRST | {"explorer": "softmax", "explore": 20},
            FIRST | {"explorer": "bag", "explore": 0.005},
            FIRST | {"explorer": "squarecb", "explore": 400, "update": "adaptive", "rate": 0.1},
            FIRST | {"explorer": "softmax", "explore": 40, "update": "coin", "rate": 4},
        ],
        {"rate": None, "explore": None, "rejection cost": None, "least chance": None, "mark size": "repeats"},
        SWITCHES,
    ),
)
