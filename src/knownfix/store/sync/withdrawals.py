"""The record of threads that were public, and that their source has deleted or made private."""

import json
import sqlite3
from collections.abc import Sequence
from typing import Literal

from knownfix.store.sync.subscriptions import NOW

Reason = Literal["deleted", "private", "closed"]

_AMONG = "IN (SELECT value FROM json_each(?))"


def record(conn: sqlite3.Connection, thread_ids: Sequence[int], reason: Reason) -> int:
    """Note that these threads are about to be withdrawn. Returns how many are public."""
    return conn.execute(
        f"INSERT OR REPLACE INTO sync_withdrawals SELECT key, ?, {NOW} FROM threads"
        f" WHERE NOT private AND id {_AMONG}",
        [reason, json.dumps(thread_ids)],
    ).rowcount


def make_private(conn: sqlite3.Connection, thread_ids: Sequence[int], reason: Reason) -> int:
    """Returns how many were public."""
    count = record(conn, thread_ids, reason)
    conn.execute(
        f"UPDATE threads SET private = 1 WHERE NOT private AND id {_AMONG}",
        [json.dumps(thread_ids)],
    )
    return count


def forget(conn: sqlite3.Connection, keys: Sequence[str]) -> None:
    conn.execute(f"DELETE FROM sync_withdrawals WHERE thread_key {_AMONG}", [json.dumps(keys)])


def reopen(conn: sqlite3.Connection, source: str) -> None:
    """Undo a source's closing for the threads that came from files. A sync fetches the rest."""
    rows = conn.execute(
        "UPDATE threads SET private = 0"
        " WHERE key IN (SELECT thread_key FROM sync_withdrawals WHERE reason = 'closed')"
        " AND key NOT IN (SELECT thread_key FROM sync_threads)"
        " AND source_id = (SELECT id FROM sources WHERE name = ?) RETURNING key",
        [source],
    )
    forget(conn, [key for (key,) in rows.fetchall()])
