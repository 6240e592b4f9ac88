"""Choosing the candidates of a lookup, and folding each duplicate under its original."""

import sqlite3
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from knownfix.search.index.reading import Index
from knownfix.search.index.segment import Positions
from knownfix.search.rank.matching import Matching
from knownfix.search.rank.priors import Proof, priors


@dataclass(slots=True)
class Group:
    """A thread, and those of its duplicates that matched."""

    thread_id: int
    score: float
    relevance: float
    proof: Proof = Proof.NO_FIX
    members: dict[int, int] = field(default_factory=dict)  # position to id, best first


def choose_candidates(matching: Matching, count: int) -> Positions:
    """The most relevant threads of all, and of those that have each of the query's errors."""

    def best(threads: Positions, most: int) -> Positions:
        if len(threads) <= most:
            return threads
        return threads[np.argpartition(-matching.relevance(threads), most)[:most]]

    same = (best(threads, count // 2) for threads in matching.same.values())
    chosen = np.concatenate([best(matching.close, count), *same])
    return np.array(sorted(set(chosen.tolist())), np.intp)


def fold(
    conn: sqlite3.Connection,
    index: Index,
    relevance: dict[int, float],
    allowed: NDArray[np.bool_],
    as_of: str,
) -> list[Group]:
    """Score the candidates, and group each duplicate with its original if that is allowed."""
    ids = {position: int(index.thread_ids[position]) for position in relevance}
    known = priors(conn, list(ids.values()), as_of)
    # A thread that was deleted since it was indexed has no standing.
    scores = {at: relevance[at] + known[ids[at]].bonus for at in ids if ids[at] in known}
    groups: dict[int, Group] = {}
    for at in sorted(scores, key=lambda at: (-scores[at], ids[at])):
        original = known[ids[at]].original_id
        head = original if original and _is_allowed(original, index, allowed) else ids[at]
        groups.setdefault(head, Group(head, scores[at], relevance[at])).members[at] = ids[at]
    return list(groups.values())


def _is_allowed(thread_id: int, index: Index, allowed: NDArray[np.bool_]) -> bool:
    return bool(allowed[np.flatnonzero(index.thread_ids == thread_id)].any())
