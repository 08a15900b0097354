"""Reads a trace as the cycles that a learner in another process would get, and scores a proposal as Dollhouse does."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from common import Json
from plain_learner import Option, options_in


@dataclass
class Cycle:
    situation: Json
    options: list[Option]
    # What the resident asked for, if they said so at once.
    ideal: list[Json] | None
    is_silent: bool
    truth: list[Json]
    served: list[Json]
    # The chance that it had of being served.
    probability: float

    @property
    def links(self) -> list[Option]:
        """The options, less those of going without."""
        return self.options[: len(self.situation["candidates"])]

    def error(self, proposal: list[Json]) -> float:
        """One minus the Jaccard similarity to the truth."""
        shared = sum(link in self.truth for link in proposal)
        either = len(proposal) + len(self.truth) - shared
        return 1 - shared / either if either else 0.0


def read_cycles(trace: Path) -> Iterator[Cycle]:
    """Late answers are left out. A real log has no truth apart from what was used."""
    components: Json = {}
    for text in trace.open():
        line = json.loads(text)
        components |= line.get("components", {})
        if "present" in line:
            here = {name: components[name] for name in line["present"]}
            situation = {"time": line["time"], "user": line.get("user"), "context": line.get("context", {})}
            situation |= {"components": here, "candidates": candidates(here)}
            ideal = line["served"] if line.get("feedback") == "accept" else line.get("ideal")
            is_silent = ideal is None and line.get("feedback") != "reject" and "id" not in line
            truth, served, probability = line.get("truth", ideal), line.get("served", []), line.get("probability", 1.0)
            yield Cycle(situation, options_in(situation), ideal, is_silent, truth, served, probability)


def candidates(components: Json) -> list[Json]:
    return [
        {"from": requirer, "to": provider, "service": service}
        for requirer in components
        for service in components[requirer].get("requires", [])
        for provider in components
        if provider != requirer and service in components[provider].get("provides", [])
    ]
