"""How well each thread's text matches a query: as a whole, and by its best line."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knownfix.extract.error import Error
from knownfix.search import weights
from knownfix.search.index import Index, Postings
from knownfix.search.query import Query
from knownfix.search.segment import Floats, Level, Positions, inverse_frequency
from knownfix.search.terms import line_terms, text_terms
from knownfix.store.derived import signature_id

_LONGEST_PROBE = 300
_SHARED_TERMS_SHOWN = 8


class LineMatch(NamedTuple):
    """A thread's error line, and the query's error that it is most like."""

    signature_id: int
    asked: Error | None
    cosine: float
    is_same: bool


class _LineHits(NamedTuple):
    """The lines that share terms with one error of the query. The arrays run in step."""

    asked: Error | None
    threads: Positions
    signatures: NDArray[np.int64]
    strengths: Floats
    strength_to_cosine: float


class Matching:
    """A query, scored against the allowed threads. Threads go by their position in the index."""

    def __init__(self, index: Index, query: Query, allowed: NDArray[np.bool_]) -> None:
        self._index = index
        errors = query.errors[: weights.ERRORS_SEARCHED]
        self._terms = text_terms(query.words)
        self._words = index.postings(Level.THREADS, self._terms)
        self._hits = self._match_lines(errors, query.words)
        # For each specific error of the query, the threads that have that very error.
        self.same = {e: self._threads_with(e, allowed) for e in errors if _is_specific(e)}

        in_errors = set(text_terms("\n".join(e.line for e in errors[: weights.ERRORS_STRESSED])))
        by_words = self._coverage(np.ones(len(self._terms), bool)) * allowed
        by_error_words = self._coverage(np.array([t in in_errors for t in self._terms])) * allowed
        by_line, by_title = self._best_lines()
        is_close = np.maximum(by_words, by_error_words) >= weights.CLOSE_IN_WORDS
        is_close |= np.maximum(by_line, by_title) >= weights.CLOSE_IN_A_LINE
        for threads in self.same.values():
            is_close[threads] = True
        self.close = np.flatnonzero(is_close & allowed)
        self.relevance = np.zeros(len(allowed))
        self.relevance[self.close] = (
            weights.WORDS * _relative(by_words[self.close])
            + weights.ERROR_WORDS * _relative(by_error_words[self.close])
            + weights.LINE * by_line[self.close]
            + weights.TITLE * by_title[self.close]
        )

    def best_line(self, thread: int) -> LineMatch | None:
        for error, threads in self.same.items():
            if thread in threads:
                return LineMatch(signature_id(error.signature), error, 1.0, is_same=True)
        best, strongest = None, 0.0
        for hits in self._hits:
            own = np.flatnonzero(hits.threads == thread)
            strengths = hits.strengths[own] * (hits.signatures[own] != 0)
            if len(own) and (strength := float(strengths.max())) > strongest:
                signature = int(hits.signatures[own[strengths.argmax()]])
                cosine = strength * hits.strength_to_cosine
                best, strongest = LineMatch(signature, hits.asked, cosine, False), strength
        return best

    def shared_terms(self, thread: int) -> tuple[str, ...]:
        """The query's terms that a thread has, rarest first."""
        shared = self._words.terms[self._words.documents == thread]
        return tuple(self._terms[at] for at in shared[:_SHARED_TERMS_SHOWN].tolist())

    def _coverage(self, counted: NDArray[np.bool_]) -> Floats:
        """For each thread, its TF-IDF score as a share of the most that these terms can give."""
        words = self._words
        worth = words.rarity * counted * ~words.skipped
        scores = worth[words.terms] * words.weights / (worth.sum() or 1)
        return np.bincount(words.documents, scores, len(self._index.threads))

    def _match_lines(self, errors: Sequence[Error], words: str) -> list[_LineHits]:
        probes = [line_terms(e.signature) for e in errors] or [line_terms(words[:_LONGEST_PROBE])]
        terms = list(dict.fromkeys(term for probe in probes for term in probe))
        found = self._index.postings(Level.LINES, terms)
        return [
            self._match_line(found, np.array([t in probe for t in terms], bool), error, rank)
            for rank, (probe, error) in enumerate(
                zip(map(set, probes), errors or [None], strict=True)
            )
        ]

    def _match_line(
        self, found: Postings, in_probe: NDArray[np.bool_], error: Error | None, rank: int
    ) -> _LineHits:
        lines, squares = self._index.lines, found.rarity**2 * in_probe
        own = in_probe[found.terms]
        documents = found.documents[own]
        products = np.bincount(documents, squares[found.terms[own]])[documents]
        # Terms that no line has tell no line from another, so they are left out. And a line
        # of a few common words is scaled as if it were longer, for it proves little.
        rarest = float(inverse_frequency(np.ones(1), len(lines))[0])
        length = max(np.sqrt(squares[found.frequency > 0].sum()), weights.TELLING_LENGTH * rarest)
        scale = _importance(error, rank) / (length or 1)
        hit = lines[documents]
        strengths = products / hit["norm"] * scale
        strong = strengths >= weights.FAINTEST_LINE
        hit, to_cosine = hit[strong], 1 / (scale * np.sqrt(squares.sum()) or 1)
        threads = hit["thread"].astype(np.intp)
        return _LineHits(error, threads, hit["signature"], strengths[strong], to_cosine)

    def _best_lines(self) -> tuple[Floats, Floats]:
        """For each thread, the strength of its best error line, and of its title."""
        best = np.zeros(2 * len(self._index.threads))
        for hits in self._hits:
            np.maximum.at(best, 2 * hits.threads + (hits.signatures == 0), hits.strengths)
        return best[0::2], best[1::2]

    def _threads_with(self, error: Error, allowed: NDArray[np.bool_]) -> Positions:
        threads = self._index.threads_with(signature_id(error.signature))
        return threads[allowed[threads]]


def _is_specific(error: Error) -> bool:
    return not (error.generic or error.consequence)


def _importance(error: Error | None, rank: int) -> float:
    return weights.NEXT_ERROR**rank * (
        weights.VAGUE_ERROR if error and not _is_specific(error) else 1
    )


def _relative(scores: Floats) -> Floats:
    return scores / (scores.max(initial=0) or 1)
