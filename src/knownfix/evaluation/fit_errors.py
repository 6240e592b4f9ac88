"""Fit the error model, and measure it on what it has not seen."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from knownfix.evaluation.error_labels import Labels
from knownfix.evaluation.trust import share
from knownfix.exceptions import InputError
from knownfix.extract.errors.model import INTERCEPT, ErrorModel, Features, features_of, wording
from knownfix.extract.errors.steps import is_suspect

_SHARED_BY = 3  # groups that must use a term, or it is one community's jargon
_LEAST_WEIGHT, _LEAST_WORDING_WEIGHT = 0.03, 0.2  # lesser ones are left out, for a quick start
_WORDING_C, _ORDER_C = 0.3, 0.1
_ROUNDS = 4
_RIVALS = 20
_NOISE_MARGIN = 2.0  # a label that loses by much more is likelier wrong than the model is
_LARGEST_GROUP = 300  # a group with more outputs counts as this many


@dataclass(frozen=True, slots=True)
class ErrorFigures:
    """How often the first error, or one of the first three, is a telling line."""

    cases: int
    top1: float
    top3: float


@dataclass(frozen=True, slots=True)
class _Choice:
    """The candidates of one output, of which some are telling and some are not."""

    features: list[Features]
    is_telling: list[bool]
    weight: float


def fit_errors(groups: Sequence[Labels]) -> ErrorModel:
    screen = ErrorModel(_fit_wording(groups))
    order = _fit_order(groups, screen)
    return ErrorModel(screen.wording, _in_setting(order, "paste"), _in_setting(order, "job"))


def held_out_models(
    communities: Mapping[str, Labels], projects: Mapping[str, Labels]
) -> dict[str, ErrorModel]:
    """For each community and each project, a model that was fitted without it."""
    groups = {**communities, **projects}
    count = len(communities) if len(communities) > 1 else 0
    models = {}
    for fold, community in enumerate(sorted(communities)[:count]):
        left_out = [community, *sorted(projects)[fold::count]]
        model = fit_errors([labels for name, labels in groups.items() if name not in left_out])
        models.update(dict.fromkeys(left_out, model))
    return models


def measure_held_out(
    communities: Mapping[str, Labels], projects: Mapping[str, Labels]
) -> dict[str, ErrorFigures]:
    """The figures of each community, and of all the logs together."""
    if not (models := held_out_models(communities, projects)):
        return {}
    figures = {name: measure({name: labels}, models) for name, labels in communities.items()}
    return {**figures, "logs": measure(projects, models)} if projects else figures


def measure(groups: Mapping[str, Labels], models: Mapping[str, ErrorModel]) -> ErrorFigures:
    hits = [
        [error.line in output.telling for error in output.ranking.errors(models[name])[:3]]
        for name, labels in groups.items()
        for output in labels.outputs
    ]
    return ErrorFigures(len(hits), share(any(found[:1]) for found in hits), share(map(any, hits)))


def _fit_wording(groups: Sequence[Labels]) -> dict[str, float]:
    messages = [[wording(line) for line in group.messages.values()] for group in groups]
    others = [[wording(line) for line in group.others.values()] for group in groups]
    if not (any(messages) and any(others)):
        raise InputError("These databases hold too few reports of errors to fit on.")
    shared = _shared([*ours, *theirs] for ours, theirs in zip(messages, others, strict=True))
    rows = [
        dict.fromkeys(shared.intersection(terms), 1)
        for group in messages + others
        for terms in group
    ]
    is_message = np.arange(len(rows)) < sum(map(len, messages))
    names = DictVectorizer()
    fitted = LogisticRegression(C=_WORDING_C, class_weight="balanced", max_iter=1000)
    fitted.fit(names.fit_transform(rows), is_message)
    weights = np.where(abs(fitted.coef_[0]) >= _LEAST_WORDING_WEIGHT, fitted.coef_[0], 0)
    return _weights([INTERCEPT, *names.feature_names_], [fitted.intercept_[0], *weights])


def _fit_order(groups: Sequence[Labels], screen: ErrorModel) -> dict[str, float]:
    """A logistic regression on differences: the best telling line, less each of its rivals.

    Only the first error counts, so each round looks harder at the rivals that came close.
    """
    by_group = [list(_choices(group, screen)) for group in groups]
    choices = [choice for group in by_group for choice in group]
    if not choices:
        raise InputError("No title in these databases quotes one error among several.")
    shared = _shared((row for choice in group for row in choice.features) for group in by_group)
    names = DictVectorizer().fit([dict.fromkeys(shared, 1)])
    table = names.transform([row for choice in choices for row in choice.features])
    weights = np.zeros(len(names.feature_names_))
    for _ in range(_ROUNDS):
        bests, rivals, shares = zip(*_contests(choices, table @ weights), strict=True)
        differences = table[[*bests, *rivals]] - table[[*rivals, *bests]]
        fitted = LogisticRegression(C=_ORDER_C, fit_intercept=False, max_iter=1000)
        fitted.fit(differences, np.repeat([1, 0], len(shares)), np.tile(shares, 2))
        weights = (weights + fitted.coef_[0]) / 2 if weights.any() else fitted.coef_[0]
    return _weights(names.feature_names_, weights)


def _contests(
    choices: Sequence[_Choice], scores: NDArray[np.float64]
) -> Iterator[tuple[int, int, float]]:
    """The row of each output's best telling line, the row of a rival, and what the pair weighs."""
    start = 0
    for choice in choices:
        order = np.argsort(-scores[start : start + len(choice.features)], kind="stable")
        is_telling = np.array(choice.is_telling)[order]
        best, rivals = start + order[is_telling][0], start + order[~is_telling][:_RIVALS]
        threats = np.exp(scores[rivals] - scores[rivals[0]])
        trust = 1 / (1 + np.exp(scores[rivals[0]] - scores[best] - _NOISE_MARGIN))
        for rival, threat in zip(rivals, threats / threats.sum(), strict=True):
            yield best, rival, choice.weight * trust * threat
        start += len(choice.features)


def _choices(group: Labels, screen: ErrorModel) -> Iterator[_Choice]:
    weight = min(1, _LARGEST_GROUP / max(len(group.outputs), 1))
    for output in group.outputs:
        candidates, steps = output.ranking.believed(screen)
        features = features_of(candidates, steps, screen.sounds_like_error)
        rivals = [
            (
                _with_setting(row, "job" if steps.is_job else "paste"),
                candidate.error.line in output.telling,
            )
            for candidate, row in zip(candidates, features, strict=True)
            if not steps.has_failed or is_suspect(candidate, steps)
        ]
        if len({is_telling for _, is_telling in rivals}) == 2:
            yield _Choice([row for row, _ in rivals], [label for _, label in rivals], weight)


def _with_setting(features: Features, setting: str) -> Features:
    """Pastes and jobs share a weight for each feature, and each may add to it, except for words."""
    features = {name: value for name, value in features.items() if value}
    own = {
        f"{setting}: {name}": features[name] for name in features if not name.startswith("word ")
    }
    return features | own


def _in_setting(order: dict[str, float], setting: str) -> dict[str, float]:
    names = {name.removeprefix("paste: ").removeprefix("job: ") for name in order}
    sums = (order.get(name, 0) + order.get(f"{setting}: {name}", 0) for name in names)
    return _weights(names, sums)


def _shared(groups: Iterable[Iterable[Iterable[str]]]) -> set[str]:
    """The names that several groups use, or that all do if there are few."""
    used = [names for rows in groups if (names := {name for row in rows for name in row})]
    counts = Counter(name for names in used for name in names)
    return {name for name, count in counts.items() if count >= min(_SHARED_BY, len(used))}


def _weights(names: Iterable[str], values: Iterable[float]) -> dict[str, float]:
    pairs = zip(names, map(float, values), strict=True)
    return {name: round(value, 2) for name, value in pairs if abs(value) >= _LEAST_WEIGHT}
