"""Make a learner of a model from another library, in one line.

    dollhouse.run(learner=adapters.River(linear_model.LogisticRegression()))

Each home gets a copy of the model as it was given. Each library is an extra, as in `pip install 'dollhouse[river]'`.
"""

from ._mabwiser import MabWiser
from ._river import River
from ._scikit_learn import ScikitLearn
from ._vowpal_wabbit import VowpalWabbit

__all__ = ["MabWiser", "River", "ScikitLearn", "VowpalWabbit"]
