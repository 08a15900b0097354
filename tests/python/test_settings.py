"""A stored model takes every changed setting, or is refused."""

import collections
import functools
import random

import dollhouse
import pytest
from dollhouse import adapters
from river import linear_model, optim
from sklearn.linear_model import SGDClassifier

COMPONENTS = {"dial": {"requires": ["Power"]}, "lamp": {"provides": ["Power"]}, "heater": {"provides": ["Power"]}}
observed = []


class Optimizer:
    def __init__(self, step):
        self.step = step
        self.update_count = 0


class Configurable:
    def __init__(self, rate=0.3, banned=(), half_life=1, step=0.1, prior=0, width=2):
        self.rate = rate
        self.forbidden = set(banned)
        self.decay = 0.5 ** (1 / half_life)
        self.optimizer = Optimizer(step)
        self.scores = collections.defaultdict(lambda: prior)
        self.weights = [random.random() for _ in range(width)]

    def propose(self, situation, seed):
        observed.append(self)
        return []

    def learn(self, lesson, seed):
        self.optimizer.update_count += 1
        self.scores["lamp"] += 1
        self.weights[0] += 1


def run_cycles(learner, cycle_count, **settings):
    with dollhouse.Guard(learner, state="state", set=settings) as guard:
        guard.declare(components=COMPONENTS)
        for _ in range(cycle_count):
            guard.feedback(guard.propose(COMPONENTS).id, ideal=["dial -> lamp"])
        observed.clear()
        return guard.propose(COMPONENTS), guard.events()


def test_every_setting_is_applied_wherever_the_learner_keeps_it():
    run_cycles(Configurable, 5)
    weights = observed[0].weights
    decision, _ = run_cycles(Configurable, 0, rate=0.9, banned=["heater"], half_life=0.5, step=0.7, prior=3)
    model = observed[0]
    assert decision.trouble is None
    assert (model.rate, model.forbidden, model.decay, model.optimizer.step) == (0.9, {"heater"}, 0.25, 0.7)
    assert (model.scores["lamp"], model.scores["unseen"], model.optimizer.update_count) == (5, 3, 5)
    assert model.weights == weights


def test_a_setting_that_reshapes_the_model_is_refused_and_nothing_is_lost():
    run_cycles(Configurable, 5)
    decision, events = run_cycles(Configurable, 0, rate=0.9, width=3)
    assert "`weights`" in decision.trouble and any(event.kind == "alert-opened" for event in events)
    decision, _ = run_cycles(Configurable, 0)
    assert (decision.trouble, observed[0].rate, observed[0].optimizer.update_count) == (None, 0.3, 5)


def test_a_changed_argument_of_a_partial_is_applied():
    dollhouse.run("worlds/studio.json", Configurable, days=1, guard="off", out="run")
    observed.clear()
    dollhouse.run("worlds/studio.json", functools.partial(Configurable, step=0.7), days=1, guard="off", from_="run")
    assert {model.optimizer.step for model in observed} == {0.7}


@pytest.mark.parametrize(
    "create_adapter",
    [
        lambda rate: adapters.River(linear_model.LogisticRegression(optim.SGD(rate))),
        lambda rate: adapters.ScikitLearn(SGDClassifier(loss="log_loss", learning_rate="constant", eta0=rate)),
    ],
)
def test_an_adapter_takes_a_changed_hyperparameter(create_adapter):
    def get_digest(rate):
        return dollhouse.run("worlds/studio.json", create_adapter(rate), days=2, from_="run", seed=1).summary["digest"]

    dollhouse.run("worlds/studio.json", create_adapter(0.01), days=1, out="run")
    assert get_digest(0.01) == get_digest(0.01) != get_digest(5.0)


def test_an_adapter_refuses_a_model_whose_optimizer_is_of_another_class():
    def create_adapter(optimizer):
        return adapters.River(linear_model.LogisticRegression(optimizer))

    dollhouse.run("worlds/studio.json", create_adapter(optim.SGD()), days=1, out="run")
    with pytest.raises(dollhouse.UsageError, match="optimizer"):
        dollhouse.run("worlds/studio.json", create_adapter(optim.Adam()), days=1, from_="run")
