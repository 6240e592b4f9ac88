"""The shortlist of a lookup, with all that is known about each thread on it."""

import sqlite3
from typing import NamedTuple

import numpy as np

from knownfix.search.filters import Filters
from knownfix.search.index.segment import Flags
from knownfix.search.rank.comparing import compare
from knownfix.search.rank.matching import Matching
from knownfix.search.rank.model import Model, Signals
from knownfix.search.rank.shortlist import Candidate, shortlist


class Assessment(NamedTuple):
    candidates: list[Candidate]
    signals: Signals
    has_terms: Flags
    in_words: bool  # the query has no error
    as_of: str


def assess(
    conn: sqlite3.Connection, matching: Matching, filters: Filters, model: Model, length: int
) -> Assessment:
    best = shortlist(conn, matching, filters, model.score, length)
    has_terms = matching.term_table(np.array([found.row for found in best.candidates], np.intp))
    signals = best.signals | compare(matching, best, has_terms, model.rarities)
    return Assessment(best.candidates, signals, has_terms, not matching.errors, filters.before)
