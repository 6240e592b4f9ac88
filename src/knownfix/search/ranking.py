"""From matches to an answer: order the threads, fold duplicates, and put fixes first."""

import sqlite3
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from knownfix.answer import Answer
from knownfix.search import weights
from knownfix.search.explaining import explain
from knownfix.search.filters import Filters
from knownfix.search.index import Index
from knownfix.search.matching import Matching
from knownfix.search.query import Query
from knownfix.search.segment import Positions
from knownfix.search.standing import standings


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
    allowed = filters.allowed(conn, index.threads)
    matching = Matching(index, query, allowed)
    candidates = _candidates(matching, max(weights.CANDIDATES, 2 * limit))
    groups = _fold(conn, index, matching, candidates, allowed, filters.before)
    peers = [_having(groups, threads) for threads in matching.same.values()]
    for same_error in peers:
        _lift_fixes(same_error)
    groups.sort(key=lambda group: (-group.score, not group.has_fix))
    results = (
        explain(conn, index, matching, group.thread_id, group.members, group.score, filters.before)
        for group in _with_a_place_for_each(groups, peers, limit)
    )
    return Answer(errors=tuple(query.errors), results=tuple(results))


def _candidates(matching: Matching, count: int) -> Positions:
    """The most relevant threads of all, and of those that have each of the query's errors."""

    def best(threads: Positions, most: int) -> Positions:
        if len(threads) <= most:
            return threads
        return threads[np.argpartition(-matching.relevance[threads], most)[:most]]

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
    ids = index.threads["id"][candidates].tolist()
    known = standings(conn, ids, as_of)
    scored = [
        (relevance + known[thread_id].bonus, relevance, position, thread_id)
        for relevance, position, thread_id in zip(
            matching.relevance[candidates].tolist(), candidates.tolist(), ids, strict=True
        )
        if thread_id in known  # it may have been deleted since it was indexed
    ]
    groups: dict[int, _Group] = {}
    for score, relevance, position, thread_id in sorted(scored, key=lambda row: (-row[0], row[3])):
        original = known[thread_id].original_id
        head = original if original and allowed[index.positions_of(original)].any() else thread_id
        group = groups.setdefault(head, _Group(head, score, relevance))
        group.members.append(position)
        group.has_fix |= known[thread_id].has_fix
    return list(groups.values())


def _having(groups: list[_Group], threads: Positions) -> list[_Group]:
    wanted = set(threads.tolist())
    return [group for group in groups if not wanted.isdisjoint(group.members)]


def _lift_fixes(same_error: list[_Group]) -> None:
    """Raise a thread with a fix to the score of any that has none and matches no better."""
    unfixed = [group for group in same_error if not group.has_fix]
    for group in same_error:
        if group.has_fix:
            equals = (
                g for g in unfixed if group.relevance >= weights.EQUAL_RELEVANCE * g.relevance
            )
            group.score = max([group.score, *(equal.score for equal in equals)])


def _with_a_place_for_each(
    ranked: list[_Group], peers: list[list[_Group]], limit: int
) -> list[_Group]:
    """The best groups, but among them the best for each error that the database has."""
    places = {group.thread_id: place for place, group in enumerate(ranked)}
    reserved = [min(places[group.thread_id] for group in groups) for groups in peers if groups]
    chosen = list(dict.fromkeys([0, *reserved, *range(limit)]))[:limit]
    return [ranked[place] for place in sorted(chosen) if place < len(ranked)]
