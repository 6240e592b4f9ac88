"""The threads that changed or went since the derived tables were last brought up to date."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager


def mark_pending(conn: sqlite3.Connection, thread_id: int) -> None:
    """Have the next refresh derive this thread again."""
    conn.execute("INSERT OR IGNORE INTO pending VALUES (?)", [thread_id])


def load_pending(conn: sqlite3.Connection) -> list[int]:
    return [thread_id for (thread_id,) in conn.execute("SELECT thread_id FROM pending")]


def count_pending(conn: sqlite3.Connection) -> int:
    [(count,)] = conn.execute("SELECT count(*) FROM pending")
    return int(count)


@contextmanager
def taking_round(conn: sqlite3.Connection, most: int) -> Iterator[list[int]]:
    """Take the next pending threads off the list, inside a transaction.

    Meanwhile they are in the table `pending_round`, for the statements that derive their rows.
    """
    rows = conn.execute("SELECT thread_id FROM pending ORDER BY 1 LIMIT ?", [most])
    taken = [thread_id for (thread_id,) in rows]
    conn.execute("CREATE TEMP TABLE pending_round (thread_id INTEGER PRIMARY KEY)")
    conn.execute("INSERT INTO pending_round SELECT value FROM json_each(?)", [json.dumps(taken)])
    conn.execute("DELETE FROM pending WHERE thread_id IN pending_round")
    yield taken
    conn.execute("DROP TABLE pending_round")


def begin_rebuild(conn: sqlite3.Connection) -> None:
    """Make every thread pending, and note that the derived tables are being filled from empty."""
    conn.execute("INSERT OR IGNORE INTO pending SELECT id FROM threads")
    conn.execute("INSERT OR REPLACE INTO versions VALUES ('rebuilding', 1)")


def is_rebuilding(conn: sqlite3.Connection) -> bool:
    return bool(conn.execute("SELECT 1 FROM versions WHERE name = 'rebuilding'").fetchall())


def end_rebuild(conn: sqlite3.Connection) -> None:
    conn.execute("DELETE FROM versions WHERE name = 'rebuilding'")
