"""From matches to an answer: order the threads, fold duplicates, and put fixes first."""

import math
import sqlite3
from bisect import bisect
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from knownfix.answer import Answer, Result
from knownfix.search import weights
from knownfix.search.explaining import explain
from knownfix.search.filters import Filters
from knownfix.search.index import Index
from knownfix.search.matching import Matching
from knownfix.search.query import Query
from knownfix.search.segment import Positions
from knownfix.search.standing import solved_among, standings


@dataclass(slots=True)
class _Group:
    """A thread, and those of its duplicates that matched."""

    thread_id: int
    score: float
    relevance: float
    has_fix: bool = False
    members: list[int] = field(default_factory=list)  # positions in the index, best first


def answer(
    conn: sqlite3.Connection, index: Index, query: Query, filters: Filters, limit: int
) -> Answer:
    allowed = filters.allowed(conn, index)
    matching = Matching(index, query, allowed)

    def result_of(group: _Group) -> Result:
        members, score = group.members, group.score
        return explain(conn, index, matching, group.thread_id, members, score, filters.before)

    candidates = _candidates(matching, max(weights.CANDIDATES, 2 * limit))
    groups = _fold(conn, index, matching, candidates, allowed, filters.before)
    if filters.fixed:  # each has a fix, but perhaps not for the error that matched
        groups = [group for group in groups if result_of(group).fix]
    peers = {error: _having(groups, threads) for error, threads in matching.holders.items()}
    for error, same_line in peers.items():
        solved = solved_among(conn, [g.thread_id for g in same_line], error, filters.before)
        for group in same_line:
            group.has_fix = solved.get(group.thread_id, group.has_fix)
        _lift_fixes(same_line)
    groups.sort(key=lambda group: (-group.score, not group.has_fix, -group.relevance))
    chosen = _with_a_place_for_each(groups, [peers[error] for error in matching.same], limit)
    return Answer(errors=tuple(query.errors), results=tuple(map(result_of, chosen)))


def _candidates(matching: Matching, count: int) -> Positions:
    """The most relevant threads of all, and of those that have each of the query's errors."""

    def best(threads: Positions, most: int) -> Positions:
        if len(threads) <= most:
            return threads
        return threads[np.argpartition(-matching.relevance(threads), most)[:most]]

    same = (best(threads, count // 2) for threads in matching.same.values())
    return np.array(
        sorted({*np.concatenate([best(matching.close, count), *same]).tolist()}), np.intp
    )


def _fold(
    conn: sqlite3.Connection,
    index: Index,
    matching: Matching,
    candidates: Positions,
    allowed: NDArray[np.bool_],
    as_of: str,
) -> list[_Group]:
    """Score the candidates, and group each duplicate with its original if that is allowed."""
    ids = index.thread_ids[candidates].tolist()
    known = standings(conn, ids, as_of)
    scored = [
        (relevance + known[thread_id].bonus, relevance, position, thread_id)
        for relevance, position, thread_id in zip(
            matching.relevance(candidates).tolist(), candidates.tolist(), ids, strict=True
        )
        if thread_id in known  # it may have been deleted since it was indexed
    ]
    groups: dict[int, _Group] = {}
    for score, relevance, position, thread_id in sorted(scored, key=lambda row: (-row[0], row[3])):
        original = known[thread_id].original_id
        head = original if original and _is_allowed(original, index, allowed) else thread_id
        group = groups.setdefault(head, _Group(head, score, relevance))
        group.members.append(position)
        group.has_fix |= known[thread_id].has_fix
    return list(groups.values())


def _is_allowed(thread_id: int, index: Index, allowed: NDArray[np.bool_]) -> bool:
    return bool(allowed[np.flatnonzero(index.thread_ids == thread_id)].any())


def _having(groups: list[_Group], threads: Positions) -> list[_Group]:
    wanted = set(threads.tolist())
    return [group for group in groups if not wanted.isdisjoint(group.members)]


def _lift_fixes(groups: list[_Group]) -> None:
    """Raise a thread with a fix to the score of any without one that matches about as well."""
    unfixed = sorted((group.relevance, group.score) for group in groups if not group.has_fix)
    highest = [0.0, *accumulate((score for _, score in unfixed), max)]
    for group in groups:
        if group.has_fix:
            no_better = bisect(unfixed, (group.relevance / weights.EQUAL, math.inf))
            group.score = max(group.score, highest[no_better])


def _with_a_place_for_each(
    ranked: list[_Group], peers: list[list[_Group]], limit: int
) -> list[_Group]:
    """The best groups, but among them the best for each error that the database has."""
    places = {group.thread_id: place for place, group in enumerate(ranked)}
    reserved = [min(places[group.thread_id] for group in groups) for groups in peers if groups]
    chosen = list(dict.fromkeys([0, *reserved, *range(limit)]))[:limit]
    return [ranked[place] for place in sorted(chosen) if place < len(ranked)]
