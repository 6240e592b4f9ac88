"""Replay a database's reports: on the day that one was opened, what would a lookup have found?"""

import sqlite3
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from knownfix.evaluation import share
from knownfix.evaluation.cases import MOST_DUPLICATES, Case, Kind, case_of, own_cases
from knownfix.markup.blocks import blocks_of
from knownfix.model.progress import Progress
from knownfix.search.index.reader import Index
from knownfix.search.lookup import look_up
from knownfix.search.model import RankingModel
from knownfix.search.query import thread_query
from knownfix.store.queries.reports import repeated_reports, threads_by_age
from knownfix.store.threads import load_thread

DEPTH = 10
_OFFERS_READ = 3


class CaseResult(NamedTuple):
    """What a lookup made of one case."""

    kind: Kind
    offers: int
    hits: list[bool]  # for each result, whether it is the original

    @property
    def is_answered(self) -> bool:
        return any(self.hits[: min(self.offers, _OFFERS_READ)])


@dataclass(frozen=True, slots=True)
class OfferFigures:
    """How often an error is offered its original, and how often a new bug is offered any."""

    duplicates: int = 0
    answered: float = 0.0  # the original is among the first three offered
    right_when_offered: float = 0.0  # the same, among the duplicates that got an offer
    new_bugs: int = 0
    offered_to_new_bug: float = 0.0


def replay_errors(conn: sqlite3.Connection, progress: Progress) -> OfferFigures:
    """Look up the errors of a database's own duplicates and new bugs, each on its day."""
    index, outcomes = Index(conn), list[CaseResult]()
    cases = [case for case in own_cases(conn) if case.query.errors]
    for case in cases:
        progress("Replaying errors", len(outcomes), len(cases))
        outcomes.append(outcome_of(conn, index, case))
    return offer_figures(outcomes)


def outcome_of(
    conn: sqlite3.Connection, index: Index, case: Case, model: RankingModel | None = None
) -> CaseResult:
    found = look_up(conn, index, case.query, case.filters, DEPTH, model=model)
    hits = [case.is_answered_by(result.url, result.duplicates) for result in found.results]
    return CaseResult(case.kind, len(found.offered), hits)


def offer_figures(outcomes: Sequence[CaseResult]) -> OfferFigures:
    duplicates = [outcome for outcome in outcomes if outcome.kind == "duplicate"]
    return OfferFigures(
        duplicates=len(duplicates),
        answered=share(outcome.is_answered for outcome in duplicates),
        right_when_offered=share(outcome.is_answered for outcome in duplicates if outcome.offers),
        new_bugs=sum(outcome.kind == "new_bug" for outcome in outcomes),
        offered_to_new_bug=offered_to("new_bug", outcomes),
    )


def offered_to(kind: Kind, outcomes: Iterable[CaseResult]) -> float:
    return share(outcome.offers > 0 for outcome in outcomes if outcome.kind == kind)


@dataclass(frozen=True, slots=True)
class Recall:
    """How often one way of searching had the original first, and among the first ten."""

    recall_at_1: float = 0.0
    recall_at_10: float = 0.0


@dataclass(frozen=True, slots=True)
class RecallFigures:
    cases: int = 0
    knownfix: Recall = Recall()
    plain_tfidf: Recall = Recall()


def replay_duplicates(conn: sqlite3.Connection, progress: Progress) -> RecallFigures:
    """The recall of knownfix and of plain TF-IDF.

    Each sees only older threads, so neither the duplicate nor its mark can help.
    """
    reports = repeated_reports(conn, MOST_DUPLICATES)
    cases = [case_of(report, thread_query(conn, report.url)[1]) for report in reports]
    if not cases:
        return RecallFigures()
    return RecallFigures(
        cases=len(cases),
        knownfix=_recall(list(_our_results(conn, cases, progress))),
        plain_tfidf=_recall(list(_plain_results(conn, cases, progress))),
    )


def _our_results(
    conn: sqlite3.Connection, cases: Sequence[Case], progress: Progress
) -> Iterator[list[bool]]:
    index = Index(conn)
    for done, case in enumerate(cases):
        progress("Replaying duplicates", done, len(cases))
        yield outcome_of(conn, index, case).hits


def _plain_results(
    conn: sqlite3.Connection, cases: Sequence[Case], progress: Progress
) -> Iterator[list[bool]]:
    thread_ids, urls, opened = zip(*threads_by_age(conn), strict=True)
    vectorizer = TfidfVectorizer(sublinear_tf=True, dtype=np.float32, token_pattern=r"\w+")
    by_term = vectorizer.fit_transform(_texts(conn, thread_ids, progress)).T.tocsr()
    for case in cases:
        older = bisect_left(opened, case.filters.before)
        scores = (vectorizer.transform([case.query.words]) @ by_term).toarray()[0][:older]
        yield [urls[at] in case.originals for at in np.argsort(-scores)[:DEPTH] if scores[at]]


def _texts(
    conn: sqlite3.Connection, thread_ids: Sequence[int], progress: Progress
) -> Iterator[str]:
    for done, thread_id in enumerate(thread_ids):
        progress("Fitting plain TF-IDF", done, len(thread_ids))
        thread = load_thread(conn, thread_id)
        blocks = (block.text for post in thread.posts for block in blocks_of(post))
        yield "\n".join([thread.title, *blocks])


def _recall(hits: Sequence[list[bool]]) -> Recall:
    return Recall(share(any(found[:1]) for found in hits), share(map(any, hits)))
