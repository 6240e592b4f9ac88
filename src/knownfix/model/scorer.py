"""Fitted models as plain data: named features in, a chance out."""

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


class Trees:
    """Boosted decision trees of one depth. scikit-learn fits them, and NumPy applies them."""

    def __init__(
        self, features: Sequence[str], splits: ArrayLike, limits: ArrayLike, leaves: ArrayLike
    ) -> None:
        """Each array has a row for each tree, whose node N has the children 2N + 1 and 2N + 2.

        A node sends to its second child what has more than its limit of the feature at its split.
        """
        self.features = tuple(features)
        self._splits, self._limits = np.array(splits, np.intp), np.array(limits, np.float64)
        self._leaves = np.array(leaves, np.float64)
        # Many forks make the same test. One complex number holds its feature and its limit.
        tests, places = np.unique((self._splits + 1j * self._limits).T.ravel(), return_inverse=True)
        self._tested, self._thresholds = tests.real.astype(np.intp), tests.imag
        self._tests = places.reshape(self._splits.T.shape)

    def to_json(self) -> dict[str, Any]:
        return {
            "features": list(self.features),
            "splits": self._splits.tolist(),
            "limits": self._limits.round(_DIGITS + 1).tolist(),
            "leaves": self._leaves.round(_DIGITS).tolist(),
        }

    def chances(self, features: Columns) -> Floats:
        """Every fork is decided at once, and hands up the leaf that one of its children reached."""
        table = np.array([features[name] for name in self.features], np.float64)
        goes_right = (table[self._tested] > self._thresholds[:, None])[self._tests].view(np.uint8)
        trees, width = self._leaves.shape
        reached = np.arange(width, dtype=np.uint8)[:, None, None]
        while width := width // 2:
            left, right = reached[::2], reached[1::2]
            reached = left + goes_right[width - 1 : 2 * width - 1] * (right - left)
        firsts = np.arange(trees)[:, None] * self._leaves.shape[1]
        return chance_of(self._leaves.take(firsts + reached[0]).sum(axis=0))


def chance_of(log_odds: Floats) -> Floats:
    chances: Floats = (1 + np.tanh(log_odds / 2)) / 2
    return chances
