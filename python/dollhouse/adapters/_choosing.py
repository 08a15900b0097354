"""Learns as a bandit does. Each required service is one choice in turn, and all of a cycle's share its reward."""

from collections.abc import Iterator

from .._native import Link, Situation
from .._words import Lesson, Need

Options = list[Link | None]


def choices(situation: Situation, links: list[Link]) -> Iterator[tuple[Need, Options]]:
    """Each need with the providers that are still free, given the `links` so far, and last going without."""
    for need in situation.needs:
        free = [link for link in need.links if len(situation.assemble([*links, link])) > len(links)]
        yield need, [*free, None]


def choices_made(lesson: Lesson) -> Iterator[tuple[Need, Options, int]]:
    """The same for what was served, with the place of the option that was taken."""
    links: list[Link] = []
    for need, options in choices(lesson.situation, links):
        at = next((at for at, link in enumerate(options) if link in lesson.proposal), len(options) - 1)
        yield need, options, at
        links += filter(None, [options[at]])
