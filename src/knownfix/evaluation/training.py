"""Fit a `Scorer` or `Trees` with scikit-learn."""

import json
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from knownfix.model.scorer import Columns, Features, Floats, Scorer, Trees

# Several small networks, averaged, travel to other communities better than one large one.
_NETWORKS, _UNITS = 4, 8
_STEPS = 120
_TREES, _DEPTH = 180, 4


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
    """The mean of a few small networks. The larger the penalty, the more linear they are."""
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


def fit_trees(examples: Examples, emphasis: Floats) -> Trees:
    """`emphasis` shapes the order that the trees learn, and is taken out of their chances again."""
    table = np.array([*examples.features.values()]).T
    fitted = HistGradientBoostingClassifier(
        max_iter=_TREES,
        max_depth=_DEPTH,
        learning_rate=0.06,
        min_samples_leaf=100,
        max_features=0.25,
        max_bins=31,
        early_stopping=False,
        random_state=0,
    ).fit(table, examples.labels, examples.weights * emphasis)
    odds = fitted.decision_function(table)
    line = LogisticRegression().fit(odds[:, None], examples.labels, examples.weights)
    # scikit-learn has no public view of these trees.
    full = (_full_tree(tree.nodes) for [tree] in fitted._predictors)
    splits, limits, leaves = map(np.array, zip(*full, strict=True))
    leaves[0] += fitted._baseline_prediction.item()
    leaves *= line.coef_.item()
    leaves[0] += line.intercept_.item()
    return Trees([*examples.features], splits, limits, leaves)


def _full_tree(nodes: NDArray[np.void]) -> tuple[list[int], list[float], list[float]]:
    """Its splits, limits and leaves, with an early leaf repeated down to the full depth."""
    level, splits, limits = nodes[:1], [], []
    for _ in range(_DEPTH):
        splits += level["feature_idx"].tolist()
        limits += level["num_threshold"].tolist()
        pairs = ((n, n) if n["is_leaf"] else (nodes[n["left"]], nodes[n["right"]]) for n in level)
        level = np.array([child for pair in pairs for child in pair], nodes.dtype)
    return splits, limits, level["value"].tolist()


def weights_text(model: Any) -> str:
    """JSON with a line for each feature or term, so that a refit reads as a diff."""
    if not isinstance(model, Mapping):
        return json.dumps(model, ensure_ascii=False, separators=(",", ":"))
    lines = (f"{weights_text(key)}:{weights_text(value)}" for key, value in model.items())
    return "{\n" + ",\n".join(lines) + "\n}"
