"""Fit a `Scorer` with scikit-learn."""

import json
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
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


def fit_scorer(examples: Examples, penalty: float) -> Scorer:
    """The larger the penalty on its weights, the closer the network is to a linear model."""
    scaler = StandardScaler()
    table = scaler.fit_transform(np.array([*examples.features.values()]).T).astype(np.float32)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        networks = [
            MLPClassifier(
                (_UNITS,), solver="lbfgs", alpha=penalty, max_iter=_STEPS, random_state=seed
            ).fit(table, examples.labels, sample_weight=examples.weights)
            for seed in range(_NETWORKS)
        ]
    weights = np.hstack([network.coefs_[0] for network in networks]) / scaler.scale_[:, None]
    return Scorer(
        dict(zip(examples.features, weights, strict=True)),
        np.hstack([network.intercepts_[0] for network in networks]) - scaler.mean_ @ weights,
        np.vstack([network.coefs_[1] for network in networks]).ravel() / _NETWORKS,
        float(np.mean([network.intercepts_[1] for network in networks])),
    )


def weights_text(model: Any) -> str:
    """JSON with a line for each feature or term, so that a refit reads as a diff."""
    if not isinstance(model, Mapping):
        return json.dumps(model, ensure_ascii=False, separators=(",", ":"))
    lines = (f"{weights_text(key)}:{weights_text(value)}" for key, value in model.items())
    return "{\n" + ",\n".join(lines) + "\n}"
