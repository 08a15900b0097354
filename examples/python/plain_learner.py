"""A learner with no dependencies, to copy from.

    dollhouse run --learner 'exec:python3 examples/python/plain_learner.py'

Change `Favourites`. The rest speaks the protocol: a request on each line of
standard input, and a reply on each line of standard output. Log to standard error.
"""

import json
import random
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any, Protocol

Json = dict[str, Any]
# Requirer, service and provider. No provider stands for leaving the service unbound.
Option = tuple[str, str, str | None]


class Model(Protocol):
    def score(self, situation: Json, options: list[Option]) -> list[float]: ...
    def learn(self, situation: Json, options: list[Option], wanted: list[bool]) -> None: ...
    def save(self) -> str: ...
    def load(self, state: str) -> None: ...


class Favourites:
    """Scores an option by how often each resident has lately wanted it in each room."""

    def __init__(self, settings: Json) -> None:
        self.rate = float(settings.get("rate", 0.3))
        self.liking: dict[str, float] = {}

    def score(self, situation: Json, options: list[Option]) -> list[float]:
        return [self.liking.get(self.key(situation, option), 0.0) for option in options]

    def learn(self, situation: Json, options: list[Option], wanted: list[bool]) -> None:
        for option, liking, is_wanted in zip(options, self.score(situation, options), wanted, strict=True):
            self.liking[self.key(situation, option)] = liking + self.rate * (is_wanted - liking)

    def save(self) -> str:
        return json.dumps(self.liking)

    def load(self, state: str) -> None:
        self.liking = json.loads(state)

    @staticmethod
    def key(situation: Json, option: Option) -> str:
        return repr((situation["user"], situation["context"].get("room"), option))


def options_in(situation: Json) -> list[Option]:
    """Every link that fits, and going without for each required service."""
    links = sorted((link["from"], link["service"], link["to"]) for link in situation["candidates"])
    return [*links, *dict.fromkeys((requirer, service, None) for requirer, service, _ in links)]


def wanted_among(options: list[Option], ideal: list[Json]) -> list[bool]:
    links = {(link["from"], link["service"], link["to"]) for link in ideal}
    bound = {link[:2] for link in links}
    return [option[:2] not in bound if option[2] is None else option in links for option in options]


def assemble(situation: Json, options: list[Option], scores: list[float], seed: int) -> list[Json]:
    """Takes options from the best down, while both ends have room. The seed breaks ties."""
    lots = random.Random(seed)
    ranked = sorted(zip(scores, options, strict=True), key=lambda pair: (-pair[0], lots.random()))
    taken: Counter[tuple[str, str, str]] = Counter()
    links = []
    for _, (requirer, service, provider) in ranked:
        ends = [("from", requirer, service)] + ([] if provider is None else [("to", provider, service)])
        if all(taken[end] < situation["components"][end[1]].get("capacity", {}).get(service, 1) for end in ends):
            taken.update(ends)
            if provider is not None:
                links.append({"from": requirer, "to": provider, "service": service})
    return links


def serve(name: str, new_model: Callable[[Json], Model]) -> None:
    """Answers requests until standard input is closed. One process holds the models of many homes."""
    models: dict[int, Model] = {}
    for line in sys.stdin:
        request = json.loads(line)
        number = request["model"]
        reply: Json = {}
        match request:
            case {"op": "start", "settings": settings}:
                models[number] = new_model(settings)
                reply = {"name": name, "features": ["models"]}
            case {"op": "propose", "situation": situation, "seed": seed}:
                options = options_in(situation)
                scores = models[number].score(situation, options) if options else []
                reply = {"links": assemble(situation, options, scores, seed)}
            case {"op": "learn", "situation": situation, "ideal": ideal} if situation["candidates"]:
                options = options_in(situation)
                models[number].learn(situation, options, wanted_among(options, ideal))
            case {"op": "learn"}:
                pass  # A bare rejection, or silence.
            case {"op": "save"}:
                reply = {"state": models[number].save()}
            case {"op": "load", "state": state}:
                models[number].load(state)
            case {"op": "drop"}:
                del models[number]
            case _:
                reply = {"error": f"unknown op {request['op']}"}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    serve("favourites", Favourites)
