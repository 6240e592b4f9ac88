"""Which of several databases speaks the language of a query."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from knownfix.search.index.reading import Index
from knownfix.search.index.segment import Floats, Level
from knownfix.search.index.terms import text_terms

_MOST_TERMS = 300
_POOLED_SHARE = 0.2  # so that one missing term does not rule a database out


class TermCounts(NamedTuple):
    """How many threads of one database have each term of a text."""

    counts: Floats
    threads: int

    @classmethod
    def of(cls, index: Index, text: str) -> "TermCounts":
        terms = list(text_terms(text))[:_MOST_TERMS]
        return cls(index.frequencies(Level.THREADS, terms), index.document_count(Level.THREADS))


def affinities(databases: Sequence[TermCounts]) -> list[float]:
    """For each, the geometric mean over the terms of the share of its threads that have one."""
    counts = np.array([database.counts for database in databases])
    counts = counts[:, counts.any(axis=0)]
    if not counts.size:
        return [1.0] * len(databases)
    threads = np.array([[max(database.threads, 1)] for database in databases])
    pooled = counts.sum(axis=0) / threads.sum()
    shares = (1 - _POOLED_SHARE) * counts / threads + _POOLED_SHARE * pooled
    return [float(mean) for mean in np.exp(np.log(shares).mean(axis=1))]
