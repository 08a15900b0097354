"""Python learners: the same process against `exec:`, each adapter's speed, and two workers against one.

pip install . -r benches/requirements.txt
python3 benches/python_learners.py [idle] [adapters] [share] [workers]
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import dollhouse
from common import ROOT, fastest, table
from dollhouse import adapters
from mabwiser.mab import MAB, LearningPolicy
from river import linear_model, optim
from sklearn.linear_model import SGDClassifier

FAMILY = ROOT / "worlds" / "family.json"
SEED = 200
# The least that a learner can do over the protocol: read each request, and reply.
IDLE_PROCESS = """import json, sys
for line in sys.stdin:
    json.loads(line)
    print(json.dumps({"links": [], "state": "", "features": ["models"]}), flush=True)"""


class Idle:
    def propose(self, situation: dollhouse.Situation, seed: int) -> list[dollhouse.Link]:
        return []

    def learn(self, lesson: dollhouse.Lesson, seed: int) -> None:
        pass


def regression() -> Any:
    return linear_model.LogisticRegression(optim.AdaGrad(0.5))


def timed(learner: Any, **flags: Any) -> tuple[float, dollhouse.RunResult]:
    began = time.perf_counter()
    result = dollhouse.run(FAMILY, learner, seed=SEED, progress=False, **flags)
    return time.perf_counter() - began, result


def seconds(learner: Any, **flags: Any) -> float:
    return timed(learner, **flags)[0]


def idle() -> None:
    process = f"exec:{sys.executable} -c '{IDLE_PROCESS}'"
    cycles, rows = timed(Idle)[1].summary["cycles"], []
    for title, flags in [("With tables, as Python keeps them", {}), ("Without", {"tables": False})]:
        inside, outside = fastest([partial(seconds, it, **flags) for it in (Idle, process)], rounds=3)
        rows.append([title, f"{cycles / inside:,.0f}", f"{cycles / outside:,.0f}", f"{outside / inside:.1f}"])
    table("Cycles a second, for a learner that does nothing", ["", "As a class", "Over `exec:`", "Ratio"], rows)


def each_adapter() -> None:
    learners = {
        "A class that does nothing": Idle,
        "River, logistic regression": adapters.River(regression()),
        "scikit-learn, `SGDClassifier`": adapters.ScikitLearn(SGDClassifier(loss="log_loss")),
        "VW, `--csoaa_ldf m`": adapters.VowpalWabbit("--csoaa_ldf m"),
        "VW, `--cb_explore_adf`": adapters.VowpalWabbit("--cb_explore_adf"),
        "MABWiser, epsilon-greedy": adapters.MabWiser(MAB(["any"], LearningPolicy.EpsilonGreedy())),
        "MABWiser, LinUCB": adapters.MabWiser(MAB(["any"], LearningPolicy.LinUCB())),
    }
    rows = []
    for title, learner in learners.items():
        taken, result = timed(learner)
        rows.append([title, f"{taken:.1f}", f"{3600 / taken:,.0f}", f"{result.summary['quality']['jaccard']:.2f}"])
    table("A guarded year, on one core", ["Learner", "Seconds", "Home-years an hour", "Quality"], rows)


def share() -> None:
    """Samples the stack from outside, since to time each of River's calls would take a tenth as long as they do."""
    rows = []
    for title, optimizer in [("With AdaGrad", "optim.AdaGrad(0.5)"), ("As it comes, with SGD", "")]:
        learner = f"dollhouse.adapters.River(linear_model.LogisticRegression({optimizer}))"
        job = f"dollhouse.run({str(FAMILY)!r}, {learner}, seed={SEED}, homes=2, threads=1, progress=False)"
        script = f"import dollhouse; from river import linear_model, optim; {job}"
        with tempfile.NamedTemporaryFile("r") as stacks:
            spy = [
                str(Path(sys.executable).with_name("py-spy")),
                "record",
                "--idle",
                "--full-filenames",
                "--format=raw",
            ]
            subprocess.run([*spy, "-o", stacks.name, "--", sys.executable, "-c", script], capture_output=True)
            counts = [(line, int(line.split()[-1])) for line in stacks if "_execute (" in line]
        whole, inside = sum(count for _, count in counts), sum(count for line, count in counts if "/river/" in line)
        rows.append([title, f"{whole:,}", f"{inside / whole:.0%}"])
    table("Two guarded years with River", ["Logistic regression", "Samples", "Inside River"], rows)


def workers() -> None:
    rows = []
    for title, learner, homes in [("River", adapters.River(regression()), 8), ("A class that does nothing", Idle, 40)]:
        one, two = fastest([partial(seconds, learner, homes=homes, threads=it) for it in (1, 2)], rounds=2)
        rows.append([title, homes, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}"])
    table("Seconds for a fleet's year", ["Learner", "Homes", "One process", "Two workers", "Ratio"], rows)


if __name__ == "__main__":
    parts = {"idle": idle, "adapters": each_adapter, "workers": workers, "share": share}
    for part in sys.argv[1:] or parts:
        parts[part]()
