"""What Python users stored with a release must open in every later one. Never edit these samples; add new ones."""

import shutil
from pathlib import Path

import dollhouse
import pytest
from dollhouse import _native, adapters
from mabwiser.mab import MAB, LearningPolicy
from river import linear_model
from sklearn.linear_model import SGDClassifier

STORED = Path(__file__).parents[1] / "stored" / "2"
COMPONENTS = {"Dial": {"requires": ["Level"]}, "Lamp": {"provides": ["Level"]}, "Fan": {"provides": ["Level"]}}


class Diarist:
    """Keeps every kind of object that a learner is given, and serves what was last asked for."""

    def __init__(self, seed, patience=3):
        self.patience = patience
        self.kept = []

    def propose(self, situation, seed):
        return self.kept[-1][0].ideal if self.kept else []

    def learn(self, lesson, seed):
        if lesson.ideal:
            self.kept = [(lesson, lesson.situation.needs, dollhouse.Proposal(lesson.proposal, confidence=0.5))]


LEARNERS = {
    "pickled": Diarist,
    "river": adapters.River(linear_model.LogisticRegression()),
    "river-rates": adapters.River(linear_model.LogisticRegression(), features="rates"),
    "scikit-learn": adapters.ScikitLearn(SGDClassifier(loss="log_loss"), columns=256),
    "vowpal-wabbit": adapters.VowpalWabbit("--csoaa_ldf m"),
    "mabwiser": adapters.MabWiser(MAB(["any"], LearningPolicy.LinUCB(alpha=0.1)), columns=8),
}


@pytest.mark.parametrize("name", LEARNERS)
def test_a_stored_model_still_knows_what_it_was_taught(name):
    def quality(**flags):
        exam = STORED / "python" / "exam.jsonl"
        return dollhouse.replay(exam, LEARNERS[name], guard="off", **flags).summary["quality"]["jaccard"]

    assert quality(from_=STORED / "python" / f"{name}.snapshot") == 1 > quality()


def test_a_stored_guard_goes_on_with_its_pickled_models():
    shutil.copytree(STORED / "python" / "guard", "state")
    with dollhouse.Guard(Diarist, state="state") as guard:
        assert [str(it) for it in guard.propose(COMPONENTS, home="ash").links] == ["Dial -> Fan"]


def test_the_numbers_of_features_are_those_that_stored_models_were_taught_with():
    context = {"room": "den", "lux": 40.5, "dark": True, "noise": None}
    time = "2026-01-05T07:10:00+01:00"
    situation = dollhouse.Situation(components=COMPONENTS, user="ana", context=context, time=time)
    assert _native.crosses(situation) == [
        0,
        530578642812073395,
        501112705017261750,
        677614596488418026,
        170673447608797037,
        221391917989093577,
        193381589502557735,
        974651731252603671,
    ]
    assert [sum(row) for row in _native.rows(situation)] == [
        4339681966050017049,
        3963463114644679587,
        6332328655924026837,
    ]
