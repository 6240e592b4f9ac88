"""The second level: how like a query's errors each thread's error lines and title are."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knownfix.model.error import Error, is_specific
from knownfix.search.index.reading import Index
from knownfix.search.index.segment import Flags, Floats, Level, Positions, sum_by
from knownfix.search.index.terms import line_terms
from knownfix.search.stop_words import STOP_WORDS
from knownfix.store.derived.errors import signature_id

LONGEST_QUESTION = 300
SIMILAR_COSINE = 0.5
_SHOWN_COSINE = 0.15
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


class BestLines:
    """For each thread, the error line that is most like one of the query's."""

    def __init__(
        self, hits: LineHits, rows: Positions, row_count: int, errors: Sequence[Error]
    ) -> None:
        """`rows` says, for each hit, where in these arrays its thread is."""

        def highest(by_hit: Floats) -> Floats:
            by_row = np.zeros(row_count)
            np.maximum.at(by_row, rows, by_hit)
            return by_row

        is_title = hits.signatures == 0
        self.of_titles = highest(hits.strengths * is_title)
        # Plain words are as likely to be a title as an error line.
        self.strengths = highest(hits.strengths * ~is_title if errors else hits.strengths)

        # The very error beats any that is only like one, and a line that is like a vague side
        # error proves nothing.
        is_telling = np.array([*map(is_specific, errors)] or [True])[hits.error_ranks]
        is_same = hits.is_identical & is_telling
        is_shown = ~is_title & (hits.cosines >= _SHOWN_COSINE)
        is_shown &= is_telling | (hits.error_ranks == 0)
        merits = (hits.strengths + is_same) * is_shown
        best = np.flatnonzero(is_shown & (merits == highest(merits)[rows]))
        at = rows[best]
        self.signatures, self.cosines = np.zeros(row_count, np.int64), np.zeros(row_count)
        self.signatures[at], self.cosines[at] = hits.signatures[best], hits.cosines[best]
        # The rank of the query's error that the line is like, and that it is the same as, or -1.
        self.like, self.same_as = np.full((2, row_count), -1)
        self.like[at] = hits.error_ranks[best]
        self.same_as[at] = np.where(is_same[best], hits.error_ranks[best], -1)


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
        squares, weight = found.rarity**2 * is_own, _importance(error, rank)
        scale = weight / max(math.sqrt(squares[found.frequency > is_stored].sum()), shortest)
        strengths = sum_by(rows, (squares * scale)[found.terms], len(lines)) / norms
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


def _importance(error: Error | None, rank: int) -> float:
    is_vague = error is not None and not is_specific(error)
    return _NEXT_ERROR**rank * (_VAGUE_ERROR if is_vague else 1)


def _question_terms(words: str) -> list[str]:
    terms = line_terms(words[:LONGEST_QUESTION])
    return [term for term in terms if not STOP_WORDS.issuperset(term.split())]
