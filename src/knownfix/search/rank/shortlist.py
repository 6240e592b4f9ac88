"""From all the threads that come close to the few that are worth reading about.

Relevance picks some dozens. Their activity is read, duplicates fold under their originals,
and the best of those are the shortlist.
"""

import math
import sqlite3
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from knownfix.model.answer import Match
from knownfix.search.filters import Filters
from knownfix.search.index.segment import UNDATED, Flags, Floats, Positions, seconds
from knownfix.search.rank.matching import Matching
from knownfix.search.rank.model import Signals, Weights, weigh
from knownfix.store.queries.candidates import (
    Activity,
    Details,
    Wanted,
    have_known_fix,
    load_activity,
    load_details,
)

_CANDIDATES = 60
_MOST_RELEVANT = 2  # these reach the shortlist, however old they are
# Of the threads that have one of the query's errors:
_HOLDERS_CHECKED = 200  # so many are checked for a fix,
_HOLDERS = 20  # so many with one and so many without are candidates,
_FIXED_HOLDERS = 6  # and so many with one are sure of a place on the shortlist.
_DAY = 24 * 3600
_WEEK = 7 * _DAY
_STALE_WEEKS = 5 * 52


class Candidate(NamedTuple):
    """A thread, standing for itself and its duplicates."""

    thread_id: int
    row: int  # in the matching, of the one of them that matched best
    like: int  # the rank of the query's error that it has a line like, or -1
    match: Match
    details: Details

    @property
    def is_same(self) -> bool:
        return self.match == "same"


@dataclass(frozen=True, slots=True)
class Shortlist:
    candidates: list[Candidate]
    signals: Signals


def shortlist(
    conn: sqlite3.Connection, matching: Matching, filters: Filters, weights: Weights, length: int
) -> Shortlist:
    """The best threads by the signals that are cheap, and the best for each of the errors."""
    rows = filters.admit(conn, *matching.records()).nonzero()[0]
    signals = matching.text_signals(rows)
    by_relevance = np.argsort(-signals["relevance"], kind="stable")
    if filters.fixed:
        by_relevance = by_relevance[_first_fixed(conn, matching, rows[by_relevance], length)]
    chosen, has_fix = _candidates(conn, matching, rows[by_relevance], length)
    places = by_relevance[chosen]
    rows, signals = rows[places], {name: values[places] for name, values in signals.items()}

    ids = matching.thread_ids[rows].tolist()
    activity = load_activity(conn, ids, filters.before)
    signals |= _activity_signals(activity, filters.before)
    heads = _heads(conn, ids, activity, filters)
    groups = _groups(matching, rows, heads.tolist(), has_fix, weigh(weights, signals), length)

    leaders, speakers = np.array(groups, np.intp).reshape(-1, 2).T
    found = _with_details(conn, matching, heads[speakers], rows[speakers], filters.before)
    leaders = leaders[list(found)]
    return Shortlist([*found.values()], {name: values[leaders] for name, values in signals.items()})


def _with_details(
    conn: sqlite3.Connection, matching: Matching, heads: Positions, rows: Positions, as_of: str
) -> dict[int, Candidate]:
    """By their places among these rows."""
    signatures = matching.lines.signatures[rows].tolist()
    wanted = [
        Wanted(head, matched_id, signature, needs_own_reply=bool(subject))
        for head, signature, (matched_id, subject) in zip(
            heads.tolist(), signatures, matching.subjects(rows), strict=True
        )
    ]
    found = {}
    for place, details in load_details(conn, wanted, as_of).items():
        row = int(rows[place])
        like = int(matching.lines.like[row])
        found[place] = Candidate(wanted[place].thread_id, row, like, matching.match(row), details)
    return found


def _first_fixed(
    conn: sqlite3.Connection, matching: Matching, rows: Positions, length: int
) -> Positions:
    """The places of the first rows that have a fix. Only as many are checked as that takes."""
    enough, found = max(_CANDIDATES, 2 * length), list[int]()
    for start in range(0, len(rows), 4 * enough):
        is_fixed = have_known_fix(conn, matching.subjects(rows[start : start + 4 * enough]))
        found += (start + np.flatnonzero(is_fixed)).tolist()
        if len(found) >= enough:
            break
    return np.array(found, np.intp)


def _candidates(
    conn: sqlite3.Connection, matching: Matching, rows: Positions, length: int
) -> tuple[Positions, Flags]:
    """The places of the candidates among rows in order, and which have the very error's fix."""
    is_chosen = np.arange(len(rows)) < max(_CANDIDATES, 2 * length)
    has_fix = np.zeros(len(rows), bool)
    same_as = matching.lines.same_as[rows]
    holders = [(same_as == rank).nonzero()[0] for rank in set(same_as[same_as >= 0].tolist())]
    if holders:
        checked = np.concatenate([places[:_HOLDERS_CHECKED] for places in holders])
        has_fix[checked] = have_known_fix(conn, matching.subjects(rows[checked]))
    for places in holders:
        is_chosen[places[:_HOLDERS]] = is_chosen[places[has_fix[places]][:_HOLDERS]] = True
    return is_chosen.nonzero()[0], has_fix[is_chosen]


def _activity_signals(activity: Sequence[Activity], as_of: str) -> Signals:
    """Errors come in waves, so a live thread is likelier; so is one that others were sent to."""
    # Days are whole when counted back from today, so that a lookup gives the same all day.
    now = seconds(as_of) if as_of else time.time() // _DAY * _DAY
    last_posts = np.array([found.last_post or UNDATED for found in activity], np.float64)
    idle_weeks = np.where(last_posts == UNDATED, _STALE_WEEKS, (now - last_posts) / _WEEK)
    return {
        "recent": 1 - np.log1p(idle_weeks.clip(0, _STALE_WEEKS)) / math.log1p(_STALE_WEEKS),
        "pointed_to": np.log1p([found.pointers for found in activity]),
    }


def _heads(
    conn: sqlite3.Connection, ids: Sequence[int], activity: Sequence[Activity], filters: Filters
) -> Positions:
    """For each thread its original, if it has one that the filters admit, or else itself."""
    originals = np.array(
        [(a.original_id, a.original_source, a.original_opened or UNDATED) for a in activity],
        np.int64,
    ).reshape(-1, 3)
    return np.where(filters.admit(conn, *originals.T), originals[:, 0], np.array(ids, np.intp))


def _groups(
    matching: Matching,
    rows: Positions,
    heads: Sequence[int],
    has_fix: Flags,
    scores: Floats,
    length: int,
) -> list[tuple[int, int]]:
    """For each group on the shortlist, the places of its leader and of its speaker.

    The leader has the best score. The speaker's error and fix are shown: the very error is
    preferred, and then one with a fix.
    """
    same_as, fixed = matching.lines.same_as[rows].tolist(), has_fix.tolist()
    merits = [(rank >= 0, is_fixed) for rank, is_fixed in zip(same_as, fixed, strict=True)]
    groups: dict[int, tuple[int, int]] = {}
    for place in np.argsort(-scores, kind="stable").tolist():
        leader, speaker = groups.get(heads[place], (place, place))
        groups[heads[place]] = leader, place if merits[place] > merits[speaker] else speaker
    kept = []
    seen: dict[tuple[int, bool], int] = defaultdict(int)
    most_relevant = heads[:_MOST_RELEVANT]
    for order, (head, (leader, speaker)) in enumerate(groups.items()):
        rank, is_fixed = same_as[speaker], fixed[speaker]
        seen[rank, is_fixed] += 1
        speaks_for_error = rank >= 0 and seen[rank, is_fixed] <= (_FIXED_HOLDERS if is_fixed else 1)
        if order < length or speaks_for_error or head in most_relevant:
            kept.append((leader, speaker))
    return kept
