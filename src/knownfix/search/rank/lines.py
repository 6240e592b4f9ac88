"""The second level: how like a query's errors each thread's error lines and title are."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knownfix.model.error import Error
from knownfix.search.index.reading import Index
from knownfix.search.index.segment import Flags, Floats, Level, Positions, sum_by
from knownfix.search.index.terms import line_terms
from knownfix.search.stop_words import STOP_WORDS
from knownfix.store.errors import signature_id

LONGEST_QUESTION = 300
_NEXT_ERROR = 0.85  # each error counts this much of the one before it
_VAGUE_ERROR = 0.4  # as does one that is generic, or only a consequence
_TELLING_LENGTH = 2.6  # an error counts in full from this length, in units of the rarest term
_FAINTEST = 0.08


class LineHits(NamedTuple):
    """Lines that share terms with an error of the query. The arrays run in step."""

    error_ranks: Positions
    threads: Positions
    signatures: NDArray[np.int64]  # 0 for a title
    strengths: Floats
    cosines: Floats
    is_identical: Flags


def match_lines(index: Index, errors: Sequence[Error], words: str, is_stored: bool) -> LineHits:
    """A query's errors, or its words if it has none, against every line of the index.

    A line's strength is its cosine with the error, with two changes. Terms that no line has,
    but for a stored query's own, tell no line from another, so they are left out. And an error
    of a few common words is scaled as if it were longer, for it proves little.
    """
    asked = [line_terms(error.signature) for error in errors] or [_question_terms(words)]
    terms = list(dict.fromkeys(term for own in asked for term in own))
    ownership = [np.fromiter(map(set(own).__contains__, terms), bool) for own in asked]
    found, catalog = index.postings(Level.LINES, terms, ownership), index.catalog
    lines, rows = index.distinct(found.documents)
    norms, signatures = catalog.line_norms[lines], catalog.line_signatures[lines]
    shortest = _TELLING_LENGTH * math.log(index.document_count(Level.LINES) + 2)
    hits = []
    for rank, is_own in enumerate(ownership):
        error = errors[rank] if errors else None
        squares, weight = found.rarity**2 * is_own, importance(error, rank)
        scale = weight / max(math.sqrt(squares[found.frequency > is_stored].sum()), shortest)
        strengths = sum_by(rows, found.spread(squares * scale), len(lines)) / norms
        is_identical = signatures == (signature_id(error.signature) if error else -1)
        kept = (is_identical | (strengths >= _FAINTEST)).nonzero()[0]
        strengths, is_identical = strengths[kept], is_identical[kept]
        cosines = strengths / (scale * math.sqrt(squares.sum()) or 1)
        cosines[is_identical] = 1
        if error and (rank == 0 or is_specific(error)):
            strengths[is_identical] = weight
        threads = catalog.line_threads[lines[kept]]
        ranks = np.full(len(kept), rank)
        hits.append((ranks, threads, signatures[kept], strengths, cosines, is_identical))
    return LineHits(*map(np.concatenate, zip(*hits, strict=True)))


def importance(error: Error | None, rank: int) -> float:
    is_vague = error is not None and not is_specific(error)
    return _NEXT_ERROR**rank * (_VAGUE_ERROR if is_vague else 1)


def is_specific(error: Error) -> bool:
    return not (error.generic or error.consequence)


def _question_terms(words: str) -> list[str]:
    terms = line_terms(words[:LONGEST_QUESTION])
    return [term for term in terms if not STOP_WORDS.issuperset(term.split())]
