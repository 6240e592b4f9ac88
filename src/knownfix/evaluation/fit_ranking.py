"""Fit the models of a lookup on several communities, and measure each under a fit without it."""

import random
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import cycle
from typing import NamedTuple

import numpy as np

from knownfix.evaluation import share
from knownfix.evaluation.cases import (
    Case,
    labelled_cases,
    labelled_ids,
    own_cases,
    sample_of,
    self_cases,
    stranger_cases,
    unfiltered,
    with_word_changed,
)
from knownfix.evaluation.labels import label_key, passage_key
from knownfix.evaluation.lookups import offer_figures, offered_to, outcome_of
from knownfix.evaluation.training import Examples, fit_scorer, fit_trees, joined
from knownfix.exceptions import InputError
from knownfix.model.progress import Progress, quietly
from knownfix.model.scorer import Columns, Floats, Scorer
from knownfix.model.urls import thread_key
from knownfix.search.index.reader import Index
from knownfix.search.index.segment import Flags, Level
from knownfix.search.index.terms import term_hashes, text_terms
from knownfix.search.model import RARITY_STEPS, CommonTerms, RankingModel, rarity_of, shipped_model
from knownfix.search.passages import Passages
from knownfix.search.query import with_boilerplate_last
from knownfix.search.retrieve import Matches
from knownfix.search.threads import AGE_FEATURES, Candidates
from knownfix.store.queries.reports import thread_keys, titles_and_signatures

_FEWEST_DUPLICATES = 10
_FEWEST_LABELLED = 100  # with fewer cases, the shipped model of passages is kept
_COMMON_STEPS = 16
_TOP = 10  # a thread's chance is learnt from the first so many of each lookup
_NEAREST = 16  # and its order from the first so many, and as many again of the rest
_PENALTIES = {"error_order": 30, "question_order": 60, "thread": 30}
# Duplicates with an error are few, and more features than these fit their communities only.
_ERROR_ORDER = (
    "relevance", "presence", "error_words", "main_error", "crowd", "active_lately", "links_to_it",
    "duplicates", "title_shared", "errors", "other_frames",
)  # fmt: skip
# Small databases: how many cases each is for, and how many other threads it has.
_SAMPLES = ((1, 0), (2, 3), (4, 10), (8, 40), (16, 150))
_THREADS_OF_A_CASE = (1, 2, 4, 10)

# For each kind of case, the weight of a thread that is known to be right, and of any other.
# A duplicate is linked to one thread even if several are about its problem, so the others are
# only weak evidence of a mismatch. That is why a chance is an estimate, and not a frequency.
_THREAD_WEIGHTS = {
    "duplicate": (1, 0.12),
    "labelled": (0.4, 0.08),
    "self": (1, 0.5),
    "new_bug": (0, 0.15),
    "stranger": (0, 2),
    "renamed": (0, 1),
}
_PASSAGE_WEIGHTS = {"labelled": 1, "self": 0.25, "stranger": 0.3, "renamed": 0.6}
_SAMPLE_WEIGHT = 0.6  # of the passages of a small database
_UNREAD_WEIGHT = 0.4  # of a passage that was ranked too low to be labelled


@dataclass(slots=True)
class Community:
    name: str
    conn: sqlite3.Connection
    given: list[Case] = field(default_factory=list)  # besides those mined from it


@dataclass(frozen=True, slots=True)
class RankingFigures:
    """The figures of a community's errors: its given cases if it has any, else the mined ones."""

    duplicates: int
    recall_at_1: float
    recall_at_10: float
    answered: float
    right_when_offered: float
    offered_to_new_bug: float
    offered_to_stranger: float


class Lookup(NamedTuple):
    """A case, and the database in which it is looked up."""

    case: Case
    conn: sqlite3.Connection
    tfidf: Index  # a tuple has a method called `index`
    home: str  # the community of the database
    origin: str  # and that of the query
    in_sample: bool = False

    def candidates(self, rarities: CommonTerms) -> Candidates:
        query, filters = with_boilerplate_last(self.conn, self.case.query), self.case.filters
        matches = Matches(self.tfidf, query, is_stored=bool(filters.except_thread))
        return Candidates(self.conn, matches, filters, rarities)


class LabelledLookup(NamedTuple):
    """The candidates of a lookup, and which of them are known to be right."""

    lookup: Lookup
    features: Columns
    is_right: Flags


def fit_and_measure(
    communities: Sequence[Community], progress: Progress = quietly
) -> tuple[RankingModel, dict[str, RankingFigures]]:
    """The models fitted on all communities, and the figures of each under a fit without it."""
    if len(communities) < 2:
        raise InputError("Give two or more databases, each of another community.")
    with ExitStack() as samples:
        terms = common_terms(communities)
        labelled = _label_lookups([*_lookups_in(communities, samples)], terms, progress)
        model, figures = fit(labelled, terms), dict[str, RankingFigures]()
        for community in communities:
            progress("Measuring communities", len(figures), len(communities))
            try:
                unseen = fit(_without(labelled, community.name), terms)
            except InputError:
                continue
            figures[community.name] = _held_out(community, labelled, unseen)
    return model, figures


def common_terms(communities: Sequence[Community]) -> list[str]:
    """The terms of titles and errors by their mean share of threads.

    The community that uses a term most is left out of its mean, so that nobody's jargon counts.
    """
    seen = Counter[str]()
    for community in communities:
        lines = titles_and_signatures(community.conn)
        seen.update({term for line in lines for term in text_terms(line)})
    terms = sorted(term for term, count in seen.items() if count > 1)
    shares = [
        index.frequencies(Level.THREADS, term_hashes(terms))
        / max(index.document_count(Level.THREADS), 1)
        for index in (Index(community.conn) for community in communities)
    ]
    steps = np.round(rarity_of(np.sort(shares, axis=0)[:-1].mean(axis=0)) * RARITY_STEPS)
    return [" ".join(np.array(terms, str)[steps == step]) for step in range(_COMMON_STEPS)]


def _lookups_in(communities: Sequence[Community], samples: ExitStack) -> Iterator[Lookup]:
    """Every case with its database. `samples` keeps the small databases open."""
    indexes = {community.name: Index(community.conn) for community in communities}
    for community in communities:
        name, conn = community.name, community.conn
        labelled = [*labelled_cases(conn), *self_cases(conn)]
        for case in *community.given, *own_cases(conn), *labelled:
            yield Lookup(case, conn, indexes[name], name, name)
        hosts = cycle(other for other in communities if other is not community)
        for case, host in zip(stranger_cases(conn), hosts, strict=False):
            yield Lookup(case, host.conn, indexes[host.name], host.name, name)
        for ids, cases in _samples(conn, labelled):
            sample = samples.enter_context(sample_of(conn, ids))
            yield from (Lookup(case, sample, Index(sample), name, name, True) for case in cases)


def _label_lookups(
    lookups: Sequence[Lookup], terms: list[str], progress: Progress
) -> list[LabelledLookup]:
    rarities, labelled = CommonTerms(terms), list[LabelledLookup]()
    for lookup in lookups:
        progress("Looking up cases", len(labelled), len(lookups))
        found, case = lookup.candidates(rarities), lookup.case
        helpful = {key.rpartition(" ")[0] for key, helps in case.helps.items() if helps}
        ids = {one.thread_id for one in found.threads if one.url in case.originals}
        is_right = [
            not ids.isdisjoint((one.thread_id, found.originals.get(one.thread_id)))
            or label_key(thread_key(one.url)) in helpful
            for one in found.threads
        ]
        labelled.append(LabelledLookup(lookup, found.features, np.array(is_right, bool)))
    return labelled


def _without(labelled: Iterable[LabelledLookup], community: str) -> list[LabelledLookup]:
    return [one for one in labelled if community not in (one.lookup.home, one.lookup.origin)]


def fit(labelled: Sequence[LabelledLookup], terms: list[str]) -> RankingModel:
    orders = _fit_order(labelled, of_errors=True), _fit_order(labelled, of_errors=False)
    thread = fit_scorer(joined(map(_thread_examples, labelled)), _PENALTIES["thread"])
    if sum(one.lookup.case.kind == "labelled" for one in labelled) < _FEWEST_LABELLED:
        return RankingModel(*orders, thread, shipped_model().passage, terms)
    rarities = CommonTerms(terms)
    cases = [
        _passage_examples(one.lookup, thread, rarities)
        for one in labelled
        if one.lookup.case.kind in _PASSAGE_WEIGHTS
    ]
    emphasis = np.concatenate([_emphasis(case.labels) for case in cases])
    return RankingModel(*orders, thread, fit_trees(joined(cases), emphasis), terms)


def _emphasis(helps: Flags) -> Floats:
    """The order is learnt from lookups with an answer, and about as much from each of them."""
    return np.where(helps, 3 / np.sqrt(helps.sum()), 1) if helps.any() else np.full(len(helps), 0.5)


def _passage_examples(lookup: Lookup, thread: Scorer, rarities: CommonTerms) -> Examples:
    found, case = lookup.candidates(rarities), lookup.case
    passages = Passages(lookup.conn, found, found.odds(thread))
    keys = [
        passage_key(thread_key(found.threads[place].url), one.post, one.part)
        for one, place in zip(passages.stored, passages.places, strict=True)
    ]
    # Only its own thread was read for a self case, and others may well answer it too.
    unread = 0 if case.kind == "self" and not lookup.in_sample else _UNREAD_WEIGHT
    weights = np.array([1 if key in case.helps else unread for key in keys], np.float64)
    weights *= _SAMPLE_WEIGHT if lookup.in_sample else 1
    labels = np.array([case.helps.get(key, False) for key in keys], bool)
    examples = Examples(passages.features, labels, weights * _PASSAGE_WEIGHTS[case.kind])
    return examples.only(weights.nonzero()[0][: _TOP if not case.helps else None])


def _fit_order(labelled: Sequence[LabelledLookup], *, of_errors: bool) -> Scorer:
    found = [
        one
        for one in labelled
        if one.lookup.case.kind == "duplicate"
        and bool(one.lookup.case.query.errors) == of_errors
        and one.is_right.any()
    ]
    if len(found) < _FEWEST_DUPLICATES:
        raise InputError(
            f"Fitting takes {_FEWEST_DUPLICATES} duplicates whose original a lookup can find,"
            f" by their errors and by their titles alike, and there are only {len(found)}."
        )
    rng = np.random.default_rng(0)
    examples = joined(_order_examples(one, rng) for one in found)
    if of_errors:
        examples = examples._replace(features={n: examples.features[n] for n in _ERROR_ORDER})
    return fit_scorer(examples, _PENALTIES["error_order" if of_errors else "question_order"])


def _order_examples(labelled: LabelledLookup, rng: np.random.Generator) -> Examples:
    """The right threads, the best-matching wrong ones, and a weighted sample of the rest."""
    lookup, features, is_right = labelled
    others = np.argsort(-features["relevance"], kind="stable")
    nearest, rest = np.split(others[~is_right[others]], [_NEAREST])
    weights = np.where(is_right, 1 / is_right.sum(), 1)
    weights[rest] = max(len(rest) / _NEAREST, 1)
    kept = np.concatenate([is_right.nonzero()[0], nearest, rng.permutation(rest)[:_NEAREST]])
    return Examples(features, is_right, weights * lookup.case.weight).only(kept)


def _thread_examples(labelled: LabelledLookup) -> Examples:
    lookup, features, is_right = labelled
    kind = lookup.case.kind
    right, other = _THREAD_WEIGHTS[kind]
    weights = np.where(is_right, right, other if kind != "self" or lookup.in_sample else 0)
    if is_right.any():  # what matches as well as a right thread may be just as right
        weights[~is_right & (features["relevance"] >= features["relevance"][is_right].max())] = 0
    is_top = features["relevance"].argsort(kind="stable")[::-1].argsort() < _TOP
    timeless = {name: values for name, values in features.items() if name not in AGE_FEATURES}
    return Examples(timeless, is_right, weights * lookup.case.weight).only(
        (is_top & (weights > 0)).nonzero()[0]
    )


def _samples(conn: sqlite3.Connection, cases: list[Case]) -> Iterator[tuple[set[int], list[Case]]]:
    """The threads of some small databases, each with the cases to look up in it."""
    rng, ids, everything = random.Random(0), labelled_ids(conn), [*thread_keys(conn)]
    rng.shuffle(cases)
    for count, others in cycle(_SAMPLES):
        some, cases = cases[:count], cases[count:]
        if not some:
            return
        chosen = set(rng.sample(everything, min(others, len(everything))))
        for case in some:
            read = sorted({key.rpartition(" ")[0] for key in case.helps} & ids.keys())
            size = min(rng.choice(_THREADS_OF_A_CASE), len(read))
            chosen.update(ids[key] for key in rng.sample(read, size))
        chosen -= {case.filters.except_thread for case in some}
        yield chosen, [*map(unfiltered, some), *filter(None, map(with_word_changed, some))]


def _held_out(
    community: Community, labelled: Sequence[LabelledLookup], model: RankingModel
) -> RankingFigures:
    kinds = ("stranger",) if community.given else ("stranger", "duplicate", "new_bug")
    lookups = (one.lookup for one in labelled if one.lookup.home == community.name)
    cases = [one.case for one in lookups if one.case.kind in kinds and one.case.query.errors]
    index = Index(community.conn)
    outcomes = [outcome_of(community.conn, index, c, model) for c in (*community.given, *cases)]
    offers = offer_figures(outcomes)
    hits = [outcome.hits for outcome in outcomes if outcome.kind == "duplicate"]
    return RankingFigures(
        duplicates=offers.duplicates,
        recall_at_1=share(any(found[:1]) for found in hits),
        recall_at_10=share(map(any, hits)),
        answered=offers.answered,
        right_when_offered=offers.right_when_offered,
        offered_to_new_bug=offers.offered_to_new_bug,
        offered_to_stranger=offered_to("stranger", outcomes),
    )
