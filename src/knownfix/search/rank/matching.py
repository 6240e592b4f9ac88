"""How well each thread's text matches a query, with both levels taken together."""

import numpy as np

from knownfix.model.answer import Match
from knownfix.model.error import Error
from knownfix.search.filters import Numbers
from knownfix.search.index.reading import Index
from knownfix.search.index.segment import Flags, Floats, Positions
from knownfix.search.index.terms import text_terms
from knownfix.search.query import Query
from knownfix.search.rank.lines import is_specific, match_lines
from knownfix.search.rank.model import Signals
from knownfix.search.rank.words import WordMatch
from knownfix.search.stop_words import without_scaffolding
from knownfix.store.candidates import Wanted

_ERRORS_SEARCHED = 6
_ERRORS_STRESSED = 3
_CLOSE_IN_WORDS = 0.3
_CLOSE_IN_A_LINE = 0.2
_SHOWN_COSINE = 0.15
_SIMILAR_COSINE = 0.5
# Relevance only picks the candidates, so round numbers do.
_RELEVANCE = {"line": 0.45, "words": 0.2, "error_words": 0.15, "title": 0.2}


class Matching:
    """The threads that share a term with a query. Each has a row in the arrays."""

    def __init__(self, index: Index, query: Query, *, is_stored: bool = False) -> None:
        """`is_stored` says that the query was made from a thread of this database."""
        self.catalog, self.is_stored = index.catalog, is_stored
        self.errors = errors = query.errors[:_ERRORS_SEARCHED]
        self.text = without_scaffolding(query.words)
        self.words = words = WordMatch(index, self.text)
        hits = match_lines(index, errors, self.text, is_stored)
        self._threads, rows = index.distinct(np.concatenate([words.found.documents, hits.threads]))
        self._word_rows, hit_rows = (
            rows[: len(words.found.documents)],
            rows[len(words.found.documents) :],
        )
        self.thread_ids = self.catalog.thread_ids[self._threads]
        row_count = len(self._threads)

        def highest(by_hit: Floats) -> Floats:
            by_row = np.zeros(row_count)
            np.maximum.at(by_row, hit_rows, by_hit)
            return by_row

        stressed = {*text_terms("\n".join(error.signature for error in errors[:_ERRORS_STRESSED]))}
        self._by_words = words.scores(self._word_rows, row_count)
        self._by_error_words = words.scores(self._word_rows, row_count, stressed)
        self._by_presence = words.rarities(self._word_rows, row_count)
        is_title = hits.signatures == 0
        self._by_title = highest(hits.strengths * is_title)
        # Plain words are as likely to be a title as an error line.
        self._by_line = highest(hits.strengths * ~is_title if errors else hits.strengths)
        self.is_close: Flags = (
            np.maximum(self._by_words, self._by_error_words) >= _CLOSE_IN_WORDS
        ) | (np.maximum(self._by_line, self._by_title) >= _CLOSE_IN_A_LINE)

        # Each thread's likest error line. The very error beats any that is only like one, and
        # a line that is like a vague side error proves nothing.
        is_telling = np.array([*map(is_specific, errors)] or [True])[hits.error_ranks]
        is_same = hits.is_identical & is_telling
        counts = (
            ~is_title & (hits.cosines >= _SHOWN_COSINE) & (is_telling | (hits.error_ranks == 0))
        )
        merits = (hits.strengths + is_same) * counts
        best = (counts & (merits == highest(merits)[hit_rows])).nonzero()[0]
        at = hit_rows[best]
        self.signatures, self.cosines = np.zeros(row_count, np.int64), np.zeros(row_count)
        self.signatures[at], self.cosines[at] = hits.signatures[best], hits.cosines[best]
        # The rank of the query's error that the line is like, and that it is the same as, or -1.
        self.like, self.same_as = np.full((2, row_count), -1)
        self.like[at] = hits.error_ranks[best]
        self.same_as[at] = np.where(is_same[best], hits.error_ranks[best], -1)

    def records(self, rows: Positions) -> tuple[Numbers, Numbers, Numbers]:
        """What filters ask about: the threads' ids, sources and times."""
        threads = self._threads[rows]
        sources, times = self.catalog.thread_sources[threads], self.catalog.thread_times[threads]
        return self.thread_ids[rows], sources, times

    def text_signals(self, rows: Positions) -> Signals:
        """The two measures of words are relative to the best of these rows."""
        signals = {
            "line": self._by_line[rows],
            "title": self._by_title[rows],
            "words": _relative(self._by_words[rows]),
            "presence": _relative(self._by_presence[rows]),
            "error_words": _relative(self._by_error_words[rows]),
        }
        relevance = sum(weight * signals[name] for name, weight in _RELEVANCE.items())
        # How many threads have a line that is about as good: a crowd makes each one less likely.
        lines = np.sort(signals["line"])
        crowds = len(rows) - lines.searchsorted(0.9 * signals["line"])
        return signals | {
            "relevance": np.log(relevance + 0.05),
            "best_line": np.maximum(signals["line"], signals["title"]),
            "crowd": np.log1p(crowds),
            "first_error": 1.0 * (self.same_as[rows] == 0),
        }

    def term_table(self, rows: Positions) -> Flags:
        """Which of the query's terms the threads at these rows have."""
        places = np.full(len(self._threads), -1)
        places[rows] = np.arange(len(rows))
        return self.words.presence(places[self._word_rows], len(rows))

    def asked(self, row: int) -> Error | None:
        """The query's error that a thread has a line like."""
        return self.errors[self.like[row]] if self.errors and self.signatures[row] else None

    def match(self, row: int) -> Match:
        if self.same_as[row] >= 0:
            return "same"
        return "similar" if self.cosines[row] >= _SIMILAR_COSINE else "related"

    def subjects(self, rows: Positions) -> list[tuple[int, int]]:
        """Each thread's id, and the signature that its fix must be for, or 0 if any will do.

        A thread can solve one error and leave the next open, so a match has only its own fix.
        """
        signatures = self.signatures[rows] * (self.cosines[rows] >= _SIMILAR_COSINE)
        return list(zip(self.thread_ids[rows].tolist(), signatures.tolist(), strict=True))

    def wanted(self, head_id: int, row: int) -> Wanted:
        matched_id, signature = int(self.thread_ids[row]), int(self.signatures[row])
        return Wanted(head_id, matched_id, signature, self.match(row) != "related")


def _relative(scores: Floats) -> Floats:
    return scores / (scores.max(initial=0) or 1)
