"""One simulated home as a Gymnasium environment.

env = gymnasium.make("dollhouse:Home-v0", world="worlds/studio.json", days=30)
observation, info = env.reset(seed=7)
observation, reward, _, truncated, info = env.step(env.action_space.sample(mask=info["action_mask"]))
"""

from __future__ import annotations

import collections
from collections.abc import Iterable, Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ._errors import UsageError
from ._flags import Path
from ._native import Home, Link, Situation
from ._words import Need

__all__ = ["HomeEnv"]

Observation = dict[str, Any]

_LEAVE_IT = 0
_DAYS_TO_SURVEY = 60
# For what the survey did not meet, such as a lamp that is bought later.
_SPARE_SLOTS = {"components": 48, "services": 16, "users": 16, "words": 32, "numbers": 4}
_LARGEST_NUMBER = 1e9


class _Slots:
    """Gives each name a number from 1. When none is left, the name that was seen longest ago gives up its own."""

    def __init__(self, names: Iterable[str], spare: int) -> None:
        self.numbers = collections.OrderedDict((name, at) for at, name in enumerate(sorted(names), start=1))
        self.size = 1 + len(self.numbers) + spare

    def of(self, name: str) -> int:
        if name not in self.numbers:
            is_full = len(self.numbers) + 1 == self.size
            self.numbers[name] = self.numbers.popitem(last=False)[1] if is_full else len(self.numbers) + 1
        self.numbers.move_to_end(name)
        return self.numbers[name]

    def marked(self, names: Iterable[str]) -> NDArray[np.int8]:
        marks = np.zeros(self.size, np.int8)
        marks[[self.of(name) for name in names]] = 1
        return marks


class HomeEnv(gymnasium.Env[Observation, int]):
    """Each step picks the provider for one required service. A cycle is served once all of them have had their step.

    Action 0 leaves the service as it is, and any other is a component's number, as `names("components")` gives it.
    One that the mask rules out counts as 0. A service that takes several providers is asked about until it is full or
    gets a 0.

    The reward is the sum of those of the answers that came in during the step, late ones too. Silence gives nothing.

    An observation has the `requirer` and the `service` that the step is about, the `user`, `hour` and `weekday`,
    the context's `words` and `numbers`, and marks for the components that are `present` and those `linked` so far.

    `info` has the `action_mask` and the `situation`. After a step it also has the `feedback` that came in, and whether
    the action `was_masked`. After a cycle it has what was `served`, the `truth` and their `jaccard`.

    Args:
        world: A world, or a scenario with a timeline. With none, it is the family house.
        days: How long an episode is. `reset(seed=7)` gives the days of `dollhouse run --seed 7`.
        render_mode: Gymnasium may pass it. Nothing is drawn.
    """

    def __init__(self, world: Path | None = None, days: int | None = None, render_mode: None = None) -> None:
        self._world, self._days = world, days
        self._surveyed = _survey(world, days)
        self._slots = self._new_slots()
        sizes = {kind: slots.size for kind, slots in self._slots.items()}
        self.action_space = spaces.Discrete(sizes["components"])  # type: ignore[assignment]
        self.observation_space = spaces.Dict(
            requirer=spaces.Discrete(sizes["components"]),
            service=spaces.Discrete(sizes["services"]),
            user=spaces.Discrete(sizes["users"]),
            hour=spaces.Discrete(24),
            weekday=spaces.Discrete(7),
            words=spaces.MultiBinary(sizes["words"]),
            numbers=spaces.Box(-_LARGEST_NUMBER, _LARGEST_NUMBER, (sizes["numbers"],), np.float32),
            present=spaces.MultiBinary(sizes["components"]),
            linked=spaces.MultiBinary(sizes["components"]),
        )
        self._needs: collections.deque[Need] = collections.deque()
        self._links: list[Link] = []

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begins the home's life again, with these days or else with new ones."""
        super().reset(seed=seed)
        self._home = Home(self._world, int(self.np_random.integers(2**53)) if seed is None else seed, self._days)
        self._slots = self._new_slots()
        if not self._begin_a_cycle():
            raise UsageError("nobody in this home asks for anything; give it more days")
        self._home.take_answers()
        return self._observe(), self._info()

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """The episode is truncated when its days are up, and never terminates."""
        if not self._needs:
            raise gymnasium.error.ResetNeeded("there is no episode under way; call reset()")
        if not self.action_space.contains(action):
            raise UsageError(f"{action!r} is not in {self.action_space}")
        link = self._choices().get(int(action))
        ending: dict[str, Any] = {"was_masked": link is None and action != _LEAVE_IT}
        self._links += [link] if link else []
        if link is None or not self._choices():
            self._needs.popleft()
        while self._needs and not self._choices():
            self._needs.popleft()
        is_over = False
        if not self._needs:
            truth, jaccard = self._home.serve(self._links)
            ending |= {"served": self._links, "truth": truth, "jaccard": jaccard}
            is_over = not self._begin_a_cycle()
        answers = self._home.take_answers()
        reward = float(sum(reward or 0.0 for _, reward in answers))
        return self._observe(), reward, False, is_over, self._info() | ending | {"feedback": [it[0] for it in answers]}

    def action_masks(self) -> NDArray[np.bool_]:
        """The actions that can be taken now, under the name that maskable agents look for. Limits count too."""
        mask = np.zeros(self._slots["components"].size, np.bool_)
        mask[[_LEAVE_IT, *self._choices()]] = True
        return mask

    def names(self, kind: str) -> dict[int, str]:
        """What each number now stands for, among `components`, `services`, `users`, `words` or `numbers`."""
        return dict(sorted((number, name) for name, number in self._slots[kind].numbers.items()))

    def _new_slots(self) -> dict[str, _Slots]:
        return {kind: _Slots(self._surveyed[kind], spare) for kind, spare in _SPARE_SLOTS.items()}

    def _begin_a_cycle(self) -> bool:
        """Moves on to the next with anything to choose, and returns whether there is one."""
        self._links = []
        while situation := self._home.next_situation():
            self._situation, self._needs = situation, collections.deque(situation.needs)
            if self._needs:
                return True
            self._home.serve([])
        return False

    def _choices(self) -> dict[int, Link]:
        def has_room(link: Link) -> bool:
            return len(self._situation.assemble([*self._links, link])) > len(self._links)

        links = self._needs[0].links if self._needs else []
        return {self._slots["components"].of(link.provider): link for link in links if has_room(link)}

    def _observe(self) -> Observation:
        situation, slots, time = self._situation, self._slots, self._situation.time
        numbers = np.zeros(slots["numbers"].size, np.float32)
        for field, value in _numbers(situation).items():
            numbers[slots["numbers"].of(field)] = np.clip(value, -_LARGEST_NUMBER, _LARGEST_NUMBER)
        return {
            "present": slots["components"].marked(situation.present),
            "linked": slots["components"].marked(link.provider for link in self._links),
            "requirer": slots["components"].of(self._needs[0].requirer) if self._needs else 0,
            "service": slots["services"].of(self._needs[0].service) if self._needs else 0,
            "user": slots["users"].of(situation.user) if situation.user else 0,
            "hour": time.hour if time else 0,
            "weekday": time.weekday() if time else 0,
            "words": slots["words"].marked(_words(situation)),
            "numbers": numbers,
        }

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self.action_masks().astype(np.int8), "situation": self._situation}


def _survey(world: Path | None, days: int | None) -> dict[str, set[str]]:
    """The names that the home's first days have. They keep their numbers from one episode to the next."""
    home, names = Home(world, 0, min(days or _DAYS_TO_SURVEY, _DAYS_TO_SURVEY)), collections.defaultdict(set)
    while situation := home.next_situation():
        names["components"].update(situation.present)
        names["services"].update(need.service for need in situation.needs)
        names["users"].update([situation.user] if situation.user else [])
        names["words"].update(_words(situation))
        names["numbers"].update(_numbers(situation))
        home.serve([])
    return names


def _numbers(situation: Situation) -> dict[str, float]:
    return {field: value for field, value in situation.context.items() if isinstance(value, float)}


def _words(situation: Situation) -> Iterator[str]:
    """A missing value is a word too, so that it differs from a number that is 0."""
    return (f"{field}={value}" for field, value in situation.context.items() if not isinstance(value, float))
