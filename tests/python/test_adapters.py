"""Each adapter, on the real library."""

import pickle
from pathlib import Path

import dollhouse
import joblib
import pytest
from dollhouse import adapters
from mabwiser.mab import MAB, LearningPolicy, NeighborhoodPolicy
from river import linear_model, naive_bayes, optim, preprocessing, tree
from sklearn.linear_model import LogisticRegression, SGDClassifier, SGDRegressor
from sklearn.naive_bayes import MultinomialNB
from vowpalwabbit import Workspace

CLASSIFIERS = {
    "river": adapters.River(linear_model.LogisticRegression(optim.AdaGrad(0.5))),
    "river regressor": adapters.River(linear_model.LinearRegression()),
    "river pipeline": adapters.River(preprocessing.MaxAbsScaler() | naive_bayes.MultinomialNB()),
    "river scaled": adapters.River(preprocessing.StandardScaler() | linear_model.LogisticRegression()),
    "river tree": adapters.River(tree.HoeffdingTreeClassifier()),
    "river gaussian": adapters.River(naive_bayes.GaussianNB()),
    "scikit-learn": adapters.ScikitLearn(SGDClassifier(loss="log_loss", learning_rate="constant", eta0=0.2)),
    "scikit-learn regressor": adapters.ScikitLearn(SGDRegressor(learning_rate="constant", eta0=0.03)),
    "scikit-learn bayes": adapters.ScikitLearn(MultinomialNB(), columns=4096),
    "vw": adapters.VowpalWabbit(Workspace("--csoaa_ldf m --quiet")),
}
BANDITS = {
    "vw bandit": adapters.VowpalWabbit("--cb_explore_adf --epsilon 0.1"),
    "mabwiser greedy": adapters.MabWiser(MAB(["any"], LearningPolicy.EpsilonGreedy(0.1))),
    "mabwiser thompson": adapters.MabWiser(MAB(["any"], LearningPolicy.ThompsonSampling())),
    "mabwiser linucb": adapters.MabWiser(MAB(["any"], LearningPolicy.LinUCB(alpha=0.3))),
    "mabwiser lints": adapters.MabWiser(MAB(["any"], LearningPolicy.LinTS(alpha=0.1)), columns=32),
    "mabwiser radius": adapters.MabWiser(MAB(["any"], LearningPolicy.UCB1(0.3), NeighborhoodPolicy.Radius(2.5))),
}
# A saved model that seems to have other settings than its adapter would give a warning.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")
LAWS = ["valid", "repeatable", "resumable", "pure", "unseen"]


def quality(world, learner, **flags):
    days = dollhouse.run(world, learner, **{"days": 12, "guard": "off"} | flags).days
    return days.jaccard[len(days) // 2 :].mean()


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifier_learns_from_corrections(name):
    assert quality("worlds/studio.json", CLASSIFIERS[name]) > quality("worlds/studio.json", "rules") + 0.25


@pytest.mark.parametrize("name", [*BANDITS, "river"])
def test_it_learns_from_thumbs_alone(name):
    learner = (BANDITS | CLASSIFIERS)[name]
    assert quality("worlds/one-choice.json", learner) > quality("worlds/one-choice.json", "uniform") + 0.15


@pytest.mark.parametrize("name", ["river", "river tree", "scikit-learn", "vw", "vw bandit", "mabwiser greedy"])
def test_it_keeps_the_laws(name):
    world = "worlds/one-choice.json" if name in BANDITS else "worlds/studio.json"
    laws = [*LAWS, "probabilities"] if name == "vw bandit" else LAWS
    dollhouse.check(world, learner=(BANDITS | CLASSIFIERS)[name], law=laws).assert_passed()


@pytest.mark.parametrize("name", ["river", "scikit-learn", "vw", "vw bandit", "mabwiser linucb"])
def test_it_gives_the_same_under_the_guard_in_workers(name):
    learner = (BANDITS | CLASSIFIERS)[name]
    runs = [dollhouse.run("worlds/shared.json", learner, days=2, homes=2, threads=threads) for threads in (1, 2)]
    assert runs[0].summary["digest"] == runs[1].summary["digest"]


def test_a_tree_runs_and_the_given_model_is_left_untaught():
    model = tree.HoeffdingTreeClassifier()
    before = pickle.dumps(model)
    assert dollhouse.run("worlds/studio.json", lambda: adapters.River(model), days=2).summary["cycles"] > 0
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("name", ["river", "scikit-learn", "vw"])
def test_a_model_file_of_the_librarys_own_is_begun_from(name):
    learner = CLASSIFIERS[name]
    dollhouse.run("worlds/studio.json", learner, days=8, out="run")
    latest = max(Path("run/home-0").glob("*.snapshot"), key=lambda it: int(it.stem))
    Path("model").write_bytes(latest.read_bytes().split(b"\n", 1)[1])
    if name == "river":
        Path("model").write_bytes(pickle.dumps(pickle.loads(Path("model").read_bytes())["model"]))
    if name == "scikit-learn":
        joblib.dump(joblib.load("model")["model"], "model", compress=3)
    assert quality("worlds/studio.json", learner, days=1, from_="model") > quality(
        "worlds/studio.json", learner, days=1
    )
    if name == "river":
        with pytest.warns(UserWarning, match="other settings"):
            quality("worlds/studio.json", adapters.River(linear_model.LogisticRegression()), days=1, from_="model")
    if name == "vw":
        taught = adapters.VowpalWabbit("-i model")
        assert quality("worlds/studio.json", taught, days=1) == quality(
            "worlds/studio.json", learner, days=1, from_="model"
        )


@pytest.mark.parametrize(
    ("saved", "other"),
    [
        (CLASSIFIERS["river"], adapters.River(linear_model.LogisticRegression(optim.AdaGrad(0.5)), features="rates")),
        (CLASSIFIERS["scikit-learn bayes"], adapters.ScikitLearn(MultinomialNB())),
        (BANDITS["mabwiser lints"], adapters.MabWiser(MAB(["any"], LearningPolicy.LinTS(alpha=0.1)))),
    ],
)
def test_a_model_is_refused_by_an_adapter_that_makes_other_features(saved, other):
    with pytest.raises(dollhouse.UsageError, match="the model was saved with"):
        other.load(saved.save())


@pytest.mark.parametrize(
    ("adapter", "model"),
    [
        (adapters.River, linear_model.LogisticRegression),
        (adapters.ScikitLearn, LogisticRegression()),
        (adapters.VowpalWabbit, "--oaa 3"),
        (adapters.MabWiser, LearningPolicy.UCB1()),
        (adapters.MabWiser, MAB(["any"], LearningPolicy.UCB1(), NeighborhoodPolicy.KNearest(3))),
        (lambda model: dollhouse.run(learner=model), linear_model.LogisticRegression()),
    ],
)
def test_a_model_that_will_not_do_is_refused(adapter, model):
    with pytest.raises(dollhouse.UsageError):
        adapter(model)
