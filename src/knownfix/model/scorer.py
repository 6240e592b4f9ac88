"""A fitted model as plain data: named features in, a chance out."""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Features = dict[str, float]  # of one thing, by name
Columns = dict[str, Floats]  # of several things, with a value for each

_DIGITS = 4


class Scorer:
    """A network with one hidden layer. scikit-learn fits it, and NumPy applies it."""

    def __init__(
        self, weights: Mapping[str, ArrayLike], biases: ArrayLike, outputs: ArrayLike, base: float
    ) -> None:
        """`weights` has, for each feature, its weight in each unit."""
        self.features = tuple(weights)
        self._pick = itemgetter(*weights)
        self._weights = np.array([*weights.values()], np.float64)
        self._biases, self._outputs = np.array(biases, np.float64), np.array(outputs, np.float64)
        self._base = base

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**data)

    def to_json(self) -> dict[str, Any]:
        return {
            "weights": dict(zip(self.features, self._weights.round(_DIGITS).tolist(), strict=True)),
            "biases": self._biases.round(_DIGITS).tolist(),
            "outputs": self._outputs.round(_DIGITS).tolist(),
            "base": round(self._base, _DIGITS),
        }

    def log_odds(self, features: Columns | Sequence[Features]) -> Floats:
        if isinstance(features, dict):
            table = np.array(self._pick(features), np.float64).T
        else:
            table = np.array([*map(self._pick, features)], np.float64)
        units = table.reshape(-1, len(self.features)) @ self._weights + self._biases
        odds: Floats = np.maximum(units, 0) @ self._outputs + self._base
        return odds

    def chances(self, features: Columns | Sequence[Features]) -> Floats:
        return chance_of(self.log_odds(features))


def chance_of(log_odds: Floats) -> Floats:
    chances: Floats = (1 + np.tanh(log_odds / 2)) / 2
    return chances
