"""Off-policy estimates beside vw-estimators', and how often the gate is wrong.

pip install -r benches/requirements.txt
python3 benches/off_policy.py [intervals] [gates] [worlds] [real=FOLDER]

FOLDER holds `bts.csv` and `random.csv` from the Open Bandit Dataset.
"""

import csv
import math
import random
import statistics
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from bandit_logs import ARMS, CONTEXTS, Manner, decisions, exploring, lines, link, model_of, overconfident
from common import Json, build, dollhouse, table, write_trace
from estimators.bandits import clopper_pearson, cressieread, gaussian, ips, snips

SEED = 1000
LOGS = 500
TRIES = 200
CYCLES = 4000
FLEETS = [3, 10, 30]
# The log's probability, the reward, and the candidate's probability.
Example = tuple[float, float, float]


def within_range(low: float | None, high: float | None) -> list[float]:
    """An end that a peer can't compute is not held against it as a miss: it is the least or the greatest reward."""
    return [widest if end is None or math.isnan(end) else min(max(end, 0), 1) for end, widest in [(low, 0), (high, 1)]]


def peers(examples: Sequence[Example], heaviest: float) -> dict[str, list[float]]:
    intervals = {
        "Cressie-Read": cressieread.Interval(),
        "Cressie-Read, told the largest weight": cressieread.Interval(wmax=heaviest * 1.0001),
        "Clopper-Pearson": clopper_pearson.Interval(),
        "Gaussian": gaussian.Interval(),
    }
    for interval, example in product(intervals.values(), examples):
        interval.add_example(*example)
    return {name: within_range(*interval.get(0.05)) for name, interval in intervals.items()}


def intervals(folder: Path) -> None:
    dice = random.Random(SEED)
    rates = [[dice.betavariate(1, 1.5) for _ in ARMS] for _ in range(CONTEXTS)]
    best = [row.index(max(row)) for row in rates]
    usual = [arm if context % 2 else (arm + 1) % len(ARMS) for context, arm in enumerate(best)]
    candidates = {"frozen": exploring(best, 0), "uniform": exploring(best, 1)}
    learners = ["--learner", "uniform", "--from", model_of(best, folder / "best")]
    loggers = {"mild": exploring(usual, 0.3), "wild": overconfident(usual)}
    rows = []
    for (weights, logger), scale in product(loggers.items(), [1, 0.03]):

        def clicks(context: int, arm: int, dice: random.Random, scale: float = scale) -> Json:
            return {"reward": int(dice.random() < scale * rates[context][arm])}

        results: dict[str, dict[str, list[list[float]]]] = defaultdict(lambda: defaultdict(list))
        for _ in range(LOGS):
            log = decisions(logger, clicks, CYCLES, dice)
            ours = dollhouse("compare", write_trace(folder / "log.jsonl", lines(log)), *learners)["learners"]
            for name, learner in zip(["uniform", "frozen"], ours, strict=True):
                reward = learner["reward"] or {"low": 0, "high": 1}
                examples = [
                    (it.probability, it.answer["reward"], candidates[name](it.context, dice)[it.arm]) for it in log
                ]
                heaviest = max(candidates[name](0, dice)) / min(it.probability for it in log)
                for way, ends in {"Dollhouse": [reward["low"], reward["high"]], **peers(examples, heaviest)}.items():
                    results[name][way].append(ends)
        for name, ways in results.items():
            truth = scale * statistics.fmean(
                sum(odds * rate for odds, rate in zip(candidates[name](context, dice), rates[context], strict=True))
                for context in range(CONTEXTS)
            )
            cells = [
                f"{statistics.fmean(low <= truth <= high for low, high in each):.1%}, "
                f"{statistics.fmean(high - low for low, high in each):.3f}"
                for each in ways.values()
            ]
            rows.append([weights, name, f"{truth:.3f}", *cells])
    table(f"Coverage and mean width, in {LOGS} logs", ["Weights", "Candidate", "True reward", *ways], rows)


def manners() -> dict[str, Manner]:
    """Each resident wants arm 0 four times in five, and otherwise any of the others."""

    def manner(right: Json, wrong: str, silent_if_right: float = 0, silent_if_wrong: float = 0) -> Manner:
        def answer(_: int, arm: int, dice: random.Random) -> Json:
            wish = 0 if dice.random() < 0.8 else dice.randrange(1, len(ARMS))
            if dice.random() < (silent_if_right if arm == wish else silent_if_wrong):
                return {}
            objections: dict[str, Json] = {"corrects": {"ideal": link(wish)}, "rejects": {"feedback": "reject"}}
            return right if arm == wish else objections.get(wrong, {"late": objections["corrects"]})

        return answer

    def rates(context: int, arm: int, dice: random.Random) -> Json:
        return {"reward": 1 if dice.random() < 0.5 else 0.75} if thumbs(context, arm, dice) == yes else {"reward": 0}

    def clicks(context: int, arm: int, dice: random.Random) -> Json:
        return {"reward": int(thumbs(context, arm, dice) == yes and dice.random() < 0.1)}

    yes: Json = {"feedback": "accept"}
    thumbs = manner(yes, "rejects")
    return {
        "Corrections": manner(yes, "corrects", 0.1, 0.1),
        "Late corrections": manner(yes, "corrects later"),
        "Thumbs": thumbs,
        "Thumbs, 70% silent": manner(yes, "rejects", 0.7, 0.7),
        "Thumbs, mostly down": manner(yes, "rejects", 0.8, 0.2),
        "Only thumbs up": manner(yes, "rejects", 0.5, 1),
        "Ratings": rates,
        "Clicks": clicks,
        "Only corrections": manner(yes, "corrects", 1, 0),
        "Puts up with 80%": manner(yes, "corrects", 1, 0.8),
    }


def gates(folder: Path) -> None:
    """Each context that a model has right is worth 0.037 in quality. Production has 14 right, and is the baseline."""

    def choices(right: int, first: int = 0) -> list[int]:
        return [0 if (context - first) % CONTEXTS < right else 1 + first % 3 for context in range(CONTEXTS)]

    step = (0.8 - 0.2 / 3) / CONTEXTS
    candidates = {
        "just worse": choices(12, 4),
        "just better": choices(15, 4),
        "far worse": choices(6),
        "far better": choices(20),
    }
    models = [model_of(it, folder / name) for name, it in {"base": choices(14), **candidates}.items()]
    learners = [word for model in models for word in ["--from", model]]
    dice, rows = random.Random(SEED), []
    for (name, manner), with_probabilities in product(manners().items(), [True, False]):
        # On the scale of the reward, where that is not the scale of quality.
        margin = 1.9 * step * {"Clicks": 0.1, "Ratings": 0.875}.get(name, 1)
        verdicts: list[Counter[str]] = [Counter() for _ in candidates]
        for _ in range(TRIES):
            log = decisions(exploring(choices(14), 0.3), manner, CYCLES, dice)
            trace = write_trace(folder / "log.jsonl", lines(log, with_probabilities))
            for counts, it in zip(
                verdicts, dollhouse("compare", trace, *learners, "--margin", margin)["learners"][1:], strict=True
            ):
                counts[it["verdict"]] += 1
        shares = [
            counts[verdict] / TRIES for counts, verdict in zip(verdicts, ["pass", "fail", "fail", "pass"], strict=True)
        ]
        rows.append([name, "yes" if with_probabilities else "no", *(f"{share:.1%}" for share in shares)])
    header = [
        "Feedback",
        "Probabilities",
        "Just worse: passed",
        "Just better: failed",
        "Far worse: failed",
        "Far better: passed",
    ]
    table(f"The gate on a trace, in {TRIES} tries", header, rows)


def worlds(_: Path) -> None:
    """The true difference is taken from 5,000 other homes, and the margin is set just inside it."""
    rows = []
    for world in ["family", "thumbs", "tolerant", "population"]:
        compare = ["compare", f"worlds/{world}.json", "--days", 10, "--learner", "default", "--learner", "frequent"]
        difference = dollhouse(*compare, "--homes", 5000, "--seed", SEED)["learners"][1]["difference"]
        if difference > 0:
            compare[-3], compare[-1] = compare[-1], compare[-3]
        cells = []
        for homes in FLEETS:
            tries = [[*compare, "--homes", homes, "--seed", SEED + 1 + number] for number in range(TRIES)]
            passed = [dollhouse(*it, "--margin", 0.95 * abs(difference))["verdict"] == "pass" for it in tries]
            failed = [dollhouse(*it, "--margin", 1.05 * abs(difference))["verdict"] == "fail" for it in tries]
            cells.append(f"{statistics.fmean(passed):.1%}, {statistics.fmean(failed):.1%}")
        rows.append([world, f"{-abs(difference):.3f}", *cells])
    header = ["World", "True difference", *(f"{homes} homes" for homes in FLEETS)]
    table(f"Passed just past the margin, and failed just within it, in {TRIES} tries", header, rows)


def real(folder: Path) -> None:
    with (folder / "bts.csv").open() as file:
        logged = list(csv.DictReader(file))
    chance = 1 / len({row["item_id"] for row in logged})
    examples = [(float(row["propensity_score"]), float(row["click"]), chance) for row in logged]
    plain = [ips.Estimator(), snips.Estimator()]
    for estimator, example in product(plain, examples):
        estimator.add_example(*example)
    ours = dollhouse("compare", folder / "bts.csv", "--learner", "uniform")["learners"][1]
    own_log = dollhouse("replay", folder / "random.csv", "--learner", "recorded")["acceptance"]
    rows = [
        [key, f"{ours['off_policy'][key]:.9f}", f"{estimator.get():.9f}"]
        for key, estimator in zip(["inverse_propensity", "self_normalised"], plain, strict=True)
    ]
    table("The uniform policy, from the other's log", ["Estimator", "Dollhouse", "vw-estimators"], rows)
    heaviest = chance / min(probability for probability, _, _ in examples)
    ends = {"Dollhouse": [ours["reward"]["low"], ours["reward"]["high"]], **peers(examples, heaviest)}
    rows = [[name, f"{low:.4f} to {high:.4f}", str(low <= own_log <= high)] for name, (low, high) in ends.items()]
    table(f"Its interval, against the {own_log} of its own log", ["Interval", "95%", "Holds it"], rows)


if __name__ == "__main__":
    build()
    for part in sys.argv[1:] or ["intervals", "gates", "worlds"]:
        with tempfile.TemporaryDirectory() as scratch:
            name, _, path = part.partition("=")
            parts = {"intervals": intervals, "gates": gates, "worlds": worlds, "real": real}
            parts[name](Path(path).resolve() if path else Path(scratch))
