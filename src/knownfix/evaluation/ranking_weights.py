"""Fitting the weights of the ranking and of the chance."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from knownfix.evaluation.lookup_cases import Kind, LookupCase
from knownfix.exceptions import InputError
from knownfix.search.index.reading import Index
from knownfix.search.index.segment import Flags, Floats, Level
from knownfix.search.index.terms import text_terms
from knownfix.search.query import with_boilerplate_last
from knownfix.search.rank.assessing import assess
from knownfix.search.rank.matching import Matching
from knownfix.search.rank.model import (
    RARITY_STEPS,
    RankingModel,
    Signals,
    Weighting,
    Weights,
    rarity_of,
    weigh,
)
from knownfix.store.queries.lookup_cases import titles_and_signatures

# The signals that each model weighs.
ERROR_SIGNALS = {
    "score": "relevance presence error_words first_error crowd recent pointed_to duplicates"
    " title_shared errors other_frames",
    "chance": "best_line same reports crowd title_shared shared_abroad length absent"
    " other_frames pointed_to",
}
WORD_SIGNALS = {
    "score": "relevance presence crowd recent pointed_to title_precision title_recall",
    "chance": "title_shared title_precision title_recall coverage shared_abroad length",
}

_FEWEST_EXAMPLES = 30
_SCORED = {"duplicate": 40, "new_bug": 8, "stranger": 8}  # candidates of each kind of case
_JUDGED = 3  # the chance is fitted on the first few, where it decides something
_SCORE_PENALTY = 0.3
_CASES = 500  # each kind of case counts as so many, against the penalty on large weights
# How much an original counts in the fit of the chance, and how much any other thread does, by
# the kind of case and whether it was asked of a sample. A duplicate is sent to one thread,
# however many are about its problem, and most repeats are never marked: so in its own
# community, a thread that is no original is only weak evidence of a mismatch.
_SAMPLE_WEIGHTS = {
    ("duplicate", False): (1, 0.058),
    ("new_bug", False): (1, 0.058),
    ("stranger", False): (1, 0.2),
    ("duplicate", True): (0.2, 0.2),
    ("stranger", True): (0.2, 0.2),
}
_COMMON_STEPS = 17  # a word that is rarer than this is not worth listing


class LookupExample(NamedTuple):
    """The candidates of one case, and which of them it was sent to."""

    kind: Kind
    in_words: bool
    signals: Signals
    is_original: Flags
    in_sample: bool = False  # it was asked of a small sample of its community


def example_of(
    conn: sqlite3.Connection, index: Index, case: LookupCase, model: RankingModel
) -> LookupExample:
    """`model` picks the candidates, and knows the common words."""
    query = with_boilerplate_last(conn, case.query)
    matching = Matching(index, query, is_stored=bool(case.filters.except_thread))
    found = assess(conn, matching, case.filters, model, _SCORED[case.kind])
    details = (candidate.details for candidate in found.candidates)
    labels = [case.is_answered_by(thread.url, thread.duplicates) for thread in details]
    return LookupExample(case.kind, found.in_words, found.signals, np.array(labels, bool))


def fit(examples: Sequence[LookupExample], common_words: list[str]) -> RankingModel:
    pastes = [example for example in examples if not example.in_words]
    questions = [example for example in examples if example.in_words]
    return RankingModel(_fit(pastes, ERROR_SIGNALS), _fit(questions, WORD_SIGNALS), common_words)


def common_words(communities: Iterable[tuple[sqlite3.Connection, Index]]) -> list[str]:
    """The words of titles and errors by their mean share of threads.

    The community that uses a word most is left out of its mean, so that nobody's jargon counts.
    """
    indexes, seen = [], Counter[str]()
    for conn, index in communities:
        indexes.append(index)
        seen.update({term for line in titles_and_signatures(conn) for term in text_terms(line)})
    words = sorted(word for word, count in seen.items() if count > 1)
    shares = [
        index.frequencies(Level.THREADS, words) / max(index.document_count(Level.THREADS), 1)
        for index in indexes
    ]
    steps = np.round(rarity_of(np.sort(shares, axis=0)[:-1].mean(axis=0)) * RARITY_STEPS)
    return [" ".join(np.array(words)[steps == step]) for step in range(_COMMON_STEPS)]


def _fit(examples: Sequence[LookupExample], signals: dict[str, str]) -> Weighting:
    score = _fit_score([one for one in examples if not one.in_sample], signals["score"].split())
    return Weighting(score, _fit_chance(examples, score, signals["chance"].split()))


def _fit_score(examples: Sequence[LookupExample], names: Sequence[str]) -> Weights:
    """The weights under which a softmax over each case's candidates best picks an original."""
    answered = _answered(examples)
    table = np.vstack([_table(example, names) for example in answered])
    is_original = np.concatenate([example.is_original for example in answered])
    cases = np.repeat(range(len(answered)), [len(example.is_original) for example in answered])

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = np.exp(table @ weights)
        of_all, of_originals = np.bincount(cases, odds), np.bincount(cases, odds * is_original)
        slopes = odds / of_all[cases] - odds * is_original / of_originals[cases]
        value = np.log(of_all / of_originals).sum() + _SCORE_PENALTY * weights @ weights
        return value, slopes @ table + 2 * _SCORE_PENALTY * weights

    best = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B")
    return _named(names, best.x)


def _fit_chance(examples: Sequence[LookupExample], score: Weights, names: Sequence[str]) -> Weights:
    """A logistic regression in which each kind of case weighs the same, however many it has."""
    counts = Counter((example.kind, example.in_sample) for example in examples)
    tables, labels, weights = [], [], []
    for example in examples:
        first = np.argsort(-weigh(score, example.signals))[:_JUDGED]
        tables.append(_table(example, names)[first])
        labels.append(example.is_original[first])
        sort = example.kind, example.in_sample
        for_original, for_other = _SAMPLE_WEIGHTS[sort]
        weights.append(np.where(labels[-1], for_original, for_other) * _CASES / counts[sort])
    if (is_original := np.concatenate(labels)).all():
        raise InputError("Fitting takes lookups that also find threads other than an original.")
    fitted = LogisticRegression(solver="newton-cholesky")
    fitted.fit(np.vstack(tables), is_original, np.concatenate(weights))
    return _named(("base", *names), [fitted.intercept_[0], *fitted.coef_[0]])


def _answered(examples: Sequence[LookupExample]) -> list[LookupExample]:
    answered = [example for example in examples if example.is_original.any()]
    if len(answered) < _FEWEST_EXAMPLES:
        raise InputError(
            f"Fitting takes {_FEWEST_EXAMPLES} duplicates whose original a lookup can find,"
            f" by their errors and by their titles alike, and there are only {len(answered)}."
        )
    return answered


def _table(example: LookupExample, names: Sequence[str]) -> Floats:
    return np.column_stack([example.signals[name] for name in names])


def _named(names: Sequence[str], weights: Iterable[float]) -> Weights:
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}
