"""One of the benchmark's peers as an `exec:` learner, for runs with the guard off.

dollhouse run --guard off --learner 'exec:python3 benches/serve_peer.py NAME SETTINGS_AS_JSON'
"""

import json
import sys

from common import Json
from peer_learners.bayesian import LINUCB, THOMPSON
from peer_learners.features import History
from peer_learners.model import Answer, Peer, Question
from peer_learners.supervised import RIVER, VW_CLASSIFIER
from peer_learners.vw_explorer import VW_BANDIT

PEERS = {peer.name: peer for peer in [RIVER, VW_CLASSIFIER, VW_BANDIT, LINUCB, THOMPSON]}


def serve(peer: Peer, settings: Json) -> None:
    # A lesson may come late, and must be learned with the features that its cycle had.
    waiting: dict[int, tuple[Question, Answer]] = {}
    for number, line in enumerate(sys.stdin):
        request = json.loads(line)
        reply: Json = {}
        match request:
            case {"op": "start"}:
                model, history = peer.new_model(settings), History()
                reply = {"name": peer.name}
            case {"op": "propose", "situation": situation, "seed": seed}:
                question = Question.of(situation, history)
                answer = model.propose(question, seed)
                waiting[number] = question, answer
                reply = {"links": answer.links, "memo": number}
            case {"op": "learn", "situation": situation, "memo": memo}:
                question, answer = waiting.pop(memo)
                history.add(situation, request.get("ideal"))
                if "reward" in request:
                    model.learn(question, answer, request["reward"], request.get("ideal"))
            case _:
                reply = {"error": f"only plain runs are supported, without the guard: cannot {request['op']} this"}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    serve(PEERS[sys.argv[1]], json.loads(sys.argv[2]))
