"""The first level: how much of a query's vocabulary each whole thread has."""

from collections.abc import Container

import numpy as np

from knownfix.search.index.reading import Index
from knownfix.search.index.segment import FULL_WEIGHT, Floats, Level, sum_by
from knownfix.search.index.terms import text_terms
from knownfix.search.rank import weights

_SHARED_TERMS_SHOWN = 8


class WordMatch:
    """A text's terms, and the threads that have them."""

    def __init__(self, index: Index, text: str) -> None:
        self._thread_count = len(index.thread_ids)
        self._terms = text_terms(text)
        self._found = index.postings(Level.THREADS, self._terms)
        self._weights = self._found.packed.astype(np.uint8)
        self._run_ends = self._found.run_lengths.cumsum()

    def scores(self, only: Container[str] | None = None) -> Floats:
        """For each thread, its TF-IDF score as a share of all that the terms could give.

        No thread has all of a long text, so the share is of at most `AMPLE_RARITY`.
        """
        found = self._found
        rarity = found.rarity * ~found.is_skipped
        if only is not None:
            rarity *= [term in only for term in self._terms]
        rarity /= FULL_WEIGHT * min(rarity.sum(), weights.AMPLE_RARITY) or 1
        return sum_by(found.documents, found.spread(rarity) * self._weights, self._thread_count)

    def shared_terms(self, thread: int) -> tuple[str, ...]:
        """The terms that a thread has, rarest first."""
        places = (self._found.documents == thread).nonzero()[0][:_SHARED_TERMS_SHOWN]
        shared = self._found.run_terms[self._run_ends.searchsorted(places, "right")]
        return tuple(self._terms[at] for at in shared.tolist())
