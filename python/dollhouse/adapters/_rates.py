"""Dense features, for a model that can make nothing of sparse ones, as a tree or a scaler cannot."""

from .._native import Situation

# A rate is the plain mean of its first few lessons, and then follows the latest at this pace.
_LEAST_STEP = 0.1


class Rates:
    """For each sparse feature of an option, how often the option was lately wanted when it had that feature."""

    def __init__(self, known: dict[int, tuple[float, int]]) -> None:
        self.known = known

    def of(self, situation: Situation, rows: list[dict[int, float]]) -> list[dict[str, float]]:
        # In the order of the crosses.
        names = ["option", "user", *(f"context.{field}" for field in situation.context), "hours", "weekend"]
        return [dict(zip(names, self._rates(row), strict=False)) for row in rows]

    def learn(self, row: dict[int, float], is_wanted: bool) -> None:
        for feature in row:
            rate, count = self.known.get(feature, (0.0, 0))
            self.known[feature] = rate + max(1 / (count + 1), _LEAST_STEP) * (is_wanted - rate), count + 1

    def _rates(self, row: dict[int, float]) -> list[float]:
        """One that has never been met is taken to be the resident's, or else the option's."""
        rates: list[float] = []
        for feature in row:
            broader = rates[:2][-1] if rates else 0.0
            rates.append(self.known.get(feature, (broader, 0))[0])
        return rates
