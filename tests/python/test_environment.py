"""A home as a Gymnasium environment."""

import collections
import json
import subprocess
import sys
from pathlib import Path

import dollhouse
import gymnasium
import numpy
import pytest
from gymnasium.utils.env_checker import check_env


def episode(env, choose, seed=0):
    """Each step's observation, action, reward and info."""
    (observation, info), is_over = env.reset(seed=seed), False
    while not is_over:
        action = choose(observation, info)
        after, reward, has_terminated, is_over, info = env.step(action)
        assert after in env.observation_space and not has_terminated
        yield observation, action, reward, info
        observation = after


def at_random(env):
    env.action_space.seed(1)
    return lambda _, info: env.action_space.sample(mask=info["action_mask"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("world", [None, "worlds/studio.json", "worlds/population.json"])
def test_it_passes_gymnasiums_own_checks(world):
    check_env(gymnasium.make("dollhouse:Home-v0", world=world, days=3).unwrapped)


def test_it_is_found_whichever_is_imported_first():
    for imports in ("gymnasium", "dollhouse, gymnasium"):
        subprocess.run(
            [sys.executable, "-c", f"import {imports}; gymnasium.make('dollhouse:Home-v0', days=1)"], check=True
        )


def test_it_has_the_days_of_a_run_and_the_truth_only_in_info():
    env = gymnasium.make("dollhouse:Home-v0", world="worlds/one-choice.json", days=4)
    steps = list(episode(env, at_random(env), seed=7))
    cycles = dollhouse.run("worlds/one-choice.json", days=4, seed=7).cycles
    truths = [", ".join(f"{link} ({link.service})" for link in info["truth"]) or "no links" for *_, info in steps]
    assert truths == cycles.truth.tolist()
    assert all(reward == info["feedback"].count("accept") for _, _, reward, info in steps)
    assert 0 < sum(step[2] for step in steps) < len(steps)


def test_a_silent_resident_gives_no_reward_however_well_they_are_served():
    world = json.loads(Path("worlds/studio.json").read_text())
    world["residents"]["Noor"]["feedback"] = {"silence": 1}
    world["life"] = []
    Path("silent.json").write_text(json.dumps(world))
    env = gymnasium.make("dollhouse:Home-v0", world="silent.json", days=10)
    steps = list(episode(env, at_random(env)))
    assert any(info.get("jaccard") == 1 for *_, info in steps) and not any(step[2] for step in steps)


def test_the_mask_keeps_to_capacities_and_limits_and_a_masked_action_does_nothing():
    world = json.loads(Path("worlds/studio.json").read_text()) | {"limits": [{"to": "soundbar"}]}
    Path("limited.json").write_text(json.dumps(world))
    env = gymnasium.make("dollhouse:Home-v0", world="limited.json", days=10)
    situation, providers = env.reset(seed=0)[1]["situation"], set()
    for *_, info in episode(env, at_random(env)):
        assert not info["was_masked"]
        if "served" in info:
            assert sorted(situation.assemble(info["served"])) == sorted(info["served"])
            providers |= {link.provider for link in info["served"]}
        situation = info["situation"]
    assert "headphones" in providers and "soundbar" not in providers
    masked = list(episode(env, lambda _, info: info["action_mask"].argmin()))
    assert all(info["was_masked"] and not info.get("served") for *_, info in masked)


def test_an_agent_can_learn_from_observations_and_rewards_alone():
    env, dice = (
        gymnasium.make("dollhouse:Home-v0", world="worlds/one-choice.json", days=60),
        numpy.random.default_rng(0),
    )
    worth = collections.defaultdict(lambda: numpy.ones(env.action_space.n))

    def choose(observation, info):
        return numpy.argmax(
            info["action_mask"] * (1 + worth[observation["user"]] + dice.random(env.action_space.n) / 99)
        )

    scores = []
    for observation, action, reward, info in episode(env, choose):
        if "silence" not in info["feedback"]:
            worth[observation["user"]][action] += 0.2 * (reward - worth[observation["user"]][action])
        scores.append(info["jaccard"])
    chance = numpy.mean([info["jaccard"] for *_, info in episode(env, at_random(env))])
    assert numpy.mean(scores) > chance + 0.2
