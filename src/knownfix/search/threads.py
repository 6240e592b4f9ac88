"""Choose a lookup's candidate threads, and describe each by the features that the models weigh."""

import json
import math
import re
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain, compress, pairwise
from typing import NamedTuple

import numpy as np

from knownfix.model.error import is_specific
from knownfix.model.scorer import Columns, Scorer
from knownfix.model.thread import Thread
from knownfix.search.index.segment import (
    UNDATED,
    Flags,
    Floats,
    Level,
    Positions,
    seconds,
    sum_by,
    unpacked_each,
)
from knownfix.search.index.terms import (
    STOP_TERMS,
    Hashes,
    find_terms,
    packed_terms,
    spellings,
    term_of,
    text_terms,
    unpacked_terms,
)
from knownfix.search.model import CommonTerms, rarity_of
from knownfix.search.query import Filters
from knownfix.search.retrieve import LONGEST_QUESTION, NO_ROW, Matches
from knownfix.store.queries.candidates import (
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
_LINES_REMEMBERED = 16_384
_WORD = re.compile(r"<\w+>|(\w+)")  # a mask such as "<addr>" is passed over
_POST = np.dtype([("created", "<i8"), ("by_person", "?")])


def packed_summary(thread: Thread) -> tuple[bytes, bytes]:
    """The terms of a thread's title, and the times of its posts.

    A title names in plain words what code spells as `loadLibrary`, so parts count too.
    """
    terms = {term for word in re.findall(r"\w+", thread.title) for term in spellings(word)}
    posts = [(seconds(post.created_at), post.role != "bot") for post in thread.posts]
    return packed_terms(terms - STOP_TERMS), np.array(posts, _POST).tobytes()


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
        self.matches, self.common_terms = matches, common_terms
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
        self.places = places = {thread.thread_id: at for at, thread in enumerate(self.threads)}
        pairs = ((ids[link.place], link.target_id) for link in links)
        self.links = [(places[a], places[b]) for a, b in pairs if a in places and b in places]
        self._error_ranks = matches.like[self.rows].clip(0)  # of the error that each one answers
        self.has_terms = matches.term_table(self.rows)
        self.features: Columns = {
            **{name: values[self.rows] for name, values in by_text.items()},
            **self._line_features(admitted, by_text["line"]),
            **self._term_features(),
            **self._frame_features(),
            **self._activity_features(now, until=now if filters.before else math.inf),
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

    def names_in_lines(self) -> tuple[Hashes, Positions]:
        """The names in the threads' errors, each with the place of its thread."""
        return unpacked_terms([_names(thread.signature, thread.family) for thread in self.threads])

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
        elsewhere = self.common_terms.rarities_of(matches.hashes)
        self.term_weights = np.minimum(elsewhere, rarity_of(others / (threads + _UNSEEN_THREADS)))
        squares, count = self.term_weights**2, len(self.rows)
        may_have = self.has_terms | found.is_skipped
        unknown = squares @ (found.frequency <= matches.is_stored) / (squares.sum() or 1)
        return self._overlap_features(squares, may_have) | {
            "shared": np.log1p(may_have @ squares),
            "shared_elsewhere": np.log1p(may_have @ elsewhere**2),
            "coverage": may_have @ squares / (squares.sum() or 1),
            "query_length": np.full(count, math.log1p(len(squares))),
            "unknown_terms": np.full(count, unknown),
            "database_size": np.full(count, math.log(min(threads, 20_000) + 1)),
        }

    def _overlap_features(self, squares: Floats, may_have: Flags) -> Columns:
        """What each thread's title and error line share with the error or question it answers.

        Each table has a row for each thread, and a column for each term of the query.
        """
        matches, errors = self.matches, self.matches.errors
        asked = [_terms(e.signature) for e in errors] or [_terms(matches.text[:LONGEST_QUESTION])]
        terms = _Vocabulary(matches.hashes, squares, asked, self.common_terms)
        ranks = self._error_ranks
        in_errors = [packed_terms(text_terms(error.signature)) for error in errors]
        in_query, in_family, own, titles, lines = terms.compared(
            asked,
            [_terms(error.family) for error in errors] or asked,
            in_errors or [packed_terms(matches.terms)],
            [thread.title_terms for thread in self.threads],
            [_terms(thread.signature) for thread in self.threads],
        )
        is_asked = in_query.has[ranks]
        is_name = is_asked & ~in_family.has[ranks]  # the error's family masks it

        searched = slice(len(squares))  # a masked or far-off error has terms that were not
        weights, rarities = terms.weights, terms.rarities
        whole = is_asked @ weights
        in_title, in_line = titles.has[:, searched] @ squares, (lines.has & is_asked) @ weights
        is_missing = (is_asked & ~lines.has)[:, searched]
        is_absent = is_missing & ~may_have
        same_family = np.array(
            [
                bool(errors) and errors[rank].family == thread.family
                for thread, rank in zip(self.threads, ranks.tolist(), strict=True)
            ],
            bool,
        )
        return {
            "title_shared": np.log1p(in_title),
            "title_precision": _share(in_title, titles.weight),
            "title_recall": _share((titles.has & is_asked) @ weights, whole),
            "line_shared": np.log1p(in_line),
            "line_precision": _share(in_line, lines.weight),
            "line_recall": _share(in_line, whole),
            # The rarity of the most telling term that the thread lacks, that its line lacks,
            # and that only its line has.
            "absent": _highest(is_absent * rarities[searched]),
            "absent_from_line": _highest(is_missing * rarities[searched]) * lines.has_terms,
            "extra_in_line": _highest((lines.has & ~is_asked) * rarities).clip(lines.rarest_other),
            "same_family": 1.0 * same_family,
            "other_name": 1.0 * (same_family & (is_name & ~lines.has).any(axis=1)),
            "lacks_name": 1.0 * (is_absent & is_name[:, searched]).any(axis=1),
            "wording": np.log1p((is_asked & ~is_name) @ weights),
            "is_vague": np.array([not is_specific(e) for e in errors] or [False], np.float64)[
                ranks
            ],
            # How much of the rest of the paste the thread has.
            "beyond": np.log1p((may_have & ~own.has[ranks, searched]) @ squares),
        }

    def _frame_features(self) -> Columns:
        """Whether the backtraces share a function, where both errors have one."""
        errors, ranks = self.matches.errors, self._error_ranks.tolist()
        same, other = np.zeros((2, len(ranks)))
        for at, (thread, rank) in enumerate(zip(self.threads, ranks, strict=True)):
            if errors and errors[rank].frames and (frames := json.loads(thread.frames)):
                (other if set(frames).isdisjoint(errors[rank].frames) else same)[at] = 1
        return {"same_frames": same, "other_frames": other}

    def _activity_features(self, now: float, until: float) -> Columns:
        """Errors come in waves, so a live thread is likelier; so is one that others link to."""
        posts, places = unpacked_each([thread.post_times for thread in self.threads], _POST)
        is_written = posts["created"] < until
        is_news, last_posts = is_written & posts["by_person"], np.full(len(self.rows), UNDATED)
        np.maximum.at(last_posts, places[is_news], posts["created"][is_news])
        active = _freshness(now - last_posts.astype(np.float64))
        counts = [
            (t.links_to_it, t.duplicates, t.error_count, t.error_post, t.error_position)
            for t in self.threads
        ]
        names = "links_to_it", "duplicates", "errors", "error_post", "error_position"
        return dict(zip(names, np.log1p(counts).reshape(-1, len(names)).T, strict=True)) | {
            "posts": np.log1p(np.bincount(places[is_written], minlength=len(active))),
            "active_lately": active,
            "most_active": np.full(len(active), active.max(initial=0)),
        }


class _Comparison(NamedTuple):
    """Some titles or lines against a query's terms. The arrays have a row for each."""

    has: Flags  # which of those terms
    has_terms: Flags  # any at all
    weight: Floats  # of all its own terms
    rarest_other: Floats  # the rarity of its most telling term that is not the query's


class _Vocabulary:
    """A query's terms as the columns of tables: those that were searched, then its errors' rest."""

    def __init__(
        self, searched: Hashes, weights: Floats, asked: Sequence[bytes], common: CommonTerms
    ) -> None:
        rest = {*unpacked_terms(asked)[0].tolist()}.difference(searched.tolist())
        terms = np.append(searched, np.array(sorted(rest), np.int64))
        self._columns, self._common = terms.argsort(), common
        self._rising = terms[self._columns]
        self.rarities = common.rarities_of(terms)
        self.weights = np.append(weights, self.rarities[len(weights) :] ** 2)

    def compared(self, *groups: Sequence[bytes]) -> Iterator[_Comparison]:
        """Each group of texts, which are given as packed terms. One table serves for them all."""
        texts = [*chain(*groups)]
        terms, rows = unpacked_terms(texts)
        at, shared = find_terms(terms, self._rising)
        table = np.zeros((len(texts), len(self._columns)), bool)
        table[rows[shared], self._columns[at]] = True
        others, rarest = self._common.rarities_of(terms), np.zeros(len(texts))
        others[shared] = 0
        np.maximum.at(rarest, rows, others)
        weight = table @ self.weights + sum_by(rows, others**2, len(texts))
        columns = table, np.fromiter(map(bool, texts), bool), weight, rarest
        for start, end in pairwise(accumulate(map(len, groups), initial=0)):
            yield _Comparison._make([column[start:end] for column in columns])


def _share(parts: Floats, wholes: Floats) -> Floats:
    return parts / np.where(wholes, wholes, 1)


def _highest(table: Floats) -> Floats:
    highest: Floats = table.max(axis=1, initial=0)
    return highest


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


def _telling_terms(line: str) -> set[str]:
    """Counts, sizes and names such as `x` differ from one report of a problem to the next."""
    words = [word for word in _WORD.findall(line) if len(word) > 1 and not word[0].isdigit()]
    return {*map(term_of, words)} - STOP_TERMS


@lru_cache(maxsize=_LINES_REMEMBERED)
def _terms(line: str) -> bytes:
    return packed_terms(_telling_terms(line))


@lru_cache(maxsize=_LINES_REMEMBERED)
def _names(signature: str, family: str) -> bytes:
    if signature == family:
        return b""
    return packed_terms(_telling_terms(signature) - _telling_terms(family))
