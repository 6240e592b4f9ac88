"""The second level: how like a query's errors each thread's error lines and title are."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knownfix.model.error import Error
from knownfix.search.index.reading import Index, Postings
from knownfix.search.index.segment import Floats, Level, Positions, sum_by
from knownfix.search.index.terms import line_terms
from knownfix.search.rank import weights

_LONGEST_LINE = 300


class Likeness(NamedTuple):
    """One of a thread's error lines, and the query's error that it is like."""

    signature_id: int
    asked: Error | None
    cosine: float
    is_same: bool = False


class _Hits(NamedTuple):
    """The lines that share terms with one error of the query. The arrays run in step."""

    asked: Error | None
    threads: Positions
    signatures: NDArray[np.int64]
    strengths: Floats
    strength_to_cosine: float


class LineMatch:
    """A query's errors, or its words if it has none, against every line of the index."""

    def __init__(self, index: Index, errors: Sequence[Error], words: str) -> None:
        self._index = index
        asked: dict[Error | None, list[str]] = {e: line_terms(e.signature) for e in errors}
        asked = asked or {None: line_terms(words[:_LONGEST_LINE])}
        terms = list(dict.fromkeys(term for own in asked.values() for term in own))
        found = index.postings(Level.LINES, terms)
        self._hits = []
        for rank, (error, own) in enumerate(asked.items()):
            is_own = np.fromiter(map(set(own).__contains__, terms), bool)
            self._hits.append(self._match(found, is_own, error, importance(error, rank)))

    def strengths(self) -> tuple[Floats, Floats]:
        """For each thread, the strength of its best error line, and of its title."""
        by_line, by_title = best = np.zeros((2, len(self._index.thread_ids)))
        for hits in self._hits:
            places = hits.threads + (hits.signatures == 0) * len(by_line)
            np.maximum.at(best.ravel(), places, hits.strengths)
        return by_line, by_title

    def best_line(self, thread: int) -> Likeness | None:
        """The thread's likest line. One that is only like a vague side error proves nothing."""
        best, strongest = None, 0.0
        first, *others = self._hits
        for hits in [first, *(h for h in others if h.asked and is_specific(h.asked))]:
            for at in (hits.threads == thread).nonzero()[0].tolist():
                signature, strength = int(hits.signatures[at]), float(hits.strengths[at])
                if signature and strength > strongest:
                    cosine = strength * hits.strength_to_cosine
                    best, strongest = Likeness(signature, hits.asked, cosine), strength
        return best

    def _match(
        self, found: Postings, is_own: NDArray[np.bool_], error: Error | None, importance: float
    ) -> _Hits:
        """A line's strength is its cosine with the error, with two changes.

        Terms that no line has tell no line from another, so they are left out. And an error
        of a few common words is scaled as if it were longer, for it proves little.
        """
        index, squares = self._index, found.rarity**2 * is_own
        shortest = weights.TELLING_LENGTH * math.log(len(index.line_norms) + 2)
        scale = importance / max(math.sqrt(squares[found.is_known].sum()), shortest)
        own = slice(None) if is_own.all() else found.spread(is_own)
        lines = found.documents[own]
        products = sum_by(lines, found.spread(squares * scale)[own], 0)
        strengths = products[lines] / index.line_norms[lines]
        strong = np.flatnonzero(strengths >= weights.FAINTEST_LINE)
        lines = lines[strong]
        return _Hits(
            asked=error,
            threads=index.line_threads[lines],
            signatures=index.line_signatures[lines],
            strengths=strengths[strong],
            strength_to_cosine=1 / (scale * math.sqrt(squares.sum()) or 1),
        )


def importance(error: Error | None, rank: int) -> float:
    is_vague = error is not None and not is_specific(error)
    return weights.NEXT_ERROR**rank * (weights.VAGUE_ERROR if is_vague else 1)


def is_specific(error: Error) -> bool:
    return not (error.generic or error.consequence)
