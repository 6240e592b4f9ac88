"""Choose a lookup's candidate threads, and describe each by the features that the models weigh."""

import json
import math
import re
import sqlite3
import time
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np

from knownfix.model.error import Error, is_specific
from knownfix.model.scorer import Columns, Scorer
from knownfix.search.index.segment import UNDATED, Flags, Floats, Level, Positions, seconds
from knownfix.search.index.terms import STOP_TERMS, spellings, term_of, text_terms
from knownfix.search.model import CommonTerms, rarity_of
from knownfix.search.query import Filters
from knownfix.search.retrieve import LONGEST_QUESTION, NO_ROW, Matches
from knownfix.store.queries.candidates import (
    Candidate,
    ThreadLink,
    have_known_fix,
    load_candidates,
    load_links,
)

_CANDIDATES = 60
_LINKED = 10  # so many more are added for the links that lead to them
# Of the threads that have one of the query's errors, so many are checked for a fix, and so
# many with one and so many without are candidates.
_HOLDERS_CHECKED, _HOLDERS = 200, 12
_SIDE_ERROR_ODDS = -0.5  # the least for a thread that has another of the errors
_DAY = 24 * 3600
_STALE_WEEKS = 5 * 52
_FRESHNESS = 0.6  # how much more a new thread is worth as a candidate
AGE_FEATURES = ("opened_lately", "active_lately", "most_active")
# So many threads may have a term just because they are about one problem.
_THREADS_OF_A_PROBLEM = 3
# Counted on top of the real ones, so that a few threads cannot make a term common.
_UNSEEN_THREADS = 50
_WORD = re.compile(r"<\w+>|(\w+)")  # a mask such as "<addr>" is passed over

Terms = frozenset[str]


class _Asked(NamedTuple):
    """An error of the query, or its question."""

    error: Error | None
    terms: Terms
    names: Terms  # the terms that its family masks
    weight: float
    wording: float  # the weight of the terms that are no names
    beyond: Floats  # the weight of each of the query's terms, or 0 if this error has it


class _Overlap(NamedTuple):
    """What one thread's title and error line share with what it is to answer, and what not."""

    title_shared: float  # how much of the whole query its title has
    title_precision: float  # what share of the title that is
    title_recall: float  # the share of the error or question that its title has
    line_shared: float
    line_precision: float
    line_recall: float
    absent: float  # the rarity of the most telling term that the whole thread lacks
    absent_from_line: float
    extra_in_line: float  # the rarity of the most telling term that only the thread's line has
    same_family: float
    other_name: float  # the wording is the same, and a name in it differs
    lacks_name: float  # no post has a name that the error has
    wording: float
    is_vague: float  # unrelated problems print that error
    beyond: float  # how much of the rest of the paste the thread has
    other_frames: float  # both have a backtrace, with no function in common
    same_frames: float


class Candidates:
    """The most relevant threads that the filters admit, and those that they link to."""

    def __init__(
        self,
        conn: sqlite3.Connection,
        matches: Matches,
        filters: Filters,
        common_terms: CommonTerms,
        count: int = _CANDIDATES,
    ) -> None:
        self.matches, self.common_terms, self._rarities = (
            matches,
            common_terms,
            common_terms.by_term,
        )
        records = matches.records()
        admitted = filters.admit(conn, *records).nonzero()[0]
        # Days are whole when counted back from today, so that a lookup gives the same all day.
        now = seconds(filters.before) if filters.before else time.time() // _DAY * _DAY
        freshness = np.append(_freshness(now - records[2].astype(np.float64)), 0)
        by_text = matches.features(admitted)
        relevance = by_text["relevance"]
        priority = relevance * (1 + _FRESHNESS * freshness)
        ranked = admitted[np.argsort(-priority[admitted], kind="stable")]
        chosen = _best_rows(conn, matches, ranked, max(count, _CANDIDATES))
        ids = matches.thread_ids[chosen].tolist()
        rows = dict(zip(ids, chosen.tolist(), strict=True))

        links = _admitted(conn, load_links(conn, ids, filters.before), filters)
        self.originals = {ids[link.place]: link.target_id for link in links if link.is_original}
        # A link from a relevant thread is a vote for its target.
        votes: Counter[int] = Counter()
        strengths = ((relevance[chosen] / relevance[chosen].max(initial=1e-9)) ** 4).tolist()
        for link in (link for link in links if not link.is_original):
            votes[link.target_id] += strengths[link.place]
        linked = [target for target, _ in votes.most_common() if target not in rows][:_LINKED]
        for target in *linked, *(set(self.originals.values()) - rows.keys()):
            rows[target] = int(next(iter((matches.thread_ids == target).nonzero()[0]), NO_ROW))

        signatures = matches.signatures[[*rows.values()]].tolist()
        self.threads = load_candidates(
            conn, dict(zip(rows, signatures, strict=True)), filters.before
        )
        self.rows = np.array([rows[thread.thread_id] for thread in self.threads], np.intp)
        places = {thread.thread_id: at for at, thread in enumerate(self.threads)}
        pairs = ((ids[link.place], link.target_id) for link in links)
        self.links = [(places[a], places[b]) for a, b in pairs if a in places and b in places]
        self.has_terms = matches.term_table(self.rows)
        self.features: Columns = {
            **{name: values[self.rows] for name, values in by_text.items()},
            **self._line_features(admitted, by_text["line"]),
            **self._term_features(),
            **self._activity_features(now),
            "opened_lately": freshness[self.rows],
            "votes": np.log1p([votes[thread.thread_id] for thread in self.threads]),
        }

    def odds(self, model: Scorer) -> Floats:
        """The log-odds that each thread is about the user's problem.

        A signature is the same for no other problem, so the main error is at least an even bet.
        """
        floor = np.where(self.features["same"], _SIDE_ERROR_ODDS, -np.inf)
        floor[self.features["main_error"] > 0] = 0
        return np.maximum(model.log_odds(self.features), floor)

    def names_in_line(self, place: int) -> Terms:
        """The names in a thread's error that the query does not have."""
        thread = self.threads[place]
        return _terms(thread.signature).difference(_terms(thread.family), self.matches.terms)

    def _line_features(self, admitted: Positions, strengths: Floats) -> Columns:
        matches, rows = self.matches, self.rows
        same_as, like = matches.same_as[rows], matches.like[rows]
        reports = np.bincount(matches.same_as[admitted] + 1, minlength=len(matches.errors) + 1)
        reports[0] = 0
        rivals = np.sort(strengths[admitted])
        return {
            "is_question": np.full(len(rows), not matches.errors, np.float64),
            "cosine": matches.cosines[rows],
            "same": 1.0 * (same_as >= 0),
            "main_error": 1.0 * (same_as == 0),
            "side_error": 1.0 * (like > 0),
            "reports": np.log1p(reports[same_as + 1]),
            "main_error_reports": np.full(len(rows), math.log1p(reports[1:2].sum())),
            "best_line": np.full(len(rows), rivals.max(initial=0)),
            # How many threads have a line that is about as good. Each is then less likely.
            "crowd": np.log1p(len(rivals) - rivals.searchsorted(0.9 * strengths[rows] + 1e-9)),
        }

    def _term_features(self) -> Columns:
        """A term weighs by its rarity here or elsewhere, whichever is less."""
        matches, found = self.matches, self.matches.postings
        threads = matches.index.document_count(Level.THREADS)
        others = found.frequency - matches.is_stored - _THREADS_OF_A_PROBLEM
        elsewhere = np.array([self._rarities.get(term, 1.0) for term in matches.terms])
        self.term_weights = np.minimum(elsewhere, rarity_of(others / (threads + _UNSEEN_THREADS)))
        squares = self.term_weights**2
        self._weights = dict(zip(matches.terms, squares.tolist(), strict=True))
        may_have = self.has_terms | found.is_skipped
        ranks = matches.like[self.rows].clip(0).tolist()
        asked = {rank: self._asked(rank, squares) for rank in set(ranks)}
        overlaps = [
            self._overlap(thread, asked[rank], has)
            for thread, rank, has in zip(self.threads, ranks, may_have, strict=True)
        ]
        columns = np.array(overlaps, np.float64).reshape(-1, len(_Overlap._fields)).T
        unknown = squares @ (found.frequency <= matches.is_stored) / (squares.sum() or 1)
        return dict(zip(_Overlap._fields, columns, strict=True)) | {
            "shared": np.log1p(may_have @ squares),
            "shared_elsewhere": np.log1p(may_have @ elsewhere**2),
            "coverage": may_have @ squares / (squares.sum() or 1),
            "query_length": np.full(len(ranks), math.log1p(len(squares))),
            "unknown_terms": np.full(len(ranks), unknown),
            "database_size": np.full(len(ranks), math.log(min(threads, 20_000) + 1)),
        }

    def _activity_features(self, now: float) -> Columns:
        """Errors come in waves, so a live thread is likelier; so is one that others link to."""
        counts = [
            (t.last_post or UNDATED, t.posts, t.links_to_it, t.duplicates, t.error_count,
             t.error_post, t.error_position)
            for t in self.threads
        ]  # fmt: skip
        last_posts, *others = np.array(counts, np.float64).reshape(-1, 7).T
        names = "posts", "links_to_it", "duplicates", "errors", "error_post", "error_position"
        active = _freshness(now - last_posts)
        return dict(zip(names, np.log1p(others), strict=True)) | {
            "active_lately": active,
            "most_active": np.full(len(active), active.max(initial=0)),
        }

    def _asked(self, rank: int, squares: Floats) -> _Asked:
        error = self.matches.errors[rank] if self.matches.errors else None
        terms = _terms(error.signature if error else self.matches.text[:LONGEST_QUESTION])
        names = terms - _terms(error.family) if error else frozenset()
        own = text_terms(error.signature) if error else self._weights
        beyond = squares * [term not in own for term in self.matches.terms]
        return _Asked(error, terms, names, self._weight(terms), self._weight(terms - names), beyond)

    def _overlap(self, thread: Candidate, asked: _Asked, has_terms: Flags) -> _Overlap:
        error, weight = asked.error, self._weight
        title, line = _title_terms(thread.title), _terms(thread.signature)
        in_title, in_line = weight(title.intersection(self._weights)), weight(line & asked.terms)
        missing = (asked.terms - line).intersection(self._weights)
        absent = missing.difference(compress(self.matches.terms, has_terms.tolist()))
        same_family = bool(error and error.family == thread.family)
        frames = set(json.loads(thread.frames)) if error and error.frames else set()
        shares_frames = bool(error and frames.intersection(error.frames))
        return _Overlap(
            title_shared=math.log1p(in_title),
            title_precision=in_title / (weight(title) or 1),
            title_recall=weight(title & asked.terms) / (asked.weight or 1),
            line_shared=math.log1p(in_line),
            line_precision=in_line / (weight(line) or 1),
            line_recall=in_line / (asked.weight or 1),
            absent=self._rarest(absent),
            absent_from_line=self._rarest(missing) if line else 0,
            extra_in_line=self._rarest(line - asked.terms),
            same_family=same_family,
            other_name=same_family and not asked.names <= line,
            lacks_name=not absent.isdisjoint(asked.names),
            wording=math.log1p(asked.wording),
            is_vague=bool(error and not is_specific(error)),
            beyond=math.log1p(asked.beyond @ has_terms),
            other_frames=bool(frames) and not shares_frames,
            same_frames=shares_frames,
        )

    def _weight(self, terms: Terms) -> float:
        weights, rarities = self._weights, self._rarities
        return sum([weights.get(term) or rarities.get(term, 1.0) ** 2 for term in terms])

    def _rarest(self, terms: Terms) -> float:
        return max([self._rarities.get(term, 1.0) for term in terms], default=0)


def _best_rows(
    conn: sqlite3.Connection, matches: Matches, ranked: Positions, count: int
) -> Positions:
    """The first rows, and for each error of the query some that have it, and some with its fix."""
    is_chosen = np.arange(len(ranked)) < count
    same_as = matches.same_as[ranked]
    for rank in set(same_as[same_as >= 0].tolist()):
        places = (same_as == rank).nonzero()[0][:_HOLDERS_CHECKED]
        is_chosen[places[:_HOLDERS]] = True
        if not is_chosen[places].all():
            rows = ranked[places]
            pairs = zip(
                matches.thread_ids[rows].tolist(), matches.subjects(rows).tolist(), strict=True
            )
            is_chosen[places[have_known_fix(conn, list(pairs))][:_HOLDERS]] = True
    return ranked[is_chosen]


def _freshness(ages: Floats) -> Floats:
    """From 1 for what is no seconds old to 0 for what is stale."""
    freshness: Floats = 1 - np.log1p((ages / (7 * _DAY)).clip(0, _STALE_WEEKS)) / math.log1p(
        _STALE_WEEKS
    )
    return freshness


def _admitted(
    conn: sqlite3.Connection, links: Sequence[ThreadLink], filters: Filters
) -> list[ThreadLink]:
    targets = [(one.target_id, one.target_source, one.target_opened or UNDATED) for one in links]
    return [*compress(links, filters.admit(conn, *np.array(targets, np.int64).reshape(-1, 3).T))]


@lru_cache(maxsize=4096)
def _terms(line: str) -> Terms:
    """Counts, sizes and names such as `x` differ from one report of a problem to the next."""
    words = (word for word in _WORD.findall(line) if len(word) > 1 and not word[0].isdigit())
    return frozenset(map(term_of, words)) - STOP_TERMS


@lru_cache(maxsize=4096)
def _title_terms(title: str) -> Terms:
    """A title names in plain words what code spells as `loadLibrary`, so parts count too."""
    return (
        frozenset([term for word in re.findall(r"\w+", title) for term in spellings(word)])
        - STOP_TERMS
    )
