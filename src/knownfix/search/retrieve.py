"""Find the threads whose words, title or error lines come close to a query, by TF-IDF."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knownfix.model.answer import Match
from knownfix.model.error import Error, is_specific
from knownfix.model.scorer import Columns
from knownfix.search.index.reader import Index
from knownfix.search.index.segment import FULL_WEIGHT, Flags, Floats, Level, Positions, sum_by
from knownfix.search.index.terms import STOP_TERMS, line_terms, term_hashes, term_of, text_terms
from knownfix.search.query import Numbers, Query
from knownfix.store.derived import signature_id

LONGEST_QUESTION = 300
NO_ROW = -1  # the row of a thread that does not match at all, and is only linked to

_ERRORS_SEARCHED = 6
_ERRORS_STRESSED = 3
_NEXT_ERROR = 0.85  # each error counts this much of the one before it
_VAGUE_ERROR = 0.4  # as does one that is generic, or only a consequence
_TELLING_LENGTH = 2.6  # an error counts in full from this length, in units of the rarest term
# No thread has all of a long text, so a score is a share of at most this much rarity: about
# what three or four very rare terms have together.
_AMPLE_RARITY = 30
_CLOSE_IN_WORDS, _CLOSE_IN_A_LINE, _FAINTEST_LINE = 0.2, 0.2, 0.08
_SIMILAR_COSINE, _SHOWN_COSINE = 0.5, 0.15
# Relevance only picks the candidates, so round numbers do.
_RELEVANCE = {"line": 0.35, "words": 0.15, "error_words": 0.1, "presence": 0.15, "title": 0.25}
_RELEVANCE_OF_WORDS = {"line": 0.1, "words": 0.5, "title": 0.4}
# What stands around every traceback, whatever went wrong.
_SCAFFOLDING = re.compile(
    r"Traceback\W{1,3}most recent call (?:last|first)"
    r"|During handling of the above exception\W{1,2}another exception occurred"
    r"|The above exception was the direct cause of the following exception"
)


class _LineHits(NamedTuple):
    """Lines that share terms with an error of the query. The arrays run in step."""

    error_ranks: Positions
    threads: Positions
    signatures: NDArray[np.int64]  # 0 for a title
    strengths: Floats
    cosines: Floats
    is_identical: Flags


class Matches:
    """The threads that come close to a query. Each has a row in the arrays."""

    def __init__(self, index: Index, query: Query, *, is_stored: bool = False) -> None:
        """`is_stored` says that the query was made from a thread of this database."""
        self.index, self.is_stored = index, is_stored
        self.errors = errors = query.errors[:_ERRORS_SEARCHED]
        self.text = _SCAFFOLDING.sub(" ", query.words)
        self._tokens = text_terms(self.text)
        self.terms = list(self._tokens)
        self.hashes = term_hashes(self.terms)
        self.postings = found = index.postings(Level.THREADS, self.hashes)
        self._by_rarity = found.frequency.argsort(kind="stable")
        hits = _line_hits(index, errors, self.text, is_stored)

        threads, places = index.distinct(np.concatenate([found.documents, hits.threads]))
        word_places, hit_places = np.split(places, [len(found.documents)])
        weights = found.packed.astype(np.uint8) / FULL_WEIGHT
        stressed = text_terms("\n".join(error.signature for error in errors[:_ERRORS_STRESSED]))

        def share_of(rarity: Floats) -> Floats:
            """Each thread's TF-IDF score, as a share of all that these terms could give."""
            total = min(rarity.sum(), _AMPLE_RARITY) or 1
            return sum_by(word_places, (rarity / total)[found.terms] * weights, len(threads))

        rarity = found.rarity * ~found.is_skipped
        by_words = by_error_words = share_of(rarity)
        if errors:
            by_error_words = share_of(rarity * [term in stressed for term in self.terms])

        # Most of them share only a term or two, and no more work is spent on those.
        is_close = np.maximum(by_words, by_error_words) >= _CLOSE_IN_WORDS
        is_close[hit_places[hits.strengths >= _CLOSE_IN_A_LINE]] = True
        close, rows = is_close.nonzero()[0], is_close.cumsum() - 1
        self._threads = threads[close]
        self.thread_ids = index.catalog.thread_ids[self._threads]
        self._by_words = np.append(by_words[close], 0)
        self._by_error_words = np.append(by_error_words[close], 0)

        postings = is_close[word_places].nonzero()[0]
        self._word_rows, self._word_terms = rows[word_places[postings]], found.terms[postings]
        kept = is_close[hit_places].nonzero()[0]
        self._choose_lines(_LineHits._make(column[kept] for column in hits), rows[hit_places[kept]])

    def records(self) -> tuple[Numbers, Numbers, Numbers]:
        """What filters ask about: the threads' ids, sources and times."""
        catalog, threads = self.index.catalog, self._threads
        return self.thread_ids, catalog.thread_sources[threads], catalog.thread_times[threads]

    def features(self, among: Positions) -> Columns:
        """How well each row's text matches. Some measures are relative to these rows."""
        presence = sum_by(self._word_rows, self.postings.rarity[self._word_terms], len(self.like))
        columns = {
            name: values / (values[among].max(initial=0) or 1)
            for name, values in (
                ("words", self._by_words),
                ("error_words", self._by_error_words),
                ("presence", presence),  # the rarity of the terms that it has, however long it is
            )
        }
        columns |= {"line": self._line_strengths, "title": self._title_strengths}
        weights = _RELEVANCE if self.errors else _RELEVANCE_OF_WORDS
        relevance = np.dot([*weights.values()], [columns[name] for name in weights])
        return columns | {"relevance": relevance, "word_share": self._by_words}

    def term_table(self, rows: Positions) -> Flags:
        """Which of the query's terms the threads at these rows have."""
        places = np.full(len(self.like), len(rows))  # all others go to one spare place
        places[rows] = np.arange(len(rows))
        table = np.zeros((len(rows) + 1, len(self.terms)), bool)
        table[places[self._word_rows], self._word_terms] = True
        return table[:-1]

    def rarest_words(self, chosen: Flags, count: int) -> tuple[str, ...]:
        """The rarest of the chosen terms, rarest first, as the query spells them."""
        by_rarity = self._by_rarity
        terms = [self.terms[at] for at in by_rarity[chosen[by_rarity]][:count].tolist()]
        return tuple([_spelled(term, self._tokens[term]) for term in terms])

    def asked(self, row: int) -> Error | None:
        """The query's error that a thread has a line like."""
        rank = self.like[row]
        return self.errors[rank] if self.errors and rank >= 0 else None

    def match(self, row: int) -> Match:
        if self.same_as[row] >= 0:
            return "same"
        return "similar" if self.cosines[row] >= _SIMILAR_COSINE else "related"

    def subjects(self, rows: Positions) -> NDArray[np.int64]:
        """The id of the signature that each thread's fix must be for, or 0 if any will do.

        A thread can solve one error and leave the next open, so a line has only its own fix.
        A question in words is about the whole thread, unless it quotes a line.
        """
        return self.signatures[rows] * (bool(self.errors) | (self.cosines[rows] >= _SIMILAR_COSINE))

    def _choose_lines(self, hits: _LineHits, rows: Positions) -> None:
        """Find each thread's error line that is most like one of the query's."""
        count = len(self._threads) + 1  # with `NO_ROW`

        def highest(by_hit: Floats) -> Floats:
            by_row = np.zeros(count)
            np.maximum.at(by_row, rows, by_hit)
            return by_row

        is_title = hits.signatures == 0
        self._title_strengths = highest(hits.strengths * is_title)
        self._line_strengths = highest(hits.strengths * ~is_title)
        # The very error beats any that is only like one, and a line that is like a vague side
        # error proves nothing.
        is_telling = np.array([*map(is_specific, self.errors)] or [True])[hits.error_ranks]
        is_same = hits.is_identical & is_telling
        is_shown = ~is_title & (hits.cosines >= _SHOWN_COSINE)
        is_shown &= is_telling | (hits.error_ranks == 0)
        merits = (hits.strengths + is_same) * is_shown
        best = np.flatnonzero(is_shown & (merits == highest(merits)[rows]))
        at = rows[best]
        self.signatures, self.cosines = np.zeros(count, np.int64), np.zeros(count)
        self.signatures[at], self.cosines[at] = hits.signatures[best], hits.cosines[best]
        # The rank of the query's error that the line is like, and that it is the same as, or -1.
        self.like, self.same_as = np.full((2, count), -1)
        self.like[at] = hits.error_ranks[best]
        self.same_as[at] = np.where(is_same[best], hits.error_ranks[best], -1)


def _line_hits(index: Index, errors: Sequence[Error], words: str, is_stored: bool) -> _LineHits:
    """A query's errors, or its words if it has none, against every line of the index.

    A line's strength is its cosine with the error, with two changes. Terms that no line has,
    but for a stored query's own, tell no line from another, so they are left out. And an error
    of a few common words is scaled as if it were longer, for it proves little.
    """
    asked = [line_terms(error.signature) for error in errors] or [_question_terms(words)]
    terms = list(dict.fromkeys(term for own in asked for term in own))
    ownership = [np.fromiter(map(set(own).__contains__, terms), bool) for own in asked]
    found, catalog = index.postings(Level.LINES, term_hashes(terms), ownership), index.catalog
    lines, rows = index.distinct(found.documents)
    norms, signatures = catalog.line_norms[lines], catalog.line_signatures[lines]
    shortest = _TELLING_LENGTH * math.log(index.document_count(Level.LINES) + 2)
    hits = []
    for rank, is_own in enumerate(ownership):
        error = errors[rank] if errors else None
        weight = _NEXT_ERROR**rank * (_VAGUE_ERROR if error and not is_specific(error) else 1)
        squares = found.rarity**2 * is_own
        scale = weight / max(math.sqrt(squares[found.frequency > is_stored].sum()), shortest)
        strengths = sum_by(rows, (squares * scale)[found.terms], len(lines)) / norms
        is_identical = signatures == (signature_id(error.signature) if error else -1)
        kept = (is_identical | (strengths >= _FAINTEST_LINE)).nonzero()[0]
        strengths, is_identical = strengths[kept], is_identical[kept]
        cosines = strengths / (scale * math.sqrt(squares.sum()) or 1)
        cosines[is_identical] = 1
        if error and (rank == 0 or is_specific(error)):
            strengths[is_identical] = weight
        threads = catalog.line_threads[lines[kept]]
        ranks = np.full(len(kept), rank)
        hits.append((ranks, threads, signatures[kept], strengths, cosines, is_identical))
    return _LineHits(*map(np.concatenate, zip(*hits, strict=True)))


@lru_cache(maxsize=4096)
def _spelled(term: str, token: str) -> str:
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+", token)
    return next((word.lower() for word in words if term_of(word) == term), term)


def _question_terms(words: str) -> list[str]:
    terms = line_terms(words[:LONGEST_QUESTION])
    return [term for term in terms if not STOP_TERMS.issuperset(term.split())]
