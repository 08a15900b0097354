"""Finds a peer's best settings by climbing. Numbers move on ladders with no ends, so no best lies at an edge."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count

from common import Json

# The error of some settings on one workload.
Trial = Callable[[Json], float]

# Settings that err this much more than the best on the first workload are not tried on the others.
HOPELESS = 1.01
# A switch is only thrown for a gain of this share of the error, since less is mostly luck.
LEAST_GAIN = 0.002


@dataclass
class Space:
    # Settings whose best numbers are too far apart for one switch at a time to lead from one to another.
    starts: list[Json]
    # The numbers, with the setting that each one needs, if any. The first two are enough to judge a start by.
    ladders: dict[str, str | None]
    switches: dict[str, list[object]]


class Climber:
    def __init__(self, settings: Json, trials: Sequence[Trial]) -> None:
        self.settings, self.trials = settings, trials
        self.errors = [trial(settings) for trial in trials]

    def adopts(self, change: Json, least_gain: float = 0.0) -> bool:
        settings = self.settings | change
        errors = [self.trials[0](settings)]
        if errors[0] > HOPELESS * self.errors[0]:
            return False
        errors += [trial(settings) for trial in self.trials[1:]]
        is_better = sum(errors) < (1 - least_gain) * sum(self.errors)
        if is_better:
            self.settings, self.errors = settings, errors
        return is_better

    def climb(self, ladders: dict[str, str | None], factor: float) -> None:
        for name, needed in ladders.items():
            if name in self.settings and (needed is None or self.settings.get(needed)):
                start = self.settings[name]
                for step in (factor, 1 / factor):
                    for rung in count(1):
                        if not self.adopts({name: float(f"{start * step**rung:.3g}")}):
                            break
                    if self.settings[name] != start:
                        break

    def switch(self, switches: dict[str, list[object]]) -> None:
        for name, values in switches.items():
            for value in [it for it in values if it != self.settings.get(name, False)]:
                self.adopts({name: value}, LEAST_GAIN)


def on_or_off(names: Iterable[str]) -> dict[str, list[object]]:
    return {name: [False, True] for name in names}


def search(space: Space, trials: Sequence[Trial], rounds: int = 2) -> Json:
    """The numbers from each start; then, from the best, the switches and the numbers in turn; then finer steps."""
    climbers = [Climber(start, trials) for start in space.starts]
    for climber in climbers:
        climber.climb(dict(list(space.ladders.items())[:2]), 2)
    best = min(climbers, key=lambda climber: sum(climber.errors))
    for _ in range(rounds):
        before = best.settings
        best.switch(space.switches)
        best.climb(space.ladders, 2)
        if best.settings == before:
            break
    best.climb(space.ladders, 2**0.5)
    return best.settings


def refined(space: Space, settings: Json, trial: Trial) -> Json:
    """The numbers again, on a workload that is too long for a whole search."""
    climber = Climber(settings, [trial])
    climber.climb(space.ladders, 2)
    return climber.settings
