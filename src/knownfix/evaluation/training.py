"""Fit a `Scorer` with scikit-learn."""

import json
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from knownfix.model.scorer import Columns, Features, Floats, Scorer

# Several small networks, averaged, travel to other communities better than one large one.
_NETWORKS, _UNITS = 4, 8
_STEPS = 120


class Examples(NamedTuple):
    features: Columns
    labels: NDArray[np.bool_]
    weights: Floats

    def only(self, places: NDArray[np.intp]) -> "Examples":
        features = {name: values[places] for name, values in self.features.items()}
        return Examples(features, self.labels[places], self.weights[places])


def joined(parts: Iterable[Examples]) -> Examples:
    features, labels, weights = zip(*parts, strict=True)
    columns = {name: np.concatenate([part[name] for part in features]) for name in features[0]}
    return Examples(columns, np.concatenate(labels), np.concatenate(weights))


def as_columns(rows: Sequence[Features]) -> Columns:
    return {name: np.array([row[name] for row in rows], np.float64) for name in rows[0]}


def fit_scorer(examples: Examples, penalty: float, linear_share: float = 0) -> Scorer:
    """The mean of a few small networks, and of a logistic regression if it is given a share.

    The larger the penalty on their weights, the closer the networks are to a linear model too.
    """
    scaler, (_, labels, weights) = StandardScaler(), examples
    table = scaler.fit_transform(np.array([*examples.features.values()]).T).astype(np.float32)
    share = (1 - linear_share) / _NETWORKS
    inputs, biases, outputs, base = [], [], [], 0.0
    for seed in range(_NETWORKS):
        network = MLPClassifier(
            (_UNITS,), solver="lbfgs", alpha=penalty, max_iter=_STEPS, random_state=seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(table, labels, sample_weight=weights)
        inputs.append(network.coefs_[0])
        biases.append(network.intercepts_[0])
        outputs.append(share * network.coefs_[1].ravel())
        base += share * network.intercepts_[1].item()
    if linear_share:  # as two units, one for each sign of its sum
        line = LogisticRegression(C=1 / penalty, max_iter=500).fit(table, labels, weights)
        inputs.append(np.outer(line.coef_[0], [1, -1]))
        biases.append(np.zeros(2))
        outputs.append(np.array([linear_share, -linear_share]))
        base += linear_share * line.intercept_.item()
    unscaled = np.hstack(inputs) / scaler.scale_[:, None]
    named = dict(zip(examples.features, unscaled, strict=True))
    return Scorer(named, np.hstack(biases) - scaler.mean_ @ unscaled, np.hstack(outputs), base)


def weights_text(model: Any) -> str:
    """JSON with a line for each feature or term, so that a refit reads as a diff."""
    if not isinstance(model, Mapping):
        return json.dumps(model, ensure_ascii=False, separators=(",", ":"))
    lines = (f"{weights_text(key)}:{weights_text(value)}" for key, value in model.items())
    return "{\n" + ",\n".join(lines) + "\n}"
