"""Runs a learner class in a process of its own, where a time-out can stop it and a crash takes nothing else down.

dollhouse run --learner 'exec:python3 -m dollhouse.serve my_learner:Favourites' --timeout 2
"""

import base64
import json
import os
import sys
import traceback
from typing import Any

from . import _json
from ._model import Model
from ._native import Link, Situation
from ._recipes import Recipes
from ._words import Lesson, Proposal

__all__: list[str] = []

Json = dict[str, Any]


class _Server:
    def __init__(self, name: str) -> None:
        self.name = name
        self.recipes = Recipes()
        self.models: dict[int, Model] = {}

    def answer(self, request: Json) -> Json:
        number = request["model"]
        match request:
            case {"op": "start", "settings": settings, "seed": seed}:
                model = self.models[number] = self.recipes.make(self.name, settings, seed)
                rewards = ["rewards"] if model.learns_from_rewards else []
                return {"name": self.name, "features": ["models", "explain", *rewards]}
            case {"op": "propose", "situation": situation, "seed": seed}:
                return _propose(self.models[number], Situation(**situation), seed)
            case {"op": "learn", "seed": seed}:
                self.models[number].learner.learn(_lesson(request), seed)
            case {"op": "explain", "situation": situation, "seed": seed}:
                return {"reasons": json.loads(self.models[number].explain(Situation(**situation), seed))}
            case {"op": "save"}:
                return {"state": base64.b64encode(self.models[number].save()).decode()}
            case {"op": "load", "state": state}:
                self.models[number].load(base64.b64decode(state))
            case {"op": "drop"}:
                del self.models[number]
            case _:
                return {"error": f"there is no op {request.get('op')!r}"}
        return {}


def _propose(model: Model, situation: Situation, seed: int) -> Json:
    given = model.learner.propose(situation, seed)
    proposal = given if isinstance(given, Proposal) else Proposal(given)
    links = [situation.link(it) if isinstance(it, str) else it for it in proposal.links]
    return {
        "links": links,
        "confidence": proposal.confidence,
        "probability": proposal.probability,
        "memo": proposal.memo,
    }


def _lesson(request: Json) -> Lesson:
    def links(spelled: list[Json]) -> list[Link]:
        return [Link(it["from"], it["service"], it["to"]) for it in spelled]

    ideal = links(request["ideal"]) if "ideal" in request else None
    more = (request.get(key) for key in ("reward", "probability", "memo"))
    return Lesson(Situation(**request["situation"]), links(request["proposal"]), request["feedback"], ideal, *more)


def _main() -> None:
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    # Only replies may go to standard output, whatever the learner or its libraries print.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    server = _Server(f"py:{sys.argv[1].removeprefix('py:')}")
    for line in sys.stdin.buffer:
        try:
            reply = _json.dumps(server.answer(json.loads(line)))
        except Exception as error:
            traceback.print_exc()
            reply = json.dumps({"error": f"{type(error).__name__}: {error}"})
        print(reply, file=replies, flush=True)


if __name__ == "__main__":
    _main()
