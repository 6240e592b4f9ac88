"""The shortlist of a lookup, with all that is known about each thread on it."""

import sqlite3
from typing import NamedTuple

import numpy as np

from knownfix.search.filters import Filters
from knownfix.search.index.segment import Flags
from knownfix.search.rank.comparing import Comparison
from knownfix.search.rank.matching import Matching
from knownfix.search.rank.model import RankingModel, Signals
from knownfix.search.rank.shortlist import Candidate, shortlist


class Assessment(NamedTuple):
    candidates: list[Candidate]
    signals: Signals
    has_terms: Flags
    in_words: bool  # the query has no error
    as_of: str


def assess(
    conn: sqlite3.Connection, matching: Matching, filters: Filters, model: RankingModel, length: int
) -> Assessment:
    weights = model.weighting(in_words=not matching.errors).score
    best = shortlist(conn, matching, filters, weights, length)
    has_terms = matching.term_table(np.array([found.row for found in best.candidates], np.intp))
    compared = Comparison(matching, model.rarities).signals(best.candidates, has_terms)
    signals = best.signals | compared
    as_of = "" if filters.fixed else filters.before  # that filter goes by today's fixes
    return Assessment(best.candidates, signals, has_terms, not matching.errors, as_of)
