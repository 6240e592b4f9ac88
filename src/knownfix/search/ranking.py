"""Ranking: first version."""

import sqlite3

import numpy as np

from knownfix.answer import Answer, Result
from knownfix.search.filters import Filters
from knownfix.search.index import Index
from knownfix.search.query import Query
from knownfix.search.segment import Level
from knownfix.search.terms import text_terms
from knownfix.store.derived import load_errors, load_fixes


def answer(
    conn: sqlite3.Connection, index: Index, query: Query, filters: Filters, limit: int
) -> Answer:
    terms = text_terms(query.words)
    found = index.postings(Level.THREADS, terms, 100_000)
    scores = np.bincount(
        found.documents, found.weights * found.rarity[found.terms], len(index.threads)
    )
    scores = scores * filters.allowed(conn, index.threads)
    wanted = {e.signature for e in query.errors if not e.generic and not e.consequence}
    results = []
    for at in np.argsort(-scores)[:limit]:
        if scores[at] <= 0:
            break
        thread_id = int(index.threads["id"][at])
        url, title, source, created_at = conn.execute(
            "SELECT threads.url, title, name, created_at FROM threads"
            " JOIN sources ON sources.id = source_id WHERE threads.id = ?",
            [thread_id],
        ).fetchone()
        same = next((e for e in load_errors(conn, thread_id) if e.signature in wanted), None)
        shared = found.terms[found.documents == at]
        results.append(
            Result(
                thread_id=thread_id,
                url=url,
                title=title,
                source=source,
                created_at=created_at,
                score=float(scores[at] / scores.max()),
                match="same" if same else "related",
                line=same.line if same else "",
                signature=same.signature if same else "",
                shared_terms=tuple(terms[i] for i in shared[:8]),
                fix=next(iter(load_fixes(conn, thread_id)), None),
            )
        )
    return Answer(errors=tuple(query.errors), results=tuple(results))
