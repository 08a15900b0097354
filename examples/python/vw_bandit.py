"""A contextual bandit from Vowpal Wabbit, which learns from rewards alone and states its probabilities.

    pip install vowpalwabbit
    dollhouse run worlds/thumbs.json --learner 'exec:python3 examples/python/vw_bandit.py' --set epsilon=0.1

Each required service is one decision, among the providers that are still free and going without. All the decisions of
a cycle share its reward. It never gives one service two providers.
"""

import base64
import json
import math
import random
import sys
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vowpalwabbit import Workspace

Json = dict[str, Any]
# Requirer, service and provider. No provider stands for leaving the service unbound.
Option = tuple[str, str, str | None]

# The resident and the context are namespace c, and the option is namespace a.
CROSSES = "-q ca --cubic cca --ignore_linear ac --noconstant"
# One lucky try of something very unlikely must not outweigh all else.
LEAST_CHANCE = 0.02


class Bandit:
    def __init__(self, settings: Json) -> None:
        epsilon, rate = float(settings.get("epsilon", 0.1)), float(settings.get("rate", 0.01))
        # The rate does not fall, so that it can follow a change of taste.
        self.arguments = f"--quiet --cb_explore_adf --epsilon {epsilon} --sgd -l {rate} --power_t 0 {CROSSES}".split()
        self.workspace = Workspace(arg_list=self.arguments)

    def propose(self, situation: Json, seed: int) -> Json:
        # A generator of the learner's own would make proposing change what it proposes next.
        dice = random.Random(seed)
        chosen: list[Option] = []
        chances = []
        for options in decisions(situation, chosen):
            odds = self.workspace.predict(example(situation, options))
            at = dice.choices(range(len(options)), odds)[0]
            chosen.append(options[at])
            chances.append(odds[at] / sum(odds))
        links = [{"from": requirer, "to": to, "service": service} for requirer, service, to in chosen if to is not None]
        return {"links": links, "probability": math.prod(chances), "memo": chances}

    def learn(self, lesson: Json) -> None:
        situation = lesson["situation"]
        served = {(link["from"], link["service"], link["to"]) for link in lesson["proposal"]}
        chosen: list[Option] = []
        for number, options in enumerate(decisions(situation, chosen)):
            chosen.append(next((option for option in options if option in served), options[-1]))
            # The memo has the chance of each decision. Of another model's proposal, only that of the whole is known.
            chance = lesson["memo"][number] if "memo" in lesson else lesson.get("probability", 1.0)
            label = f"0:{-lesson['reward']}:{max(chance, LEAST_CHANCE)}"
            self.workspace.learn(example(situation, options, {chosen[-1]: label}))

    def save(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            self.workspace.save(Path(folder, "model"))
            return base64.b64encode(Path(folder, "model").read_bytes()).decode()

    def load(self, state: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "model").write_bytes(base64.b64decode(state))
            self.workspace = Workspace(arg_list=[*self.arguments, "-i", str(Path(folder, "model"))])


def decisions(situation: Json, chosen: list[Option]) -> Iterator[list[Option]]:
    """The options for each required service in turn, given what has been `chosen` so far. Going without comes last."""
    links = sorted((link["from"], link["service"], link["to"]) for link in situation["candidates"])
    for need in dict.fromkeys(link[:2] for link in links):
        taken = Counter(option[1:] for option in chosen)
        room = {name: it.get("capacity", {}).get(need[1], 1) for name, it in situation["components"].items()}
        yield [*(link for link in links if link[:2] == need and taken[link[1:]] < room[link[2]]), (*need, None)]


def example(situation: Json, options: list[Option], labels: dict[Option, str] | None = None) -> list[str]:
    """One decision in VW's text format. Numbers in the context would need scaling, and are left out."""
    words = [item for item in situation["context"].items() if isinstance(item[1], str | bool)]
    context = " ".join(feature(item) for item in [("user", situation["user"]), *words])
    return [f"shared |c {context}", *(f"{(labels or {}).get(option, '')} |a {feature(option)}" for option in options)]


def feature(thing: object) -> str:
    """A hash, since a name may hold the spaces, colons and bars that VW's format is made of."""
    return f"f{zlib.crc32(repr(thing).encode()):x}"


def serve() -> None:
    """Answers requests until standard input is closed. One process holds the models of many homes."""
    models: dict[int, Bandit] = {}
    for line in sys.stdin:
        request = json.loads(line)
        number, reply = request["model"], {}
        match request["op"]:
            case "start":
                models[number] = Bandit(request["settings"])
                reply = {"name": "vowpal-wabbit-bandit", "features": ["rewards", "models"]}
            case "propose":
                reply = models[number].propose(request["situation"], request["seed"])
            case "learn" if "reward" in request:
                models[number].learn(request)
            case "save":
                reply = {"state": models[number].save()}
            case "load":
                models[number].load(request["state"])
            case "drop":
                del models[number]
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    serve()
