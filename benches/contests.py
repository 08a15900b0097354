"""The default learner's error beside that of its peers, each with the best settings that a search finds."""

import json
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from common import ROOT, Json, dollhouse, estimate, table, write_trace
from households import KINDS, household
from peer_learners.bayesian import LINUCB, THOMPSON
from peer_learners.model import Peer
from peer_learners.search import Space, on_or_off, refined, search
from peer_learners.supervised import RIVER, VW_CLASSIFIER
from peer_learners.vw_explorer import VW_BANDIT
from peer_learners.workloads import ALONE, Home, Kept, Trace, digest

BASELINES = ["frequent", "frequent:context=0", "last-used", "last-used:context=0", "home-assistant"]
CORRECTED_PEERS = [RIVER, VW_CLASSIFIER]
BANDITS = [VW_BANDIT, LINUCB, THOMPSON]
DAYS = 180


def real(logs: Sequence[Path], folder: Path, kept: Kept) -> None:
    """A peer is scored with its best settings for each log, for all of them, and for the other logs alone."""
    traces, rows, found = [], [], []
    quality: dict[str, list[float]] = {"Default": [], "Best baseline": []}
    for number, log in enumerate(logs):
        traces.append(Trace(f"{log.name} {digest(log.read_bytes())}", folder / f"log-{number}.jsonl", kept))
        result = dollhouse("replay", log.resolve(), *ALONE, "--trace", traces[-1].path)
        best = max(result["baselines"], key=lambda it: it["jaccard"])
        low, high = best["interval"]
        rows.append([log.name, f"{result['cycles']:,}", f"`{best['learner']}`", f"{-high:+.3f} to {-low:+.3f}"])
        quality["Default"].append(result["quality"]["jaccard"])
        quality["Best baseline"].append(best["jaccard"])
    for peer in CORRECTED_PEERS:
        winners = [tuned(peer, [trace]) for trace in traces]
        single = tuned_for_all(peer, traces, winners)
        own = [min([*winners, single], key=partial(trace.error, peer)) for trace in traces]
        quality[peer.name] = [1 - trace.error(peer, it) for trace, it in zip(traces, own, strict=True)]
        quality[f"{peer.name}, one setting"] = [1 - trace.error(peer, single) for trace in traces]
        if len(traces) > 1:
            quality[f"{peer.name}, held out"] = [1 - held_out(peer, traces, winners, at) for at in range(len(traces))]
        found += [(log.name, peer.name, it) for log, it in zip(logs, own, strict=True)]
        found.append(("all logs", peer.name, single))
    rows.append(["Mean", "", "", ""])
    for column in quality.values():
        for row, value in zip(rows, [*column, statistics.fmean(column)], strict=True):
            row.insert(-2, f"{value:.3f}")
    table("Quality on real logs", ["Log", "Cycles", *quality, "The best baseline is", "Default minus that"], rows)
    settings_table(found)


def households(folder: Path, kept: Kept) -> None:
    def trace(kind: str, seed: int) -> Trace:
        path = write_trace(folder / f"household-{seed}.jsonl", household(kind, seed))
        return Trace(f"{kind} household {digest(path.read_bytes())}", path, kept)

    rows, found, totals = [], [], []
    first: dict[str, Json] = {}
    for kind in KINDS:
        tuning = [trace(kind, seed) for seed in range(2)]
        best = {peer.name: tuned(peer, tuning, first.get(peer.name)) for peer in CORRECTED_PEERS}
        first = first or best
        errors = errors_on((trace(kind, seed) for seed in range(100, 110)), CORRECTED_PEERS, best, BASELINES)
        ours, baseline, theirs = errors["default"], least(errors, BASELINES), errors[least(errors)]
        cells = [mean(errors[name]) for name in ["default", *best]]
        rows.append([kind, *cells, f"{mean(errors[baseline])}, `{baseline}`", gap(ours, theirs), less(ours, theirs)])
        totals.append((sum(ours), sum(theirs)))
        found += [(kind, name, settings) for name, settings in best.items()]
    rows.append(["All four", *[""] * (len(rows[0]) - 2), less(*zip(*totals, strict=True))])
    header = ["Residents", "Default", *first, "Best baseline", "Default minus the best", "Less error by"]
    table("Error on generated households", header, rows)
    settings_table(found)


def unpredictable(folder: Path, kept: Kept) -> None:
    world = ROOT / "worlds" / "unpredictable.json"
    best = tuned_in(world, CORRECTED_PEERS, 45, folder, kept)
    homes = [Home(world, DAYS, seed, kept) for seed in range(100, 103)]
    errors = errors_on(homes, CORRECTED_PEERS, best, BASELINES)
    quality = {name: 1 - statistics.fmean(values) for name, values in errors.items()}
    possible = statistics.fmean(home.run()["best_possible"] for home in homes)
    rows = [[name, f"{it:.4f}", f"{possible - it:.4f}"] for name, it in quality.items()]
    table("Unpredictable homes", ["Learner", "Quality", "Distance"], [*rows, ["Best possible", f"{possible:.4f}", ""]])
    rival = least(errors)
    print(
        f"\nThe default's distance is {(possible - quality['default']) / (possible - quality[rival]):.0%} of that of "
        f"{rival}. Its error minus theirs is {gap(errors['default'], errors[rival])}."
    )
    settings_table((world.name, *it) for it in best.items())


def thumbs(folder: Path, kept: Kept) -> None:
    family = folder / "family-thumbs.json"
    usual = json.loads((ROOT / "worlds" / "family.json").read_text())
    family.write_text(json.dumps(usual | {"everyone": {"feedback": "thumbs"}}))
    rows, found = [], []
    for world in [ROOT / "worlds" / "one-choice.json", family]:
        best = tuned_in(world, BANDITS, 60, folder, kept, is_thumbs=True)
        bandit = tuned_bandit(Home(world, DAYS, 0, kept))
        errors = errors_on((Home(world, DAYS, seed, kept) for seed in range(100, 105)), BANDITS, best, [bandit])
        ours, theirs = errors["default"], errors[least(errors)]
        cells = [*(mean(errors[name]) for name in ["default", *best]), f"{mean(errors[bandit])}, `{bandit}`"]
        rows.append([world.stem, *cells, gap(ours, theirs), less(ours, theirs)])
        found += [(world.stem, *it) for it in best.items()]
    header = ["World", "Default", *best, "Built-in bandit", "Default minus the best", "Less error by"]
    table("Error with only accepts and rejections", header, rows)
    settings_table(found)


def tuned_for_all(peer: Peer, traces: Sequence[Trace], starts: Sequence[Json]) -> Json:
    def error(settings: Json) -> float:
        return statistics.fmean(trace.error(peer, settings) for trace in traces)

    return search(replace(peer.space, starts=[min(starts, key=error)]), [error], rounds=1)


def held_out(peer: Peer, traces: Sequence[Trace], winners: Sequence[Json], at: int) -> float:
    """The error on one trace, of whichever other trace's winner does best over all the others."""
    others = [other for other in range(len(traces)) if other != at]

    def error(settings: Json) -> float:
        return sum(traces[other].error(peer, settings) for other in others)

    return traces[at].error(peer, min((winners[other] for other in others), key=error))


def tuned_in(
    world: Path, peers: Sequence[Peer], days: int, folder: Path, kept: Kept, is_thumbs: bool = False
) -> dict[str, Json]:
    """A whole search on so many days of one home, and then the numbers again at full length in another."""
    short, full = (Home(world, *it, kept).recording(folder, is_thumbs) for it in [(days, 0), (DAYS, 1)])
    return {peer.name: refined(peer.space, tuned(peer, [short]), partial(full.error, peer)) for peer in peers}


def tuned_bandit(home: Home) -> str:
    name = "bandit:epsilon={epsilon}"
    space = Space([{"epsilon": 0.05}], {"epsilon": None}, {})
    return name.format(**search(space, [lambda settings: home.built_in_error(name.format(**settings))]))


def tuned(peer: Peer, traces: Sequence[Trace], like: Json | None = None) -> Json:
    """The search may also drop any field. Begun with the features of settings that suit a like task, it is shorter."""
    switches = peer.space.switches | on_or_off(f"without {field}" for field in traces[0].fields())
    features = {name: value for name, value in (like or {}).items() if name in switches or name == "mark size"}
    space = replace(peer.space, starts=[start | features for start in peer.space.starts], switches=switches)
    return search(space, [partial(trace.error, peer) for trace in traces], rounds=1 if like else 2)


def errors_on(
    workloads: Iterable[Trace | Home], peers: Sequence[Peer], settings: dict[str, Json], built_in: Sequence[str]
) -> dict[str, list[float]]:
    errors: dict[str, list[float]] = {}
    for workload in workloads:
        for learner in ["default", *built_in]:
            errors.setdefault(learner, []).append(workload.built_in_error(learner))
        for peer in peers:
            errors.setdefault(peer.name, []).append(workload.error(peer, settings[peer.name]))
    return errors


def least(errors: dict[str, list[float]], among: Sequence[str] = ()) -> str:
    """The learner that errs least, of these or else of all but the default."""
    return min(among or [name for name in errors if name != "default"], key=lambda name: sum(errors[name]))


def mean(values: Sequence[float]) -> str:
    return f"{statistics.fmean(values):.4f}"


def gap(ours: Sequence[float], theirs: Sequence[float]) -> str:
    return estimate([own - other for own, other in zip(ours, theirs, strict=True)])


def less(ours: Sequence[float], theirs: Sequence[float]) -> str:
    return f"{1 - sum(ours) / sum(theirs):.0%}"


def settings_table(found: Iterable[tuple[str, str, Json]]) -> None:
    def in_words(settings: Json) -> list[str]:
        values = [f"{name}={value}" for name, value in settings.items() if not isinstance(value, bool)]
        return [", ".join(values), ", ".join(name for name, value in settings.items() if value is True)]

    rows = ([task, peer, *in_words(settings)] for task, peer, settings in found)
    table("The best settings there", ["For", "Peer", "Settings", "Switched on"], rows)
