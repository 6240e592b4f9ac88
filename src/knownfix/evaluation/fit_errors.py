"""Fit the error model, and measure it on what it has not seen."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from knownfix.evaluation import share
from knownfix.evaluation.error_labels import Labels
from knownfix.exceptions import InputError
from knownfix.extract.errors.model import (
    INTERCEPT,
    ErrorModel,
    Features,
    doubt_features,
    features_of,
    wording,
)
from knownfix.extract.errors.steps import is_suspect
from knownfix.model.scorer import Floats

_SHARED_BY = 3  # groups that must use a term, or it is one community's jargon
_LEAST_WEIGHT, _LEAST_WORDING_WEIGHT = 0.03, 0.2  # lesser ones are left out, for a quick start
_WORDING_C = 0.3
# How hard a weight is pulled towards its prior, since the labels are few.
_PULL_IN_PASTES, _PULL_IN_JOBS, _PULL_IF_DOUBTFUL = 5.0, 4.0, 8.0
_PULL_OF_A_WORD = 0.3  # as a share of those
_WRONG_LABELS = 0.05  # the share of labels that the fit may give up on
_LARGEST_GROUP = 300  # a group with more outputs counts as this many

# Where the fit starts. It may move a weight, but not across zero: labels that come from a few
# projects otherwise teach their habits, such as that a job fails long before its end.
# fmt: off
_PASTE_PRIOR = {
    "diagnosis": 1.0, "labelled": 0.6, "symptom": 0.3, "complaint": -0.3, "hint": -0.8,
    "summary": -1.0, "generic": -0.5, "wrapper": -0.5, "wording": 0.5,
    "first": 0.4, "errors before": -0.4, "place in run": -0.4,
    "survived": -1.0, "ignored": -2.5, "not believed": -2.0,
    "logged as warning": -0.7,
}
_JOB_PRIOR = _PASTE_PRIOR | {
    "diagnosis": 2.0, "labelled": 1.5, "symptom": 0.7, "complaint": -0.5, "hint": -1.0,
    "first": 1.0, "has a code": 0.1,
    "reason of a failed test": 1.5, "counted by its runner": 1.5,
    "survived": -2.5, "logged": -1.5, "logged as warning": -1.0,
    "far from the end": -0.2, "run far from the end": -0.5, "far from a summary": -0.4,
    "closes a failed step": 0.3, "after a failed step": -0.3,
}
_DOUBT_PRIOR = {
    INTERCEPT: -1.5, "diagnosis": 1.5, "labelled": 1.0, "hint": -0.5, "wording": 2.0,
    "short paste": 1.0, "opens the text": 0.5, "closing": 0.5, "signed": 0.5,
    "ignored": -3.5, "ends well": -5.0, "outlived": -0.3, "logged as info": -1.0,
    "ends by failing": 1.0, "below a report": -2.0, "indented": -0.3,
}
# fmt: on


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
    """Fit the parts in turn, since each uses the scores of those before it."""
    partial = ErrorModel(_fit_wording(groups))
    partial = replace(partial, doubtful=_fit_doubtful(groups, partial))
    pastes = [list(_choices(group, partial, is_job=False)) for group in groups]
    jobs = [list(_choices(group, partial, is_job=True)) for group in groups]
    if not any(pastes):
        raise InputError("No title in these databases quotes one error among several.")
    paste = _fit_order(pastes, _PASTE_PRIOR, _PULL_IN_PASTES)
    words = {name: weight for name, weight in paste.items() if name.startswith("word ")}
    return replace(partial, paste=paste, job=_fit_order(jobs, words | _JOB_PRIOR, _PULL_IN_JOBS))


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


def _fit_doubtful(groups: Sequence[Labels], partial: ErrorModel) -> dict[str, float]:
    """Each block is a choice between its candidates and "no error", which has no features."""
    choices = [
        _Choice(
            [*(doubt_features(candidate, partial) for candidate in found), {}],
            [*[is_error] * len(found), not is_error],
            min(1, _LARGEST_GROUP / len(group.doubtful_blocks)),
        )
        for group in groups
        for found, is_error in group.doubtful_blocks
    ]
    names = {name for choice in choices for row in choice.features for name in row}
    return _fit_choices(choices, names, _DOUBT_PRIOR, _PULL_IF_DOUBTFUL)


def _fit_order(
    groups: Sequence[Sequence[_Choice]], prior: Mapping[str, float], strength: float
) -> dict[str, float]:
    shared = _shared((row for choice in group for row in choice.features) for group in groups)
    return _fit_choices([choice for group in groups for choice in group], shared, prior, strength)


def _fit_choices(
    choices: Sequence[_Choice], names: set[str], prior: Mapping[str, float], strength: float
) -> dict[str, float]:
    """The weights under which a softmax over each choice is likeliest to pick a telling row.

    scikit-learn has no such loss, and neither priors nor bounds, so SciPy minimises it.
    """
    if not choices:
        return dict(prior)
    columns = DictVectorizer().fit([dict.fromkeys([*names, *prior], 1)])
    table = columns.transform([row for choice in choices for row in choice.features])
    is_telling = np.concatenate([choice.is_telling for choice in choices])
    owner = np.repeat(np.arange(len(choices)), [len(choice.features) for choice in choices])
    shares = np.array([choice.weight for choice in choices])
    start = np.array([prior.get(name, 0.0) for name in columns.feature_names_])
    is_word = np.char.startswith(columns.feature_names_, "word ")
    pull = strength * np.where(is_word, _PULL_OF_A_WORD, 1)

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = np.exp(table @ weights)
        chances = odds / np.bincount(owner, odds)[owner]
        right = np.bincount(owner, chances * is_telling)
        slopes = (shares / (right + _WRONG_LABELS))[owner] * chances * (right[owner] - is_telling)
        moved = weights - start
        value = pull @ moved**2 / 2 - shares @ np.log(right + _WRONG_LABELS)
        return value, table.T @ slopes + pull * moved

    bounds = [(0 if weight > 0 else None, 0 if weight < 0 else None) for weight in start]
    return _weights(columns.feature_names_, minimize(loss, start, jac=True, bounds=bounds).x)


def _choices(group: Labels, partial: ErrorModel, *, is_job: bool) -> Iterator[_Choice]:
    weight = min(1, _LARGEST_GROUP / max(len(group.outputs), 1))
    for output in group.outputs:
        candidates, steps = output.ranking.believed(partial)
        if steps.is_job != is_job:
            continue
        features = features_of(candidates, steps, partial)
        rivals = [
            (row, candidate.error.line in output.telling)
            for candidate, row in zip(candidates, features, strict=True)
            if not steps.has_failed or is_suspect(candidate, steps)
        ]
        if len({is_telling for _, is_telling in rivals}) == 2:
            yield _Choice([row for row, _ in rivals], [label for _, label in rivals], weight)


def _shared(groups: Iterable[Iterable[Iterable[str]]]) -> set[str]:
    """The names that several groups use, or that all do if there are few."""
    used = [names for rows in groups if (names := {name for row in rows for name in row})]
    counts = Counter(name for names in used for name in names)
    return {name for name, count in counts.items() if count >= min(_SHARED_BY, len(used))}


def _weights(names: Iterable[str], values: Iterable[float]) -> dict[str, float]:
    pairs = zip(names, map(float, values), strict=True)
    return {name: round(value, 2) for name, value in pairs if abs(value) >= _LEAST_WEIGHT}
