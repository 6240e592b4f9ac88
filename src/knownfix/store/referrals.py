"""Follow duplicates and "solved here" links to the fix at their end."""

import json
import sqlite3
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from knownfix.model.fix import Fix
from knownfix.store.derived import load_errors, load_fixes, replace_fixes

# No real chain is this long, and the limit keeps the work linear in the number of threads.
_MOST_THREADS_FOLLOWED = 50


class _Pointer(NamedTuple):
    kind: str
    target_id: int
    created_at: str
    signatures: str


def follow_referrals(conn: sqlite3.Connection) -> None:
    """Give each thread of this round its original and the fixes that it takes from others.

    The threads that lead to a pending one become pending too, as their answer may change.
    """
    _resolve_targets(conn)
    conn.execute("DELETE FROM duplicates WHERE thread_id IN pending_round")
    followers = conn.execute(
        "SELECT DISTINCT thread_id FROM referrals"
        " WHERE thread_id IN pending_round AND kind != 'link'"
    )
    for (thread_id,) in followers.fetchall():
        _record_original(conn, thread_id)
        _inherit_fixes(conn, thread_id)


def _resolve_targets(conn: sqlite3.Connection) -> None:
    conn.execute(
        """
        UPDATE referrals SET target_id = coalesce(
            (SELECT id FROM threads WHERE key = target_key),
            (SELECT thread_id FROM aliases WHERE alias = target_key)
        )
        WHERE thread_id IN pending_round OR target_key IN (
            SELECT key FROM threads WHERE id IN pending_round
            UNION ALL SELECT alias FROM aliases WHERE thread_id IN pending_round
        )
        """
    )
    conn.execute(
        """
        WITH RECURSIVE affected (id) AS (
            SELECT thread_id FROM pending_round
            UNION SELECT thread_id FROM affected
                JOIN referrals ON target_id = affected.id AND kind != 'link'
        )
        INSERT OR IGNORE INTO pending_round SELECT id FROM affected
        """
    )
    conn.execute(
        "UPDATE referrals SET target_id = NULL WHERE target_id IN pending_round"
        " AND (target_id = thread_id OR NOT EXISTS (SELECT 1 FROM threads WHERE id = target_id))"
    )


def _record_original(conn: sqlite3.Connection, thread_id: int) -> None:
    """Note the end of a thread's chain of duplicates. In a loop, that is its oldest thread."""
    chain, known_since = [thread_id], ""
    while len(chain) < _MOST_THREADS_FOLLOWED:
        pointer = next((p for p in _pointers(conn, chain[-1]) if p.kind == "duplicate"), None)
        if pointer is None:
            break
        known_since = max(known_since, pointer.created_at)
        if pointer.target_id in chain:
            chain.append(_oldest(conn, chain[chain.index(pointer.target_id) :]))
            break
        chain.append(pointer.target_id)
    if chain[-1] != thread_id:
        conn.execute("INSERT INTO duplicates VALUES (?, ?, ?)", [thread_id, chain[-1], known_since])


def _inherit_fixes(conn: sqlite3.Connection, thread_id: int) -> None:
    stored = load_fixes(conn, thread_id)
    fixes = [fix for fix in stored if not fix.via]
    everything = [error.signature for error in load_errors(conn, thread_id)]
    for pointer in _pointers(conn, thread_id):
        signatures = tuple(json.loads(pointer.signatures) or everything)
        found = _nearest_fix(conn, thread_id, pointer.target_id, signatures)
        if found and all(found.url != fix.url for fix in fixes):
            weaker = (i for i, fix in enumerate(fixes) if _strength(fix) < _strength(found))
            fixes.insert(next(weaker, len(fixes)), found)
    if fixes != stored:
        replace_fixes(conn, thread_id, fixes)


def _nearest_fix(
    conn: sqlite3.Connection, asker_id: int, target_id: int, signatures: tuple[str, ...]
) -> Fix | None:
    """The strongest fix for these errors among the threads that the target leads to."""
    offers = [
        (fix, other_id)
        for other_id in _reachable(conn, asker_id, target_id)
        for fix in _fitting_fixes(conn, other_id, signatures)
    ]
    if not offers:
        return None
    fix, other_id = max(offers, key=lambda offer: _strength(offer[0]))
    [(url, is_same_source)] = conn.execute(
        "SELECT url, source_id = (SELECT source_id FROM threads WHERE id = ?)"
        " FROM threads WHERE id = ?",
        [asker_id, other_id],
    )
    # Another project's release would be compared with this project's version.
    fixed_in = fix.fixed_in if is_same_source else ""
    return replace(fix, signatures=signatures, via=url, fixed_in=fixed_in)


def _fitting_fixes(
    conn: sqlite3.Connection, thread_id: int, signatures: tuple[str, ...]
) -> list[Fix]:
    """A thread's own fixes: only those for these errors, if it has any of them."""
    own = [fix for fix in load_fixes(conn, thread_id) if not (fix.via or fix.is_weak)]
    shared = {error.signature for error in load_errors(conn, thread_id)}.intersection(signatures)
    return [fix for fix in own if not shared or not shared.isdisjoint(fix.signatures)]


def _strength(fix: Fix) -> tuple[bool, float]:
    return fix.is_known, fix.confidence


def _reachable(conn: sqlite3.Connection, asker_id: int, target_id: int) -> Iterator[int]:
    seen, waiting = {asker_id}, deque([target_id])
    while waiting and len(seen) < _MOST_THREADS_FOLLOWED:
        if (thread_id := waiting.popleft()) not in seen:
            seen.add(thread_id)
            waiting.extend(pointer.target_id for pointer in _pointers(conn, thread_id))
            yield thread_id


def _pointers(conn: sqlite3.Connection, thread_id: int) -> list[_Pointer]:
    """The threads that this one refers to for its answer, latest first."""
    rows = conn.execute(
        "SELECT kind, target_id, created_at, signatures FROM referrals"
        " WHERE thread_id = ? AND +target_id IS NOT NULL AND kind != 'link'"
        " ORDER BY created_at DESC, position LIMIT ?",
        [thread_id, _MOST_THREADS_FOLLOWED],
    )
    return [_Pointer(*row) for row in rows]


def _oldest(conn: sqlite3.Connection, thread_ids: list[int]) -> int:
    [(oldest,)] = conn.execute(
        "SELECT id FROM threads WHERE id IN (SELECT value FROM json_each(?))"
        " ORDER BY created_at, key LIMIT 1",
        [json.dumps(thread_ids)],
    )
    return int(oldest)
