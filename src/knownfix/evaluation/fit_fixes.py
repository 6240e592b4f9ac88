"""Fit the weights of fix inference on accepted answers, and measure them on others."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from knownfix.evaluation.cases import Case
from knownfix.evaluation.fixes import FixFigures, score
from knownfix.exceptions import InputError
from knownfix.extract.fixes.features import Features, describe
from knownfix.extract.fixes.model import FixModel, Weights, lead_features, weigh
from knownfix.extract.fixes.screening import candidates_among

_FOLDS = 5
_LEAST_CASES = 20
# Small values of C keep weights small, which is what lets them travel to other communities.
_MERIT_C = 0.03
_CONFIDENCE_C = 0.01
_SCALE_C = 1.0
_LEAST_WEIGHT = 0.025
# Threads that were cut off show what an unsolved one looks like. Counting them several times
# makes the signs of an ending tell; the result is then scaled back to a true probability.
_UNSOLVED_WEIGHT = 4
_NO_ANSWER: Features = {}


class ThreadExample(NamedTuple):
    """The replies of one thread, and which were accepted: none, if it was cut off early."""

    source: str
    replies: list[Features]
    accepted: list[bool]
    is_cut_off: bool


class _Sample(NamedTuple):
    features: Features
    label: bool
    weight: float


class SourceFigures(NamedTuple):
    """One community's figures, by what the fit was not shown."""

    new_threads: FixFigures  # a fifth of its threads at a time
    new_community: FixFigures | None  # all of them, if the others are enough for a fit


def fit_and_measure(cases: Sequence[Case]) -> tuple[FixModel, dict[str, SourceFigures]]:
    """The weights that fit all the cases, and each source's figures under fits without them."""
    cases = sorted(cases, key=lambda case: case.thread.key)
    examples = [list(examples_of(case)) for case in cases]
    if (usable := sum(map(bool, examples))) < _LEAST_CASES:
        raise InputError(
            f"There are {usable} accepted answers to learn from; a fit needs {_LEAST_CASES}."
        )
    model = fit([example for some in examples for example in some])
    sources = [case.thread.source.name for case in cases]
    by_thread = _fits_without([at % _FOLDS for at in range(len(cases))], examples)
    by_source = _fits_without(sources, examples)

    def figures(source: str, models: list[FixModel | None]) -> FixFigures:
        return score(
            [
                (case, other)
                for case, other in zip(cases, models, strict=True)
                if other and case.has_rivals and case.thread.source.name == source
            ]
        )

    return model, {
        source: SourceFigures(
            figures(source, by_thread),
            figures(source, by_source) if by_source[sources.index(source)] else None,
        )
        for source in sorted(set(sources))
    }


def _fits_without(
    folds: Sequence[Hashable], examples: Sequence[list[ThreadExample]]
) -> list[FixModel | None]:
    """For each case, a model of the other folds, if those have anything to teach."""
    models = {}
    for held_out in set(folds):
        pairs = zip(folds, examples, strict=True)
        rest = [example for fold, some in pairs if fold != held_out for example in some]
        models[held_out] = fit(rest) if _has_rivals(rest) else None
    return [models[fold] for fold in folds]


def _has_rivals(examples: Sequence[ThreadExample]) -> bool:
    return not all(all(example.accepted) for example in examples)


def examples_of(case: Case) -> Iterator[ThreadExample]:
    if case.thread.source.traits.ranks_by_votes:
        return  # the votes rank those answers
    for conversation, is_cut_off in (case.whole(), False), (case.before_answer(), True):
        if conversation and (candidates := candidates_among(conversation.replies, conversation)):
            replies = describe(conversation, candidates)
            accepted = [turn.post.number in case.answers for turn in candidates]
            yield ThreadExample(case.thread.source.name, replies, accepted, is_cut_off)


def fit(examples: Sequence[ThreadExample]) -> FixModel:
    if not _has_rivals(examples):
        raise InputError("A fit needs both accepted answers and other replies that offer help.")
    weight_of = _source_weights(examples)
    pairs = (pair for example in examples for pair in _pairs(example, weight_of[example.source]))
    ranker = FixModel(merit=_regress(pairs, _MERIT_C), confidence={})
    confidence = _regress(_outcomes(examples, ranker, _UNSOLVED_WEIGHT), _CONFIDENCE_C)
    return replace(ranker, confidence=_calibrated(confidence, _outcomes(examples, ranker)))


def _outcomes(
    examples: Sequence[ThreadExample], ranker: FixModel, unsolved: float = 1
) -> Iterator[_Sample]:
    weight_of = _source_weights(examples)
    for example in examples:
        weight = weight_of[example.source] * (unsolved if example.is_cut_off else 1)
        merits = ranker.merits(example.replies)
        is_right = example.accepted[merits.index(max(merits))]
        yield _Sample(lead_features(example.replies, merits), is_right, weight)


def _calibrated(weights: Weights, samples: Iterable[_Sample]) -> Weights:
    """Platt scaling, folded into the weights."""
    scores = (
        s._replace(features={"base": 1, "slope": weigh(weights, s.features)}) for s in samples
    )
    line = _regress(scores, _SCALE_C)
    scaled = {name: weight * line.get("slope", 0) for name, weight in weights.items()}
    scaled["base"] = scaled.get("base", 0) + line.get("base", 0)
    return _rounded(scaled.items())


def _source_weights(examples: Sequence[ThreadExample]) -> dict[str, float]:
    """A community counts by the root of its size, so that the largest does not set the habits."""
    sizes = Counter(example.source for example in examples)
    scale = len(examples) / sum(size**0.5 for size in sizes.values())
    return {source: scale / size**0.5 for source, size in sizes.items()}


def _pairs(example: ThreadExample, weight: float) -> Iterator[_Sample]:
    """The answer beats each other reply and "no answer"; where there is none, that wins."""
    labelled = list(zip(example.replies, example.accepted, strict=True))
    winners = [reply for reply, accepted in labelled if accepted]
    losers = [reply for reply, accepted in labelled if not accepted] + [_NO_ANSWER] * bool(winners)
    weight /= len(losers) ** 0.5
    for winner in winners or [_NO_ANSWER]:
        for loser in losers:
            yield _Sample(_difference(winner, loser), True, weight / 2)
            yield _Sample(_difference(loser, winner), False, weight / 2)


def _difference(one: Features, other: Features) -> Features:
    return {name: one.get(name, 0) - other.get(name, 0) for name in one | other}


def _regress(samples: Iterable[_Sample], c: float) -> Weights:
    # A blank sample of each outcome lets a small set, in which every pick is right, be fitted.
    blanks = _Sample({}, True, 1), _Sample({}, False, 1)
    features, labels, weights = zip(*samples, *blanks, strict=True)
    vectorizer = DictVectorizer()
    regression = LogisticRegression(C=c, fit_intercept=False, max_iter=1000)
    regression.fit(vectorizer.fit_transform(features), labels, sample_weight=weights)
    return _rounded(zip(vectorizer.feature_names_, regression.coef_[0], strict=True))


def _rounded(named: Iterable[tuple[str, float]]) -> Weights:
    return {name: round(float(weight), 2) for name, weight in named if abs(weight) >= _LEAST_WEIGHT}
