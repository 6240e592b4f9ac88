"""How well each thread's text matches a query, with both levels taken together."""

import numpy as np
from numpy.typing import NDArray

from knownfix.model.error import Error
from knownfix.search.index.reading import Index
from knownfix.search.index.segment import Floats, Positions
from knownfix.search.index.terms import text_terms
from knownfix.search.query import Query
from knownfix.search.rank import weights
from knownfix.search.rank.lines import Likeness, LineMatch, importance, is_specific
from knownfix.search.rank.words import WordMatch
from knownfix.store.errors import signature_id


class Matching:
    """A query, scored against the allowed threads. Threads go by their position in the index."""

    def __init__(self, index: Index, query: Query, allowed: NDArray[np.bool_]) -> None:
        errors = query.errors[: weights.ERRORS_SEARCHED]
        self.words = WordMatch(index, query.words)
        self._lines = LineMatch(index, errors, query.words)
        stressed = "\n".join(error.line for error in errors[: weights.ERRORS_STRESSED])
        by_words, by_error_words = self.words.scores(), self.words.scores({*text_terms(stressed)})
        by_line, by_title = self._lines.strengths()
        if not errors:  # plain words are as likely to be a title as an error line
            by_line = np.maximum(by_line, by_title)

        # The threads that have the signature of the first error, and of each specific one.
        self.holders: dict[Error, Positions] = {}
        for rank, error in enumerate(errors):
            if rank == 0 or is_specific(error):
                threads = index.threads_with(signature_id(error.signature))
                self.holders[error] = threads = threads[allowed[threads]]
                by_line[threads] = np.maximum(by_line[threads], importance(error, rank))
        self.same = {e: threads for e, threads in self.holders.items() if is_specific(e)}

        is_close = (by_words >= weights.CLOSE_IN_WORDS) | (by_error_words >= weights.CLOSE_IN_WORDS)
        is_close |= (by_line >= weights.CLOSE_IN_A_LINE) | (by_title >= weights.CLOSE_IN_A_LINE)
        self.close = close = np.flatnonzero(is_close & allowed)
        exact = np.zeros(len(by_line), bool)
        if errors and errors[0] in self.same:
            exact[self.same[errors[0]]] = True
        self._relevance = (
            weights.LINE * by_line[close]
            + weights.WORDS * _relative(by_words[close])
            + weights.ERROR_WORDS * _relative(by_error_words[close])
            + weights.TITLE * by_title[close]
            + weights.EXACT * exact[close]
        )

    def relevance(self, threads: Positions) -> Floats:
        """From 0 to about 1, for threads that are among the `close` ones."""
        return self._relevance[np.searchsorted(self.close, threads)]

    def best_line(self, thread: int) -> Likeness | None:
        for error, threads in self.same.items():
            if thread in threads:
                return Likeness(signature_id(error.signature), error, 1.0, is_same=True)
        return self._lines.best_line(thread)


def _relative(scores: Floats) -> Floats:
    return scores / (scores.max(initial=0) or 1)
