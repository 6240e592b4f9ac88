"""From matches to an answer: order the threads, fixes first, with a place for each error."""

import math
import sqlite3
from bisect import bisect
from collections.abc import Sequence
from functools import partial
from itertools import accumulate

from knownfix.model.answer import Answer
from knownfix.search.filters import Filters
from knownfix.search.index.reading import Index
from knownfix.search.index.segment import Positions
from knownfix.search.query import Query
from knownfix.search.rank import weights
from knownfix.search.rank.explaining import explain
from knownfix.search.rank.grouping import Group, choose_candidates, fold
from knownfix.search.rank.matching import Matching
from knownfix.search.rank.priors import Proof, proofs


def answer(
    conn: sqlite3.Connection, index: Index, query: Query, filters: Filters, limit: int
) -> Answer:
    allowed = filters.allowed(conn, index)
    matching = Matching(index, query, allowed)
    result_of = partial(explain, conn, matching, before=filters.before)
    candidates = choose_candidates(matching, max(weights.CANDIDATES, 2 * limit))
    relevance = dict(zip(candidates.tolist(), matching.relevance(candidates).tolist(), strict=True))
    groups = fold(conn, index, relevance, allowed, filters.before)
    if filters.fixed:  # each has a fix, but perhaps not for the error that matched
        groups = [group for group in groups if result_of(group).fix]

    peers = {error: _having(groups, threads) for error, threads in matching.holders.items()}
    for error, same_line in reversed(peers.items()):
        ids = [thread_id for group in same_line for thread_id in group.members.values()]
        proven = proofs(conn, ids, error, filters.before)
        for group in same_line:
            group.proof = max(proven.get(id_, Proof.NO_FIX) for id_ in group.members.values())
        _lift(same_line, Proof.SUGGESTED)
        _lift(same_line, Proof.FIRM)

    groups.sort(key=lambda group: (-group.score, -group.proof, -group.relevance))
    chosen = _with_a_place_for_each(groups, [peers[error] for error in matching.same], limit)
    return Answer(errors=tuple(query.errors), results=tuple(map(result_of, chosen)))


def _having(groups: Sequence[Group], threads: Positions) -> list[Group]:
    wanted = set(threads.tolist())
    return [group for group in groups if not wanted.isdisjoint(group.members)]


def _lift(groups: Sequence[Group], proof: Proof) -> None:
    """Raise each group with this proof to the score of any with less that matches as well."""
    weaker = sorted((group.relevance, group.score) for group in groups if group.proof < proof)
    highest = [0.0, *accumulate((score for _, score in weaker), max)]
    for group in groups:
        if group.proof == proof:
            no_better = bisect(weaker, (group.relevance / weights.EQUAL, math.inf))
            group.score = max(group.score, highest[no_better])


def _with_a_place_for_each(
    ranked: Sequence[Group], peers: Sequence[Sequence[Group]], limit: int
) -> list[Group]:
    """The best groups, but among them the best for each error that the database has."""
    places = {group.thread_id: place for place, group in enumerate(ranked)}
    reserved = [min(places[group.thread_id] for group in groups) for groups in peers if groups]
    chosen = list(dict.fromkeys([0, *reserved, *range(limit)]))[:limit]
    return [ranked[place] for place in sorted(chosen) if place < len(ranked)]
