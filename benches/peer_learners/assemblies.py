"""Every assembly that can be built, for the bandits, since a thumb is for a whole one."""

from collections import Counter
from functools import lru_cache
from itertools import product

from common import Json
from plain_learner import Option


@lru_cache(maxsize=1000)
def assemblies(options: tuple[Option, ...]) -> list[tuple[int, ...]]:
    """Each as the places of its options, one for each required service. A provider takes one link of a service."""

    def fits(assembly: tuple[int, ...]) -> bool:
        jobs = Counter(options[at][1:] for at in assembly if options[at][2] is not None)
        return all(count == 1 for count in jobs.values())

    return list(filter(fits, product(*needs(options))))


def needs(options: tuple[Option, ...]) -> list[list[int]]:
    """The places of the options for each required service."""
    places: dict[tuple[str, str], list[int]] = {}
    for at, option in enumerate(options):
        places.setdefault(option[:2], []).append(at)
    return list(places.values())


def links_of(options: list[Option]) -> list[Json]:
    return [{"from": requirer, "to": to, "service": service} for requirer, service, to in options if to is not None]
