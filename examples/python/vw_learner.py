"""Cost-sensitive classification from Vowpal Wabbit, with each option as a label of its own.

pip install vowpalwabbit
dollhouse run --days 60 --learner 'exec:python3 examples/python/vw_learner.py' --set rate=0.5
"""

import base64
import tempfile
import zlib
from pathlib import Path

from plain_learner import Json, Option, serve
from vowpalwabbit import Workspace

# The resident and the context are namespace c, and the option is namespace a.
CROSSES = ["-q", "ca", "--cubic", "cca"]


class VwModel:
    def __init__(self, settings: Json) -> None:
        self.arguments = ["--quiet", "--csoaa_ldf", "m", "-l", str(float(settings.get("rate", 0.5))), *CROSSES]
        self.workspace = Workspace(arg_list=self.arguments)

    def score(self, situation: Json, options: list[Option]) -> list[float]:
        examples = self.workspace.parse(example(situation, options, None))
        self.workspace.predict(examples)
        scores = [-line.get_partial_prediction() for line in examples[1:]]
        self.workspace.finish_example(examples)
        return scores

    def learn(self, situation: Json, options: list[Option], wanted: list[bool]) -> None:
        self.workspace.learn(example(situation, options, wanted))

    def save(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            self.workspace.save(Path(folder, "model"))
            return base64.b64encode(Path(folder, "model").read_bytes()).decode()

    def load(self, state: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "model").write_bytes(base64.b64decode(state))
            self.workspace = Workspace(arg_list=[*self.arguments, "-i", str(Path(folder, "model"))])


def example(situation: Json, options: list[Option], wanted: list[bool] | None) -> list[str]:
    """One cycle in VW's text format. Numbers in the context would need scaling, and are left out."""
    words = [item for item in situation["context"].items() if isinstance(item[1], str | bool)]
    costs = [""] * len(options) if wanted is None else [f":{int(not is_wanted)}" for is_wanted in wanted]
    labels = enumerate(zip(options, costs, strict=True), start=1)
    context = " ".join(feature(item) for item in [("user", situation["user"]), *words])
    return [f"shared |c {context}", *(f"{number}{cost} |a {feature(option)}" for number, (option, cost) in labels)]


def feature(thing: object) -> str:
    """A hash, since a name may hold the spaces, colons and bars that VW's format is made of."""
    return f"f{zlib.crc32(repr(thing).encode()):x}"


if __name__ == "__main__":
    serve("vowpal-wabbit", VwModel)
