"""Replaying duplicates: on the day that one was opened, would a lookup have found its original?"""

import sqlite3
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from knownfix.markup.blocks import blocks_of
from knownfix.model.progress import Progress, quietly
from knownfix.search.filters import Filters
from knownfix.search.index.reading import Index
from knownfix.search.query import Query
from knownfix.search.rank.ranking import answer
from knownfix.search.thread_query import thread_query
from knownfix.store.loading import load_thread

DEPTH = 10
_MOST_CASES = 2000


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


class _Case(NamedTuple):
    thread_id: int
    opened: str
    query: Query
    originals: set[str]


def replay_duplicates(conn: sqlite3.Connection, progress: Progress = quietly) -> Replay:
    """The recall of knownfix and of plain TF-IDF.

    Each sees only older threads, so neither the duplicate nor its mark can help.
    """
    cases = list(_cases(conn))
    if not cases:
        return Replay()
    return Replay(
        cases=len(cases),
        knownfix=_recall(cases, list(_our_results(conn, cases, progress))),
        plain_tfidf=_recall(cases, list(_plain_results(conn, cases, progress))),
    )


def _cases(conn: sqlite3.Connection) -> Iterator[_Case]:
    """The newest duplicates of an older thread, each with the threads that it was sent to."""
    rows = conn.execute(
        """
        SELECT later.id, later.url, later.created_at, group_concat(earlier.url, char(10))
        FROM referrals
        JOIN threads AS later ON later.id = thread_id
        JOIN threads AS earlier ON earlier.id = target_id
        WHERE kind = 'duplicate' AND earlier.created_at < later.created_at
        GROUP BY later.id ORDER BY later.created_at DESC LIMIT ?
        """,
        [_MOST_CASES],
    )
    for thread_id, url, opened, originals in rows.fetchall():
        yield _Case(thread_id, opened, thread_query(conn, url)[1], set(originals.split("\n")))


def _our_results(
    conn: sqlite3.Connection, cases: Sequence[_Case], progress: Progress
) -> Iterator[list[set[str]]]:
    index = Index(conn)
    for done, case in enumerate(cases):
        progress("Replaying duplicates", done, len(cases))
        filters = Filters(before=case.opened, except_thread=case.thread_id)
        results = answer(conn, index, case.query, filters, DEPTH).results
        yield [{result.url, *result.duplicates} for result in results]


def _plain_results(
    conn: sqlite3.Connection, cases: Sequence[_Case], progress: Progress
) -> Iterator[list[set[str]]]:
    rows = conn.execute("SELECT id, url, created_at FROM threads ORDER BY created_at").fetchall()
    thread_ids, urls, opened = zip(*rows, strict=True)
    vectorizer = TfidfVectorizer(sublinear_tf=True, dtype=np.float32, token_pattern=r"\w+")
    by_term = vectorizer.fit_transform(_texts(conn, thread_ids, progress)).T.tocsr()
    for case in cases:
        older = bisect_left(opened, case.opened)
        scores = (vectorizer.transform([case.query.words]) @ by_term).toarray()[0][:older]
        yield [{urls[at]} for at in np.argsort(-scores)[:DEPTH] if scores[at]]


def _texts(
    conn: sqlite3.Connection, thread_ids: Sequence[int], progress: Progress
) -> Iterator[str]:
    for done, thread_id in enumerate(thread_ids):
        progress("Fitting plain TF-IDF", done, len(thread_ids))
        thread = load_thread(conn, thread_id)
        blocks = (block.text for post in thread.posts for block in blocks_of(post))
        yield "\n".join([thread.title, *blocks])


def _recall(cases: Sequence[_Case], results: Sequence[list[set[str]]]) -> Recall:
    hits = [
        [bool(urls & case.originals) for urls in found]
        for case, found in zip(cases, results, strict=True)
    ]
    return Recall(
        recall_at_1=sum(any(hit[:1]) for hit in hits) / len(cases),
        recall_at_10=sum(map(any, hits)) / len(cases),
    )
