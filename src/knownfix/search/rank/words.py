"""The first level: how much of a query's vocabulary each whole thread has."""

from collections.abc import Container

import numpy as np

from knownfix.search.index.reading import Index
from knownfix.search.index.segment import FULL_WEIGHT, Flags, Floats, Level, Positions, sum_by
from knownfix.search.index.terms import text_terms
from knownfix.search.stop_words import STOP_WORDS

# No thread has all of a long text, so a score is a share of at most this much rarity: about
# what three or four very rare terms have together.
_AMPLE_RARITY = 30


class WordMatch:
    """A text's terms, and the threads that have them."""

    def __init__(self, index: Index, text: str) -> None:
        self.terms = [term for term in text_terms(text) if term not in STOP_WORDS]
        self.found = index.postings(Level.THREADS, self.terms)
        # As floats once, or NumPy would convert them for each product.
        self._weights = self.found.packed.astype(np.uint8).astype(np.float64)
        self._by_rarity = self.found.frequency.argsort(kind="stable")

    def scores(self, rows: Positions, row_count: int, only: Container[str] | None = None) -> Floats:
        """Each thread's TF-IDF score, as a share of all that the terms could give.

        `rows` says, for each posting, where in the result its thread is.
        """
        found = self.found
        rarity = found.rarity * ~found.is_skipped
        if only is not None:
            rarity *= [term in only for term in self.terms]
        rarity /= FULL_WEIGHT * min(rarity.sum(), _AMPLE_RARITY) or 1
        return sum_by(rows, rarity[found.terms] * self._weights, row_count)

    def rarest(self, chosen: Flags, count: int) -> tuple[str, ...]:
        """The rarest of the chosen terms, rarest first."""
        places = self._by_rarity[chosen[self._by_rarity]][:count]
        return tuple([self.terms[at] for at in places.tolist()])
