"""The default learner's peers: what they are told, how they learn, and how their settings are found."""

import os
import sys

from common import ROOT

# They build on the example learners.
sys.path.insert(0, str(ROOT / "examples" / "python"))
# The matrices are small, so more threads would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
