"""How well each thread's text matches a query, with both levels taken together."""

import numpy as np

from knownfix.model.answer import Match
from knownfix.model.error import Error
from knownfix.search.filters import Numbers
from knownfix.search.index.reading import Index
from knownfix.search.index.segment import Flags, Floats, Positions, sum_by
from knownfix.search.index.terms import text_terms
from knownfix.search.query import Query
from knownfix.search.rank.lines import SIMILAR_COSINE, BestLines, LineHits, match_lines
from knownfix.search.rank.model import Signals
from knownfix.search.rank.words import WordMatch
from knownfix.search.stop_words import without_scaffolding

_ERRORS_SEARCHED = 6
_ERRORS_STRESSED = 3
_CLOSE_IN_WORDS = 0.3
_CLOSE_IN_A_LINE = 0.2
# Relevance mainly picks the candidates, so round numbers do.
_RELEVANCE = {"line": 0.45, "words": 0.2, "error_words": 0.15, "title": 0.2}


class Matching:
    """The threads that come close to a query. Each has a row in the arrays."""

    def __init__(self, index: Index, query: Query, *, is_stored: bool = False) -> None:
        """`is_stored` says that the query was made from a thread of this database."""
        self.catalog, self.is_stored = index.catalog, is_stored
        self.errors = errors = query.errors[:_ERRORS_SEARCHED]
        self.text = without_scaffolding(query.words)
        self.words = words = WordMatch(index, self.text)
        hits = match_lines(index, errors, self.text, is_stored)

        threads, places = index.distinct(np.concatenate([words.found.documents, hits.threads]))
        word_places, hit_places = np.split(places, [len(words.found.documents)])
        stressed = {*text_terms("\n".join(error.signature for error in errors[:_ERRORS_STRESSED]))}
        by_words = words.scores(word_places, len(threads))
        by_error_words = words.scores(word_places, len(threads), stressed)

        # Most of them share only a term or two, and no more work is spent on those.
        is_close = np.maximum(by_words, by_error_words) >= _CLOSE_IN_WORDS
        is_close[hit_places[hits.strengths >= _CLOSE_IN_A_LINE]] = True
        close, rows = is_close.nonzero()[0], is_close.cumsum() - 1
        self._threads = threads[close]
        self.thread_ids = self.catalog.thread_ids[self._threads]
        self._by_words, self._by_error_words = by_words[close], by_error_words[close]

        postings = is_close[word_places].nonzero()[0]
        self._word_rows, self._terms = rows[word_places[postings]], words.found.terms[postings]
        kept = is_close[hit_places].nonzero()[0]
        hits = LineHits._make(column[kept] for column in hits)
        self.lines = BestLines(hits, rows[hit_places[kept]], len(close), errors)

    def records(self) -> tuple[Numbers, Numbers, Numbers]:
        """What filters ask about: the threads' ids, sources and times."""
        catalog, threads = self.catalog, self._threads
        return self.thread_ids, catalog.thread_sources[threads], catalog.thread_times[threads]

    def text_signals(self, rows: Positions) -> Signals:
        """The measures of words are relative to the best of these rows."""
        line, title = self.lines.strengths[rows], self.lines.of_titles[rows]
        # The total rarity of the terms that a thread has, however long it is.
        presence = sum_by(self._word_rows, self.words.found.rarity[self._terms], len(self._threads))
        signals = {
            "line": line,
            "title": title,
            "words": _relative(self._by_words[rows]),
            "error_words": _relative(self._by_error_words[rows]),
            "presence": _relative(presence[rows]),
        }
        relevance = sum(weight * signals[name] for name, weight in _RELEVANCE.items())
        return signals | {
            "relevance": np.log(relevance + 0.05),
            "best_line": np.maximum(line, title),
            # How many threads have a line that is about as good. Each is then less likely.
            "crowd": np.log1p(len(rows) - np.sort(line).searchsorted(0.9 * line)),
            "first_error": 1.0 * (self.lines.same_as[rows] == 0),
        }

    def term_table(self, rows: Positions) -> Flags:
        """Which of the query's terms the threads at these rows have."""
        places = np.full(len(self._threads), len(rows))  # all others go to one spare place
        places[rows] = np.arange(len(rows))
        table = np.zeros((len(rows) + 1, len(self.words.terms)), bool)
        table[places[self._word_rows], self._terms] = True
        return table[:-1]

    def asked(self, row: int) -> Error | None:
        """The query's error that a thread has a line like."""
        rank = self.lines.like[row]
        return self.errors[rank] if self.errors and rank >= 0 else None

    def match(self, row: int) -> Match:
        if self.lines.same_as[row] >= 0:
            return "same"
        return "similar" if self.lines.cosines[row] >= SIMILAR_COSINE else "related"

    def subjects(self, rows: Positions) -> list[tuple[int, int]]:
        """Each thread's id, and the signature that its fix must be for, or 0 if any will do.

        A thread can solve one error and leave the next open, so a line has only its own fix.
        A question in words is about the whole thread, unless it quotes a line.
        """
        signatures = self.lines.signatures[rows]
        if not self.errors:
            signatures *= self.lines.cosines[rows] >= SIMILAR_COSINE
        return list(zip(self.thread_ids[rows].tolist(), signatures.tolist(), strict=True))


def _relative(scores: Floats) -> Floats:
    return scores / (scores.max(initial=0) or 1)
