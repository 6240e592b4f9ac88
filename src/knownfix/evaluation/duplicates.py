"""Replaying duplicates: on the day that one was opened, would a lookup have found its original?"""

import sqlite3
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from knownfix.evaluation.lookup_cases import MOST_DUPLICATES, LookupCase, case_of
from knownfix.evaluation.trust import DEPTH, outcome_of, share
from knownfix.markup.blocks import blocks_of
from knownfix.model.progress import Progress
from knownfix.search.index.reading import Index
from knownfix.search.thread_query import thread_query
from knownfix.store.queries.lookup_cases import repeated_reports, threads_by_age
from knownfix.store.threads.loading import load_thread


@dataclass(frozen=True, slots=True)
class Recall:
    """How often one way of searching had the original first, and among the first ten."""

    recall_at_1: float = 0.0
    recall_at_10: float = 0.0


@dataclass(frozen=True, slots=True)
class Replay:
    cases: int = 0
    knownfix: Recall = Recall()
    plain_tfidf: Recall = Recall()


def replay_duplicates(conn: sqlite3.Connection, progress: Progress) -> Replay:
    """The recall of knownfix and of plain TF-IDF.

    Each sees only older threads, so neither the duplicate nor its mark can help.
    """
    cases = list(_cases(conn))
    if not cases:
        return Replay()
    return Replay(
        cases=len(cases),
        knownfix=_recall(list(_our_results(conn, cases, progress))),
        plain_tfidf=_recall(list(_plain_results(conn, cases, progress))),
    )


def _cases(conn: sqlite3.Connection) -> Iterator[LookupCase]:
    """The newest duplicates of an older thread, each with the threads that it was sent to."""
    for report in repeated_reports(conn, MOST_DUPLICATES):
        yield case_of(report, thread_query(conn, report.url)[1])


def _our_results(
    conn: sqlite3.Connection, cases: Sequence[LookupCase], progress: Progress
) -> Iterator[list[bool]]:
    index = Index(conn)
    for done, case in enumerate(cases):
        progress("Replaying duplicates", done, len(cases))
        yield outcome_of(conn, index, case).hits


def _plain_results(
    conn: sqlite3.Connection, cases: Sequence[LookupCase], progress: Progress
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
